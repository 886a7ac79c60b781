//! The configuration files, and the hash by which a change in them restarts pods.

use base64::{Engine, engine::general_purpose::STANDARD};
use k8s_openapi::{api::core::v1::ConfigMap, apimachinery::pkg::apis::meta::v1::ObjectMeta};
use kube::ResourceExt;
use serde_json::json;
use sha1::{Digest, Sha1};

use super::Group;
use crate::{
    druid::api::{Druid, DruidSpec, Map, given},
    objects::fields::GO_DRUID_HASH,
};

pub(in crate::druid) fn common_name(druid: &Druid) -> String {
    format!("{}-druid-common-config", druid.name_any())
}

/// The common files that the spec itself holds.
pub(in crate::druid) fn common_files(spec: &DruidSpec) -> Map {
    let mut properties = spec.common_properties.clone();
    for dependency in [&spec.zookeeper, &spec.metadata_store, &spec.deep_storage].into_iter().flatten() {
        properties.extend(["\n", dependency.properties().unwrap_or_default(), "\n"]);
    }
    files([
        ("common.runtime.properties", Some(&properties)),
        ("metricDimensions.json", given(&spec.metric_dimensions)),
        ("hdfs-site.xml", given(&spec.hdfs_site)),
        ("core-site.xml", given(&spec.core_site)),
    ])
}

pub(super) fn group_files(group: &Group) -> Map {
    let properties = format!("druid.port={}\n{}", group.node.port, group.node.properties);
    let jvm = [group.text(|level| &level.jvm_options), given(&group.node.extra_jvm_options)];
    files([
        ("runtime.properties", Some(&properties)),
        ("jvm.config", Some(&jvm.map(Option::unwrap_or_default).join("\n"))),
        ("log4j2.xml", group.text(|level| &level.log4j_config)),
    ])
}

fn files<const N: usize>(files: [(&str, Option<&str>); N]) -> Map {
    files.into_iter().filter_map(|(name, text)| Some((name.into(), text?.into()))).collect()
}

pub(super) fn config_map(mut metadata: ObjectMeta, files: Map) -> ConfigMap {
    metadata.annotations = Some(Map::from([(GO_DRUID_HASH.into(), hash(&metadata, &files))]));
    ConfigMap { metadata, data: Some(files), ..ConfigMap::default() }
}

/// The hash of a ConfigMap that was rendered here.
pub(in crate::druid) fn hash_of(config: &ConfigMap) -> &str {
    config.annotations().get(GO_DRUID_HASH).map_or("", String::as_str)
}

/// The SHA-1 of the bytes that Go's `encoding/json` writes for the ConfigMap.
fn hash(meta: &ObjectMeta, files: &Map) -> String {
    let namespace = meta.namespace.as_ref().map(|name| format!(r#""namespace":{},"#, json!(name)));
    let mut text = format!(
        r#"{{"kind":"ConfigMap","apiVersion":"v1","metadata":{{"name":{},{}"creationTimestamp":null,"labels":{}}},"data":{}}}"#,
        json!(meta.name),
        namespace.unwrap_or_default(),
        json!(meta.labels),
        json!(files),
    );
    for escaped in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
        text = text.replace(escaped, &format!("\\u{:04x}", u32::from(escaped)));
    }
    STANDARD.encode(Sha1::digest(text))
}
