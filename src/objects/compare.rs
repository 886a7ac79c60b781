//! How a live object differs from a rendered one, in words that are safe to show.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::claims::amount;

const MOST_SHOWN: usize = 4;
const VALUE_BYTES: usize = 80;
/// These may hold a password, so only the fact that they differ is shown.
const PRIVATE: [&str; 6] = ["ecret", ".value", ".args", ".command", ".annotations", "data."];
/// Kubernetes respells the quantities below these.
const QUANTITIES: [&str; 5] = [".limits.", ".requests.", ".sizeLimit", ".divisor", ".target."];

/// Nothing, if the value is no list.
pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// How two values at `path` differ, or `None` if Kubernetes would store the same for both.
pub(crate) fn differences(path: &str, live: &Value, rendered: &Value) -> Option<String> {
    Comparison { only_rendered: false, found: Vec::new() }.of(path, live, rendered)
}

/// What an apply of `rendered` would overwrite. It leaves the fields that it does not set.
pub(crate) fn overwritten(path: &str, live: &Value, rendered: &Value) -> Option<String> {
    Comparison { only_rendered: true, found: Vec::new() }.of(path, live, rendered)
}

struct Comparison {
    only_rendered: bool,
    found: Vec<String>,
}

impl Comparison {
    fn of(mut self, path: &str, live: &Value, rendered: &Value) -> Option<String> {
        self.compare(path, live, rendered);
        let more = self.found.len().saturating_sub(MOST_SHOWN);
        self.found.truncate(MOST_SHOWN);
        self.found.extend((more > 0).then(|| format!("and {more} more")));
        (!self.found.is_empty()).then(|| self.found.join("; "))
    }

    fn compare(&mut self, path: &str, live: &Value, rendered: &Value) {
        match (live, rendered) {
            _ if live == rendered || is_same_quantity(path, live, rendered) => {}
            (Value::Object(_), Value::Object(_)) => {
                let keys = [live, rendered].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys());
                // A selector is replaced whole.
                let spares_the_rest = self.only_rendered && !path.ends_with("selector");
                for key in keys.collect::<BTreeSet<_>>() {
                    let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
                    if !(spares_the_rest && is_unset(&path, &rendered[key])) {
                        self.compare(&path, &stored(&path, live, key), &stored(&path, rendered, key));
                    }
                }
            }
            (Value::Array(a), Value::Array(b)) if names(a) == names(b) => {
                for (index, (a, b)) in a.iter().zip(b).enumerate() {
                    let key = a["name"].as_str().map_or_else(|| index.to_string(), String::from);
                    self.compare(&format!("{path}[{key}]"), a, b);
                }
            }
            (Value::String(a), Value::String(b)) if path.starts_with("data.") => {
                let line = 1 + a.lines().zip(b.lines()).take_while(|(a, b)| a == b).count();
                self.found.push(format!("{path} differs from line {line}"));
            }
            _ if is_private(path) => self.found.push(format!("{path} differs")),
            _ => self.found.push(format!("{path} is {}, and would become {}", brief(live), brief(rendered))),
        }
    }
}

fn is_private(path: &str) -> bool {
    PRIVATE.iter().any(|part| path.replace("metadata.", ".").contains(part)) && !path.ends_with("[configMapSHA].value")
}

fn is_same_quantity(path: &str, a: &Value, b: &Value) -> bool {
    let milli = |value: &Value| value.as_str().and_then(amount).or(value.as_f64()).map(|it| (it * 1000.0).round());
    QUANTITIES.iter().any(|part| path.contains(part)) && milli(a).is_some_and(|it| Some(it) == milli(b))
}

/// Whether the API server takes the value for an absent one.
fn is_unset(path: &str, value: &Value) -> bool {
    /// Elsewhere, as in `runAsUser` or `privileged`, zero or false is a choice.
    const ZERO_IS_UNSET: [&str; 11] = [
        ".readOnly",
        ".stdin",
        ".tty",
        ".hostPort",
        ".nodePort",
        ".targetPort",
        ".initialDelaySeconds",
        ".periodSeconds",
        ".timeoutSeconds",
        "Threshold",
        ".publishNotReadyAddresses",
    ];
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty() && !path.starts_with("data."),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(Value::is_null) && !path.ends_with(".emptyDir"),
        zero => (*zero == 0 || *zero == false) && ZERO_IS_UNSET.iter().any(|name| path.ends_with(name)),
    }
}

