//! Every name, label and port that a Memgraph cluster is known by, in Kubernetes and in Raft.

use std::collections::BTreeMap;

use kube::ResourceExt;

use super::api::MemgraphCluster;
pub use crate::rules::memgraph::cluster::Set;

pub const BOLT_PORT: u16 = 7687;
pub const MANAGEMENT_PORT: u16 = 10000;
pub const COORDINATOR_PORT: u16 = 12000;
pub const REPLICATION_PORT: u16 = 20000;
pub const METRICS_PORT: u16 = 9091;
/// The websocket that streams the log.
pub const MONITORING_PORT: u16 = 7444;

/// The container that runs Memgraph.
pub const CONTAINER: &str = "memgraph";
pub const UPLOADER: &str = "core-dumps-uploader";
pub const VECTOR: &str = "vector";
/// For its configuration, and for its state.
pub const VECTOR_VOLUMES: [&str; 2] = ["vector-config", "vector-data"];
pub const LIB_CLAIM: &str = "lib-storage";
pub const BOLT_TLS_VOLUME: &str = "bolt-tls";
pub const CLUSTER_TLS_VOLUME: &str = "intra-cluster-tls";
pub const CORE_DUMPS_CLAIM: &str = "core-dumps";

/// The volume with the hash of the Go operator's system user, and the flag that names its file.
pub const SYSTEM_USER: &str = "system-user";
pub const SYSTEM_USER_FLAG: &str = "system_user_internal_hash_file";

/// The id of the first coordinator, unless the cluster was taken over. Releases up to 3.12 read 0 as "not a coordinator".
pub const FIRST_ID: u32 = 1;

pub const SETS: [Set; 2] = [Set::Coordinator, Set::Data];

/// The value of `app.kubernetes.io/component`.
pub fn component(set: Set) -> &'static str {
    match set {
        Set::Data => "data",
        Set::Coordinator => "coordinator",
    }
}

/// Also the name of the set's headless Service and PodDisruptionBudget.
pub fn stateful_set(cluster: &str, set: Set) -> String {
    format!("{cluster}-{}", component(set))
}

/// That of a set's first flags. Later ones add a hash.
pub fn flags_config_map(cluster: &str, set: Set) -> String {
    format!("{}-flags", stateful_set(cluster, set))
}

pub fn main_service(cluster: &str) -> String {
    format!("{cluster}-main")
}

/// What the names of a member's external objects start with. The coordinators share theirs.
fn exposed(cluster: &str, set: Set, ordinal: u32) -> String {
    match set {
        Set::Data => pod(cluster, set, ordinal),
        Set::Coordinator => stateful_set(cluster, set),
    }
}

pub fn external_service(cluster: &str, set: Set, ordinal: u32) -> String {
    format!("{}-external", exposed(cluster, set, ordinal))
}

pub fn tcp_route(cluster: &str, set: Set, ordinal: u32) -> String {
    format!("{}-bolt", exposed(cluster, set, ordinal))
}

pub fn gateway(cluster: &str) -> String {
    format!("{cluster}-gateway")
}

/// A member's listener on the Gateway.
pub fn listener(set: Set, ordinal: u32) -> String {
    match set {
        Set::Data => format!("data-{ordinal}-bolt"),
        Set::Coordinator => "coordinators-bolt".into(),
    }
}

pub fn dashboard(cluster: &str) -> String {
    format!("{cluster}-grafana-dashboard")
}

pub fn vmagent_config(cluster: &str) -> String {
    format!("{cluster}-vmagent-config")
}

pub fn vector_config(cluster: &str) -> String {
    format!("{cluster}-vector-config")
}

/// The Secret in which the operator keeps the login that works.
pub fn kept_login(cluster: &str) -> String {
    format!("{cluster}-operator-login")
}

/// The Secret in which the Go operator keeps the password of its system user.
pub fn system_user(cluster: &str) -> String {
    format!("{cluster}-{SYSTEM_USER}")
}

pub fn lib_claim(cluster: &str, set: Set, ordinal: u32) -> String {
    format!("{LIB_CLAIM}-{}", pod(cluster, set, ordinal))
}

pub fn pod(cluster: &str, set: Set, ordinal: u32) -> String {
    format!("{}-{ordinal}", stateful_set(cluster, set))
}

/// The `name` column of `SHOW INSTANCES`.
pub fn instance(set: Set, ordinal: u32, first_id: u32) -> String {
    match set {
        Set::Data => format!("instance_{ordinal}"),
        Set::Coordinator => format!("coordinator_{}", coordinator_id(ordinal, first_id)),
    }
}

pub fn coordinator_id(ordinal: u32, first_id: u32) -> u32 {
    ordinal.saturating_add(first_id)
}

/// The DNS name under which a pod is registered.
pub fn host(cluster: &MemgraphCluster, set: Set, ordinal: u32) -> String {
    let pod = pod(&cluster.name_any(), set, ordinal);
    format!("{pod}.{}", domain(cluster, set))
}

/// What follows the pod's name in [`host`].
pub fn domain(cluster: &MemgraphCluster, set: Set) -> String {
    let service = stateful_set(&cluster.name_any(), set);
    let namespace = namespace(cluster);
    format!("{service}.{namespace}.svc.{}", cluster.spec.cluster_domain)
}

/// A manifest rendered offline may name no namespace.
pub fn namespace(cluster: &MemgraphCluster) -> &str {
    cluster.metadata.namespace.as_deref().unwrap_or("default")
}

/// The labels that select a set's pods. A StatefulSet's selector cannot change, so neither can these.
pub fn selector(cluster: &str, set: Set) -> BTreeMap<String, String> {
    [
        ("app.kubernetes.io/name", "memgraph"),
        ("app.kubernetes.io/instance", cluster),
        ("app.kubernetes.io/component", component(set)),
    ]
    .into_iter()
    .map(|(key, value)| (key.to_owned(), value.to_owned()))
    .collect()
}
