//! Plays a change through passes in which every request works. The command line cannot dial a pod.

use std::{collections::BTreeMap, time::Duration};

use serde::Serialize;

use super::{
    Progress, Reply, Request, Step, Summary,
    rehearsal::{Inheritance, Rehearsal},
};
use crate::{
    lifecycle::{Evidence, Schedule},
    objects::{Children, Meta},
    rules::Verdict,
};

/// The files of the ConfigMaps that a spec refers to, by name.
pub(crate) type Files = BTreeMap<String, String>;

/// A kind of resource, as the command line needs it.
pub(crate) trait Preview: Sized {
    /// The member facts that `rollbook status` shows.
    const COLUMNS: &'static [&'static str];

    /// The objects of a new cluster, or what is wrong with the spec.
    fn render(&self) -> Result<Vec<serde_json::Value>, String>;

    /// The namespace and name of each ConfigMap whose files restart pods. Later ones overwrite earlier ones.
    fn config_maps(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// What [`Evidence::inputs`] would be with these files.
    fn inputs(self, _files: Files) -> Option<String> {
        None
    }

    /// Gives specs that mean the same one spelling, so that they compare as equal.
    fn respell(_spec: &mut serde_json::Value) {}

    /// Runs the tables step by step, on the assumption that each step works. Pure.
    fn forecast(situation: Situation<Self>) -> Forecast;

    /// The same for a takeover from the Go operator. Pure.
    fn rehearse(_inheritance: Inheritance<Self>) -> Option<Rehearsal> {
        None
    }
}

pub(crate) struct Situation<R> {
    /// The resource as an apply would leave it, with the live status.
    pub wanted: R,
    /// `None` if there is none yet, or it cannot be decoded.
    pub live: Option<R>,
    pub surroundings: Surroundings,
    /// Or which ConfigMap is missing.
    pub files: Result<Files, String>,
    /// Unix seconds.
    pub now: i64,
}

#[derive(Default)]
pub(crate) struct Surroundings {
    pub children: Children,
    /// The StatefulSets' revisions. Each keeps the digest of the manifest that began it.
    pub revisions: Vec<Meta>,
}

#[derive(Default)]
pub(crate) struct Forecast {
    /// The part that the spec alone gives.
    pub evidence: Evidence,
    pub steps: Vec<Foreseen>,
    /// Where the tables would stop if nothing else changed. It precedes the steps without a rule.
    pub obstacle: Option<Verdict>,
    pub notes: Vec<String>,
    pub schedule: Option<Schedule>,
    /// Beyond an invalid spec and the obstacle.
    pub risks: Vec<Risk>,
}

/// A reason for a pipeline not to apply a change unasked.
#[derive(Debug, Serialize)]
pub(crate) struct Risk {
    pub kind: RiskKind,
    pub message: String,
}

/// Pipelines name these, so none may be renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum RiskKind {
    InvalidSpec,
    Outage,
    Downgrade,
    VolumeDeletion,
    Blocked,
}

impl RiskKind {
    pub(crate) fn because(self, message: impl Into<String>) -> Risk {
        Risk { kind: self, message: message.into() }
    }
}

impl Forecast {
    pub(crate) fn restarts(&self, pod: &str) -> bool {
        self.steps.iter().flat_map(|step| &step.restarts).any(|restarted| restarted == pod)
    }
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Foreseen {
    /// An outcome of the tables, such as `restart`.
    pub action: &'static str,
    /// `None` behind an obstacle, where only the order is known.
    pub rule: Option<&'static str>,
    pub message: String,
    /// The pods that it restarts, in order.
    pub restarts: Vec<String>,
    /// The coordinators have to notice that the MAIN is gone, and choose another.
    pub failover: bool,
    /// The operator moves the MAIN's role.
    pub switchover: bool,
}

impl From<&Verdict> for Foreseen {
    fn from(verdict: &Verdict) -> Self {
        Self { action: verdict.outcome, rule: Some(verdict.rule), message: verdict.message.clone(), ..Self::default() }
    }
}

/// Runs up to `most` passes, until one changes nothing. `take` does to the cluster what a step would,
/// and gives `None` if that is nothing or cannot be foreseen.
pub(crate) fn simulate<C, A>(
    cluster: &mut C,
    most: usize,
    decide: fn(&C) -> Vec<Step<A>>,
    mut take: impl FnMut(&mut C, &Step<A>) -> Option<Foreseen>,
) -> Vec<Foreseen> {
    let mut foreseen = Vec::new();
    for _ in 0..most {
        let (steps, before) = (decide(cluster), foreseen.len());
        let (mut progress, mut next) = (Progress::new(false), Some(Progress::FIRST));
        while let Some(request) = next {
            let mut reply = Reply::Done;
            match request {
                Request::Observe(_) => {
                    reply = Reply::Planned(Summary {
                        steps: steps.iter().map(Step::needs).collect(),
                        ..Summary::default()
                    });
                }
                Request::Take(index) => foreseen.extend(take(cluster, &steps[index])),
                _ => {}
            }
            next = progress.step(request, reply, Duration::ZERO);
        }
        if foreseen.len() == before {
            break;
        }
    }
    foreseen
}
