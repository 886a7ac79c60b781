//! Keeps a pass from working against a Go operator that may still run.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};

use super::{Pace, Plan};
use crate::{
    lifecycle::{Condition, Status, Takeover},
    objects::{Children, PAUSED, is_set},
    rules::runtime::parameters::{STAND_BACK, TAKEOVER_TRIAL},
    rules::runtime::takeover::{self, Decision, GoOperator, LastWrite, Outcome, Trial},
};

/// The reason of the condition and of the event that say that two operators run.
pub(crate) const ANOTHER_OPERATOR: &str = "AnotherOperator";

/// How far one pass may go.
pub(crate) struct Standing {
    decision: Decision,
    /// The next `status.takeover`.
    record: Option<Takeover>,
}

impl Standing {
    pub(crate) fn of(resource: &ObjectMeta, status: Option<&Status>, children: &Children, now: Timestamp) -> Self {
        let now = now.as_second();
        let time = |second| Time(Timestamp::from_second(second).unwrap_or_default());
        let is_within =
            |since: &Time, span: std::time::Duration| now - since.0.as_second() < span.as_secs().cast_signed();
        let stored = status.and_then(|status| status.takeover.clone());

        // Both times are the API server's, so no clock has to agree with another.
        let is_news = |seen: &Time| stored.as_ref().is_none_or(|stored| *seen > stored.last_write);
        let noticed = children.go_operator_write().map(time).filter(is_news).map(|last_write| Takeover {
            // An old write is no sign that it still runs, as after a way back or under an earlier release.
            contested: stored.as_ref().is_some_and(|stored| stored.contested)
                || status.is_some_and(|status| status.observed_generation > Some(0))
                    && is_within(&last_write, STAND_BACK),
            last_write,
            noticed: time(now),
            tried: None,
        });
        let mut record = noticed.or(stored);
        let facts = takeover::Facts {
            go_operator: match &record {
                None => GoOperator::Absent,
                Some(record) if record.contested => GoOperator::Returned,
                Some(_) => GoOperator::Earlier,
            },
            paused: is_set(resource, PAUSED).into(),
            last_write: match record.as_ref().is_some_and(|record| is_within(&record.noticed, STAND_BACK)) {
                true => LastWrite::Recent,
                false => LastWrite::Old,
            },
            trial: match record.as_ref().and_then(|record| record.tried.as_ref()) {
                None => Trial::NotBegun,
                Some(since) if is_within(since, TAKEOVER_TRIAL) => Trial::Running,
                Some(_) => Trial::Over,
            },
        };
        let decision = takeover::decide(&facts);
        match (&decision.outcome, &mut record) {
            (Outcome::Adopt | Outcome::Retry, Some(record)) => drop(record.tried.get_or_insert(time(now))),
            (Outcome::Manage, Some(record)) => record.contested = false,
            _ => {}
        }
        Self { decision, record }
    }

    /// Whether a disruptive step would be held back, so that nothing must be fenced for one.
    pub(crate) fn restrains(&self) -> bool {
        !matches!(self.decision.outcome, Outcome::Manage)
    }

    /// Takes from the plan what the pass may not do, and has the status say why.
    pub(crate) fn restrain<S: AsMut<Status>, A>(self, plan: &mut Plan<S, A>) {
        let Decision { outcome, verdict } = self.decision;
        let (contested, steps) = (self.record.as_ref().is_some_and(|record| record.contested), plan.steps.len());
        // A refused spec has had nothing applied, so a Go operator has had nothing to write back.
        let is_untried = plan.evidence.invalid_spec.is_some() && matches!(outcome, Outcome::Adopt | Outcome::Retry);
        plan.status.as_mut().takeover =
            self.record.map(|it| if is_untried { Takeover { tried: None, ..it } } else { it });
        match outcome {
            Outcome::Manage => return,
            Outcome::Adopt => plan.steps.retain(|step| !step.is_disruptive()),
            Outcome::Retry | Outcome::Hold(_) => plan.steps.retain(|step| step.needs().ends_outage),
        }
        match outcome {
            Outcome::Adopt if plan.steps.len() == steps => return,
            Outcome::Hold(_) => plan.apply.clear(),
            _ => {}
        }
        let reason = if contested { ANOTHER_OPERATOR } else { "TakingOver" };
        plan.conditions.retain(|condition| condition.type_ != "Converged");
        plan.conditions.push(Condition::of("Converged", false, reason, &verdict));
        (plan.pace, plan.evidence.workloads) = (Pace::Watching, verdict.properties.workloads);
        plan.evidence.verdict = Some(verdict.clone());
        plan.verdicts = vec![verdict];
    }
}

