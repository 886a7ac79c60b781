//! What is claimed of Druid rollouts. Each claim is judged on the true state of the world, never on
//! the facts that the operator has made of it.
//!
//! Assumed:
//! - A pass reads everything at one instant, though a workload's status may be of any age.
//! - A pod that is Ready serves, and a new pod on a sound template starts once a coordinator serves.
//! - `operator::call` describes what `druid::io::act` writes.

use super::{
    operator::Decided,
    scenarios::{Origin, Scenario},
    world::*,
};
use crate::{
    druid::api::NodeType,
    lifecycle::Phase,
    model::{claim, explains, explore::Broken},
    objects::Kind,
};

/// Safety of one call, on the world as it is when the pass decides.
pub(super) fn may_send(world: &World, scenario: &Scenario, call: Call) -> Result<(), Broken> {
    let destroys = |what: &str| {
        claim(!world.paused, &format!("{what} during a pause"))?;
        claim(!world.invalid, &format!("{what} under an invalid spec"))
    };
    match call {
        Call::Write { group, seen: Some(seen), new } if seen.template != new.template => {
            destroys("a group is rolled")?;
            claim(!world.unreadable, "a group is rolled on an incomplete configuration")?;
            let held = seen.record.is_none_or(|record| record.differs && record.rendered == new.template);
            claim(!held || world.takeover_accepted, "a takeover restarts pods")?;
            let (shape, own) = (&scenario.shapes[group], &world.groups[group]);
            if is_historical(scenario, group) {
                let overtakes =
                    !shape.ordered && !shape.manual && new.replicas > 1 && own.count(Pod::serves) < new.replicas;
                claim(!overtakes || new.is_braked(), "Kubernetes may replace a historical beside one that is down")?;
                let leaves = |(other, slot, _): (usize, usize, Pod)| {
                    let count = world.groups[other].workload.map_or(0, |live| live.replicas);
                    is_historical(scenario, other) && slot >= count.into()
                };
                claim(!world.pods().any(leaves), "historicals roll while one is being removed")?;
            }
            may_roll(world, scenario, group)
        }
        Call::Write { group, seen: Some(seen), new }
            if new.replicas < seen.replicas && is_historical(scenario, group) =>
        {
            if !world.groups[group].listed {
                destroys("a pod of a removed group goes")?;
            }
            let serves = |slot: &usize| world.groups[group].pods[*slot].is_some_and(|pod| pod.serves());
            let mut lost = (new.replicas.into()..seen.replicas.into()).filter(serves);
            lost.try_for_each(|slot| may_stop_historical(world, scenario, group, slot))?;
            let lost = (new.replicas.into()..seen.replicas.into()).filter(serves);
            claim(lost.count() <= 1, "two historicals are removed together")
        }
        Call::Restart { group, slot } => {
            destroys("a pod is restarted")?;
            let own = &world.groups[group];
            let (pod, live) = own.pods[slot].zip(own.workload).ok_or("a pod without a workload is restarted")?;
            claim(pod.template != live.template || pod.misled, "a current pod is restarted")?;
            if pod.serves() { may_stop_historical(world, scenario, group, slot) } else { Ok(()) }
        }
        Call::DeletePod { group, slot } => {
            destroys("a pod is deleted")?;
            let serves = world.groups[group].pods[slot].is_some_and(|pod| pod.serves());
            claim(!serves, "a pod that serves is deleted")?;
            claim(!world.ghost.undisturbed, "an undisturbed roll restarts a pod twice")
        }
        Call::Replace { group, slot } => {
            destroys("a pod is replaced")?;
            let own = &world.groups[group];
            claim(own.pods[slot].is_some_and(|pod| pod.misled), "a pod with the right configuration is replaced")?;
            let serves = own.pods[slot].is_some_and(|pod| pod.serves());
            claim(!serves || own.count(Pod::serves) == own.replicas, "a second pod of a group is taken down")?;
            may_roll(world, scenario, group)
        }
        Call::Prune(group) => {
            destroys("a group is removed")?;
            let is_empty = world.groups[group].count(|_| true) == 0;
            claim(is_empty || !is_historical(scenario, group), "a tier is deleted with its pods")?;
            let unready_peer = |other: usize| {
                scenario.shapes[other].node_type == scenario.shapes[group].node_type
                    && world.groups[other].listed
                    && !world.groups[other].is_settled()
            };
            claim(!GROUPS.into_iter().any(unready_peer), "a group is removed before its successor serves")
        }
        Call::DeleteClaim(slot) => {
            destroys("a claim is deleted")?;
            claim(!is_needed(world, slot), "a claim that is needed is deleted")?;
            claim(world.claims[slot] == Some(Claim::MarkedLongAgo), "a claim is deleted without its grace period")
        }
        Call::SetClaim { .. } => claim(!world.invalid, "a claim is edited under an invalid spec"),
        Call::Write { .. } | Call::Mark(..) | Call::Configure => Ok(()),
    }
}

