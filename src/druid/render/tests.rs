use std::path::PathBuf;

use serde_json::{Value, json};

use super::*;

fn druid(spec: Value) -> Druid {
    let mut whole = json!({ "image": "druid:1", "common.runtime.properties": "a=<b>\n", "nodes": {} });
    whole.as_object_mut().unwrap().extend(spec.as_object().unwrap().clone());
    let resource = json!({
        "apiVersion": "druid.apache.org/v1alpha1",
        "kind": "Druid",
        "metadata": { "name": "c", "namespace": "ns" },
        "spec": whole,
    });
    serde_json::from_value(resource).unwrap()
}

fn broker(fields: Value) -> Value {
    let mut node = json!({ "nodeType": "broker", "druid.port": 8082, "runtime.properties": "" });
    node.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    node
}

fn find(objects: &[Value], kind: &str, name: &str) -> Value {
    let found = objects.iter().find(|it| it["kind"] == kind && it["metadata"]["name"] == name);
    found.unwrap_or_else(|| panic!("no {kind} {name}")).clone()
}

#[test]
fn the_config_hash_is_that_of_gos_json() {
    let druid = druid(json!({}));
    let common = common_config(&druid, common_files(&druid.spec));
    assert_eq!(hash_of(&common), "p5wnfDfThFBb6Rga18g4viBaV+o=");
}

#[test]
fn a_group_overrides_merges_or_appends_as_each_field_says() {
    let objects = objects(&druid(json!({
        "env": [{ "name": "TOP" }],
        "forceRedeployToken": "t",
        "priorityClassName": "top",
        "workloadAnnotations": { "both": "top", "top": "1" },
        "tolerations": [{ "key": "top" }],
        "additionalContainer": [{ "containerName": "init", "image": "i", "runAsInit": true }],
        "nodes": {
            "a": broker(json!({
                "env": [],
                "priorityClassName": "",
                "workloadAnnotations": { "both": "a" },
                "tolerations": [{ "key": "a" }],
                "additionalContainer": [{ "containerName": "side", "image": "s" }],
            })),
            "b": broker(json!({})),
        },
    })))
    .unwrap();
    let [a, b] = ["druid-c-a", "druid-c-b"].map(|name| find(&objects, "StatefulSet", name));
    let pod = &a["spec"]["template"]["spec"];
    let names = |list: &Value| -> Vec<Value> { list.as_array().unwrap().iter().map(|it| it["name"].clone()).collect() };
    assert_eq!(names(&pod["containers"][0]["env"]), ["configMapSHA", "forceRedeployToken"]);
    assert_eq!(names(&pod["containers"]), ["druid-c-a", "side"]);
    assert_eq!(names(&pod["initContainers"]), ["init"]);
    assert_eq!(pod["priorityClassName"], "top");
    assert_eq!(pod["tolerations"], json!([{ "key": "top" }, { "key": "a" }]));
    assert_eq!(a["metadata"]["annotations"], json!({ "both": "a", "top": "1" }));
    assert_eq!(b["metadata"]["annotations"], json!({ "both": "top", "top": "1" }));
    assert_eq!(b["spec"]["replicas"], 0);
}

#[test]
fn specs_that_trip_the_go_operator_render_as_written() {
    let objects = objects(&druid(json!({ "nodes": { "a": broker(json!({
        "kind": "Deployment",
        "maxSurge": 2,
        "services": [{ "metadata": { "name": "query" } }],
        "persistentVolumeClaim": [{ "metadata": { "name": "one" } }, { "metadata": { "name": "two" } }],
    })) } })))
    .unwrap();
    let strategy = &find(&objects, "Deployment", "druid-c-a")["spec"]["strategy"];
    assert_eq!(strategy["rollingUpdate"], json!({ "maxSurge": 2 }));
    assert_eq!(find(&objects, "Service", "query")["spec"]["ports"][0]["port"], 8082);
    for name in ["one", "two"] {
        assert_eq!(find(&objects, "PersistentVolumeClaim", name)["metadata"]["labels"]["druid_cr"], "c");
    }
}

