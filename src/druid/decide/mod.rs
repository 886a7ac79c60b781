//! Asks the tables, and turns their outcomes into steps.

pub(crate) mod pods;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::{
    api::{Drain, DruidStatus},
    facts, report, schedule,
    snapshot::{Group, LiveConfig, Observation, Snapshot},
    step::Action,
};
use crate::{
    lifecycle::Workloads,
    objects::{Claim, ClaimSettings, Kind, Manifest, Pod},
    pass::{Pace, Plan, Step, agenda, permit::Restart},
    rules::{
        Verdict,
        druid::{brake, claim, claim_settings, configure, finalizer, pod, prune, roll, workload},
        journal,
        properties::WaitsFor,
        runtime::agenda::Work,
        runtime::permit,
    },
};

/// What the tables say about a cluster.
pub(crate) struct Decisions {
    pub steps: Vec<Step<Action>>,
    /// The roll decision's verdict, and what it means for the lifecycle.
    pub verdict: Verdict,
    pub workloads: Workloads,
    /// Nothing but Druid's dynamic configuration is outstanding.
    pub awaits_druid: bool,
    /// In the order in which they would roll.
    pub members: Vec<roll::Member<usize>>,
    /// For each kind of server that has a pod to go, what becomes of it.
    pub turns: Vec<Verdict>,
    /// `status.drains`, with those that the steps begin.
    pub drains: Vec<Drain>,
    /// A gate or a drain waits for Druid.
    pub polls: bool,
    pub restarts: Vec<Restart>,
}

pub(super) fn plan(snapshot: &Snapshot) -> Plan<DruidStatus, Action> {
    let decisions = decide(&snapshot.observation);
    let marked = snapshot.observation.claims.iter().any(|claim| claim.marked.is_some());
    let steps = decisions.steps.iter().map(|step| &step.verdict).filter(|it| **it != decisions.verdict);
    Plan {
        apply: manifests(snapshot),
        verdicts: [&decisions.verdict].into_iter().chain(steps).cloned().collect(),
        status: report::status(snapshot, &decisions),
        conditions: report::conditions(snapshot, &decisions),
        members: report::members(&decisions),
        evidence: report::evidence(snapshot, &decisions),
        schedule: journal::suppose(|| schedule::of(&snapshot.observation, &decisions)),
        pace: match decisions.workloads {
            _ if decisions.awaits_druid || decisions.polls => Pace::Polling,
            _ if !decisions.turns.is_empty() => Pace::Watching,
            Workloads::Complete if !marked && reads_unwatched(snapshot) => Pace::Settled,
            Workloads::Complete if !marked => Pace::Still,
            _ => Pace::Watching,
        },
        intent: !decisions.drains.is_empty() || !snapshot.observation.narrowed.is_empty(),
        steps: decisions.steps,
        restarts: decisions.restarts,
    }
}

/// A ConfigMap's event can be missed, and none comes from Druid, from a cordon or from a stranger's use of a claim.
fn reads_unwatched(snapshot: &Snapshot) -> bool {
    let cluster = &snapshot.observation;
    snapshot.resource.spec.extra_common_config.is_some()
        || cluster.pods_mode
        || !cluster.dynamic.is_empty()
        || cluster.usage.is_some()
}

pub(crate) fn decide(cluster: &Observation) -> Decisions {
    let mut steps: Vec<_> = workload_steps(cluster).collect();
    let changes_workload = steps.iter().any(|step| step.work == Work::Workload);
    let pods::Pods { steps: of_pods, turns, mut drains, polls } = pods::decide(cluster);
    // Kubernetes would restart a surplus pod just before it goes, or another beside it.
    let removes = !cluster.pods_mode && of_pods.iter().any(|step| matches!(step.action, Action::Remove(..)));
    let is_busy = changes_workload || removes || facts::pace::is_removing(cluster);
    let upkeep = if is_busy { roll::Upkeep::Pending } else { roll::Upkeep::Settled };
    let (roll_facts, members) = (facts::roll(cluster, upkeep), facts::members(cluster));
    let roll::Decision { outcome, mut verdict } = roll::decide(&roll_facts, &members);
    let awaits_druid = verdict.properties.waits_for == WaitsFor::Database;
    match outcome {
        roll::Outcome::Done | roll::Outcome::Hold(_) | roll::Outcome::Wait(_) => {}
        roll::Outcome::Roll(order) => match &cluster.withheld {
            Some(wait) if cluster.groups[*order.target()].pods.iter().any(|pod| wait.holds(pod)) => {
                verdict = wait.verdict.clone();
            }
            _ => steps.push(Action::Roll(order).step(verdict.clone())),
        },
    }
    steps.extend(finalizer_step(cluster));
    steps.extend(prune_steps(cluster));
    steps.extend(of_pods);
    steps.extend(pod_steps(cluster));
    steps.extend(dynamic_steps(cluster));
    steps.extend(claim_steps(cluster));
    let members = roll::ranked(&roll_facts, &members).into_iter().cloned().collect();

    let steps = agenda::arrange(steps, cluster.invalid.is_some() || cluster.deleting);
    for begun in steps.iter().flat_map(|step| step.action.drains()) {
        drains.retain(|drain| drain.pod_uid != begun.pod_uid);
        drains.push(begun.clone());
    }
    drains.sort_by(|a, b| (&a.pod, a.since).cmp(&(&b.pod, b.since)));
    let restarts = restarts(cluster, &steps, &turns);
    // While any kind of server goes on, the rollout is not held.
    let of_rollout = turns.iter().filter(|turn| turn.of_rollout && verdict.properties.waits_for == WaitsFor::Pods);
    let shown = of_rollout.map(|turn| &turn.verdict).min_by_key(|it| it.properties.workloads == Workloads::Held);
    let verdict = shown.cloned().unwrap_or(verdict);
    let (workloads, turns) = (verdict.properties.workloads, turns.into_iter().map(|turn| turn.verdict).collect());
    Decisions { steps, verdict, workloads, awaits_druid, members, turns, drains, polls, restarts }
}

