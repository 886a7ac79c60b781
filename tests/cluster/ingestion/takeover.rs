//! Taking ingestions over from the Go operator, and handing them back.

use std::{path::PathBuf, process::Command};

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::{Api, api::Patch};
use rollbook_sandbox::{Options, Process, Sandbox};
use serde_json::json;

use super::*;
use crate::{
    druid::Cluster,
    guide::Guide,
    harness::{self, Operator, crds, own_namespace},
};

const GUIDE: &str = include_str!("../../../docs/druid-ingestion.md");
const ROW: &str = r#"{"time": 0, "n": 1}"#;

#[tokio::test]
async fn a_status_of_the_go_operator_is_adopted_and_nothing_is_sent_until_a_person_says_so() {
    let ns = own_namespace().await;
    let operator = Operator::watching(&ns, &[]).await;
    Cluster::running(&ns, druid("")).await;
    ns.set_speed(10.0);
    drop(operator);

    let stored = json!({ "suspend": false, "auth": { "type": "", "secretRef": {} } });
    let as_go_would = async |name, spec: Value, path: &str| {
        let (resource, payload) =
            (create(&ns, name, with(stored.clone(), spec.clone())).await, &spec["ingestion"]["nativeSpec"]);
        let (_, reply) = ns.call_druid_leader(&format!("{OVERLORD}/{path}"), Some(payload)).await.unwrap();
        let reply: Value = serde_json::from_str(&reply).unwrap();
        let id = reply["task"].as_str().or(reply["id"].as_str()).unwrap();
        let status = json!({ "status": { "taskId": id, "currentIngestionSpec.json": payload.to_string(), "type": "DruidIngestionControllerCreateFail" } });
        resource.api.patch_status(name, &Default::default(), &Patch::Merge(status)).await.unwrap();
        resource
    };
    let old = as_go_would("old", batch("old", ROW), "task").await;
    ns.wait_for("the task to end", async || get(&ns, &format!("{OVERLORD}/tasks")).await[0]["status"] == "SUCCESS")
        .await;
    ns.purge_druid_tasks();
    let recent = as_go_would("recent", batch("recent", ROW), "task").await;
    let plain = as_go_would("plain", stream("plain"), "supervisor").await;
    let wishes = json!({ "suspend": true, "ingestion": { "rules": [{ "type": "dropForever" }] } });
    let wishful = as_go_would("wishful", with(stream("wishful"), wishes), "supervisor").await;
    let unrecorded = create(&ns, "unrecorded", batch("recent", ROW)).await;
    let (before, created) = (plain.status().await, unrecorded.get().await["metadata"]["creationTimestamp"].take());
    let later = async || {
        jiff::Timestamp::now().as_second() > created.as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_second()
    };
    ns.wait_for("the next second", later).await;

    ns.clear_history();
    let _operator = Operator::watching(&ns, &[]).await;
    recent.wait_phase("Succeeded").await;
    plain.wait_phase("Succeeded").await;
    old.wait_rule("work/purged").await;
    wishful.wait_rule("work/never-obeyed").await;
    unrecorded.wait_rule("work/status-never-stored").await;
    let after = plain.get().await;
    for field in ["taskId", "currentIngestionSpec.json"] {
        assert_eq!(after["status"][field], before[field]);
    }
    assert_eq!((&after["metadata"]["finalizers"], changes(&ns)), (&json!([FINALIZER]), vec![]));

    for resource in [&old, &unrecorded] {
        resource.annotate("rollbook.io/task-done", Some("true")).await;
        resource.wait_phase("Succeeded").await;
    }
    wishful.annotate("rollbook.io/accept-takeover", Some("true")).await;
    wishful.wait_phase("Succeeded").await;
    assert_eq!(changes(&ns), ["supervisor/wishful/suspend", "rules/wishful"]);
}

