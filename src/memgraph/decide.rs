//! Asks the tables, and turns their outcomes into steps.

use super::{
    api::{AwaitingApproval, MemgraphClusterStatus, Switchover},
    facts::{self, evictions::Gatekeeper},
    names::{self, SETS},
    readings::optional::Object,
    release::Release,
    report,
    snapshot::{Instance, MemberId, Observation, Refusal, Snapshot},
    step::Action,
};
use crate::{
    lifecycle::{Condition, Evidence, Workloads},
    objects::{Kind, Manifest},
    pass::{Pace, Plan, Step, agenda, permit::Restart},
    rules::{
        Verdict,
        memgraph::{
            cluster::{Member, Pod, ReadOnly, Set, View},
            eviction, fence, heartbeat, licence, login, membership, optional, reload,
            roll::{self, Downgrade},
            service,
            switchover::{self, Roll},
            upkeep,
        },
        properties::{Disruptive, WaitsFor},
        runtime::permit,
    },
};

/// What the tables say about a cluster.
pub(crate) struct Decisions {
    pub downgrade: Downgrade,
    pub membership: membership::Decision<Instance>,
    pub roll: roll::Decision<Instance>,
    pub switchover: switchover::Decision<Instance>,
    pub fence: fence::Decision,
    pub upkeep: upkeep::Decision,
    pub heartbeat: heartbeat::Decision,
    pub eviction: eviction::Decision,
    pub service: service::Decision<MemberId>,
    pub licence: licence::Decision<MemberId>,
    pub login: login::Decision<MemberId>,
    pub reload: reload::Decision,
    pub optional: optional::Decision<Object>,
    pub awaiting_approval: Option<AwaitingApproval>,
    /// In restart order.
    pub members: Vec<Member<Instance>>,
}

impl Decisions {
    /// Those about the Secrets and the live flags.
    pub(crate) fn of_servers(&self) -> [&Verdict; 3] {
        [&self.licence.verdict, &self.login.verdict, &self.reload.verdict]
    }

    pub(crate) fn switches(&self) -> bool {
        !matches!(self.switchover.outcome, switchover::Outcome::None)
    }
}

pub(super) fn plan(snapshot: &Snapshot) -> Plan<MemgraphClusterStatus, Action> {
    let seen = &snapshot.observation;
    let decisions = decide(seen);
    let mut status = report::status(snapshot, &decisions);
    let (workloads, deciding) = progress(&decisions);
    let evidence = report::evidence(snapshot, &decisions.members, workloads, deciding);
    let members = decisions.members.iter().map(|member| report::member_status(seen, member)).collect();
    let pace = pace(seen, &decisions, workloads);
    let Decisions { membership, roll, upkeep, switchover, eviction, .. } = &decisions;
    let verdicts = [&membership.verdict, &roll.verdict, &upkeep.verdict, &switchover.verdict, &eviction.verdict];
    let verdicts =
        verdicts.into_iter().chain(decisions.of_servers()).chain([&decisions.optional.verdict]).cloned().collect();
    let ready = report::ready(seen, &status);
    let conditions = vec![
        ready.clone(),
        report::converged(&decisions),
        report::updated(&decisions),
        report::drainable(&decisions),
        report::expiring(seen, &status),
        report::features_off(snapshot, &status),
        crate::objects::claims_differ(&super::readings::kubernetes::excess(&snapshot.resource, &snapshot.children)),
    ];
    let held = decisions.downgrade == Downgrade::Held;
    let is_fenced = seen.fenced && (facts::read_only(seen) != ReadOnly::Unset || seen.fence_may_commit());
    let restarts = restarts(seen, &decisions, is_fenced).filter(|_| snapshot.refusal.is_none()).into_iter().collect();
    let steps = steps(decisions, snapshot.refusal.is_some());
    status.main_seen |= main_seen(seen, &steps);
    let fences = steps.iter().any(|step| matches!(step.action, Action::Fence(_) | Action::FenceForSwitchover(_)));
    let plan = Plan {
        intent: is_fenced || fences || status.switchover.is_some(),
        apply: snapshot.manifests.iter().filter(|it| may_apply(snapshot, it, held)).cloned().collect(),
        conditions,
        steps,
        restarts,
        verdicts,
        status,
        members,
        schedule: None,
        evidence,
        pace,
    };
    let (refusal, problem) = match &snapshot.refusal {
        None => return plan,
        Some(Refusal::Deleting) => return Plan { pace: Pace::Polling, ..plan },
        Some(Refusal::Unobserved(why)) => {
            return Plan { conditions: vec![Condition::observation_failed(why.clone())], pace: Pace::Polling, ..plan };
        }
        Some(Refusal::TakingOver(takeover)) => return takeover.plan(snapshot, plan),
        Some(Refusal::InvalidSpec(problem)) => ("InvalidSpec", problem),
        Some(Refusal::Foreign(problem)) => ("ForeignObject", problem),
    };
    let refused = |type_| Condition::new(type_, Some(false), refusal, problem);
    let evidence = Evidence { invalid_spec: Some(problem.clone()), verdict: None, ..plan.evidence };
    let unmarked = seen.evictable().any(|one| !one.is_fit()).then(|| refused(report::DRAINABLE));
    let conditions = [ready, refused("Converged"), refused("Updated")].into_iter().chain(unmarked).collect();
    Plan { evidence, verdicts: Vec::new(), conditions, pace: Pace::Watching, ..plan }
}

