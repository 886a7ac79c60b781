//! Everything that one pass saw, as plain data.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use serde_json::Value;

use super::{
    api::{Drain, Druid, Map, NodeType, Posted},
    record::Record,
    render::Fitted,
    reports::Reports,
};
use crate::{
    objects::{Children, Claim, ClaimSettings, Kind, Manifest, Meta, Pod, Workload},
    pass::permit::Wait,
};

pub(crate) struct Snapshot {
    pub resource: Arc<Druid>,
    pub children: Children,
    /// All that the facts are made from.
    pub observation: Observation,
    pub common_config: Option<Manifest>,
    /// The same files under a name of their own, for pods whose turn has come while others still mount the old ones.
    pub common_copy: Option<Manifest>,
    /// The disruption budgets of `Pods` mode.
    pub budgets: Vec<Manifest>,
    pub common_properties: String,
    /// What in the spec can make a rollout cost clients something.
    pub risks: Vec<String>,
    /// The rendered objects, by workload name.
    pub objects: BTreeMap<String, Fitted>,
    /// A digest of the files of `extraCommonConfig`, if all could be read.
    pub inputs: Option<String>,
    /// A digest of every container's image.
    pub images: String,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Observation {
    pub name: String,
    pub uid: String,
    /// Unix seconds.
    pub now: i64,
    /// Read from the API server, not from a cache.
    pub live: bool,
    /// What is wrong with the spec.
    pub invalid: Option<String>,
    /// Which map of `extraCommonConfig` cannot be read, and why.
    pub unreadable: Option<String>,
    pub paused: bool,
    /// Why a team's rule lets no restart begin.
    pub withheld: Option<Wait>,
    pub takeover_accepted: bool,
    pub rolling_deploy: bool,
    pub force_delete: bool,
    pub delete_orphans: bool,
    pub keep_claims: bool,
    pub has_finalizer: bool,
    /// The spec's images are those of the last rollout that succeeded.
    pub successful_images: bool,
    /// The common ConfigMap exists and is not as rendered.
    pub common_config_outdated: bool,
    pub deleting: bool,
    /// `spec.rollout.mode` is `Pods`.
    pub pods_mode: bool,
    pub topology_key: Option<String>,
    /// The spec has a `middleManagerDrainStrategy`.
    pub drain_strategy: bool,
    /// Seconds.
    pub drain_timeout: Option<i64>,
    /// The datasources that may lose their only replica for a while. `*` stands for all.
    pub accepted: BTreeSet<String>,
    /// `status.drains`.
    pub drains: Vec<Drain>,
    /// The names of the Services that leave out a withdrawn pod.
    pub narrowed: Vec<String>,
    pub reports: Reports,
    pub groups: Vec<Group>,
    /// The resource's own workloads that the spec no longer lists.
    pub retired: Vec<Group>,
    /// Objects with the cluster's labels that are not rendered. Pods and claims are not among them.
    pub leftovers: Vec<Leftover>,
    /// The Go operator's objects, apart from workloads, that are not as rendered, and how they differ.
    pub differing: BTreeMap<(Kind, String), String>,
    pub claims: Vec<Arc<Claim>>,
    /// `status.keptClaims`.
    pub kept_claims: BTreeSet<String>,
    /// Looked up only while some claim seems to be unneeded.
    pub usage: Option<Usage>,
    pub dynamic: Vec<Dynamic>,
}

#[derive(Clone, Debug)]
pub(crate) struct Group {
    /// The workload's name.
    pub name: String,
    pub node_type: NodeType,
    pub kind: Kind,
    pub wanted: Wanted,
    pub workload: Option<Arc<Workload>>,
    pub record: Option<Record>,
    /// The live `podManagementPolicy` is `OrderedReady`.
    pub ordered: bool,
    pub pods: Vec<Arc<Pod>>,
    /// The pods whose containers may have started on a configuration that has since been reverted.
    pub misled: BTreeSet<String>,
    /// It has left the spec, and `wanted` is empty.
    pub retired: bool,
    pub has_service: bool,
    /// Since when its Services leave out the pod that is withdrawn, in Unix seconds.
    pub narrowed_since: Option<i64>,
}

/// What the spec asks of a group.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wanted {
    /// Digests, as in [`Record`].
    pub template: String,
    pub settings: String,
    /// As in [`Workload`].
    pub marks: String,
    pub image: String,
    /// The name and image of each container.
    pub images: Vec<(String, String)>,
    pub replicas: u32,
    /// The `maxReplicas` of its `hpAutoscaler`.
    pub most_replicas: Option<u32>,
    /// The update strategy leaves pods below this ordinal to a person.
    pub pinned_below: u32,
    /// How many of its pods may be stopped together.
    pub batch: u32,
    /// A Deployment's `maxSurge` is 0, so a further pod may find no place or no volume.
    pub no_surge: bool,
    /// Its `podDisruptionBudgetSpec` lets no pod be evicted.
    pub forbids_eviction: bool,
    /// A worker's `podReadyTimeout`, in seconds.
    pub ready_timeout: Option<i64>,
    /// Sizes by the name of the claim template.
    pub template_sizes: Map,
    /// The claims that the group names, with the sizes of those that it also defines.
    pub named_claims: BTreeMap<String, Option<String>>,
    pub claim_settings: BTreeMap<ClaimSource, WantedSettings>,
}