#[test]
fn a_mistake_is_refused_with_its_field() {
    let twice = json!([{ "containerName": "x", "image": "i" }, { "containerName": "x", "image": "i" }]);
    let group = |fields| json!({ "nodes": { "a": broker(fields) } });
    let cases = [
        (
            json!({ "auth": { "type": "basic-auth", "secretRef": { "name": "team/login" } } }),
            "spec.auth.secretRef.name:",
        ),
        (
            json!({ "extraCommonConfig": [{ "name": "a", "namespace": "My Team" }] }),
            "spec.extraCommonConfig[0].namespace:",
        ),
        (json!({ "image": "", "nodes": { "a": broker(json!({})) } }), "spec.nodes.a.image:"),
        (json!({ "nodes": { "A_b": broker(json!({})) } }), "spec.nodes.A_b:"),
        (json!({ "nodes": { "a".repeat(45): broker(json!({})) } }), "up to 52"),
        (json!({ "zookeeper": { "type": "x", "spec": {} } }), "spec.zookeeper.type:"),
        (json!({ "deepStorage": { "type": "default", "spec": "YT1i" } }), "spec.deepStorage.spec:"),
        (json!({ "deepStorage": { "type": "default", "spec": { "propertys": "" } } }), "spec.deepStorage.spec:"),
        (json!({ "auth": { "type": "basic-auth", "secretRef": {} } }), "spec.auth.secretRef.name:"),
        (group(json!({ "kind": "Deployment", "maxSurge": -1 })), "spec.nodes.a.maxSurge:"),
        (json!({ "extraCommonConfig": [{}] }), "spec.extraCommonConfig[0].name:"),
        (group(json!({ "additionalContainer": twice })), "spec.nodes.a.additionalContainer:"),
        (group(json!({ "services": [{}, {}] })), "two Services are named druid-c-a"),
        (group(json!({ "services": [{ "metadata": { "name": "%d" } }] })), "spec.nodes.a.services:"),
        (group(json!({ "volumeMounts": [{ "name": "v", "mountPath": "/v" }] })), "spec.nodes.a.volumeMounts:"),
        (group(json!({ "volumeClaimTemplates": [{ "metadata": { "name": "v" } }] })), "requests.storage"),
    ];
    for (spec, expected) in cases {
        let error = objects(&druid(spec)).unwrap_err();
        assert!(error.contains(expected), "{error:?} lacks {expected:?}");
    }
}

fn golden(name: &str) -> Value {
    let folder = std::env::var_os("ROLLBOOK_UPSTREAM_MANIFESTS").expect("ROLLBOOK_UPSTREAM_MANIFESTS is not set");
    let path = PathBuf::from(folder).join(format!("druid/golden/{name}.yaml"));
    serde_saphyr::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

/// Drops what Go writes for an unset field, and the hash by which the Go operator spots its own changes.
fn without_go_noise(mut object: Value) -> Value {
    let hashed = object["kind"] != "ConfigMap";
    let mut remove =
        |parent: &str, key: &str| object.pointer_mut(parent).and_then(Value::as_object_mut).map(|map| map.remove(key));
    remove("", "status");
    remove("/metadata", "creationTimestamp");
    remove("/spec/template/spec", "tolerations");
    if hashed {
        remove("/metadata/annotations", "druidOpResourceHash");
    }
    if object["metadata"]["annotations"] == json!({}) {
        object["metadata"].as_object_mut().unwrap().remove("annotations");
    }
    object
}

#[test]
#[ignore = "needs ROLLBOOK_UPSTREAM_MANIFESTS"]
fn rendering_agrees_with_the_upstream_golden_objects() {
    let mut resource = golden("druid-test-cr");
    // The golden objects were built without the CRD's defaults.
    for field in ["commonConfigMountPath", "startScript", "imagePullPolicy"] {
        resource["spec"][field] = json!("");
    }
    let mut rendered = objects(&serde_json::from_value(resource.clone()).unwrap()).unwrap();
    resource["spec"]["nodes"]["brokers"]["kind"] = json!("Deployment");
    rendered.extend(objects(&serde_json::from_value(resource).unwrap()).unwrap());

    let hash = |name| golden(name)["metadata"]["annotations"]["druidOpResourceHash"].as_str().unwrap().to_owned();
    for name in [
        "common-config-map",
        "broker-config-map",
        "broker-headless-service",
        "broker-load-balancer-service",
        "broker-pod-disruption-budget",
        "broker-statefulset",
        "broker-deployment",
    ] {
        let mut expected = without_go_noise(golden(name));
        if let Some(main) = expected.pointer_mut("/spec/template/spec/containers/0") {
            main["env"][0]["value"] = json!(format!("{}-{}", hash("common-config-map"), hash("broker-config-map")));
            main["ports"].as_array_mut().unwrap().push(json!({ "name": "druid-port", "containerPort": 8080 }));
        }
        if let Some(claim) = expected.pointer_mut("/spec/volumeClaimTemplates/0") {
            claim["apiVersion"] = json!("v1");
            claim["kind"] = json!("PersistentVolumeClaim");
        }
        let (kind, object) = (expected["kind"].as_str().unwrap(), expected["metadata"]["name"].as_str().unwrap());
        assert_eq!(find(&rendered, kind, object), expected, "{name}");
    }
}