/// A fence is the beginning of the MAIN's restart.
fn restarts(seen: &Observation, decisions: &Decisions, is_fenced: bool) -> Option<Restart> {
    let instance = match &decisions.roll.outcome {
        roll::Outcome::Done | roll::Outcome::Wait(_) | roll::Outcome::Hold(_) => return None,
        roll::Outcome::Fence(_) => seen.listed_as("main")?,
        roll::Outcome::Restart(order) => order.target(),
        roll::Outcome::Replace(order) => order.target(),
        roll::Outcome::RollBack(order) => order.target(),
    };
    let pod = instance.pod.clone()?;
    Some(Restart {
        database: permit::Database::Memgraph,
        target: if pod.ready { permit::Target::Serving } else { permit::Target::Broken },
        // A drain fences too, and that begins no other pod's restart.
        under_way: instance.listed_as("main") && (is_fenced || seen.switchover.is_some()),
        pod,
    })
}

fn may_apply(snapshot: &Snapshot, manifest: &Manifest, downgrade_held: bool) -> bool {
    let seen = &snapshot.observation;
    let set = SETS.into_iter().find(|set| manifest.name.starts_with(&names::flags_config_map(&seen.cluster, *set)));
    match (manifest.kind, snapshot.children.find(manifest.kind, &manifest.name)) {
        (Kind::StatefulSet, _) => !downgrade_held,
        (Kind::ConfigMap, Some(live)) if live.applied.as_ref() != Some(&manifest.digest) && live.edit.is_none() => {
            set.is_none_or(|set| seen.live_flags_are_tried(set))
        }
        _ => true,
    }
}

