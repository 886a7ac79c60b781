//! Cuts Kubernetes' objects down to [`Child`]ren.

use std::sync::Arc;

use k8s_openapi::{
    api::{
        apps::v1::{Deployment, StatefulSet},
        core::v1::{self as core, PersistentVolumeClaim},
    },
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};
use kube::core::PartialObjectMeta;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{ClaimSettings, Marks, children::*};
use crate::text::{digest, without_secret_names};

/// An API object that can be cut down to a [`Child`].
pub(crate) trait Project {
    fn project(self, kind: Kind) -> Child;
}

impl<K> Project for PartialObjectMeta<K> {
    fn project(self, kind: Kind) -> Child {
        Child::Other(Arc::new(Meta::of(kind, &self.metadata)))
    }
}

impl Project for core::Pod {
    fn project(self, kind: Kind) -> Child {
        let status = self.status.unwrap_or_default();
        // A service mesh may put its proxy first. Druid's container has the name of its group.
        let name = label(&self.metadata, "nodeSpecUniqueStr").unwrap_or("memgraph");
        let containers = || self.spec.iter().flat_map(|spec| &spec.containers);
        let inits = self.spec.iter().flat_map(|spec| spec.init_containers.iter().flatten());
        let main = containers().find(|container| container.name == name).or(containers().next());
        let state = status.container_statuses.iter().flatten().find(|state| Some(&state.name) == main.map(|c| &c.name));
        let running = state.and_then(|state| state.state.as_ref()?.running.as_ref());
        let readiness = status.conditions.iter().flatten().find(|c| c.type_ == "Ready");
        let ready = readiness.is_some_and(|c| c.status == "True");
        let changed =
            readiness.and_then(|c| c.last_transition_time.as_ref()).or(self.metadata.creation_timestamp.as_ref());
        let mut owners = self.metadata.owner_references.iter().flatten();
        let replica_set = owners.find(|owner| owner.controller == Some(true) && owner.kind == "ReplicaSet");
        let last_port = main.and_then(|container| container.ports.as_ref()?.last());
        let revision = label(&self.metadata, "controller-revision-hash").or(label(&self.metadata, "pod-template-hash"));
        let volumes = self.spec.iter().flat_map(|spec| spec.volumes.iter().flatten());
        let running_since =
            running.map(|running| running.started_at.as_ref().map_or(i64::MAX, |time| time.0.as_second()));
        let start_up =
            main.and_then(|it| it.startup_probe.as_ref()).filter(|_| state.is_some_and(|it| it.started != Some(true)));
        let pre_stop = main.and_then(|container| container.lifecycle.as_ref()?.pre_stop.as_ref());
        let sidecar_unready = !ready
            && state.is_some_and(|it| it.ready)
            && status.container_statuses.iter().flatten().any(|it| !it.ready);
        Child::Pod(Arc::new(Pod {
            sidecar_unready,
            node: self.spec.as_ref().and_then(|spec| spec.node_name.clone()),
            ready_since: changed
                .filter(|_| ready)
                .map(|time| time.0.as_second())
                .or(running_since.filter(|_| sidecar_unready)),
            starting_until: running_since.zip(start_up).map(|(since, probe)| since.saturating_add(allowance(probe))),
            grace: (self.metadata.deletion_grace_period_seconds)
                .zip(self.metadata.deletion_timestamp.as_ref().map(|end| end.0.as_second())),
            sleeps_first: pre_stop.is_some_and(sleeps),
            common_config: common_config(self.spec.as_ref()),
            marks: Marks::of(&self.metadata),
            meta: Meta::of(kind, &self.metadata),
            revision: revision.map(String::from),
            ip: status.pod_ip.as_ref().and_then(|ip| ip.parse().ok()),
            ready,
            image: main.and_then(|container| container.image.clone()).unwrap_or_default(),
            image_id: state.map(|state| state.image_id.clone()).filter(|id| !id.is_empty()),
            images: containers().chain(inits).filter_map(|it| Some((it.name.clone(), it.image.clone()?))).collect(),
            out_of_memory: unready(&status).any(|container| {
                let ends = [&container.state, &container.last_state].into_iter().flatten();
                ends.filter_map(|state| state.terminated.as_ref()?.reason.as_ref()).any(|reason| reason == "OOMKilled")
            }),
            running_since,
            restarts: state.map_or(0, |state| state.restart_count),
            secret_volumes: volumes
                .filter_map(|volume| Some((volume.name.clone(), volume.secret.as_ref()?.secret_name.clone()?)))
                .collect(),
            cause: (!ready).then(|| cause(&status)),
            unready_since: changed.filter(|_| !ready).map(|time| time.0.as_second()),
            ended: matches!(status.phase.as_deref(), Some("Failed" | "Succeeded" | "Unknown")),
            replica_set: replica_set.map(|owner| owner.name.clone()),
            last_port: last_port.filter(|port| port.name.is_some()).map(|port| port.container_port),
        }))
    }
}

