//! Plays a change through the tables, starting from the live workloads and pods.
//!
//! The tables choose every step. This file only says what each step does to a cluster.

mod rehearsal;
mod risks;
#[cfg(test)]
mod tests;

use std::{cmp::Reverse, collections::HashSet, sync::Arc};

use kube::ResourceExt;

use super::{
    Druid,
    api::given,
    decide,
    readings::assemble,
    render, report, schedule,
    snapshot::{Group, Observation, Snapshot, ordinal},
    step::Action,
};
use crate::{
    lifecycle::{Schedule, Workloads},
    objects::{Children, Kind, Manifest, Pod},
    pass::{
        Step,
        forecast::{Files, Forecast, Foreseen, Preview, Situation, simulate},
        rehearsal::{Inheritance, Rehearsal},
    },
    rules::druid::roll::Template,
};

/// A mistyped count must not fill the memory.
const MOST_PODS: u32 = 10_000;

impl Preview for Druid {
    const COLUMNS: &'static [&'static str] = &["node_type", "template", "rollout", "health"];

    fn render(&self) -> Result<Vec<serde_json::Value>, String> {
        let mut objects = render::objects(self)?;
        let budgets = assemble(Arc::new(self.clone()), Children::default(), Ok(Files::new()), 0).budgets;
        objects.extend(budgets.iter().map(Manifest::body));
        Ok(objects)
    }

    fn config_maps(&self) -> Vec<(String, String)> {
        let (own, maps) = (self.namespace().unwrap_or_default(), self.spec.extra_common_config.iter().flatten());
        maps.map(|map| (given(&map.namespace).unwrap_or(&own).into(), map.name.clone().unwrap_or_default())).collect()
    }

    fn inputs(self, files: Files) -> Option<String> {
        assemble(Arc::new(self), Children::default(), Ok(files), 0).inputs
    }

    fn respell(spec: &mut serde_json::Value) {
        super::api::spelling::of_spec(spec);
    }

    fn forecast(situation: Situation<Druid>) -> Forecast {
        let mistake = render::check(&situation.wanted).err();
        let (druid, children) = (Arc::new(situation.wanted), situation.surroundings.children);
        let as_it_is = |live| assemble(Arc::new(live), children.clone(), situation.files.clone(), situation.now);
        let before = situation.live.map(|live| as_it_is(live).observation);
        let mut snapshot = assemble(druid, children, situation.files, situation.now);
        snapshot.observation.invalid = mistake.or(snapshot.observation.invalid);
        let decisions = decide::decide(&snapshot.observation);
        let evidence = report::evidence(&snapshot, &decisions);
        let notes = kept_fields(&snapshot);
        let (mut forecast, mut cluster) = (Forecast { evidence, ..Forecast::default() }, snapshot.observation);
        if cluster.invalid.is_some() {
            return forecast;
        }

        forecast.notes = notes;
        forecast.notes.extend(super::facts::claims::differences(&cluster));
        forecast.notes.extend(snapshot.risks);
        // Only the operator can ask Druid, so the gates are shown as it last reported them.
        let reported = snapshot.resource.status.as_ref().and_then(|status| status.shared.schedule.as_ref());
        let gates = reported.map(|schedule| schedule.gates.clone()).unwrap_or_default();
        let has_zones = cluster.topology_key.take().is_some();
        forecast.schedule = schedule::of(&cluster, &decisions).map(|schedule| Schedule { gates, ..schedule });
        if forecast.schedule.is_some() && cluster.pods_mode {
            let zones = if has_zones { " or differ in the topologyKey" } else { "" };
            forecast.notes.push(format!(
                "A batch is split where its pods share a segment's last replicas{zones}. A leader goes last in its group."
            ));
        }
        let running = cluster.clone();
        // From here on each gate is taken to open, and a group then rolls as it does under `Groups`.
        (cluster.drains, cluster.retired, cluster.pods_mode, cluster.drain_strategy) = Default::default();
        for meta in cluster.leftovers.iter().map(|leftover| &leftover.meta).filter(|meta| cluster.owns(meta)) {
            if matches!(meta.kind, Kind::StatefulSet | Kind::Deployment) {
                forecast
                    .notes
                    .push(format!("The {:?} {} is no longer in the spec, and is removed.", meta.kind, meta.name));
            }
        }
        for group in &mut cluster.groups {
            rewind_shrinking(group);
        }
        // A step whose effect is not simulated is asked for again in every pass, and is shown once.
        let mut shown = HashSet::new();
        let once =
            |cluster: &mut _, step: &Step<_>| shown.insert(step.verdict.message.clone()).then(|| take(cluster, step));
        forecast.steps = simulate(&mut cluster, usize::MAX, steps, once);
        forecast.steps.retain(|step| step.action != "close");

        let deleted = risks::deleted_volumes(before.as_ref(), &cluster);

        // Claims grow, and removed groups go, beside the roll.
        (cluster.claims, cluster.leftovers) = Default::default();
        let decisions = decide::decide(&cluster);
        let waiting = decisions
            .members
            .iter()
            .filter(|it| matches!(it.template, Template::Outdated | Template::Edited | Template::Differs));
        forecast.steps.extend(waiting.map(|member| Foreseen {
            action: "roll",
            message: format!("Rolling {}", member.name),
            restarts: restarts(&cluster.groups[member.target]),
            ..Foreseen::default()
        }));
        let druid = &snapshot.resource;
        let (outages, downgrades) = (risks::outages(druid, &running, &cluster, &forecast), risks::downgrades(&running));
        forecast.risks = outages.into_iter().chain(downgrades).chain(deleted).chain(risks::ignored(druid)).collect();
        Forecast { obstacle: (decisions.workloads != Workloads::Complete).then_some(decisions.verdict), ..forecast }
    }

    fn rehearse(inheritance: Inheritance<Self>) -> Option<Rehearsal> {
        Some(rehearsal::rehearse(inheritance))
    }
}

