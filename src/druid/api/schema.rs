//! Makes the CRD accept what the Go operator's accepts, and keeps it under the 256 KiB that
//! client-side `kubectl apply` can store in an annotation.
//!
//! It gets none of that CRD's defaults inside lists, which would change pod templates.

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

/// The fields whose types are defined here. All others embed Kubernetes' own.
const OWN_TYPES: [&str; 11] = [
    "nodes",
    "rollout",
    "middleManagerDrainStrategy",
    "additionalContainer",
    "auth",
    "secretRef",
    "tls",
    "caSecretRef",
    "zookeeper",
    "metadataStore",
    "deepStorage",
];

/// Kubernetes' types that name a Secret or a ConfigMap. A chart may leave the name empty.
const REFERENCES: [&str; 8] = [
    "imagePullSecrets",
    "configMap",
    "configMapRef",
    "configMapKeyRef",
    "secret",
    "secretRef",
    "secretKeyRef",
    "nodePublishSecretRef",
];

pub(super) fn anything(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "x-kubernetes-preserve-unknown-fields": true })
}

pub(super) fn no_default(field: &mut Schema) {
    field.remove("default");
}

pub(super) fn free_object(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true })
}

/// Drops the manuals of embedded Kubernetes types, and keeps their validation.
pub(super) fn slim(spec: &mut Schema) {
    if let Some(fields) = spec.get_mut("properties") {
        slim_fields(fields);
    }
}

fn slim_fields(fields: &mut Value) {
    for (name, field) in fields.as_object_mut().into_iter().flatten() {
        if OWN_TYPES.contains(&name.as_str()) {
            for path in ["", "/items", "/additionalProperties"] {
                if let Some(fields) = field.pointer_mut(&format!("{path}/properties")) {
                    slim_fields(fields);
                }
            }
        } else {
            loosen(name, field);
            slim_embedded(field);
        }
    }
}

fn slim_embedded(schema: &mut Value) {
    let slim_part = |part: &mut Value| {
        if let Some(part) = part.as_object_mut() {
            part.remove("description");
        }
        slim_embedded(part);
    };
    for part in ["items", "additionalProperties"] {
        if let Some(part) = schema.get_mut(part) {
            slim_part(part);
        }
    }
    // A Service or a claim in a spec may leave its name to the operator.
    if let Some(required) = schema.get_mut("required").and_then(Value::as_array_mut) {
        required.retain(|field| field != "metadata");
    }
    let fields = schema.get_mut("properties").and_then(Value::as_object_mut);
    for (name, field) in fields.into_iter().flatten() {
        match name.as_str() {
            "metadata" => *field = metadata(),
            // Tools that round-trip a Service or a claim write an empty status back.
            "status" => *field = json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true }),
            // A probe without a port gets `druid.port`.
            "httpGet" => drop(field.as_object_mut().map(|get| get.remove("required"))),
            _ => loosen(name, field),
        }
        slim_part(field);
    }
}

fn loosen(name: &str, field: &mut Value) {
    if REFERENCES.contains(&name) {
        let reference = if field["items"].is_object() { &mut field["items"] } else { field };
        let Some(required) = reference.get_mut("required").and_then(Value::as_array_mut) else { return };
        required.retain(|field| field != "name");
        if required.is_empty() {
            reference.as_object_mut().map(|reference| reference.remove("required"));
        }
    } else if name == "resources" && field["properties"]["claims"].is_null() {
        // Before Kubernetes 1.29 a volume's resources had this field, without any effect.
        let claim = json!({ "type": "object", "properties": { "name": { "type": "string" } } });
        field["properties"]["claims"] = json!({ "type": "array", "items": claim });
    }
}

fn metadata() -> Value {
    let text = json!({ "type": "string" });
    let map = json!({ "type": "object", "additionalProperties": text });
    json!({
        "type": "object",
        "properties": {
            "name": text,
            "namespace": text,
            "labels": map,
            "annotations": map,
            "finalizers": { "type": "array", "items": text },
        },
    })
}

#[cfg(test)]
mod tests {
    use kube::CustomResourceExt;

    use crate::druid::Druid;

    #[test]
    fn the_crd_fits_the_last_applied_annotation_with_room_to_spare() {
        let bytes = serde_json::to_string(&Druid::crd()).unwrap().len();
        assert!(bytes < 200 * 1024, "{bytes} bytes");
    }
}
