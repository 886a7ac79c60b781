//! One step of the lifecycle: the recorded rollout and one pass's evidence in, the next record out.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::{
    Builds, Evidence, Lifecycle, PastRollout, Phase, Subject, Trigger, Workloads, rollout::Clock, status::clip,
    trigger, verification,
};
use crate::{
    pass::Reading,
    rules::{
        self, Verdict,
        lifecycle::{
            phase::{self, Outcome},
            verification::{self as builds, Settled},
        },
    },
    text::digest,
};

const HISTORY: usize = 10;
/// The reason of a success whose spec opted out of the check of builds.
pub(crate) const UNVERIFIED: &str = "BuildUnverified";

/// What the loop knows of a pass, beside the database's evidence.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Circumstances {
    pub reading: Reading,
    pub changes: Changes,
}

/// How the operator's own writes stand.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Changes {
    Applied,
    /// The pass wrote after it had observed, or has steps left to take.
    Pending,
    Failing(String),
    /// Kubernetes refuses an object rendered from the spec.
    Rejected(String),
}

#[derive(Debug)]
pub(crate) struct Advance {
    pub lifecycle: Lifecycle,
    /// The trigger, verification and phase decisions.
    pub verdicts: [Verdict; 3],
}

/// How a spec would be treated if it were applied now.
#[derive(Debug)]
pub(crate) struct Preview {
    pub trigger: Trigger,
    pub verdict: Verdict,
    pub checks_build: bool,
}

pub(crate) fn preview(previous: Option<&Lifecycle>, evidence: &Evidence) -> Preview {
    let mut next = successor(previous.filter(|previous| previous.rollout > 0));
    let (trigger, verdict) = trigger::classify(&next, evidence);
    next.trigger = trigger;
    let check = verification::check(&next, evidence, Settled::Briefly);
    Preview { trigger, verdict, checks_build: !matches!(check.outcome, builds::Outcome::NotRequired) }
}

/// Pure, and the only place where a phase changes. It returns `previous` unchanged when nothing
/// has happened, however much time has passed short of a deadline.
pub(crate) fn advance(
    previous: Option<&Lifecycle>,
    generation: i64,
    evidence: &Evidence,
    circumstances: &Circumstances,
    now: Timestamp,
) -> Advance {
    // The API server keeps whole seconds, and a record must equal itself once it has been stored.
    let second = now.as_second();
    let time = Time(Timestamp::from_second(second).unwrap_or(now));

    let previous = previous.filter(|previous| previous.rollout > 0);
    let same = previous.filter(|previous| previous.describes(generation, evidence.inputs.as_deref()));
    let mut next = same.cloned().unwrap_or_else(|| begin(previous, generation, evidence, &time));
    let mut clock = next.clock.take().unwrap_or_else(|| Clock::start(second));
    if same.is_some() {
        clock.tick(evidence, second);
    }

    let (trigger, classified) = trigger::classify(&next, evidence);
    next.trigger = trigger;
    let check = verification::check(&next, evidence, clock.settled(evidence, second));
    let deadline = clock.deadline(evidence, second);
    let decision = phase::decide(&facts(previous, same.is_some(), evidence, circumstances, &check, deadline));
    next.clock = Some(clock);
    note_evidence(&mut next, evidence);

    let phase = match decision.outcome {
        Outcome::Keep => None,
        Outcome::Pending(_) => Some(Phase::Pending),
        Outcome::InProgress(_) => Some(Phase::InProgress),
        Outcome::Succeeded(_) => Some(Phase::Succeeded),
        Outcome::Failed(_) => Some(Phase::Failed),
    };
    if let Some(phase) = phase {
        enter(&mut next, phase, &decision.verdict, time);
    }
    let is_dead_end = |cause: &Verdict| cause.properties.needs_new_spec == rules::properties::NeedsNewSpec::Yes;
    next.needs_new_spec =
        next.phase == Phase::InProgress && evidence.verdict.iter().chain([&decision.verdict]).any(is_dead_end);
    if phase == Some(Phase::Succeeded) {
        next.verified = matches!(check.outcome, builds::Outcome::Verified);
        next.last_successful_image = Some(evidence.image.clone());
        next.last_successful_image_inputs_hash = Some(evidence.images.clone());
        next.last_successful_force_redeploy_token = evidence.token().map(String::from);
        next.clock = None;
    }

    // The tables are proved never to leave Succeeded. Its record is as final as its phase.
    let finished = same.filter(|same| same.phase == Phase::Succeeded);
    Advance { lifecycle: finished.cloned().unwrap_or(next), verdicts: [classified, check.verdict, decision.verdict] }
}

fn begin(previous: Option<&Lifecycle>, generation: i64, evidence: &Evidence, time: &Time) -> Lifecycle {
    let next = successor(previous);
    let inputs = evidence.inputs.as_deref().unwrap_or_default();
    Lifecycle {
        revision: digest(format!("{} {generation} {} {inputs}", next.rollout, evidence.images)),
        observed_generation: generation,
        started_at: Some(time.clone()),
        ..next
    }
}

