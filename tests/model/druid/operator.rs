//! One pass: shows the world to the shipped code, and sends the calls that it decides on.

use std::sync::Arc;

use super::{
    scenarios::{Origin, Scenario},
    world::*,
};
use crate::{
    druid::{
        decide,
        facts::{self, pace},
        record,
        snapshot::{self, Dynamic, Leftover, LiveConfig, Observation, Usage, Wanted, ordinal},
        step::Action,
    },
    lifecycle::Workloads,
    model::pass::{Failing, Way},
    objects::{self, Meta},
    pass::Needs,
    rules::Verdict,
};

const UID: &str = "uid";
/// Later than any parameter can reach.
const NOW: i64 = 1_000_000_000;

/// What the shipped code made of one observation.
pub(super) struct Decided {
    /// Each step's call, unless the world has nothing that it changes.
    pub steps: Vec<(Option<Call>, Verdict)>,
    pub needs: Vec<Needs>,
    /// A step that could do harm needs no live read. This covers the worlds whose watches never stall.
    pub unconfirmed: Option<&'static str>,
    pub workloads: Workloads,
    pub verdict: Verdict,
}

pub(super) fn decide(world: &World, scenario: &Scenario) -> Decided {
    let cluster = observe(world, scenario);
    let decisions = decide::decide(&cluster);
    let mut decided = Decided {
        steps: Vec::new(),
        needs: Vec::new(),
        unconfirmed: None,
        workloads: decisions.workloads,
        verdict: decisions.verdict,
    };
    for step in decisions.steps {
        decided.needs.push(step.needs());
        let is_harmless = matches!(
            step.action,
            Action::Close(..)
                | Action::Mark(..)
                | Action::Unmark(..)
                | Action::SetClaimMetadata(..)
                | Action::SetClaimClass(..)
        );
        if !step.needs_live_read() && !is_harmless {
            decided.unconfirmed = Some(step.verdict.rule);
        }
        decided.steps.push((call(world, scenario, &cluster, step.action), step.verdict));
    }
    decided
}

