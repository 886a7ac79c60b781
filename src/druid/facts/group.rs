//! How one group's workload and pods stand.
//!
//! A workload's status counts a terminating pod as ready, and the cache of pods can be older or
//! newer than that status. So good news has to come from both.

use super::takeover;
use crate::{
    druid::snapshot::{Group, Observation, ordinal},
    objects::{Kind, Pod, Workload},
    rules::druid::{
        health,
        parameters::{STUCK_AFTER, STUCK_REASONS},
        pod::Revision,
        pod_state,
        roll::{Health, Rollout, Template},
    },
    rules::journal,
};

/// Each repair restarts the group's pods, so a controller that edits the template again must not win for ever.
const MOST_REPAIRS: u32 = 3;

/// A held template that someone has since edited has to be compared again.
pub(in crate::druid) fn is_adopted(group: &Group) -> bool {
    let both = group.record.as_ref().zip(group.workload.as_ref());
    both.is_some_and(|(record, live)| record.differs.is_none() || record.stored == live.template)
}

pub(in crate::druid) fn template(cluster: &Observation, group: &Group) -> Template {
    let Some(live) = group.workload.as_ref().filter(|live| !live.meta.terminating) else {
        return Template::Missing;
    };
    match group.record.as_ref().filter(|_| is_adopted(group)) {
        _ if cluster.unreadable.is_some() => Template::Unknown,
        None => Template::Unadopted,
        Some(record) if record.rendered != group.wanted.template => Template::Outdated,
        Some(_) if takeover::difference(cluster, group).is_some() => Template::Differs,
        Some(record) if record.stored != live.template && record.repairs < MOST_REPAIRS => Template::Edited,
        Some(record) if !record.braked && misled_pod(group).is_some() => Template::Outdated,
        Some(_) => Template::Current,
    }
}

/// The pod to replace next for having read a reverted configuration. As in a StatefulSet's own
/// roll, one that serves goes only while all of them do, and the highest ordinal goes first.
pub(crate) fn misled_pod(group: &Group) -> Option<&Pod> {
    observed(group)?;
    let quiet = is_ready(group) && !has_old_pods(group);
    let pods = group.pods.iter().map(|pod| &**pod).filter(|pod| group.misled.contains(&pod.meta.name));
    pods.filter(|pod| !pod.meta.terminating && (quiet || !pod.ready) && revision(group, pod) != Revision::Pinned)
        .max_by_key(|pod| (!pod.ready, ordinal(&pod.meta.name)))
}

/// Whether somebody has changed the labels, annotations or update strategy, and they can be restored
/// without restarting a pod. A partition that holds back a roll stays until the group's next one.
pub(super) fn has_edited_settings(group: &Group) -> bool {
    let Some((record, live)) = group.record.as_ref().zip(group.workload.as_ref()) else { return false };
    let unrolled = record.turn
        || record.stored != live.template
        || group.pods.iter().any(|pod| pod.revision != live.update_revision);
    match record.stored_settings.as_str() {
        _ if is_pinned_by_hand(group) && unrolled => false,
        // The first release wrote this record. A needless write could set off a webhook, and so a restart.
        "" => (&live.marks, live.pinned_below) != (&group.wanted.marks, group.wanted.pinned_below),
        stored => stored != live.settings,
    }
}

pub(in crate::druid) fn is_pinned_by_hand(group: &Group) -> bool {
    pinned_below(group) > group.wanted.pinned_below
}

/// The ordinal below which pods are left to a person. The operator's own strategy leaves none.
fn pinned_below(group: &Group) -> u32 {
    let live = group.workload.as_ref().filter(|_| !is_braked(group));
    live.map_or(0, |live| live.pinned_below).max(group.wanted.pinned_below)
}

pub(super) fn is_braked(group: &Group) -> bool {
    group.record.as_ref().is_some_and(|record| record.braked)
}

/// Whether the pod has the wanted template and other files, and it is for `druid/turn` to replace it.
pub(super) fn is_misled_under_brake(group: &Group, pod: &Pod) -> bool {
    let braked = group.record.as_ref().is_some_and(|record| record.braked && record.rendered == group.wanted.template);
    braked && group.misled.contains(&pod.meta.name)
}

