//! `rollbook approve`: lets one step of a supervised cluster go ahead, and no other.

use std::{io::IsTerminal, process::ExitCode};

use serde_json::json;

use super::{
    cluster::Live,
    exit::Exit,
    kinds::Name,
    output::{self, plain},
    subject::{Answer, Target, annotating, command},
};
use crate::memgraph::{
    api::AwaitingApproval,
    readings::kubernetes::{APPROVE, SUPERVISED},
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Approve only this step, as `rollbook status` names it [default: the one that waits now; a terminal asks first]
    #[arg(long, value_name = "STEP")]
    step: Option<String>,
    #[command(flatten)]
    target: Target,
}

pub(super) async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let lacks = "has no approvals. To hold it, use rollbook pause; rollbook status says what it waits for";
    let subject = args.target.connect_to_memgraph(lacks).await?;
    // The step is fixed here. However long the person takes, and whatever happens meanwhile, no other is approved.
    let step = match args.step {
        Some(step) => Some(step),
        None => {
            let live = subject.read().await?;
            let shown = awaited(&live);
            if shown.as_ref().is_some_and(|shown| !is_approved(&live, &shown.step) && !agrees(shown)) {
                return subject.tell(&live, Answer::refusal("Nothing was approved.")).await;
            }
            shown.map(|shown| shown.step)
        }
    };
    let (live, answer) = subject.change(|live| approve(&subject.name, live, step.as_deref())).await?;
    subject.tell(&live, answer.with(json!({ "step": step }))).await
}

fn agrees(shown: &AwaitingApproval) -> bool {
    if !(std::io::stdin().is_terminal() && std::io::stderr().is_terminal()) {
        return true;
    }
    output::remark(&format!("{}.\nApprove? [y/N]", plain(&shown.message)));
    let mut reply = String::new();
    std::io::stdin().read_line(&mut reply).is_ok() && ["y", "yes"].contains(&reply.trim().to_lowercase().as_str())
}

/// A status of an earlier generation tells of a step that the spec may no longer lead to.
pub(super) fn awaited(live: &Live) -> Option<AwaitingApproval> {
    live.own_status("awaitingApproval").filter(|_| live.is_observed() && !live.deleting)
}

fn is_approved(live: &Live, step: &str) -> bool {
    live.annotation(APPROVE).is_some_and(|approved| approved.trim() == step)
}

/// The command that approves the step that waits, and only that.
pub(super) fn hint(name: &Name, live: &Live) -> Option<String> {
    let step = awaited(live).filter(|awaited| !is_approved(live, &awaited.step))?.step;
    Some(format!("{} --step {step}", command("approve", name, live)))
}

fn approve(name: &Name, live: &Live, step: Option<&str>) -> Answer {
    let answer = match (step, awaited(live)) {
        (Some(step), Some(awaited)) if step != awaited.step => {
            let message = format!("Nothing was approved: the step that waits is {}, not {step}.", awaited.step);
            let mut answer = Answer::new(Exit::Superseded, message).then(format!("{}.", awaited.message));
            answer.next.extend(hint(name, live).map(|hint| format!("If you want that: {hint}")));
            return answer;
        }
        (Some(step), _) if is_approved(live, step) => {
            Answer::so_already(format!("The step {step} is already approved."))
        }
        (Some(step), Some(awaited)) => {
            let answer = Answer::change_of(live, annotating(APPROVE, Some(step)), format!("Approved the step {step}."));
            answer.then(format!("It was held with: {}.", awaited.message))
        }
        _ => return Answer::refusal("Nothing awaits approval.").then(why_not(name, live)),
    };
    match live.is_paused() {
        true => answer.then(format!("It is paused, so nothing moves before: {}", command("resume", name, live))),
        false => answer.then(format!(
            "The MAIN goes as its other gates allow. To follow it: {}",
            command("status --watch", name, live)
        )),
    }
}

fn why_not(name: &Name, live: &Live) -> String {
    let decision = live.status.decision.as_ref().filter(|_| live.is_observed());
    match decision {
        Some(it) if it.outcome == "hold" && !matches!(it.reason.as_deref(), Some("AwaitingApproval" | "Paused")) => {
            format!("It is held: {} [{}]. {}", it.message, it.rule, it.help.as_deref().unwrap_or_default())
        }
        _ if !live.is_set(SUPERVISED) => format!("It is not supervised; the annotation {SUPERVISED} turns that on."),
        _ if live.is_paused() => format!("It is paused. To go on: {}", command("resume", name, live)),
        Some(decision) if decision.reason.as_deref() == Some("AwaitingApproval") && awaited(live).is_none() => {
            let help = decision.help.as_deref().unwrap_or_default();
            format!("The operator is too old to name the step to this command. It says: {}. {help}", decision.message)
        }
        Some(decision) => format!("It is at: {} [{}]", decision.message, decision.rule),
        None => "Ask again once the operator has seen the spec.".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::{
        super::subject::fixtures::{live, name},
        *,
    };

    #[test]
    fn only_the_step_that_was_shown_is_approved_and_only_on_the_state_that_showed_it() {
        let waits = (&["status", "awaitingApproval"][..], json!({ "step": "b" }));
        let approved = |step: &str| (&["metadata", "annotations", APPROVE][..], json!(step));
        let newer = (&["metadata", "generation"][..], json!(2));
        let outcome = |changes: &[_], step| {
            let answer = approve(&name("mgc/g"), &live(changes), step);
            (answer.exit, answer.patch)
        };
        let patch = json!({ "metadata": { "annotations": { APPROVE: "b" }, "resourceVersion": "7" } });
        assert_eq!(outcome(&[waits.clone(), approved("a")], Some("b")), (Exit::Succeeded, Some(patch)));
        assert_eq!(outcome(&[waits.clone(), approved("a")], Some("a")), (Exit::Superseded, None));
        assert_eq!(outcome(&[waits.clone(), newer], Some("b")), (Exit::Failed, None));
        assert_eq!(outcome(&[waits], None), (Exit::Failed, None), "it began to wait after the first look");
        assert_eq!(outcome(&[approved("b")], Some("b")), (Exit::Succeeded, None));
        assert_eq!(outcome(&[], Some("b")), (Exit::Failed, None));
    }
}