/// What `druid::io::act` does for an action.
fn call(world: &World, scenario: &Scenario, cluster: &Observation, action: Action) -> Option<Call> {
    let named = |name: &str| GROUPS.into_iter().find(|&group| workload_name(scenario, group) == name);
    let slot = |meta: &Meta| ordinal(&meta.name).map(|ordinal| ordinal as usize);
    let replacement = |group: &snapshot::Group| {
        let (record, live) = group.record.as_ref().zip(group.workload.as_ref())?;
        let same = record.rendered == group.wanted.template && record.stored == live.template && !record.braked;
        let pod = facts::misled_pod(group).filter(|_| same)?;
        Some(Call::Replace { group: named(&group.name)?, slot: slot(&pod.meta)? })
    };
    let write = |seen: &snapshot::Group, change: &dyn Fn(&Group, &mut Workload, &mut Record)| {
        let group = named(&seen.name)?;
        let desired = &world.groups[group];
        let mut new =
            desired.workload.unwrap_or(Workload { template: desired.wanted, replicas: desired.replicas, record: None });
        let mut record =
            new.record.unwrap_or(Record { stored: new.template, ..Record::of(desired.wanted, new.replicas) });
        change(desired, &mut new, &mut record);
        new.record = Some(record);
        Some(Call::Write { group, seen: desired.workload, new })
    };
    let listed = |index: usize| &cluster.groups[index];
    match action {
        Action::Roll(order) if let Some(call) = replacement(listed(*order.target())) => Some(call),
        Action::Roll(order) => {
            let group = listed(order.into_target());
            write(group, &|desired, new, record| {
                if record.stored.image() != desired.wanted.image() {
                    record.previous_image = (!facts::is_way_back(cluster, group)).then_some(record.stored.image());
                }
                (new.template, record.rendered, record.stored) = (desired.wanted, desired.wanted, desired.wanted);
                (record.turn, record.differs) = (true, false);
                record.braked = pace::brake_for_template(cluster, group).is_some();
            })
        }
        Action::Create(_, index) => write(listed(index), &|_, _, _| {}),
        Action::Adopt(_, index) => write(listed(index), &|desired, new, record| {
            (record.rendered, record.stored) = (desired.wanted, new.template);
            record.differs = new.template != desired.wanted;
        }),
        Action::Scale(_, index) => write(listed(index), &|desired, new, record| {
            new.replicas = match pace::removes_pods(cluster, listed(index)) {
                true => pace::count_keeping(cluster, listed(index), None, desired.replicas.into()) as u8,
                false => desired.replicas,
            };
            (record.replicas, record.shrinking) = (desired.replicas, new.replicas > desired.replicas);
        }),
        Action::Update(_, index) => write(listed(index), &|desired, _, record| {
            (record.replicas, record.braked) = (desired.replicas, pace::wanted_brake(cluster, listed(index)).is_some());
        }),
        Action::Close(_, index) => write(listed(index), &|_, _, record| record.turn = false),
        Action::SetBrake(_, index) => write(listed(index), &|_, _, record| record.braked = true),
        Action::LiftBrake(_, index) => write(listed(index), &|_, _, record| record.braked = false),
        Action::Remove(pod, _) => {
            let group = cluster.all_groups().find(|group| Some(&group.name) == pod.meta.group.as_ref())?;
            write(group, &|_, new, record| {
                new.replicas = pace::count_keeping(cluster, group, Some(&pod), pace::target(group)) as u8;
                record.shrinking = group.retired || new.replicas > record.replicas;
            })
        }
        Action::Replace(batch) => {
            let [(pod, _)] = &batch[..] else { panic!("a batch under Groups") };
            Some(Call::Restart { group: named(pod.meta.group.as_ref()?)?, slot: slot(&pod.meta)? })
        }
        Action::Release(..)
        | Action::Fit(_)
        | Action::Unfit(_)
        | Action::Decommission(_)
        | Action::Disable(..)
        | Action::HandOff(..)
        | Action::Withdraw(..)
        | Action::Widen(..)
        | Action::Undo(..) => panic!("a mark or a drain under Groups"),
        Action::DeletePod(_, pod) => {
            Some(Call::DeletePod { group: named(pod.meta.group.as_ref()?)?, slot: slot(&pod.meta)? })
        }
        Action::Prune(_, meta) => named(&meta.name).map(Call::Prune),
        Action::Mark(_, claim) => Some(Call::Mark(slot(&claim.meta)?, Claim::Marked)),
        Action::Unmark(_, claim) => Some(Call::Mark(slot(&claim.meta)?, Claim::Unmarked)),
        Action::DeleteClaim(_, claim) => slot(&claim.meta).map(Call::DeleteClaim),
        Action::SetClaimMetadata(_, claim, patch) => {
            let edit = patch["metadata"]["labels"]["edit"].as_str()?.parse().ok()?;
            Some(Call::SetClaim { slot: slot(&claim.meta)?, part: 0, edit })
        }
        Action::SetClaimClass(_, claim, patch) => {
            let edit = patch["spec"]["volumeAttributesClassName"].as_str()?.parse().ok()?;
            Some(Call::SetClaim { slot: slot(&claim.meta)?, part: 1, edit })
        }
        Action::Configure(..) => Some(Call::Configure),
        Action::Grow(..) | Action::Confirm(_) | Action::AddFinalizer(_) | Action::RemoveFinalizer(_) => None,
    }
}

fn workload_name(scenario: &Scenario, group: usize) -> String {
    format!("druid-a-{}", scenario.shapes[group].key)
}

fn workload_meta(scenario: &Scenario, group: usize) -> Meta {
    let (kind, name) = (scenario.shapes[group].kind, workload_name(scenario, group));
    Meta { kind, name, owner: Some(UID.into()), ..Meta::default() }
}

fn image(scenario: &Scenario, template: Template) -> String {
    match scenario.origin {
        Origin::Versioned => format!("druid:{}.0", template.image() as u8),
        _ => text(template.image()),
    }
}

