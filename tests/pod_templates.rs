//! A pod template that changes with the operator restarts every user's database on upgrade.
//!
//! Each fixture is a manifest that never changes, and beside it the templates that it must give.

use std::process::Command;
use std::{env, fs};

use serde_json::{Map, Value};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/pod-templates");
/// Not `ROLLBOOK_BLESS`, which is set out of habit.
const ACCEPT: &str = "ROLLBOOK_RESTART_EVERY_POD";

fn assert_pinned(name: &str) {
    let output = Command::new(env!("CARGO_BIN_EXE_rollbook"))
        .args(["render", "-f", &format!("{FIXTURES}/{name}.yaml")])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let objects: Vec<Value> = serde_saphyr::from_multiple(str::from_utf8(&output.stdout).unwrap()).unwrap();
    let template = |object: &Value| {
        let name = object["metadata"]["name"].as_str()?;
        Some((name.to_owned(), object.pointer("/spec/template")?.clone()))
    };
    let templates: Map<_, _> = objects.iter().filter_map(template).collect();

    let path = format!("{FIXTURES}/{name}.pinned.yaml");
    if env::var_os(ACCEPT).is_some() {
        fs::write(&path, serde_yaml::to_string(&templates).unwrap()).unwrap();
    }
    let pinned: Map<_, _> = serde_saphyr::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
    assert!(
        templates == pinned,
        "this release would restart the pods of {name}. To see how: {ACCEPT}=1 cargo test --test pod_templates; git diff"
    );
}

#[test]
fn upgrading_the_operator_restarts_no_memgraph_pod() {
    assert_pinned("memgraph-defaults");
    assert_pinned("memgraph-everything");
    assert_pinned("memgraph-agents");
}

#[test]
fn upgrading_the_operator_restarts_no_druid_pod() {
    assert_pinned("druid-defaults");
    assert_pinned("druid-everything");
}
