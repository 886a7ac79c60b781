//! What a pass needs of Kubernetes beside the cluster's own objects.

use std::{
    collections::BTreeSet,
    sync::Arc,
    time::{Duration, Instant},
};

use k8s_openapi::api::core::v1::PersistentVolumeClaim;

use super::Memory;
use crate::{
    memgraph::{api::MemgraphCluster, names, readings::kubernetes, snapshot::Rights},
    objects::{Children, Kind, Meta},
    runtime::{Pass, Result, within},
};

/// How long a Service name that somebody else has is taken to stay theirs.
const TAKEN_NAME_LIFETIME: Duration = Duration::from_secs(300);

#[derive(Clone, Default)]
pub(super) struct Surroundings {
    /// The namespace's claims, while they matter. The cache holds labelled ones only.
    pub claims: Vec<Meta>,
    pub rights: Rights,
    pub cordoned: Arc<BTreeSet<String>>,
    /// Whether the name of the MAIN's Service is free or the operator's.
    pub main_service: bool,
}

impl Surroundings {
    pub(super) async fn read(
        pass: &Pass<'_>,
        cluster: &MemgraphCluster,
        children: &Children,
        memory: &mut Memory,
    ) -> Result<Self> {
        if let Some(known) = memory.surroundings.clone().filter(|_| memory.is_in_a_hurry(cluster)) {
            return Ok(known);
        }
        let mut around = Self::default();
        around.rights.label_pods = pass.may("patch", "pods").await?;
        if cluster.spec.moves_main() {
            let cordoned = pass.cordoned_nodes().await?;
            (around.rights.list_nodes, around.cordoned) = (cordoned.is_some(), cordoned.unwrap_or_default());
        }
        if kubernetes::adds_pods(cluster, children) {
            let api = pass.api::<PersistentVolumeClaim>();
            let claims = within("list claims".into(), api.list_metadata(&Default::default())).await?;
            around.claims = claims.iter().map(|claim| Meta::of(Kind::PersistentVolumeClaim, &claim.metadata)).collect();
        }

        // People made such a Service themselves before the operator did. An upgrade must not take it, or fail over it.
        let name = names::main_service(pass.name);
        around.main_service = match children.find(Kind::Service, &name) {
            Some(live) => live.labelled_ours,
            None if memory.main_service_taken.is_some_and(|since| since.elapsed() < TAKEN_NAME_LIFETIME) => false,
            None => {
                let live =
                    within(format!("read the Service {name}"), pass.dynamic(Kind::Service).get_metadata_opt(&name))
                        .await?;
                let is_ours = live.is_none_or(|live| Meta::of(Kind::Service, &live.metadata).owner == pass.subject.uid);
                memory.main_service_taken = (!is_ours).then(Instant::now);
                is_ours
            }
        };
        // The claims can be many, and are never enough to go by.
        memory.surroundings = around.claims.is_empty().then(|| around.clone());
        Ok(around)
    }
}
