//! The little that decisions need to know of a cluster's Kubernetes objects. Only this is cached.

use std::sync::Arc;

use k8s_openapi::{
    api::{
        apps::v1::{Deployment, StatefulSet},
        autoscaling::v2::HorizontalPodAutoscaler,
        core::v1::{self as core, ConfigMap, PersistentVolumeClaim, Service},
        networking::v1::Ingress,
        policy::v1::PodDisruptionBudget,
    },
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};
use kube::core::ApiResource;

use super::{APPLIED, ClaimSettings, Contents, MANAGER, Marks, STANDS_IN_FOR, custom, fields};
use crate::text::digest;

/// The annotation in which a workload that is written whole, not applied, carries its state.
pub(crate) const RECORD: &str = "rollbook.io/record";
/// What `kubectl rollout restart` adds to a pod template.
pub(crate) const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";
/// Reloader restarts pods by this annotation of their template, or by a variable that starts like this.
pub(crate) const RELOADED_FROM: &str = "reloader.stakater.com/last-reloaded-from";
pub(crate) const RELOADER_VARIABLE: &str = "STAKATER_";
/// The annotation of a Memgraph pod template that changes with the flags which need a restart.
pub(crate) const FLAGS_DIGEST: &str = "rollbook.io/flags-digest";
/// The volume that holds Druid's common configuration.
pub(crate) const COMMON_VOLUME: &str = "common-config-volume";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Kind {
    #[default]
    Pod,
    StatefulSet,
    Deployment,
    PersistentVolumeClaim,
    ConfigMap,
    Service,
    PodDisruptionBudget,
    HorizontalPodAutoscaler,
    Ingress,
    Gateway,
    TCPRoute,
    ServiceMonitor,
}

impl Kind {
    pub(crate) const ALL: [Self; 12] = [
        Self::Pod,
        Self::StatefulSet,
        Self::Deployment,
        Self::PersistentVolumeClaim,
        Self::ConfigMap,
        Self::Service,
        Self::PodDisruptionBudget,
        Self::HorizontalPodAutoscaler,
        Self::Ingress,
        Self::Gateway,
        Self::TCPRoute,
        Self::ServiceMonitor,
    ];

    pub(crate) fn resource(self) -> ApiResource {
        match self {
            Self::Pod => ApiResource::erase::<core::Pod>(&()),
            Self::StatefulSet => ApiResource::erase::<StatefulSet>(&()),
            Self::Deployment => ApiResource::erase::<Deployment>(&()),
            Self::PersistentVolumeClaim => ApiResource::erase::<PersistentVolumeClaim>(&()),
            Self::ConfigMap => ApiResource::erase::<ConfigMap>(&()),
            Self::Service => ApiResource::erase::<Service>(&()),
            Self::PodDisruptionBudget => ApiResource::erase::<PodDisruptionBudget>(&()),
            Self::HorizontalPodAutoscaler => ApiResource::erase::<HorizontalPodAutoscaler>(&()),
            Self::Ingress => ApiResource::erase::<Ingress>(&()),
            Self::Gateway => ApiResource::erase::<custom::Gateway>(&()),
            Self::TCPRoute => ApiResource::erase::<custom::TCPRoute>(&()),
            Self::ServiceMonitor => ApiResource::erase::<custom::ServiceMonitor>(&()),
        }
    }