/// What one rollout hands to the next.
fn successor(previous: Option<&Lifecycle>) -> Lifecycle {
    let Some(previous) = previous else {
        return Lifecycle { rollout: 1, ..Lifecycle::default() };
    };
    let was_due = previous.trigger != Trigger::SpecChange || previous.inherits_build_check;
    let was_checked =
        previous.phase == Phase::Succeeded && previous.total_pods > 0 && previous.reason_code != UNVERIFIED;
    let past = std::iter::once(PastRollout::from(previous)).chain(previous.history.iter().cloned());
    Lifecycle {
        rollout: previous.rollout.saturating_add(1),
        inherits_build_check: was_due && !was_checked,
        last_successful_image: previous.last_successful_image.clone(),
        last_successful_image_inputs_hash: previous.last_successful_image_inputs_hash.clone(),
        last_successful_force_redeploy_token: previous.last_successful_force_redeploy_token.clone(),
        history: past.take(HISTORY).collect(),
        ..Lifecycle::default()
    }
}

fn note_evidence(next: &mut Lifecycle, evidence: &Evidence) {
    if next.inputs.is_none() {
        next.inputs.clone_from(&evidence.inputs);
    }
    next.image = clip(&evidence.image).into();
    next.expected_build_revision = evidence.expectation().map(|expected| clip(expected).into());
    next.updated_pods = evidence.updated_pods.into();
    next.total_pods = evidence.total_pods.into();
    next.progress = format!("{}/{}", evidence.updated_pods, evidence.total_pods);
    match &evidence.builds {
        Builds::Read(pods) => next.observed_build_revisions = verification::observed(pods),
        // A success must not show builds that an earlier pass read from other pods.
        _ => next.observed_build_revisions.clear(),
    }
}

fn enter(next: &mut Lifecycle, phase: Phase, verdict: &Verdict, time: Time) {
    if phase.is_end() && phase != next.phase {
        next.completed_at = Some(time);
    }
    next.phase = phase;
    next.reason = clip(&verdict.message).into();
    next.reason_code = verdict.reason.unwrap_or(verdict.outcome).into();
    next.help = verdict.help.map(String::from);
    next.rule = verdict.rule.into();
    next.rules_digest = rules::DIGEST.into();
}

fn facts(
    previous: Option<&Lifecycle>,
    same: bool,
    evidence: &Evidence,
    circumstances: &Circumstances,
    check: &builds::Decision,
    deadline: phase::Deadline,
) -> phase::Facts {
    let (changes, failure) = match &circumstances.changes {
        Changes::Applied => (phase::Changes::Applied, None),
        Changes::Pending => (phase::Changes::Pending, None),
        Changes::Failing(why) | Changes::Rejected(why) => (phase::Changes::Failing, Some(why)),
    };
    let invalid = evidence.invalid_spec.is_some() || matches!(circumstances.changes, Changes::Rejected(_));
    let (login, refusal) = match &evidence.builds {
        Builds::Refused(which) => (phase::Login::Refused, which.clone()),
        _ => (phase::Login::NotRefused, String::new()),
    };
    phase::Facts {
        rollout: if same { phase::Rollout::Same } else { phase::Rollout::New },
        phase: match previous.map(|previous| previous.phase) {
            None => phase::Phase::None,
            Some(Phase::Pending) => phase::Phase::Pending,
            Some(Phase::InProgress) => phase::Phase::InProgress,
            Some(Phase::Succeeded) => phase::Phase::Succeeded,
            Some(Phase::Failed) => phase::Phase::Failed,
        },
        spec: if invalid { phase::Spec::Invalid } else { phase::Spec::Valid },
        inputs: if evidence.inputs.is_some() { phase::Inputs::Read } else { phase::Inputs::Unreadable },
        workloads: match evidence.workloads {
            Workloads::Rolling => phase::Workloads::Rolling,
            Workloads::Held => phase::Workloads::Held,
            Workloads::Complete => phase::Workloads::Complete,
        },
        changes,
        reading: match circumstances.reading {
            Reading::Cached => phase::Reading::Cached,
            Reading::Live => phase::Reading::Live,
        },
        login,
        drift: if evidence.lasting_drift().is_some() { phase::Drift::Found } else { phase::Drift::None },
        difference: evidence.drift.clone().unwrap_or_default(),
        opted_out: evidence.skips_build_check.into(),
        subject: match evidence.subject {
            Subject::Pods => phase::Subject::Pods,
            Subject::Ingestion => phase::Subject::Ingestion,
            Subject::FailedIngestion => phase::Subject::FailedIngestion,
        },
        verification: (&check.outcome).into(),
        deadline,
        problem: evidence.invalid_spec.as_ref().or(failure).cloned().unwrap_or_default(),
        progress: evidence
            .verdict
            .as_ref()
            .map_or_else(|| "Waiting for the workloads to roll out".into(), |verdict| verdict.message.clone()),
        builds: check.verdict.message.clone(),
        refusal,
        seconds: evidence.progress_deadline_seconds.to_string(),
    }
}
