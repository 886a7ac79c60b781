//! The status that a plan leads to.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::{Pace, Plan, Reading, Step, Summary};
use crate::{
    lifecycle::{
        self, Changes, Circumstances, Condition, DecisionStatus, Evidence, Phase, Status, WholeStatus, Workloads,
    },
    rules::{self, Verdict},
};

/// An apply or a step that did not work.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Failure {
    pub reason: &'static str,
    pub message: String,
    /// Kubernetes refused an object rendered from the spec, which makes the spec invalid.
    pub spec_rejected: bool,
}

/// How the pass's own writes have gone.
#[derive(Default)]
pub(crate) struct Writes {
    pub failure: Option<Failure>,
    /// The pass changed an object after observing it, so its evidence cannot complete a rollout.
    pub overtaken: bool,
    pub applied_digest: String,
    pub ready_pods_digest: String,
}

/// The resource's stored status, uid and generation, and how and when the pass read them.
#[derive(Clone, Copy)]
pub(crate) struct Stored<'a> {
    pub status: Option<&'a Status>,
    pub uid: Option<&'a str>,
    pub generation: Option<i64>,
    pub reading: Reading,
    pub now: Timestamp,
}

impl<S: WholeStatus, A> Plan<S, A> {
    fn changes(&self, writes: &Writes) -> Changes {
        match &writes.failure {
            Some(failure) if failure.spec_rejected => Changes::Rejected(failure.message.clone()),
            Some(failure) => Changes::Failing(failure.message.clone()),
            None if writes.overtaken || !self.steps.is_empty() => Changes::Pending,
            None => Changes::Applied,
        }
    }

    pub(crate) fn summary(&self, stored: Stored) -> Summary {
        let (generation, evidence) = (stored.generation.unwrap_or_default(), &self.evidence);
        let previous = stored.status.and_then(|status| status.deployment_lifecycle.as_ref());
        let best_case = Circumstances { reading: Reading::Live, changes: self.changes(&Writes::default()) };
        let next = lifecycle::advance(previous, generation, evidence, &best_case, stored.now).lifecycle;
        Summary {
            steps: self.steps.iter().map(Step::needs).collect(),
            awaits_builds: evidence.workloads == Workloads::Complete
                && evidence.invalid_spec.is_none()
                && evidence.drift.is_none()
                && self.steps.is_empty()
                && !stored.status.is_some_and(|status| status.succeeded(generation, evidence.inputs.as_deref()))
                && lifecycle::preview(previous, evidence).checks_build,
            would_succeed: match next.phase {
                Phase::Succeeded => next.moved_from(previous),
                _ => evidence.lasting_drift().is_some(),
            },
            ..Summary::default()
        }
    }

    pub(crate) fn next_status(&self, stored: Stored, writes: Writes) -> (S, [Verdict; 3]) {
        let (mut status, changes) = (self.status.clone(), self.changes(&writes));
        let shared = status.as_mut();
        let begins_restarts = shared.restarting;
        *shared = Status { takeover: shared.takeover.take(), ..stored.status.cloned().unwrap_or_default() };
        shared.applied_digest = Some(writes.applied_digest);
        shared.observed_pods = Some(writes.ready_pods_digest);
        shared.members.clone_from(&self.members);
        shared.schedule.clone_from(&self.schedule);

        let failure =
            writes.failure.map(|failure| Condition::new("Converged", Some(false), failure.reason, failure.message));
        let drift =
            self.evidence.lasting_drift().map(|how| Condition::new("Updated", Some(false), "SpecNotRunning", how));
        let overriding = || failure.iter().chain(&drift);
        let others = self.conditions.iter().filter(|it| overriding().all(|other| other.type_ != it.type_));
        for condition in others.chain(overriding()) {
            shared.set_condition(condition, stored.generation, stored.now);
        }
        let verdicts = advance(shared, stored, &self.evidence, changes);
        let is_over = self.evidence.workloads == Workloads::Complete
            && shared.succeeded(stored.generation.unwrap_or_default(), self.evidence.inputs.as_deref());
        shared.restarting = begins_restarts || shared.restarting && !is_over;
        status.follow_phase();
        (status, verdicts)
    }

    /// The plan's pace, or a quicker one: no watch reports a new build or a passed deadline.
    pub(crate) fn pace_at(&self, status: &Status) -> Pace {
        let phase = status.deployment_lifecycle.as_ref().map(|current| current.phase);
        match (phase, self.evidence.workloads, self.pace) {
            (Some(Phase::Succeeded), _, pace) => pace,
            (_, Workloads::Complete, _) if self.evidence.drift.is_some() => Pace::Watching,
            (_, Workloads::Complete, _) => Pace::Polling,
            (Some(Phase::Pending | Phase::InProgress), Workloads::Rolling, Pace::Still | Pace::Settled) => {
                Pace::Watching
            }
            (_, _, pace) => pace,
        }
    }
}

/// Whether a status only says how an open rollout is getting on. A new phase or reason is more than
/// that, and so is a condition that stops holding.
pub(crate) fn is_commentary(before: &Status, after: &Status) -> bool {
    let open = after.deployment_lifecycle.as_ref().is_some_and(|rollout| {
        !rollout.phase.is_end() && rollout.news_since(before.deployment_lifecycle.as_ref()).is_none()
    });
    let mut held = before.conditions.iter().filter(|condition| condition.status == "True");
    open && (&before.takeover, before.restarting) == (&after.takeover, after.restarting)
        && held.all(|old| after.conditions.iter().any(|new| new.type_ == old.type_ && new.status == old.status))
}

/// Advances the lifecycle and everything in the status that follows from it.
pub(crate) fn advance(status: &mut Status, stored: Stored, evidence: &Evidence, changes: Changes) -> [Verdict; 3] {
    let (Stored { generation, reading, now, .. }, previous) = (stored, status.deployment_lifecycle.as_ref());
    let circumstances = Circumstances { reading, changes };
    let next = lifecycle::advance(previous, generation.unwrap_or_default(), evidence, &circumstances, now);
    for condition in next.lifecycle.conditions() {
        status.set_condition(&condition, generation, now);
    }
    (status.observed_generation, status.observed_uid) = (generation, stored.uid.map(String::from));
    status.rules_digest = Some(rules::DIGEST.into());

    let decision = evidence.verdict.as_ref().map(DecisionStatus::from);
    status.decision =
        decision.map(|it| DecisionStatus { until: evidence.until.filter(|_| it.own_rule).map(Time), ..it });
    status.deployment_lifecycle = Some(next.lifecycle);
    next.verdicts
}
