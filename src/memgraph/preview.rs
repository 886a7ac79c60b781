//! Plays a change through the tables, starting from the member facts in the status.
//!
//! The tables choose every step. This file only says what each step does to a cluster.

use std::{sync::Arc, time::Duration};

use kube::ResourceExt;
use serde_json::Value;

use super::{
    api::{MemgraphCluster, MemgraphDBCluster, Switchover},
    decide::{self, Decisions},
    names::{self, SETS},
    readings::{kubernetes, servers::Servers},
    render::{self, Layout},
    report, risks,
    snapshot::{Instance, InstanceRow, MemberId, Observation, READ_ONLY, Rights, Writes},
    step::Action,
    takeover,
};
use crate::{
    lifecycle::{Status, Workloads},
    objects::{Children, Kind, Manifest, Pod, Size},
    pass::{
        Step,
        forecast::{Forecast, Foreseen, Preview, Situation, simulate},
        rehearsal::{Inheritance, Rehearsal},
    },
    rules::memgraph::{
        cluster::{LagReport, Login, Member, Revision, Role, Set, View, Wanted},
        roll::Downgrade,
        writes::Probe,
    },
};

/// Stands for a revision that Kubernetes has yet to name.
const NEW_REVISION: &str = "(new)";
/// A revert of a larger set is not recognised, and is planned as a full roll.
const MOST_REPLICAS: u32 = 32;
/// No member takes more steps, so tables that go on for longer go round in circles.
const STEPS_PER_MEMBER: usize = 8;

impl Preview for MemgraphCluster {
    const COLUMNS: &'static [&'static str] = &["role", "revision", "pod", "health", "lag"];

    fn render(&self) -> Result<Vec<Value>, String> {
        self.validate()?;
        let layout = Layout::new(&self.spec);
        Ok([render::objects(self, &layout), render::optional::objects(self, &layout)].concat())
    }

    fn forecast(situation: Situation<MemgraphCluster>) -> Forecast {
        let wanted = &situation.wanted;
        let mut forecast = Forecast { evidence: report::wanted(&wanted.spec), ..Forecast::default() };
        forecast.evidence.invalid_spec = wanted.validate().err();
        let children = &situation.surroundings.children;
        if forecast.evidence.invalid_spec.is_some() || children.workloads.is_empty() {
            return forecast;
        }
        forecast.notes.extend(kubernetes::excess(wanted, children));

        let maps = kubernetes::manifests(wanted, children, &layout(wanted, children));
        let mut all = kubernetes::observation(wanted, children, &maps);
        all.data.revision = Some(revision(&situation, Set::Data));
        all.coordinators.revision = Some(revision(&situation, Set::Coordinator));
        all.succeeded = false;
        let status = wanted.status.clone().unwrap_or_default().shared;
        recall(&mut all, &status);
        let before = all.clone();
        prepare(&mut all, &situation, &mut forecast);

        let (most, steps) = (STEPS_PER_MEMBER * all.members.len(), |all: &_| decide::steps(decide::decide(all), false));
        forecast.steps = simulate(&mut all, most, steps, |all, step| take(all, step, &mut forecast.notes));
        let decisions = decide::decide(&all);
        let (workloads, verdict) = decide::progress(&decisions);
        if workloads != Workloads::Complete {
            if verdict.message.contains(NEW_REVISION) {
                let note =
                    "Kubernetes names the new revision once the change is applied; `rollbook status` then shows it.";
                forecast.notes.push(note.into());
            }
            forecast.obstacle = Some(verdict.clone());
            forecast.steps.extend(remaining(&all, &decisions));
        }
        forecast.risks = risks::of_change(&situation, &before, &forecast);
        forecast
    }

    fn rehearse(inheritance: Inheritance<Self>) -> Option<Rehearsal> {
        Some(takeover::rehearse(inheritance))
    }
}

impl Preview for MemgraphDBCluster {
    const COLUMNS: &'static [&'static str] = MemgraphCluster::COLUMNS;

    fn render(&self) -> Result<Vec<Value>, String> {
        self.0.render()
    }

    fn forecast(Situation { wanted, live, surroundings, files, now }: Situation<Self>) -> Forecast {
        let (wanted, live) = (Arc::unwrap_or_clone(wanted.0), live.map(|live| Arc::unwrap_or_clone(live.0)));
        MemgraphCluster::forecast(Situation { wanted, live, surroundings, files, now })
    }

    fn rehearse(Inheritance { resource, children, objects, files, now }: Inheritance<Self>) -> Option<Rehearsal> {
        let resource = Arc::unwrap_or_clone(resource.0);
        MemgraphCluster::rehearse(Inheritance { resource, children, objects, files, now })
    }
}

