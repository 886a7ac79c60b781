//! Logins, conflicts, edits by hand, failures, and a Druid that is away.

use rollbook_sandbox::{Reply, Sandbox};
use serde_json::json;

use super::*;
use crate::{
    chart,
    cli::{Desk, assert_has},
    druid::Cluster,
    harness::{self, Operator, namespace, own_namespace},
};

const ROW: &str = r#"{"time": 0, "n": 1}"#;

#[tokio::test]
async fn a_failure_or_a_conflict_is_named_and_a_deletion_outlasts_neither_druid_nor_its_refusal() {
    let ns = namespace("ingestion-faults").await;
    let desk = Desk::new(&ns).await;
    let rules = json!({ "ingestion": { "rules": [{ "type": "dropForever" }] } });
    let first = create(&ns, "first", with(stream("s/1"), rules.clone())).await;
    first.wait_rule("work/no-cluster").await;
    let cluster = Cluster::running(&ns, druid("")).await;
    ns.set_speed(10.0);
    desk.rollbook("wait druidingestion/first").exits(0).await;

    // Neither a rival nor a refused payload reaches the rules.
    ns.clear_history();
    let second = create(&ns, "second", with(stream("s/1"), io_config(json!({ "replicas": 2 })))).await;
    let unnamed = create(&ns, "refused", with(with(stream("t"), rules), io_config(json!({ "topic": 1 })))).await;
    let failing = create(&ns, "failing", batch("b", "no JSON")).await;
    second.wait_rule("work/rival").await;
    assert_has(unnamed.wait_rule("work/refused").await["message"].as_str().unwrap(), "lacks its topic");
    assert_has(&desk.rollbook("wait druidingestion/failing").exits(1).await, "has failed");
    assert_has(&desk.rollbook("status druidingestion/failing").exits(0).await, "change spec.forceRedeployToken");
    tokio::join!(delete(&second), delete(&unnamed));
    let mut sent = changes(&ns);
    sent.sort();
    assert_eq!(sent, ["supervisor", "task"]);

    let mut manifest = failing.get().await;
    manifest["spec"] = batch("b", ROW);
    desk.write(&[&manifest.to_string()]);
    assert_has(&desk.rollbook("plan -f m.yaml").exits(0).await, "Submitting the task failing_");
    failing.edit(batch("b", ROW)).await;
    desk.rollbook("wait -f m.yaml").exits(0).await;

    let path = format!("{RULES}/s%2F1");
    ns.call_druid_leader(&path, Some(&json!([]))).await.unwrap();
    ns.wait_for("the rules to be posted again", async || get(&ns, &path).await != json!([])).await;
    ns.clear_history();
    first.edit(with(stream("moved"), json!({ "ingestion": { "rules": null } }))).await;
    first.wait_phase("Succeeded").await;
    assert_eq!(changes(&ns), ["supervisor/s%2F1/terminate", "supervisor"]);

    let kept = create(&ns, "kept", stream("kept")).await;
    kept.wait_phase("Succeeded").await;
    let fault = ns.spoil_replies(MASTER, Reply::Status(401));
    first.api.delete("first", &Default::default()).await.unwrap();
    ns.wait_for("the deletion to wait", async || first.events().await.iter().any(|it| it.0 == "DeletionWaits")).await;
    assert_eq!(first.get().await["metadata"]["finalizers"], json!([FINALIZER]));
    fault.lift();
    wait_gone(&first).await;
    assert_eq!(get(&ns, &format!("{OVERLORD}/supervisor")).await, json!(["kept"]));

    ns.spoil_replies(MASTER, Reply::Hang);
    cluster.api.delete("d", &Default::default()).await.unwrap();
    tokio::join!(delete(&kept), delete(&failing));
}

#[tokio::test]
async fn a_login_comes_only_from_the_own_namespace_and_no_password_reaches_a_status_or_an_event() {
    let ns = namespace("ingestion-login").await;
    let login = "druid.auth.authenticatorChain=[\"basic\"]\ndruid.auth.authenticator.basic.type=basic\n\
        druid.auth.authenticator.basic.initialAdminPassword=correct-horse";
    Cluster::running(&ns, druid(login)).await;
    ns.set_speed(10.0);
    ns.create_secret("login", &[("OperatorUserName", "admin"), ("OperatorPassword", "correct-horse")]).await;
    let inline = io_config(json!({ "consumerProperties": { "sasl.jaas.config": "hunter2" } }));
    let resource = create(&ns, "s", with(stream("s"), inline)).await;
    assert_eq!(resource.wait_phase("Failed").await["reasonCode"], "CredentialsRefused");
    resource
        .edit(json!({ "auth": { "type": "basic-auth", "secretRef": { "name": "login", "namespace": "default" } } }))
        .await;
    assert_has(resource.wait_phase("Failed").await["reason"].as_str().unwrap(), "another namespace");
    resource.edit(json!({ "auth": { "secretRef": { "namespace": null } } })).await;
    resource.wait_phase("Succeeded").await;
    resource.edit(io_config(json!({ "period": "hunter2" }))).await;
    resource.wait_rule("work/refused").await;

    let told =
        format!("{} {:?} {}", resource.status().await, resource.events().await, Operator::shared().await.process.log());
    assert!(told.contains("withheld:") && !told.contains("hunter2") && !told.contains("correct-horse"), "{told}");
}

#[tokio::test]
async fn without_its_rights_the_operator_is_ready_and_names_them_and_starts_once_they_come() {
    let ns = own_namespace().await;
    let (sandbox, watched) = (Sandbox::shared(), [ns.name()]);
    let kubeconfig = chart::operator_kubeconfig(sandbox, ns.name(), &watched, &[]).await;
    let roles = ns.api::<k8s_openapi::api::rbac::v1::Role>();
    let name = format!("{}:rollbook", ns.name());
    let whole = json!(roles.get(&name).await.unwrap().rules).to_string();
    let grant = async |rules: &str| {
        let patch = kube::api::Patch::Merge(json!({ "rules": serde_json::from_str::<Value>(rules).unwrap() }));
        roles.patch(&name, &Default::default(), &patch).await.unwrap();
    };
    grant(&whole.replace("druidingestions", "nothing")).await;
    let operator = Operator::spawn(sandbox, &kubeconfig, &["--watch-namespace", ns.name()]);
    let ready_with = async |text: &str| {
        let says = async || match harness::get(operator.health, "/readyz").await {
            Ok((200, page)) if page.contains("druid: reconciling") && page.contains(text) => Ok(()),
            other => Err(other),
        };
        ns.wait_for(text, says).await;
    };
    ready_with("DruidIngestion: not served: no permission to list druidingestions.druid.apache.org").await;
    let resource = create(&ns, "s", stream("s")).await;
    grant(&whole).await;
    ready_with("DruidIngestion: reconciling").await;
    resource.wait_rule("work/no-cluster").await;
    assert_eq!(operator.process.log().matches("no permission").count(), 1);
}
