//! The Kubernetes objects of a `MemgraphCluster`, as a pure function of it.

mod access;
mod adopted;
mod containers;
mod flags;
mod monitoring;
pub(crate) mod optional;
mod pod;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod tests_of_optional;
mod vector;

use std::collections::BTreeMap;

use kube::ResourceExt;
use serde_json::{Value, json};

use super::api::{AccessMode, Inherited, MemgraphCluster, MemgraphClusterSpec, pick};
use super::names::{self, Set};
use super::takeover::Kept;
use crate::objects::{Budget, EVICTION, MANAGER, RECORD, ROLE, requirement};
pub(crate) use flags::FirstFlags;

pub(crate) const FLAG_FILE: &str = "memgraph.flags";

/// What the objects depend on beside the spec.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layout {
    pub coordinators: SetLayout,
    pub data: SetLayout,
    /// How many pods have to be fit before one may be evicted. `None` without the right to label them.
    pub fit: Option<u32>,
    /// False if somebody else has a Service of that name.
    pub main_service: bool,
    /// `None` unless the cluster was taken over.
    pub inherited: Option<Inherited>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SetLayout {
    /// A set keeps its retiring pods until they have left the cluster.
    pub replicas: u32,
    /// `None` for a new StatefulSet.
    pub first_flags: Option<FirstFlags>,
    pub kept: Option<Kept>,
}

impl Layout {
    /// That of a new cluster, under an operator with the chart's rights.
    pub(crate) fn new(spec: &MemgraphClusterSpec) -> Self {
        let [coordinators, data] =
            names::SETS.map(|set| SetLayout { replicas: spec.declared(set), first_flags: None, kept: None });
        let fit = coordinators.replicas.saturating_add(data.replicas).saturating_sub(spec.moves_main().into());
        Self { coordinators, data, fit: Some(fit), main_service: true, inherited: None }
    }

    pub(crate) fn of(&self, set: Set) -> &SetLayout {
        pick(set, &self.coordinators, &self.data)
    }
}

/// Every object that the database needs, each before those that need it.
pub(crate) fn objects(cluster: &MemgraphCluster, layout: &Layout) -> Vec<Value> {
    let [coordinators, data] = names::SETS.map(|set| Role::new(cluster, layout, set));
    let of_role = |role: &Role| {
        [
            role.service(),
            role.with_system_user(role.config_map()),
            role.disruption_budget(),
            role.adopted(role.stateful_set()),
        ]
    };
    let main_service = layout.main_service.then(|| data.main_service());
    let roles = of_role(&coordinators).into_iter().chain(of_role(&data));
    vector::config_map(cluster).into_iter().chain(roles).chain([data.fit_budget()]).chain(main_service).collect()
}

/// One set of one cluster.
struct Role<'a> {
    cluster: &'a MemgraphCluster,
    layout: &'a Layout,
    name: String,
    set: Set,
}

impl<'a> Role<'a> {
    fn new(cluster: &'a MemgraphCluster, layout: &'a Layout, set: Set) -> Self {
        Self { cluster, layout, name: cluster.name_any(), set }
    }
}