/// How what runs differs from the spec, if the group has finished rolling.
pub(in crate::druid) fn drift(group: &Group) -> Option<String> {
    if group.record.as_ref()?.stored != group.workload.as_ref()?.template {
        let name = &group.name;
        return Some(format!("the pod template of {name} was edited again after {MOST_REPAIRS} repairs, so it stays"));
    }
    group.pods.iter().find_map(|pod| pod.other_image(&group.wanted.images))
}

/// The workload, if its status describes its spec.
pub(super) fn observed(group: &Group) -> Option<&Workload> {
    let closed_at = group.record.as_ref().and_then(|record| record.closed_at);
    group.workload.as_deref().filter(|live| {
        let of_spec = closed_at.filter(|closed| closed.checked_add(1) == Some(live.generation));
        live.observed_generation >= of_spec.unwrap_or(live.generation)
    })
}

pub(super) fn state(group: &Group, pod: &Pod, now: i64) -> pod_state::Outcome {
    use pod_state::{Reason, Restarts, StartUp, Unready};
    let patience = group.wanted.ready_timeout.unwrap_or(STUCK_AFTER.as_secs().cast_signed());
    let overdue = pod.unready_since.is_some_and(|since| now - since > patience);
    let listed = pod.cause.as_deref().is_some_and(|cause| STUCK_REASONS.contains(&cause));
    let facts = pod_state::Facts {
        terminating: pod.meta.terminating.into(),
        ready: pod.ready.into(),
        ended: pod.ended.into(),
        restarts: if pod.restarts > 1 { Restarts::More } else { Restarts::AtMostOnce },
        running: pod.running_since.is_some().into(),
        reason: if listed { Reason::Listed } else { Reason::Other },
        // After a restart the allowance would begin anew, and a pod that never starts would never be stuck.
        start_up: if pod.restarts == 0 && pod.starting_until.is_some_and(|end| now <= end) {
            StartUp::Allowed
        } else {
            StartUp::Over
        },
        unready: if overdue { Unready::Long } else { Unready::Briefly },
    };
    journal::about(&pod.meta.name, || pod_state::decide(&facts))
}

pub(in crate::druid) fn is_failing(group: &Group, pod: &Pod, now: i64) -> bool {
    health::Pod::from(&state(group, pod, now)) == health::Pod::Failing
}

pub(super) fn is_serving(pod: &Pod) -> bool {
    pod.ready && !pod.meta.terminating
}

/// For a StatefulSet's pod. Its `currentRevision` is of no use: it lags under `OnDelete`, and
/// equals `updateRevision` at once after a revert.
pub(super) fn revision(group: &Group, pod: &Pod) -> Revision {
    let pinned = ordinal(&pod.meta.name).is_some_and(|it| it < pinned_below(group));
    match observed(group).and_then(|live| live.update_revision.as_ref()) {
        None => Revision::Unknown,
        Some(_) if pinned && group.misled.contains(&pod.meta.name) => Revision::Pinned,
        Some(_) if is_misled_under_brake(group, pod) => Revision::Superseded,
        Some(wanted) if pod.revision.as_ref() == Some(wanted) => Revision::Current,
        Some(_) if pinned => Revision::Pinned,
        Some(_) => Revision::Superseded,
    }
}

fn with_revision(group: &Group, wanted: Revision) -> impl Iterator<Item = &Pod> {
    group.pods.iter().map(|pod| &**pod).filter(move |pod| revision(group, pod) == wanted)
}

/// Whether a Deployment has pods of more than its newest template.
pub(crate) fn has_old_replica_set(group: &Group) -> bool {
    group.kind == Kind::Deployment
        && (group.workload.as_ref().is_some_and(|live| live.replicas > live.updated)
            || group.pods.windows(2).any(|pair| pair[0].revision != pair[1].revision))
}

pub(in crate::druid) fn has_old_pods(group: &Group) -> bool {
    match group.kind {
        Kind::Deployment => {
            has_old_replica_set(group) || group.pods.iter().any(|pod| is_misled_under_brake(group, pod))
        }
        _ => with_revision(group, Revision::Current).count() < group.pods.len(),
    }
}

pub(in crate::druid) fn ready_pods(group: &Group) -> u32 {
    group.pods.iter().filter(|pod| is_serving(pod)).count() as u32
}

