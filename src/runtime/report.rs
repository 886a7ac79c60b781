//! Turns a plan into the resource's status, and stores it if it has changed.

use std::time::Duration;

use kube::{Resource, runtime::events::EventType};

use super::{Database, Error, Pace, Pass, Plan, Reading, Result, Step, metrics::Meter, store::Store};
use crate::{
    lifecycle::{self, Changes, Circumstances, Evidence, Finding, Lifecycle, Phase, Status, Workloads},
    rules::{self, Verdict},
};

/// An apply or a step that did not work.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Failure {
    pub reason: &'static str,
    pub message: String,
    /// Kubernetes refused an object rendered from the spec, which makes the spec invalid.
    pub spec_rejected: bool,
}

impl Failure {
    pub(super) fn of_apply(error: &Error) -> Self {
        Self {
            reason: "ApplyFailed",
            message: error.to_string(),
            spec_rejected: matches!(error, Error::Rejected { .. }),
        }
    }
}

/// What the loop adds to a plan's own findings.
#[derive(Default)]
pub(super) struct Report {
    pub failure: Option<Failure>,
    /// The pass changed an object after observing it, so its evidence cannot complete a rollout.
    pub overtaken: bool,
    pub applied_digest: String,
}

impl Report {
    fn changes<D: Database>(&self, plan: &Plan<D>) -> Changes {
        match &self.failure {
            Some(failure) if failure.spec_rejected => Changes::Rejected(failure.message.clone()),
            Some(failure) => Changes::Failing(failure.message.clone()),
            None if self.overtaken || !plan.steps.is_empty() => Changes::Pending,
            None => Changes::Applied,
        }
    }
}

fn recorded<D: Database>(resource: &D::Resource) -> Option<&Lifecycle> {
    D::status(resource)?.as_ref().deployment_lifecycle.as_ref()
}

/// Whether an open rollout has nothing left to do but check its builds.
pub(super) fn awaits_builds<D: Database>(resource: &D::Resource, plan: &Plan<D>) -> bool {
    let (generation, evidence) = (resource.meta().generation.unwrap_or_default(), &plan.evidence);
    evidence.workloads == Workloads::Complete
        && evidence.invalid_spec.is_none()
        && plan.steps.is_empty()
        && !D::status(resource).is_some_and(|status| status.as_ref().succeeded(generation, evidence.inputs.as_deref()))
        && lifecycle::preview(recorded::<D>(resource), evidence).checks_build
}

/// Whether this plan would announce a new success, had it come from a live read and found nothing to apply.
pub(super) fn would_succeed<D: Database>(resource: &D::Resource, plan: &Plan<D>) -> bool {
    let previous = recorded::<D>(resource);
    let best_case = Circumstances { reading: Reading::Live, changes: Report::default().changes(plan) };
    let generation = resource.meta().generation.unwrap_or_default();
    let next = lifecycle::advance(previous, generation, &plan.evidence, &best_case, jiff::Timestamp::now()).lifecycle;
    next.phase == Phase::Succeeded && next.moved_from(previous)
}

/// Tells the status, the metrics, the log and the events of one cluster.
pub(super) struct Reporter<D: Database> {
    pub store: Store<D>,
    meter: Meter,
    /// The deciding rule that was logged last.
    logged: Option<&'static str>,
}

impl<D: Database> Default for Reporter<D> {
    fn default() -> Self {
        Self { store: Store::default(), meter: Meter::default(), logged: None }
    }
}

pub(super) struct Published {
    /// The plan's pace, or a quicker one if the rollout needs it.
    pub pace: Pace,
    /// The status was held back, and another pass has to store it this soon.
    pub due_in: Option<Duration>,
}

impl<D: Database> Reporter<D> {
    pub(super) async fn publish(
        &mut self,
        pass: &Pass<'_>,
        resource: &D::Resource,
        plan: &Plan<D>,
        report: Report,
    ) -> Result<Published> {
        let previous = D::status(resource);
        let (version, failing) = (resource.meta().resource_version.as_deref(), report.failure.is_some());
        let (status, verdicts) = next_status(pass, resource, plan, report);

        let changed = previous != Some(&status);
        let may_wait = changed && !failing && previous.is_some_and(|previous| is_commentary::<D>(previous, &status));
        let due_in = if may_wait { self.store.hold_back() } else { None };
        if !changed {
            self.store.mark_current();
        }
        if changed && due_in.is_none() {
            self.store.write(pass, version, &status).await?;
        } else if plan.steps.iter().any(Step::needs_live_read) {
            // Asking the database takes time, in which somebody may have paused or edited the resource.
            self.store.confirm(pass, version).await?;
        }
        let verdicts: Vec<_> = plan.verdicts.iter().chain(&verdicts).collect();
        self.announce(pass, previous.map(AsRef::as_ref), status.as_ref(), &plan.evidence, &verdicts).await;

        // No watch reports a new build or a passed deadline.
        let phase = status.as_ref().deployment_lifecycle.as_ref().map(|current| current.phase);
        let pace = match (phase, plan.evidence.workloads, plan.pace) {
            (Some(Phase::Succeeded), _, pace) => pace,
            (_, Workloads::Complete, _) => Pace::Polling,
            (Some(Phase::Pending | Phase::InProgress), Workloads::Rolling, Pace::Still | Pace::Settled) => {
                Pace::Watching
            }
            (_, _, pace) => pace,
        };
        Ok(Published { pace, due_in })
    }

