//! Reads the cluster, and never writes to it. Every call has a deadline.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use futures::{StreamExt, stream::BoxStream};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Api, Client, Config,
    api::{ApiResource, DynamicObject, ListParams, WatchEvent, WatchParams},
    config::{KubeConfigOptions, Kubeconfig, KubeconfigError},
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until, timeout};

use super::{
    exit::Problem,
    kinds::{Name, check_name},
    proxy,
};
use crate::{
    lifecycle::Status,
    runtime::{Shallow, within},
};

/// How long a watch may be silent before it is replaced. A dead connection is silent too.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);
/// The least time between two reads of one resource.
const PAUSE: Duration = Duration::from_millis(500);
/// So that each request of a long list ends within its deadline.
const PAGE: u32 = 250;
/// A running operator notes a change in the pods well within this time.
const OPERATOR_LAG: Duration = Duration::from_secs(5);

pub(super) const STALE: &str = "The status may be stale: the pods have changed, and no operator has noted it.";

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
#[group(id = "cluster")]
pub(super) struct Args {
    /// The namespace [default: the context's]
    #[arg(short, long, value_parser = namespace)]
    pub namespace: Option<String>,
    /// The kubeconfig context
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The kubeconfig file [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
}

pub(super) fn namespace(name: &str) -> Result<String, String> {
    check_name("the namespace", name).map(|()| name.into())
}

pub(super) struct Cluster {
    pub client: Client,
    /// For whatever names none.
    pub namespace: String,
    server: String,
}

impl Args {
    pub(super) async fn connect(&self) -> Result<Cluster, Problem> {
        let at_home = std::env::home_dir().is_some_and(|home| home.join(".kube/config").exists());
        let config = config(self.kubeconfig.as_deref(), self.context.clone(), at_home).await.map_err(|cause| {
            Problem::cluster(format!("cannot find a cluster; check --kubeconfig, --context and KUBECONFIG: {cause}"))
        })?;
        Ok(Cluster {
            namespace: self.namespace.clone().unwrap_or(config.default_namespace.clone()),
            server: config.cluster_url.to_string(),
            client: proxy::client(config)
                .map_err(|error| Problem::cluster(format!("cannot use the kubeconfig: {error}")))?,
        })
    }
}

/// Unlike in kube's own inference, a kubeconfig that is named but broken never falls back to the
/// surrounding cluster.
pub(super) async fn config(file: Option<&Path>, context: Option<String>, at_home: bool) -> Result<Config, String> {
    let set = |variable| std::env::var_os(variable).is_some_and(|value| !value.is_empty());
    // A parser's further lines quote the file, which holds credentials.
    let first_line = |error: KubeconfigError| error.to_string().lines().next().unwrap_or_default().to_owned();
    let named = at_home || set("KUBECONFIG") || file.is_some() || context.is_some();
    let mut config = if !named && set("KUBERNETES_SERVICE_HOST") {
        Config::incluster().map_err(|error| format!("cannot use the pod's service account: {error}"))?
    } else {
        let mut file = file.map_or_else(Kubeconfig::read, Kubeconfig::read_from).map_err(first_line)?;
        let own_proxy = proxy::take(&mut file, context.as_deref());
        let options = KubeConfigOptions { context, ..KubeConfigOptions::default() };
        let mut config = Config::from_custom_kubeconfig(file, &options).await.map_err(first_line)?;
        config.proxy_url = proxy::choose(own_proxy, &config.cluster_url, |name| std::env::var(name).ok())?;
        config
    };
    // A retried delete could land long after the check that allowed it.
    config.default_retry = false;
    Ok(config)
}

/// A resource as the API server has it. Its spec may be invalid.
#[derive(Clone, Debug, Default)]
pub(super) struct Live {
    pub json: Value,
    pub uid: String,
    pub generation: i64,
    pub deleting: bool,
    pub status: Status,
}

impl From<DynamicObject> for Live {
    fn from(object: DynamicObject) -> Self {
        // A status that another operator left, or that was restored from another resource, says nothing.
        let status = Status::deserialize(&object.data["status"]).ok().filter(|it| !it.is_restored(&object.metadata));
        Self {
            json: json!(object),
            uid: object.metadata.uid.unwrap_or_default(),
            generation: object.metadata.generation.unwrap_or_default(),
            deleting: object.metadata.deletion_timestamp.is_some(),
            status: status.unwrap_or_default(),
        }
    }
}

impl Cluster {
    pub(super) fn follow<'a>(&'a self, namespace: &'a str, name: &'a Name) -> Follower<'a> {
        Follower {
            api: Api::namespaced_with(self.client.clone(), namespace, &name.kind.api),
            server: &self.server,
            namespace,
            name,
            events: None,
            version: None,
            read_at: Instant::now(),
        }
    }

    /// Whether the ready pods are others than the status knows of, and stay so. `None` if that
    /// cannot be told, such as without the right to list pods.
    pub(super) async fn is_stale(&self, namespace: &str, name: &Name, live: &Live) -> Option<bool> {
        let (known, deadline) =
            (live.status.observed_pods.as_ref().filter(|_| name.kind.has_pods)?, Instant::now() + OPERATOR_LAG);
        while Instant::now() < deadline {
            if (name.kind.pods)((&self.client, namespace, &name.name)).await.ok()?.ready_pods_digest() == *known {
                return Some(false);
            }
            sleep_until(Instant::now() + PAUSE).await;
            if self.follow(namespace, name).read().await.ok()??.status != live.status {
                return Some(false);
            }
        }
        Some(true)
    }

    /// Without a namespace, in all of them.
    pub(super) async fn list(
        &self,
        kind: &ApiResource,
        namespace: Option<&str>,
        labels: Option<&str>,
    ) -> Result<Vec<DynamicObject>, Problem> {
        let api: Api<Shallow<DynamicObject>> = match namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, kind),
            None => Api::all_with(self.client.clone(), kind),
        };
        let mut params = ListParams { label_selector: labels.map(String::from), ..ListParams::default() }.limit(PAGE);
        let mut all = Vec::new();
        loop {
            let page = within(format!("list {}", kind.plural), api.list(&params)).await?;
            all.extend(page.items.into_iter().map(|object| object.0));
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(all);
            }
        }
    }

    pub(super) async fn config_map(&self, namespace: &str, name: &str) -> Result<Option<Value>, Problem> {
        if check_name("", namespace).and(check_name("", name)).is_err() {
            return Ok(None);
        }
        let api = Api::<ConfigMap>::namespaced(self.client.clone(), namespace);
        let map = within(format!("read the ConfigMap {namespace}/{name}"), api.get_opt(name)).await?;
        Ok(map.map(|map| json!(map)))
    }
}

