//! What is claimed of Memgraph rollouts. Each claim is judged on the true state of the world, never
//! on the facts that the operator has made of it.
//!
//! Assumed:
//! - A pass reads everything at one instant. A failure that nobody could have noticed yet counts
//!   as coming after it.
//! - Detection, election and promotion end within `Observation::failover_time`.
//! - A statement whose caller has gone commits within that time too, before the next one, before
//!   a pod has started, and within the pause after a setback.
//! - A leader that yields is not elected again at once, and a leader takes back a wiped member.
//! - A MAIN connects to the replicas that are level with it before it takes its first write.
//! - The old MAIN's pod can be deleted, or its idle client speaks in the end.
//! - `Timers` and `Attempts` date what they see correctly.

use super::{
    calls::Call,
    faults::Fault,
    operator::Decided,
    setting::{Labels, Release, Scenario},
    state::*,
};
use crate::{
    lifecycle::Phase,
    memgraph::api::RequestState,
    model::{claim, explains, explore::Broken, has_own_tables},
    objects::Size,
};

/// Safety of one call, on the world as it is when the pass decides.
pub(super) fn may_send(world: &World, scenario: &Scenario, call: Call, to: Option<Id>) -> Result<(), Broken> {
    claim(!(world.paused && disrupts(world, call)), "a disruptive step is taken during a pause")?;
    match call {
        Call::Delete(id) if world.unseated == Some(id) => {
            let stays = world.is_current(id) && world[id].pod.is_some_and(|pod| pod.host == Host::Open);
            claim(
                !(world.moves_on_request() || world.ghost.request_spent && stays),
                "a pod is restarted for a request",
            )?;
            let survives =
                |other: Id| other != id && world[other].heard != Heard::Down && world[other].holds != Holds::TooLittle;
            claim(DATA.any(survives), "a demoted MAIN is deleted without a survivor")
        }
        Call::Delete(id) => may_delete(world, scenario, id),
        Call::Demote(id) => {
            may_move(world, scenario, id)?;
            claim(
                world.writes != Writes::Accepted || scenario.release < Release::V3_12,
                "the MAIN is demoted ahead of its fence",
            )?;
            claim(
                world.transaction != Some(Transaction::Writing) || !world.raft.read_only,
                "the MAIN is demoted while a write can commit",
            )?;
            may_take_out(world, id, false)
        }
        // One that is stopping, or has restarted, is behind the fence, or has every write refused by the replicas.
        Call::Seat(id) => {
            let is_named = |asked: Asked| id == asked.from || asked.to.is_none_or(|to| to == id);
            claim(
                !world.moves_on_request() || world.request.is_some_and(is_named),
                "another than the named one is promoted",
            )?;
            let demoted = world.status.switchover.is_some_and(|[old, _]| !old.replaced && !world[old.id].terminating());
            claim(!demoted || world.unseated.is_none_or(|old| old == id), "a second MAIN is named beside the first")
        }
        Call::Unregister(id) => {
            claim(!world.is_declared(id), "a declared member is retired")?;
            claim(
                world[id].entry != Entry::Unaddressed,
                "a half-added coordinator is removed, which aborts the leader",
            )?;
            may_take_out(world, id, true)
        }
        Call::Shrink { .. } => claim(
            ALL.all(|id| world.is_declared(id) || !world[id].is_member()),
            "a pod is removed while it is a member",
        ),
        Call::Promote(_) => claim(!world.status.main_seen, "the operator names a MAIN although it has seen one"),
        Call::Register(_) => claim(
            to.is_some_and(|to| world[to].is_member()) || !ALL.any(|id| world[id].is_member()),
            "a second cluster is formed beside the first",
        ),
        Call::ReadOnly(true) => match world.raft.main {
            Some(main) if (!scenario.fencing || world.is_current(main)) => may_move(world, scenario, main),
            _ => Ok(()),
        },
        Call::ReadOnly(false) => claim(!world.ghost.read_only, "a person's read-only mode is lifted"),
        Call::Yield => {
            let stays = |id: Id| world.is_declared(id) && world[id].heard != Heard::Down;
            let needless = world.live_main().is_some_and(stays) && to.is_some_and(stays) && !has_half_added(world);
            claim(!needless, "a leader yields without cause")
        }
        Call::Readdress(_) | Call::Configure | Call::Grow | Call::Outdated | Call::Rehearse => Ok(()),
        Call::Terminate(_) | Call::Heartbeat(_) | Call::GiveUp | Call::MoveInVain => Ok(()),
        Call::Mark(_) | Call::Unmark | Call::Label(..) => Ok(()),
    }
}

