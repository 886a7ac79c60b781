//! The state of a Druid cluster of three groups, and how Kubernetes moves it.

use std::rc::Rc;

use crate::{
    druid::api::NodeType,
    model::{pass::Failing, phase::Recorded},
    objects::Kind,
};

pub(super) const GROUPS: [usize; 3] = [0, 1, 2];
/// The group whose pods have claims.
pub(super) const STORING: usize = 0;
const SLOTS: usize = 3;

/// What does not change about a group.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub key: &'static str,
    pub node_type: NodeType,
    pub kind: Kind,
    pub replicas: u8,
    /// `podManagementPolicy: OrderedReady`.
    pub ordered: bool,
    /// `updateStrategy: OnDelete`.
    pub manual: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Template {
    Old,
    /// The old image, with another configuration.
    Tuned,
    New,
    Newer,
    Crashing,
}

impl Template {
    pub(super) fn image(self) -> Self {
        if self == Self::Tuned { Self::Old } else { self }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct World {
    pub groups: [Group; 3],
    pub claims: [Option<Claim>; SLOTS],
    /// Which edit of the claim template the spec has. The StatefulSet keeps number 0.
    pub claim_template: u8,
    /// Which edit each claim's labels and its class of attributes come from.
    pub claim_settings: [[u8; 2]; SLOTS],
    pub paused: bool,
    pub invalid: bool,
    pub unreadable: bool,
    pub takeover_accepted: bool,
    /// Druid holds the dynamic configuration of the spec.
    pub configured: bool,
    pub phase: Recorded,
    pub successful_images: [Template; 3],
    /// What the last pass has yet to send.
    pub calls: Vec<Call>,
    /// What the operator's watches showed when they stalled.
    pub cache: Option<Rc<Cache>>,
    pub failing: Option<Failing>,
    pub ghost: Ghost,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Cache {
    pub groups: [Group; 3],
    pub claims: [Option<Claim>; SLOTS],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Group {
    /// In `spec.nodes`.
    pub listed: bool,
    pub wanted: Template,
    pub replicas: u8,
    pub workload: Option<Workload>,
    pub status: Status,
    /// By ordinal in a StatefulSet, and in no order in a Deployment.
    pub pods: [Option<Pod>; SLOTS],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Workload {
    pub template: Template,
    pub replicas: u8,
    pub record: Option<Record>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Record {
    pub rendered: Template,
    pub stored: Template,
    pub differs: bool,
    pub turn: bool,
    pub replicas: u8,
    pub previous_image: Option<Template>,
    /// The live strategy is `OnDelete`, whatever the spec's.
    pub braked: bool,
    pub shrinking: bool,
}

impl Record {
    pub(super) fn of(template: Template, replicas: u8) -> Self {
        let [differs, turn, braked, shrinking] = [false; 4];
        Self { rendered: template, stored: template, differs, turn, replicas, previous_image: None, braked, shrinking }
    }
}

impl Workload {
    pub(super) fn is_braked(&self) -> bool {
        self.record.is_some_and(|record| record.braked)
    }
}

/// A workload's status, as its controller last wrote it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Status {
    /// The workload has not changed since.
    pub observed: bool,
    pub revision: Option<Template>,
    pub replicas: u8,
    pub ready: u8,
    pub updated: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Pod {
    pub template: Template,
    pub life: Life,
    pub terminating: bool,
    /// It does not start until that passes by luck, or the pod goes.
    pub troubled: bool,
    /// It started on a configuration that has since been reverted.
    pub misled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Life {
    Starting,
    Ready,
    CrashLooping,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Claim {
    Unmarked,
    Marked,
    MarkedLongAgo,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Call {
    /// Refused unless the workload is still as it was seen.
    Write {
        group: usize,
        seen: Option<Workload>,
        new: Workload,
    },
    DeletePod {
        group: usize,
        slot: usize,
    },
    /// Opens the group's turn, and deletes a pod that was misled.
    Replace {
        group: usize,
        slot: usize,
    },
    /// Deletes an outdated pod of a braked StatefulSet.
    Restart {
        group: usize,
        slot: usize,
    },
    Prune(usize),
    Mark(usize, Claim),
    DeleteClaim(usize),
    /// An entry of `claim_settings`.
    SetClaim {
        slot: usize,
        part: usize,
        edit: u8,
    },
    Configure,
}

/// What only the properties know.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Ghost {
    pub faults_left: u8,
    pub edits_left: u8,
    pub may_stall: bool,
    pub may_fail: bool,
    pub undisturbed: bool,
    /// The group was given a template, and has not been fully ready on it since.
    pub in_turn: [bool; 3],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    /// The workload's controller writes the status, and then creates or deletes pods.
    Sync(usize),
    Start(usize, usize),
    CrashLoop(usize, usize),
    Gone(usize, usize),
    MinutePasses,
}

impl Pod {
    pub(super) fn serves(&self) -> bool {
        self.life == Life::Ready && !self.terminating
    }
}

impl Group {
    pub(super) fn count(&self, test: impl Fn(&Pod) -> bool) -> u8 {
        self.pods.iter().flatten().filter(|pod| test(pod)).count() as u8
    }

    /// Every pod is ready on the workload's template, and there is no other.
    pub(super) fn is_settled(&self) -> bool {
        self.workload.is_some_and(|live| {
            let good = self.count(|pod| pod.serves() && pod.template == live.template);
            good == live.replicas && self.count(|_| true) == good
        })
    }

    fn sync(&mut self, shape: &Shape) {
        let Some(live) = self.workload else {
            self.pods.iter_mut().flatten().for_each(|pod| pod.terminating = true);
            return;
        };
        // A StatefulSet's status counts a terminating pod, even as ready.
        let counts = |pod: &Pod| shape.kind == Kind::StatefulSet || !pod.terminating;
        self.status = Status {
            observed: true,
            revision: Some(live.template),
            replicas: self.count(counts),
            ready: self.count(|pod| counts(pod) && pod.life == Life::Ready),
            updated: self.count(|pod| !pod.terminating && pod.template == live.template),
        };
        let new =
            Pod { template: live.template, life: Life::Starting, terminating: false, troubled: false, misled: false };
        match shape.kind {
            Kind::StatefulSet => self.sync_stateful_set(shape, live, new),
            _ => self.sync_deployment(live, new),
        }
    }

    fn sync_stateful_set(&mut self, shape: &Shape, live: Workload, new: Pod) {
        let (wanted, surplus) = self.pods.split_at_mut(live.replicas.into());
        for slot in wanted.iter_mut() {
            if !slot.get_or_insert(new).serves() && shape.ordered {
                return;
            }
        }
        for pod in surplus.iter_mut().flatten().rev() {
            pod.terminating = true;
            if shape.ordered {
                return;
            }
        }
        for pod in wanted.iter_mut().flatten().rev().filter(|_| !shape.manual && !live.is_braked()) {
            pod.terminating |= pod.template != live.template;
            if !pod.serves() {
                return;
            }
        }
    }

    /// With a surge of one and none unavailable.
    fn sync_deployment(&mut self, live: Workload, new: Pod) {
        let spare = self.count(Pod::serves) > live.replicas;
        let (updated, alive) = (self.status.updated, self.status.replicas);
        let surplus = |pod: &&mut Pod| match pod.template == live.template {
            _ if pod.terminating => false,
            true => updated > live.replicas,
            false => spare || !pod.serves(),
        };
        if let Some(pod) = self.pods.iter_mut().flatten().find(surplus) {
            pod.terminating = true;
        } else if updated < live.replicas
            && alive <= live.replicas
            && let Some(free) = self.pods.iter_mut().find(|slot| slot.is_none())
        {
            *free = Some(new);
        }
    }
}

impl World {
    pub(super) fn pods(&self) -> impl Iterator<Item = (usize, usize, Pod)> {
        (0..GROUPS.len() * SLOTS).filter_map(|index| {
            let (group, slot) = (index / SLOTS, index % SLOTS);
            Some((group, slot, self.groups[group].pods[slot]?))
        })
    }

    pub(super) fn pod(&mut self, group: usize, slot: usize) -> &mut Pod {
        self.groups[group].pods[slot].as_mut().expect("the move needs a pod")
    }

    /// No other process finishes starting without a coordinator.
    pub(super) fn is_coordinated(&self, shapes: &[Shape; 3]) -> bool {
        let leads = |group: usize| shapes[group].node_type == NodeType::Coordinator;
        GROUPS.into_iter().any(|group| leads(group) && self.groups[group].count(Pod::serves) > 0)
    }

    pub(super) fn events(&self, shapes: &[Shape; 3]) -> Vec<Event> {
        let mut events = GROUPS.map(Event::Sync).to_vec();
        let coordinated = self.is_coordinated(shapes);
        for (group, slot, pod) in self.pods() {
            let fails = pod.troubled || pod.template == Template::Crashing;
            let starts = coordinated || shapes[group].node_type == NodeType::Coordinator;
            events.extend(match pod.life {
                _ if pod.terminating => Some(Event::Gone(group, slot)),
                Life::Starting if fails => Some(Event::CrashLoop(group, slot)),
                Life::Starting if starts => Some(Event::Start(group, slot)),
                _ => None,
            });
        }
        if self.claims.contains(&Some(Claim::Marked)) {
            events.push(Event::MinutePasses);
        }
        events
    }

    pub(super) fn happen(&mut self, event: Event, shapes: &[Shape; 3]) {
        match event {
            Event::Sync(group) => {
                self.groups[group].sync(&shapes[group]);
                for (claim, pod) in self.claims.iter_mut().zip(self.groups[STORING].pods) {
                    *claim = claim.or(pod.map(|_| Claim::Unmarked));
                }
            }
            Event::Start(group, slot) => self.pod(group, slot).life = Life::Ready,
            Event::CrashLoop(group, slot) => self.pod(group, slot).life = Life::CrashLooping,
            Event::Gone(group, slot) => {
                self.groups[group].pods[slot] = None;
                // The UID precondition would refuse it.
                let refused =
                    [Call::DeletePod { group, slot }, Call::Replace { group, slot }, Call::Restart { group, slot }];
                self.calls.retain(|call| !refused.contains(call));
            }
            Event::MinutePasses => {
                let marked = self.claims.iter_mut().flatten().filter(|claim| **claim == Claim::Marked);
                marked.for_each(|claim| *claim = Claim::MarkedLongAgo);
            }
        }
    }

    /// Writes a workload. Only a change of its spec outdates its status.
    pub(super) fn write(&mut self, group: usize, new: Workload) {
        let group = &mut self.groups[group];
        let spec = |workload: Workload| (workload.template, workload.replicas, workload.is_braked());
        group.status.observed &= group.workload.map(spec) == Some(spec(new));
        group.workload = Some(new);
    }
}