    /// Says why a pass has nothing else to say. The rest of the status stays as it was last known.
    pub(super) async fn cannot_observe(
        &mut self,
        pass: &Pass<'_>,
        resource: &D::Resource,
        error: &Error,
    ) -> Result<()> {
        let (previous, meta) = (D::status(resource), resource.meta());
        let mut status = previous.cloned().unwrap_or_default();
        status.as_mut().set_condition(&Finding::observation_failed(error.to_string()), meta.generation);
        if previous == Some(&status) {
            return Ok(());
        }
        self.store.write(pass, meta.resource_version.as_deref(), &status).await
    }

    /// Runs after the store, so that nothing tells of a phase that a conflict has undone, or of one twice.
    pub(super) async fn announce(
        &mut self,
        pass: &Pass<'_>,
        previous: Option<&Status>,
        status: &Status,
        evidence: &Evidence,
        verdicts: &[&Verdict],
    ) {
        let before = previous.and_then(|previous| previous.deployment_lifecycle.as_ref());
        self.meter.record((D::NAME, pass.namespace, pass.name), before, status, evidence, verdicts);

        let known = self.logged.or_else(|| Some(previous?.decision.as_ref()?.rule.as_str()));
        if let Some(verdict) = evidence.verdict.as_ref().filter(|verdict| known != Some(verdict.rule)) {
            tracing::info!(
                rule = verdict.rule,
                outcome = verdict.outcome,
                reason = verdict.reason,
                "{}",
                verdict.message
            );
        }
        self.logged = evidence.verdict.as_ref().map(|verdict| verdict.rule);

        if let Some(current) = &status.deployment_lifecycle
            && let Some((event, note)) = current.news_since(before)
        {
            let type_ = if current.phase == Phase::Failed { EventType::Warning } else { EventType::Normal };
            let (initial, rest) = D::NAME.split_at(1);
            pass.event(type_, &format!("{}{rest}{event}", initial.to_uppercase()), &note).await;
        }
    }
}

fn next_status<D: Database>(
    pass: &Pass<'_>,
    resource: &D::Resource,
    plan: &Plan<D>,
    report: Report,
) -> (D::Status, [Verdict; 3]) {
    let generation = resource.meta().generation;
    let changes = report.changes(plan);
    let mut status = plan.status.clone();
    let shared = status.as_mut();
    *shared = D::status(resource).map(|previous| previous.as_ref().clone()).unwrap_or_default();
    shared.applied_digest = Some(report.applied_digest);
    shared.members.clone_from(&plan.members);

    let failure = report.failure.map(|failure| Finding::new("Converged", Some(false), failure.reason, failure.message));
    let findings = plan
        .conditions
        .iter()
        .filter(|finding| failure.as_ref().is_none_or(|failure| failure.condition != finding.condition));
    for finding in findings.chain(&failure) {
        shared.set_condition(finding, generation);
    }
    let verdicts = move_on(pass, shared, generation, &plan.evidence, changes);
    (status, verdicts)
}

/// Whether a status only says how an open rollout is getting on. A new phase or reason, a condition that
/// stops holding, and whatever a later pass relies on are more than that.
fn is_commentary<D: Database>(stored: &D::Status, next: &D::Status) -> bool {
    let (before, after) = (stored.as_ref(), next.as_ref());
    let open = after.deployment_lifecycle.as_ref().is_some_and(|rollout| {
        !rollout.phase.is_end() && rollout.news_since(before.deployment_lifecycle.as_ref()).is_none()
    });
    let mut held = before.conditions.iter().filter(|condition| condition.status == "True");
    let still_hold =
        held.all(|old| after.conditions.iter().any(|new| new.type_ == old.type_ && new.status == old.status));
    open && still_hold && D::records_the_same(stored, next)
}

/// Advances the lifecycle and everything in the status that follows from it.
pub(super) fn move_on(
    pass: &Pass<'_>,
    status: &mut Status,
    generation: Option<i64>,
    evidence: &Evidence,
    changes: Changes,
) -> [Verdict; 3] {
    let next = lifecycle::advance(
        status.deployment_lifecycle.as_ref(),
        generation.unwrap_or_default(),
        evidence,
        &Circumstances { reading: pass.reading, changes },
        jiff::Timestamp::now(),
    );
    for finding in next.lifecycle.conditions() {
        status.set_condition(&finding, generation);
    }
    status.observed_generation = generation;
    status.rules_digest = Some(rules::DIGEST.into());
    status.decision = evidence.verdict.as_ref().map(Into::into);
    status.deployment_lifecycle = Some(next.lifecycle);
    next.verdicts
}