fn is_historical(scenario: &Scenario, group: usize) -> bool {
    scenario.shapes[group].node_type == NodeType::Historical
}

/// Every other historical serves, and Kubernetes is not about to stop one.
fn may_stop_historical(world: &World, scenario: &Scenario, group: usize, slot: usize) -> Result<(), Broken> {
    for other in GROUPS.into_iter().filter(|other| is_historical(scenario, *other)) {
        let tier = &world.groups[other];
        let Some(live) = tier.workload else { continue };
        // A surplus pod that is missing may stay away.
        let staying = if tier.listed { live.replicas.min(tier.replicas) } else { 0 };
        for (place, pod) in tier.pods.iter().enumerate().filter(|(place, _)| (other, *place) != (group, slot)) {
            let is_up = pod.map_or(place >= staying.into(), |pod| pod.serves() && place < live.replicas.into());
            claim(is_up, "a historical goes while another is down")?;
        }
        let rolls = !live.is_braked() && !scenario.shapes[other].manual;
        claim(!rolls || tier.count(|pod| pod.template != live.template) == 0, "a historical goes beside a roll")?;
    }
    Ok(())
}

fn is_needed(world: &World, slot: usize) -> bool {
    let group = &world.groups[STORING];
    let live = group.workload.map_or(0, |live| live.replicas);
    let wanted = group.listed && (slot < group.replicas.into() || group.replicas == 0);
    wanted || slot < live.into() || group.pods[slot].is_some()
}

fn may_roll(world: &World, scenario: &Scenario, group: usize) -> Result<(), Broken> {
    let is_moving = |index: usize| {
        let group = &world.groups[index];
        let outdated = |pod: &Pod| group.workload.is_some_and(|live| live.template != pod.template);
        group.listed && (world.ghost.in_turn[index] || group.count(outdated) > 0)
    };
    // A turn lasts until a pass has seen it end. Whoever edits a workload directly begins one too, and
    // only a Deployment's status can show that such a turn has ended.
    let has_turn = world.groups[group]
        .workload
        .is_some_and(|live| live.record.is_some_and(|record| record.turn || record.stored != live.template));
    let status = world.groups[group].status;
    let has_turn = has_turn || scenario.shapes[group].kind == Kind::Deployment && status.updated < status.replicas;
    if !scenario.rolling_deploy || is_moving(group) || has_turn || world.groups[group].count(Pod::serves) == 0 {
        return Ok(());
    }
    claim(!GROUPS.into_iter().any(is_moving), "a second group is taken down")?;
    let rank = |group: usize| match scenario.shapes[group].node_type {
        NodeType::Historical => 0,
        NodeType::Coordinator => 2,
        _ => 1,
    };
    let skipped = |other: usize| {
        let waits = world.groups[other].workload.is_some_and(|live| live.template != world.groups[other].wanted);
        let is_way_back = matches!(scenario.origin, Origin::Upgraded | Origin::Versioned);
        waits && if is_way_back { rank(other) > rank(group) } else { rank(other) < rank(group) }
    };
    claim(!world.ghost.undisturbed || !GROUPS.into_iter().any(skipped), "groups roll out of order")
}

/// What `Succeeded` has to mean.
pub(super) fn is_finished(world: &World) -> Result<(), Broken> {
    claim(!world.invalid && !world.unreadable, "the spec cannot be carried out")?;
    for group in &world.groups {
        let live = group.workload.map(|live| (live.template, live.replicas));
        let wanted = group.listed.then_some((group.wanted, group.replicas));
        claim(live == wanted, "a workload is not as the spec wants it")?;
        claim(!group.listed || group.is_settled(), "a pod is missing, outdated or not ready")?;
    }
    claim(!world.pods().any(|(.., pod)| pod.misled), "a pod runs a reverted configuration")?;
    let mut claims = world.claims.iter().zip(world.claim_settings).filter(|(claim, _)| claim.is_some());
    claim(claims.all(|(_, has)| has == [world.claim_template; 2]), "an edit has not reached a claim")?;
    claim(world.configured, "the dynamic configuration is not applied")
}

