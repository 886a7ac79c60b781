//! Fits a group's objects to what already runs: immutable fields stay, and no Service loses its pods.

use std::collections::BTreeMap;

use k8s_openapi::{
    api::core::v1::{ConfigMap, PersistentVolumeClaim, Service, ServicePort},
    apimachinery::pkg::{apis::meta::v1::LabelSelector, util::intstr::IntOrString},
};
use kube::ResourceExt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{CLUSTER_LABEL, GROUP_LABEL, Group, TYPE_LABEL, pod::PORT_NAME, requested_size};
use crate::{
    druid::{
        api::{DrainKind, Map, spelling},
        snapshot::{ClaimSource, WantedSettings},
    },
    objects::{Children, ClaimSettings, Kind, Manifest, STANDS_IN_FOR, Size, Workload, bytes},
};

/// The fields of a live workload that Kubernetes lets nobody change.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(in crate::druid) struct Fixed {
    selector: LabelSelector,
    pub service_name: Option<String>,
    pub pod_management_policy: Option<String>,
    volume_claim_templates: Option<Vec<PersistentVolumeClaim>>,
}

impl Fixed {
    pub(in crate::druid) fn of(workload: &Workload) -> Self {
        serde_json::from_str(&workload.immutable).unwrap_or_default()
    }

    pub(in crate::druid) fn selector(&self) -> Map {
        self.selector.match_labels.clone().unwrap_or_default()
    }
}

/// One group's objects.
pub(crate) struct Fitted {
    pub config: Option<Manifest>,
    /// As it would be created. Only its mutable parts are written to a live one.
    pub workload: Value,
    /// Services, the Ingress, the disruption budget and the autoscaler.
    pub companions: Vec<Manifest>,
    /// Claims that stand alone. They are created and patched, never rewritten.
    pub claims: Vec<Manifest>,
    pub claim_settings: BTreeMap<ClaimSource, WantedSettings>,
    /// The fields whose live values stay although the spec has others.
    pub kept: Vec<String>,
    /// The Services select only the pods that stand in for one that is withdrawn.
    pub narrowed: bool,
    /// An edit that Kubernetes would refuse, and that cannot be left out without changing its meaning.
    pub refused: Option<String>,
}

impl Fitted {
    /// When the Go operator wrote the group's ConfigMap, if it was the last to do so.
    pub(in crate::druid) fn go_operator_write(&self, children: &Children) -> Option<i64> {
        children.find(Kind::ConfigMap, &self.config.as_ref()?.name)?.go_operator
    }
}

