//! Apache Druid: the `Druid` resource, as the Go operator names it.

pub(crate) mod act;
pub(crate) mod api;
mod client;
pub(crate) mod decide;
mod facts;
mod observe;
mod preview;
pub(crate) mod record;
mod render;
mod report;
pub(crate) mod snapshot;

use std::sync::Arc;

pub(crate) use api::Druid;
use kube::api::ObjectMeta;
pub(crate) use render::objects as render;

use crate::{
    lifecycle::Builds,
    runtime::{Children, Database, Kind, Pass, Plan, ReadsObject, Result, is_set},
};

const FINALIZER: &str = "deletepvc.finalizers.druid.apache.org";
const IGNORED: &str = "druid.apache.org/ignored";

/// Druid, as the loop sees it.
pub(crate) struct Driver;

impl Database for Driver {
    type Resource = Druid;
    type Status = api::DruidStatus;
    type Memory = observe::Memory;
    type Snapshot = snapshot::Snapshot;
    type Action = act::Action;

    const NAME: &'static str = "druid";
    const SELECTOR: &'static str = "app=druid";
    const CLUSTER_LABEL: &'static str = render::CLUSTER_LABEL;
    const CHILDREN: &'static [Kind] = &[
        Kind::Pod,
        Kind::StatefulSet,
        Kind::Deployment,
        Kind::PersistentVolumeClaim,
        Kind::ConfigMap,
        Kind::Service,
        Kind::PodDisruptionBudget,
        Kind::HorizontalPodAutoscaler,
        Kind::Ingress,
    ];
    const CONFIRMED: &'static [Kind] =
        &[Kind::Pod, Kind::StatefulSet, Kind::Deployment, Kind::PersistentVolumeClaim, Kind::ConfigMap];
    const READS_CONFIG_MAP: Option<ReadsObject<Druid>> = Some(observe::reads_config_map);

    fn status(druid: &Druid) -> Option<&Self::Status> {
        druid.status.as_ref()
    }

    fn render(druid: &Druid) -> Result<Vec<serde_json::Value>, String> {
        render::objects(druid)
    }

    async fn observe(
        pass: &Pass<'_>,
        druid: Arc<Druid>,
        children: Children,
        memory: &mut Self::Memory,
    ) -> Result<Self::Snapshot> {
        observe::observe(pass, druid, children, memory).await
    }

    fn decide(snapshot: &Self::Snapshot) -> Plan<Self> {
        decide::plan(snapshot)
    }

    async fn read_builds(pass: &Pass<'_>, snapshot: &Self::Snapshot, _: &mut Self::Memory) -> Builds {
        observe::read_builds(pass, snapshot).await
    }

    async fn act(
        pass: &Pass<'_>,
        snapshot: &Self::Snapshot,
        memory: &mut Self::Memory,
        action: Self::Action,
    ) -> Result<()> {
        act::act(pass, snapshot, memory, action).await
    }

    async fn finalize(pass: &Pass<'_>, meta: &ObjectMeta, children: Children) -> Result<()> {
        act::finalize(pass, meta, children).await
    }

    fn ignores(meta: &ObjectMeta) -> bool {
        is_set(meta, IGNORED)
    }
}

fn has_finalizer(meta: &ObjectMeta, finalizer: &str) -> bool {
    meta.finalizers.iter().flatten().any(|name| name == finalizer)
}
