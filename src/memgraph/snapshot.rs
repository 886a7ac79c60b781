//! Everything that one pass saw, as plain data.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use super::{
    api::{InstanceContainer, MemgraphCluster, Switchover, SwitchoverRequest},
    names,
    readings::{optional::Optional, servers::Servers},
    release::Release,
    render::Layout,
    request::Request,
    takeover::Takeover,
};
use crate::{
    objects::{Children, Eviction, Manifest, Pod, Size},
    rules::memgraph::{
        cluster::{History, LagReport, Login, Set, View},
        writes::{Probe, Transactions},
    },
};

pub(crate) const READ_ONLY: &str = "global_read_only";

pub(crate) struct Snapshot {
    pub resource: Arc<MemgraphCluster>,
    pub children: Children,
    /// Empty if the cluster is refused.
    pub manifests: Vec<Manifest>,
    pub layout: Layout,
    pub refusal: Option<Refusal>,
    /// All that the facts are made from.
    pub observation: Observation,
}

/// Why the operator leaves a cluster as it is.
pub(crate) enum Refusal {
    InvalidSpec(String),
    Foreign(String),
    /// Its StatefulSets are not adopted yet.
    TakingOver(Box<Takeover>),
    /// A read has failed, and the pass goes on only to lift the fence.
    Unobserved(String),
    Deleting,
}

/// A row of `SHOW INSTANCES`.
#[derive(Clone, Debug, Default, PartialEq, serde::Deserialize)]
pub(crate) struct InstanceRow {
    pub name: String,
    pub bolt_server: String,
    pub coordinator_server: String,
    pub management_server: String,
    pub health: String,
    pub role: String,
    pub last_succ_resp_ms: i64,
}

/// A place in one of the two StatefulSets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct MemberId {
    pub set: Set,
    pub ordinal: u32,
}

impl MemberId {
    /// For a data instance. A coordinator's name depends on its cluster; see [`Observation::name`].
    pub(crate) fn instance(self) -> String {
        names::instance(self.set, self.ordinal, names::FIRST_ID)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Observation {
    /// The last pass could not apply an object or store the status.
    pub obstructed: bool,
    /// Why a team's rule lets no restart begin.
    pub withheld: Option<crate::pass::permit::Wait>,
    /// There is a [`Refusal`], so only steps that end an outage are taken.
    pub refused: bool,
    pub rights: Rights,
    pub cluster: String,
    /// The id of the coordinator with ordinal 0.
    pub first_id: u32,
    pub data: Group,
    pub coordinators: Group,
    /// One for each member that is declared, kept by a StatefulSet, or has a pod.
    pub members: Vec<Instance>,
    pub view: View,
    /// Why no leader is believed.
    pub view_problem: String,
    /// The leader lists a MAIN that is no member here, such as an instance added by hand.
    pub outside_main: bool,
    /// The leader's rows under this cluster's host names that belong to no member.
    pub leftovers: Vec<(MemberId, InstanceRow)>,
    /// The databases that the MAIN reports lag for.
    pub databases: Vec<String>,
    /// The live coordinator settings, if they were read.
    pub settings: Option<BTreeMap<String, String>>,
    pub lag_report: LagReport,
    pub login: Login,
    pub writes: Writes,
    pub history: History,
    /// How long the leader has listed no MAIN.
    pub mainless_for: Option<Duration>,
    pub since_yield: Option<Duration>,
    /// How long ago a fence was asked for that has not been seen since.
    pub fence_unseen_for: Option<Duration>,
    /// The declared pods' claims by name, against the sizes in the spec.
    pub claims: Vec<(String, Size)>,
    /// The operator has raised a fence in this roll.
    pub fenced: bool,
    /// The lifecycle has reached `Succeeded` for this generation.
    pub succeeded: bool,
    /// The demotion that the status records.
    pub switchover: Option<Switchover>,
    /// A person's request to move the MAIN, whether or not it is spent.
    pub request: Option<Request>,
    /// What the status records of that request, or of an earlier one.
    pub answer: Option<SwitchoverRequest>,
    /// Whether its old MAIN still calls itself the MAIN, if it was asked and has answered.
    pub still_main: Option<bool>,
    /// Why the last attempt to restart or move the MAIN failed, while the pause after it runs.
    pub setback: Option<String>,
    /// The replicas have had their time to be evicted ahead of a MAIN on a cordoned node.
    pub waited_for_eviction: bool,
    pub since_heartbeat: Option<Duration>,
    /// The highest release that the status records as having served as MAIN.
    pub highest_main: Option<Release>,
    pub servers: Servers,
    pub optional: Optional,
    pub desired: Desired,
}

/// The rights that came after the first release. Without one, its feature is off.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Rights {
    pub label_pods: bool,
    pub list_nodes: bool,
}

/// What could still commit on the MAIN.
#[derive(Clone, Debug)]
pub(crate) struct Writes {
    pub probe: Probe,
    /// The ids of the transactions that were open when the MAIN first refused a write, and still are.
    pub open: Option<Vec<String>>,
    /// How long ago that was.
    pub stopped_for: Option<Duration>,
}

impl Writes {
    pub(crate) const UNKNOWN: Self = Self { probe: Probe::Unknown, open: None, stopped_for: None };

