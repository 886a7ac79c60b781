//! `rollbook crds`: the resource definitions, as YAML.

use std::process::ExitCode;

use kube::CustomResourceExt;

use crate::{
    druid::Druid,
    ingestion::DruidIngestion,
    memgraph::api::{MemgraphCluster, MemgraphDBCluster},
};

pub(super) fn run() -> anyhow::Result<ExitCode> {
    for crd in [Druid::crd(), DruidIngestion::crd(), MemgraphCluster::crd(), MemgraphDBCluster::crd()] {
        super::output::print(format!("---\n{}", serde_yaml::to_string(&crd)?))?;
    }
    Ok(ExitCode::SUCCESS)
}