#[tokio::test]
#[ignore = "needs jq, ROLLBOOK_GO_DRUID_OPERATOR and ROLLBOOK_GO_DRUID_CRDS"]
async fn ingestions_go_from_the_go_operator_to_rollbook_and_back_with_no_new_submission() {
    let given = |name| {
        PathBuf::from(std::env::var_os(name).unwrap_or_else(|| panic!("set {name}; see docs/druid-ingestion.md")))
    };
    let definition = given("ROLLBOOK_GO_DRUID_CRDS").join("druid.apache.org_druidingestions.yaml");
    let definition: Value = serde_saphyr::from_str(&std::fs::read_to_string(definition).unwrap()).unwrap();
    let sandbox = Sandbox::start(Options::default()).unwrap();
    let others: Vec<_> = crds().split("---\n").filter(|it| !it.contains("name: druidingestions.")).collect();
    sandbox.apply_yaml(&format!("{}\n---\n{definition}", others.join("---\n"))).await.unwrap();
    let (ns, mut guide) = (sandbox.existing_namespace("default"), Guide::new(&sandbox, GUIDE));
    let operator = Operator::start(&sandbox, &[]).await;
    let router = with(node("router", 1), json!({ "runtime.properties": "druid.router.managementProxy.enabled=true" }));
    let cluster = Cluster::running(&ns, with(druid(""), json!({ "nodes": { "r": router } }))).await;
    assert!(harness::get(operator.health, "/readyz").await.unwrap().1.contains("its CRD is another operator's"));
    drop(operator);
    // The cluster's own takeover is another check's subject.
    cluster.annotate("druid.apache.org/ignored", Some("true")).await;
    ns.set_speed(10.0);

    // The sandbox has no DNS for the Service, and the router's stand-in takes a proxy's requests.
    let go = |run: &str| {
        let mut command = Command::new(given("ROLLBOOK_GO_DRUID_OPERATOR"));
        command
            .env("KUBECONFIG", sandbox.kubeconfig())
            .env("RECONCILE_WAIT", "1s")
            .env_remove("NO_PROXY")
            .env_remove("no_proxy");
        command.env("HTTP_PROXY", format!("http://{}:8400", ns.pod_ip("druid-d-r-0").unwrap()));
        command.args(["--metrics-bind-address=0", "--health-probe-bind-address=0"]);
        Process::spawn(&mut command, sandbox.dir().join(format!("go-{run}.log"))).unwrap()
    };
    let settings =
        json!({ "ingestion": { "rules": [{ "type": "loadForever" }], "compaction": { "taskPriority": 7 } } });
    let big = io_config(json!({ "big": 9_007_199_254_740_993_u64, "tiny": 0.1, "text": "<é>" }));
    let as_text = json!({ "ingestion": { "nativeSpec": null, "spec": format!("{:#}", stream("text")["ingestion"]["nativeSpec"]) } });
    let mut text = with(stream("text"), as_text);
    text["ingestion"].as_object_mut().unwrap().remove("nativeSpec");
    let password = |word| io_config(json!({ "consumerProperties": { "ssl.key.password": word } }));
    let all = [
        create(&ns, "task", batch("task", ROW)).await,
        create(&ns, "settings", with(stream("settings"), settings)).await,
        create(&ns, "password", with(stream("password"), password("first"))).await,
        create(&ns, "big", with(stream("big"), big)).await,
        create(&ns, "text", text).await,
    ];
    let process = go("first");
    for resource in &all {
        let guarded = async || {
            (resource.get().await["metadata"]["finalizers"] == json!([FINALIZER]))
                .then_some(())
                .ok_or_else(|| process.log())
        };
        ns.wait_for("the Go operator to submit", guarded).await;
    }
    drop(process);
    println!("The Go operator sent {:?}", changes(&ns));

    guide.follow("kubectl replace -f crds/druidingestions");
    let operator = Operator::start(&sandbox, &[]).await;
    guide.follow("kubectl wait druidingestions");
    assert_eq!(changes(&ns), [""; 0]);
    all[0].edit(io_config(json!({ "inputSource": { "data": r#"{"time": 0, "n": 2}"# } }))).await;
    all[2].edit(password("second")).await;
    let new = create(&ns, "new", batch("new", ROW)).await;
    for resource in [&all[0], &all[2], &new] {
        assert!(
            !resource
                .wait_status("success", |it| it["deploymentLifecycle"]["phase"] == "Succeeded")
                .await
                .to_string()
                .contains("second")
        );
    }
    assert_eq!(changes(&ns).len(), 3);
    drop(operator);

    let early = go("early");
    ns.wait_for("it to stop at the withheld copy", async || early.log().contains("invalid character 'w'")).await;
    drop(early);
    guide.follow("withheld:");
    let definitions = Api::<CustomResourceDefinition>::all(sandbox.client());
    let mut back: CustomResourceDefinition = serde_json::from_value(definition).unwrap();
    let name = back.metadata.name.clone().unwrap();
    back.metadata.resource_version = definitions.get(&name).await.unwrap().metadata.resource_version;
    definitions.replace(&name, &Default::default(), &back).await.unwrap();
    let _process = go("last");
    // It has one worker, so once a new resource is through, so are those that it found at its start.
    let last = create(&ns, "last", stream("last")).await;
    ns.wait_for("its next submission", async || last.get().await["metadata"]["finalizers"] == json!([FINALIZER])).await;
    delete(&all[2]).await;
    assert_eq!(changes(&ns), ["supervisor", "supervisor/password/shutdown"]);
}
