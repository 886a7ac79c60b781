//! Who takes a group's pods away, and which of them its workload can give up.

use std::{cmp::Reverse, sync::Arc};

use super::{group, spec};
pub(crate) use crate::druid::render::Brake;
use crate::{
    druid::{
        api::NodeType,
        snapshot::{Group, Observation, ordinal},
    },
    objects::{Kind, Pod},
    rules::druid::{
        brake,
        pace::{self, Change, Mode, Outcome, Server},
        pod::Revision,
    },
    rules::journal,
};

fn decide(cluster: &Observation, group: &Group, change: Change, overtakes: bool) -> Outcome {
    let facts = pace::Facts {
        mode: if cluster.pods_mode { Mode::Pods } else { Mode::Groups },
        server: match group.node_type.kind() {
            NodeType::Historical => Server::Historical,
            NodeType::MiddleManager => Server::Worker,
            _ => Server::Other,
        },
        change,
        stopping: cluster.groups.iter().all(|group| group.wanted.replicas == 0).into(),
        drain_strategy: cluster.drain_strategy.into(),
        overtakes: overtakes.into(),
    };
    journal::about(&group.name, || pace::decide(&facts))
}

/// Whether Kubernetes would replace a ready pod of the group while another is down.
fn can_overtake(group: &Group) -> bool {
    group.kind == Kind::StatefulSet && !group.ordered && group.size() > 1 && group.wanted.pinned_below < group.size()
}

pub(super) fn of_template(cluster: &Observation, group: &Group) -> Outcome {
    let is_down =
        |pod: &Arc<Pod>| !pod.ready && !pod.meta.terminating && group::revision(group, pod) == Revision::Superseded;
    let overtakes = group.pods.iter().any(is_down) && !group::is_pinned_by_hand(group)
        || group::is_braked(group) && group::has_old_pods(group);
    decide(cluster, group, Change::Template, can_overtake(group) && overtakes)
}

pub(super) fn of_count(cluster: &Observation, group: &Group) -> Outcome {
    decide(cluster, group, Change::Count, false)
}

pub(crate) fn removes_pods(cluster: &Observation, group: &Group) -> bool {
    !matches!(of_count(cluster, group), Outcome::Kubernetes)
}

/// Whether a historical that was taken away without asking Druid is still stopping.
pub(crate) fn is_removing(cluster: &Observation) -> bool {
    let mut groups = cluster.all_groups().filter(|group| matches!(of_count(cluster, group), Outcome::Ordered));
    groups.any(|group| {
        group.pods.iter().any(|pod| is_beyond_count(group, pod) || group.retired && pod.meta.terminating)
            || group.kind == Kind::Deployment && !is_in_turn(group) && group.pods.len() > group.size() as usize
    })
}

/// Whether a Deployment is between two templates.
pub(crate) fn is_in_turn(group: &Group) -> bool {
    group.kind == Kind::Deployment
        && (group::has_old_replica_set(group)
            || group.record.as_ref().is_some_and(|it| it.turn) && !group::is_settled(group))
}

/// The brake that goes with a new template, which makes every pod outdated.
pub(crate) fn brake_for_template(cluster: &Observation, group: &Group) -> Option<Brake> {
    let overtakes = can_overtake(group) && group.workload.is_some() && !group::is_ready(group);
    let pace = decide(cluster, group, Change::Template, overtakes);
    (!matches!(pace, Outcome::Kubernetes))
        .then(|| if group.workload.is_some() { Brake::IN_TURN } else { setting(cluster, group) })
}

/// The brake that the workload should have as things stand.
pub(crate) fn wanted_brake(cluster: &Observation, group: &Group) -> Option<Brake> {
    (!matches!(of_template(cluster, group), Outcome::Kubernetes)).then(|| setting(cluster, group))
}

/// A leave that has been used is taken back, or the next template would take as many pods at once.
fn setting(cluster: &Observation, group: &Group) -> Brake {
    let leave = group.workload.as_ref().and_then(|live| live.max_unavailable);
    Brake {
        max_unavailable: leave.filter(|_| has_unused_leave(cluster, group)).unwrap_or(0),
        ..if is_in_turn(group) { Brake::IN_TURN } else { Brake::AT_REST }
    }
}

pub(in crate::druid) fn brake(cluster: &Observation, group: &Group) -> brake::Facts {
    let wanted = setting(cluster, group);
    // Until its controller has answered, nobody can say what a Deployment has done with its leave.
    let is_stale = group::observed(group).is_some_and(|live| {
        group.kind == Kind::Deployment
            && (live.max_unavailable, live.min_ready_seconds)
                != (Some(wanted.max_unavailable), wanted.min_ready_seconds)
    });
    brake::Facts {
        spec: spec(cluster),
        paused: cluster.paused.into(),
        pace: (&of_template(cluster, group)).into(),
        brake: match (group::is_braked(group), is_stale) {
            (false, _) if group::is_pinned_by_hand(group) && group::has_old_pods(group) => brake::Brake::Halted,
            (false, _) => brake::Brake::Lifted,
            (true, false) => brake::Brake::Set,
            (true, true) => brake::Brake::Stale,
        },
        name: group.name.clone(),
    }
}

