//! Takes a running cluster over from Memgraph's own operator, here called the Go operator.

mod compare;
mod record;
mod rehearsal;
#[cfg(test)]
mod tests;

use kube::ResourceExt;
use serde_json::Value;

pub(crate) use self::record::{ADOPTION, Adoption, Kept, inherited};
pub(super) use self::rehearsal::rehearse;
use super::{
    api::{Inherited, MemgraphCluster, MemgraphClusterStatus, RetentionPolicy},
    names::{self, SETS, SYSTEM_USER, Set},
    render::{self, FLAG_FILE, FirstFlags, Layout},
    snapshot::{Refusal, Snapshot},
    step::Action,
};
use crate::{
    lifecycle::{Condition, Evidence, Workloads},
    objects::{
        ACCEPT_TAKEOVER, Children, Kind, MANAGER, Manifest, PAUSED, RECORD, Workload, compare::items,
        fields::GO_MEMGRAPH, is_granted, is_set,
    },
    pass::{Pace, Plan, rehearsal::Objects},
    rules::memgraph::{
        cluster::View,
        takeover::{self, Decision, Ids, Member, Outcome, Owner, Pods, Replicas, Retention, Status, Template},
    },
    text::digest,
};

/// Both StatefulSets as they were found, each compared with the spec.
pub(crate) struct Takeover {
    /// `None` if the pods do not say.
    inherited: Option<Inherited>,
    sets: Vec<Member<Found>>,
    /// The headless Services. They go first, since a Go operator that still runs shows itself by writing them back.
    services: Vec<Manifest>,
}

/// What adopting one StatefulSet takes.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub set: Set,
    /// The metadata of the objects that were compared: the flags' ConfigMap if there is one, and the StatefulSet.
    pub compared: Vec<(Kind, Value)>,
    /// Its record if the template is kept, and if it is replaced.
    pub keeping: String,
    pub replacing: String,
    /// The pods that are not on the live template.
    outdated: Vec<String>,
}

fn stateful_set<'a>(cluster: &MemgraphCluster, children: &'a Children, set: Set) -> Option<&'a Workload> {
    children.workload(Kind::StatefulSet, &names::stateful_set(&cluster.name_any(), set)).map(AsRef::as_ref)
}

fn is_adopted(cluster: &MemgraphCluster, children: &Children, set: Set, live: &Workload) -> bool {
    let flags = children.find(Kind::ConfigMap, &names::flags_config_map(&cluster.name_any(), set));
    let is_disturbed = |kept: Kept| kept.was_edited(live) || flags.is_some_and(|it| it.go_operator.is_some());
    live.meta.labelled_ours && !Kept::of(live).is_some_and(is_disturbed)
}

/// Whether there may be something to adopt, so that the objects have to be read whole.
pub(crate) fn is_open(cluster: &MemgraphCluster, children: &Children) -> bool {
    SETS.into_iter()
        .any(|set| stateful_set(cluster, children, set).is_some_and(|live| !is_adopted(cluster, children, set, live)))
}

fn pods<'a>(cluster: &MemgraphCluster, objects: &'a Objects, set: Set) -> impl Iterator<Item = &'a Value> + use<'a> {
    let prefix = format!("{}-", names::stateful_set(&cluster.name_any(), set));
    let is_member =
        move |pod: &&Value| name(pod).strip_prefix(&prefix).is_some_and(|ordinal| ordinal.parse::<u32>().is_ok());
    objects.0.iter().filter(|(kind, _)| *kind == Kind::Pod).map(|(_, pod)| pod).filter(is_member)
}

fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

fn has_system_user(cluster: &MemgraphCluster, objects: &Objects) -> bool {
    SETS.into_iter().any(|set| {
        let live = objects.get(Kind::StatefulSet, &names::stateful_set(&cluster.name_any(), set));
        let mut all = live.map(|live| &live["spec"]["template"]).into_iter().chain(pods(cluster, objects, set));
        all.any(|pod| compare::has_volume(pod, SYSTEM_USER))
    })
}

