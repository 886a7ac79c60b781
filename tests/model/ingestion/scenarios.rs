//! The bounds.

use super::{
    super::{explore::explore, extra_faults, has_own_tables, report},
    world::{BAD, Edit},
};
use crate::ingestion::api::IngestionStatus;

pub(super) struct Scenario {
    pub kind: &'static str,
    /// The Go operator has submitted it.
    pub adopted: bool,
    pub rules: Option<u8>,
    pub edits: &'static [Edit],
    pub edit_budget: u8,
    pub faults: u8,
    /// What a broken operator does to a status before it is stored.
    pub spoil: fn(IngestionStatus) -> IngestionStatus,
}

fn scenario(kind: &'static str, adopted: bool, edits: &'static [Edit]) -> Scenario {
    Scenario { kind, adopted, rules: None, edits, edit_budget: 2, faults: 1 + extra_faults(), spoil: |status| status }
}

const OF_TASKS: &[Edit] = &[Edit::Payload(0), Edit::Payload(1), Edit::Payload(BAD), Edit::Delete];
const OF_SUPERVISORS: &[Edit] = &[Edit::Payload(0), Edit::Payload(1), Edit::Source, Edit::Suspend, Edit::Delete];
const OF_RULES: &[Edit] = &[Edit::Rules(None), Edit::Rules(Some(0)), Edit::Rules(Some(1)), Edit::Payload(BAD)];

#[test]
fn a_task_runs_once_for_each_payload() {
    for adopted in [false, true] {
        report(explore(&mut scenario("native-batch", adopted, OF_TASKS)));
    }
}

#[test]
fn a_supervisor_restarts_only_for_an_edit_and_goes_with_its_resource() {
    for adopted in [false, true] {
        report(explore(&mut scenario("kafka", adopted, OF_SUPERVISORS)));
    }
}

#[test]
fn rules_follow_the_spec_once_druid_has_taken_the_payload() {
    report(explore(&mut Scenario { rules: Some(0), ..scenario("kafka", false, OF_RULES) }));
}

#[test]
fn two_faults_in_a_row_start_nothing_twice() {
    for kind in ["native-batch", "kafka"] {
        let edits = &[Edit::Payload(1), Edit::Delete];
        report(explore(&mut Scenario { edit_budget: 1, faults: 2 + extra_faults(), ..scenario(kind, false, edits) }));
    }
}

#[test]
fn an_operator_that_does_not_record_its_calls_is_caught() {
    let forget_attempt = |mut status: IngestionStatus| {
        status.record.iter_mut().for_each(|record| record.attempt = None);
        status
    };
    let forget_time = |mut status: IngestionStatus| {
        status.record.iter_mut().for_each(|record| record.called_at = None);
        status
    };
    let spoilers: [(fn(_) -> _, &[_], _); 2] = [
        (forget_attempt, &[Edit::Delete], "left its work running"),
        (forget_time, &[], "restarts for the payload that it has"),
    ];
    for (spoil, edits, says) in spoilers.into_iter().filter(|_| !has_own_tables()) {
        let story = explore(&mut Scenario { spoil, ..scenario("kafka", false, edits) }).unwrap_err();
        assert!(story.contains(says), "{story}");
    }
}
