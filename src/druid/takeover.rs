//! How the objects that the Go operator has left compare with the spec. The operator and its rehearsal both ask here.

use kube::{ResourceExt, api::DynamicObject};
use serde_json::Value;

use super::{
    api::Map,
    facts,
    record::Record,
    snapshot::{Group, Snapshot},
};
use crate::objects::{Kind, Manifest, Meta, compare};

/// The rendered objects, apart from workloads and claims, that are still the Go operator's.
pub(super) fn inherited(snapshot: &Snapshot) -> impl Iterator<Item = (&Manifest, &Meta)> {
    let of_groups = snapshot.objects.values().flat_map(|objects| objects.config.iter().chain(&objects.companions));
    snapshot.common_config.iter().chain(of_groups).filter_map(|manifest| {
        let live = snapshot.children.find(manifest.kind, &manifest.name)?;
        live.go_operator.is_some().then_some((manifest, live))
    })
}

/// What applying the manifest would change that a pod, a client or an autoscaler depends on.
pub(super) fn difference(manifest: &Manifest, live: &Value) -> Option<String> {
    let rendered = manifest.body();
    if manifest.kind == Kind::ConfigMap {
        return compare::differences("data", &live["data"], &rendered["data"]);
    }
    let annotations =
        |object: &Value| object["metadata"]["annotations"].as_object().cloned().unwrap_or_default().into();
    compare::overwritten("spec", &live["spec"], &rendered["spec"])
        .or_else(|| compare::overwritten("metadata.annotations", &annotations(live), &annotations(&rendered)))
}

/// The record under which a workload is adopted. `template` is the one that a roll would give it.
pub(super) fn record(snapshot: &Snapshot, group: &Group, live: &DynamicObject, template: &Value) -> Record {
    let (wanted, running) = (&group.wanted, &live.data["spec"]["template"]);
    let mut record = Record {
        rendered: wanted.template.clone(),
        stored: group.workload.iter().map(|live| live.template.as_str()).collect(),
        differs: compare::differences("template", running, template),
        image: running["spec"]["containers"][0]["image"].as_str().unwrap_or_default().into(),
        closed_at: None,
        ..group.record.clone().unwrap_or_default()
    };
    if group.record.is_some() {
        return record;
    }
    (record.replicas, record.autoscaled) = (wanted.replicas, wanted.most_replicas.is_some());
    // The old operator may still owe this count, or a person may have edited the workload.
    // Adding pods is safe in both cases. Removing them would delete their claims on a guess.
    if !record.autoscaled && !was_scaled_from_outside(live) {
        record.surplus = Some(group.size()).filter(|live| *live > record.replicas);
        record.replicas = record.replicas.min(group.size());
    }
    if facts::is_pinned_by_hand(group) {
        (record.pinned, record.settings) = (true, wanted.settings.clone());
    }
    let objects = &snapshot.objects[&group.name];
    let keys = |map: &str| {
        let given = serde_json::from_value::<Map>(objects.workload["metadata"][map].clone());
        given.unwrap_or_default().into_keys().collect()
    };
    (record.labels, record.annotations) = (keys("labels"), keys("annotations"));
    record.go_operator = objects.go_operator_write(&snapshot.children);
    record
}

/// Autoscalers and `kubectl scale` write through the scale subresource, and operators do not.
fn was_scaled_from_outside(workload: &DynamicObject) -> bool {
    workload.managed_fields().iter().any(|entry| entry.subresource.as_deref() == Some("scale"))
}
