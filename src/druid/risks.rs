//! What in a valid spec can make a rollout cost clients something.

use super::{
    api::{Druid, NodeType, given},
    render::Group,
};
use crate::objects::{Kind, tag_version, version};

/// Druid gives its stopping tasks five minutes.
const TASK_SHUTDOWN: i64 = 300;
const DEFAULT_GRACE: i64 = 30;
/// From this release on, the image's start script leaves `druid.host` to be the host name.
const ANNOUNCES_NAME: u64 = 33;

/// Each names the field and the fix.
pub(super) fn of_spec(druid: &Druid, common: &str) -> Vec<String> {
    let groups: Vec<_> = Group::all(druid).filter(|group| group.replicas() > 0).collect();
    let is_worker = |group: &&Group| group.node.node_type.kind() == NodeType::MiddleManager;
    let mut risks = Vec::new();

    let forgets = |group: &&Group| group.property(common, "druid.indexer.storage.type") != Some("metadata");
    let of_type = |node_type| groups.iter().filter(move |group| group.node.node_type == node_type);
    let overlord =
        if of_type(NodeType::Overlord).next().is_some() { NodeType::Overlord } else { NodeType::Coordinator };
    if let Some(group) = of_type(overlord).find(forgets).filter(|_| groups.iter().any(|group| is_worker(&group))) {
        risks.push(format!(
            "The overlord of spec.nodes.{} keeps its tasks in memory, and loses them when it restarts. \
             Set druid.indexer.storage.type=metadata.",
            group.key
        ));
    }
    for group in groups.iter().filter(is_worker) {
        let grace = group.node.termination_grace_period_seconds.unwrap_or(DEFAULT_GRACE);
        if grace < TASK_SHUTDOWN {
            risks.push(format!(
                "Kubernetes kills a worker {grace} s after it is told to stop, but Druid gives its tasks {TASK_SHUTDOWN} s. \
                 Set spec.nodes.{}.terminationGracePeriodSeconds to 330.",
                group.key
            ));
        }
    }
    for group in of_type(NodeType::Broker).filter(|_| druid.spec.rolls_pods()) {
        let asks = match group.whole(|level| &level.readiness_probe) {
            Some(probe) => {
                probe.http_get.as_ref().is_none_or(|get| get.path.as_ref().is_some_and(|it| it.ends_with("/readiness")))
            }
            None => druid.spec.default_probes,
        };
        if !asks {
            risks.push(format!(
                "A new broker joins its Service before it knows the segments. \
                 Point spec.nodes.{}.readinessProbe at /druid/broker/v1/readiness.",
                group.key
            ));
        }
    }
    let unreachable = groups.iter().filter(|group| announces_unknown_name(druid, group, common));
    let unreachable: Vec<_> = unreachable.map(|group| format!("spec.nodes.{}", group.key)).collect();
    if !unreachable.is_empty() {
        risks.push(format!(
            "Since Druid {ANNOUNCES_NAME} a pod announces its host name, and no peer can resolve those of {}. \
             Set DRUID_SET_HOST_IP to \"1\" in env; a group's env replaces the cluster's.",
            unreachable.join(", ")
        ));
    }
    risks
}

/// Only a StatefulSet's pod behind a headless Service has a name in DNS. Where the spec does not show
/// what the pod will announce, this says no.
fn announces_unknown_name(druid: &Druid, group: &Group, common: &str) -> bool {
    let release = version(group.image()).or_else(|| tag_version(group.text(|level| &level.expected_build_revision)?));
    let service = group.whole(|level| &level.services).and_then(|all| all.first()?.spec.as_ref());
    let in_dns = group.kind() == Kind::StatefulSet && service.is_some_and(|it| given(&it.cluster_ip) == Some("None"));
    let env = || group.whole(|level| &level.env).into_iter().flatten();
    let asks_for_ip = env().rfind(|it| it.name == "DRUID_SET_HOST_IP");
    let options = [group.text(|level| &level.jvm_options), given(&group.node.extra_jvm_options)];
    let mut options = options.into_iter().flatten().chain(env().filter_map(|it| given(&it.value)));
    let may_be_set = asks_for_ip.is_some_and(|it| given(&it.value) == Some("1") || it.value_from.is_some())
        || env().any(|it| it.name == "druid_host")
        || group.property(common, "druid.host").is_some()
        || options.any(|text| text.contains("-Ddruid.host="))
        || group.whole(|level| &level.env_from).is_some_and(|sources| !sources.is_empty())
        || druid.spec.start_script != "/druid.sh";
    // No other server calls a router.
    let is_called = group.node.node_type != NodeType::Router;
    release.is_some_and(|it| it[0] >= ANNOUNCES_NAME) && is_called && !in_dns && !may_be_set
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_pod_that_would_announce_a_name_outside_dns_is_warned_of() {
        let warns = |fields: &Value| {
            let mut node = json!({ "nodeType": "broker", "kind": "Deployment", "replicas": 1, "druid.port": 1, "runtime.properties": "" });
            node.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
            let spec = json!({ "image": "druid:33.0.0", "common.runtime.properties": "", "nodes": { "a": node } });
            let druid = Druid::new("d", serde_json::from_value(spec).unwrap());
            of_spec(&druid, "").concat().contains("those of spec.nodes.a. Set DRUID_SET_HOST_IP")
        };
        let headless = json!([{ "spec": { "clusterIP": "None" } }]);
        for (fields, expected) in [
            (json!({ "services": headless }), true),
            (json!({ "env": [{ "name": "DRUID_SET_HOST_IP", "value": "true" }] }), true),
            (json!({ "kind": "StatefulSet", "services": [{ "spec": {} }] }), true),
            (json!({ "image": "druid:ours", "expectedBuildRevision": "34.0.0" }), true),
            (json!({ "kind": "StatefulSet", "services": headless }), false),
            (json!({ "env": [{ "name": "DRUID_SET_HOST_IP", "value": "1" }] }), false),
            (json!({ "env": [{ "name": "druid_host", "valueFrom": {} }] }), false),
            (json!({ "envFrom": [{}] }), false),
            (json!({ "runtime.properties": "druid.host=brokers" }), false),
            (json!({ "extra.jvm.options": "-Ddruid.host=brokers" }), false),
            (json!({ "image": "druid:32.0.1" }), false),
            (json!({ "nodeType": "router" }), false),
        ] {
            assert_eq!(warns(&fields), expected, "{fields}");
        }
    }
}