/// A new template is the last thing that the operator can hold back if Kubernetes replaces the pods.
fn restarts(cluster: &Observation, steps: &[Step<Action>], turns: &[pods::Turn]) -> Vec<Restart> {
    let restart = |pod: &Arc<Pod>, is_failing: bool| Restart {
        database: permit::Database::Druid,
        pod: Arc::clone(pod),
        target: if is_failing || !pod.ready { permit::Target::Broken } else { permit::Target::Serving },
        under_way: cluster.drain_of(pod).is_some(),
    };
    let mut all: Vec<_> = turns.iter().filter_map(|turn| Some(restart(turn.restarted.as_ref()?, false))).collect();
    for step in steps {
        match &step.action {
            Action::Replace(batch) => all.extend(batch.iter().skip(1).map(|(pod, _)| restart(pod, false))),
            Action::Roll(order) => {
                let group = &cluster.groups[*order.target()];
                let is_failing = group.pods.iter().any(|pod| facts::is_failing(group, pod, cluster.now));
                all.extend(group.pods.iter().map(|pod| Restart { under_way: false, ..restart(pod, is_failing) }));
            }
            _ => {}
        }
    }
    all
}

fn workload_steps(cluster: &Observation) -> impl Iterator<Item = Step<Action>> {
    cluster.groups.iter().enumerate().filter_map(|(index, group)| {
        let decision = workload::decide(&facts::workload(cluster, group));
        let action = match decision.outcome {
            // Every other write to a workload sets the brake too, or makes the next pass look at it.
            workload::Outcome::Keep => return brake_step(cluster, index),
            workload::Outcome::Create(order) => Action::Create(order, index),
            workload::Outcome::Adopt(order) => Action::Adopt(order, index),
            workload::Outcome::Scale(order) => Action::Scale(order, index),
            workload::Outcome::Update(order) => Action::Update(order, index),
            workload::Outcome::Close(order) => Action::Close(order, index),
        };
        Some(action.step(decision.verdict))
    })
}

fn brake_step(cluster: &Observation, index: usize) -> Option<Step<Action>> {
    let group = &cluster.groups[index];
    let is_managed = !matches!(facts::template(cluster, group), roll::Template::Missing) && facts::is_adopted(group);
    let decision = is_managed.then(|| brake::decide(&facts::pace::brake(cluster, group)))?;
    match decision.outcome {
        brake::Outcome::Keep => None,
        brake::Outcome::Set(order) => Some(Action::SetBrake(order, index).step(decision.verdict)),
        brake::Outcome::Lift(order) => Some(Action::LiftBrake(order, index).step(decision.verdict)),
    }
}

fn finalizer_step(cluster: &Observation) -> Option<Step<Action>> {
    let decision = finalizer::decide(&facts::finalizer(cluster));
    match decision.outcome {
        finalizer::Outcome::Keep => None,
        finalizer::Outcome::Add(order) => Some(Action::AddFinalizer(order).step(decision.verdict)),
        finalizer::Outcome::Remove(order) => Some(Action::RemoveFinalizer(order).step(decision.verdict)),
    }
}

fn prune_steps(cluster: &Observation) -> impl Iterator<Item = Step<Action>> {
    let leftovers = cluster.leftovers.iter().filter(|leftover| !leftover.meta.terminating);
    leftovers.filter_map(|leftover| {
        let decision = prune::decide(&facts::leftover(cluster, leftover));
        match decision.outcome {
            prune::Outcome::Keep => None,
            prune::Outcome::Delete(order) => Some(Action::Prune(order, leftover.meta.clone()).step(decision.verdict)),
        }
    })
}

fn pod_steps(cluster: &Observation) -> impl Iterator<Item = Step<Action>> {
    let sets = cluster.groups.iter().filter(|group| group.kind == Kind::StatefulSet);
    sets.flat_map(|group| group.pods.iter().map(move |pod| (group, pod))).filter_map(|(group, pod)| {
        let decision = pod::decide(&facts::pod(cluster, group, pod));
        match decision.outcome {
            pod::Outcome::Keep => None,
            pod::Outcome::Delete(order) => Some(Action::DeletePod(order, Arc::clone(pod)).step(decision.verdict)),
        }
    })
}

