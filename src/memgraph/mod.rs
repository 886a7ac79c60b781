//! Memgraph high availability.

pub(crate) mod act;
pub(crate) mod api;
pub(crate) mod client;
pub(crate) mod decide;
mod facts;
pub(crate) mod names;
pub(crate) mod observe;
mod preview;
pub(crate) mod render;
mod report;
pub(crate) mod snapshot;

use std::sync::Arc;

use api::{MemgraphCluster, MemgraphClusterStatus};

use crate::{
    lifecycle::{self, Builds},
    runtime::{Children, Database, Kind, Pass, Plan, Result},
};

/// Memgraph, as the loop sees it.
pub(crate) struct Driver;

impl Database for Driver {
    type Resource = MemgraphCluster;
    type Status = MemgraphClusterStatus;
    type Memory = observe::Memory;
    type Snapshot = snapshot::Snapshot;
    type Action = act::Action;

    const NAME: &'static str = "memgraph";
    const SELECTOR: &'static str = "app.kubernetes.io/name=memgraph";
    const CLUSTER_LABEL: &'static str = "app.kubernetes.io/instance";
    const CHILDREN: &'static [Kind] = &[
        Kind::Pod,
        Kind::StatefulSet,
        Kind::PersistentVolumeClaim,
        Kind::ConfigMap,
        Kind::Service,
        Kind::PodDisruptionBudget,
    ];
    const CONFIRMED: &'static [Kind] = &[Kind::Pod, Kind::StatefulSet, Kind::PersistentVolumeClaim];

    fn status(cluster: &MemgraphCluster) -> Option<&MemgraphClusterStatus> {
        cluster.status.as_ref()
    }

    fn records_the_same(stored: &MemgraphClusterStatus, next: &MemgraphClusterStatus) -> bool {
        (&stored.main, stored.main_seen, stored.fenced) == (&next.main, next.main_seen, next.fenced)
    }

    fn render(cluster: &MemgraphCluster) -> Result<Vec<serde_json::Value>, String> {
        cluster.validate()?;
        Ok(render::objects(cluster, |set| cluster.spec.declared(set)))
    }

    async fn observe(
        pass: &Pass<'_>,
        cluster: Arc<MemgraphCluster>,
        children: Children,
        memory: &mut Self::Memory,
    ) -> Result<Self::Snapshot> {
        observe::observe(pass, cluster, children, memory).await
    }

    fn decide(snapshot: &Self::Snapshot) -> Plan<Self> {
        decide::plan(snapshot)
    }

    async fn read_builds(pass: &Pass<'_>, snapshot: &Self::Snapshot, memory: &mut Self::Memory) -> Builds {
        observe::read_builds(pass, snapshot, memory).await
    }

    async fn act(
        pass: &Pass<'_>,
        snapshot: &Self::Snapshot,
        memory: &mut Self::Memory,
        action: Self::Action,
    ) -> Result<()> {
        act::act(pass, snapshot, memory, action).await
    }
}

impl AsRef<lifecycle::Status> for MemgraphClusterStatus {
    fn as_ref(&self) -> &lifecycle::Status {
        &self.shared
    }
}

impl AsMut<lifecycle::Status> for MemgraphClusterStatus {
    fn as_mut(&mut self) -> &mut lifecycle::Status {
        &mut self.shared
    }
}
