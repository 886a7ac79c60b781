//! Node drains, with each set of rights that the operator may have.

use k8s_openapi::api::core::v1::{Pod, Service};
use kube::ResourceExt;
use rollbook_sandbox::{Namespace, Role};
use serde_json::json;

use super::*;

async fn node_of(ns: &Namespace, pod: &str) -> String {
    ns.api::<Pod>().get(pod).await.unwrap().spec.unwrap().node_name.unwrap()
}

/// Asks until the eviction is granted, and waits for the pod to go.
pub(super) async fn evict(ns: &Namespace, pod: &str) {
    let uid = async || ns.api::<Pod>().get_opt(pod).await.unwrap().and_then(|pod| pod.uid());
    let old = uid().await;
    ns.wait_for(&format!("the eviction of {pod}"), async || ns.evict(pod).await.unwrap()).await;
    ns.wait_for(&format!("{pod} to go"), async || uid().await != old).await;
}

/// Like `kubectl drain`, it asks for all evictions at once.
async fn drain(ns: &Namespace, node: &str) {
    ns.cordon(node, true).await;
    let here = kube::api::ListParams::default().fields(&format!("spec.nodeName={node}"));
    let pods: Vec<_> = ns.api::<Pod>().list(&here).await.unwrap().iter().map(Pod::name_any).collect();
    futures::future::join_all(pods.iter().map(|pod| evict(ns, pod))).await;
}

async fn drain_and_uncordon(ns: &Namespace, pod: &str) {
    let node = node_of(ns, pod).await;
    drain(ns, &node).await;
    ns.cordon(&node, false).await;
}

async fn wait_ready(ns: &Namespace, pod: &str) {
    let ready = async || {
        let conditions = ns.api::<Pod>().get_opt(pod).await.unwrap()?.status?.conditions?;
        conditions.into_iter().find(|it| it.type_ == "Ready" && it.status == "True")
    };
    ns.wait_for(&format!("{pod} to be ready"), ready).await;
}

#[tokio::test]
async fn two_drains_in_a_row_wait_for_the_replica_and_lose_no_write() {
    let rig = Rig::new(&[READ_NODES]).await;
    let (ns, _operator) = (&rig.ns, rig.operator());
    ns.add_nodes(&["a"; 6]).await;
    let cluster = Cluster::running(ns, pair(json!({ "fenceWrites": true }))).await;
    let writer = ns.writer(None);
    wait_writes(ns, &writer, "the first writes").await;

    let resync = ns.slow_resync(DATA_1);
    drain_and_uncordon(ns, DATA_1).await;
    wait_ready(ns, DATA_1).await;
    let node = node_of(ns, DATA_0).await;
    ns.cordon(&node, true).await;
    let held = async || {
        assert!(!ns.evict(DATA_0).await.unwrap(), "the MAIN was evicted while its replica was Ready but behind");
        condition(&cluster.status().await, "Drainable")["message"].to_string().contains("cannot leave yet")
    };
    ns.wait_for("Drainable to say why the MAIN stays", held).await;
    assert_eq!(sent(ns, "DEMOTE"), 0, "the MAIN stays while its replica is behind");

    cluster.annotate(PAUSED, Some("true")).await;
    cluster.wait_reason("Drainable", "Paused").await;
    let shown = crate::cli::Desk::new(ns).await.rollbook("status mgc/g").exits(0).await;
    crate::cli::assert_has(&shown, "is on a cordoned node, and stays while the cluster is paused");
    resync.lift();
    cluster.wait_fact(DATA_1, "lag", "caught_up").await;
    assert_eq!(sent(ns, "DEMOTE"), 0, "a pause holds a drain's switchover");

    cluster.annotate(PAUSED, None).await;
    drain(ns, &node).await;
    cluster.wait_reason("Drainable", "AllGatesOpen").await;
    assert_no_write_lost(ns, &writer, "two drains in a row").await;
    assert_eq!((ns.switchovers(), ns.failovers()), (1, 0), "a fenced MAIN moves before it is evicted");
    cluster.assert_one_at_a_time();
}

