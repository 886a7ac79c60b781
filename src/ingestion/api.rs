//! The `DruidIngestion` resource. It accepts all that the Go operator's definition does.

#![expect(clippy::duplicated_attributes, reason = "printer columns share a type")]

use std::fmt;

use derive_more::{AsMut, AsRef};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::CustomResource;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{lifecycle, text::clip};

#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "druid.apache.org",
    version = "v1alpha1",
    kind = "DruidIngestion",
    namespaced,
    status = "IngestionStatus",
    doc = "A batch task or a streaming supervisor of a Druid, with its datasource's retention rules and compaction.",
    printcolumn(name = "Type", type_ = "string", json_path = ".spec.ingestion.type"),
    printcolumn(name = "Cluster", type_ = "string", json_path = ".spec.druidCluster"),
    printcolumn(name = "Phase", type_ = "string", json_path = ".status.deploymentLifecycle.phase"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.decision.reason"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
pub struct DruidIngestionSpec {
    /// The name of a `Druid` in this namespace.
    pub(crate) druid_cluster: String,
    pub(crate) ingestion: Ingestion,
    /// Suspends a supervisor. A task is not submitted while it is true.
    pub(crate) suspend: Option<bool>,
    /// The login for Druid's API. That of the `Druid` is not used.
    pub(crate) auth: Option<Auth>,
    /// Changing it submits the payload again: a task runs once more, and a supervisor restarts.
    pub(crate) force_redeploy_token: Option<String>,
    /// A rollout that has not succeeded after this long is reported as failed; 3600 if absent.
    #[schemars(range(min = 1))]
    pub(crate) progress_deadline_seconds: Option<i32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Ingestion {
    /// `native-batch` or `kafka`.
    #[serde(rename = "type")]
    pub type_: String,
    /// The task's or the supervisor's payload. It wins over `spec`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "free_object")]
    pub native_spec: Option<Value>,
    /// The payload as JSON text.
    pub spec: Option<String>,
    /// The datasource's compaction configuration. Its `dataSource` is taken from the payload.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "free_object")]
    pub compaction: Option<Value>,
    /// The datasource's retention rules, in order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "free_objects")]
    pub rules: Option<Vec<Value>>,
}

/// With every string empty, as the Go operator stores it, this means no login.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Auth {
    /// `basic-auth`.
    #[serde(rename = "type")]
    pub type_: String,
    pub secret_ref: SecretRef,
    /// `OperatorUserName` if absent.
    pub username_key: Option<String>,
    /// `OperatorPassword` if absent.
    pub password_key: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-map-type" = "atomic"))]
pub(crate) struct SecretRef {
    pub name: Option<String>,
    /// The resource's own if absent. Another needs `--allow-cross-namespace-references`.
    pub namespace: Option<String>,
}

fn free_object(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true })
}

fn free_objects(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "array", "items": free_object(generator) })
}

/// The Go operator's fields beside the shared ones. It reads the first three if it takes over again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, AsRef, AsMut)]
#[serde(rename_all = "camelCase")]
// kstatus takes a resource without a status for a healthy one.
#[schemars(extend("default" = { "observedGeneration": -1 }))]
pub struct IngestionStatus {
    #[serde(flatten)]
    #[as_ref]
    #[as_mut]
    pub(crate) shared: lifecycle::Status,
    /// The id of the task or the supervisor.
    #[serde(default)]
    pub(crate) task_id: String,
    /// The submitted payload. One that may hold a password, or is large, is given as `withheld:` and a digest.
    #[serde(default, rename = "currentIngestionSpec.json")]
    pub(crate) payload: String,
    /// The retention rules that Druid was last seen to hold as the spec has them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "free_objects")]
    pub(crate) rules: Option<Vec<Value>>,
    /// With `message`, `reason`, `status` and `lastUpdateTime`, the last submission that Druid took. Prefer `conditions`.
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub(crate) type_: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) message: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) status: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) last_update_time: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) record: Option<Record>,
}

impl lifecycle::WholeStatus for IngestionStatus {}

/// What was sent to Druid, each stored before it is sent. It is for the operator's own use.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
// Otherwise a backup tool that has restored a part would keep it from being removed.
#[schemars(extend("x-kubernetes-map-type" = "atomic"))]
pub(crate) struct Record {
    pub origin: Origin,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub submitted: Option<Submission>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attempt: Option<Submission>,
    /// When a call began that is not known to have ended, in Unix seconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub called_at: Option<i64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suspension: Option<Suspension>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules: Option<Posted>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compaction: Option<Posted>,
}

// How the operator first found the resource, as `ingestion/work` has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Origin {
    New,
    #[default]
    Unseen,
    Handled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Suspension {
    Inherited,
    Obeyed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Submission {
    #[serde(flatten)]
    pub place: Place,
    /// Of the payload as the Go operator compares it, with every number a float.
    pub digest: String,
    /// `spec.forceRedeployToken` at the time.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub token: String,
    /// A digest of the exact payload and the token. Absent if another operator sent it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stamp: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reached: Option<Milestone>,
}

// Druid forgets how a task ended, and a supervisor has no task for a moment each time that they turn over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Milestone {
    Reading,
    Succeeded,
    Failed,
    DeclaredDone,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Place {
    pub cluster: String,
    pub kind: Kind,
    pub id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Kind {
    Task,
    Supervisor,
}

impl Kind {
    /// Its word in messages and in Druid's paths.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Task => "task",
            Self::Supervisor => "supervisor",
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind.as_str(), clip(&self.id, 255))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Posted {
    pub cluster: String,
    pub data_source: String,
    /// Of the value in the spec. Empty while another is on its way.
    pub digest: String,
    /// Of what Druid made of it. Empty for rules that were inherited, until Druid is seen to hold them.
    pub held: String,
    /// Of what Druid had before the first post, until it is seen to have taken one.
    pub found: String,
}
