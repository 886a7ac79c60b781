//! The pod template. Any change to what this renders restarts every user's pods on upgrade.

use k8s_openapi::api::core::v1::{PodAffinityTerm, PodAntiAffinity, WeightedPodAffinityTerm};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use serde_json::{Value, json};

use super::{Role, compact};
use crate::memgraph::api::{GRACE_PERIOD_SECONDS, SpreadScope, SpreadStrength};
use crate::objects::FLAGS_DIGEST;

const FORCE_REDEPLOY_TOKEN: &str = "rollbook.io/force-redeploy-token";

impl Role<'_> {
    pub(super) fn pod_template(&self) -> Value {
        let spec = &self.cluster.spec;
        let scheduling = spec.scheduling.of(self.set);
        let ids = &spec.security_context;
        let grace_period = spec.termination_grace_period_seconds.of(self.set).unwrap_or(GRACE_PERIOD_SECONDS);

        let mut annotations = spec.pod_annotations.of(self.set).clone();

        annotations.insert(FLAGS_DIGEST.into(), self.flags().digest);
        annotations.extend(self.vector_annotation());
        if let Some(token) = spec.force_redeploy_token.as_ref().filter(|token| !token.is_empty()) {
            annotations.insert(FORCE_REDEPLOY_TOKEN.into(), token.clone());
        }

        let mut constraints = scheduling.topology_spread_constraints.clone();
        for constraint in &mut constraints {
            constraint.label_selector.get_or_insert_with(|| self.peers(SpreadScope::Role));
        }

        json!({
            "metadata": {
                "labels": self.labels(&spec.labels.of(self.set).pod_labels),
                "annotations": annotations,
            },
            "spec": compact(json!({
                // A Service called memgraph-coordinator would inject MEMGRAPH_COORDINATOR_PORT,
                // which makes Memgraph discard its high-availability flags.
                "enableServiceLinks": false,
                "terminationGracePeriodSeconds": grace_period,
                "serviceAccountName": spec.service_account_name,
                "automountServiceAccountToken": spec.service_account_name.is_none().then_some(false),
                "imagePullSecrets": spec.image_pull_secrets,
                "securityContext": compact(json!({
                    "runAsNonRoot": true,
                    "runAsUser": ids.run_as_user,
                    "runAsGroup": ids.run_as_group,
                    "fsGroup": ids.fs_group,
                    "fsGroupChangePolicy": ids.fs_group.map(|_| "OnRootMismatch"),
                    "seccompProfile": { "type": "RuntimeDefault" },
                })),
                "initContainers": self.init_containers(),
                "containers": self.containers(),
                "volumes": self.volumes(),
                "nodeSelector": scheduling.node_selector,
                "tolerations": scheduling.tolerations,
                "priorityClassName": scheduling.priority_class_name,
                "topologySpreadConstraints": constraints,
                "affinity": compact(json!({
                    "nodeAffinity": scheduling.node_affinity,
                    "podAntiAffinity": self.anti_affinity(),
                })),
            })),
        })
    }

    fn volumes(&self) -> Vec<Value> {
        let spec = &self.cluster.spec;
        let flags = self.flags().config_map;
        let mut volumes =
            vec![json!({ "name": "tmp", "emptyDir": {} }), json!({ "name": "flags", "configMap": { "name": flags } })];
        volumes.extend(
            self.certificates().map(
                |certificate| json!({ "name": certificate.volume, "secret": { "secretName": certificate.secret } }),
            ),
        );
        volumes.extend(self.vector_volumes());
        volumes.extend(spec.extra_volumes.of(self.set).iter().map(|volume| json!(volume)));
        volumes
    }

    /// The operator's term, followed by the user's.
    fn anti_affinity(&self) -> PodAntiAffinity {
        let scheduling = &self.cluster.spec.scheduling;
        let mut terms = scheduling.of(self.set).pod_anti_affinity.clone().unwrap_or_default();
        let Some(spread) = &scheduling.pod_anti_affinity else {
            return terms;
        };
        let term = PodAffinityTerm {
            label_selector: Some(self.peers(spread.scope)),
            topology_key: spread.topology_key.clone(),
            ..PodAffinityTerm::default()
        };
        match spread.strength {
            SpreadStrength::Required => {
                terms.required_during_scheduling_ignored_during_execution.get_or_insert_default().insert(0, term)
            }
            SpreadStrength::Preferred => terms
                .preferred_during_scheduling_ignored_during_execution
                .get_or_insert_default()
                .insert(0, WeightedPodAffinityTerm { weight: 100, pod_affinity_term: term }),
        }
        terms
    }

    fn peers(&self, scope: SpreadScope) -> LabelSelector {
        let mut labels = self.selector();
        if scope == SpreadScope::Cluster {
            labels.remove("app.kubernetes.io/component");
        }
        LabelSelector { match_labels: Some(labels), match_expressions: None }
    }
}
