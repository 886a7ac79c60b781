//! Matches the live objects to the rendered ones. Pure.

use std::{collections::BTreeMap, sync::Arc};

use kube::ResourceExt;
use serde_json::json;

use crate::{
    druid::{
        record::Record,
        render::{self, Fitted, Fixed, TYPE_LABEL, requested_size},
        snapshot::{Group, Leftover, Observation, Wanted},
    },
    runtime::{
        Children, Kind, Manifest,
        children::{Meta, Pod, Workload},
        digest,
    },
};

pub(super) fn group(spec: &render::Group, objects: &Fitted, children: &Children) -> Group {
    let workload = children.workload(spec.kind(), &spec.name);
    let pods = children.pods.iter().filter(|pod| workload.is_some_and(|live| is_member(pod, live)));
    Group {
        name: spec.name.clone(),
        node_type: spec.node.node_type,
        kind: spec.kind(),
        wanted: wanted(spec, objects),
        workload: workload.cloned(),
        record: workload.and_then(|live| Record::of(live)),
        ordered: workload.is_some_and(|live| Fixed::of(live).pod_management_policy.as_deref() == Some("OrderedReady")),
        pods: pods.cloned().collect(),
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

fn wanted(group: &render::Group, objects: &Fitted) -> Wanted {
    let (meta, spec) = (&objects.workload["metadata"], &objects.workload["spec"]);
    let strategy = &spec["updateStrategy"];
    let partition = strategy["rollingUpdate"]["partition"].as_u64().and_then(|it| it.try_into().ok());
    let templates = group.claim_templates().into_iter();
    let volumes = group.appended(|level| &level.volumes).filter_map(|volume| volume.persistent_volume_claim.as_ref());
    let standalone =
        group.claims().into_iter().map(|claim| (claim.name_any(), requested_size(&claim).map(String::from)));
    Wanted {
        template: digest(spec["template"].to_string()),
        settings: digest(json!([meta["labels"], meta["annotations"], strategy, spec["strategy"]]).to_string()),
        image: group.image().into(),
        replicas: group.replicas(),
        most_replicas: group.node.hp_autoscaler.as_ref().map(|it| it.max_replicas.unsigned_abs()),
        pinned_below: if strategy["type"] == "OnDelete" { u32::MAX } else { partition.unwrap_or(0) },
        template_sizes: templates.filter_map(|it| Some((it.name_any(), requested_size(it)?.into()))).collect(),
        named_claims: volumes.map(|source| (source.claim_name.clone(), None)).chain(standalone).collect(),
    }
}

pub(in crate::druid) fn leftover(workload: &Workload) -> Leftover {
    Leftover { meta: workload.meta.clone(), node_type: Fixed::of(workload).selector().remove(TYPE_LABEL) }
}

/// Finds the leftovers, and any wanted name that is another owner's.
pub(super) fn sort_objects(
    cluster: &mut Observation,
    common: Option<&Manifest>,
    objects: &BTreeMap<String, Fitted>,
    children: &Children,
) {
    let of_groups = objects.values().flat_map(|objects| objects.config.iter().chain(&objects.companions));
    let rendered: Vec<_> = common.into_iter().chain(of_groups).collect();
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
            cluster.leftovers.push(Leftover { meta: other.clone(), node_type: None });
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