pub(crate) fn decide(seen: &Observation) -> Decisions {
    let (members, downgrade) = (facts::members(seen), facts::upgrade::downgrade(seen));
    let membership = membership::decide(&facts::membership(seen, downgrade), &members);
    let roll_facts = facts::roll(seen, &membership.outcome, downgrade);
    let mut roll = roll::decide(&roll_facts, &members);
    if let (roll::Outcome::Hold(_), Some(wait)) = (&roll.outcome, &seen.withheld) {
        roll.verdict = wait.verdict.clone();
    }

    let mut gatekeeper = Gatekeeper::new(seen, &roll_facts, &members);
    let moving_main = seen.draining_main().or(seen.requested_main());
    let (rolls, main_gate) = (facts::moves::roll(&roll), gatekeeper.first_closed(moving_main.map(|it| it.id)));
    let switchover =
        switchover::decide(&facts::moves::switchover(seen, &membership.outcome, rolls, main_gate), &members);
    let in_place = matches!(switchover.outcome, switchover::Outcome::None);

    let roll_needs_fence = match &roll.outcome {
        roll::Outcome::Fence(_) => true,
        roll::Outcome::Restart(_) => rolls == Roll::RestartsMain && in_place,
        roll::Outcome::Replace(replace) => replace.target().listed_as("main"),
        _ => roll.verdict.properties.waits_for == WaitsFor::Fence,
    };
    let fence_needed = roll_needs_fence || switchover.verdict.properties.waits_for == WaitsFor::Fence;
    let disrupts = |verdict: &Verdict, acts: bool| acts && verdict.properties.disruptive == Disruptive::Yes;
    let busy = fence_needed
        || rolls == Roll::Busy
        || rolls == Roll::RestartsMain && in_place
        || disrupts(&membership.verdict, changes_members(&membership.outcome));

    let awaited = match (&roll.outcome, &switchover.outcome) {
        (roll::Outcome::Hold(roll::HoldReason::AwaitingApproval), _) => {
            Some((roll_facts.wanted_revision.clone(), &roll.verdict))
        }
        (_, switchover::Outcome::Hold(switchover::HoldReason::AwaitingApproval)) => {
            Some((facts::moves::token(seen), &switchover.verdict))
        }
        _ => None,
    };

    let servers = facts::servers::members(seen);
    let licence = licence::decide(&facts::servers::licence(seen), &servers);
    Decisions {
        fence: fence::decide(&facts::moves::fence(seen, fence_needed)),
        upkeep: upkeep::decide(&facts::upkeep(seen, fence_needed), &members),
        heartbeat: heartbeat::decide(&facts::moves::heartbeat(seen), &members),
        eviction: eviction::decide(&facts::evictions::eviction(seen, gatekeeper, busy)),
        service: service::decide(&service::Facts {}, &facts::evictions::data_pods(seen, &members, &switchover.outcome)),
        login: login::decide(&facts::servers::login(seen, &licence.outcome), &servers),
        reload: reload::decide(&facts::servers::reload(seen), &servers),
        optional: facts::optional::decide(seen, fence_needed),
        members: roll::ranked(&roll_facts, &members).into_iter().cloned().collect(),
        awaiting_approval: awaited.map(|(step, verdict)| AwaitingApproval { step, message: verdict.message.clone() }),
        licence,
        downgrade,
        membership,
        roll,
        switchover,
    }
}

/// A handover has no step of its own: the switchover takes them.
fn changes_members(outcome: &membership::Outcome<Instance>) -> bool {
    use membership::Outcome::*;
    !matches!(outcome, Settled | Wait(_) | Hold(_) | HandOver(_))
}

