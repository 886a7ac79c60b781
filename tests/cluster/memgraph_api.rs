//! The MemgraphCluster CRD and its rendered objects, as a real API server judges them.

use std::path::Path;
use std::process::Command;

use kube::api::{Api, DynamicObject, Patch, PatchParams, PostParams};
use rollbook_sandbox::{Namespace, Sandbox};
use serde_json::{Value, json};

use crate::harness::{own_namespace, rollbook, upstream_manifest};

const API_VERSION: &str = "memgraph.com/v1alpha1";

/// No operator watches this namespace.
async fn namespace() -> (Namespace, Api<DynamicObject>) {
    let ns = own_namespace().await;
    let api = ns.dynamic(API_VERSION, "MemgraphCluster").await.unwrap();
    (ns, api)
}

fn resource(name: &str, spec: &Value) -> DynamicObject {
    let resource = json!({
        "apiVersion": API_VERSION, "kind": "MemgraphCluster", "metadata": { "name": name }, "spec": spec,
    });
    serde_json::from_value(resource).unwrap()
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn kubectl(ns: &Namespace) -> Command {
    let sandbox = Sandbox::shared();
    let mut kubectl = Command::new(sandbox.tool("kubectl").unwrap());
    kubectl.env("KUBECONFIG", sandbox.kubeconfig()).args(["--namespace", ns.name()]);
    kubectl
}

fn render(manifest: &Path) -> String {
    succeed(rollbook().args(["render", "-f"]).arg(manifest))
}

/// The manifest and its objects are accepted, and the API server's defaults are the offline ones.
async fn assert_accepted(text: &str) {
    let (ns, _) = namespace().await;
    let dir = tempfile::tempdir().unwrap();
    let manifest = &dir.path().join("manifest.yaml");
    std::fs::write(manifest, text).unwrap();
    let apply = |file: &Path| succeed(kubectl(&ns).args(["apply", "--dry-run=server", "-o", "json", "-f"]).arg(file));
    let defaulted = dir.path().join("defaulted.json");
    std::fs::write(&defaulted, apply(manifest)).unwrap();
    let objects = render(&defaulted);
    assert_eq!(objects.replace(ns.name(), "default"), render(manifest));

    let rendered = dir.path().join("objects.yaml");
    std::fs::write(&rendered, objects).unwrap();
    assert_eq!(apply(&rendered).matches(r#""kind": "StatefulSet""#).count(), 2);
}

#[tokio::test]
async fn the_examples_and_their_objects_are_accepted() {
    for manifest in [
        "examples/memgraph.yaml",
        "examples/memgraph-production.yaml",
        "tests/fixtures/pod-templates/memgraph-everything.yaml",
        "tests/fixtures/pod-templates/memgraph-agents.yaml",
        "tests/fixtures/memgraph/stored-defaults.yaml",
    ] {
        assert_accepted(&std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(manifest)).unwrap()).await;
    }
}

#[tokio::test]
async fn the_example_of_external_access_is_accepted() {
    let (ns, _) = namespace().await;
    ns.apply_yaml(include_str!("../../examples/memgraph-external.yaml")).await.unwrap();
}

#[tokio::test]
#[ignore = "needs ROLLBOOK_UPSTREAM_MANIFESTS"]
async fn the_upstream_manifests_and_their_objects_are_accepted() {
    for manifest in ["minimal-cluster.yaml", "full-cluster.yaml"] {
        assert_accepted(&upstream_manifest(&format!("memgraph/{manifest}"))).await;
    }
}

#[tokio::test]
async fn an_empty_spec_gets_defaults_and_a_status_that_is_not_current() {
    let (_ns, api) = namespace().await;
    api.create(&PostParams::default(), &resource("empty", &json!({}))).await.unwrap();
    let stored = api.get("empty").await.unwrap().data;
    assert_eq!(stored["spec"]["storage"]["data"]["libPVCSize"], "10Gi");
    assert_eq!(stored["spec"]["securityContext"], json!({ "runAsUser": 101, "runAsGroup": 103, "fsGroup": 103 }));
    assert_eq!(stored["spec"]["progressDeadlineSeconds"], 3600);
    assert_eq!(stored["status"]["observedGeneration"], -1);
}

#[tokio::test]
async fn a_bad_or_unsupported_field_is_refused_with_advice() {
    let (_ns, api) = namespace().await;
    let cases = include_str!("../fixtures/memgraph/refused.yaml");
    for case in serde_saphyr::from_str::<Vec<Value>>(cases).unwrap() {
        let created = api.create(&PostParams::default(), &resource("bad", &case["spec"])).await;
        let refusal = created.expect_err(&case.to_string()).to_string();
        for words in case["says"].as_array().unwrap() {
            assert!(refusal.contains(words.as_str().unwrap()), "{case}: {refusal}");
        }
    }
    let long = resource(&"a".repeat(41), &json!({}));
    let refusal = api.create(&PostParams::default(), &long).await.unwrap_err();
    assert!(refusal.to_string().contains("at most 40"), "{refusal}");
}

#[tokio::test]
async fn a_change_that_running_members_cannot_follow_is_refused() {
    let (_ns, api) = namespace().await;
    let dumps = |size, class| json!({ "coreDumps": { "data": { "size": size }, "storageClassName": class } });
    let data = |field: &str, value| json!({ "storage": { "data": { field: value } } });
    let tls = |name| json!({ "tls": { "intraCluster": { "secretRef": { "name": name } } } });
    let changes = [
        (json!({}), json!({ "clusterDomain": "other.local" }), Some("registered under it")),
        (data("libPVCSize", "1Ti"), json!({}), None),
        (json!({}), data("libStorageAccessMode", "ReadWriteMany"), Some("cannot be changed")),
        (json!({}), data("libStorageClassName", ""), Some("cannot be changed")),
        (data("libStorageClassName", "a"), json!({}), Some("cannot be changed")),
        (json!({}), json!({ "coreDumps": { "data": {} } }), Some("cannot be added")),
        (json!({ "coreDumps": { "data": { "enabled": false } } }), json!({}), None),
        (
            json!({ "coreDumps": { "data": { "enabled": false } } }),
            json!({ "coreDumps": { "data": {} } }),
            Some("switched on"),
        ),
        (dumps("2Gi", "a"), dumps("1Gi", "a"), None),
        (dumps("2Gi", "a"), dumps("2Gi", "b"), Some("while a role collects")),
        (dumps("2Gi", "a"), dumps("3Gi", "a"), None),
        (tls("a"), json!({}), Some("cannot be added or removed")),
        (tls("a"), tls("b"), None),
    ];
    for (index, (before, after, says)) in changes.into_iter().enumerate() {
        let (name, params) = (format!("change-{index}"), PostParams::default());
        let mut stored = api.create(&params, &resource(&name, &before)).await.unwrap();
        stored.data["spec"] = after.clone();
        match (api.replace(&name, &params, &stored).await, says) {
            (Ok(_), None) => {}
            (Err(refusal), Some(words)) if refusal.to_string().contains(words) => {}
            (result, _) => panic!("{before} to {after}: {result:?}"),
        }
    }
}

#[tokio::test]
async fn a_bad_label_that_is_already_stored_stops_no_other_write() {
    // The CRD is shared, so a copy in a group of its own gets the rules late.
    let ns = own_namespace().await;
    let group = format!("{}.example.com", ns.name());
    let crd = include_str!("../../crds/memgraphclusters.memgraph.com.yaml").replace("memgraph.com", &group);
    let mut crd: Value = serde_saphyr::from_str(&crd).unwrap();
    crd["spec"]["names"] = json!({ "kind": "Copy", "plural": "copies" });
    crd["metadata"]["name"] = json!(format!("copies.{group}"));
    let mut lax = crd.clone();
    lax["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]["labels"] =
        json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true });
    ns.apply_yaml(&lax.to_string()).await.unwrap();

    let version = format!("{group}/v1alpha1");
    let labelled = |team| json!({ "labels": { "data": { "podLabels": { "team": team } } } });
    let copy = json!({ "apiVersion": version, "kind": "Copy", "metadata": { "name": "g" }, "spec": labelled("a b") });
    ns.wait_for("the copy to be served", async || ns.apply_yaml(&copy.to_string()).await.is_ok()).await;
    ns.apply_yaml(&crd.to_string()).await.unwrap();
    let (api, params) = (ns.dynamic(&version, "Copy").await.unwrap(), PatchParams::default());
    let (trial, worse) = (params.clone().dry_run(), Patch::Merge(json!({ "spec": labelled("a b c") })));
    let is_refused =
        async || api.patch("g", &trial, &worse).await.is_err_and(|it| it.to_string().contains("a label's"));
    ns.wait_for("the rules to be in force", is_refused).await;

    api.patch_status("g", &params, &Patch::Merge(json!({ "status": { "fenced": true } }))).await.unwrap();
    for spec in [json!({ "dataInstances": 3 }), labelled("a-b")] {
        api.patch("g", &params, &Patch::Merge(json!({ "spec": spec }))).await.unwrap();
    }
}
