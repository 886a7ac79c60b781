//! The way in from outside. Names, ports and selectors are the Go operator's, so that a load balancer keeps its address.

use kube::ResourceExt;
use serde_json::{Value, json};

use super::optional::{Component, EXTERNAL, Map};
use crate::{
    memgraph::{
        api::{AccessType, ExternalAccess, Gateway, MemgraphCluster, ORDINAL},
        names::{self, BOLT_PORT, Set},
    },
    objects::Kind,
};

/// `pods` includes the retiring ones, which serve clients until they are unregistered.
pub(super) fn objects(cluster: &MemgraphCluster, pods: &[(Set, u32)]) -> Vec<Value> {
    let Some(access) = &cluster.spec.external_access else { return Vec::new() };
    // Any coordinator answers a routing request, so they share one address.
    let own = pods.iter().filter(|(set, ordinal)| *set == Set::Data || *ordinal == 0);
    let all = Vec::from_iter(own.map(|&(set, ordinal)| Exposed { cluster, access, set, ordinal }));
    let mut objects = Vec::from_iter(all.iter().map(Exposed::service));
    if let Some(wanted) = &access.gateway {
        objects.push(gateway(cluster, wanted, &all));
        objects.extend(all.iter().map(Exposed::route));
    }
    objects
}

fn gateway(cluster: &MemgraphCluster, wanted: &Gateway, all: &[Exposed]) -> Value {
    let listeners = all.iter().filter_map(|one| {
        let port = match one.set {
            Set::Coordinator => BOLT_PORT,
            Set::Data => u16::try_from(i64::from(wanted.data_port_base) + i64::from(one.ordinal)).ok()?,
        };
        Some(json!({
            "name": names::listener(one.set, one.ordinal),
            "port": port,
            "protocol": "TCP",
            "allowedRoutes": { "kinds": [{ "group": Kind::TCPRoute.resource().group, "kind": "TCPRoute" }] },
        }))
    });
    let spec = json!({ "gatewayClassName": wanted.gateway_class_name, "listeners": Vec::from_iter(listeners) });
    let component = Component { cluster, name: "gateway", marker: EXTERNAL };
    component.object(Kind::Gateway, &names::gateway(&cluster.name_any()), [&wanted.labels, &wanted.annotations], spec)
}

/// A data instance, or all the coordinators.
struct Exposed<'a> {
    cluster: &'a MemgraphCluster,
    access: &'a ExternalAccess,
    set: Set,
    ordinal: u32,
}

impl Exposed<'_> {
    fn service(&self) -> Value {
        let mut selector = self.component().selector();
        if self.set == Set::Data {
            selector.insert("statefulset.kubernetes.io/pod-name".into(), self.name(names::pod));
        }
        // Behind a Gateway, external-dns reads the route.
        let (type_, annotations) = match self.access.through {
            AccessType::LoadBalancer => ("LoadBalancer", self.annotations()),
            AccessType::Gateway => ("ClusterIP", Map::new()),
        };
        let mut labels = self.cluster.spec.labels.of(self.set).service_labels.clone();
        labels.extend(self.access.of(self.set).labels.clone());
        let port = json!({ "name": "bolt", "port": BOLT_PORT, "targetPort": BOLT_PORT, "protocol": "TCP" });
        let spec = json!({ "type": type_, "selector": selector, "ports": [port] });
        self.component().object(Kind::Service, &self.name(names::external_service), [&labels, &annotations], spec)
    }

    fn route(&self) -> Value {
        let (gateway, listener) = (names::gateway(&self.cluster.name_any()), names::listener(self.set, self.ordinal));
        let spec = json!({
            "parentRefs": [{ "name": gateway, "sectionName": listener }],
            "rules": [{ "backendRefs": [{ "name": self.name(names::external_service), "port": BOLT_PORT }] }],
        });
        let metadata = [&self.access.of(self.set).labels, &self.annotations()];
        self.component().object(Kind::TCPRoute, &self.name(names::tcp_route), metadata, spec)
    }

    fn annotations(&self) -> Map {
        let mut annotations = self.access.of(self.set).annotations.clone();
        for value in annotations.values_mut().filter(|_| self.set == Set::Data) {
            *value = value.replace(ORDINAL, &self.ordinal.to_string());
        }
        annotations
    }

    fn name(&self, of: fn(&str, Set, u32) -> String) -> String {
        of(&self.cluster.name_any(), self.set, self.ordinal)
    }

    fn component(&self) -> Component<'_> {
        Component { cluster: self.cluster, name: names::component(self.set), marker: EXTERNAL }
    }
}