fn kept_fields(snapshot: &Snapshot) -> Vec<String> {
    let kept = snapshot.objects.values().flat_map(|objects| &objects.kept);
    kept.map(|field| format!("{field} is fixed at creation, so the live value stays.")).collect()
}

/// What is done to single pods is in the schedule.
fn steps(cluster: &Observation) -> Vec<Step<Action>> {
    let mut steps = decide::decide(cluster).steps;
    steps.retain(|step| !matches!(step.verdict.decision, "druid/turn" | "druid/gate" | "druid/mark" | "druid/brake"));
    steps
}

/// Shows a scale-down that is under way as one that is still to come.
fn rewind_shrinking(group: &mut Group) {
    if let Some(record) = group.record.as_mut().filter(|record| record.shrinking) {
        (record.shrinking, record.replicas) = (false, group.workload.as_ref().map_or(0, |live| live.desired));
    }
}

/// Does to the cluster what the step would.
fn take(cluster: &mut Observation, step: &Step<Action>) -> Foreseen {
    let mut foreseen = Foreseen::from(&step.verdict);
    let group = match &step.action {
        Action::Roll(order) => &mut cluster.groups[*order.target()],
        Action::Create(_, index) | Action::Scale(_, index) | Action::Update(_, index) => &mut cluster.groups[*index],
        Action::Prune(_, gone) => {
            cluster.leftovers.retain(|leftover| leftover.meta != *gone);
            return foreseen;
        }
        _ => return foreseen,
    };
    let (mut live, wanted) = (group.workload.as_deref().cloned().unwrap_or_default(), &group.wanted);
    let mut record = group.record.clone().unwrap_or_default();
    (record.replicas, record.autoscaled) = (wanted.replicas, wanted.most_replicas.is_some());
    (record.settings, record.surplus) =
        (wanted.settings.clone(), record.surplus.filter(|count| *count == live.desired));
    if matches!(step.action, Action::Create(..) | Action::Scale(..)) {
        (live.desired, record.surplus) = (wanted.replicas, None);
    }
    if matches!(step.action, Action::Create(..) | Action::Update(..) | Action::Roll(_)) {
        (live.marks, live.pinned_below) = (wanted.marks.clone(), wanted.pinned_below);
        record.stored_settings.clear();
        record.braked = false;
    }
    let same_template = record.rendered == wanted.template && record.stored == live.template;
    if matches!(step.action, Action::Roll(_)) && same_template && record.differs.is_none() {
        let misled = |pod: &String| group.kind == Kind::Deployment || group.misled.contains(pod);
        foreseen.restarts = restarts(group).into_iter().filter(misled).collect();
    } else if matches!(step.action, Action::Create(..) | Action::Roll(_)) {
        (record.rendered, record.stored) = (wanted.template.clone(), live.template.clone());
        (record.image, record.differs, live.update_revision) = (wanted.image.clone(), None, Some("(new)".into()));
        foreseen.restarts = restarts(group);
    }

    group.misled.retain(|pod| !foreseen.restarts.contains(pod));

    // The workload's controller replaces those pods, and brings their number to the count.
    let revision = live.update_revision.clone().or_else(|| group.pods.first()?.revision.clone());
    let in_range = |name: &str| group.kind == Kind::Deployment || ordinal(name).is_none_or(|it| it < live.desired);
    // A pod that an earlier step has added has no name, and is added again on the present template.
    let stays = |name: &String| !name.is_empty() && in_range(name) && !foreseen.restarts.contains(name);
    group.pods.retain(|pod| stays(&pod.meta.name));
    group.pods.resize(
        live.desired.min(MOST_PODS) as usize,
        Arc::new(Pod { revision: revision.clone(), ready: true, ..Pod::default() }),
    );
    let count = |test: &dyn Fn(&Pod) -> bool| group.pods.iter().filter(|pod| test(pod)).count() as u32;
    (live.replicas, live.ready, live.updated) =
        (live.desired, count(&|pod| pod.ready), count(&|pod| pod.revision == revision));
    live.observed_generation = live.generation;
    (group.workload, group.record) = (Some(Arc::new(live)), Some(record));
    foreseen
}

/// The pods that Kubernetes replaces. A StatefulSet goes from its highest ordinal down.
fn restarts(group: &Group) -> Vec<String> {
    let mut pods: Vec<_> = group.pods.iter().map(|pod| pod.meta.name.clone()).filter(|name| !name.is_empty()).collect();
    if group.kind == Kind::StatefulSet {
        pods.retain(|pod| ordinal(pod).is_some_and(|it| (group.wanted.pinned_below..group.size()).contains(&it)));
        pods.sort_by_key(|pod| Reverse(ordinal(pod)));
    }
    pods
}
