//! What Kubernetes says of a cluster, before the database is asked.

use std::sync::{Arc, LazyLock};

use kube::ResourceExt;

use crate::{
    memgraph::{
        api::{MemgraphCluster, default_setting},
        names::{self, SETS},
        readings::servers::Servers,
        release::Release,
        render::{self, FirstFlags, Layout, SetLayout},
        snapshot::{Desired, Group, Instance, MemberId, Observation, READ_ONLY, Refusal, Rights},
        takeover::{self, Kept},
    },
    objects::{Children, Claim, Eviction, Kind, Manifest, Meta, Outline, PAUSED, Pod, Workload, is_set},
    rules::memgraph::cluster::{History, Set},
};

pub(crate) const SUPERVISED: &str = "rollbook.io/supervised";
pub(crate) const APPROVE: &str = "rollbook.io/approve";
const ACCEPT_DOWNGRADE: &str = "rollbook.io/accept-downgrade";

/// A change of a Secret starts no rollout. The condition `Converged` reports on it.
pub(crate) const INPUTS: &str = "none";

/// Far above any valid count. A refused spec is observed too, and its count must not fill the memory.
const MAX_MEMBERS: u32 = 512;

fn stateful_set<'a>(cluster: &MemgraphCluster, children: &'a Children, set: Set) -> Option<&'a Arc<Workload>> {
    children.workload(Kind::StatefulSet, &names::stateful_set(&cluster.name_any(), set))
}

/// Never fewer than the StatefulSet has: only the membership tables may take a pod away.
pub(crate) fn kept_replicas(cluster: &MemgraphCluster, children: &Children, set: Set) -> u32 {
    let with_pods = || {
        children
            .pods
            .iter()
            .filter_map(|pod| ordinal(&pod.meta.name, &names::stateful_set(&cluster.name_any(), set)))
            .map(|last| last.saturating_add(1))
            .max()
    };
    // Pods without a StatefulSet were orphaned, and a smaller one would delete them.
    let live = stateful_set(cluster, children, set).map(|live| live.desired).or_else(with_pods);
    cluster.spec.declared(set).max(live.unwrap_or(0))
}

pub(crate) fn layout(cluster: &MemgraphCluster, children: &Children, rights: Rights, main_service: bool) -> Layout {
    let [coordinators, data] = SETS.map(|set| SetLayout {
        replicas: kept_replicas(cluster, children, set),
        first_flags: stateful_set(cluster, children, set).and_then(|live| FirstFlags::of(live)),
        kept: stateful_set(cluster, children, set).and_then(|live| Kept::of(live)),
    });
    let held = cluster.spec.moves_main() && rights.list_nodes;
    let counts = [coordinators.replicas, data.replicas.saturating_sub(held.into())];
    let pods = SETS.map(|set| {
        let prefix = names::stateful_set(&cluster.name_any(), set);
        Vec::from_iter(children.pods.iter().filter(|pod| ordinal(&pod.meta.name, &prefix).is_some()).map(Arc::as_ref))
    });
    let fit = rights.label_pods.then(|| fit_pods(counts, &pods));
    Layout { coordinators, data, fit, inherited: takeover::inherited(cluster, children), main_service }
}

/// How many pods the budget waits for: as many as `Observation::evictable` gives, before the database is asked.
/// Each set comes with how many of its pods can be evicted, and with those that exist.
pub(crate) fn fit_pods(counts: [u32; 2], pods: &[Vec<&Pod>; 2]) -> u32 {
    let is_fit = |pod: &&&Pod| pod.marks.eviction == Some(Eviction::Fit);
    let stranded = pods.iter().flatten().filter(|pod| pod.is_unschedulable()).count();
    // Marks from before the pod went have to go first, or they would admit a second eviction past the gates.
    let is_short = |pods: &[&Pod]| {
        stranded == 1 && pods.iter().any(|pod| pod.is_unschedulable()) && !pods.iter().any(|pod| is_fit(&pod))
    };
    let whole = counts.into_iter().zip(pods).filter(|(_, pods)| !is_short(pods));
    let evictable = whole.fold(0_u32, |sum, (count, _)| sum.saturating_add(count));
    // A pod that is held from now on still has its mark, and must not count as one to spare.
    evictable.max(pods.iter().flatten().filter(is_fit).count().try_into().unwrap_or(u32::MAX))
}

