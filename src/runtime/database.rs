//! What a database supplies to the loop.

use std::{fmt::Debug, sync::Arc};

use k8s_openapi::{NamespaceResourceScope, apimachinery::pkg::apis::meta::v1::ObjectMeta};
use serde::{Serialize, de::DeserializeOwned};

use super::{Pass, Result};
use crate::{
    lifecycle::{self, Builds},
    objects::{Children, Kind},
    pass::{Plan, permit::Wait},
};

pub(crate) type ConfigMaps<R> = fn(&R) -> Vec<(String, String)>;

pub(crate) trait Database: Sized + Send + Sync + 'static {
    type Resource: kube::Resource<DynamicType = (), Scope = NamespaceResourceScope>
        + kube::CustomResourceExt
        + Clone
        + Debug
        + Serialize
        + DeserializeOwned
        + Send
        + Sync;
    type Status: lifecycle::WholeStatus + DeserializeOwned + Default + PartialEq + Serialize + Send + Sync;
    /// Connections and clocks kept between passes. Losing it may cost time, never safety.
    type Memory: Default + Send;
    /// Everything one pass saw, as plain data.
    type Snapshot: Send + Sync;
    type Action: Send + Sync;

    /// The database's name in logs and metrics.
    const NAME: &'static str;
    /// For a further kind of a database: the name in `--databases` that it runs under. Such a controller is optional.
    /// It waits for its CRD and its rights, and their absence neither stops the operator nor makes it unready.
    const OPTIONAL_PART_OF: Option<&'static str> = None;
    /// Selects the children of all clusters of this kind.
    const SELECTOR: &'static str;
    /// The label that names a child's cluster.
    const CLUSTER_LABEL: &'static str;
    /// The kinds of children that are watched, and that a live read lists anew.
    const CONFIRMED: &'static [Kind];
    /// Those that are only watched. They gate nothing.
    const CACHED: &'static [Kind];
    /// The namespace and name of each ConfigMap that a resource reads, if resources read any.
    const CONFIG_MAPS: Option<ConfigMaps<Self::Resource>> = None;

    /// Whether the spec can lead to children of one of the [`CONFIRMED`](Self::CONFIRMED) kinds.
    fn may_have(_resource: &Self::Resource, _kind: Kind) -> bool {
        true
    }

    fn status(resource: &Self::Resource) -> Option<&Self::Status>;

    /// Whether two statuses agree in those of the database's own fields that must be stored at once.
    fn records_the_same(_stored: &Self::Status, _next: &Self::Status) -> bool {
        true
    }

    /// Reads the database and whatever the spec refers to. A database that does not answer is a
    /// reading, not an error.
    fn observe(
        pass: &Pass<'_>,
        resource: Arc<Self::Resource>,
        children: Children,
        memory: &mut Self::Memory,
    ) -> impl Future<Output = Result<Self::Snapshot>> + Send;

    /// Turns the snapshot into facts and asks the tables. Pure.
    fn decide(snapshot: &Self::Snapshot) -> Plan<Self::Status, Self::Action>;

    /// Has [`decide`](Self::decide) begin none of the `restarts` that the wait holds, and give its verdict as the cause.
    fn withhold(_snapshot: &mut Self::Snapshot, _wait: Wait) {}

    /// Asks every pod what it runs. Called only once the lifecycle waits for nothing else.
    fn read_builds(
        pass: &Pass<'_>,
        snapshot: &Self::Snapshot,
        memory: &mut Self::Memory,
    ) -> impl Future<Output = Builds> + Send;

    fn act(
        pass: &Pass<'_>,
        snapshot: &Self::Snapshot,
        memory: &mut Self::Memory,
        action: Self::Action,
    ) -> impl Future<Output = Result<()>> + Send;

    /// Called in place of a pass while the resource is being deleted. It gets only the metadata,
    /// so that a resource with an unreadable spec can still go.
    fn finalize(_pass: &Pass<'_>, _meta: &ObjectMeta, _children: Children) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Whether the resource asks to be left alone.
    fn ignores(_meta: &ObjectMeta) -> bool {
        false
    }
}
