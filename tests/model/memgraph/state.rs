//! The state of one Memgraph cluster: Kubernetes, Raft, replication and the operator.

use std::{
    hash::{Hash, Hasher},
    iter::Filter,
    ops::Range,
    rc::Rc,
};

use super::calls::{Call, Queued};
use crate::{
    memgraph::{api::RequestState, snapshot::MemberId},
    model::{pass::Failing, phase},
    objects::Size,
    rules::memgraph::{cluster::Set, membership::Mainless},
};

/// An index into [`World::nodes`].
pub(super) type Id = u8;
pub(super) const DATA: Ids = Ids { start: 0, end: 4 };
pub(super) const COORDINATORS: Ids = Ids { start: 4, end: 9 };
pub(super) const ALL: Ids = Ids { start: 0, end: 9 };

/// A range that can be a constant.
#[derive(Clone, Copy)]
pub(super) struct Ids {
    pub start: Id,
    pub end: Id,
}

impl IntoIterator for Ids {
    type Item = Id;
    type IntoIter = Range<Id>;

    fn into_iter(self) -> Range<Id> {
        self.start..self.end
    }
}

impl Ids {
    pub(super) fn filter<F: FnMut(&Id) -> bool>(self, test: F) -> Filter<Range<Id>, F> {
        self.into_iter().filter(test)
    }

    pub(super) fn any(self, test: impl FnMut(Id) -> bool) -> bool {
        self.into_iter().any(test)
    }

    pub(super) fn all(self, test: impl FnMut(Id) -> bool) -> bool {
        self.into_iter().all(test)
    }
}

pub(super) fn member_id(id: Id) -> MemberId {
    let set = if id < DATA.end { Set::Data } else { Set::Coordinator };
    let ordinal = (id - ids(set).start).into();
    MemberId { set, ordinal }
}

pub(super) fn id(member: MemberId) -> Id {
    ids(member.set).start + member.ordinal as Id
}

pub(super) fn ids(set: Set) -> Ids {
    match set {
        Set::Data => DATA,
        Set::Coordinator => COORDINATORS,
    }
}

pub(super) fn name(id: Id) -> String {
    format!("{}-{}", member_id(id).set.as_str(), member_id(id).ordinal)
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct World {
    pub nodes: [Node; ALL.end as usize],
    pub data: Group,
    pub coordinators: Group,
    /// The StatefulSet controller has seen both StatefulSets as they stand.
    pub observed: bool,
    pub paused: bool,
    pub approved: Option<Approval>,
    pub request: Option<Asked>,
    pub downgrade_accepted: bool,
    /// An admission policy refuses to delete pods.
    pub deletes_refused: bool,
    /// How many pods the budget of those that are fit counts on.
    pub budget: u8,
    pub volumes: Size,
    pub raft: Raft,
    pub writes: Writes,
    pub transaction: Option<Transaction>,
    /// Raft lists it as a replica, and it is still the MAIN. No setting reaches it.
    pub unseated: Option<Id>,
    pub status: Status,
    pub operator: Operator,
    /// What the operator's watches showed when they stalled.
    pub cache: Option<Rc<Cache>>,
    pub failing: Option<Failing>,
    pub ghost: Ghost,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Approval {
    Revision(Template),
    /// The token that the status gives while this pod is the MAIN.
    Move(Id),
}

/// A person's request to move the MAIN. A world has one at most.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Asked {
    pub from: Id,
    pub to: Option<Id>,
    pub expired: bool,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Cache {
    pub pods: [Option<Pod>; ALL.end as usize],
    /// The template and the replicas of each StatefulSet.
    pub groups: [(Template, u8); 2],
    pub observed: bool,
}

/// One set in the spec, and its StatefulSet.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Group {
    pub declared: u8,
    pub wanted: Template,
    pub replicas: u8,
    pub applied: Template,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Template {
    Old,
    New,
    Newer,
    /// A later release than every other template's.
    Upgraded,
    /// Memgraph never starts.
    Crashing,
    /// Memgraph serves, and the pod never turns Ready.
    BadSidecar,
    /// The pod turns Ready, and a coordinator refuses every query.
    Unlicensed,
}

impl Template {
    pub(super) fn is_sound(self) -> bool {
        matches!(self, Self::Old | Self::New | Self::Newer | Self::Upgraded)
    }
}

/// A place in a StatefulSet, with its volume and what the others believe of it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Node {
    pub pod: Option<Pod>,
    pub entry: Entry,
    pub heard: Heard,
    pub holds: Holds,
    pub link: Link,
    /// By the MAIN's cached count, which a wipe does not lower.
    pub counted_behind: bool,
    pub proof: Proof,
    /// The volume was last used by `Template::Upgraded`. The earlier release skips such files.
    pub upgraded: bool,
}

/// In one word: field by field, hashing is a large part of an unoptimised run.
impl Hash for Node {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let mut word = self.entry as u64
            | (self.heard as u64) << 4
            | (self.holds as u64) << 8
            | (self.link as u64) << 12
            | (self.proof as u64) << 16
            | (self.counted_behind as u64) << 20;
        if let Some(pod) = self.pod {
            word |= (1 + pod.template as u64) << 24
                | (pod.born as u64) << 28
                | (pod.running as u64) << 36
                | (pod.terminating as u64) << 37
                | (pod.fit as u64) << 38
                | (pod.label as u64) << 40
                | (pod.host as u64) << 42;
            if let Some(trouble) = pod.trouble {
                word |= (1 + trouble as u64) << 44;
            }
        }
        hasher.write_u64(word);
    }
}

