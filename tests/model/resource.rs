//! A pass whose cache shows an outdated resource. The other worlds always show the present one, and this is why they may.
//!
//! Claimed: a step that needs a live read rests on a resource that the API server held during this pass. That is all
//! that reading the resource would give. It tries every plan of up to two steps, so it does not depend on the tables.
//!
//! Assumed: a version never comes back, `Request::StoreStatus` checks the version as it says, and a second live read
//! includes the resource.

use std::time::Duration;

use crate::pass::{Needs, Progress, Reading, Reply, Request, Summary};

const STEPS: [Needs; 4] = [
    Needs { live_read: false, ends_outage: true },
    Needs { live_read: false, ends_outage: false },
    Needs { live_read: true, ends_outage: false },
    Needs { live_read: true, ends_outage: true },
];

#[derive(Clone, Copy, PartialEq)]
enum Mistake {
    None,
    /// An unchanged status is neither written nor checked.
    NoCheck,
    /// The pass is not told that its resource came from the cache.
    Untold,
}

#[derive(Clone)]
struct World {
    progress: Progress,
    /// The cached resource was outdated before the pass began.
    cache_is_old: bool,
    /// The pass has read the resource itself.
    has_read: bool,
    live_reads: u8,
    plan: Summary,
    story: Vec<String>,
}

/// Every plan of up to two steps.
fn plans() -> impl Iterator<Item = Summary> {
    let pairs = STEPS.into_iter().flat_map(|first| STEPS.map(|second| vec![first, second]));
    let steps = pairs.chain(STEPS.map(|only| vec![only])).chain([vec![]]);
    let stepping = steps.map(|steps| Summary { steps, ..Summary::default() });
    let stepping = stepping.flat_map(|plan| [None, Some(true)].map(|finalizer| Summary { finalizer, ..plan.clone() }));
    stepping.chain([Summary { would_succeed: true, ..Summary::default() }])
}

impl World {
    fn is_misled(&self) -> bool {
        self.cache_is_old && !self.has_read
    }

    /// Each way in which a request can end. Any can meet an edit, or fail.
    fn replies(&self, request: Request, mistake: Mistake) -> Vec<(Self, Reply)> {
        let mut all = vec![(self.clone(), Reply::Failed), (self.clone(), Reply::Outdated)];
        match request {
            Request::Observe(reading) => {
                let is_live = reading == Reading::Live;
                // The first live read may spare the resource.
                let choices = [(self.live_reads == 0).then_some(false), is_live.then_some(true)];
                for (has_read, plan) in choices.into_iter().flatten().flat_map(|it| plans().map(move |plan| (it, plan)))
                {
                    let plan =
                        Summary { resource_is_assumed: is_live && !has_read && mistake != Mistake::Untold, ..plan };
                    let live_reads = self.live_reads + u8::from(is_live);
                    all.push((Self { has_read, live_reads, plan: plan.clone(), ..self.clone() }, Reply::Planned(plan)));
                }
            }
            Request::StoreStatus(_) => {
                let confirms = mistake != Mistake::NoCheck && self.plan.steps.iter().any(|step| step.live_read);
                if !(self.is_misled() && (confirms || self.plan.would_succeed)) {
                    all.push((self.clone(), Reply::Done));
                }
            }
            Request::Apply => all.extend([(self.clone(), Reply::Done), (self.clone(), Reply::Changed)]),
            _ => all.push((self.clone(), Reply::Done)),
        }
        all
    }

    /// Returns in how many of the passes from here a step that needs a live read is taken.
    fn explore(&self, request: Request, mistake: Mistake) -> Result<usize, String> {
        let is_risky = matches!(request, Request::Take(index) if self.plan.steps[index].live_read);
        if is_risky && (self.is_misled() || self.live_reads == 0) || self.live_reads > 2 {
            return Err(format!("{}\nBroken: {request:?} follows", self.story.join("\n")));
        }
        let mut taken = usize::from(is_risky);
        for (mut next, reply) in self.replies(request, mistake) {
            next.story.push(format!("{request:?}: {reply:?}"));
            if let Some(request) = next.progress.step(request, reply, Duration::ZERO) {
                taken += next.explore(request, mistake)?;
            }
        }
        Ok(taken)
    }
}

fn check(cache_is_old: bool, mistake: Mistake) -> Result<usize, String> {
    let (progress, plan) = (Progress::new(false), Summary::default());
    World { progress, cache_is_old, has_read: false, live_reads: 0, plan, story: Vec::new() }
        .explore(Progress::FIRST, mistake)
}

#[test]
fn no_plan_is_carried_out_on_an_outdated_resource() {
    let [fresh, old] =
        [false, true].map(|is_old| check(is_old, Mistake::None).unwrap_or_else(|story| panic!("{story}")));
    assert!(fresh > old && old > 0, "{fresh} and {old} steps were taken");
}

#[test]
fn without_the_check_of_the_version_a_pod_restarts_after_a_pause() {
    assert!(check(true, Mistake::NoCheck).unwrap_err().contains("Broken: Take"));
}

#[test]
fn a_step_that_ends_an_outage_would_get_past_the_check() {
    let story = check(true, Mistake::Untold).unwrap_err();
    assert!(story.contains("ends_outage: true") && story.contains("Broken: Take"), "{story}");
}