    /// The name of its CRD, which is also what a role calls it: `gateways.gateway.networking.k8s.io`.
    pub(crate) fn qualified(self) -> String {
        let ApiResource { plural, group, .. } = self.resource();
        if group.is_empty() { plural } else { format!("{plural}.{group}") }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Meta {
    pub kind: Kind,
    pub name: String,
    pub uid: String,
    pub resource_version: String,
    /// Unix seconds, by the API server's clock.
    pub created: i64,
    pub terminating: bool,
    /// The uid of the controlling owner.
    pub owner: Option<String>,
    /// Whether the `managed-by` label names this operator.
    pub labelled_ours: bool,
    /// The digest of the manifest that was last applied.
    pub applied: Option<String>,
    /// When that was, in Unix seconds by the API server's clock.
    pub applied_at: Option<i64>,
    /// A digest of which fields the operator owns. Whoever changes or removes one takes it from
    /// the operator, so drift shows here without a copy of the object.
    pub owned_fields: Option<String>,
    /// It is a Service that leaves out a withdrawn pod.
    pub narrowed: bool,
    /// The Druid node group that the labels name.
    pub group: Option<String>,
    /// The Unix second and the field manager of the last hand edit to a ConfigMap's files or a template's pod spec.
    pub edit: Option<(i64, String)>,
    /// The Unix second of a Go operator's last write, if this operator has not taken the object over since.
    pub go_operator: Option<i64>,
    /// What a ConfigMap has held.
    pub contents: Contents,
}

impl Meta {
    pub(crate) fn of(kind: Kind, meta: &ObjectMeta) -> Self {
        let ours = fields::ours(meta);
        let controller = meta.owner_references.iter().flatten().find(|owner| owner.controller == Some(true));
        Self {
            kind,
            name: meta.name.clone().unwrap_or_default(),
            uid: meta.uid.clone().unwrap_or_default(),
            resource_version: meta.resource_version.clone().unwrap_or_default(),
            created: meta.creation_timestamp.as_ref().map_or(0, |time| time.0.as_second()),
            terminating: meta.deletion_timestamp.is_some(),
            owner: controller.map(|owner| owner.uid.clone()),
            labelled_ours: label(meta, "app.kubernetes.io/managed-by") == Some(MANAGER),
            applied: annotation(meta, APPLIED),
            applied_at: ours.and_then(fields::second),
            narrowed: kind == Kind::Service && label(meta, STANDS_IN_FOR).is_some(),
            group: label(meta, "nodeSpecUniqueStr").map(String::from),
            owned_fields: ours.and_then(|entry| entry.fields_v1.as_ref()).map(|fields| digest(fields.0.to_string())),
            edit: fields::hand_edits(meta).filter_map(|entry| fields::second(entry).zip(entry.manager.clone())).max(),
            go_operator: fields::go_operator_write(meta),
            contents: if kind == Kind::ConfigMap { Contents::of(meta) } else { Contents::default() },
        }
    }
}

pub(super) fn annotation(meta: &ObjectMeta, key: &str) -> Option<String> {
    meta.annotations.as_ref()?.get(key).cloned()
}

pub(crate) fn label<'a>(meta: &'a ObjectMeta, key: &str) -> Option<&'a str> {
    meta.labels.as_ref()?.get(key).map(String::as_str)
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Pod {
    pub meta: Meta,
    /// The StatefulSet revision or Deployment template hash that the pod was made from.
    pub revision: Option<String>,
    pub ip: Option<std::net::IpAddr>,
    /// The `Ready` condition. It stays true for a while on a terminating pod.
    pub ready: bool,
    /// The database container is ready, and another container keeps the pod from being so.
    pub sidecar_unready: bool,
    /// The database container's image, as the pod's spec has it.
    pub image: String,
    /// The node's name for the very bytes of that image.
    pub image_id: Option<String>,
    /// The name and image of every container.
    pub images: Vec<(String, String)>,
    /// When the database container started, in Unix seconds by its node's clock, if it runs.
    pub running_since: Option<i64>,
    /// How often the database container has restarted.
    pub restarts: i32,
    /// Why the pod is not ready, in Kubernetes' words, such as `CrashLoopBackOff`.
    pub cause: Option<String>,
    /// A container that is not ready was last killed for using too much memory.
    pub out_of_memory: bool,
    /// The name of each volume that is a Secret, and of that Secret.
    pub secret_volumes: Vec<(String, String)>,
    /// Since when the pod has not been ready, in Unix seconds.
    pub unready_since: Option<i64>,
    /// The phase is `Failed`, `Succeeded` or `Unknown`.
    pub ended: bool,
    /// The name of the ReplicaSet that controls the pod.
    pub replica_set: Option<String>,
    /// The database container's last port, if it has a name.
    pub last_port: Option<i32>,
    pub node: Option<String>,
    /// Since when the pod has been ready, in Unix seconds by its node's clock.
    pub ready_since: Option<i64>,
    /// When the start-up probe of the database container gives up, if it has not passed yet.
    pub starting_until: Option<i64>,
    /// If it is being deleted: its grace period, and the Unix second at which that ends.
    pub grace: Option<(i64, i64)>,
    /// The database container's preStop hook sleeps.
    pub sleeps_first: bool,
    /// The ConfigMap of [`COMMON_VOLUME`].
    pub common_config: Option<String>,
    pub marks: Marks,
}

impl Pod {
    /// Whether the database process is up. Its peers use it whatever the pod's other containers do.
    pub(crate) fn serves(&self) -> bool {
        self.ready || self.sidecar_unready
    }

    pub(crate) fn is_unschedulable(&self) -> bool {
        self.node.is_none() && self.cause.as_deref() == Some("Unschedulable")
    }

    /// The Secret that the volume of that name holds.
    pub(crate) fn secret_volume(&self, volume: &str) -> Option<&str> {
        self.secret_volumes.iter().find(|(name, _)| name == volume).map(|(_, secret)| secret.as_str())
    }

