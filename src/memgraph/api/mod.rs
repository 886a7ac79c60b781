//! The `MemgraphCluster` resource.

mod access;
mod checks;
mod flags;
mod labels;
mod monitoring;
mod renamed;
mod schema;
mod status;
mod types;
mod validate;

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{ResourceRequirements, VolumeMount};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{
    access::*,
    flags::{LiveFlag, default_setting},
    monitoring::*,
    renamed::MemgraphDBCluster,
    status::*,
    types::*,
};
use super::names::{self, Set};

/// A highly available Memgraph cluster: coordinators, one MAIN and its replicas.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "memgraph.com",
    version = "v1alpha1",
    kind = "MemgraphCluster",
    shortname = "mgc",
    namespaced,
    status = "MemgraphClusterStatus",
    doc = "A highly available Memgraph cluster: coordinators, one MAIN and its replicas.",
    validation = schema::name_rule(),
    printcolumn = r#"{"name":"Coordinators","type":"integer","jsonPath":".spec.coordinators","priority":1}"#,
    printcolumn = r#"{"name":"Data","type":"integer","jsonPath":".spec.dataInstances","priority":1}"#,
    printcolumn = r#"{"name":"Registered-Coordinators","type":"integer","jsonPath":".status.coordinators","priority":1}"#,
    printcolumn = r#"{"name":"Registered-Data","type":"integer","jsonPath":".status.dataInstances","priority":1}"#,
    printcolumn = r#"{"name":"Main","type":"string","jsonPath":".status.main"}"#,
    printcolumn = r#"{"name":"Ready","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].status"}"#,
    printcolumn = r#"{"name":"Phase","type":"string","jsonPath":".status.deploymentLifecycle.phase"}"#,
    printcolumn = r#"{"name":"Trigger","type":"string","jsonPath":".status.deploymentLifecycle.trigger"}"#,
    printcolumn = r#"{"name":"Progress","type":"string","jsonPath":".status.deploymentLifecycle.progress"}"#,
    printcolumn = r#"{"name":"Reason","type":"string","jsonPath":".status.deploymentLifecycle.reasonCode"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase", default)]
#[schemars(transform = schema::finish)]
pub struct MemgraphClusterSpec {
    /// Number of coordinators: odd, and at least 3.
    #[schemars(range(min = 3, max = 255))]
    pub coordinators: i32,
    /// Number of data instances: one MAIN, the rest replicas.
    #[schemars(range(min = 1, max = 255))]
    pub data_instances: i32,
    pub image: Image,
    /// Secrets for pulling the images.
    #[schemars(length(max = 64))]
    pub image_pull_secrets: Vec<SecretRef>,
    /// The pods' service account. Without one, no token is mounted.
    #[schemars(length(max = 253), pattern(DNS_SUBDOMAIN))]
    pub service_account_name: Option<String>,
    pub secrets: Licence,
    pub auth: Option<Auth>,
    pub aws_credentials: Option<AwsCredentials>,
    pub tls: Tls,
    pub external_access: Option<ExternalAccess>,
    pub monitoring: Option<Monitoring>,
    pub storage: Storage,
    /// The DNS domain of the Kubernetes cluster. Cannot be changed.
    #[schemars(length(max = 253), pattern(DNS_SUBDOMAIN))]
    pub cluster_domain: String,
    pub readiness_probe: ReadinessProbe,
    /// How long a pod gets to stop, 300 if left out. Memgraph writes its exit snapshot in that time.
    pub termination_grace_period_seconds: PerRole<Option<i64>>,
    /// Requests and limits of the Memgraph container.
    #[schemars(transform = schema::undocument)]
    pub resources: PerRole<ResourceRequirements>,
    /// Further labels. The operator's own win.
    pub labels: PerRole<Labels>,
    /// Further annotations on the pods. The operator's own win.
    pub pod_annotations: PerRole<BTreeMap<String, String>>,
    /// Annotations on each role's headless Service.
    pub service_annotations: PerRole<BTreeMap<String, String>>,
    /// Further variables of the Memgraph container.
    pub extra_env: PerRole<Vec<EnvVar>>,
    /// Memgraph flags, without leading dashes. Coordinator settings, and flags that Memgraph can set live, need no restart. Any other change restarts the role.
    pub flags: PerRole<BTreeMap<String, String>>,
    /// Further core/v1 Volumes.
    pub extra_volumes: PerRole<Vec<Named>>,
    /// Further core/v1 VolumeMounts of the Memgraph container.
    #[schemars(transform = schema::undocument)]
    pub extra_volume_mounts: PerRole<Vec<VolumeMount>>,
    /// Sidecars, as core/v1 Containers. One without a securityContext gets a restricted one.
    pub user_containers: PerRole<Vec<Named>>,
    /// Init containers, as core/v1 Containers, run after the operator's.
    pub init_containers: PerRole<Vec<Named>>,
    pub sysctl_init_container: Option<SysctlInitContainer>,
    pub fix_ownership_init_container: Option<FixOwnershipInitContainer>,
    pub core_dumps: CoreDumps,
    pub security_context: SecurityContext,
    pub scheduling: Scheduling,
    /// Makes the cluster read-only while the MAIN hands over, so that no write races the handover.
    pub fence_writes: bool,
    /// Before a planned restart of the MAIN, moves its role to a replica that is caught up, in place of a failover.
    pub switchover: bool,
    /// Changing this restarts every pod, in order.
    #[schemars(length(max = 1024))]
    pub force_redeploy_token: Option<String>,
    /// The version that the servers must report before a rollout succeeds.
    #[schemars(length(max = 256))]
    pub expected_build_revision: Option<String>,
    /// A rollout that makes no progress for this long is reported as Failed.
    #[schemars(range(min = 1, max = 2147483647))]
    pub progress_deadline_seconds: i64,
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: Fields,
}

