//! Runs a `MemgraphDBCluster` as a `MemgraphCluster`, and keeps two of one name from fighting over their objects.

use std::sync::Arc;

use kube::Resource;

use super::Memory;
use crate::{
    lifecycle::Builds,
    memgraph::{
        Driver, RenamedDriver,
        api::{MemgraphCluster, MemgraphClusterStatus, MemgraphDBCluster},
        names::{self, SETS},
        snapshot::{Refusal, Snapshot},
        step::Action,
    },
    objects::{Children, Kind},
    pass::Plan,
    runtime::{Database, Pass, Result, within},
};

impl Database for RenamedDriver {
    type Resource = MemgraphDBCluster;
    type Status = MemgraphClusterStatus;
    type Memory = Memory;
    type Snapshot = Snapshot;
    type Action = Action;

    const NAME: &'static str = Driver::NAME;
    const OPTIONAL_PART_OF: Option<&'static str> = Some(Driver::NAME);
    const SELECTOR: &'static str = Driver::SELECTOR;
    const CLUSTER_LABEL: &'static str = Driver::CLUSTER_LABEL;
    const CONFIRMED: &'static [Kind] = Driver::CONFIRMED;
    const CACHED: &'static [Kind] = Driver::CACHED;

    fn status(cluster: &MemgraphDBCluster) -> Option<&MemgraphClusterStatus> {
        Driver::status(&cluster.0)
    }

    fn records_the_same(stored: &MemgraphClusterStatus, next: &MemgraphClusterStatus) -> bool {
        Driver::records_the_same(stored, next)
    }

    async fn observe(
        pass: &Pass<'_>,
        cluster: Arc<MemgraphDBCluster>,
        children: Children,
        memory: &mut Memory,
    ) -> Result<Snapshot> {
        Driver::observe(pass, cluster.0.clone(), children, memory).await
    }

    fn decide(snapshot: &Snapshot) -> Plan<MemgraphClusterStatus, Action> {
        Driver::decide(snapshot)
    }

    fn withhold(snapshot: &mut Snapshot, wait: crate::pass::permit::Wait) {
        Driver::withhold(snapshot, wait);
    }

    async fn read_builds(pass: &Pass<'_>, snapshot: &Snapshot, memory: &mut Memory) -> Builds {
        Driver::read_builds(pass, snapshot, memory).await
    }

    async fn act(pass: &Pass<'_>, snapshot: &Snapshot, memory: &mut Memory, action: Action) -> Result<()> {
        Driver::act(pass, snapshot, memory, action).await
    }
}

/// Refuses a resource whose name the other kind has. The owner of the StatefulSets keeps them. While they have
/// none, the `MemgraphCluster` goes first.
pub(super) async fn namesake(pass: &Pass<'_>, children: &Children) -> Result<Option<Refusal>> {
    let kinds = [MemgraphCluster::kind(&()), MemgraphDBCluster::kind(&())];
    let is_renamed = pass.subject.kind.as_deref() == Some(&kinds[1]);
    let other = &*kinds[usize::from(!is_renamed)];
    let sets = SETS.map(|set| children.workload(Kind::StatefulSet, &names::stateful_set(pass.name, set)));
    let sets = || sets.iter().flatten();

    let is_ours = sets().any(|set| set.meta.owner == pass.subject.uid);
    let mut taken = sets().any(|set| set.owner_kind.as_deref() == Some(other));
    if is_renamed && !is_ours && !taken {
        let first = pass.api::<MemgraphCluster>();
        taken = within(format!("look for a {other} of this name"), first.get_metadata_opt(pass.name)).await?.is_some();
    }
    let message = || {
        format!(
            "The {other} {} has the same name, and so the same StatefulSets. This resource is left alone; delete it, or create it under another name.",
            pass.name
        )
    };
    Ok(taken.then(|| Refusal::Foreign(message())))
}
