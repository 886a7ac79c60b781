//! From a `Druid` resource to its objects. Reads nothing.
//!
//! Names, list order and hashes equal the Go operator's: any difference in a pod template would
//! restart the pods of a cluster that is taken over.

mod brake;
mod budgets;
mod check;
mod config;
mod limits;
mod live;
mod pod;
mod restarts;
#[cfg(test)]
mod tests;

use k8s_openapi::{
    api::{
        apps::v1::{
            Deployment, DeploymentSpec, DeploymentStrategy, RollingUpdateDeployment, StatefulSet, StatefulSetSpec,
        },
        autoscaling::v2::HorizontalPodAutoscaler,
        core::v1::{ConfigMap, PersistentVolumeClaim, PodTemplateSpec, Service, ServicePort},
        networking::v1::Ingress,
        policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec},
    },
    apimachinery::pkg::{
        apis::meta::v1::{LabelSelector, ObjectMeta},
        util::intstr::IntOrString,
    },
};
use kube::ResourceExt;
use serde_json::{Value, json};

pub(crate) use self::brake::Brake;
pub(super) use self::{
    budgets::budgets,
    check::check,
    config::{common_files, common_name, hash_of},
    limits::check_size,
    live::{Fitted, Fixed},
    restarts::keep_restarts,
};
use super::api::{Druid, DruidSpec, Map, NodeSpec, Shared, given};
use crate::{objects::Kind, text::digest};

pub(super) const CLUSTER_LABEL: &str = "druid_cr";
/// The label that holds the name of a group's workload.
pub(super) const GROUP_LABEL: &str = "nodeSpecUniqueStr";
pub(super) const TYPE_LABEL: &str = "component";

/// The objects of a new cluster. `extraCommonConfig` maps are not read, so their files are absent.
pub(crate) fn objects(druid: &Druid) -> Result<Vec<Value>, String> {
    check_size(&druid.spec).and_then(|()| check(druid))?;
    let common = common_config(druid, common_files(&druid.spec));
    let mut objects = vec![json!(common)];
    for group in Group::all(druid) {
        let (config, selector) = (group.config(), group.labels());
        let template = group.template(&common, &config);
        objects.push(json!(config));
        objects.extend(group.services(&selector).iter().map(|service| json!(service)));
        objects.extend(group.claims().iter().map(|claim| json!(claim)));
        let mut workload = group.workload(template);
        if druid.spec.rolls_pods() {
            Brake::AT_REST.write(group.kind(), &mut workload["spec"]);
        }
        objects.push(workload);
        objects.extend(group.companions(&selector));
    }
    Ok(objects)
}

pub(super) fn common_config(druid: &Druid, files: Map) -> ConfigMap {
    config::config_map(meta(druid, common_name(druid), cluster_labels(druid)), files)
}

/// The common configuration under a name that is only ever given to these files.
pub(super) fn common_copy(druid: &Druid, common: &ConfigMap) -> ConfigMap {
    let name = format!("{}-{}", common_name(druid), &digest(hash_of(common))[..10]);
    config::config_map(meta(druid, name, cluster_labels(druid)), common.data.clone().unwrap_or_default())
}

fn cluster_labels(druid: &Druid) -> Map {
    Map::from([("app".into(), "druid".into()), (CLUSTER_LABEL.into(), druid.name_any())])
}

fn meta(druid: &Druid, name: String, labels: Map) -> ObjectMeta {
    ObjectMeta { name: Some(name), namespace: druid.namespace(), labels: Some(labels), ..ObjectMeta::default() }
}

/// One entry of `spec.nodes`, together with what it inherits.
#[derive(Clone)]
pub(super) struct Group<'a> {
    druid: &'a Druid,
    pub key: &'a str,
    pub node: &'a NodeSpec,
    /// The name of the workload, and the stem of every other name.
    pub name: String,
}

impl<'a> Group<'a> {
    pub(super) fn all(druid: &'a Druid) -> impl Iterator<Item = Self> {
        druid.spec.nodes.iter().map(move |(key, node)| Self {
            druid,
            key,
            node,
            name: format!("druid-{}-{key}", druid.name_any()),
        })
    }

