//! `rollbook resume`: ends a pause.

use std::process::ExitCode;

use super::{
    approve,
    cluster::Live,
    kinds::{Family, Name},
    pause::undone_by_manifest,
    subject::{Answer, Target, annotating, command},
};
use crate::{lifecycle::Phase, memgraph::readings::kubernetes::SUPERVISED, objects::PAUSED};

pub(super) async fn run(target: Target) -> anyhow::Result<ExitCode> {
    let subject = target.connect().await?;
    let (live, answer) = subject.change(|live| resume(&subject.name, live)).await?;
    subject.tell(&live, answer).await
}

fn resume(name: &Name, live: &Live) -> Answer {
    let mut answer = match live.is_paused() {
        true => Answer::change(annotating(PAUSED, None), "Resumed."),
        false => Answer::so_already("It is not paused."),
    };
    answer.warnings.extend(answer.patch.as_ref().and(undone_by_manifest(live)));
    let Some(rollout) = live.status.deployment_lifecycle.as_ref().filter(|_| live.is_observed()) else {
        return answer.then(format!("Once the operator has seen it: {}", command("wait", name, live)));
    };
    if let Some(hint) = approve::hint(name, live) {
        return answer.then(format!("A step waits for approval: {hint}"));
    }
    let (number, reason) = (rollout.rollout, &rollout.reason);
    let is_supervised = name.kind.family() == Family::Memgraph && live.is_set(SUPERVISED);
    let answer = match rollout.phase {
        Phase::Succeeded => return answer.then("No rollout is open."),
        Phase::Failed => answer.then(format!("Rollout {number} has failed, and goes on where it can: {reason}")),
        _ if live.is_paused() && !rollout.needs_new_spec => {
            answer.then(format!("Rollout {number} goes on as its gates allow."))
        }
        _ => answer.then(format!("Rollout {number} is at: {reason}")),
    };
    let answer =
        if is_supervised { answer.then("It is supervised, so the MAIN goes only with an approval.") } else { answer };
    answer.then(format!("To follow it: {}", command("wait", name, live)))
}