pub(crate) fn steps(decisions: Decisions, refused: bool) -> Vec<Step<Action>> {
    let switches = decisions.switches();
    let switchover = match decisions.switchover.outcome {
        switchover::Outcome::None | switchover::Outcome::Wait(_) | switchover::Outcome::Hold(_) => None,
        switchover::Outcome::Fence(order) => Some(Action::FenceForSwitchover(order)),
        switchover::Outcome::Demote(order) => Some(Action::Demote(order)),
        switchover::Outcome::EndTransactions(order) => Some(Action::UnblockDemotion(order)),
        switchover::Outcome::RestartOld(order) => Some(Action::RestartOldMain(order)),
        switchover::Outcome::Promote(order) => Some(Action::PromoteSuccessor(order)),
        switchover::Outcome::Restore(order) => Some(Action::RestoreMain(order)),
    };
    let membership = match decisions.membership.outcome {
        membership::Outcome::Settled | membership::Outcome::Wait(_) | membership::Outcome::Hold(_) => None,
        membership::Outcome::HandOver(_) => None,
        membership::Outcome::Register(order) => Some(Action::Register(order)),
        membership::Outcome::Unregister(order) => Some(Action::Unregister(order)),
        membership::Outcome::Readdress(order) => Some(Action::Readdress(order)),
        membership::Outcome::Promote(order) => Some(Action::Promote(order)),
        membership::Outcome::Abdicate(order) => Some(Action::YieldLeadership(order)),
        membership::Outcome::Shrink(order) => Some(Action::Shrink(order)),
        membership::Outcome::FinishAdding(order) => Some(Action::FinishAdding(order)),
        membership::Outcome::PassLeadership(order) => Some(Action::PassLeadership(order)),
        membership::Outcome::RemoveLeftover(order) => Some(Action::RemoveLeftover(order)),
    };
    let roll = match decisions.roll.outcome {
        roll::Outcome::Done | roll::Outcome::Wait(_) | roll::Outcome::Hold(_) => None,
        roll::Outcome::Fence(order) => Some(Action::Fence(order)),
        roll::Outcome::Replace(order) => Some(Action::Replace(order)),
        roll::Outcome::RollBack(order) => Some(Action::RollBack(order)),
        roll::Outcome::Restart(_) if switches => None,
        roll::Outcome::Restart(order) => Some(Action::Restart(order)),
    };
    let fence = match decisions.fence.outcome {
        fence::Outcome::Keep => None,
        fence::Outcome::Terminate(order) => Some(Action::Terminate(order)),
        fence::Outcome::GiveUp(order) => Some(Action::GiveUp(order)),
    };
    let upkeep = match decisions.upkeep.outcome {
        upkeep::Outcome::Settled | upkeep::Outcome::Wait(_) => None,
        upkeep::Outcome::LiftFence(order) => Some(Action::LiftFence(order)),
        upkeep::Outcome::Configure(order) => Some(Action::Configure(order)),
        upkeep::Outcome::Grow(order) => Some(Action::Grow(order)),
    };
    let heartbeat = match decisions.heartbeat.outcome {
        heartbeat::Outcome::Keep => None,
        heartbeat::Outcome::Commit(order) => Some(Action::Heartbeat(order)),
    };
    let eviction = match decisions.eviction.outcome {
        eviction::Outcome::Settled | eviction::Outcome::Wait(_) => None,
        eviction::Outcome::Mark(order) => Some(Action::Mark(order)),
        eviction::Outcome::Unmark(order) => Some(Action::Unmark(order)),
    };
    let service = match decisions.service.outcome {
        service::Outcome::Keep => None,
        service::Outcome::LabelMain(order) => Some(Action::LabelMain(order)),
        service::Outcome::LabelReplica(order) => Some(Action::LabelReplica(order)),
    };
    let licence = match decisions.licence.outcome {
        licence::Outcome::Settled | licence::Outcome::Wait(_) => None,
        licence::Outcome::Set(order) => Some(Action::SetLicence(order)),
    };
    let login = match decisions.login.outcome {
        login::Outcome::Settled | login::Outcome::Wait(_) | login::Outcome::Hold(_) => None,
        login::Outcome::Set(order) => Some(Action::SetLogin(order)),
        login::Outcome::Keep(order) => Some(Action::KeepLogin(order)),
    };
    let reload = match decisions.reload.outcome {
        reload::Outcome::Settled | reload::Outcome::Wait(_) => None,
        reload::Outcome::SetFlags(order) => Some(Action::SetFlags(order)),
        reload::Outcome::ReloadBolt(order) => Some(Action::ReloadBolt(order)),
        reload::Outcome::ReloadCluster(order) => Some(Action::ReloadCluster(order)),
    };
    let optional = match decisions.optional.outcome {
        optional::Outcome::Settled | optional::Outcome::Wait(_) | optional::Outcome::Hold(_) => None,
        optional::Outcome::Create(order) => Some(Action::CreateObject(order)),
        optional::Outcome::Update(order) => Some(Action::UpdateObject(order)),
        optional::Outcome::Delete(order) => Some(Action::DeleteObject(order)),
    };
    let decided = [
        (switchover, decisions.switchover.verdict),
        (membership, decisions.membership.verdict),
        (roll, decisions.roll.verdict),
        (fence, decisions.fence.verdict),
        (upkeep, decisions.upkeep.verdict),
        (service, decisions.service.verdict),
        (eviction, decisions.eviction.verdict),
        (heartbeat, decisions.heartbeat.verdict),
        (licence, decisions.licence.verdict),
        (login, decisions.login.verdict),
        (reload, decisions.reload.verdict),
        (optional, decisions.optional.verdict),
    ];
    agenda::arrange(decided.into_iter().filter_map(|(action, verdict)| Some(action?.step(verdict))), refused)
}

