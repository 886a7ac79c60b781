//! The migration guide, followed beside the real Go Druid operator.

mod clusters;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    process::Command,
    time::Duration,
};

use clusters::Case;
use kube::ResourceExt;
use rollbook_sandbox::{Namespace, Options, Process, Sandbox, wait_for, wait_for_within};
use serde_json::{Value, json};

use crate::{
    druid::{Cluster, DEFAULT_PROBES_SPEED},
    guide::{Guide, shell},
    harness::{Operator, Resource, rollbook},
};

const GO_HOME: &str = "druid-operator-system";
/// Stands in for the Go operator's Deployment.
const GO_DEPLOYMENT: &str = "kubectl create namespace druid-operator-system
    kubectl -n druid-operator-system create deployment druid-operator --image=druid-operator";

fn path_in(variable: &str) -> String {
    let path = std::env::var(variable).unwrap_or_else(|_| panic!("set {variable}, as docs/druid-migration.md says"));
    Path::new(&path).canonicalize().unwrap().display().to_string()
}

fn run(sandbox: &Sandbox, lines: &str) {
    let output = shell(sandbox, lines);
    assert!(output.status.success(), "{lines}: {output:?}");
}

/// `namespaces` is empty for all.
fn start_go(sandbox: &Sandbox, log: &str, namespaces: &str) -> Process {
    let mut command = Command::new(path_in("ROLLBOOK_GO_DRUID_OPERATOR"));
    command.args(["--metrics-bind-address=0", "--health-probe-bind-address=0"]);
    command.env("KUBECONFIG", sandbox.kubeconfig()).env("WATCH_NAMESPACE", namespaces);
    Process::spawn(&mut command, sandbox.dir().join(log)).unwrap()
}

struct Trial<'a> {
    case: &'a Case,
    cluster: Cluster<'a>,
    rehearsal: Value,
}

impl Trial<'_> {
    async fn uids(&self, kind: &str) -> BTreeSet<String> {
        let all = self.cluster.objects(kind).await.list(&Default::default()).await.unwrap();
        all.iter().filter(|it| it.metadata.deletion_timestamp.is_none()).filter_map(ResourceExt::uid).collect()
    }

    /// Every workload has all its pods ready, and has rolled as far as its partition lets it.
    async fn settled(&self) {
        let is_settled = async || {
            let mut found = Vec::new();
            for kind in ["StatefulSet", "Deployment"] {
                found.extend(self.cluster.objects(kind).await.list(&Default::default()).await.unwrap());
            }
            let mut pods = 0;
            let ready = found.iter().all(|it| {
                let count = |pointer| it.data.pointer(pointer).and_then(Value::as_u64).unwrap_or(0);
                let (wanted, partition) =
                    (count("/spec/replicas"), count("/spec/updateStrategy/rollingUpdate/partition"));
                pods += wanted as usize;
                it.data["status"]["observedGeneration"].as_i64() == it.metadata.generation
                    && [count("/status/replicas"), count("/status/readyReplicas")] == [wanted; 2]
                    && count("/status/updatedReplicas") + partition >= wanted
            });
            let all = self.cluster.objects("Pod").await.list(&Default::default()).await.unwrap().items;
            ready && all.len() == pods && found.len() == self.case.spec["nodes"].as_object().unwrap().len()
        };
        self.cluster.namespace.wait_for(&format!("{} to settle", self.case.name), is_settled).await;
    }

    fn restarted(&self) -> BTreeSet<String> {
        self.cluster.namespace.deletions().into_iter().map(|it| it.pod).collect()
    }

    fn announced(&self, with_consent: bool) -> BTreeSet<String> {
        let holds = self.rehearsal["holds"].as_array().unwrap().iter().filter(|_| with_consent);
        let lists = holds.map(|hold| &hold["restartsIfAccepted"]).chain([&self.rehearsal["restarts"]]);
        lists.flat_map(|list| list.as_array().unwrap()).map(|pod| pod.as_str().unwrap().into()).collect()
    }

    /// The Go operator writes its status at the end of a pass that has found every object as it wants it.
    async fn go_has_passed(&self) {
        let patch = kube::api::Patch::Merge(json!({ "status": { "configMaps": null } }));
        self.cluster.api.patch_status("analytics", &Default::default(), &patch).await.unwrap();
        let passed = async || self.cluster.status().await["configMaps"].is_array();
        self.cluster.namespace.wait_for(&format!("the Go operator's pass over {}", self.case.name), passed).await;
    }
}

