//! Asks the tables, and writes into the record what their outcomes mean. A pass takes one step at most.

use super::{
    api::{IngestionStatus, Kind, Milestone, Origin, Posted, Record, Submission, Suspension},
    facts,
    json::exact_digest,
    report,
    snapshot::{Setting, Snapshot, State},
    step::Action,
    wanted::Wanted,
};
use crate::{
    pass::Plan,
    rules::{
        Verdict,
        ingestion::{setting, work},
        properties::Workloads,
    },
};

pub(crate) fn plan(snapshot: &Snapshot) -> Plan<IngestionStatus, Action> {
    let mut record = with_readings(snapshot);
    let facts = facts::work(snapshot, &record);
    let work::Decision { outcome, verdict } = work::decide(&facts);
    let is_quiet = matches!(
        outcome,
        work::Outcome::Done(_) | work::Outcome::Wait(_) | work::Outcome::Hold(_) | work::Outcome::Fail(_)
    );
    let is_recorded = is_quiet
        && (facts.record, facts.attempt, facts.doubt) == (work::Record::Same, work::Attempt::None, work::Doubt::No)
        && (facts.paused, facts.rival) == (work::Paused::No, work::Rival::No);
    let mut action = follow_work(snapshot, &mut record, outcome);
    let (mut verdicts, mut acting) = (vec![verdict], action.as_ref().map(|_| 0));

    let settings = snapshot.wanted().into_iter().flat_map(|wanted| Setting::ALL.map(|setting| (wanted, setting)));
    for (wanted, setting) in settings {
        let work = if is_recorded && action.is_none() { setting::Work::Recorded } else { setting::Work::Unsettled };
        let decision = setting::decide(&facts::setting(snapshot, wanted, setting, record.setting(setting), work));
        if let Some(step) = follow_setting(snapshot, wanted, setting, record.setting_mut(setting), decision.outcome) {
            (action, acting) = (Some(step), Some(verdicts.len()));
        }
        verdicts.push(decision.verdict);
    }

    record.called_at = match &action {
        Some(action) if action.calls_druid() => Some(snapshot.now),
        _ => record.called_at.filter(|_| record.attempt.is_some() || snapshot.memory.doubt.is_some()),
    };
    let is_open = |verdict: &Verdict| verdict.properties.workloads != Workloads::Complete;
    let leading = verdicts[acting.or(verdicts.iter().position(is_open)).unwrap_or(0)].clone();
    let step = action.map(|action| action.step(leading.clone(), record.submitted.is_none()));
    Plan { steps: step.into_iter().collect(), verdicts, ..report::plan(snapshot, record, leading) }
}

/// The record, with what Druid shows now and may not show later.
fn with_readings(snapshot: &Snapshot) -> Record {
    let mut record = snapshot.record.clone();
    let state = record.submitted.as_ref().and_then(|it| Some(snapshot.at(&it.place).ok()??.state));
    if let Some(submitted) = record.submitted.as_mut().filter(|it| !it.has_ended()) {
        submitted.reached = match (submitted.place.kind, state) {
            (Kind::Task, Some(State::Succeeded)) => Some(Milestone::Succeeded),
            (Kind::Task, Some(State::Failed)) => Some(Milestone::Failed),
            (Kind::Supervisor, Some(State::Reading)) => Some(Milestone::Reading),
            (_, Some(State::Suspended | State::Failed)) => None,
            _ => submitted.reached,
        };
    }
    let Some(wanted) = snapshot.wanted() else { return record };
    let is_suspended = state.map(|state| state == State::Suspended);
    record.suspension = match (wanted.suspend, record.suspension) {
        (true, Some(Suspension::Inherited)) if !facts::is_accepted(snapshot) && is_suspended != Some(true) => {
            Some(Suspension::Inherited)
        }
        (true, _) => Some(Suspension::Obeyed),
        (false, Some(Suspension::Obeyed)) if is_suspended != Some(false) || snapshot.memory.doubt.is_some() => {
            Some(Suspension::Obeyed)
        }
        (false, _) => None,
    };
    for (setting, (digest, held)) in &snapshot.memory.posted {
        if let Some(posted) = record.setting_mut(*setting).as_mut().filter(|it| it.digest.is_empty()) {
            (posted.digest, posted.held) = (digest.clone(), held.clone());
        }
    }
    record
}

