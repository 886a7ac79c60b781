//! The blocks of a `MemgraphCluster` spec. Doc comments here are what `kubectl explain` prints.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1 as core;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::schema;
use crate::memgraph::names::Set;

pub(super) const DNS_SUBDOMAIN: &str = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$";
pub(super) const IMAGE_TAG: &str = "^[a-zA-Z0-9_][a-zA-Z0-9._-]*$";
const SECRET_KEY: &str = "^[-._a-zA-Z0-9]+$";

/// Memgraph writes a snapshot on exit. Killed halfway, it must replay its log at the next start.
pub const GRACE_PERIOD_SECONDS: i64 = 300;

/// Fields that a block does not declare. A block that has refused fields keeps them here, so that
/// validation can say what to write instead.
pub type Fields = serde_json::Map<String, serde_json::Value>;

pub fn pick<T>(set: Set, coordinators: T, data: T) -> T {
    match set {
        Set::Coordinator => coordinators,
        Set::Data => data,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(bound = "T: JsonSchema + Default + Serialize")]
pub struct PerRole<T: Default> {
    pub coordinators: T,
    pub data: T,
}

impl<T: Default> PerRole<T> {
    pub fn of(&self, set: Set) -> &T {
        pick(set, &self.coordinators, &self.data)
    }
}

// Passed through as written: a typed copy would drop the fields of a newer Kubernetes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Named {
    #[schemars(length(min = 1, max = 63))]
    pub name: String,
    #[serde(flatten)]
    pub rest: Fields,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretRef {
    /// A Secret in the cluster's namespace.
    #[schemars(length(max = 253), pattern(DNS_SUBDOMAIN))]
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EnvVar {
    #[schemars(length(max = 253), pattern("^[A-Za-z_][A-Za-z0-9_]*$"))]
    pub name: String,
    #[serde(default)]
    #[schemars(length(max = 4096))]
    pub value: String,
}

/// The Memgraph image of both roles.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Image {
    /// Without a tag or digest.
    #[schemars(length(min = 1, max = 255))]
    pub repository: String,
    #[schemars(length(max = 128), pattern(IMAGE_TAG))]
    pub tag: String,
    /// Pins the image. The tag is then only a note to the reader.
    #[schemars(pattern("^(sha256:[a-f0-9]{64}|sha512:[a-f0-9]{128})$"))]
    pub digest: Option<String>,
    pub pull_policy: PullPolicy,
}

impl Default for Image {
    fn default() -> Self {
        Self {
            repository: "docker.io/memgraph/memgraph".into(),
            tag: "3.13.0-relwithdebinfo".into(),
            digest: None,
            pull_policy: PullPolicy::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum PullPolicy {
    #[default]
    IfNotPresent,
    Always,
    Never,
}

/// The Secret that holds the Memgraph Enterprise licence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Licence {
    #[schemars(length(max = 253), pattern(DNS_SUBDOMAIN))]
    pub name: String,
    #[schemars(length(max = 253), pattern(SECRET_KEY))]
    pub license_key: String,
    #[schemars(length(max = 253), pattern(SECRET_KEY))]
    pub organization_key: String,
}

impl Default for Licence {
    fn default() -> Self {
        Self {
            name: "memgraph-secrets".into(),
            license_key: "MEMGRAPH_ENTERPRISE_LICENSE".into(),
            organization_key: "MEMGRAPH_ORGANIZATION_NAME".into(),
        }
    }
}

/// The login that the data instances ask for, and that the operator uses. A change of the Secret is applied live.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Auth {
    pub secret_ref: SecretRef,
    #[serde(default = "username")]
    #[schemars(length(max = 253), pattern(SECRET_KEY))]
    pub username_key: String,
    #[serde(default = "password")]
    #[schemars(length(max = 253), pattern(SECRET_KEY))]
    pub password_key: String,
}

fn username() -> String {
    "username".into()
}

fn password() -> String {
    "password".into()
}

/// What the data instances use to read from S3. They read the Secret when they start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AwsCredentials {
    /// It needs all of AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL.
    pub secret_ref: SecretRef,
}

impl AwsCredentials {
    /// Each key of the Secret, the variable that holds it, and the flag that takes it.
    pub const KEYS: [[&str; 3]; 4] = [
        ["AWS_ACCESS_KEY_ID", "MEMGRAPH_AWS_ACCESS_KEY", "aws-access-key"],
        ["AWS_SECRET_ACCESS_KEY", "MEMGRAPH_AWS_SECRET_KEY", "aws-secret-key"],
        ["AWS_REGION", "MEMGRAPH_AWS_REGION", "aws-region"],
        ["AWS_ENDPOINT_URL", "MEMGRAPH_AWS_ENDPOINT_URL", "aws-endpoint-url"],
    ];
}

/// Encryption of client and internal traffic.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Tls {
    /// For Bolt: a Secret with tls.crt and tls.key. The operator verifies against its ca.crt, else tls.crt.
    pub bolt: Option<Certificate>,
    /// Between members: a Secret with tls.crt, tls.key and ca.crt. Cannot be added or removed later.
    pub intra_cluster: Option<Certificate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Certificate {
    // Required by a check, since a schema error would hide the advice on `secretName`.
    secret_ref: Option<SecretRef>,
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: Fields,
}

impl Certificate {
    pub(super) fn secret(&self) -> Option<&str> {
        self.secret_ref.as_ref().map(|it| it.name.as_str())
    }
}

/// The volumes that hold data and Raft state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Storage {
    /// What happens to the volumes when the cluster is deleted or scaled down.
    pub retention_policy: RetentionPolicy,
    pub coordinators: RoleStorage,
    pub data: RoleStorage,
}