impl Default for MemgraphClusterSpec {
    fn default() -> Self {
        Self {
            coordinators: 3,
            data_instances: 2,
            image: Image::default(),
            image_pull_secrets: Vec::new(),
            service_account_name: None,
            secrets: Licence::default(),
            auth: None,
            aws_credentials: None,
            tls: Tls::default(),
            external_access: None,
            monitoring: None,
            storage: Storage::default(),
            cluster_domain: "cluster.local".into(),
            readiness_probe: ReadinessProbe::default(),
            termination_grace_period_seconds: PerRole::default(),
            resources: PerRole::default(),
            labels: PerRole::default(),
            pod_annotations: PerRole::default(),
            service_annotations: PerRole::default(),
            extra_env: PerRole::default(),
            flags: PerRole::default(),
            extra_volumes: PerRole::default(),
            extra_volume_mounts: PerRole::default(),
            user_containers: PerRole::default(),
            init_containers: PerRole::default(),
            sysctl_init_container: None,
            fix_ownership_init_container: None,
            core_dumps: CoreDumps::default(),
            security_context: SecurityContext::of_the_image(),
            scheduling: Scheduling::default(),
            fence_writes: false,
            switchover: false,
            force_redeploy_token: None,
            expected_build_revision: None,
            progress_deadline_seconds: 3600,
            unknown: Fields::new(),
        }
    }
}

/// Where the operator finds the login of the data instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Login<'a> {
    pub secret: &'a str,
    pub username_key: &'a str,
    pub password_key: &'a str,
}

impl MemgraphClusterSpec {
    /// The Memgraph image, as it stands in the pod templates.
    pub fn image(&self) -> String {
        let Image { repository, tag, .. } = &self.image;
        match &self.image.digest {
            Some(digest) => format!("{repository}:{tag}@{digest}"),
            None => format!("{repository}:{tag}"),
        }
    }

    /// The image of every container, sorted and without repeats.
    pub fn images(&self) -> Vec<String> {
        let uploader = self.core_dumps.uploader.iter().map(|it| it.image.clone());
        let users = names::SETS
            .into_iter()
            .flat_map(|set| [self.user_containers.of(set), self.init_containers.of(set)])
            .flatten()
            .filter_map(|container| container.rest.get("image")?.as_str().map(str::to_owned));
        let mut images: Vec<_> =
            uploader.chain(self.vector().map(Vector::image)).chain(users).chain([self.image()]).collect();
        images.sort();
        images.dedup();
        images
    }

    /// The name and image of each container whose image the spec names.
    pub fn containers(&self, set: Set) -> Vec<(String, String)> {
        let uploader = self.core_dumps.of(set).and(self.core_dumps.uploader.as_ref());
        let uploader = uploader.map(|it| (names::UPLOADER.into(), it.image.clone()));
        let users = self.user_containers.of(set).iter().chain(self.init_containers.of(set));
        let users = users.filter_map(|it| Some((it.name.clone(), it.rest.get("image")?.as_str()?.into())));
        let vector = self.vector().map(|it| (names::VECTOR.into(), it.image()));
        [(names::CONTAINER.into(), self.image())].into_iter().chain(uploader).chain(vector).chain(users).collect()
    }

    pub fn vector(&self) -> Option<&Vector> {
        self.monitoring.as_ref()?.vector_remote.as_ref()
    }

    pub fn access_type(&self) -> Option<AccessType> {
        self.external_access.as_ref().map(|access| access.through)
    }

    pub fn declared(&self, set: Set) -> u32 {
        u32::try_from(*pick(set, &self.coordinators, &self.data_instances)).unwrap_or(0)
    }

    /// Whether the MAIN must not be evicted as it is, but gives up its role first.
    pub fn moves_main(&self) -> bool {
        (self.switchover || self.fence_writes) && self.data_instances > 1
    }

    pub fn login(&self) -> Option<Login<'_>> {
        self.auth.as_ref().map(|auth| Login {
            secret: &auth.secret_ref.name,
            username_key: &auth.username_key,
            password_key: &auth.password_key,
        })
    }

    pub fn bolt_tls_secret(&self) -> Option<&str> {
        self.tls.bolt.as_ref()?.secret()
    }

    pub fn intra_cluster_tls_secret(&self) -> Option<&str> {
        self.tls.intra_cluster.as_ref()?.secret()
    }

    /// The size that each of the set's claim templates asks for.
    pub fn claim_sizes(&self, set: Set) -> Vec<(&'static str, Quantity)> {
        let lib = (names::LIB_CLAIM, self.storage.of(set).lib_pvc_size.clone());
        let dumps = self.core_dumps.of(set);
        let dumps = dumps.map(|dumps| (names::CORE_DUMPS_CLAIM, dumps.size.clone()));
        [lib].into_iter().chain(dumps).collect()
    }
}
