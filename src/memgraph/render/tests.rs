use std::process::Command;

use serde_json::{Value, json};

use super::{FirstFlags, Layout, objects};
use crate::memgraph::api::MemgraphCluster;
use crate::memgraph::names::{self, Set};
use crate::objects::{FLAGS_DIGEST, RECORD, Workload};

fn cluster(spec: Value) -> MemgraphCluster {
    let cluster = MemgraphCluster::new("graph", serde_json::from_value(spec).unwrap());
    cluster.validate().unwrap();
    cluster
}

fn object(spec: Value, kind: &str, name: &str) -> Value {
    let cluster = cluster(spec);
    let mut objects = objects(&cluster, &Layout::new(&cluster.spec)).into_iter();
    objects.find(|it| it["kind"] == kind && it["metadata"]["name"] == name).unwrap()
}

fn template(spec: Value, set: Set) -> Value {
    object(spec, "StatefulSet", &names::stateful_set("graph", set))["spec"]["template"].take()
}

/// The set's template for `spec`, over a StatefulSet that was rendered for `before`. The first release kept no record.
fn template_after(before: &Value, recorded: bool, spec: &Value, set: Set) -> Value {
    let name = names::stateful_set("graph", set);
    let live = object(before.clone(), "StatefulSet", &name);
    let text = |value: &Value| value.as_str().map(String::from);
    let live = Workload {
        record: text(&live["metadata"]["annotations"][RECORD]).filter(|_| recorded),
        flags_digest: text(&live["spec"]["template"]["metadata"]["annotations"][FLAGS_DIGEST]),
        ready: 1,
        ..Workload::default()
    };
    let cluster = cluster(spec.clone());
    let mut layout = Layout::new(&cluster.spec);
    (layout.data.first_flags, layout.coordinators.first_flags) = (FirstFlags::of(&live), FirstFlags::of(&live));
    let mut all = objects(&cluster, &layout).into_iter();
    all.find(|it| it["kind"] == "StatefulSet" && it["metadata"]["name"] == name).unwrap()["spec"]["template"].take()
}

/// The sets whose pods are outdated by going from an empty spec to `spec`.
fn rolled_by(spec: Value) -> Vec<Set> {
    let differs = |set: &Set| template(json!({}), *set) != template_after(&json!({}), true, &spec, *set);
    names::SETS.into_iter().filter(differs).collect()
}

#[test]
fn a_flag_rolls_only_its_role_and_only_if_it_cannot_be_set_live() {
    assert_eq!(rolled_by(json!({ "flags": { "data": { "memory-limit": "1" } } })), [Set::Data]);
    assert_eq!(rolled_by(json!({ "flags": { "coordinators": { "log-retention-days": "1" } } })), [Set::Coordinator]);
    assert_eq!(rolled_by(json!({ "flags": { "coordinators": { "log-level": "DEBUG" } } })), []);
}

#[test]
fn a_stateful_set_without_a_record_keeps_its_template_and_new_flags_get_a_config_map_of_their_own() {
    let before = json!({ "flags": { "data": { "log-level": "DEBUG", "memory-limit": "1" } } });
    let after = json!({ "flags": { "data": { "log-level": "DEBUG", "memory-limit": "2" } } });
    let config_map = |template: Value| template["spec"]["volumes"][1]["configMap"]["name"].as_str().unwrap().to_owned();
    for recorded in [false, true] {
        assert_eq!(template_after(&before, recorded, &before, Set::Data), template(before.clone(), Set::Data));
        assert!(config_map(template_after(&before, recorded, &after, Set::Data)).starts_with("graph-data-flags-"));
    }
    assert_eq!(config_map(template(before, Set::Data)), "graph-data-flags");
}

#[test]
fn a_release_that_lacks_the_metrics_format_does_not_get_it() {
    for (tag, gets_it) in [("3.10.1", false), ("3.11.0", true), ("nightly", true)] {
        let arguments =
            template(json!({ "image": { "tag": tag } }), Set::Data)["spec"]["containers"][0]["args"].to_string();
        assert_eq!(arguments.contains("--metrics-format"), gets_it, "{tag}");
    }
    let own_tag = json!({ "image": { "tag": "3.1.0" } });
    assert!(template_after(&own_tag, false, &own_tag, Set::Data).to_string().contains("--metrics-format"));
    assert!(!template_after(&own_tag, true, &own_tag, Set::Data).to_string().contains("--metrics-format"));
}

