//! The finalizer, which takes a cluster's claims with it.

use kube::{ResourceExt, api::ObjectMeta, runtime::events::EventType};

use crate::{
    druid::{Driver, FINALIZER, facts, readings::leftover, snapshot::Observation},
    objects::{Children, Kind, has_finalizer},
    rules::druid::claim::{self, Outcome, Resource},
    runtime::{Database, Pass, Result, live_children},
};

pub(super) async fn finalize(pass: &Pass<'_>, meta: &ObjectMeta, cached: Children) -> Result<()> {
    if !has_finalizer(meta, FINALIZER) {
        return Ok(());
    }
    // The resource is read first: once its `orphan` finalizer has gone, its dependents have lost their owner.
    let Some(live) = pass.resource::<Driver>().await?.filter(|live| has_finalizer(&live.metadata, FINALIZER)) else {
        return Ok(());
    };
    let released = has_finalizer(&live.metadata, "orphan") || live.data["spec"]["disablePVCDeletionFinalizer"] == true;
    let resource = if released { Resource::Released } else { Resource::Deleted };
    let children = live_children::<Driver>(pass, Driver::CONFIRMED, &cached).await?;
    let sets = children.workloads.iter().filter(|it| it.meta.kind == Kind::StatefulSet);
    let (owned, staying): (Vec<_>, Vec<_>) = sets.partition(|set| set.meta.owner == pass.subject.uid);
    let cluster = Observation {
        name: pass.name.into(),
        uid: live.uid().unwrap_or_default(),
        live: true,
        leftovers: staying.into_iter().map(|set| leftover(set)).collect(),
        ..Observation::default()
    };
    let decisions = children.claims.iter().map(|it| (it, claim::decide(&facts::claims::facts(&cluster, it, resource))));
    let doomed: Vec<_> = decisions.filter(|(_, decision)| matches!(decision.outcome, Outcome::Delete(_))).collect();

    // A StatefulSet would create its claims again.
    for set in owned.iter().filter(|_| !doomed.is_empty()) {
        pass.delete(&set.meta).await?;
    }
    for (claim, decision) in doomed.iter().filter(|(claim, _)| !claim.meta.terminating) {
        pass.delete(&claim.meta).await?;
        let note = format!("{} [{}]", decision.verdict.message, decision.verdict.rule);
        pass.event(EventType::Normal, "DruidFinalizerSuccess", &note).await;
    }
    pass.set_finalizer::<Driver>(FINALIZER, false).await
}