/// The roll that follows a takeover after which these pods are outdated.
pub(super) fn takeover(
    cluster: &MemgraphCluster,
    children: &Children,
    outdated: &[String],
    notes: &mut Vec<String>,
) -> Vec<Foreseen> {
    if outdated.is_empty() {
        return Vec::new();
    }
    let manifests = kubernetes::manifests(cluster, children, &layout(cluster, children));
    let mut all = kubernetes::observation(cluster, children, &manifests);
    (all.data.revision, all.coordinators.revision) = (Some(NEW_REVISION.into()), Some(NEW_REVISION.into()));
    (all.view, all.lag_report, all.login) = (View::Established, LagReport::Supported, Login::Accepted);
    (all.succeeded, all.writes.probe, all.claims) = (false, Probe::Accepted, Vec::new());
    all.settings = Some([(READ_ONLY.into(), "false".into())].into_iter().chain(all.desired.settings.clone()).collect());
    let main = cluster.status.as_ref().and_then(|status| status.main.clone());
    for id in Vec::from_iter(all.members.iter().map(|seen| seen.id)) {
        if !outdated.contains(&all.pod_name(id)) {
            let release = all.member(id).and_then(|seen| seen.release);
            start(&mut all, id);
            member(&mut all, id).into_iter().for_each(|seen| seen.release = release.or(seen.release));
        }
        let role = match id.set {
            Set::Data if main == Some(id.instance()) => "main",
            Set::Coordinator if id.ordinal == 0 => "leader",
            set => lesser_role(set),
        };
        if let Some(seen) = member(&mut all, id) {
            list(seen, role, "up");
            seen.behind = (id.set == Set::Data).then_some(0);
        }
    }
    if all.members.iter().any(|seen| seen.id.set == Set::Coordinator && all.is_current(seen) == Some(false)) {
        notes.push("The Go operator does not say which coordinator leads. Whichever does goes last.".into());
    }
    let (most, decide) = (STEPS_PER_MEMBER * all.members.len(), |all: &_| decide::steps(decide::decide(all), false));
    let mut steps = simulate(&mut all, most, decide, |all, step| take(all, step, notes));
    let decisions = decide::decide(&all);
    if let (Workloads::Rolling | Workloads::Held, verdict) = decide::progress(&decisions) {
        notes.push(format!("The roll would wait: {}.", verdict.message));
        steps.extend(remaining(&all, &decisions));
    }
    steps
}

/// Labels and budgets restart nothing, so they are left out.
fn layout(cluster: &MemgraphCluster, children: &Children) -> Layout {
    kubernetes::layout(cluster, children, Rights::default(), true)
}

/// The revision that the set's pods would have to be on.
fn revision(situation: &Situation<MemgraphCluster>, set: Set) -> String {
    let children = &situation.surroundings.children;
    let name = names::stateful_set(&situation.wanted.name_any(), set);
    let rendered = |cluster: &MemgraphCluster| {
        render::objects(cluster, &layout(cluster, children))
            .into_iter()
            .find(|it| it["kind"] == "StatefulSet" && it["metadata"]["name"] == name)
            .unwrap_or_default()
    };
    let digest = |object: &Value| Manifest::new(object.clone()).map(|it| it.digest);
    let wanted = rendered(&situation.wanted);

    // An invalid spec, or one that the operator has yet to see, is not what the pods run.
    let in_force = situation.live.as_ref().filter(|live| {
        let status = live.status.as_ref();
        live.validate().is_ok() && status.is_some_and(|it| it.shared.observed_generation == live.metadata.generation)
    });
    let same_template = in_force.is_some_and(|live| rendered(live)["spec"]["template"] == wanted["spec"]["template"]);
    let unchanged = children
        .workload(Kind::StatefulSet, &name)
        .filter(|live| same_template || live.meta.applied == digest(&wanted))
        .and_then(|live| live.update_revision.clone());
    // A revert returns to a revision that some pods never left. The set may have been scaled since.
    let earlier = || {
        (1..=MOST_REPLICAS).find_map(|replicas| {
            let mut scaled = wanted.clone();
            scaled["spec"]["replicas"] = replicas.into();
            let (applied, mut known) = (digest(&scaled), situation.surroundings.revisions.iter());
            Some(known.find(|known| known.applied == applied)?.name.clone())
        })
    };
    unchanged.or_else(earlier).unwrap_or(NEW_REVISION.into())
}

