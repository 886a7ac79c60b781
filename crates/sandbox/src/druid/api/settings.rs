//! Each datasource's retention rules and compaction, on the leading coordinator. Nothing is ever compacted.

use http::Response;
use serde_json::{Value, json};

use super::Call;
use crate::druid::coordinator::Replicants;
use crate::druid::http::{error, reply};
use crate::druid::model::Cluster;

pub(super) fn answer(cluster: &mut Cluster, call: &Call, path: &[&str]) -> Response<String> {
    let refuse = |why: &str| reply(400, json!({"error": why}));
    match (call.method, path, &call.posted) {
        ("GET", ["rules", datasource], _) => reply(200, json!(cluster.rules.get(*datasource).unwrap_or(&Vec::new()))),
        ("POST", ["rules", datasource], Some(Value::Array(rules))) => {
            let Some(rules) = rules.iter().map(rule).collect::<Option<Vec<_>>>() else {
                return refuse("Could not resolve the type id of a rule");
            };
            match rules.first().and_then(replicants) {
                Some(replicants) => cluster.coordinator.rules.insert((*datasource).into(), replicants),
                None => cluster.coordinator.rules.remove(*datasource),
            };
            cluster.rules.insert((*datasource).into(), rules);
            reply(200, "")
        }
        ("POST", ["rules", _], _) => refuse("The rules have to be a list"),
        ("POST", ["config", "compaction"], Some(config)) => match config["dataSource"].as_str() {
            _ if config["engine"] == "msq" => refuse("The MSQ engine is supported only with compaction supervisors"),
            Some(datasource) => {
                cluster.compaction.insert(datasource.into(), compaction(config));
                reply(200, "")
            }
            None => refuse("The configuration lacks its dataSource"),
        },
        ("GET", ["config", "compaction", datasource], _) => {
            cluster.compaction.get(*datasource).map_or_else(|| error(404), |config| reply(200, config))
        }
        ("DELETE", ["config", "compaction", datasource], _) => {
            cluster.compaction.remove(*datasource).map_or_else(|| error(404), |_| reply(200, ""))
        }
        _ => error(404),
    }
}

/// With Druid's defaults.
fn rule(given: &Value) -> Option<Value> {
    let (mut rule, type_) = (given.as_object()?.clone(), given["type"].as_str()?);
    let span = ["load", "drop", "broadcast"].iter().find_map(|action| type_.strip_prefix(action))?;
    if type_.starts_with("load") {
        rule.entry("tieredReplicants").or_insert(json!({"_default_tier": 2}));
        rule.entry("useDefaultTierForNull").or_insert(json!(true));
    }
    if span == "ByPeriod" {
        rule.entry("includeFuture").or_insert(json!(true));
    }
    (["Forever", "ByPeriod", "ByInterval"].contains(&span) || type_ == "dropBeforeByPeriod").then(|| rule.into())
}

/// The stand-in's segments have no time, so only a first rule that holds for ever has an effect.
fn replicants(rule: &Value) -> Option<Replicants> {
    match rule["type"].as_str()? {
        "loadForever" => serde_json::from_value(rule["tieredReplicants"].clone()).ok(),
        "dropForever" => Some(Replicants::new()),
        _ => None,
    }
}

/// Druid fills in its defaults, and drops the fields that it does not know.
fn compaction(given: &Value) -> Value {
    let mut config = json!({
        "dataSource": null, "taskPriority": 25, "inputSegmentSizeBytes": 100_000_000_000_000_u64, "maxRowsPerSegment": null,
        "skipOffsetFromLatest": "P1D", "tuningConfig": null, "granularitySpec": null, "dimensionsSpec": null,
        "metricsSpec": null, "transformSpec": null, "ioConfig": null, "engine": null, "taskContext": null,
    });
    for (key, value) in config.as_object_mut().into_iter().flatten().filter(|(key, _)| !given[key].is_null()) {
        value.clone_from(&given[key]);
    }
    config
}
