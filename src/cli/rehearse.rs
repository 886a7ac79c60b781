//! `rollbook plan --takeover`: what taking a cluster over from the Go operator would do. It only reads.

use serde::Serialize;

use super::{
    cluster::Cluster,
    exit::{Exit, Problem},
    kinds::Name,
    manifest::Manifests,
    output::{self, BAD, Format, GOOD, OPEN, Sheet, paint},
    plan, references,
};
use crate::{
    objects::{ACCEPT_TAKEOVER, PAUSED, is_set},
    pass::{
        forecast::{Files, RiskKind},
        rehearsal::{Inheritance, Rehearsal},
    },
    schema,
};

#[derive(Serialize)]
struct Report<'a> {
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
    pods: usize,
    /// Of all steps.
    restarts: Vec<String>,
    #[serde(flatten)]
    rehearsal: Rehearsal,
}

/// `closes` says whether a kind of risk closes the gate.
pub(super) async fn run(
    cluster: &Cluster,
    name: &Name,
    format: Format,
    closes: impl Fn(RiskKind) -> bool,
) -> Result<Exit, Problem> {
    let report = rehearse(cluster, name).await?;
    output::print(match format {
        Format::Json => output::json(&report),
        Format::Text => describe(name, &report),
    })?;
    Ok(if report.rehearsal.invalid.is_some() {
        Exit::Failed
    } else if !report.rehearsal.holds.is_empty() && closes(RiskKind::Blocked) {
        output::remark(&format!("{name}: the gate is closed; to accept the risk, add --allow Blocked"));
        Exit::Risky
    } else {
        Exit::Succeeded
    })
}

async fn rehearse<'a>(cluster: &'a Cluster, name: &'a Name) -> Result<Report<'a>, Problem> {
    let (kind, namespace) = (name.kind, cluster.namespace.as_str());
    let mut follower = cluster.follow(namespace, name);
    let mut resource = follower.read().await?.ok_or_else(|| follower.not_found())?.json;
    schema::fill(&mut resource["spec"], &kind.schema.spec);
    let references = references::read(cluster, kind, &resource, &Manifests::default()).await?;
    let files = references.map_or(Ok(Files::new()), |references| references.files);
    let (children, objects) = (kind.whole)((&cluster.client, namespace, &name.name)).await?;

    let (pods, now) = (children.pods.len(), jiff::Timestamp::now().as_second());
    let is_paused = serde_json::from_value(resource["metadata"].clone()).is_ok_and(|meta| is_set(&meta, PAUSED));
    if let Some(annotations) = resource["metadata"]["annotations"].as_object_mut() {
        annotations.remove(PAUSED);
    }
    let rehearsal = (kind.rehearse)(Inheritance { resource, children, objects, files, now });
    let mut rehearsal =
        rehearsal.ok_or_else(|| Problem::usage(format!("the takeover of a {} has no rehearsal", kind.api.kind)))?;
    rehearsal.notes.extend(is_paused.then(|| "It is paused, so none of this happens before `rollbook resume`.".into()));
    let restarts = rehearsal.steps.iter().flat_map(|step| step.restarts.clone()).collect();
    Ok(Report { kind: &kind.api.kind, namespace, name: &name.name, pods, restarts, rehearsal })
}

fn describe(name: &Name, report: &Report) -> String {
    let (mut sheet, Rehearsal { invalid, holds, steps, notes }) = (Sheet::default(), &report.rehearsal);
    sheet.line("Resource", &format!("{name} in {}", report.namespace));
    match (invalid, holds.is_empty()) {
        (Some(why), _) => {
            sheet.lead("Result", &paint(BAD, "Invalid"), &format!(": {why}"));
            return sheet.0;
        }
        (None, true) => sheet.lead("Result", &paint(GOOD, "Taken over"), ""),
        (None, false) => sheet.lead("Result", &paint(OPEN, "Held"), ": rollbook would leave what differs as it is"),
    }
    sheet.line("Restarts", &format!("{} of {} pods", report.restarts.len(), report.pods));
    for note in notes {
        sheet.line("Note", note);
    }
    if !steps.is_empty() {
        sheet.gap();
        sheet.0 += &plan::steps(steps);
    }
    for hold in holds {
        sheet.gap();
        sheet.line("Held", &hold.object);
        sheet.line("Differs", &hold.difference);
        sheet.line("Help", &hold.help);
        if !hold.restarts_if_accepted.is_empty() {
            sheet.line("", &format!("{ACCEPT_TAKEOVER} would restart {}.", hold.restarts_if_accepted.join(", ")));
        }
    }
    sheet.0
}
