//! Asks the tables about single pods: their gates, their turns, their marks and their drains.

use std::sync::Arc;

use crate::{
    druid::{
        api::{Drain, DrainKind, NodeType},
        facts::{
            gate::Gates,
            turn::{self as facts, Candidate},
        },
        snapshot::Observation,
        step::Action,
    },
    objects::Pod,
    pass::Step,
    rules::{
        Verdict,
        druid::{errand, gate, mark, turn, undo},
        properties::WaitsFor,
    },
};

#[derive(Default)]
pub(crate) struct Pods {
    pub steps: Vec<Step<Action>>,
    /// For each kind of server that has a pod to go, what becomes of it.
    pub turns: Vec<Turn>,
    /// The recorded drains that are not over.
    pub drains: Vec<Drain>,
    /// Some gate or drain waits for what only asking Druid can tell.
    pub polls: bool,
}

pub(crate) struct Turn {
    pub verdict: Verdict,
    /// The pod goes for the spec's sake, and not for a node's.
    pub of_rollout: bool,
    /// The pod, if it is to be restarted.
    pub restarted: Option<Arc<Pod>>,
}

pub(super) fn decide(cluster: &Observation) -> Pods {
    let mut pods = Pods::default();
    for kind in NodeType::kinds() {
        let all = facts::candidates(cluster, kind);
        let drains: Vec<_> = cluster.drains.iter().filter(|drain| facts::kind_of(cluster, drain) == kind).collect();
        let is_left_alone =
            |it: &Candidate| matches!(it.errand, errand::Outcome::None) && it.pod.marks.eviction.is_none();
        if !drains.is_empty() || !all.iter().all(is_left_alone) {
            let queue = Queue { cluster, kind, gates: Gates::new(cluster, kind, &all), all: &all };
            queue.decide(&drains, &mut pods);
        }
    }
    // Otherwise the Services are applied, which does the same. A drain that is kept is of a pod about to stop.
    let is_kept = pods.drains.iter().any(|drain| drain.kind == DrainKind::Withdrawn);
    for service in cluster.narrowed.iter().filter(|_| !is_kept && (cluster.invalid.is_some() || cluster.deleting)) {
        if let undo::Decision { outcome: undo::Outcome::Undo(order), verdict } = undo::decide(&facts::narrowed(service))
        {
            pods.steps.push(Action::Widen(order, service.clone()).step(verdict));
        }
    }
    pods
}

/// The pods of one kind of server.
struct Queue<'a> {
    cluster: &'a Observation,
    kind: NodeType,
    all: &'a [Candidate<'a>],
    gates: Gates<'a>,
}

impl<'a> Queue<'a> {
    fn gate(&self, index: usize, batch: &[usize]) -> gate::Decision {
        let batch: Vec<_> = batch.iter().map(|index| &**self.all[*index].pod).collect();
        gate::decide(&self.gates.facts(&self.all[index], &batch))
    }

    fn member(&self, index: usize, gate: &gate::Decision) -> turn::Member<usize> {
        facts::member(self.cluster, &self.all[index], gate, index)
    }

    fn facts(&self) -> turn::Facts {
        turn::Facts { historicals: (self.kind == NodeType::Historical).into() }
    }

    /// Those of the `others` that can go with `first`, each with its order.
    fn batch(&self, first: usize, others: impl Iterator<Item = usize>) -> Vec<turn::Replace<usize>> {
        let (mut batch, mut orders) = (vec![first], Vec::new());
        for index in others.filter(|index| *index != first) {
            let member = self.member(index, &self.gate(index, &batch));
            if let turn::Outcome::Replace(order) = turn::decide(&self.facts(), &[member]).outcome {
                batch.push(index);
                orders.push(order);
            }
        }
        orders
    }

    fn decide(&self, drains: &[&Drain], pods: &mut Pods) {
        let gates: Vec<_> = (0..self.all.len()).map(|index| self.gate(index, &[])).collect();
        let members: Vec<_> = gates.iter().enumerate().map(|(index, gate)| self.member(index, gate)).collect();
        let is_due =
            |member: &&turn::Member<usize>| member.errand != turn::Errand::None && member.in_line == turn::InLine::Yes;
        let next = turn::ranked(&self.facts(), &members).into_iter().find(is_due).map(|member| member.target);

        self.mark(&gates, next, pods);
        for drain in drains {
            self.undo(drain, next, pods);
        }
        let asks_druid = |gate: &gate::Decision| gate.verdict.properties.waits_for == WaitsFor::Database;
        pods.polls |= self.all.iter().zip(&gates).any(|(it, gate)| it.needs_reports() && asks_druid(gate));
        if let Some(next) = next {
            let verdict = self.take_turn(&members, gates, pods);
            let it = &self.all[next];
            let of_rollout = !matches!(it.errand, errand::Outcome::Eviction);
            pods.turns.push(Turn { verdict, of_rollout, restarted: it.is_restarted().then(|| Arc::clone(it.pod)) });
        }
    }

