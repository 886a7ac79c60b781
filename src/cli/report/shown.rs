//! What a report may show. A field that is not listed here is withheld, and so is any that a later release adds.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::scrub::{Scrubber, WITHHELD};

/// Objects and lists whose fields are judged one by one. None of them may be free-form, as a payload is.
const OPENED: &str = "metadata spec status template nodes data ingestion image images managedFields ownerReferences finalizers
    containers initContainers additionalContainer env envFrom ports volumes volumeMounts volumeClaimTemplates persistentVolumeClaim
    configMap readinessProbe livenessProbe startupProbe startUpProbe httpGet tcpSocket securityContext containerSecurityContext
    containerStatuses initContainerStatuses state lastState running waiting terminated conditions
    resources requests limits capacity allocatedResources accessModes storage coordinators
    selector matchLabels matchExpressions values strategy updateStrategy rollingUpdate persistentVolumeClaimRetentionPolicy
    tolerations services podDisruptionBudgetSpec hpAutoscaler scaleTargetRef rollout middleManagerDrainStrategy
    flags tls bolt intraCluster terminationGracePeriodSeconds
    switchover switchoverRequest awaitingApproval from to takeover druidNodeStatus";

/// Strings that are shown if they are one word. Numbers and booleans of an opened object always are.
const WORDS: &str = "apiVersion kind name namespace uid resourceVersion creationTimestamp deletionTimestamp finalizers
    manager operation subresource time type status reason phase lastTransitionTime lastUpdateTime startTime startedAt finishedAt
    image imageID imagePullPolicy pullPolicy repository tag containerName nodeName hostname subdomain serviceName serviceAccountName
    serviceAccount priorityClassName restartPolicy qosClass podIP hostIP clusterIP protocol scheme port targetPort mountPath claimName
    cpu memory storage ephemeral-storage accessModes storageClassName volumeMode volumeName whenDeleted whenScaled
    libPVCSize logPVCSize retentionPolicy key operator effect values maxSurge maxUnavailable minAvailable unhealthyPodEvictionPolicy
    podManagementPolicy currentRevision updateRevision nodeType nodeConfigMountPath commonConfigMountPath mode topologyKey
    drainTimeout podReadyTimeout forceRedeployToken expectedBuildRevision druidCluster taskId
    observedUID observedPods rulesDigest main highestMainRelease instance podUid id from to state step lastWrite noticed tried
    druidNodeConditionStatus druidNodeConditionType";

/// Parts of a status that the operator writes whole, from names and from its tables.
const OPERATORS_OWN: &str = "deploymentLifecycle decision members schedule";
/// The objects whose `message` is shown. That of `terminated` is whatever the container wrote.
const SPEAKERS: &str = "conditions waiting switchoverRequest awaitingApproval";

/// Maps with keys of anybody's choice. Only the values of [`MARKS`] are shown.
const MARKED: &str = "labels annotations podLabels podAnnotations workloadAnnotations matchLabels selector data flags";
const MARKS: &str = "app component nodeSpecUniqueStr druid_cr controller-revision-hash pod-template-hash
    app.kubernetes.io/name app.kubernetes.io/instance app.kubernetes.io/component app.kubernetes.io/managed-by app.kubernetes.io/version
    statefulset.kubernetes.io/pod-name deployment.kubernetes.io/revision kubectl.kubernetes.io/restartedAt druid.apache.org/ignored
    rollbook.io/paused rollbook.io/supervised rollbook.io/approve rollbook.io/drain rollbook.io/eviction rollbook.io/role
    rollbook.io/accept-takeover rollbook.io/accept-downgrade rollbook.io/accept-unavailable rollbook.io/released-at
    rollbook.io/stands-in-for rollbook.io/force-redeploy-token rollbook.io/task-done";

/// Events of Kubernetes whose messages quote no command, no output and no rejected value.
const TAME_EVENTS: &str = "Scheduled FailedScheduling Preempted Evicted NodeNotReady Pulling Pulled Created Started Killing BackOff
    SuccessfulCreate SuccessfulDelete ScalingReplicaSet SuccessfulRescale NoPods WaitForFirstConsumer ProvisioningSucceeded
    SuccessfulAttachVolume FailedAttachVolume Resizing FileSystemResizeRequired FileSystemResizeSuccessful";

