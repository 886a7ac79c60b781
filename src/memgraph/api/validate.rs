//! Refuses without an API server what the CRD refuses, and what no CRD can.

use std::sync::LazyLock;

use k8s_openapi::api::core::v1::{Container, Volume};
use kube::ResourceExt;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{MemgraphCluster, MemgraphClusterSpec, Named, labels, pick};
use crate::memgraph::names::{SETS, Set};
use crate::schema::Schema;

impl MemgraphCluster {
    /// The first mistake, as the field's path and the fix. A stored resource may predate the CRD.
    pub fn validate(&self) -> Result<(), String> {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::of::<MemgraphCluster>);
        let spec = json!(self.spec);
        // First, because this names the key, which a rule of the CRD cannot.
        labels::validate(&spec)?;
        SCHEMA.validate(&self.name_any(), spec)?;
        SETS.into_iter().try_for_each(|set| self.spec.validate_pod(set))
    }
}

impl MemgraphClusterSpec {
    /// The schema does not look inside the user's own containers and volumes.
    fn validate_pod(&self, set: Set) -> Result<(), String> {
        let role = pick(set, "coordinators", "data");
        let volumes = self.extra_volumes.of(set);
        for (index, volume) in volumes.iter().enumerate() {
            parse::<Volume>(volume, &format!("spec.extraVolumes.{role}[{index}]"))?;
        }
        for (index, mount) in self.extra_volume_mounts.of(set).iter().enumerate() {
            let name = &mount.name;
            let own = name == "tmp" || self.claim_sizes(set).iter().any(|(claim, _)| claim == name);
            if !own && !volumes.iter().any(|volume| volume.name == *name) {
                return Err(format!(
                    "spec.extraVolumeMounts.{role}[{index}].name: no volume is called {name:?}; add it to spec.extraVolumes.{role}"
                ));
            }
        }
        let mut seen = Vec::new();
        let lists = [("initContainers", &self.init_containers), ("userContainers", &self.user_containers)];
        for (field, containers) in lists {
            for (index, container) in containers.of(set).iter().enumerate() {
                let path = format!("spec.{field}.{role}[{index}]");
                if parse::<Container>(container, &path)?.image.unwrap_or_default().is_empty() {
                    return Err(format!("{path}.image: is required"));
                }
                if seen.contains(&&container.name) {
                    return Err(format!("{path}.name: an init container has this name; choose another"));
                }
                seen.push(&container.name);
            }
        }
        Ok(())
    }
}