fn has_half_added(world: &World) -> bool {
    COORDINATORS.any(|id| world[id].entry == Entry::Unaddressed)
}

/// Repairs go on during a pause: of a half-added coordinator, of a missing MAIN, and of a demotion that has begun.
fn disrupts(world: &World, call: Call) -> bool {
    match call {
        Call::Delete(_) | Call::Demote(_) | Call::Unregister(_) | Call::ReadOnly(true) | Call::Shrink { .. } => true,
        Call::Terminate(_) => world.raft.main.is_some(),
        Call::Yield => world.live_main().is_some_and(|main| world[main].heard != Heard::Down) && !has_half_added(world),
        _ => false,
    }
}

/// Why the MAIN's role may move, and whose approval that takes.
fn may_move(world: &World, scenario: &Scenario, main: Id) -> Result<(), Broken> {
    let requested = world.request.is_some_and(|asked| asked.from == main && !asked.expired);
    if requested && !world.ghost.request_spent && ALL.all(|id| !world.is_declared(id) || world.is_current(id)) {
        return Ok(());
    }
    let rolls = scenario.switchover && !world.is_current(main);
    let drains = scenario.moves_main(world) && world[main].pod.is_some_and(|pod| pod.host != Host::Open);
    claim(rolls || drains || !world.is_declared(main), "the MAIN is moved unasked")?;
    let approved = world.approved == Some(Approval::Move(main))
        || rolls && world.approved == Some(Approval::Revision(world.data.wanted));
    claim(approved || !scenario.supervised, "the MAIN is moved without approval")
}

/// An eviction passes the gates of a restart, and never comes beside one.
pub(super) fn may_evict(world: &World, scenario: &Scenario, id: Id) -> Result<(), Broken> {
    let is_main = world.raft.main == Some(id);
    claim(!(is_main && scenario.holds_main(world)), "the MAIN is evicted before it has moved")?;
    if scenario.labels != Labels::Forbidden {
        claim(
            ALL.all(|other| other == id || !world.is_doomed(other)),
            "a pod is evicted beside the operator's own step",
        )?;
    }
    if is_main && DATA.all(|id| !world.is_replica(id)) {
        others_are_ready(world, id)
    } else {
        may_take_out(world, id, false)
    }
}

fn may_delete(world: &World, scenario: &Scenario, id: Id) -> Result<(), Broken> {
    claim(!world.is_current(id), "an updated pod is deleted")?;
    let (wanted, downgrades) = (world.group(id).wanted, id < DATA.end && world.is_downgrade());
    claim(
        !downgrades || world.downgrade_accepted || world.ghost.upgrade_missed,
        "a pod is downgraded without consent",
    )?;
    claim(
        wanted.is_sound() || !ids(member_id(id).set).any(|other| world.is_current(other)),
        "a broken template spreads",
    )?;
    if !serves(world, id) {
        return Ok(());
    }
    claim(
        ALL.all(|id| world[id].is_member() == world.is_declared(id)),
        "a pod is restarted before a scale has converged",
    )?;
    if world.raft.main == Some(id) {
        claim(
            !scenario.supervised || world.approved == Some(Approval::Revision(wanted)),
            "the MAIN is restarted without approval",
        )?;
        if world.data.declared == 1 || downgrades {
            return others_are_ready(world, id);
        }
        claim(!scenario.switchover, "the MAIN is restarted without a switchover")?;
    } else if id < DATA.end && !downgrades {
        let behind = |other: Id| world.ghost.awaited & 1 << other != 0 && world[other].holds != Holds::Everything;
        claim(
            !DATA.any(|other| other != id && world.is_replica(other) && behind(other)),
            "a replica is restarted before the last one has caught up",
        )?;
    }
    may_take_out(world, id, false)
}

