//! The worlds that are explored, and their bounds.

use super::{
    Cluster,
    faults::Edit::{self, *},
    world::{Template::*, *},
};
use crate::{
    druid::api::NodeType,
    model::{explore::explore, extra_faults, report},
    objects::Kind,
};

pub(super) struct Scenario {
    pub shapes: [Shape; 3],
    pub origin: Origin,
    pub rolling_deploy: bool,
    /// The edits that begin the rollout.
    pub opening: Vec<Edit>,
    /// Any of these may come at any step, `edit_budget` times in all.
    pub edits: Vec<Edit>,
    pub edit_budget: u8,
    pub fault_budget: u8,
    /// The watches may stall once, beside the faults.
    pub stalls: bool,
    /// Requests of one kind may fail for one spell, beside the faults.
    pub requests_fail: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Nothing,
    /// Another operator made the workloads.
    Foreign,
    Running,
    /// Running, with every pod started on a configuration that has since been reverted.
    Reverted,
    /// Running, but for the second group, which the spec does not list yet.
    WithoutSecond,
    /// Running on the new image, after a rollout from the old one that succeeded.
    Upgraded,
    /// Running on the new image from the start. Only its tag says that the old one is older.
    Versioned,
}

impl Scenario {
    pub(super) fn start(&self) -> World {
        let template = if matches!(self.origin, Origin::Upgraded | Origin::Versioned) { New } else { Old };
        let group = |index: usize| {
            let replicas = self.shapes[index].replicas;
            let listed = self.origin != Origin::WithoutSecond || index != 1;
            let exists = listed && self.origin != Origin::Nothing;
            let record = Record {
                previous_image: (self.origin == Origin::Upgraded).then_some(Old),
                ..Record::of(template, replicas)
            };
            let record = (self.origin != Origin::Foreign).then_some(record);
            let pod = Pod {
                template,
                life: Life::Ready,
                terminating: false,
                troubled: false,
                misled: self.origin == Origin::Reverted,
            };
            Group {
                listed,
                wanted: template,
                replicas,
                workload: exists.then_some(Workload { template, replicas, record }),
                status: Status::default(),
                pods: [0, 1, 2].map(|slot| (exists && slot < replicas).then_some(pod)),
            }
        };
        let mut world = World {
            groups: GROUPS.map(group),
            claims: Default::default(),
            claim_template: 0,
            claim_settings: Default::default(),
            paused: false,
            invalid: false,
            unreadable: false,
            takeover_accepted: false,
            configured: self.origin != Origin::Nothing,
            phase: None,
            successful_images: [template; 3],
            calls: Vec::new(),
            cache: None,
            failing: None,
            ghost: Ghost {
                faults_left: self.fault_budget,
                edits_left: self.edit_budget,
                may_stall: self.stalls,
                may_fail: self.requests_fail,
                undisturbed: true,
                ..Ghost::default()
            },
        };
        for group in GROUPS {
            world.happen(Event::Sync(group), &self.shapes);
        }
        for &edit in &self.opening {
            world.edit(edit);
            world.ghost.undisturbed &= edit != Templates(Crashing);
        }
        world
    }
}

const HOT: Shape = Shape {
    key: "hot",
    node_type: NodeType::Historical,
    kind: Kind::StatefulSet,
    replicas: 2,
    ordered: false,
    manual: false,
};
const COLD: Shape = Shape { key: "cold", replicas: 1, ..HOT };
const BROKER: Shape = Shape { key: "broker", node_type: NodeType::Broker, kind: Kind::Deployment, ..COLD };
const COORDINATOR: Shape = Shape { key: "coordinator", node_type: NodeType::Coordinator, ordered: true, ..COLD };

/// A new image for two historicals, a broker and a coordinator, with one fault of any kind.
fn roll() -> Scenario {
    Scenario {
        shapes: [HOT, BROKER, COORDINATOR],
        origin: Origin::Running,
        rolling_deploy: true,
        opening: vec![Templates(New)],
        edits: Vec::new(),
        edit_budget: 0,
        fault_budget: 1,
        stalls: false,
        requests_fail: false,
    }
}

fn edited(edit_budget: u8, edits: &[Edit]) -> Scenario {
    Scenario { edits: edits.into(), edit_budget, fault_budget: 0, ..roll() }
}

fn check(mut scenario: Scenario) {
    scenario.fault_budget += extra_faults();
    report(explore(&mut Cluster::new(scenario)));
}

#[test]
fn a_roll_survives_any_fault() {
    check(roll());
}

#[test]
fn an_edited_deployment_whose_last_old_pod_is_evicted_still_counts_as_rolling() {
    check(Scenario { shapes: [COLD, BROKER, COORDINATOR], fault_budget: 2, ..roll() });
}

#[test]
fn pods_that_read_a_reverted_configuration_are_replaced_one_at_a_time() {
    let shapes = [HOT, COLD, COORDINATOR];
    check(Scenario { origin: Origin::Reverted, shapes, opening: Vec::new(), ..roll() });
    check(Scenario {
        origin: Origin::Reverted,
        shapes,
        opening: Vec::new(),
        ..edited(1, &[Templates(New), Paused(true)])
    });
}

