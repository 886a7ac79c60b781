//! What a pass tells people, pipelines and the lifecycle. Pure.

use std::collections::BTreeMap;

use super::{
    api::{DrainKind, DruidStatus, NodeStatus, NodeType, given},
    decide::Decisions,
    facts,
    snapshot::{Group, LiveConfig, Observation, Snapshot},
};
use crate::{
    lifecycle::{Builds, Condition, Evidence, MemberStatus, WorkloadFigures, Workloads},
    objects::{Kind, Meta, claims_differ},
    rules::druid::roll::{Health, Member, Rollout, Template},
};

pub(super) fn members(decisions: &Decisions) -> Vec<MemberStatus> {
    let status = |member: &Member<usize>| {
        let facts = [
            ("node_type", member.node_type.as_str()),
            ("template", member.template.as_str()),
            ("rollout", member.rollout.as_str()),
            ("health", member.health.as_str()),
        ];
        MemberStatus {
            name: member.name.clone(),
            facts: facts.into_iter().map(|(fact, value)| (fact.into(), value.into())).collect(),
            note: member.note.clone(),
        }
    };
    decisions.members.iter().map(status).collect()
}

pub(super) fn conditions(snapshot: &Snapshot, decisions: &Decisions) -> Vec<Condition> {
    let (members, verdict) = (&decisions.members, &decisions.verdict);
    let unready = members.iter().filter(|member| member.health != Health::Ready);
    let unready: Vec<_> = unready
        .map(|member| match member.note.as_str() {
            "" => member.name.clone(),
            note => format!("{} ({note})", member.name),
        })
        .collect();
    let unrendered = members.len() < snapshot.resource.spec.nodes.len();
    let updated = !unrendered
        && members.iter().all(|member| member.template == Template::Current && member.rollout == Rollout::Idle);
    let complete = decisions.workloads == Workloads::Complete;
    let kept: Vec<_> = snapshot.objects.values().flat_map(|objects| objects.kept.clone()).collect();
    let cluster = &snapshot.observation;
    let blind = cluster.reports.cordoned.get().err().filter(|_| cluster.pods_mode && cluster.invalid.is_none());
    let blind = blind.map(|why| format!("The operator cannot see node drains coming: {why}."));
    let risks: Vec<_> = snapshot.risks.iter().cloned().chain(blind).collect();
    vec![
        match unready.is_empty() {
            _ if unrendered => Condition::of("Ready", false, "InvalidSpec", verdict),
            true => Condition::new("Ready", Some(true), "AllGroupsReady", "Every pod of every group is ready."),
            false => {
                Condition::new("Ready", Some(false), "WorkloadsNotReady", format!("Not ready: {}.", unready.join(", ")))
            }
        },
        Condition::of("Converged", complete, if complete { "Converged" } else { "GroupRolling" }, verdict),
        match updated {
            true => Condition::new("Updated", Some(true), "AllPodsUpdated", "Every pod runs the wanted template."),
            false => Condition::of("Updated", false, "GroupRolling", verdict),
        },
        match kept.is_empty() {
            true => Condition::new(
                "ImmutableFieldsKept",
                Some(false),
                "SpecMatches",
                "No fixed field differs from the spec.",
            ),
            false => Condition::new(
                "ImmutableFieldsKept",
                Some(true),
                "LiveValuesKept",
                format!("Kubernetes fixes these at creation, so the live values stay: {}.", kept.join(", ")),
            ),
        },
        claims_differ(&facts::claims::differences(cluster)),
        match risks.is_empty() {
            true => Condition::new(
                "DisruptionRisk",
                Some(false),
                "NoneFound",
                "No setting is known to put a restart at risk.",
            ),
            false => Condition::new("DisruptionRisk", Some(true), "UnsafeSettings", risks.join(" ")),
        },
    ]
}

