//! The objects that a spec refers to.

use std::collections::HashMap;

use k8s_openapi::api::core::v1::{ConfigMap, Service};
use kube::{Api, ResourceExt};

use crate::{
    druid::{
        api::{Druid, Map, given},
        readings,
        render::Group,
        snapshot::Snapshot,
    },
    objects::Kind,
    runtime::{Pass, Result, within},
};

const CONFIG_MAP_BYTES: usize = 1 << 20;

/// The namespace that a reference means, if the operator may follow it there.
///
/// Otherwise anyone who can create a `Druid` could have the operator copy them any ConfigMap, or
/// send any Secret to a pod of theirs.
pub(super) fn namespace<'a>(pass: &Pass<'a>, field: &str, named: &'a Option<String>) -> Result<&'a str, String> {
    match given(named).unwrap_or(pass.namespace) {
        namespace if namespace == pass.namespace || pass.operator.settings.cross_namespace_references => Ok(namespace),
        other => Err(format!(
            "spec.{field}.namespace: {other} is another namespace; copy the object here, or run the operator with --allow-cross-namespace-references"
        )),
    }
}

pub(super) fn check(pass: &Pass<'_>, druid: &Druid) -> Result<(), String> {
    readings::referenced_namespaces(druid).try_for_each(|(field, named)| namespace(pass, &field, named).map(drop))
}

pub(super) fn config_maps(druid: &Druid) -> Vec<(String, String)> {
    let maps = druid.spec.extra_common_config.iter().flatten();
    let named = maps.filter_map(|map| given(&map.namespace).or(given(&druid.metadata.namespace)).zip(given(&map.name)));
    named.map(|(namespace, name)| (namespace.into(), name.into())).collect()
}

/// The files of `extraCommonConfig`, or which map cannot be read.
pub(super) async fn extra_files(pass: &Pass<'_>, druid: &Druid) -> Result<Map, String> {
    let mut files = Map::new();
    for (index, map) in druid.spec.extra_common_config.iter().flatten().enumerate() {
        let field = format!("extraCommonConfig[{index}]");
        let (namespace, name) = (namespace(pass, &field, &map.namespace)?, given(&map.name).unwrap_or_default());
        let api = Api::<ConfigMap>::namespaced(pass.operator.client.clone(), namespace);
        match within(format!("read the ConfigMap {namespace}/{name}"), api.get_opt(name)).await {
            Ok(Some(map)) => files.extend(map.data.unwrap_or_default()),
            Ok(None) => {
                return Err(format!("spec.{field}: there is no ConfigMap {namespace}/{name}"));
            }
            Err(error) => return Err(format!("spec.{field}: {error}")),
        }
        if files.values().map(String::len).sum::<usize>() > CONFIG_MAP_BYTES {
            return Err(format!("spec.{field}: the files come to more than the 1 MiB that one ConfigMap holds"));
        }
    }
    Ok(files)
}

/// Finds a Service whose `clusterIP` the spec changes, which Kubernetes forbids.
pub(super) async fn fixed_address(
    pass: &Pass<'_>,
    snapshot: &Snapshot,
    known: &mut HashMap<String, String>,
) -> Result<Option<String>> {
    known.retain(|uid, _| snapshot.children.others.iter().any(|meta| meta.uid == *uid));
    for group in Group::all(&snapshot.resource) {
        let companions = snapshot.objects.get(&group.name).map_or(&[][..], |objects| &objects.companions);
        for service in group.services(&Map::new()) {
            let name = service.name_any();
            let wanted = service.spec.as_ref().and_then(|spec| given(&spec.cluster_ip));
            let Some((wanted, live)) = wanted.zip(snapshot.children.find(Kind::Service, &name)) else {
                continue;
            };
            if companions.iter().any(|it| Some(&it.digest) == live.applied.as_ref()) {
                continue;
            }
            if !known.contains_key(&live.uid) {
                let read = within(format!("read the Service {name}"), pass.api::<Service>().get_opt(&name)).await?;
                let address = read.and_then(|service| service.spec?.cluster_ip).filter(|it| !it.is_empty());
                known.extend(address.map(|address| (live.uid.clone(), address)));
            }
            if let Some(address) = known.get(&live.uid).filter(|address| *address != wanted) {
                return Ok(Some(format!(
                    "spec.nodes.{}.services: the clusterIP of {name} is fixed as {address}; restore it, or give the Service a new name",
                    group.key
                )));
            }
        }
    }
    Ok(None)
}
