//! A Memgraph cluster under the shipped operator.

mod broken_passes;
mod calls;
mod controls;
mod day_two;
mod drains;
mod faults;
mod observe;
mod operator;
mod properties;
mod requests;
mod scenarios;
mod setting;
mod state;
mod world;

use std::rc::Rc;

use calls::Call;
use faults::{Edit, Fault};
use operator::Decided;
use setting::Scenario;
use state::*;
use world::Event;

use super::{
    explore::{Broken, Fate, Model},
    memo::Memo,
    pass::{self, Failing, Order, Way},
    phase::Phases,
};
use crate::{
    lifecycle::Phase,
    pass::{Applied, Progress, Reading, Reply, Request, Summary},
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Move {
    Pass,
    Call,
    Event(Event),
    Fault(Fault),
    Recover(Id),
    Stall,
    Resume,
    Fail(Failing),
    StopFailing,
    Edit(Edit),
}

struct Cluster {
    scenario: Scenario,
    order: Order,
    decisions: Memo<World, Decided>,
    phases: Phases,
}

impl Cluster {
    fn new(scenario: Scenario) -> Self {
        Self { scenario, order: pass::shipped, decisions: Memo::default(), phases: Phases::default() }
    }

    fn decide(&mut self, world: &World) -> Rc<Decided> {
        self.decisions.of(world.visible(&self.scenario), |visible| operator::decide(visible, &self.scenario))
    }

    /// Runs the shipped pass. Also returns its last plan, and the steps that it takes.
    fn pass(&mut self, before: &World) -> Result<(World, Rc<Decided>, Vec<usize>), Broken> {
        let (mut world, mut progress) = (before.clone(), Progress::new(before.operator.obstructed));
        let (mut decided, mut reading, mut taken) = (self.decide(before), Reading::Cached, Vec::new());
        pass::run(self.order, &mut progress, before.failing, |request| {
            let has_steps = !decided.steps.is_empty();
            match request {
                Request::Observe(asked) => {
                    reading = asked;
                    if asked == Reading::Live && before.cache.is_some() {
                        decided = self.decide(&World { cache: None, ..before.clone() });
                    }
                    if let Some(rule) = decided.unconfirmed {
                        return Err(format!("{rule} is carried out on the word of a cache"));
                    }
                    world.operator = before.operator;
                    world.remember(&decided, &self.scenario);
                    if !decided.unmarks() && before.cache.is_none() && before.ghost.marks_outdated {
                        world.ghost.marks_outdated = !properties::all_is_noticed(before);
                    }
                    let (steps, recorded) = (decided.needs.clone(), before.status.phase);
                    let would_succeed = self.phases.would_succeed(recorded, decided.workloads, !steps.is_empty());
                    return Ok(Reply::Planned(Summary { steps, would_succeed, ..Summary::default() }));
                }
                Request::Apply if world.apply(&decided) => return Ok(Reply::Changed),
                Request::Apply | Request::ReadBuilds | Request::ReportObservationFailed | Request::SetFinalizer(_) => {}
                Request::StoreStatus(applied) => {
                    let pending = has_steps || applied != Applied::Unchanged;
                    let phase = self.phases.after(before.status.phase, decided.workloads, pending, reading);
                    if phase == Phase::Succeeded && before.status.phase != Some(phase) {
                        properties::is_finished(before)
                            .map_err(|unfinished| format!("Succeeded is reported although {unfinished}"))?;
                    }
                    world.store_status(&decided, phase);
                }
                Request::Take(index) => {
                    taken.push(index);
                    for &queued in &decided.steps[index].0 {
                        properties::may_send(before, &self.scenario, queued.call, decided.believed)?;
                        world.queue(queued, &decided);
                    }
                }
            }
            Ok(Reply::Done)
        })?;
        world.operator.obstructed = progress.obstructed;
        Ok((world, decided, taken))
    }

    fn call(&self, world: &mut World) -> Result<bool, Broken> {
        let failure = Failing::of_calls(world.failing);
        if let Some(Call::Delete(id)) = world.next_call()
            && failure != Some(Way::Refused)
            && !world.deletes_refused
            && world.is_replica(id)
            && world.data.is_applied()
            && !world.is_current(id)
        {
            world.ghost.awaited |= 1 << id;
        }
        world.call(&self.scenario, failure)
    }
}

impl Model for Cluster {
    type State = World;
    type Move = Move;

    fn start(&self) -> World {
        self.scenario.start()
    }

    fn moves(&self, world: &World) -> Vec<(Move, Fate)> {
        let mut moves = Vec::with_capacity(64);
        match world.operator.calls[0] {
            None => moves.push((Move::Pass, Fate::Bound)),
            Some(_) if world.raft.stray.is_none() => moves.push((Move::Call, Fate::Bound)),
            Some(_) => {}
        }
        for event in world.events(&self.scenario) {
            moves.push((Move::Event(event), world.fate(event)));
        }
        for id in ALL {
            if world[id].trouble().is_some() && !world[id].terminating() {
                moves.push((Move::Recover(id), Fate::Optional));
            }
        }
        if world.cache.is_some() {
            moves.push((Move::Resume, Fate::Bound));
        } else if world.ghost.may_stall {
            moves.push((Move::Stall, Fate::Optional));
        }
        if let Some(failing) = world.failing {
            moves.push((Move::StopFailing, failing.ends()));
        } else if world.ghost.may_fail {
            moves.extend(Failing::all().map(|failing| (Move::Fail(failing), Fate::Optional)));
        }
        if world.ghost.faults_left > 0 {
            let faults = world.faults().into_iter().filter(|&fault| (self.scenario.admits)(fault));
            moves.extend(faults.map(|fault| (Move::Fault(fault), Fate::Optional)));
        }
        if world.ghost.edits_left > 0 {
            let edits = self.scenario.edits.iter();
            moves.extend(edits.map(|&edit| (Move::Edit(edit), Fate::Optional)));
        }
        moves
    }

    fn after(&mut self, world: &World, step: Move) -> Result<World, Broken> {
        if step == Move::Pass {
            return self.pass(world).map(|(next, ..)| next);
        }
        let mut next = world.clone();
        match step {
            Move::Pass => {}
            Move::Fail(failing) => {
                (next.failing, next.ghost.may_fail, next.ghost.undisturbed) = (Some(failing), false, None)
            }
            Move::StopFailing => next.failing = None,
            Move::Call => self.call(&mut next).map(drop)?,
            Move::Event(event) => next.happen(event, &self.scenario)?,
            Move::Fault(fault) => next.suffer(fault, &self.scenario)?,
            Move::Recover(id) => next.recover(id),
            Move::Stall => next.stall_watches(),
            Move::Resume => next.cache = None,
            Move::Edit(edit) => {
                next.edit(edit);
                if next != *world {
                    next.ghost.edits_left -= 1;
                    next.ghost.undisturbed = None;
                    let between_pods = |id| world.is_doomed(id) || !world[id].ready();
                    next.ghost.laggard_disturbed |= self.scenario.laggard.is_some_and(between_pods);
                }
            }
        }
        next.settle(&self.scenario);
        if next.ghost.unprotected && properties::writes_are_protected_again(&next) {
            next.ghost.unprotected = false;
        }
        properties::the_service_selects_one_pod(&next)?;
        properties::an_undisturbed_roll_fails_over_once(&next)?;
        Ok(next)
    }

    fn at_rest(&mut self, world: &World) -> Result<(), Broken> {
        let decided = self.decide(world);
        properties::may_rest(world, &self.scenario, &decided).map_err(|broken| {
            let says = [&decided.verdict, &decided.membership, &decided.drain]
                .map(|verdict| format!("\n  {} [{}]", verdict.message, verdict.rule));
            format!("{broken}. It says:{}", says.concat())
        })
    }

    fn may_repeat(&self, world: &World, step: Move) -> bool {
        match (step, world.next_call()) {
            (Move::Call, Some(call)) => properties::may_retry_for_ever(world, call),
            (Move::Event(Event::PauseEnds), _) => world.deletes_refused && !world.raft.read_only,
            _ => step == Move::Pass,
        }
    }

    fn tell(&mut self, world: &World, step: Move) -> String {
        match step {
            Move::Pass => {
                // A pass that breaks a promise has no end to tell of, so its first plan stands in.
                let (applies, decided, taken) = match self.pass(world) {
                    Ok((next, decided, taken)) => (world.needs_apply() && !next.needs_apply(), decided, taken),
                    Err(_) => {
                        let decided = self.decide(world);
                        let all = (0..decided.steps.len()).collect();
                        (false, decided, all)
                    }
                };
                let steps = taken.iter().map(|index| &decided.steps[*index]);
                let calls = steps
                    .flat_map(|(calls, rule)| calls.iter().map(move |call| format!("{} [{rule}]", call.call.tell())));
                match applies.then(|| "apply the StatefulSets".into()).into_iter().chain(calls).collect::<Vec<_>>() {
                    none if none.is_empty() => {
                        format!("The operator reports: {} [{}]", decided.verdict.message, decided.verdict.rule)
                    }
                    deeds => format!("The operator decides to {}", deeds.join(", and to ")),
                }
            }
            Move::Call => {
                let call = world.next_call().map(Call::tell).unwrap_or_default();
                match self.call(&mut world.clone()) {
                    Ok(false) => format!("Its call to {call} is refused"),
                    _ => format!("Its call to {call} is accepted"),
                }
            }
            Move::Event(event) => event.tell(),
            Move::Fault(fault) => format!("FAULT: {}", fault.tell()),
            Move::Recover(id) => format!("{} recovers", name(id)),
            Move::Stall => "FAULT: the operator's watches stall".into(),
            Move::Fail(failing) => failing.tell(),
            Move::StopFailing => "Requests work again".into(),
            Move::Resume => "The watches catch up".into(),
            Move::Edit(edit) => format!("EDIT: {edit:?}"),
        }
    }

    fn describe(&mut self, world: &World) -> String {
        let wanted = |group: &Group| format!("{} of {:?}", group.declared, group.wanted);
        let mut text =
            format!("the spec wants data pods: {}, coordinators: {}", wanted(&world.data), wanted(&world.coordinators));
        for id in ALL.filter(|&id| world[id].pod.is_some() || world[id].is_member()) {
            let node = &world[id];
            let pod = node.pod.map_or("no pod".into(), |pod| format!("{:?}", pod.template));
            let marks = [
                (world.raft.main == Some(id), "MAIN"),
                (world.raft.leader == Some(id), "leader"),
                (world.unseated == Some(id), "still a MAIN"),
                (node.is_fit(), "fit"),
                (node.is_drained(), "to be evicted"),
                (node.entry == Entry::Unaddressed, "half added"),
                (!node.is_member(), "not registered"),
                (node.terminating(), "terminating"),
                (!node.shows_ready(), "not ready"),
                (!node.answers(), "silent"),
                (node.heard == Heard::Down, "reported down"),
                (node.holds != Holds::Everything, "lacks data"),
            ];
            let marks = marks.iter().filter(|(applies, _)| *applies);
            let marks: String = marks.map(|(_, mark)| format!(", {mark}")).collect();
            text += &format!("\n       {}: {pod}{marks}", name(id));
        }
        text
    }
}