    pub(crate) fn transactions(&self) -> Transactions {
        match &self.open {
            None => Transactions::Unknown,
            Some(open) if open.is_empty() => Transactions::Ended,
            Some(_) => Transactions::Open,
        }
    }
}

/// One StatefulSet.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Group {
    pub declared: u32,
    /// At least `declared`; more until a scale-down ends.
    pub replicas: u32,
    /// The revision of the rendered template, once the StatefulSet's status describes it.
    pub revision: Option<String>,
    /// Why the StatefulSet lacks a pod.
    pub refusal: Option<String>,
    /// What follows a pod's name in its host name.
    pub domain: String,
}

/// What the spec and the annotations ask for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Desired {
    pub paused: bool,
    pub supervised: bool,
    pub approved_revision: Option<String>,
    pub accepted_downgrade: Option<String>,
    /// By the image's tag.
    pub release: Option<Release>,
    pub generation: i64,
    pub fence_writes: bool,
    pub switchover: bool,
    /// The MAIN gives up its role before it is evicted.
    pub moves_main: bool,
    /// With the default of each setting in `unset`.
    pub settings: BTreeMap<String, String>,
    /// The settings that the operator has set, and that have left the spec since.
    pub unset: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Instance {
    pub id: MemberId,
    pub pod: Option<Arc<Pod>>,
    /// The Bolt address that the member should be registered with.
    pub address: String,
    /// Why the container has to restart although its pod has the wanted template.
    pub stale: Option<&'static str>,
    /// By the image's tag, or else by SHOW VERSION.
    pub release: Option<Release>,
    /// Its node is cordoned, or its pod is annotated to be drained.
    pub cordoned: bool,
    /// When its claim was created, in Unix seconds.
    pub claim_created: Option<i64>,
    /// Memgraph answered in this pod. Ready pods are not asked.
    pub answers: bool,
    /// The believed leader's row for this member.
    pub listing: Option<InstanceRow>,
    /// A coordinator that claims to lead, though another is believed.
    pub leads_apart: bool,
    /// How long this container had been known, under this leader and this MAIN, when the leader
    /// was asked. An older probe may have reached a predecessor, or never have been sent.
    pub known_for: Duration,
    /// Commits behind the MAIN in the worst database, by the MAIN's cached count.
    pub behind: Option<i64>,
    /// How long every reading of this container has shown no lag.
    pub zero_lag_for: Duration,
    /// The cached count has risen in every database during `known_for`.
    pub commits_rose: bool,
    /// Whether `SHOW REPLICAS` calls every database ready or replicating.
    pub streaming: Option<bool>,
    /// It has said otherwise during `known_for`, so the MAIN has noticed that any predecessor is gone.
    pub stream_broke: bool,
}

impl Instance {
    pub(crate) fn new(id: MemberId, pod: Option<Arc<Pod>>, address: String) -> Self {
        Self {
            id,
            address,
            stale: None,
            release: pod.as_ref().and_then(|pod| Release::of_image(&pod.image)),
            cordoned: pod.as_ref().is_some_and(|pod| pod.marks.drain),
            claim_created: None,
            pod,
            answers: false,
            listing: None,
            leads_apart: false,
            known_for: Duration::ZERO,
            behind: None,
            zero_lag_for: Duration::ZERO,
            commits_rose: false,
            streaming: None,
            stream_broke: false,
        }
    }