/// Until there has been a MAIN, a cluster serves nobody.
pub(super) fn serves(world: &World, id: Id) -> bool {
    let joined = matches!(world[id].entry, Entry::Listed | Entry::Misaddressed);
    world.ghost.had_main && joined && world[id].answers()
}

fn others_are_ready(world: &World, id: Id) -> Result<(), Broken> {
    // A retiring member whose pod is unready may go ahead of a retiring one that is ready.
    let counts = |other: Id| world.is_declared(other) || world[other].is_member() && !world[other].answers();
    // A drain has to be able to take a node's other pod, while the first has nowhere to go.
    let waits = |other: Id| world[other].is_stranded() && member_id(other).set != member_id(id).set;
    claim(
        ALL.all(|other| other == id || !counts(other) || world[other].ready() || waits(other)),
        "a second pod is taken down",
    )
}

fn may_take_out(world: &World, id: Id, for_good: bool) -> Result<(), Broken> {
    // One that the leader reports down has only just come back, and carries nothing yet.
    if !serves(world, id) || for_good && world[id].heard == Heard::Down {
        return Ok(());
    }
    others_are_ready(world, id)?;
    claim(world.live_main().is_some(), "a member is taken out while the MAIN is down")?;
    if id >= DATA.end {
        let members = COORDINATORS.filter(|&id| world[id].is_member()).count();
        let voters = COORDINATORS.filter(|&other| other != id && world[other].votes());
        claim(2 * voters.count() > members - usize::from(for_good), "quorum is broken")?;
    }
    let survives = |other: Id| {
        let node = &world[other];
        world.is_replica(other) && world.is_declared(other) && node.answers() && node.holds == Holds::Everything
    };
    claim(world.raft.main != Some(id) || DATA.any(survives), "the MAIN is taken out without a survivor")
}

/// Judged whenever an instance's data becomes the cluster's.
pub(super) fn no_acknowledged_write_is_lost(world: &World, scenario: &Scenario, main: Id) -> Result<(), Broken> {
    // After 3.12, a MAIN acknowledges writes although no replica follows it any more.
    let rival_writes = world.unseated.is_some_and(|old| old != main)
        && scenario.release == Release::Later
        && (world.writes == Writes::Accepted || world.transaction == Some(Transaction::Writing));
    let accepted =
        (world.downgrade_accepted || world.ghost.upgrade_missed) && world.ghost.upgrade_served && !world[main].upgraded;
    let kept = world[main].holds != Holds::TooLittle && !rival_writes;
    claim(kept || accepted || world.ghost.unprotected, "acknowledged writes are lost")
}

pub(super) fn may_fail_over(world: &World, scenario: &Scenario) -> Result<(), Broken> {
    claim(!scenario.switchover || world.ghost.undisturbed.is_none(), "an undisturbed switchover ends in a failover")
}

pub(super) fn the_service_selects_one_pod(world: &World) -> Result<(), Broken> {
    let selected = DATA.filter(|&id| matches!(world[id].pod, Some(Pod { label: Label::Main, .. })));
    claim(selected.count() <= 1, "two pods are labelled as the MAIN")
}