/// Progress: when nothing more is bound to happen, the rollout has succeeded, or something that
/// only a person can mend stands in its way and the status says so.
pub(super) fn may_rest(world: &World, scenario: &Scenario, decided: &Decided) -> Result<(), Broken> {
    // The `Converged` condition quotes a failing apply, and nothing can tell of a failing status write.
    if world.failing.is_some() {
        return Ok(());
    }
    let historical_down = world.pods().any(|(group, _, pod)| is_historical(scenario, group) && !pod.serves());
    let unscaled = |index: usize| {
        let (group, may_wait) = (&world.groups[index], historical_down && is_historical(scenario, index));
        let is_held = |live: Workload| live.replicas < group.replicas || live.replicas > group.replicas && !may_wait;
        group.listed && group.workload.is_some_and(is_held)
    };
    claim(world.invalid || world.unreadable || !GROUPS.into_iter().any(unscaled), "scaling is held back")?;
    let succeeded = world.phase == Some(Phase::Succeeded);
    let Err(unfinished) = is_finished(world) else {
        let orphan = |slot: usize| world.claims[slot].is_some() && !is_needed(world, slot);
        claim(world.paused || !(0..world.claims.len()).any(orphan), "an orphaned claim stays")?;
        let is_braked = |group: &Group| group.workload.is_some_and(|live| live.is_braked());
        claim(!world.groups.iter().any(is_braked), "a brake stays")?;
        return claim(succeeded, "the rollout is finished and never succeeds");
    };
    let reasons = reasons_to_park(world, scenario);
    // After a success, damage is for the conditions to report.
    claim(
        explains(&decided.verdict, &reasons) || succeeded && !reasons.is_empty(),
        &format!("the operator rests although {unfinished}; the reasons that would justify it are {reasons:?}"),
    )
}

/// A StatefulSet with `OrderedReady` has its crash-looping pod deleted for as long as it crashes.
pub(super) fn may_retry_for_ever(world: &World) -> bool {
    let crashing = |group: &Group| group.workload.is_some_and(|live| live.template == Template::Crashing);
    world.groups.iter().any(|group| crashing(group) && (group.wanted == Template::Crashing || world.unreadable))
}

fn reasons_to_park(world: &World, scenario: &Scenario) -> Vec<&'static str> {
    let broken = world.groups.iter().any(|group| group.listed && group.wanted == Template::Crashing);
    // A new template replaces a sick pod, so an outdated one is no excuse.
    let sick = world.pods().any(|(group, _, pod)| {
        pod.troubled && (pod.template == world.groups[group].wanted || scenario.shapes[group].manual)
    });
    let manual =
        world.pods().any(|(group, _, pod)| scenario.shapes[group].manual && pod.template != world.groups[group].wanted);
    let differs = |group: &Group| group.workload.and_then(|live| live.record).is_some_and(|record| record.differs);
    let held = !world.takeover_accepted && world.groups.iter().any(differs);
    let paused_on_a_crash = world.paused && world.pods().any(|(.., pod)| pod.life == Life::CrashLooping);
    let obstacles: [(bool, &[&str]); 8] = [
        (broken || sick, &["GroupStalled", "PodsFailing", "PeerDown"]),
        (world.paused, &["Paused"]),
        // A pause also stops the deletion of a pod that blocks its StatefulSet.
        (paused_on_a_crash, &["GroupStalled"]),
        // A pod that waits for a coordinator counts as stalled after five minutes. No world has that clock.
        (paused_on_a_crash && !world.is_coordinated(&scenario.shapes), &["GroupRolling"]),
        (world.invalid, &["InvalidSpec"]),
        (world.unreadable, &["ExtraConfigUnreadable"]),
        (manual, &["AwaitingManualRestart"]),
        (held, &["TakeoverDiffers"]),
    ];
    let present = obstacles.into_iter().filter(|(present, _)| *present);
    present.flat_map(|(_, reasons)| reasons).copied().collect()
}
