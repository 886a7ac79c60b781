//! Edits of claim templates, and sizes that were mistyped.

use kube::api::{DeleteParams, Patch, PatchParams};
use serde_json::{Value, json};

use crate::{
    cli::assert_has,
    druid::{Cluster, claim, node, spec, with},
    harness::{Resource, condition, namespace},
    memgraph::{self, NEW_DIALECT},
};

const CLAIM: &str = "PersistentVolumeClaim";

async fn wait_differs(cluster: &Resource<'_>, text: &str) {
    cluster.wait_status(text, |status| condition(status, "ClaimsDiffer")["message"].to_string().contains(text)).await;
}

#[tokio::test]
async fn an_edit_reaches_present_and_later_claims_and_spares_what_was_set_by_hand() {
    let ns = namespace("claim-edits").await;
    let group = |metadata: Value, spec: Value| {
        let edited = |name| with(claim(name, "1Gi"), json!({ "metadata": metadata, "spec": spec }));
        json!({ "volumeClaimTemplates": [edited("data")], "persistentVolumeClaim": [edited("alone")] })
    };
    let first = json!({ "labels": { "old": "1", "team": "a" }, "annotations": { "iops": "1" } });
    let hot = with(node("historical", 1), group(first, json!({})));
    let cluster = Cluster::running(&ns, spec("36.0.0", json!({ "hot": hot }))).await;
    let by_hand = json!({ "metadata": { "annotations": { "iops": "9" } } });
    cluster.patch(CLAIM, "data-druid-d-hot-0", by_hand).await;

    let second =
        json!({ "labels": { "team": "b", "druid_cr": "x" }, "annotations": { "iops": "1", "backup": "daily" } });
    let fast = group(second.clone(), json!({ "volumeAttributesClassName": "fast" }));
    cluster.edit_group("hot", with(fast, json!({ "replicas": 2 }))).await;
    cluster.settle().await;
    for (name, iops) in [("data-druid-d-hot-0", "9"), ("data-druid-d-hot-1", "1"), ("alone", "1")] {
        let claim = cluster.object(CLAIM, name).await;
        let (labels, notes) = (&claim["metadata"]["labels"], &claim["metadata"]["annotations"]);
        let has = json!([labels["old"], labels["team"], labels["druid_cr"], notes["backup"], notes["iops"]]);
        assert_eq!(has, json!([null, "b", "d", "daily", iops]), "{name}");
        assert_eq!(claim["spec"]["volumeAttributesClassName"], "fast", "{name}");
    }
    let status = cluster.status().await;
    assert!(["ClaimsDiffer", "ImmutableFieldsKept"].iter().all(|it| condition(&status, it)["status"] == "False"));

    // The class takes effect on one volume, and Kubernetes then refuses to remove it.
    let (claims, params) = (cluster.objects(CLAIM).await, PatchParams::default());
    let in_effect = Patch::Merge(json!({ "status": { "currentVolumeAttributesClassName": "fast" } }));
    claims.patch_status("data-druid-d-hot-0", &params, &in_effect).await.unwrap();
    let removal = Patch::Merge(json!({ "spec": { "volumeAttributesClassName": null } }));
    assert_has(&claims.patch("data-druid-d-hot-0", &params, &removal).await.unwrap_err().to_string(), "Forbidden");
    let third = with(second, json!({ "annotations": null }));
    cluster.edit_group("hot", group(third, json!({ "volumeMode": "Block" }))).await;
    cluster.settle().await;
    wait_differs(&cluster, "data-druid-d-hot-0 keeps the volumeAttributesClassName fast").await;
    assert_has(&cluster.wait_reason("ImmutableFieldsKept", "LiveValuesKept").await.to_string(), "Templates.data");
    let later = cluster.object(CLAIM, "data-druid-d-hot-1").await;
    assert!(
        later["spec"]["volumeAttributesClassName"].is_null() && later["metadata"]["annotations"]["backup"].is_null()
    );
    assert_eq!(cluster.deleted(), [""; 0]);
}

#[tokio::test]
async fn a_mistyped_druid_size_is_corrected_at_creation_and_in_a_growth() {
    let ns = namespace("claim-slip").await;
    let sized = |size| json!({ "volumeClaimTemplates": [with(claim("data", size), json!({ "spec": { "storageClassName": "limited" } }))] });
    let rest = with(spec("36.0.0", json!({ "hot": node("historical", 1) })), json!({ "scalePvcSts": true }));
    let (cluster, name) = (Cluster::create(&ns, with(rest, sized("1Ti"))).await, "data-druid-d-hot-0");
    let claims = cluster.objects(CLAIM).await;
    let refusal = async |size: &str| {
        let patch = Patch::Merge(json!({ "spec": { "resources": { "requests": { "storage": size } } } }));
        claims.patch(name, &PatchParams::default(), &patch).await.unwrap_err().to_string()
    };
    cluster.wait_object(CLAIM, name, "to exist", Value::is_object).await;
    cluster.edit(sized("1Gi")).await;
    wait_differs(&cluster, "--cascade=orphan").await;
    assert_has(&refusal("1Gi").await, "immutable");

    let sets = cluster.objects("StatefulSet").await;
    sets.delete("druid-d-hot", &DeleteParams::orphan()).await.unwrap();
    let is_corrected = |set: &Value| set.to_string().contains(r#""storage":"1Gi""#);
    cluster.wait_object("StatefulSet", "druid-d-hot", "to have the new size", is_corrected).await;
    claims.delete(name, &DeleteParams::default()).await.unwrap();
    cluster.objects("Pod").await.delete("druid-d-hot-0", &DeleteParams::default()).await.unwrap();
    cluster.wait_object(CLAIM, name, "to be bound", |it| it["status"]["capacity"]["storage"] == "1Gi").await;

    cluster.edit(sized("10Ti")).await;
    cluster.wait_object(CLAIM, name, "to ask", |it| it["spec"]["resources"]["requests"]["storage"] == "10Ti").await;
    cluster.edit(sized("1Gi")).await;
    wait_differs(&cluster, "still asks for 10Ti").await;
    assert_has(&refusal("1Gi").await, "status.capacity");
    cluster.edit(sized("10Gi")).await;
    cluster.settle().await;
    assert_eq!(cluster.object(CLAIM, name).await["status"]["capacity"]["storage"], "10Gi");
}

#[tokio::test]
async fn a_mistyped_memgraph_size_is_corrected_and_a_shrink_is_named() {
    let ns = memgraph::quick_namespace("claim-slip").await;
    let sized = |size| json!({ "storage": { "data": { "libPVCSize": size, "libStorageClassName": "limited" } } });
    let cluster = memgraph::Cluster::running(&ns, with(memgraph::spec(1, NEW_DIALECT), sized("1Gi"))).await;
    cluster.edit(sized("10Ti")).await;
    let claims = ns.dynamic("v1", CLAIM).await.unwrap();
    let claim = async || claims.get("lib-storage-g-data-0").await.unwrap().data;
    ns.wait_for("the request", async || claim().await["spec"]["resources"]["requests"]["storage"] == "10Ti").await;
    cluster.edit(sized("10Gi")).await;
    cluster.settle().await;
    assert_eq!(claim().await["status"]["capacity"]["storage"], "10Gi");
    cluster.edit(sized("5Gi")).await;
    wait_differs(&cluster, "lib-storage-g-data-0 keeps its 10Gi").await;
    assert!(cluster.deleted().is_empty());
}
