//! The grace period, the readiness command and the Services' annotations of a Memgraph cluster.

use std::time::Duration;

use k8s_openapi::api::core::v1::Service;
use kube::ResourceExt;
use rollbook_sandbox::Reply;
use serde_json::json;

use crate::memgraph::{Cluster, NEW_DIALECT, quick_namespace, spec};

#[tokio::test]
async fn a_slow_exit_is_waited_for_and_a_mute_instance_turns_unready() {
    let ns = quick_namespace("pod-settings").await;
    let mut wanted = spec(2, NEW_DIALECT);
    wanted["terminationGracePeriodSeconds"] = json!({ "data": 7200 });
    wanted["serviceAnnotations"] = json!({ "data": { "prometheus.io/scrape": "true" } });
    wanted["readinessProbe"] = json!({ "periodSeconds": 1, "failureThreshold": 1, "dataCommand": ["/bin/check"] });
    let cluster = Cluster::running(&ns, wanted).await;
    let service = ns.api::<Service>().get("g-data").await.unwrap();
    assert_eq!(service.annotations()["prometheus.io/scrape"], "true");

    let mute = ns.spoil_replies("g-data-1", Reply::Hang);
    cluster.wait_fact("g-data-1", "pod", "unready").await;
    mute.lift();
    cluster.wait_fact("g-data-1", "pod", "ready").await;

    // The pod that goes has the long grace period, whatever the new spec says.
    let _slow = ns.slow_exit("g-data-1", Duration::from_secs(9));
    let exits = || ns.memgraph_pod("g-data-1").unwrap().clean_exits;
    let before = exits();
    cluster.edit(json!({ "terminationGracePeriodSeconds": { "data": 2 }, "serviceAnnotations": null })).await;
    let soon = jiff::Timestamp::now().as_second() + 3600;
    let is_put_off = |status: &serde_json::Value| status["deploymentLifecycle"]["clock"]["since"].as_i64() > Some(soon);
    cluster.wait_status("the deadline to count from the end of the grace period", is_put_off).await;
    cluster.settle().await;
    assert_eq!((cluster.deleted(), exits()), (vec!["data-1".to_owned(), "data-0".to_owned()], before + 1));
    cluster.assert_one_at_a_time();
    assert!(!ns.api::<Service>().get("g-data").await.unwrap().annotations().contains_key("prometheus.io/scrape"));
}
