//! The cookbook's rules, in an operator that is built with them.

mod team;

use std::process::Command;

use futures::future::join_all;
use kube::api::{Patch, PatchParams};
use rollbook_sandbox::{Namespace, Options, Sandbox};
use serde_json::{Value, json};
use team::Prometheus;

use crate::{
    chart,
    druid::{self, image, node, spec},
    guide::shell,
    harness::{Operator, Resource, crds},
    memgraph,
};

const FLEET: usize = 30;

async fn label(resource: &Resource<'_>, labels: Value) {
    let patch = Patch::Merge(json!({ "metadata": { "labels": labels } }));
    resource.api.patch(&resource.name, &PatchParams::default(), &patch).await.unwrap();
}

async fn small_druid(ns: &Namespace, labels: Value) -> druid::Cluster<'_> {
    let cluster = druid::Cluster::running(ns, spec("36.0.0", json!({ "hot": node("historical", 2) }))).await;
    label(&cluster, labels).await;
    cluster
}

async fn small_memgraph(ns: &Namespace, labels: Value) -> memgraph::Cluster<'_> {
    ns.set_speed(3.0);
    let cluster = memgraph::Cluster::running(ns, memgraph::spec(2, memgraph::NEW_DIALECT)).await;
    label(&cluster, labels).await;
    cluster
}

/// Waits for a team's wait whose message has `part`, and returns `status.decision`.
async fn waits(resource: &Resource<'_>, reason: &str, part: &str) -> Value {
    let says = |it: &Value| it["decision"]["reason"] == reason && it["decision"]["message"].to_string().contains(part);
    let mut status = resource.wait_status(&format!("{reason} with {part}"), says).await;
    assert_eq!(
        (&status["decision"]["ownRule"], &status["deploymentLifecycle"]["phase"] != "Succeeded"),
        (&json!(true), true)
    );
    status["decision"].take()
}

#[tokio::test]
#[ignore = "builds another operator"]
async fn each_rule_holds_a_rollout_and_a_broken_tag_takes_one_pod_of_the_fleet() {
    let sandbox = &Sandbox::start(Options::default()).unwrap();
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (folder, prometheus) = (sandbox.dir().join("team"), Prometheus::default());
    team::write_folder(&folder, listener.local_addr().unwrap());
    tokio::spawn(prometheus.clone().serve(listener));
    let program = team::build(&folder);
    sandbox.apply_yaml(crds()).await.unwrap();
    let kubeconfig = chart::operator_kubeconfig(sandbox, "default", &[], &[]).await;
    let start = || Operator::spawn_build(Command::new(&program), sandbox, &kubeconfig, &[]);

    let operator = start();
    tokio::join!(
        window(sandbox),
        freeze(sandbox),
        soak(sandbox),
        errors(sandbox, &prometheus),
        staging(sandbox),
        pinned(sandbox)
    );
    fleet(sandbox, operator, start).await;
}

async fn window(sandbox: &Sandbox) {
    let ns = sandbox.namespace("window").await;
    let cluster = small_druid(&ns, json!({ "rule": "window" })).await;
    cluster.set_tag("37.0.0").await;
    let decision = waits(&cluster, "OutsideWindow", "maintenance window").await;
    assert_eq!(decision["until"], team::opening().timestamp().to_string());
    let shown = shell(sandbox, &format!("rollbook status druid/d -n {}", ns.name())).stdout;
    assert!(
        String::from_utf8_lossy(&shown)
            .contains("permit/outside-window, your team's own rule, says wait (OutsideWindow)")
    );

    cluster.edit_group("hot", json!({ "replicas": 3 })).await;
    ns.wait_for("scaling, which does not wait", async || cluster.pod_uids().await.len() == 3).await;
    assert_eq!((cluster.image_of("hot").await, cluster.deleted().len()), (json!(image("36.0.0")), 0));
}

/// The freeze begins to hold while writes are fenced for the MAIN.
async fn freeze(sandbox: &Sandbox) {
    let ns = sandbox.namespace("freeze").await;
    let cluster = small_memgraph(&ns, json!({ "rule": "freeze" })).await;
    cluster.edit(json!({ "fenceWrites": true })).await;
    cluster.set_tag("3.13.1").await;
    assert_eq!(waits(&cluster, "ChangeFreeze", "g-data").await["until"], team::opening().timestamp().to_string());
    assert_eq!(cluster.deleted(), [""; 0]);
    cluster
        .wait_status("evictions to be allowed", |status| {
            crate::harness::condition(status, "Drainable")["status"] == "True"
        })
        .await;

    cluster.annotate("example.com/urgent", Some("true")).await;
    cluster.wait_status("the fence", |status| status["fenced"] == true).await;
    cluster.annotate("example.com/urgent", None).await;
    waits(&cluster, "ChangeFreeze", "g-coordinator").await;
    ns.wait_for("writes", async || ns.coordinator_setting("global_read_only").as_deref() == Some("false")).await;
    assert_eq!(cluster.deleted().iter().filter(|pod| pod.starts_with("data")).count(), 2);
}

async fn soak(sandbox: &Sandbox) {
    let ns = sandbox.namespace("soak").await;
    let cluster = small_memgraph(&ns, json!({ "rule": "soak" })).await;
    cluster.touch_data(Some("1024")).await;
    cluster.wait_deletions(1).await;
    let main = ns.main().unwrap();
    assert!(waits(&cluster, "Soaking", &main).await["until"].is_string());
    cluster.settle().await;
    assert_eq!(cluster.deleted().len(), 2);
}