    pub(crate) fn listed_as(&self, role: &str) -> bool {
        self.listing.as_ref().is_some_and(|listing| listing.role == role)
    }

    pub(crate) fn reported_up(&self) -> bool {
        self.listing.as_ref().is_some_and(|listing| listing.health == "up")
    }

    pub(crate) fn ready(&self) -> bool {
        self.pod.as_ref().is_some_and(|pod| pod.ready && !pod.meta.terminating)
    }

    /// Memgraph runs in it, whatever its other containers do.
    pub(crate) fn serves(&self) -> bool {
        self.ready() || self.answers
    }

    /// Its container runs, and is not being stopped.
    pub(crate) fn is_running(&self) -> bool {
        self.pod.as_ref().is_some_and(|pod| pod.running_since.is_some() && !pod.meta.terminating)
    }

    pub(crate) fn is_fit(&self) -> bool {
        self.pod.as_ref().is_some_and(|pod| pod.marks.eviction == Some(Eviction::Fit))
    }

    pub(crate) fn container(&self) -> Option<InstanceContainer> {
        let pod = self.pod.as_ref()?;
        Some(InstanceContainer { instance: self.id.instance(), pod_uid: pod.meta.uid.clone(), restarts: pod.restarts })
    }
}

impl Observation {
    /// Before the status is read or the database is asked.
    pub(crate) fn new(
        cluster: String,
        [coordinators, data]: [Group; 2],
        members: Vec<Instance>,
        desired: Desired,
    ) -> Self {
        Self {
            obstructed: false,
            withheld: None,
            refused: false,
            rights: Rights::default(),
            cluster,
            first_id: names::FIRST_ID,
            data,
            coordinators,
            members,
            view: View::Unreachable,
            view_problem: "no coordinator was asked".into(),
            outside_main: false,
            leftovers: Vec::new(),
            databases: Vec::new(),
            settings: None,
            lag_report: LagReport::Unknown,
            login: Login::Unknown,
            writes: Writes::UNKNOWN,
            history: History::New,
            mainless_for: None,
            since_yield: None,
            fence_unseen_for: None,
            claims: Vec::new(),
            fenced: false,
            succeeded: false,
            switchover: None,
            request: None,
            answer: None,
            still_main: None,
            setback: None,
            waited_for_eviction: false,
            since_heartbeat: None,
            highest_main: None,
            servers: Servers::default(),
            optional: Optional::default(),
            desired,
        }
    }

    pub(crate) fn pod_name(&self, id: MemberId) -> String {
        names::pod(&self.cluster, id.set, id.ordinal)
    }

    /// As `SHOW INSTANCES` has it.
    pub(crate) fn name(&self, id: MemberId) -> String {
        names::instance(id.set, id.ordinal, self.first_id)
    }

    pub(crate) fn member(&self, id: MemberId) -> Option<&Instance> {
        self.members.iter().find(|seen| seen.id == id)
    }

    /// The member, if it still runs that very container.
    pub(crate) fn running(&self, container: &InstanceContainer) -> Option<&Instance> {
        self.members.iter().find(|seen| seen.container().as_ref() == Some(container))
    }

    /// Whether the member's claim is older than the MAIN's container, so that the MAIN has known no other.
    pub(crate) fn has_kept_volume(&self, seen: &Instance) -> bool {
        let main_started = self.listed_as("main").and_then(|main| main.pod.as_ref()?.running_since);
        seen.claim_created.zip(main_started).is_some_and(|(claim, main)| claim <= main)
    }

    /// Whether the MAIN's budget lets no eviction through. That needs a way to learn of a drain.
    pub(crate) fn holds_main(&self) -> bool {
        self.desired.moves_main && self.rights.label_pods && self.rights.list_nodes
    }

    /// The one member whose pod has no node to go to. It stays so until the drain that took it has ended, and that drain
    /// may have a pod of the other set left to evict.
    pub(crate) fn stranded(&self) -> Option<MemberId> {
        let mut all = self.members.iter().filter(|seen| seen.pod.as_ref().is_some_and(|pod| pod.is_unschedulable()));
        all.next().filter(|_| all.next().is_none()).map(|seen| seen.id)
    }

