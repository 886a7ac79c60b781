//! The `Druid` resource. Names and defaults are the Go operator's, so its manifests keep working.

#![expect(clippy::duplicated_attributes, reason = "printer columns share a type")]

mod rollout;
mod schema;
pub(super) mod spelling;
mod status;

use std::collections::BTreeMap;

use k8s_openapi::api::{
    apps::v1::StatefulSetUpdateStrategy,
    autoscaling::v2::HorizontalPodAutoscalerSpec,
    core::v1::{
        Affinity, ContainerPort, EnvFromSource, EnvVar, Lifecycle, LocalObjectReference, ObjectReference,
        PersistentVolumeClaim, PodDNSConfig, PodSecurityContext, Probe, ResourceRequirements, SecurityContext, Service,
        Toleration, TopologySpreadConstraint, Volume, VolumeMount,
    },
    networking::v1::IngressSpec,
    policy::v1::PodDisruptionBudgetSpec,
};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub(crate) use status::{Drain, DrainKind, DruidStatus, NodeStatus, Posted};

pub(crate) use self::rollout::{DrainStrategy, GroupRollout, Rollout};

pub(crate) type Map = BTreeMap<String, String>;

#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "druid.apache.org",
    version = "v1alpha1",
    kind = "Druid",
    namespaced,
    status = "DruidStatus",
    doc = "An Apache Druid cluster.",
    printcolumn(name = "Phase", type_ = "string", json_path = ".status.deploymentLifecycle.phase"),
    printcolumn(name = "Trigger", type_ = "string", json_path = ".status.deploymentLifecycle.trigger"),
    printcolumn(name = "Progress", type_ = "string", json_path = ".status.deploymentLifecycle.progress"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.deploymentLifecycle.reasonCode"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
#[schemars(transform = schema::slim)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.image) && size(self.image) > 0 || self.nodes.all(key, has(self.nodes[key].image))",
    "message": "set spec.image, or an image in every entry of spec.nodes",
}]))]
pub struct DruidSpec {
    /// Properties of every process.
    #[serde(rename = "common.runtime.properties")]
    pub(crate) common_properties: String,
    /// The node groups, each one workload named `druid-<cluster>-<key>`.
    #[schemars(extend("maxProperties" = 256))]
    pub(crate) nodes: BTreeMap<String, Box<NodeSpec>>,
    /// Where the common configuration is mounted.
    #[serde(default = "common_mount_path")]
    pub(crate) common_config_mount_path: String,
    /// The main container's command. Its one argument is the node type.
    #[serde(default = "start_script")]
    pub(crate) start_script: String,
    /// ConfigMaps whose files join the common configuration. Later ones overwrite earlier ones.
    pub(crate) extra_common_config: Option<Vec<ObjectReference>>,
    /// The contents of that file.
    #[serde(rename = "metricDimensions.json")]
    pub(crate) metric_dimensions: Option<String>,
    /// The contents of that file.
    #[serde(rename = "hdfs-site.xml")]
    pub(crate) hdfs_site: Option<String>,
    /// The contents of that file.
    #[serde(rename = "core-site.xml")]
    pub(crate) core_site: Option<String>,
    /// Whether groups roll one at a time.
    #[serde(default = "yes")]
    pub(crate) rolling_deploy: bool,
    /// How pods are taken away.
    pub(crate) rollout: Option<Rollout>,
    /// Deadlines for draining middle managers and indexers. Under `Groups`, its presence turns the drain on.
    pub(crate) middle_manager_drain_strategy: Option<DrainStrategy>,
    /// Whether each probe that is not given becomes an HTTP probe of Druid's own endpoints.
    #[serde(default = "yes")]
    pub(crate) default_probes: bool,
    /// Whether claims that no group can use any more are deleted.
    #[serde(default = "yes")]
    pub(crate) delete_orphan_pvc: bool,
    /// Whether a failing pod that blocks its StatefulSet is deleted.
    #[serde(default = "yes")]
    pub(crate) force_delete_sts_pod_on_error: bool,
    /// Whether claims grow with their templates.
    #[serde(default)]
    pub(crate) scale_pvc_sts: bool,
    /// Whether the claims of StatefulSets outlive this resource.
    #[serde(default, rename = "disablePVCDeletionFinalizer")]
    pub(crate) disable_pvc_deletion_finalizer: bool,
    /// Has no effect. Use the annotation `druid.apache.org/ignored`.
    #[serde(default)]
    pub(crate) ignored: bool,
    /// The login for Druid's API.
    pub(crate) auth: Option<Auth>,
    /// Makes the operator call Druid's TLS port.
    pub(crate) tls: Option<Tls>,
    /// Appended to the common properties.
    pub(crate) zookeeper: Option<Dependency>,
    /// Appended to the common properties.
    pub(crate) metadata_store: Option<Dependency>,
    /// Appended to the common properties.
    pub(crate) deep_storage: Option<Dependency>,
    /// The pods' service account.
    pub(crate) service_account: Option<String>,
    /// The main container's pull policy.
    #[serde(default = "if_not_present")]
    pub(crate) image_pull_policy: String,
    /// Changing it restarts every pod, in order.
    pub(crate) force_redeploy_token: Option<String>,
    /// Rollouts succeed without asking Druid for its builds, and are marked as unverified.
    pub(crate) skip_build_verification: Option<bool>,
    /// A rollout that makes no progress for this long is reported as failed.
    #[serde(default = "one_hour")]
    #[schemars(range(min = 1))]
    pub(crate) progress_deadline_seconds: i32,
    #[serde(flatten)]
    pub(crate) shared: Shared,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct NodeSpec {
    pub node_type: NodeType,
    /// The port that Druid listens on.
    #[serde(rename = "druid.port")]
    #[schemars(range(min = 1, max = 65535))]
    pub port: i32,
    /// Properties of this group's processes.
    #[serde(rename = "runtime.properties")]
    pub properties: String,
    /// Where this group's configuration is mounted; `/druid/conf/druid/<nodeType>` if absent.
    pub node_config_mount_path: Option<String>,
    /// `Deployment`; anything else gives a StatefulSet.
    #[serde(default = "stateful_set")]
    pub kind: String,
    /// Absent means 0, or an `hpAutoscaler`'s minimum. A count set by an autoscaler stays until this field changes.
    #[schemars(range(min = 0))]
    pub replicas: Option<i32>,
    /// Appended to `jvm.options`.
    #[serde(rename = "extra.jvm.options")]
    pub extra_jvm_options: Option<String>,
    /// Replaces the cluster's `serviceAccount`.
    pub service_account_name: Option<String>,
    /// Replaces the cluster's.
    pub image_pull_policy: Option<String>,
    /// Ports beside `druid.port`.
    pub ports: Option<Vec<ContainerPort>>,
    /// The main container's resources.
    pub resources: Option<ResourceRequirements>,
    /// The main container's hooks.
    pub lifecycle: Option<Box<Lifecycle>>,
    pub termination_grace_period_seconds: Option<i64>,
    pub topology_spread_constraints: Option<Vec<TopologySpreadConstraint>>,
    /// How this group's pods are taken away under `spec.rollout.mode: Pods`.
    pub rollout: Option<GroupRollout>,
    /// Deployments only.
    pub max_surge: Option<i32>,
    /// Deployments only.
    pub max_unavailable: Option<i32>,
    /// Creates a PodDisruptionBudget. Its selector is filled in.
    pub pod_disruption_budget_spec: Option<Box<PodDisruptionBudgetSpec>>,
    /// Creates a HorizontalPodAutoscaler, as written.
    pub hp_autoscaler: Option<Box<HorizontalPodAutoscalerSpec>>,
    /// Creates an Ingress, as written.
    pub ingress: Option<Box<IngressSpec>>,
    pub ingress_annotations: Option<Map>,
    /// Claims that stand alone, to be named in `volumes`.
    pub persistent_volume_claim: Option<Vec<PersistentVolumeClaim>>,
    #[serde(flatten)]
    pub shared: Shared,
}

// Fields of both levels. Unless one says otherwise, a group's value replaces the cluster's.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Shared {
    /// The Druid image.
    pub image: Option<String>,
    /// The build revision or version that the servers must report before a rollout succeeds.
    pub expected_build_revision: Option<String>,
    pub image_pull_secrets: Option<Vec<LocalObjectReference>>,
    /// The start of `jvm.config`.
    #[serde(rename = "jvm.options")]
    pub jvm_options: Option<String>,
    /// The contents of `log4j2.xml`.
    #[serde(rename = "log4j.config")]
    pub log4j_config: Option<String>,
    pub priority_class_name: Option<String>,
    pub dns_policy: Option<String>,
    pub dns_config: Option<PodDNSConfig>,
    pub env: Option<Vec<EnvVar>>,
    pub env_from: Option<Vec<EnvFromSource>>,
    pub pod_annotations: Option<Map>,
    pub node_selector: Option<Map>,
    /// The pod's security context.
    pub security_context: Option<Box<PodSecurityContext>>,
    /// The main container's security context.
    pub container_security_context: Option<Box<SecurityContext>>,
    pub affinity: Option<Box<Affinity>>,
    pub liveness_probe: Option<Box<Probe>>,
    pub readiness_probe: Option<Box<Probe>>,
    pub start_up_probe: Option<Box<Probe>>,
    /// StatefulSets only.
    pub update_strategy: Option<StatefulSetUpdateStrategy>,
    /// A group's Services. `%s` in a name stands for the workload's name, which is also the default.
    pub services: Option<Vec<Service>>,
    /// StatefulSets only, and fixed at creation. Set it on the group, whose default hides the cluster's.
    #[serde(default = "parallel")]
    pub pod_management_policy: String,
    /// Both levels are merged. Labels present at creation join the selector, and are fixed.
    pub pod_labels: Option<Map>,
    /// Both levels are merged.
    pub workload_annotations: Option<Map>,
    /// A group's follow the cluster's.
    pub tolerations: Option<Vec<Toleration>>,
    /// A group's follow the cluster's.
    pub volumes: Option<Vec<Volume>>,
    /// A group's follow the cluster's.
    pub volume_mounts: Option<Vec<VolumeMount>>,
    /// StatefulSets only. A group's follow the cluster's. An edit of size, labels, annotations or
    /// `volumeAttributesClassName` is patched into the claims.
    pub volume_claim_templates: Option<Vec<PersistentVolumeClaim>>,
    /// Sidecars and init containers. A group's follow the cluster's.
    pub additional_container: Option<Vec<AdditionalContainer>>,
    /// Posted to Druid for a coordinator or middle manager group. Unused at cluster level.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "schema::free_object")]
    pub dynamic_config: Option<serde_json::Value>,
}