/// What the operator has seen of a replica under this leader and this MAIN, since it last started.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Proof {
    #[default]
    None,
    StreamBroke,
    Commit,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Pod {
    pub template: Template,
    /// Orders the data pods by creation.
    pub born: u8,
    /// Memgraph listens. It does so until a terminating pod has gone.
    pub running: bool,
    pub terminating: bool,
    pub trouble: Option<Trouble>,
    /// It is marked fit for eviction.
    pub fit: bool,
    pub label: Label,
    pub host: Host,
}

impl Pod {
    /// No pod is scheduled to a cordoned node.
    pub(super) fn new(template: Template, born: u8) -> Self {
        let (label, host) = (Label::None, Host::Open);
        Self { template, born, running: false, terminating: false, trouble: None, fit: false, label, host }
    }
}

/// The label that the MAIN's Service selects by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Label {
    None,
    Main,
    Replica,
}

/// A pod's node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Host {
    Open,
    Cordoned,
    /// Cordoned, and the pod is evicted whenever its budget allows.
    Drained,
    /// No node has room for it until the drain has ended.
    Nowhere,
}

/// It lasts until it passes by luck, or the pod goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Trouble {
    Crashed,
    /// The pod stays Ready, and nobody reaches it.
    CutOff,
    SidecarDown,
    Evicted,
}

/// In the Raft log.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Entry {
    #[default]
    Absent,
    /// The coordinator that formed the cluster, until it is added itself.
    Unaddressed,
    Misaddressed,
    Listed,
}

/// By the leader.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Heard {
    /// Reported up, but not probed since the process, the leader, the MAIN or the operator changed.
    #[default]
    Formerly,
    Up,
    Down,
}

/// What a volume holds, from best to worst. A coordinator's holds `Everything` or `TooLittle`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Holds {
    Everything,
    /// Up to 3.12, a commit that a replica missed stands, but the client gets an error.
    AllAcknowledged,
    #[default]
    TooLittle,
}

/// What the MAIN does with writes. It learns that from the leader's probes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Writes {
    /// It refuses them, being new or just started.
    Untold,
    Accepted,
    Refused,
}

/// One that is open on the MAIN. Either kind keeps it from becoming a replica.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Transaction {
    /// It has written, so it can commit behind a fence. It may stay open for ever.
    Writing,
    /// It was terminated, or began behind the fence. It cannot commit, and ends when its client next speaks.
    Spent,
}

