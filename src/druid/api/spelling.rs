//! One spelling for specs and pod templates that mean the same.
//!
//! The Go operator's CRD stored defaults in a resource. Releases of that operator which wrote the
//! resource back also added empty structs, dropped empty values and respelt quantities. A resource
//! thus differs from the file that it came from. The result is only compared, and never applied.

use serde_json::{Map, Value, json};

use crate::objects::amount;

/// The user's own keys and values, where an empty one means something.
const VERBATIM: &[&str] = &[
    "annotations",
    "dynamicConfig",
    "ingressAnnotations",
    "labels",
    "matchLabels",
    "nodeSelector",
    "options",
    "podAnnotations",
    "podLabels",
    "selector",
    "volumeAttributes",
    "workloadAnnotations",
];
/// An empty one turns a default off.
const EMPTY_TEXT_COUNTS: &[&str] = &["ingressClassName", "storageClassName", "volumeAttributesClassName"];
/// Maps and structs that say nothing when empty. Others do, such as `emptyDir` or a selector.
const EMPTY_MAP_IS_ABSENT: &[&str] = &[
    "annotations",
    "ingressAnnotations",
    "labels",
    "limits",
    "matchLabels",
    "metadata",
    "nodeSelector",
    "podAnnotations",
    "podLabels",
    "requests",
    "resources",
    "spec",
    "workloadAnnotations",
];
const FALSE_IS_ABSENT: &[&str] = &["publishNotReadyAddresses", "readOnly", "runAsInit"];
const ZERO_IS_ABSENT: &[&str] = &[
    "divisor",
    "failureThreshold",
    "hostPort",
    "initialDelaySeconds",
    "nodePort",
    "periodSeconds",
    "port",
    "successThreshold",
    "targetPort",
    "timeoutSeconds",
];
/// A group's value replaces the cluster's even when it is empty.
const REPLACED: &[&str] = &["env", "envFrom", "imagePullSecrets", "nodeSelector", "podAnnotations", "services"];

/// A spec that has the defaults of the CRD.
pub(crate) fn of_spec(spec: &mut Value) {
    let mut nodes = spec.get_mut("nodes").map(Value::take).unwrap_or_default();
    respell(spec, "");
    for node in nodes.as_object_mut().into_iter().flat_map(Map::values_mut).filter(|node| node.is_object()) {
        let hiding: Vec<_> = REPLACED.iter().filter(|key| !node[key].is_null() && !spec[key].is_null()).collect();
        respell(node, "");
        let Some(node) = node.as_object_mut() else { continue };
        for key in hiding {
            node.entry(*key).or_insert(json!([]));
        }
        // Under an autoscaler, an absent count is its minimum.
        if !node.contains_key("hpAutoscaler") {
            node.entry("replicas").or_insert(json!(0));
        }
    }
    if let Some(spec) = spec.as_object_mut() {
        spec.insert("nodes".into(), nodes);
    }
}

pub(crate) fn of_template(mut template: Value) -> Value {
    respell(&mut template, "");
    template
}

/// `parent` is the key of `value`, or of the list that it is in.
fn respell(value: &mut Value, parent: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| respell(item, parent)),
        Value::Object(fields) if !VERBATIM.contains(&parent) => fields.retain(|key, field| {
            respell(field, key);
            let is_quantity = matches!(
                (parent, key.as_str()),
                ("limits" | "requests", _) | (_, "sizeLimit" | "divisor") | ("target", "value" | "averageValue")
            );
            if is_quantity && let Some(amount) = field.as_str().map_or(field.as_f64(), amount) {
                // Kubernetes keeps thousandths.
                *field = json!((amount * 1000.0).round());
            }
            !says_nothing(parent, key, field)
        }),
        _ => {}
    }
}

fn says_nothing(parent: &str, key: &str, value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(value) => !value && FALSE_IS_ABSENT.contains(&key),
        Value::Number(number) => number.as_f64() == Some(0.0) && ZERO_IS_ABSENT.contains(&key),
        Value::String(text) if (parent, key) == ("ports", "protocol") => text.is_empty() || text == "TCP",
        Value::String(text) => text.is_empty() && !EMPTY_TEXT_COUNTS.contains(&key),
        // A Service without `ports` gets one.
        Value::Array(items) => items.is_empty() && (parent, key) != ("spec", "ports"),
        Value::Object(fields) => key == "status" || fields.is_empty() && EMPTY_MAP_IS_ABSENT.contains(&key),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn same(a: &str, b: &str) -> bool {
        let [a, b] = [a, b].map(|group| {
            let yaml = format!("{{env: [{{name: A}}], nodes: {{labels: {{{group}}}}}}}");
            let mut spec = serde_saphyr::from_str(&yaml).unwrap();
            of_spec(&mut spec);
            spec
        });
        a == b
    }

    #[test]
    fn what_the_go_operator_stored_equals_the_file() {
        for (file, stored) in [
            ("ports: [{containerPort: 1}]", "ports: [{containerPort: 1, protocol: TCP}]"),
            ("livenessProbe: {grpc: {port: 1}}", "livenessProbe: {grpc: {port: 1, service: ''}}"),
            ("startUpProbe: {httpGet: {}, initialDelaySeconds: 0}", "startUpProbe: {httpGet: {port: 0}}"),
            ("tolerations: [], envFrom: [], podLabels: {}, image: ''", "replicas: 0, resources: {}"),
            ("imagePullSecrets: [{name: null}]", "imagePullSecrets: [{}]"),
            ("volumeMounts: [{name: a, readOnly: false}]", "volumeMounts: [{name: a}]"),
            (
                "resources: {limits: {cpu: 2, a: '0.1', b: 1.5Gi}}",
                "resources: {limits: {cpu: '2', a: 100m, b: 1536Mi}}",
            ),
            (
                "services: [{spec: {ports: [{port: 1}]}}]",
                "services: [{metadata: {}, spec: {ports: [{port: 1, targetPort: 0}]}, status: {loadBalancer: {}}}]",
            ),
        ] {
            assert!(same(file, stored), "{file}");
        }
    }

    #[test]
    fn an_empty_value_that_has_an_effect_is_a_difference() {
        for (a, b) in [
            ("", "env: []"),
            ("", "affinity: {}"),
            ("", "maxSurge: 0"),
            ("", "podLabels: {a: ''}"),
            ("dynamicConfig: {}", "dynamicConfig: {a: []}"),
            ("hpAutoscaler: {}", "hpAutoscaler: {}, replicas: 0"),
            ("ports: [{}]", "ports: [{protocol: UDP}]"),
            ("volumes: [{}]", "volumes: [{emptyDir: {}}]"),
            ("services: [{}]", "services: [{spec: {ports: []}}]"),
            ("securityContext: {}", "securityContext: {runAsUser: 0}"),
            ("securityContext: {}", "securityContext: {runAsNonRoot: false}"),
            ("volumeClaimTemplates: [{}]", "volumeClaimTemplates: [{spec: {storageClassName: ''}}]"),
            ("resources: {}", "resources: {requests: {cpu: 0}}"),
            ("resources: {limits: {cpu: 100m}}", "resources: {limits: {cpu: 101m}}"),
            ("env: [{value: '1'}]", "env: [{value: '1.0'}]"),
        ] {
            assert!(!same(a, b), "{b}");
        }
    }
}