impl Group<'_> {
    pub(in crate::druid) fn fit(&self, common: &ConfigMap, children: &Children) -> Fitted {
        let fixed = children.workload(self.kind(), &self.name).map(|live| Fixed::of(live));
        let config = self.config();
        let mut template = self.template(common, &config);
        let mut selector = fixed.as_ref().map_or_else(|| self.labels(), Fixed::selector);
        template.metadata.get_or_insert_default().labels.get_or_insert_default().extend(selector.clone());

        // While a group changes kind, its Services select the pods of both workloads.
        for twin in
            children.workloads.iter().filter(|live| live.meta.name == self.name && live.meta.kind != self.kind())
        {
            let theirs = Fixed::of(twin).selector();
            selector.retain(|key, value| theirs.get(key) == Some(value));
        }
        let withdrawn = self.withdrawn(children).map(|uid| (STANDS_IN_FOR.to_owned(), uid.to_owned()));
        let mut services = self.services(&selector.clone().into_iter().chain(withdrawn.clone()).collect());
        // The label is in the operator's cache, and the selector is not.
        services.iter_mut().for_each(|service| service.labels_mut().extend(withdrawn.clone()));
        let mut pods = children.pods.iter().filter(|pod| pod.meta.group.as_ref() == Some(&self.name));
        if pods.any(|pod| pod.last_port.is_some_and(|port| port != self.node.port)) {
            services.iter_mut().for_each(|service| self.target_by_name(service));
        }

        let workload = self.workload(template);
        let mut kept = Vec::new();
        let claim_settings = self.claim_settings(fixed.as_ref());
        let compared = fixed.map_or(Ok(()), |fixed| self.compare(&fixed, &workload, children, &mut kept));
        let at = |field: String| format!("spec.nodes.{}.{field}", self.key);
        let services = services.iter().map(|service| json!(service));
        Fitted {
            config: Manifest::new(json!(config)),
            workload,
            companions: services.chain(self.companions(&selector)).filter_map(Manifest::new).collect(),
            claims: self.claims().iter().filter_map(|claim| Manifest::new(json!(claim))).collect(),
            claim_settings,
            kept: kept.into_iter().map(at).collect(),
            narrowed: withdrawn.is_some(),
            refused: compared.err().map(at),
        }
    }

    fn claim_settings(&self, fixed: Option<&Fixed>) -> BTreeMap<ClaimSource, WantedSettings> {
        // These say whose a claim is, and when it is deleted.
        let ours = ["app", CLUSTER_LABEL, GROUP_LABEL, TYPE_LABEL, "toBeDeleted", "deletionTS"];
        let settings = |claim: &PersistentVolumeClaim, selector: &Map| {
            let mut settings = ClaimSettings::of(claim);
            settings.labels.retain(|key, _| !ours.contains(&key.as_str()) && !selector.contains_key(key));
            settings
        };
        let of_template = |wanted: &PersistentVolumeClaim| {
            let (name, fixed) = (wanted.name_any(), fixed?);
            let live = fixed.volume_claim_templates.iter().flatten().find(|live| live.name_any() == name)?;
            // Kubernetes lays the selector over a template's labels.
            let [wanted, live] = [wanted, live].map(|it| settings(it, &fixed.selector()));
            Some((ClaimSource::Template(name), WantedSettings { wanted, at_creation: Some(live) }))
        };
        let alone = self.claims().into_iter().map(|claim| {
            let wanted = settings(&claim, &Map::new());
            (ClaimSource::Alone(claim.name_any()), WantedSettings { wanted, at_creation: None })
        });
        self.claim_templates().into_iter().filter_map(of_template).chain(alone).collect()
    }

    /// The uid of the pod that has to leave the group's Services, if some other pod can keep them working.
    fn withdrawn(&self, children: &Children) -> Option<&str> {
        let live =
            || children.pods.iter().filter(|pod| pod.meta.group.as_ref() == Some(&self.name) && !pod.meta.terminating);
        let drains = self.druid.status.iter().flat_map(|status| &status.drains);
        let mut uids = drains.filter(|drain| drain.kind == DrainKind::Withdrawn).map(|drain| drain.pod_uid.as_str());
        uids.find(|uid| {
            live().any(|pod| pod.meta.uid == *uid)
                && live().any(|pod| pod.ready && pod.marks.stands_in_for.as_deref() == Some(uid))
        })
    }

    /// While `druid.port` changes, a name reaches each pod on the port that it has.
    fn target_by_name(&self, service: &mut Service) {
        let target = |port: &ServicePort| match &port.target_port {
            None | Some(IntOrString::Int(0)) => IntOrString::Int(port.port),
            Some(target) => target.clone(),
        };
        for port in service.spec.iter_mut().flat_map(|spec| spec.ports.iter_mut().flatten()) {
            if target(port) == IntOrString::Int(self.node.port) {
                port.target_port = Some(IntOrString::String(PORT_NAME.into()));
            }
        }
    }

    fn compare(
        &self,
        fixed: &Fixed,
        rendered: &Value,
        children: &Children,
        kept: &mut Vec<String>,
    ) -> Result<(), String> {
        const REPLACE: &str = "or move the group to a new key in spec.nodes";
        let labels = self.labels();
        for (key, live) in fixed.selector() {
            let field = if key == TYPE_LABEL { "nodeType".into() } else { format!("podLabels.{key}") };
            match labels.get(&key) {
                Some(wanted) if *wanted == live => {}
                Some(_) => {
                    return Err(format!(
                        "{field}: the selector of {} fixes it as {live:?}; restore that, {REPLACE}",
                        self.name
                    ));
                }
                None => kept.push(field),
            }
        }
        if self.kind() != Kind::StatefulSet {
            return Ok(());
        }
        let text = |field: &str| rendered["spec"][field].as_str();
        if text("serviceName").unwrap_or_default() != fixed.service_name.as_deref().unwrap_or_default() {
            kept.push("services[0] as the serviceName".into());
        }
        if text("podManagementPolicy").is_some_and(|wanted| Some(wanted) != fixed.pod_management_policy.as_deref()) {
            kept.push("podManagementPolicy".into());
        }

        let (wanted, live) = (self.claim_templates(), fixed.volume_claim_templates.as_deref().unwrap_or_default());
        for template in &wanted {
            let name = template.name_any();
            let Some(live) = live.iter().find(|live| live.name_any() == name) else {
                return Err(format!(
                    "volumeClaimTemplates: {name} cannot be added to the existing {}; remove it, {REPLACE}",
                    self.name
                ));
            };
            let [size, live_size] = [*template, live].map(|it| requested_size(it).unwrap_or_default());
            let stem = format!("{name}-{}", self.name);
            let mut claims = children
                .claims
                .iter()
                .filter(|claim| claim.meta.name.rsplit_once('-').is_some_and(|(it, _)| it == stem));
            if bytes(size) < bytes(live_size) {
                // A size that no volume has reached may have been a slip.
                let mut capacities = claims.clone().filter_map(|claim| claim.capacity.as_deref());
                if let Some(capacity) = capacities.find(|it| bytes(it) > bytes(size)) {
                    let least = if bytes(capacity) < bytes(live_size) { capacity } else { live_size };
                    return Err(format!("volumeClaimTemplates: {name} cannot shrink; ask for {least} or more"));
                }
                kept.push(format!("volumeClaimTemplates.{name} as the size {live_size} of later claims"));
            }
            if !self.top().scale_pvc_sts
                && bytes(size) > bytes(live_size)
                && claims.any(|claim| claim.size(size) == Size::TooSmall)
            {
                return Err(format!(
                    "volumeClaimTemplates: {name} grows from {live_size} to {size}; set spec.scalePvcSts to true"
                ));
            }
            if fixed_part(template) != fixed_part(live) {
                kept.push(format!("volumeClaimTemplates.{name}"));
            }
        }
        let removed =
            live.iter().map(ResourceExt::name_any).filter(|name| !wanted.iter().any(|it| it.name_any() == *name));
        kept.extend(removed.map(|name| format!("volumeClaimTemplates.{name}")));
        Ok(())
    }
}

/// What no edit of a claim template can change in a claim.
fn fixed_part(template: &PersistentVolumeClaim) -> Value {
    let mut spec = template.spec.clone().unwrap_or_default();
    spec.volume_mode.take_if(|mode| mode == "Filesystem");
    spec.volume_attributes_class_name = None;
    spec.resources.iter_mut().for_each(|resources| resources.requests = None);
    let annotations = template.annotations().iter().filter(|(key, _)| ClaimSettings::is_kubernetes_annotation(key));
    let annotations: BTreeMap<_, _> = annotations.collect();
    spelling::of_template(json!({ "spec": spec, "finalizers": template.finalizers(), "annotations": annotations }))
}
