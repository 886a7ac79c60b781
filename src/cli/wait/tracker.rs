//! Decides, from one state of a resource after another, how the awaited rollout stands. Pure.
//!
//! First the change is fixed: which resource, generation and inputs. Then it is bound to the first
//! rollout that the operator records for them. No other rollout is ever reported as its outcome.

use crate::{
    cli::{cluster::Live, exit::Exit},
    lifecycle::{Lifecycle, PastRollout, Phase},
};

/// What the ConfigMaps that the live spec refers to hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Inputs {
    /// It refers to none.
    #[default]
    None,
    Digest(String),
    /// Says which is missing.
    Missing(String),
}

/// What only the command's files and further reads can tell. It matters until a rollout is bound.
#[derive(Clone, Debug, Default)]
pub(super) struct Comparison {
    /// What applying the files would still change.
    pub unapplied: Vec<String>,
    pub inputs: Inputs,
}

#[derive(Debug, PartialEq)]
pub(super) enum State {
    Waiting {
        message: String,
        /// Updated and total pods.
        pods: Option<(i64, i64)>,
    },
    Over(Ending),
}

#[derive(Debug, PartialEq)]
pub(super) struct Ending {
    pub exit: Exit,
    pub message: String,
    pub help: Option<String>,
    pub rollout: Option<Box<PastRollout>>,
}

#[derive(Default)]
pub(super) struct Tracker {
    /// `None` is whichever is live once nothing is unapplied.
    generation: Option<i64>,
    must_be_verified: bool,
    pub fails_fast: bool,
    change: Option<Change>,
}

struct Change {
    uid: String,
    generation: i64,
    inputs: Option<String>,
    rollout: Option<i64>,
}

impl Tracker {
    pub(super) fn new(generation: Option<i64>, must_be_verified: bool) -> Self {
        Self { generation, must_be_verified, ..Self::default() }
    }

    pub(super) fn is_bound(&self) -> bool {
        self.change.as_ref().is_some_and(|change| change.rollout.is_some())
    }

    pub(super) fn generation(&self) -> Option<i64> {
        self.change.as_ref().map(|change| change.generation).or(self.generation)
    }

    pub(super) fn see(&mut self, live: Option<&Live>, comparison: &Comparison) -> State {
        let live = live.filter(|live| !live.deleting);
        let change = match &mut self.change {
            Some(change) => change,
            unknown => match arrival(self.generation, live, comparison) {
                Ok(change) => unknown.insert(change),
                Err(message) => return waiting(message),
            },
        };
        let Some(live) = live.filter(|live| live.uid == change.uid) else {
            return superseded("The resource was deleted".into(), None);
        };
        let unseen = Lifecycle::default();
        let current = live.status.deployment_lifecycle.as_ref().unwrap_or(&unseen);
        if change.rollout.is_none()
            && let Err(state) = change.bind(live, current, &comparison.inputs)
        {
            return state;
        }

        let ours = |it: &PastRollout| Some(it.rollout) == change.rollout && it.observed_generation == change.generation;
        let summary = PastRollout::from(current);
        if !ours(&summary) {
            return match current.history.iter().find(|past| ours(past)) {
                Some(past) if past.phase.is_end() => {
                    let message = format!("{}; rollout {} has since followed it", past.reason_code, current.rollout);
                    self.ended(past.clone(), message, None)
                }
                past => superseded(format!("Rollout {} began before this one ended", current.rollout), past.cloned()),
            };
        }
        if current.phase.is_end() {
            let message = format!("{}: {}", current.reason_code, current.reason);
            return self.ended(summary, message, current.help.clone());
        }
        if live.generation > change.generation {
            return superseded(replaced(live, change.generation), Some(summary));
        }
        let decision = live.status.decision.as_ref().filter(|it| it.message == current.reason);
        let rule = decision.map_or(&current.rule, |decision| &decision.rule);
        if self.fails_fast && current.needs_new_spec && blindness(live).is_none() {
            let message = format!("It cannot succeed without a new spec: {} [{rule}]", current.reason);
            let help = decision.and_then(|decision| decision.help.clone()).or(current.help.clone());
            return State::Over(Ending { exit: Exit::Failed, message, help, rollout: Some(summary.into()) });
        }
        State::Waiting {
            message: blindness(live).unwrap_or_else(|| format!("{} [{rule}]", current.reason)),
            pods: (current.total_pods > 0).then_some((current.updated_pods, current.total_pods)),
        }
    }

