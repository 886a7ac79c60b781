//! `rollbook status -A` and `--all`: a line for each resource of every kind.

use std::process::ExitCode;

use serde_json::{Value, json};

use super::{
    approve,
    cluster::{self, Cluster, Live},
    exit::{Exit, Problem},
    kinds::{Kind, Name},
    output::{self, Format},
    status,
};
use crate::{lifecycle::Phase, runtime::within};

const TITLES: [&str; 8] = ["NAMESPACE", "RESOURCE", "READY", "ROLLOUT", "PHASE", "REASON", "PODS", "NOTE"];

pub(super) async fn run(cluster: &cluster::Args, everywhere: bool, format: Format) -> anyhow::Result<ExitCode> {
    let cluster = cluster.connect().await?;
    let namespace = Some(cluster.namespace.as_str()).filter(|_| !everywhere);
    let lists = futures::future::join_all(Kind::all().iter().map(|kind| list(&cluster, kind, namespace))).await;
    let (mut all, mut exit) = (Vec::new(), Exit::Succeeded);
    for list in lists {
        match list {
            Ok(resources) => all.extend(resources),
            Err(problem) => {
                output::remark(&format!("error: {problem}"));
                exit = problem.exit;
            }
        }
    }
    all.sort_by_cached_key(|(namespace, name, _)| (namespace.clone(), name.to_string()));
    if all.is_empty() && exit == Exit::Succeeded {
        let place = namespace.map_or("any namespace".into(), |namespace| format!("the namespace {namespace}"));
        output::remark(&format!("There is no resource of rollbook's kinds in {place}."));
    }
    output::print(match format {
        Format::Json => {
            all.iter().map(|(namespace, name, live)| status::as_json(name, namespace, live, None)).collect()
        }
        Format::Text if all.is_empty() => String::new(),
        Format::Text => {
            let rows = all.iter().map(|(namespace, name, live)| row(namespace, name, live));
            output::table([TITLES.map(String::from).into()].into_iter().chain(rows))
        }
    })?;
    Ok(exit.into())
}

async fn list(
    cluster: &Cluster,
    kind: &'static Kind,
    namespace: Option<&str>,
) -> Result<Vec<(String, Name, Live)>, Problem> {
    let objects = match cluster.list(&kind.api, namespace, None).await {
        Ok(objects) => objects,
        Err(_) if is_absent(cluster, kind).await => Vec::new(),
        Err(problem) => return Err(problem),
    };
    let entries = objects.into_iter().map(|object| {
        let (namespace, name) = (object.metadata.namespace.clone(), object.metadata.name.clone());
        // The specs of a whole fleet would fill the memory.
        let mut live = Live::from(object);
        live.json["spec"] = Value::Null;
        live.json["metadata"]["managedFields"] = json!([]);
        (namespace.unwrap_or_default(), Name { kind, name: name.unwrap_or_default() }, live)
    });
    Ok(entries.collect())
}

/// Without the right to list a kind, the refusal is the same whether or not its CRD is installed.
async fn is_absent(cluster: &Cluster, kind: &Kind) -> bool {
    let served = async {
        match cluster.client.list_api_group_resources(&kind.api.api_version).await {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(false),
            group => Ok(group?.resources.iter().any(|resource| resource.name == kind.api.plural)),
        }
    };
    matches!(within(String::new(), served).await, Ok(false))
}

fn row(namespace: &str, name: &Name, live: &Live) -> Vec<String> {
    let rollout = live.status.deployment_lifecycle.as_ref().filter(|rollout| rollout.rollout > 0);
    let ready = live.status.conditions.iter().find(|condition| condition.type_ == "Ready");
    let ailing = ready.filter(|ready| ready.status != "True").map(|ready| ready.message.clone());
    let open = rollout.filter(|rollout| rollout.phase != Phase::Succeeded).map(|rollout| rollout.reason.clone());
    let note =
        live.neglect(name).or(approve::awaited(live).map(|it| it.message)).or(open).or(ailing).unwrap_or_default();
    let paused = if live.is_paused() && !note.starts_with("Paused") { "Paused. " } else { "" };
    let cells = [
        ready.map(|ready| ready.status.clone()),
        rollout.map(|it| it.rollout.to_string()),
        rollout.map(|it| it.phase.as_str().into()),
        rollout.map(|it| it.reason_code.clone()),
        rollout.filter(|it| it.total_pods > 0).map(|it| it.progress.clone()),
    ];
    let cells = cells.map(|cell| cell.unwrap_or("-".into()));
    [namespace.into(), name.to_string()].into_iter().chain(cells).chain([format!("{paused}{note}")]).collect()
}