    fn top(&self) -> &'a DruidSpec {
        &self.druid.spec
    }

    /// The group's string if it is not empty, else the cluster's.
    pub(super) fn text(&self, field: fn(&Shared) -> &Option<String>) -> Option<&'a str> {
        given(field(&self.node.shared)).or(given(field(&self.top().shared)))
    }

    /// The group's value if it is present, even when empty, else the cluster's.
    pub(super) fn whole<T>(&self, field: fn(&Shared) -> &Option<T>) -> Option<&'a T> {
        field(&self.node.shared).as_ref().or(field(&self.top().shared).as_ref())
    }

    /// The cluster's items, then the group's.
    pub(super) fn appended<T: 'a>(
        &self,
        field: fn(&Shared) -> &Option<Vec<T>>,
    ) -> impl Iterator<Item = &'a T> + use<'a, T> {
        [field(&self.top().shared), field(&self.node.shared)].into_iter().flatten().flatten()
    }

    pub(super) fn merged(&self, field: fn(&Shared) -> &Option<Map>) -> Map {
        let levels = [field(&self.top().shared), field(&self.node.shared)];
        levels.into_iter().flatten().flat_map(Map::clone).collect()
    }

    /// A property by Druid's own rules: a variable beats the group's properties, which beat the common ones.
    pub(super) fn property<'t>(&'t self, common: &'t str, key: &str) -> Option<&'t str> {
        let mut env = self.whole(|level| &level.env).into_iter().flatten().rev();
        let variable = env.find(|it| it.name == key.replace('.', "_")).and_then(|it| it.value.as_deref());
        let lines = [common, &self.node.properties].into_iter().flat_map(str::lines);
        let mut entries = lines.filter_map(|line| line.split_once(['=', ':']));
        variable.or_else(|| Some(entries.rfind(|(name, _)| name.trim() == key)?.1)).map(str::trim)
    }

    pub(in crate::druid) fn kind(&self) -> Kind {
        if self.node.kind == "Deployment" { Kind::Deployment } else { Kind::StatefulSet }
    }

    pub(super) fn image(&self) -> &'a str {
        self.text(|level| &level.image).unwrap_or_default()
    }

    /// An autoscaler never leaves zero, so under one an absent count is its minimum.
    pub(super) fn replicas(&self) -> u32 {
        let least = self.node.hp_autoscaler.as_ref().map(|it| it.min_replicas.unwrap_or(1));
        self.node.replicas.or(least).and_then(|count| count.try_into().ok()).unwrap_or(0)
    }

    pub(super) fn labels(&self) -> Map {
        let mut labels = self.merged(|level| &level.pod_labels);
        labels.extend(cluster_labels(self.druid));
        labels.insert(GROUP_LABEL.into(), self.name.clone());
        labels.insert(TYPE_LABEL.into(), self.node.node_type.as_str().into());
        labels
    }

    pub(super) fn config(&self) -> ConfigMap {
        let meta = meta(self.druid, format!("{}-config", self.name), self.labels());
        config::config_map(meta, config::group_files(self))
    }

    pub(super) fn service_names(&self) -> impl Iterator<Item = String> {
        let services = self.whole(|level| &level.services).into_iter().flatten();
        services.map(|service| given(&service.metadata.name).unwrap_or("%s").replace("%s", &self.name))
    }

    /// `selector` is the workload's, which every one of its pods is known to match.
    pub(super) fn services(&self, selector: &Map) -> Vec<Service> {
        let labels = self.labels();
        let service = |(given, name): (&Service, String)| {
            let mut spec = given.spec.clone().unwrap_or_default();
            let own = spec.selector.get_or_insert_default();
            own.retain(|key, _| !labels.contains_key(key));
            own.extend(selector.clone());
            spec.ports.get_or_insert_with(|| {
                vec![ServicePort {
                    name: Some("service-port".into()),
                    port: self.node.port,
                    target_port: Some(IntOrString::Int(self.node.port)),
                    ..ServicePort::default()
                }]
            });
            Service { metadata: self.adorned(name, &given.metadata), spec: Some(spec), status: None }
        };
        let services = self.whole(|level| &level.services).into_iter().flatten();
        services.zip(self.service_names()).map(service).collect()
    }

    /// The claims that stand alone.
    pub(super) fn claims(&self) -> Vec<PersistentVolumeClaim> {
        let claim = |claim: &PersistentVolumeClaim| {
            let name = given(&claim.metadata.name).unwrap_or(&self.name);
            PersistentVolumeClaim {
                metadata: self.adorned(name.into(), &claim.metadata),
                spec: claim.spec.clone(),
                status: None,
            }
        };
        self.node.persistent_volume_claim.iter().flatten().map(claim).collect()
    }

    pub(super) fn claim_templates(&self) -> Vec<&'a PersistentVolumeClaim> {
        let templates = self.appended(|level| &level.volume_claim_templates);
        templates.filter(|_| self.kind() == Kind::StatefulSet).collect()
    }

    /// The user's metadata, overlaid with the group's labels.
    fn adorned(&self, name: String, own: &ObjectMeta) -> ObjectMeta {
        let mut labels = own.labels.clone().unwrap_or_default();
        labels.extend(self.labels());
        ObjectMeta {
            annotations: own.annotations.clone(),
            finalizers: own.finalizers.clone(),
            ..meta(self.druid, name, labels)
        }
    }

    /// The Ingress, the disruption budget and the autoscaler, where the group has them.
    pub(super) fn companions(&self, selector: &Map) -> Vec<Value> {
        let plain = || meta(self.druid, self.name.clone(), cluster_labels(self.druid));
        let ingress = self.node.ingress.as_deref().map(|spec| {
            json!(Ingress {
                metadata: ObjectMeta { annotations: self.node.ingress_annotations.clone(), ..plain() },
                spec: Some(spec.clone()),
                status: None,
            })
        });
        // Under `Pods` the cluster has budgets of its own, and a pod that two select cannot be evicted.
        let budget = self.node.pod_disruption_budget_spec.as_deref().filter(|_| !self.top().rolls_pods()).map(|spec| {
            json!(PodDisruptionBudget {
                metadata: meta(self.druid, self.name.clone(), self.labels()),
                spec: Some(PodDisruptionBudgetSpec { selector: Some(matching(selector.clone())), ..spec.clone() }),
                status: None,
            })
        });
        let autoscaler =
            self.node.hp_autoscaler.as_deref().map(|spec| {
                json!(HorizontalPodAutoscaler { metadata: plain(), spec: Some(spec.clone()), status: None })
            });
        [ingress, budget, autoscaler].into_iter().flatten().collect()
    }

    pub(super) fn workload(&self, template: PodTemplateSpec) -> Value {
        let annotations = self.merged(|level| &level.workload_annotations);
        let metadata = ObjectMeta {
            annotations: Some(annotations).filter(|all| !all.is_empty()),
            ..meta(self.druid, self.name.clone(), self.labels())
        };
        let (replicas, selector) = (self.replicas().try_into().ok(), matching(self.labels()));
        if self.kind() == Kind::Deployment {
            let strategy = DeploymentStrategy {
                type_: Some("RollingUpdate".into()),
                rolling_update: Some(RollingUpdateDeployment {
                    max_surge: self.node.max_surge.map(IntOrString::Int),
                    max_unavailable: self.node.max_unavailable.map(IntOrString::Int),
                }),
            };
            let spec =
                DeploymentSpec { replicas, selector, template, strategy: Some(strategy), ..DeploymentSpec::default() };
            return json!(Deployment { metadata, spec: Some(spec), status: None });
        }
        let policies = [&self.node.shared, &self.top().shared].map(|level| &level.pod_management_policy);
        let claims: Vec<_> = self.claim_templates().into_iter().cloned().collect();
        let spec = StatefulSetSpec {
            replicas,
            selector,
            template,
            service_name: self.service_names().next(),
            pod_management_policy: policies.into_iter().find(|policy| !policy.is_empty()).cloned(),
            update_strategy: self.whole(|level| &level.update_strategy).cloned(),
            volume_claim_templates: Some(claims).filter(|all| !all.is_empty()),
            ..StatefulSetSpec::default()
        };
        json!(StatefulSet { metadata, spec: Some(spec), status: None })
    }
}

fn matching(labels: Map) -> LabelSelector {
    LabelSelector { match_labels: Some(labels), match_expressions: None }
}

/// The storage that a claim or a claim template asks for.
pub(super) fn requested_size(claim: &PersistentVolumeClaim) -> Option<&str> {
    let requests = claim.spec.as_ref()?.resources.as_ref()?.requests.as_ref()?;
    requests.get("storage").map(|size| size.0.as_str())
}
