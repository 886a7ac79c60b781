//! Lays the live objects beside the rendered ones.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use kube::ResourceExt;
use serde_json::json;

use super::{
    FINALIZER,
    api::{Druid, Map, NodeType, spelling},
    facts,
    record::Record,
    render::{self, Fitted, Fixed, TYPE_LABEL, requested_size},
    risks,
    snapshot::{Group, Leftover, Observation, Snapshot, Wanted},
};
use crate::{
    objects::{
        ACCEPT_TAKEOVER, Children, Kind, Manifest, Meta, PAUSED, Pod, Workload, has_finalizer, is_granted, is_set,
        pinned_below,
    },
    text::digest,
};

/// The datasources, with commas between, whose only replica may be away for a restart.
const ACCEPT_UNAVAILABLE: &str = "rollbook.io/accept-unavailable";

/// Everything that needs no further request. `extra` holds the files of `extraCommonConfig`.
pub(super) fn assemble(druid: Arc<Druid>, children: Children, extra: Result<Map, String>, now: i64) -> Snapshot {
    let mut files = render::common_files(&druid.spec);
    files.extend(extra.iter().flat_map(Map::clone));
    let common_properties = files.get("common.runtime.properties").cloned().unwrap_or_default();
    let common = render::common_config(&druid, files);
    let common_config = Manifest::new(json!(common));
    let mounts_copy = |name: &Option<String>| name.as_ref().is_some_and(|name| *name != common.name_any());
    let uses_copies = druid.spec.rolls_pods() || children.workloads.iter().any(|live| mounts_copy(&live.common_config));
    let common_copy = uses_copies.then(|| Manifest::new(json!(render::common_copy(&druid, &common)))).flatten();

    let (mut objects, mut groups, mut images) = (BTreeMap::<_, Fitted>::new(), Vec::new(), Vec::new());
    let too_large = render::check_size(&druid.spec).err();
    for group in render::Group::all(&druid).filter(|_| too_large.is_none()) {
        let fitted = group.fit(&common, &children);
        let common: Vec<_> = common_config.iter().chain(&common_copy).filter(|_| extra.is_ok()).collect();
        groups.push(self::group(&druid, &group, &fitted, &common, &children));
        let sidecars: Vec<_> = group.appended(|level| &level.additional_container).map(|it| &it.image).collect();
        images.push(json!([group.key, group.image(), sidecars]));
        objects.insert(group.name, fitted);
    }
    let images = digest(json!(images).to_string());
    let lifecycle = druid.status.as_ref().and_then(|status| status.shared.deployment_lifecycle.as_ref());
    let live_common = common_config.as_ref().and_then(|it| children.find(it.kind, &it.name));
    let strategy = druid.spec.middle_manager_drain_strategy.as_ref();
    let accepted = druid.annotations().get(ACCEPT_UNAVAILABLE).into_iter().flat_map(|names| names.split(','));
    let mut cluster = Observation {
        narrowed: children
            .others
            .iter()
            .filter(|it| it.narrowed && !it.terminating)
            .map(|it| it.name.clone())
            .collect(),
        deleting: druid.metadata.deletion_timestamp.is_some(),
        pods_mode: druid.spec.rolls_pods(),
        topology_key: druid.spec.topology_key().map(String::from),
        drain_strategy: strategy.is_some(),
        drain_timeout: strategy.and_then(|it| it.drain_timeout().ok()?),
        accepted: accepted.map(|name| name.trim().into()).collect(),
        drains: druid.status.iter().flat_map(|status| status.drains.clone()).collect(),
        name: druid.name_any(),
        uid: druid.uid().unwrap_or_default(),
        now,
        invalid: too_large.or_else(|| objects.values().find_map(|objects| objects.refused.clone())),
        unreadable: extra.as_ref().err().cloned(),
        paused: is_set(&druid.metadata, PAUSED),
        takeover_accepted: is_granted(&druid.metadata, ACCEPT_TAKEOVER),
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
    cluster.retired = children.workloads.iter().filter_map(|live| retired(&cluster, live, &children)).collect();
    cluster.kept_claims = kept_claims(&druid, &cluster);
    let budgets = if cluster.pods_mode { render::budgets(&druid, &cluster) } else { Vec::new() };
    sort_objects(&mut cluster, common_config.iter().chain(&common_copy).chain(&budgets), &objects, &children);
    Snapshot {
        budgets,
        common_copy: common_copy.filter(|_| extra.is_ok()),
        risks: if cluster.invalid.is_none() { risks::of_spec(&druid, &common_properties) } else { Vec::new() },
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

fn group(druid: &Druid, spec: &render::Group, objects: &Fitted, common: &[&Manifest], children: &Children) -> Group {
    let workload = children.workload(spec.kind(), &spec.name);
    let live = |manifest: &Manifest| children.find(manifest.kind, &manifest.name);
    let mut group = as_it_runs(&spec.name, spec.node.node_type, spec.kind(), workload, children);
    let go_operator = objects.go_operator_write(children);
    group.record.take_if(|record| go_operator.is_some_and(|last| Some(last) != record.go_operator));
    let is_misled = |pod: &&Arc<Pod>| {
        let mounted = common.iter().copied().filter(|map| pod.common_config.as_ref() == Some(&map.name));
        mounted.chain(&objects.config).any(|map| live(map).is_some_and(|live| live.contents.misled(pod, &map.digest)))
    };
    group.misled = group.pods.iter().filter(is_misled).map(|pod| pod.meta.name.clone()).collect();

    let services = || objects.companions.iter().filter(|it| it.kind == Kind::Service);
    let applied_at = |it| live(it).filter(|live| live.applied.as_ref() == Some(&it.digest))?.applied_at;
    let times = objects.narrowed.then(|| services().map(applied_at).collect::<Option<Vec<_>>>()).flatten();
    (group.has_service, group.narrowed_since) = (services().next().is_some(), times.into_iter().flatten().max());

    let strategy = druid.spec.middle_manager_drain_strategy.as_ref();
    let strategy = strategy.filter(|_| group.node_type.kind() == NodeType::MiddleManager);
    group.wanted = Wanted {
        ready_timeout: strategy.and_then(|it| it.pod_ready_timeout().ok()),
        ..wanted(spec, objects, group.record.as_ref())
    };
    group.wanted.forbids_eviction = spec.forbids_eviction(group.size());
    group
}

/// Nobody can say why the Go operator had not deleted them, so they stay until something needs them again.
fn kept_claims(druid: &Druid, cluster: &Observation) -> BTreeSet<String> {
    let is_adopting = cluster.groups.iter().any(|group| group.workload.is_some() && group.record.is_none());
    let was_kept = |name: &String| druid.status.as_ref().is_some_and(|status| status.kept_claims.contains(name));
    let unneeded = facts::claims::unneeded(cluster).map(|claim| &claim.meta.name);
    unneeded.filter(|name| is_adopting || was_kept(name)).cloned().collect()
}

fn retired(cluster: &Observation, live: &Arc<Workload>, children: &Children) -> Option<Group> {
    let is_listed = cluster.groups.iter().any(|group| group.workload.as_ref().is_some_and(|it| Arc::ptr_eq(it, live)));
    if is_listed || !cluster.owns(&live.meta) || live.meta.go_operator.is_some() {
        return None;
    }
    let label = leftover(live).node_type?;
    let node_type = NodeType::ALL.into_iter().find(|it| it.as_str() == label)?;
    Some(Group { retired: true, ..as_it_runs(&live.meta.name, node_type, live.meta.kind, Some(live), children) })
}

/// A group, without anything that the spec says of it.
fn as_it_runs(
    name: &str,
    node_type: NodeType,
    kind: Kind,
    workload: Option<&Arc<Workload>>,
    children: &Children,
) -> Group {
    Group {
        name: name.into(),
        node_type,
        kind,
        wanted: Wanted::default(),
        workload: workload.cloned(),
        record: workload.and_then(|live| Record::of(live)),
        ordered: workload.is_some_and(|live| Fixed::of(live).pod_management_policy.as_deref() == Some("OrderedReady")),
        pods: children.pods.iter().filter(|pod| workload.is_some_and(|live| is_member(pod, live))).cloned().collect(),
        misled: BTreeSet::new(),
        retired: false,
        has_service: false,
        narrowed_since: None,
    }
}

/// Labels are not enough, since anyone can copy them. An evicted pod of a Deployment lingers, and
/// has been replaced.
fn is_member(pod: &Pod, workload: &Workload) -> bool {
    match (workload.meta.kind, &pod.revision) {
        (Kind::Deployment, Some(hash)) => {
            !pod.ended && pod.replica_set == Some(format!("{}-{hash}", workload.meta.name))
        }
        _ => pod.meta.owner.as_ref() == Some(&workload.meta.uid),
    }
}

/// The first release recorded the digest of a template as it was spelt. That one stands while the template does.
fn template_digest(template: &serde_json::Value, record: Option<&Record>) -> String {
    let respelt = digest(spelling::of_template(template.clone()).to_string());
    let recorded = record.map(|record| &record.rendered);
    recorded.filter(|it| **it != respelt && **it == digest(template.to_string())).cloned().unwrap_or(respelt)
}

fn wanted(group: &render::Group, objects: &Fitted, record: Option<&Record>) -> Wanted {
    let (meta, spec) = (&objects.workload["metadata"], &objects.workload["spec"]);
    let strategy = &spec["updateStrategy"];
    let values = |map: &str| Vec::from_iter(meta[map].as_object().into_iter().flatten().map(|(_, value)| value));
    let templates = group.claim_templates().into_iter();
    let volumes = group.appended(|level| &level.volumes).filter_map(|volume| volume.persistent_volume_claim.as_ref());
    let standalone =
        group.claims().into_iter().map(|claim| (claim.name_any(), requested_size(&claim).map(String::from)));
    let sidecars = group.appended(|level| &level.additional_container);
    let sidecars = sidecars.map(|it| (it.container_name.clone(), it.image.clone()));
    Wanted {
        template: template_digest(&spec["template"], record),
        settings: digest(json!([meta["labels"], meta["annotations"], strategy, spec["strategy"]]).to_string()),
        image: group.image().into(),
        images: [(group.name.clone(), group.image().into())].into_iter().chain(sidecars).collect(),
        replicas: group.replicas(),
        most_replicas: group.node.hp_autoscaler.as_ref().map(|it| it.max_replicas.unsigned_abs()),
        pinned_below: pinned_below(strategy),
        marks: digest(json!([values("labels"), values("annotations")]).to_string()),
        batch: group.node.rollout.as_ref().and_then(|it| it.max_unavailable?.try_into().ok()).unwrap_or(1),
        no_surge: group.node.max_surge == Some(0),
        forbids_eviction: false,
        ready_timeout: None,
        template_sizes: templates.filter_map(|it| Some((it.name_any(), requested_size(it)?.into()))).collect(),
        claim_settings: objects.claim_settings.clone(),
        named_claims: volumes.map(|source| (source.claim_name.clone(), None)).chain(standalone).collect(),
    }
}

pub(super) fn leftover(workload: &Workload) -> Leftover {
    Leftover { meta: workload.meta.clone(), node_type: Fixed::of(workload).selector().remove(TYPE_LABEL) }
}

/// Finds the leftovers, and any wanted name that is another owner's.
fn sort_objects<'a>(
    cluster: &mut Observation,
    common: impl Iterator<Item = &'a Manifest>,
    objects: &'a BTreeMap<String, Fitted>,
    children: &Children,
) {
    let of_groups = objects.values().flat_map(|objects| objects.config.iter().chain(&objects.companions));
    let rendered: Vec<_> = common.chain(of_groups).collect();
    let mut wanted: Vec<&Meta> = Vec::new();
    for workload in &children.workloads {
        if cluster.groups.iter().any(|group| group.workload.as_ref().is_some_and(|live| Arc::ptr_eq(live, workload))) {
            wanted.push(&workload.meta);
        } else {
            cluster.leftovers.push(leftover(workload));
        }
    }
    for other in children.others.iter().map(Arc::as_ref) {
        if !rendered.iter().any(|it| it.kind == other.kind && it.name == other.name) {
            // An earlier common configuration stays for as long as a pod may start on it.
            let mut mounted = children
                .pods
                .iter()
                .map(|it| &it.common_config)
                .chain(children.workloads.iter().map(|it| &it.common_config));
            if other.kind != Kind::ConfigMap || !mounted.any(|name| name.as_ref() == Some(&other.name)) {
                cluster.leftovers.push(Leftover { meta: other.clone(), node_type: None });
            }
            continue;
        }
        wanted.push(other);
    }
    if let Some(taken) = wanted.into_iter().find(|meta| meta.owner.is_some() && !cluster.owns(meta)) {
        let problem = format!(
            "metadata.name: the {:?} {} has another owner; delete it, or wait for it to be collected",
            taken.kind, taken.name
        );
        cluster.invalid.get_or_insert(problem);
    }
}

/// Each field that refers to an object, and the namespace that it names.
pub(super) fn referenced_namespaces(druid: &Druid) -> impl Iterator<Item = (String, &Option<String>)> {
    let spec = &druid.spec;
    let maps = spec.extra_common_config.iter().flatten().enumerate();
    maps.map(|(index, map)| (format!("extraCommonConfig[{index}]"), &map.namespace))
        .chain(spec.auth.iter().map(|auth| ("auth.secretRef".into(), &auth.secret_ref.namespace)))
        .chain(spec.tls.iter().map(|tls| ("tls.caSecretRef".into(), &tls.ca_secret_ref.namespace)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_that_the_first_release_recorded_is_current_until_it_changes() {
        let template = |cpu: &str| json!({ "resources": { "limits": { "cpu": cpu } } });
        let record = Record { rendered: digest(template("1").to_string()), ..Record::default() };
        assert_eq!(template_digest(&template("1"), Some(&record)), record.rendered);
        assert_ne!(template_digest(&template("2"), Some(&record)), record.rendered);
        assert_eq!(template_digest(&template("1"), None), template_digest(&template("1000m"), None));
    }
}
