//! Each control gives the tables one false reading, or takes one mechanism away. The check has to find the harm.

use std::sync::Arc;

use super::{
    Cluster,
    day_two::{LEADER, drain, switchover, upgrade},
    faults::{Edit::*, Fault},
    observe::tag,
    operator::Lie,
    scenarios::pair,
    setting::{Labels, Scenario},
    state::Template::*,
};
use crate::model::explore::explore;

pub(super) fn assert_finds(scenario: Scenario, lie: Lie, harm: &str) {
    let story = explore(&mut Cluster::new(Scenario { lie, ..scenario })).unwrap_err();
    assert!(story.split("Broken: ").nth(1).is_some_and(|broken| broken.contains(harm)), "{story}");
}

fn calm_switchover() -> Scenario {
    Scenario { fault_budget: 0, ..switchover() }
}

#[test]
fn trusting_a_demotion_makes_two_mains() {
    assert_finds(calm_switchover(), |seen| seen.still_main = Some(false), "a second MAIN");
}

#[test]
fn trusting_the_fence_overlooks_an_open_transaction() {
    let scenario =
        Scenario { switchover: false, fencing: true, admits: |it| matches!(it, Fault::Lag(_)), ..switchover() };
    assert_finds(scenario, |seen| seen.writes.open = Some(Vec::new()), "acknowledged writes are lost");
}

#[test]
fn trusting_the_name_of_a_successor_promotes_an_empty_one() {
    let scenario = Scenario { admits: |fault| fault == Fault::Wipe(0), transactions: false, ..switchover() };
    let lie: Lie = |seen| seen.switchover.iter_mut().for_each(|record| record.to.restarts = 0);
    assert_finds(scenario, lie, "acknowledged writes are lost");
}

#[test]
fn trusting_a_ready_stream_takes_an_empty_replica_for_a_survivor() {
    let scenario = Scenario { busy: false, admits: |fault| fault == Fault::Wipe(0), ..pair() };
    assert_finds(
        scenario,
        |seen| seen.members.iter_mut().for_each(|one| one.stream_broke = true),
        "without a survivor",
    );
}

#[test]
fn forgetting_a_refused_deletion_keeps_the_fence_up() {
    let scenario = Scenario { fencing: true, admits: |fault| fault == Fault::RefuseDeletes, ..pair() };
    assert_finds(scenario, |seen| seen.setback = None, "can repeat for ever");
}

#[test]
fn a_budget_that_counts_ready_pods_evicts_the_main_too_soon() {
    let scenario = Scenario {
        labels: Labels::Forbidden,
        opening: vec![Drain(0)],
        edits: vec![Drain(1)],
        edit_budget: 1,
        ..drain()
    };
    assert_finds(Scenario { switchover: false, ..scenario }, |_| {}, "without a survivor");
}

#[test]
fn overlooking_a_cordon_holds_a_drain_for_ever() {
    assert_finds(drain(), |seen| seen.members.iter_mut().for_each(|one| one.cordoned = false), "a drain never ends");
}

#[test]
fn overlooking_a_pause_moves_the_main() {
    let scenario = Scenario { opening: vec![Paused(true), Data(1)], ..calm_switchover() };
    assert_finds(scenario, |seen| seen.desired.paused = false, "during a pause");
}

#[test]
fn overlooking_the_old_label_puts_two_pods_behind_the_service() {
    let lie: Lie = |seen| {
        let replicas = seen.members.iter_mut().filter(|one| one.listed_as("replica"));
        replicas.flat_map(|one| &mut one.pod).for_each(|pod| Arc::make_mut(pod).marks.role = Some("replica".into()));
    };
    let admits = |fault| matches!(fault, Fault::MoveMain(_));
    let scenario = Scenario { labels: Labels::MarksAndRoles, opening: Vec::new(), admits, ..switchover() };
    assert_finds(scenario, lie, "two pods are labelled");
}

#[test]
fn overlooking_the_tag_downgrades_without_consent() {
    assert_finds(upgrade(), |seen| seen.desired.release = Some(tag(true)), "without consent");
}

#[test]
fn overlooking_leftover_members_restarts_a_coordinator_beside_them() {
    let (leftovers, opening) = (vec![LEADER + 1, LEADER + 2], vec![CoordinatorTemplate(New)]);
    assert_finds(
        Scenario { leftovers, opening, ..calm_switchover() },
        |seen| seen.leftovers.clear(),
        "a pod is restarted before a scale",
    );
}
