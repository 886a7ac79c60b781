//! The operator as a process: its start, its probes, its log and its Lease.

use std::path::Path;
use std::process::ExitStatus;

use k8s_openapi::api::{
    coordination::v1::Lease,
    rbac::v1::{Role, RoleBinding},
};
use rollbook_sandbox::{Namespace, Options, Sandbox, wait_for};
use serde_json::{Value, json};

use crate::{
    chart,
    cli::Desk,
    harness::{Operator, Resource, crds, get, own_namespace, rollbook},
    memgraph::{Cluster, NEW_DIALECT, spec},
};

/// Runs the operator until it gives up, and returns the one complaint in its JSON log.
async fn complaint(kubeconfig: &Path, arguments: &[&str]) -> String {
    let mut command = tokio::process::Command::from(rollbook());
    command.env("KUBECONFIG", kubeconfig).kill_on_drop(true);
    let output = command.args(["run", "--log-format=json"]).args(arguments).output();
    let output = tokio::time::timeout(std::time::Duration::from_secs(120), output).await;
    let output = output.expect("the operator gives up").unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    let lines = log.lines().map(|line| serde_json::from_str::<Value>(line).expect(&log));
    let complaints: Vec<_> = lines.filter(|line| line["level"] != "INFO").collect();
    assert_eq!((output.status.code(), complaints.len()), (Some(1), 1), "{log}");
    complaints[0]["message"].as_str().unwrap().into()
}

async fn exit(operator: &Operator) -> ExitStatus {
    wait_for("the operator to exit", async || operator.process.exit_status()).await
}

async fn wait_readiness(operator: &Operator, status: u16, says: &str) {
    wait_for(says, async || match get(operator.health, "/readyz").await {
        Ok((code, page)) if code == status && page.contains(says) => Ok(()),
        other => Err(other),
    })
    .await;
}

async fn holder(ns: &Namespace) -> Option<String> {
    ns.api::<Lease>().get("rollbook").await.unwrap().spec?.holder_identity
}

async fn revoke(ns: &Namespace, role: &str) {
    let binding = format!("{}:{role}", ns.name());
    ns.api::<RoleBinding>().delete(&binding, &Default::default()).await.unwrap();
}

async fn leader_and_standby(ns: &Namespace) -> (Operator, Operator) {
    let leader = Operator::watching(ns, &["--leader-elect"]).await;
    wait_readiness(&leader, 200, "memgraph: reconciling").await;
    let standby = Operator::watching(ns, &["--leader-elect"]).await;
    wait_readiness(&standby, 200, "memgraph: standing by").await;
    (leader, standby)
}

/// Rolls three data pods, and runs `interrupt` once the first is gone.
async fn roll_past(ns: &Namespace, interrupt: impl AsyncFnOnce()) {
    let cluster = Cluster::running(ns, spec(3, NEW_DIALECT)).await;
    let main = ns.main().unwrap();
    let slow_start = ns.hold_start("g-data-*");
    cluster.touch_data(Some("1")).await;
    cluster.wait_deletions(1).await;
    let release = async { slow_start.lift() };
    // Polled first, so the leader is out of the way before the roll can go on.
    tokio::join!(biased; interrupt(), release);
    cluster.settle().await;

    let deleted: Vec<_> = ns.deletions().into_iter().map(|deletion| deletion.pod).collect();
    assert_eq!((deleted.len(), deleted.last()), (3, Some(&main)), "{deleted:?}");
    cluster.assert_one_at_a_time();
}

#[tokio::test]
async fn a_wrong_kubeconfig_gives_one_line() {
    let sandbox = Sandbox::shared();
    let dir = tempfile::tempdir().unwrap();
    let good: Value = serde_saphyr::from_str(&std::fs::read_to_string(sandbox.kubeconfig()).unwrap()).unwrap();
    let with = |pointer: &str, value: Value| {
        let mut config = good.clone();
        *config.pointer_mut(pointer).unwrap() = value;
        config.to_string()
    };
    let nowhere = json!(format!("https://{}", sandbox.free_address()));
    for (content, says) in [
        (None, "check KUBECONFIG"),
        (Some("users: [{name: a, user: {token: hunter2}}".into()), "check KUBECONFIG"),
        (Some(with("/current-context", json!("gone"))), "gone"),
        (Some(with("/clusters/0/cluster/server", nowhere)), "Connection refused"),
        (Some(with("/users/0/user", json!({ "token": "hunter2" }))), "refused the credentials"),
    ] {
        let path = dir.path().join("kubeconfig");
        if let Some(content) = content {
            std::fs::write::<_, String>(&path, content).unwrap();
        }
        let complaint = complaint(&path, &[]).await;
        assert!(complaint.contains(says) && !complaint.contains("hunter2"), "{complaint}");
    }
}