impl Storage {
    pub fn of(&self, set: Set) -> &RoleStorage {
        pick(set, &self.coordinators, &self.data)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum RetentionPolicy {
    #[default]
    Retain,
    Delete,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct RoleStorage {
    /// A volume can only grow. A size that it has not reached can be lowered.
    #[serde(rename = "libPVCSize")]
    pub lib_pvc_size: Quantity,
    /// Cannot be changed.
    pub lib_storage_access_mode: AccessMode,
    /// Cannot be changed. Unset means the default class, and "" means none.
    #[schemars(length(max = 253))]
    pub lib_storage_class_name: Option<String>,
    /// Whether Memgraph also writes its log to the volume.
    pub log_file: LogFile,
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: Fields,
}

impl Default for RoleStorage {
    fn default() -> Self {
        Self {
            lib_pvc_size: default_size(),
            lib_storage_access_mode: AccessMode::ReadWriteOnce,
            lib_storage_class_name: None,
            log_file: LogFile::LibClaim,
            unknown: Fields::new(),
        }
    }
}

fn default_size() -> Quantity {
    Quantity("10Gi".into())
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[expect(clippy::enum_variant_names, reason = "Kubernetes chose the names")]
pub enum AccessMode {
    ReadWriteOnce,
    ReadOnlyMany,
    ReadWriteMany,
    ReadWriteOncePod,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum LogFile {
    LibClaim,
    None,
}

/// The readiness probe. It opens a TCP connection, unless dataCommand is set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct ReadinessProbe {
    #[schemars(range(min = 1))]
    pub failure_threshold: i32,
    #[schemars(range(min = 1))]
    pub timeout_seconds: i32,
    #[schemars(range(min = 1))]
    pub period_seconds: i32,
    /// A program and its arguments, run without a shell in a data instance's container. Exit status 0 means ready.
    #[schemars(length(max = 64))]
    pub data_command: Vec<String>,
}

impl Default for ReadinessProbe {
    fn default() -> Self {
        Self { failure_threshold: 20, timeout_seconds: 10, period_seconds: 5, data_command: Vec::new() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Labels {
    pub pod_labels: BTreeMap<String, String>,
    pub stateful_set_labels: BTreeMap<String, String>,
    pub service_labels: BTreeMap<String, String>,
}

/// Adds a privileged init container that raises the node's vm.max_map_count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct SysctlInitContainer {
    #[schemars(range(min = 1))]
    pub max_map_count: i64,
}

impl Default for SysctlInitContainer {
    fn default() -> Self {
        Self { max_map_count: 524_288 }
    }
}

/// Adds a root init container that hands the volumes to Memgraph's user, for storage that ignores fsGroup.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FixOwnershipInitContainer {}

/// Collection of core dumps on a volume of their own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct CoreDumps {
    pub coordinators: Option<RoleCoreDumps>,
    pub data: Option<RoleCoreDumps>,
    /// Cannot be changed while a role collects.
    #[schemars(length(max = 253))]
    pub storage_class_name: Option<String>,
    /// Who sets the node's kernel.core_pattern: a privileged init container, or the node's owner.
    pub core_pattern: CorePattern,
    pub uploader: Option<Uploader>,
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: Fields,
}

impl CoreDumps {
    pub fn of(&self, set: Set) -> Option<&RoleCoreDumps> {
        // An early CRD of the Go operator stored a block with `enabled: false` for a role that does not collect.
        let is_on = |role: &&RoleCoreDumps| role.unknown.get("enabled") != Some(&false.into());
        pick(set, &self.coordinators, &self.data).as_ref().filter(is_on)
    }
}

/// Present if the role collects core dumps. Cannot be added or removed later.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RoleCoreDumps {
    /// A volume can only grow. A size that it has not reached can be lowered.
    #[serde(default = "default_size")]
    pub size: Quantity,
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: Fields,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum CorePattern {
    #[default]
    Operator,
    Node,
}

/// A sidecar that finds the dumps in $CORE_DUMPS_DIR.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Uploader {
    #[schemars(length(min = 1, max = 512))]
    pub image: String,
    #[serde(default)]
    pub pull_policy: PullPolicy,
    #[serde(default)]
    pub command: Vec<String>,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: Vec<EnvVar>,
    /// Secrets whose keys all become variables.
    #[serde(default)]
    #[schemars(inner(length(max = 253), pattern(DNS_SUBDOMAIN)))]
    pub env_from_secrets: Vec<String>,
    #[schemars(transform = schema::undocument)]
    pub resources: Option<core::ResourceRequirements>,
}

/// The pods' user and groups. The default is that of the Memgraph image; {} sets none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SecurityContext {
    #[schemars(range(min = 1))]
    pub run_as_user: Option<i64>,
    #[schemars(range(min = 0))]
    pub run_as_group: Option<i64>,
    #[schemars(range(min = 0))]
    pub fs_group: Option<i64>,
}

impl SecurityContext {
    pub(super) fn of_the_image() -> Self {
        Self { run_as_user: Some(101), run_as_group: Some(103), fs_group: Some(103) }
    }
}

/// Where the pods run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Scheduling {
    pub pod_anti_affinity: Option<Spread>,
    /// Fields of a core/v1 PodSpec. A spread constraint without a selector gets the role's.
    #[schemars(transform = schema::undocument)]
    pub coordinators: RoleScheduling,
    /// Fields of a core/v1 PodSpec. A spread constraint without a selector gets the role's.
    #[schemars(transform = schema::undocument)]
    pub data: RoleScheduling,
}

impl Scheduling {
    pub fn of(&self, set: Set) -> &RoleScheduling {
        pick(set, &self.coordinators, &self.data)
    }
}

/// Keeps the pods of a role, or of the whole cluster, apart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Spread {
    #[serde(rename = "type")]
    pub strength: SpreadStrength,
    pub scope: SpreadScope,
    #[schemars(length(min = 1, max = 317))]
    pub topology_key: String,
}

impl Default for Spread {
    fn default() -> Self {
        Self {
            strength: SpreadStrength::Preferred,
            scope: SpreadScope::Role,
            topology_key: "kubernetes.io/hostname".into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SpreadStrength {
    Preferred,
    Required,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SpreadScope {
    Role,
    Cluster,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct RoleScheduling {
    pub node_selector: BTreeMap<String, String>,
    pub node_affinity: Option<core::NodeAffinity>,
    pub pod_anti_affinity: Option<core::PodAntiAffinity>,
    #[schemars(length(max = 64))]
    pub tolerations: Vec<core::Toleration>,
    #[schemars(length(max = 16))]
    pub topology_spread_constraints: Vec<core::TopologySpreadConstraint>,
    #[schemars(length(max = 253))]
    pub priority_class_name: Option<String>,
}
