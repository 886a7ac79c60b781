//! `/druid/coordinator/v1/`, on the leader.

use http::Response;
use serde_json::json;

use super::Call;
use crate::druid::config::Config;
use crate::druid::coordinator::LoadStatus;
use crate::druid::http::{error, reply};
use crate::druid::model::{Clock, Cluster};
use crate::druid::segments::SEGMENT_BYTES;

pub(super) fn answer(cluster: &mut Cluster, call: &Call, path: &[&str], clock: Clock) -> Response<String> {
    let (term, before_any_run) = (cluster.coordinator.term.as_ref(), LoadStatus::default());
    let status = term.map_or(&before_any_run, |term| &term.status);
    let asks = |parameter| call.parameters.contains(&parameter);
    let mut historicals = cluster.historicals().map(|server| &*server.config);
    let summary = |server: &Config| {
        let size = cluster.segments.counts(server, clock.now).0 * SEGMENT_BYTES;
        json!({"host": server.server(), "tier": server.tier, "type": "historical", "currSize": size, "maxSize": server.max_size})
    };
    let body = match (path, &call.posted) {
        (["loadstatus"], None) if asks("simple") => json!(status.unavailable),
        (["loadstatus"], None) if asks("full") && asks("computeUsingClusterView") => json!(status.loadable),
        (["loadstatus"], None) if asks("full") => json!(status.missing),
        (["loadstatus"], None) => json!(cluster.percent_loaded(clock)),
        (["loadqueue"], None) if asks("simple") => {
            let queue =
                |server| json!({"segmentsToLoad": cluster.segments.counts(server, clock.now).1, "segmentsToDrop": 0});
            historicals.map(|server| (server.server(), queue(server))).collect()
        }
        (["servers"], None) if asks("simple") => historicals.map(summary).collect(),
        (["servers", name], None) if asks("simple") => match historicals.find(|server| server.server() == *name) {
            Some(server) => summary(server),
            None => return reply(404, ""),
        },
        (["duties"], None) if call.server.major() >= 33 => {
            let time = term.and_then(|term| term.last_run).map(|time| format!("{time:.3}"));
            json!({"dutyGroups": [{"name": "HistoricalManagementDuties", "lastRunStart": time, "lastRunEnd": time}]})
        }
        (["rules", _] | ["config", "compaction", ..], _) => {
            drop(historicals);
            return super::settings::answer(cluster, call, path);
        }
        _ => return error(404),
    };
    reply(200, body)
}
