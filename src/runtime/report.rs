//! Stores a cluster's status if it has changed, and tells of it.

use std::time::Duration;

use kube::{Resource, api::ObjectMeta, runtime::events::EventType};

use super::{Database, Error, Pass, Result, metrics::Meter, store::Store};
use crate::{
    lifecycle::{Condition, EXPIRING, Evidence, Phase, Status},
    pass::{
        Pace, Plan, Step,
        status::{Stored, Writes, is_commentary},
        takeover::{ANOTHER_OPERATOR, is_quarrel},
    },
    rules::Verdict,
};

pub(super) fn stored<'a>(pass: &Pass<'_>, meta: &'a ObjectMeta, status: Option<&'a Status>) -> Stored<'a> {
    Stored {
        status,
        uid: meta.uid.as_deref(),
        generation: meta.generation,
        reading: pass.reading,
        now: jiff::Timestamp::now(),
    }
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

impl<D: Database> Reporter<D> {
    /// Returns the pace, and how soon another pass has to store a status that was held back.
    pub(super) async fn publish(
        &mut self,
        pass: &Pass<'_>,
        resource: &D::Resource,
        plan: &Plan<D::Status, D::Action>,
        writes: Writes,
    ) -> Result<(Pace, Option<Duration>)> {
        let previous = D::status(resource);
        let (version, failing) = (resource.meta().resource_version.as_deref(), writes.failure.is_some());
        let (status, verdicts) = plan.next_status(stored(pass, resource.meta(), previous.map(AsRef::as_ref)), writes);

        let changed = previous.is_none_or(|old| {
            *old != status && !(is_quarrel(old.as_ref(), status.as_ref()) && D::records_the_same(old, &status))
        });
        let comments =
            |old: &D::Status| is_commentary(old.as_ref(), status.as_ref()) && D::records_the_same(old, &status);
        let may_wait = changed && !failing && previous.is_some_and(comments);
        let comment = || status.as_ref().decision.as_ref().map(|it| it.message.clone()).unwrap_or_default();
        let due_in = if may_wait { self.store.hold_back(comment()) } else { None };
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
        Ok((plan.pace_at(status.as_ref()), due_in))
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
        let failed = Condition::observation_failed(error.to_string());
        status.as_mut().set_condition(&failed, meta.generation, jiff::Timestamp::now());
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
            let Verdict { rule, outcome, reason, message, .. } = verdict;
            tracing::info!(rule, outcome, reason, "{message}");
        }
        self.logged = evidence.verdict.as_ref().map(|verdict| verdict.rule);

        if let Some(warning) = status.expiring().filter(|now| previous.and_then(Status::expiring) != Some(now)) {
            pass.event(EventType::Warning, EXPIRING, warning).await;
        }
        if let Some(verdict) = &evidence.verdict
            && status.is_contested()
            && !previous.is_some_and(Status::is_contested)
        {
            pass.event(EventType::Warning, ANOTHER_OPERATOR, &verdict.message).await;
        }
        if let Some(current) = &status.deployment_lifecycle
            && let Some((event, note)) = current.news_since(before)
        {
            let type_ = if current.phase == Phase::Failed { EventType::Warning } else { EventType::Normal };
            let (initial, rest) = D::NAME.split_at(1);
            pass.event(type_, &format!("{}{rest}{event}", initial.to_uppercase()), &note).await;
        }
    }
}
