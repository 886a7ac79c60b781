//! Each cluster's children, cached from label-selected watches.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use futures::{StreamExt, stream::BoxStream};
use kube::{Client, ResourceExt, runtime::watcher};

use super::{
    Database,
    watch::{Watched, events},
};
use crate::objects::{Child, Children, Kind, Project, label};

/// A generic function, for the type that a kind is read as. Of most, the metadata is enough.
macro_rules! for_kind {
    ($kind:expr, $function:ident::<$database:ty, _>) => {{
        use k8s_openapi::api;
        use kube::core::PartialObjectMeta;

        use crate::objects::custom;
        match $kind {
            Kind::Pod => $function::<$database, api::core::v1::Pod>,
            Kind::StatefulSet => $function::<$database, api::apps::v1::StatefulSet>,
            Kind::Deployment => $function::<$database, api::apps::v1::Deployment>,
            Kind::PersistentVolumeClaim => $function::<$database, api::core::v1::PersistentVolumeClaim>,
            Kind::ConfigMap => $function::<$database, PartialObjectMeta<api::core::v1::ConfigMap>>,
            Kind::Service => $function::<$database, PartialObjectMeta<api::core::v1::Service>>,
            Kind::PodDisruptionBudget => {
                $function::<$database, PartialObjectMeta<api::policy::v1::PodDisruptionBudget>>
            }
            Kind::HorizontalPodAutoscaler => {
                $function::<$database, PartialObjectMeta<api::autoscaling::v2::HorizontalPodAutoscaler>>
            }
            Kind::Ingress => $function::<$database, PartialObjectMeta<api::networking::v1::Ingress>>,
            Kind::Gateway => $function::<$database, PartialObjectMeta<custom::Gateway>>,
            Kind::TCPRoute => $function::<$database, PartialObjectMeta<custom::TCPRoute>>,
            Kind::ServiceMonitor => $function::<$database, PartialObjectMeta<custom::ServiceMonitor>>,
        }
    }};
}
pub(super) use for_kind;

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