fn has(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

fn is_word(text: &str) -> bool {
    text.len() <= 512 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:@+%".contains(&byte))
}

/// Copies what may be shown, and remembers the rest, since a message or a log can quote it.
#[derive(Default)]
pub(super) struct Sieve {
    shown: BTreeSet<String>,
    /// Each with the name of its field or variable.
    withheld: BTreeSet<(String, String)>,
}

impl Sieve {
    pub(super) fn object(&mut self, object: &Value) -> Value {
        self.fields("", object)
    }

    pub(super) fn scrubber(&self) -> Scrubber {
        Scrubber::new(&self.withheld, &self.shown)
    }

    fn fields(&mut self, parent: &str, object: &Value) -> Value {
        // An environment variable or a header has its name beside its value.
        let variable = object["name"].as_str().unwrap_or_default();
        let fields = object.as_object().into_iter().flatten().map(|(field, value)| {
            let shown = match (parent, field.as_str()) {
                (_, "value") => self.withhold(variable, value),
                ("nodes", _) if value.is_object() => self.fields("", value),
                ("status", own) if has(OPERATORS_OWN, own) => value.clone(),
                (_, "message") if has(SPEAKERS, parent) => value.clone(),
                ("selector", "matchLabels" | "matchExpressions") if !value.is_string() => self.value(field, value),
                _ if has(MARKED, parent) => match value.as_str().filter(|_| has(MARKS, field)) {
                    Some(text) => self.word(field, text),
                    None if parent == "flags" && value.is_object() => self.fields("flags", value),
                    None => self.withhold(field, value),
                },
                _ => self.value(field, value),
            };
            (field.clone(), shown)
        });
        Value::Object(fields.collect())
    }

    fn value(&mut self, field: &str, value: &Value) -> Value {
        match value {
            Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
            Value::String(text) if has(WORDS, field) => self.word(field, text),
            Value::Array(items) if has(OPENED, field) => items.iter().map(|item| self.value(field, item)).collect(),
            Value::Object(_) if has(OPENED, field) || has(MARKED, field) => self.fields(field, value),
            _ => self.withhold(field, value),
        }
    }

    fn word(&mut self, field: &str, text: &str) -> Value {
        if !is_word(text) {
            return self.withhold(field, &text.into());
        }
        self.shown.insert(text.into());
        text.into()
    }

    /// Not even a length or a digest is left, against which a guess could be checked.
    fn withhold(&mut self, field: &str, value: &Value) -> Value {
        match value {
            Value::String(text) => drop(self.withheld.insert((field.into(), text.clone()))),
            Value::Number(number) => drop(self.withheld.insert((field.into(), number.to_string()))),
            Value::Array(items) => items.iter().for_each(|item| drop(self.withhold(field, item))),
            Value::Object(fields) => fields.iter().for_each(|(field, part)| drop(self.withhold(field, part))),
            Value::Null | Value::Bool(_) => {}
        }
        WITHHELD.into()
    }
}

pub(super) fn event(event: &Value) -> Value {
    let source = [&event["reportingComponent"], &event["source"]["component"]];
    let source = source.into_iter().filter_map(Value::as_str).find(|source| !source.is_empty()).unwrap_or_default();
    let first = |values: [&Value; 3]| values.into_iter().find(|value| !value.is_null()).cloned();
    let (subject, reason) =
        (&event["involvedObject"], event["reason"].as_str().filter(|it| is_word(it)).unwrap_or(WITHHELD));
    let is_tame = source == crate::objects::MANAGER || has(TAME_EVENTS, reason);
    json!({
        "time": first([&event["series"]["lastObservedTime"], &event["lastTimestamp"], &event["eventTime"]]),
        "count": first([&event["series"]["count"], &event["count"], &json!(1)]),
        "kind": subject["kind"],
        "name": subject["name"],
        "type": event["type"],
        "reason": reason,
        "source": source,
        "message": event["message"].as_str().filter(|_| is_tame).unwrap_or(WITHHELD),
    })
}
