//! Carries out what the tables decided.

use std::{sync::Arc, time::Instant};

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::{
    api::{Patch, PatchParams},
    runtime::events::EventType,
};
use serde_json::{Value, json};

use super::{
    Memory,
    access::Access,
    drain::{self, Change},
    dynamic,
    pods::Pods,
    workload::Writer,
};
use crate::{
    druid::{
        Driver, FINALIZER,
        facts::pace,
        snapshot::{Dynamic, Snapshot},
        step::Action,
    },
    objects::{Claim, Eviction, Meta, Pod},
    runtime::{Database, Error, Pass, Result, metrics, within},
};

pub(super) async fn act(pass: &Pass<'_>, snapshot: &Snapshot, memory: &mut Memory, action: Action) -> Result<()> {
    let writer = |index| Writer::new(pass, snapshot, index);
    let (pods, cluster) = (Pods { pass, snapshot }, &snapshot.observation);
    let written = match action {
        Action::SetBrake(_, index) => writer(index).brake(pace::wanted_brake(cluster, &cluster.groups[index])).await,
        Action::LiftBrake(_, index) => writer(index).brake(None).await,
        Action::Replace(batch) => return pods.replace(&without_orders(batch)).await,
        Action::Remove(pod, _) => return pods.remove(&pod).await,
        Action::Release(pod, _) => return pods.release(&pod).await,
        Action::Fit(all) => return pods.mark(&without_orders(all), Some(Eviction::Fit)).await,
        Action::Unfit(all) => return pods.mark(&without_orders(all), None).await,
        Action::Widen(_, service) => return pods.widen(&service).await,
        Action::Withdraw(_, drain) => return pods.withdraw(&drain).await,
        Action::Decommission(_) | Action::Disable(..) => {
            return drain(pass, snapshot, memory, Change::Begin(action.drains())).await;
        }
        Action::HandOff(_, of) => return drain(pass, snapshot, memory, Change::HandOff(&of)).await,
        Action::Undo(_, of) => return drain(pass, snapshot, memory, Change::Undo(&of)).await,
        Action::Roll(order) => writer(order.into_target()).roll().await,
        Action::Create(_, index) => writer(index).create().await,
        Action::Adopt(_, index) => writer(index).adopt().await,
        Action::Scale(_, index) => writer(index).scale().await,
        Action::Update(_, index) => writer(index).update().await,
        Action::Close(_, index) => return writer(index).close().await,
        Action::DeletePod(_, pod) => return delete_pod(pass, &pod).await,
        Action::Prune(_, object) => return pass.delete(&object).await,
        Action::Configure(_, config, pod) => return configure(pass, snapshot, memory, &config, &pod).await,
        Action::Grow(_, claim, size) => return pass.grow(&claim, &size).await,
        Action::SetClaimMetadata(_, claim, patch) | Action::SetClaimClass(_, claim, patch) => {
            return patch_claim(pass, &claim, "update", patch).await;
        }
        Action::Mark(_, claim) => {
            let labels = json!({ "toBeDeleted": "yes", "deletionTS": snapshot.observation.now.to_string() });
            return label(pass, &claim, labels).await;
        }
        Action::Unmark(_, claim) => {
            return label(pass, &claim, json!({ "toBeDeleted": null, "deletionTS": null })).await;
        }
        // It has made the pass read again, and a live reading does not ask for this.
        Action::Confirm(_) => return Err(Error::Outdated("confirm an orphan".into())),
        Action::DeleteClaim(_, claim) => return pass.delete(&claim.meta).await,
        Action::AddFinalizer(_) => return pass.set_finalizer::<Driver>(FINALIZER, true).await,
        Action::RemoveFinalizer(_) => return pass.set_finalizer::<Driver>(FINALIZER, false).await,
    };
    // Kubernetes knows rules that the spec's own checks do not. Its refusal makes the spec invalid.
    if let Err(refusal @ Error::Rejected { .. }) = &written {
        memory.refusal = Some((Instant::now(), refusal.to_string()));
    }
    written
}

fn without_orders<T>(all: Vec<(Arc<Pod>, T)>) -> Vec<Arc<Pod>> {
    all.into_iter().map(|(pod, _)| pod).collect()
}

async fn drain(pass: &Pass<'_>, snapshot: &Snapshot, memory: &mut Memory, change: Change<'_>) -> Result<()> {
    let what = if matches!(change, Change::Undo(_)) { "undo a drain" } else { "drain a pod" };
    let done =
        async { drain::carry_out(&Access::open(pass, snapshot).await?, &snapshot.observation, change).await }.await;
    memory.reports.forget();
    done.map_err(|why| Error::Database { what: what.into(), why: why.to_string() })
}

async fn delete_pod(pass: &Pass<'_>, pod: &Pod) -> Result<()> {
    pass.delete(&pod.meta).await?;
    let reason = if pod.ended { "pod_phase" } else { "crashloop" };
    metrics::count_force_delete(Driver::NAME, pass, pod.meta.group.as_deref().unwrap_or_default(), reason);
    Ok(())
}

async fn label(pass: &Pass<'_>, claim: &Claim, labels: Value) -> Result<()> {
    patch_claim(pass, claim, "label", json!({ "metadata": { "labels": labels } })).await
}

/// Fails if the claim has changed since it was read.
async fn patch_claim(pass: &Pass<'_>, claim: &Claim, verb: &str, mut patch: Value) -> Result<()> {
    let Meta { name, resource_version, .. } = &claim.meta;
    patch["metadata"]["resourceVersion"] = json!(resource_version);
    let (api, patch) = (pass.api::<PersistentVolumeClaim>(), Patch::Merge(patch));
    within(format!("{verb} the claim {name}"), api.patch_metadata(name, &PatchParams::default(), &patch))
        .await
        .map(drop)
}

async fn configure(
    pass: &Pass<'_>,
    snapshot: &Snapshot,
    memory: &mut Memory,
    config: &Dynamic,
    pod: &str,
) -> Result<()> {
    let altered = dynamic::post(pass, snapshot, &mut memory.dynamic, config, pod).await;
    let altered =
        altered.map_err(|why| Error::Database { what: format!("post {}", config.path), why: why.to_string() })?;
    if !altered.is_empty() {
        let note = format!("Druid ignored or converted these fields of {}: {}", config.path, altered.join(", "));
        pass.event(EventType::Warning, "DruidAPIConfigComparisonFailed", &note).await;
    }
    Ok(())
}
