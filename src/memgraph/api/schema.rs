//! Turns the derived schema into the one that the CRD carries.

use kube::core::Rule;
use schemars::Schema;
use schemars::transform::transform_subschemas;
use serde_json::{Value, json};

use super::{
    checks::{self, NAME_MESSAGE, NAME_PATTERN, REFUSED, expand},
    labels,
    monitoring::{VECTOR_IMAGE, VMAGENT_IMAGE},
};

const SIZE: &str = r"^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2})?$";

pub(super) fn name_rule() -> Rule {
    Rule::new(format!("self.metadata.name.matches('{NAME_PATTERN}')"))
        .message(format!("metadata.name {NAME_MESSAGE}").as_str())
}

pub(super) fn finish(derived: &mut Schema) {
    let mut schema = derived.clone().to_value();
    let spec = &mut schema;
    let ids = spec["properties"]["securityContext"]["default"].clone();
    tidy(spec);
    // This one default is a whole: its fields have none of their own.
    spec["properties"]["securityContext"]["default"] = ids;
    for (agent, [repository, tag]) in [("vmagentRemote", VMAGENT_IMAGE), ("vectorRemote", VECTOR_IMAGE)] {
        let image = at(spec, &format!("monitoring.{agent}.image"));
        (at(image, "repository")["default"], at(image, "tag")["default"]) = (repository.into(), tag.into());
    }
    add_bounds(spec);
    add_checks(spec);

    if let Value::Object(schema) = schema {
        *derived = schema.into();
    }
}

/// Bounds on fields whose types are generic or Kubernetes' own. CEL needs them to price its rules.
fn add_bounds(spec: &mut Value) {
    let keyed_by =
        |key| json!({ "maxItems": 64, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": [key] });
    let size = json!({ "maxLength": 32, "pattern": SIZE });
    let line = json!({ "type": "string", "maxLength": 4096, "pattern": r"^[^\x00\r\n]*$" });
    let bounds = [
        ("extraEnv.*", keyed_by("name")),
        ("coreDumps.uploader.env", keyed_by("name")),
        ("extraVolumes.*", keyed_by("name")),
        ("userContainers.*", keyed_by("name")),
        ("initContainers.*", keyed_by("name")),
        ("extraVolumeMounts.*", keyed_by("mountPath")),
        ("storage.*.libPVCSize", size.clone()),
        ("coreDumps.*.size", size),
        ("terminationGracePeriodSeconds.*", json!({ "minimum": 1, "maximum": i32::MAX })),
        ("monitoring.vmagentRemote.externalLabels", json!({ "maxProperties": 64 })),
        ("monitoring.vectorRemote.extraLabels", json!({ "maxProperties": 64 })),
        ("flags.*", json!({ "maxProperties": 64, "additionalProperties": line })),
    ];
    let short = json!({ "maxProperties": 256, "additionalProperties": { "type": "string", "maxLength": 1024 } });
    let label_maps = labels::MAPS.map(|(path, _)| (path, short.clone()));
    let annotations = labels::ANNOTATIONS.iter().map(|path| (*path, json!({ "maxProperties": 256 })));
    for (path, bounds) in bounds.into_iter().chain(label_maps).chain(annotations) {
        for path in expand(path) {
            for (keyword, bound) in bounds.as_object().into_iter().flatten() {
                at(spec, &path)[keyword] = bound.clone();
            }
        }
    }
}

fn add_checks(spec: &mut Value) {
    *at(spec, "ports") = json!({ "type": "object", "description": "The ports are constants." });
    for path in expand("coreDumps.*.enabled") {
        *at(spec, &path) = json!({ "type": "boolean", "description": "An older spelling: false means no block." });
    }
    for (path, kind, passes, advice) in REFUSED {
        let message = format!("not supported by rollbook: {advice}");
        for path in expand(path) {
            let field = at(spec, &path);
            *field = json!({ "type": kind, "description": format!("Not supported: {advice}.") });
            if *kind == "object" {
                field["x-kubernetes-preserve-unknown-fields"] = true.into();
            }
            add_rule(field, json!({ "rule": passes, "message": message }));
        }
    }
    for (path, cel, message) in checks::all() {
        for path in expand(path) {
            add_rule(at(spec, &path), json!({ "rule": cel, "message": message }));
        }
    }
    for (path, cel, message) in checks::of_changes() {
        for path in expand(path) {
            add_rule(at(spec, &path), json!({ "rule": cel, "message": message, "optionalOldSelf": true }));
        }
    }
}

fn at<'a>(spec: &'a mut Value, path: &str) -> &'a mut Value {
    path.split_terminator('.').fold(spec, |schema, field| &mut schema["properties"][field])
}

fn add_rule(schema: &mut Value, rule: Value) {
    match &mut schema["x-kubernetes-validations"] {
        Value::Array(rules) => rules.push(rule),
        none => *none = json!([rule]),
    }
}

/// Makes `null` mean absent, and lets a block's default come from the defaults of its fields.
fn tidy(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else {
        return;
    };
    if let Some(Value::Array(types)) = schema.get("type")
        && let Some(kind) = types.iter().find(|kind| *kind != "null").cloned()
    {
        schema.insert("type".into(), kind);
    }
    match schema.get_mut("default") {
        Some(Value::Object(fields)) => fields.clear(),
        Some(Value::Null | Value::Array(_)) => drop(schema.remove("default")),
        _ => {}
    }
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.values_mut().for_each(tidy);
    }
    if let Some(items) = schema.get_mut("items") {
        tidy(items);
    }
}

/// Drops the descriptions inside a Kubernetes type. With them the CRD would outgrow the annotation
/// in which `kubectl apply` keeps a copy.
pub(super) fn undocument(schema: &mut Schema) {
    let mut strip = |inner: &mut Schema| {
        inner.remove("description");
        undocument(inner);
    };
    transform_subschemas(&mut strip, schema);
}
