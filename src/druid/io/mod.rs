//! Reads what the spec refers to and what Druid says, and changes the cluster.

mod access;
mod act;
mod builds;
mod client;
mod deletion;
mod drain;
mod dynamic;
mod inherited;
mod leaders;
mod pods;
mod references;
mod reports;
mod workload;

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use k8s_openapi::api::{autoscaling::v2::HorizontalPodAutoscaler, core::v1::Pod};
use kube::api::{ListParams, ObjectMeta};

pub(crate) use self::{
    client::{Failure, path_segment},
    leaders::{Leaders, Role},
};
use super::{
    Driver,
    api::{Druid, DruidStatus, Map},
    decide, facts,
    readings::assemble,
    render,
    snapshot::{Observation, Snapshot, Usage},
    step::Action,
};
use crate::{
    lifecycle::Builds,
    objects::{Children, Kind, is_set},
    pass::{Plan, Reading, permit::Wait},
    runtime::{ConfigMaps, Database, Pass, Result, within},
};

const PODS_AT_ONCE: usize = 16;
/// How long the namespace's pods and autoscalers are reused by passes that delete nothing.
const USAGE_LIFETIME: Duration = Duration::from_secs(5);
/// How long Kubernetes' refusal of a workload stands before it is asked again.
const REFUSAL_LIFETIME: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct Memory {
    /// The generation that the last pass saw.
    generation: Option<i64>,
    usage: Option<(Instant, Usage)>,
    /// Each Service's `clusterIP`, by uid.
    addresses: HashMap<String, String>,
    dynamic: dynamic::Readings,
    inherited: inherited::Compared,
    reports: reports::Memory,
    /// When and why Kubernetes refused a workload of this generation.
    refusal: Option<(Instant, String)>,
}

impl Database for Driver {
    type Resource = Druid;
    type Status = DruidStatus;
    type Memory = Memory;
    type Snapshot = Snapshot;
    type Action = Action;

    const NAME: &'static str = "druid";
    const SELECTOR: &'static str = "app=druid";
    const CLUSTER_LABEL: &'static str = render::CLUSTER_LABEL;
    const CONFIRMED: &'static [Kind] =
        &[Kind::Pod, Kind::StatefulSet, Kind::Deployment, Kind::PersistentVolumeClaim, Kind::ConfigMap];
    const CACHED: &'static [Kind] =
        &[Kind::Service, Kind::PodDisruptionBudget, Kind::HorizontalPodAutoscaler, Kind::Ingress];
    const CONFIG_MAPS: Option<ConfigMaps<Druid>> = Some(references::config_maps);

    fn may_have(druid: &Druid, kind: Kind) -> bool {
        let mut nodes = druid.spec.nodes.values();
        match kind {
            Kind::Deployment => render::Group::all(druid).into_iter().any(|group| group.kind() == kind),
            Kind::PersistentVolumeClaim => {
                druid.spec.shared.volume_claim_templates.is_some()
                    || nodes
                        .any(|it| it.shared.volume_claim_templates.is_some() || it.persistent_volume_claim.is_some())
            }
            _ => true,
        }
    }

    fn status(druid: &Druid) -> Option<&DruidStatus> {
        druid.status.as_ref()
    }

    fn records_the_same(stored: &DruidStatus, next: &DruidStatus) -> bool {
        stored.dynamic_config == next.dynamic_config
            && stored.drains == next.drains
            && stored.kept_claims == next.kept_claims
    }

