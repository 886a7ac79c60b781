//! Why each pod has to go, and the facts of its turn, its mark and its drain.

use std::sync::Arc;

use super::{
    gate::{Gates, is_follower},
    group, pace, spec,
};
use crate::{
    druid::{
        api::{Drain, DrainKind, NodeType},
        snapshot::{Group, Observation, ordinal},
    },
    objects::{Eviction, Kind, Pod},
    rules::druid::{
        errand::{self, FitBudget, Mode, Offer, OwnBudget, Surplus},
        gate::{self, Pace},
        mark,
        parameters::{EVICTION_RETRY, EVICTION_WAIT, LANDS_WITHIN},
        pod::Revision,
        turn, undo,
    },
    rules::journal,
    rules::properties::WaitsFor,
};

/// A pod that is not going already.
pub(crate) struct Candidate<'a> {
    pub group: &'a Group,
    pub pod: &'a Arc<Pod>,
    pub errand: errand::Outcome,
    pub pace: Pace,
    pub in_line: bool,
    /// It is for the operator to replace.
    pub outdated: bool,
}

impl Candidate<'_> {
    pub(crate) fn is_restarted(&self) -> bool {
        matches!(self.errand, errand::Outcome::Restart)
    }

    pub(crate) fn is_removed(&self) -> bool {
        matches!(self.errand, errand::Outcome::Removal)
    }

    pub(crate) fn has_to_go(&self) -> bool {
        gate::Purpose::from(&self.errand) != gate::Purpose::Standby
    }

    /// Whether its gate rests on what Druid says.
    pub(crate) fn needs_reports(&self) -> bool {
        self.pace == Pace::Gated && !matches!(self.errand, errand::Outcome::None | errand::Outcome::Paused)
    }
}

/// The seconds since the pod was released, unless that is long enough ago to begin anew.
pub(crate) fn released_for(pod: &Pod, now: i64) -> Option<u64> {
    let age = u64::try_from(now.saturating_sub(pod.marks.released_at?)).unwrap_or(0);
    (age <= EVICTION_RETRY.as_secs().max(EVICTION_WAIT.as_secs() * 2)).then_some(age)
}

pub(crate) fn candidates(cluster: &Observation, kind: NodeType) -> Vec<Candidate<'_>> {
    let all = |budget| cluster.of_kind(kind).flat_map(|group| of_group(cluster, group, budget)).collect::<Vec<_>>();
    let hopeful = all(FitBudget::CanOpen);
    if !hopeful.iter().any(|it| is_cordoned(cluster, it.pod)) {
        return hopeful;
    }
    let gates = Gates::new(cluster, kind, &hopeful);
    // A gate that waits for nothing stays closed.
    let stays_closed = |it| {
        let gate::Decision { outcome, verdict } = journal::suppose(|| gate::decide(&gates.facts(it, &[])));
        !matches!(outcome, gate::Outcome::Open) && verdict.properties.waits_for == WaitsFor::Nothing
    };
    let is_under_way =
        |it: &Candidate| it.pod.marks.eviction == Some(Eviction::Released) || cluster.drain_of(it.pod).is_some();
    let is_shut =
        hopeful.iter().any(|it| !matches!(it.errand, errand::Outcome::Standby) || is_under_way(it) || stays_closed(it));
    all(if is_shut { FitBudget::Shut } else { FitBudget::CanOpen })
}

fn is_cordoned(cluster: &Observation, pod: &Pod) -> bool {
    cluster.reports.cordoned.get().is_ok_and(|all| pod.node.as_ref().is_some_and(|it| all.contains(it)))
}

pub(in crate::druid) fn of_group<'a>(
    cluster: &'a Observation,
    group: &'a Group,
    fit_budget: FitBudget,
) -> impl Iterator<Item = Candidate<'a>> {
    let surplus = pace::surplus(cluster, group);
    // Just after the brake was found needless, the pods are Kubernetes' again.
    let replaces = group::is_braked(group) && !group.retired && pace::wanted_brake(cluster, group).is_some();
    let [of_count, of_template] = [pace::of_count, pace::of_template].map(|of| Pace::from(&of(cluster, group)));
    group.pods.iter().filter(|pod| !pace::is_going(cluster, group, pod)).map(move |pod| {
        let place = surplus.iter().position(|it| Arc::ptr_eq(it, pod));
        let of_old_set = pace::is_of_old_set(cluster, group, pod);
        let outdated = replaces
            && match group.kind {
                Kind::Deployment => of_old_set || group::is_misled_under_brake(group, pod),
                _ => group::revision(group, pod) == Revision::Superseded,
            };
        // Every budget lets an unready pod go. A release would still hold once it serves again.
        let needs_release = pod.ready || cluster.drain_of(pod).is_some();
        let is_withheld = cluster.withheld.as_ref().is_some_and(|wait| wait.holds(pod))
            && place.is_none()
            && cluster.drain_of(pod).is_none();
        let facts = errand::Facts {
            spec: spec(cluster),
            paused: (cluster.paused || is_withheld).into(),
            deleting: cluster.deleting.into(),
            mode: if cluster.pods_mode { Mode::Pods } else { Mode::Groups },
            outdated: outdated.into(),
            surplus: place.map_or(Surplus::No, |_| if group.retired { Surplus::Unlisted } else { Surplus::ScaledDown }),
            cordoned: (needs_release && is_cordoned(cluster, pod)).into(),
            annotated: (needs_release && pod.marks.drain).into(),
            fit_budget,
            offer: if released_for(pod, cluster.now) > Some(EVICTION_WAIT.as_secs()) {
                Offer::Lapsed
            } else {
                Offer::Open
            },
            own_budget: if group.wanted.forbids_eviction { OwnBudget::Forbids } else { OwnBudget::Allows },
        };
        let errand = journal::about(&pod.meta.name, || errand::decide(&facts));
        let shrinks_next =
            || cluster.reports.replica_sets.get(&group.name).is_some_and(|sets| sets.shrinks_next == pod.replica_set);
        let (pace, in_line) = match errand {
            errand::Outcome::Removal => (of_count, place == Some(0)),
            errand::Outcome::Restart => (of_template, !of_old_set || shrinks_next()),
            _ => (of_template, true),
        };
        Candidate { group, pod, errand, pace, in_line, outdated }
    })
}

