//! `rollbook plan`: what applying a manifest would set off. It changes nothing.

use std::{collections::BTreeSet, path::PathBuf, process::ExitCode};

use clap::{ValueEnum, builder::PossibleValue};
use serde::Serialize;

use super::{
    cluster::{self, Cluster, Live},
    exit::{Exit, Problem},
    kinds::Name,
    manifest::{Manifests, Resource},
    output::{self, BAD, Format, OPEN, Sheet, paint},
    references, rehearse,
};
use crate::{
    lifecycle::{self, DecisionStatus, Schedule, Trigger},
    pass::forecast::{Files, Foreseen, Risk, RiskKind, Situation, Surroundings},
    rules,
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// One resource of the files [default: all]
    #[arg(value_name = "KIND/NAME", num_args = 1..=2)]
    resource: Vec<String>,
    /// A manifest, a folder of them, or - for standard input; may be repeated
    #[arg(short, long, value_name = "FILE", required_unless_present = "takeover")]
    filename: Vec<PathBuf>,
    /// Rehearse the takeover of KIND/NAME from the Go operator, which may still be running
    #[arg(long, requires = "resource", conflicts_with = "filename")]
    takeover: bool,
    /// The format of the plan
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Exit with 6 if the plan has a risk that --allow does not name
    #[arg(long)]
    gate: bool,
    /// A kind of risk to accept; may be repeated, or a list with commas
    #[arg(long, value_name = "KIND", value_delimiter = ',', ignore_case = true)]
    allow: Vec<RiskKind>,
    #[command(flatten)]
    cluster: cluster::Args,
}

impl ValueEnum for RiskKind {
    /// Nobody can allow an invalid spec: it would not run.
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Outage, Self::Downgrade, Self::VolumeDeletion, Self::Blocked]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(name_of(*self)))
    }
}

fn name_of(kind: RiskKind) -> &'static str {
    match kind {
        RiskKind::InvalidSpec => "InvalidSpec",
        RiskKind::Outage => "Outage",
        RiskKind::Downgrade => "Downgrade",
        RiskKind::VolumeDeletion => "VolumeDeletion",
        RiskKind::Blocked => "Blocked",
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Plan<'a> {
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
    exists: bool,
    /// The fields and ConfigMaps that the apply changes.
    changes: Vec<String>,
    /// Why the operator would refuse the spec.
    invalid: Option<String>,
    /// `None` if no rollout would begin.
    trigger: Option<Trigger>,
    trigger_reason: Option<String>,
    checks_build: bool,
    steps: Vec<Foreseen>,
    restarts: Vec<String>,
    failovers: usize,
    switchovers: usize,
    blocked: Option<DecisionStatus>,
    /// The gate is open if this is empty.
    risks: Vec<Risk>,
    /// Those that `--allow` names.
    allowed_risks: Vec<Risk>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schedule: Option<Schedule>,
    notes: Vec<String>,
    warnings: Vec<String>,
}

pub(super) async fn run(args: Args) -> anyhow::Result<ExitCode> {
    if args.takeover {
        let name = Name::parse(&args.resource)?;
        let closes = |kind| args.gate && !args.allow.contains(&kind);
        return Ok(rehearse::run(&args.cluster.connect().await?, &name, args.output, closes).await?.into());
    }
    let mut manifests = Manifests::read(&args.filename, args.cluster.namespace.as_deref())?;
    manifests.select(&args.resource)?;
    let cluster = args.cluster.connect().await?;
    manifests.place(&cluster.namespace);

    let mut exit = Exit::Succeeded;
    for (index, resource) in manifests.resources.iter().enumerate() {
        let mut plan = plan(&cluster, &manifests, resource).await?;
        plan.allowed_risks = plan.risks.extract_if(.., |risk| args.allow.contains(&risk.kind)).collect();
        for warning in &plan.warnings {
            output::warn(&format!("{}: {warning}", resource.name));
        }
        output::print(match args.output {
            Format::Json => output::json(&plan),
            Format::Text if index == 0 => describe(&resource.name, &plan),
            Format::Text => format!("\n---\n{}", describe(&resource.name, &plan)),
        })?;
        if plan.invalid.is_some() {
            exit = Exit::Failed;
        } else if args.gate && !plan.risks.is_empty() {
            exit = exit.max(Exit::Risky);
            let kinds: BTreeSet<_> = plan.risks.iter().map(|risk| name_of(risk.kind)).collect();
            let kinds = Vec::from_iter(kinds).join(",");
            output::remark(&format!("{}: the gate is closed; to accept the risk, add --allow {kinds}", resource.name));
        }
    }
    Ok(exit.into())
}

