//! Each cluster's children: cached from label-selected watches, or read live.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use futures::{FutureExt, StreamExt, TryFutureExt, future::BoxFuture, stream::BoxStream};
use k8s_openapi::api::{
    apps::v1::{ControllerRevision, Deployment, StatefulSet},
    autoscaling::v2::HorizontalPodAutoscaler,
    core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Service},
    networking::v1::Ingress,
    policy::v1::PodDisruptionBudget,
};
use kube::{
    Api, Client, ResourceExt,
    api::{DynamicObject, ListParams, TypeMeta},
    core::PartialObjectMeta,
    runtime::watcher,
};
use serde_json::{Value, json};

use super::{
    Database, Error, Pass, Result,
    watch::{Watched, events},
    within,
};
use crate::{
    objects::{Child, Children, Kind, Project, custom, label},
    pass::{forecast::Surroundings, rehearsal::Objects},
};

/// A generic function, for the type that a kind is read as. Of most, the metadata is enough.
macro_rules! for_kind {
    ($kind:expr, $function:ident::<$database:ty, _>) => {
        match $kind {
            Kind::Pod => $function::<$database, Pod>,
            Kind::StatefulSet => $function::<$database, StatefulSet>,
            Kind::Deployment => $function::<$database, Deployment>,
            Kind::PersistentVolumeClaim => $function::<$database, PersistentVolumeClaim>,
            Kind::ConfigMap => $function::<$database, PartialObjectMeta<ConfigMap>>,
            Kind::Service => $function::<$database, PartialObjectMeta<Service>>,
            Kind::PodDisruptionBudget => $function::<$database, PartialObjectMeta<PodDisruptionBudget>>,
            Kind::HorizontalPodAutoscaler => $function::<$database, PartialObjectMeta<HorizontalPodAutoscaler>>,
            Kind::Ingress => $function::<$database, PartialObjectMeta<Ingress>>,
            Kind::Gateway => $function::<$database, PartialObjectMeta<custom::Gateway>>,
            Kind::TCPRoute => $function::<$database, PartialObjectMeta<custom::TCPRoute>>,
            Kind::ServiceMonitor => $function::<$database, PartialObjectMeta<custom::ServiceMonitor>>,
        }
    };
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct ClusterKey {
    pub namespace: String,
    pub name: String,
}

/// What one event of a watch did to the cache.
pub(super) enum Update {
    Changed(Vec<ClusterKey>),
    /// A full list has arrived; these clusters lost a child while the watch was down.
    Listed(Vec<ClusterKey>),
}

#[derive(Default)]
pub(super) struct Cache(Mutex<HashMap<ClusterKey, Vec<Child>>>);

impl Cache {
    fn lock(&self) -> MutexGuard<'_, HashMap<ClusterKey, Vec<Child>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn children(&self, cluster: &ClusterKey) -> Children {
        Children::new(self.lock().get(cluster).cloned().unwrap_or_default())
    }

    /// Whether the child is news.
    fn put(&self, cluster: &ClusterKey, child: Child) -> bool {
        let mut clusters = self.lock();
        let children = clusters.entry(cluster.clone()).or_default();
        let same =
            |known: &&mut Child| known.meta().kind == child.meta().kind && known.meta().name == child.meta().name;
        match children.iter_mut().find(same) {
            Some(known) if *known == child => return false,
            Some(known) => *known = child,
            None => children.push(child),
        }
        true
    }

    fn remove(&self, cluster: &ClusterKey, uid: &str) {
        let mut clusters = self.lock();
        if let Some(children) = clusters.get_mut(cluster) {
            children.retain(|child| child.meta().uid != uid);
            if children.is_empty() {
                clusters.remove(cluster);
            }
        }
    }

    /// Takes an object from the cluster that its label named before somebody changed it.
    fn moved(&self, to: &ClusterKey, uid: &str) -> Option<ClusterKey> {
        let has = |children: &Vec<Child>| children.iter().any(|child| child.meta().uid == uid);
        let clusters = self.lock();
        if clusters.get(to).is_some_and(has) {
            return None;
        }
        let from = clusters.iter().find(|(from, children)| from.namespace == to.namespace && has(children))?.0.clone();
        drop(clusters);
        self.remove(&from, uid);
        Some(from)
    }

    fn keep_only(&self, kind: Kind, namespace: Option<&str>, listed: &HashSet<String>) -> Vec<ClusterKey> {
        let mut changed = Vec::new();
        self.lock().retain(|cluster, children| {
            let before = children.len();
            if namespace.is_none_or(|namespace| namespace == cluster.namespace) {
                children.retain(|child| child.meta().kind != kind || listed.contains(&child.meta().uid));
            }
            if children.len() < before {
                changed.push(cluster.clone());
            }
            !children.is_empty()
        });
        changed
    }

    /// Keeps one kind up to date, in one namespace or in all, for as long as the stream is polled.
    pub(super) fn watch<D: Database>(
        self: &Arc<Self>,
        client: &Client,
        kind: Kind,
        namespace: Option<&str>,
    ) -> BoxStream<'static, Update> {
        let watch = for_kind!(kind, watch::<D, _>);
        watch(self.clone(), client, kind, namespace.map(String::from))
    }
}

