//! Bootstrap, repair and scaling of a Memgraph cluster, and whose word the operator takes.

use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{PersistentVolumeClaim, Pod, Service},
};
use kube::api::{DeleteParams, Patch};
use serde_json::json;

use crate::{
    harness::{Resource, condition, upstream_manifest},
    memgraph::{Cluster, NEW_DIALECT, OLD_DIALECT, quick_namespace, spec},
};

#[tokio::test]
async fn a_bootstrap_registers_each_member_once_and_drift_is_repaired() {
    let ns = quick_namespace("members").await;
    let cluster = Cluster::create(&ns, spec(2, OLD_DIALECT)).await;
    let status = cluster.settle().await;
    assert_eq!(
        (&status["main"], &status["coordinators"], &status["dataInstances"]),
        (&json!("instance_0"), &json!(3), &json!(2))
    );
    let bootstrap = [
        "ADD COORDINATOR 1",
        "ADD COORDINATOR 2",
        "ADD COORDINATOR 3",
        "REGISTER INSTANCE instance_0",
        "REGISTER INSTANCE instance_1",
        "SET INSTANCE instance_0 TO MAIN",
    ];
    assert_eq!(cluster.statements(), bootstrap);

    ns.clear_history();
    ns.drop_registration("g-data-1").unwrap();
    ns.api::<Service>().delete("g-data", &DeleteParams::default()).await.unwrap();
    let sets = ns.api::<StatefulSet>();
    let tampered = json!({ "spec": { "template": { "spec": { "terminationGracePeriodSeconds": 1 } } } });
    sets.patch("g-data", &Default::default(), &Patch::Merge(tampered)).await.unwrap();

    ns.wait_for("the registration", async || cluster.statements() == ["REGISTER INSTANCE instance_1"]).await;
    ns.wait_for("the Service", async || ns.api::<Service>().get("g-data").await).await;
    let grace = async || {
        sets.get("g-data").await.unwrap().spec.unwrap().template.spec.unwrap().termination_grace_period_seconds
    };
    ns.wait_for("the template", async || grace().await == Some(300)).await;
    cluster.settle().await;
    assert!(cluster.deleted().is_empty(), "a repaired template restarts nothing");
}

#[tokio::test]
async fn a_scale_up_is_registered_before_the_first_restart() {
    let ns = quick_namespace("scale-up").await;
    let cluster = Cluster::running(&ns, spec(3, NEW_DIALECT)).await;
    let start = ns.hold_start("g-data-3");
    cluster.edit(json!({ "dataInstances": 4, "flags": { "data": { "memory-limit": "1000" } } })).await;
    cluster.wait_blocked("roll/another-pod-down", "g-data-3").await;
    assert!(cluster.statements().is_empty() && cluster.deleted().is_empty());

    start.lift();
    cluster.wait_deletions(1).await;
    assert_eq!(cluster.statements(), ["REGISTER INSTANCE instance_3"]);
    cluster.settle().await;
    assert_eq!(cluster.deleted(), ["data-2", "data-1", "data-0"]);
    cluster.assert_one_at_a_time();
}