/// Fills in what the operator last heard from the database.
fn recall(all: &mut Observation, status: &Status) {
    for seen in &mut all.members {
        let name = names::pod(&all.cluster, seen.id.set, seen.id.ordinal);
        let Some(member) = status.members.iter().find(|member| member.name == name) else {
            continue;
        };
        let fact = |name: &str| member.facts.get(name).map_or("unknown", String::as_str);
        if fact("registration") != "unknown" {
            all.view = View::Established;
        }
        if matches!(fact("registration"), "registered" | "misaddressed") {
            // An unconfirmed reading is confirmed or overturned within seconds.
            list(seen, fact("role"), &fact("health").replace("unconfirmed", "up"));
        }
        seen.answers = fact("pod") == "degraded";
        seen.behind = (fact("lag") != "unknown").then_some((fact("lag") == "behind").into());
    }
    let decided = |fact: &str| Some(status.decision.as_ref()?.facts.get(fact)?.as_str());
    let reported = all.members.iter().any(|seen| seen.behind.is_some());
    all.lag_report = match decided("lag_report").and_then(LagReport::parse) {
        Some(known) => known,
        None if reported => LagReport::Supported,
        None => LagReport::Unknown,
    };
    all.login = decided("login").and_then(Login::parse).unwrap_or(Login::Accepted);
    all.view_problem = "the operator reports none".into();
    all.writes.probe = Probe::Accepted;
}

/// Does what needs no restart: new pods start, settings are set and volumes grow.
fn prepare(all: &mut Observation, situation: &Situation<MemgraphCluster>, forecast: &mut Forecast) {
    for set in SETS {
        let name = names::stateful_set(&all.cluster, set);
        let live = situation.surroundings.children.workload(Kind::StatefulSet, &name);
        for ordinal in live.map_or(0, |live| live.desired)..all.group(set).declared {
            start(all, MemberId { set, ordinal });
        }
    }
    let mut settings = all.desired.settings.clone();
    let before = situation.live.as_ref().map(|live| live.spec.coordinator_settings());
    for (name, value) in &settings {
        if before.as_ref().is_some_and(|before| before.get(name) != Some(value)) {
            let note = format!("The coordinator setting {name} becomes {value}, without a restart.");
            forecast.notes.push(note);
        }
    }
    let flags = |cluster: &MemgraphCluster| Servers::new(&cluster.spec, None).flags;
    if let Some((old, new)) = situation.live.as_ref().map(|live| (flags(live), flags(&situation.wanted))) {
        let changed = new.keys().chain(old.keys().filter(|name| !new.contains_key(*name)));
        let changed = changed.filter(|name| old.get(*name) != new.get(*name));
        forecast.notes.extend(changed.map(|name| format!("The flag {name} is set live, without a restart.")));
    }
    settings.entry(READ_ONLY.into()).or_insert("false".into());
    all.settings = Some(settings);
    if all.claims.iter().any(|(_, size)| *size == Size::TooSmall) {
        forecast.notes.push("Volumes grow, without a restart.".into());
    }
    all.claims.retain(|(_, size)| *size == Size::Infeasible);
}

/// Does to the cluster what the step would. `None` if that is nothing, or cannot be foreseen.
fn take(all: &mut Observation, step: &Step<Action>, notes: &mut Vec<String>) -> Option<Foreseen> {
    use Action::*;
    let (action, mut step) = (&step.action, Foreseen::from(&step.verdict));
    let mut restart = |all: &mut Observation, name: &str, id: MemberId| {
        step.restarts.push(name.into());
        step.failover = step_down(all, id) && id.set == Set::Data;
        start(all, id);
    };
    let mut elect = |all: &mut Observation, id| {
        let note = "The coordinators choose the successor, so the order after that step may differ.";
        if !notes.iter().any(|known| known == note) {
            notes.push(note.into());
        }
        step_down(all, id).then_some(())
    };
    match action {
        Configure(_) | Grow(_) | Readdress(_) | FinishAdding(_) | PassLeadership(_) | RemoveLeftover(_) => return None,
        KeepTemplate(_) | ReplaceTemplate(_) => return None,
        UnblockDemotion(_) | RestartOldMain(_) | RestoreMain(_) => return None,
        Terminate(_) | GiveUp(_) | Heartbeat(_) => return None,
        CreateObject(_) | UpdateObject(_) | DeleteObject(_) => return None,
        Mark(_) | Unmark(_) | LabelMain(_) | LabelReplica(_) => return None,
        SetLicence(_) | SetLogin(_) | KeepLogin(_) | SetFlags(_) | ReloadBolt(_) | ReloadCluster(_) => return None,
        RollBack(order) => restart(all, order.name(), order.target().id),
        Restart(order) => restart(all, order.name(), order.target().id),
        Replace(order) => restart(all, order.name(), order.target().id),
        Fence(_) | FenceForSwitchover(_) => fence(all, true),
        LiftFence(_) => fence(all, false),
        Register(order) => {
            let id = order.target().id;
            list(member(all, id)?, lesser_role(id.set), "up");
        }
        Promote(order) => list(member(all, order.target().id)?, "main", "up"),
        Unregister(order) => member(all, order.target().id)?.listing = None,
        Demote(order) => {
            let main = all.listed_as("main")?;
            let (id, from) = (main.id, main.container()?);
            (all.switchover, all.still_main) =
                (Some(Switchover { from, to: order.target().container()? }), Some(false));
            list(member(all, id)?, "replica", "up");
            step.switchover = true;
        }
        PromoteSuccessor(_) => {
            let successor = all.switchover.take()?.to;
            list(member(all, all.running(&successor)?.id)?, "main", "up");
            if all.fenced {
                fence(all, false);
            }
        }
        YieldLeadership(_) => {
            let leader = all.listed_as("leader").filter(|_| all.has_main())?.id;
            elect(all, leader)?;
        }
        Shrink(_) => {
            all.data.replicas = all.data.declared;
            all.coordinators.replicas = all.coordinators.declared;
            let mut members = std::mem::take(&mut all.members);
            members.retain(|seen| seen.id.ordinal < all.group(seen.id.set).declared);
            all.members = members;
        }
    }
    Some(step)
}

