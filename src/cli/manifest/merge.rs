//! What an apply would do to a live object, worked out without the right to try it.
//!
//! The hard part is a live field that the file lacks. If an earlier apply set it, this one removes
//! it, and until then the object is not what the file says. If someone else set it, it stays. Where
//! the object does not show which, the field counts as removed: `wait` then waits rather than passes.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::owners::{TOKEN, restart_token_under_helm};

pub(super) use crate::objects::LAST_APPLIED;

/// `live`, with the spec, data and annotations that applying `document` would leave.
pub(super) fn applied(document: &Value, live: Option<&Value>) -> Value {
    let mut applied = live.unwrap_or(document).clone();
    let records = live.map(records).unwrap_or_default();
    for (parent, name) in [("", "spec"), ("", "data"), ("/metadata", "annotations")] {
        let pointer = format!("{parent}/{name}");
        let part = |object: &Value| object.pointer(&pointer).cloned().unwrap_or_default();
        let Some(fields) = applied.pointer_mut(parent).and_then(Value::as_object_mut) else {
            continue;
        };
        let before = fields.remove(name).unwrap_or_default();
        let after = match part(document) {
            Value::Null if before.is_null() => continue,
            Value::Null => Value::Object(Map::new()),
            after => after,
        };
        // Every tool leaves the annotations of others alone.
        let replaces = records.is_empty() && name != "annotations";
        let earlier: Vec<_> = records.iter().map(part).collect();
        let merged = if replaces { after } else { merge(&after, &before, &earlier.iter().collect::<Vec<_>>()) };
        fields.insert(name.into(), merged);
    }
    if let (Some(token), Some(spec)) =
        (live.and_then(restart_token_under_helm), applied.get_mut("spec").and_then(Value::as_object_mut))
    {
        spec.entry(TOKEN[1]).or_insert(token.clone());
    }
    applied
}

/// The fields that earlier applies set, each record in the shape of the object.
fn records(live: &Value) -> Vec<Value> {
    let meta = &live["metadata"];
    // Helm keeps its record elsewhere, so any that is here is stale or partial.
    if meta["annotations"]["meta.helm.sh/release-name"].is_string() {
        return Vec::new();
    }
    let client_side = meta["annotations"][LAST_APPLIED].as_str().and_then(|text| serde_json::from_str(text).ok());
    let entries = meta["managedFields"].as_array().into_iter().flatten();
    let server_side = entries.filter(|entry| entry["operation"] == "Apply").map(|entry| shape(&entry["fieldsV1"]));
    let sets_content = |record: &Value| !record["spec"].is_null() || !record["data"].is_null();
    server_side.chain(client_side).filter(sets_content).collect()
}

/// A field without recorded parts is owned as a whole, and becomes `true`.
fn shape(fields: &Value) -> Value {
    let parts = fields.as_object().into_iter().flatten();
    let parts: Map<_, _> =
        parts.filter_map(|(key, part)| Some((key.strip_prefix("f:")?.into(), shape(part)))).collect();
    if parts.is_empty() { true.into() } else { parts.into() }
}

fn merge(file: &Value, live: &Value, records: &[&Value]) -> Value {
    let owned_whole = records.iter().any(|record| record.is_boolean());
    let (Value::Object(wanted), Value::Object(present), false) = (file, live, owned_whole) else {
        return file.clone();
    };
    let mut merged = present.clone();
    merged.retain(|key, _| records.iter().all(|record| record.get(key).is_none()));
    for (key, value) in wanted {
        let records: Vec<_> = records.iter().map(|record| &record[key]).collect();
        merged.insert(key.clone(), merge(value, &live[key], &records));
    }
    merged.retain(|_, value| !value.is_null());
    merged.into()
}

/// The paths at which two values differ.
pub(super) fn differences(before: &Value, after: &Value, path: &str) -> Vec<String> {
    match (before, after) {
        _ if before == after => Vec::new(),
        (Value::Object(old), Value::Object(new)) => {
            let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
            keys.into_iter().flat_map(|key| differences(&before[key], &after[key], &format!("{path}.{key}"))).collect()
        }
        _ => vec![path.into()],
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// What applying `{a: 1, map: {x: 1}}` changes in a spec that also has `b` and `map.y`.
    fn changes(metadata: Value) -> Vec<String> {
        let live = json!({ "metadata": metadata, "spec": { "a": 1, "b": 2, "map": { "x": 1, "y": 2 } } });
        let after = applied(&json!({ "spec": { "a": 1, "map": { "x": 1 } } }), Some(&live));
        differences(&live["spec"], &after["spec"], "spec")
    }

    fn client_side(spec: Value) -> Value {
        json!({ "annotations": { LAST_APPLIED: json!({ "spec": spec }).to_string() } })
    }

    fn server_side(spec: Value) -> Value {
        json!({ "managedFields": [
            { "operation": "Apply", "fieldsV1": { "f:spec": spec } },
            { "operation": "Update", "fieldsV1": { "f:spec": { "f:b": {} } } },
        ] })
    }

    #[test]
    fn a_field_that_an_earlier_apply_set_is_removed_and_any_other_stays() {
        assert_eq!(changes(client_side(json!({ "a": 1, "b": 2, "map": { "x": 1 } }))), ["spec.b"]);
        assert_eq!(changes(server_side(json!({ "f:map": { "f:x": {}, "f:y": {} } }))), ["spec.map.y"]);
        assert!(changes(server_side(json!({ "f:a": {}, "f:map": { "f:x": {} } }))).is_empty());
    }

    #[test]
    fn an_atomic_map_is_replaced_as_a_whole() {
        assert_eq!(changes(server_side(json!({ "f:map": {} }))), ["spec.map.y"]);
    }

    #[test]
    fn without_a_trustworthy_record_every_further_field_counts_as_removed() {
        let status_only = json!({ "managedFields": [{ "operation": "Apply", "fieldsV1": { "f:status": {} } }] });
        let mut helm = client_side(json!({ "a": 1 }));
        helm["annotations"]["meta.helm.sh/release-name"] = "db".into();
        for metadata in [json!({}), status_only, helm] {
            assert_eq!(changes(metadata), ["spec.b", "spec.map.y"]);
        }
    }
}