/// Whether storing `after` would only undo what the Go operator has done to the status, and set it off again.
pub(crate) fn is_quarrel(before: &Status, after: &Status) -> bool {
    after.is_contested()
        && (&before.takeover, before.observed_generation) == (&after.takeover, after.observed_generation)
        && before.deployment_lifecycle.as_ref().map(|it| it.phase)
            == after.deployment_lifecycle.as_ref().map(|it| it.phase)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::objects::Meta;

    /// A cluster with one object, over passes that each store their status.
    #[derive(Default)]
    struct Cluster {
        resource: ObjectMeta,
        status: Option<Status>,
        go_write: Option<i64>,
    }

    impl Cluster {
        fn pass(&mut self, second: i64) -> &'static str {
            let others = vec![Arc::new(Meta { go_operator: self.go_write, ..Meta::default() })];
            let (children, now) = (Children { others, ..Children::default() }, Timestamp::from_second(second).unwrap());
            let Standing { decision, record } = Standing::of(&self.resource, self.status.as_ref(), &children, now);
            self.status = Some(Status { observed_generation: Some(1), takeover: record, ..Status::default() });
            self.go_write.take_if(|_| !matches!(decision.outcome, Outcome::Hold(_)));
            decision.verdict.reason.unwrap_or(decision.verdict.outcome)
        }
    }

    const TRIAL: i64 = TAKEOVER_TRIAL.as_secs().cast_signed();
    const BACK: i64 = STAND_BACK.as_secs().cast_signed();

    #[test]
    fn a_go_operator_that_writes_back_is_left_alone_until_a_trial_shows_that_it_has_stopped() {
        let mut cluster = Cluster { go_write: Some(99), ..Cluster::default() };
        assert_eq!([cluster.pass(100), cluster.pass(101)], ["adopt"; 2]);
        cluster.go_write = Some(102);
        assert_eq!([cluster.pass(102), cluster.pass(101 + BACK)], [ANOTHER_OPERATOR; 2]);
        assert_eq!(cluster.pass(102 + BACK), "retry");
        cluster.go_write = Some(103 + BACK);
        assert_eq!(cluster.pass(103 + BACK), ANOTHER_OPERATOR);

        // However long the operator was away, only a trial ends it.
        assert_eq!([cluster.pass(100_000), cluster.pass(99_999 + TRIAL)], ["retry"; 2]);
        assert_eq!(cluster.pass(100_000 + TRIAL), "manage");
        assert!(!cluster.status.unwrap().is_contested());
    }

    #[test]
    fn a_pause_holds_a_takeover_that_has_not_begun_and_its_trial_starts_afterwards() {
        let mut cluster = Cluster { go_write: Some(99), ..Cluster::default() };
        cluster.resource.annotations = Some([(PAUSED.into(), "true".into())].into());
        assert_eq!([cluster.pass(100), cluster.pass(1000)], ["Paused"; 2]);
        cluster.resource.annotations = None;
        assert_eq!([cluster.pass(2000), cluster.pass(2000 + TRIAL)], ["adopt", "manage"]);
    }

    #[test]
    fn a_cluster_that_no_go_operator_has_touched_has_no_record_until_one_does() {
        let mut cluster = Cluster::default();
        assert_eq!(cluster.pass(100), "manage");
        assert_eq!(cluster.status.as_ref().unwrap().takeover, None);
        cluster.go_write = Some(101);
        assert_eq!(cluster.pass(101), ANOTHER_OPERATOR);
    }
}