fn claim_settings([labels, class]: [u8; 2]) -> objects::ClaimSettings {
    let labels = [("edit".into(), labels.to_string())].into();
    objects::ClaimSettings { labels, class: Some(class.to_string()), ..Default::default() }
}

/// Most worlds never edit a claim template, and are spared the work.
fn edits_claims(world: &World) -> bool {
    world.claim_template > 0 || world.claim_settings.as_flattened().iter().any(|edit| *edit > 0)
}

fn text(template: Template) -> String {
    format!("{template:?}")
}

fn observe(world: &World, scenario: &Scenario) -> Observation {
    let listed = |group: &usize| world.groups[*group].listed;
    let storing = workload_name(scenario, STORING);
    let claim_name = |slot: usize| format!("data-{storing}-{slot}");
    let claims = world.claims.iter().enumerate().filter_map(|(slot, claim)| {
        Some(Arc::new(objects::Claim {
            meta: Meta { name: claim_name(slot), group: Some(storing.clone()), ..Meta::default() },
            marked: match (*claim)? {
                Claim::Unmarked => None,
                Claim::Marked => Some(NOW),
                Claim::MarkedLongAgo => Some(0),
            },
            bound: true,
            given: edits_claims(world).then(|| claim_settings(world.claim_settings[slot])),
            ..Default::default()
        }))
    });
    let mounted = world.pods().filter(|(group, ..)| *group == STORING);
    let leftovers = GROUPS.into_iter().filter(|group| !listed(group) && world.groups[*group].workload.is_some());
    let leftover = |group: usize| Leftover {
        meta: workload_meta(scenario, group),
        node_type: Some(scenario.shapes[group].node_type.as_str().into()),
    };
    let retired = |index| snapshot::Group { retired: true, wanted: Wanted::default(), ..group(world, scenario, index) };
    let live = match (world.is_coordinated(&scenario.shapes), world.configured) {
        (false, _) => LiveConfig::Unavailable("no coordinator answers".into()),
        (true, false) => LiveConfig::Differs { pod: String::new() },
        (true, true) => LiveConfig::Contains,
    };
    Observation {
        name: "a".into(),
        uid: UID.into(),
        now: NOW,
        live: world.cache.is_none(),
        invalid: world.invalid.then(|| "The spec is invalid".into()),
        unreadable: world.unreadable.then(|| "a map is missing".into()),
        paused: world.paused,
        takeover_accepted: world.takeover_accepted,
        rolling_deploy: scenario.rolling_deploy,
        force_delete: true,
        delete_orphans: true,
        has_finalizer: true,
        successful_images: world.successful_images == world.images(),
        groups: GROUPS.into_iter().filter(listed).map(|index| group(world, scenario, index)).collect(),
        retired: leftovers.clone().map(retired).collect(),
        leftovers: leftovers.map(leftover).collect(),
        claims: claims.collect(),
        usage: Some(Usage { mounted: mounted.map(|(_, slot, _)| claim_name(slot)).collect(), ..Usage::default() }),
        dynamic: vec![Dynamic { path: "/config", wanted: serde_json::Value::Null, live, record: None }],
        ..Observation::default()
    }
}

