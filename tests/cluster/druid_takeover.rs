//! Taking a running cluster over from the Go operator.

use kube::{
    ResourceExt,
    api::{Patch, PatchParams, PostParams},
};
use rollbook_sandbox::{Namespace, Options, Sandbox};
use serde_json::{Value, json};

use crate::{
    druid::{Cluster, DEFAULT_PROBES_SPEED, claim, image, manifest, node, spec, with},
    guide::Guide,
    harness::{Operator, Resource, own_namespace, rollbook},
};

const GUIDE: &str = include_str!("../../docs/druid-migration.md");
/// The Go operator's name as a field manager, which is that of its binary.
const GO: &str = "manager";
const HASH: &str = "druidOpResourceHash";

/// Creates each object whole, as the Go operator does, and waits for `pods` to be ready.
async fn run_as_go_would(cluster: &Cluster<'_>, objects: Vec<Value>, pods: usize) {
    let owner = json!({ "apiVersion": "druid.apache.org/v1alpha1", "kind": "Druid", "name": "d", "uid": cluster.get().await["metadata"]["uid"], "controller": true });
    let params = PostParams { field_manager: Some(GO.into()), ..PostParams::default() };
    for object in objects {
        let api = cluster.objects(object["kind"].as_str().unwrap()).await;
        let marked =
            with(object, json!({ "metadata": { "ownerReferences": [owner], "annotations": { HASH: "b2xk" } } }));
        api.create(&params, &serde_json::from_value(marked).unwrap()).await.unwrap();
    }
    let status = json!({ "status": { "hpAutoscalers": ["long-gone"], "druidNodeStatus": { "druidNode": "All", "druidNodeConditionType": "DruidClusterReady" } } });
    let params = PatchParams { field_manager: Some(GO.into()), ..PatchParams::default() };
    cluster.api.patch_status("d", &params, &Patch::Merge(status)).await.unwrap();
    cluster.namespace.wait_for("the pods", async || cluster.pod_uids().await.len() == pods).await;
}

async fn revisions(cluster: &Cluster<'_>) -> Vec<String> {
    let mut names = Vec::new();
    for kind in ["ControllerRevision", "ReplicaSet"] {
        names.extend(
            cluster.objects(kind).await.list(&Default::default()).await.unwrap().iter().map(ResourceExt::name_any),
        );
    }
    names
}

#[tokio::test]
async fn following_the_migration_guide_restarts_no_pod_and_a_later_change_rolls() {
    let sandbox = Sandbox::start(Options { speed: DEFAULT_PROBES_SPEED, ..Options::default() }).unwrap();
    let ns = sandbox.existing_namespace("default");
    let mut guide = Guide::new(&sandbox, GUIDE);
    sandbox.apply_yaml(include_str!("../fixtures/druid-takeover/crd.yaml")).await.unwrap();
    ns.apply_yaml(include_str!("../fixtures/druid-takeover/resource.yaml")).await.unwrap();
    let cluster = Cluster(Resource::druid(&ns, "d").await);
    let objects = serde_saphyr::from_str(include_str!("../fixtures/druid-takeover/objects.yaml")).unwrap();
    run_as_go_would(&cluster, objects, 2).await;
    cluster.autoscale("Deployment", "druid-d-brokers", 2).await;
    ns.wait_for("the second broker", async || cluster.pod_uids().await.len() == 3).await;
    let before = (cluster.pod_uids().await, revisions(&cluster).await);

    let rehearsal = guide.follow("plan --takeover");
    assert!(rehearsal.contains("Taken over\nRestarts:  0 of 3 pods"), "{rehearsal}");
    guide.follow("druid-crd-guard.yaml");
    let refusal =
        async || String::from_utf8_lossy(&guide.attempt("--dry-run=server").stderr).contains("would delete every");
    ns.wait_for("the guard to refuse a deletion", refusal).await;
    guide.follow("> old-crds.yaml");
    let operator = Operator::start(&sandbox, &[]).await;
    let waits = async || operator.process.log().contains("cannot serve Druid resources: its CRD is another operator's");
    ns.wait_for("an operator that was started too early to wait", waits).await;
    guide.follow("kubectl replace -f crds/");
    cluster.settle().await;
    assert!(guide.follow("kubectl get druids --all-namespaces\n").contains("Succeeded"));
    assert_eq!(cluster.object("Deployment", "druid-d-brokers").await["metadata"]["annotations"][HASH], "b2xk");

    assert_eq!((cluster.pod_uids().await, revisions(&cluster).await), before);
    assert_eq!(cluster.status().await["hpAutoscalers"], json!([]));
    assert_eq!(cluster.deleted(), [""; 0]);

    // Each of these removes something that the Go operator wrote.
    let hot = json!({ "workloadAnnotations": null, "resources": null, "services": [{ "spec": { "clusterIP": "None" } }], "podDisruptionBudgetSpec": { "maxUnavailable": null, "minAvailable": 0 } });
    cluster
        .edit(
            json!({ "image": image("28.0.1"), "core-site.xml": null, "serviceAccount": null, "nodes": { "hot": hot } }),
        )
        .await;
    assert_eq!(cluster.settle().await["trigger"], "ImageChange");
    let deleted = cluster.deleted();
    assert_eq!((deleted[0].as_str(), deleted.len()), ("hot-0", 3));
    for (kind, name, removed) in [
        ("StatefulSet", "druid-d-hot", "/metadata/annotations/team"),
        ("StatefulSet", "druid-d-hot", "/spec/template/spec/containers/0/resources/requests"),
        ("StatefulSet", "druid-d-hot", "/spec/template/spec/serviceAccountName"),
        ("Service", "druid-d-hot", "/metadata/annotations/balancer"),
        ("PodDisruptionBudget", "druid-d-hot", "/spec/maxUnavailable"),
        ("ConfigMap", "d-druid-common-config", "/data/core-site.xml"),
    ] {
        let object = cluster.object(kind, name).await;
        assert!(object.is_object() && object.pointer(removed).is_none(), "{kind} still has {removed}");
    }

    drop(operator);
    let pods = cluster.pod_uids().await;
    assert_eq!(cluster.object("Deployment", "druid-d-brokers").await["metadata"]["annotations"].get(HASH), None);
    guide.follow("old-crds.yaml | kubectl replace");
    assert_eq!(cluster.pod_uids().await, pods);
    assert_eq!(cluster.get().await["spec"]["image"], image("28.0.1"));
}