pub(crate) fn member(
    cluster: &Observation,
    it: &Candidate,
    gate: &gate::Decision,
    index: usize,
) -> turn::Member<usize> {
    let age = |time: i64| u32::try_from(cluster.now.saturating_sub(time)).unwrap_or(0).min(u32::MAX / 4);
    turn::Member {
        target: index,
        name: it.pod.meta.name.clone(),
        ordinal: match (&it.errand, it.pod.marks.released_at) {
            (errand::Outcome::Eviction, _) if it.pod.marks.drain => u32::MAX,
            (errand::Outcome::Eviction, None) => age(it.pod.meta.created) + u32::MAX / 2,
            (errand::Outcome::Eviction, Some(time)) => age(time),
            _ => ordinal(&it.pod.meta.name).filter(|_| it.group.kind == Kind::StatefulSet).unwrap_or(0),
        },
        note: gate.verdict.message.clone(),
        errand: (&it.errand).into(),
        in_line: it.in_line.into(),
        gate: (&gate.outcome).into(),
        ready: it.pod.serves().into(),
        draining: cluster.drain_of(it.pod).is_some().into(),
        follower: is_follower(cluster, it).into(),
        mark: match it.pod.marks.eviction {
            None => turn::Mark::None,
            Some(Eviction::Fit) => turn::Mark::Fit,
            Some(Eviction::Released) => turn::Mark::Released,
        },
    }
}

pub(crate) fn mark(it: &Candidate, gate: &gate::Decision, turn: mark::Turn) -> mark::Facts {
    mark::Facts {
        errand: (&it.errand).into(),
        gate: (&gate.outcome).into(),
        turn,
        mark: match it.pod.marks.eviction {
            None => mark::Mark::None,
            Some(Eviction::Fit) => mark::Mark::Fit,
            Some(Eviction::Released) => mark::Mark::Released,
        },
        name: it.pod.meta.name.clone(),
    }
}

/// The kind of server that a drain is for. A withdrawn pod that has gone may count as either.
pub(crate) fn kind_of(cluster: &Observation, drain: &Drain) -> NodeType {
    let mut routers = cluster.of_kind(NodeType::Router).flat_map(|group| &group.pods);
    match drain.kind {
        DrainKind::Disabled => NodeType::MiddleManager,
        DrainKind::Decommissioned => NodeType::Historical,
        DrainKind::Withdrawn if routers.any(|pod| pod.meta.uid == drain.pod_uid) => NodeType::Router,
        DrainKind::Withdrawn => NodeType::Broker,
    }
}

/// `it` is the drained pod, unless that is going or has gone.
pub(crate) fn undo(cluster: &Observation, drain: &Drain, it: Option<&Candidate>, has_turn: bool) -> undo::Facts {
    use undo::Effect;
    let mut pods = cluster.all_groups().flat_map(|group| &group.pods);
    let namesake = pods.find(|pod| pod.meta.name == drain.pod);
    let is_same = namesake.is_some_and(|pod| pod.meta.uid == drain.pod_uid);
    let comes_back = cluster.groups.iter().any(|group| {
        let place = drain.pod.rsplit_once('-').filter(|(set, _)| *set == group.name).and(ordinal(&drain.pod));
        group.kind == Kind::StatefulSet && place.is_some_and(|it| it < group.size())
    });
    let in_force = match drain.kind {
        DrainKind::Withdrawn => Some(false),
        DrainKind::Disabled if namesake.is_none() && !comes_back => Some(false),
        DrainKind::Disabled => {
            cluster.reports.workers.get(&drain.pod).and_then(|it| it.get().ok()).map(|it| !it.enabled)
        }
        DrainKind::Decommissioned => {
            let listed = cluster.reports.coordinator.get().ok().map(|coordinator| &coordinator.decommissioning);
            listed.map(|listed| drain.server.as_ref().is_some_and(|it| listed.contains(it)))
        }
    };
    let may_land = is_same && cluster.now.saturating_sub(drain.since) <= LANDS_WITHIN.as_secs().cast_signed();
    undo::Facts {
        drain: match drain.kind {
            DrainKind::Disabled => undo::Drain::Disabled,
            DrainKind::Decommissioned => undo::Drain::Decommissioned,
            DrainKind::Withdrawn => undo::Drain::Withdrawn,
        },
        pod: match (it, is_same) {
            (Some(_), _) => undo::Pod::There,
            (None, true) => undo::Pod::Going,
            (None, false) => undo::Pod::Replaced,
        },
        errand: it.map_or(undo::Errand::None, |it| (&it.errand).into()),
        turn: has_turn.into(),
        effect: match in_force {
            Some(true) => Effect::InForce,
            Some(false) if !may_land => Effect::Over,
            _ => Effect::Unknown,
        },
        name: drain.pod.clone(),
    }
}

/// For a Service that still leaves out a pod, while nothing is applied.
pub(crate) fn narrowed(service: &str) -> undo::Facts {
    undo::Facts {
        drain: undo::Drain::Withdrawn,
        pod: undo::Pod::There,
        errand: undo::Errand::None,
        turn: false.into(),
        effect: undo::Effect::InForce,
        name: service.into(),
    }
}
