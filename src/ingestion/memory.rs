//! What became of the operator's own calls. Losing it costs a wait or one more post of a setting.

use std::{collections::BTreeMap, time::Duration};

use serde_json::Value;

use super::{
    api::Kind,
    json::exact_digest,
    snapshot::{Setting, Snapshot},
    step::Action,
};
use crate::rules::ingestion::parameters::{LANDS_WITHIN, RETRY_REFUSED_AFTER};

/// How a call ended.
#[derive(Clone, Debug)]
pub(crate) enum Ending {
    /// With Druid's reply. For a posted setting, that is what Druid then showed.
    Done(Option<Value>),
    /// Druid will not take this value.
    Refused(String),
    /// It has had no effect, and may work the next time.
    NotTaken(String),
    /// It may have had an effect, or have one later.
    Unanswered(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Memory {
    has_looked: bool,
    pub(super) doubt: Option<Doubt>,
    /// Since when Druid has not listed the recorded supervisor.
    pub(super) missing_since: Option<i64>,
    /// By setting. The payload's has none.
    refusals: BTreeMap<Option<Setting>, Refusal>,
    /// The digests of what was last posted, and of what Druid made of it. It adds, drops and respells fields.
    pub(super) posted: BTreeMap<Setting, (String, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Doubt {
    since: i64,
    of_submission: bool,
    pub why: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Refusal {
    digest: String,
    since: i64,
    why: String,
}

pub(super) fn has_passed(duration: Duration, since: i64, now: i64) -> bool {
    now.saturating_sub(since) > duration.as_secs().cast_signed()
}

impl Memory {
    /// Brings itself up to date with what a pass has read, and gives that pass a copy.
    pub(crate) fn recall(&mut self, snapshot: &mut Snapshot) {
        let (record, now) = (&snapshot.record, snapshot.now);
        if !std::mem::replace(&mut self.has_looked, true) {
            let (of_submission, why) = (record.attempt.is_some(), "the operator was restarted during it");
            self.doubt = record.called_at.map(|since| Doubt { since, of_submission, why: why.into() });
        }
        self.doubt.take_if(|it| has_passed(LANDS_WITHIN, it.since, now) || it.of_submission && snapshot.has_landed());
        self.refusals.retain(|_, refusal| !has_passed(RETRY_REFUSED_AFTER, refusal.since, now));
        let supervisor = record.submitted.as_ref().filter(|it| it.place.kind == Kind::Supervisor);
        let is_missing = supervisor.is_some_and(|it| snapshot.at(&it.place) == Ok(None));
        self.missing_since = is_missing.then(|| self.missing_since.unwrap_or(now));
        snapshot.memory = self.clone();
    }

    /// `began` is when the call was decided on.
    pub(crate) fn note(&mut self, action: &Action, ending: &Ending, began: i64) {
        let subject = match action {
            Action::Submit(_, submission, _) => Some((None, submission.stamp.clone().unwrap_or_default())),
            Action::Post(_, setting, value) => Some((Some(*setting), exact_digest(value))),
            Action::Remove(_, setting) => Some((Some(*setting), String::new())),
            _ => None,
        };
        if let Some((Some(setting), _)) = &subject {
            self.posted.remove(setting);
        }
        match (ending, subject) {
            (Ending::Done(Some(held)), Some((Some(setting), digest))) if !digest.is_empty() => {
                self.posted.insert(setting, (digest, exact_digest(held)));
            }
            (Ending::Refused(why), Some((part, digest))) => {
                self.refusals.insert(part, Refusal { digest, since: began, why: why.clone() });
            }
            (Ending::Unanswered(why), _) => {
                let of_submission = matches!(action, Action::Submit(..));
                self.doubt = Some(Doubt { since: began, of_submission, why: why.clone() });
            }
            _ => {}
        }
    }

    pub(super) fn refusal(&self, part: Option<Setting>, digest: &str) -> Option<&str> {
        self.refusals.get(&part).filter(|it| it.digest == digest).map(|it| it.why.as_str())
    }

    /// Moves every time in it to `then`, for a model whose clock stands still.
    #[cfg(test)]
    pub(crate) fn backdate(&mut self, then: i64) {
        let doubt = self.doubt.iter_mut().map(|it| &mut it.since);
        doubt.chain(&mut self.missing_since).for_each(|since| *since = then);
    }
}