/// Replication from the MAIN.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Link {
    #[default]
    Broken,
    /// Broken, though `SHOW REPLICAS` still says `ready`. If the replica is back quickly, only a commit ends that.
    Unnoticed,
    Live,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Raft {
    pub leader: Option<Id>,
    /// A new leader that finds instances and no MAIN answers nothing until it has promoted one.
    pub promoting: bool,
    /// A former leader that still claims to lead.
    pub deposed: Option<Id>,
    /// A leader that has yielded, and stands aside in the election.
    pub yielded: Option<Id>,
    pub main: Option<Id>,
    pub read_only: bool,
    /// A coordinator setting differs from the spec.
    pub misconfigured: bool,
    /// A statement that will commit although its caller has gone.
    pub stray: Option<Call>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Status {
    pub phase: phase::Recorded,
    pub main_seen: bool,
    pub fenced: bool,
    /// The old MAIN and its successor.
    pub switchover: Option<[Recorded; 2]>,
    /// The answer to the request, once it is more than that it waits.
    pub answer: Option<RequestState>,
    /// The highest release that has served is that of `Template::Upgraded`.
    pub upgraded: bool,
}

/// A container that the status names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Recorded {
    pub id: Id,
    /// Another has taken its place, or its pod is gone.
    pub replaced: bool,
}

/// The pause after a failed attempt to restart or move the MAIN. It outlasts at least one pass.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Setback {
    None,
    Fresh,
    Heeded,
}

/// How long a MAIN on a cordoned node has waited for a replica to be evicted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Patience {
    Unused,
    Waiting,
    Spent,
}

/// What a crash of the operator loses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Operator {
    /// What the last pass has yet to send, in order.
    pub calls: [Option<Queued>; 6],
    /// The coordinator that it sends statements to.
    pub believed: Option<Id>,
    pub mainless: Mainless,
    pub yielded: bool,
    /// It waits to see a fence that it, or its predecessor, has asked for.
    pub awaits_fence: bool,
    pub obstructed: bool,
    /// Its last pass took a step to end a switchover, so the next comes before a failover's time has passed.
    pub finishing: bool,
    pub setback: Setback,
    /// The limit for the fence, or for the demotion, has run out.
    pub overdue: bool,
    pub patience: Patience,
    /// It has moved the MAIN to a cordoned node before.
    pub moved_in_vain: bool,
}

impl Operator {
    pub(super) const NEW: Self = Self {
        calls: [None; 6],
        believed: None,
        mainless: Mainless::No,
        yielded: false,
        awaits_fence: false,
        obstructed: false,
        finishing: false,
        setback: Setback::None,
        overdue: false,
        patience: Patience::Unused,
        moved_in_vain: false,
    };
}

/// What only the properties know.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Ghost {
    pub faults_left: u8,
    pub edits_left: u8,
    pub may_stall: bool,
    pub may_fail: bool,
    pub had_main: bool,
    /// A person has set read-only mode, and Raft has not lost it.
    pub read_only: bool,
    /// Failovers and elections so far, while no fault or edit has come.
    pub undisturbed: Option<(u8, u8)>,
    /// A bit for each replica that this roll has restarted, until it has caught up.
    pub awaited: u8,
    /// A fault that the promise about writes excludes has struck, and is not repaired yet.
    pub unprotected: bool,
    /// The chronically lagging replica may have got its new pod out of turn: an edit came during
    /// its restart, or a fault struck a data instance.
    pub laggard_disturbed: bool,
    /// A fault has struck since the pods were marked fit, and no pass could have noticed it yet.
    pub marks_outdated: bool,
    /// `Template::Upgraded` has been the MAIN, and no earlier release since.
    pub upgrade_served: bool,
    /// It went down, or was on its way out, before the status could say so.
    pub upgrade_missed: bool,
    /// The MAIN has been demoted for the request.
    pub request_spent: bool,
}

impl std::ops::Index<Id> for World {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }
}

impl std::ops::IndexMut<Id> for World {
    fn index_mut(&mut self, id: Id) -> &mut Node {
        &mut self.nodes[id as usize]
    }
}

impl Node {
    pub(super) fn is_member(&self) -> bool {
        !matches!(self.entry, Entry::Absent)
    }

