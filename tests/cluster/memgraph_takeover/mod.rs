//! Taking a running cluster over from Memgraph's own operator. That operator is not run: [`Go`] does what its source says.

mod go;

use std::{collections::BTreeMap, process::Output};

use go::{Build, EARLY, NEWEST};
use k8s_openapi::api::{
    apps::v1::{ControllerRevision, StatefulSet},
    core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Service},
};
use kube::{
    ResourceExt,
    api::{Patch, PatchParams},
};
use rollbook_sandbox::{Namespace, Options, Sandbox};
use serde_json::{Value, json};

use crate::{
    cli::{Desk, assert_has},
    guide::{self, Guide},
    harness::{Operator, condition, own_namespace},
    memgraph::{Cluster, spec},
    memgraph_kinds::create,
};

const GUIDE: &str = include_str!("../../../docs/memgraph-migration.md");
const PASSWORD: &str = "go-made-this";
const HASH: &str = "bcrypt:$2a$04$abcdefghijklmnopqrstuu.cBuGjq4DRZ/A93FdkUAZrErW0.71yO";
const ACCEPT: &str = "rollbook.io/accept-takeover";
const PAUSED: &str = "rollbook.io/paused";

struct Go<'a> {
    cluster: &'a Cluster<'a>,
    ns: &'a Namespace,
    build: Build,
}

impl Go<'_> {
    /// The part of a pass that applies the objects for `spec`.
    async fn apply(&self, spec: &Value) {
        let resource = self.cluster.get().await;
        let owner = json!({
            "apiVersion": resource["apiVersion"], "kind": resource["kind"], "name": "g", "uid": resource["metadata"]["uid"],
            "controller": true, "blockOwnerDeletion": true,
        });
        for mut object in go::objects(self.build, self.ns.name(), spec) {
            object["metadata"]["ownerReferences"] = json!([owner]);
            let text = |pointer| object.pointer(pointer).unwrap().as_str().unwrap();
            let api = self.ns.dynamic(text("/apiVersion"), text("/kind")).await.unwrap();
            let params = PatchParams::apply("memgraph-operator").force();
            api.patch(text("/metadata/name"), &params, &Patch::Apply(&object)).await.unwrap();
        }
        let is_observed =
            |set: &StatefulSet| set.status.as_ref().unwrap().observed_generation == set.metadata.generation;
        let sets = self.ns.api::<StatefulSet>();
        self.ns
            .wait_for("the revisions", async || sets.list(&Default::default()).await.unwrap().iter().all(is_observed))
            .await;
    }

    async fn run(&self, pod: &str, statement: &str) {
        let try_once = async || {
            let address = format!("bolt://{}:7687", self.ns.pod_ip(pod).ok_or("no address".to_owned())?);
            let run = async {
                let mut rows = neo4rs::Graph::new(address, "", "")?.execute(statement).await?;
                while rows.next().await?.is_some() {}
                anyhow::Ok(())
            };
            run.await.map_err(|error| error.to_string())
        };
        self.ns.wait_for(statement, try_once).await;
    }

    /// Starts and registers a cluster of two instances, and writes its status.
    async fn bootstrap(&self, spec: &Value) {
        self.ns.create_licence().await;
        if self.build.system_user {
            self.ns.create_secret("g-system-user", &[("password", PASSWORD)]).await;
            self.ns.create_secret("g-system-user-hash", &[("hash", HASH)]).await;
        }
        self.apply(spec).await;
        wait_ready(self.ns, 5).await;
        let (services, exposed) = (self.ns.api::<Service>(), spec["externalAccess"].is_object());
        for name in ["coordinator", "data-0", "data-1"].iter().filter(|_| exposed) {
            let status =
                json!({ "status": { "loadBalancer": { "ingress": [{ "hostname": format!("{name}.test") }] } } });
            let service = format!("g-{name}-external");
            services.patch_status(&service, &PatchParams::default(), &Patch::Merge(status)).await.unwrap();
        }
        let config = |role: &str, ordinal: u32, peers: &str, port: u16| {
            let host = format!("g-{role}-{ordinal}.g-{role}.{}.svc.cluster.local", self.ns.name());
            let dialled = match role {
                _ if !exposed => host.clone(),
                "data" => format!("data-{ordinal}.test"),
                _ => "coordinator.test".into(),
            };
            json!({ "bolt_server": format!("{dialled}:7687"), "management_server": format!("{host}:10000"), peers: format!("{host}:{port}") })
        };
        let coordinators = (0..3).map(|ordinal| {
            let (id, config) =
                (ordinal + self.build.first_id, config("coordinator", ordinal, "coordinator_server", 12000));
            format!("ADD COORDINATOR {id} WITH CONFIG {config}")
        });
        let instances = (0..2).map(|ordinal| {
            format!(
                "REGISTER INSTANCE instance_{ordinal} WITH CONFIG {}",
                config("data", ordinal, "replication_server", 20000)
            )
        });
        for statement in coordinators.chain(instances).chain(["SET INSTANCE instance_0 TO MAIN".into()]) {
            self.run("g-coordinator-0", &statement).await;
        }
        self.report().await;
    }

    async fn report(&self) {
        let conditions = ["Ready", "Converged", "Updated", "LicenseApplied"].map(|type_| {
            json!({ "type": type_, "status": "True", "reason": "Reconciled", "message": "", "observedGeneration": 1, "lastTransitionTime": "2026-01-01T00:00:00Z" })
        });
        let status = json!({ "status": { "main": "instance_0", "coordinators": 3, "dataInstances": 2, "conditions": conditions } });
        let params = PatchParams { field_manager: Some("manager".into()), ..PatchParams::default() };
        self.cluster.api.patch_status("g", &params, &Patch::Merge(status)).await.unwrap();
    }
}

