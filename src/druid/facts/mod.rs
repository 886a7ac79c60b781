//! From what a pass saw to the facts of each decision. Pure.

pub(super) mod claims;
pub(crate) mod gate;
mod group;
pub(crate) mod pace;
mod peers;
pub(super) mod segments;
pub(super) mod takeover;
pub(crate) mod turn;
mod way;

pub(super) use self::group::{
    drift, has_old_pods, is_adopted, is_failing, is_pinned_by_hand, is_settled, ready_pods, rollout, template,
    updated_pods,
};
pub(crate) use self::{
    group::{has_old_replica_set, misled_pod},
    way::is_way_back,
};
use super::{
    api::NodeType,
    snapshot::{Dynamic, Group, Leftover, LiveConfig, Observation},
};
use crate::{
    objects::{Kind, Pod, Size},
    rules::druid::{cluster::Spec, configure, finalizer, pod, prune, roll, workload},
};

fn spec(cluster: &Observation) -> Spec {
    if cluster.invalid.is_some() { Spec::Invalid } else { Spec::Valid }
}

/// One per group; the target is its index.
pub(super) fn members(cluster: &Observation) -> Vec<roll::Member<usize>> {
    let member = |(index, group): (usize, &Group)| roll::Member {
        target: index,
        name: group.name.clone(),
        ordinal: 0,
        note: group::note(cluster, group),
        node_type: match group.node_type {
            NodeType::Historical => roll::NodeType::Historical,
            NodeType::MiddleManager => roll::NodeType::MiddleManager,
            NodeType::Indexer => roll::NodeType::Indexer,
            NodeType::Broker => roll::NodeType::Broker,
            NodeType::Router => roll::NodeType::Router,
            NodeType::Overlord => roll::NodeType::Overlord,
            NodeType::Coordinator => roll::NodeType::Coordinator,
        },
        template: template(cluster, group),
        image: if other_image(group) { roll::Image::Different } else { roll::Image::Same },
        rollout: group::rollout(group),
        health: group::health(group, cluster.now),
    };
    cluster.groups.iter().enumerate().map(member).collect()
}

fn other_image(group: &Group) -> bool {
    group.record.as_ref().is_some_and(|record| record.image != group.wanted.image)
}

/// `upkeep` says whether the other decisions of this pass change a workload.
pub(super) fn roll(cluster: &Observation, upkeep: roll::Upkeep) -> roll::Facts {
    let shrinking = cluster.groups.iter().filter(|group| pace::target(group) < group.size());
    let shrinking =
        shrinking.map(|group| format!("{} of the pods of {}", group.size() - pace::target(group), group.name));
    let leftovers: Vec<_> = leftover_workloads(cluster).map(|it| it.meta.name.clone()).chain(shrinking).collect();
    let short = claims::short(cluster);
    let dynamic_problem = cluster.dynamic.iter().find_map(|config| match &config.live {
        LiveConfig::Contains => None,
        LiveConfig::Differs { .. } => Some(format!("{} differs", config.path)),
        LiveConfig::Unavailable(why) | LiveConfig::Refused(why) => Some(why.clone()),
    });
    let surplus: Vec<_> = cluster.groups.iter().filter_map(takeover::surplus).collect();
    let kept: Vec<_> = takeover::kept_objects(cluster).map(|(object, how)| format!("{object}: {how}")).collect();
    roll::Facts {
        spec: spec(cluster),
        paused: cluster.paused.into(),
        rolling_deploy: cluster.rolling_deploy.into(),
        images: match (cluster.groups.iter().any(other_image), cluster.groups.iter().any(|it| is_way_back(cluster, it)))
        {
            (false, _) => roll::Images::Unchanged,
            (true, false) => roll::Images::New,
            (true, true) => roll::Images::LastSuccessful,
        },
        extra_config: match cluster.unreadable {
            None => roll::ExtraConfig::Readable,
            Some(_) => roll::ExtraConfig::Unreadable,
        },
        takeover_accepted: cluster.takeover_accepted.into(),
        surplus: (!surplus.is_empty()).into(),
        inherited: (!kept.is_empty()).into(),
        upkeep,
        leftovers: (!leftovers.is_empty()).into(),
        volumes: match short.iter().any(|(_, size)| *size == Size::Infeasible) {
            true => roll::Volumes::Infeasible,
            false if short.is_empty() => roll::Volumes::Sufficient,
            false => roll::Volumes::Growing,
        },
        dynamic_config: match dynamic_problem {
            None => roll::DynamicConfig::Applied,
            Some(_) => roll::DynamicConfig::Pending,
        },
        problem: cluster.invalid.clone().or_else(|| cluster.unreadable.clone()).unwrap_or_default(),
        surplus_counts: surplus.join("; "),
        kept_objects: kept.join("; "),
        leftover_names: leftovers.join(", "),
        short_claims: short.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", "),
        dynamic_problem: dynamic_problem.unwrap_or_default(),
    }
}

fn is_workload(kind: Kind) -> bool {
    matches!(kind, Kind::StatefulSet | Kind::Deployment)
}

fn leftover_workloads(cluster: &Observation) -> impl Iterator<Item = &Leftover> {
    cluster.leftovers.iter().filter(|it| is_workload(it.meta.kind) && cluster.owns(&it.meta))
}