#[test]
fn a_pod_setting_rolls_only_its_role_and_its_default_rolls_nothing() {
    let grace = |seconds| json!({ "terminationGracePeriodSeconds": { "coordinators": seconds } });
    let probe = |command: &[&str]| json!({ "readinessProbe": { "dataCommand": command } });
    let annotated = json!({ "serviceAnnotations": { "data": { "mesh": "on" } } });
    assert_eq!([rolled_by(grace(900)), rolled_by(probe(&["true"]))], [[Set::Coordinator], [Set::Data]]);
    assert_eq!([rolled_by(grace(300)), rolled_by(probe(&[])), rolled_by(annotated.clone())], [[]; 3]);

    assert_eq!(
        template(probe(&["sh", "-c", "a b"]), Set::Data)["spec"]["containers"][0]["readinessProbe"],
        json!({ "exec": { "command": ["sh", "-c", "a b"] }, "failureThreshold": 20, "periodSeconds": 5, "timeoutSeconds": 10 })
    );
    let annotations = |name| object(annotated.clone(), "Service", name)["metadata"]["annotations"].take();
    assert_eq!(
        ["graph-data", "graph-coordinator", "graph-main"].map(annotations),
        [json!({ "mesh": "on" }), Value::Null, Value::Null]
    );
}

#[test]
fn the_redeploy_token_rolls_both_roles() {
    assert_eq!(rolled_by(json!({ "forceRedeployToken": "1" })), names::SETS);
}

#[test]
fn settings_counts_sizes_and_expectations_roll_nothing() {
    let spec = json!({
        "dataInstances": 5,
        "storage": { "retentionPolicy": "Delete", "data": { "libPVCSize": "1Ti" } },
        "flags": { "coordinators": { "sync-failover-only": "false" }, "data": { "log-level": "INFO" } },
        "expectedBuildRevision": "3.12.0",
        "progressDeadlineSeconds": 5,
        "fenceWrites": true,
        "forceRedeployToken": "",
    });
    assert_eq!(rolled_by(spec), []);
}

#[test]
fn a_coordinator_setting_goes_to_raft_and_not_into_the_flag_file() {
    let spec = json!({ "flags": { "coordinators": { "sync-failover-only": "false", "log-level": "DEBUG" } } });
    assert_eq!(json!(cluster(spec.clone()).spec.coordinator_settings()), json!({ "sync_failover_only": "false" }));
    assert_eq!(
        object(spec, "ConfigMap", "graph-coordinator-flags")["data"]["memgraph.flags"],
        "--also_log_to_stderr=true\n--log_level=DEBUG\n--log_retention_days=35\n"
    );
}

#[test]
fn a_coordinator_starts_with_the_id_that_it_is_registered_under() {
    let template = template(json!({}), Set::Coordinator);
    let command: Vec<String> = serde_json::from_value(template["spec"]["containers"][0]["command"].clone()).unwrap();
    let script = command[2].replace("/usr/lib/memgraph/memgraph", r"printf '%s\n'");
    let output = Command::new(&command[0])
        .args([&command[1], &script, &command[3], "$(exit 1) *"])
        .env("POD_NAME", names::pod("graph-7", Set::Coordinator, 10))
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        format!("--coordinator-id={}\n$(exit 1) *\n", names::coordinator_id(10, names::FIRST_ID))
    );
}

#[test]
fn a_users_label_cannot_move_a_pod_out_of_its_cluster() {
    let labels = json!({ "team": "a", "app.kubernetes.io/instance": "b", "app.kubernetes.io/managed-by": "c" });
    let template = template(json!({ "labels": { "data": { "podLabels": labels } } }), Set::Data);
    let labels = &template["metadata"]["labels"];
    assert_eq!(labels["team"], "a");
    assert_eq!(labels["app.kubernetes.io/instance"], "graph");
    assert_eq!(labels["app.kubernetes.io/managed-by"], "rollbook");
}

#[test]
fn images_include_those_of_sidecars_and_init_containers() {
    let digest = format!("sha256:{}", "a".repeat(64));
    let cluster = cluster(json!({
        "image": { "repository": "registry:5000/mg", "tag": "1", "digest": digest },
        "coreDumps": { "data": {}, "uploader": { "image": "c" } },
        "userContainers": { "data": [{ "name": "a", "image": "a" }] },
        "initContainers": { "coordinators": [{ "name": "b", "image": "b" }] },
    }));
    assert_eq!(cluster.spec.images(), ["a", "b", "c", &format!("registry:5000/mg:1@{digest}")]);
}
