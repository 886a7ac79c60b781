//! One pass over one cluster, as a step function over plain data.
//!
//! The order of a pass is written here and nowhere else. The runtime, the model check and
//! `rollbook plan` each carry out its requests, and give it their replies.

pub(crate) mod agenda;
pub(crate) mod forecast;
pub(crate) mod permit;
mod plan;
pub(crate) mod rehearsal;
pub(crate) mod status;
pub(crate) mod takeover;
#[cfg(test)]
mod tests;

use std::{collections::VecDeque, time::Duration};

pub(crate) use plan::{Needs, Pace, Plan, Step};

/// A step is dropped if the live read behind it began longer ago than this.
const EVIDENCE_LIFETIME: Duration = Duration::from_secs(10);

/// Where a pass got the resource, its workloads, pods and claims from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    Cached,
    Live,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Request {
    /// Read Kubernetes and the database, and ask the tables.
    Observe(Reading),
    /// Ask every pod what it runs, and add that to the plan.
    ReadBuilds,
    /// Say in the status that the cluster cannot be read, and leave the rest of it as it is.
    ReportObservationFailed,
    /// Apply the plan's objects that restart nothing.
    Apply,
    /// Store the plan's status, on condition that the resource is unchanged. If a step needs a live read, that is
    /// checked even with nothing to store.
    StoreStatus(Applied),
    /// Add or remove the finalizer that keeps the resource until its intents are undone.
    SetFinalizer(bool),
    /// Take the plan's step with this index.
    Take(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Applied {
    Unchanged,
    /// The plan no longer describes the cluster, so it cannot complete a rollout.
    Changed,
    Failed,
}

#[derive(Clone, Debug)]
pub(crate) enum Reply {
    Planned(Summary),
    Done,
    /// An apply changed an object.
    Changed,
    /// What the pass read has changed since, or this replica no longer leads. Nothing is wrong.
    Outdated,
    /// The request was refused, or got no answer and may have taken effect all the same.
    Failed,
}

/// As much of a plan as its order depends on.
#[derive(Clone, Debug, Default)]
pub(crate) struct Summary {
    /// In the order of the agenda.
    pub steps: Vec<Needs>,
    /// An open rollout has nothing left to do but check its builds.
    pub awaits_builds: bool,
    /// From a live read, it would announce a new success, or that the pods do not run the spec.
    pub would_succeed: bool,
    /// An earlier pass has seen a newer generation of the resource.
    pub is_behind: bool,
    /// The live read took the resource from the cache. Storing the status shows whether that was right.
    pub resource_is_assumed: bool,
    /// The finalizer is missing although an intent may be in force (`true`), or the reverse.
    pub finalizer: Option<bool>,
}

/// How a pass has gone, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ending {
    Idle,
    Wrote,
    /// A step was dropped, because its evidence had grown too old.
    Expired,
    Failed,
}

/// How far a pass has come.
#[derive(Clone)]
pub(crate) struct Progress {
    reading: Reading,
    /// The steps that it has yet to take, each with its index.
    due: VecDeque<(usize, Needs)>,
    finalizer: Option<bool>,
    pub ending: Ending,
    /// The last attempt to apply the objects and store the status failed. The next pass tells the
    /// tables, so that they keep no fence up for a step that cannot be taken.
    pub obstructed: bool,
}

impl Progress {
    pub(crate) const FIRST: Request = Request::Observe(Reading::Cached);

    pub(crate) fn new(obstructed: bool) -> Self {
        Self { reading: Reading::Cached, due: VecDeque::new(), finalizer: None, ending: Ending::Idle, obstructed }
    }

    /// The request that follows a reply, or `None` at the end. `evidence_age` is the time since
    /// the last observation began.
    pub(crate) fn step(&mut self, asked: Request, reply: Reply, evidence_age: Duration) -> Option<Request> {
        self.ending = self.ending.max(match (asked, &reply) {
            (_, Reply::Outdated | Reply::Failed) => Ending::Failed,
            (Request::Take(_), _) | (_, Reply::Changed) => Ending::Wrote,
            _ => Ending::Idle,
        });
        match (asked, reply) {
            (Request::Observe(reading), Reply::Planned(plan)) => {
                self.reading = reading;
                Some(if plan.awaits_builds { Request::ReadBuilds } else { self.planned(plan) })
            }
            (Request::ReadBuilds, Reply::Planned(plan)) => Some(self.planned(plan)),
            (Request::Observe(_) | Request::ReadBuilds, Reply::Failed) => Some(Request::ReportObservationFailed),
            (Request::Observe(_) | Request::ReadBuilds | Request::ReportObservationFailed, _) => None,

            // The status goes before the steps: what it records survives a crash during one, and
            // storing it fails if the resource has changed meanwhile.
            (Request::Apply, Reply::Outdated) => self.only_end_outages(),
            (Request::Apply, Reply::Failed) => Some(Request::StoreStatus(Applied::Failed)),
            (Request::Apply, Reply::Changed) => Some(Request::StoreStatus(Applied::Changed)),
            (Request::Apply, _) => Some(Request::StoreStatus(Applied::Unchanged)),

            (Request::StoreStatus(_), Reply::Outdated) => self.only_end_outages(),
            (Request::StoreStatus(applied), reply) => {
                self.obstructed = applied == Applied::Failed || matches!(reply, Reply::Failed);
                match self.obstructed || applied == Applied::Changed {
                    true => self.only_end_outages(),
                    false => self.finalizer.map(Request::SetFinalizer).or_else(|| self.next_step(evidence_age)),
                }
            }

            // A step that keeps failing must not keep the others from their turn, and neither must
            // a missing right to set the finalizer.
            (Request::Take(_) | Request::SetFinalizer(_), _) => self.next_step(evidence_age),
        }
    }

    /// A cache can be any age. Nothing is taken down or called a success on its word alone, and it
    /// must not bring back a spec that an earlier live read has seen replaced.
    fn planned(&mut self, plan: Summary) -> Request {
        let needs_live_read = plan.would_succeed || plan.is_behind || plan.steps.iter().any(|step| step.live_read);
        // Such a step is taken even if the status cannot be stored, so nothing would expose an outdated resource.
        let needs_resource = plan.resource_is_assumed && plan.steps.iter().any(|step| step.ends_outage);
        if needs_live_read && self.reading == Reading::Cached || needs_resource {
            return Request::Observe(Reading::Live);
        }
        (self.due, self.finalizer) = (plan.steps.into_iter().enumerate().collect(), plan.finalizer);
        Request::Apply
    }

    fn next_step(&mut self, evidence_age: Duration) -> Option<Request> {
        let (index, needs) = self.due.pop_front()?;
        if needs.live_read && !needs.ends_outage && evidence_age > EVIDENCE_LIFETIME {
            self.ending = self.ending.max(Ending::Expired);
            return self.only_end_outages();
        }
        Some(Request::Take(index))
    }

    /// A step that ends an outage depends on no object and no record, so nothing keeps it back.
    fn only_end_outages(&mut self) -> Option<Request> {
        self.due.retain(|(_, needs)| needs.ends_outage);
        self.due.pop_front().map(|(index, _)| Request::Take(index))
    }
}
