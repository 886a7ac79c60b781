//! What a world is like at its start, and how much may happen to it.

use super::{
    faults::{Edit, Fault},
    operator::Lie,
    state::*,
};
use crate::{lifecycle::Phase, objects::Size};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Release {
    /// Reports no replication lag.
    V3_4,
    /// Has no read-only mode.
    V3_11,
    /// Like those before it, reports no role for a member that is down, and fails a write that a
    /// replica missed.
    V3_12,
    /// Keeps the role, and acknowledges the write.
    Later,
}

/// Which labels the operator may put on pods. Each kind multiplies the states.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Labels {
    /// The budgets count Ready pods.
    Forbidden,
    /// The steps that label roles are left out.
    Marks,
    MarksAndRoles,
}

#[derive(Clone)]
pub(super) struct Scenario {
    pub release: Release,
    pub data: u8,
    pub coordinators: u8,
    /// `None` for a cluster that does not exist yet.
    pub main: Option<Id>,
    /// The new cluster finds the data volumes of an earlier one, of which the first is stale.
    pub inherits: bool,
    /// Clients write all the time. Otherwise they never do, and cached lag stays zero.
    pub busy: bool,
    /// The MAIN lets the operator in.
    pub login: bool,
    pub fencing: bool,
    pub switchover: bool,
    /// Clients open transactions as the MAIN is about to go, and commit them when they like.
    pub transactions: bool,
    pub labels: Labels,
    pub lists_nodes: bool,
    /// An evicted pod finds another node while the drain goes on.
    pub spare_node: bool,
    /// Members of an earlier, larger cluster that Raft still lists.
    pub leftovers: Vec<Id>,
    pub lie: Lie,
    /// Claims without a fence what holds only with one.
    pub promises_without_fence: bool,
    pub supervised: bool,
    /// A person has set read-only mode.
    pub read_only: bool,
    /// An address, a setting and a volume's size differ from the spec.
    pub drifted: bool,
    /// A replica that never catches up.
    pub laggard: Option<Id>,
    /// The edits that begin the rollout.
    pub opening: Vec<Edit>,
    /// Any of these may come at any step, `edit_budget` times in all.
    pub edits: Vec<Edit>,
    pub edit_budget: u8,
    pub admits: fn(Fault) -> bool,
    pub fault_budget: u8,
    /// The watches may stall once, beside the faults.
    pub stalls: bool,
    /// Requests of one kind may fail for one spell, beside the faults.
    pub requests_fail: bool,
}

impl Scenario {
    pub(super) fn moves_main(&self, world: &World) -> bool {
        (self.switchover || self.fencing) && world.data.declared > 1
    }

    pub(super) fn sees_cordons(&self, world: &World) -> bool {
        self.lists_nodes && self.moves_main(world)
    }

    /// The MAIN has to give up its role before it is evicted.
    pub(super) fn holds_main(&self, world: &World) -> bool {
        self.sees_cordons(world) && self.labels != Labels::Forbidden
    }

    pub(super) fn start(&self) -> World {
        let exists = self.main.is_some();
        let group = |count| Group {
            declared: count,
            wanted: Template::Old,
            replicas: if exists { count } else { 0 },
            applied: Template::Old,
        };
        let mut world = World {
            nodes: Default::default(),
            data: group(self.data),
            coordinators: group(self.coordinators),
            observed: true,
            paused: false,
            approved: None,
            request: None,
            downgrade_accepted: false,
            deletes_refused: false,
            budget: 0,
            transaction: None,
            unseated: None,
            volumes: Size::Sufficient,
            raft: Raft {
                leader: exists.then_some(COORDINATORS.start + self.coordinators - 1),
                main: self.main,
                read_only: self.read_only,
                ..Raft::default()
            },
            writes: if self.read_only { Writes::Refused } else { Writes::Accepted },
            status: Status {
                phase: exists.then_some(Phase::Succeeded),
                main_seen: exists || self.inherits,
                ..Status::default()
            },
            operator: Operator::NEW,
            cache: None,
            failing: None,
            ghost: Ghost {
                faults_left: self.fault_budget,
                may_stall: self.stalls,
                may_fail: self.requests_fail,
                edits_left: self.edit_budget,
                read_only: self.read_only,
                had_main: exists || self.inherits,
                ..Ghost::default()
            },
        };
        for id in ALL {
            if world.is_kept(id) {
                world[id] = self.serving_node(id);
            } else if id < DATA.end && !exists && !(self.inherits && id == DATA.start) {
                world[id].holds = Holds::Everything;
            }
        }
        for &id in &self.leftovers {
            world[id].entry = Entry::Listed;
        }
        if self.labels != Labels::Forbidden {
            self.label(&mut world);
        }
        if self.drifted {
            (world.volumes, world.raft.misconfigured) = (Size::TooSmall, true);
            world[DATA.start].entry = Entry::Misaddressed;
        }
        self.opening.iter().for_each(|&edit| world.edit(edit));
        let only_rolls = ALL.all(|id| world.is_declared(id) == world.is_kept(id) && !world[id].is_drained());
        world.ghost.undisturbed = only_rolls.then_some((0, 0));
        world.settle(self);
        world
    }

    /// As the operator has left the pods of a cluster at rest.
    fn label(&self, world: &mut World) {
        let held = self.main.filter(|_| self.holds_main(world));
        for id in ALL {
            let Some(pod) = &mut world[id].pod else { continue };
            pod.fit = held != Some(id);
            if self.labels == Labels::MarksAndRoles && id < DATA.end {
                pod.label = if self.main == Some(id) { Label::Main } else { Label::Replica };
            }
        }
        world.budget = ALL.filter(|&id| world[id].is_fit()).count() as u8;
    }

    fn serving_node(&self, id: Id) -> Node {
        let lags = self.laggard == Some(id);
        let follows = id < DATA.end && self.main != Some(id) && !lags;
        Node {
            pod: Some(Pod { running: true, ..Pod::new(Template::Old, 0) }),
            entry: Entry::Listed,
            heard: Heard::Up,
            holds: if lags { Holds::TooLittle } else { Holds::Everything },
            link: if follows { Link::Live } else { Link::Broken },
            counted_behind: lags,
            ..Node::default()
        }
    }
}
