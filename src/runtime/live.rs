//! Reads a cluster's children from the API server.

use std::sync::Arc;

use futures::{FutureExt, TryFutureExt, future::BoxFuture};
use k8s_openapi::api::{apps::v1::ControllerRevision, core::v1::Pod};
use kube::{
    Api, Client,
    api::{DynamicObject, ListParams, TypeMeta},
    core::PartialObjectMeta,
};
use serde_json::{Value, json};

use super::{Database, Error, Pass, Result, cache::for_kind, watch::Watched, within};
use crate::{
    objects::{self, Child, Children, Kind, Project},
    pass::{forecast::Surroundings, rehearsal::Objects},
};

/// Reads `kinds` from the API server. The others come from `cached`, which has no pod, workload or claim of theirs.
pub(crate) async fn children<D: Database>(pass: &Pass<'_>, kinds: &[Kind], cached: &Children) -> Result<Children> {
    let listed = confirmed::<D>((&pass.operator.client, pass.namespace, pass.name), kinds).await?;
    let others = cached.others.iter().filter(|meta| !kinds.contains(&meta.kind));
    Ok(Children::new(listed.into_iter().chain(others.cloned().map(Child::Other)).collect()))
}

/// What `rollbook plan` needs of a cluster's objects.
pub(crate) fn surroundings<D: Database>(scope: Scope<'_>) -> BoxFuture<'_, Result<Surroundings>> {
    let revisions = list::<D, PartialObjectMeta<ControllerRevision>>(scope, Kind::StatefulSet);
    let both =
        futures::future::try_join(confirmed::<D>(scope, D::CONFIRMED), revisions).map_ok(|(children, revisions)| {
            Surroundings {
                children: Children::new(children),
                revisions: revisions.iter().map(Child::meta).cloned().collect(),
            }
        });
    both.boxed()
}

/// Every child, whole, for `rollbook plan --takeover`.
pub(crate) fn whole<D: Database>(scope: Scope<'_>) -> BoxFuture<'_, Result<(Children, Objects)>> {
    let list = move |&kind: &Kind| async move {
        Result::Ok(Vec::from_iter(untyped::<D>(scope, kind).await?.map(|object| (kind, object))))
    };
    let lists = futures::future::try_join_all(D::CONFIRMED.iter().chain(D::CACHED).map(list).collect::<Vec<_>>());
    let project = |(kind, object): &(Kind, Value)| for_kind!(*kind, decode::<D, _>)(*kind, object);
    lists
        .map_ok(|all| all.concat())
        .map_ok(move |all| (Children::new(all.iter().filter_map(project).collect()), Objects(all)))
        .boxed()
}

#[expect(clippy::extra_unused_type_parameters, reason = "`for_kind` names a database")]
fn decode<D, K: Watched + Project>(kind: Kind, object: &Value) -> Option<Child> {
    Some(objects::decode::<K>(object).ok()?.project(kind))
}

fn selector<D: Database>(name: &str) -> ListParams {
    ListParams::default().labels(&format!("{},{}={name}", D::SELECTOR, D::CLUSTER_LABEL))
}

/// What shows whether a status is stale.
pub(crate) fn pods<D: Database>(scope: Scope<'_>) -> BoxFuture<'_, Result<Children>> {
    list::<D, Pod>(scope, Kind::Pod).map_ok(Children::new).boxed()
}

/// A client, a namespace and a cluster's name.
type Scope<'a> = (&'a Client, &'a str, &'a str);

async fn confirmed<D: Database>(scope: Scope<'_>, kinds: &[Kind]) -> Result<Vec<Child>> {
    let lists = kinds.iter().map(|&kind| match kind {
        Kind::StatefulSet | Kind::Deployment => workloads::<D>(scope, kind).boxed(),
        _ => for_kind!(kind, list::<D, _>)(scope, kind),
    });
    Ok(futures::future::try_join_all(lists.collect::<Vec<_>>()).await?.concat())
}

/// Keeps each object whole too, so that a step need not read it again before it writes it.
async fn workloads<D: Database>(scope: Scope<'_>, kind: Kind) -> Result<Vec<Child>> {
    let keep = |object: Value| {
        let Child::Workload(mut workload) = for_kind!(kind, decode::<D, _>)(kind, &object)? else { return None };
        Arc::make_mut(&mut workload).whole = Some(object.to_string());
        Some(Child::Workload(workload))
    };
    let kept = untyped::<D>(scope, kind).await?.map(keep).collect::<Option<_>>();
    kept.ok_or_else(|| Error::Outdated(format!("list {}", kind.resource().plural)))
}

async fn untyped<D: Database>(scope: Scope<'_>, kind: Kind) -> Result<impl Iterator<Item = Value>> {
    let ((client, namespace, name), resource) = (scope, kind.resource());
    let api = Api::<DynamicObject>::namespaced_with(client.clone(), namespace, &resource);
    let listed = within(format!("list {}", resource.plural), api.list(&selector::<D>(name))).await?;
    // The items of a list do not say what they are.
    let types = Some(TypeMeta { api_version: resource.api_version, kind: resource.kind });
    Ok(listed.into_iter().map(move |object| json!(DynamicObject { types: types.clone(), ..object })))
}

fn list<D: Database, K: Watched + Project>(scope: Scope<'_>, kind: Kind) -> BoxFuture<'_, Result<Vec<Child>>> {
    let (client, namespace, name) = scope;
    async move {
        let api = Api::<K>::namespaced(client.clone(), namespace);
        let objects = within(format!("list {}", K::plural(&())), api.list(&selector::<D>(name))).await?;
        Ok(objects.into_iter().map(|object| object.project(kind)).collect())
    }
    .boxed()
}