/// The Druid process that the group runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum NodeType {
    Historical,
    MiddleManager,
    Indexer,
    Broker,
    Router,
    Overlord,
    Coordinator,
}

impl NodeType {
    pub(crate) const ALL: [Self; 7] = [
        Self::Historical,
        Self::MiddleManager,
        Self::Indexer,
        Self::Broker,
        Self::Router,
        Self::Overlord,
        Self::Coordinator,
    ];

    /// Pods of one kind of server stand in for each other. An indexer does a middle manager's work.
    pub(crate) fn kind(self) -> Self {
        if self == Self::Indexer { Self::MiddleManager } else { self }
    }

    pub(crate) fn kinds() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|it| it.kind() == *it)
    }

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Historical => "historical",
            Self::MiddleManager => "middleManager",
            Self::Indexer => "indexer",
            Self::Broker => "broker",
            Self::Router => "router",
            Self::Overlord => "overlord",
            Self::Coordinator => "coordinator",
        }
    }
}

/// A container that inherits nothing, not even the configuration mounts.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AdditionalContainer {
    pub container_name: String,
    pub image: String,
    pub command: Option<Vec<String>>,
    pub run_as_init: Option<bool>,
    pub args: Option<Vec<String>>,
    pub image_pull_policy: Option<String>,
    pub security_context: Option<SecurityContext>,
    pub resources: Option<ResourceRequirements>,
    pub volume_mounts: Option<Vec<VolumeMount>>,
    pub env: Option<Vec<EnvVar>>,
    pub env_from: Option<Vec<EnvFromSource>>,
}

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
#[serde(rename_all = "camelCase")]
pub(crate) struct Tls {
    /// The Secret with the certificates to trust, in PEM.
    pub ca_secret_ref: SecretRef,
    /// The key of those certificates; `ca.crt` if absent.
    pub ca_key: Option<String>,
    /// The name on the servers' certificates. If absent, the pod's address or any of its DNS names will do.
    pub server_name: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct SecretRef {
    #[serde(default)]
    #[schemars(transform = schema::no_default)]
    pub name: String,
    /// The resource's own if absent. Another needs `--allow-cross-namespace-references`.
    pub namespace: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Dependency {
    /// `default`.
    #[serde(rename = "type")]
    pub type_: String,
    /// A map with the one key `properties`.
    // The Go operator's CRD takes only a string here, so a stored resource may have one.
    #[schemars(schema_with = "schema::anything")]
    pub spec: serde_json::Value,
}

impl Dependency {
    /// `None` if `spec` is not as it should be.
    pub(crate) fn properties(&self) -> Option<&str> {
        let fields = self.spec.as_object()?;
        match fields.get("properties") {
            Some(serde_json::Value::Null) => Some(""),
            Some(text) => text.as_str(),
            None => fields.is_empty().then_some(""),
        }
    }
}

/// An optional string's text. As in Go, empty and absent are the same.
pub(crate) fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

fn yes() -> bool {
    true
}

fn one_hour() -> i32 {
    3600
}

fn common_mount_path() -> String {
    "/opt/druid/conf/druid/cluster/_common".into()
}

fn start_script() -> String {
    "/druid.sh".into()
}

fn if_not_present() -> String {
    "IfNotPresent".into()
}

fn stateful_set() -> String {
    "StatefulSet".into()
}

fn parallel() -> String {
    "Parallel".into()
}
