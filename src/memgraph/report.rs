//! Words a pass as status fields, conditions and evidence for the lifecycle. Pure.

use jiff::{Timestamp, civil::Date, tz::TimeZone};

use super::{
    api::{GRACE_PERIOD_SECONDS, MemgraphClusterSpec, MemgraphClusterStatus},
    decide::{Decisions, fenced, highest_main, rolling, switchover_record},
    facts, names,
    readings::kubernetes::{INPUTS, drift},
    snapshot::{Instance, Observation, Snapshot},
};
use crate::{
    lifecycle::{Condition, EXPIRING, Evidence, MemberStatus, WorkloadFigures, Workloads},
    objects::Kind,
    rules::{
        Verdict,
        memgraph::{
            cluster::{Health, Lag, Member, Pod, Registration, Revision, Set, View, Wanted},
            eviction,
            login::Kept,
            membership,
            optional::{self, Obstacle},
            parameters::EXPIRY_WARNING,
            roll, upkeep,
        },
        properties::WaitsFor,
    },
    text::digest,
};

pub(super) const DRAINABLE: &str = "Drainable";

pub(super) fn status(snapshot: &Snapshot, decisions: &Decisions) -> MemgraphClusterStatus {
    let (seen, previous) = (&snapshot.observation, snapshot.resource.status.clone().unwrap_or_default());
    let registered = |set: Set, known: i32| {
        let declared =
            || decisions.members.iter().filter(|member| member.set == set && member.wanted == Wanted::Declared);
        if declared().any(|member| member.registration == Registration::Unknown) {
            return known;
        }
        declared().filter(|member| member.registration != Registration::Absent).count().try_into().unwrap_or(i32::MAX)
    };
    // The coordinators report a dead MAIN as up for some seconds; its pod tells sooner.
    let main = seen.listed_as("main").filter(|main| main.reported_up() && main.serves());
    let settled = decisions.of_servers().iter().all(|verdict| verdict.properties.workloads == Workloads::Complete);
    MemgraphClusterStatus {
        main: main.map(|main| main.id.instance()),
        coordinators: registered(Set::Coordinator, previous.coordinators),
        data_instances: registered(Set::Data, previous.data_instances),
        main_seen: previous.main_seen || seen.has_main(),
        fenced: fenced(seen, decisions),
        switchover: switchover_record(seen, decisions),
        switchover_request: super::request::answer(seen, decisions),
        awaiting_approval: decisions.awaiting_approval.clone().filter(|_| snapshot.refusal.is_none()),
        highest_main_release: highest_main(seen, decisions).map(|it| it.to_string()),
        external_access: match snapshot.refusal {
            Some(_) => previous.external_access.clone(),
            None => seen.optional.addresses.status.clone(),
        },
        optional_kinds: if seen.optional.is_current { seen.optional.kinds() } else { previous.optional_kinds.clone() },
        verified: seen.next_verified(settled),
        inherited: snapshot.layout.inherited,
        coordinator_settings: match snapshot.refusal {
            Some(_) => previous.coordinator_settings.clone(),
            None => seen.desired.settings.keys().filter(|name| !seen.is_reset(name)).cloned().collect(),
        },
        ..previous
    }
}

pub(super) fn ready(seen: &Observation, status: &MemgraphClusterStatus) -> Condition {
    let unknown = |reason| {
        Condition::new("Ready", None, reason, format!("No leader says whether a MAIN is up: {}", seen.view_problem))
    };
    match (&status.main, seen.view) {
        (Some(main), _) => Condition::new("Ready", Some(true), "MainElected", format!("The MAIN {main} is up")),
        (None, View::Leaderless | View::Disputed) if status.main_seen => unknown("NoCoordinatorLeader"),
        (None, View::Unreachable | View::Refusing) if status.main_seen => unknown("CoordinatorUnreachable"),
        (None, _) => Condition::new("Ready", Some(false), "NoMainElected", "No MAIN is up"),
    }
}