/// Rehearses with no more rights than the docs name.
async fn rehearse(sandbox: &Sandbox, name: &str) -> Value {
    let grant = "create rolebinding reader --role=rollbook-reader --user=reader";
    run(sandbox, &format!("kubectl -n {name} apply -f examples/pipelines/reader.yaml; kubectl -n {name} {grant}"));
    let mut plan = rollbook();
    plan.args(["plan", "--takeover", "druid/analytics", "-o", "json", "-n", name]);
    plan.env("KUBECONFIG", sandbox.kubeconfig_for_user("reader").unwrap());
    let answer = async || {
        let output = plan.output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).map_err(|_| output)
    };
    wait_for("the rehearsal", answer).await
}

async fn build<'a>(sandbox: &Sandbox, cases: &'a [Case], namespaces: &'a [Namespace]) -> Vec<Trial<'a>> {
    let mut trials = Vec::new();
    for (case, ns) in cases.iter().zip(namespaces) {
        let druid = json!({ "apiVersion": "druid.apache.org/v1alpha1", "kind": "Druid", "metadata": { "name": "analytics" }, "spec": case.spec });
        std::fs::write(sandbox.dir().join("druid.json"), druid.to_string()).unwrap();
        let kubectl = format!("kubectl -n {} create", case.name);
        run(
            sandbox,
            &format!(
                "{kubectl} namespace {}; {kubectl} configmap extra --from-literal=a.xml=b; {kubectl} -f druid.json",
                case.name
            ),
        );
        trials.push(Trial { case, cluster: Cluster(Resource::druid(ns, "analytics").await), rehearsal: Value::Null });
    }
    for trial in &trials {
        trial.settled().await;
    }
    let edit = async |trial: &Trial| {
        for edit in trial.case.edits {
            let mut kubectl = tokio::process::Command::new(sandbox.tool("kubectl").unwrap());
            kubectl.env("KUBECONFIG", sandbox.kubeconfig()).env("KUBECACHEDIR", sandbox.dir().join("kubectl-cache"));
            let output = kubectl.args(["-n", trial.case.name]).args(edit.split(' ')).output().await.unwrap();
            assert!(output.status.success(), "{edit}: {output:?}");
            trial.settled().await;
        }
        trial.go_has_passed().await;
        trial.cluster.namespace.clear_history();
    };
    futures::future::join_all(trials.iter().map(edit)).await;
    trials
}