/// The seconds for which a probe may fail.
fn allowance(probe: &core::Probe) -> i64 {
    let or = |value: Option<i32>, default| i64::from(value.unwrap_or(default));
    or(probe.initial_delay_seconds, 0) + or(probe.period_seconds, 10) * or(probe.failure_threshold, 3)
}

fn sleeps(hook: &core::LifecycleHandler) -> bool {
    let words = hook.exec.iter().flat_map(|exec| exec.command.iter().flatten());
    hook.sleep.as_ref().is_some_and(|sleep| sleep.seconds > 0) || words.into_iter().any(|word| word.contains("sleep"))
}

fn common_config(spec: Option<&core::PodSpec>) -> Option<String> {
    let volume = spec?.volumes.as_ref()?.iter().find(|volume| volume.name == COMMON_VOLUME)?;
    Some(volume.config_map.as_ref()?.name.clone())
}

fn unready(status: &core::PodStatus) -> impl Iterator<Item = &core::ContainerStatus> {
    let containers = status.init_container_statuses.iter().chain(&status.container_statuses).flatten();
    containers.filter(|container| !container.ready)
}

fn cause(status: &core::PodStatus) -> String {
    let stopped = unready(status).find_map(|container| {
        let state = container.state.as_ref()?;
        state
            .waiting
            .as_ref()
            .and_then(|s| s.reason.as_ref())
            .or(state.terminated.as_ref().and_then(|s| s.reason.as_ref()))
    });
    let unscheduled = status.conditions.iter().flatten().find(|c| c.type_ == "PodScheduled" && c.status == "False");
    let pending = status.phase.as_ref().filter(|phase| *phase != "Running");
    let known = stopped.or(unscheduled.and_then(|c| c.reason.as_ref())).or(status.reason.as_ref()).or(pending);
    known.map_or("not ready", String::as_str).to_owned()
}

fn count(value: Option<i32>) -> u32 {
    value.and_then(|value| value.try_into().ok()).unwrap_or(0)
}

/// The ordinal below which a StatefulSet with this update strategy replaces no pod.
pub(crate) fn pinned_below(strategy: &Value) -> u32 {
    let partition = strategy["rollingUpdate"]["partition"].as_u64().and_then(|it| it.try_into().ok());
    if strategy["type"] == "OnDelete" { u32::MAX } else { partition.unwrap_or(0) }
}

