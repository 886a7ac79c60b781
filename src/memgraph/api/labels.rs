//! Kubernetes' syntax for labels and annotations, wherever a spec has one. A mistake would fail every apply.

use serde_json::Value;

use super::checks::expand;
use crate::{
    objects::{EVICTION, ROLE},
    schema::matches,
};

pub(super) const KEY: &str = "^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$";
pub(super) const VALUE: &str = "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$";
pub(super) const KEY_ADVICE: &str = "after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit";
pub(super) const VALUE_ADVICE: &str =
    "use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit";

/// The maps of labels, and whether the operator adds its own to them.
pub(super) const MAPS: [(&str, bool); 8] = [
    ("labels.*.podLabels", true),
    ("labels.*.statefulSetLabels", true),
    ("labels.*.serviceLabels", true),
    ("scheduling.*.nodeSelector", false),
    ("externalAccess.*.labels", true),
    ("externalAccess.gateway.labels", true),
    ("monitoring.serviceMonitor.labels", true),
    ("monitoring.grafanaDashboard.labels", true),
];
pub(super) const ANNOTATIONS: &[&str] = &[
    "podAnnotations.*",
    "serviceAnnotations.*",
    "externalAccess.*.annotations",
    "externalAccess.gateway.annotations",
    "monitoring.serviceMonitor.annotations",
    "monitoring.grafanaDashboard.annotations",
];
/// The operator's own labels win, so a user's values for them reach no object.
pub(super) const REPLACED: [&str; 4] = [
    "app.kubernetes.io/name",
    "app.kubernetes.io/instance",
    "app.kubernetes.io/component",
    "app.kubernetes.io/managed-by",
];
const MOST_ANNOTATION_BYTES: usize = 256 << 10;

pub(super) fn validate(spec: &Value) -> Result<(), String> {
    let found = |path: &str| {
        let at = |path: String| (path.split('.').fold(spec, |value, field| &value[field]), format!("spec.{path}"));
        expand(path).into_iter().map(at)
    };
    for (path, is_merged) in MAPS {
        found(path).try_for_each(|(map, path)| labels(map, &path, if is_merged { &REPLACED } else { &[] }))?;
    }
    // A pod would be born fit for eviction, or as the MAIN.
    for (map, path) in found("labels.*.podLabels") {
        if let Some(name) = [EVICTION, ROLE].into_iter().find(|name| !map[name].is_null()) {
            return Err(format!("{path}[{name:?}]: the operator sets this label; remove it"));
        }
    }
    ANNOTATIONS.iter().flat_map(|path| found(path)).try_for_each(|(map, path)| annotations(map, &path))?;
    for (list, path) in found("scheduling.*.tolerations") {
        for (toleration, path) in items(list, &path) {
            if toleration["key"] != "" {
                key(&toleration["key"], &format!("{path}.key"))?;
            }
            value(&toleration["value"], &format!("{path}.value"))?;
        }
    }
    selectors(&spec["scheduling"], "spec.scheduling")
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

fn items<'a>(list: &'a Value, path: &'a str) -> impl Iterator<Item = (&'a Value, String)> {
    list.as_array().into_iter().flatten().enumerate().map(move |(index, item)| (item, format!("{path}[{index}]")))
}

fn is_key(key: &str) -> bool {
    matches(KEY, key) && key.find('/') <= Some(253)
}

fn key(key: &Value, path: &str) -> Result<(), String> {
    if key.as_str().is_none_or(is_key) { Ok(()) } else { Err(format!("{path}: not a label's key; {KEY_ADVICE}")) }
}

fn value(value: &Value, path: &str) -> Result<(), String> {
    let is_valid = value.as_str().is_none_or(|text| matches(VALUE, text));
    if is_valid { Ok(()) } else { Err(format!("{path}: not a label's value; {VALUE_ADVICE}")) }
}

fn labels(map: &Value, path: &str, replaced: &[&str]) -> Result<(), String> {
    entries(map).filter(|(name, _)| !replaced.contains(&name.as_str())).try_for_each(|(name, text)| {
        let path = format!("{path}[{name:?}]");
        key(&name.as_str().into(), &path).and_then(|()| value(text, &path))
    })
}

fn annotations(map: &Value, path: &str) -> Result<(), String> {
    if let Some((name, _)) = entries(map).find(|(name, _)| !is_key(&name.to_ascii_lowercase())) {
        return Err(format!("{path}[{name:?}]: not an annotation's key; {KEY_ADVICE}"));
    }
    let bytes: usize = entries(map).map(|(name, text)| name.len() + text.as_str().map_or(0, str::len)).sum();
    if bytes > MOST_ANNOTATION_BYTES {
        return Err(format!("{path}: must be at most 256 KiB in all; move long texts into a ConfigMap"));
    }
    Ok(())
}

/// The selectors in affinities and spread constraints. No stricter than Kubernetes, so that what runs stays valid.
fn selectors(within: &Value, path: &str) -> Result<(), String> {
    items(within, path).try_for_each(|(item, path)| selectors(item, &path))?;
    entries(within).try_for_each(|(field, below)| {
        let path = format!("{path}.{field}");
        match field.as_str() {
            "nodeSelector" => Ok(()),
            "matchLabels" => labels(below, &path, &[]),
            "matchLabelKeys" | "mismatchLabelKeys" => items(below, &path).try_for_each(|(it, path)| key(it, &path)),
            "topologyKey" if path.contains(".podAntiAffinity.") => key(below, &path),
            "matchExpressions" => items(below, &path).try_for_each(|(expression, path)| {
                key(&expression["key"], &format!("{path}.key"))?;
                let path = format!("{path}.values");
                let mut values = items(&expression["values"], &path).filter(|_| !path.contains(".nodeAffinity."));
                values.try_for_each(|(it, path)| value(it, &path))
            }),
            _ => selectors(below, &path),
        }
    })
}
