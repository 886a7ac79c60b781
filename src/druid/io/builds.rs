//! Which build each pod runs.
//!
//! Only `sys.servers` has the build revision, but its rows are hearsay: they outlive their pods, and
//! a new broker may show its own build for an older process. So every pod is also asked for its
//! version, and a row counts only if it agrees.

use futures::{StreamExt, TryStreamExt, stream};

use super::{
    PODS_AT_ONCE,
    access::{Access, Target},
    client::{Failure, Row},
};
use crate::{
    druid::{api::NodeType, snapshot::Snapshot},
    lifecycle::{Build, Builds, PodBuild},
    objects::Pod,
    runtime::Pass,
};

const BROKERS_TRIED: usize = 3;

pub(super) async fn read(pass: &Pass<'_>, snapshot: &Snapshot) -> Builds {
    match ask(pass, snapshot).await {
        Ok(builds) => Builds::Read(builds),
        Err(Failure::Refused(why)) => Builds::Refused(why),
        Err(failure) => Builds::Unavailable(failure.to_string()),
    }
}

async fn ask(pass: &Pass<'_>, snapshot: &Snapshot) -> Result<Vec<PodBuild>, Failure> {
    let access = Access::open(pass, snapshot).await?;
    let rows = servers(&access).await?;
    let calls: Vec<_> = access.targets.iter().map(|target| access.client.version(&target.server)).collect();
    let versions: Vec<_> = stream::iter(calls).buffered(PODS_AT_ONCE).try_collect().await?;
    let pods: Vec<_> = access.targets.iter().map(|target| &*target.pod).collect();
    let entry = |(target, version): (&Target, Option<String>)| PodBuild {
        pod: target.pod.meta.name.clone(),
        image: target.pod.image.clone(),
        expected: target.expected_build.clone(),
        build: build(&target.pod, target.node_type, version, rows.as_deref(), &pods),
    };
    Ok(access.targets.iter().zip(versions).map(entry).collect())
}

/// `None` if no broker can tell builds: there is none, SQL is off, or Druid is 34 or older.
async fn servers(access: &Access) -> Result<Option<Vec<Row>>, Failure> {
    let mut failure = None;
    for broker in access.of_type(NodeType::Broker).take(BROKERS_TRIED) {
        match access.client.servers(broker).await {
            Ok(rows) if rows.first().is_some_and(|row| row.version.is_none()) => {}
            Ok(rows) => return Ok(Some(rows)),
            Err(Failure::NotServed(_)) => {}
            Err(other) => failure = failure.or(Some(other)),
        }
    }
    failure.map_or(Ok(None), Err)
}

fn stated(value: Option<&str>) -> Option<&str> {
    value.map(str::trim).filter(|value| !value.is_empty() && *value != "unknown")
}

fn build(pod: &Pod, node_type: NodeType, own_version: Option<String>, rows: Option<&[Row]>, all: &[&Pod]) -> Build {
    let version = stated(own_version.as_deref());
    let by_itself = Build { revision: None, version: version.map(String::from) };
    let Some(rows) = rows else { return by_itself };

    // A peon shares its middle manager's host, and a coordinator that is also the overlord has two rows.
    let server_type = if node_type == NodeType::MiddleManager { "middle_manager" } else { node_type.as_str() };
    let of_type =
        || rows.iter().filter(|row| row.server_type.as_deref().is_some_and(|it| it.eq_ignore_ascii_case(server_type)));
    let Some(row) = of_type().filter(|row| names(row, pod) && !predates(row, pod)).max_by_key(|row| started(row))
    else {
        // Rows that name no pod may be theirs under a shared `druid.host`. Without any, the pod has
        // yet to announce itself.
        let anonymous = of_type().any(|row| !all.iter().any(|pod| names(row, pod)));
        return if anonymous { by_itself } else { Build::default() };
    };
    let listed = stated(row.version.as_ref().and_then(Option::as_deref));
    let revision = stated(row.build_revision.as_deref()).filter(|_| listed == version);
    Build { revision: revision.map(String::from), ..by_itself }
}

fn names(row: &Row, pod: &Pod) -> bool {
    is_host_of(row.host.as_deref().unwrap_or_default(), pod)
}

/// Whether the host is the pod's address, its name, or a DNS name made from either.
pub(super) fn is_host_of(host: &str, pod: &Pod) -> bool {
    let host = host.trim_matches(['[', ']']);
    let first = host.split('.').next().unwrap_or_default();
    first == pod.meta.name
        || pod.ip.is_some_and(|ip| host.parse() == Ok(ip) || first == ip.to_string().replace(['.', ':'], "-"))
}

fn started(row: &Row) -> Option<jiff::Timestamp> {
    row.start_time.as_deref()?.parse().ok()
}

/// A killed pod's row lingers under the name that its successor takes. Both times are by the node's
/// clock, one of them cut to whole seconds.
fn predates(row: &Row, pod: &Pod) -> bool {
    started(row).zip(pod.running_since).is_some_and(|(row, container)| row.as_second() + 1 < container)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::objects::Meta;

    /// The build of the pod `c-0`, which started at second 100 and calls itself version 37.
    fn seen(rows: Value) -> (Option<String>, Option<String>) {
        let pod = Pod {
            meta: Meta { name: "c-0".into(), ..Meta::default() },
            ip: "10.0.0.7".parse().ok(),
            running_since: Some(100),
            ..Pod::default()
        };
        let rows: Vec<Row> = serde_json::from_value(rows).unwrap();
        let build = build(&pod, NodeType::Coordinator, Some("37".into()), Some(&rows), &[&pod]);
        (build.revision, build.version)
    }

    fn row(host: &str, server_type: &str, version: &str, revision: &str, started: i64) -> Value {
        let started = jiff::Timestamp::from_second(started).unwrap().to_string();
        json!({ "host": host, "server_type": server_type, "version": version, "build_revision": revision, "start_time": started })
    }

    fn known(revision: Option<&str>) -> (Option<String>, Option<String>) {
        (revision.map(String::from), Some("37".into()))
    }

    #[test]
    fn a_row_is_found_under_each_form_of_host() {
        for host in ["10.0.0.7", "c-0", "c-0.c.ns.svc.cluster.local", "10-0-0-7.c.ns.svc.cluster.local"] {
            assert_eq!(seen(json!([row(host, "coordinator", "37", "new", 101)])), known(Some("new")), "{host}");
        }
    }

    #[test]
    fn dead_pods_peons_and_second_roles_do_not_speak_for_a_pod() {
        let others = [
            row("c-0", "coordinator", "37", "old", 50),
            row("c-0", "peon", "37", "old", 120),
            row("c-0", "overlord", "37", "old", 120),
        ];
        assert_eq!(seen(json!(others)), (None, None));
        let [a, b, c] = others;
        assert_eq!(seen(json!([a, row("c-0", "coordinator", "37", "new", 101), b, c])), known(Some("new")));
    }

    #[test]
    fn a_blank_contradicted_or_anonymous_row_leaves_only_the_pods_own_version() {
        for row in [
            row("c-0", "coordinator", "37", " ", 101),
            row("c-0", "coordinator", "38", "the-brokers", 101),
            row("c-01", "coordinator", "37", "anothers", 101),
        ] {
            assert_eq!(seen(json!([row])), known(None), "{row}");
        }
    }
}