async fn wait_ready(ns: &Namespace, pods: i32) {
    let ready = async || {
        let sets = ns.api::<StatefulSet>().list(&Default::default()).await.unwrap();
        sets.iter().filter_map(|set| set.status.as_ref()?.ready_replicas).sum::<i32>() == pods
    };
    ns.wait_for("the pods to be ready", ready).await;
}

/// The uid of each pod, claim and revision.
async fn identities(ns: &Namespace) -> BTreeMap<String, String> {
    fn of(objects: impl IntoIterator<Item = impl ResourceExt>) -> impl Iterator<Item = (String, String)> {
        objects.into_iter().map(|object| (object.name_any(), object.uid().unwrap()))
    }
    let all = Default::default();
    let pods = of(ns.api::<Pod>().list(&all).await.unwrap());
    let claims = of(ns.api::<PersistentVolumeClaim>().list(&all).await.unwrap());
    pods.chain(claims).chain(of(ns.api::<ControllerRevision>().list(&all).await.unwrap())).collect()
}

async fn patch_data(ns: &Namespace, spec: Value) {
    let params = PatchParams { field_manager: Some("kubectl-edit".into()), ..PatchParams::default() };
    ns.api::<StatefulSet>().patch("g-data", &params, &Patch::Strategic(json!({ "spec": spec }))).await.unwrap();
}

fn with_variable(variable: Value) -> Value {
    json!({ "template": { "spec": { "containers": [{ "name": "memgraph", "env": [variable] }] } } })
}

async fn wait_held(cluster: &Cluster<'_>, words: &str) {
    let says = |status: &Value| {
        let converged = condition(status, "Converged");
        converged["reason"] == "TakeoverDiffers" && converged["message"].as_str().unwrap().contains(words)
    };
    cluster.wait_status(&format!("a hold that says {words:?}"), |it| says(it) || !cluster.deleted().is_empty()).await;
    assert_eq!(cluster.deleted(), [""; 0]);
}

/// Runs a line of the guide, with its two variables set.
fn shell(sandbox: &Sandbox, line: &str) -> Output {
    assert!(GUIDE.contains(line), "the guide does not say: {line}");
    guide::shell(sandbox, &format!("KIND=memgraphdbcluster NAME=g\n{line}"))
}