async fn plan<'a>(cluster: &Cluster, manifests: &Manifests, resource: &'a Resource) -> Result<Plan<'a>, Problem> {
    let (Name { kind, name }, namespace) = (&resource.name, resource.namespace());
    let live = cluster.follow(namespace, &resource.name).read().await?;
    let json = live.as_ref().map(|live| &live.json);
    let mut plan = Plan {
        kind: &kind.api.kind,
        namespace,
        name,
        exists: live.is_some(),
        changes: json.map(|live| resource.changes(live)).unwrap_or_default(),
        warnings: live.as_ref().map(doubts).unwrap_or_default(),
        ..Plan::default()
    };
    let wanted = resource.applied(json);
    let mut files = Ok(Files::new());
    if let Some(references) = references::read(cluster, kind, &wanted, manifests).await? {
        plan.changes.extend(references.changes);
        files = references.files;
    }
    let surroundings = match live {
        Some(_) => (kind.surroundings)((&cluster.client, namespace, name)).await?,
        None => Surroundings::default(),
    };
    let refused = kind.schema.validate(name, wanted["spec"].clone()).err();
    let situation =
        Situation { wanted, live: json.cloned(), surroundings, files, now: jiff::Timestamp::now().as_second() };
    let forecast = (kind.forecast)(situation).map_err(|why| resource.problem(&why))?;

    if !plan.exists || !plan.changes.is_empty() {
        let previous = live.as_ref().and_then(|live| live.status.deployment_lifecycle.as_ref());
        let preview = lifecycle::preview(previous, &forecast.evidence);
        plan.trigger = Some(preview.trigger);
        plan.trigger_reason = Some(format!("{} [{}]", preview.verdict.message, preview.verdict.rule));
        plan.checks_build = preview.checks_build;
    }
    let invalid = forecast.evidence.invalid_spec.or(refused);
    let blocked = forecast.obstacle.iter().map(|obstacle| RiskKind::Blocked.because(&obstacle.message));
    Ok(Plan {
        risks: match &invalid {
            Some(why) => vec![RiskKind::InvalidSpec.because(why)],
            None => forecast.risks.into_iter().chain(blocked).collect(),
        },
        invalid,
        restarts: forecast.steps.iter().flat_map(|step| step.restarts.clone()).collect(),
        failovers: forecast.steps.iter().filter(|step| step.failover).count(),
        switchovers: forecast.steps.iter().filter(|step| step.switchover).count(),
        steps: forecast.steps,
        blocked: forecast.obstacle.as_ref().map(Into::into),
        notes: forecast.notes,
        schedule: forecast.schedule,
        ..plan
    })
}

/// Reasons why the operator may not do as planned.
fn doubts(live: &Live) -> Vec<String> {
    let other_tables = live.status.rules_digest.as_ref().filter(|digest| *digest != rules::DIGEST).map(|theirs| {
        format!(
            "the operator runs the tables {theirs}, and this program has {}; plan with the operator's own build",
            rules::DIGEST
        )
    });
    let unseen = (live.status.observed_generation != Some(live.generation))
        .then(|| format!("the operator has not seen generation {}, so its facts may be stale", live.generation));
    other_tables.into_iter().chain(unseen).collect()
}

fn describe(name: &Name, plan: &Plan) -> String {
    let mut sheet = Sheet::default();
    sheet.line("Resource", &format!("{name} in {}", plan.namespace));
    match (plan.exists, plan.changes.is_empty()) {
        (false, _) => sheet.line("Changes", "It is new"),
        (true, true) => sheet.line("Changes", "None, so no rollout begins"),
        (true, false) => sheet.line("Changes", &plan.changes.join(", ")),
    }
    if let Some(why) = &plan.invalid {
        sheet.lead("Result", &paint(BAD, "Invalid"), &format!(": {why}"));
        return sheet.0;
    }
    if let Some((trigger, reason)) = plan.trigger.zip(plan.trigger_reason.as_ref()) {
        sheet.line("Trigger", &format!("{}: {reason}", trigger.as_str()));
        sheet.line("Build", if plan.checks_build { "Checked before the rollout succeeds" } else { "Not checked" });
    }
    sheet.line("Restarts", &plan.restarts.len().to_string());
    sheet.line("Failovers", &plan.failovers.to_string());
    if plan.switchovers > 0 {
        sheet.line("Handovers", &format!("{} by switchover", plan.switchovers));
    }
    for risk in &plan.risks {
        sheet.lead("Risk", &paint(BAD, name_of(risk.kind)), &format!(": {}", risk.message));
    }
    for risk in &plan.allowed_risks {
        sheet.lead("Allowed", &paint(OPEN, name_of(risk.kind)), &format!(": {}", risk.message));
    }
    for note in &plan.notes {
        sheet.line("Note", note);
    }
    if !plan.steps.is_empty() {
        sheet.gap();
        sheet.0 += &steps(&plan.steps);
    }
    if let Some(schedule) = &plan.schedule {
        sheet.schedule(schedule, None);
    }
    if let Some(blocked) = &plan.blocked {
        let place = match plan.steps.iter().position(|step| step.rule.is_none()) {
            Some(index) => format!("Before step {}", index + 1),
            None => "Before it can succeed".into(),
        };
        sheet.gap();
        sheet.lead("Blocked", &paint(OPEN, &place), ", as things stand");
        sheet.decision("", blocked);
    }
    sheet.0
}

pub(super) fn steps(steps: &[Foreseen]) -> String {
    let mut rows = vec![["STEP", "RULE", "ACTION"].map(String::from).to_vec()];
    for (step, number) in steps.iter().zip(1_u32..) {
        let failover = if step.failover { " (failover)" } else { "" };
        let rule = step.rule.unwrap_or("(blocked)");
        rows.push(vec![number.to_string(), rule.into(), format!("{}{failover}", step.message)]);
        let unnamed = step.restarts.iter().filter(|pod| !step.message.contains(*pod));
        rows.extend(unnamed.map(|pod| vec![String::new(), String::new(), format!("  {pod}")]));
    }
    output::table(rows)
}
