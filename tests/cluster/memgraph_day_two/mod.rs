//! The weeks after a Memgraph cluster's first rollout.
//!
//! A cluster costs more than a case, so each test takes one cluster through several cases.

mod access;
mod drains;
mod members;
mod rolls;
mod secrets;
mod upgrades;

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};

use futures::StreamExt;
use kube::runtime::{WatchStreamExt, watcher};
use rollbook_sandbox::{MemgraphPod, Namespace, Process, Sandbox, Writer};
use serde_json::Value;
use tokio::task::JoinHandle;

use crate::{
    chart,
    harness::{condition, own_namespace, rollbook},
    memgraph::{Cluster, NEW_DIALECT, spec},
};

/// The first MAIN.
const DATA_0: &str = "g-data-0";
const DATA_1: &str = "g-data-1";
const PODS: [&str; 5] = [DATA_0, DATA_1, "g-coordinator-0", "g-coordinator-1", "g-coordinator-2"];
const MAIN_SERVICE: &str = "g-main";
const PAUSED: &str = "rollbook.io/paused";
const SUPERVISED: &str = "rollbook.io/supervised";
const READ_NODES: &str = "--set=readNodes=true";

/// A quick namespace, and the rights that the chart gives its operator.
struct Rig {
    ns: Namespace,
    kubeconfig: PathBuf,
}

impl Rig {
    async fn new(chart_values: &[&str]) -> Self {
        let ns = own_namespace().await;
        ns.set_speed(3.0);
        let kubeconfig = chart::operator_kubeconfig(Sandbox::shared(), ns.name(), &[ns.name()], chart_values).await;
        Self { ns, kubeconfig }
    }

    /// It notices a cordon or a changed Secret soon. Successive operators share one log.
    fn operator(&self) -> Process {
        let (sandbox, mut command) = (Sandbox::shared(), rollbook());
        command
            .env("KUBECONFIG", &self.kubeconfig)
            .args(["run", "--databases=memgraph", "--resync-seconds=1", "--watch-namespace", self.ns.name()])
            .arg(format!("--metrics-bind-address={}", sandbox.free_address()))
            .arg(format!("--health-probe-bind-address={}", sandbox.free_address()));
        Process::spawn(&mut command, sandbox.dir().join(format!("operator-{}.log", self.ns.name()))).unwrap()
    }
}

/// Two data instances, with `fields` added to the spec.
fn pair(fields: Value) -> Value {
    let mut spec = spec(2, NEW_DIALECT);
    spec.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    spec
}

fn server(ns: &Namespace, pod: &str) -> MemgraphPod {
    ns.memgraph_pod(pod).unwrap()
}

/// How many statements so far begin with `start`.
fn sent(ns: &Namespace, start: &str) -> usize {
    ns.statements().iter().filter(|statement| statement.text.starts_with(start)).count()
}

/// Waits until a condition has a reason and says `words`.
async fn wait_told(cluster: &Cluster<'_>, type_: &str, reason: &str, words: &str) {
    let tells = |status: &Value| {
        let condition = condition(status, type_);
        condition["reason"] == reason && condition["message"].to_string().contains(words)
    };
    cluster.wait_status(&format!("{type_} to be {reason} and say {words:?}"), tells).await;
}

async fn wait_writes(ns: &Namespace, writer: &Writer, what: &str) {
    let before = writer.acknowledged().len();
    ns.wait_for(what, async || writer.acknowledged().len() > before + 1).await;
}

async fn assert_no_write_lost(ns: &Namespace, writer: &Writer, case: &str) {
    wait_writes(ns, writer, &format!("writes after {case}")).await;
    let (mut lost, mut records) = (writer.acknowledged(), ns.records());
    records.sort_unstable();
    lost.retain(|record| records.binary_search(record).is_err());
    assert!(lost.is_empty(), "{case} lost {} acknowledged writes", lost.len());
}

/// Every status that a cluster has from now on.
struct Statuses {
    seen: Arc<Mutex<Vec<Value>>>,
    task: JoinHandle<()>,
}

impl Statuses {
    async fn of(cluster: &Cluster<'_>) -> Self {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let (versions, all) = (watcher(cluster.api.clone(), Default::default()), seen.clone());
        let task = tokio::spawn(versions.default_backoff().applied_objects().for_each(move |version| {
            all.lock().unwrap().extend(version.map(|mut version| version.data["status"].take()));
            async {}
        }));
        cluster.namespace.wait_for("the watch to begin", async || !seen.lock().unwrap().is_empty()).await;
        Self { seen, task }
    }

    fn all(&self) -> Vec<Value> {
        self.seen.lock().unwrap().clone()
    }
}

impl Drop for Statuses {
    fn drop(&mut self) {
        self.task.abort();
    }
}
