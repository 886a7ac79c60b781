//! What an adopted StatefulSet records, beside its first flags.

use kube::ResourceExt;
use serde::{Deserialize, Serialize};

use crate::{
    memgraph::{
        api::{Inherited, MemgraphCluster},
        names::{self, SETS},
    },
    objects::{Children, EDITED, Kind, Workload},
};

/// The key of an [`Adoption`] in the StatefulSet's record.
pub(crate) const ADOPTION: &str = "adoption";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Adoption {
    #[serde(flatten)]
    pub inherited: Inherited,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept: Option<Kept>,
}

/// The Go operator's pod template, while it stands for the spec.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Kept {
    /// A digest of the rendered template that it was found to equal.
    pub stands_for: String,
    /// [`Workload::template`] and the revision, as they were then.
    pub template: String,
    pub revision: Option<String>,
    /// Earlier revisions that differ only in coordinator settings. The Go operator leaves pods on those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub equivalent: Vec<String>,
}

impl Adoption {
    /// After a way back the record is still there, but the label is the Go operator's.
    fn of(live: &Workload) -> Option<Self> {
        let record = live.record.as_deref().filter(|record| live.meta.labelled_ours && record.contains(ADOPTION))?;
        Self::deserialize(&serde_json::from_str::<serde_json::Value>(record).ok()?[ADOPTION]).ok()
    }
}

impl Kept {
    /// Once a replacement has begun, the template's fields are the operator's, and an apply without them would remove them.
    pub(crate) fn of(live: &Workload) -> Option<Self> {
        Adoption::of(live)?.kept.filter(|_| live.meta.applied.as_deref() != Some(EDITED))
    }

    /// A new default of Kubernetes changes only the first, and `kubectl rollout restart` only the second.
    pub(crate) fn was_edited(&self, live: &Workload) -> bool {
        self.template != live.template && self.revision != live.update_revision
    }
}

/// `None` for a cluster that this operator made. The status has it too, for when the StatefulSets are deleted.
pub(crate) fn inherited(cluster: &MemgraphCluster, children: &Children) -> Option<Inherited> {
    let live = |set| children.workload(Kind::StatefulSet, &names::stateful_set(&cluster.name_any(), set));
    let recorded = SETS.into_iter().find_map(|set| Adoption::of(live(set)?));
    recorded.map(|adoption| adoption.inherited).or(cluster.status.as_ref().and_then(|status| status.inherited))
}