#[tokio::test]
async fn a_retiring_main_and_leader_hand_over_and_the_successor_holds_every_write() {
    let ns = quick_namespace("scale-down").await;
    let mut large = spec(3, NEW_DIALECT);
    large["coordinators"] = json!(5);
    let cluster = Cluster::running(&ns, large).await;
    ns.move_main("g-data-2").unwrap();
    let lag = [ns.lag_replica("g-data-0"), ns.lag_replica("g-data-1")];
    let records = ns.write_records(5).await;
    cluster.edit(json!({ "dataInstances": 2 })).await;
    cluster.wait_reason("Converged", "NoCaughtUpSurvivor").await;
    assert_eq!(cluster.statements(), Vec::<String>::new());

    let [_stays_behind, catches_up] = lag;
    catches_up.lift();
    cluster.settle().await;
    // A MAIN that has only just moved can look unprobed for a moment. The operator then lifts its fence and tries again.
    let mut statements = cluster.statements();
    while statements.get(1).is_some_and(|second| second.ends_with("'global_read_only' TO 'false'")) {
        statements.drain(..2);
    }
    assert_eq!(
        statements,
        [
            "SET COORDINATOR SETTING 'global_read_only' TO 'true'",
            "DEMOTE INSTANCE instance_2",
            "SET COORDINATOR SETTING 'global_read_only' TO 'false'",
            "SET INSTANCE instance_1 TO MAIN",
            "UNREGISTER INSTANCE instance_2"
        ]
    );
    assert_eq!(ns.main().as_deref(), Some("g-data-1"));
    assert!(records.iter().all(|record| ns.records().contains(record)));
    ns.api::<PersistentVolumeClaim>().get("lib-storage-g-data-2").await.expect("volumes are kept");

    ns.move_leader("g-coordinator-3").unwrap();
    ns.clear_history();
    cluster.edit(json!({ "coordinators": 3 })).await;
    assert_eq!(cluster.settle().await["coordinators"], 3);
    assert_eq!(cluster.statements(), ["REMOVE COORDINATOR 5", "YIELD LEADERSHIP", "REMOVE COORDINATOR 4"]);
    assert!(ns.deletions().iter().all(|deletion| deletion.scaled_down));
}

#[tokio::test]
async fn a_down_pod_blinds_nothing_and_does_not_block_its_own_removal() {
    let ns = quick_namespace("blind").await;
    let cluster = Cluster::running(&ns, spec(4, NEW_DIALECT)).await;
    let main_down = ns.crash_loop("g-data-0");
    let status = cluster.wait_status("the failover to show", |status| status["main"] == "instance_1").await;
    assert_eq!(condition(&status, "Ready")["status"], "True");

    // Unregistering a serving instance is a restart, so it waits for the pod that is down.
    ns.crash_loop("g-data-3");
    cluster.wait_fact("g-data-3", "health", "down").await;
    cluster.edit(json!({ "dataInstances": 2 })).await;
    let waits = |status: &serde_json::Value| {
        condition(status, "Converged")["message"].as_str().unwrap().contains("before retiring g-data-2")
    };
    cluster.wait_status("the serving instance to wait", waits).await;
    assert_eq!(cluster.statements(), ["UNREGISTER INSTANCE instance_3"]);

    main_down.lift();
    cluster.settle().await;
    assert_eq!(cluster.statements(), ["UNREGISTER INSTANCE instance_3", "UNREGISTER INSTANCE instance_2"]);
}

#[tokio::test]
async fn over_inherited_volumes_the_operator_names_no_main() {
    let ns = quick_namespace("inherited").await;
    let first = Cluster::running(&ns, spec(2, NEW_DIALECT)).await;
    ns.move_main("g-data-1").unwrap();
    ns.lag_replica("g-data-0");
    let records = ns.write_records(5).await;

    // The resource and the coordinators' volumes are lost; only the data volumes remain.
    let lost = DeleteParams::default();
    first.api.delete("g", &lost).await.unwrap();
    ns.api::<StatefulSet>().delete_collection(&lost, &Default::default()).await.unwrap();
    ns.wait_for("the pods to go", async || ns.api::<Pod>().list(&Default::default()).await.unwrap().items.is_empty())
        .await;
    (0..3).for_each(|ordinal| ns.wipe_volume(&format!("g-coordinator-{ordinal}")));
    ns.clear_history();

    let cluster = Cluster::create(&ns, spec(2, NEW_DIALECT)).await;
    assert_eq!(cluster.settle().await["main"], "instance_1");
    let statements = cluster.statements();
    assert_eq!(statements.last().unwrap(), "YIELD LEADERSHIP");
    assert_eq!(statements.len(), 6, "five registrations and one yield: {statements:?}");
    assert!(records.iter().all(|record| ns.records().contains(record)));
}