fn dynamic_steps(cluster: &Observation) -> impl Iterator<Item = Step<Action>> {
    cluster.dynamic.iter().filter_map(|config| {
        let decision = configure::decide(&facts::dynamic(cluster, config));
        match (decision.outcome, &config.live) {
            (configure::Outcome::Post(order), LiveConfig::Differs { pod }) => {
                Some(Action::Configure(order, config.clone(), pod.clone()).step(decision.verdict))
            }
            (configure::Outcome::Post(_) | configure::Outcome::Keep, _) => None,
        }
    })
}

fn claim_steps(cluster: &Observation) -> impl Iterator<Item = Step<Action>> {
    cluster.claims.iter().filter_map(|claim| {
        let facts = facts::claims::facts(cluster, claim, claim::Resource::Present);
        let (decision, claim) = (claim::decide(&facts), Arc::clone(claim));
        let action = match decision.outcome {
            claim::Outcome::Keep => return claim_settings_step(cluster, claim),
            claim::Outcome::Grow(order) => Action::Grow(order, claim, facts.wanted_size),
            claim::Outcome::Label(order) => Action::Mark(order, claim),
            claim::Outcome::Unlabel(order) => Action::Unmark(order, claim),
            claim::Outcome::Confirm(order) => Action::Confirm(order),
            claim::Outcome::Delete(order) => Action::DeleteClaim(order, claim),
        };
        Some(action.step(decision.verdict))
    })
}

fn claim_settings_step(cluster: &Observation, claim: Arc<Claim>) -> Option<Step<Action>> {
    let decision = claim_settings::decide(&facts::claims::settings_facts(cluster, &claim));
    let (old, spec) = facts::claims::settings(cluster, &claim)?;
    let action = match decision.outcome {
        claim_settings::Outcome::Keep => return None,
        claim_settings::Outcome::SetMetadata(order) => {
            let next = ClaimSettings { class: old.class.clone(), ..spec.wanted.clone() };
            Action::SetClaimMetadata(order, claim, old.patch_to(&next))
        }
        claim_settings::Outcome::SetClass(order) => {
            let next = ClaimSettings { class: spec.wanted.class.clone(), ..old.clone() };
            Action::SetClaimClass(order, claim, old.patch_to(&next))
        }
    };
    Some(action.step(decision.verdict))
}

/// The objects that restart nothing.
///
/// Pods read their ConfigMaps when they start, so a ConfigMap changes with the template that holds
/// its hash. Here one is only restored, or repaired if it is unchanged or its templates are current.
fn manifests(snapshot: &Snapshot) -> Vec<Manifest> {
    let cluster = &snapshot.observation;
    // An apply would give an orphaned object its owner back.
    if cluster.invalid.is_some() || cluster.deleting {
        return Vec::new();
    }
    let absent = |manifest: &&Manifest| snapshot.children.find(manifest.kind, &manifest.name).is_none();
    let harmless = |config: &&Manifest| absent(config) || snapshot.is_applied(config);
    // The Go operator's objects are taken over only where that changes nothing.
    let is_inherited =
        |it: &&Manifest| snapshot.children.find(it.kind, &it.name).is_some_and(|live| live.go_operator.is_some());
    let adoptable = |config: &&Manifest| is_inherited(config) && !cluster.differs(config);
    let current = |group| facts::template(cluster, group) == roll::Template::Current;
    let named_by = |name: &Option<String>, config: &Manifest| name.as_ref() == Some(&config.name);
    // Under `Pods` the new pods mount a copy, so the old files can stay until the last old pod has gone.
    let awaits_turn = |group: &Group| cluster.pods_mode && !facts::is_settled(group) && facts::has_old_pods(group);
    let all_current = cluster.groups.iter().all(current) && !cluster.all_groups().any(awaits_turn);

    let common = snapshot.common_config.iter().filter(|config| all_current || harmless(config) || adoptable(config));
    let workloads = &snapshot.children.workloads;
    let copy =
        snapshot.common_copy.iter().filter(|copy| workloads.iter().any(|live| named_by(&live.common_config, copy)));
    let mut manifests: Vec<_> = common.chain(copy).chain(&snapshot.budgets).collect();
    for group in &cluster.groups {
        let Some(objects) = snapshot.objects.get(&group.name) else {
            continue;
        };
        // Until the workload is adopted, its ConfigMap shows whether the Go operator has been back.
        let is_due =
            |config: &&Manifest| current(group) || harmless(config) || facts::is_adopted(group) && adoptable(config);
        manifests.extend(objects.config.iter().filter(is_due));
        manifests.extend(objects.claims.iter().filter(absent));
        manifests.extend(objects.companions.iter().filter(|companion| !cluster.differs(companion)));
    }
    manifests.into_iter().cloned().collect()
}
