//! Who has set a field of a live resource, and so may set it again.

use serde_json::Value;

use super::merge::LAST_APPLIED;

/// The field manager of the command line. It is not the operator's, and Flux undoes what those of kubectl have set.
pub(in crate::cli) const MANAGER: &str = "rollbook-cli";
pub(in crate::cli) const TOKEN: [&str; 2] = ["spec", "forceRedeployToken"];

/// These write one field once, and have no manifest to go back to.
const BY_HAND: [&str; 4] = [MANAGER, "kubectl-patch", "kubectl-edit", "kubectl-annotate"];

fn managers<'a>(live: &'a Value, path: &'a [&str]) -> impl Iterator<Item = &'a str> {
    let entries = live["metadata"]["managedFields"].as_array().into_iter().flatten();
    let owns =
        |entry: &&Value| !path.iter().fold(&entry["fieldsV1"], |set, field| &set[format!("f:{field}")]).is_null();
    entries.filter(owns).filter_map(|entry| entry["manager"].as_str())
}

/// The tool whose manifest has the field, and whose next apply would therefore put its own value back.
pub(in crate::cli) fn declared_by<'a>(live: &'a Value, path: &'a [&str]) -> Option<&'a str> {
    let applied = live["metadata"]["annotations"][LAST_APPLIED].as_str().unwrap_or_default();
    let applied: Value = serde_json::from_str(applied).unwrap_or_default();
    let was_applied = !path.iter().fold(&applied, |parent, field| &parent[field]).is_null();
    managers(live, path).find(|manager| !BY_HAND.contains(manager)).or(was_applied.then_some("kubectl apply"))
}

/// The token of `rollbook restart`, which a Helm upgrade leaves alone.
pub(super) fn restart_token_under_helm(live: &Value) -> Option<&Value> {
    let is_helms = live["metadata"]["annotations"]["meta.helm.sh/release-name"].is_string();
    live[TOKEN[0]].get(TOKEN[1]).filter(|_| is_helms && managers(live, &TOKEN).any(|manager| manager == MANAGER))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{super::merge::applied, *};

    fn set_by(manager: &str, annotations: Value) -> Value {
        let entry = json!({ "manager": manager, "fieldsV1": { "f:spec": { "f:forceRedeployToken": {} } } });
        json!({ "metadata": { "managedFields": [entry], "annotations": annotations }, "spec": { "forceRedeployToken": "1" } })
    }

    #[test]
    fn a_field_is_declared_unless_only_a_person_has_set_it() {
        for (manager, declared) in
            [("helm", true), ("kustomize-controller", true), ("kubectl-patch", false), (MANAGER, false)]
        {
            assert_eq!(declared_by(&set_by(manager, json!({})), &TOKEN).is_some(), declared, "{manager}");
        }
        let overwritten = set_by(MANAGER, json!({ LAST_APPLIED: r#"{"spec":{"forceRedeployToken":"0"}}"# }));
        assert_eq!(declared_by(&overwritten, &TOKEN), Some("kubectl apply"));
        assert_eq!(declared_by(&set_by("helm", json!({})), &["spec", "image"]), None);
    }

    #[test]
    fn a_restart_does_not_make_a_helm_release_look_unapplied() {
        let token_after = |manager, spec: Value| {
            let live = set_by(manager, json!({ "meta.helm.sh/release-name": "r" }));
            applied(&json!({ "spec": spec }), Some(&live))["spec"]["forceRedeployToken"].take()
        };
        assert_eq!(token_after(MANAGER, json!({})), "1");
        assert_eq!(token_after(MANAGER, json!({ "forceRedeployToken": "2" })), "2");
        assert_eq!(token_after("helm", json!({})), Value::Null);
    }
}