    fn take_turn(&self, members: &[turn::Member<usize>], gates: Vec<gate::Decision>, pods: &mut Pods) -> Verdict {
        let turn::Decision { outcome, mut verdict } = turn::decide(&self.facts(), members);
        let pod = |index: &usize| Arc::clone(self.all[*index].pod);
        let action = match outcome {
            turn::Outcome::Idle | turn::Outcome::Wait(_) => return verdict,
            turn::Outcome::Hold(_) => {
                return self.cluster.withheld.as_ref().map_or(verdict, |wait| wait.verdict.clone());
            }
            turn::Outcome::Follow(order) => return self.follow(order.into_target(), gates, pods).unwrap_or(verdict),
            turn::Outcome::Remove(order) => Action::Remove(pod(order.target()), order),
            turn::Outcome::Release(order) => Action::Release(pod(order.target()), order),
            turn::Outcome::Replace(order) => {
                let ranked = turn::ranked(&self.facts(), members).into_iter().map(|member| member.target);
                let others = self.batch(*order.target(), ranked);
                if !others.is_empty() {
                    let names: Vec<_> =
                        others.iter().map(|order| self.all[*order.target()].pod.meta.name.as_str()).collect();
                    verdict.message += &format!("; in one batch with {}", names.join(", "));
                }
                Action::Replace([order].into_iter().chain(others).map(|order| (pod(order.target()), order)).collect())
            }
        };
        pods.steps.push(action.step(verdict.clone()));
        verdict
    }

    fn follow(&self, next: usize, gates: Vec<gate::Decision>, pods: &mut Pods) -> Option<Verdict> {
        let mut gates: Vec<_> = gates.into_iter().enumerate().collect();
        let (_, gate::Decision { outcome, verdict }) = (next < gates.len()).then(|| gates.remove(next))?;
        let (it, now) = (&self.all[next], self.cluster.now);
        let action = match outcome {
            gate::Outcome::Open | gate::Outcome::Wait(_) | gate::Outcome::Hold(_) => return Some(verdict),
            gate::Outcome::Disable(order) => Action::Disable(order, self.drain(it, DrainKind::Disabled)),
            gate::Outcome::HandOff(order) => {
                Action::HandOff(order, Drain { handed_off: Some(now), ..self.cluster.drain_of(it.pod)?.clone() })
            }
            gate::Outcome::Withdraw(order) => Action::Withdraw(order, self.drain(it, DrainKind::Withdrawn)),
            // All of the group's surplus together, or segments would move to a pod that goes next.
            gate::Outcome::Decommission(order) => {
                let others = gates.into_iter().filter_map(|(index, gate)| match gate.outcome {
                    gate::Outcome::Decommission(order) if self.all[index].group.name == it.group.name => {
                        Some((order, index))
                    }
                    _ => None,
                });
                let all = [(order, next)].into_iter().chain(others);
                Action::Decommission(
                    all.map(|(order, index)| (order, self.drain(&self.all[index], DrainKind::Decommissioned)))
                        .collect(),
                )
            }
        };
        pods.steps.push(action.step(verdict.clone()));
        Some(verdict)
    }

    fn drain(&self, it: &Candidate, kind: DrainKind) -> Drain {
        let listed = self.cluster.reports.coordinator.get().ok().and_then(|all| all.historicals.get(&it.pod.meta.name));
        Drain {
            kind,
            pod: it.pod.meta.name.clone(),
            pod_uid: it.pod.meta.uid.clone(),
            server: listed.map(|(server, _)| server.clone()),
            since: self.cluster.now,
            handed_off: None,
        }
    }

    /// One step for all pods that get the mark, and one for all that lose it.
    fn mark(&self, gates: &[gate::Decision], next: Option<usize>, pods: &mut Pods) {
        let (mut fit, mut unfit) = (None, None);
        for (index, (it, gate)) in self.all.iter().zip(gates).enumerate() {
            let turn = next
                .map_or(mark::Turn::Nobody, |next| if next == index { mark::Turn::This } else { mark::Turn::Another });
            let (mark::Decision { outcome, verdict }, pod) =
                (mark::decide(&facts::mark(it, gate, turn)), Arc::clone(it.pod));
            match outcome {
                mark::Outcome::Keep => {}
                mark::Outcome::Label(order) => fit.get_or_insert((verdict, Vec::new())).1.push((pod, order)),
                mark::Outcome::Unlabel(order) => unfit.get_or_insert((verdict, Vec::new())).1.push((pod, order)),
            }
        }
        let likewise = |mut verdict: Verdict, count: usize| {
            if count > 1 {
                verdict.message += &format!("; likewise {} of its peers", count - 1);
            }
            verdict
        };
        pods.steps.extend(
            unfit
                .map(|(verdict, all)| (likewise(verdict, all.len()), all))
                .map(|(verdict, all)| Action::Unfit(all).step(verdict)),
        );
        pods.steps.extend(
            fit.map(|(verdict, all)| (likewise(verdict, all.len()), all))
                .map(|(verdict, all)| Action::Fit(all).step(verdict)),
        );
    }

    fn undo(&self, drain: &Drain, next: Option<usize>, pods: &mut Pods) {
        let index = self.all.iter().position(|it| it.pod.meta.uid == drain.pod_uid);
        let it = index.map(|index| &self.all[index]);
        let has_turn = index == next && it.is_some_and(|it| !self.gates.has_pod_down(it));
        let undo::Decision { outcome, verdict } = undo::decide(&facts::undo(self.cluster, drain, it, has_turn));
        match outcome {
            undo::Outcome::Forget => return,
            undo::Outcome::Keep => pods.polls = true,
            undo::Outcome::Undo(order) => pods.steps.push(Action::Undo(order, drain.clone()).step(verdict)),
        }
        pods.drains.push(drain.clone());
    }
}