async fn claims(trials: &[Trial<'_>]) -> BTreeMap<&'static str, BTreeSet<String>> {
    let of = async |trial: &Trial| (trial.case.name, trial.uids("PersistentVolumeClaim").await);
    futures::future::join_all(trials.iter().map(of)).await.into_iter().collect()
}

async fn wait_stopped(sandbox: &Sandbox, namespace: &str) {
    let none = async || shell(sandbox, &format!("kubectl -n {namespace} get pods -o name")).stdout.is_empty();
    wait_for("an operator's pod to go", none).await;
}

#[tokio::test]
#[ignore = "needs ROLLBOOK_GO_DRUID_OPERATOR and ROLLBOOK_GO_DRUID_CRDS"]
async fn twenty_clusters_are_taken_over_and_handed_back_with_no_restart_that_was_not_announced() {
    let sandbox = &Sandbox::start(Options { speed: DEFAULT_PROBES_SPEED, audit: true, ..Options::default() }).unwrap();
    let mut guide = Guide::new(sandbox, include_str!("../../../docs/druid-migration.md"));
    let crds = path_in("ROLLBOOK_GO_DRUID_CRDS");
    run(
        sandbox,
        &format!("kubectl create -f '{crds}'; kubectl wait crd --all --for=condition=Established\n{GO_DEPLOYMENT}"),
    );
    let go = start_go(sandbox, "go.log", "");
    let cases = clusters::all();
    let namespaces: Vec<_> = cases.iter().map(|case| sandbox.existing_namespace(case.name)).collect();
    let mut trials = build(sandbox, &cases, &namespaces).await;
    let claims_before = claims(&trials).await;

    println!("{}", guide.follow("plan --takeover"));
    for trial in &mut trials {
        trial.rehearsal = rehearse(sandbox, trial.case.name).await;
        let holds = trial.rehearsal["holds"].as_array().unwrap();
        let says = |part| !holds.is_empty() && holds.iter().all(|it| it["difference"].as_str().unwrap().contains(part));
        assert!(trial.case.held.map_or(holds.is_empty(), says), "{}", trial.rehearsal);
    }
    let trial = |name: &str| trials.iter().find(|trial| trial.case.name == name).unwrap();

    guide.follow("druid-crd-guard.yaml");
    wait_for("the guard to refuse", async || !guide.attempt("--dry-run=server").status.success()).await;
    guide.follow("> old-crds.yaml");
    guide.follow("druid-operator --replicas=0");
    wait_stopped(sandbox, GO_HOME).await;
    drop(go);
    // A second installation, which somebody has forgotten.
    let forgotten = start_go(sandbox, "forgotten.log", "contested");
    guide.follow("kubectl replace -f crds/");
    guide.follow("helm install");
    let kubeconfig = sandbox.kubeconfig_for_service_account("rollbook", "rollbook").await.unwrap();
    let operator = Operator::spawn(sandbox, &kubeconfig, &["--databases=druid"]);

    let contested = &trial("contested").cluster;
    let writes = || {
        let audit = sandbox.audit().unwrap();
        audit.iter().filter(|it| it.namespace == "contested" && !["get", "list", "watch"].contains(&&*it.verb)).count()
    };
    let before = writes();
    contested.wait_on("AnotherOperator", "stands back").await;
    for trial in &trials {
        let (cluster, name) = (&trial.cluster, trial.case.name);
        match trial.case.held {
            _ if name == "contested" => {}
            _ if name == "paused" => drop(cluster.wait_on("Paused", "before the takeover").await),
            Some(part) => {
                let says = |status: &Value| status["decision"]["message"].as_str().is_some_and(|it| it.contains(part));
                let status = cluster.wait_status(&format!("the hold of {name}"), says).await;
                assert_eq!(status["decision"]["reason"], "TakeoverDiffers");
            }
            None => drop(cluster.settle().await),
        }
    }
    println!("{}", guide.follow("kubectl get druids --all-namespaces\n"));
    let noticed = |status: &Value| status["takeover"]["noticed"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    let retry = noticed(&contested.status().await) + Duration::from_secs(59);
    contested.wait_status("a retry to meet the Go operator", |status| noticed(status) > retry).await;
    let fought = writes() - before;
    assert!(fought < 60, "{fought} writes while both operators ran");
    assert!(contested.events().await.iter().any(|(reason, _)| reason == "AnotherOperator"));
    drop(forgotten);
    // By then, an orphan's grace period has passed too.
    let alone = async || contested.status().await["takeover"]["contested"].is_null();
    wait_for_within(Duration::from_secs(300), "rollbook to go on by itself", alone).await;
    contested.settle().await;
    let mut pods = 0;
    for trial in &trials {
        assert_eq!(trial.restarted(), trial.announced(false), "{}", trial.case.name);
        pods += trial.uids("Pod").await.len();
    }
    assert_eq!(claims(&trials).await, claims_before);
    assert_eq!(trial("orphan").cluster.status().await["keptClaims"], json!(["data-druid-analytics-hot-1"]));

    trial("changed").cluster.edit_group("hot", json!({ "image": "apache/druid:33.0.1" })).await;
    let accepted = ["halted", "common-hotfix", "image"].map(trial);
    for trial in accepted {
        run(sandbox, &format!("kubectl config set-context --current --namespace={}", trial.case.name));
        guide.follow("accept-takeover=true");
    }
    let mut consented = 0;
    for trial in accepted {
        trial.cluster.settle().await;
        assert_eq!(trial.restarted(), trial.announced(true), "{}", trial.case.name);
        consented += trial.restarted().len();
    }
    trial("changed").cluster.settle().await;
    assert_eq!(trial("changed").restarted().len(), 2);
    assert!(consented > 0);

    namespaces.iter().for_each(Namespace::clear_history);
    guide.follow("deployment rollbook --replicas=0");
    wait_stopped(sandbox, "rollbook").await;
    drop(operator);
    guide.follow("old-crds.yaml | kubectl replace");
    guide.follow("druid-operator --replicas=1");
    let _go = start_go(sandbox, "go-again.log", "");
    futures::future::join_all(trials.iter().map(Trial::go_has_passed)).await;
    for trial in &trials {
        trial.settled().await;
        assert_eq!(trial.restarted(), BTreeSet::new(), "{}", trial.case.name);
    }
    assert_eq!(claims(&trials).await, claims_before);
    assert_eq!(
        trial("hotfix").cluster.object("ConfigMap", "druid-analytics-hot-config").await["data"]["jvm.config"],
        "-Xmx9g"
    );
    assert_eq!(guide.not_followed(), [""; 0]);
    let claims: usize = claims_before.values().map(BTreeSet::len).sum();
    println!(
        "{pods} pods, {claims} claims; {consented} restarts with consent; {fought} writes while both operators ran"
    );
}