/// Without its record, a workload looks as if another operator had written it.
async fn strip_records(cluster: &Cluster<'_>, ns: &Namespace) {
    for key in ["hot", "cold"] {
        cluster
            .patch(
                "StatefulSet",
                &format!("druid-d-{key}"),
                json!({ "metadata": { "annotations": { "rollbook.io/record": null } } }),
            )
            .await;
    }
    ns.clear_history();
}

#[tokio::test]
async fn a_template_that_differs_at_takeover_is_shown_and_held_until_a_person_decides() {
    let ns = own_namespace().await;
    let operator = Operator::watching(&ns, &[]).await;
    let tuned = json!({ "terminationGracePeriodSeconds": 77, "extra.jvm.options": "-Dlive" });
    let nodes = json!({ "cold": with(node("historical", 1), tuned.clone()), "hot": with(node("historical", 1), tuned.clone()) });
    let cluster = Cluster::running(&ns, spec("36.0.0", nodes)).await;
    drop(operator);

    // As if the old operator had stopped before it acted on this edit.
    let untuned = json!({ "terminationGracePeriodSeconds": null, "extra.jvm.options": null });
    cluster.edit(json!({ "nodes": { "cold": untuned, "hot": untuned } })).await;
    strip_records(&cluster, &ns).await;
    let _operator = Operator::watching(&ns, &[]).await;
    let status = cluster.wait_on("TakeoverDiffers", "terminationGracePeriodSeconds is 77, and would become 30").await;
    assert!(status["decision"]["message"].to_string().contains("druid-d-cold"));

    cluster.edit(json!({ "nodes": { "cold": tuned, "hot": { "replicas": 2 } } })).await;
    cluster.wait_on("TakeoverDiffers", "druid-d-hot").await;
    assert_eq!(cluster.deleted(), [""; 0], "neither matching the spec to the pods nor scaling restarts one");
    assert_eq!(cluster.object("ConfigMap", "druid-d-hot-config").await["data"]["jvm.config"], "\n-Dlive");

    cluster.annotate("rollbook.io/accept-takeover", Some("true")).await;
    cluster.settle().await;
    let mut deleted = cluster.deleted();
    deleted.sort();
    assert_eq!(deleted, ["hot-0", "hot-1"]);
}

