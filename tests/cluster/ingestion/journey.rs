//! `examples/druid-ingestion.yaml` from its first apply to its deletion, with known counts.

use std::time::Duration;

use rollbook_sandbox::{Namespace, Options, Sandbox, Stream, wait_for_within};
use serde_json::{Value, json};

use super::*;
use crate::harness::{Operator, condition, crds, namespace};

const EXAMPLE: &str = include_str!("../../../examples/druid-ingestion.yaml");
const PATIENCE: Duration = Duration::from_secs(300);

#[tokio::test]
async fn a_batch_and_a_stream_are_loaded_edited_rolled_and_deleted() {
    let ns = namespace("ingestion").await;
    ns.set_speed(10.0);
    journey(&ns).await;
}

#[tokio::test]
#[ignore = "needs Java and Maven; run tests/real-druid/ingestion"]
async fn ingestions_on_a_real_druid() {
    let sandbox = Sandbox::start_with_real_druid(Options::default()).unwrap();
    sandbox.apply_yaml(crds()).await.unwrap();
    let _operator = Operator::start(&sandbox, &[]).await;
    journey(&sandbox.existing_namespace("default")).await;
}

/// One server of each kind that an ingestion needs. A roll kills the streaming task, whose events are read again.
fn small_cluster() -> String {
    let mut druid: Value = serde_saphyr::from_str(&crate::druid_contract::EXAMPLE).unwrap();
    druid["spec"]["rollout"]["mode"] = json!("Groups");
    let nodes = druid["spec"]["nodes"].as_object_mut().unwrap();
    nodes.remove("routers");
    nodes.values_mut().for_each(|node| node["replicas"] = json!(1));
    druid.to_string()
}

async fn reaches(resource: &Resource<'_>, phase: &str) -> Value {
    let reached = async || {
        let mut live = resource.get().await;
        let (rollout, status) = (&live["status"]["deploymentLifecycle"], &live["status"]);
        match rollout["observedGeneration"] == live["metadata"]["generation"] && rollout["phase"] == phase {
            true => Ok(live["status"].take()),
            false => Err(status["decision"].to_string()),
        }
    };
    let status = wait_for_within(PATIENCE, &format!("{} to be {phase}", resource.name), reached).await;
    println!("{} is {phase}: {}", resource.name, status["deploymentLifecycle"]["reason"]);
    status
}

/// Waits until the datasource has the rows 1 to `count`, each once.
async fn holds(ns: &Namespace, data_source: &str, count: i64) {
    let query = json!({ "query": format!("SELECT COUNT(*) AS \"count\", SUM(n) AS \"sum\" FROM {data_source}") });
    let right = async || {
        let broker = ns.druid_pods("broker").pop().ok_or("no broker")?;
        let (_, rows) = ns.call_druid(&broker, "/druid/v2/sql", Some(&query)).await.map_err(|it| it.to_string())?;
        let is_right =
            serde_json::from_str(&rows).ok() == Some(json!([{ "count": count, "sum": count * (count + 1) / 2 }]));
        if is_right { Ok(()) } else { Err(rows) }
    };
    wait_for_within(PATIENCE, &format!("{count} rows in {data_source}"), right).await;
    println!("{data_source} has its {count} rows");
}