fn parse<T: DeserializeOwned>(item: &Named, path: &str) -> Result<T, String> {
    serde_path_to_error::deserialize(&json!(item)).map_err(|error| format!("{path}: {}", error.inner()))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn refusal(spec: Value) -> String {
        MemgraphCluster::new("g", serde_json::from_value(spec).unwrap()).validate().expect_err("the spec passed")
    }

    #[test]
    fn what_the_api_server_refuses_is_refused_offline_in_the_same_words() {
        let cases = include_str!("../../../tests/fixtures/memgraph/refused.yaml");
        for case in serde_saphyr::from_str::<Vec<Value>>(cases).unwrap() {
            let refusal = refusal(case["spec"].clone());
            for words in case["says"].as_array().unwrap() {
                assert!(refusal.contains(words.as_str().unwrap()), "{case}: {refusal}");
            }
        }
    }

    #[test]
    fn mistakes_that_the_schema_cannot_see_name_their_field() {
        let sidecar = json!([{ "name": "a", "image": "a" }]);
        let spread = |selector| {
            let one = json!({ "maxSkew": 1, "topologyKey": "a", "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector });
            json!({ "scheduling": { "data": { "topologySpreadConstraints": [one] } } })
        };
        for (spec, start) in [
            (
                json!({ "labels": { "coordinators": { "serviceLabels": { "team": "Data Platform" } } } }),
                r#"spec.labels.coordinators.serviceLabels["team"]: not a label's value"#,
            ),
            (
                json!({ "labels": { "data": { "podLabels": { "a.b/c": "", "a/b/c": "d" } } } }),
                r#"spec.labels.data.podLabels["a/b/c"]: not a label's key"#,
            ),
            (
                json!({ "podAnnotations": { "data": { "a": "b".repeat(300_000) } } }),
                "spec.podAnnotations.data: must be at most 256 KiB",
            ),
            (
                json!({ "scheduling": { "podAntiAffinity": { "topologyKey": "my zone" } } }),
                "spec.scheduling.podAntiAffinity.topologyKey: not a label's key",
            ),
            (
                json!({ "scheduling": { "data": { "tolerations": [{ "key": "a", "value": "b c" }] } } }),
                "spec.scheduling.data.tolerations[0].value: not a label's value",
            ),
            (
                spread(json!({ "matchLabels": { "a": "b c" } })),
                r#"spec.scheduling.data.topologySpreadConstraints[0].labelSelector.matchLabels["a"]: not a label's value"#,
            ),
            (
                spread(json!({ "matchExpressions": [{ "key": "a b", "operator": "Exists" }] })),
                "spec.scheduling.data.topologySpreadConstraints[0].labelSelector.matchExpressions[0].key: not a label's key",
            ),
            (json!({ "dataInstance": 3 }), "spec.dataInstance: unknown field"),
            (json!({ "storage": { "data": { "size": 3 } } }), "spec.storage.data.size: unknown field"),
            (json!({ "userContainers": { "data": [{ "name": "a" }] } }), "spec.userContainers.data[0].image"),
            (
                json!({ "extraVolumes": { "data": [{ "name": "a", "secret": 1 }] } }),
                "spec.extraVolumes.data[0]: invalid type",
            ),
            (
                json!({ "extraVolumeMounts": { "data": [{ "name": "a", "mountPath": "/a" }] } }),
                "spec.extraVolumeMounts.data[0].name",
            ),
            (
                json!({ "userContainers": { "data": sidecar }, "initContainers": { "data": sidecar } }),
                "spec.userContainers.data[0].name",
            ),
        ] {
            let refusal = refusal(spec);
            assert!(refusal.starts_with(start), "{refusal}");
        }
    }

    #[test]
    fn every_rule_of_the_crd_can_be_evaluated_offline() {
        let cases = serde_saphyr::from_str::<Vec<Value>>(include_str!("../../../tests/fixtures/memgraph/refused.yaml"));
        let crd = json!(<MemgraphCluster as kube::CustomResourceExt>::crd());
        let root = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        let (rules, validator) = (kube::core::cel::compile_schema(root), kube::core::cel::Validator::new());
        for mut case in cases.unwrap() {
            crate::schema::fill(&mut case["spec"], &root["properties"]["spec"]);
            let resource = json!({ "metadata": { "name": "g" }, "spec": case["spec"] });
            let errors = validator.validate_compiled(&rules, &resource, None).err().map(|errors| errors.into_vec());
            for error in errors
                .into_iter()
                .flatten()
                .filter(|error| !error.rule.contains("quantity") || case["says"].to_string().contains("more than"))
            {
                assert_eq!(error.kind, kube::core::cel::ErrorKind::ValidationFailure, "{error}");
            }
        }
    }

    #[test]
    fn labels_and_annotations_that_would_run_are_accepted() {
        let spec = json!({
            "labels": { "data": { "podLabels": { "a.b/C_d": "", "app.kubernetes.io/name": "never used" } } },
            "podAnnotations": { "data": { "Example.com/note": "any text at all" } },
            "scheduling": { "data": { "nodeSelector": { "kubernetes.io/os": "linux" }, "tolerations": [{ "key": "", "operator": "Exists" }] } },
        });
        assert_eq!(MemgraphCluster::new("g", serde_json::from_value(spec).unwrap()).validate(), Ok(()));
    }

    #[test]
    fn a_name_is_refused_once_its_pods_could_not_be_labelled() {
        let named = |name: &str| MemgraphCluster::new(name, MemgraphClusterSpec::default()).validate();
        assert_eq!(named(&"a".repeat(40)), Ok(()));
        assert!(named(&"a".repeat(41)).is_err());
        assert!(named("1st").is_err());
    }
}