#[test]
fn two_tiers_never_restart_together() {
    check(Scenario { shapes: [Shape { ordered: true, ..HOT }, COLD, COORDINATOR], ..roll() });
}

#[test]
fn a_roll_follows_any_edit_of_its_templates() {
    check(edited(1, &[Templates(Old), Templates(Newer), Templates(Crashing), Template(0, Tuned)]));
}

#[test]
fn a_broken_image_halts_and_its_repair_resumes() {
    for ordered in [false, true] {
        let shapes = [Shape { ordered, ..HOT }, BROKER, COORDINATOR];
        let repairs = edited(1, &[Templates(Old), Templates(New)]);
        check(Scenario { shapes, opening: vec![Templates(Crashing)], ..repairs });
    }
}

#[test]
fn a_new_cluster_comes_up_also_after_a_broken_image() {
    let repair = edited(1, &[Templates(New)]);
    check(Scenario {
        origin: Origin::Nothing,
        shapes: [COLD, BROKER, COORDINATOR],
        opening: vec![Templates(Crashing)],
        ..repair
    });
}

#[test]
fn scaling_keeps_every_claim_that_is_needed() {
    let scales = edited(2, &[Replicas(0, 0), Replicas(0, 1), Replicas(0, 2), Paused(true)]);
    check(Scenario { opening: vec![Template(0, New)], ..scales });
}

#[test]
fn an_edit_of_a_claim_template_reaches_every_claim_before_the_rollout_succeeds() {
    let edits = edited(2, &[ClaimTemplate(0), ClaimTemplate(2), Replicas(0, 3), Invalid(true)]);
    check(Scenario { opening: vec![ClaimTemplate(1)], ..edits });
    check(Scenario { requests_fail: true, opening: vec![ClaimTemplate(1)], ..edited(0, &[]) });
}

#[test]
fn historicals_are_removed_one_at_a_time_and_never_beside_a_roll() {
    let shapes = [Shape { replicas: 3, ..HOT }, COLD, COORDINATOR];
    check(Scenario { shapes, opening: vec![Replicas(0, 1)], ..roll() });
    for opening in [Replicas(0, 1), Listed(0, false)] {
        let edits = edited(1, &[Template(0, New), Template(1, New), Replicas(0, 3), Listed(0, true), Paused(true)]);
        check(Scenario { shapes, opening: vec![opening], ..edits });
    }
    check(Scenario { shapes, opening: vec![Template(1, New)], ..edited(1, &[Replicas(0, 1), Listed(0, false)]) });
}

#[test]
fn a_tier_with_a_pod_down_loses_no_second_one_to_its_roll() {
    let shapes = [Shape { replicas: 3, ..HOT }, COLD, COORDINATOR];
    check(Scenario { shapes, opening: vec![Template(0, New)], ..roll() });
}

#[test]
fn a_way_back_reverses_the_order() {
    for origin in [Origin::Upgraded, Origin::Versioned] {
        check(Scenario { origin, opening: vec![Templates(Old)], ..edited(0, &[]) });
    }
}

#[test]
fn a_stale_cache_starts_no_second_group() {
    let (shapes, opening) =
        ([Shape { key: "hot", ..COLD }, COLD, COORDINATOR], vec![Template(0, New), Template(1, New)]);
    check(Scenario { stalls: true, shapes, opening, ..edited(0, &[]) });
}

#[test]
fn a_stale_cache_deletes_no_claim_that_is_needed_again() {
    let (shapes, opening) = ([HOT, COLD, COORDINATOR], vec![Replicas(0, 1)]);
    check(Scenario { stalls: true, shapes, opening, ..edited(1, &[Replicas(0, 2)]) });
}

#[test]
fn a_roll_and_a_scale_down_outlast_failing_requests() {
    check(Scenario { requests_fail: true, shapes: [COLD, BROKER, COORDINATOR], ..edited(0, &[]) });
    check(Scenario { requests_fail: true, opening: vec![Replicas(0, 1)], ..edited(1, &[Replicas(0, 2)]) });
}

#[test]
fn a_pause_a_bad_spec_or_a_missing_map_holds_a_roll() {
    let holds = [Paused, Invalid, Unreadable].map(|hold| [hold(true), hold(false)]);
    check(edited(2, holds.as_flattened()));
}

#[test]
fn a_takeover_restarts_nothing_without_consent() {
    let edits = edited(2, &[AcceptTakeover, Template(0, New), Templates(New)]);
    check(Scenario { origin: Origin::Foreign, opening: vec![Template(1, Tuned)], ..edits });
}

#[test]
fn a_renamed_tier_serves_until_its_successor_does() {
    check(Scenario {
        shapes: [HOT, COLD, COORDINATOR],
        origin: Origin::WithoutSecond,
        opening: vec![Listed(0, false), Listed(1, true)],
        ..edited(1, &[Paused(true)])
    });
}

#[test]
fn a_group_left_to_a_person_holds_the_others() {
    check(Scenario { shapes: [Shape { manual: true, ..HOT }, BROKER, COORDINATOR], ..edited(1, &[Templates(Old)]) });
}

#[test]
fn without_rolling_deploy_every_group_still_arrives() {
    check(Scenario { rolling_deploy: false, ..edited(0, &[]) });
}
