//! The specs of the benchmark's clusters.

use std::path::Path;

use anyhow::{Context, Result};
use kube::api::{ApiResource, GroupVersionKind};
use serde_json::{Value, json};

pub type Spec = (Database, Value);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Database {
    Druid,
    Memgraph,
}

impl Database {
    pub const ALL: [Self; 2] = [Self::Memgraph, Self::Druid];

    pub fn resource(self) -> ApiResource {
        let (group, kind) = match self {
            Self::Druid => ("druid.apache.org", "Druid"),
            Self::Memgraph => ("memgraph.com", "MemgraphCluster"),
        };
        ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1alpha1", kind))
    }

    /// Enough pods for every kind of gate. Each `release` has another image.
    pub fn with_gates(self, release: u32) -> Value {
        match self {
            Self::Druid => druid(release, &["historical", "broker", "coordinator"]),
            Self::Memgraph => memgraph(release, 2),
        }
    }
}

fn memgraph(release: u32, instances: u32) -> Value {
    let tag = format!("3.13.{release}");
    json!({ "dataInstances": instances, "image": { "tag": tag }, "expectedBuildRevision": tag, "readinessProbe": { "periodSeconds": 1 } })
}

fn druid(release: u32, node_types: &[&str]) -> Value {
    let tag = format!("37.0.{release}");
    // The default probes would wait up to three minutes.
    let probe = json!({ "httpGet": { "path": "/status/health" }, "periodSeconds": 1, "failureThreshold": 600 });
    let group = |node_type: &&str| {
        let node = json!({ "nodeType": node_type, "replicas": 1, "druid.port": 8088, "runtime.properties": "", "nodeConfigMountPath": format!("/opt/druid/conf/druid/cluster/{node_type}") });
        (format!("{node_type}s"), node)
    };
    json!({
        "image": format!("apache/druid:{tag}"),
        "expectedBuildRevision": rollbook_sandbox::druid_build_revision(&tag),
        "common.runtime.properties": "druid.zk.service.host=zookeeper\n",
        "startUpProbe": probe,
        "readinessProbe": probe,
        "services": [{ "spec": { "clusterIP": "None" } }],
        "nodes": node_types.iter().map(group).collect::<Value>(),
    })
}

/// The least that the API accepts and whose build can be verified.
pub fn smallest() -> Vec<Spec> {
    vec![(Database::Memgraph, memgraph(0, 1)), (Database::Druid, druid(0, &["broker"]))]
}

fn spec_of(manifest: &str) -> Result<Value> {
    Ok(serde_saphyr::from_str::<Value>(manifest)?["spec"].take())
}

pub fn ordinary(folder: &Path) -> Result<Vec<Spec>> {
    let read = |(database, file): (Database, &str)| {
        let text = std::fs::read_to_string(folder.join(file));
        Ok((database, spec_of(&text.with_context(|| format!("cannot read {file} in {}", folder.display()))?)?))
    };
    let files = [(Database::Memgraph, "memgraph/minimal-cluster.yaml"), (Database::Druid, "druid/tiny-cluster.yaml")];
    files.into_iter().map(read).collect()
}

pub fn gated() -> Result<Spec> {
    Ok((Database::Druid, spec_of(include_str!("../../examples/druid-ha.yaml"))?))
}

/// The same as the Go operator takes it: with a storage class and the probes' ports, and without `rollout` or a preStop hook that sleeps.
pub fn large() -> Result<Spec> {
    let (database, mut spec) = gated()?;
    spec.as_object_mut().and_then(|spec| spec.remove("rollout"));
    spec["nodes"]["historicals"]["volumeClaimTemplates"][0]["spec"]["storageClassName"] = json!("standard");
    let shared = spec.clone();
    for node in spec["nodes"].as_object_mut().into_iter().flat_map(|nodes| nodes.values_mut()) {
        node.as_object_mut().and_then(|node| node.remove("lifecycle"));
        for probe in ["startUpProbe", "readinessProbe"] {
            node[probe] = node.get(probe).unwrap_or(&shared[probe]).clone();
            node[probe]["httpGet"]["port"] = node["druid.port"].clone();
        }
    }
    Ok((database, spec))
}
