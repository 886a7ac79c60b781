//! `rollbook pause`: no further pod goes.

use std::process::ExitCode;

use super::{
    cluster::Live,
    kinds::{Family, Name},
    manifest::owners::declared_by,
    subject::{Answer, Target, annotating, command},
};
use crate::objects::PAUSED;

pub(super) async fn run(target: Target) -> anyhow::Result<ExitCode> {
    let subject = target.connect().await?;
    let (live, answer) = subject.change(|live| pause(&subject.name, live)).await?;
    subject.tell(&live, answer).await
}

fn pause(name: &Name, live: &Live) -> Answer {
    let mut answer = match live.is_paused() {
        true => Answer::so_already("Already paused."),
        false => Answer::change(annotating(PAUSED, Some("true")), "Paused."),
    };
    answer.warnings.extend(answer.patch.as_ref().and(undone_by_manifest(live)));
    let rolling = live.status.deployment_lifecycle.as_ref().filter(|it| it.rollout > 0 && !it.phase.is_end());
    answer
        .next
        .extend(rolling.map(|rollout| format!("Rollout {} is open, and stops before its next step.", rollout.rollout)));
    let effect = match name.kind.family() {
        Family::Memgraph => {
            "No further pod is restarted or removed, and the MAIN is not moved. A step under way ends, and Memgraph still fails over."
        }
        Family::Druid if has_gates(live) => {
            "No further pod is restarted or removed. A pod that is already stopping is replaced."
        }
        Family::Druid => {
            "No further group starts to roll. Kubernetes finishes a group that has its turn, and a change of replicas may still be applied."
        }
        Family::Ingestion => {
            "No edit reaches Druid. A task or supervisor that runs goes on; to stop a stream, resume and set spec.suspend."
        }
    };
    answer.then(effect).then(format!("To go on: {}", command("resume", name, live)))
}

/// Whether the operator takes a Druid's pods away itself, rather than leaving that to Kubernetes.
pub(super) fn has_gates(druid: &Live) -> bool {
    druid.json["spec"]["rollout"]["mode"] == "Pods"
}

pub(super) fn undone_by_manifest(live: &Live) -> Option<String> {
    let tool = declared_by(&live.json, &["metadata", "annotations", PAUSED])?;
    Some(format!(
        "{tool} has set {PAUSED}. If that comes from a manifest, its next apply undoes this; change it there too."
    ))
}
