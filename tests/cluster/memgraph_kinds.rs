//! The kind `MemgraphDBCluster`, alone and beside a `MemgraphCluster` of its name.

use k8s_openapi::api::apps::v1::StatefulSet;
use rollbook_sandbox::Namespace;
use serde_json::{Value, json};

use crate::{
    cli::Desk,
    harness::{Operator, Resource, get},
    memgraph::{Cluster, NEW_DIALECT, quick_namespace, spec},
};

pub async fn create<'a>(ns: &'a Namespace, kind: &str, spec: Value) -> Cluster<'a> {
    let manifest =
        json!({ "apiVersion": "memgraph.com/v1alpha1", "kind": kind, "metadata": { "name": "g" }, "spec": spec });
    ns.apply_yaml(&manifest.to_string()).await.unwrap();
    let api = ns.dynamic("memgraph.com/v1alpha1", kind).await.unwrap();
    Cluster(Resource { namespace: ns, api, name: "g".into() })
}

#[tokio::test]
async fn the_renamed_kind_runs_a_cluster_and_a_namesake_of_either_kind_is_left_alone() {
    let ns = quick_namespace("kinds").await;
    ns.create_licence().await;
    let renamed = create(&ns, "MemgraphDBCluster", spec(1, NEW_DIALECT)).await;
    renamed.settle().await;
    let desk = Desk::new(&ns).await;
    desk.rollbook("wait mgdbc/g").exits(0).await;
    assert!(desk.rollbook("status memgraphdbcluster/g").exits(0).await.contains("g-data-0"));

    let generations = async || {
        let sets = ns.api::<StatefulSet>().list(&Default::default()).await.unwrap();
        Vec::from_iter(sets.into_iter().map(|set| (set.metadata.generation, set.metadata.owner_references)))
    };
    let before = generations().await;
    let first = create(&ns, "MemgraphCluster", spec(2, "3.14.0")).await;
    let refused = first.wait_reason("Converged", "ForeignObject").await;
    assert!(refused["message"].to_string().contains("The MemgraphDBCluster g has the same name"), "{refused}");
    renamed.edit(json!({ "progressDeadlineSeconds": 4000 })).await;
    renamed.settle().await;
    assert_eq!(generations().await, before);
    let (_, metrics) = get(Operator::shared().await.metrics, "/metrics").await.unwrap();
    assert!(metrics.lines().any(|line| line.contains(ns.name()) && line.contains("g-data")), "{metrics}");

    // With no StatefulSet to go by, the earlier name of the kind goes first.
    let ns = quick_namespace("kinds").await;
    let _invalid = create(&ns, "MemgraphCluster", json!({ "userContainers": { "data": [{ "name": "a" }] } })).await;
    let renamed = create(&ns, "MemgraphDBCluster", spec(1, NEW_DIALECT)).await;
    renamed.wait_reason("Converged", "ForeignObject").await;
    assert!(ns.api::<StatefulSet>().list(&Default::default()).await.unwrap().items.is_empty());
}