/// The same with the declared counts, as at the end of a scale-down.
pub(crate) fn shrunk(cluster: &MemgraphCluster, layout: &Layout) -> Layout {
    let [coordinators, data] =
        SETS.map(|set| SetLayout { replicas: cluster.spec.declared(set), ..layout.of(set).clone() });
    Layout { coordinators, data, ..*layout }
}

pub(crate) fn manifests(cluster: &MemgraphCluster, children: &Children, layout: &Layout) -> Vec<Manifest> {
    over_live(render::objects(cluster, layout).into_iter().filter_map(Manifest::new), children)
}

fn over_live(rendered: impl Iterator<Item = Manifest>, children: &Children) -> Vec<Manifest> {
    let fit = |mut manifest: Manifest| match children.workload(manifest.kind, &manifest.name) {
        Some(live) => {
            manifest.keeps_edits |= live.meta.applied.as_ref() == Some(&manifest.digest) && runs_edit(live, children);
            manifest.over(live)
        }
        None => manifest,
    };
    rendered.map(fit).collect()
}

/// Whether every pod already runs a hand edit, as the first release allowed. Undoing that would restart
/// them all without a change of the spec, so it is reported instead.
fn runs_edit(live: &Workload, children: &Children) -> bool {
    let pods = || children.pods.iter().filter(|pod| pod.meta.owner.as_ref() == Some(&live.meta.uid));
    let Some((edited, _)) = live.meta.edit else { return false };
    let is_updated = |pod: &Pod| live.observed_generation >= live.generation && pod.revision == live.update_revision;
    pods().next().is_some() && pods().all(|pod| pod.meta.created > edited || is_updated(pod))
}

/// How what runs differs from the spec, if every pod has the wanted revision.
pub(crate) fn drift(cluster: &MemgraphCluster, children: &Children, members: &[Instance]) -> Option<String> {
    SETS.into_iter().find_map(|set| {
        let (live, wanted) = (stateful_set(cluster, children, set)?, cluster.spec.containers(set));
        // A kept template has been compared with the spec, whoever wrote it.
        let edit = live.meta.edit.as_ref().filter(|_| Kept::of(live).is_none());
        let edit = edit.map(|(_, by)| format!("{by} has edited the pod template of {}", live.meta.name));
        let mut pods = members.iter().filter(|seen| seen.id.set == set).filter_map(|seen| seen.pod.as_ref());
        edit.or_else(|| pods.find_map(|pod| pod.other_image(&wanted)))
    })
}

/// The last spec's objects in outline, or its mistake. Checking and rendering would be most of a pass's work.
#[derive(Default)]
pub(crate) struct Rendering(Option<(RenderedFrom, Outlines)>);

type Outlines = Result<Vec<Option<Outline>>, String>;

/// The generation and the layout.
type RenderedFrom = (Option<i64>, Layout);

impl Rendering {
    /// Always for the same resource.
    pub(crate) fn manifests(
        &mut self,
        cluster: &Arc<MemgraphCluster>,
        children: &Children,
        layout: &Layout,
    ) -> Result<Vec<Manifest>, String> {
        let (spec, laid_out) = (cluster.clone(), layout.clone());
        let objects = Arc::new(LazyLock::new(move || render::objects(&spec, &laid_out)));
        let from = (cluster.metadata.generation, layout.clone());
        self.0.take_if(|(known, _)| *known != from);
        let outline = || cluster.validate().map(|()| objects.iter().map(Outline::of).collect());
        let (_, outlines) = self.0.get_or_insert_with(|| (from, outline()));
        let manifests = outlines.as_ref()?.iter().enumerate().filter_map(|(index, outline)| {
            let objects = objects.clone();
            Some(outline.clone()?.with(move || objects[index].clone()))
        });
        Ok(over_live(manifests, children))
    }
}

fn ordinal(name: &str, prefix: &str) -> Option<u32> {
    name.strip_prefix(prefix)?.strip_prefix('-')?.parse().ok()
}