    /// The members that are marked fit while their gates are open.
    pub(crate) fn evictable(&self) -> impl Iterator<Item = &Instance> {
        let (holds_main, short) = (self.holds_main(), self.stranded().map(|id| id.set));
        self.members.iter().filter(move |seen| !(holds_main && seen.listed_as("main")) && Some(seen.id.set) != short)
    }

    /// The MAIN, if it has to make way for an eviction.
    pub(crate) fn draining_main(&self) -> Option<&Instance> {
        self.listed_as("main").filter(|main| self.desired.moves_main && main.cordoned && main.serves())
    }

    /// The MAIN, if writes may have to stop on it soon.
    pub(crate) fn departing_main(&self) -> Option<&Instance> {
        let fences = self.desired.fence_writes || self.desired.switchover;
        let departs =
            |main: &&Instance| fences && self.is_current(main) == Some(false) || main.id.ordinal >= self.data.declared;
        self.listed_as("main").filter(departs).or(self.draining_main()).or(self.requested_main())
    }

    pub(crate) fn group(&self, set: Set) -> &Group {
        match set {
            Set::Data => &self.data,
            Set::Coordinator => &self.coordinators,
        }
    }

    pub(crate) fn listed_as(&self, role: &str) -> Option<&Instance> {
        self.members.iter().find(|seen| seen.listed_as(role))
    }

    pub(crate) fn has_main(&self) -> bool {
        self.outside_main || self.listed_as("main").is_some()
    }

    /// `None` without a pod, or until the StatefulSet says what the wanted revision is.
    pub(crate) fn is_current(&self, seen: &Instance) -> Option<bool> {
        Some(
            seen.pod.as_ref()?.revision.as_ref()? == self.group(seen.id.set).revision.as_ref()? && seen.stale.is_none(),
        )
    }

    /// Whether a rollout, a roll, a scale-down or a drain is under way, so that the fuller readings matter.
    pub(crate) fn in_motion(&self) -> bool {
        let unfinished = |seen: &Instance| {
            self.is_current(seen) == Some(false) || seen.id.ordinal >= self.group(seen.id.set).declared
        };
        let unmarked = self.rights.label_pods && !self.refused && self.evictable().any(|seen| !seen.is_fit());
        let moving = self.fenced || self.switchover.is_some() || self.draining_main().is_some();
        !self.succeeded || moving || self.open_request().is_some() || unmarked || self.members.iter().any(unfinished)
    }

    pub(crate) fn setting(&self, name: &str) -> Option<&str> {
        self.settings.as_ref()?.get(name).map(String::as_str)
    }

    /// The wanted settings that differ from the live ones. A standing fence is not a difference.
    pub(crate) fn differing_settings(&self) -> impl Iterator<Item = (&String, &String)> {
        let wanted = self.desired.settings.iter().filter(|(name, _)| !(self.fenced && *name == READ_ONLY));
        wanted.filter(|(name, value)| self.setting(name) != Some(value) && !self.is_reset(name))
    }

    /// Whether a setting that has left the spec is seen at its default, or is unknown to this release.
    pub(crate) fn is_reset(&self, name: &String) -> bool {
        let at_default =
            |live: &BTreeMap<_, _>| live.get(name).is_none_or(|it| Some(it) == self.desired.settings.get(name));
        self.desired.unset.contains(name) && self.settings.as_ref().is_some_and(at_default)
    }

    /// A statement can commit after its call has timed out, or its caller has died.
    pub(crate) fn fence_may_commit(&self) -> bool {
        self.fence_unseen_for.is_some_and(|time| time <= self.failover_time())
    }

    fn seconds(&self, setting: &str, default: u32) -> Duration {
        Duration::from_secs(self.setting(setting).and_then(|value| value.parse().ok()).unwrap_or(default).into())
    }

    pub(crate) fn probe_interval(&self) -> Duration {
        self.seconds("instance_health_check_frequency_sec", 1).max(Duration::from_secs(1))
    }

    /// Detection, promotion, and an election should one fall in between.
    pub(crate) fn failover_time(&self) -> Duration {
        self.seconds("instance_down_timeout_sec", 5) + 2 * self.probe_interval() + Duration::from_secs(8)
    }
}
