//! What a spec must satisfy beyond its types, as the CRD's rules.
//!
//! A path starts below `spec`, and `*` in it stands for both roles.

use serde_json::json;

use super::{
    AwsCredentials, DNS_NAME, ORDINAL,
    flags::{BOOLEAN_SETTINGS, INTEGER_SETTINGS},
    labels,
};
use crate::memgraph::names::{VECTOR, VECTOR_VOLUMES};

/// A path, a rule in CEL, and the message for a value that breaks it.
type Check = (&'static str, String, String);

/// A StatefulSet's name plus its revision suffix must fit into a label value.
pub(super) const NAME_PATTERN: &str = "^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$";
pub(super) const NAME_MESSAGE: &str = "must be at most 40 lower-case letters, digits or dashes and start with a letter, because Services and pod labels are named after it";

const LOG_FILE: &str = "logs share the lib volume; use logFile";
const PORTS: &str = "remove it; the ports are 7687, 10000, 12000 and 20000";

/// Fields of Memgraph's own operator that are not supported: path, JSON type, what passes in CEL, advice. They stand in
/// the schema only to be refused, since the API server would otherwise drop them in silence. What passes is the
/// default that an earlier CRD of that operator stored in every resource.
#[rustfmt::skip]
pub(super) const REFUSED: &[(&str, &str, &str, &str)] = &[
    ("fips", "object", "false", "use a FIPS image, and set fips-mode: \"true\" under spec.flags for both roles"),
    ("extraArgs", "object", "false", "write the arguments as a map under spec.flags"),
    ("ports.boltPort", "integer", "self == 7687", PORTS),
    ("ports.managementPort", "integer", "self == 10000", PORTS),
    ("ports.coordinatorPort", "integer", "self == 12000", PORTS),
    ("ports.replicationPort", "integer", "self == 20000", PORTS),
    ("probes", "object", "false", "use spec.readinessProbe"),
    ("storage.*.createLogStorageClaim", "boolean", "self", LOG_FILE),
    ("storage.*.logPVCSize", "string", "self == '1Gi'", LOG_FILE),
    ("storage.*.logStorageAccessMode", "string", "self == 'ReadWriteOnce'", LOG_FILE),
    ("storage.*.logStorageClassName", "string", "false", LOG_FILE),
    ("storage.*.fileLogging", "boolean", "self", "use logFile: LibClaim or None"),
    ("coreDumps.configureCorePattern", "boolean", "self", "use corePattern: Operator or Node"),
    ("tls.bolt.secretName", "string", "false", "use secretRef.name"),
    ("tls.intraCluster.secretName", "string", "false", "use secretRef.name"),
];

const BARE_REPOSITORY: &str = "!self.matches('@|:[^/]*$')";

/// Checks on an update, which only the API server can make: path, CEL, message.
#[rustfmt::skip]
const TRANSITIONS: &[(&str, &str, &str)] = &[
    ("clusterDomain", "self == oldSelf", "cannot be changed, because members are registered under it"),
    ("storage.*.libStorageAccessMode", "self == oldSelf", "cannot be changed, because the volumes exist"),
    ("storage.*", "(has(self.libStorageClassName) ? has(oldSelf.libStorageClassName) && self.libStorageClassName == oldSelf.libStorageClassName : !has(oldSelf.libStorageClassName))", "libStorageClassName cannot be changed, because the volumes exist"),
    ("tls", "has(self.intraCluster) == has(oldSelf.intraCluster)", "intraCluster cannot be added or removed, because members with and without it cannot talk during a roll"),
];

const OPERATORS_FLAGS: &[&str] = &[
    "bolt_port",
    "bolt_address",
    "management_port",
    "metrics_port",
    "metrics_format",
    "monitoring_address",
    "monitoring_port",
    "data_directory",
    "log_file",
    "bolt_cert_file",
    "bolt_key_file",
    "cluster_cert_file",
    "cluster_key_file",
    "cluster_ca_file",
    "coordinator_id",
    "coordinator_hostname",
    "coordinator_port",
];
const CREDENTIAL_FLAGS: &[&str] =
    &["license_key", "organization_name", "aws_access_key", "aws_secret_key", "aws_region", "aws_endpoint_url"];

/// Memgraph discards all of its high-availability flags if it finds one of the variables for them.
const OPERATORS_VARIABLES: &[&str] = &[
    "MEMGRAPH_ENTERPRISE_LICENSE",
    "MEMGRAPH_ORGANIZATION_NAME",
    "POD_NAME",
    "MEMGRAPH_BOLT_PORT",
    "MEMGRAPH_COORDINATOR_ID",
    "MEMGRAPH_COORDINATOR_PORT",
    "MEMGRAPH_COORDINATOR_HOSTNAME",
    "MEMGRAPH_MANAGEMENT_PORT",
    "MEMGRAPH_NURAFT_LOG_FILE",
];
const LOGIN_VARIABLES: &[&str] = &["MEMGRAPH_USER", "MEMGRAPH_PASSWORD"];
const OPERATORS_PATHS: &[&str] = &["/var/lib/memgraph", "/var/core/memgraph", "/tmp", "/etc/memgraph-flags"];
const OPERATORS_VOLUMES: &[&str] = &["lib-storage", "core-dumps", "tmp", "flags", "bolt-tls", "intra-cluster-tls"];
const OPERATORS_CONTAINERS: &[&str] =
    &["memgraph", "core-dumps-uploader", "init-sysctl", "init-core-pattern", "init-fix-perms"];

pub(super) fn all() -> Vec<Check> {
    const POSITIVE: &str = "quantity(string(self)).isGreaterThan(quantity('0'))";
    let login = format!(
        "!has(self.auth) || !has(self.extraEnv.data) || self.extraEnv.data.all(it, !(it.name in {}))",
        json!(LOGIN_VARIABLES)
    );
    #[rustfmt::skip]
    let rules = [
        ("coordinators", "self % 2 == 1", "must be odd, because an even number tolerates no more failures"),
        ("image.repository", BARE_REPOSITORY, "must hold no tag or digest; use image.tag and image.digest"),
        ("secrets", "!has(self.licenseKey) || self.licenseKey != self.organizationKey", "licenseKey and organizationKey must differ"),
        ("", "!has(self.fixOwnershipInitContainer) || has(self.securityContext.runAsUser) \
             && (has(self.securityContext.runAsGroup) || has(self.securityContext.fsGroup))",
            "fixOwnershipInitContainer needs securityContext.runAsUser, and runAsGroup or fsGroup"),
        ("", &login, "auth sets MEMGRAPH_USER and MEMGRAPH_PASSWORD; remove them from extraEnv.data"),
        ("", "!self.fenceWrites || self.flags.coordinators.all(key, key.replace('-', '_') != 'global_read_only')",
            "with fenceWrites the operator sets global_read_only; remove it from flags.coordinators"),
        ("readinessProbe.dataCommand", "size(self) == 0 || self[0] != ''", "must start with the program to run"),
        ("tls.bolt", "has(self.secretRef)", "needs secretRef.name"),
        ("tls.intraCluster", "has(self.secretRef)", "needs secretRef.name"),
        ("storage.*.libPVCSize", POSITIVE, "must be more than 0"),
        ("coreDumps.*.size", POSITIVE, "must be more than 0"),
        ("flags.*", "self.all(key, key.matches('^[A-Za-z][A-Za-z0-9_-]*$'))", "a key is a flag's name without leading dashes, such as log-level"),
        ("flags.*", "self.all(a, self.exists_one(b, a.replace('-', '_') == b.replace('-', '_')))",
            "two keys differ only in - and _, so they name the same flag; keep one"),
    ];
    let settings = [BOOLEAN_SETTINGS, INTEGER_SETTINGS].concat();
    let levels = ("TRACE|DEBUG|INFO|WARNING|ERROR|CRITICAL", "TRACE, DEBUG, INFO, WARNING, ERROR or CRITICAL");
    let lists = [
        reserved("extraEnv.*", "name", OPERATORS_VARIABLES),
        reserved("coreDumps.uploader.env", "name", &["CORE_DUMPS_DIR"]),
        reserved("extraVolumeMounts.*", "mountPath", OPERATORS_PATHS),
        reserved("extraVolumes.*", "name", OPERATORS_VOLUMES),
        reserved("userContainers.*", "name", OPERATORS_CONTAINERS),
        reserved("initContainers.*", "name", OPERATORS_CONTAINERS),
        refused_flags("flags.*", OPERATORS_FLAGS, "the operator sets"),
        refused_flags("flags.*", CREDENTIAL_FLAGS, "flags are stored in a ConfigMap, which is no place for"),
        refused_flags(
            "flags.*",
            &["init_file", "init_data_file"],
            "under high availability Memgraph does not start with",
        ),
        refused_flags("flags.data", &settings, "only flags.coordinators can hold the settings"),
        flag_values("flags.*", &["log_level"], levels.0, levels.1),
        flag_values("flags.coordinators", BOOLEAN_SETTINGS, "true|false", "\"true\" or \"false\""),
        flag_values("flags.coordinators", INTEGER_SETTINGS, "0|[1-9][0-9]{0,19}", "a whole number"),
        // Zero crashes a 3.12 coordinator, and the value would come back from Raft at each start.
        flag_values("flags.coordinators", &["instance_health_check_frequency_sec"], "[1-9].*", "at least 1"),
    ];
    let blocks = [core_dumps(), external_access(), agents()].concat();
    rules.into_iter().map(plain).chain(lists).chain(blocks).chain(TRANSITIONS.iter().copied().map(plain)).collect()
}

fn plain((path, cel, message): (&'static str, &str, &str)) -> Check {
    (path, cel.into(), message.into())
}

fn core_dumps() -> Vec<Check> {
    let collects = |block: &str| {
        ["coordinators", "data"]
            .map(|role| format!("(has({block}.{role}) && (!has({block}.{role}.enabled) || {block}.{role}.enabled))"))
    };
    let (now, before) = (collects("self"), collects("oldSelf"));
    let any = now.join(" || ");
    #[rustfmt::skip]
    let rules = [
        ("coreDumps", &*format!("!has(self.uploader) || {any}"),
            "uploader needs a role that collects; add coreDumps.data or coreDumps.coordinators"),
        ("coreDumps", &format!("{} == {} && {} == {}", now[0], before[0], now[1], before[1]),
            "a role's block cannot be added or removed, or switched on or off, because a StatefulSet's claim templates are fixed"),
        ("coreDumps", &format!("!({any}) || (has(self.storageClassName) ? has(oldSelf.storageClassName) \
             && self.storageClassName == oldSelf.storageClassName : !has(oldSelf.storageClassName))"),
            "storageClassName cannot be changed while a role collects"),
    ].map(plain);
    rules.into()
}

fn external_access() -> Vec<Check> {
    let (unnamed, numbered) = (format!("!('{DNS_NAME}' in self)"), format!("self['{DNS_NAME}'].contains('{ORDINAL}')"));
    #[rustfmt::skip]
    let rules = [
        ("externalAccess", "self.type != 'Gateway' || has(self.gateway) && has(self.gateway.gatewayClassName)",
            "the type Gateway needs gateway.gatewayClassName"),
        ("externalAccess", "self.type == 'Gateway' || !has(self.gateway)", "gateway is only for the type Gateway; remove it, or change the type"),
        ("externalAccess.data.annotations", &format!("{unnamed} || {numbered}"),
            &format!("{DNS_NAME} must contain {ORDINAL}, because each data instance needs a name of its own")),
        ("externalAccess.coordinators.annotations", &format!("{unnamed} || !{numbered}"),
            &format!("{DNS_NAME} must not contain {ORDINAL}, because the coordinators share one name")),
        ("", "!has(self.externalAccess) || !has(self.externalAccess.gateway) \
             || self.externalAccess.gateway.dataPortBase + self.dataInstances <= 65536",
            "the last data instance would get a port above 65535; lower externalAccess.gateway.dataPortBase"),
    ].map(plain);
    rules.into()
}

/// What a block adds to a pod takes its name only if the block is there, since a stored spec may use that name.
fn agents() -> Vec<Check> {
    const LABEL_NAMES: &str = "self.all(key, key.matches('^[a-zA-Z_][a-zA-Z0-9_]*$'))";
    const LABEL_ADVICE: &str = "a key has only letters, digits and _, and does not start with a digit";
    let takes = |present: &str, block: &str, list: &str, taken: &[&str]| {
        let free =
            |list: &String| format!("(!has(self.{list}) || self.{list}.all(it, !(it.name in {})))", json!(taken));
        let cel = format!("!({present}) || {}", Vec::from_iter(expand(list).iter().map(free)).join(" && "));
        ("", cel, format!("{block} uses {}; choose another name in {}", taken.join(", "), list.replace(".*", "")))
    };
    let vector = |list, taken: &[&str]| {
        takes("has(self.monitoring) && has(self.monitoring.vectorRemote)", "monitoring.vectorRemote", list, taken)
    };
    vec![
        takes("has(self.awsCredentials)", "awsCredentials", "extraEnv.data", &AwsCredentials::KEYS.map(|it| it[1])),
        vector("userContainers.*", &[VECTOR]),
        vector("initContainers.*", &[VECTOR]),
        vector("extraVolumes.*", &VECTOR_VOLUMES),
        plain(("monitoring.vmagentRemote.externalLabels", LABEL_NAMES, LABEL_ADVICE)),
        plain(("monitoring.vectorRemote.extraLabels", LABEL_NAMES, LABEL_ADVICE)),
        plain(("monitoring.vmagentRemote.image.repository", BARE_REPOSITORY, "must hold no tag or digest; use tag")),
        plain(("monitoring.vectorRemote.image.repository", BARE_REPOSITORY, "must hold no tag or digest; use tag")),
    ]
}

/// Checks that a stored resource may break, so they let an unchanged value pass. Kubernetes does that by
/// itself for the spec, but older releases would refuse each write of the status.
pub(super) fn of_changes() -> Vec<Check> {
    let check = |path, test: String, message: String| {
        (path, format!("oldSelf == optional.of(self) || self.all(key, {test})"), message)
    };
    let key = |key: &str| format!("{key}.matches('{}') && key.indexOf('/') <= 253", labels::KEY);
    let value = format!("self[key].matches('{}')", labels::VALUE);
    let (key_advice, value_advice) = (labels::KEY_ADVICE, labels::VALUE_ADVICE);
    let mut checks = Vec::new();
    for (path, is_merged) in labels::MAPS {
        let replaced = if is_merged { format!("key in {} || ", json!(labels::REPLACED)) } else { String::new() };
        checks.push(check(path, key("key"), format!("one key is not a label's key; {key_advice}")));
        checks.push(check(
            path,
            format!("{replaced}{value}"),
            format!("one value is not a label's value; {value_advice}"),
        ));
    }
    for path in labels::ANNOTATIONS {
        checks.push(check(path, key("key.lowerAscii()"), format!("one key is not an annotation's key; {key_advice}")));
    }
    checks
}

fn refused_flags(path: &'static str, keys: &[&str], why: &str) -> Check {
    let cel = format!("self.all(key, !(key.replace('-', '_') in {}))", json!(keys));
    (path, cel, format!("{why} {}; remove the key", keys.join(", ")))
}

fn flag_values(path: &'static str, keys: &[&str], pattern: &str, wanted: &str) -> Check {
    let cel =
        format!("self.all(key, !(key.replace('-', '_') in {}) || self[key].matches('^({pattern})$'))", json!(keys));
    (path, cel, format!("{} must be {wanted}", keys.join(", ")))
}

fn reserved(path: &'static str, field: &str, taken: &[&str]) -> Check {
    let cel = format!("self.all(it, !(it.{field} in {}))", json!(taken));
    (path, cel, format!("the operator uses {}; choose another {field}", taken.join(", ")))
}

/// The paths that `path` stands for.
pub(super) fn expand(path: &str) -> Vec<String> {
    if path.contains('*') {
        ["coordinators", "data"].map(|role| path.replace('*', role)).into()
    } else {
        vec![path.to_owned()]
    }
}