/// Whether one of this cluster's pods would mount a claim of that name.
fn mounts(cluster: &MemgraphCluster, claim: &str) -> bool {
    SETS.into_iter().any(|set| {
        ordinal(claim, &format!("{}-{}", names::LIB_CLAIM, names::stateful_set(&cluster.name_any(), set))).is_some()
    })
}

/// Whether pods are about to be created, each of which mounts whichever claim has the right name.
pub(crate) fn adds_pods(cluster: &MemgraphCluster, children: &Children) -> bool {
    let short = |set| stateful_set(cluster, children, set).is_none_or(|live| live.desired < cluster.spec.declared(set));
    SETS.into_iter().any(short)
}

/// Refuses a claim that something else made, unless a takeover has shown which coordinator ids it holds.
pub(crate) fn foreign_claim(cluster: &MemgraphCluster, children: &Children, all_claims: &[Meta]) -> Option<Refusal> {
    let mut claims = children.claims.iter().map(|claim| &claim.meta).chain(all_claims);
    let Meta { kind, name, .. } = claims.find(|meta| !meta.labelled_ours && mounts(cluster, &meta.name))?;
    let message = format!(
        "{kind:?} {name} was not created by rollbook and may hold other coordinator ids, so the cluster is left alone. Give the resource another name, or remove that object."
    );
    takeover::inherited(cluster, children).is_none().then_some(Refusal::Foreign(message))
}

/// The pod, on the kept template's revision if its own is as good.
fn as_kept(pod: &Arc<Pod>, live: Option<&Arc<Workload>>) -> Arc<Pod> {
    let kept = live.filter(|live| live.update_revision != pod.revision).and_then(|live| Kept::of(live));
    match kept.filter(|kept| pod.revision.as_ref().is_some_and(|own| kept.equivalent.contains(own))) {
        Some(kept) => Arc::new(Pod { revision: kept.revision, ..Pod::clone(pod) }),
        None => pod.clone(),
    }
}

/// The declared pods' claims, each with the size that the spec wants.
pub(crate) fn claims(cluster: &MemgraphCluster, children: &Children) -> Vec<(Arc<Claim>, String)> {
    let mut sized = Vec::new();
    for set in SETS {
        for (template, size) in cluster.spec.claim_sizes(set) {
            let prefix = format!("{template}-{}", names::stateful_set(&cluster.name_any(), set));
            let declared = |claim: &&Arc<Claim>| {
                ordinal(&claim.meta.name, &prefix).is_some_and(|ordinal| ordinal < cluster.spec.declared(set))
            };
            sized.extend(children.claims.iter().filter(declared).map(|claim| (claim.clone(), size.0.clone())));
        }
    }
    sized
}

/// The claims that cannot follow a lower size.
pub(crate) fn excess(cluster: &MemgraphCluster, children: &Children) -> Vec<String> {
    claims(cluster, children).iter().filter_map(|(claim, size)| claim.excess(size)).collect()
}

