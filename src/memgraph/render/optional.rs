//! The objects of `externalAccess` and `monitoring` that no database pod depends on.

use std::collections::BTreeMap;

use kube::ResourceExt;
use serde_json::{Value, json};

use super::{Layout, access, compact, monitoring};
use crate::{
    memgraph::{
        api::MemgraphCluster,
        names::{self, SETS, Set},
    },
    objects::{Kind, MANAGER},
};

/// The labels by which the Go operator finds these objects. With them it can take a cluster back.
pub(crate) const EXTERNAL: &str = "memgraph.com/external-access";
pub(crate) const MONITORING: &str = "memgraph.com/monitoring";

/// A StatefulSet that somebody has scaled by mistake must not order a thousand load balancers.
const MOST_PODS: u32 = 255;

pub(super) type Map = BTreeMap<String, String>;

/// Each before those that need it.
pub(crate) fn objects(cluster: &MemgraphCluster, layout: &Layout) -> Vec<Value> {
    let pods = SETS.into_iter().flat_map(|set| (0..layout.of(set).replicas.min(MOST_PODS)).map(move |n| (set, n)));
    let pods = Vec::from_iter(pods);
    [access::objects(cluster, &pods), monitoring::objects(cluster, &pods)].concat()
}

/// One part of a cluster, as `app.kubernetes.io/component` names it.
#[derive(Clone, Copy)]
pub(super) struct Component<'a> {
    pub cluster: &'a MemgraphCluster,
    pub name: &'a str,
    /// [`EXTERNAL`] or [`MONITORING`].
    pub marker: &'static str,
}

impl Component<'_> {
    pub(super) fn selector(self) -> Map {
        let mut selector = names::selector(&self.cluster.name_any(), Set::Data);
        selector.insert("app.kubernetes.io/component".into(), self.name.into());
        selector
    }

    pub(super) fn labels(self, users: &Map) -> Map {
        let own = [("app.kubernetes.io/managed-by", MANAGER), (self.marker, "true")];
        let own = own.into_iter().map(|(key, value)| (key.into(), value.into()));
        users.clone().into_iter().chain(self.selector()).chain(own).collect()
    }

    /// `content` is the `data` of a ConfigMap, and the `spec` of any other kind.
    pub(super) fn object(self, kind: Kind, name: &str, [labels, annotations]: [&Map; 2], content: Value) -> Value {
        let (resource, field) = (kind.resource(), if kind == Kind::ConfigMap { "data" } else { "spec" });
        let metadata = json!({
            "name": name,
            "namespace": names::namespace(self.cluster),
            "labels": self.labels(labels),
            "annotations": annotations,
        });
        json!({ "apiVersion": resource.api_version, "kind": resource.kind, "metadata": compact(metadata), field: content })
    }

    pub(super) fn config_map(self, name: &str, file: &str, text: String) -> Value {
        self.object(Kind::ConfigMap, name, [&Map::new(); 2], json!({ file: text }))
    }
}
