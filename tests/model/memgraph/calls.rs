//! The calls behind each step, as `io/act.rs` makes them, and what Kubernetes and Memgraph do on each.

use super::{
    setting::{Release, Scenario},
    state::*,
};
use crate::{
    memgraph::{
        api::InstanceContainer,
        facts,
        snapshot::{Instance, Observation, READ_ONLY},
        step::Action,
    },
    model::{explore::Broken, pass::Way},
    objects::Size,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Call {
    Delete(Id),
    /// A deletion as a dry run.
    Rehearse,
    /// The pod was replaced meanwhile, so the UID precondition will refuse the call.
    Outdated,
    Register(Id),
    Readdress(Id),
    /// Names the first MAIN.
    Promote(Id),
    Demote(Id),
    /// Names the MAIN after a demotion.
    Seat(Id),
    Terminate(Id),
    Heartbeat(Id),
    Yield,
    Unregister(Id),
    Shrink {
        data: u8,
        coordinators: u8,
    },
    ReadOnly(bool),
    Configure,
    Grow,
    /// A bit for each pod.
    Mark(u16),
    Unmark,
    Label(Id, Label),
    /// These two only change the operator's memory.
    GiveUp,
    MoveInVain,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Queued {
    pub call: Call,
    /// It is dropped if the call before it fails.
    follows: bool,
    /// Its failure is a setback.
    risky: bool,
}

pub(super) fn of(action: &Action, seen: &Observation) -> Vec<Queued> {
    let of = |target: &Instance| id(target.id);
    let main = || of(seen.listed_as("main").expect("the step needs a MAIN"));
    let recorded = |container: &InstanceContainer| of(seen.running(container).expect("the step needs that container"));
    let record = || seen.switchover.as_ref().expect("the step needs a record");
    let read_only = seen.setting(READ_ONLY) == Some("true");
    let seat = |container| {
        let lift = (seen.fenced && read_only).then_some(Call::ReadOnly(false));
        lift.into_iter().chain([Call::Seat(recorded(container))])
    };
    let delete = |target: &Instance| (vec![Call::Delete(of(target))], seen.fenced && target.listed_as("main"));
    let one = |call| (vec![call], false);
    let (calls, risky) = match action {
        Action::Restart(action) => delete(action.target()),
        Action::Replace(action) => delete(action.target()),
        Action::RollBack(action) => one(Call::Delete(of(action.target()))),
        Action::Fence(_) => (vec![Call::Rehearse, Call::ReadOnly(true)], true),
        Action::FenceForSwitchover(_) => one(Call::ReadOnly(true)),
        Action::LiftFence(_) => {
            let held = seen.setback.is_some() || seen.desired.paused || seen.obstructed;
            let in_vain = seen.writes.stopped_for.is_some() && seen.departing_main().is_some_and(Instance::serves);
            ((in_vain && !held).then_some(Call::GiveUp).into_iter().chain([Call::ReadOnly(false)]).collect(), false)
        }
        Action::Terminate(_) => (vec![Call::Terminate(main())], true),
        Action::GiveUp(_) => one(Call::GiveUp),
        Action::Demote(action) => {
            let terminate = (!read_only).then(|| Call::Terminate(main()));
            let in_vain = action.target().cordoned.then_some(Call::MoveInVain);
            (terminate.into_iter().chain(in_vain).chain([Call::Demote(main())]).collect(), true)
        }
        Action::UnblockDemotion(_) => one(Call::Terminate(recorded(&record().from))),
        Action::RestartOldMain(_) => (vec![Call::Delete(recorded(&record().from))], true),
        Action::PromoteSuccessor(_) => (seat(&record().to).collect(), false),
        Action::RestoreMain(_) => ([Call::GiveUp].into_iter().chain(seat(&record().from)).collect(), false),
        Action::Heartbeat(_) => one(Call::Heartbeat(main())),
        Action::Register(action) => one(Call::Register(of(action.target()))),
        Action::FinishAdding(_) => one(Call::Register(of(facts::half_added(seen).expect("one is half added")))),
        Action::Readdress(action) => one(Call::Readdress(of(action.target()))),
        Action::Promote(action) => one(Call::Promote(of(action.target()))),
        Action::Unregister(action) => one(Call::Unregister(of(action.target()))),
        Action::RemoveLeftover(_) => one(Call::Unregister(id(facts::leftover(seen).expect("one is left over").1))),
        Action::YieldLeadership(_) | Action::PassLeadership(_) => one(Call::Yield),
        Action::Shrink(_) => {
            one(Call::Shrink { data: seen.data.declared as u8, coordinators: seen.coordinators.declared as u8 })
        }
        Action::Configure(_) => one(Call::Configure),
        Action::Grow(_) => one(Call::Grow),
        Action::Mark(_) => one(Call::Mark(seen.evictable().filter(|it| it.pod.is_some()).map(|it| 1 << of(it)).sum())),
        Action::Unmark(_) => one(Call::Unmark),
        Action::LabelMain(action) => one(Call::Label(id(*action.target()), Label::Main)),
        Action::LabelReplica(action) => one(Call::Label(id(*action.target()), Label::Replica)),
        Action::CreateObject(_) | Action::UpdateObject(_) | Action::DeleteObject(_) => {
            unreachable!("this world has no optional objects")
        }
        Action::SetLicence(_)
        | Action::SetLogin(_)
        | Action::KeepLogin(_)
        | Action::SetFlags(_)
        | Action::ReloadBolt(_)
        | Action::ReloadCluster(_) => unreachable!("no server is checked in this world"),
        Action::KeepTemplate(_) | Action::ReplaceTemplate(_) => unreachable!("the operator has made this cluster"),
    };
    calls.into_iter().enumerate().map(|(place, call)| Queued { call, follows: place > 0, risky }).collect()
}

impl Call {
    /// Whether it can commit after its caller has given up or died.
    pub(super) fn can_stray(self) -> bool {
        matches!(self, Self::ReadOnly(_) | Self::Demote(_) | Self::Seat(_))
    }

    pub(super) fn tell(self) -> String {
        match self {
            Self::Delete(id) => format!("delete {}", name(id)),
            Self::Outdated => "change a pod that has gone".into(),
            Self::Rehearse => "try the deletion out".into(),
            Self::Seat(id) => format!("give the role to {}", name(id)),
            Self::Terminate(id) => format!("terminate the transactions of {}", name(id)),
            Self::Heartbeat(_) => "commit nothing".into(),
            Self::Mark(_) => "mark the pods as fit".into(),
            Self::Unmark => "remove the marks".into(),
            Self::Label(id, label) => format!("label {} as {label:?}", name(id)),
            Self::GiveUp => "count a setback".into(),
            Self::MoveInVain => "wait longer next time".into(),
            Self::Register(id) => format!("register {}", name(id)),
            Self::Readdress(id) => format!("correct the address of {}", name(id)),
            Self::Promote(id) => format!("promote {}", name(id)),
            Self::Demote(id) => format!("demote {}", name(id)),
            Self::Yield => "have the leader yield".into(),
            Self::Unregister(id) => format!("unregister {}", name(id)),
            Self::Shrink { .. } => "shrink the StatefulSets".into(),
            Self::ReadOnly(true) => "stop writes".into(),
            Self::ReadOnly(false) => "allow writes".into(),
            Self::Configure => "apply the settings".into(),
            Self::Grow => "grow the volumes".into(),
        }
    }
}

impl World {
    /// Sends the next call, and says whether it was accepted.
    pub(super) fn call(&mut self, scenario: &Scenario, failure: Option<Way>) -> Result<bool, Broken> {
        let Queued { call, risky, .. } = self.dequeue();
        let failure = failure.filter(|_| !matches!(call, Call::GiveUp | Call::MoveInVain));
        self.operator.awaits_fence |= call == Call::ReadOnly(true);
        let accepted = match failure {
            Some(Way::Refused) => false,
            Some(Way::Late) if call.can_stray() => {
                self.raft.stray = Some(call);
                false
            }
            _ => self.send(call, scenario)?,
        };
        if !accepted || failure.is_some() {
            if risky && call != Call::Outdated {
                self.operator.setback = Setback::Fresh;
            }
            while self.operator.calls[0].is_some_and(|next| next.follows) {
                self.dequeue();
            }
        }
        if self.operator.calls[0].is_none() {
            self.operator.believed = None;
        }
        Ok(accepted)
    }

    fn dequeue(&mut self) -> Queued {
        let queued = self.operator.calls[0].take();
        self.operator.calls.rotate_left(1);
        queued.expect("a call is queued")
    }

    fn send(&mut self, call: Call, scenario: &Scenario) -> Result<bool, Broken> {
        match call {
            Call::Outdated => return Ok(false),
            Call::Delete(_) | Call::Rehearse if self.deletes_refused => return Ok(false),
            Call::Delete(id) | Call::Label(id, _) if self[id].pod.is_none() => return Ok(false),
            Call::Terminate(id) | Call::Heartbeat(id) if !self[id].answers() => return Ok(false),
            Call::Rehearse => {}
            Call::Delete(id) => self.pod(id).terminating = true,
            Call::Label(id, label) => self.pod(id).label = label,
            Call::Mark(pods) => {
                let named = self.nodes.iter_mut().enumerate().filter(|(id, _)| pods & 1 << id != 0);
                named.filter_map(|(_, node)| node.pod.as_mut()).for_each(|pod| pod.fit = true);
            }
            Call::Unmark => self.nodes.iter_mut().filter_map(|node| node.pod.as_mut()).for_each(|pod| pod.fit = false),
            Call::Shrink { data, coordinators } => {
                let before = (self.data, self.coordinators);
                (self.data.replicas, self.coordinators.replicas) = (data, coordinators);
                self.observed &= before == (self.data, self.coordinators);
            }
            Call::Grow => self.volumes = Size::Growing,
            Call::GiveUp => self.operator.setback = Setback::Fresh,
            Call::MoveInVain => self.operator.moved_in_vain = true,
            Call::Terminate(id) | Call::Heartbeat(id) if self.writer() != Some(id) => {}
            Call::Terminate(_) => self.transaction = self.transaction.and(Some(Transaction::Spent)),
            Call::Heartbeat(_) if self.writes == Writes::Accepted => self.commit(Holds::AllAcknowledged),
            Call::Heartbeat(_) => {}
            statement => return self.statement(statement, scenario),
        }
        Ok(true)
    }

    fn statement(&mut self, call: Call, scenario: &Scenario) -> Result<bool, Broken> {
        let Some(to) = self.operator.believed.filter(|&to| self[to].answers()) else {
            return Ok(false);
        };
        if self[to].holds == Holds::TooLittle {
            // If a cluster exists, this is not the process that answered, and the connection is gone.
            if !matches!(call, Call::Register(_)) || ALL.any(|id| self[id].is_member()) {
                return Ok(false);
            }
            (self[to].holds, self[to].entry) = (Holds::Everything, Entry::Unaddressed);
            self.raft.leader = Some(to);
        }
        let forwarded =
            scenario.release == Release::Later || !matches!(call, Call::Yield | Call::ReadOnly(_) | Call::Configure);
        match self.ready_leader() {
            Some(leader) if to == leader || forwarded => self.append(call, scenario),
            _ => Ok(false),
        }
    }

    /// A statement that the leader has taken.
    pub(super) fn append(&mut self, call: Call, scenario: &Scenario) -> Result<bool, Broken> {
        let leads = |id| self.raft.leader == Some(id);
        let is_main = |id| self.raft.main == Some(id);
        match call {
            Call::Register(id) if id < DATA.end && !self[id].is_member() => {
                (self[id].entry, self[id].counted_behind) = (Entry::Listed, self.ghost.had_main);
            }
            // Only it can finish its own addition. To any other leader its id exists already, and has no address to correct.
            Call::Register(id) | Call::Readdress(id) if self[id].entry == Entry::Unaddressed && !leads(id) => {
                return Ok(false);
            }
            Call::Register(id) if id >= DATA.end && self[id].answers() => {
                (self[id].entry, self[id].holds) = (Entry::Listed, Holds::Everything);
            }
            Call::Readdress(id) if self[id].is_member() => self[id].entry = Entry::Listed,
            Call::Promote(id) | Call::Seat(id) if self.raft.main.is_none() && self[id].is_member() => {
                self.crown(id, scenario)?
            }
            Call::Demote(id) if is_main(id) => {
                // It reports success, whatever the instance does.
                self.raft.main = None;
                if self.transaction.is_some() || !self[id].answers() {
                    (self.unseated, self.ghost.undisturbed) = (Some(id), None);
                }
            }
            Call::Yield => {
                if COORDINATORS.any(|id| !leads(id) && self[id].votes()) {
                    self.raft.yielded = self.raft.leader.take();
                }
            }
            Call::Unregister(id) if !leads(id) && (!is_main(id) || self[id].heard == Heard::Down) => {
                self[id].entry = Entry::Absent;
                self.raft.main.take_if(|main| *main == id);
            }
            Call::ReadOnly(value) if scenario.release >= Release::V3_12 => self.raft.read_only = value,
            Call::Configure => self.raft.misconfigured = false,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// No call reaches the pod that takes this one's place.
    pub(super) fn outdate_calls(&mut self, pod: Id) {
        for Queued { call, .. } in self.operator.calls.iter_mut().flatten() {
            match call {
                Call::Delete(id) | Call::Label(id, _) if *id == pod => *call = Call::Outdated,
                Call::Mark(pods) => *pods &= !(1 << pod),
                _ => {}
            }
        }
    }
}