/// By the pods, since the template may be that of a later build than the one that registered them.
pub(crate) fn evidence(cluster: &MemgraphCluster, objects: &Objects) -> Option<Inherited> {
    let mut ids = pods(cluster, objects, Set::Coordinator).map(compare::first_id);
    let first = ids.next()?.filter(|first| ids.all(|other| other == Some(*first)))?;
    Some(Inherited { first_coordinator_id: first, system_user: has_system_user(cluster, objects) })
}

/// Why an [open](is_open) cluster is not managed yet.
pub(crate) fn refusal(cluster: &MemgraphCluster, children: &Children, objects: &Objects) -> Refusal {
    for live in SETS.into_iter().filter_map(|set| stateful_set(cluster, children, set)) {
        let (name, whole) = (&live.meta.name, objects.get(Kind::StatefulSet, &live.meta.name).unwrap_or(&Value::Null));
        let why = match &whole["metadata"]["labels"]["app.kubernetes.io/managed-by"] {
            by if by != GO_MEMGRAPH && by != MANAGER => "was created neither by rollbook nor by Memgraph's operator",
            _ if live.meta.owner.is_some() && live.meta.owner != cluster.uid() => "belongs to another resource",
            _ => continue,
        };
        return Refusal::Foreign(format!(
            "StatefulSet {name} {why}, so the cluster is left alone. Give the resource another name, or remove that object."
        ));
    }
    match cluster.validate() {
        Err(problem) => Refusal::InvalidSpec(problem),
        Ok(()) => Refusal::TakingOver(Box::new(Takeover::of(cluster, children, objects))),
    }
}

fn rendered(cluster: &MemgraphCluster, layout: &Layout, kind: &str, wanted: &str) -> Value {
    let mut all = render::objects(cluster, layout).into_iter();
    all.find(|object| object["kind"] == kind && name(object) == wanted).unwrap_or_default()
}

/// Whether anybody but the two operators has written a field at this path.
fn was_edited(object: &Value, pointer: &str) -> bool {
    items(&object["metadata"]["managedFields"]).any(|entry| {
        entry["manager"] != GO_MEMGRAPH && entry["manager"] != MANAGER && entry["fieldsV1"].pointer(pointer).is_some()
    })
}

impl Takeover {
    fn of(cluster: &MemgraphCluster, children: &Children, objects: &Objects) -> Self {
        let inherited = evidence(cluster, objects);
        let system_user = has_system_user(cluster, objects);
        let assumed = inherited.unwrap_or(Inherited { first_coordinator_id: names::FIRST_ID, system_user });
        let layout = Layout { inherited: Some(assumed), ..Layout::new(&cluster.spec) };
        let service = |set| rendered(cluster, &layout, "Service", &names::stateful_set(&cluster.name_any(), set));
        let study = Study { cluster, children, objects, layout: &layout, ids_are_known: inherited.is_some() };
        Self {
            inherited,
            sets: SETS.map(|set| study.member(set)).into(),
            services: SETS.into_iter().filter_map(|set| Manifest::new(service(set))).collect(),
        }
    }

    /// `unconfirmed` says why no leader has been seen under the pods' ids.
    pub(crate) fn facts(&self, cluster: &MemgraphCluster, unconfirmed: Option<&str>) -> takeover::Facts {
        let (ids, problem) = match (self.inherited, unconfirmed) {
            (None, _) => (Ids::Unknown, "there is no coordinator pod, or their start commands do not agree on the ids"),
            (Some(_), Some(why)) => (Ids::Unconfirmed, why),
            (Some(_), None) => (Ids::Confirmed, ""),
        };
        takeover::Facts {
            paused: is_set(&cluster.metadata, PAUSED).into(),
            accepted: is_granted(&cluster.metadata, ACCEPT_TAKEOVER).into(),
            ids,
            ids_problem: problem.into(),
        }
    }