/// The faults that the promise about writes excludes.
pub(super) fn endangers_writes(world: &World, fault: Fault, scenario: &Scenario) -> bool {
    let steady = |id: Id| world[id].is_member() && world[id].answers() && !world.is_doomed(id);
    let main = world.raft.main.filter(|&main| steady(main));
    let good_replica = || DATA.any(|id| world.is_replica(id) && steady(id) && world[id].link == Link::Live);
    // From the decision to demote, two instances hold every commit, and either may fail.
    let demoting = world.raft.main.is_none() || world.is_under_way(|call| matches!(call, Call::Demote(_)));
    let is_whole = |it: &Recorded| {
        !it.replaced && world[it.id].answers() && world[it.id].is_member() && !world[it.id].terminating()
    };
    let deleting = world.is_under_way(|call| matches!(call, Call::Delete(_)));
    let switching = demoting && !deleting && world.status.switchover.is_some_and(|both| both.iter().all(is_whole));
    match fault {
        Fault::Pod(_, Trouble::SidecarDown) => false,
        // Memgraph does not check the data of a MAIN that comes back before a failover.
        Fault::Wipe(id) if world.raft.main == Some(id) => true,
        // Nor that of an instance that it is told to promote.
        Fault::Wipe(id) if world.is_under_way(|call| call == Call::Seat(id)) => true,
        Fault::Pod(id, _) | Fault::Wipe(id) | Fault::Unregister(id) | Fault::Lag(id) if id < DATA.end && switching => {
            false
        }
        // A second data pod fails during the restart of the MAIN, or of the only good replica.
        Fault::Pod(id, _) | Fault::Wipe(id) | Fault::Unregister(id) if id < DATA.end => {
            main.is_none() || main == Some(id) && !good_replica()
        }
        // The MAIN moves to a pod that is already on its way out.
        Fault::MoveMain(id) => world.is_doomed(id),
        // An election while the instances are listed anew chooses among those listed so far.
        Fault::Pod(..) | Fault::Wipe(_) | Fault::MoveLeader(_) => {
            world.raft.main.is_none()
                && DATA.any(|id| world.is_kept(id) && !world[id].is_member() && world[id].holds == Holds::Everything)
        }
        // The survivor falls behind after its check. This is the gap that the fence closes.
        Fault::Lag(_) => {
            let evicted = |main: Id| world[main].trouble() == Some(Trouble::Evicted);
            main.is_none()
                && scenario.release == Release::Later
                && (!scenario.fencing && !scenario.promises_without_fence || world.raft.main.is_some_and(evicted))
        }
        _ => false,
    }
}

/// Whether the leader and the MAIN know of every failure, so that a pass does too.
pub(super) fn all_is_noticed(world: &World) -> bool {
    ALL.all(|id| !world[id].is_member() || world[id].heard != Heard::Formerly && world[id].link != Link::Unnoticed)
}

/// The exclusion ends once the MAIN is steady and every replica follows it.
pub(super) fn writes_are_protected_again(world: &World) -> bool {
    world.writes == Writes::Accepted
        && DATA.all(|id| !world.is_doomed(id) && (!world.is_replica(id) || world[id].link == Link::Live))
}

pub(super) fn an_undisturbed_roll_fails_over_once(world: &World) -> Result<(), Broken> {
    let (failovers, elections) = world.ghost.undisturbed.unwrap_or_default();
    claim(failovers <= 1, "an undisturbed roll fails over twice")?;
    claim(elections <= 1, "an undisturbed roll changes leader twice")
}

/// What `Succeeded` has to mean.
pub(super) fn is_finished(world: &World) -> Result<(), Broken> {
    for id in ALL {
        let node = &world[id];
        if world.is_declared(id) {
            claim(world.is_current(id), "a pod is missing or outdated")?;
            claim(node.ready() && node.answers(), "a pod is down")?;
            claim(node.entry == Entry::Listed, "a member is not registered")?;
            claim(id < DATA.end || node.votes(), "a coordinator is not in Raft")?;
        } else {
            claim(node.pod.is_none() && !node.is_member(), "a retired member remains")?;
        }
    }
    claim(world.live_main().is_some(), "there is no MAIN")?;
    claim(!world.raft.read_only || world.ghost.read_only, "writes are fenced")?;
    claim(!world.raft.misconfigured, "a setting is not applied")?;
    claim(world.volumes == Size::Sufficient, "a volume is too small")
}