pub(super) fn converged(decisions: &Decisions) -> Condition {
    use membership::Outcome::*;
    let Decisions { membership, upkeep, licence, switchover, .. } = decisions;
    let pending =
        decisions.of_servers().into_iter().find(|verdict| verdict.properties.workloads != Workloads::Complete);
    let (holds, reason, verdict) = match (&membership.outcome, &upkeep.outcome, pending) {
        (_, _, Some(first)) if first == &licence.verdict && first.properties.waits_for == WaitsFor::Nothing => {
            (false, "SettingsPending", first)
        }
        (Settled, upkeep::Outcome::Settled, None)
            if !matches!(decisions.optional.outcome, optional::Outcome::Settled) =>
        {
            (false, "ObjectsChanging", &decisions.optional.verdict)
        }
        (Settled, upkeep::Outcome::Settled, None) => (true, "AllInstancesRegistered", &membership.verdict),
        (Settled, upkeep::Outcome::Settled, Some(first)) => (false, "SettingsPending", first),
        (Settled, upkeep::Outcome::Grow(_), _) => (false, "VolumeExpansionInProgress", &upkeep.verdict),
        (Settled, ..) => (false, "SettingsPending", &upkeep.verdict),
        (Wait(_) | Register(_) | Readdress(_) | Promote(_) | FinishAdding(_), ..) => {
            (false, "RegistrationInProgress", &membership.verdict)
        }
        (HandOver(_), ..) => (false, "RetirementInProgress", &switchover.verdict),
        (Hold(_) | Unregister(_) | Shrink(_) | RemoveLeftover(_), ..) => {
            (false, "RetirementInProgress", &membership.verdict)
        }
        (Abdicate(_) | PassLeadership(_), ..) => (false, "LeadershipTransferInProgress", &membership.verdict),
    };
    Condition::of("Converged", holds, reason, verdict)
}

pub(super) fn updated(decisions: &Decisions) -> Condition {
    let roll = &decisions.roll;
    match roll.outcome {
        // Without the rule id, which changes once the rollout has succeeded.
        roll::Outcome::Done => Condition::new("Updated", Some(true), "AllPodsUpdated", &roll.verdict.message),
        roll::Outcome::Restart(_) => Condition::of("Updated", false, "RollingRestartInProgress", rolling(decisions)),
        _ => Condition::of("Updated", false, "RollingRestartInProgress", &roll.verdict),
    }
}

pub(super) fn drainable(decisions: &Decisions) -> Condition {
    let eviction = &decisions.eviction;
    // A request that only waits holds no eviction.
    let only_asked = decisions.serves_request() && decisions.switchover.verdict.properties.waits_for != WaitsFor::Fence;
    match eviction.outcome {
        _ if decisions.switches() && !only_asked => {
            Condition::of(DRAINABLE, false, "SwitchoverInProgress", &decisions.switchover.verdict)
        }
        eviction::Outcome::Settled => Condition::of(DRAINABLE, true, "AllGatesOpen", &eviction.verdict),
        eviction::Outcome::Wait(eviction::WaitReason::RightMissing) => {
            Condition { holds: None, ..Condition::of(DRAINABLE, false, "RightMissing", &eviction.verdict) }
        }
        _ => Condition::of(DRAINABLE, false, "MarksChanging", &eviction.verdict),
    }
}

pub(super) fn expiring(seen: &Observation, status: &MemgraphClusterStatus) -> Condition {
    let licence = status.verified.as_ref().and_then(|it| it.licence_valid_until.as_ref()?.parse::<Date>().ok());
    let licence = licence.and_then(|date| TimeZone::UTC.to_timestamp(date.into()).ok());
    let licence = licence.map(|time| ("The licence".to_owned(), time));
    let certificates = seen.servers.secrets.ends.iter();
    let certificates = certificates.filter_map(|(field, end)| {
        Some((format!("The certificate of spec.{field}"), Timestamp::from_second(*end).ok()?))
    });
    let horizon = seen.servers.now.saturating_add(EXPIRY_WARNING.as_secs().cast_signed());
    let soon = licence.into_iter().chain(certificates).filter(|(_, end)| end.as_second() <= horizon);
    let soon: Vec<_> =
        soon.map(|(what, end)| format!("{what} is valid until {}.", TimeZone::UTC.to_datetime(end).date())).collect();
    match soon.is_empty() {
        true => {
            Condition::new(EXPIRING, Some(false), "NothingEndsSoon", "No licence or certificate is known to end soon")
        }
        false => {
            let message = format!("{} Put a new one into its Secret.", soon.join(" "));
            Condition::new(EXPIRING, Some(true), "RenewalDue", message)
        }
    }
}