    async fn observe(pass: &Pass<'_>, druid: Arc<Druid>, children: Children, memory: &mut Memory) -> Result<Snapshot> {
        if std::mem::replace(&mut memory.generation, druid.metadata.generation) != druid.metadata.generation {
            memory.refusal = None;
        }
        memory.refusal.take_if(|(since, _)| since.elapsed() > REFUSAL_LIFETIME);

        let checked = render::check(&druid).and_then(|()| references::check(pass, &druid));
        let extra = match &checked {
            Ok(()) => references::extra_files(pass, &druid).await,
            Err(_) if druid.spec.extra_common_config.is_none() => Ok(Map::new()),
            Err(problem) => Err(problem.clone()),
        };
        let mut snapshot = assemble(druid, children, extra, jiff::Timestamp::now().as_second());
        snapshot.observation.live = pass.reading == Reading::Live;
        let fitted = snapshot.observation.invalid.take();
        snapshot.observation.invalid = match checked.err().or(fitted) {
            Some(problem) => Some(problem),
            None => references::fixed_address(pass, &snapshot, &mut memory.addresses).await?,
        }
        .or_else(|| memory.refusal.as_ref().map(|(_, why)| why.clone()));
        snapshot.observation.differing = inherited::differing(pass, &snapshot, &mut memory.inherited).await?;
        // Also under an invalid spec, whose drains have to be undone.
        reports::read(pass, &mut snapshot, &mut memory.reports).await?;
        if snapshot.observation.invalid.is_some() {
            return Ok(snapshot);
        }

        snapshot.observation.usage = recent_usage(pass, &snapshot.observation, memory).await?;
        snapshot.observation.dynamic = dynamic::read(pass, &snapshot, &mut memory.dynamic).await;
        Ok(snapshot)
    }

    fn decide(snapshot: &Snapshot) -> Plan<DruidStatus, Action> {
        decide::plan(snapshot)
    }

    fn withhold(snapshot: &mut Snapshot, wait: Wait) {
        snapshot.observation.withheld = Some(wait);
    }

    async fn read_builds(pass: &Pass<'_>, snapshot: &Snapshot, _: &mut Memory) -> Builds {
        builds::read(pass, snapshot).await
    }

    async fn act(pass: &Pass<'_>, snapshot: &Snapshot, memory: &mut Memory, action: Action) -> Result<()> {
        act::act(pass, snapshot, memory, action).await
    }

    async fn finalize(pass: &Pass<'_>, meta: &ObjectMeta, children: Children) -> Result<()> {
        deletion::finalize(pass, meta, children).await
    }

    fn ignores(meta: &ObjectMeta) -> bool {
        is_set(meta, super::IGNORED)
    }
}

/// `None` unless some claim seems to be unneeded. A live reading is never given an earlier answer.
async fn recent_usage(pass: &Pass<'_>, cluster: &Observation, memory: &mut Memory) -> Result<Option<Usage>> {
    let known = memory.usage.take().filter(|(since, _)| !cluster.live && since.elapsed() < USAGE_LIFETIME);
    memory.usage = match known {
        _ if !cluster.delete_orphans || !facts::claims::any_unneeded(cluster) => None,
        Some(known) => Some(known),
        None => Some((Instant::now(), usage(pass).await?)),
    };
    Ok(memory.usage.as_ref().map(|(_, usage)| usage.clone()))
}

async fn usage(pass: &Pass<'_>) -> Result<Usage> {
    let (pods, autoscalers) = (pass.api::<Pod>(), pass.api::<HorizontalPodAutoscaler>());
    let (mut usage, mut page) = (Usage::default(), ListParams::default().limit(200));
    for spec in within("list autoscalers".into(), autoscalers.list(&ListParams::default()))
        .await?
        .into_iter()
        .filter_map(|it| it.spec)
    {
        let most = usage.most_replicas.entry(spec.scale_target_ref.name).or_default();
        *most = spec.max_replicas.unsigned_abs().max(*most);
    }
    loop {
        let listed = within("list pods".into(), pods.list(&page)).await?;
        page.continue_token = listed.metadata.continue_.clone().filter(|token| !token.is_empty());
        let volumes = listed.into_iter().filter_map(|pod| pod.spec?.volumes).flatten();
        usage.mounted.extend(volumes.filter_map(|volume| Some(volume.persistent_volume_claim?.claim_name)));
        if page.continue_token.is_none() {
            return Ok(usage);
        }
    }
}