fn follow_guide(sandbox: &Sandbox, line: &str) -> String {
    let output = shell(sandbox, line);
    assert!(output.status.success(), "{line}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[tokio::test]
async fn following_the_migration_guide_there_and_back_restarts_no_pod_and_a_later_change_rolls() {
    const REHEARSE: &str = "rollbook plan --takeover $KIND/$NAME";
    const REPLACE: &str = "kubectl replace -f crds/${KIND}s.memgraph.com.yaml";
    const PUT_BACK: &str = "grep -v '^  resourceVersion:' old-crd.yaml | kubectl replace -f -";
    let sandbox = Sandbox::start(Options::default()).unwrap();
    let ns = sandbox.existing_namespace("default");
    ns.set_speed(3.0);
    Guide::new(&sandbox, GUIDE);
    sandbox.apply_yaml(include_str!("../../fixtures/memgraph/go-crd.yaml")).await.unwrap();
    let mut spec = spec(2, "3.15.0");
    spec["flags"] = json!({ "data": { "memory-limit": "900" } });
    spec["externalAccess"] = json!({ "type": "LoadBalancer" });
    spec["extraEnv"] = json!({ "data": [{ "name": "TEAM", "value": "graphs" }] });
    spec["labels"] = json!({ "data": { "podLabels": { "team": "a" }, "serviceLabels": { "team": "a" } } });
    let cluster = create(&ns, "MemgraphDBCluster", spec.clone()).await;
    let go = Go { cluster: &cluster, ns: &ns, build: NEWEST };
    go.bootstrap(&spec).await;
    // From here on only the system user lets an operator in.
    go.run("g-data-0", "CREATE USER app IDENTIFIED BY 'secret'").await;
    // A setting changes the Go operator's template, and it leaves the pods on the old one.
    spec["flags"]["coordinators"] = json!({ "enabled_reads_on_main": "true" });
    cluster.edit(spec.clone()).await;
    go.apply(&spec).await;
    let (before, writer) = (identities(&ns).await, ns.writer(Some(("app", "secret"))));

    follow_guide(&sandbox, "kubectl apply -f examples/memgraph-crd-guard.yaml");
    let trial = "kubectl delete crd ${KIND}s.memgraph.com --dry-run=server";
    let refused = async || String::from_utf8_lossy(&shell(&sandbox, trial).stderr).contains("would delete every");
    ns.wait_for("the guard to refuse a deletion", refused).await;
    let rehearsal = follow_guide(&sandbox, REHEARSE);
    ["Taken over", "0 of 5 pods", "ids start at 0", "g-system-user"].iter().for_each(|it| assert_has(&rehearsal, it));
    follow_guide(&sandbox, "kubectl get crd ${KIND}s.memgraph.com -o yaml > old-crd.yaml");
    follow_guide(&sandbox, REPLACE);
    let operator = Operator::start(&sandbox, &[]).await;
    follow_guide(&sandbox, "rollbook wait $KIND/$NAME");
    let status = cluster.settle().await;
    assert_eq!(identities(&ns).await, before);
    assert_eq!(status["inherited"], json!({ "firstCoordinatorId": 0, "systemUser": true }));
    assert_eq!((&status["main"], condition(&status, "LicenseApplied")), (&json!("instance_0"), &Value::Null));

    assert_eq!(status["externalAccess"]["data"][1], json!({ "name": "instance_1", "address": "data-1.test:7687" }));

    // Changes that need no new template keep the Go operator's.
    (spec["coordinators"], spec["flags"]["data"]["log-level"]) = (5.into(), "DEBUG".into());
    spec["labels"]["data"]["serviceLabels"] = Value::Null;
    cluster.edit(spec.clone()).await;
    cluster.settle().await;
    assert!(!ns.api::<Service>().get("g-data").await.unwrap().labels().contains_key("team"));
    let grown = identities(&ns).await;
    assert!(
        before.iter().all(|(name, uid)| grown.get(name) == Some(uid)) && grown.len() == before.len() + 4,
        "{grown:?}"
    );
    assert_eq!(Vec::from_iter(ns.raft_members().into_keys()), [0, 1, 2, 3, 4]);
    let planned = |spec: &Value| {
        let manifest = json!({ "apiVersion": "memgraph.com/v1alpha1", "kind": "MemgraphDBCluster", "metadata": { "name": "g" }, "spec": spec });
        std::fs::write(sandbox.dir().join("m.yaml"), manifest.to_string()).unwrap();
        let plan: Value =
            serde_json::from_slice(&guide::shell(&sandbox, "rollbook plan -f m.yaml -o json").stdout).unwrap();
        plan["restarts"].as_array().unwrap().len()
    };
    let mut with_flag = spec.clone();
    with_flag["flags"]["data"]["memory-limit"] = "1".into();
    assert_eq!([planned(&spec), planned(&with_flag)], [0, 2]);

    drop(operator);
    for line in [
        "kubectl delete poddisruptionbudget $NAME-data $NAME-coordinator $NAME-fit",
        "kubectl delete service $NAME-main",
        PUT_BACK,
        r#"kubectl patch $KIND $NAME --subresource=status --type merge -p '{"status":{"conditions":null}}'"#,
    ] {
        follow_guide(&sandbox, line);
    }
    go.apply(&spec).await;
    go.report().await;
    assert_eq!(identities(&ns).await, grown, "the way back has made a revision");

    // A second takeover, after somebody has edited the flags.
    let edit_flags = async |from: &str, to: &str| {
        let maps = ns.api::<ConfigMap>();
        let file = maps.get("g-data-flags").await.unwrap().data.unwrap()["memgraph.flags"].replace(from, to);
        let params = PatchParams { field_manager: Some("kubectl-edit".into()), ..PatchParams::default() };
        maps.patch("g-data-flags", &params, &Patch::Merge(json!({ "data": { "memgraph.flags": file } })))
            .await
            .unwrap();
    };
    edit_flags("=900", "=800").await;
    assert_has(&follow_guide(&sandbox, REHEARSE), "these flags differ: memory_limit");
    follow_guide(&sandbox, REPLACE);
    let operator = Operator::start(&sandbox, &[]).await;
    wait_held(&cluster, "these flags differ: memory_limit").await;
    edit_flags("=800", "=900").await;
    cluster.settle().await;

    // So is a later edit of the template that was kept, since the operator has no copy to put back.
    patch_data(&ns, with_variable(json!({ "name": "TEAM", "value": "other" }))).await;
    wait_held(&cluster, "env[TEAM].value differs").await;
    patch_data(&ns, with_variable(json!({ "name": "TEAM", "value": "graphs" }))).await;
    cluster.settle().await;
    assert_eq!(cluster.deleted(), [""; 0]);

    // The first new template is rollbook's whole, with the ids and the system user that the cluster had.
    let members = ns.raft_members();
    (spec["image"]["tag"], spec["switchover"]) = ("3.15.1".into(), true.into());
    (spec["extraEnv"], spec["labels"]) = Default::default();
    cluster.edit(spec.clone()).await;
    cluster.settle().await;
    assert_eq!((cluster.deleted().len(), ns.raft_members(), ns.failovers()), (7, members, 0));
    cluster.assert_one_at_a_time();
    let data = async || ns.api::<StatefulSet>().get("g-data").await.unwrap();
    let template = json!(data().await.spec.unwrap().template).to_string();
    assert!(!["TEAM", "team", "memgraph.com/"].iter().any(|gone| template.contains(gone)), "{template}");
    let (written, records) = (writer.stop().await.acknowledged, ns.records());
    assert!(!written.is_empty() && written.iter().all(|record| records.contains(record)));
    assert!(!cluster.statements().iter().any(|it| it.starts_with("UPDATE CONFIG")), "an address has changed");

    // Back again, the template has fields of both operators. A third takeover must remove none of its own.
    drop(operator);
    follow_guide(&sandbox, PUT_BACK);
    go.apply(&spec).await;
    go.report().await;
    let mixed = data().await.spec.unwrap().template;
    follow_guide(&sandbox, REPLACE);
    follow_guide(&sandbox, "kubectl annotate $KIND $NAME rollbook.io/accept-takeover=true");
    let _operator = Operator::start(&sandbox, &[]).await;
    let is_applied = |set: StatefulSet| {
        set.labels()["app.kubernetes.io/managed-by"] == "rollbook"
            && set.annotations()["rollbook.io/applied"] != "adopted"
    };
    ns.wait_for("the StatefulSet to be applied", async || is_applied(data().await)).await;
    assert_eq!(data().await.spec.unwrap().template, mixed);

    go.apply(&spec).await;
    cluster.wait_reason("Converged", "AnotherOperator").await;
}

#[tokio::test]
async fn a_cluster_that_differs_is_held_until_a_person_decides_and_then_rolls_as_rehearsed() {
    let ns = own_namespace().await;
    let desk = Desk::new(&ns).await;
    let mut spec = spec(2, "3.12.0");
    spec["storage"] = json!({ "retentionPolicy": "Delete" });
    let cluster = create(&ns, "MemgraphCluster", spec.clone()).await;
    Go { cluster: &cluster, ns: &ns, build: EARLY }.bootstrap(&spec).await;
    let records = ns.write_records(5).await;
    patch_data(&ns, with_variable(json!({ "name": "DEBUGGING", "value": "hunter2" }))).await;
    patch_data(&ns, json!({ "replicas": 3 })).await;
    wait_ready(&ns, 6).await;
    let before = identities(&ns).await;
    ns.clear_history();

    let rehearse = async |code| desk.rollbook("plan --takeover mgc/g --gate -o json").json(code).await;
    let held = rehearse(6).await;
    let [hold] = &held["holds"].as_array().unwrap()[..] else { panic!("{held}") };
    for words in ["it has 3 replicas and the spec has 2", "DEBUGGING", "has not reached g-data-0, g-data-1"] {
        assert_has(hold["difference"].as_str().unwrap(), words);
    }
    assert!(!held.to_string().contains("hunter2"));

    cluster.annotate(PAUSED, Some("true")).await;
    cluster.annotate(ACCEPT, Some("true")).await;
    let _operator = Operator::watching(&ns, &[]).await;
    cluster.wait_reason("Converged", "Paused").await;
    let services = ns.api::<Service>().list(&Default::default()).await.unwrap();
    assert!(services.iter().all(|service| service.labels()["app.kubernetes.io/managed-by"] == "memgraph-operator"));

    // Consent to a restart is not consent to a deletion.
    cluster.annotate(PAUSED, None).await;
    wait_held(&cluster, "would remove pods of g-data").await;
    cluster.annotate(ACCEPT, None).await;
    cluster.edit(json!({ "dataInstances": 3 })).await;
    wait_held(&cluster, "What runs differs from the spec: g-data").await;
    assert_eq!((identities(&ns).await, cluster.statements()), (before.clone(), Vec::new()));
    assert_eq!(condition(&cluster.status().await, "Ready")["status"], "True");

    cluster.annotate(PAUSED, Some("true")).await;
    cluster.annotate(ACCEPT, Some("true")).await;
    let announced = rehearse(0).await["restarts"].take();
    assert_eq!(announced, json!(["g-data-2", "g-data-1", "g-data-0"]));
    cluster.annotate(PAUSED, None).await;
    cluster.settle().await;
    let mut restarted = Vec::from_iter(ns.deletions().into_iter().map(|deletion| deletion.pod));
    // The replica that has just joined may lag, and go second.
    restarted[..2].sort_by(|a, b| b.cmp(a));
    assert_eq!(json!(restarted), announced);
    cluster.assert_one_at_a_time();
    let after = identities(&ns).await;
    let mut stays = before.iter().filter(|(name, _)| !name.starts_with("g-data"));
    assert!(stays.all(|(name, uid)| after.get(name) == Some(uid)), "{before:?} {after:?}");
    assert!(after.contains_key("log-storage-g-data-0") && records.iter().all(|record| ns.records().contains(record)));
}
