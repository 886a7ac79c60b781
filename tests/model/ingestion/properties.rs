//! What is claimed. It is assumed that a call lands within `lands_within` or never, and that nobody else
//! writes to this datasource.

use super::{
    super::{claim, explains, explore::Broken},
    scenarios::Scenario,
    world::*,
};
use crate::ingestion::snapshot::State;

pub(super) fn always(world: &World) -> Result<(), Broken> {
    claim(world.tasks_due >= 0, "a task runs twice")?;
    let active = world.work.values().filter(|item| world.is_active(item)).count();
    claim(active <= 1, "two tasks or supervisors of one resource run")?;
    // A task's second try, which is still on its way, is refused for its id.
    let may_start = matches!(&world.late, Some(Call::Submit(id, item)) if item.version != BAD && !(world.is_task() && world.work.contains_key(id)));
    claim(
        world.life != Life::Gone { warned: false } || active == 0 && !may_start,
        "a deletion has left its work running, and said nothing",
    )
}

pub(super) fn may_replace(running: Option<&Item>, posted: &Item) -> Result<(), Broken> {
    claim(running.is_none_or(|it| it.version != posted.version), "a supervisor restarts for the payload that it has")
}

pub(super) fn may_send(world: &World, call: &Call) -> Result<(), Broken> {
    let is_taken = world.was_purged
        || world.work.values().any(|it| (it.version, it.source) == (world.spec.version, world.spec.source));
    claim(is_taken || !matches!(call, Call::Rules(..)), "rules are sent for a payload that Druid has not taken")
}

pub(super) fn is_finished(scenario: &Scenario, world: &World) -> Result<(), Broken> {
    let state = match (world.is_task(), world.spec.suspend) {
        (true, _) => State::Succeeded,
        (false, true) => State::Suspended,
        (false, false) => State::Reading,
    };
    let is_wanted = |it: &Item| (it.version, it.source, it.state) == (world.spec.version, world.spec.source, state);
    claim(
        world.work.values().any(is_wanted) || world.was_purged,
        "Druid does not have the spec's payload in that state",
    )?;
    let rules = world.rules[usize::from(world.spec.source)];
    // Rules that leave the spec before the operator has seen Druid hold them are not known to be the resource's.
    let may_stay = world.spec.rules.is_none() && (scenario.adopted || scenario.edits.contains(&Edit::Source));
    claim(rules == world.spec.rules || may_stay, "Druid has other rules")?;
    let is_harmless =
        |call: &Call| world.is_task() && matches!(call, Call::Submit(id, _) if world.work.contains_key(id));
    claim(world.late.as_ref().is_none_or(is_harmless), "a call is still on its way")
}

pub(super) fn may_rest(scenario: &Scenario, world: &World, report: &Report) -> Result<(), Broken> {
    let is_stopped = |it: &Item| it.state == State::Failed && it.version == world.spec.version;
    let fitting = [
        (world.is_down, "DruidUnavailable"),
        (world.spec.version == BAD, "Refused"),
        (world.was_purged, "ResultUnknown"),
        (world.was_purged, "TaskLost"),
        (world.spec.suspend && world.is_task(), "Suspended"),
        // The edit came before the operator's first look.
        (world.spec.suspend && scenario.adopted, "SuspendNeverObeyed"),
        // An edit that has stopped the work was then taken back.
        (world.work.values().any(is_stopped) || world.was_purged, "TaskFailed"),
        (world.work.is_empty() && scenario.adopted, "SupervisorGone"),
    ];
    let fitting: Vec<_> = fitting.into_iter().filter_map(|(holds, reason)| holds.then_some(reason)).collect();
    match world.life {
        Life::Gone { .. } => Ok(()),
        Life::Deleted { .. } => Err("the deletion hangs".into()),
        Life::Alive => {
            let is_explained = report.verdict.as_ref().is_some_and(|verdict| explains(verdict, &fitting));
            claim(
                report.complete || is_explained,
                &format!("it rests at {:?}", report.verdict.as_ref().map(|it| it.rule)),
            )
        }
    }
}
