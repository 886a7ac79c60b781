//! The facts of each member.

use std::{collections::BTreeMap, time::Duration};

use super::read_only;
use crate::{
    memgraph::snapshot::{Instance, Observation},
    rules::journal,
    rules::memgraph::{
        cluster::{
            Age, Health, Lag, Login, Member, Node, Pod, ReadOnly, Registration, Revision, Role, Set, View, Wanted,
        },
        health, lag,
        parameters::{CAUGHT_UP_AFTER, REPLICA_HEARTBEAT},
    },
};

const PROBE_SLACK: Duration = Duration::from_millis(500);

pub(in crate::memgraph) fn members(seen: &Observation) -> Vec<Member<Instance>> {
    seen.members.iter().map(|one| member(seen, one)).collect()
}

fn member(all: &Observation, seen: &Instance) -> Member<Instance> {
    let (set, ordinal) = (seen.id.set, seen.id.ordinal);
    let group = all.group(set);
    let name = all.pod_name(seen.id);
    let mut member = Member {
        target: seen.clone(),
        ordinal,
        note: String::new(),
        set,
        wanted: match ordinal {
            _ if ordinal < group.declared => Wanted::Declared,
            _ if ordinal < group.replicas => Wanted::Retiring,
            _ => Wanted::Leaving,
        },
        pod: match &seen.pod {
            None => Pod::Missing,
            Some(pod) if pod.meta.terminating => Pod::Terminating,
            Some(pod) if pod.ready => Pod::Ready,
            Some(_) if seen.answers => Pod::Degraded,
            Some(_) => Pod::Unready,
        },
        revision: all
            .is_current(seen)
            .map_or(Revision::Unknown, |current| if current { Revision::Current } else { Revision::Outdated }),
        age: age(all, seen),
        registration: match &seen.listing {
            _ if !matches!(all.view, View::Established | View::Fresh) => Registration::Unknown,
            None => Registration::Absent,
            Some(listing) if listing.bolt_server.is_empty() => Registration::Absent,
            Some(listing) if listing.bolt_server != seen.address => Registration::Misaddressed,
            Some(_) => Registration::Registered,
        },
        role: role(all, seen),
        health: (&journal::about(&name, || health::decide(&health_facts(all, seen)))).into(),
        lag: (&journal::about(&name, || lag::decide(&lag_facts(all, seen)))).into(),
        node: if seen.cordoned { Node::Cordoned } else { Node::Open },
        name,
        ruled_out: all.is_ruled_out(seen).into(),
    };
    member.note = note(&member, group.refusal.as_deref());
    member
}

fn age(all: &Observation, seen: &Instance) -> Age {
    let created = |seen: &Instance| seen.pod.as_ref().map_or(i64::MAX, |pod| pod.meta.created);
    let mut outdated =
        all.members.iter().filter(|other| other.id.set == seen.id.set && all.is_current(other) == Some(false));
    if outdated.any(|other| created(other) > created(seen)) { Age::Older } else { Age::Newer }
}

fn role(all: &Observation, seen: &Instance) -> Role {
    let Some(listing) = &seen.listing else {
        return Role::Unknown;
    };
    match (seen.id.set, listing.role.as_str()) {
        (Set::Data, "main") => Role::Main,
        (Set::Data, "replica") => Role::Replica,
        // Raft records one MAIN at most.
        (Set::Data, "unknown") if all.has_main() => Role::Replica,
        (Set::Coordinator, "leader") => Role::Leader,
        (Set::Coordinator, "follower" | "unknown") => Role::Follower,
        _ => Role::Unknown,
    }
}

fn health_facts(all: &Observation, seen: &Instance) -> health::Facts {
    use health::{Probe, Probed, Report};
    let probed_ago = match seen.listing.as_ref().map(|listing| u64::try_from(listing.last_succ_resp_ms)) {
        // The leader does not probe itself; that it answered is the evidence.
        _ if seen.listed_as("leader") => Duration::ZERO,
        Some(Ok(millis)) => Duration::from_millis(millis),
        _ => Duration::MAX,
    };
    health::Facts {
        report: seen.listing.as_ref().and_then(|listing| Report::parse(&listing.health)).unwrap_or(Report::None),
        probe: if probed_ago <= 2 * all.probe_interval() + PROBE_SLACK { Probe::Recent } else { Probe::Old },
        probed: if probed_ago < seen.known_for { Probed::ThisContainer } else { Probed::PerhapsAnother },
        leads_apart: seen.leads_apart.into(),
    }
}

fn lag_facts(all: &Observation, seen: &Instance) -> lag::Facts {
    use lag::{Behind, Container, Stream, Volume, ZeroLag};
    lag::Facts {
        behind: seen.behind.map_or(Behind::Unknown, |commits| if commits > 0 { Behind::Some } else { Behind::None }),
        stream: seen.streaming.map_or(Stream::Unknown, |ready| if ready { Stream::Ready } else { Stream::NotReady }),
        is_main: seen.listed_as("main").into(),
        zero_lag: if seen.zero_lag_for < CAUGHT_UP_AFTER { ZeroLag::Recent } else { ZeroLag::Lasting },
        stream_broke: seen.stream_broke.into(),
        container: if seen.known_for < REPLICA_HEARTBEAT { Container::New } else { Container::Established },
        login_refused: (all.login == Login::Refused).into(),
        commits_rose: seen.commits_rose.into(),
        frozen: (read_only(all) == ReadOnly::Set && !all.fenced).into(),
        volume: if all.has_kept_volume(seen) { Volume::Kept } else { Volume::PerhapsNew },
    }
}

/// What is wrong with a member, in a few words that stay the same while it stays wrong.
fn note(member: &Member<Instance>, refusal: Option<&str>) -> String {
    let cause = member.target.pod.as_ref().and_then(|pod| pod.trouble());
    let note = match (member.pod, member.health, member.lag) {
        (Pod::Missing, _, _) if let Some(why) = refusal => return format!("missing: {why}"),
        (Pod::Missing | Pod::Terminating, _, _) => member.pod.as_str(),
        (Pod::Unready | Pod::Degraded, _, _) => cause.as_deref().unwrap_or("not ready"),
        (Pod::Ready, Health::Down, _) => "reported down",
        (Pod::Ready, _, Lag::Behind) => "behind",
        _ if member.target.leads_apart => "leads a cluster of its own",
        _ => member.target.stale.unwrap_or_default(),
    };
    note.into()
}

/// A member's facts by name, for the status.
pub(in crate::memgraph) fn published(member: &Member<Instance>) -> BTreeMap<String, String> {
    let facts = [
        ("set", member.set.as_str()),
        ("wanted", member.wanted.as_str()),
        ("pod", member.pod.as_str()),
        ("revision", member.revision.as_str()),
        ("age", member.age.as_str()),
        ("registration", member.registration.as_str()),
        ("role", member.role.as_str()),
        ("health", member.health.as_str()),
        ("lag", member.lag.as_str()),
    ];
    facts.into_iter().map(|(fact, value)| (fact.into(), value.into())).collect()
}