#[tokio::test]
async fn a_missing_permission_gives_one_line_that_names_it() {
    let ns = own_namespace().await;
    let values = ["--set=druid.enabled=false"];
    let kubeconfig = chart::operator_kubeconfig(Sandbox::shared(), ns.name(), &[ns.name()], &values).await;
    let here = format!("--watch-namespace={}", ns.name());
    for (arguments, says) in [
        (vec!["--databases=memgraph"], "list memgraphclusters.memgraph.com in all namespaces"),
        (vec![&here], "list druids.druid.apache.org in namespace own-"),
        (vec![&here, "--databases=memgraph", "--leader-elect", "--lease-name=other"], "cannot read Lease other"),
    ] {
        let complaint = complaint(&kubeconfig, &arguments).await;
        assert!(complaint.contains(says), "{complaint}");
    }
}

#[tokio::test]
async fn a_missing_crd_is_waited_for() {
    let sandbox = Sandbox::start(Options::default()).unwrap();
    let operator = Operator::start(&sandbox, &[]).await;
    wait_readiness(&operator, 200, "druid: waiting for its CRD\nmemgraph: waiting for its CRD").await;

    sandbox.apply_yaml(crds()).await.unwrap();
    wait_readiness(&operator, 200, "druid: reconciling\nmemgraph: reconciling").await;
    assert_eq!(operator.process.log().matches("CRD is not installed").count(), 2);

    drop(sandbox);
    wait_readiness(&operator, 503, "cannot reach the API server").await;
    assert_eq!(get(operator.health, "/healthz").await.unwrap().0, 200);
}

#[tokio::test]
async fn an_edit_after_the_api_server_has_restarted_is_rolled_out() {
    let sandbox = Sandbox::start(Options::default()).unwrap();
    sandbox.apply_yaml(crds()).await.unwrap();
    let ns = sandbox.namespace("restarted").await;
    ns.set_speed(4.0);
    let _operator = Operator::start(&sandbox, &[]).await;
    let cluster = Cluster::running(&ns, spec(1, NEW_DIALECT)).await;

    // The new server cannot resume the watches, so the operator has to list everything again.
    sandbox.restart_api_server().await.unwrap();
    cluster.touch_data(Some("60")).await;
    cluster.settle().await;
    assert_eq!(cluster.deleted(), ["data-0"]);
}

#[tokio::test]
async fn a_cluster_that_cannot_be_observed_says_why_and_goes_on_once_it_can() {
    let ns = own_namespace().await;
    ns.set_speed(4.0);
    let _operator = Operator::watching(&ns, &[]).await;
    let cluster = Cluster::running(&ns, spec(1, NEW_DIALECT)).await;
    let roles = ns.api::<Role>();
    let whole = roles.get(&format!("{}:rollbook", ns.name())).await.unwrap();
    let grant = async |claims: bool| {
        let mut role = whole.clone();
        role.metadata.resource_version = None;
        for rule in role.rules.iter_mut().flatten().filter(|_| !claims) {
            let names = rule.resources.iter_mut().flatten();
            names.filter(|name| *name == "persistentvolumeclaims").for_each(|name| *name = "nothing".into());
        }
        roles.replace(role.metadata.name.as_ref().unwrap(), &Default::default(), &role).await.unwrap();
    };

    grant(false).await;
    cluster.edit(json!({ "dataInstances": 2 })).await;
    let resource = Resource::memgraph(&ns, "g").await;
    let complaint = async || {
        let converged = crate::harness::condition(&resource.status().await, "Converged").clone();
        (converged["reason"] == "ObservationFailed").then_some(converged)
    };
    let converged = wait_for("the complaint", complaint).await;
    assert!(converged["message"].as_str().unwrap().contains("persistentvolumeclaims"), "{converged}");
    let desk = Desk::new(&ns).await;
    desk.rollbook("wait memgraphcluster/g").says("persistentvolumeclaims").await;
    let status = desk.rollbook("status memgraphcluster/g").exits(0).await;
    assert!(status.contains("ObservationFailed") && !status.contains("has not seen"), "{status}");
    grant(true).await;
    cluster.settle().await;
}