async fn journey(ns: &Namespace) {
    ns.apply_yaml(&small_cluster()).await.unwrap();
    let druid = Resource::druid(ns, "analytics").await;
    reaches(&druid, "Succeeded").await;
    let mut events = Stream::open(ns).await.unwrap();
    events.sent = 0;
    events.send(200).await.unwrap();

    let quick = "topic: clicks\n          period: PT2S\n          startDelay: PT1S";
    ns.apply_yaml(&EXAMPLE.replace("topic: clicks", quick).replace("P10Y", "P100Y")).await.unwrap();
    let (orders, clicks) = (ingestion(ns, "orders").await, ingestion(ns, "clicks").await);
    let supervisor = format!("{OVERLORD}/supervisor/clicks");
    let (rules, compaction) = (format!("{RULES}/clicks"), format!("{COMPACTION}/clicks"));
    let first = reaches(&orders, "Succeeded").await;
    reaches(&clicks, "Succeeded").await;
    holds(ns, "orders", 3).await;
    holds(ns, "clicks", 200).await;
    assert_eq!(get(ns, &rules).await[1]["type"], "dropForever");
    assert_eq!(get(ns, &compaction).await["skipOffsetFromLatest"], "P1D");

    println!("Edits that Druid refuses");
    clicks.edit(io_config(json!({ "period": "soon" }))).await;
    let refused = reaches(&clicks, "Failed").await;
    assert_eq!(
        (&refused["decision"]["reason"], &condition(&refused, "Ready")["status"]),
        (&json!("Refused"), &json!("True"))
    );
    clicks
        .edit(with(io_config(json!({ "period": "PT2S" })), json!({ "ingestion": { "rules": [{ "type": "keep" }] } })))
        .await;
    assert_eq!(reaches(&clicks, "Failed").await["decision"]["rule"], "setting/refused");

    println!("Edits that it takes");
    let keep = json!([{ "type": "loadForever", "tieredReplicants": { "_default_tier": 1 } }]);
    let settings = json!({ "ingestion": { "rules": keep, "compaction": { "skipOffsetFromLatest": null, "taskPriority": 7, "unknown": 1 } } });
    clicks.edit(with(io_config(json!({ "period": "PT3S" })), settings)).await;
    orders.edit(io_config(json!({ "inputSource": { "data": r#"{"time": 1700000000000, "n": 4}"# } }))).await;
    events.send(100).await.unwrap();
    assert_ne!(reaches(&orders, "Succeeded").await["taskId"], first["taskId"]);
    reaches(&clicks, "Succeeded").await;
    assert_eq!(get(ns, &supervisor).await["spec"]["ioConfig"]["period"], "PT3S");
    assert_eq!(
        (&get(ns, &rules).await[0]["type"], &get(ns, &compaction).await["taskPriority"]),
        (&json!("loadForever"), &json!(7))
    );
    holds(ns, "orders", 4).await;
    holds(ns, "clicks", 300).await;

    println!("Suspending, and resuming");
    clicks.edit(json!({ "suspend": true })).await;
    reaches(&clicks, "Succeeded").await;
    assert_eq!(get(ns, &format!("{supervisor}/status")).await["payload"]["suspended"], true);
    events.send(100).await.unwrap();
    clicks.edit(json!({ "suspend": false, "ingestion": { "compaction": null } })).await;
    reaches(&clicks, "Succeeded").await;
    assert_eq!(get(ns, &compaction).await, Value::Null);
    holds(ns, "clicks", 400).await;

    println!("Restarting every pod");
    let submissions = async || clicks.events().await.iter().filter(|(_, note)| note.starts_with("Submitting")).count();
    let before = (submissions().await, get(ns, &format!("{supervisor}/history")).await);
    ns.clear_history();
    druid.edit(json!({ "forceRedeployToken": "1" })).await;
    events.send(100).await.unwrap();
    reaches(&druid, "Succeeded").await;
    assert_eq!(ns.deletions().len(), 4);
    events.send(100).await.unwrap();
    holds(ns, "clicks", 600).await;
    holds(ns, "orders", 4).await;
    clicks.wait_status("the stream to be ready", |status| condition(status, "Ready")["status"] == "True").await;
    assert_eq!((submissions().await, get(ns, &format!("{supervisor}/history")).await), before);
    assert_eq!(get(ns, &format!("{OVERLORD}/tasks?datasource=orders")).await.as_array().unwrap().len(), 2);

    println!("Deleting");
    tokio::join!(delete(&orders), delete(&clicks));
    assert_eq!(get(ns, &format!("{OVERLORD}/supervisor")).await, json!([]));
    assert_eq!(get(ns, &rules).await[0]["type"], "loadForever");
    holds(ns, "clicks", 600).await;
}
