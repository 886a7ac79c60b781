//! What the operator notes on a workload. It is written in the same request as the change that it
//! describes, so no crash can separate the two.

use serde::{Deserialize, Serialize};

use crate::objects::Workload;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Record {
    /// The digest of the template as it was rendered.
    pub rendered: String,
    /// The digest of the template as Kubernetes stored it, defaults and admission webhooks included.
    pub stored: String,
    /// JSON pointers to the parts of the template that a webhook changes at every write.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub volatile: Vec<String>,
    /// How often this very template was restored after an edit.
    #[serde(skip_serializing_if = "is_zero")]
    pub repairs: u32,
    /// How the template that was adopted differs from the rendered one, if it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub differs: Option<String>,
    /// The template's Druid image.
    pub image: String,
    /// The image that it had before, unless this one was itself a way back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_image: Option<String>,
    /// The update strategy is the operator's, under which Kubernetes replaces no pod by itself.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub braked: bool,
    /// The live count is on its way down to `replicas`, one pod at a time.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shrinking: bool,
    /// The group has not been fully ready since it was given this template.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub turn: bool,
    /// A Deployment's generation when its turn was closed. That write began the next, and changed no spec.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closed_at: Option<i64>,
    /// The spec's count when it was last acted on. The live count may have been set by others since.
    pub replicas: u32,
    /// The live count at takeover, if it was above the spec's and nothing showed who had set it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub surplus: Option<u32>,
    /// At takeover, the update strategy held back more pods than the spec's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
    /// When the Go operator had last written the group's ConfigMap, at takeover. If it has done so since, it has been
    /// back, and people may have edited the workload under it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub go_operator: Option<i64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub autoscaled: bool,
    /// The digest of the labels, annotations and update strategy.
    pub settings: String,
    /// The digest of the same as Kubernetes stored them.
    pub stored_settings: String,
    /// The keys that came from the spec, and so go when they leave it.
    pub labels: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub annotations: Vec<String>,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl Record {
    /// A workload whose record is unreadable, or that has no owner, has to be adopted anew.
    pub(super) fn of(workload: &Workload) -> Option<Self> {
        workload.meta.owner.as_ref()?;
        serde_json::from_str(workload.record.as_deref()?).ok()
    }
}