fn watch<D: Database, K: Watched + Project>(
    cache: Arc<Cache>,
    client: &Client,
    kind: Kind,
    namespace: Option<String>,
) -> BoxStream<'static, Update> {
    let cluster_of = |object: &K| {
        Some(ClusterKey { namespace: object.namespace()?, name: label(object.meta(), D::CLUSTER_LABEL)?.to_owned() })
    };
    let put =
        move |cache: &Cache, object: K| cluster_of(&object).filter(|cluster| cache.put(cluster, object.project(kind)));
    let mut listed = HashSet::new();
    // With the cluster's label in the selector, an object that loses it is seen to go.
    let selector = watcher::Config::default().labels(&format!("{},{}", D::SELECTOR, D::CLUSTER_LABEL));
    let events = events::<K>(D::NAME, client, namespace.as_deref(), selector);
    let updates = events.map(move |event| {
        let changed = match event {
            watcher::Event::Init => {
                listed.clear();
                None
            }
            watcher::Event::InitApply(object) => {
                listed.extend(object.uid());
                put(&cache, object)
            }
            watcher::Event::InitDone => {
                return Update::Listed(cache.keep_only(kind, namespace.as_deref(), &std::mem::take(&mut listed)));
            }
            watcher::Event::Apply(object) => {
                let former = cluster_of(&object).zip(object.uid()).and_then(|(now, uid)| cache.moved(&now, &uid));
                return Update::Changed(former.into_iter().chain(put(&cache, object)).collect());
            }
            watcher::Event::Delete(object) => {
                cluster_of(&object).inspect(|cluster| cache.remove(cluster, &object.uid().unwrap_or_default()))
            }
        };
        Update::Changed(changed.into_iter().collect())
    });
    updates.boxed()
}

/// Reads `kinds` from the API server. The others come from `cached`, which has no pod, workload or claim of theirs.
pub(crate) async fn live<D: Database>(pass: &Pass<'_>, kinds: &[Kind], cached: &Children) -> Result<Children> {
    let listed = confirmed::<D>((&pass.operator.client, pass.namespace, pass.name), kinds).await?;
    let others = cached.others.iter().filter(|meta| !kinds.contains(&meta.kind));
    Ok(Children::new(listed.into_iter().chain(others.cloned().map(Child::Other)).collect()))
}

