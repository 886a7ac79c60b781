//! `rollbook status`: why a rollout is, or is not, moving.

use std::{io::IsTerminal, process::ExitCode};

use serde_json::json;

use super::{
    approve,
    cluster::{self, Live, PATIENCE, STALE},
    kinds::Name,
    output::{self, BAD, Format, GOOD, OPEN, Sheet, paint},
    subject::command,
};
use crate::lifecycle::{Lifecycle, MemberStatus, Phase};

const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

#[derive(clap::Args)]
pub(super) struct Args {
    /// Such as druid/analytics or memgraphcluster/graph
    #[arg(value_name = "KIND/NAME", required_unless_present_any = ["all", "all_namespaces"], num_args = 1..=2)]
    resource: Vec<String>,
    /// A line for each resource in the namespace
    #[arg(long, conflicts_with_all = ["resource", "watch"])]
    all: bool,
    /// A line for each resource in every namespace
    #[arg(short = 'A', long, conflicts_with_all = ["resource", "watch"])]
    all_namespaces: bool,
    /// Print the status again whenever it changes
    #[arg(short, long)]
    watch: bool,
    /// The format of the status
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    cluster: cluster::Args,
}

pub(super) async fn run(args: Args) -> anyhow::Result<ExitCode> {
    if args.all || args.all_namespaces {
        return super::overview::run(&args.cluster, args.all_namespaces, args.output).await;
    }
    let name = Name::parse(&args.resource)?;
    let cluster = args.cluster.connect().await?;
    let mut follower = cluster.follow(&cluster.namespace, &name);
    let mut reading = Ok(follower.read().await?);
    let separator = match args.output {
        Format::Json => "",
        Format::Text if std::io::stdout().is_terminal() => CLEAR_SCREEN,
        Format::Text => "\n---\n",
    };
    let (mut shown, mut connected) = (String::new(), true);
    loop {
        match &reading {
            Ok(None) => return Err(follower.not_found().into()),
            Ok(Some(live)) => {
                let stale = cluster.is_stale(&cluster.namespace, &name, live).await;
                let report = match args.output {
                    Format::Text => describe(&name, &cluster.namespace, live, stale),
                    Format::Json => as_json(&name, &cluster.namespace, live, stale),
                };
                let separator = if shown.is_empty() { "" } else { separator };
                if report != shown && !output::print(format!("{separator}{report}"))? || !args.watch {
                    return Ok(ExitCode::SUCCESS);
                }
                shown = report;
            }
            Err(problem) if connected => output::warn(&format!("{problem}; trying again")),
            Err(_) => {}
        }
        connected = reading.is_ok();
        reading = follower.next(PATIENCE).await;
    }
}

pub(super) fn as_json(name: &Name, namespace: &str, live: &Live, stale: Option<bool>) -> String {
    let status = &live.status;
    output::json(&json!({
        "kind": name.kind.api.kind,
        "namespace": namespace,
        "name": name.name,
        "generation": live.generation,
        "observed": live.is_observed(),
        "stale": stale,
        "paused": live.is_paused(),
        "awaitingApproval": approve::awaited(live),
        "rollout": status.deployment_lifecycle,
        "members": status.members,
        "decision": status.decision,
        "schedule": status.schedule,
        "conditions": status.conditions,
        "rulesDigest": status.rules_digest,
    }))
}

fn describe(name: &Name, namespace: &str, live: &Live, stale: Option<bool>) -> String {
    let (mut sheet, status) = (Sheet::default(), &live.status);
    sheet.line("Resource", &format!("{name} in {namespace}, generation {}", live.generation));
    let unseen = (!live.is_observed()).then_some("The operator has not seen this generation.");
    let warning = unseen.or((stale == Some(true)).then_some(STALE));
    if live.deleting {
        sheet.lead("Warning", &paint(OPEN, "It is being deleted."), "");
    } else if let Some(warning) = warning.filter(|_| status.observation_failure(live.generation).is_none()) {
        sheet.lead("Warning", &paint(OPEN, warning), "");
        sheet.line(
            "Help",
            "If this lasts, check that the operator runs, watches this namespace, and is not told to ignore the resource.",
        );
    }
    if let Some(rollout) = status.deployment_lifecycle.as_ref().filter(|it| it.rollout > 0) {
        describe_rollout(&mut sheet, rollout, name.kind.has_pods);
    }
    // During a rollout, what a node drain waits for is the rollout.
    let is_rolled_out = status.deployment_lifecycle.as_ref().is_some_and(|it| it.phase == Phase::Succeeded);
    let matters = |type_: &str| matches!(type_, "Ready" | "Converged") || type_ == "Drainable" && is_rolled_out;
    let ailing = status.conditions.iter().filter(|it| matters(&it.type_) && it.status != "True");
    let decided = status.decision.as_ref().map(|decision| decision.message.as_str());
    for condition in ailing.filter(|it| decided.is_none_or(|message| !it.message.starts_with(message))) {
        sheet.line(&condition.type_, &format!("{} ({}): {}", condition.status, condition.reason, condition.message));
    }
    for risk in status.conditions.iter().filter(|it| it.type_ == "DisruptionRisk" && it.status == "True") {
        sheet.line("Risk", &risk.message);
    }
    if !status.members.is_empty() {
        sheet.gap();
        sheet.0 += &members(name.kind.columns, &status.members);
    }
    if let Some(schedule) = &status.schedule {
        sheet.schedule(schedule, decided);
    }
    if let Some(decision) = &status.decision {
        sheet.gap();
        sheet.decision("Decision", decision);
    }
    if let Some(hint) = approve::hint(name, live) {
        sheet.line("Approve", &hint);
    }
    if live.is_paused() {
        sheet.line("Paused", &format!("To go on: {}", command("resume", name, live)));
    }
    sheet.0
}

fn describe_rollout(sheet: &mut Sheet, rollout: &Lifecycle, has_pods: bool) {
    let Lifecycle { rollout: number, observed_generation, progress, reason, reason_code, rule, .. } = rollout;
    let trigger = rollout.trigger.as_str();
    let pods = if has_pods { format!(", {progress} pods updated") } else { String::new() };
    sheet.line("Rollout", &format!("{number} ({trigger}) of generation {observed_generation}{pods}"));
    let style = match rollout.phase {
        Phase::Succeeded => GOOD,
        Phase::Failed => BAD,
        Phase::Pending | Phase::InProgress => OPEN,
    };
    sheet.lead("Phase", &paint(style, rollout.phase.as_str()), &format!(" ({reason_code}): {reason} [{rule}]"));
    if let Some(help) = rollout.help.as_ref().filter(|_| rollout.phase == Phase::Failed) {
        sheet.line("Help", help);
    }
    if !rollout.image.is_empty() {
        sheet.line("Image", &rollout.image);
    }
    if !rollout.observed_build_revisions.is_empty() {
        let verified = if rollout.verified { "verified" } else { "not verified" };
        sheet.line("Build", &format!("{} ({verified})", rollout.observed_build_revisions.join(", ")));
    }
}

fn members(columns: &[&str], members: &[MemberStatus]) -> String {
    let titles = ["ORDER", "MEMBER"].iter().chain(columns).chain(&["NOTE"]);
    let rows = members.iter().zip(1..).map(|(member, place): (_, u32)| {
        let facts = columns.iter().map(|&fact| member.facts.get(fact).map_or("-", String::as_str).into());
        [place.to_string(), member.name.clone()].into_iter().chain(facts).chain([member.note.clone()]).collect()
    });
    let titles = titles.map(|title| title.to_uppercase().replace('_', "-")).collect();
    output::table([titles].into_iter().chain(rows))
}
