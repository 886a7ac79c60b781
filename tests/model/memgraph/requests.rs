//! The worlds in which a person asks for the MAIN to move, and their controls.

use super::{
    controls::assert_finds,
    day_two::drain,
    faults::{Edit::*, Fault},
    operator::Lie,
    scenarios::{check, normally, pair},
    setting::{Labels, Release::*, Scenario},
    state::Template::*,
};
use crate::memgraph::api::RequestState;

/// Two instances at rest, whose spec asks for neither a switchover nor a fence.
fn request() -> Scenario {
    Scenario { opening: vec![RequestMove(None)], fault_budget: 0, ..pair() }
}

fn named() -> Scenario {
    Scenario { data: 3, opening: vec![RequestMove(Some(2))], ..request() }
}

fn role_comes_back() -> Scenario {
    Scenario {
        admits: |fault| matches!(fault, Fault::MoveMain(_) | Fault::CrashOperator),
        fault_budget: 2,
        ..request()
    }
}

#[test]
fn a_request_survives_any_fault_and_moves_the_main_once() {
    check(Scenario { fault_budget: 1, ..request() });
    check(role_comes_back());
    check(Scenario { requests_fail: true, ..request() });
}

#[test]
fn a_request_restarts_no_pod_for_an_open_transaction() {
    for release in [V3_11, Later] {
        let admits = normally(|fault| matches!(fault, Fault::Lag(_) | Fault::Overdue));
        check(Scenario { release, transactions: true, admits, fault_budget: 1, ..request() });
    }
}

#[test]
fn a_request_promotes_the_named_instance_or_none() {
    check(Scenario { admits: normally(|fault| matches!(fault, Fault::Lag(_))), fault_budget: 1, ..named() });
    check(Scenario { laggard: Some(2), edits: vec![RequestLapses], edit_budget: 1, ..named() });
}

#[test]
fn a_request_yields_to_a_pause_a_roll_and_its_time() {
    let edits = vec![Paused(true), Paused(false), RequestLapses, DataTemplate(New)];
    check(Scenario { supervised: true, edits, edit_budget: 2, ..request() });
    let (opening, edits) = (vec![DataTemplate(New)], vec![RequestMove(None), Approve]);
    check(Scenario { supervised: true, switchover: true, opening, edits, edit_budget: 2, ..request() });
}

#[test]
fn no_eviction_comes_beside_a_requested_move() {
    let (opening, edits) = (vec![RequestMove(None)], vec![Drain(0), Drain(1)]);
    for switchover in [false, true] {
        let (opening, edits) = (opening.clone(), edits.clone());
        check(Scenario { switchover, opening, edits, edit_budget: 1, transactions: false, ..drain() });
    }
    check(Scenario { labels: Labels::MarksAndRoles, ..request() });
}

#[test]
fn each_part_of_a_request_is_needed() {
    assert_finds(role_comes_back(), |seen| seen.answer = None, "moved unasked");
    assert_finds(named(), |seen| seen.request.iter_mut().for_each(|it| it.order.to = None), "than the named one");
    assert_finds(request(), |seen| seen.request = None, "never answered");
    let blocked =
        Scenario { transactions: true, admits: |fault| fault == Fault::Overdue, fault_budget: 1, ..request() };
    let forgets_why: Lie = |seen| seen.answer.iter_mut().for_each(|it| it.state = RequestState::Undone);
    assert_finds(blocked, forgets_why, "a pod is restarted for a request");
}