#[tokio::test]
async fn a_workload_that_was_scaled_up_by_hand_keeps_its_pods_and_claims_at_takeover() {
    let ns = own_namespace().await;
    let operator = Operator::watching(&ns, &[]).await;
    let stored = with(node("historical", 1), json!({ "volumeClaimTemplates": [claim("data", "1Gi")] }));
    let cluster = Cluster::running(&ns, spec("36.0.0", json!({ "cold": stored, "hot": stored }))).await;
    drop(operator);

    // `kubectl edit` and `kubectl patch` leave no trace of the scale subresource.
    for key in ["cold", "hot"] {
        cluster.patch("StatefulSet", &format!("druid-d-{key}"), json!({ "spec": { "replicas": 2 } })).await;
    }
    ns.wait_for("the added pods", async || cluster.pod_uids().await.len() == 4).await;
    strip_records(&cluster, &ns).await;
    let _operator = Operator::watching(&ns, &[]).await;
    let held = |status: &Value| status["decision"]["reason"] == "TakeoverDiffers" || !cluster.deleted().is_empty();
    let status = cluster.wait_status("a hold", held).await;
    assert_eq!(cluster.deleted(), [""; 0]);
    let message = status["decision"]["message"].to_string();
    assert!(message.contains("druid-d-cold has 2 replicas and the spec has 1"), "{message}");

    // Consent to a restart is not consent to a deletion.
    cluster.annotate("rollbook.io/accept-takeover", Some("true")).await;
    cluster.edit_group("cold", json!({ "replicas": 2 })).await;
    cluster.wait_on("TakeoverDiffers", "druid-d-hot").await;
    assert_eq!(cluster.deleted(), [""; 0]);
    assert_eq!(
        cluster.object("PersistentVolumeClaim", "data-druid-d-hot-1").await["metadata"]["labels"].get("toBeDeleted"),
        None
    );

    cluster.autoscale("StatefulSet", "druid-d-hot", 1).await;
    cluster.settle().await;
    assert_eq!(cluster.deleted(), ["hot-1"]);

    // From now on it is a count set from outside, like any other.
    cluster.autoscale("StatefulSet", "druid-d-hot", 2).await;
    cluster.edit(json!({ "progressDeadlineSeconds": 4000 })).await;
    cluster.settle().await;
}

fn rehearse(ns: &Namespace, gate: bool) -> (Option<i32>, Value) {
    let mut plan = rollbook();
    plan.args(["plan", "--takeover", "druid/d", "-o", "json", "-n", ns.name()]).args(gate.then_some("--gate"));
    let output = plan.env("KUBECONFIG", Sandbox::shared().kubeconfig()).output().unwrap();
    (output.status.code(), serde_json::from_slice(&output.stdout).unwrap())
}

/// Has the objects of `spec` made as the Go operator makes them, with no operator running.
async fn made_by_go(ns: &Namespace, spec: Value, pods: usize) -> Cluster<'_> {
    let (cluster, file) = (Cluster::create(ns, spec.clone()).await, tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, manifest(spec)).unwrap();
    let rendered = rollbook().args(["render", "-n", ns.name(), "-f"]).arg(file.path()).output().unwrap();
    let objects = serde_saphyr::from_multiple(str::from_utf8(&rendered.stdout).unwrap()).unwrap();
    run_as_go_would(&cluster, objects, pods).await;
    cluster
}

#[tokio::test]
async fn a_change_to_one_group_does_not_drop_a_held_edit_of_the_files_that_all_groups_mount() {
    let ns = own_namespace().await;
    let nodes = json!({ "hot": node("historical", 1), "brokers": node("broker", 1) });
    let cluster = made_by_go(&ns, spec("36.0.0", nodes), 2).await;
    let hotfix = json!({ "data": { "common.runtime.properties": "druid.zk.service.host=zookeeper\nfix=1\n" } });
    cluster.patch("ConfigMap", "d-druid-common-config", hotfix).await;
    let _operator = Operator::watching(&ns, &[]).await;
    cluster.wait_on("TakeoverDiffers", "d-druid-common-config").await;

    cluster.edit_group("hot", json!({ "podAnnotations": { "touched": "1" } })).await;
    let seen = |status: &Value| status["observedGeneration"] == 2;
    let status = cluster.wait_status("the change to be seen", seen).await;
    assert_eq!((&status["decision"]["reason"], cluster.deleted().len()), (&json!("TakeoverDiffers"), 0));
}

