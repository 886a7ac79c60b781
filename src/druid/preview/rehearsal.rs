//! Plays a takeover from the Go operator through the tables.

use std::{collections::HashSet, sync::Arc};

use kube::ResourceExt;

use super::{restarts, risks, steps, take};
use crate::{
    druid::{
        Druid,
        api::given,
        facts::{self, takeover as found},
        readings::{assemble, referenced_namespaces},
        render,
        snapshot::{Group, Observation, Snapshot},
        step::Action,
        takeover,
    },
    objects::{ACCEPT_TAKEOVER, Kind},
    pass::{
        Step,
        forecast::{Foreseen, simulate},
        rehearsal::{Hold, Inheritance, Objects, Rehearsal},
    },
    rules::druid::roll::{Rollout, Template},
};

/// The only keys of `spec.nodes` whose `dynamicConfig` the Go operator posts.
const POSTED_BY_GO: [&str; 2] = ["coordinators", "middlemanagers"];

pub(super) fn rehearse(Inheritance { resource, children, objects, files, now }: Inheritance<Druid>) -> Rehearsal {
    let mistake = render::check(&resource).err();
    let mut snapshot = assemble(Arc::new(resource), children, files, now);
    if let Some(why) = mistake.or(snapshot.observation.invalid.take()) {
        return Rehearsal { invalid: Some(why), ..Rehearsal::default() };
    }
    if let Some(why) = snapshot.observation.unreadable.take() {
        let help = "Create the ConfigMap, or remove its entry. Then rehearse again.".into();
        let hold = Hold { object: "spec.extraCommonConfig".into(), difference: why, help, ..Hold::default() };
        return Rehearsal { holds: vec![hold], ..Rehearsal::default() };
    }
    let mut cluster = adopted(&snapshot, &objects);
    let (mut holds, mut foreseen) = (Vec::new(), Vec::new());
    let accepted = std::mem::take(&mut cluster.takeover_accepted);
    for group in &cluster.groups {
        let object = || format!("{:?} {}", group.kind, group.name);
        foreseen.extend(under_way(group));
        let differs =
            found::difference(&cluster, group).filter(|_| facts::template(&cluster, group) == Template::Differs);
        match differs.map(|difference| (difference, restarts_with_consent(&cluster, group))) {
            Some((difference, restarts)) if accepted => {
                let message = format!("Rolling {}, as {ACCEPT_TAKEOVER} is set: {difference}", group.name);
                foreseen.push(Foreseen {
                    action: "roll",
                    rule: Some("(accepted)"),
                    message,
                    restarts,
                    ..Foreseen::default()
                });
            }
            Some((difference, restarts_if_accepted)) => {
                let help =
                    format!("Undo the edit, or put it into the spec. To drop it, set {ACCEPT_TAKEOVER} to \"true\".");
                holds.push(Hold { object: object(), difference, help, restarts_if_accepted });
            }
            None => {}
        }
        holds.extend(found::surplus(group).map(|difference| {
            let help =
                "To keep the pods, raise replicas in the spec. To remove them and their claims, use kubectl scale.";
            Hold { object: object(), difference, help: help.into(), ..Hold::default() }
        }));
    }
    holds.extend(found::kept_objects(&cluster).map(|(object, difference)| {
        let help = "Change the spec or the object until they match, or delete the object.".into();
        Hold { object, difference: difference.into(), help, ..Hold::default() }
    }));

    let mut shown = HashSet::new();
    let once = |cluster: &mut _, step: &Step<Action>| {
        let mut foreseen = shown.insert(step.verdict.message.clone()).then(|| take(cluster, step))?;
        if let Action::DeletePod(_, pod) = &step.action {
            foreseen.restarts.push(pod.meta.name.clone());
        }
        Some(foreseen)
    };
    let own = simulate(&mut cluster, usize::MAX, steps, once);
    foreseen.extend(own.into_iter().filter(|step| !matches!(step.action, "update" | "close")));
    Rehearsal { invalid: None, holds, steps: foreseen, notes: notes(&snapshot, &objects) }
}

