//! The `Druid` status: the Go operator's fields, which Argo CD reads, beside the shared ones.

use std::collections::BTreeMap;

use derive_more::{AsMut, AsRef};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Map;
use crate::lifecycle::{self, Phase};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, AsRef, AsMut)]
#[serde(rename_all = "camelCase")]
// kstatus takes a resource without a status for a healthy one.
#[schemars(extend("default" = { "observedGeneration": -1 }))]
pub struct DruidStatus {
    #[serde(flatten)]
    #[as_ref]
    #[as_mut]
    pub(crate) shared: lifecycle::Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) druid_node_status: Option<NodeStatus>,
    // Empty lists are written too, or names that the Go operator stored would stay for ever.
    #[serde(default)]
    pub(crate) stateful_sets: Vec<String>,
    #[serde(default)]
    pub(crate) deployments: Vec<String>,
    #[serde(default)]
    pub(crate) services: Vec<String>,
    #[serde(default)]
    pub(crate) config_maps: Vec<String>,
    #[serde(default)]
    pub(crate) pod_disruption_budgets: Vec<String>,
    #[serde(default)]
    pub(crate) ingress: Vec<String>,
    #[serde(default)]
    pub(crate) hp_autoscalers: Vec<String>,
    #[serde(default)]
    pub(crate) pods: Vec<String>,
    #[serde(default)]
    pub(crate) persistent_volume_claims: Vec<String>,
    /// What the operator has posted to each path of Druid's API, so that it can reset what leaves the spec.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) dynamic_config: BTreeMap<String, Posted>,
    /// What the operator has done to pods that are about to go, and will undo. Each is stored before it is done.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) drains: Vec<Drain>,
    /// The claims that nothing needed at takeover. The operator never deletes them as orphans.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) kept_claims: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Drain {
    pub kind: DrainKind,
    pub pod: String,
    #[serde(rename = "podUID")]
    pub pod_uid: String,
    /// Druid's name for a decommissioned historical.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// When it began, in Unix seconds.
    pub since: i64,
    /// When a worker's streaming tasks were last asked to hand off, in Unix seconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handed_off: Option<i64>,
}

/// A worker is `Disabled`, a historical `Decommissioned`, and a broker or router `Withdrawn` from its Services.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) enum DrainKind {
    Disabled,
    Decommissioned,
    Withdrawn,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Posted {
    /// A digest of the `dynamicConfig` that Druid holds. Empty while another is on its way.
    pub digest: String,
    /// For each field that was set, the JSON that resets it.
    pub resets: Map,
}

impl lifecycle::WholeStatus for DruidStatus {
    /// Argo CD's built-in check reads nothing else, so ready pods of the wrong build must not pass.
    fn follow_phase(&mut self) {
        let Some((node, rollout)) = self.druid_node_status.as_mut().zip(self.shared.deployment_lifecycle.as_ref())
        else {
            return;
        };
        let condition = match (rollout.phase, node.druid_node_condition_type.as_str()) {
            (Phase::Failed, "DruidClusterReady" | "DruidNodeRollingUpdate") => "DruidNodeErrorState",
            (Phase::Pending | Phase::InProgress, "DruidClusterReady") => "DruidNodeRollingUpdate",
            _ => return,
        };
        (node.druid_node_condition_type, node.reason) = (condition.into(), rollout.reason.clone());
    }
}

/// The cluster's state in one line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct NodeStatus {
    /// `All`, or the pod or workload concerned.
    pub druid_node: String,
    pub druid_node_condition_status: String,
    /// `DruidClusterReady`, `DruidNodeRollingUpdate` or `DruidNodeErrorState`.
    pub druid_node_condition_type: String,
    pub reason: String,
}