/// Progress: when nothing more is bound to happen, the rollout has succeeded, or something that
/// only a person can mend stands in its way and the status says so.
pub(super) fn may_rest(world: &World, scenario: &Scenario, decided: &Decided) -> Result<(), Broken> {
    claim(!world.raft.read_only || world.ghost.read_only || world.ready_leader().is_none(), "writes stay fenced")?;
    // The `Converged` condition quotes a failing apply, and nothing can tell of a failing status write.
    if world.failing.is_some() {
        return Ok(());
    }
    claim(
        world.unseated.is_none() || world.writer().is_none() || world.ready_leader().is_none(),
        "a demoted MAIN stays one",
    )?;
    if let Some(main) =
        world.live_main().filter(|_| scenario.labels == Labels::MarksAndRoles && world.ready_leader().is_some())
    {
        claim(world[main].pod.is_some_and(|pod| pod.label == Label::Main), "the MAIN's Service selects no MAIN")?;
    }
    if ALL.any(|id| world[id].is_drained()) {
        let reasons = reasons_to_hold_a_drain(world, scenario);
        claim(
            explains(&decided.drain, &reasons),
            &format!("a drain never ends; the reasons that would justify it are {reasons:?}"),
        )?;
    }
    if let Some(asked) = world.request.filter(|_| world.ready_leader().is_some() && world.raft.main.is_some()) {
        let cordoned = DATA.any(|id| world[id].pod.is_some_and(|pod| pod.host != Host::Open));
        let lags = scenario.laggard.is_some() && scenario.laggard == asked.to;
        let may_wait =
            !asked.expired && (cordoned || lags || !scenario.login || !reasons_to_park(world, scenario).is_empty());
        let may_fail = world.ghost.undisturbed.is_none() || scenario.transactions;
        claim(world.status.answer.map_or(may_wait, RequestState::is_end), "a request is never answered")?;
        claim(world.status.answer != Some(RequestState::Undone) || may_fail, "an undisturbed request is undone")?;
    }
    let succeeded = world.status.phase == Some(Phase::Succeeded);
    let Err(unfinished) = is_finished(world) else {
        return claim(succeeded, "the rollout is finished and never succeeds");
    };
    let reasons = reasons_to_park(world, scenario);
    // After a success, damage is for the conditions to report.
    if explains(&decided.verdict, &reasons)
        || explains(&decided.membership, &reasons)
        || succeeded && !reasons.is_empty()
    {
        return Ok(());
    }
    Err(format!("the operator rests although {unfinished}; the reasons that would justify it are {reasons:?}"))
}

/// A coordinator that nobody reaches cannot be added, nor a pod deleted against a policy. The loop keeps trying, and
/// reports the refusal.
pub(super) fn may_retry_for_ever(world: &World, call: Call) -> bool {
    match call {
        Call::Register(id) => world[id].trouble() == Some(Trouble::CutOff),
        Call::Delete(_) | Call::Rehearse => world.deletes_refused && !world.raft.read_only,
        _ => false,
    }
}

/// A pause and supervision hold the MAIN's move, and an eviction that could update it. Whatever parks a roll closes the gates to every pod.
fn reasons_to_hold_a_drain(world: &World, scenario: &Scenario) -> Vec<&'static str> {
    let main_waits = scenario.holds_main(world) && world.raft.main.is_some_and(|main| world[main].is_drained());
    let (by_people, by_damage): (Vec<_>, Vec<_>) = reasons_to_park(world, scenario)
        .into_iter()
        .partition(|reason| ["Paused", "AwaitingApproval"].contains(reason));
    let fails_over = !scenario.holds_main(world) && world.raft.main.is_some_and(|main| !world.is_current(main));
    let gate =
        (!by_damage.is_empty() || fails_over && !by_people.is_empty()).then_some(["GateClosed", "WaitingForEviction"]);
    by_people.into_iter().filter(|_| main_waits).chain(by_damage).chain(gate.into_iter().flatten()).collect()
}