/// What every workload has, before its status.
fn workload(kind: Kind, meta: &ObjectMeta, mut template: core::PodTemplateSpec, strategy: Value) -> Workload {
    /// The part of the record that says what to compare.
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Compared {
        labels: Vec<String>,
        annotations: Vec<String>,
        volatile: Vec<String>,
    }
    let record = annotation(meta, RECORD);
    let compared: Compared = record.as_deref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
    let annotations = template.metadata.get_or_insert_default().annotations.get_or_insert_default();
    let flags_digest = annotations.get(FLAGS_DIGEST).cloned();
    annotations.retain(|key, _| ![RESTARTED_AT, RELOADED_FROM].contains(&key.as_str()));
    for container in template.spec.iter_mut().flat_map(|spec| &mut spec.containers) {
        container.env.iter_mut().for_each(|env| env.retain(|it| !it.name.starts_with(RELOADER_VARIABLE)));
        container.env.take_if(|env| env.is_empty());
    }
    let common_config = common_config(template.spec.as_ref());
    let mut template = json!(template);
    for pointer in &compared.volatile {
        template.pointer_mut(pointer).map(Value::take);
    }
    let labels: Vec<_> = compared.labels.iter().map(|key| label(meta, key)).collect();
    let annotations: Vec<_> = compared.annotations.iter().map(|key| annotation(meta, key)).collect();
    Workload {
        meta: Meta::of(kind, meta),
        owner_kind: meta
            .owner_references
            .iter()
            .flatten()
            .find(|it| it.controller == Some(true))
            .map(|it| it.kind.clone()),
        generation: meta.generation.unwrap_or(0),
        template: digest(template.to_string()),
        settings: digest(json!([labels, annotations, strategy]).to_string()),
        marks: digest(json!([labels, annotations]).to_string()),
        pinned_below: pinned_below(&strategy),
        max_unavailable: strategy["rollingUpdate"]["maxUnavailable"].as_u64().and_then(|it| it.try_into().ok()),
        common_config,
        flags_digest,
        record,
        ..Workload::default()
    }
}

impl Project for StatefulSet {
    fn project(self, kind: Kind) -> Child {
        let (spec, status) = (self.spec.unwrap_or_default(), self.status.unwrap_or_default());
        let immutable = json!({
            "selector": spec.selector,
            "serviceName": spec.service_name,
            "podManagementPolicy": spec.pod_management_policy,
            "volumeClaimTemplates": spec.volume_claim_templates,
        });
        Child::Workload(Arc::new(Workload {
            observed_generation: status.observed_generation.unwrap_or(0),
            desired: count(spec.replicas),
            replicas: count(Some(status.replicas)),
            ready: count(status.ready_replicas),
            updated: count(status.updated_replicas),
            update_revision: status.update_revision.filter(|revision| !revision.is_empty()),
            immutable: immutable.to_string(),
            ..workload(kind, &self.metadata, spec.template, json!(spec.update_strategy))
        }))
    }
}

impl Project for Deployment {
    fn project(self, kind: Kind) -> Child {
        let (spec, status) = (self.spec.unwrap_or_default(), self.status.unwrap_or_default());
        Child::Workload(Arc::new(Workload {
            observed_generation: status.observed_generation.unwrap_or(0),
            desired: count(spec.replicas),
            replicas: count(status.replicas),
            ready: count(status.ready_replicas),
            updated: count(status.updated_replicas),
            min_ready_seconds: count(spec.min_ready_seconds),
            immutable: json!({ "selector": spec.selector }).to_string(),
            failure: status
                .conditions
                .into_iter()
                .flatten()
                .find(|c| c.type_ == "ReplicaFailure" && c.status == "True")
                .map(|c| without_secret_names(&[c.reason, c.message].map(Option::unwrap_or_default).join(": "))),
            ..workload(kind, &self.metadata, spec.template, json!(spec.strategy))
        }))
    }
}

impl Project for PersistentVolumeClaim {
    fn project(self, kind: Kind) -> Child {
        let (settings, given) = (ClaimSettings::outline(&self), ClaimSettings::given(&self));
        let status = self.status.unwrap_or_default();
        let requests = self.spec.and_then(|spec| spec.resources?.requests);
        let resize = status.allocated_resource_statuses.as_ref().and_then(|all| all.get("storage"));
        Child::Claim(Arc::new(Claim {
            meta: Meta::of(kind, &self.metadata),
            settings,
            given,
            class_in_effect: status.current_volume_attributes_class_name.is_some_and(|name| !name.is_empty()),
            class_trouble: status.modify_volume_status.map(|it| it.status).filter(|it| it != "InProgress"),
            bound: status.phase.as_deref() == Some("Bound"),
            requested: requests.and_then(|mut all| all.remove("storage")).map(|size| size.0),
            marked: label(&self.metadata, "toBeDeleted")
                .and(label(&self.metadata, "deletionTS"))
                .and_then(|time| time.parse().ok()),
            resize_infeasible: resize.is_some_and(|state| state.ends_with("Infeasible")),
            capacity: status.capacity.and_then(|mut all| all.remove("storage")).map(|size| size.0),
        }))
    }
}