/// The pods that are ready on the workload's template.
pub(in crate::druid) fn updated_pods(group: &Group) -> u32 {
    let count = match (group.kind, observed(group)) {
        (_, None) => 0,
        // Its status does not say which pods are ready, so the old ones are assumed to be.
        (Kind::Deployment, Some(live)) => {
            live.ready.saturating_sub(live.replicas.saturating_sub(live.updated)).min(ready_pods(group))
        }
        (_, Some(_)) => with_revision(group, Revision::Current).filter(|pod| is_serving(pod)).count() as u32,
    };
    count.min(group.size())
}

pub(super) fn is_ready(group: &Group) -> bool {
    group.workload.as_ref().is_some_and(|live| {
        [live.replicas, live.ready, group.pods.len() as u32, ready_pods(group)] == [live.desired; 4]
    })
}

/// Every pod is ready on the workload's template.
pub(in crate::druid) fn is_settled(group: &Group) -> bool {
    is_ready(group) && observed(group).is_some_and(|live| live.updated == live.desired && !has_old_pods(group))
}

pub(in crate::druid) fn rollout(group: &Group) -> Rollout {
    let Some(live) = observed(group) else {
        return if group.workload.is_some() { Rollout::Unknown } else { Rollout::Idle };
    };
    let any = |revision| with_revision(group, revision).next().is_some();
    // A direct edit starts a turn that nobody has recorded, and a Deployment's pods do not say
    // which template they have. No turn is recorded while a webhook changes the template at every write.
    let in_turn = group
        .record
        .as_ref()
        .is_some_and(|record| record.turn || record.stored != live.template || !record.volatile.is_empty());
    if is_settled(group) || !(in_turn || has_old_pods(group)) {
        Rollout::Idle
    } else if any(Revision::Pinned) && !any(Revision::Superseded) {
        Rollout::Manual
    } else {
        Rollout::Moving
    }
}

pub(super) fn health(group: &Group, now: i64) -> Health {
    let cannot_create = group.workload.as_ref().is_some_and(|live| live.failure.is_some());
    let member = |pod| health::Member { target: (), name: String::new(), ordinal: 0, note: String::new(), pod };
    let pods: Vec<_> = group.pods.iter().map(|pod| member((&state(group, pod, now)).into())).collect();
    let facts = health::Facts { complete: is_ready(group).into(), cannot_create: cannot_create.into() };
    (&journal::about(&group.name, || health::decide(&facts, &pods))).into()
}

/// The one thing about the group that a person should look at first.
pub(super) fn note(cluster: &Observation, group: &Group) -> String {
    let Some(live) = &group.workload else {
        return String::new();
    };
    let pods = || group.pods.iter();
    let difference = || takeover::difference(cluster, group).filter(|_| template(cluster, group) == Template::Differs);
    let unwell = || {
        let failing = pods().find(|pod| is_failing(group, pod, cluster.now));
        let pod = failing.or_else(|| pods().find(|pod| !is_serving(pod)))?;
        let cause = pod.trouble().filter(|_| !pod.meta.terminating);
        Some(format!("pod {}: {}", pod.meta.name, cause.as_deref().unwrap_or("terminating")))
    };
    let absent = || {
        let mut names = (0..live.desired).map(|ordinal| format!("{}-{ordinal}", group.name));
        match group.kind {
            Kind::Deployment => Some(format!("no pod can be created: {}", live.failure.as_ref()?)),
            _ => names.find(|name| !pods().any(|pod| pod.meta.name == *name)).map(|name| match &live.refusal {
                Some(why) => format!("pod {name}: not created: {why}"),
                None => format!("pod {name}: not created"),
            }),
        }
    };
    let why = if is_pinned_by_hand(group) { ", as updateStrategy was changed by hand" } else { "" };
    let pinned =
        || with_revision(group, Revision::Pinned).last().map(|pod| format!("pod {}: outdated{why}", pod.meta.name));
    let misled =
        || group.misled.last().map(|pod| format!("pod {pod}: started on a configuration that was since reverted"));
    difference().or_else(unwell).or_else(absent).or_else(misled).or_else(pinned).unwrap_or_default()
}
