//! Plays a change through the tables, starting from the live workloads and pods.
//!
//! The tables choose every step. This file only says what each step does to a cluster.

use std::{cmp::Reverse, sync::Arc};

use kube::ResourceExt;

use super::{
    Driver, Druid,
    api::given,
    decide, facts, observe, render, report,
    snapshot::{Group, Observation, ordinal},
};
use crate::{
    rules::druid::roll::{self, Health, Image, Member, Rollout, Template},
    runtime::{
        Children, Kind,
        preview::{Files, Forecast, Foreseen, Preview, Situation},
    },
};

impl Preview for Driver {
    const COLUMNS: &'static [&'static str] = &["node_type", "template", "rollout", "health"];

    fn config_maps(druid: &Druid) -> Vec<(String, String)> {
        let own = druid.namespace().unwrap_or_default();
        let maps = druid.spec.extra_common_config.iter().flatten();
        maps.map(|map| {
            let namespace = given(&map.namespace).unwrap_or(&own);
            (namespace.into(), map.name.clone().unwrap_or_default())
        })
        .collect()
    }

    fn inputs(druid: Druid, files: Files) -> Option<String> {
        observe::assemble(Arc::new(druid), Children::default(), Ok(files)).inputs
    }

    fn forecast(situation: Situation<Druid>) -> Forecast {
        let mistake = render::check(&situation.wanted).err();
        let (druid, children) = (Arc::new(situation.wanted), situation.surroundings.children);
        let mut snapshot = observe::assemble(druid, children, situation.files);
        snapshot.observation.invalid = mistake.or(snapshot.observation.invalid);
        let decisions = decide::decide(&snapshot.observation);
        let mut forecast = Forecast { evidence: report::evidence(&snapshot, &decisions), ..Forecast::default() };
        if snapshot.observation.invalid.is_some() {
            return forecast;
        }

        let upkeep = decisions.steps.iter().map(|step| Foreseen::from(&step.verdict));
        forecast.steps = upkeep.filter(|step| !matches!(step.action, "roll" | "close")).collect();
        let kept = snapshot.objects.values().flat_map(|objects| &objects.kept);
        forecast.notes = kept.map(|field| format!("{field} is fixed at creation, so the live value stays.")).collect();
        for leftover in std::mem::take(&mut snapshot.observation.leftovers) {
            let meta = leftover.meta;
            if matches!(meta.kind, Kind::StatefulSet | Kind::Deployment) && snapshot.observation.owns(&meta) {
                let note = format!("The {:?} {} is no longer in the spec, and is removed.", meta.kind, meta.name);
                forecast.notes.push(note);
            }
        }
        // Claims grow beside the roll.
        snapshot.observation.claims.clear();
        roll_groups(snapshot.observation, &mut forecast);
        forecast
    }
}

fn roll_groups(mut cluster: Observation, forecast: &mut Forecast) {
    let mut members = facts::members(&cluster);
    for member in members.iter_mut().filter(|it| it.template == Template::Missing) {
        settle(member, Rollout::Idle);
    }
    loop {
        let facts = facts::roll(&cluster, roll::Upkeep::Settled);
        let decision = roll::decide(&facts, &members);
        let index = match decision.outcome {
            roll::Outcome::Roll(order) => order.into_target(),
            roll::Outcome::Done => return,
            roll::Outcome::Wait(_) | roll::Outcome::Hold(_) => {
                forecast.obstacle = Some(decision.verdict);
                let waiting = roll::ranked(&facts, &members).into_iter().filter(|member| {
                    matches!(member.template, Template::Outdated | Template::Edited | Template::Differs)
                });
                return forecast.steps.extend(waiting.map(|member| Foreseen {
                    action: "roll",
                    message: format!("Rolling {}", member.name),
                    restarts: restarts(&cluster.groups[member.target]),
                    ..Foreseen::default()
                }));
            }
        };
        let group = &mut cluster.groups[index];
        forecast.steps.push(Foreseen { restarts: restarts(group), ..Foreseen::from(&decision.verdict) });
        if let Some(record) = &mut group.record {
            record.image.clone_from(&group.wanted.image);
        }
        let pinned = group.kind == Kind::StatefulSet && group.wanted.pinned_below > 0 && !group.pods.is_empty();
        settle(&mut members[index], if pinned { Rollout::Manual } else { Rollout::Idle });
    }
}

fn settle(member: &mut Member<usize>, rollout: Rollout) {
    member.template = Template::Current;
    member.image = Image::Same;
    member.health = Health::Ready;
    member.rollout = rollout;
    member.note.clear();
}

/// The pods that Kubernetes replaces. A StatefulSet goes from its highest ordinal down.
fn restarts(group: &Group) -> Vec<String> {
    let mut pods: Vec<_> = group.pods.iter().map(|pod| pod.meta.name.clone()).collect();
    if group.kind == Kind::StatefulSet {
        let wanted = &group.wanted;
        let rescaled = group.record.as_ref().is_some_and(|it| it.replicas != wanted.replicas);
        let size = if rescaled && wanted.most_replicas.is_none() { wanted.replicas } else { group.size() };
        pods.retain(|pod| ordinal(pod).is_some_and(|it| (wanted.pinned_below..size).contains(&it)));
        pods.sort_by_key(|pod| Reverse(ordinal(pod)));
    }
    pods
}