#[tokio::test]
async fn hand_edits_are_held_as_rehearsed_and_consent_restarts_only_the_pods_that_it_named() {
    let ns = own_namespace().await;
    let stored = with(node("historical", 2), json!({ "volumeClaimTemplates": [claim("data", "1Gi")] }));
    let budget = with(node("broker", 1), json!({ "podDisruptionBudgetSpec": { "maxUnavailable": 1 } }));
    let nodes = json!({ "halted": node("historical", 2), "hotfix": node("historical", 1), "shrunk": stored, "budget": budget, "gone": node("router", 1) });
    let cluster = made_by_go(&ns, spec("36.0.0", nodes), 7).await;
    let halt = json!({ "updateStrategy": { "rollingUpdate": { "partition": 2 } }, "template": { "metadata": { "annotations": { "kubectl.kubernetes.io/restartedAt": "then" } } } });
    cluster.patch("StatefulSet", "druid-d-halted", json!({ "spec": halt })).await;
    cluster
        .patch("ConfigMap", "druid-d-hotfix-config", json!({ "data": { "jvm.config": "-Dpassword=hunter2" } }))
        .await;
    cluster.patch("PodDisruptionBudget", "druid-d-budget", json!({ "spec": { "maxUnavailable": 0 } })).await;
    cluster.autoscale("StatefulSet", "druid-d-shrunk", 1).await;
    cluster.edit(json!({ "nodes": { "gone": null, "shrunk": { "replicas": 1 } } })).await;
    cluster.annotate("rollbook.io/paused", Some("true")).await;
    let (shrunk, halted) =
        (async || cluster.deleted() == ["shrunk-1"], |it: &Value| it["status"]["observedGeneration"] == 2);
    ns.wait_for("the scale-down", shrunk).await;
    cluster.wait_object("StatefulSet", "druid-d-halted", "to be observed", halted).await;
    ns.clear_history();

    let (exit, rehearsal) = rehearse(&ns, true);
    let holds = rehearsal["holds"].as_array().unwrap().iter();
    let holds: Vec<_> =
        holds.map(|it| format!("{} {}", it["object"].as_str().unwrap(), it["restartsIfAccepted"])).collect();
    let expected = [
        r#"StatefulSet druid-d-halted ["druid-d-halted-1","druid-d-halted-0"]"#,
        r#"StatefulSet druid-d-hotfix ["druid-d-hotfix-0"]"#,
        "StatefulSet druid-d-gone []",
        "Service druid-d-gone []",
        "ConfigMap druid-d-gone-config []",
        "PodDisruptionBudget druid-d-budget []",
    ];
    assert_eq!(holds, expected);
    assert_eq!((exit, rehearse(&ns, false).0, &rehearsal["restarts"]), (Some(6), Some(0), &json!([])));
    assert!(
        rehearsal["notes"].to_string().contains("data-druid-d-shrunk-1") && !rehearsal.to_string().contains("hunter2")
    );

    let _operator = Operator::watching(&ns, &[]).await;
    cluster.wait_on("Paused", "before the takeover").await;
    assert_eq!(cluster.object("Service", "druid-d-halted").await["metadata"]["annotations"], json!({ HASH: "b2xk" }));
    cluster.annotate("rollbook.io/paused", None).await;
    let status = cluster.wait_on("TakeoverDiffers", "updateStrategy was changed by hand").await;
    assert!(
        status["members"].to_string().contains("data.jvm.config differs") && !status.to_string().contains("hunter2")
    );
    assert_eq!(cluster.deleted(), [""; 0]);

    cluster.annotate("rollbook.io/accept-takeover", Some("true")).await;
    let status = cluster.wait_on("TakeoverDiffers", "StatefulSet druid-d-gone: it is not in the spec").await;
    assert!(status["decision"]["message"].to_string().contains("spec.maxUnavailable is 0, and would become 1"));
    assert_eq!(cluster.deleted(), ["halted-1", "halted-0", "hotfix-0"]);
    assert_eq!(status["keptClaims"], json!(["data-druid-d-shrunk-1"]));
    let orphan = cluster.object("PersistentVolumeClaim", "data-druid-d-shrunk-1").await;
    assert!(orphan.is_object() && orphan["metadata"]["labels"].get("toBeDeleted").is_none());

    cluster.edit_group("budget", json!({ "podDisruptionBudgetSpec": { "maxUnavailable": 0 } })).await;
    for (kind, name) in
        [("StatefulSet", "druid-d-gone"), ("Service", "druid-d-gone"), ("ConfigMap", "druid-d-gone-config")]
    {
        cluster.objects(kind).await.delete(name, &Default::default()).await.unwrap();
    }
    cluster.settle().await;

    // The Go operator comes back, and replaces an object whose hash it does not know.
    let (api, params) =
        (cluster.objects("Service").await, PostParams { field_manager: Some(GO.into()), dry_run: false });
    let mut service = api.get("druid-d-halted").await.unwrap();
    service.metadata.annotations = Some([(HASH.into(), "b2xk".into())].into());
    api.replace("druid-d-halted", &params, &service).await.unwrap();
    cluster.wait_on("AnotherOperator", "stands back").await;
    cluster.set_tag("37.0.0").await;
    cluster.wait_on("AnotherOperator", "stands back").await;
    assert_eq!(cluster.image_of("halted").await, image("36.0.0"));
    assert_eq!(cluster.object("Service", "druid-d-halted").await["metadata"]["annotations"], json!({ HASH: "b2xk" }));
}
