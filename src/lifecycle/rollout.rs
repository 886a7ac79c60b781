//! `status.deploymentLifecycle`: the record of the current rollout and of those before it.
//!
//! Every field has a default, so that a status left by another operator still decodes.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Phase {
    #[default]
    Pending,
    InProgress,
    Succeeded,
    Failed,
}

impl Phase {
    pub(crate) const ALL: [Self; 4] = [Self::Pending, Self::InProgress, Self::Succeeded, Self::Failed];

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "Pending",
            Self::InProgress => "InProgress",
            Self::Succeeded => "Succeeded",
            Self::Failed => "Failed",
        }
    }

    /// Whether a pipeline has its answer.
    pub(crate) fn is_end(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Trigger {
    #[default]
    SpecChange,
    ImageChange,
    ManualRollout,
}

impl Trigger {
    pub(crate) const ALL: [Self; 3] = [Self::SpecChange, Self::ImageChange, Self::ManualRollout];

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::SpecChange => "SpecChange",
            Self::ImageChange => "ImageChange",
            Self::ManualRollout => "ManualRollout",
        }
    }
}

/// The current rollout. It describes the spec only while `observedGeneration` equals
/// `metadata.generation`, and no longer changes once it has succeeded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Lifecycle {
    /// Numbers this resource's rollouts from 1. A new generation or new inputs begin the next one.
    pub rollout: i64,
    /// An opaque name for this rollout.
    pub revision: String,
    /// The generation being rolled out.
    pub observed_generation: i64,
    /// A digest of what the spec refers to, such as `extraCommonConfig`. Absent until it can be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<String>,
    /// Only moves forward. `Succeeded` is final; `Failed` can still become `Succeeded`.
    pub phase: Phase,
    /// What differs from the last rollout that succeeded.
    pub trigger: Trigger,
    /// Why the rollout is in this phase, for people.
    pub reason: String,
    /// Why the rollout is in this phase, for programs.
    pub reason_code: String,
    /// What a person can do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The rollout is in progress, and waits for something that only a new spec or an override by hand can end.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needs_new_spec: bool,
    /// The row of the tables that set the phase.
    pub rule: String,
    /// A digest of the tables that set the phase.
    pub rules_digest: String,
    /// `updatedPods/totalPods`.
    pub progress: String,
    /// Pods that are ready on the wanted template.
    pub updated_pods: i64,
    pub total_pods: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Time>,
    /// When the phase became `Succeeded` or `Failed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed_at: Option<Time>,
    /// The main image being rolled out.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub image: String,
    /// A copy of `spec.expectedBuildRevision`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_build_revision: Option<String>,
    /// The distinct builds that the pods report, sorted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub observed_build_revisions: Vec<String>,
    /// True once the rollout has succeeded with every pod reporting the build expected of it.
    pub verified: bool,
    /// An earlier image or manual rollout never had its builds checked, so this one checks them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub inherits_build_check: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_successful_image: Option<String>,
    /// A digest of every container's image at the last success.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_successful_image_inputs_hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_successful_force_redeploy_token: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock: Option<Clock>,
    /// The ten rollouts before this one, newest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<PastRollout>,
}

/// What `spec.progressDeadlineSeconds` is measured against. It is for the operator's own use.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Clock {
    /// The last progress in Unix seconds, moved on by the time spent held.
    pub since: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped_at: Option<i64>,
    pub most_updated: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fewest_left: Option<i64>,
    /// The workloads have been complete at least once.
    pub completed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lag: Option<LagMark>,
}

/// The replicas' highest lag until it first falls, and their lowest from then on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct LagMark {
    pub behind: i64,
    pub falling: bool,
    pub at: i64,
}

/// A rollout as it stood when the next one began.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PastRollout {
    pub rollout: i64,
    pub revision: String,
    pub observed_generation: i64,
    /// `Pending` or `InProgress` here means that it was superseded.
    pub phase: Phase,
    pub trigger: Trigger,
    pub reason_code: String,
    pub verified: bool,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub image: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub observed_build_revisions: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed_at: Option<Time>,
}

impl Lifecycle {
    /// Whether this record is about that generation and those inputs. Inputs that cannot be read
    /// are not evidence of a change. A record without a number was left by another operator.
    pub(crate) fn describes(&self, generation: i64, inputs: Option<&str>) -> bool {
        let same_inputs = match (self.inputs.as_deref(), inputs) {
            (Some(recorded), Some(read)) => recorded == read,
            _ => true,
        };
        self.rollout > 0 && self.observed_generation == generation && same_inputs
    }
}

impl From<&Lifecycle> for PastRollout {
    fn from(current: &Lifecycle) -> Self {
        Self {
            rollout: current.rollout,
            revision: current.revision.clone(),
            observed_generation: current.observed_generation,
            phase: current.phase,
            trigger: current.trigger,
            reason_code: current.reason_code.clone(),
            verified: current.verified,
            image: current.image.clone(),
            observed_build_revisions: current.observed_build_revisions.clone(),
            started_at: current.started_at.clone(),
            completed_at: current.completed_at.clone(),
        }
    }
}
