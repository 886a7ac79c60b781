//! `DruidIngestion`. Only `journey` also runs on the real Druid.

mod faults;
mod journey;
mod takeover;

use rollbook_sandbox::Namespace;
use serde_json::{Value, json};

use crate::{
    druid::{node, spec, with},
    harness::Resource,
};

const OVERLORD: &str = "/druid/indexer/v1";
const RULES: &str = "/druid/coordinator/v1/rules";
const COMPACTION: &str = "/druid/coordinator/v1/config/compaction";
const FINALIZER: &str = "druidingestion.datainfra.io/finalizer";
const MASTER: &str = "druid-d-m-0";

/// The least that runs a task.
fn druid(common: &str) -> Value {
    let master =
        with(node("coordinator", 1), json!({ "runtime.properties": "druid.coordinator.asOverlord.enabled=true" }));
    let worker = with(node("middleManager", 1), json!({ "runtime.properties": "druid.worker.capacity=20" }));
    let common = format!("druid.indexer.queue.startDelay=PT1S\ndruid.indexer.storage.type=metadata\n{common}");
    let more = json!({ "common.runtime.properties": common, "env": [{ "name": "DRUID_SET_HOST_IP", "value": "1" }] });
    with(spec("36.0.0", json!({ "m": master, "w": worker })), more)
}

fn batch(data_source: &str, data: &str) -> Value {
    let io = json!({ "appendToExisting": true, "inputSource": { "type": "inline", "data": data } });
    let payload = json!({ "type": "index", "spec": { "dataSchema": { "dataSource": data_source }, "ioConfig": io } });
    json!({ "druidCluster": "d", "ingestion": { "type": "native-batch", "nativeSpec": payload } })
}

fn stream(data_source: &str) -> Value {
    let io = json!({ "topic": data_source, "period": "PT1S" });
    let payload = json!({ "type": "kafka", "spec": { "dataSchema": { "dataSource": data_source }, "ioConfig": io } });
    json!({ "druidCluster": "d", "ingestion": { "type": "kafka", "nativeSpec": payload } })
}

/// An edit of the payload's `ioConfig`.
fn io_config(fields: Value) -> Value {
    json!({ "ingestion": { "nativeSpec": { "spec": { "ioConfig": fields } } } })
}

async fn ingestion<'a>(namespace: &'a Namespace, name: &str) -> Resource<'a> {
    let api = namespace.dynamic("druid.apache.org/v1alpha1", "DruidIngestion").await.unwrap();
    Resource { namespace, api, name: name.into() }
}

async fn create<'a>(ns: &'a Namespace, name: &str, spec: Value) -> Resource<'a> {
    let manifest = json!({ "apiVersion": "druid.apache.org/v1alpha1", "kind": "DruidIngestion", "metadata": { "name": name }, "spec": spec });
    ns.apply_yaml(&manifest.to_string()).await.unwrap();
    ingestion(ns, name).await
}

async fn delete(resource: &Resource<'_>) {
    resource.api.delete(&resource.name, &Default::default()).await.unwrap();
    wait_gone(resource).await;
}

async fn wait_gone(resource: &Resource<'_>) {
    let gone = async || resource.api.get_opt(&resource.name).await.unwrap().is_none();
    resource.namespace.wait_for("the resource to go", gone).await;
}

/// `Null` for status 404.
async fn get(ns: &Namespace, path: &str) -> Value {
    match ns.wait_for(path, async || ns.call_druid_leader(path, None).await).await {
        (404, _) => Value::Null,
        (200, body) => serde_json::from_str(&body).unwrap(),
        other => panic!("{path}: {other:?}"),
    }
}

/// The changes that the stand-in was sent since the last call, each as the end of its path.
fn changes(ns: &Namespace) -> Vec<String> {
    let path = |text: &str| text.split(' ').nth(1).unwrap().split_once("/v1/").unwrap().1.to_owned();
    let paths = ns.statements().iter().map(|statement| path(&statement.text)).collect();
    ns.clear_history();
    paths
}
