//! The verbs for a person on call, always with no more than the Role of their guide.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::{Path, PathBuf},
    process::Command,
};

use k8s_openapi::api::authorization::v1::SubjectAccessReview;
use kube::Api;
use rollbook_sandbox::{Namespace, Sandbox, wait_for};
use serde_json::{Value, json};

use crate::{
    chart,
    cli::{Desk, assert_has, broker, graph},
    guide::Guide,
    harness::{Resource, condition, namespace, own_namespace, rollbook},
    memgraph::{self, Cluster, NEW_DIALECT},
};

const ROLE: &str = include_str!("../../examples/on-call.yaml");

async fn bind(ns: &Namespace, binding: &str, account: &str, (kind, role): (&str, &str)) {
    let binding = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": binding,
        "metadata": { "name": format!("{}-{account}", ns.name()) },
        "roleRef": { "apiGroup": "rbac.authorization.k8s.io", "kind": kind, "name": role },
        "subjects": [{ "kind": "ServiceAccount", "name": account, "namespace": ns.name() }],
    });
    ns.apply_yaml(&binding.to_string()).await.unwrap();
}

async fn may(ns: &Namespace, account: &str, right: Value) -> bool {
    let user = format!("system:serviceaccount:{}:{account}", ns.name());
    let review = json!({ "spec": { "user": user, "resourceAttributes": right } });
    let review: SubjectAccessReview = serde_json::from_value(review).unwrap();
    Api::all(Sandbox::shared().client()).create(&Default::default(), &review).await.unwrap().status.unwrap().allowed
}

/// A kubeconfig for this namespace, with the first `rules` rules of the guide's Role.
async fn person(ns: &Namespace, rules: usize) -> PathBuf {
    let mut role: Value = serde_saphyr::from_str(ROLE).unwrap();
    role["rules"].as_array_mut().unwrap().truncate(rules);
    for object in [&role.to_string(), "{apiVersion: v1, kind: ServiceAccount, metadata: {name: person}}"] {
        ns.apply_yaml(object).await.unwrap();
    }
    bind(ns, "RoleBinding", "person", ("Role", "rollbook-on-call")).await;
    let right = json!({ "verb": "get", "group": "druid.apache.org", "resource": "druids", "namespace": ns.name() });
    wait_for("the Role to take effect", async || may(ns, "person", right.clone()).await).await;
    let path = Sandbox::shared().kubeconfig_for_service_account(ns.name(), "person").await.unwrap();
    let mut config: Value = serde_saphyr::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
    config["contexts"][0]["context"]["namespace"] = json!(ns.name());
    std::fs::write(&path, config.to_string()).unwrap();
    path
}