fn follow_work(snapshot: &Snapshot, record: &mut Record, outcome: work::Outcome) -> Option<Action> {
    let target = || snapshot.wanted().zip(snapshot.place());
    match outcome {
        work::Outcome::Guard(permit) => return Some(Action::Guard(permit)),
        work::Outcome::Stop(permit) => return Some(Action::Stop(permit, record.submitted.as_ref()?.place.clone())),
        work::Outcome::Suspend(permit) => return Some(Action::Suspend(permit, snapshot.place()?)),
        work::Outcome::Resume(permit) => return Some(Action::Resume(permit, snapshot.place()?)),
        work::Outcome::Submit(permit) => {
            let (wanted, place) = target()?;
            let suspended = match snapshot.at(&place).ok()? {
                Some(work) if work.state == State::Suspended => true,
                Some(_) => wanted.suspend && record.suspension == Some(Suspension::Obeyed),
                None => wanted.suspend,
            };
            if wanted.kind == Kind::Task {
                // The question of an earlier task is settled, also if Druid refuses this one.
                record.origin = Origin::New;
            }
            let body = wanted.body(&place.id, suspended);
            return Some(Action::Submit(permit, record.attempt.insert(wanted.submission(place)).clone(), body));
        }
        work::Outcome::Confirm => record.submitted = record.attempt.take(),
        work::Outcome::Forget => record.attempt = None,
        work::Outcome::Adopt => {
            let (wanted, place) = target()?;
            let is_own = match wanted.kind {
                Kind::Task => wanted.given_id().is_none(),
                Kind::Supervisor => snapshot.at(&place).ok()??.stamp.is_some(),
            };
            match is_own {
                true => record.submitted = Some(wanted.submission(place)),
                false => record.inherit(wanted.submission(place), Some(wanted)),
            }
        }
        work::Outcome::Assume => {
            if record.submitted.is_none() {
                let wanted = snapshot.wanted()?;
                record.inherit(wanted.submission(wanted.place("")), Some(wanted));
            }
            record.submitted.as_mut()?.reached = Some(Milestone::DeclaredDone);
        }
        // Either resource may have posted last, so the one that is left has to post again.
        work::Outcome::Fail(work::FailReason::Conflict) => {
            let stamp = snapshot.current().and(snapshot.wanted()).map(|wanted| wanted.stamp.clone());
            record.submitted = record.submitted.take().map(|it| Submission { stamp: stamp.or(it.stamp), ..it });
        }
        work::Outcome::Done(_) | work::Outcome::Wait(_) | work::Outcome::Hold(_) | work::Outcome::Fail(_) => {}
    }
    None
}

fn follow_setting(
    snapshot: &Snapshot,
    wanted: &Wanted,
    setting: Setting,
    posted: &mut Option<Posted>,
    outcome: setting::Outcome,
) -> Option<Action> {
    match outcome {
        setting::Outcome::Post(permit) => {
            let found = match posted.take() {
                Some(earlier) if earlier.digest.is_empty() || !earlier.held.is_empty() => earlier.found,
                _ => snapshot.live_setting(setting).map(exact_digest).unwrap_or_default(),
            };
            *posted = Some(Posted { found, ..Posted::on_its_way(wanted) });
            return Some(Action::Post(permit, setting, wanted.setting(setting)?.clone()));
        }
        setting::Outcome::Remove(permit) => return Some(Action::Remove(permit, setting)),
        setting::Outcome::Forget => *posted = None,
        setting::Outcome::Done => {
            let (given, live) = (wanted.setting(setting)?, snapshot.live_setting(setting)?);
            *posted =
                Some(Posted { digest: exact_digest(given), held: exact_digest(live), ..Posted::on_its_way(wanted) });
        }
        setting::Outcome::Wait(_) | setting::Outcome::Hold(_) | setting::Outcome::Fail(_) => {}
    }
    None
}
