//! An operator whose watches or requests trail the cluster.

use k8s_openapi::api::core::v1::Pod;
use rollbook_sandbox::{Namespace, Proxy, Sandbox};

use crate::{
    chart,
    harness::{Operator, own_namespace},
    memgraph::{Cluster, NEW_DIALECT, spec},
};

async fn behind_a_proxy() -> (Namespace, Proxy, Operator) {
    let (sandbox, ns) = (Sandbox::shared(), own_namespace().await);
    ns.set_speed(3.0);
    let kubeconfig = chart::operator_kubeconfig(sandbox, ns.name(), &[ns.name()], &[]).await;
    let proxy = sandbox.proxy(&kubeconfig).await.unwrap();
    let operator =
        Operator::spawn(sandbox, proxy.kubeconfig(), &["--databases=memgraph", "--watch-namespace", ns.name()]);
    (ns, proxy, operator)
}

#[tokio::test]
async fn a_stale_cache_causes_no_delete_and_a_late_delete_spares_the_successor() {
    let (ns, proxy, _operator) = behind_a_proxy().await;
    let cluster = Cluster::running(&ns, spec(2, NEW_DIALECT)).await;
    let pods = ns.api::<Pod>();
    let pod = async |name| pods.get(name).await.unwrap();
    let ready = |pod: Pod| {
        pod.status.unwrap().conditions.unwrap_or_default().iter().any(|c| c.type_ == "Ready" && c.status == "True")
    };

    // The cache goes on showing every pod as ready, and Memgraph itself notices nothing.
    proxy.freeze_watches_of("pods");
    let unready = ns.hold_unready("g-coordinator-1");
    ns.wait_for("the pod to be unready", async || !ready(pod("g-coordinator-1").await)).await;
    cluster.touch_data(Some("60")).await;
    cluster.wait_blocked("roll/another-pod-down", "g-coordinator-1").await;
    assert!(cluster.deleted().is_empty());

    proxy.release_watches();
    proxy.hold_deletions();
    unready.lift();
    ns.wait_for("a delete on its way", async || !proxy.held_deletions().is_empty()).await;
    assert_eq!(proxy.held_deletions()[0], "g-data-1");
    let predecessor = pod("g-data-1").await.metadata.uid;
    pods.delete("g-data-1", &Default::default()).await.unwrap();
    let replaced = async || pods.get_opt("g-data-1").await.unwrap().is_some_and(|pod| pod.metadata.uid != predecessor);
    ns.wait_for("a successor", replaced).await;
    proxy.release_deletions();

    cluster.settle().await;
    assert_eq!(cluster.deleted(), ["data-1", "data-0"]);
}

#[tokio::test]
async fn a_pause_that_lands_just_after_the_live_read_spares_the_main() {
    let (ns, proxy, _operator) = behind_a_proxy().await;
    let cluster = Cluster::running(&ns, spec(2, NEW_DIALECT)).await;
    let lag = ns.lag_replica("g-data-1");
    cluster.touch_data(Some("60")).await;
    cluster.wait_blocked("roll/no-survivor", "g-data-1 (behind)").await;

    // The operator's own copy of the resource will not show the pause either.
    proxy.freeze_watches_of("memgraphclusters");
    proxy.hold_answer("statefulsets");
    lag.lift();
    ns.wait_for("the live read before the restart", async || proxy.has_held_answer()).await;
    cluster.annotate("rollbook.io/paused", Some("true")).await;
    proxy.release_answer();

    cluster.wait_rule("roll/paused").await;
    assert_eq!(cluster.deleted(), ["data-1"]);
}