    fn ended(&self, rollout: PastRollout, message: String, help: Option<String>) -> State {
        let (exit, message, help) = match rollout.phase {
            Phase::Succeeded if self.must_be_verified && !rollout.verified => (
                Exit::Failed,
                format!("The rollout succeeded without a verified build ({message})"),
                Some(match rollout.reason_code.as_str() {
                    crate::lifecycle::UNVERIFIED => "Remove spec.skipBuildVerification, or drop --verified.".into(),
                    _ => "Set spec.expectedBuildRevision, or drop --verified.".into(),
                }),
            ),
            Phase::Succeeded => (Exit::Succeeded, message, None),
            _ => (Exit::Failed, message, help),
        };
        State::Over(Ending { exit, message, help, rollout: Some(rollout.into()) })
    }
}

/// The change, once the live resource has it, or what is still awaited.
fn arrival(generation: Option<i64>, live: Option<&Live>, comparison: &Comparison) -> Result<Change, String> {
    let live = live.ok_or("Waiting for the resource to be created")?;
    let generation = generation.unwrap_or(live.generation);
    if live.generation < generation {
        return Err(format!("Waiting for generation {generation}; the live one is {}", live.generation));
    }
    match comparison.unapplied.as_slice() {
        [] => Ok(Change { uid: live.uid.clone(), generation, inputs: None, rollout: None }),
        all => {
            let (named, others) = all.split_at(all.len().min(5));
            let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
            Err(format!("Waiting for the apply; the cluster differs from the file in {}{more}", named.join(", ")))
        }
    }
}

impl Change {
    fn bind(&mut self, live: &Live, current: &Lifecycle, inputs: &Inputs) -> Result<(), State> {
        if live.generation == self.generation {
            match inputs {
                Inputs::Digest(now) if self.inputs.get_or_insert_with(|| now.clone()) != now => {
                    return Err(superseded("A ConfigMap changed again before the operator saw it".into(), None));
                }
                // A recorded success is about files that are no longer there.
                Inputs::Missing(which) if current.inputs.is_some() && current.phase == Phase::Succeeded => {
                    return Err(waiting(format!("Waiting for the spec's inputs: {which}")));
                }
                _ => {}
            }
        }
        if current.describes(self.generation, self.inputs.as_deref()) {
            self.rollout = Some(current.rollout);
            return Ok(());
        }
        if live.generation == self.generation {
            return Err(waiting(
                blindness(live).unwrap_or_else(|| "Waiting for the operator to see the change".into()),
            ));
        }
        // The history does not say which inputs a rollout had.
        let mut past = current.history.iter().filter(|_| self.inputs.is_none());
        self.rollout = past.find(|past| past.observed_generation == self.generation).map(|past| past.rollout);
        self.rollout.map(drop).ok_or_else(|| superseded(replaced(live, self.generation), None))
    }
}

fn blindness(live: &Live) -> Option<String> {
    live.status
        .observation_failure(live.generation)
        .map(|why| format!("The operator cannot observe the cluster: {why}"))
}

fn replaced(live: &Live, generation: i64) -> String {
    format!("Generation {} has replaced generation {generation}", live.generation)
}

fn waiting(message: String) -> State {
    State::Waiting { message, pods: None }
}

fn superseded(message: String, rollout: Option<PastRollout>) -> State {
    State::Over(Ending { exit: Exit::Superseded, message, help: None, rollout: rollout.map(Box::new) })
}

#[cfg(test)]
mod tests {
    use Phase::{Failed, InProgress, Succeeded};

    use super::*;
    use crate::lifecycle::Condition;

    /// A resource at `generation`, with rollouts as (generation, inputs, phase), oldest first.
    fn live(generation: i64, rollouts: &[(i64, &str, Phase)]) -> Live {
        let mut live = Live { generation, ..Live::default() };
        for (&(observed_generation, inputs, phase), rollout) in rollouts.iter().zip(1..) {
            let before = live.status.deployment_lifecycle.take();
            let history = before.iter().flat_map(|it| [vec![it.into()], it.history.clone()].concat()).collect();
            let inputs = Some(inputs.into());
            live.status.deployment_lifecycle =
                Some(Lifecycle { rollout, observed_generation, inputs, phase, history, ..Lifecycle::default() });
        }
        live
    }

