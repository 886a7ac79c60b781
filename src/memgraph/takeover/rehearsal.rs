//! Asks the takeover's tables about a cluster that the Go operator still runs. The command line cannot dial a pod,
//! so it takes the coordinators to be well.

use kube::ResourceExt;

use super::{Found, Takeover, compare, pods, stateful_set};
use crate::{
    memgraph::{
        api::MemgraphCluster,
        names::{self, SETS, Set},
        preview,
        snapshot::Refusal,
    },
    objects::{Children, Kind, Size, compare::items},
    pass::{
        forecast::Foreseen,
        rehearsal::{Hold, Inheritance, Objects, Rehearsal},
    },
    rules::memgraph::takeover::{self, Accepted, Member, Outcome, Owner, Replicas, Template},
};

pub(in crate::memgraph) fn rehearse(inheritance: Inheritance<MemgraphCluster>) -> Rehearsal {
    let Inheritance { resource: cluster, children, objects, .. } = inheritance;
    let mut rehearsal = Rehearsal::default();
    if !super::is_open(&cluster, &children) {
        let note = match children.workloads.is_empty() {
            true => "The cluster has no StatefulSet, so there is nothing to take over.",
            false => "rollbook already manages this cluster.",
        };
        return Rehearsal { invalid: cluster.validate().err(), notes: vec![note.into()], ..rehearsal };
    }
    match super::refusal(&cluster, &children, &objects) {
        Refusal::TakingOver(takeover) => takeover.rehearse(&cluster, &children, &objects, &mut rehearsal),
        Refusal::InvalidSpec(why) | Refusal::Foreign(why) | Refusal::Unobserved(why) => rehearsal.invalid = Some(why),
        Refusal::Deleting => {}
    }
    rehearsal
}

/// Its Deployment gets this operator's template.
fn vmagent(cluster: &MemgraphCluster, children: &Children) -> Option<Foreseen> {
    let prefix = format!("{}-vmagent-", cluster.name_any());
    let pods = children.pods.iter().map(|pod| pod.meta.name.clone());
    let restarts = Vec::from_iter(pods.filter(|name| name.starts_with(&prefix)));
    let message = "vmagent restarts once, and loses the samples that it has not sent".into();
    (!restarts.is_empty()).then(|| Foreseen { action: "update", message, restarts, ..Foreseen::default() })
}

impl Takeover {
    fn rehearse(&self, cluster: &MemgraphCluster, children: &Children, objects: &Objects, all: &mut Rehearsal) {
        let restarts =
            |member: &Member<Found>| match member.owner == Owner::Missing || member.template == Template::Differs {
                true => pods(cluster, objects, member.target.set).map(|pod| super::name(pod).to_owned()).collect(),
                false => member.target.outdated.clone(),
            };
        let facts = self.facts(cluster, None);
        let decision = takeover::decide(&facts, &self.sets);
        match decision.outcome {
            Outcome::Done | Outcome::Keep(_) | Outcome::Replace(_) => {
                let outdated = Vec::from_iter(self.sets.iter().flat_map(restarts));
                all.steps = preview::takeover(cluster, children, &outdated, &mut all.notes);
                all.steps.extend(vmagent(cluster, children));
            }
            Outcome::Hold(_) | Outcome::Wait(_) => {
                // The tables name one cause at a time, and a person wants them all.
                let alone = |member: &Member<Found>| {
                    let member = Member { owner: Owner::Theirs, ..member.clone() };
                    takeover::decide(&facts, &[member]).verdict
                };
                let differs = |member: &&Member<Found>| {
                    !member.note.is_empty() && (facts.accepted == Accepted::No || member.replicas == Replicas::Surplus)
                };
                let before = all.holds.len();
                all.holds.extend(self.sets.iter().filter(differs).map(|member| Hold {
                    object: format!("StatefulSet {}", member.name),
                    difference: member.note.clone(),
                    help: match member.replicas {
                        Replicas::Surplus => alone(member).message + ".",
                        Replicas::Declared => alone(member).help.or(decision.verdict.help).unwrap_or_default().into(),
                    },
                    restarts_if_accepted: restarts(member),
                }));
                if all.holds.len() == before {
                    all.holds.push(Hold {
                        object: format!("StatefulSet {}", names::stateful_set(&cluster.name_any(), Set::Coordinator)),
                        difference: decision.verdict.message.clone(),
                        help: decision.verdict.help.unwrap_or_default().into(),
                        restarts_if_accepted: Vec::new(),
                    });
                }
            }
        }
        all.notes.extend(self.notes(cluster, children, objects));
    }

    fn notes(&self, cluster: &MemgraphCluster, children: &Children, objects: &Objects) -> Vec<String> {
        let (name, mut notes) = (cluster.name_any(), Vec::new());
        if let Some(inherited) = self.inherited {
            let first = inherited.first_coordinator_id;
            notes.push(format!("Coordinator ids start at {first}. The operator first has a Raft leader confirm that."));
            let secret = names::system_user(&name);
            notes.extend(inherited.system_user.then(|| format!("The operator logs in with the Secret {secret}.")));
        }
        for set in SETS {
            let Some(live) = stateful_set(cluster, children, set) else { continue };
            let (declared, name) = (cluster.spec.declared(set), &live.meta.name);
            if live.desired < declared {
                notes.push(format!("{name} grows from {} to {declared} pods.", live.desired));
            }
            let whole = objects.get(Kind::StatefulSet, name).into_iter();
            let mut claims = whole.flat_map(|whole| items(&whole["spec"]["volumeClaimTemplates"]));
            if claims.any(|claim| super::name(claim) == compare::LOG_CLAIM) {
                notes.push(format!(
                    "After its next roll, {name} no longer logs to its {} claims. They stay.",
                    compare::LOG_CLAIM
                ));
            }
        }
        let claims = crate::memgraph::readings::kubernetes::claims(cluster, children);
        if claims.iter().any(|(claim, size)| claim.size(size) == Size::TooSmall) {
            notes.push("Volumes grow, without a restart.".into());
        }
        if cluster.spec.bolt_tls_secret().is_some() {
            let hosts = SETS.map(|set| format!("*.{}", names::domain(cluster, set))).join(" and ");
            notes.push(format!("The operator verifies the Bolt certificate, which has to be valid for {hosts}."));
        }
        notes
    }
}