#[tokio::test]
async fn a_pool_that_is_cordoned_all_at_once_drains_and_the_service_follows_the_main() {
    let rig = Rig::new(&[READ_NODES]).await;
    let (ns, _operator) = (&rig.ns, rig.operator());
    let old_pool = ns.add_nodes(&["a"; 3]).await;
    let cluster = Cluster::running(ns, pair(json!({ "switchover": true }))).await;
    cluster.wait_reason("FeaturesOff", "AllFeaturesOn").await;
    let writer = ns.writer_through(MAIN_SERVICE, None);
    wait_writes(ns, &writer, "writes through the MAIN's Service").await;

    let first = node_of(ns, DATA_0).await;
    assert_ne!(node_of(ns, DATA_1).await, first);
    ns.add_nodes(&["a"; 3]).await;
    for node in &old_pool {
        ns.cordon(node, true).await;
    }
    // The worst order: the MAIN has nowhere to go but another cordoned node.
    drain(ns, &first).await;
    for node in &old_pool {
        drain(ns, node).await;
    }
    cluster.wait_reason("Drainable", "AllGatesOpen").await;

    assert_eq!(cluster.deleted().len(), PODS.len());
    assert!(!cluster.deleted_roles().contains(&Role::Main), "the MAIN moves before it is evicted");
    assert_eq!(ns.failovers(), 0);
    cluster.assert_one_at_a_time();
    assert_no_write_lost(ns, &writer, "draining the pool").await;
    assert_eq!(ns.selected(MAIN_SERVICE), [ns.main().unwrap()], "the Service follows the MAIN");
    assert_eq!(ns.ever_selected_two(MAIN_SERVICE), None);
}

#[tokio::test]
async fn a_drain_ends_without_a_switchover_or_the_right_to_list_nodes_and_a_user_s_service_stays() {
    let rig = Rig::new(&[]).await;
    let (ns, _operator) = (&rig.ns, rig.operator());
    ns.add_nodes(&["a"; 3]).await;
    let own =
        "{apiVersion: v1, kind: Service, metadata: {name: g-main}, spec: {selector: {a: b}, ports: [{port: 7687}]}}";
    ns.apply_yaml(own).await.unwrap();
    let service = async || ns.api::<Service>().get(MAIN_SERVICE).await.unwrap();
    let before = service().await;
    let cluster = Cluster::running(ns, pair(json!({}))).await;
    let records = ns.write_records(5).await;

    drain_and_uncordon(ns, DATA_0).await;
    cluster.wait_reason("Drainable", "AllGatesOpen").await;
    assert_eq!(sent(ns, "DEMOTE") + ns.switchovers(), 0, "without spec.switchover nothing is promoted");
    wait_told(&cluster, "FeaturesOff", "NameTaken", MAIN_SERVICE).await;

    cluster.edit(json!({ "switchover": true })).await;
    wait_told(&cluster, "FeaturesOff", "RightMissing", "list nodes").await;
    drain_and_uncordon(ns, &ns.main().unwrap()).await;
    cluster.wait_reason("Drainable", "AllGatesOpen").await;

    cluster.assert_one_at_a_time();
    assert_eq!(ns.records(), records);
    assert_eq!(service().await, before, "a user's own Service is left alone");
}

#[tokio::test]
async fn with_the_first_release_s_rights_a_roll_and_an_eviction_work_and_the_missing_ones_are_named() {
    let rig = Rig::new(&["--set=druid.enabled=false,memgraph.keepLogins=false"]).await;
    let ns = &rig.ns;
    let mut role = ns.api::<k8s_openapi::api::rbac::v1::Role>().get(&format!("{}:rollbook", ns.name())).await.unwrap();
    role.rules = serde_saphyr::from_str(include_str!("released-rights.yaml")).unwrap();
    ns.api().replace(&role.name_any(), &Default::default(), &role).await.unwrap();
    // The right is gone already. This waits until the API server knows.
    chart::withdraw(ns, "pods", "patch").await;
    let _operator = rig.operator();
    ns.create_secret("login", &[("username", "admin"), ("password", "first")]).await;
    let fields = json!({ "switchover": true, "auth": { "secretRef": { "name": "login" } } });
    let cluster = Cluster::running(ns, pair(fields)).await;
    let records = ns.write_records(5).await;
    for right in ["patch pods", "list nodes", "create and patch secrets"] {
        wait_told(&cluster, "FeaturesOff", "RightMissing", right).await;
    }

    cluster.touch_data(Some("60")).await;
    cluster.settle().await;
    assert_eq!(cluster.deleted(), ["data-1", "data-0"]);

    let start = ns.hold_start(DATA_0);
    evict(ns, DATA_0).await;
    assert!(!ns.evict(DATA_1).await.unwrap(), "the budget still keeps one data instance");
    start.lift();
    wait_ready(ns, DATA_0).await;
    assert_eq!(ns.records(), records);
}
