//! Whose each claim is, and what may still use it.

use super::{group::is_settled, spec};
use crate::{
    druid::snapshot::{ClaimSource, Group, Observation, WantedSettings, ordinal},
    objects::{Claim, ClaimSettings, Kind, Size},
    rules::druid::{
        claim::{self, Facts, Groups, Mark, Mounted, Need, Owner, Reading, Resource},
        claim_settings::{self, Class, Metadata},
        need::{self, Slot},
        parameters::ORPHAN_GRACE,
    },
};

pub(in crate::druid) fn facts(cluster: &Observation, claim: &Claim, resource: Resource) -> Facts {
    let wanted_size = wanted_size(cluster, claim);
    Facts {
        spec: spec(cluster),
        paused: cluster.paused.into(),
        resource,
        reading: if cluster.live { Reading::Live } else { Reading::Cached },
        owner: owner(cluster, claim),
        need: need(cluster, claim),
        mounted: match &cluster.usage {
            None => Mounted::Unknown,
            Some(usage) if usage.mounted.contains(&claim.meta.name) => Mounted::Yes,
            Some(_) => Mounted::No,
        },
        inherited: cluster.kept_claims.contains(&claim.meta.name).into(),
        delete_orphans: cluster.delete_orphans.into(),
        groups: if cluster.groups.iter().all(is_settled) { Groups::Settled } else { Groups::Unsettled },
        mark: match claim.marked {
            None => Mark::Absent,
            Some(time) if cluster.now.saturating_sub(time) < ORPHAN_GRACE.as_secs().cast_signed() => Mark::Fresh,
            Some(_) => Mark::Expired,
        },
        size: match wanted_size.map(|size| claim.size(size)) {
            Some(Size::TooSmall) => claim::Size::TooSmall,
            _ => claim::Size::Enough,
        },
        name: claim.meta.name.clone(),
        wanted_size: wanted_size.unwrap_or_default().into(),
    }
}

/// The template, workload and ordinal of a claim that is named as a StatefulSet names them.
fn parts(claim: &Claim) -> Option<(&str, &str, u32)> {
    let workload = claim.meta.group.as_deref()?;
    let (stem, _) = claim.meta.name.rsplit_once('-')?;
    let template = stem.strip_suffix(workload)?.strip_suffix('-')?;
    Some((template, workload, ordinal(&claim.meta.name)?))
}

fn group_of<'a>(cluster: &'a Observation, claim: &Claim) -> Option<&'a Group> {
    cluster.groups.iter().find(|group| claim.meta.group.as_ref() == Some(&group.name))
}

fn owner(cluster: &Observation, claim: &Claim) -> Owner {
    let stem = format!("druid-{}-", cluster.name);
    let named_as_ours = parts(claim).is_some_and(|(_, workload, _)| workload.starts_with(&stem));
    if cluster.owns(&claim.meta) || claim.meta.owner.is_none() && named_as_ours { Owner::This } else { Owner::Other }
}

fn need(cluster: &Observation, claim: &Claim) -> Need {
    let group = group_of(cluster, claim);
    let slot = parts(claim).map_or(Slot::None, |(_, workload, ordinal)| {
        let unlisted = cluster.leftovers.iter().any(|it| it.meta.kind == Kind::StatefulSet && it.meta.name == workload);
        let outside = cluster.usage.as_ref().and_then(|usage| usage.most_replicas.get(workload).copied());
        let allowed =
            |group: &Group| [Some(group.wanted.replicas), Some(group.size()), group.wanted.most_replicas, outside];
        match group
            .filter(|group| group.kind == Kind::StatefulSet)
            .and_then(|group| allowed(group).into_iter().max()?)
        {
            Some(most) if ordinal < most => Slot::Allowed,
            _ if unlisted => Slot::Unlisted,
            _ => Slot::None,
        }
    });
    let named = cluster.groups.iter().any(|group| group.wanted.named_claims.contains_key(&claim.meta.name));
    let scaled_to_zero = group.is_some_and(|group| group.wanted.replicas == 0 || group.size() == 0);
    (&need::decide(&need::Facts { slot, named: named.into(), scaled_to_zero: scaled_to_zero.into() })).into()
}

pub(in crate::druid) fn unneeded(cluster: &Observation) -> impl Iterator<Item = &Claim> {
    let claims = cluster.claims.iter().map(|claim| &**claim);
    claims.filter(|claim| owner(cluster, claim) == Owner::This && need(cluster, claim) == Need::Nothing)
}

/// Whether it is worth looking at the rest of the namespace.
pub(in crate::druid) fn any_unneeded(cluster: &Observation) -> bool {
    unneeded(cluster).any(|claim| !cluster.kept_claims.contains(&claim.meta.name))
}