/// A field as the API server stores it, with the default that it gives a pod template.
fn stored(path: &str, parent: &Value, key: &str) -> Value {
    let inside = |name: &str| path.strip_suffix(key).is_some_and(|above| above.ends_with(name));
    match key {
        // A copy of `serviceAccountName`.
        "serviceAccount" => Value::Null,
        _ if !is_unset(path, &parent[key]) => parent[key].clone(),
        "imagePullPolicy" => {
            let image = parent["image"].as_str().unwrap_or_default().rsplit('/').next().unwrap_or_default();
            let moves = image.ends_with(":latest") || !image.contains(':');
            json!(if moves { "Always" } else { "IfNotPresent" })
        }
        "terminationMessagePath" => json!("/dev/termination-log"),
        "terminationMessagePolicy" => json!("File"),
        "terminationGracePeriodSeconds" if inside("spec.") => json!(30),
        "restartPolicy" if inside("spec.") => json!("Always"),
        "dnsPolicy" => json!("ClusterFirst"),
        "schedulerName" => json!("default-scheduler"),
        "protocol" => json!("TCP"),
        "scheme" => json!("HTTP"),
        "path" if inside("httpGet.") => json!("/"),
        "timeoutSeconds" | "successThreshold" => json!(1),
        "periodSeconds" => json!(10),
        "failureThreshold" => json!(3),
        "defaultMode" => json!(0o644),
        "apiVersion" if inside("fieldRef.") => json!("v1"),
        "divisor" => json!("0"),
        "expirationSeconds" => json!(3600),
        "volumeMode" => json!("Filesystem"),
        _ => Value::Null,
    }
}

fn names(items: &[Value]) -> Vec<Option<&str>> {
    items.iter().map(|item| item["name"].as_str().filter(|name| !name.is_empty())).collect()
}

fn brief(value: &Value) -> String {
    let text = match value {
        Value::Null => "unset".into(),
        Value::Object(_) => "set".into(),
        Value::Array(items) => {
            let names: Vec<_> = names(items).into_iter().map(|name| name.unwrap_or("_")).collect();
            format!("[{}]", names.join(", "))
        }
        scalar => scalar.to_string(),
    };
    crate::text::clip(&text, VALUE_BYTES).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_shows_its_path_and_values_but_no_variables_value_and_no_line_of_a_file() {
        let template = |image, password| json!({ "containers": [{ "name": "main", "image": image, "env": [{ "name": "PASSWORD", "value": password }] }] });
        assert_eq!(differences("template", &template("a:1", "x"), &template("a:1", "x")), None);
        assert_eq!(
            differences("template", &template("a:1", "hunter2"), &template("b:1", "x")).unwrap(),
            r#"template.containers[main].env[PASSWORD].value differs; template.containers[main].image is "a:1", and would become "b:1""#
        );
        let (live, rendered) = (json!({ "a": "b=1\npassword=hunter2", "c": "hunter2" }), json!({ "a": "b=1\n" }));
        assert_eq!(differences("data", &live, &rendered).unwrap(), "data.a differs from line 2; data.c differs");
    }

    #[test]
    fn defaults_and_spellings_are_no_difference_but_a_zero_that_was_chosen_is() {
        let template = |container: Value| json!({ "spec": { "containers": [container] } });
        let live = template(json!({
            "image": "r:5000/druid", "imagePullPolicy": "Always", "terminationMessagePolicy": "File",
            "resources": { "requests": { "cpu": "500m", "memory": "1Gi" } }, "volumeMounts": [{ "name": "v" }],
        }));
        let mut rendered = template(json!({
            "image": "r:5000/druid", "env": [], "securityContext": {},
            "resources": { "requests": { "cpu": "0.5", "memory": "1024Mi" } }, "volumeMounts": [{ "name": "v", "readOnly": false }],
        }));
        assert_eq!(differences("", &live, &rendered), None);
        rendered["spec"]["terminationGracePeriodSeconds"] = json!(0);
        rendered["spec"]["containers"][0]["resources"]["requests"]["cpu"] = json!("0.6");
        assert_eq!(
            differences("", &live, &rendered).unwrap(),
            r#"spec.containers[0].resources.requests.cpu is "500m", and would become "0.6"; spec.terminationGracePeriodSeconds is 30, and would become 0"#
        );
    }

    #[test]
    fn an_apply_overwrites_the_fields_that_it_sets_and_a_whole_selector() {
        let live = json!({ "type": "LoadBalancer", "ports": [{ "port": 80, "nodePort": 31000 }], "selector": { "a": "b", "c": "d" } });
        let rendered = json!({ "ports": [{ "port": 80, "nodePort": 0 }], "selector": { "a": "b", "c": "d" } });
        assert_eq!(overwritten("spec", &live, &rendered), None);
        assert_eq!(
            overwritten("spec", &live, &json!({ "type": "ClusterIP", "selector": { "a": "b" } })).unwrap(),
            r#"spec.selector.c is "d", and would become unset; spec.type is "LoadBalancer", and would become "ClusterIP""#
        );
    }
}
