//! The status of a `MemgraphCluster`. Doc comments here are what `kubectl explain` prints.

use std::collections::BTreeMap;

use derive_more::{AsMut, AsRef};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, AsRef, AsMut)]
#[serde(rename_all = "camelCase")]
// Without the default, kstatus takes a resource that was never reconciled for a finished one.
#[schemars(extend("default" = { "observedGeneration": -1 }))]
pub struct MemgraphClusterStatus {
    #[serde(flatten)]
    #[as_ref]
    #[as_mut]
    pub shared: crate::lifecycle::Status,
    /// The instance that is MAIN and up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub main: Option<String>,
    /// Declared coordinators that are registered, whatever their health.
    #[serde(default)]
    pub coordinators: i32,
    /// Declared data instances that are registered, whatever their health.
    #[serde(default)]
    pub data_instances: i32,
    /// The cluster has had a MAIN, so the operator will never name one again.
    #[serde(default)]
    pub main_seen: bool,
    /// The operator made the cluster read-only for a handover, and has yet to undo it.
    #[serde(default)]
    pub fenced: bool,
    /// The coordinator settings that the operator has set, and resets once they leave the spec.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub coordinator_settings: Vec<String>,
    /// The switchover whose MAIN may have been demoted, and that the operator has yet to finish or undo.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub switchover: Option<Switchover>,
    /// The answer to the last request of `rollbook switchover`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub switchover_request: Option<SwitchoverRequest>,
    /// The step of a supervised cluster that waits for `rollbook approve`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub awaiting_approval: Option<AwaitingApproval>,
    /// The highest major and minor release that has served as MAIN. An older image is held.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub highest_main_release: Option<String>,
    /// The addresses for clients outside, with spec.externalAccess. One that is lost stays until there is a new one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub external_access: Option<super::ExternalAddresses>,
    /// The kinds of objects that the operator may have made for external access or monitoring, and does not watch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub optional_kinds: Vec<String>,
    /// What the running servers were last found to have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verified: Option<Verified>,
    /// What the cluster keeps from Memgraph's own operator, if it was taken over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inherited: Option<Inherited>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Inherited {
    /// The id of the first coordinator in Raft: 0 or 1.
    pub first_coordinator_id: u32,
    /// The pods mount the hash of the user memgraph_internal, and the operator logs in as that user.
    pub system_user: bool,
}

impl crate::lifecycle::WholeStatus for MemgraphClusterStatus {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Switchover {
    pub from: InstanceContainer,
    pub to: InstanceContainer,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SwitchoverRequest {
    /// A digest of the annotation `rollbook.io/switchover`.
    pub id: String,
    /// The pod that was the MAIN.
    pub from: String,
    /// The pod that has become the MAIN.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    pub state: RequestState,
    pub message: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum RequestState {
    #[default]
    Waiting,
    Begun,
    Moved,
    Undone,
    Lapsed,
}

impl RequestState {
    pub fn is_end(self) -> bool {
        !matches!(self, Self::Waiting | Self::Begun)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AwaitingApproval {
    /// What the annotation `rollbook.io/approve` has to name.
    pub step: String,
    pub message: String,
}

/// One run of a data instance. What was proved of it does not hold for the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct InstanceContainer {
    pub instance: String,
    pub pod_uid: String,
    pub restarts: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Verified {
    /// A digest of the live flags, and of the Secrets' resource versions. Nothing of their contents goes into it.
    pub inputs: String,
    /// A digest of the containers that were asked.
    pub containers: String,
    /// The flags that are set live, as ROLE/FLAG. One that leaves the spec is reset.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub flags: BTreeMap<String, String>,
    /// The SHA-256 fingerprints of the Bolt certificates that a pod may still serve. The operator trusts these too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bolt_certificates: Vec<String>,
    /// A digest of the certificate and authorities for peers that every server has loaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster_certificate: Option<String>,
    /// When the licence's Secret last changed before that, in Unix seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub licence_changed: Option<i64>,
    /// A server keeps an earlier licence in place of that of the Secret.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub licence_outranked: bool,
    /// The earliest date on which a server's licence ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub licence_valid_until: Option<String>,
}
