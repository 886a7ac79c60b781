//! The example cluster on three nodes.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api,
    api::{DynamicObject, ListParams, Patch},
};
use rollbook_sandbox::{Namespace, Options, Sandbox};
use serde_json::{Value, json};
use tokio::sync::{Mutex, MutexGuard};

use crate::operator::Operator;

const NAME: &str = "analytics";
/// The first rollout may include the download of Druid.
const PATIENCE: Duration = Duration::from_secs(20 * 60);

/// Two clusters at once would spoil each other's figures.
static MACHINE: Mutex<()> = Mutex::const_new(());

pub struct Cluster {
    pub ns: Namespace,
    pub operator: Operator,
    pub is_real: bool,
    api: Api<DynamicObject>,
    _sandbox: Sandbox,
    _turn: MutexGuard<'static, ()>,
}

/// With the default storage class by name, which the Go operator insists on.
pub fn example() -> Result<Value> {
    let mut druid: Value = serde_yaml::from_str(include_str!("../../examples/druid-ha.yaml"))?;
    druid["spec"]["nodes"]["historicals"]["volumeClaimTemplates"][0]["spec"]["storageClassName"] = json!("standard");
    Ok(druid)
}

/// Asks once a second. It does not panic, so that the next scenario still runs.
pub async fn until<T>(what: &str, mut look: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    let began = Instant::now();
    loop {
        match look().await {
            Err(_) if began.elapsed() < PATIENCE => tokio::time::sleep(Duration::from_secs(1)).await,
            result => return result.with_context(|| format!("waited {PATIENCE:?} for {what}")),
        }
    }
}

impl Cluster {
    pub async fn start() -> Result<Self> {
        let _turn = MACHINE.lock().await;
        let is_real = !std::env::var("ROLLBOOK_STAND_IN").is_ok_and(|value| value == "1");
        let sandbox = if is_real { Sandbox::start_with_real_druid } else { Sandbox::start }(Options::default())?;
        println!("{} in {}", if is_real { "A real Druid" } else { "The stand-in" }, sandbox.dir().display());
        let (operator, ns) = (Operator::start(&sandbox).await?, sandbox.existing_namespace("default"));
        ns.add_nodes(&["a", "b", "c"]).await;
        ns.apply_yaml(&example()?.to_string()).await?;
        let api = ns.dynamic("druid.apache.org/v1alpha1", "Druid").await?;
        let cluster = Self { ns, operator, is_real, api, _sandbox: sandbox, _turn };
        cluster.ready().await?;
        Ok(cluster)
    }

    /// Merges into the spec.
    pub async fn edit(&self, spec: Value) -> Result<()> {
        Ok(self.api.patch(NAME, &Default::default(), &Patch::Merge(json!({ "spec": spec }))).await.map(drop)?)
    }

    /// The same, and waits until that is rolled out.
    pub async fn roll_out(&self, spec: Value) -> Result<()> {
        self.edit(spec).await?;
        self.ready().await
    }

    pub async fn pods(&self) -> Result<Vec<Pod>> {
        Ok(self.ns.api::<Pod>().list(&ListParams::default()).await?.items)
    }

    /// Waits until the present spec has succeeded, and just its pods exist, all Ready.
    pub async fn ready(&self) -> Result<()> {
        until("the cluster to be ready", async || {
            let druid = json!(self.api.get(NAME).await?);
            let (status, groups) = (&druid["status"], druid["spec"]["nodes"].as_object().context("no nodes")?);
            let is_current = status["observedGeneration"] == druid["metadata"]["generation"];
            let is_ready = |it: &Value| it["type"] == "Ready" && it["status"] == "True";
            let is_ready = status["conditions"].as_array().is_some_and(|conditions| conditions.iter().any(is_ready));
            let has_succeeded = status["deploymentLifecycle"]["phase"] == "Succeeded";
            ensure!(is_current && is_ready && has_succeeded, "the last decision is {}", status["decision"]);
            let mut wanted = 0;
            for (name, group) in groups {
                let ready = self.ns.druid_pods(group["nodeType"].as_str().unwrap_or_default()).len();
                ensure!(group["replicas"] == ready, "{ready} {name} are Ready");
                wanted += ready;
            }
            ensure!(self.pods().await?.len() == wanted, "a pod is still leaving");
            Ok(())
        })
        .await
    }

    /// A GET, or with a `body` a POST, to the leading coordinator or overlord.
    pub async fn ask(&self, path: &str, body: Option<&Value>) -> Result<Value> {
        parsed(self.ns.call_druid_leader(path, body).await?)
    }

    pub async fn sql(&self, query: &str) -> Result<Value> {
        let broker = self.ns.druid_pods("broker").pop().context("no broker is Ready")?;
        parsed(self.ns.call_druid(&broker, "/druid/v2/sql", Some(&json!({ "query": query }))).await?)
    }

    /// The historicals' names in Druid, in the order of their pods.
    pub fn historicals(&self) -> Vec<String> {
        let pods = self.ns.druid_pods("historical");
        pods.iter().filter_map(|pod| self.ns.pod_ip(pod)).map(|ip| format!("{ip}:8083")).collect()
    }
}

fn parsed((status, body): (u16, String)) -> Result<Value> {
    ensure!(status == 200, "status {status}: {body}");
    Ok(serde_json::from_str(&body).unwrap_or_default())
}
