//! Twenty clusters, and what people have done to some of them by hand.

use serde_json::{Value, json};

use crate::druid::{claim, node, spec, with};

pub struct Case {
    /// Also its namespace.
    pub name: &'static str,
    pub spec: Value,
    /// Arguments of kubectl. The cluster settles after each.
    pub edits: &'static [&'static str],
    /// A part of what the rehearsal and the status have to say differs.
    pub held: Option<&'static str>,
}

/// The Go operator's CRD wants a mount path and each probe's port.
fn group(node_type: &str, replicas: u32, more: Value) -> Value {
    let port = json!({ "httpGet": { "port": 8400 } });
    let required =
        json!({ "nodeConfigMountPath": format!("/conf/{node_type}"), "startUpProbe": port, "readinessProbe": port });
    with(with(node(node_type, replicas), required), more)
}

fn volume(name: &str) -> Value {
    with(claim(name, "1Gi"), json!({ "spec": { "storageClassName": "standard" } }))
}

fn cluster(top: Value, nodes: Value) -> Value {
    with(spec("33.0.0", nodes), top)
}

fn stored(replicas: u32) -> Value {
    let more = json!({ "volumeClaimTemplates": [volume("data")], "volumeMounts": [{ "name": "data", "mountPath": "/data", "readOnly": false }] });
    group("historical", replicas, more)
}

fn autoscaled() -> Value {
    let cpu = json!({ "type": "Resource", "resource": { "name": "cpu", "target": { "type": "AverageValue", "averageValue": "0.5" } } });
    let target = json!({ "apiVersion": "apps/v1", "kind": "StatefulSet", "name": "druid-analytics-hot" });
    with(
        stored(1),
        json!({ "hpAutoscaler": { "minReplicas": 1, "maxReplicas": 2, "scaleTargetRef": target, "metrics": [cpu] } }),
    )
}

