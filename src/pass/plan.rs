//! What the tables want of a pass.

use crate::{
    lifecycle::{Condition, Evidence, MemberStatus, Schedule},
    objects::Manifest,
    rules::{
        Verdict,
        properties::{Disruptive, EndsOutage, LiveRead},
        runtime::agenda::Work,
    },
};

/// What the tables made of a snapshot.
pub(crate) struct Plan<Status, Action> {
    /// Objects to create or keep as rendered. Applying them restarts nothing.
    pub apply: Vec<Manifest>,
    /// Taken in order once the status is stored.
    pub steps: Vec<Step<Action>>,
    /// The pods that are next in line, which a team's rules may hold back.
    pub restarts: Vec<super::permit::Restart>,
    /// Every decision of the pass, for logs and metrics.
    pub verdicts: Vec<Verdict>,
    /// The database's own status fields. The loop fills in the shared ones.
    pub status: Status,
    /// `Ready`, `Converged` and `Updated`.
    pub conditions: Vec<Condition>,
    /// In restart order.
    pub members: Vec<MemberStatus>,
    pub schedule: Option<Schedule>,
    pub evidence: Evidence,
    pub pace: Pace,
    /// An intent may be in force: a change in the database that only this operator will undo.
    pub intent: bool,
}

/// When to look again, if no watch event comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pace {
    /// Settled, and everything that could change that is watched.
    Still,
    /// Settled, as far as the database or an unwatched object last said.
    Settled,
    /// Waiting for Kubernetes or a person, which a watch will report.
    Watching,
    /// Waiting for the database, which only asking can tell.
    Polling,
}

pub(crate) struct Step<A> {
    pub action: A,
    pub verdict: Verdict,
    pub work: Work,
    /// The reason of the event that records success.
    pub done: &'static str,
    /// The reason of the event that records failure.
    pub failed: &'static str,
    /// The reason of the `Converged` condition while the step keeps failing.
    pub blocked: &'static str,
}

/// What a step's outcome asks of the pass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Needs {
    /// It is taken only if a live read leads to it too.
    pub live_read: bool,
    /// It is taken however old that read is, and whatever else has failed.
    pub ends_outage: bool,
}

impl<A> Step<A> {
    pub(crate) fn is_disruptive(&self) -> bool {
        self.verdict.properties.disruptive == Disruptive::Yes
    }

    pub(crate) fn needs_live_read(&self) -> bool {
        self.is_disruptive() || self.verdict.properties.live_read == LiveRead::Yes
    }

    pub(crate) fn needs(&self) -> Needs {
        Needs { live_read: self.needs_live_read(), ends_outage: self.verdict.properties.ends_outage == EndsOutage::Yes }
    }
}