    pub(super) fn answers(&self) -> bool {
        matches!(self.pod, Some(Pod { running: true, trouble, .. }) if !matches!(trouble, Some(Trouble::CutOff)))
    }

    /// The `Ready` condition, which outlasts the start of a deletion.
    pub(super) fn shows_ready(&self) -> bool {
        self.pod.is_some_and(|pod| {
            pod.running && pod.template != Template::BadSidecar && pod.trouble != Some(Trouble::SidecarDown)
        })
    }

    pub(super) fn terminating(&self) -> bool {
        matches!(self.pod, Some(Pod { terminating: true, .. }))
    }

    pub(super) fn ready(&self) -> bool {
        self.shows_ready() && !self.terminating()
    }

    pub(super) fn template(&self) -> Option<Template> {
        self.pod.map(|pod| pod.template)
    }

    pub(super) fn is_fit(&self) -> bool {
        matches!(self.pod, Some(Pod { fit: true, .. }))
    }

    /// A drain waits for this pod.
    pub(super) fn is_drained(&self) -> bool {
        matches!(self.pod, Some(Pod { host: Host::Drained, terminating: false, .. }))
    }

    pub(super) fn is_stranded(&self) -> bool {
        matches!(self.pod, Some(Pod { host: Host::Nowhere, .. }))
    }

    pub(super) fn trouble(&self) -> Option<Trouble> {
        self.pod?.trouble
    }

    /// Whether a coordinator takes part in the formed cluster's Raft.
    pub(super) fn votes(&self) -> bool {
        self.is_member() && self.answers() && matches!(self.holds, Holds::Everything)
    }
}

impl World {
    pub(super) fn group(&self, id: Id) -> &Group {
        if id < DATA.end { &self.data } else { &self.coordinators }
    }

    pub(super) fn is_declared(&self, id: Id) -> bool {
        member_id(id).ordinal < self.group(id).declared.into()
    }

    pub(super) fn is_kept(&self, id: Id) -> bool {
        member_id(id).ordinal < self.group(id).replicas.into()
    }

    pub(super) fn is_current(&self, id: Id) -> bool {
        self[id].template() == Some(self.group(id).wanted)
    }

    pub(super) fn is_replica(&self, id: Id) -> bool {
        id < DATA.end && self[id].is_member() && self.raft.main != Some(id)
    }

    /// The recorded MAIN, if it can be reached.
    pub(super) fn live_main(&self) -> Option<Id> {
        self.raft.main.filter(|&main| self[main].answers())
    }

    /// The instance that clients can write to, if it lets them.
    pub(super) fn writer(&self) -> Option<Id> {
        self.raft.main.or(self.unseated).filter(|&main| self[main].answers())
    }

    /// The leader, if it takes statements.
    pub(super) fn ready_leader(&self) -> Option<Id> {
        self.raft.leader.filter(|_| !self.raft.promoting)
    }

    pub(super) fn has_quorum(&self) -> bool {
        let members = COORDINATORS.filter(|&id| self[id].is_member()).count();
        2 * COORDINATORS.filter(|&id| self[id].votes()).count() > members
    }

    /// Whether the operator has decided to take this member out, or its pod is on its way out.
    pub(super) fn is_doomed(&self, id: Id) -> bool {
        self[id].terminating()
            || self.is_under_way(
                |call| matches!(call, Call::Delete(it) | Call::Demote(it) | Call::Unregister(it) if it == id),
            )
    }

    pub(super) fn next_call(&self) -> Option<Call> {
        Some(self.operator.calls[0]?.call)
    }

    /// Whether such a call is decided on, and has not taken effect yet.
    pub(super) fn is_under_way(&self, test: impl Fn(Call) -> bool) -> bool {
        self.operator.calls.iter().map_while(|queued| Some(queued.as_ref()?.call)).chain(self.raft.stray).any(test)
    }

    /// The spec asks for an earlier release than the data has seen.
    pub(super) fn is_downgrade(&self) -> bool {
        self.ghost.upgrade_served && self.data.wanted != Template::Upgraded
    }
}

impl Group {
    pub(super) fn is_applied(&self) -> bool {
        self.applied == self.wanted && self.replicas >= self.declared
    }
}
