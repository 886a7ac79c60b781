//! The risks of a change, from one spec to another.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::*;
use crate::{
    druid::record::Record,
    objects::{Claim, Meta, Workload},
    pass::forecast::{
        RiskKind::{self, *},
        Surroundings,
    },
    schema::{Schema, fill},
};

/// A Druid 33 with these patches to its resource.
fn druid(patches: &[&Value]) -> Druid {
    fn merge(into: &mut Value, patch: &Value) {
        match patch.as_object() {
            Some(fields) => fields.iter().for_each(|(key, value)| match value {
                Value::Null => drop(into.as_object_mut().map(|fields| fields.remove(key))),
                _ => merge(&mut into[key], value),
            }),
            None => *into = patch.clone(),
        }
    }
    let node = |node_type| json!({ "nodeType": node_type, "druid.port": 8088, "replicas": 2, "nodeConfigMountPath": "/conf", "runtime.properties": "a=b" });
    let nodes = json!({ "b": node("broker"), "h": node("historical") });
    let spec = json!({ "image": "druid:33.0.1", "common.runtime.properties": "a=b", "nodes": nodes });
    let mut resource = json!({ "metadata": { "name": "d", "namespace": "n", "uid": "u" }, "spec": spec });
    patches.iter().for_each(|patch| merge(&mut resource, patch));
    static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::of::<Druid>);
    fill(&mut resource["spec"], &SCHEMA.spec);
    serde_json::from_value(resource).unwrap()
}

/// The objects of a settled cluster. Each historical has a claim.
fn running(druid: &Druid) -> Children {
    let snapshot = assemble(Arc::new(druid.clone()), Children::default(), Ok(Files::new()), 0);
    let mut children = Children::default();
    for Group { name, kind, wanted, node_type, .. } in snapshot.observation.groups {
        let (count, image, revision) = (wanted.replicas, wanted.image, Some("r".to_owned()));
        let (rendered, settings) = (wanted.template, wanted.settings);
        let record = Record { rendered, settings, image: image.clone(), replicas: count, ..Record::default() };
        let meta = |kind, name, owner| Meta { kind, name, owner, ..Meta::default() };
        for ordinal in 0..count {
            children.pods.push(Arc::new(Pod {
                meta: meta(Kind::Pod, format!("{name}-{ordinal}"), Some(name.clone())),
                replica_set: Some(format!("{name}-r")),
                revision: revision.clone(),
                image: image.clone(),
                images: wanted.images.clone(),
                ready: true,
                ..Pod::default()
            }));
            if node_type.as_str() == "historical" {
                let meta = meta(Kind::PersistentVolumeClaim, format!("data-{name}-{ordinal}"), None);
                children
                    .claims
                    .push(Claim { meta: Meta { group: Some(name.clone()), ..meta }, ..Claim::default() }.into());
            }
        }
        children.workloads.push(Arc::new(Workload {
            meta: Meta { uid: name.clone(), ..meta(kind, name.clone(), Some("u".into())) },
            immutable: snapshot.objects[&name].workload["spec"].to_string(),
            record: Some(json!(record).to_string()),
            update_revision: revision,
            marks: wanted.marks,
            desired: count,
            replicas: count,
            ready: count,
            updated: count,
            ..Workload::default()
        }));
    }
    children
}

fn kinds_among(children: Children, live: Druid, wanted: Druid) -> Vec<RiskKind> {
    let surroundings = Surroundings { children, revisions: Vec::new() };
    let forecast =
        Druid::forecast(Situation { wanted, live: Some(live), surroundings, files: Ok(Files::new()), now: 0 });
    assert_eq!(forecast.evidence.invalid_spec, None);
    forecast.risks.iter().map(|risk| risk.kind).collect()
}

fn kinds(spec: Value, change: Value) -> Vec<RiskKind> {
    let (spec, change) = (json!({ "spec": spec }), json!({ "spec": change }));
    kinds_among(running(&druid(&[&spec])), druid(&[&spec]), druid(&[&spec, &change]))
}

#[test]
fn a_group_that_is_scaled_and_rolled_in_one_change_blocks_nothing() {
    for (kind, replicas) in [("StatefulSet", 3), ("Deployment", 3), ("StatefulSet", 2)] {
        let live = druid(&[&json!({ "spec": { "nodes": { "b": { "kind": kind } } } })]);
        let change = json!({ "image": "druid:34.0.0", "nodes": { "b": { "kind": kind, "replicas": replicas } } });
        let surroundings = Surroundings { children: running(&live), revisions: Vec::new() };
        let wanted = druid(&[&json!({ "spec": change })]);
        let forecast =
            Druid::forecast(Situation { wanted, live: Some(live), surroundings, files: Ok(Files::new()), now: 0 });
        assert_eq!(forecast.obstacle, None, "{kind} of {replicas}");
    }
}

