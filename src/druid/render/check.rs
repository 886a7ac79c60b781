//! Mistakes in a spec that the CRD's schema cannot catch.

use std::collections::HashSet;

use kube::ResourceExt;

use super::{Group, requested_size};
use crate::{
    druid::api::{Druid, given},
    objects::{Kind, bytes},
};

const NAME_RULE: &str = "use lower-case letters, digits, `-` and `.`";
const NAME_LENGTH: usize = 253;
const LABEL_LENGTH: usize = 63;
/// Its pods get a label that is up to eleven characters longer than its name.
const STATEFUL_SET_LENGTH: usize = LABEL_LENGTH - 11;

/// The first mistake, with the field and the fix.
pub(in crate::druid) fn check(druid: &Druid) -> Result<(), String> {
    let spec = &druid.spec;
    let dependencies =
        [("zookeeper", &spec.zookeeper), ("metadataStore", &spec.metadata_store), ("deepStorage", &spec.deep_storage)];
    for (field, dependency) in dependencies {
        if dependency.as_ref().is_some_and(|it| it.type_ != "default") {
            return Err(format!("spec.{field}.type: the only type is `default`"));
        }
        if dependency.as_ref().is_some_and(|it| it.properties().is_none()) {
            return Err(format!("spec.{field}.spec: write a map whose key `properties` holds the text"));
        }
    }
    if let Some(strategy) = &spec.middle_manager_drain_strategy {
        strategy.drain_timeout().and(strategy.pod_ready_timeout())?;
    }
    let maps = spec.extra_common_config.iter().flatten().enumerate();
    let secrets = spec.auth.iter().map(|auth| ("auth.secretRef", &auth.secret_ref));
    let secrets = secrets.chain(spec.tls.iter().map(|tls| ("tls.caSecretRef", &tls.ca_secret_ref)));
    let references = maps
        .map(|(index, map)| {
            (format!("extraCommonConfig[{index}]"), given(&map.name).unwrap_or_default(), &map.namespace)
        })
        .chain(secrets.map(|(field, secret)| (field.into(), secret.name.as_str(), &secret.namespace)));
    // These become part of a request's path. None is quoted, since it may be a password in the wrong field.
    for (field, name, namespace) in references {
        if !is_object_name(name) {
            return Err(format!("spec.{field}.name: it is not an object's name; {NAME_RULE}"));
        }
        if given(namespace).is_some_and(|it| !is_label(it, LABEL_LENGTH)) {
            return Err(format!("spec.{field}.namespace: it is not a namespace's name; correct or remove it"));
        }
    }
    let (mut services, mut claims) = (HashSet::new(), HashSet::new());
    for group in Group::all(druid) {
        let at = |problem: String| format!("spec.nodes.{}{problem}", group.key);
        check_group(&group).map_err(at)?;
        for name in group.service_names() {
            if !is_label(&name, LABEL_LENGTH) {
                return Err(at(format!(
                    ".services: {name:?} is not a Service name; use up to {LABEL_LENGTH} lower-case letters, digits and `-`"
                )));
            }
            if !services.insert(name.clone()) {
                return Err(at(format!(
                    ".services: two Services are named {name}; give each its own name, with %s for the group"
                )));
            }
        }
        for claim in group.claims() {
            if !is_object_name(&claim.name_any()) {
                return Err(at(format!(
                    ".persistentVolumeClaim: {:?} is not a claim's name; {NAME_RULE}",
                    claim.name_any()
                )));
            }
            if !claims.insert(claim.name_any()) {
                return Err(at(format!(
                    ".persistentVolumeClaim: two claims are named {}; list each once",
                    claim.name_any()
                )));
            }
        }
    }
    Ok(())
}

/// The error continues the group's path.
fn check_group(group: &Group) -> Result<(), String> {
    let longest = if group.kind() == Kind::StatefulSet { STATEFUL_SET_LENGTH } else { LABEL_LENGTH };
    if !is_label(&group.name, longest) {
        return Err(format!(
            ": {:?} cannot name a {:?}; choose a key and a cluster name that make it up to {longest} lower-case letters, digits and `-`",
            group.name,
            group.kind()
        ));
    }
    if group.image().is_empty() {
        return Err(".image: set it, or spec.image".into());
    }
    if !(1..=65535).contains(&group.node.port) {
        return Err(".druid.port: use a port from 1 to 65535".into());
    }
    if group.node.replicas.is_some_and(|count| count < 0) {
        return Err(".replicas: use 0 or more".into());
    }
    for (field, count) in [("maxSurge", group.node.max_surge), ("maxUnavailable", group.node.max_unavailable)] {
        if group.kind() == Kind::Deployment && count.is_some_and(|count| count < 0) {
            return Err(format!(".{field}: use 0 or more"));
        }
    }
    let mut containers = HashSet::from([&group.name]);
    for container in group.appended(|level| &level.additional_container) {
        if !containers.insert(&container.container_name) {
            return Err(format!(
                ".additionalContainer: two containers are named {}; rename one",
                container.container_name
            ));
        }
    }

    if group.kind() == Kind::StatefulSet { check_volumes(group) } else { Ok(()) }
}

fn check_volumes(group: &Group) -> Result<(), String> {
    let mut volumes = HashSet::from(["common-config-volume", "nodetype-config-volume"]);
    volumes.extend(group.appended(|level| &level.volumes).map(|volume| volume.name.as_str()));
    for template in group.claim_templates() {
        let name = given(&template.metadata.name).ok_or(".volumeClaimTemplates: give each a metadata.name")?;
        if requested_size(template).and_then(bytes).is_none() {
            return Err(format!(".volumeClaimTemplates: give {name} a spec.resources.requests.storage such as 10Gi"));
        }
        volumes.insert(name);
    }
    // Kubernetes accepts such a StatefulSet, deletes a pod, and then refuses its successor.
    let sidecars = group.appended(|level| &level.additional_container);
    let mut mounts = group
        .appended(|level| &level.volume_mounts)
        .chain(sidecars.flat_map(|container| container.volume_mounts.iter().flatten()));
    match mounts.find(|mount| !volumes.contains(mount.name.as_str())) {
        Some(mount) => Err(format!(
            ".volumeMounts: no volume or claim template is named {}; add one, or remove the mount",
            mount.name
        )),
        None => Ok(()),
    }
}

fn is_object_name(name: &str) -> bool {
    name.len() <= NAME_LENGTH && name.split('.').all(|part| is_label(part, NAME_LENGTH))
}

fn is_label(name: &str, longest: usize) -> bool {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    (1..=longest).contains(&name.len()) && name.chars().all(allowed) && name.trim_matches('-') == name
}