fn staying(group: &Group) -> impl Iterator<Item = &Arc<Pod>> {
    group.pods.iter().filter(|pod| !pod.meta.terminating)
}

/// Whether a Deployment's pod is of an old template. Until its ReplicaSets have been read, none is known to be.
pub(super) fn is_of_old_set(cluster: &Observation, group: &Group, pod: &Pod) -> bool {
    let sets = cluster.reports.replica_sets.get(&group.name).filter(|_| group.kind == Kind::Deployment);
    sets.is_some_and(|sets| pod.replica_set.as_ref() != Some(&sets.current))
}

fn old_pods(cluster: &Observation, group: &Group) -> u32 {
    staying(group).filter(|pod| is_of_old_set(cluster, group, pod)).count() as u32
}

/// Whether a Deployment may take an old pod that it has not taken yet.
pub(super) fn has_unused_leave(cluster: &Observation, group: &Group) -> bool {
    let live = group.workload.as_ref().filter(|_| group::is_braked(group) && group::has_old_replica_set(group));
    let Some(leave) = live.and_then(|live| live.max_unavailable).filter(|leave| *leave > 0) else { return false };
    !cluster.reports.replica_sets.contains_key(&group.name)
        || old_pods(cluster, group).saturating_add(leave) > group.size() && old_pods(cluster, group) > 0
}

/// The brake under which a Deployment takes this pod, if it is of an old template. Any other pod is just deleted.
pub(crate) fn leave_for(cluster: &Observation, group: &Group, pod: &Pod) -> Option<Brake> {
    let max_unavailable = group.size().saturating_add(1).saturating_sub(old_pods(cluster, group));
    is_of_old_set(cluster, group, pod).then_some(Brake { max_unavailable, ..Brake::IN_TURN })
}

/// The count that the group is heading for, pod by pod if need be.
pub(crate) fn target(group: &Group) -> u32 {
    match &group.record {
        _ if group.retired => 0,
        Some(record) if record.shrinking => record.replicas.min(group.size()),
        _ => group.size(),
    }
}

fn is_beyond_count(group: &Group, pod: &Pod) -> bool {
    group.kind == Kind::StatefulSet && ordinal(&pod.meta.name).is_some_and(|it| it >= group.size())
}

/// Whether the pod is stopping, or its workload has been told to stop it.
pub(crate) fn is_going(cluster: &Observation, group: &Group, pod: &Pod) -> bool {
    let is_cheapest = || {
        pod.marks.deletion_cost < 0 && staying(group).all(|other| other.marks.deletion_cost >= pod.marks.deletion_cost)
    };
    let has_extra = || !group::has_old_replica_set(group) && staying(group).count() > group.size() as usize;
    pod.meta.terminating
        || is_beyond_count(group, pod)
        || group.kind == Kind::Deployment && is_cheapest() && (has_unused_leave(cluster, group) || has_extra())
}

/// The pods that have to go for the group to reach its target, the next one first.
pub(super) fn surplus<'a>(cluster: &Observation, group: &'a Group) -> Vec<&'a Arc<Pod>> {
    // A count that has changed again is first recorded. A Deployment in a turn would choose the pod by itself.
    let unsettled = group.record.as_ref().is_some_and(|it| it.replicas != group.wanted.replicas) || is_in_turn(group);
    if target(group) == group.size() || if group.retired { !removes_pods(cluster, group) } else { unsettled } {
        return Vec::new();
    }
    let mut pods: Vec<_> = group.pods.iter().filter(|pod| !is_going(cluster, group, pod)).collect();
    if group.kind == Kind::Deployment {
        pods.sort_by_key(|pod| (pod.ready, cluster.drain_of(pod).is_none(), Reverse(pod.meta.created)));
        pods.truncate(pods.len().saturating_sub(target(group) as usize));
    } else {
        pods.retain(|pod| ordinal(&pod.meta.name) >= Some(target(group)));
        pods.sort_by_key(|pod| Reverse(ordinal(&pod.meta.name)));
    }
    pods
}

/// The lowest count that keeps every pod but `without`, and is not below `least`.
pub(crate) fn count_keeping(cluster: &Observation, group: &Group, without: Option<&Pod>, least: u32) -> u32 {
    let kept = group
        .pods
        .iter()
        .filter(|pod| !is_going(cluster, group, pod) && without.is_none_or(|it| it.meta.uid != pod.meta.uid));
    let count = match group.kind {
        Kind::Deployment => kept.count() as u32,
        _ => kept.filter_map(|pod| ordinal(&pod.meta.name)).max().map_or(0, |highest| highest.saturating_add(1)),
    };
    count.min(group.size()).max(least)
}
