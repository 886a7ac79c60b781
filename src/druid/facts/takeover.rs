//! What a takeover has found different from the spec, for as long as it still is.

use super::group::{has_old_pods, is_pinned_by_hand};
use crate::{
    druid::snapshot::{Group, Observation},
    objects::{Kind, Meta},
};

/// Whether a person had stopped a roll half-way, which restoring the update strategy would set going.
pub(in crate::druid) fn is_halted(group: &Group) -> bool {
    group.record.as_ref().is_some_and(|record| record.pinned) && is_pinned_by_hand(group) && has_old_pods(group)
}

/// How the files that the group's pods mount differ.
pub(in crate::druid) fn edited_files<'a>(cluster: &'a Observation, group: &'a Group) -> impl Iterator<Item = String> {
    let common = group.workload.as_ref().and_then(|live| live.common_config.as_ref());
    let mounts = move |name: &String| Some(name) == common || name.strip_suffix("-config") == Some(&group.name);
    let maps = cluster.differing.iter().filter(move |((kind, name), _)| *kind == Kind::ConfigMap && mounts(name));
    maps.map(|((_, name), how)| format!("in the ConfigMap {name}, {how}"))
}

/// The differences whose removal restarts the group's pods.
pub(in crate::druid) fn difference(cluster: &Observation, group: &Group) -> Option<String> {
    let halted = is_halted(group).then(|| "updateStrategy was changed by hand, and holds a roll back".to_owned());
    let all = group.record.as_ref()?.differs.clone().into_iter().chain(halted).chain(edited_files(cluster, group));
    all.reduce(|all, next| format!("{all}; {next}"))
}

/// The two counts, while the workload has the one that it had at takeover and the spec's is lower.
pub(in crate::druid) fn surplus(group: &Group) -> Option<String> {
    let (live, wanted) = (group.record.as_ref()?.surplus?, &group.wanted);
    (live == group.size() && live > wanted.replicas && wanted.most_replicas.is_none())
        .then(|| format!("{} has {live} replicas and the spec has {}", group.name, wanted.replicas))
}

/// The Go operator's objects that the spec would have overwritten or deleted: each one's kind and name, and why.
pub(in crate::druid) fn kept_objects(cluster: &Observation) -> impl Iterator<Item = (String, &str)> {
    let edited = cluster.differing.iter().filter(|((kind, _), _)| *kind != Kind::ConfigMap);
    let is_inherited = |meta: &&Meta| meta.go_operator.is_some() && cluster.owns(meta) && !meta.terminating;
    let unlisted = cluster.leftovers.iter().map(|leftover| &leftover.meta).filter(is_inherited);
    unlisted
        .map(|meta| (format!("{:?} {}", meta.kind, meta.name), "it is not in the spec"))
        .chain(edited.map(|((kind, name), how)| (format!("{kind:?} {name}"), how.as_str())))
}