pub(super) fn workload(cluster: &Observation, group: &Group) -> workload::Facts {
    use workload::{Autoscaler, CommonConfig, Replicas, Settings, Takeover, Turn, Workload};
    let (wanted, record) = (&group.wanted, group.record.as_ref());
    let being_adopted = |group| matches!(template(cluster, group), roll::Template::Unadopted | roll::Template::Differs);
    let counted = (wanted.replicas, wanted.most_replicas.is_some());
    workload::Facts {
        spec: spec(cluster),
        paused: cluster.paused.into(),
        workload: match &group.workload {
            None => Workload::Missing,
            Some(live) if live.meta.terminating => Workload::Terminating,
            Some(_) if group::is_adopted(group) => Workload::Managed,
            Some(_) => Workload::Unadopted,
        },
        common_config: match (&cluster.unreadable, cluster.common_config_outdated) {
            (Some(_), _) => CommonConfig::Unknown,
            (None, true) => CommonConfig::Outdated,
            (None, false) => CommonConfig::Current,
        },
        takeover: if cluster.groups.iter().any(being_adopted) { Takeover::Open } else { Takeover::Over },
        replicas: match record {
            Some(record) if (record.replicas, record.autoscaled) != counted => Replicas::Changed,
            // No surplus pod is left whose removal would lower the count.
            Some(record)
                if record.shrinking && pace::surplus(cluster, group).is_empty() && !pace::is_in_turn(group) =>
            {
                Replicas::Changed
            }
            _ => Replicas::Same,
        },
        autoscaler: match wanted.most_replicas {
            None => Autoscaler::Absent,
            Some(_) if wanted.replicas == 0 || group.size() == 0 => Autoscaler::Suspended,
            Some(_) => Autoscaler::Active,
        },
        settings: match record {
            Some(_) if takeover::is_halted(group) => Settings::Current,
            Some(record) if record.settings != wanted.settings => Settings::Outdated,
            Some(_) if group::has_edited_settings(group) => Settings::Outdated,
            // The record is one of its annotations.
            Some(record) if record.surplus.is_some_and(|count| count != group.size()) => Settings::Outdated,
            _ => Settings::Current,
        },
        turn: match record.is_some_and(|record| record.turn) {
            false => Turn::Closed,
            true if group::is_settled(group) && group.misled.is_empty() => Turn::Finished,
            true => Turn::Running,
        },
        name: group.name.clone(),
        count: wanted.replicas.to_string(),
    }
}

pub(super) fn pod(cluster: &Observation, group: &Group, pod: &Pod) -> pod::Facts {
    pod::Facts {
        spec: spec(cluster),
        paused: cluster.paused.into(),
        force_delete: cluster.force_delete.into(),
        policy: if group.ordered { pod::Policy::OrderedReady } else { pod::Policy::Parallel },
        state: (&group::state(group, pod, cluster.now)).into(),
        revision: match group::revision(group, pod) {
            // The gates know better whether such a pod serves.
            pod::Revision::Superseded if group::is_braked(group) => pod::Revision::Pinned,
            revision => revision,
        },
        name: pod.meta.name.clone(),
        cause: pod.trouble().unwrap_or_default(),
    }
}

pub(super) fn leftover(cluster: &Observation, leftover: &Leftover) -> prune::Facts {
    let meta = &leftover.meta;
    let of_its_group = |name: &String| meta.group.as_ref() == Some(name);
    let workload_left = cluster.leftovers.iter().any(|it| is_workload(it.meta.kind) && of_its_group(&it.meta.name));
    let is_peer = |group: &&Group| Some(group.node_type.as_str()) == leftover.node_type.as_deref();
    prune::Facts {
        spec: spec(cluster),
        paused: cluster.paused.into(),
        owned: cluster.owns(meta).into(),
        inherited: meta.go_operator.is_some().into(),
        object: match is_workload(meta.kind) {
            true => prune::Object::Workload,
            false if workload_left => prune::Object::InUse,
            false => prune::Object::Unused,
        },
        peers: match cluster.groups.iter().filter(is_peer).all(group::is_settled) {
            true => prune::Peers::Ready,
            false => prune::Peers::Unready,
        },
        pods: match cluster.retired.iter().find(|group| group.workload.as_ref().is_some_and(|live| live.meta == *meta))
        {
            Some(group) if !group.pods.is_empty() && pace::removes_pods(cluster, group) => prune::Pods::Leaving,
            _ => prune::Pods::None,
        },
        name: format!("{:?} {}", meta.kind, meta.name),
    }
}

pub(super) fn finalizer(cluster: &Observation) -> finalizer::Facts {
    finalizer::Facts {
        spec: spec(cluster),
        paused: cluster.paused.into(),
        finalizer: if cluster.has_finalizer { finalizer::Finalizer::Present } else { finalizer::Finalizer::Absent },
        keep_claims: cluster.keep_claims.into(),
    }
}

pub(super) fn dynamic(cluster: &Observation, config: &Dynamic) -> configure::Facts {
    configure::Facts {
        spec: spec(cluster),
        paused: cluster.paused.into(),
        live_config: match config.live {
            LiveConfig::Contains => configure::LiveConfig::Contains,
            LiveConfig::Differs { .. } => configure::LiveConfig::Differs,
            LiveConfig::Unavailable(_) | LiveConfig::Refused(_) => configure::LiveConfig::Unknown,
        },
        path: config.path.into(),
    }
}