/// The features that are off, each with its cause.
pub(super) fn features_off(snapshot: &Snapshot, status: &MemgraphClusterStatus) -> Condition {
    let seen = &snapshot.observation;
    let missing = [
        (
            !seen.rights.label_pods,
            "Without the right to patch pods, evictions wait only for Ready pods, and the MAIN's Service selects none.",
        ),
        (
            seen.desired.moves_main && !seen.rights.list_nodes,
            "Without the right to list nodes (the chart's readNodes), a drain evicts the MAIN as it is.",
        ),
        (
            seen.servers.kept == Kept::Forbidden,
            "Without the rights to create and patch secrets (the chart's memgraph.keepLogins), a password that changes while the operator is down locks it out.",
        ),
    ];
    let mut causes: Vec<_> =
        missing.into_iter().filter(|(is_missing, _)| *is_missing).map(|(_, text)| text.to_owned()).collect();
    let lacks = seen.optional.missing();
    let lacks_only_crds = causes.is_empty() && lacks.values().all(|obstacle| *obstacle == Obstacle::Crd);
    causes.extend(lacks.keys().map(|what| format!("For externalAccess or monitoring, {what}.")));
    let outranked = status.verified.as_ref().is_some_and(|verified| verified.licence_outranked);
    let reason = match causes.is_empty() {
        false if lacks_only_crds => "CrdMissing",
        false => "RightMissing",
        true if outranked => "LicenceOutranked",
        true => "NameTaken",
    };
    if outranked {
        causes.push("The servers keep an earlier licence. Either it ends later than that of the Secret, or the organisation in the Secret does not fit its key.".into());
    }
    if !snapshot.layout.main_service {
        causes.push(format!(
            "The Service {} belongs to something else, and is left alone.",
            names::main_service(&seen.cluster)
        ));
    }
    match causes.is_empty() {
        true => Condition::new("FeaturesOff", Some(false), "AllFeaturesOn", "The operator has all that it needs"),
        false => Condition::new("FeaturesOff", Some(true), reason, causes.join(" ")),
    }
}

pub(super) fn member_status(seen: &Observation, member: &Member<Instance>) -> MemberStatus {
    let mut member = member.clone();
    // Confirmation is gathered for the gates alone. At rest the status shows what the coordinators
    // report, or every operator restart would rewrite it.
    if !seen.in_motion() {
        member.health = if member.health == Health::Unconfirmed { Health::Up } else { member.health };
        member.lag = if member.lag == Lag::Unconfirmed { Lag::CaughtUp } else { member.lag };
    }
    MemberStatus { facts: facts::published(&member), name: member.name, note: member.note }
}

pub(super) fn evidence(
    snapshot: &Snapshot,
    members: &[Member<Instance>],
    workloads: Workloads,
    deciding: &Verdict,
) -> Evidence {
    let count = |set: Option<Set>, test: fn(&Member<Instance>) -> bool| {
        let declared = members
            .iter()
            .filter(|member| member.wanted == Wanted::Declared && set.is_none_or(|set| member.set == set));
        declared.filter(|member| test(member)).count().try_into().unwrap_or(u32::MAX)
    };
    let figures = names::SETS.into_iter().filter_map(|set| {
        let name = names::stateful_set(&snapshot.observation.cluster, set);
        let live = snapshot.children.workload(Kind::StatefulSet, &name)?;
        Some(WorkloadFigures {
            name,
            node_type: set.as_str(),
            kind: "StatefulSet",
            rolling: count(Some(set), |member| member.revision == Revision::Outdated) > 0,
            stuck: None,
            desired: live.desired,
            updated: live.updated,
            ready: count(Some(set), |member| member.pod == Pod::Ready),
            generation: live.generation,
            observed_generation: live.observed_generation,
        })
    });
    let behind =
        members.iter().filter_map(|member| member.target.behind).map(|behind| u64::try_from(behind).unwrap_or(0));
    // Only pods that have to go count, or evictions could put the deadline off for ever.
    let going = members.iter().filter(|it| it.revision == Revision::Outdated || it.wanted != Wanted::Declared);
    let graces = going.filter_map(|member| member.target.pod.as_ref()?.grace);
    Evidence {
        workloads,
        stopping_until: graces.filter(|(seconds, _)| *seconds > GRACE_PERIOD_SECONDS).map(|(_, end)| end).max(),
        drift: drift(&snapshot.resource, &snapshot.children, &snapshot.observation.members),
        verdict: Some(deciding.clone()),
        until: None,
        updated_pods: count(None, |member| member.revision == Revision::Current && member.pod == Pod::Ready),
        total_pods: count(None, |_| true),
        lag: behind.reduce(u64::saturating_add),
        figures: figures.collect(),
        ..wanted(&snapshot.resource.spec)
    }
}

/// The part of the evidence that the spec alone gives.
pub(crate) fn wanted(spec: &MemgraphClusterSpec) -> Evidence {
    Evidence {
        inputs: Some(INPUTS.into()),
        image: spec.image(),
        images: digest(spec.images().join("\n")),
        force_redeploy_token: spec.force_redeploy_token.clone(),
        expected_build_revision: spec.expected_build_revision.clone(),
        progress_deadline_seconds: spec.progress_deadline_seconds,
        ..Evidence::default()
    }
}