#[tokio::test]
async fn a_wiped_coordinator_that_leads_itself_is_not_believed() {
    let ns = quick_namespace("wiped").await;
    let cluster = Cluster::running(&ns, spec(2, NEW_DIALECT)).await;
    ns.move_leader("g-coordinator-0").unwrap();
    let apart = ns.partition("g-coordinator-0");
    ns.wipe_volume("g-coordinator-0");
    ns.wait_for("another leader", async || ns.leader().is_some_and(|leader| leader != "g-coordinator-0")).await;
    cluster.wait_fact("g-coordinator-0", "health", "down").await;

    cluster.touch_data(Some("60")).await;
    cluster.wait_blocked("roll/coordinators-pending", "g-coordinator-0").await;
    assert_eq!(cluster.statements(), Vec::<String>::new());
    apart.lift();
    cluster.settle().await;
}

#[tokio::test]
async fn another_cluster_s_coordinator_at_a_reused_address_gets_no_change() {
    let ns = quick_namespace("reused").await;
    let cluster = Cluster::running(&ns, spec(1, NEW_DIALECT)).await;
    let elsewhere = quick_namespace("stranger").await;
    Cluster::running(&elsewhere, spec(1, NEW_DIALECT)).await;

    // A status that trails the node still shows an address that another pod now has.
    let pods = ns.api::<Pod>();
    for ordinal in 0..3 {
        let pod = format!("g-coordinator-{ordinal}");
        let ip = elsewhere.pod_ip(&pod).unwrap();
        let stale = json!({ "status": { "podIP": ip, "podIPs": [{ "ip": ip }] } });
        pods.patch_status(&pod, &Default::default(), &Patch::Merge(stale)).await.unwrap();
    }
    let noticed = |status: &serde_json::Value| {
        condition(status, "Converged")["message"].as_str().unwrap().contains("another coordinator has its address")
    };
    cluster.wait_status("the stranger to be noticed", noticed).await;
    cluster.edit(json!({ "dataInstances": 2 })).await;
    cluster.wait_fact("g-data-1", "pod", "ready").await;
    cluster.wait_status("the stranger to be noticed", noticed).await;
    assert!(elsewhere.statements().is_empty());
}

#[tokio::test]
async fn a_claim_that_something_else_made_leaves_the_cluster_alone() {
    let ns = quick_namespace("foreign").await;
    let claim = json!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": { "name": "lib-storage-g-coordinator-1" },
        "spec": { "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": "1Gi" } } },
    });
    ns.apply_yaml(&claim.to_string()).await.unwrap();
    let cluster = Cluster::create(&ns, spec(1, NEW_DIALECT)).await;
    let refused = cluster.wait_reason("Converged", "ForeignObject").await;
    assert!(refused["message"].as_str().unwrap().contains("lib-storage-g-coordinator-1"));
    assert!(ns.api::<StatefulSet>().list(&Default::default()).await.unwrap().items.is_empty());

    ns.api::<PersistentVolumeClaim>().delete("lib-storage-g-coordinator-1", &Default::default()).await.unwrap();
    cluster.settle().await;
}

#[tokio::test]
#[ignore = "needs the upstream manifests"]
async fn the_upstream_manifests_converge_unedited() {
    for (file, name) in [("minimal-cluster.yaml", "memgraph"), ("full-cluster.yaml", "memgraphcluster-sample")] {
        let ns = quick_namespace("upstream").await;
        ns.create_licence().await;
        ns.apply_yaml(&upstream_manifest(&format!("memgraph/{file}"))).await.unwrap();
        let cluster = Resource::memgraph(&ns, name).await;
        cluster.wait_phase("Succeeded").await;
        cluster.wait_reason("Converged", "AllInstancesRegistered").await;
        cluster.wait_reason("Ready", "MainElected").await;
    }
}
