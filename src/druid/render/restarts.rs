//! The marks by which others restart a workload's pods.

use serde_json::{Value, json};

use crate::objects::{RELOADED_FROM, RELOADER_VARIABLE, RESTARTED_AT};

/// Carries over what kubectl and Reloader add to restart the pods. Without it, a repair would take those
/// that have not restarted yet for current ones.
pub(in crate::druid) fn keep_restarts(live: &Value, rendered: &mut Value) {
    for key in [RESTARTED_AT, RELOADED_FROM] {
        if let Some(restart) =
            live["metadata"]["annotations"].get(key).filter(|_| rendered["metadata"]["annotations"].get(key).is_none())
        {
            rendered["metadata"]["annotations"][key] = restart.clone();
        }
    }
    let containers = |template: &Value| template["spec"]["containers"].as_array().cloned().unwrap_or_default();
    for (index, container) in containers(rendered).iter().enumerate() {
        let old = containers(live).into_iter().find(|old| old["name"] == container["name"]).unwrap_or_default();
        let mut env = container["env"].as_array().cloned().unwrap_or_default();
        let is_added = |it: &&Value| {
            it["name"].as_str().is_some_and(|name| name.starts_with(RELOADER_VARIABLE))
                && env.iter().all(|own| own["name"] != it["name"])
        };
        let added: Vec<_> = old["env"].as_array().into_iter().flatten().filter(is_added).cloned().collect();
        if !added.is_empty() {
            env.extend(added);
            rendered["spec"]["containers"][index]["env"] = json!(env);
        }
    }
}
