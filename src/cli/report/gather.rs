//! Reads what a report is made of. A read that fails is noted, and the rest goes on.

use futures::{AsyncReadExt, StreamExt, stream};
use k8s_openapi::api::{
    apps::v1::ReplicaSet,
    core::v1::{Event, Pod},
};
use kube::{
    Api,
    api::{ApiResource, LogParams},
};
use serde_json::{Value, json};

use crate::{
    cli::{
        cluster::{Cluster, Live},
        subject::Subject,
    },
    objects::Kind,
    runtime::within,
};

const OPERATOR: &str = "app.kubernetes.io/name=rollbook";
const LOG_LINES: i64 = 2000;
/// The operator's log tells of every cluster.
const OPERATOR_LOG_LINES: i64 = 20_000;
const LOG_BYTES: i64 = 8 << 20;
const LOGS_AT_ONCE: usize = 4;

/// As the cluster has it, secrets and all.
#[derive(Default)]
pub(super) struct Gathered {
    /// By the name of their file.
    pub objects: Vec<(String, Vec<Value>)>,
    pub events: Option<Vec<Value>>,
    pub logs: Vec<(String, String)>,
    pub kubernetes: Option<String>,
    pub unread: Vec<String>,
}

pub(super) async fn gather(subject: &Subject, live: &Live, operator_namespace: &str, logs: bool) -> Gathered {
    let (cluster, name, mut all) = (&subject.cluster, &subject.name, Gathered::default());
    let (here, selector) = (cluster.namespace.as_str(), format!("{}{}", name.kind.selector, name.name));
    let list = async |kind: &ApiResource, namespace: &str, labels: Option<&str>| {
        let objects = cluster.list(kind, Some(namespace), labels).await?;
        Ok::<Vec<Value>, crate::cli::exit::Problem>(objects.iter().map(|object| json!(object)).collect())
    };
    let mut kinds: Vec<_> = name.kind.children.iter().map(|kind| kind.resource()).collect();
    kinds.extend(name.kind.children.contains(&Kind::Deployment).then(|| ApiResource::erase::<ReplicaSet>(&())));
    for kind in kinds {
        let objects = all.note(list(&kind, here, Some(&selector)).await).filter(|objects| !objects.is_empty());
        all.objects.extend(objects.map(|objects| (format!("objects/{}", kind.plural), objects)));
    }

    let events = all.note(list(&ApiResource::erase::<Event>(&()), here, None).await);
    all.events = events.map(|mut events| {
        let objects = all.objects.iter().flat_map(|(_, objects)| objects);
        events.retain(|event| {
            event["involvedObject"]["uid"] == live.uid || objects.clone().any(|it| is_about(event, it))
        });
        let time = |event: &Value| {
            [&event["lastTimestamp"], &event["eventTime"]].iter().find_map(|it| it.as_str().map(String::from))
        };
        events.sort_by_cached_key(time);
        events
    });
    let version = within("read the version of Kubernetes".into(), cluster.client.apiserver_version()).await;
    all.kubernetes = all.note(version).map(|version| version.git_version);

    let operators = list(&Kind::Pod.resource(), operator_namespace, Some(OPERATOR)).await.map_err(|it| it.to_string());
    let operators = operators.and_then(|pods| match pods.is_empty() {
        true => Err(format!("the namespace {operator_namespace} has none; name another with --operator-namespace")),
        false => Ok(pods),
    });
    let operators = all.note(operators.map_err(|why| format!("the operator's pods: {why}"))).unwrap_or_default();
    if logs {
        let pods = all.objects.iter().filter(|(file, _)| file == "objects/pods").flat_map(|(_, pods)| pods);
        let of_cluster = read_logs(cluster, here, &pods.cloned().collect::<Vec<_>>(), LOG_LINES).await;
        let of_operator = read_logs(cluster, operator_namespace, &operators, OPERATOR_LOG_LINES).await;
        let of_operator = of_operator
            .into_iter()
            .map(|(file, log)| (format!("operator/{file}"), log.map(|log| lines_about(&log, here, &name.name))));
        for (file, log) in of_cluster.into_iter().chain(of_operator) {
            let log = all.note(log);
            all.logs.extend(log.map(|log| (file, log)));
        }
    }
    all.objects.extend((!operators.is_empty()).then(|| ("operator".into(), operators)));
    all
}

impl Gathered {
    fn note<T>(&mut self, read: Result<T, impl ToString>) -> Option<T> {
        read.map_err(|why| self.unread.push(why.to_string())).ok()
    }
}

/// By name, so that the events of a pod that has been replaced or removed count too.
fn is_about(event: &Value, object: &Value) -> bool {
    let (subject, name) = (event["involvedObject"]["name"].as_str().unwrap_or_default(), &object["metadata"]["name"]);
    let is_workload = object["spec"]["template"].is_object() && event["involvedObject"]["kind"] == "Pod";
    name == subject || is_workload && subject.rsplit_once('-').is_some_and(|(workload, _)| name == workload)
}

/// The operator's lines about this cluster and about itself, in either format of its log.
pub(super) fn lines_about(log: &str, namespace: &str, name: &str) -> String {
    let has = |line: &str, field: &str, value: &str| {
        [format!("{field}=\"{value}\""), format!("\"{field}\":\"{value}\"")].iter().any(|it| line.contains(it))
    };
    let is_ours = |line: &&str| {
        has(line, "namespace", namespace) && (has(line, "name", name) || has(line, "cluster", name))
            || !["namespace=", "\"namespace\":"].iter().any(|it| line.contains(it))
    };
    log.split_inclusive('\n').filter(is_ours).collect()
}

async fn read_logs(
    cluster: &Cluster,
    namespace: &str,
    pods: &[Value],
    lines: i64,
) -> Vec<(String, Result<String, String>)> {
    let api = &Api::<Pod>::namespaced(cluster.client.clone(), namespace);
    let mut runs = Vec::new();
    for pod in pods {
        let statuses = ["initContainerStatuses", "containerStatuses"].map(|field| pod["status"][field].as_array());
        for status in statuses.into_iter().flatten().flatten() {
            let (Some(pod), Some(container)) = (pod["metadata"]["name"].as_str(), status["name"].as_str()) else {
                continue;
            };
            runs.push((pod, container, false));
            runs.extend(status["restartCount"].as_i64().filter(|count| *count > 0).map(|_| (pod, container, true)));
        }
    }
    let read = async |(pod, container, previous): (&str, &str, bool)| {
        let params = LogParams {
            container: Some(container.into()),
            previous,
            tail_lines: Some(lines),
            limit_bytes: Some(LOG_BYTES),
            timestamps: true,
            ..LogParams::default()
        };
        let file = format!("{pod}/{container}{}", if previous { ".previous" } else { "" });
        // A log need not be UTF-8, and one that breaks off is still worth having.
        let bytes = async {
            let mut bytes = Vec::new();
            let broken = std::pin::pin!(api.log_stream(pod, &params).await?).read_to_end(&mut bytes).await.is_err();
            Ok((bytes, broken))
        };
        let log = within(format!("read the log {file}"), bytes).await.map_err(|error| error.to_string());
        let text = |(bytes, broken): (Vec<u8>, bool)| {
            let text = String::from_utf8_lossy(&bytes);
            // A line that is cut short may end in half a password, which nothing would recognise.
            let cut = broken || bytes.len() as i64 >= LOG_BYTES;
            if cut { format!("{}\n(cut short)\n", text.rsplit_once('\n').unwrap_or_default().0) } else { text.into() }
        };
        (file, log.map(text))
    };
    stream::iter(runs).map(read).buffered(LOGS_AT_ONCE).collect().await
}
