//! The facts behind a write fence, a switchover, and the commit that proves a replica.

use super::{read_only, with_cluster_facts};
use crate::{
    memgraph::snapshot::{Instance, Observation},
    rules::{
        Verdict,
        memgraph::{
            cluster::ReadOnly,
            fence::{self, Stopped},
            heartbeat::{self, Sent},
            membership,
            parameters::{DEMOTION_WAIT, FENCE_LIMIT, REPLICA_HEARTBEAT, TRANSACTION_GRACE},
            request, roll,
            switchover::{self, Approval, Demoted, Drain, Request, Roll, Setback, Successor, WriteFence},
            writes,
        },
        properties::WaitsFor,
    },
    text::digest,
};

pub(in crate::memgraph) fn writes(seen: &Observation) -> writes::Outcome {
    writes::decide(&writes::Facts { probe: seen.writes.probe, transactions: seen.writes.transactions() })
}

fn main_name(seen: &Observation) -> String {
    seen.listed_as("main").map(|main| seen.pod_name(main.id)).unwrap_or_default()
}

/// It names this MAIN under this spec, so that an earlier approval does not count.
pub(in crate::memgraph) fn token(seen: &Observation) -> String {
    let uid = seen.listed_as("main").and_then(|main| main.pod.as_ref()).map_or("", |pod| &pod.meta.uid);
    let hash = digest(format!("{uid} {}", seen.desired.generation));
    format!("{}-{}", main_name(seen), &hash[..8])
}

pub(in crate::memgraph) fn roll(roll: &roll::Decision<Instance>) -> Roll {
    match &roll.outcome {
        roll::Outcome::Restart(restart) if restart.target().listed_as("main") => Roll::RestartsMain,
        roll::Outcome::Done | roll::Outcome::Hold(_) => Roll::Idle,
        roll::Outcome::Wait(_) if roll.verdict.properties.waits_for != WaitsFor::Fence => Roll::Idle,
        _ => Roll::Busy,
    }
}

/// `closed_gate` is what would keep the MAIN from restarting, if a drain or a person wants it moved.
pub(in crate::memgraph) fn switchover(
    seen: &Observation,
    membership: &membership::Outcome<Instance>,
    roll: Roll,
    closed_gate: Option<Verdict>,
) -> switchover::Facts {
    let (desired, record) = (&seen.desired, seen.switchover.as_ref());
    let token = if desired.supervised { token(seen) } else { String::new() };
    let name =
        |instance: &str| seen.members.iter().find(|one| one.id.instance() == instance).map(|one| seen.pod_name(one.id));
    let old = record.and_then(|record| seen.running(&record.from)).filter(|old| old.is_running());
    let new = record.and_then(|record| seen.running(&record.to));
    let unwritable =
        (seen.refused || seen.obstructed).then(|| "the spec is refused, or an object cannot be written".into());
    let setback = seen.setback.clone().or(unwritable);
    with_cluster_facts!(
        seen,
        switchover {
            enabled: desired.switchover.into(),
            roll,
            membership: membership.into(),
            drain: match (seen.draining_main(), &closed_gate) {
                (None, _) => Drain::None,
                (Some(_), Some(_)) => Drain::Gated,
                (Some(_), None) => Drain::Due,
            },
            request: match (seen.requested_main(), &closed_gate) {
                (None, _) if matches!(seen.request_stands(), request::Outcome::Begun) => Request::Begun,
                (None, _) => Request::None,
                (Some(_), Some(_)) => Request::Gated,
                (Some(_), None) => Request::Due,
            },
            requested: seen.open_request().and_then(|order| order.to.clone()).unwrap_or_default(),
            gate: closed_gate.map(|verdict| verdict.message).unwrap_or_default(),
            waited: seen.waited_for_eviction.into(),
            paused: desired.paused.into(),
            approval: match (desired.supervised, desired.approved_revision.as_ref() == Some(&token)) {
                (false, _) => Approval::NotRequired,
                (true, true) => Approval::Granted,
                (true, false) => Approval::Missing,
            },
            token,
            setback: if setback.is_some() { Setback::Recent } else { Setback::None },
            setback_cause: setback.unwrap_or_default(),
            write_fence: match (read_only(seen), &seen.settings) {
                (ReadOnly::Set, _) => WriteFence::Up,
                (ReadOnly::Unset, _) => WriteFence::Down,
                (ReadOnly::Unknown, Some(_)) => WriteFence::Unsupported,
                (ReadOnly::Unknown, None) => WriteFence::Unknown,
            },
            main_writes: (&writes(seen)).into(),
            recorded: record.is_some().into(),
            demoted: match (old, seen.still_main) {
                (None, _) => Demoted::Gone,
                // After the loss of Raft, it cannot be given the role before it is registered again.
                (Some(old), _) if old.listing.is_none() => Demoted::Silent,
                (Some(_), None) => Demoted::Silent,
                (Some(_), Some(true)) => Demoted::Main,
                (Some(_), Some(false)) => Demoted::Replica,
            },
            successor: match new.is_some_and(|new| new.ready() && new.reported_up()) {
                true => Successor::Unchanged,
                false => Successor::Changed,
            },
            overdue: seen.mainless_for.is_some_and(|time| time > DEMOTION_WAIT).into(),
            main: record
                .filter(|_| !seen.has_main())
                .and_then(|it| name(&it.from.instance))
                .unwrap_or_else(|| main_name(seen)),
            successor_name: record.and_then(|record| name(&record.to.instance)).unwrap_or_default(),
        }
    )
}

pub(in crate::memgraph) fn fence(seen: &Observation, needed: bool) -> fence::Facts {
    fence::Facts {
        needed: (needed && read_only(seen) == ReadOnly::Set).into(),
        ours: seen.fenced.into(),
        stopped: match seen.writes.stopped_for {
            None => Stopped::No,
            Some(time) if time > FENCE_LIMIT => Stopped::TooLong,
            Some(time) if time >= TRANSACTION_GRACE => Stopped::AWhile,
            Some(_) => Stopped::Briefly,
        },
        transactions: match seen.writes.transactions() {
            writes::Transactions::Open => fence::Transactions::Open,
            writes::Transactions::Ended | writes::Transactions::Unknown => fence::Transactions::Ended,
        },
        main: main_name(seen),
    }
}

pub(in crate::memgraph) fn heartbeat(seen: &Observation) -> heartbeat::Facts {
    let unproved = |one: &Instance| {
        let level = one.streaming == Some(true) && one.behind.is_some_and(|behind| behind <= 0);
        level && one.ready() && one.reported_up() && !one.stream_broke && !one.commits_rose
    };
    with_cluster_facts!(
        seen,
        heartbeat {
            awaits_commit: seen.members.iter().any(unproved).into(),
            sent: if seen.since_heartbeat.is_some_and(|time| time < REPLICA_HEARTBEAT) {
                Sent::Recently
            } else {
                Sent::No
            },
        }
    )
}
