use serde_json::{Value, json};

use super::{Layout, objects, optional};
use crate::memgraph::api::MemgraphCluster;

const HOSTILE: &str = "a\"\n  b: ${HOME} $(HOME) %{HOME} {{ message }} %Y SECRET[a.b] \u{85}\u{7f}é\\";

/// By kind and name. One data instance more than the spec declares is still retiring.
fn rendered(spec: Value) -> Value {
    let cluster = MemgraphCluster::new("g", serde_json::from_value(spec).unwrap());
    cluster.validate().unwrap();
    let mut layout = Layout::new(&cluster.spec);
    layout.data.replicas += 1;
    let all = objects(&cluster, &layout).into_iter().chain(optional::objects(&cluster, &layout));
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    all.map(|it| (format!("{} {}", text(&it["kind"]), text(&it["metadata"]["name"])), it)).collect()
}

fn file(all: &Value, config_map: &str, name: &str) -> String {
    all[format!("ConfigMap {config_map}")]["data"][name].as_str().unwrap().to_owned()
}

#[test]
fn each_data_pod_gets_a_way_in_and_the_coordinators_share_one() {
    let labels = json!({ "data": { "serviceLabels": { "a": "all", "b": "all" } } });
    let spec = |mut access: Value| {
        access["data"] = json!({ "labels": { "a": "external" }, "annotations": { "name": "db{ordinal}" } });
        rendered(json!({ "externalAccess": access, "labels": labels }))
    };
    let all = spec(json!({ "type": "LoadBalancer" }));
    let Value::Object(plain) = rendered(json!({ "labels": labels })) else { unreachable!() };
    assert!(plain.iter().all(|(name, object)| all[name] == *object));
    assert_eq!(all.as_object().unwrap().len(), plain.len() + 4);
    let retiring = &all["Service g-data-2-external"];
    assert_eq!(retiring["spec"]["selector"]["statefulset.kubernetes.io/pod-name"], "g-data-2");
    assert_eq!(retiring["metadata"]["annotations"], json!({ "name": "db2" }));
    assert_eq!([&retiring["metadata"]["labels"]["a"], &retiring["metadata"]["labels"]["b"]], ["external", "all"]);
    assert_eq!(
        all["Service g-coordinator-external"]["spec"]["selector"],
        plain["Service g-coordinator"]["spec"]["selector"]
    );

    let all = spec(json!({ "type": "Gateway", "gateway": { "gatewayClassName": "a", "dataPortBase": 65534 } }));
    let listeners = all["Gateway g-gateway"]["spec"]["listeners"].as_array().unwrap().iter();
    assert_eq!(
        Value::from_iter(listeners.map(|it| json!([it["name"], it["port"]]))),
        json!([["coordinators-bolt", 7687], ["data-0-bolt", 65534], ["data-1-bolt", 65535]])
    );
    let (route, service) = (&all["TCPRoute g-data-1-bolt"], &all["Service g-data-1-external"]);
    assert_eq!(route["spec"]["parentRefs"], json!([{ "name": "g-gateway", "sectionName": "data-1-bolt" }]));
    assert_eq!(route["spec"]["rules"][0]["backendRefs"][0]["name"], service["metadata"]["name"]);
    assert_eq!(route["metadata"]["annotations"], json!({ "name": "db1" }));
    assert_eq!((&service["spec"]["type"], &service["metadata"]["annotations"]), (&json!("ClusterIP"), &Value::Null));
}

#[test]
fn a_users_text_stays_text_for_vmagent() {
    let agent = json!({ "remoteWrite": { "url": "http://a.test/?q=$(A),%{B}" }, "externalLabels": { "a": HOSTILE } });
    let tls = json!({ "bolt": { "secretRef": { "name": "a" } } });
    let all = rendered(json!({ "monitoring": { "vmagentRemote": agent, "serviceMonitor": {} }, "tls": tls }));
    let text = file(&all, "g-vmagent-config", "scrape.yml");
    let config: Value = serde_saphyr::from_str(&text).unwrap();
    assert!(!text.contains('%'), "{text}");
    assert_eq!(config["global"]["external_labels"], json!({ "a": HOSTILE }));
    assert_eq!(
        config["scrape_configs"][0]["static_configs"][0]["targets"][5],
        "g-data-2.g-data.default.svc.cluster.local:9091"
    );
    assert_eq!(
        [&config["scrape_configs"][0]["scheme"], &all["ServiceMonitor g"]["spec"]["endpoints"][0]["scheme"]],
        ["https"; 2]
    );
    let arguments = &all["Deployment g-vmagent"]["spec"]["template"]["spec"]["containers"][0]["args"];
    assert_eq!(arguments[2], "-remoteWrite.url=http://a.test/?q=$$%28A%29%2C%%7BB%7D");
}

