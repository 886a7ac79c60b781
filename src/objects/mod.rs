//! Kubernetes objects as plain data: those that a cluster has, and those that it should have.

mod children;
mod claim_settings;
mod claims;
pub(crate) mod compare;
mod contents;
pub(crate) mod custom;
pub(crate) mod fields;
mod images;
mod manifest;
mod marks;
mod project;

use kube::api::ObjectMeta;

pub(crate) use self::{
    children::*,
    claim_settings::*,
    claims::*,
    contents::*,
    images::{is_downgrade, tag_version, version},
    manifest::*,
    marks::*,
    project::*,
};

/// The operator's name as field manager, event source and `managed-by` label.
pub(crate) const MANAGER: &str = "rollbook";

/// Where `kubectl apply` keeps a copy of the manifest.
pub(crate) const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Set to `"true"` on a resource, this annotation stops its rollout before the next pod.
pub(crate) const PAUSED: &str = "rollbook.io/paused";

/// Set to `"true"`, this annotation lets a template that differed at takeover be replaced.
pub(crate) const ACCEPT_TAKEOVER: &str = "rollbook.io/accept-takeover";

/// Whether a switch that holds the operator back, such as [`PAUSED`], is on. A mistyped value must hold too.
pub(crate) fn is_set(meta: &ObjectMeta, switch: &str) -> bool {
    annotation(meta, switch).is_some_and(|value| value != "false")
}

/// Whether a switch that lets the operator disturb a pod is on. A mistyped value must allow nothing.
pub(crate) fn is_granted(meta: &ObjectMeta, switch: &str) -> bool {
    annotation(meta, switch).is_some_and(|value| value == "true")
}

/// The finalizer that keeps a resource while an intent of the operator may be in force.
pub(crate) const UNDO: &str = "rollbook.io/undo";

pub(crate) fn has_finalizer(meta: &ObjectMeta, finalizer: &str) -> bool {
    meta.finalizers.iter().flatten().any(|name| name == finalizer)
}

/// Decodes by way of text, as a reply is decoded. Any other way would put a second decoder of each Kubernetes type
/// into the binary, at a cost of megabytes in all.
pub(crate) fn decode<T: serde::de::DeserializeOwned>(object: &serde_json::Value) -> serde_json::Result<T> {
    serde_json::from_str(&object.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistyped_switch_holds_the_operator_back_and_allows_it_nothing() {
        let read = |value: Option<&str>| {
            let all = [PAUSED, "rollbook.io/drain"].into_iter().filter_map(|key| Some((key.into(), value?.into())));
            let meta = ObjectMeta { annotations: Some(all.collect()), ..ObjectMeta::default() };
            (is_set(&meta, PAUSED), Marks::of(&meta).drain)
        };
        assert_eq!(
            [read(None), read(Some("false")), read(Some("true"))],
            [(false, false), (false, false), (true, true)]
        );
        for value in ["True", "yes", "1", " true", "", "False", "no"] {
            assert_eq!(read(Some(value)), (true, false), "{value:?}");
        }
    }
}