pub(crate) fn observation(cluster: &MemgraphCluster, children: &Children, manifests: &[Manifest]) -> Observation {
    let name = cluster.name_any();
    let group = |set| Group {
        declared: cluster.spec.declared(set),
        replicas: kept_replicas(cluster, children, set),
        refusal: stateful_set(cluster, children, set).and_then(|live| live.refusal.clone()),
        domain: names::domain(cluster, set),
        revision: stateful_set(cluster, children, set).and_then(|live| {
            let rendered = manifests
                .iter()
                .find(|manifest| manifest.kind == Kind::StatefulSet && manifest.name == live.meta.name)?;
            let settled = live.meta.applied.as_ref() == Some(&rendered.digest)
                && live.observed_generation >= live.generation
                && (live.meta.edit.is_none() || rendered.keeps_edits);
            live.update_revision.clone().filter(|_| settled && !live.meta.terminating)
        }),
    };
    let members = SETS.into_iter().flat_map(|set| {
        let (prefix, kept) = (names::stateful_set(&name, set), kept_replicas(cluster, children, set));
        let leaving: Vec<_> = children
            .pods
            .iter()
            .filter_map(|pod| ordinal(&pod.meta.name, &prefix))
            .filter(|&ordinal| ordinal >= kept)
            .collect();
        (0..kept.min(MAX_MEMBERS)).chain(leaving).map(move |ordinal| MemberId { set, ordinal })
    });
    // Each set has one ConfigMap among the manifests.
    let flags = |set| {
        let prefix = names::flags_config_map(&name, set);
        let wanted = manifests.iter().find(|it| it.kind == Kind::ConfigMap && it.name.starts_with(&prefix))?;
        Some((children.find(Kind::ConfigMap, &wanted.name)?, wanted))
    };
    let seen = |id: MemberId| {
        let address = format!("{}:{}", names::host(cluster, id.set, id.ordinal), names::BOLT_PORT);
        let pod = children.pod(&names::pod(&name, id.set, id.ordinal));
        let misled = flags(id.set).zip(pod).is_some_and(|((live, _), pod)| live.contents.misled_by_edit(pod));
        let claim = children.find(Kind::PersistentVolumeClaim, &names::lib_claim(&name, id.set, id.ordinal));
        Instance {
            stale: misled.then_some("started on flags that were since reverted"),
            claim_created: claim.map(|claim| claim.created),
            ..Instance::new(id, pod.map(|pod| as_kept(pod, stateful_set(cluster, children, id.set))), address)
        }
    };
    let flags_since = SETS.into_iter().filter_map(|set| {
        let (live, _) = flags(set).filter(|(live, wanted)| live.applied.as_ref() == Some(&wanted.digest))?;
        Some((set, live.applied_at?))
    });
    let created = cluster.creation_timestamp().map_or(i64::MAX, |time| time.0.as_second());
    let inherited = takeover::inherited(cluster, children);
    let has_data = inherited.is_some() || children.claims.iter().any(|claim| claim.meta.created < created);
    let (status, mut settings) = (cluster.status.as_ref(), cluster.spec.coordinator_settings());
    // A refused spec has no manifests, and does not take over a fence.
    let read_only_by_spec = !manifests.is_empty() && settings.get(READ_ONLY).is_some_and(|value| value == "true");
    let recorded = status.iter().flat_map(|status| &status.coordinator_settings);
    let unset: Vec<_> = recorded.filter(|name| !settings.contains_key(*name)).cloned().collect();
    settings.extend(unset.iter().filter_map(|name| Some((name.clone(), default_setting(name)?.into()))));
    let desired = Desired {
        paused: is_set(&cluster.metadata, PAUSED),
        supervised: is_set(&cluster.metadata, SUPERVISED),
        approved_revision: cluster.annotations().get(APPROVE).map(|value| value.trim().into()),
        accepted_downgrade: cluster.annotations().get(ACCEPT_DOWNGRADE).map(|value| value.trim().into()),
        release: Release::parse(&cluster.spec.image.tag),
        generation: cluster.metadata.generation.unwrap_or(0),
        fence_writes: cluster.spec.fence_writes,
        switchover: cluster.spec.switchover,
        moves_main: cluster.spec.moves_main(),
        settings,
        unset,
    };
    let servers = Servers::new(&cluster.spec, status.and_then(|status| status.verified.as_ref()));
    Observation {
        refused: manifests.is_empty(),
        first_id: inherited.map_or(names::FIRST_ID, |it| it.first_coordinator_id),
        history: if has_data || status.is_some_and(|status| status.main_seen) { History::Used } else { History::New },
        claims: claims(cluster, children)
            .iter()
            .map(|(claim, size)| (claim.meta.name.clone(), claim.size(size)))
            .collect(),
        fenced: status.is_some_and(|status| status.fenced) && !read_only_by_spec,
        succeeded: status.is_some_and(|status| status.shared.succeeded(desired.generation, Some(INPUTS))),
        switchover: status.and_then(|status| status.switchover.clone()),
        answer: status.and_then(|status| status.switchover_request.clone()),
        highest_main: status.and_then(|status| Release::parse(status.highest_main_release.as_ref()?)),
        servers: Servers { flags_since: flags_since.collect(), ..servers },
        ..Observation::new(name.clone(), SETS.map(group), members.map(seen).collect(), desired)
    }
}