    /// `plan` is that of a refused cluster, whose steps only end an outage.
    pub(super) fn plan(
        &self,
        snapshot: &Snapshot,
        mut plan: Plan<MemgraphClusterStatus, Action>,
    ) -> Plan<MemgraphClusterStatus, Action> {
        let seen = &snapshot.observation;
        // A coordinator is believed only if it lists itself under the expected name, at its own address.
        let unconfirmed = (!matches!(seen.view, View::Established | View::Fresh)).then_some(&*seen.view_problem);
        let facts = self.facts(&snapshot.resource, unconfirmed);
        let Decision { outcome, verdict } = takeover::decide(&facts, &self.sets);
        let action = match outcome {
            Outcome::Done | Outcome::Hold(_) | Outcome::Wait(_) => None,
            Outcome::Keep(order) => Some(Action::KeepTemplate(order)),
            Outcome::Replace(order) => Some(Action::ReplaceTemplate(order)),
        };
        plan.steps.extend(action.map(|action| action.step(verdict.clone())));
        plan.conditions.retain(|condition| condition.type_ == "Ready");
        plan.conditions
            .extend(["Converged", "Updated"].map(|type_| Condition::of(type_, false, "TakingOver", &verdict)));
        let workloads = verdict.properties.workloads;
        Plan {
            apply: if seen.desired.paused { Vec::new() } else { self.services.clone() },
            pace: if workloads == Workloads::Held { Pace::Watching } else { Pace::Polling },
            evidence: Evidence { workloads, verdict: Some(verdict.clone()), drift: None, ..plan.evidence },
            verdicts: vec![verdict],
            ..plan
        }
    }
}

/// The comparison of one cluster with its spec.
struct Study<'a> {
    cluster: &'a MemgraphCluster,
    children: &'a Children,
    objects: &'a Objects,
    /// That of a new cluster with the inherited ids and system user.
    layout: &'a Layout,
    ids_are_known: bool,
}