/// The Go operator's fields.
pub(super) fn status(snapshot: &Snapshot, decisions: &Decisions) -> DruidStatus {
    let (cluster, children) = (&snapshot.observation, &snapshot.children);
    let names = |kind: Kind| {
        let workloads = children.workloads.iter().map(|workload| &workload.meta);
        let all = workloads.chain(children.others.iter().map(|meta| &**meta));
        all.filter(|meta| meta.kind == kind && cluster.owns(meta)).map(name).collect()
    };
    let mut failing = decisions.members.iter().filter(|member| matches!(member.health, Health::Failing | Health::Down));
    let failing = failing.find_map(|member| cluster.groups[member.target].pods.iter().find(|pod| !pod.ready));
    let message = decisions.verdict.message.as_str();
    let (condition, node, reason) = match failing {
        _ if decisions.workloads == Workloads::Complete => {
            ("DruidClusterReady", "All", "All Druid Nodes are in Ready Condition")
        }
        Some(pod) => ("DruidNodeErrorState", pod.meta.name.as_str(), pod.cause.as_deref().unwrap_or_default()),
        None if cluster.invalid.is_some() => ("DruidNodeErrorState", "All", message),
        None => ("DruidNodeRollingUpdate", "All", message),
    };
    let mut dynamic_config =
        snapshot.resource.status.iter().flat_map(|it| it.dynamic_config.clone()).collect::<BTreeMap<_, _>>();
    for config in &cluster.dynamic {
        dynamic_config.remove(config.path);
        dynamic_config.extend(config.record.clone().map(|record| (config.path.into(), record)));
    }
    DruidStatus {
        dynamic_config,
        drains: decisions.drains.clone(),
        kept_claims: cluster.kept_claims.iter().cloned().collect(),
        shared: Default::default(),
        druid_node_status: Some(NodeStatus {
            druid_node: node.into(),
            druid_node_condition_status: "True".into(),
            druid_node_condition_type: condition.into(),
            reason: reason.into(),
        }),
        stateful_sets: names(Kind::StatefulSet),
        deployments: names(Kind::Deployment),
        services: names(Kind::Service),
        config_maps: names(Kind::ConfigMap),
        pod_disruption_budgets: names(Kind::PodDisruptionBudget),
        ingress: names(Kind::Ingress),
        hp_autoscalers: names(Kind::HorizontalPodAutoscaler),
        pods: children.pods.iter().map(|pod| name(&pod.meta)).collect(),
        persistent_volume_claims: children.claims.iter().map(|claim| name(&claim.meta)).collect(),
    }
}

fn name(meta: &Meta) -> String {
    meta.name.clone()
}

pub(super) fn evidence(snapshot: &Snapshot, decisions: &Decisions) -> Evidence {
    let (cluster, spec) = (&snapshot.observation, &snapshot.resource.spec);
    let figures = |member: &Member<usize>| figures(&cluster.groups[member.target], member);
    let figures: Vec<_> = decisions.members.iter().map(figures).collect();
    let refusal = cluster.dynamic.iter().find_map(|config| match &config.live {
        LiveConfig::Refused(why) if decisions.awaits_druid => Some(Builds::Refused(why.clone())),
        _ => None,
    });
    let first_image = cluster.groups.first().map(|group| group.wanted.image.as_str());
    Evidence {
        stopping_until: None,
        invalid_spec: cluster.invalid.clone(),
        inputs: snapshot.inputs.clone(),
        image: given(&spec.shared.image).or(first_image).unwrap_or_default().into(),
        images: snapshot.images.clone(),
        force_redeploy_token: spec.force_redeploy_token.clone(),
        expected_build_revision: spec.shared.expected_build_revision.clone(),
        groups_expect_builds: spec.nodes.values().any(|node| given(&node.shared.expected_build_revision).is_some()),
        skips_build_check: spec.skip_build_verification == Some(true),
        progress_deadline_seconds: spec.progress_deadline_seconds.into(),
        workloads: decisions.workloads,
        drift: cluster.groups.iter().find_map(facts::drift),
        verdict: Some(decisions.verdict.clone()),
        until: None,
        updated_pods: figures.iter().fold(0, |sum, it| sum.saturating_add(it.updated)),
        total_pods: figures.iter().fold(0, |sum, it| sum.saturating_add(it.desired)),
        lag: outstanding(cluster),
        builds: refusal.unwrap_or_default(),
        figures,
        ..Evidence::default()
    }
}

/// A number that falls while Druid works towards an open gate, so that a long load or drain counts as progress.
pub(super) fn outstanding(cluster: &Observation) -> Option<u64> {
    let coordinator = cluster.reports.coordinator.get().ok();
    let replicas = coordinator.into_iter().flat_map(|it| it.missing.values().copied());
    let left = |end: i64| u64::try_from(end.saturating_sub(cluster.now)).unwrap_or(0);
    let drains = cluster.drains.iter().filter_map(|drain| match drain.kind {
        DrainKind::Decommissioned => Some(coordinator?.historicals.get(&drain.pod)?.1),
        DrainKind::Disabled => Some(left(drain.since.saturating_add(facts::gate::drain_timeout(cluster)))),
        DrainKind::Withdrawn => None,
    });
    let historicals = cluster.of_kind(NodeType::Historical).filter(|_| cluster.pods_mode).flat_map(|group| &group.pods);
    let starts = historicals.filter(|pod| pod.restarts == 0).filter_map(|pod| pod.starting_until).map(left);
    Some(replicas.chain(drains).chain(starts).fold(0, u64::saturating_add)).filter(|sum| *sum > 0)
}

fn figures(group: &Group, member: &Member<usize>) -> WorkloadFigures {
    let live = group.workload.as_deref();
    WorkloadFigures {
        name: group.name.clone(),
        node_type: group.node_type.as_str(),
        kind: if group.kind == Kind::Deployment { "Deployment" } else { "StatefulSet" },
        rolling: member.rollout != Rollout::Idle,
        stuck: Some(matches!(member.health, Health::Failing | Health::Down)),
        desired: group.size(),
        updated: if member.template == Template::Current { facts::updated_pods(group) } else { 0 },
        ready: facts::ready_pods(group),
        generation: live.map_or(0, |live| live.generation),
        observed_generation: live.map_or(0, |live| live.observed_generation),
    }
}