/// The restarts behind an obstacle, in the tables' order.
fn remaining(all: &Observation, decisions: &Decisions) -> Vec<Foreseen> {
    let members = decisions.members.iter();
    let moves = |member: &Member<Instance>| member.role == Role::Main && all.data.declared > 1;
    let switches = all.desired.switchover && decisions.downgrade == Downgrade::None;
    members
        .filter(|it| it.revision == Revision::Outdated && it.wanted == Wanted::Declared)
        .map(|member| Foreseen {
            action: "restart",
            rule: None,
            message: format!("Restarting the {} {}", member.role.as_str().replace("main", "MAIN"), member.name),
            restarts: vec![member.name.clone()],
            failover: moves(member) && !switches,
            switchover: moves(member) && switches,
        })
        .collect()
}

fn member(all: &mut Observation, id: MemberId) -> Option<&mut Instance> {
    all.members.iter_mut().find(|seen| seen.id == id)
}

fn lesser_role(set: Set) -> &'static str {
    match set {
        Set::Data => "replica",
        Set::Coordinator => "follower",
    }
}

/// Has the leader list the member, on a fresh probe.
fn list(seen: &mut Instance, role: &str, health: &str) {
    seen.listing = Some(InstanceRow {
        bolt_server: seen.address.clone(),
        role: role.into(),
        health: health.into(),
        ..InstanceRow::default()
    });
    (seen.known_for, seen.zero_lag_for) = (Duration::MAX, Duration::MAX);
    (seen.streaming, seen.stream_broke) = (Some(true), true);
}

/// Gives the member a ready pod on the wanted revision, which catches up.
fn start(all: &mut Observation, id: MemberId) {
    let mut pod = Pod { revision: all.group(id.set).revision.clone(), ready: true, ..Pod::default() };
    (pod.meta.created, pod.running_since) = (i64::MAX, Some(i64::MAX));
    let release = all.desired.release;
    if let Some(seen) = member(all, id) {
        (seen.pod, seen.stale, seen.release) = (Some(Arc::new(pod)), None, release);
        seen.behind = (id.set == Set::Data).then_some(0);
        if let Some(listing) = &mut seen.listing {
            listing.health = "up".into();
        }
    }
}

/// Passes the member's office as MAIN or leader to a peer. False if it has none, or nobody can take it.
fn step_down(all: &mut Observation, id: MemberId) -> bool {
    let Some(office) =
        ["main", "leader"].into_iter().find(|role| all.listed_as(role).is_some_and(|seen| seen.id == id))
    else {
        return false;
    };
    let lesser = lesser_role(id.set);
    let peers = all.members.iter_mut().filter(|it| it.listed_as(lesser) && it.reported_up());
    let Some(successor) = peers.min_by_key(|seen| seen.behind) else {
        return false;
    };
    list(successor, office, "up");
    member(all, id).map(|seen| list(seen, lesser, "up")).is_some()
}

fn fence(all: &mut Observation, up: bool) {
    all.fenced = up;
    all.settings.get_or_insert_default().insert(READ_ONLY.into(), up.to_string());
    all.writes =
        Writes { probe: if up { Probe::Refused } else { Probe::Accepted }, open: Some(Vec::new()), stopped_for: None };
}
