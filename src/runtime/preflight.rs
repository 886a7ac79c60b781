//! Finds a wrong kubeconfig, a missing permission or a missing CRD before any watch starts. A watch
//! would only retry, and fill the log with the same failure.

use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use http::StatusCode;
use kube::core::{ApiResource, DynamicObject, Resource};
use serde_json::Value;

use super::{Database, Operator};
use crate::objects::compare::items;

const DEADLINE: Duration = Duration::from_secs(10);
const CONCURRENT_CHECKS: usize = 8;
/// Each of this operator's CRDs has it, and no Go operator's. Building a CRD to compare more would cost megabytes.
const OWN_COLUMN: &str = "Phase";

/// What the operator must be able to watch for one database.
#[derive(Clone)]
pub(crate) struct Needs {
    pub database: &'static str,
    pub resource: ApiResource,
    children: Vec<ApiResource>,
}

impl Needs {
    pub(crate) fn of<D: Database>() -> Self {
        Self {
            database: D::NAME,
            resource: ApiResource::erase::<D::Resource>(&()),
            children: D::CONFIRMED.iter().chain(D::CACHED).map(|kind| kind.resource()).collect(),
        }
    }

    pub(crate) fn watches(&self, plural: &str) -> bool {
        self.resource.plural == plural || self.children.iter().any(|child| child.plural == plural)
    }

    /// Whether the CRD is installed. An error means that the operator cannot work at all.
    pub(crate) async fn installed(&self, operator: &Operator) -> anyhow::Result<bool> {
        let mut answer = Ok(false);
        for namespace in operator.settings.scopes() {
            answer = served(operator, "list", &self.resource, namespace).await;
            if answer.is_ok() {
                break;
            }
        }
        answer
    }

    /// Fails while the installed CRD is a Go operator's, which has no room for this operator's status. Reading a CRD
    /// needs a right that the operator lacks, but any list shows its printer columns.
    pub(crate) async fn check_definition(&self, operator: &Operator) -> anyhow::Result<()> {
        for namespace in operator.settings.scopes() {
            let uri =
                format!("{}?labelSelector=rollbook.io%2Fnothing", DynamicObject::url_path(&self.resource, namespace));
            let request = http::Request::get(uri).header("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io");
            let call = tokio::time::timeout(DEADLINE, operator.client.request::<Value>(request.body(Vec::new())?));
            let Ok(Ok(table)) = call.await else { continue };
            ensure!(
                items(&table["columnDefinitions"]).any(|column| column["name"] == OWN_COLUMN),
                "its CRD is another operator's; replace it with the one that `rollbook crds` prints"
            );
            return Ok(());
        }
        bail!("the API server does not list them yet")
    }

    /// Fails with a missing permission if no watched namespace can be served. One that is gone has
    /// taken its Role with it, and must not stop the operator for the others.
    pub(crate) async fn check(&self, operator: &Operator) -> anyhow::Result<()> {
        let (scopes, mut errors) = (operator.settings.scopes(), Vec::new());
        for &namespace in &scopes {
            let resources = [&self.resource].into_iter().chain(&self.children);
            let checks = resources.flat_map(|it| ["list", "watch"].map(|verb| served(operator, verb, it, namespace)));
            errors.extend(stream::iter(checks).buffered(CONCURRENT_CHECKS).try_for_each(async |_| Ok(())).await.err());
        }
        if errors.len() == scopes.len() {
            return Err(errors.swap_remove(0));
        }
        errors.iter().for_each(|error| tracing::warn!(database = self.database, "{error:#}"));
        Ok(())
    }
}

/// Sends the request itself rather than an access review, with a selector that matches nothing.
async fn served(
    operator: &Operator,
    verb: &str,
    resource: &ApiResource,
    namespace: Option<&str>,
) -> anyhow::Result<bool> {
    let path = DynamicObject::url_path(resource, namespace);
    let watch = verb == "watch";
    let uri = format!("{path}?labelSelector=rollbook.io%2Fnothing&resourceVersion=0&watch={watch}&timeoutSeconds=1");
    let request = http::Request::get(uri).body(Vec::new().into())?;
    let response = tokio::time::timeout(DEADLINE, operator.client.send(request))
        .await
        .map_err(|_| anyhow!("no answer within {DEADLINE:?}"))
        .and_then(|sent| sent.map_err(|error| anyhow!("{}", anyhow!(error).root_cause())))
        .context("cannot reach the API server")?;
    match response.status() {
        // A new CRD answers 429 until its watch cache is up.
        StatusCode::OK | StatusCode::TOO_MANY_REQUESTS => Ok(true),
        StatusCode::NOT_FOUND => Ok(false),
        StatusCode::UNAUTHORIZED => bail!("the API server refused the credentials"),
        StatusCode::FORBIDDEN => {
            let group = if resource.group.is_empty() { String::new() } else { format!(".{}", resource.group) };
            let (scope, or) = match namespace {
                Some(namespace) => (format!("namespace {namespace}"), ""),
                None => ("all namespaces".into(), ", or name namespaces with --watch-namespace"),
            };
            bail!("no permission to {verb} {}{group} in {scope}; grant it{or}", resource.plural)
        }
        status => bail!("the API server answered {status}"),
    }
}
