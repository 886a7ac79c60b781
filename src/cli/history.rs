//! `rollbook history`: the rollouts that the status remembers.

use std::process::ExitCode;

use serde_json::json;

use super::{
    output::{self, Format},
    subject::Target,
};
use crate::lifecycle::PastRollout;

const TITLES: [&str; 9] = ["ROLLOUT", "GENERATION", "TRIGGER", "RESULT", "REASON", "STARTED", "TOOK", "IMAGE", "BUILD"];

pub(super) async fn run(target: Target) -> anyhow::Result<ExitCode> {
    let subject = target.connect().await?;
    let (name, live) = (&subject.name, subject.read().await?);
    let warning = live.neglect(name);
    warning.iter().for_each(|warning| output::warn(warning));
    let current = live.status.deployment_lifecycle.iter().filter(|current| current.rollout > 0);
    let rollouts: Vec<_> = current.flat_map(|it| [it.into()].into_iter().chain(it.history.clone())).collect();
    output::print(match subject.format {
        Format::Json => output::json(&json!({
            "kind": name.kind.api.kind,
            "namespace": subject.cluster.namespace,
            "name": name.name,
            "generation": live.generation,
            "rollouts": rollouts,
            "warnings": warning.as_slice(),
        })),
        Format::Text if rollouts.is_empty() => format!("{name}: No rollout is recorded.\n"),
        Format::Text => {
            let rows = rollouts.iter().enumerate().map(|(place, rollout)| row(rollout, place == 0));
            output::table([TITLES.map(String::from).into()].into_iter().chain(rows))
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

fn row(rollout: &PastRollout, is_latest: bool) -> Vec<String> {
    let started = rollout.started_at.as_ref().map(|time| time.0);
    let took = started.zip(rollout.completed_at.as_ref()).map(|(start, end)| end.0.duration_since(start));
    let verified = if rollout.verified { " (verified)" } else { "" };
    let cells = [
        rollout.rollout.to_string(),
        rollout.observed_generation.to_string(),
        rollout.trigger.as_str().into(),
        if is_latest || rollout.phase.is_end() { rollout.phase.as_str() } else { "Superseded" }.into(),
        rollout.reason_code.clone(),
        started.map(|time| time.to_string()).unwrap_or_default(),
        took.map(|time| format!("{time:#}").replace(' ', "")).unwrap_or_default(),
        rollout.image.clone(),
        rollout.observed_build_revisions.join(",") + verified,
    ];
    cells.map(|cell| if cell.is_empty() { "-".into() } else { cell }).into()
}