#[tokio::test]
async fn losing_its_permissions_makes_the_operator_unready() {
    let ns = own_namespace().await;
    let operator = Operator::watching(&ns, &[]).await;
    wait_readiness(&operator, 200, "memgraph: reconciling").await;
    revoke(&ns, "rollbook").await;
    wait_readiness(&operator, 503, "no permission to list").await;
}

#[tokio::test]
async fn passes_over_a_settled_cluster_log_nothing() {
    let ns = own_namespace().await;
    let operator = Operator::watching(&ns, &["--leader-elect"]).await;
    Cluster::running(&ns, spec(2, NEW_DIALECT)).await.wait_phase("Succeeded").await;
    let await_passes = async |more: u64| {
        let passes = async || {
            let series = r#"rollbook_reconciles_total{database="memgraph",result="ok"} "#;
            let scrape = get(operator.metrics, "/metrics").await.unwrap().1;
            scrape.lines().find_map(|line| line.strip_prefix(series)?.parse::<u64>().ok()).unwrap()
        };
        let wanted = passes().await + more;
        wait_for("further passes", async || passes().await >= wanted).await;
    };
    await_passes(1).await;
    let before = operator.process.log();
    await_passes(2).await;
    assert_eq!(operator.process.log(), before);
}

#[tokio::test]
async fn sigterm_releases_the_lease_to_the_standby() {
    let ns = own_namespace().await;
    let (leader, standby) = leader_and_standby(&ns).await;
    standby.process.stop();
    leader.process.term();
    assert!(exit(&leader).await.success());
    assert_eq!(holder(&ns).await, None);
    standby.process.cont();
    wait_readiness(&standby, 200, "memgraph: reconciling").await;
}

#[tokio::test]
async fn a_leader_that_cannot_renew_stops_while_the_lease_is_still_its_own() {
    let ns = own_namespace().await;
    let leader = Operator::watching(&ns, &["--leader-elect"]).await;
    wait_readiness(&leader, 200, "memgraph: reconciling").await;
    let identity = holder(&ns).await;
    revoke(&ns, "rollbook:lease").await;
    assert_eq!(exit(&leader).await.code(), Some(1));
    assert!(leader.process.log().contains("lost the Lease"));
    assert_eq!(holder(&ns).await, identity);
}

#[tokio::test]
async fn killing_the_leader_mid_roll_ends_in_a_correct_roll() {
    let ns = own_namespace().await;
    let (leader, standby) = leader_and_standby(&ns).await;
    roll_past(&ns, async || {
        assert!(!standby.process.log().contains("g-data"), "the standby acted");
        leader.process.kill();
    })
    .await;
}

#[tokio::test]
async fn a_leader_thawed_after_its_successor_took_over_exits_without_acting() {
    let ns = own_namespace().await;
    let (leader, standby) = leader_and_standby(&ns).await;
    roll_past(&ns, async || {
        leader.process.stop();
        wait_readiness(&standby, 200, "memgraph: reconciling").await;
        leader.process.cont();
        assert_eq!(exit(&leader).await.code(), Some(1));
    })
    .await;
    let log = leader.process.log();
    assert!(log.contains("lost the Lease") && log.matches("PodRestarted").count() <= 1, "{log}");
}

#[tokio::test]
async fn every_metric_of_the_dashboard_and_the_alerts_is_in_a_real_scrape() {
    let monitoring = [
        "--set=alerts.enabled=true,dashboard.enabled=true",
        "--show-only=templates/alerts.yaml",
        "--show-only=templates/dashboard.yaml",
    ];
    let text = chart::template("default", &monitoring).unwrap();
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let named: Vec<_> = words.filter(|word| word.starts_with("rollbook_")).collect();
    assert!(named.len() > 10, "{named:?}");

    let ns = own_namespace().await;
    let operator = Operator::watching(&ns, &[]).await;
    let cluster = Cluster::running(&ns, spec(2, NEW_DIALECT)).await;
    cluster.annotate("rollbook.io/paused", Some("true")).await;
    cluster.touch_data(Some("1")).await;
    wait_for("every metric", async || {
        let scrape = get(operator.metrics, "/metrics").await.unwrap().1;
        let missing = named.iter().find(|name| !scrape.contains(&format!("\n{name}{{")));
        missing.map_or(Ok(()), Err)
    })
    .await;
}
