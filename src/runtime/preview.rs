//! What a database supplies to the command line, which may read Kubernetes but cannot dial a pod.

use std::collections::BTreeMap;

use futures::{FutureExt, future::try_join_all};
use k8s_openapi::api::{
    apps::v1::{ControllerRevision, Deployment, StatefulSet},
    core::v1::{ConfigMap, PersistentVolumeClaim, Pod},
};
use kube::{Api, Client, api::ListParams, core::PartialObjectMeta};
use serde::Serialize;

use super::{
    Children, Database, Kind, Result,
    children::{Child, Meta, Project},
    watch::Watched,
    within,
};
use crate::{lifecycle::Evidence, rules::Verdict};

/// The files of the ConfigMaps that a spec refers to, by name.
pub(crate) type Files = BTreeMap<String, String>;

pub(crate) trait Preview: Database {
    /// The member facts that `rollbook status` shows.
    const COLUMNS: &'static [&'static str];

    /// The namespace and name of each ConfigMap whose files restart pods. Later ones overwrite earlier ones.
    fn config_maps(_resource: &Self::Resource) -> Vec<(String, String)> {
        Vec::new()
    }

    /// What [`Evidence::inputs`] would be with these files.
    fn inputs(_resource: Self::Resource, _files: Files) -> Option<String> {
        None
    }

    /// Runs the tables step by step, on the assumption that each step works. Pure.
    fn forecast(situation: Situation<Self::Resource>) -> Forecast;
}

pub(crate) struct Situation<R> {
    /// The resource as an apply would leave it, with the live status.
    pub wanted: R,
    /// `None` if there is none yet, or it cannot be decoded.
    pub live: Option<R>,
    pub surroundings: Surroundings,
    /// Or which ConfigMap is missing.
    pub files: Result<Files, String>,
}

#[derive(Default)]
pub(crate) struct Surroundings {
    pub children: Children,
    /// The StatefulSets' revisions. Each keeps the digest of the manifest that began it.
    pub revisions: Vec<Meta>,
}

#[derive(Default)]
pub(crate) struct Forecast {
    /// The part that the spec alone gives.
    pub evidence: Evidence,
    pub steps: Vec<Foreseen>,
    /// Where the tables would stop if nothing else changed. It precedes the steps without a rule.
    pub obstacle: Option<Verdict>,
    pub notes: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Foreseen {
    /// An outcome of the tables, such as `restart`.
    pub action: &'static str,
    /// `None` behind an obstacle, where only the order is known.
    pub rule: Option<&'static str>,
    pub message: String,
    /// The pods that it restarts, in order.
    pub restarts: Vec<String>,
    /// Another instance has to become MAIN.
    pub failover: bool,
}

impl From<&Verdict> for Foreseen {
    fn from(verdict: &Verdict) -> Self {
        Self { action: verdict.outcome, rule: Some(verdict.rule), message: verdict.message.clone(), ..Self::default() }
    }
}

impl Surroundings {
    /// Leaves out the kinds that no restart depends on.
    pub(crate) async fn read(client: &Client, namespace: &str, selector: &str) -> Result<Self> {
        let scope = (client, namespace, &ListParams::default().labels(selector));
        let lists = [
            list::<Pod>(scope, Kind::Pod).boxed(),
            list::<StatefulSet>(scope, Kind::StatefulSet).boxed(),
            list::<Deployment>(scope, Kind::Deployment).boxed(),
            list::<PersistentVolumeClaim>(scope, Kind::PersistentVolumeClaim).boxed(),
            list::<PartialObjectMeta<ConfigMap>>(scope, Kind::ConfigMap).boxed(),
        ];
        let (children, revisions) = futures::try_join!(
            try_join_all(lists),
            list::<PartialObjectMeta<ControllerRevision>>(scope, Kind::StatefulSet)
        )?;
        Ok(Self {
            children: Children::new(children.concat()),
            revisions: revisions.iter().map(Child::meta).cloned().collect(),
        })
    }
}

async fn list<K: Watched + Project>(
    (client, namespace, params): (&Client, &str, &ListParams),
    kind: Kind,
) -> Result<Vec<Child>> {
    let api = Api::<K>::namespaced(client.clone(), namespace);
    let objects = within(format!("list {}", K::plural(&())), api.list(params)).await?;
    Ok(objects.into_iter().map(|it| it.project(kind)).collect())
}
