//! The status, the conditions and the lifecycle's evidence.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::{
    api::{IngestionStatus, Milestone, Record},
    json::exact_digest,
    record::digest_of_copy,
    snapshot::{Obstacle, Setting, Snapshot, State},
    step::Action,
    wanted::WITHHELD,
};
use crate::{
    lifecycle::{Builds, Condition, Evidence, Subject},
    pass::{Pace, Plan},
    rules::{Verdict, properties::Workloads},
};

const DEADLINE_SECONDS: i32 = 3600;

/// A plan without steps. `verdict` is the decision that the rollout depends on.
pub(super) fn plan(snapshot: &Snapshot, record: Record, verdict: Verdict) -> Plan<IngestionStatus, Action> {
    let (workloads, has_failed) = (verdict.properties.workloads, verdict.outcome == "fail");
    let refusal = snapshot.obstacles().find(|it| matches!(it, Obstacle::LoginRefused(_)));
    Plan {
        apply: Vec::new(),
        steps: Vec::new(),
        restarts: Vec::new(),
        verdicts: Vec::new(),
        conditions: vec![
            ready(snapshot, &record),
            Condition::of("Converged", workloads == Workloads::Complete, "Applying", &verdict),
        ],
        status: status(snapshot, record),
        members: Vec::new(),
        schedule: None,
        // Each look takes several requests, so even a wait for Druid is not polled quickly.
        pace: match workloads {
            Workloads::Rolling if !has_failed => Pace::Watching,
            Workloads::Complete if snapshot.work.is_empty() && snapshot.settings.is_empty() => Pace::Still,
            _ => Pace::Settled,
        },
        evidence: Evidence {
            subject: if has_failed { Subject::FailedIngestion } else { Subject::Ingestion },
            invalid_spec: snapshot.wanted.as_ref().err().cloned(),
            inputs: Some(String::new()),
            force_redeploy_token: snapshot.resource.spec.force_redeploy_token.clone(),
            progress_deadline_seconds: snapshot
                .resource
                .spec
                .progress_deadline_seconds
                .unwrap_or(DEADLINE_SECONDS)
                .into(),
            builds: refusal.map_or(Builds::NotRead, |why| Builds::Refused(why.to_string())),
            workloads,
            verdict: Some(verdict),
            ..Evidence::default()
        },
        intent: false,
    }
}

/// Of the recorded task or supervisor, which goes on running while an edit is refused.
fn ready(snapshot: &Snapshot, record: &Record) -> Condition {
    let Some(submitted) = &record.submitted else {
        return Condition::new("Ready", Some(false), "NotSubmitted", "Druid has not taken the payload");
    };
    let (holds, reason, how) = match (submitted.reached, snapshot.at(&submitted.place).map(|it| it.map(|it| it.state)))
    {
        (Some(Milestone::DeclaredDone), _) => {
            return Condition::new("Ready", Some(true), "DeclaredDone", "A person has said that the task has run");
        }
        (Some(Milestone::Succeeded), _) => (true, "Succeeded", "has succeeded"),
        (Some(Milestone::Failed), _) => (false, "Failed", "has failed"),
        (_, Err(obstacle)) => return Condition::new("Ready", None, "DruidUnavailable", obstacle.to_string()),
        (_, Ok(None)) => (false, "Missing", "is not known to Druid"),
        (_, Ok(Some(State::Suspended))) => (false, "Suspended", "is suspended"),
        (_, Ok(Some(State::Failed))) => (false, "Unhealthy", "is unhealthy"),
        (Some(Milestone::Reading), Ok(Some(State::Reading | State::Taskless))) => (true, "Running", "is running"),
        (_, Ok(Some(_))) => (false, "InProgress", "is under way"),
    };
    Condition::new("Ready", Some(holds), reason, format!("The {} {how}", submitted.place))
}

/// The Go operator's fields follow the record, so that it would submit nothing again.
fn status(snapshot: &Snapshot, record: Record) -> IngestionStatus {
    let (mut status, wanted) = (snapshot.resource.status.clone().unwrap_or_default(), snapshot.wanted());
    if let Some(submitted) = record.submitted.as_ref().filter(|it| !it.digest.is_empty()) {
        let before = snapshot.record.submitted.as_ref();
        if before.is_none_or(|it| it.place != submitted.place || it.digest != submitted.digest) {
            let change = if before.is_none() { "Create" } else { "Update" };
            let news = Some(format!("DruidIngestionController{change}Success"));
            (status.type_, status.message, status.status) = (news.clone(), news, Some("True".into()));
            status.reason = Some(format!("Druid has the {}", submitted.place));
            status.last_update_time = jiff::Timestamp::from_second(snapshot.now).ok().map(Time);
        }
        status.task_id.clone_from(&submitted.place.id);
        if digest_of_copy(&status.payload).as_ref() != Some(&submitted.digest) {
            let copy = wanted.filter(|wanted| wanted.digest == submitted.digest).and_then(|wanted| wanted.copy());
            status.payload = copy.unwrap_or_else(|| format!("{WITHHELD}{}", submitted.digest));
        }
    }
    match (wanted.map(|wanted| wanted.setting(Setting::Rules)), &record.rules) {
        (Some(Some(rules)), Some(posted)) if !posted.held.is_empty() && posted.digest == exact_digest(rules) => {
            status.rules = rules.as_array().cloned();
        }
        (Some(None), None) => status.rules.iter_mut().for_each(Vec::clear),
        _ => {}
    }
    IngestionStatus { record: Some(record), ..status }
}
