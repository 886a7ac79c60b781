//! `rollbook restart`: a rollout of the same spec, by a new `forceRedeployToken`.

use std::process::ExitCode;

use serde_json::json;

use super::{
    cluster::Live,
    exit::Exit,
    kinds::{Family, Name},
    manifest::owners::{TOKEN, declared_by},
    pause::has_gates,
    subject::{Answer, Target, command},
};
use crate::{lifecycle::Phase, memgraph::readings::kubernetes::SUPERVISED};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args, Clone, Copy, Default)]
struct Consent {
    /// Begin anew although a restart is unfinished, or run a batch task a second time
    #[arg(long)]
    again: bool,
    /// Set forceRedeployToken although a manifest has it, whose next apply then restarts everything once more
    #[arg(long)]
    force: bool,
}

pub(super) async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let subject = args.target.connect().await?;
    let token = format!("restart-{:.3}", jiff::Timestamp::now());
    let (live, mut answer) = subject.change(|live| restart(&subject.name, live, args.consent, &token)).await?;
    if answer.exit == Exit::Succeeded {
        let wait = command("wait", &subject.name, &live);
        answer = answer.then(format!("To follow it: {wait} --generation {}", live.generation));
    }
    subject.tell(&live, answer.with(json!({ "token": live.json["spec"]["forceRedeployToken"] }))).await
}

fn restart(name: &Name, live: &Live, consent: Consent, token: &str) -> Answer {
    let (spec, family) = (&live.json["spec"], name.kind.family());
    let rollout = live.status.deployment_lifecycle.as_ref().filter(|rollout| rollout.rollout > 0);
    let is_done = live.is_observed() && rollout.is_some_and(|rollout| rollout.phase == Phase::Succeeded);
    let last = rollout.and_then(|rollout| rollout.last_successful_force_redeploy_token.as_deref());
    let pending = spec["forceRedeployToken"].as_str().filter(|it| !is_done && !it.is_empty() && Some(*it) != last);
    let declared = declared_by(&live.json, &TOKEN);

    let mut answer = match (pending, declared) {
        _ if live.deleting => return Answer::refusal("Nothing was restarted."),
        (Some(pending), _) if !consent.again => {
            let mut answer = Answer::so_already(format!("The restart {pending} is unfinished, so no other was begun."));
            answer.next.extend(rollout.filter(|_| live.is_observed()).map(|it| format!("It is at: {}", it.reason)));
            answer.then("To begin anew, also with what it has restarted already, add --again.")
        }
        _ if family == Family::Ingestion && spec["ingestion"]["type"] != "kafka" && !consent.again => {
            return Answer::refusal(
                "Nothing was restarted: that would run the task again, which can add its rows twice.",
            )
            .then("If you want that, add --again.");
        }
        (_, Some(tool)) if !consent.force => {
            let why = format!(
                "{tool} has set spec.forceRedeployToken, and putting its value back would restart everything again"
            );
            return Answer::refusal(format!("Nothing was restarted: {why}."))
                .then("Change the token in that manifest. To restart now and accept the second restart, add --force.");
        }
        _ => {
            let patch = json!({ "spec": { "forceRedeployToken": token } });
            let mut answer =
                Answer::change_of(live, patch, format!("Asked for a restart: spec.forceRedeployToken is {token}."));
            answer.warnings.extend(declared.map(|tool| {
                format!("Unless its manifest gets this token, the next apply by {tool} restarts everything again.")
            }));
            let open = rollout.filter(|rollout| !rollout.phase.is_end());
            answer
                .next
                .extend(open.map(|it| format!("It supersedes rollout {}, whose change it carries on.", it.rollout)));
            answer.then(effect(family, live))
        }
    };
    if rollout.is_some_and(|it| live.is_observed() && (it.needs_new_spec || it.reason_code == "InvalidSpec")) {
        answer.warnings.push(format!("The spec has to change first. Ask why with: {}", command("status", name, live)));
    }
    if family == Family::Memgraph && live.is_set(SUPERVISED) {
        answer = answer.then("It is supervised, so the MAIN goes only with an approval.");
    }
    if live.is_paused() {
        answer = answer.then(format!("It is paused, so nothing restarts before: {}", command("resume", name, live)));
    }
    answer
}

fn effect(family: Family, live: &Live) -> &'static str {
    let spec = &live.json["spec"];
    match family {
        Family::Memgraph if spec["dataInstances"] == 1 => {
            "The pods restart one at a time. With one data instance, that is an outage."
        }
        Family::Memgraph if spec["switchover"] == true => {
            "The pods restart one at a time as their gates allow. The MAIN hands over first."
        }
        Family::Memgraph => {
            "The pods restart one at a time as their gates allow. Writes stop while the MAIN fails over."
        }
        Family::Druid if spec["rollingDeploy"] == false => {
            "All groups restart at once, because spec.rollingDeploy is false."
        }
        Family::Druid if has_gates(live) => "The groups restart in order, each pod as its gate allows.",
        Family::Druid => {
            "The groups restart in order. Without spec.rollout.mode: Pods, that ends running tasks and can fail queries."
        }
        Family::Ingestion if spec["ingestion"]["type"] == "kafka" => {
            "The supervisor restarts once, and keeps its offsets."
        }
        Family::Ingestion => "The task runs again.",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::{
        super::subject::fixtures::{live, name},
        *,
    };

    #[test]
    fn a_restart_begins_only_if_it_will_be_the_only_one_or_the_person_insists() {
        let token = (&["spec", "forceRedeployToken"][..], json!("old"));
        let phase = |phase: &str| (&["status", "deploymentLifecycle", "phase"][..], json!(phase));
        let rolled = (&["status", "deploymentLifecycle", "lastSuccessfulForceRedeployToken"][..], json!("old"));
        let unseen = (&["status"][..], Value::Null);
        let fields = json!([{ "manager": "helm", "fieldsV1": { "f:spec": { "f:forceRedeployToken": {} } } }]);
        let in_git = (&["metadata", "managedFields"][..], fields);
        let (none, again, force) =
            (Consent::default(), Consent { again: true, force: false }, Consent { again: false, force: true });
        for (changes, consent, exit, begins) in [
            (vec![], none, Exit::Succeeded, true),
            (vec![token.clone(), rolled.clone(), phase("InProgress")], none, Exit::Succeeded, true),
            (vec![token.clone(), phase("InProgress")], none, Exit::Succeeded, false),
            (vec![token.clone(), phase("Failed")], force, Exit::Succeeded, false),
            (vec![token.clone(), unseen], none, Exit::Succeeded, false),
            (vec![token.clone(), phase("InProgress")], again, Exit::Succeeded, true),
            (vec![token.clone(), rolled.clone(), in_git.clone()], again, Exit::Failed, false),
            (vec![token, rolled, in_git], force, Exit::Succeeded, true),
        ] {
            let answer = restart(&name("druid/g"), &live(&changes), consent, "new");
            assert_eq!((answer.exit, answer.patch.is_some()), (exit, begins), "{changes:?}");
        }
    }
}