impl Study<'_> {
    fn member(&self, set: Set) -> Member<Found> {
        let Self { cluster, children, objects, layout, .. } = *self;
        let name = names::stateful_set(&cluster.name_any(), set);
        let (keeping, replacing) = Default::default();
        let mut member = Member {
            target: Found { set, compared: Vec::new(), keeping, replacing, outdated: Vec::new() },
            name: name.clone(),
            ordinal: 0,
            note: String::new(),
            owner: Owner::Ours,
            status: Status::Current,
            template: Template::Same,
            pods: Pods::Current,
            replicas: Replicas::Declared,
            retention: Retention::Same,
        };
        let Some((live, whole)) = stateful_set(cluster, children, set).zip(objects.get(Kind::StatefulSet, &name))
        else {
            return Member { owner: Owner::Missing, note: "it is missing".into(), ..member };
        };
        if is_adopted(cluster, children, set, live) {
            return member;
        }

        let wanted = rendered(cluster, layout, "StatefulSet", &name);
        let flags = objects.get(Kind::ConfigMap, &names::flags_config_map(&cluster.name_any(), set));
        let template = self.differences(set, &whole["spec"]["template"], &wanted["spec"]["template"], flags);
        let (equivalent, outdated) = self.other_revisions(set, live, whole);
        let declared = cluster.spec.declared(set);
        let policy = &whole["spec"]["persistentVolumeClaimRetentionPolicy"];
        let deletes = cluster.spec.storage.retention_policy == RetentionPolicy::Delete
            && (policy["whenDeleted"] != "Delete" || policy["whenScaled"] != "Delete");

        member.owner = Owner::Theirs;
        if live.observed_generation < live.generation || live.update_revision.is_none() || live.meta.terminating {
            member.status = Status::Stale;
        }
        let mut notes = Vec::new();
        if live.desired > declared {
            member.replicas = Replicas::Surplus;
            notes.push(format!("it has {} replicas and the spec has {declared}", live.desired));
        }
        if let Some(differences) = template {
            member.template = Template::Differs;
            notes.push(differences);
        }
        if !outdated.is_empty() {
            member.pods = Pods::Outdated;
            notes.push(format!("its template has not reached {}", outdated.join(", ")));
        }
        if deletes {
            member.retention = Retention::Deletes;
            notes.push("it retains its claims, and spec.storage.retentionPolicy is Delete".into());
        }

        let record = |first_flags, kept| {
            let mut layout = layout.clone();
            let own = super::api::pick(set, &mut layout.coordinators, &mut layout.data);
            (own.first_flags, own.kept) = (first_flags, kept);
            let object = rendered(cluster, &layout, "StatefulSet", &name);
            object["metadata"]["annotations"][RECORD].as_str().unwrap_or_default().to_owned()
        };
        let kept = Kept {
            stands_for: digest(wanted["spec"]["template"].to_string()),
            template: live.template.clone(),
            revision: live.update_revision.clone(),
            equivalent,
        };
        let compared = flags.map(|flags| (Kind::ConfigMap, flags)).into_iter().chain([(Kind::StatefulSet, whole)]);
        member.note = notes.join("; ");
        member.target = Found {
            set,
            compared: compared.map(|(kind, object)| (kind, object["metadata"].clone())).collect(),
            keeping: record(None, Some(kept)),
            replacing: record(Some(FirstFlags::unknown()), None),
            outdated,
        };
        member
    }

    fn differences(&self, set: Set, live: &Value, wanted: &Value, flags: Option<&Value>) -> Option<String> {
        let wanted_file = self.cluster.spec.flag_file(set);
        // A ConfigMap that is missing is made again, and the template tells what the pods have read.
        let file = flags.map_or(Some(&*wanted_file), |flags| flags["data"][FLAG_FILE].as_str()).unwrap_or_default();
        let sides = [(live, file), (wanted, &wanted_file)].map(|(template, file)| compare::Side { template, file });
        let files = |flags: &Value, field: &str| flags[field].as_object().map_or(0, |files| files.len());
        let other_files = flags.filter(|flags| files(flags, "data") + files(flags, "binaryData") > 1);
        let other_ids = self.ids_are_known && compare::first_id(live) != compare::first_id(wanted);
        let found = [
            other_ids.then(|| "its template would give the coordinators other ids than they have".into()),
            compare::flags(&sides[0], &sides[1], flags.is_some_and(|flags| was_edited(flags, "/f:data"))),
            other_files.map(|flags| format!("the ConfigMap {} has further files", name(flags))),
            compare::templates(live, wanted),
        ];
        Some(Vec::from_iter(found.into_iter().flatten()).join("; ")).filter(|all| !all.is_empty())
    }

    /// The revisions that are as good as the live template, and the pods on any other.
    fn other_revisions(&self, set: Set, live: &Workload, whole: &Value) -> (Vec<String>, Vec<String>) {
        // The Go operator's hash does not cover what somebody else has put into the template.
        let hash_tells = !was_edited(whole, "/f:spec/f:template");
        let known = Kept::of(live).filter(|kept| kept.revision == live.update_revision);
        let (mut equivalent, mut outdated) = (known.map(|kept| kept.equivalent).unwrap_or_default(), Vec::new());
        for pod in pods(self.cluster, self.objects, set) {
            match pod["metadata"]["labels"]["controller-revision-hash"].as_str().map(String::from) {
                revision if revision == live.update_revision => {}
                Some(revision) if equivalent.contains(&revision) => {}
                Some(revision) if hash_tells && compare::differs_only_in_settings(pod, &whole["spec"]["template"]) => {
                    equivalent.push(revision)
                }
                _ => outdated.push(name(pod).to_owned()),
            }
        }
        (equivalent, outdated)
    }
}