async fn errors(sandbox: &Sandbox, prometheus: &Prometheus) {
    let ns = sandbox.namespace("errors").await;
    let cluster = small_druid(&ns, json!({ "rule": "errors" })).await;
    cluster.set_tag("37.0.0").await;
    waits(&cluster, "ErrorRateHigh", "errors is unknown: the result is empty").await;
    assert!(prometheus.requests().contains(&format!(r#"ratio5m{{namespace="{}", cluster="d"}}"#, ns.name())));
    prometheus.set(Some("0.2"));
    assert_eq!(waits(&cluster, "ErrorRateHigh", "errors is 0.2").await["until"], Value::Null);
    assert_eq!(cluster.deleted(), [""; 0]);
    prometheus.set(Some("0.001"));
    cluster.settle().await;
}

async fn staging(sandbox: &Sandbox) {
    let (first, second) = (sandbox.namespace("staging").await, sandbox.namespace("production").await);
    let (staging, production) = tokio::join!(
        small_druid(&first, json!({ "tier": "staging" })),
        small_druid(&second, json!({ "rule": "staging", "tier": "production" }))
    );
    production.set_tag("37.0.0").await;
    waits(&production, "AwaitingStaging", "no success with apache/druid:37.0.0 yet").await;
    staging.edit(json!({ "image": image("37.0.0"), "expectedBuildRevision": "another" })).await;
    waits(&production, "AwaitingStaging", &format!("failed: {}/d", first.name())).await;
    assert_eq!(production.deleted(), [""; 0]);
    staging.edit(json!({ "expectedBuildRevision": null })).await;
    production.settle().await;
}

/// Under `Pods` the rule is asked for each pod.
async fn pinned(sandbox: &Sandbox) {
    let ns = sandbox.namespace("pinned").await;
    let cluster = druid::Cluster::running(&ns, crate::druid_pods::gated(json!({ "routers": node("router", 2) }))).await;
    label(&cluster, json!({ "rule": "pinned" })).await;
    cluster.edit_group("routers", json!({ "podAnnotations": { "touched": "1" } })).await;
    cluster.wait_status("the first router to be withdrawn", |status| status["drains"].is_array()).await;
    for pod in ["druid-d-routers-0", "druid-d-routers-1"] {
        cluster.patch("Pod", pod, json!({ "metadata": { "annotations": { "pinned": "yes" } } })).await;
    }
    waits(&cluster, "Pinned", "druid-d-routers-0").await;
    cluster.wait_status("no drain", |status| status["drains"].is_null()).await;
    assert_eq!(cluster.deleted(), ["routers-1"]);
    cluster.patch("Pod", "druid-d-routers-0", json!({ "metadata": { "annotations": null } })).await;
    cluster.settle().await;
}

async fn fleet(sandbox: &Sandbox, operator: Operator, start: impl Fn() -> Operator) {
    let namespaces = join_all((0..FLEET).map(|_| sandbox.namespace("fleet"))).await;
    let clusters = join_all(namespaces.iter().map(|ns| small_druid(ns, json!({ "rule": "fleet" })))).await;
    let deleted = || clusters.iter().map(|cluster| cluster.deleted().len()).sum::<usize>();
    let all_are_stopped = async || {
        let is_stopped =
            |status: &Value| ["FleetBusy", "GroupStalled"].iter().any(|it| status["decision"]["reason"] == *it);
        join_all(clusters.iter().map(|cluster| cluster.wait_status("the fleet to stop", is_stopped))).await
    };
    join_all(clusters.iter().map(|cluster| cluster.set_tag("37.0.0-broken"))).await;
    namespaces[0].wait_for("the first pod to go", async || deleted() > 0).await;
    drop(operator);
    // A new generation shows that the new operator has looked at each cluster.
    join_all(clusters.iter().map(|cluster| cluster.edit(json!({ "progressDeadlineSeconds": 4000 })))).await;
    let _operator = start();
    let statuses = all_are_stopped().await;
    assert_eq!(statuses.iter().filter(|status| status["restarting"] == true).count(), 1);
    let down = |ns: &Namespace| ns.deletions().into_iter().filter(|it| it.was_ready).count();
    assert_eq!(namespaces.iter().map(down).sum::<usize>(), 1);

    let began = std::time::Instant::now();
    join_all(clusters.iter().map(|cluster| cluster.set_tag("37.0.0"))).await;
    let succeeded = async || {
        let listed = shell(sandbox, "kubectl get druids --all-namespaces --selector rule=fleet -o json").stdout;
        let statuses = serde_json::from_slice::<Value>(&listed).unwrap()["items"].as_array().unwrap().clone();
        let is_done = |it: &&Value| {
            it["status"]["observedGeneration"] == it["metadata"]["generation"]
                && it["status"]["deploymentLifecycle"]["phase"] == "Succeeded"
        };
        statuses.iter().filter(is_done).count()
    };
    let mut done = 0;
    while done < FLEET {
        let next = async || Some(succeeded().await).filter(|count| *count > done);
        done = namespaces[0].wait_for("the next cluster to succeed", next).await;
    }
    for cluster in &clusters {
        assert_eq!(cluster.image_of("hot").await, image("37.0.0"));
    }
    println!("The fix rolled {FLEET} clusters in {} s", began.elapsed().as_secs());
}
