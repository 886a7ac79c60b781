//! The status fields that both kinds share.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{self as meta, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Lifecycle, Phase};
use crate::rules::{OWN_REASONS, Verdict};

const MESSAGE_BYTES: usize = 1024;
const OBSERVATION_FAILED: &str = "ObservationFailed";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
    /// The generation that this status describes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// The `metadata.uid` that this status describes. Restored onto another resource, it counts for nothing.
    #[serde(default, rename = "observedUID", skip_serializing_if = "Option::is_none")]
    pub observed_uid: Option<String>,
    /// A digest of the pods that were ready. By it, `rollbook status` notices a stale status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_pods: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<meta::Condition>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deployment_lifecycle: Option<Lifecycle>,
    /// A digest of the running operator's tables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules_digest: Option<String>,
    /// The rule that decides the rollout's next step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<DecisionStatus>,
    /// Pods or node groups, in restart order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<MemberStatus>,
    /// The pods that the operator has yet to take away, while there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schedule: Option<Schedule>,
    /// A digest of the objects as last applied. It is for the operator's own use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub applied_digest: Option<String>,
    /// What is known of a Go operator that has managed the resource.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub takeover: Option<Takeover>,
    /// The rollout has begun to restart pods, and has not succeeded. It is kept only if a team's rule counts such clusters.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub restarting: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Takeover {
    /// When the Go operator last wrote one of the cluster's objects.
    pub last_write: Time,
    /// When rollbook noticed that.
    pub noticed: Time,
    /// When rollbook then began to take the objects over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tried: Option<Time>,
    /// The Go operator has written while rollbook ran, and has not yet been seen to have stopped.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub contested: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Schedule {
    /// The pods that would go together, in order. Only the first 50 batches are listed.
    pub batches: Vec<Vec<String>>,
    /// For all batches. It knows nothing of running tasks or of segments that have to move.
    pub estimated_seconds: i64,
    /// For each kind of server that has a pod to go, what that pod waits for.
    pub gates: Vec<DecisionStatus>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DecisionStatus {
    pub rule: String,
    pub outcome: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub message: String,
    /// What a person can do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The facts that made the rule fire.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub facts: BTreeMap<String, String>,
    /// The reason is one that the team has declared, and not one of rollbook's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub own_rule: bool,
    /// When the wait may end, if only time has to pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Time>,
}

impl From<&Verdict> for DecisionStatus {
    fn from(verdict: &Verdict) -> Self {
        Self {
            rule: verdict.rule.into(),
            outcome: verdict.outcome.into(),
            reason: verdict.reason.map(String::from),
            message: verdict.message.clone(),
            help: verdict.help.map(String::from),
            facts: verdict.facts.iter().map(|(fact, value)| ((*fact).into(), value.clone())).collect(),
            own_rule: verdict.reason.is_some_and(|reason| OWN_REASONS.contains(&(verdict.decision, reason))),
            until: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct MemberStatus {
    pub name: String,
    /// The member's facts, by their names in the spec of the rules.
    #[serde(default)]
    pub facts: BTreeMap<String, String>,
    /// Why the member is unwell.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
}

/// The condition, and the reason of the event, that warn of a licence or a certificate that ends soon.
pub(crate) const EXPIRING: &str = "Expiring";

/// A condition as one pass sees it, without its history.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Condition {
    pub type_: &'static str,
    /// `None` is `Unknown`.
    pub holds: Option<bool>,
    pub reason: &'static str,
    pub message: String,
}

impl Condition {
    pub(crate) fn new(
        type_: &'static str,
        holds: Option<bool>,
        reason: &'static str,
        message: impl Into<String>,
    ) -> Self {
        Self { type_, holds, reason, message: message.into() }
    }

    pub(crate) fn observation_failed(message: String) -> Self {
        Self::new("Converged", None, OBSERVATION_FAILED, message)
    }

    /// `reason` stands in where the verdict's outcome has none.
    pub(crate) fn of(condition: &'static str, holds: bool, reason: &'static str, verdict: &Verdict) -> Self {
        let help = verdict.help.map(|help| format!(" {help}")).unwrap_or_default();
        Self::new(
            condition,
            Some(holds),
            verdict.reason.unwrap_or(reason),
            format!("{} [{}].{help}", verdict.message, verdict.rule),
        )
    }
}

/// A kind's whole status: the shared fields beside its own.
pub(crate) trait WholeStatus: Clone + AsRef<Status> + AsMut<Status> {
    /// Brings the kind's own fields into line with the phase.
    fn follow_phase(&mut self) {}
}

impl Status {
    /// Whether a backup tool has copied this from another resource. The first release stored no uid,
    /// but a success that is older than the resource tells as much.
    pub(crate) fn is_restored(&self, resource: &meta::ObjectMeta) -> bool {
        let success = self.deployment_lifecycle.as_ref().filter(|rollout| rollout.phase == Phase::Succeeded);
        match (&self.observed_uid, success.and_then(|rollout| rollout.completed_at.as_ref())) {
            (Some(uid), _) => resource.uid.as_ref() != Some(uid),
            (None, completed) => completed.is_some_and(|time| Some(time) < resource.creation_timestamp.as_ref()),
        }
    }

    /// Whether this very rollout has succeeded, after which its builds need no more reading.
    pub(crate) fn succeeded(&self, generation: i64, inputs: Option<&str>) -> bool {
        self.deployment_lifecycle
            .as_ref()
            .is_some_and(|current| current.describes(generation, inputs) && current.phase == Phase::Succeeded)
    }

    /// Why the operator cannot look at this generation. Meanwhile the rest of the status is old news.
    pub(crate) fn observation_failure(&self, generation: i64) -> Option<&str> {
        let failed =
            |it: &&meta::Condition| it.reason == OBSERVATION_FAILED && it.observed_generation == Some(generation);
        self.conditions.iter().find(failed).map(|condition| condition.message.as_str())
    }

    pub(crate) fn is_contested(&self) -> bool {
        self.takeover.as_ref().is_some_and(|takeover| takeover.contested)
    }

    /// What ends soon, if anything does.
    pub(crate) fn expiring(&self) -> Option<&str> {
        self.conditions.iter().find(|it| it.type_ == EXPIRING && it.status == "True").map(|it| it.message.as_str())
    }

    pub(crate) fn set_condition(&mut self, next: &Condition, generation: Option<i64>, now: jiff::Timestamp) {
        let status = next.holds.map_or("Unknown", |holds| if holds { "True" } else { "False" });
        let known = self.conditions.iter_mut().find(|known| known.type_ == next.type_);
        let since =
            known.as_ref().filter(|known| known.status == status).map(|known| known.last_transition_time.clone());
        let condition = meta::Condition {
            type_: next.type_.into(),
            status: status.into(),
            reason: next.reason.into(),
            message: clip(&next.message).into(),
            observed_generation: generation,
            last_transition_time: since.unwrap_or(Time(now)),
        };
        match known {
            Some(known) => *known = condition,
            None => self.conditions.push(condition),
        }
    }
}

/// As much of a text as the status takes.
pub(super) fn clip(text: &str) -> &str {
    crate::text::clip(text, MESSAGE_BYTES)
}
