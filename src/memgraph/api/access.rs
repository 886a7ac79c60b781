//! `spec.externalAccess` and its status. Doc comments here are what `kubectl explain` prints.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::pick;
use crate::memgraph::names::Set;

/// The annotation from which external-dns makes a DNS record.
pub const DNS_NAME: &str = "external-dns.alpha.kubernetes.io/hostname";
/// In an annotation of a data instance, this stands for the pod's ordinal.
pub const ORDINAL: &str = "{ordinal}";

/// A way in from outside Kubernetes. The members are registered under its addresses, so routing drivers dial those.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExternalAccess {
    /// LoadBalancer: one for the coordinators, and one for each data instance. Gateway: one, with a port for each of these.
    #[serde(rename = "type")]
    pub through: AccessType,
    /// For the coordinators' Service, or for their TCPRoute.
    #[serde(default)]
    pub coordinators: Metadata,
    /// For each data instance's Service or TCPRoute. {ordinal} in an annotation becomes the pod's ordinal.
    #[serde(default)]
    pub data: Metadata,
    pub gateway: Option<Gateway>,
}

impl ExternalAccess {
    pub fn of(&self, set: Set) -> &Metadata {
        pick(set, &self.coordinators, &self.data)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum AccessType {
    LoadBalancer,
    Gateway,
}

/// The operator's own labels win.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Metadata {
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
}

/// The Gateway that the operator creates. It needs the CRDs of Gateway API 1.6 or later, and a controller for TCPRoutes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Gateway {
    #[schemars(length(min = 1, max = 253))]
    pub gateway_class_name: Option<String>,
    /// The port of the first data instance. The others follow it, and the coordinators have 7687.
    #[schemars(range(min = 7688, max = 65535))]
    pub data_port_base: i32,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
}

impl Default for Gateway {
    fn default() -> Self {
        Self { gateway_class_name: None, data_port_base: 9000, labels: BTreeMap::new(), annotations: BTreeMap::new() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExternalAddresses {
    /// The HOST:PORT that a client outside starts from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coordinators: Option<String>,
    /// The declared data instances.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub data: Vec<InstanceAddress>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct InstanceAddress {
    pub name: String,
    /// HOST:PORT, once it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
}
