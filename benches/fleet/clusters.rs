//! The clusters of the benchmark, and a fleet of idle ones.

use std::{
    ops::Range,
    path::Path,
    pin::pin,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use kube::{
    Api,
    api::{DynamicObject, Patch, PatchParams},
    runtime::{WatchStreamExt, watcher},
};
use rollbook_sandbox::{Namespace, Reply, Sandbox};
use serde_json::{Value, json};

use crate::{
    operator::Operator,
    progress,
    specs::{Database, Spec},
};

/// Enough to keep the control plane busy, and too few for its requests to time out.
const CREATED_AT_ONCE: usize = 60;
/// Druid's default probes wait three minutes. Memgraph would fail over at this speed, so it must not share the namespace.
const PROBES_SPEED: f64 = 20.0;
pub const PATIENCE: Duration = Duration::from_secs(3600);

pub struct Cluster {
    pub database: Database,
    pub namespace: Namespace,
    name: String,
}

impl Cluster {
    pub fn new(database: Database, namespace: Namespace, number: usize) -> Self {
        Self { database, namespace, name: format!("c{number}") }
    }

    fn api(&self) -> Api<DynamicObject> {
        let (client, resource) = (self.namespace.client(), self.database.resource());
        Api::namespaced_with(client, self.namespace.name(), &resource)
    }

    /// Returns the resource's generation.
    pub async fn apply(&self, spec: &Value) -> Result<Option<i64>> {
        let resource = self.database.resource();
        let manifest = json!({ "apiVersion": resource.api_version, "kind": resource.kind, "metadata": { "name": self.name }, "spec": spec });
        let (api, params) = (self.api(), PatchParams::apply("benchmark"));
        Ok(api.patch(&self.name, &params, &Patch::Apply(manifest)).await?.metadata.generation)
    }

    /// Applies a spec, and returns when a watch first showed it as succeeded, and as verified if it expects a build.
    pub async fn roll_out(&self, spec: Value) -> Result<Instant> {
        let generation = self.apply(&spec).await?;
        self.wait("succeed", |status| {
            let rollout = &status["deploymentLifecycle"];
            rollout["observedGeneration"] == json!(generation)
                && rollout["phase"] == "Succeeded"
                && (rollout["verified"] == true || spec["expectedBuildRevision"].is_null())
        })
        .await
    }

    async fn wait(&self, to: &str, test: impl Fn(&Value) -> bool) -> Result<Instant> {
        let only = watcher::Config::default().fields(&format!("metadata.name={}", self.name));
        let mut last = Value::Null;
        let passes = async {
            let mut versions = pin!(watcher(self.api(), only).default_backoff().applied_objects());
            while !test(&last) {
                if let Some(Ok(mut resource)) = versions.next().await {
                    last = resource.data["status"].take();
                }
            }
            Instant::now()
        };
        let passed = tokio::time::timeout(PATIENCE, passes).await;
        passed.with_context(|| format!("{} did not {to}: {last}", self.name))
    }
}

/// Clusters of each spec in turn.
pub struct Fleet<'a> {
    pub sandbox: &'a Sandbox,
    specs: Vec<Spec>,
    per_namespace: usize,
    namespaces: Vec<Namespace>,
    clusters: Vec<Cluster>,
}

impl<'a> Fleet<'a> {
    pub fn new(sandbox: &'a Sandbox, specs: Vec<Spec>, per_namespace: usize) -> Self {
        Self { sandbox, specs, per_namespace, namespaces: Vec::new(), clusters: Vec::new() }
    }

    pub fn clusters(&self) -> &[Cluster] {
        &self.clusters
    }

    pub fn size(&self) -> usize {
        self.clusters.len()
    }

    pub fn database_calls(&self) -> usize {
        self.namespaces.iter().map(Namespace::database_calls).sum()
    }

    pub fn deletions(&self) -> usize {
        self.namespaces.iter().map(|namespace| namespace.deletions().len()).sum()
    }

    fn pods(&self) -> usize {
        self.namespaces.iter().map(|namespace| namespace.started().len()).sum()
    }

    /// Returns the numbers of the new clusters, which have no resource yet.
    async fn add(&mut self, size: usize) -> Range<usize> {
        progress(format!("growing to {size} clusters"));
        let new = self.size()..size;
        for number in new.clone() {
            if number % self.per_namespace == 0 {
                self.namespaces.push(licensed_namespace(self.sandbox, "idle").await);
            }
            let (database, namespace) = (self.spec(number).0, self.namespaces[number / self.per_namespace].clone());
            if self.per_namespace == 1 && database == Database::Druid {
                namespace.set_speed(PROBES_SPEED);
            }
            self.clusters.push(Cluster::new(database, namespace, number));
        }
        new
    }

    fn spec(&self, number: usize) -> &Spec {
        &self.specs[number % self.specs.len()]
    }

    /// Returns once each cluster has its pods.
    pub async fn build_with_go(&mut self, program: &Path, size: usize, pods_each: usize) -> Result<()> {
        // Polling the clusters that it has built would only slow the others.
        let setting = [("MAX_CONCURRENT_RECONCILES", "16"), ("RECONCILE_WAIT", "1m")];
        let mut builder = Operator::start_go(self.sandbox, program, &setting)?;
        for number in self.add(size).await {
            self.clusters[number].apply(&self.spec(number).1).await?;
        }
        let began = Instant::now();
        while self.pods() < size * pods_each {
            ensure!(began.elapsed() < PATIENCE, "the Go operator has not built every cluster");
            progress(format!("{} pods run", self.pods()));
            tokio::time::sleep(Duration::from_secs(10)).await;
        }
        builder.stop().await;
        Ok(())
    }

    pub async fn grow(&mut self, size: usize) -> Result<()> {
        let new = self.add(size).await;
        self.succeed(new).await
    }

    pub async fn succeed(&self, numbers: Range<usize>) -> Result<()> {
        let mut count = numbers.start;
        let mut created = stream::iter(numbers)
            .map(|number| self.clusters[number].roll_out(self.spec(number).1.clone()))
            .buffer_unordered(CREATED_AT_ONCE);
        while created.try_next().await?.is_some() {
            count += 1;
            if count.is_multiple_of(100) {
                progress(format!("{count} have succeeded"));
            }
        }
        Ok(())
    }

    /// Makes every pod of `count` clusters accept connections and answer nothing, and returns how many
    /// the operator has then reported. All are Memgraph's, since a settled Druid is asked nothing.
    pub async fn hang(&self, count: usize) -> Result<usize> {
        progress(format!("making {count} clusters hang"));
        let memgraphs = self.clusters.iter();
        let memgraphs = memgraphs.filter(|cluster| cluster.database == Database::Memgraph);
        let hanging = memgraphs.take(count).map(|cluster| {
            let pods = format!("{}-*", cluster.name);
            cluster.namespace.spoil_replies(&pods, Reply::Hang);
            cluster.wait("lose its MAIN", |status| status.is_object() && status["main"].is_null())
        });
        Ok(futures::future::try_join_all(hanging).await?.len())
    }
}

pub async fn licensed_namespace(sandbox: &Sandbox, prefix: &str) -> Namespace {
    let namespace = sandbox.namespace(prefix).await;
    namespace.create_licence().await;
    namespace
}
