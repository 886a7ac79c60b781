//! From what a pass saw to the facts of each decision. Pure.

pub(super) mod evictions;
mod members;
pub(super) mod moves;
pub(super) mod optional;
pub(super) mod servers;
pub(super) mod upgrade;

use std::time::Duration;

pub(super) use self::members::{members, published};
use super::snapshot::{Instance, MemberId, Observation, READ_ONLY};
use crate::{
    objects::Size,
    rules::memgraph::{
        cluster::{ReadOnly, Set, View},
        membership::{self, HalfAdded, Held, Leftover, Mainless, Yielded},
        roll::{self, Approval, Downgrade, Rollout, Setback, Templates},
        upkeep::{self, Settings},
    },
};

/// Fills in the facts of `cluster.facts.yaml` beside a decision's own.
macro_rules! with_cluster_facts {
    ($seen:expr, $decision:ident { $($own:tt)* }) => {
        $decision::Facts {
            view: $seen.view,
            view_problem: $seen.view_problem.clone(),
            history: $seen.history,
            lag_report: $seen.lag_report,
            login: $seen.login,
            read_only: $crate::memgraph::facts::read_only($seen),
            $($own)*
        }
    };
}
use with_cluster_facts;

pub(super) fn read_only(seen: &Observation) -> ReadOnly {
    match seen.setting(READ_ONLY) {
        Some("true") => ReadOnly::Set,
        Some("false") => ReadOnly::Unset,
        _ => ReadOnly::Unknown,
    }
}

/// The coordinator that is in Raft without a Bolt address. The leader comes first, since only it can be mended.
pub(crate) fn half_added(seen: &Observation) -> Option<&Instance> {
    let unaddressed = |one: &&Instance| one.listing.as_ref().is_some_and(|row| row.bolt_server.is_empty());
    let coordinators =
        seen.members.iter().filter(|one| one.id.set == Set::Coordinator && seen.view == View::Established);
    coordinators.filter(unaddressed).min_by_key(|one| (!one.listed_as("leader"), !one.reported_up()))
}

/// The leftover member that can be removed soonest.
pub(crate) fn leftover(seen: &Observation) -> Option<(Leftover, MemberId)> {
    let states = seen.leftovers.iter().map(|(id, row)| match () {
        () if row.bolt_server.is_empty() => (Leftover::HalfAdded, *id),
        () if row.health == "down" && row.role != "main" => (Leftover::Down, *id),
        () => (Leftover::Unconfirmed, *id),
    });
    states.min()
}

pub(super) fn membership(seen: &Observation, downgrade: Downgrade) -> membership::Facts {
    let (half_added, leftover) = (half_added(seen), leftover(seen));
    let within_failover = |time: Duration| time <= seen.failover_time();
    with_cluster_facts!(
        seen,
        membership {
            mainless: match seen.mainless_for.map(within_failover) {
                None => Mainless::No,
                Some(true) => Mainless::Briefly,
                Some(false) => Mainless::Long,
            },
            yielded: if seen.since_yield.is_some_and(within_failover) { Yielded::Recently } else { Yielded::No },
            held: match (seen.desired.paused, downgrade) {
                (true, _) => Held::Paused,
                (false, Downgrade::Held) => Held::Downgrade,
                (false, _) => Held::No,
            },
            half_added: match half_added {
                None => HalfAdded::None,
                Some(one) if one.listed_as("leader") => HalfAdded::Leads,
                Some(one) if one.reported_up() && one.serves() => HalfAdded::Follows,
                Some(_) => HalfAdded::Down,
            },
            half_added_name: half_added.map(|one| seen.pod_name(one.id)).unwrap_or_default(),
            leftover: leftover.map_or(Leftover::None, |(state, _)| state),
            leftover_name: leftover.map(|(_, id)| seen.name(id)).unwrap_or_default(),
        }
    )
}

pub(super) fn roll(
    seen: &Observation,
    membership: &membership::Outcome<Instance>,
    downgrade: Downgrade,
) -> roll::Facts {
    let desired = &seen.desired;
    let stuck_behind_fence = seen.obstructed && seen.fenced;
    let settled = seen.data.revision.is_some() && seen.coordinators.revision.is_some() && !stuck_behind_fence;
    let switches = desired.switchover && seen.listed_as("main").is_some_and(Instance::serves);
    // A roll for a Secret has the revision of the last one, which may still be approved.
    let has_revision = |main: &&Instance| main.pod.as_ref().is_some_and(|pod| pod.revision == seen.data.revision);
    let only_stale = seen.listed_as("main").filter(has_revision).is_some_and(|main| main.stale.is_some());
    let to_approve = if only_stale { Some(moves::token(seen)) } else { seen.data.revision.clone() };
    with_cluster_facts!(
        seen,
        roll {
            templates: if settled { Templates::Settled } else { Templates::Changing },
            membership: membership.into(),
            rollout: if seen.succeeded { Rollout::Succeeded } else { Rollout::Open },
            paused: (desired.paused || seen.withheld.is_some()).into(),
            approval: match (desired.supervised, &desired.approved_revision) {
                (false, _) => Approval::NotRequired,
                (true, Some(approved)) if to_approve.as_ref() == Some(approved) => Approval::Granted,
                (true, _) => Approval::Missing,
            },
            fencing: (desired.fence_writes && !switches).into(),
            main_writes: (&moves::writes(seen)).into(),
            downgrade,
            releases: upgrade::releases(seen).unwrap_or_default(),
            setback: if seen.setback.is_some() { Setback::Recent } else { Setback::None },
            setback_cause: seen.setback.clone().unwrap_or_default(),
            wanted_revision: to_approve.unwrap_or_default(),
        }
    )
}

pub(super) fn upkeep(seen: &Observation, fence_needed: bool) -> upkeep::Facts {
    let differing = seen.differing_settings().next();
    let first_claim = |wanted| seen.claims.iter().find(|(_, size)| *size == wanted).map(|(name, _)| name.clone());
    let [small, infeasible, growing, unbound] =
        [Size::TooSmall, Size::Infeasible, Size::Growing, Size::Unknown].map(first_claim);
    with_cluster_facts!(
        seen,
        upkeep {
            fence_ours: seen.fenced.into(),
            fence_in_flight: seen.fence_may_commit().into(),
            fence_needed: fence_needed.into(),
            settings: match (differing, &seen.settings) {
                (None, _) => Settings::Match,
                (Some(_), Some(_)) => Settings::Differ,
                (Some(_), None) => Settings::Unknown,
            },
            setting: differing.map(|(name, _)| name.clone()).unwrap_or_default(),
            claims_too_small: small.is_some().into(),
            claims_infeasible: infeasible.is_some().into(),
            claims_growing: growing.is_some().into(),
            claims_unbound: unbound.is_some().into(),
            small_claim: small.unwrap_or_default(),
            infeasible_claim: infeasible.unwrap_or_default(),
            growing_claim: growing.unwrap_or_default(),
            unbound_claim: unbound.unwrap_or_default(),
        }
    )
}