/// What `rollbook plan` needs of a cluster's objects.
pub(crate) fn surroundings<D: Database>(scope: Scope<'_>) -> BoxFuture<'_, Result<Surroundings>> {
    let revisions = list::<D, PartialObjectMeta<ControllerRevision>>(scope, Kind::StatefulSet);
    let both =
        futures::future::try_join(confirmed::<D>(scope, D::CONFIRMED), revisions).map_ok(|(children, revisions)| {
            Surroundings {
                children: Children::new(children),
                revisions: revisions.iter().map(Child::meta).cloned().collect(),
            }
        });
    both.boxed()
}

/// Every child, whole, for `rollbook plan --takeover`.
pub(crate) fn whole<D: Database>(scope: Scope<'_>) -> BoxFuture<'_, Result<(Children, Objects)>> {
    let (client, namespace, name) = scope;
    let list = async move |&kind: &Kind| {
        let api = Api::<DynamicObject>::namespaced_with(client.clone(), namespace, &kind.resource());
        let listed = within(format!("list {}", kind.resource().plural), api.list(&selector::<D>(name))).await?;
        Result::Ok(Vec::from_iter(listed.into_iter().map(|object| (kind, json!(object)))))
    };
    let lists = futures::future::try_join_all(D::CONFIRMED.iter().chain(D::CACHED).map(list).collect::<Vec<_>>());
    let project = |(kind, object): &(Kind, Value)| for_kind!(*kind, decode::<D, _>)(*kind, object);
    lists
        .map_ok(|all| all.concat())
        .map_ok(move |all| (Children::new(all.iter().filter_map(project).collect()), Objects(all)))
        .boxed()
}

#[expect(clippy::extra_unused_type_parameters, reason = "`for_kind` names a database")]
fn decode<D, K: Watched + Project>(kind: Kind, object: &Value) -> Option<Child> {
    Some(K::deserialize(object).ok()?.project(kind))
}

fn selector<D: Database>(name: &str) -> ListParams {
    ListParams::default().labels(&format!("{},{}={name}", D::SELECTOR, D::CLUSTER_LABEL))
}

/// What shows whether a status is stale.
pub(crate) fn pods<D: Database>(scope: Scope<'_>) -> BoxFuture<'_, Result<Children>> {
    list::<D, Pod>(scope, Kind::Pod).map_ok(Children::new).boxed()
}

/// A client, a namespace and a cluster's name.
type Scope<'a> = (&'a Client, &'a str, &'a str);

async fn confirmed<D: Database>(scope: Scope<'_>, kinds: &[Kind]) -> Result<Vec<Child>> {
    let lists = kinds.iter().map(|&kind| match kind {
        Kind::StatefulSet | Kind::Deployment => workloads::<D>(scope, kind).boxed(),
        _ => for_kind!(kind, list::<D, _>)(scope, kind),
    });
    Ok(futures::future::try_join_all(lists.collect::<Vec<_>>()).await?.concat())
}

/// Keeps each object whole too, so that a step need not read it again before it writes it.
async fn workloads<D: Database>((client, namespace, name): Scope<'_>, kind: Kind) -> Result<Vec<Child>> {
    let (resource, what) = (kind.resource(), format!("list {}", kind.resource().plural));
    let api = Api::<DynamicObject>::namespaced_with(client.clone(), namespace, &resource);
    let listed = within(what.clone(), api.list(&selector::<D>(name))).await?;
    let keep = |mut object: DynamicObject| {
        object.types = Some(TypeMeta { api_version: resource.api_version.clone(), kind: resource.kind.clone() });
        let object = json!(object);
        let Child::Workload(mut workload) = for_kind!(kind, decode::<D, _>)(kind, &object)? else { return None };
        Arc::make_mut(&mut workload).whole = Some(object.to_string());
        Some(Child::Workload(workload))
    };
    listed.into_iter().map(keep).collect::<Option<_>>().ok_or(Error::Outdated(what))
}

fn list<D: Database, K: Watched + Project>(scope: Scope<'_>, kind: Kind) -> BoxFuture<'_, Result<Vec<Child>>> {
    let (client, namespace, name) = scope;
    async move {
        let api = Api::<K>::namespaced(client.clone(), namespace);
        let objects = within(format!("list {}", K::plural(&())), api.list(&selector::<D>(name))).await?;
        Ok(objects.into_iter().map(|object| object.project(kind)).collect())
    }
    .boxed()
}
