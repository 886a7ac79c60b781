//! The disruptions. Each prepares the spec that it needs, so any of them can run alone.

use std::{convert::Infallible, time::Duration};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use rollbook_sandbox::DruidLoad;
use serde_json::{Value, json};

use self::{Mode::*, Scenario::*};
use crate::cluster::{Cluster, example, until};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Pods,
    Groups,
    /// The Go operator in rollbook's place.
    Go,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scenario {
    Roll,
    Kill,
    Evict,
    ScaleDown,
    EmptyDir,
}

/// The two runs on `emptyDir` are neighbours, since moving the caches costs a roll. rollbook does not return after `Go`.
pub const PLAN: [(Mode, Scenario); 10] = [
    (Pods, Roll),
    (Pods, Kill),
    (Pods, Evict),
    (Pods, ScaleDown),
    (Pods, EmptyDir),
    (Groups, EmptyDir),
    (Groups, Roll),
    (Groups, ScaleDown),
    (Groups, Evict),
    (Go, Roll),
];

/// The operator is also killed after this many pods have been deleted: once in each other group.
const KILL_AFTER: [usize; 4] = [1, 5, 7, 9];

impl Scenario {
    pub fn name(self) -> &'static str {
        match self {
            Roll => "roll",
            Kill => "kill",
            Evict => "evict",
            ScaleDown => "scale-down",
            EmptyDir => "empty-dir",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Roll => "Full roll",
            Kill => "Full roll, operator killed",
            Evict => "Every pod evicted in turn",
            ScaleDown => "Historicals scaled from 3 to 2",
            EmptyDir => "Historicals rolled, caches on `emptyDir`",
        }
    }

    pub async fn prepare(self, cluster: &Cluster, mode: Mode) -> Result<()> {
        let mut nodes = example()?["spec"]["nodes"].take();
        for group in nodes.as_object_mut().context("the example has no nodes")?.values_mut() {
            // Under Groups, only the user's own budgets hold an eviction back. A null removes the last run's.
            let declared = group["podDisruptionBudgetSpec"].take();
            let needs_one = (mode, self) == (Groups, Evict);
            group["podDisruptionBudgetSpec"] = if needs_one { json!({ "maxUnavailable": 1 }) } else { declared };
        }
        let historicals = &mut nodes["historicals"];
        historicals["volumes"] = Value::Null;
        if self == EmptyDir {
            // A StatefulSet's claims are fixed, so the cache moves to another path.
            let properties = historicals["runtime.properties"].as_str().context("the example has no cache")?;
            historicals["runtime.properties"] = properties.replace("\"/segments\"", "\"/scratch\"").into();
            historicals["volumes"] = json!([{ "name": "scratch", "emptyDir": {} }]);
            let mounts = historicals["volumeMounts"].as_array_mut().context("the example mounts no cache")?;
            mounts.push(json!({ "name": "scratch", "mountPath": "/scratch" }));
        }
        if mode == Go {
            // The Go operator would give every group's probes the port of the first.
            let shared = example()?["spec"].take();
            for group in nodes.as_object_mut().into_iter().flat_map(|all| all.values_mut()) {
                for probe in ["startUpProbe", "readinessProbe"] {
                    group[probe] = group.get(probe).unwrap_or(&shared[probe]).clone();
                    group[probe]["httpGet"]["port"] = group["druid.port"].clone();
                }
            }
            // The same hook, in the form that the Go operator knows.
            for group in ["brokers", "routers"] {
                nodes[group]["lifecycle"]["preStop"] = json!({ "sleep": null, "exec": { "command": ["sleep", "5"] } });
            }
        }
        let own_mode = if mode == Pods { "Pods" } else { "Groups" };
        cluster.roll_out(json!({ "rollout": { "mode": own_mode }, "nodes": nodes })).await?;
        if mode == Go {
            cluster.operator.hand_over_to_go()?;
        }
        if self == ScaleDown {
            add_a_loaded_historical(cluster).await?;
        }
        Ok(())
    }

    pub async fn run(self, cluster: &Cluster, mode: Mode) -> Result<()> {
        let token = fastrand::u32(..).to_string();
        let historicals = |fields| json!({ "nodes": { "historicals": fields } });
        let (before, spec) = (cluster.pods().await?, json!({ "forceRedeployToken": token }));
        match self {
            Roll if mode == Go => roll_with_go(cluster, &before, &token).await?,
            Roll => cluster.roll_out(spec).await?,
            Kill => roll_and_kill(cluster, spec).await?,
            Evict => evict_in_turn(cluster, &before).await?,
            ScaleDown => cluster.roll_out(historicals(json!({ "replicas": 2 }))).await?,
            EmptyDir => cluster.roll_out(historicals(json!({ "podAnnotations": { "roll": token } }))).await?,
        }
        let after = cluster.pods().await?;
        let gone = before.iter().filter(|old| after.iter().all(|pod| pod.uid() != old.uid())).count();
        let expected = match self {
            Roll | Kill | Evict => before.len(),
            ScaleDown => 1,
            EmptyDir => 2,
        };
        ensure!(gone == expected, "{gone} pods went, and {expected} should have");
        Ok(())
    }
}

