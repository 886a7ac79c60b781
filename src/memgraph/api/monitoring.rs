//! `spec.monitoring`. Doc comments here are what `kubectl explain` prints.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ResourceRequirements;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{IMAGE_TAG, Metadata, PullPolicy, SecretRef, schema};

const DURATION: &str = "^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$";
const URL: &str = "^https?://";

/// The default repository and tag.
pub(super) const VMAGENT_IMAGE: [&str; 2] = ["docker.io/victoriametrics/vmagent", "v1.139.0"];
pub(super) const VECTOR_IMAGE: [&str; 2] = ["docker.io/timberio/vector", "0.49.0-debian"];

/// Objects for a monitoring system. Every pod serves metrics on port 9091, with or without them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Monitoring {
    pub service_monitor: Option<ServiceMonitor>,
    /// A ConfigMap for Grafana's sidecar. Without labels it gets grafana_dashboard: "1".
    pub grafana_dashboard: Option<Metadata>,
    pub vmagent_remote: Option<Vmagent>,
    pub vector_remote: Option<Vector>,
}

/// A ServiceMonitor for every pod. It needs the CRD of the Prometheus operator.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ServiceMonitor {
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    /// Such as 30s. Left out, Prometheus chooses.
    #[schemars(pattern(DURATION))]
    pub interval: Option<String>,
}

/// A vmagent that scrapes every pod, and sends the samples to a remote-write endpoint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Vmagent {
    pub remote_write: RemoteWrite,
    #[serde(default = "scrape_interval")]
    #[schemars(length(min = 1), pattern(DURATION))]
    pub scrape_interval: String,
    /// Added to every sample.
    #[serde(default)]
    pub external_labels: BTreeMap<String, String>,
    #[serde(default)]
    pub image: AgentImage,
    #[schemars(transform = schema::undocument)]
    pub resources: Option<ResourceRequirements>,
}

fn scrape_interval() -> String {
    "15s".into()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RemoteWrite {
    #[schemars(length(max = 2048), pattern(URL))]
    pub url: String,
    pub basic_auth: Option<BasicAuth>,
}

/// A Secret with the keys username and password.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct BasicAuth {
    pub secret_ref: SecretRef,
}

/// A Vector sidecar in every pod, which sends Memgraph's log to Loki. It gets nothing from an instance that has users.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Vector {
    /// Vector adds /loki/api/v1/push.
    #[schemars(length(max = 2048), pattern(URL))]
    pub logs_endpoint: String,
    pub auth: Option<BasicAuth>,
    /// Added to every line. The operator's own win.
    #[serde(default)]
    pub extra_labels: BTreeMap<String, String>,
    #[serde(default)]
    pub image: AgentImage,
    #[schemars(transform = schema::undocument)]
    pub resources: Option<ResourceRequirements>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct AgentImage {
    #[schemars(length(min = 1, max = 255))]
    repository: Option<String>,
    #[schemars(length(max = 128), pattern(IMAGE_TAG))]
    tag: Option<String>,
    pub pull_policy: PullPolicy,
}

impl AgentImage {
    fn or(&self, [repository, tag]: [&str; 2]) -> String {
        format!("{}:{}", self.repository.as_deref().unwrap_or(repository), self.tag.as_deref().unwrap_or(tag))
    }
}

impl Vmagent {
    pub fn image(&self) -> String {
        self.image.or(VMAGENT_IMAGE)
    }
}

impl Vector {
    pub fn image(&self) -> String {
        self.image.or(VECTOR_IMAGE)
    }
}