pub fn all() -> Vec<Case> {
    let case = |name, spec, edits, held| Case { name, spec, edits, held };
    let plain = |hot: Value| cluster(json!({}), json!({ "hot": hot }));
    let broker = |more| group("broker", 1, with(json!({ "kind": "Deployment" }), more));
    let pair = || cluster(json!({}), json!({ "hot": stored(2), "brokers": broker(json!({})) }));
    let sidecar = |name: &str, init: bool| json!({ "containerName": name, "image": "busybox", "command": ["true"], "runAsInit": init });
    let backend = json!({ "service": { "name": "druid-analytics-brokers", "port": { "number": 8400 } } });
    let every_kind = ["coordinator", "overlord", "middleManager", "indexer", "router", "broker", "historical"];
    let every_kind = every_kind.map(|kind| (format!("{}s", kind.to_lowercase()), group(kind, 1, json!({}))));
    const HALT: &str =
        r#"patch statefulset druid-analytics-hot -p {"spec":{"updateStrategy":{"rollingUpdate":{"partition":1}}}}"#;
    const RESTART: &str = "rollout restart statefulset druid-analytics-hot";
    vec![
        case("every-kind", cluster(json!({}), every_kind.into_iter().collect()), &[], None),
        case(
            "default-probes",
            plain(
                json!({ "nodeType": "historical", "replicas": 1, "druid.port": 8083, "runtime.properties": "", "nodeConfigMountPath": "/conf" }),
            ),
            &[],
            None,
        ),
        case(
            "odd-text",
            cluster(
                json!({ "jvm.options": "-Da=<&>\u{2028}", "core-site.xml": "é\u{85}\u{7f}\r\n", "extraCommonConfig": [{ "name": "extra", "namespace": "odd-text" }] }),
                json!({ "hot": stored(1), "off": group("broker", 0, json!({})) }),
            ),
            &[],
            None,
        ),
        case(
            "rich-pods",
            cluster(
                json!({
                    "podLabels": { "team": "data" }, "podAnnotations": { "scrape": "true" }, "serviceAccount": "default",
                    "env": [{ "name": "EMPTY", "value": "" }, { "name": "POD", "valueFrom": { "fieldRef": { "fieldPath": "metadata.name" } } }],
                    "securityContext": { "runAsUser": 0, "fsGroup": 1000 }, "tolerations": [{ "operator": "Exists" }],
                    "volumes": [{ "name": "scratch", "emptyDir": { "sizeLimit": "1024Mi" } }],
                }),
                json!({ "hot": with(stored(1), json!({
                    "podManagementPolicy": "OrderedReady", "terminationGracePeriodSeconds": 5, "workloadAnnotations": { "owner": "data" },
                    "additionalContainer": [sidecar("prepare", true), sidecar("logs", false)],
                    "resources": { "requests": { "cpu": "0.01", "memory": "1024Ki" } }, "ports": [{ "name": "jmx", "containerPort": 9010 }],
                })) }),
            ),
            &[],
            None,
        ),
        case(
            "companions",
            cluster(
                json!({}),
                json!({ "brokers": broker(json!({
                    "maxSurge": 1, "maxUnavailable": 0, "podDisruptionBudgetSpec": { "maxUnavailable": 1 },
                    "services": [{ "spec": { "type": "NodePort", "ports": [{ "name": "http", "port": 80, "targetPort": 8400 }] } }],
                    "ingress": { "defaultBackend": backend }, "ingressAnnotations": { "class": "internal" },
                    "persistentVolumeClaim": [volume("shared")],
                    "volumes": [{ "name": "shared", "persistentVolumeClaim": { "claimName": "shared" } }],
                })) }),
            ),
            &[],
            None,
        ),
        case("changed", pair(), &[], None),
        case("contested", pair(), &[], None),
        case("autoscaled", plain(autoscaled()), &["scale statefulset druid-analytics-hot --replicas=2"], None),
        case("scaled", plain(stored(1)), &["scale statefulset druid-analytics-hot --replicas=2"], None),
        case("restarted", pair(), &[RESTART, "rollout restart deployment druid-analytics-brokers"], None),
        case(
            "orphan",
            plain(stored(1)),
            &[
                "scale statefulset druid-analytics-hot --replicas=2",
                "scale statefulset druid-analytics-hot --replicas=1",
            ],
            None,
        ),
        case(
            "surplus",
            plain(stored(1)),
            &[r#"patch statefulset druid-analytics-hot -p {"spec":{"replicas":3}}"#],
            Some("has 3 replicas and the spec has 1"),
        ),
        case("halted", plain(stored(2)), &[HALT, RESTART], Some("updateStrategy")),
        case(
            "paused",
            plain(stored(2)),
            &[HALT, RESTART, "annotate druid analytics rollbook.io/paused=true"],
            Some("updateStrategy"),
        ),
        case(
            "hotfix",
            pair(),
            &[r#"patch configmap druid-analytics-hot-config -p {"data":{"jvm.config":"-Xmx9g"}}"#],
            Some("data.jvm.config differs"),
        ),
        case(
            "common-hotfix",
            pair(),
            &[r#"patch configmap analytics-druid-common-config -p {"data":{"core-site.xml":"fix"}}"#],
            Some("data.core-site.xml differs"),
        ),
        case(
            "variable",
            pair(),
            &["set env statefulset druid-analytics-hot DEBUG=1"],
            Some("env is [configMapSHA, DEBUG]"),
        ),
        case(
            "image",
            pair(),
            &["set image deployment druid-analytics-brokers *=apache/druid:33.0.1"],
            Some(r#"image is "apache/druid:33.0.1""#),
        ),
        case(
            "ceiling",
            plain(autoscaled()),
            &[
                r#"patch hpa druid-analytics-hot -p {"spec":{"maxReplicas":3}}"#,
                "scale statefulset druid-analytics-hot --replicas=3",
            ],
            Some("spec.maxReplicas is 3, and would become 2"),
        ),
        case(
            "selector",
            pair(),
            &[
                r#"patch service druid-analytics-hot -p {"spec":{"selector":{"statefulset.kubernetes.io/pod-name":"druid-analytics-hot-0"}}}"#,
            ],
            Some("spec.selector"),
        ),
    ]
}