/// The Go operator has no token to change, and does not say when it has finished.
async fn roll_with_go(cluster: &Cluster, before: &[Pod], token: &str) -> Result<()> {
    cluster.edit(json!({ "podAnnotations": { "roll": token } })).await?;
    until("every pod to be new and Ready", async || {
        let pods = cluster.pods().await?;
        let is_new = |pod: &Pod| before.iter().all(|old| old.uid() != pod.uid());
        let conditions = pods.iter().filter_map(|pod| pod.status.as_ref()?.conditions.as_ref()).flatten();
        let ready = conditions.filter(|it| it.type_ == "Ready" && it.status == "True").count();
        ensure!(ready == before.len() && pods.iter().all(is_new), "{ready} pods are Ready");
        Ok(())
    })
    .await
}

/// Balancing is slow, and the stand-in has none. A third replica that is dropped again spreads the segments at once.
async fn add_a_loaded_historical(cluster: &Cluster) -> Result<()> {
    cluster.roll_out(json!({ "nodes": { "historicals": { "replicas": 3 } } })).await?;
    let third = cluster.historicals().pop().context("no historical is Ready")?;
    for replicas in [3, 2] {
        let rules = json!([{ "type": "loadForever", "tieredReplicants": { "_default_tier": replicas } }]);
        cluster.ask(&format!("/druid/coordinator/v1/rules/{}", DruidLoad::BATCH), Some(&rules)).await?;
        until(&format!("{replicas} replicas of each segment, some on {third}"), async || {
            let rows = cluster.sql("SELECT DISTINCT datasource, num_replicas FROM sys.segments").await?;
            let counts = rows.as_array().into_iter().flatten().filter(|row| row["datasource"] == DruidLoad::BATCH);
            ensure!(counts.map(|row| &row["num_replicas"]).eq([&json!(replicas)]), "{rows}");
            let rows = cluster.sql("SELECT server, segment_id FROM sys.server_segments").await?;
            let is_queried =
                |row: &Value| row["segment_id"].as_str().is_some_and(|id| id.starts_with(DruidLoad::BATCH));
            let mut rows = rows.as_array().into_iter().flatten();
            ensure!(rows.any(|row| row["server"] == third && is_queried(row)), "it serves none");
            Ok(())
        })
        .await?;
    }
    Ok(())
}

async fn roll_and_kill(cluster: &Cluster, spec: Value) -> Result<()> {
    let (mut killed_in_a_drain, mut due) = (false, KILL_AFTER.into_iter().peekable());
    let mut kill = async || -> Result<Infallible> {
        loop {
            let in_a_drain = !killed_in_a_drain && a_worker_is_disabled(cluster).await;
            if in_a_drain || due.next_if(|count| cluster.ns.deletions().len() >= *count).is_some() {
                cluster.operator.kill_and_restart()?;
                killed_in_a_drain |= in_a_drain;
            }
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    };
    tokio::select! {
        rolled = cluster.roll_out(spec) => rolled?,
        Err(error) = kill() => return Err(error),
    }
    ensure!(killed_in_a_drain, "no worker was ever seen disabled");
    ensure!(!a_worker_is_disabled(cluster).await, "a worker is left disabled");
    Ok(())
}

async fn a_worker_is_disabled(cluster: &Cluster) -> bool {
    for worker in cluster.ns.druid_pods("middleManager") {
        let answer = cluster.ns.call_druid(&worker, "/druid/worker/v1/enabled", None).await;
        if answer.is_ok_and(|(status, body)| status == 200 && body.contains("false")) {
            return true;
        }
    }
    false
}

/// It does not wait for a successor before the next eviction: that is the budgets' job.
async fn evict_in_turn(cluster: &Cluster, pods: &[Pod]) -> Result<()> {
    let ns = &cluster.ns;
    for pod in pods {
        let (name, node) = (pod.name_any(), pod.spec.as_ref().and_then(|spec| spec.node_name.as_ref()));
        let node = node.context("a Ready pod has no node")?;
        ns.cordon(node, true).await;
        let evicted = until(&format!("the eviction of {name}"), async || {
            let is_there = ns.api::<Pod>().get_opt(&name).await?.is_some_and(|now| now.uid() == pod.uid());
            ensure!(!is_there || ns.evict(&name).await?, "a budget refuses it");
            Ok(())
        })
        .await;
        ns.cordon(node, false).await;
        evicted?;
    }
    cluster.ready().await
}