/// Gives the states of one resource, each no older than the one before. `None` is its absence.
pub(super) struct Follower<'a> {
    api: Api<Shallow<DynamicObject>>,
    server: &'a str,
    namespace: &'a str,
    name: &'a Name,
    events: Option<BoxStream<'static, kube::Result<WatchEvent<Shallow<DynamicObject>>>>>,
    /// The resource version of the last state given.
    version: Option<u64>,
    read_at: Instant,
}

impl Follower<'_> {
    pub(super) async fn read(&mut self) -> Result<Option<Live>, Problem> {
        // What the old watch still holds would be older than this read.
        (self.events, self.read_at) = (None, Instant::now());
        let what = format!("read {} from {}", self.name, self.server);
        let object = within(what, self.api.get_opt(&self.name.name)).await?.map(|object| object.0);
        self.version = object.as_ref().and_then(version);
        Ok(object.map(Live::from))
    }

    pub(super) fn not_found(&self) -> Problem {
        Problem::cluster(format!("there is no {} in the namespace {}", self.name, self.namespace))
    }

    /// The next change, or a new reading if the watch fails or is silent for `patience`. So
    /// without the right to watch, this polls.
    pub(super) async fn next(&mut self, patience: Duration) -> Result<Option<Live>, Problem> {
        if let Ok(Some(object)) = timeout(patience, self.newer()).await {
            return Ok(Some(object.into()));
        }
        sleep_until(self.read_at + PAUSE).await;
        self.read().await
    }

    /// `None` if only a new read can say what is so.
    async fn newer(&mut self) -> Option<DynamicObject> {
        if self.events.is_none() {
            let params = WatchParams::default().fields(&format!("metadata.name={}", self.name.name));
            // A quiet resource's own version may have expired, and the latest one is not served
            // on every etcd. "0" always is, but begins with a cached state of any age.
            self.events = Some(self.api.watch(&params.disable_bookmarks(), "0").await.ok()?.boxed());
        }
        loop {
            let event = self.events.as_mut()?.next().await?.ok()?;
            let (WatchEvent::Added(Shallow(object)) | WatchEvent::Modified(Shallow(object))) = event else {
                return None;
            };
            if version(&object)? > self.version? {
                self.version = version(&object);
                return Some(object);
            }
        }
    }
}

fn version(object: &DynamicObject) -> Option<u64> {
    object.metadata.resource_version.as_ref()?.parse().ok()
}