fn reasons_to_park(world: &World, scenario: &Scenario) -> Vec<&'static str> {
    const SICK_POD: &[&str] = &[
        "WorkloadsNotReady",
        "MemberNotUp",
        "NoMainElected",
        "NoCoordinatorLeader",
        "CoordinatorUnreachable",
        "NoCaughtUpSurvivor",
        "WaitingForCatchUp",
    ];
    let declared = || ALL.filter(|&id| world.is_declared(id));
    let broken_template = declared().any(|id| !world.group(id).wanted.is_sound());
    // Deleting a pod mends it, so an outdated or retiring pod that is down is no excuse.
    let sick_pod = declared().any(|id| match world[id].trouble() {
        Some(Trouble::CutOff) => true,
        Some(_) => world.is_current(id),
        None => false,
    });
    // Without a leader and a MAIN, no member can be retired.
    let leaderless = world.ready_leader().is_none() || world.raft.main.is_none();
    let sick_member =
        leaderless && ALL.any(|id| world.is_kept(id) && !world.is_declared(id) && world[id].trouble().is_some());
    let scaling_down = ALL.any(|id| world[id].is_member() && !world.is_declared(id));
    // Restarting either of two unready pods that serve would be taking a second pod down, and so
    // would retiring a member beside one.
    let unready_servers: Vec<_> = ALL.filter(|&id| serves(world, id) && !world[id].ready()).collect();
    let blocks_scale = scaling_down && unready_servers.iter().any(|&id| world.is_declared(id));
    let with_storage = COORDINATORS.filter(|&id| world[id].is_member() && world[id].holds == Holds::Everything);
    let members = COORDINATORS.filter(|&id| world[id].is_member()).count();
    let raft_lost = members > 0 && 2 * with_storage.count() <= members;
    let laggard = scenario.laggard.is_some_and(|id| world.is_replica(id));
    let only_laggards = DATA.all(|id| !(world.is_replica(id) && world.is_declared(id)) || scenario.laggard == Some(id));
    let approval = match world.raft.main {
        Some(main) if world.is_current(main) || !world.is_declared(main) => Approval::Move(main),
        _ => Approval::Revision(world.data.wanted),
    };
    let unapproved = scenario.supervised && world.approved != Some(approval);
    let half_added_is_down = COORDINATORS.any(|id| world[id].entry == Entry::Unaddressed && !world[id].answers());
    // No commit can show the MAIN that a replica has lost its volume.
    let unprovable =
        world.ghost.read_only && DATA.any(|id| world.is_replica(id) && world[id].holds != Holds::Everything);
    let no_commits = !scenario.busy || world.ghost.read_only;

    let obstacles: [(bool, &[&str]); 15] = [
        (broken_template || sick_pod || sick_member, SICK_POD),
        (unready_servers.len() > 1 || blocks_scale, &["WorkloadsNotReady"]),
        (raft_lost, &["NoCoordinatorLeader"]),
        (raft_lost && COORDINATORS.any(|id| world.is_declared(id) && !world[id].ready()), &["WorkloadsNotReady"]),
        // A team may ask for more than one survivor.
        (laggard && (only_laggards || has_own_tables()), &["NoCaughtUpSurvivor"]),
        (laggard && world.ghost.laggard_disturbed, &["WaitingForCatchUp"]),
        (world.paused, &["Paused"]),
        (unprovable, &["NoCaughtUpSurvivor", "WaitingForCatchUp"]),
        (world.is_downgrade() && !world.downgrade_accepted, &["DowngradeHeld"]),
        (half_added_is_down, &["RepairInProgress"]),
        (unapproved, &["AwaitingApproval"]),
        (scenario.release == Release::V3_4, &["ReplicationLagUnsupported"]),
        (!scenario.login && no_commits, &["LoginRequired", "NoCaughtUpSurvivor"]),
        (!scenario.login && (scenario.fencing || scenario.switchover || scaling_down), &["LoginRequired"]),
        (scenario.release < Release::V3_12 && scenario.fencing && !scenario.switchover, &["FenceUnavailable"]),
    ];
    let present = obstacles.into_iter().filter(|(present, _)| *present);
    present.flat_map(|(_, reasons)| reasons).copied().collect()
}
