//! Resources as the Go operator's CRD accepted and stored them.

use std::path::Path;

use kube::api::{Patch, PatchParams, PostParams};
use rollbook_sandbox::{Options, Sandbox};
use serde_json::{Value, json};

use crate::{
    cli::{Desk, assert_has},
    druid::{Cluster, claim, manifest, node, spec, with},
    harness::{Resource, crds, namespace},
};

/// As a chart renders it.
fn file() -> Value {
    let hot = json!({
        "ports": [{ "name": "jmx", "containerPort": 9010 }],
        "services": [{ "spec": { "clusterIP": "None", "ports": [{ "name": "http", "port": 8400 }] } }],
        "resources": { "requests": { "cpu": "0.1", "memory": "1024Mi" } },
        "tolerations": [],
        "nodeConfigMountPath": "",
        "volumeClaimTemplates": [claim("data", "1Gi")],
    });
    let mut file = spec("36.0.0", json!({ "hot": with(node("historical", 1), hot) }));
    file["imagePullSecrets"] = json!([{ "name": null }]);
    file
}

#[tokio::test]
async fn what_the_go_operator_stored_is_no_change_and_odd_characters_are_kept() {
    let ns = namespace("stored").await;
    let odd = "a=\u{85}|\u{7f}|\u{80}\u{9f}| \u{2028} |\u{2029}|\u{feff}|\u{fffe}\u{ffff}|\u{1f600}\u{1b}\\u0085\n";
    let file = with(file(), json!({ "common.runtime.properties": odd }));
    let written_back = json!({
        "ports": [{ "name": "jmx", "containerPort": 9010, "protocol": "TCP" }],
        "services": [{
            "metadata": {},
            "spec": { "clusterIP": "None", "ports": [{ "name": "http", "port": 8400, "protocol": "TCP", "targetPort": 0 }] },
            "status": { "loadBalancer": {} },
        }],
        "resources": { "requests": { "cpu": "100m", "memory": "1Gi" } },
        "tolerations": null,
        "volumeClaimTemplates": [with(claim("data", "1Gi"), json!({ "status": {} }))],
    });
    let stored = manifest(with(file.clone(), json!({ "nodes": { "hot": written_back } })));
    let (desk, cluster) = (Desk::new(&ns).await, Cluster(Resource::druid(&ns, "d").await));
    cluster.api.create(&PostParams::default(), &serde_json::from_str(&stored).unwrap()).await.unwrap();
    cluster.settle().await;
    assert_eq!(cluster.object("ConfigMap", "d-druid-common-config").await["data"]["common.runtime.properties"], odd);
    let version = async || cluster.object("StatefulSet", "druid-d-hot").await["metadata"]["annotations"].take();
    let before = version().await;

    desk.write(&[&manifest(file.clone())]);
    let plan = desk.rollbook("plan -f m.yaml -o json").json(0).await;
    assert_eq!(json!([plan["changes"], plan["restarts"], plan["trigger"]]), json!([[], [], null]), "{plan}");
    desk.rollbook("wait -f m.yaml --timeout 0").exits(0).await;
    // The apply drops the stored values, so Kubernetes counts a generation.
    desk.apply("").await;
    assert_eq!(cluster.settle().await["observedGeneration"], 2);
    assert_eq!(version().await, before);
    assert!(cluster.events().await.iter().all(|(_, note)| !note.contains("Rolling")), "{:?}", cluster.events().await);

    let udp = json!({ "nodes": { "hot": { "ports": [{ "name": "jmx", "containerPort": 9010, "protocol": "UDP" }] } } });
    desk.write(&[&manifest(with(file, udp))]);
    assert_eq!(desk.rollbook("plan -f m.yaml -o json").json(0).await["restarts"], json!(["druid-d-hot-0"]));
}

fn go_crd() -> Value {
    let folder = std::env::var("ROLLBOOK_GO_DRUID_CRDS").expect("set ROLLBOOK_GO_DRUID_CRDS to the folder of its CRDs");
    let text = std::fs::read_to_string(Path::new(&folder).join("druid.apache.org_druids.yaml")).unwrap();
    serde_yaml::from_str(&text).unwrap()
}

fn our_crd() -> Value {
    let text = crds().split("\n---\n").find(|text| text.contains("name: druids.druid.apache.org"));
    serde_yaml::from_str(text.unwrap()).unwrap()
}