#[test]
fn a_roll_is_an_outage_if_it_leaves_no_server_of_a_kind() {
    let second = json!({ "nodeType": "broker", "druid.port": 8088, "replicas": 1, "nodeConfigMountPath": "/conf", "runtime.properties": "a=b" });
    for (spec, is_one) in [
        (json!({ "rollingDeploy": true }), false),
        (json!({ "nodes": { "b": { "replicas": 1 } } }), true),
        (json!({ "nodes": { "b": { "replicas": 1 } }, "rollout": { "mode": "Pods" } }), true),
        (json!({ "nodes": { "b": { "replicas": 1 }, "c": second } }), false),
        (json!({ "nodes": { "b": { "replicas": 1 }, "c": second }, "rollingDeploy": false }), true),
        (json!({ "nodes": { "b": { "replicas": 1, "kind": "Deployment" } } }), false),
        (
            json!({ "nodes": { "b": { "replicas": 1, "kind": "Deployment", "maxSurge": 0, "maxUnavailable": 1 } } }),
            true,
        ),
        (json!({ "nodes": { "b": { "kind": "Deployment", "maxUnavailable": 2 } } }), true),
        (json!({ "nodes": { "h": { "replicas": 1, "kind": "Deployment" } }, "deleteOrphanPvc": false }), true),
    ] {
        let found = kinds(spec.clone(), json!({ "image": "druid:34.0.0" }));
        assert_eq!(found, Vec::from_iter(is_one.then_some(Outage)), "{spec}");
        assert_eq!(kinds(spec.clone(), json!({})), [], "{spec}");
    }
    for brokers in [json!({ "replicas": 0 }), Value::Null] {
        assert_eq!(kinds(json!({}), json!({ "nodes": { "b": brokers } })), [Outage]);
    }
}

#[test]
fn a_downgrade_is_a_lower_release_than_one_that_has_served() {
    assert_eq!(kinds(json!({}), json!({ "image": "druid:32.0.1" })), [Downgrade]);
    assert_eq!(kinds(json!({}), json!({ "image": "druid:33.0.0" })), []);
    assert_eq!(kinds(json!({ "nodes": { "b": { "image": "druid:34.0.0" } } }), json!({})), []);
    let renamed = json!({ "b": null, "c": druid(&[]).spec.nodes["b"] });
    assert_eq!(kinds(json!({}), json!({ "nodes": renamed })), []);
    let newer = json!({ "nodes": { "b": { "image": "druid:34.0.0" } } });
    assert_eq!(kinds(newer, json!({ "nodes": renamed })), [Downgrade]);

    let revert = |ready, succeeded| {
        let mut children = running(&druid(&[]));
        let pod = Arc::make_mut(&mut children.pods[0]);
        (pod.image, pod.ready) = ("druid:34.0.0".into(), ready);
        let mut cluster = assemble(Arc::new(druid(&[])), children, Ok(Files::new()), 0).observation;
        cluster.successful_images = succeeded;
        risks::downgrades(&cluster).len()
    };
    assert_eq!([revert(false, true), revert(true, true), revert(false, false)], [0, 1, 1]);
}

#[test]
fn a_claim_is_at_risk_if_the_tables_would_delete_it_in_the_end() {
    let fewer = json!({ "nodes": { "h": { "replicas": 1 } } });
    assert_eq!(kinds(json!({}), fewer.clone()), [VolumeDeletion]);
    assert_eq!(kinds(json!({ "deleteOrphanPvc": false }), fewer.clone()), []);
    assert_eq!(kinds(json!({}), json!({ "nodes": { "h": null } })), [Outage, VolumeDeletion]);
    assert_eq!(kinds(json!({}), json!({ "nodes": { "h": { "replicas": 0 } } })), [Outage]);

    let (fewer, keep) = (json!({ "spec": fewer }), json!({ "spec": { "deleteOrphanPvc": false } }));
    let paused = json!({ "metadata": { "annotations": { "rollbook.io/paused": "true" } } });
    assert_eq!(kinds_among(running(&druid(&[])), druid(&[&paused]), druid(&[&paused, &fewer])), [VolumeDeletion]);

    let with_orphan = || Children { claims: running(&druid(&[])).claims, ..running(&druid(&[&fewer])) };
    assert_eq!(kinds_among(with_orphan(), druid(&[&fewer, &keep]), druid(&[&fewer])), [VolumeDeletion]);
    assert_eq!(kinds_among(with_orphan(), druid(&[&fewer]), druid(&[&fewer])), [], "the operator keeps it");
}

#[test]
fn a_mistyped_switch_ignores_the_resource_and_accepts_no_takeover() {
    let annotations = json!({ "druid.apache.org/ignored": "True", "rollbook.io/accept-takeover": "True" });
    let wanted = druid(&[&json!({ "metadata": { "annotations": annotations } })]);
    assert_eq!(kinds_among(running(&wanted), wanted.clone(), wanted.clone()), [Blocked]);
    assert!(!assemble(Arc::new(wanted), Children::default(), Ok(Files::new()), 0).observation.takeover_accepted);
}
