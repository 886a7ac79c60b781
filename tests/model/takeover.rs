//! The takeover of a Memgraph cluster, while people edit its spec and its StatefulSets.
//!
//! The tables are the shipped ones. A template is a number here, and the roll that follows is one move.

use super::{
    claim, explains,
    explore::{Broken, Fate, Model, explore},
    report,
};
use crate::rules::memgraph::takeover::{
    self, Decision, Ids, Member, Outcome, Owner, Pods, Replicas, Retention, Status, Template,
};

/// The template that a hand edit gives. The spec's are 0 and 1.
const BY_HAND: u8 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Set {
    template: u8,
    /// The template that its status describes.
    observed: u8,
    pods: u8,
    surplus: bool,
    adopted: bool,
    /// The spec that its template stands for, and that template.
    kept: Option<(u8, u8)>,
    /// The spec has changed since its template was compared.
    respecified: bool,
}

impl Set {
    fn is_ours(self) -> bool {
        self.adopted && self.kept.is_none_or(|(_, template)| template == self.template)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct World {
    sets: [Set; 2],
    spec: u8,
    paused: bool,
    accepted: bool,
    leaderless: bool,
    /// An adoption on its way: the StatefulSet, as it was compared and as it becomes.
    call: Option<(usize, Set, Set)>,
    edits_left: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Move {
    Pass,
    Call,
    Observe(usize),
    Crash,
    Edit(usize),
    Undo(usize),
    Scale(usize),
    Respecify,
    Pause,
    Accept,
    Election,
}

/// `lie` changes what the tables are told. Only a control does that.
struct Scenario {
    lie: fn(&mut Member<usize>),
}

impl Scenario {
    fn decide(&self, world: &World) -> Decision<usize> {
        let member = |(index, set): (usize, &Set)| {
            let differs = |differs: bool| differs && !set.is_ours();
            let mut member = Member {
                target: index,
                name: format!("set-{index}"),
                ordinal: 0,
                note: String::new(),
                owner: if set.is_ours() { Owner::Ours } else { Owner::Theirs },
                status: if differs(set.observed != set.template) { Status::Stale } else { Status::Current },
                template: if differs(set.template != world.spec) { Template::Differs } else { Template::Same },
                pods: if differs(set.pods != set.observed) { Pods::Outdated } else { Pods::Current },
                replicas: if differs(set.surplus) { Replicas::Surplus } else { Replicas::Declared },
                retention: Retention::Same,
            };
            (self.lie)(&mut member);
            member
        };
        let facts = takeover::Facts {
            paused: world.paused.into(),
            accepted: world.accepted.into(),
            ids: if world.leaderless { Ids::Unconfirmed } else { Ids::Confirmed },
            ids_problem: String::new(),
        };
        takeover::decide(&facts, &Vec::from_iter(world.sets.iter().enumerate().map(member)))
    }

    fn pass(&self, world: &mut World) -> Result<(), Broken> {
        let (index, keeps) = match self.decide(world).outcome {
            Outcome::Keep(order) => (order.into_target(), true),
            Outcome::Replace(order) => (order.into_target(), false),
            Outcome::Hold(_) | Outcome::Wait(_) => return Ok(()),
            Outcome::Done if world.paused => return Ok(()),
            Outcome::Done => return world.manage(),
        };
        claim(!world.paused && !world.leaderless, "a cluster is adopted while it is paused, or on unconfirmed ids")?;
        let set = world.sets[index];
        let kept = keeps.then_some((world.spec, set.template));
        world.call = Some((index, set, Set { adopted: true, kept, respecified: false, ..set }));
        Ok(())
    }
}

impl World {
    /// What the operator does with any cluster of its own.
    fn manage(&mut self) -> Result<(), Broken> {
        for set in &mut self.sets {
            claim(!set.surplus, "pods are scaled away")?;
            if set.kept.is_none_or(|(spec, _)| spec != self.spec) {
                (set.kept, set.template) = (None, self.spec);
            }
            if set.observed == set.template && set.pods != set.template {
                claim(self.accepted || set.respecified, "a pod restarts although nobody has asked for that")?;
                set.pods = set.template;
            }
        }
        Ok(())
    }
}

impl Model for Scenario {
    type State = World;
    type Move = Move;

    fn start(&self) -> World {
        World { edits_left: 4, ..World::default() }
    }

    fn moves(&self, world: &World) -> Vec<(Move, Fate)> {
        let bound = [if world.call.is_some() { Move::Call } else { Move::Pass }, Move::Observe(0), Move::Observe(1)];
        let mut edits = vec![Move::Crash, Move::Respecify, Move::Pause, Move::Accept, Move::Election];
        for (index, set) in world.sets.iter().enumerate() {
            // Once it has rollbook's template, or its count is rollbook's, it is like any other.
            edits.extend(
                (!set.adopted || set.kept.is_some())
                    .then_some([Move::Edit(index), Move::Undo(index)])
                    .into_iter()
                    .flatten(),
            );
            edits.extend((!set.adopted).then_some(Move::Scale(index)));
        }
        let edits = edits.into_iter().filter(|_| world.edits_left > 0).map(|edit| (edit, Fate::Optional));
        bound.into_iter().map(|step| (step, Fate::Bound)).chain(edits).collect()
    }

    fn after(&mut self, world: &World, step: Move) -> Result<World, Broken> {
        let mut next = world.clone();
        next.edits_left -= u8::from(!matches!(step, Move::Pass | Move::Call | Move::Observe(_)));
        match step {
            Move::Pass => self.pass(&mut next)?,
            Move::Call => {
                let (index, compared, adopted) = next.call.take().expect("a call is on its way");
                // The patch names the resource version. A change of the spec since then is one after the comparison.
                let respecified = next.sets[index].respecified;
                if (Set { respecified, ..compared }) == next.sets[index] {
                    let respecified = adopted.kept.is_some_and(|(spec, _)| spec != next.spec);
                    next.sets[index] = Set { respecified, ..adopted };
                }
            }
            Move::Observe(index) => next.sets[index].observed = next.sets[index].template,
            Move::Crash => next.call = None,
            Move::Edit(index) => next.sets[index].template = BY_HAND,
            Move::Undo(index) => next.sets[index].template = next.sets[index].pods,
            Move::Scale(index) => next.sets[index].surplus ^= true,
            Move::Respecify => {
                next.spec ^= 1;
                next.sets.iter_mut().for_each(|set| set.respecified = set.adopted);
            }
            Move::Pause => next.paused ^= true,
            Move::Accept => next.accepted = true,
            Move::Election => next.leaderless ^= true,
        }
        Ok(next)
    }

    fn at_rest(&mut self, world: &World) -> Result<(), Broken> {
        let Decision { outcome, verdict } = self.decide(world);
        let differs =
            |set: &Set| set.surplus || !world.accepted && (set.template, set.pods) != (world.spec, world.spec);
        let causes = [
            (world.paused, "Paused"),
            (world.leaderless, "CoordinatorIdsUnknown"),
            (world.sets.iter().any(differs), "TakeoverDiffers"),
        ];
        let fitting = Vec::from_iter(causes.into_iter().filter(|(holds, _)| *holds).map(|(_, reason)| reason));
        match outcome {
            Outcome::Done => claim(
                world.paused || world.sets.iter().all(|set| set.pods == world.spec),
                "the cluster is taken over and does not run the spec",
            ),
            _ => claim(explains(&verdict, &fitting), "the takeover rests without a true reason"),
        }
    }

    fn tell(&mut self, _: &World, step: Move) -> String {
        format!("{step:?}")
    }

    fn describe(&mut self, world: &World) -> String {
        format!("{world:?}")
    }
}

#[test]
fn a_takeover_restarts_and_removes_nothing_unasked_and_ends_on_the_spec() {
    report(explore(&mut Scenario { lie: |_| {} }));
}

#[test]
fn a_takeover_that_overlooks_a_difference_is_caught() {
    let caught = |lie| explore(&mut Scenario { lie }).expect_err("the lie went unnoticed");
    assert!(caught(|set| set.replicas = Replicas::Declared).contains("scaled away"));
    let blind = |set: &mut Member<usize>| (set.template, set.pods) = (Template::Same, Pods::Current);
    let story = caught(blind);
    assert!(story.contains("nobody has asked") || story.contains("does not run the spec"), "{story}");
}