    /// Why the pod is not ready, for people.
    pub(crate) fn trouble(&self) -> Option<String> {
        let cause = self.cause.as_ref()?;
        Some(if self.out_of_memory { format!("{cause}; out of memory (OOMKilled)") } else { cause.clone() })
    }
}

/// A StatefulSet or a Deployment.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Workload {
    pub meta: Meta,
    /// The kind of the controlling owner.
    pub owner_kind: Option<String>,
    pub generation: i64,
    pub observed_generation: i64,
    /// `spec.replicas`.
    pub desired: u32,
    pub replicas: u32,
    pub ready: u32,
    pub updated: u32,
    /// StatefulSets only.
    pub update_revision: Option<String>,
    /// The fields of `spec` that Kubernetes lets nobody change, as a JSON object.
    pub immutable: String,
    /// A digest of the stored pod template. A restart by kubectl or Reloader does not change it, and neither
    /// does a field that the record calls volatile.
    pub template: String,
    /// A digest of the update strategy, and of the labels and annotations that the record names.
    pub settings: String,
    /// A digest of those labels and annotations alone.
    pub marks: String,
    /// The update strategy leaves pods below this ordinal to somebody else.
    pub pinned_below: u32,
    /// A Deployment's `maxUnavailable`, if it is a number.
    pub max_unavailable: Option<u32>,
    pub min_ready_seconds: u32,
    /// The ConfigMap of its template's [`COMMON_VOLUME`].
    pub common_config: Option<String>,
    /// Its template's [`FLAGS_DIGEST`].
    pub flags_digest: Option<String>,
    /// The annotation [`RECORD`].
    pub record: Option<String>,
    /// Why a Deployment cannot create pods.
    pub failure: Option<String>,
    /// Why a StatefulSet lacks a pod, as its events say.
    pub refusal: Option<String>,
    /// The object as JSON, if a live read has just listed it.
    pub whole: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Claim {
    pub meta: Meta,
    pub bound: bool,
    /// Quantities, as written.
    pub requested: Option<String>,
    pub capacity: Option<String>,
    /// The storage driver has given up on a resize.
    pub resize_infeasible: bool,
    /// When it was marked for deletion, in Unix seconds.
    pub marked: Option<i64>,
    /// The keys of its labels and annotations, and its class of attributes.
    pub settings: ClaimSettings,
    /// What the operator last gave it.
    pub given: Option<ClaimSettings>,
    /// The volume has taken on some class of attributes.
    pub class_in_effect: bool,
    /// `Pending` or `Infeasible`, if the volume is not taking on the claim's class.
    pub class_trouble: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Child {
    Pod(Arc<Pod>),
    Workload(Arc<Workload>),
    Claim(Arc<Claim>),
    Other(Arc<Meta>),
}

impl Child {
    pub(crate) fn meta(&self) -> &Meta {
        match self {
            Self::Pod(pod) => &pod.meta,
            Self::Workload(workload) => &workload.meta,
            Self::Claim(claim) => &claim.meta,
            Self::Other(meta) => meta,
        }
    }
}

/// The objects that carry one cluster's labels, whoever owns them. Each list is sorted by name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Children {
    pub pods: Vec<Arc<Pod>>,
    pub workloads: Vec<Arc<Workload>>,
    pub claims: Vec<Arc<Claim>>,
    pub others: Vec<Arc<Meta>>,
}

impl Children {
    pub(crate) fn pod(&self, name: &str) -> Option<&Arc<Pod>> {
        self.pods.iter().find(|pod| pod.meta.name == name)
    }

    pub(crate) fn workload(&self, kind: Kind, name: &str) -> Option<&Arc<Workload>> {
        self.workloads.iter().find(|workload| workload.meta.kind == kind && workload.meta.name == name)
    }

    pub(crate) fn find(&self, kind: Kind, name: &str) -> Option<&Meta> {
        let workloads = self.workloads.iter().map(|workload| &workload.meta);
        let claims = self.claims.iter().map(|claim| &claim.meta);
        let mut all = workloads.chain(claims).chain(self.others.iter().map(Arc::as_ref));
        all.find(|meta| meta.kind == kind && meta.name == name)
    }

    /// The last write of a Go operator to an object that it would write again if this operator changed it.
    pub(crate) fn go_operator_write(&self) -> Option<i64> {
        let metas = self.workloads.iter().map(|it| &it.meta).chain(self.others.iter().map(Arc::as_ref));
        metas.filter_map(|meta| meta.go_operator).max()
    }

    /// Stored in the status, this shows whether the status still describes the pods.
    pub(crate) fn ready_pods_digest(&self) -> String {
        let ready = self.pods.iter().filter(|pod| pod.ready && !pod.meta.terminating);
        digest(ready.map(|pod| pod.meta.uid.as_str()).collect::<String>())
    }

    pub(crate) fn metas(&self) -> impl Iterator<Item = &Meta> {
        let metas = self.pods.iter().map(|it| &it.meta).chain(self.workloads.iter().map(|it| &it.meta));
        metas.chain(self.claims.iter().map(|it| &it.meta)).chain(self.others.iter().map(Arc::as_ref))
    }

    /// Changes whenever any child does.
    pub(crate) fn version(&self) -> String {
        digest(self.metas().map(|meta| meta.resource_version.as_str()).collect::<String>())
    }

    pub(crate) fn new(mut all: Vec<Child>) -> Self {
        all.sort_by(|a, b| a.meta().name.cmp(&b.meta().name));
        let mut children = Self::default();
        for child in all {
            match child {
                Child::Pod(pod) => children.pods.push(pod),
                Child::Workload(workload) => children.workloads.push(workload),
                Child::Claim(claim) => children.claims.push(claim),
                Child::Other(meta) => children.others.push(meta),
            }
        }
        children
    }
}