/// What the roll is at: its own verdict, or that of the decision which it waits for.
pub(super) fn rolling(decisions: &Decisions) -> &Verdict {
    let Decisions { membership, roll, switchover, .. } = decisions;
    let asked = facts::moves::roll(roll) == Roll::RestartsMain
        || matches!(membership.outcome, membership::Outcome::HandOver(_));
    match roll.verdict.properties.waits_for {
        _ if matches!(roll.outcome, roll::Outcome::Done) => &roll.verdict,
        _ if switchover.verdict.properties.waits_for == WaitsFor::Fence || decisions.switches() && asked => {
            &switchover.verdict
        }
        WaitsFor::Membership => &membership.verdict,
        _ => &roll.verdict,
    }
}

/// Where the rollout stands, and the first decision that keeps it from being complete.
pub(crate) fn progress(decisions: &Decisions) -> (Workloads, &Verdict) {
    // A licence that is refused is the cause of whatever the others wait for.
    let cause = Some(&decisions.licence.verdict).filter(|licence| licence.properties.waits_for == WaitsFor::Nothing);
    let cause = cause.filter(|_| decisions.roll.verdict.properties.workloads != Workloads::Held);
    let all = cause.into_iter().chain([rolling(decisions), &decisions.upkeep.verdict]).chain(decisions.of_servers());
    let deciding =
        all.chain([&decisions.optional.verdict]).find(|verdict| verdict.properties.workloads != Workloads::Complete);
    deciding.map_or((Workloads::Complete, &decisions.roll.verdict), |verdict| (verdict.properties.workloads, verdict))
}

fn pace(seen: &Observation, decisions: &Decisions, workloads: Workloads) -> Pace {
    let well = |member: &Member<Instance>| member.pod == Pod::Ready && member.target.reported_up();
    let quiet = matches!(decisions.membership.outcome, membership::Outcome::Settled)
        && decisions.members.iter().all(well)
        && seen.servers.checked.is_empty()
        && !seen.in_motion();
    match (workloads, decisions.roll.verdict.properties.waits_for) {
        _ if decisions.switchover.verdict.properties.waits_for == WaitsFor::Fence => Pace::Polling,
        _ if seen.open_request().is_some() => Pace::Polling,
        (Workloads::Complete, _) if quiet => Pace::Settled,
        (Workloads::Complete | Workloads::Held, _) | (_, WaitsFor::Kubernetes) => Pace::Watching,
        (Workloads::Rolling, _) => Pace::Polling,
    }
}

/// Whether the status has to say that there may be data. It says so before a step that leads to the
/// first MAIN, since no pass may get to see that one.
pub(crate) fn main_seen(seen: &Observation, steps: &[Step<Action>]) -> bool {
    seen.has_main() || steps.iter().any(|step| matches!(step.action, Action::Promote(_) | Action::YieldLeadership(_)))
}

/// Whether the status has to say that a fence may be up. It says so before the fence is raised, and
/// until the data pods have rolled and it can no longer commit. Any longer, and read-only mode that
/// a person sets while the coordinators roll would be lifted.
pub(crate) fn fenced(seen: &Observation, decisions: &Decisions) -> bool {
    let Decisions { roll, switchover, .. } = decisions;
    let mut data = seen.members.iter().filter(|one| one.id.set == Set::Data);
    let rolled = matches!(roll.outcome, roll::Outcome::Done) || data.all(|one| seen.is_current(one) == Some(true));
    let spent = rolled && facts::read_only(seen) == ReadOnly::Unset && !seen.fence_may_commit();
    let raises =
        matches!(roll.outcome, roll::Outcome::Fence(_)) || matches!(switchover.outcome, switchover::Outcome::Fence(_));
    raises || seen.fenced && !spent
}

/// The highest release that the status has to record as having served.
pub(crate) fn highest_main(seen: &Observation, decisions: &Decisions) -> Option<Release> {
    facts::upgrade::highest_main(seen, decisions.downgrade)
}

/// The demotion that the status has to record. It does so before the statement is sent, and until the leader lists a
/// MAIN: after that the fence is lifted, and what was proved of the successor no longer holds.
pub(crate) fn switchover_record(seen: &Observation, decisions: &Decisions) -> Option<Switchover> {
    match &decisions.switchover.outcome {
        switchover::Outcome::Demote(order) => {
            Some(Switchover { from: seen.listed_as("main")?.container()?, to: order.target().container()? })
        }
        _ => seen.switchover.clone().filter(|_| seen.view != View::Established || !seen.has_main()),
    }
}