impl Role<'_> {
    fn service(&self) -> Value {
        let labels = &self.cluster.spec.labels.of(self.set).service_labels;
        let ports = self
            .ports()
            .map(|(name, port)| json!({ "name": name, "port": port, "targetPort": name, "protocol": "TCP" }));
        let mut metadata = self.metadata(self.workload(), labels);
        metadata["annotations"] = json!(self.cluster.spec.service_annotations.of(self.set));
        json!({
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": compact(metadata),
            "spec": {
                "clusterIP": "None",
                // Members find each other by these names, and must do so before they are ready.
                "publishNotReadyAddresses": true,
                "selector": self.selector(),
                "ports": ports,
            },
        })
    }

    fn config_map(&self) -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": self.metadata(self.flags().config_map, &BTreeMap::new()),
            "data": { FLAG_FILE: self.cluster.spec.flag_file(self.set) },
        })
    }

    fn main_service(&self) -> Value {
        let mut selector = self.selector();
        selector.insert(ROLE.into(), "main".into());
        json!({
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": self.metadata(names::main_service(&self.name), &self.cluster.spec.labels.data.service_labels),
            "spec": {
                "selector": selector,
                "ports": [{ "name": "bolt", "port": names::BOLT_PORT, "targetPort": "bolt", "protocol": "TCP" }],
            },
        })
    }

    /// For the set's pods that are not marked fit. If none can be marked, it can only count those that are Ready.
    fn disruption_budget(&self) -> Value {
        let spec = match self.layout.fit {
            Some(_) => json!(Budget::Held.spec(self.selector(), [])),
            None => json!({
                "maxUnavailable": 1,
                "selector": { "matchLabels": self.selector() },
                // A pod that serves nobody must not hold up a node drain.
                "unhealthyPodEvictionPolicy": "AlwaysAllow",
            }),
        };
        self.budget(self.workload(), spec)
    }

    /// One for both sets, since one pod of the cluster goes at a time.
    fn fit_budget(&self) -> Value {
        let mut labels = self.selector();
        labels.remove("app.kubernetes.io/component");
        // Without the right it selects nothing, or a label from before would put a pod under two budgets.
        let nothing = self.layout.fit.is_none().then(|| requirement(EVICTION, "DoesNotExist", &[]));
        let spec = Budget::Fit(self.layout.fit.unwrap_or(0)).spec(labels, nothing);
        self.budget(format!("{}-fit", self.name), json!(spec))
    }

    fn budget(&self, name: String, spec: Value) -> Value {
        let metadata = self.metadata(name, &BTreeMap::new());
        json!({ "apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": spec })
    }

    fn stateful_set(&self) -> Value {
        let spec = &self.cluster.spec;
        let retention = spec.storage.retention_policy;
        let mut metadata = self.metadata(self.workload(), &spec.labels.of(self.set).stateful_set_labels);
        metadata["annotations"] = json!({ RECORD: json!(self.first_flags()).to_string() });
        json!({
            "apiVersion": "apps/v1",
            "kind": "StatefulSet",
            "metadata": metadata,
            "spec": {
                "replicas": self.layout.of(self.set).replicas,
                "serviceName": self.workload(),
                "selector": { "matchLabels": self.selector() },
                "podManagementPolicy": "Parallel",
                // Kubernetes knows neither roles nor lag, so only the operator may restart a pod.
                "updateStrategy": { "type": "OnDelete" },
                "persistentVolumeClaimRetentionPolicy": { "whenDeleted": retention, "whenScaled": retention },
                "template": self.pod_template(),
                "volumeClaimTemplates": self.claim_templates(),
            },
        })
    }

    /// These cannot change on a StatefulSet, so none of the user's labels go into them.
    fn claim_templates(&self) -> Vec<Value> {
        let spec = &self.cluster.spec;
        let storage = spec.storage.of(self.set);
        let template = |(name, size)| {
            let (mode, class) = match name {
                names::LIB_CLAIM => (storage.lib_storage_access_mode, &storage.lib_storage_class_name),
                _ => (AccessMode::ReadWriteOnce, &spec.core_dumps.storage_class_name),
            };
            let mut claim = json!({
                "metadata": { "name": name, "labels": self.labels(&BTreeMap::new()) },
                "spec": { "accessModes": [mode], "resources": { "requests": { "storage": size } } },
            });
            if let Some(class) = class {
                claim["spec"]["storageClassName"] = json!(class);
            }
            claim
        };
        spec.claim_sizes(self.set).into_iter().map(template).collect()
    }

    fn ports(&self) -> [(&'static str, u16); 4] {
        let peers = match self.set {
            Set::Coordinator => ("coordinator", names::COORDINATOR_PORT),
            Set::Data => ("replication", names::REPLICATION_PORT),
        };
        [("bolt", names::BOLT_PORT), ("management", names::MANAGEMENT_PORT), peers, ("metrics", names::METRICS_PORT)]
    }

    fn workload(&self) -> String {
        names::stateful_set(&self.name, self.set)
    }

    fn selector(&self) -> BTreeMap<String, String> {
        names::selector(&self.name, self.set)
    }

    fn labels(&self, users: &BTreeMap<String, String>) -> BTreeMap<String, String> {
        let mut labels = users.clone();
        labels.extend(self.selector());
        labels.insert("app.kubernetes.io/managed-by".into(), MANAGER.into());
        labels
    }

    fn metadata(&self, name: String, labels: &BTreeMap<String, String>) -> Value {
        json!({ "name": name, "namespace": names::namespace(self.cluster), "labels": self.labels(labels) })
    }
}

/// Leaves out the fields of `object` that are null or empty, as if they had not been written.
fn compact(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| match value {
            Value::Null => false,
            Value::Array(items) => !items.is_empty(),
            Value::Object(fields) => !fields.is_empty(),
            _ => true,
        });
    }
    object
}
