//! The finalizer, which takes a cluster's claims with it.

use kube::{
    Api, ResourceExt,
    api::{DynamicObject, ObjectMeta, Patch, PatchParams},
    core::ApiResource,
    runtime::events::EventType,
};
use serde_json::json;

use crate::{
    druid::{Driver, Druid, FINALIZER, facts, has_finalizer, observe::leftover, snapshot::Observation},
    rules::druid::claim::{self, Outcome, Resource},
    runtime::{Children, Error, Kind, Pass, Result, live_children, within},
};

/// The resource may not decode, and has to be deletable all the same.
fn untyped(pass: &Pass<'_>) -> Api<DynamicObject> {
    Api::namespaced_with(pass.operator.client.clone(), pass.namespace, &ApiResource::erase::<Druid>(&()))
}

async fn read(pass: &Pass<'_>) -> Result<Option<DynamicObject>> {
    let live = within(format!("read {}", pass.name), untyped(pass).get_opt(pass.name)).await?;
    Ok(live.filter(|live| live.metadata.uid == pass.subject.uid))
}

pub(super) async fn set_finalizer(pass: &Pass<'_>, present: bool) -> Result<()> {
    let Some(live) = read(pass).await? else {
        return Ok(());
    };
    let what = format!("set the finalizers of {}", pass.name);
    if has_finalizer(&live.metadata, FINALIZER) == present || present && live.metadata.deletion_timestamp.is_some() {
        return Err(Error::Outdated(what));
    }
    let others = live.finalizers().iter().map(String::as_str).filter(|name| *name != FINALIZER);
    let finalizers: Vec<_> = others.chain(present.then_some(FINALIZER)).collect();
    let patch = json!({ "metadata": { "resourceVersion": live.resource_version(), "finalizers": finalizers } });
    within(what, untyped(pass).patch_metadata(pass.name, &PatchParams::default(), &Patch::Merge(patch))).await.map(drop)
}

pub(in crate::druid) async fn finalize(pass: &Pass<'_>, meta: &ObjectMeta, cached: Children) -> Result<()> {
    if !has_finalizer(meta, FINALIZER) {
        return Ok(());
    }
    // The resource is read first: once its `orphan` finalizer has gone, its dependents have lost their owner.
    let Some(live) = read(pass).await?.filter(|live| has_finalizer(&live.metadata, FINALIZER)) else {
        return Ok(());
    };
    let released = has_finalizer(&live.metadata, "orphan") || live.data["spec"]["disablePVCDeletionFinalizer"] == true;
    let resource = if released { Resource::Released } else { Resource::Deleted };
    let children = live_children::<Driver>(pass, &cached).await?;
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
    set_finalizer(pass, false).await
}
