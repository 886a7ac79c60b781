//! Measures the time since a rollout last made progress.
//!
//! Progress is a new best, not any change for the better. Otherwise a pod that crashes and turns
//! ready again, or lag that wobbles, would put the deadline off for ever.

use super::{
    Evidence, Workloads,
    rollout::{Clock, LagMark},
};
use crate::rules::lifecycle::{parameters::SETTLE_AFTER, phase::Deadline, verification::Settled};

/// Each lag sample may cost a status write, so one deadline takes only this many.
const LAG_SAMPLES: i64 = 10;

impl Clock {
    /// Takes no marks: the pass that begins a rollout may still count the pods of the one before.
    pub(super) fn start(now: i64) -> Self {
        Self { since: now, ..Self::default() }
    }

    pub(super) fn tick(&mut self, evidence: &Evidence, now: i64) {
        if evidence.workloads == Workloads::Held {
            self.stopped_at.get_or_insert(now);
        } else if let Some(stopped) = self.stopped_at.take() {
            self.since = self.since.saturating_add(now.saturating_sub(stopped));
        }
        let pods = self.mark_pods(evidence);
        if pods {
            // The next pod's catching up is measured by itself.
            self.lag = None;
        }
        if pods || self.mark_lag(evidence, now) {
            self.since = self.stopped_at.unwrap_or(now);
        }
        self.since = self.since.max(evidence.stopping_until.unwrap_or(i64::MIN));
    }

    /// An autoscaler can put either count's best out of reach, but not both at once.
    fn mark_pods(&mut self, evidence: &Evidence) -> bool {
        if evidence.workloads == Workloads::Complete {
            return !std::mem::replace(&mut self.completed, true);
        }
        let updated = i64::from(evidence.updated_pods);
        let left = i64::from(evidence.total_pods) - updated;
        // Until a workload's controller has seen the new template, all pods can look updated.
        // No later count could beat that mark.
        if left <= 0 {
            return false;
        }
        let best = updated > self.most_updated || self.fewest_left.is_some_and(|fewest| left < fewest);
        self.most_updated = self.most_updated.max(updated);
        self.fewest_left = Some(self.fewest_left.map_or(left, |fewest| fewest.min(left)));
        best
    }

    fn mark_lag(&mut self, evidence: &Evidence, now: i64) -> bool {
        let Some(behind) = evidence.lag.map(|lag| i64::try_from(lag).unwrap_or(i64::MAX)) else {
            return false;
        };
        let mark = |falling| Some(LagMark { behind, falling, at: now });
        let due = |last: &LagMark| now.saturating_sub(last.at) > evidence.progress_deadline_seconds / LAG_SAMPLES;
        match &self.lag {
            None if behind > 0 => self.lag = mark(false),
            Some(last) if due(last) && behind < last.behind => {
                self.lag = mark(true);
                return true;
            }
            Some(last) if due(last) && behind > last.behind && !last.falling => self.lag = mark(false),
            _ => {}
        }
        false
    }

    /// Seconds without progress, not counting the time held.
    pub(crate) fn idle(&self, now: i64) -> i64 {
        self.stopped_at.unwrap_or(now).saturating_sub(self.since).max(0)
    }

    pub(super) fn deadline(&self, evidence: &Evidence, now: i64) -> Deadline {
        match self.stopped_at {
            Some(_) => Deadline::Stopped,
            None if self.idle(now) > evidence.progress_deadline_seconds => Deadline::Passed,
            None => Deadline::Running,
        }
    }

    pub(super) fn settled(&self, evidence: &Evidence, now: i64) -> Settled {
        if self.idle(now) > SETTLE_AFTER.as_secs().cast_signed().min(evidence.progress_deadline_seconds) {
            Settled::Long
        } else {
            Settled::Briefly
        }
    }
}