    fn see(tracker: &mut Tracker, live: &Live, inputs: Inputs) -> Option<Exit> {
        match tracker.see(Some(live), &Comparison { inputs, ..Comparison::default() }) {
            State::Waiting { .. } => None,
            State::Over(ending) => Some(ending.exit),
        }
    }

    /// The outcome, which only the last state may bring.
    fn outcome(generation: Option<i64>, states: &[Live]) -> Option<Exit> {
        let mut tracker = Tracker::new(generation, false);
        let mut exits: Vec<_> = states.iter().map(|live| see(&mut tracker, live, Inputs::None)).collect();
        let last = exits.pop()?;
        assert!(exits.iter().all(Option::is_none), "{exits:?}");
        last
    }

    #[test]
    fn the_verdict_on_an_earlier_generation_is_not_taken() {
        for phase in [Succeeded, Failed] {
            assert_eq!(outcome(None, &[live(2, &[(1, "", phase)])]), None);
            assert_eq!(outcome(Some(2), &[live(1, &[(1, "", phase)])]), None);
        }
    }

    #[test]
    fn the_success_of_a_later_generation_is_not_taken() {
        let skipped = [live(2, &[(1, "", Succeeded)]), live(3, &[(1, "", Succeeded), (3, "", Succeeded)])];
        let overtaken = [live(1, &[(1, "", InProgress)]), live(2, &[(1, "", InProgress), (2, "", Succeeded)])];
        assert_eq!(outcome(None, &skipped), Some(Exit::Superseded));
        assert_eq!(outcome(None, &overtaken), Some(Exit::Superseded));
    }

    #[test]
    fn an_ending_that_a_dropped_watch_missed_is_found_in_the_history() {
        for (phase, exit) in [(Succeeded, Exit::Succeeded), (Failed, Exit::Failed)] {
            let later = live(2, &[(1, "", phase), (2, "", InProgress)]);
            assert_eq!(outcome(None, &[live(1, &[(1, "", InProgress)]), later.clone()]), Some(exit));
            assert_eq!(outcome(Some(1), &[later]), Some(exit));
        }
    }

    #[test]
    fn a_resource_that_was_made_anew_does_not_answer_for_the_old() {
        let anew = Live { uid: "other".into(), ..live(1, &[(1, "", Succeeded)]) };
        assert_eq!(outcome(None, &[live(1, &[]), anew]), Some(Exit::Superseded));
    }

    #[test]
    fn an_operator_that_cannot_observe_is_quoted_for_this_generation_only() {
        let says = |seen: i64, failed: i64| {
            let mut live = live(2, &[(seen, "", InProgress)]);
            live.status.set_condition(
                &Condition::observation_failed("claims are forbidden".into()),
                Some(failed),
                jiff::Timestamp::now(),
            );
            match Tracker::default().see(Some(&live), &Comparison::default()) {
                State::Waiting { message, .. } => message,
                State::Over(ending) => panic!("{ending:?}"),
            }
        };
        assert!(says(1, 2).ends_with("claims are forbidden"));
        assert!(says(2, 2).ends_with("claims are forbidden"));
        assert_eq!(says(1, 1), "Waiting for the operator to see the change");
    }

    #[test]
    fn an_edited_or_missing_config_map_voids_the_recorded_success() {
        let (mut tracker, old) = (Tracker::default(), live(1, &[(1, "a", Succeeded)]));
        assert_eq!(see(&mut tracker, &old, Inputs::Missing(String::new())), None);
        assert_eq!(see(&mut tracker, &old, Inputs::Digest("b".into())), None);
        let new = live(1, &[(1, "a", Succeeded), (1, "b", Succeeded)]);
        assert_eq!(see(&mut tracker, &new, Inputs::Digest("b".into())), Some(Exit::Succeeded));
    }

    #[test]
    fn a_config_map_that_is_reverted_unseen_supersedes_the_edit() {
        let (mut tracker, old) = (Tracker::default(), live(1, &[(1, "a", Succeeded)]));
        assert_eq!(see(&mut tracker, &old, Inputs::Digest("b".into())), None);
        assert_eq!(see(&mut tracker, &old, Inputs::Digest("a".into())), Some(Exit::Superseded));
    }
}
