//! `rollbook run --journal`, and the replay of what it writes.

use std::{fs, path::Path};

use rollbook_sandbox::Namespace;
use serde_json::{Value, json};

use crate::{
    chart, druid,
    druid_pods::gated,
    harness::{Operator, get, own_namespace, rollbook},
    memgraph::{self, NEW_DIALECT},
};

fn replay(journal: &Path, policy: Option<&Path>) -> Value {
    let output = rollbook().args(["rules", "replay", "-o", "json"]).arg(journal).args(policy).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn records(operator: &Operator) -> Vec<Value> {
    operator.process.log().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// Waits until the operator has made three more passes over each database.
async fn passes(ns: &Namespace, operator: &Operator) {
    let counts = async || {
        let (_, page) = get(operator.metrics, "/metrics").await.unwrap();
        ["druid", "memgraph"].map(|database| {
            let series = format!("rollbook_reconcile_duration_seconds_count{{database=\"{database}\"}} ");
            page.lines().find_map(|line| line.strip_prefix(&series)).expect(&page).parse::<u64>().unwrap()
        })
    };
    let before = counts().await;
    ns.wait_for("three passes", async || counts().await.iter().zip(before).all(|(now, then)| *now >= then + 3)).await;
}

#[tokio::test]
async fn two_rolls_replay_from_the_log_and_settled_clusters_write_nothing() {
    let ns = own_namespace().await;
    let operator = Operator::watching(&ns, &["--journal=-", "--fixed-poll-seconds=1"]).await;
    let secret = json!({ "env": [{ "name": "PASSWORD", "value": "hunter2" }] });
    let nodes = json!({ "historicals": druid::with(druid::node("historical", 2), secret) });
    let (graph, druid) = tokio::join!(
        memgraph::Cluster::running(&ns, memgraph::spec(3, NEW_DIALECT)),
        druid::Cluster::running(&ns, gated(nodes))
    );
    graph.touch_data(Some("4096")).await;
    druid.edit_group("historicals", json!({ "podAnnotations": { "touched": "hunter2" } })).await;
    tokio::join!(graph.settle(), druid.settle());

    // Some facts follow the roll by a few seconds, such as the age of a container.
    let is_quiet = async || {
        let before = records(&operator).len();
        passes(&ns, &operator).await;
        let later = records(&operator).split_off(before);
        if later.is_empty() { Ok(()) } else { Err(json!(later).to_string()) }
    };
    ns.wait_for("passes that write nothing", is_quiet).await;
    operator.process.term();
    ns.wait_for("the operator to stop", async || operator.process.exit_status().is_some()).await;

    let records = records(&operator);
    assert!(!json!(records).to_string().contains("hunter2"));
    let subjects = |decision: &str, outcome: &str, key: &str| {
        let chosen = records.iter().filter(|it| it["decision"] == decision && it["outcome"] == outcome);
        let mut names: Vec<_> = chosen.map(|it| it[key].as_str().unwrap()).collect();
        names.dedup();
        names
    };
    // The roll is also asked about each pod that might be evicted, which restarts none.
    let deleted: Vec<_> = ns.deletions().into_iter().map(|it| it.pod).filter(|pod| pod.starts_with("g-")).collect();
    assert_eq!(subjects("memgraph/roll", "restart", "next"), deleted);
    assert_eq!(subjects("druid/turn", "replace", "next"), ["druid-d-historicals-1", "druid-d-historicals-0"]);
    assert!(subjects("druid/pod", "keep", "name").contains(&"druid-d-brokers-0"));
    assert!(subjects("memgraph/lag", "caught_up", "name").contains(&"g-data-1"));

    let same = replay(operator.process.log_path(), None);
    assert_eq!((&same["differences"], &same["summary"]["notes"]), (&json!([]), &json!([])));
    assert_eq!(same["summary"]["replayed"], records.len());

    let policy = tempfile::tempdir().unwrap();
    assert!(
        rollbook().args(["rules", "copy", "memgraph/roll/sweep"]).arg(policy.path()).output().unwrap().status.success()
    );
    let table = policy.path().join("memgraph/roll/sweep.yaml");
    fs::write(&table, fs::read_to_string(&table).unwrap().replace("highest_ordinal", "lowest_ordinal")).unwrap();
    let changed = replay(operator.process.log_path(), Some(policy.path()));
    let first = changed["differences"].as_array().unwrap().iter().find(|it| it["was"]["outcome"] == "restart").unwrap();
    assert_eq!([&first["kind"], &first["cluster"], &first["was"]["next"]], ["MemgraphCluster", "g", &deleted[0]]);
    assert_eq!(first["now"]["next"], deleted[1]);
}

#[tokio::test]
async fn a_full_disk_stops_no_rollout_and_is_logged_once() {
    let ns = own_namespace().await;
    let operator = Operator::watching(&ns, &["--journal=/dev/full"]).await;
    druid::Cluster::running(&ns, druid::spec("33.0.0", json!({ "brokers": druid::node("broker", 1) }))).await;
    assert_eq!(operator.process.log().matches("cannot write the journal").count(), 1);
}

#[test]
fn the_chart_turns_it_on_and_a_wrong_path_stops_the_start() {
    let has_flag = |values: &[&str]| chart::template("default", values).unwrap().contains("- --journal=-\n");
    assert!(has_flag(&["--set=journal.enabled=true"]) && !has_flag(&[]) && !has_flag(&["--set=journal=null"]));

    let folder = tempfile::tempdir().unwrap();
    let (journal, kubeconfig) = (folder.path().join("no/journal"), folder.path().join("no/kubeconfig"));
    let output = rollbook().env("KUBECONFIG", kubeconfig).args(["run", "--journal"]).arg(journal).output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && complaint.contains("cannot write to --journal"), "{complaint}");
}