fn wanted_size<'a>(cluster: &'a Observation, claim: &Claim) -> Option<&'a str> {
    let wanted = &group_of(cluster, claim)?.wanted;
    let by_template = parts(claim).and_then(|(template, ..)| wanted.template_sizes.get(template));
    by_template.or_else(|| wanted.named_claims.get(&claim.meta.name)?.as_ref()).map(String::as_str)
}

/// The claims that are below their size. Those of absent pods are left out, since a file system
/// grows only while it is mounted.
pub(super) fn short(cluster: &Observation) -> Vec<(&str, Size)> {
    let in_use = |claim: &Claim| {
        let ordinal = parts(claim).map_or(0, |(.., ordinal)| ordinal);
        group_of(cluster, claim).is_some_and(|group| ordinal < group.size())
    };
    let claims = cluster.claims.iter().filter(|claim| owner(cluster, claim) == Owner::This && in_use(claim));
    claims
        .filter_map(|claim| Some((claim.meta.name.as_str(), claim.size(wanted_size(cluster, claim)?))))
        .filter(|(_, size)| matches!(size, Size::TooSmall | Size::Growing | Size::Infeasible))
        .collect()
}

/// The settings that a claim was last given, and those that the spec wants.
pub(in crate::druid) fn settings<'a>(
    cluster: &'a Observation,
    claim: &Claim,
) -> Option<(ClaimSettings, &'a WantedSettings)> {
    let all = &group_of(cluster, claim).filter(|_| owner(cluster, claim) == Owner::This)?.wanted.claim_settings;
    let by_template = parts(claim).and_then(|(template, ..)| all.get(&ClaimSource::Template(template.into())));
    let spec = by_template.or_else(|| all.get(&ClaimSource::Alone(claim.meta.name.clone())))?;
    // A claim can be older than its StatefulSet, and then lacks some of what that template has.
    let at_creation = || spec.at_creation.as_ref().unwrap_or(&spec.wanted).clone().within(&claim.settings);
    Some((claim.given.clone().unwrap_or_else(at_creation), spec))
}

pub(in crate::druid) fn settings_facts(cluster: &Observation, claim: &Claim) -> claim_settings::Facts {
    let settings = settings(cluster, claim);
    claim_settings::Facts {
        spec: spec(cluster),
        paused: cluster.paused.into(),
        ours: settings.is_some().into(),
        metadata: match &settings {
            Some((old, WantedSettings { wanted, .. }))
                if old.labels != wanted.labels || old.annotations != wanted.annotations =>
            {
                Metadata::Edited
            }
            Some((_, spec)) if spec.at_creation.is_none() && claim.given.is_none() => Metadata::Unrecorded,
            _ => Metadata::Same,
        },
        class: match &settings {
            Some((old, spec)) if old.class != spec.wanted.class && spec.wanted.class.is_some() => Class::Edited,
            Some((old, spec)) if old.class != spec.wanted.class => Class::Removed,
            _ => Class::Same,
        },
        bound: claim.bound.into(),
        class_in_effect: claim.class_in_effect.into(),
        name: claim.meta.name.clone(),
    }
}

/// What the spec asks of claims, and no step will give them.
pub(in crate::druid) fn differences(cluster: &Observation) -> Vec<String> {
    let class = |claim: &Claim| {
        let ((old, spec), name) = (settings(cluster, claim)?, &claim.meta.name);
        let has = claim.settings.class.as_deref().unwrap_or("none");
        match (&spec.wanted.class, &claim.class_trouble) {
            (None, _) if old.class.is_some() && (claim.class_in_effect || !claim.bound) => Some(format!(
                "{name} keeps the volumeAttributesClassName {has}; Kubernetes only lets another replace it."
            )),
            (Some(wanted), _) if wanted != has && !claim.bound => {
                Some(format!("{name} gets the volumeAttributesClassName {wanted} once it is bound."))
            }
            _ if old.class != spec.wanted.class => None,
            (Some(wanted), _) if wanted != has => Some(format!(
                "{name} has the volumeAttributesClassName {has} in place of {wanted}; somebody has changed it, or this Kubernetes lacks the field."
            )),
            (Some(wanted), Some(trouble)) => {
                Some(format!("The change of {name} to the class {wanted} is {trouble}; read the claim's events."))
            }
            _ => None,
        }
    };
    let ours = cluster.claims.iter().filter(|claim| owner(cluster, claim) == Owner::This);
    ours.flat_map(|claim| [wanted_size(cluster, claim).and_then(|size| claim.excess(size)), class(claim)])
        .flatten()
        .collect()
}
