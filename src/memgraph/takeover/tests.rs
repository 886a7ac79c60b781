//! The comparison and the rehearsal, on objects in the Go operator's shape.

#[path = "../../../tests/cluster/memgraph_takeover/go.rs"]
mod go;

use go::{Build, EARLY, NEWEST};
use k8s_openapi::api::{apps::v1::StatefulSet, core::v1::Pod};
use serde_json::json;

use super::*;
use crate::{
    objects::Project,
    pass::rehearsal::{Inheritance, Rehearsal},
};

/// A cluster that the Go operator has made from a spec, with every pod on its template.
struct Left {
    spec: Value,
    objects: Vec<Value>,
    accepted: bool,
}

impl Left {
    fn by(build: Build, mut spec: Value) -> Self {
        spec["image"] = json!({ "tag": "3.15.0" });
        let mut objects = go::objects(build, "default", &spec);
        let mut pods = Vec::new();
        for set in objects.iter_mut().filter(|object| object["kind"] == "StatefulSet") {
            set["status"] = json!({ "replicas": 0, "updateRevision": "now" });
            for ordinal in 0..set["spec"]["replicas"].as_u64().unwrap() {
                let mut pod = set["spec"]["template"].clone();
                (pod["kind"], pod["metadata"]["name"]) = ("Pod".into(), format!("{}-{ordinal}", name(set)).into());
                pod["metadata"]["labels"]["controller-revision-hash"] = "now".into();
                pod["status"] = json!({ "conditions": [{ "type": "Ready", "status": "True" }] });
                pods.push(pod);
            }
        }
        objects.extend(pods);
        Self { spec, objects, accepted: false }
    }

    fn object(&mut self, kind: &str, wanted: &str) -> &mut Value {
        self.objects.iter_mut().find(|object| object["kind"] == kind && name(object) == wanted).unwrap()
    }

    fn rehearse(&self) -> Rehearsal {
        let resource = json!({
            "metadata": { "name": "g", "annotations": { ACCEPT_TAKEOVER: self.accepted.to_string() } },
            "spec": self.spec, "status": { "main": "instance_1" },
        });
        let kind = |object: &Value| Kind::ALL.into_iter().find(|kind| object["kind"] == kind.resource().kind).unwrap();
        let child = |object: &Value| match kind(object) {
            Kind::Pod => Some(serde_json::from_value::<Pod>(object.clone()).unwrap().project(Kind::Pod)),
            kind @ Kind::StatefulSet => {
                Some(serde_json::from_value::<StatefulSet>(object.clone()).unwrap().project(kind))
            }
            _ => None,
        };
        let inheritance = Inheritance {
            resource: serde_json::from_value(resource).unwrap(),
            children: Children::new(self.objects.iter().filter_map(child).collect()),
            objects: Objects(self.objects.iter().map(|object| (kind(object), object.clone())).collect()),
            files: Ok(Default::default()),
            now: 0,
        };
        rehearse(inheritance)
    }

    /// What the holds say. No pod may restart.
    fn held(&self) -> String {
        let rehearsal = self.rehearse();
        assert!(rehearsal.invalid.is_none() && rehearsal.steps.is_empty(), "{rehearsal:?}");
        Vec::from_iter(rehearsal.holds.iter().map(|hold| format!("{}: {}", hold.object, hold.difference))).join("\n")
    }

    fn restarts_once_accepted(&mut self) -> Vec<String> {
        self.accepted = true;
        let rehearsal = self.rehearse();
        assert!(rehearsal.holds.is_empty() && !rehearsal.notes.concat().contains("would wait"), "{rehearsal:?}");
        rehearsal.steps.into_iter().flat_map(|step| step.restarts).collect()
    }
}

fn everything() -> Value {
    json!({
        "flags": { "data": { "memory-limit": "900", "log-level": "DEBUG" }, "coordinators": { "sync_failover_only": "false" } },
        "resources": { "data": { "limits": { "memory": "1Gi" } } },
        "extraEnv": { "coordinators": [{ "name": "A", "value": "b" }] },
        "labels": { "data": { "podLabels": { "team": "a" } } },
        "tls": { "bolt": { "secretRef": { "name": "certificate" } } },
        "sysctlInitContainer": { "maxMapCount": 524288 },
        "fixOwnershipInitContainer": {},
        "monitoring": { "vectorRemote": { "logsEndpoint": "http://logs.test" } },
        "coreDumps": { "data": { "size": "1Gi" }, "uploader": { "image": "uploader:1" } },
    })
}

#[test]
fn what_each_build_made_of_a_spec_stands_for_it() {
    let unnamed = Build { system_user: false, ..NEWEST };
    for (build, spec) in [(NEWEST, everything()), (unnamed, everything()), (NEWEST, json!({})), (EARLY, json!({}))] {
        assert_eq!(Left::by(build, spec).held(), "");
    }
}

