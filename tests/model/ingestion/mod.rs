//! One DruidIngestion, with edits, a deletion, calls that go wrong, and an operator that crashes.

mod properties;
mod scenarios;
mod world;

use scenarios::Scenario;
use world::*;

use super::explore::{Broken, Fate, Model};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Move {
    /// A whole pass, with what becomes of its step.
    Pass(Luck),
    /// The late call takes effect.
    Land,
    /// The running tasks succeed.
    Finish,
    /// More than `lands_within` goes by, and for a deletion more than `give_up_after`.
    Time,
    /// Druid stops answering, or answers again.
    Outage,
    /// Druid forgets the recorded task, which has ended.
    Purge,
    Edit(Edit),
}

impl Model for Scenario {
    type State = World;
    type Move = Move;

    fn start(&self) -> World {
        World::new(self)
    }

    fn moves(&self, world: &World) -> Vec<(Move, Fate)> {
        let time = if world.late.is_some() { Move::Land } else { Move::Time };
        let bound = [Move::Pass(Luck::Good), Move::Finish, time].map(|step| (step, Fate::Bound));
        let faults = Luck::BAD.map(Move::Pass).into_iter().chain([Move::Purge]).filter(|_| world.faults_left > 0);
        let outage = (world.is_down || world.faults_left > 0).then_some(Move::Outage);
        let edits = self.edits.iter().filter(|_| world.edits_left > 0 && world.life == Life::Alive);
        let optional = faults.chain(outage).chain(edits.map(|&edit| Move::Edit(edit)));
        bound.into_iter().chain(optional.map(|step| (step, Fate::Optional))).collect()
    }

    fn after(&mut self, world: &World, step: Move) -> Result<World, Broken> {
        let mut next = world.clone();
        match step {
            Move::Pass(luck) => match next.pass(self, luck)? {
                Report { complete: true, .. } => {
                    properties::is_finished(self, world)
                        .map_err(|why| format!("Succeeded is reported although {why}"))?;
                }
                // Bad luck needs a call to strike.
                Report { called: false, .. } if luck != Luck::Good => return Ok(world.clone()),
                _ => {}
            },
            Move::Land => next.land()?,
            Move::Finish => next.finish(),
            Move::Time => next.age(),
            Move::Outage => next.is_down = !next.is_down,
            Move::Purge => next.purge(),
            Move::Edit(edit) => next.edit(edit),
        }
        let is_fault = matches!(step, Move::Pass(luck) if luck != Luck::Good) || step == Move::Purge;
        next.faults_left -= u8::from(is_fault && next != *world || step == Move::Outage && next.is_down);
        properties::always(&next).map(|()| next)
    }

    fn at_rest(&mut self, world: &World) -> Result<(), Broken> {
        properties::may_rest(self, world, &world.clone().pass(self, Luck::Good)?)
    }

    fn tell(&mut self, world: &World, step: Move) -> String {
        match step {
            Move::Pass(luck) => {
                let said = world.clone().pass(self, luck).ok().and_then(|report| report.verdict);
                format!(
                    "Pass ({luck:?}): {}",
                    said.map(|it| format!("{} [{}]", it.message, it.rule)).unwrap_or_default()
                )
            }
            other => format!("{other:?}"),
        }
    }

    fn describe(&mut self, world: &World) -> String {
        format!("{:?}, {:?}; Druid has {:?} and the rules {:?}", world.spec, world.life, world.work, world.rules)
    }
}
