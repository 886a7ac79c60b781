//! Nodes and ReplicaSets. They are not watched, since only `Pods` mode needs the right to read them.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::apps::v1::ReplicaSet;
use kube::{ResourceExt, api::ListParams};

use crate::{
    druid::{
        api::NodeType,
        facts,
        render::GROUP_LABEL,
        reports::{ReplicaSets, Reports},
        snapshot::{Group, Observation},
    },
    runtime::{Error, NODES_RIGHT, Pass, Result, within},
};

#[derive(Default)]
pub(super) struct Nodes {
    /// The key, the nodes that were asked for, and the values of those that have one.
    zones: (String, BTreeSet<String>, BTreeMap<String, String>),
}

pub(super) async fn read(pass: &Pass<'_>, cluster: &Observation, memory: &mut Nodes) -> Result<Reports> {
    let mut reports = Reports::default();
    let braked = |group: &&Group| {
        group.record.as_ref().is_some_and(|record| record.braked) && facts::pace::wanted_brake(cluster, group).is_some()
    };
    for group in cluster.groups.iter().filter(braked).filter(|group| facts::has_old_replica_set(group)) {
        reports.replica_sets.extend(replica_sets(pass, group).await?.map(|sets| (group.name.clone(), sets)));
    }
    if !cluster.pods_mode {
        return Ok(reports);
    }
    reports.cordoned = pass.cordoned_nodes().await?.as_deref().cloned().ok_or(NODES_RIGHT).into();

    let batched = cluster.of_kind(NodeType::Historical).filter(|group| group.wanted.batch > 1);
    let used: BTreeSet<_> = batched.flat_map(|group| &group.pods).filter_map(|pod| pod.node.clone()).collect();
    if let Some(key) = cluster.topology_key.as_ref().filter(|_| reports.cordoned.get().is_ok()) {
        let (known_key, asked, _) = &memory.zones;
        if !used.is_empty() && (known_key != key || !used.is_subset(asked)) {
            let all = pass.nodes(ListParams::default()).await?.unwrap_or_default();
            let zones = all.into_iter().filter(|(node, _)| used.contains(node));
            let zones = zones.filter_map(|(node, meta)| Some((node, meta.labels?.remove(key)?))).collect();
            memory.zones = (key.clone(), used, zones);
        }
        reports.zones = memory.zones.2.clone();
    }
    Ok(reports)
}

/// `None` while the Deployment's controller has yet to act on its template.
async fn replica_sets(pass: &Pass<'_>, group: &Group) -> Result<Option<ReplicaSets>, Error> {
    let Some(live) = group.workload.as_ref().filter(|live| live.observed_generation >= live.generation) else {
        return Ok(None);
    };
    let params = ListParams::default().labels(&format!("{GROUP_LABEL}={}", group.name));
    let mut sets =
        within(format!("list the ReplicaSets of {}", group.name), pass.api::<ReplicaSet>().list(&params)).await?.items;
    sets.retain(|set| set.owner_references().iter().any(|owner| owner.uid == live.meta.uid));
    sets.sort_by_key(|set| (set.creation_timestamp(), set.name_any()));

    let revision = |set: &&ReplicaSet| {
        set.annotations().get("deployment.kubernetes.io/revision").and_then(|it| it.parse::<u64>().ok())
    };
    let Some(current) = sets.iter().max_by_key(revision).map(ResourceExt::name_any) else { return Ok(None) };
    let wanted = |set: &ReplicaSet| set.spec.as_ref().and_then(|spec| spec.replicas).unwrap_or(0);
    let available = |set: &ReplicaSet| set.status.as_ref().and_then(|status| status.available_replicas).unwrap_or(0);
    // The controller takes from the oldest that has a pod which is not available, or else from the oldest.
    let old = sets.iter().filter(|set| set.name_any() != current && wanted(set) > 0);
    let shrinks_next = old.min_by_key(|set| available(set) >= wanted(set)).map(ResourceExt::name_any);
    Ok(Some(ReplicaSets { current, shrinks_next }))
}