/// The name of a claim template, or of a claim that stands alone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ClaimSource {
    Template(String),
    Alone(String),
}

#[derive(Clone, Debug)]
pub(crate) struct WantedSettings {
    pub wanted: ClaimSettings,
    /// Those of the live StatefulSet's template, which never changes.
    pub at_creation: Option<ClaimSettings>,
}

#[derive(Clone, Debug)]
pub(crate) struct Leftover {
    pub meta: Meta,
    /// For a workload, the node type in its selector.
    pub node_type: Option<String>,
}

/// What anything in the namespace, and not only this cluster, does with claims.
#[derive(Clone, Debug, Default)]
pub(crate) struct Usage {
    pub mounted: BTreeSet<String>,
    /// The highest `maxReplicas` of any autoscaler, by the name of its target.
    pub most_replicas: BTreeMap<String, u32>,
}

/// One dynamic configuration of the spec.
#[derive(Clone, Debug)]
pub(crate) struct Dynamic {
    pub path: &'static str,
    /// With the defaults of the fields that have left the spec.
    pub wanted: Value,
    pub live: LiveConfig,
    /// What the status has to remember of it.
    pub record: Option<Posted>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum LiveConfig {
    Contains,
    /// `pod` answered for the leader.
    Differs {
        pod: String,
    },
    Unavailable(String),
    Refused(String),
}

impl Snapshot {
    /// Whether an object was last applied just as it is rendered now.
    pub(super) fn is_applied(&self, manifest: &Manifest) -> bool {
        let live = self.children.find(manifest.kind, &manifest.name);
        live.is_some_and(|live| live.applied.as_ref() == Some(&manifest.digest))
    }
}

impl Group {
    /// The count that the workload is heading for.
    pub(super) fn size(&self) -> u32 {
        self.workload.as_ref().map_or(self.wanted.replicas, |workload| workload.desired)
    }
}

impl Observation {
    pub(crate) fn all_groups(&self) -> impl Iterator<Item = &Group> + Clone {
        self.groups.iter().chain(&self.retired)
    }

    /// The groups of one kind of server.
    pub(crate) fn of_kind(&self, kind: NodeType) -> impl Iterator<Item = &Group> + Clone {
        self.all_groups().filter(move |group| group.node_type.kind() == kind.kind())
    }

    pub(crate) fn drain_of(&self, pod: &Pod) -> Option<&Drain> {
        self.drains.iter().find(|drain| drain.pod_uid == pod.meta.uid)
    }

    pub(super) fn differs(&self, manifest: &Manifest) -> bool {
        self.differing.contains_key(&(manifest.kind, manifest.name.clone()))
    }

    pub(super) fn owns(&self, object: &Meta) -> bool {
        object.owner.as_ref() == Some(&self.uid)
    }
}

/// The number at the end of a StatefulSet's pod or claim name.
pub(crate) fn ordinal(name: &str) -> Option<u32> {
    name.rsplit_once('-')?.1.parse().ok()
}