#[test]
fn an_edit_of_the_spec_that_has_not_reached_the_pods_is_held() {
    for (pointer, value, says) in [
        ("/image/tag", json!("3.15.1"), "containers[memgraph].image is"),
        ("/flags/data/memory-limit", json!("1"), "g-data: these flags differ: memory_limit"),
        ("/resources/data/limits/memory", json!("2Gi"), r#"memory is "1Gi", and would become "2Gi""#),
        ("/extraEnv/coordinators", json!([]), "g-coordinator: template.spec.containers[memgraph].env is [A, "),
        ("/labels/data/podLabels", json!({}), "labels.team is"),
        ("/tls/bolt/secretRef/name", json!("another"), "volumes[bolt-tls].secret.secretName differs"),
        ("/sysctlInitContainer/maxMapCount", json!(262144), "initContainers[init-sysctl].command differs"),
        ("/coreDumps/uploader/image", json!("uploader:2"), "containers[core-dumps-uploader].image is"),
        ("/flags/data/log-level", json!("INFO"), ""),
        ("/flags/coordinators", json!({}), ""),
    ] {
        let mut left = Left::by(NEWEST, everything());
        *left.spec.pointer_mut(pointer).unwrap() = value;
        let held = left.held();
        assert!(held.contains(says) && held.is_empty() == says.is_empty(), "{pointer}: {held}");
    }
}

#[test]
fn a_flag_that_was_put_into_the_file_by_hand_is_held_even_once_the_spec_has_it() {
    let mut left = Left::by(NEWEST, json!({}));
    let flags = left.object("ConfigMap", "g-data-flags");
    flags["data"][FLAG_FILE] =
        format!("{}--log_level=TRACE\n--memory_limit=5", flags["data"][FLAG_FILE].as_str().unwrap()).into();
    flags["metadata"]["managedFields"] = json!([{ "manager": "kubectl-edit", "fieldsV1": { "f:data": {} } }]);
    assert_eq!(left.held(), "StatefulSet g-data: these flags differ: log_level, memory_limit");
    left.spec["flags"] = json!({ "data": { "log-level": "TRACE", "memory-limit": "5" } });
    assert_eq!(left.held(), "StatefulSet g-data: these flags differ: memory_limit", "no pod has read it");
    assert_eq!(left.restarts_once_accepted(), ["g-data-0", "g-data-1"]);
}

#[test]
fn a_roll_that_was_left_half_done_is_held_and_then_only_finished() {
    let mut left = Left::by(NEWEST, json!({ "dataInstances": 3 }));
    for pod in ["g-data-1", "g-data-0", "g-coordinator-2"] {
        left.object("Pod", pod)["metadata"]["labels"]["controller-revision-hash"] = "before".into();
    }
    assert!(left.held().contains("g-data: its template has not reached g-data-0, g-data-1"));
    assert_eq!(left.restarts_once_accepted(), ["g-data-0", "g-data-1", "g-coordinator-2"]);
}

#[test]
fn the_ids_are_those_of_the_pods_and_nothing_goes_on_while_they_disagree() {
    let mut left = Left::by(NEWEST, json!({}));
    let mut early = Left::by(Build { first_id: 1, ..NEWEST }, json!({}));
    let mut revert =
        |left: &mut Left, pod: &str| left.object("Pod", pod)["spec"] = early.object("Pod", pod)["spec"].take();
    revert(&mut left, "g-coordinator-0");
    left.accepted = true;
    assert!(left.held().contains("their start commands do not agree"));
    ["g-coordinator-1", "g-coordinator-2"].into_iter().for_each(|pod| revert(&mut left, pod));
    left.accepted = false;
    assert_eq!(
        left.held(),
        "StatefulSet g-coordinator: its template would give the coordinators other ids than they have"
    );
}

#[test]
fn a_missing_set_a_claim_at_risk_and_a_strangers_objects_are_not_adopted() {
    let mut left = Left::by(NEWEST, json!({}));
    left.spec["storage"] = json!({ "retentionPolicy": "Delete" });
    assert!(left.held().contains("g-data: it retains its claims"));
    assert_eq!(left.restarts_once_accepted(), [""; 0]);

    let mut left = Left::by(NEWEST, json!({}));
    left.objects.retain(|object| object["kind"] != "StatefulSet" || name(object) != "g-data");
    assert_eq!(left.held(), "StatefulSet g-data: it is missing");
    assert_eq!(left.restarts_once_accepted(), ["g-data-0", "g-data-1"]);

    let meta = &mut left.object("StatefulSet", "g-coordinator")["metadata"];
    meta["ownerReferences"] =
        json!([{ "apiVersion": "v1", "kind": "Other", "name": "g", "uid": "7", "controller": true }]);
    assert!(left.rehearse().invalid.unwrap().contains("belongs to another resource"));
    left.object("StatefulSet", "g-coordinator")["metadata"]["labels"]["app.kubernetes.io/managed-by"] = "Helm".into();
    assert!(left.rehearse().invalid.unwrap().contains("neither by rollbook nor"));
}