/// The cluster once every object has been compared, and every workload has its record.
fn adopted(snapshot: &Snapshot, objects: &Objects) -> Observation {
    let mut cluster = snapshot.observation.clone();
    for (manifest, meta) in takeover::inherited(snapshot) {
        let difference = objects.get(meta.kind, &meta.name).and_then(|live| takeover::difference(manifest, live));
        cluster.differing.extend(difference.map(|how| ((meta.kind, meta.name.clone()), how)));
    }
    for group in cluster.groups.iter_mut().filter(|group| !facts::is_adopted(group)) {
        let Some(live) = objects.get(group.kind, &group.name) else { continue };
        let mut template = snapshot.objects[&group.name].workload["spec"]["template"].clone();
        render::keep_restarts(&live["spec"]["template"], &mut template);
        let live = serde_json::from_value(live.clone()).ok();
        group.record = live.map(|live| takeover::record(snapshot, group, &live, &template));
    }
    cluster
}

/// A roll that Kubernetes finishes, whichever operator runs.
fn under_way(group: &Group) -> Option<Foreseen> {
    (facts::rollout(group) == Rollout::Moving).then(|| Foreseen {
        action: "continue",
        rule: Some("(under way)"),
        message: format!("Kubernetes is still rolling {}", group.name),
        restarts: old_pods(group),
        ..Foreseen::default()
    })
}

fn restarts_with_consent(cluster: &Observation, group: &Group) -> Vec<String> {
    let same_template = group.record.as_ref().is_some_and(|record| record.differs.is_none());
    if same_template && found::edited_files(cluster, group).next().is_none() {
        old_pods(group)
    } else {
        restarts(group)
    }
}

/// A Deployment's pods do not say which template is the newest, so all of them count.
fn old_pods(group: &Group) -> Vec<String> {
    let newest = group.workload.as_ref().and_then(|live| live.update_revision.as_ref());
    let is_current = |name: &String| {
        group.pods.iter().any(|pod| pod.meta.name == *name && newest.is_some() && pod.revision.as_ref() == newest)
    };
    restarts(group).into_iter().filter(|name| !is_current(name)).collect()
}

fn notes(snapshot: &Snapshot, objects: &Objects) -> Vec<String> {
    let (druid, cluster) = (&*snapshot.resource, &snapshot.observation);
    let mut notes = super::kept_fields(snapshot);
    let foreign = referenced_namespaces(druid)
        .filter(|(_, named)| given(named).is_some_and(|named| Some(named) != druid.namespace().as_deref()));
    notes.extend(foreign.map(|(field, _)| {
        format!(
            "spec.{field} is in another namespace. Without --allow-cross-namespace-references, the spec is refused."
        )
    }));
    let unposted = druid
        .spec
        .nodes
        .iter()
        .filter(|(key, node)| node.shared.dynamic_config.is_some() && !POSTED_BY_GO.contains(&key.as_str()));
    notes.extend(unposted.map(|(key, _)| {
        format!("The Go operator ignores spec.nodes.{key}.dynamicConfig. For a coordinator or a middleManager, rollbook posts it.")
    }));
    let is_paused =
        |group: &&Group| objects.get(Kind::Deployment, &group.name).is_some_and(|live| live["spec"]["paused"] == true);
    notes.extend(cluster.groups.iter().filter(is_paused).map(|group| {
        format!(
            "The Deployment {} is paused, and stays so. Its next roll waits for kubectl rollout resume.",
            group.name
        )
    }));
    notes.extend(cluster.kept_claims.iter().filter(|_| cluster.delete_orphans).map(|claim| {
        format!("Nothing needs the claim {claim}. rollbook keeps it in spite of deleteOrphanPvc; delete it yourself.")
    }));
    notes.extend(risks::ignored(druid).map(|risk| risk.message));
    notes
}