/// Each way in which `ours` refuses, drops or alters something that `theirs` stores.
fn stricter(theirs: &Value, ours: &Value, path: &str, found: &mut Vec<String>) {
    if ours.is_null() {
        return found.push(format!("{path} is pruned"));
    }
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    for (keyword, value) in ours.as_object().unwrap() {
        let is_as_lax = match keyword.as_str() {
            "description" | "title" | "properties" | "items" | "additionalProperties" => true,
            "nullable" | "x-kubernetes-preserve-unknown-fields" => true,
            "required" => list(value).iter().all(|it| list(&theirs[keyword]).contains(it)),
            "enum" => theirs[keyword].is_array() && list(&theirs[keyword]).iter().all(|it| list(value).contains(it)),
            "x-kubernetes-list-type" if value == "atomic" => true,
            _ if value.is_number() => value.as_f64() == theirs[keyword].as_f64(),
            _ => *value == theirs[keyword],
        };
        found.extend((!is_as_lax).then(|| format!("{path} has {keyword}")));
    }
    for keyword in ["nullable", "x-kubernetes-preserve-unknown-fields"] {
        found.extend((theirs[keyword] == true && ours[keyword] != true).then(|| format!("{path} lacks {keyword}")));
    }
    // These two are the defaults that `plan` and `wait` know of.
    let is_known = path.ends_with("ports[].protocol") || path.ends_with("grpc.service");
    if !theirs["default"].is_null() && ours["default"].is_null() && !is_known {
        found.push(format!("{path} lacks a default"));
    }
    for (name, field) in theirs["properties"].as_object().into_iter().flatten() {
        if ours["x-kubernetes-preserve-unknown-fields"] != true || !ours["properties"][name].is_null() {
            stricter(field, &ours["properties"][name], &format!("{path}.{name}"), found);
        }
    }
    for (part, step) in [("items", "[]"), ("additionalProperties", ".*")] {
        if theirs[part].is_object() {
            stricter(&theirs[part], &ours[part], &format!("{path}{step}"), found);
        }
    }
}

#[test]
#[ignore = "needs ROLLBOOK_GO_DRUID_CRDS"]
fn the_go_crd_accepts_nothing_that_could_run_and_that_ours_refuses() {
    let [theirs, ours] =
        [go_crd(), our_crd()].map(|mut crd| crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"].take());
    let mut found = Vec::new();
    for part in ["spec", "status"] {
        stricter(&theirs["properties"][part], &ours["properties"][part], part, &mut found);
    }
    found.retain(|it| !(it.starts_with("status") && it.ends_with("has default")));
    found.sort();
    // The Go operator cannot run a group without an image or a valid port either. 256 groups is the limit of the memory.
    let meant = [
        "spec has x-kubernetes-validations",
        "spec.nodes has maxProperties",
        "spec.nodes.*.druid.port has maximum",
        "spec.nodes.*.druid.port has minimum",
    ];
    assert_eq!(found, meant);
}

#[tokio::test]
#[ignore = "needs ROLLBOOK_GO_DRUID_CRDS"]
async fn what_the_go_crd_stored_stays_editable_under_ours() {
    let sandbox = Sandbox::start(Options::default()).unwrap();
    sandbox.apply_yaml(&go_crd().to_string()).await.unwrap();
    let ns = sandbox.existing_namespace("default");
    let cluster = Resource::druid(&ns, "d").await;
    let mut odd = with(
        file(),
        json!({
            "zookeeper": { "type": "default", "spec": "YT1i" },
            "auth": { "type": "basic-auth", "secretRef": {} },
            "envFrom": [{ "secretRef": {} }],
            "nodes": { "hot": { "maxSurge": -1, "druid.port": 0, "volumes": [{ "name": "v", "configMap": {} }] } },
        }),
    );
    odd["nodes"]["hot"]["volumeClaimTemplates"][0]["spec"]["resources"]["claims"] = json!([{ "name": "a" }]);
    for probe in ["startUpProbe", "readinessProbe"] {
        odd["nodes"]["hot"][probe]["httpGet"]["port"] = json!(0);
    }
    odd["imagePullSecrets"] = json!([{}]);
    let apply = async |spec: &Value| {
        let body: Value = serde_json::from_str(&manifest(spec.clone())).unwrap();
        cluster.api.patch("d", &PatchParams::apply("team").validation_strict(), &Patch::Apply(body)).await
    };
    apply(&odd).await.unwrap();
    let stored = cluster.get().await["spec"].take();
    assert_eq!(stored["nodes"]["hot"]["ports"][0]["protocol"], "TCP");

    let definitions = kube::Api::<
        k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
    >::all(sandbox.client());
    let mut crd = definitions.get("druids.druid.apache.org").await.unwrap();
    crd.spec = serde_json::from_value(our_crd()["spec"].take()).unwrap();
    definitions.replace("druids.druid.apache.org", &PostParams::default(), &crd).await.unwrap();
    ns.wait_for("the new CRD", async || cluster.get().await["spec"]["progressDeadlineSeconds"] == 3600).await;

    cluster.edit(json!({ "jvm.options": "-Da" })).await;
    assert_eq!(cluster.get().await["spec"]["nodes"], stored["nodes"], "nothing is pruned");
    apply(&with(odd.clone(), json!({ "nodes": { "hot": { "replicas": 2 } } }))).await.unwrap();
    let refusal = apply(&with(odd, json!({ "nodes": { "hot": { "druid.port": -1 } } }))).await.unwrap_err();
    assert_has(&refusal.to_string(), "druid.port");
}
