//! Reads what the spec refers to and what Druid says, and lays it beside the rendered objects.

mod access;
mod builds;
mod dynamic;
mod groups;
mod references;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::{Duration, Instant},
};

use k8s_openapi::api::{autoscaling::v2::HorizontalPodAutoscaler, core::v1::Pod};
use kube::{ResourceExt, api::ListParams};
use serde_json::json;

pub(super) use self::{
    builds::read as read_builds, dynamic::post as post_config, groups::leftover, references::reads_config_map,
};
use super::{
    FINALIZER,
    api::{Druid, Map},
    facts, has_finalizer,
    render::{self, Fitted},
    snapshot::{Observation, Snapshot, Usage},
};
use crate::runtime::{Children, Manifest, PAUSED, Pass, Reading, Result, digest, is_set, within};

/// Set to `"true"`, this annotation lets a template that differed at takeover be replaced.
const ACCEPT_TAKEOVER: &str = "rollbook.io/accept-takeover";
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
    pub(super) dynamic: dynamic::Readings,
    /// When and why Kubernetes refused a workload of this generation.
    pub(super) refusal: Option<(Instant, String)>,
}

pub(super) async fn observe(
    pass: &Pass<'_>,
    druid: Arc<Druid>,
    children: Children,
    memory: &mut Memory,
) -> Result<Snapshot> {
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
    let mut snapshot = assemble(druid, children, extra);
    snapshot.observation.live = pass.reading == Reading::Live;
    let fitted = snapshot.observation.invalid.take();
    snapshot.observation.invalid = match checked.err().or(fitted) {
        Some(problem) => Some(problem),
        None => references::fixed_address(pass, &snapshot, &mut memory.addresses).await?,
    }
    .or_else(|| memory.refusal.as_ref().map(|(_, why)| why.clone()));
    if snapshot.observation.invalid.is_some() {
        return Ok(snapshot);
    }

    snapshot.observation.usage = recent_usage(pass, &snapshot.observation, memory).await?;
    snapshot.observation.dynamic = dynamic::read(pass, &snapshot, &mut memory.dynamic).await;
    Ok(snapshot)
}

/// Everything that needs no further request. `extra` holds the files of `extraCommonConfig`.
pub(super) fn assemble(druid: Arc<Druid>, children: Children, extra: Result<Map, String>) -> Snapshot {
    let mut files = render::common_files(&druid.spec);
    files.extend(extra.iter().flat_map(Map::clone));
    let common_properties = files.get("common.runtime.properties").cloned().unwrap_or_default();
    let common = render::common_config(&druid, files);
    let common_config = Manifest::new(json!(common));

    let (mut objects, mut groups, mut images) = (BTreeMap::<_, Fitted>::new(), Vec::new(), Vec::new());
    for group in render::Group::all(&druid) {
        let fitted = group.fit(&common, &children);
        groups.push(groups::group(&group, &fitted, &children));
        let sidecars: Vec<_> = group.appended(|level| &level.additional_container).map(|it| &it.image).collect();
        images.push(json!([group.key, group.image(), sidecars]));
        objects.insert(group.name, fitted);
    }
    let images = digest(json!(images).to_string());
    let lifecycle = druid.status.as_ref().and_then(|status| status.shared.deployment_lifecycle.as_ref());
    let live_common = common_config.as_ref().and_then(|it| children.find(it.kind, &it.name));
    let mut cluster = Observation {
        name: druid.name_any(),
        uid: druid.uid().unwrap_or_default(),
        now: jiff::Timestamp::now().as_second(),
        invalid: objects.values().find_map(|objects| objects.refused.clone()),
        unreadable: extra.as_ref().err().cloned(),
        paused: is_set(&druid.metadata, PAUSED),
        takeover_accepted: is_set(&druid.metadata, ACCEPT_TAKEOVER),
        rolling_deploy: druid.spec.rolling_deploy,
        force_delete: druid.spec.force_delete_sts_pod_on_error,
        delete_orphans: druid.spec.delete_orphan_pvc,
        keep_claims: druid.spec.disable_pvc_deletion_finalizer,
        has_finalizer: has_finalizer(&druid.metadata, FINALIZER),
        successful_images: lifecycle.is_some_and(|it| it.last_successful_image_inputs_hash.as_ref() == Some(&images)),
        common_config_outdated: live_common
            .is_some_and(|live| live.applied.as_ref() != common_config.as_ref().map(|it| &it.digest)),
        groups,
        claims: children.claims.iter().filter(|claim| !claim.meta.terminating).cloned().collect(),
        ..Observation::default()
    };
    groups::sort_objects(&mut cluster, common_config.as_ref(), &objects, &children);
    Snapshot {
        common_config: common_config.filter(|_| extra.is_ok()),
        inputs: extra.ok().map(|files| digest(json!(files).to_string())),
        common_properties,
        resource: druid,
        children,
        observation: cluster,
        objects,
        images,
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