#[test]
fn a_users_text_and_password_stay_text_for_vector() {
    let vector = json!({
        "logsEndpoint": format!("http://a.test/{HOSTILE}"),
        "extraLabels": { "a": HOSTILE, "b": "plain", "pod": "mine" },
        "auth": { "secretRef": { "name": "a" } },
    });
    let text = file(&rendered(json!({ "monitoring": { "vectorRemote": vector } })), "g-vector-config", "vector.yaml");
    assert!(!text.contains("SECRET[") && !text.contains("${HOME"), "{text}");
    let password = "  \"it's\": #1 \\";
    let text = text.replace("${LOGS_PASSWORD:-}", password).replace("${LOGS_USERNAME:-}", "");
    let config: Value = serde_yaml::from_str(&text).unwrap();
    let sink = &config["sinks"]["loki"];
    assert_eq!(sink["auth"], json!({ "strategy": "basic", "user": "", "password": password }));
    assert_eq!(["a", "b", "pod"].map(|name| &sink["labels"][name]), ["{{ label_a }}", "plain", "${POD_NAME}"]);
    let encoded = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, HOSTILE);
    let program = config["transforms"]["lines"]["source"].as_str().unwrap();
    assert!(program.ends_with(&format!(".label_a = decode_base64!(\"{encoded}\")\n")), "{program}");
}

#[test]
fn of_the_monitoring_blocks_only_vector_restarts_pods() {
    let pods = |monitoring| rendered(json!({ "monitoring": monitoring }))["StatefulSet g-data"].take();
    let agent = json!({ "remoteWrite": { "url": "http://a.test" } });
    assert_eq!(
        pods(json!({ "serviceMonitor": {}, "grafanaDashboard": {}, "vmagentRemote": agent })),
        pods(Value::Null)
    );
    let vector = |endpoint| pods(json!({ "vectorRemote": { "logsEndpoint": endpoint } }));
    assert_ne!(vector("http://a.test"), vector("http://b.test"));
}

#[test]
fn the_dashboard_is_json_and_given_labels_replace_the_usual_one() {
    let labelled = |labels| rendered(json!({ "monitoring": { "grafanaDashboard": { "labels": labels } } }));
    let usual = |all: &Value| all["ConfigMap g-grafana-dashboard"]["metadata"]["labels"]["grafana_dashboard"].clone();
    assert_eq!([usual(&labelled(json!({}))), usual(&labelled(json!({ "a": "b" })))], [json!("1"), Value::Null]);
    let text = file(&labelled(json!({})), "g-grafana-dashboard", "memgraph_openmetrics.json");
    assert_eq!(serde_json::from_str::<Value>(&text).unwrap()["title"], "Memgraph");
}

#[test]
fn aws_credentials_reach_the_data_instances_by_reference() {
    let all = rendered(json!({ "awsCredentials": { "secretRef": { "name": "s3" } } }));
    assert_eq!(all["StatefulSet g-coordinator"], rendered(json!({}))["StatefulSet g-coordinator"]);
    let container = &all["StatefulSet g-data"]["spec"]["template"]["spec"]["containers"][0];
    assert!(container["args"].as_array().unwrap().contains(&json!("--aws-region=$(MEMGRAPH_AWS_REGION)")));
    let source = json!({ "secretKeyRef": { "name": "s3", "key": "AWS_REGION" } });
    assert!(
        container["env"].as_array().unwrap().contains(&json!({ "name": "MEMGRAPH_AWS_REGION", "valueFrom": source }))
    );
}

#[test]
fn the_defaults_that_the_go_operators_crds_stored_change_nothing() {
    let stored = serde_saphyr::from_str(include_str!("../../../tests/fixtures/memgraph/stored-defaults.yaml"));
    let Value::Object(mut resource) = stored.unwrap() else { unreachable!() };
    assert_eq!(rendered(resource["spec"].take()), rendered(json!({})));
}