/// The names and the contents of an archive's files, as the system's tar reads them.
fn unpacked(archive: &Path) -> String {
    let output = Command::new("tar").arg("-xvzOf").arg(archive).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8([output.stderr, output.stdout].concat()).unwrap()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn the_guide_takes_a_person_through_a_night() {
    let ns = namespace("night").await;
    let (desk, me, sandbox) = (Desk::new(&ns).await, person(&ns, usize::MAX).await, Sandbox::shared());
    let mut guide = Guide::as_user(sandbox, include_str!("../../docs/on-call.md"), &me);
    let run = |args: &str| desk.rollbook_with(&me, args);
    ns.create_licence().await;
    ns.apply_yaml(&graph(memgraph::spec(3, NEW_DIALECT)).replace(r#""g""#, r#""graph""#)).await.unwrap();
    let cluster = Cluster(Resource::memgraph(&ns, "graph").await);
    cluster.settle().await;
    ns.clear_history();

    assert_has(&guide.follow("status --all"), "memgraphcluster/graph  True   1        Succeeded");
    assert_eq!(guide.attempt("status -A").status.code(), Some(5), "a list that is incomplete is no success");
    let roles = chart::template(ns.name(), &["--show-only=templates/user-roles.yaml"]).unwrap();
    sandbox.apply_yaml(&roles).await.unwrap();
    bind(&ns, "ClusterRoleBinding", "person", ("ClusterRole", &format!("{}:rollbook:view", ns.name()))).await;
    wait_for("the right to list", async || {
        may(&ns, "person", json!({ "verb": "list", "group": "memgraph.com", "resource": "memgraphclusters" })).await
    })
    .await;
    let everywhere = guide.follow("status -A");
    assert!(everywhere.lines().any(|line| line.starts_with(ns.name()) && line.contains("/graph ")), "{everywhere}");

    let writer = ns.writer(None);
    let demotions = || cluster.statements().iter().filter(|text| text.starts_with("DEMOTE")).count();
    assert_has(&guide.follow("--to graph-data-2"), "The MAIN is now graph-data-2, in place of graph-data-0");
    assert_has(&guide.follow("--to graph-data-2"), "is the MAIN already");
    assert_has(&guide.follow("switchover mgc/graph\n"), "has just moved");
    assert_has(
        &run("switchover mgc/graph --to graph-coordinator-0").exits(2).await,
        "one of graph-data-0, graph-data-1",
    );
    assert_eq!(demotions(), 1);

    let idle = ns.wait_for("a transaction to begin", async || ns.open_transaction("graph-data-2")).await;
    let undone = run("switchover mgc/graph --to graph-data-0").exits(1).await;
    assert_has(&undone, "graph-data-2 is still the MAIN");
    assert_has(&undone, "open transaction");
    drop(idle);
    let before = writer.acknowledged().len();
    ns.wait_for("writes to go on", async || writer.acknowledged().len() > before + 1).await;
    let (acknowledged, records) = (writer.acknowledged(), ns.records());
    assert!(acknowledged.iter().all(|record| records.contains(record)), "an acknowledged write is lost");
    drop(writer);
    assert_eq!((cluster.deleted().len(), ns.failovers(), demotions()), (0, 0, 2));

    cluster.annotate("rollbook.io/supervised", Some("true")).await;
    assert_has(&guide.follow("rollbook pause"), "Paused.");
    assert_eq!(run("pause mgc/graph -o json").json(0).await["changed"], false);
    assert_has(&run("switchover mgc/graph").exits(1).await, "The cluster is paused");
    assert_has(&guide.follow("rollbook restart"), "It is paused, so nothing restarts");
    cluster.wait_reason("Updated", "Paused").await;
    assert_has(&guide.follow("rollbook restart"), "no other was begun");
    assert_has(&run("approve mgc/graph").exits(1).await, "Nothing awaits approval");
    assert!(cluster.deleted().is_empty());

    assert_has(&guide.follow("rollbook resume"), "Rollout 2 goes on");
    let status = cluster.wait_status("the MAIN's turn", |status| status["awaitingApproval"].is_object()).await;
    let step = status["awaitingApproval"]["step"].as_str().unwrap();
    let seen = guide.follow("rollbook history");
    assert_has(&seen, &format!("rollbook approve memgraphcluster/graph -n {} --step {step}", ns.name()));
    assert_has(&seen, "2        2           ManualRollout  InProgress");
    run("wait mgc/graph --fail-fast --timeout 0").exits(3).await;
    assert_has(&run("switchover mgc/graph").exits(1).await, "A roll has to end first");
    assert_has(&run("approve mgc/graph --step graph-data-earlier").exits(4).await, "Nothing was approved");
    assert_eq!(cluster.deleted().len(), 2);
    assert_has(&guide.follow("rollbook approve"), &format!("Approved the step {step}"));
    assert_has(&run(&format!("approve mgc/graph --step {step}")).exits(0).await, "already approved");
    run("wait mgc/graph --fail-fast").exits(0).await;
    assert_has(&guide.follow("rollbook wait"), "rollout 2 succeeded");
    assert_eq!(
        (cluster.deleted().len(), demotions()),
        (6, 2),
        "each pod restarts once, and a spent request stays spent"
    );
    cluster.assert_one_at_a_time();

    cluster.set_tag("3.10.0").await;
    assert_has(
        &run("wait mgc/graph --fail-fast").exits(1).await,
        "cannot succeed without a new spec: The image is a downgrade",
    );
    run("wait mgc/graph --timeout 0").exits(3).await;
    let history = run("history mgc/graph -o json").json(0).await;
    let triggers: Vec<_> = history["rollouts"].as_array().unwrap().iter().map(|it| &it["trigger"]).collect();
    assert_eq!(triggers, ["ImageChange", "ManualRollout", "SpecChange"]);

    let said = guide.follow("rollbook report");
    assert_eq!(said.matches("Left out").count(), 1, "the Role lacks only the operator's namespace: {said}");
    let archive = said.split([' ', ',']).find(|word| word.ends_with(".tar.gz")).unwrap();
    let report = unpacked(&sandbox.dir().join(archive));
    for part in [
        "objects/statefulsets.yaml",
        "roll/downgrade-held",
        "Demoting the fenced MAIN",
        "the operator''s pods",
        "kubernetes: v1.",
    ] {
        assert_has(&report, part);
    }
    assert_eq!(guide.not_followed(), [""; 0]);
}

#[tokio::test]
async fn a_report_of_a_running_druid_holds_no_password_and_a_restart_spares_its_manifest() {
    let ns = namespace("report").await;
    let (desk, me) = (Desk::new(&ns).await, person(&ns, usize::MAX).await);
    let run = |args: &str| desk.rollbook_with(&me, args);
    let planted = json!({
        "forceRedeployToken": "from-git",
        "common.runtime.properties": "druid.zk.service.host=zookeeper\ndruid.metadata.storage.connector.password=PLANT-common\n",
        "jvm.options": "-Dtrust=PLANT-jvm",
        "env": [{ "name": "PLAIN", "value": "PLANT-env" }],
        "podAnnotations": { "note": "PLANT-annotation" },
        "podLabels": { "note": "PLANT-label" },
        "deepStorage": { "type": "default", "spec": { "properties": "druid.s3.secretKey=PLANT-storage" } },
        "additionalContainer": [{ "containerName": "side", "image": "busybox:1", "command": ["run"], "args": ["PLANT-argument"] }],
        "extraCommonConfig": [{ "name": "extra", "namespace": ns.name() }],
        "nodes": { "b": { "runtime.properties": "druid.broker.key=PLANT-node" } },
    });
    desk.write(&[&broker("36.0.0", planted), &crate::cli::config_map("a=PLANT-extra")]);
    desk.apply("").await;
    let druid = Resource::druid(&ns, "d").await;
    druid.wait_phase("Succeeded").await;
    assert!(druid.get().await["metadata"]["annotations"].to_string().contains("PLANT-env"));

    let folder = tempfile::tempdir().unwrap();
    let archive = folder.path().join("report.tar.gz");
    let command = format!("report druid/d --logs -o json --file {}", archive.display());
    let said = run(&command).json(0).await;
    let report = unpacked(&archive);
    assert!(!report.contains("PLANT"), "{report}");
    let digest = druid.status().await["rulesDigest"].take();
    for part in ["name: PLAIN", "extra.properties: (withheld)", "busybox:1", "pods/log", digest.as_str().unwrap()] {
        assert_has(&report, part);
    }
    assert_has(&said["unread"].to_string(), "pods/log");
    assert_has(&run(&command).exits(2).await, "name another --file");

    assert_has(&run("restart druid/d").exits(1).await, "kubectl-client-side-apply has set spec.forceRedeployToken");
    let restarted = run("restart druid/d --force -o json").json(0).await;
    assert_has(&restarted["warnings"].to_string(), "restarts everything again");
    let waited = run(&format!("wait druid/d -o json --generation {}", restarted["generation"])).json(0).await;
    assert_eq!((&waited["rollout"]["trigger"], &waited["generation"]), (&json!("ManualRollout"), &json!(2)));
    assert_eq!(condition(&druid.status().await, "Ready")["status"], "True");
    assert_has(&run("approve druid/d").exits(2).await, "a Druid has no approvals");
    assert_has(&run("switchover druid/d").exits(2).await, "a Druid has no MAIN");
}

#[tokio::test]
async fn without_an_operator_each_verb_says_so_and_no_request_is_left_behind() {
    let ns = own_namespace().await;
    let (desk, me) = (Desk::new(&ns).await, person(&ns, 2).await);
    let run = |args: &str| desk.rollbook_with(&me, args);
    assert_has(&run("pause mgc/g").exits(5).await, "there is no memgraphcluster/g");
    let cluster = Cluster::create(&ns, memgraph::spec(2, NEW_DIALECT)).await;
    for (verb, code) in [
        ("pause", 0),
        ("resume", 0),
        ("approve", 1),
        ("restart", 0),
        ("restart", 0),
        ("switchover", 1),
        ("history", 0),
        ("report", 0),
    ] {
        assert_has(&run(&format!("{verb} mgc/g")).exits(code).await, "No rollbook operator has seen it");
    }
    assert_has(&desk.rollbook("pause mgc/g").exits(5).await, "cannot patch");
    assert_eq!(cluster.get().await["metadata"]["generation"], 2);

    // The status of an operator that has since stopped.
    let member = |name, role| json!({ "name": name, "facts": { "set": "data", "wanted": "declared", "role": role } });
    let status = json!({ "status": {
        "deploymentLifecycle": { "rollout": 1, "observedGeneration": 2 },
        "members": [member("g-data-0", "main"), member("g-data-1", "replica")],
    } });
    cluster.api.patch_status("g", &Default::default(), &kube::api::Patch::Merge(status)).await.unwrap();
    cluster.annotate("rollbook.io/approve", Some("g-data-1-0a1b2c3d")).await;
    assert_has(
        &run("switchover mgc/g --timeout 2s").exits(3).await,
        "withdrawn, and the MAIN was not moved. No operator",
    );
    assert_eq!(cluster.get().await["metadata"]["annotations"], Value::Null);
}

#[tokio::test]
async fn kubernetes_own_roles_cover_every_kind_and_no_status() {
    let ns = own_namespace().await;
    let roles =
        |values: &[&str]| chart::template(ns.name(), &[&["--show-only=templates/user-roles.yaml"], values].concat());
    assert!(roles(&["--set=watchNamespaces={a}"]).is_err(), "such a release has nothing cluster-wide");
    Sandbox::shared().apply_yaml(&roles(&["--set=watchNamespaces={a},rbac.aggregate=true"]).unwrap()).await.unwrap();
    for role in ["view", "edit", "admin"] {
        bind(&ns, "RoleBinding", role, ("ClusterRole", role)).await;
    }
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/crds")).unwrap() {
        let file = file.unwrap().file_name().into_string().unwrap();
        let (plural, group) = file.trim_end_matches(".yaml").split_once('.').unwrap();
        let right = |verb, part| json!({ "verb": verb, "group": group, "resource": plural, "subresource": part, "namespace": ns.name() });
        for (role, verb) in [("view", "list"), ("edit", "patch"), ("admin", "create")] {
            wait_for(&format!("{role} to {verb} {plural}"), async || may(&ns, role, right(verb, "")).await).await;
        }
        for (role, verb, part) in [("view", "patch", ""), ("edit", "patch", "status"), ("admin", "update", "status")] {
            assert!(!may(&ns, role, right(verb, part)).await, "{role} may {verb} {plural} {part}");
        }
    }
}

/// The sandbox's node serves no logs, so a few canned replies stand in for the API server.
#[test]
fn logs_are_added_only_on_request_and_without_what_is_known_to_be_secret() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("http://{}", listener.local_addr().unwrap());
    let list = |items: Value| json!({ "metadata": {}, "items": items }).to_string().into_bytes();
    let reply = move |request: &str| match request {
        _ if request.contains("/druids/d") => {
            json!({ "metadata": { "name": "d" }, "spec": { "jvm.options": "-Da=PLANT-jvm" } }).to_string().into()
        }
        _ if request.contains("previous=true") => b"the run before \xff\n".to_vec(),
        _ if request.contains("/rollbook/pods/p/log") => {
            b"namespace=\"n\" name=\"d\" ours\nnamespace=\"n\" name=\"e\" PLANT-other\n".to_vec()
        }
        _ if request.contains("/log") => b"starting with PLANT-jvm\ndb.password: PLANT-secret\n".to_vec(),
        _ if request.contains("/pods?") => list(
            json!([{ "metadata": { "name": "p" }, "status": { "containerStatuses": [{ "name": "c", "restartCount": 1 }] } }]),
        ),
        _ => list(json!([])),
    };
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let body = reply(head.first().map_or("", String::as_str));
            let head = format!("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
            let _ = stream.write_all(&[head.into_bytes(), body].concat());
        }
    });
    let folder = tempfile::tempdir().unwrap();
    let config = json!({
        "current-context": "c",
        "clusters": [{ "name": "c", "cluster": { "server": server } }],
        "contexts": [{ "name": "c", "context": { "cluster": "c", "namespace": "n" } }],
    });
    std::fs::write(folder.path().join("config"), config.to_string()).unwrap();
    let report = |file: &str, flags: &[&str]| {
        let mut command = rollbook();
        command.current_dir(&folder).args(["report", "druid/d", "--kubeconfig=config", "--file", file]).args(flags);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        unpacked(&folder.path().join(file))
    };
    assert!(!report("plain", &[]).contains(".log"));
    let all = report("with-logs", &["--logs"]);
    assert!(!all.contains("PLANT"), "{all}");
    for part in [
        "logs/p/c.log",
        "starting with (withheld)",
        "logs/p/c.previous.log",
        "the run before",
        "logs/operator/p/c.log",
        "ours",
    ] {
        assert_has(&all, part);
    }
}