fn group(world: &World, scenario: &Scenario, index: usize) -> snapshot::Group {
    let (group, shape, name) = (&world.groups[index], &scenario.shapes[index], workload_name(scenario, index));
    let pods = world.pods().filter(|(group, ..)| *group == index).map(|(_, slot, pod)| {
        let crashing = pod.life == Life::CrashLooping;
        Arc::new(objects::Pod {
            meta: Meta {
                name: format!("{name}-{slot}"),
                uid: format!("{name}-{slot}"),
                group: Some(name.clone()),
                terminating: pod.terminating,
                ..Meta::default()
            },
            revision: Some(text(pod.template)),
            ready: pod.life == Life::Ready,
            restarts: if crashing { 2 } else { 0 },
            cause: crashing.then(|| "CrashLoopBackOff".into()),
            ..Default::default()
        })
    });
    let misled = world.pods().filter(|(group, _, pod)| *group == index && pod.misled);
    let workload = group.workload.map(|live| objects::Workload {
        meta: workload_meta(scenario, index),
        generation: 1,
        observed_generation: group.status.observed.into(),
        desired: live.replicas.into(),
        replicas: group.status.replicas.into(),
        ready: group.status.ready.into(),
        updated: group.status.updated.into(),
        update_revision: group.status.revision.map(text),
        template: text(live.template),
        pinned_below: if shape.manual || live.is_braked() { u32::MAX } else { 0 },
        ..Default::default()
    });
    snapshot::Group {
        node_type: shape.node_type,
        kind: shape.kind,
        wanted: Wanted {
            template: text(group.wanted),
            image: image(scenario, group.wanted),
            replicas: group.replicas.into(),
            pinned_below: if shape.manual { u32::MAX } else { 0 },
            claim_settings: edits_claims(world)
                .then(|| {
                    let (wanted, at_creation) =
                        (claim_settings([world.claim_template; 2]), Some(claim_settings([0; 2])));
                    (snapshot::ClaimSource::Template("data".into()), snapshot::WantedSettings { wanted, at_creation })
                })
                .into_iter()
                .collect(),
            ..Wanted::default()
        },
        workload: workload.map(Arc::new),
        record: group.workload.and_then(|live| live.record).map(|record| record::Record {
            rendered: text(record.rendered),
            stored: text(record.stored),
            differs: record.differs.then(|| "a field".into()),
            image: image(scenario, record.stored),
            previous_image: record.previous_image.map(|template| image(scenario, template)),
            braked: record.braked,
            shrinking: record.shrinking,
            turn: record.turn,
            replicas: record.replicas.into(),
            ..Default::default()
        }),
        ordered: shape.ordered,
        pods: pods.collect(),
        misled: misled.map(|(_, slot, _)| format!("{name}-{slot}")).collect(),
        retired: false,
        has_service: false,
        narrowed_since: None,
        name,
    }
}

impl World {
    pub(super) fn images(&self) -> [Template; 3] {
        self.groups.map(|group| group.wanted.image())
    }

    /// The world without what no reading can show. Worlds that look alike share one decision.
    pub(super) fn visible(&self) -> Self {
        let mut visible = Self { phase: None, failing: None, ghost: Ghost::default(), ..self.clone() };
        if let Some(cache) = &self.cache {
            for (group, old) in visible.groups.iter_mut().zip(cache.groups) {
                (group.workload, group.status, group.pods) = (old.workload, old.status, old.pods);
            }
            visible.claims = cache.claims;
        }
        let pods = visible.groups.iter_mut().flat_map(|group| &mut group.pods);
        pods.flatten().for_each(|pod| pod.troubled = false);
        visible
    }

    pub(super) fn call(&mut self) {
        match self.calls.remove(0) {
            _ if Failing::of_calls(self.failing) == Some(Way::Refused) => {}
            Call::Write { group, seen, new } if self.groups[group].workload == seen => {
                self.ghost.in_turn[group] |= seen.is_some_and(|seen| seen.template != new.template);
                self.write(group, new);
            }
            Call::Write { .. } => {}
            Call::DeletePod { group, slot } | Call::Restart { group, slot } => self.pod(group, slot).terminating = true,
            Call::Replace { group, slot } => {
                self.groups[group].workload.iter_mut().flat_map(|live| &mut live.record).for_each(|it| it.turn = true);
                (self.ghost.in_turn[group], self.pod(group, slot).terminating) = (true, true);
            }
            Call::Prune(group) => (self.groups[group].workload, self.groups[group].status) = Default::default(),
            Call::Mark(slot, mark) => self.claims[slot] = self.claims[slot].and(Some(mark)),
            Call::DeleteClaim(slot) => (self.claims[slot], self.claim_settings[slot]) = Default::default(),
            Call::SetClaim { slot, part, edit } => self.claim_settings[slot][part] = edit,
            Call::Configure => self.configured = true,
        }
    }
}
