//! What Kubernetes lets change in a claim, beside its size.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::ResourceExt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The annotation in which a claim carries the settings that it was last given.
const GIVEN: &str = "rollbook.io/claim-settings";

type Map = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ClaimSettings {
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub labels: Map,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub annotations: Map,
    /// `volumeAttributesClassName`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
}

impl ClaimSettings {
    pub(crate) fn of(claim: &PersistentVolumeClaim) -> Self {
        let mut annotations = claim.annotations().clone();
        annotations.retain(|key, _| !Self::is_kubernetes_annotation(key) && key != GIVEN);
        let class = claim.spec.as_ref().and_then(|spec| spec.volume_attributes_class_name.clone());
        Self { labels: claim.labels().clone(), annotations, class: class.filter(|name| !name.is_empty()) }
    }

    /// Those that a claim has, without the values of its labels and annotations. The cache needs no more.
    pub(super) fn outline(claim: &PersistentVolumeClaim) -> Self {
        let mut own = Self::of(claim);
        own.labels.values_mut().chain(own.annotations.values_mut()).for_each(|value| *value = String::new());
        own
    }

    pub(super) fn given(claim: &PersistentVolumeClaim) -> Option<Self> {
        serde_json::from_str(claim.annotations().get(GIVEN)?).ok()
    }

    /// Kubernetes binds and provisions by these, and refuses a change to some.
    pub(crate) fn is_kubernetes_annotation(key: &str) -> bool {
        ["pv.kubernetes.io/", "volume.kubernetes.io/", "volume.beta.kubernetes.io/"]
            .iter()
            .any(|it| key.starts_with(it))
    }

    /// Without what `claim` does not have at all.
    pub(crate) fn within(mut self, claim: &Self) -> Self {
        self.labels.retain(|key, _| claim.labels.contains_key(key));
        self.annotations.retain(|key, _| claim.annotations.contains_key(key));
        self.class = self.class.filter(|_| claim.class.is_some());
        self
    }

    /// A merge patch of only what differs, so that whatever else was set on the claim stays.
    pub(crate) fn patch_to(&self, next: &Self) -> Value {
        let changes = |old: &Map, new: &Map| {
            let changed = old.keys().chain(new.keys()).filter(|key| old.get(*key) != new.get(*key));
            Value::Object(changed.map(|key| (key.clone(), json!(new.get(key)))).collect())
        };
        let mut patch = json!({ "metadata": {
            "labels": changes(&self.labels, &next.labels),
            "annotations": changes(&self.annotations, &next.annotations),
        } });
        patch["metadata"]["annotations"][GIVEN] = json!(json!(next).to_string());
        if self.class != next.class {
            patch["spec"]["volumeAttributesClassName"] = json!(next.class);
        }
        patch
    }
}
