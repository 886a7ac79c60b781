//! What a change would cost, for the gate of `rollbook plan`.
//!
//! A handover to a replica is no risk here: every upgrade has one.

use kube::ResourceExt;

use super::{
    api::{MemgraphCluster, RetentionPolicy},
    facts::upgrade,
    names::{self, SETS, Set},
    snapshot::{Observation, READ_ONLY},
};
use crate::{
    objects::{Children, Kind},
    pass::forecast::{Forecast, Risk, RiskKind, Situation},
};

pub(super) fn of_change(
    situation: &Situation<MemgraphCluster>,
    before: &Observation,
    forecast: &Forecast,
) -> Vec<Risk> {
    let (wanted, children) = (&situation.wanted, &situation.surroundings.children);
    let outages = lone_restart(wanted, forecast).into_iter().chain(read_only(situation)).chain(lost_access(situation));
    outages.chain(downgrade(before)).chain(deleted_volumes(wanted, children)).collect()
}

fn lone_restart(wanted: &MemgraphCluster, forecast: &Forecast) -> Option<Risk> {
    let pod = names::pod(&wanted.name_any(), Set::Data, 0);
    (wanted.spec.declared(Set::Data) == 1 && forecast.restarts(&pod)).then(|| {
        RiskKind::Outage.because(format!(
            "{pod} is the only data instance, so reads and writes stop while it restarts. \
             To avoid that, first raise spec.dataInstances."
        ))
    })
}

fn read_only(situation: &Situation<MemgraphCluster>) -> Option<Risk> {
    let refuses_writes =
        |cluster: &MemgraphCluster| cluster.spec.coordinator_settings().get(READ_ONLY).is_some_and(|it| it == "true");
    (refuses_writes(&situation.wanted) && !situation.live.as_ref().is_some_and(refuses_writes))
        .then(|| RiskKind::Outage.because(format!("spec.flags.coordinators sets {READ_ONLY}, so writes stop.")))
}

fn lost_access(situation: &Situation<MemgraphCluster>) -> Option<Risk> {
    let before = situation.live.as_ref()?.spec.access_type()?;
    (situation.wanted.spec.access_type() != Some(before)).then(|| {
        RiskKind::Outage.because(format!(
            "spec.externalAccess no longer has the type {before:?}, so clients outside lose the addresses that they use."
        ))
    })
}

/// Also one whose loss is accepted.
fn downgrade(seen: &Observation) -> Option<Risk> {
    let (served, wanted) = upgrade::downgrade_between(seen)?;
    Some(RiskKind::Downgrade.because(format!("Memgraph {wanted} cannot read the data that {served} has written.")))
}

/// Kubernetes deletes the claims of the pods that it scales away, and not those that an earlier scale-down left.
fn deleted_volumes(wanted: &MemgraphCluster, children: &Children) -> Option<Risk> {
    let mut claims = Vec::new();
    for set in SETS {
        let name = names::stateful_set(&wanted.name_any(), set);
        let count = children.workload(Kind::StatefulSet, &name).map_or(0, |live| live.desired);
        let is_deleted = |claim: &str| {
            wanted.spec.claim_sizes(set).iter().any(|(template, _)| {
                let ordinal = claim.strip_prefix(&format!("{template}-{name}-")).and_then(|it| it.parse().ok());
                ordinal.is_some_and(|ordinal| (wanted.spec.declared(set)..count).contains(&ordinal))
            })
        };
        claims.extend(children.claims.iter().map(|claim| claim.meta.name.as_str()).filter(|claim| is_deleted(claim)));
    }
    (wanted.spec.storage.retention_policy == RetentionPolicy::Delete && !claims.is_empty()).then(|| {
        RiskKind::VolumeDeletion.because(format!(
            "The scale-down deletes {}. To keep the data, set spec.storage.retentionPolicy to Retain.",
            claims.join(", ")
        ))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{
        memgraph::{readings::kubernetes, snapshot::InstanceRow},
        objects::{Claim, Meta, Pod, Workload},
        pass::forecast::{Files, Foreseen, Surroundings},
    };

    /// The risks of `spec` for data instances that run these tags and are all restarted. One more has left a claim.
    fn risks(tags: &[&str], main: Option<usize>, spec: Value) -> Vec<Risk> {
        let meta = |kind, name| Meta { kind, name, ..Meta::default() };
        let mut children = Children::default();
        let set = meta(Kind::StatefulSet, "g-data".into());
        children.workloads.push(Workload { meta: set, desired: tags.len() as u32, ..Workload::default() }.into());
        for (ordinal, tag) in tags.iter().enumerate() {
            let (meta, image) = (meta(Kind::Pod, format!("g-data-{ordinal}")), format!("memgraph:{tag}"));
            children.pods.push(Pod { meta, image, ready: true, ..Pod::default() }.into());
        }
        for ordinal in 0..=tags.len() {
            let meta = meta(Kind::PersistentVolumeClaim, format!("lib-storage-g-data-{ordinal}"));
            children.claims.push(Claim { meta, ..Claim::default() }.into());
        }
        let restarts = children.pods.iter().map(|pod| pod.meta.name.clone()).collect();
        let forecast = Forecast { steps: vec![Foreseen { restarts, ..Foreseen::default() }], ..Forecast::default() };
        let wanted = json!({ "metadata": { "name": "g" }, "spec": spec, "status": { "highestMainRelease": "3.9" } });
        let situation = Situation {
            wanted: serde_json::from_value(wanted).unwrap(),
            live: None,
            surroundings: Surroundings { children, revisions: Vec::new() },
            files: Ok(Files::new()),
            now: 0,
        };
        let mut seen = kubernetes::observation(&situation.wanted, &situation.surroundings.children, &[]);
        for one in
            seen.members.iter_mut().filter(|one| one.id.set == Set::Data && Some(one.id.ordinal as usize) == main)
        {
            one.listing = Some(InstanceRow { role: "main".into(), ..InstanceRow::default() });
        }
        of_change(&situation, &seen, &forecast)
    }

    fn kinds(tags: &[&str], main: Option<usize>, spec: Value) -> Vec<RiskKind> {
        risks(tags, main, spec).iter().map(|risk| risk.kind).collect()
    }

    #[test]
    fn a_downgrade_is_a_lower_minor_release_than_any_that_has_served() {
        for (tags, main, tag, is_one) in [
            (["3.12.1", "3.12.1"], Some(0), "3.10.0", true),
            (["3.10.0", "3.10.0"], Some(0), "3.9.7-relwithdebinfo", true),
            (["3.12.1", "3.12.1"], Some(0), "3.12.0", false),
            (["3.12.1", "3.12.1"], Some(0), "4.0.0", false),
            (["3.12.1", "3.12.1"], Some(0), "latest", false),
            (["3.12.1", "3.13.0"], Some(0), "3.12.1", false),
            (["3.12.1", "3.13.0"], Some(1), "3.12.1", true),
            (["3.13.0", "3.12.1"], None, "3.12.1", true),
            (["3.8.0", "3.8.0"], Some(0), "3.8.1", true),
        ] {
            let found = kinds(&tags, main, json!({ "image": { "tag": tag } }));
            assert_eq!(found, Vec::from_iter(is_one.then_some(RiskKind::Downgrade)), "{tags:?} {main:?} to {tag}");
        }
    }

    #[test]
    fn writes_stop_if_no_replica_is_left_or_the_spec_forbids_them() {
        let pair = |spec| kinds(&["3.12.1"; 2], Some(0), spec);
        assert_eq!(pair(json!({ "dataInstances": 1 })), [RiskKind::Outage]);
        assert_eq!(pair(json!({ "flags": { "coordinators": { "global-read-only": "true" } } })), [RiskKind::Outage]);
        assert_eq!(pair(json!({ "fenceWrites": true })), []);
    }

    #[test]
    fn only_the_claims_of_pods_that_leave_are_deleted() {
        let spec = |count, policy| json!({ "dataInstances": count, "storage": { "retentionPolicy": policy } });
        let found = risks(&["3.12.1"; 3], Some(0), spec(2, "Delete"));
        assert!(found[0].message.contains("deletes lib-storage-g-data-2."), "{found:?}");
        assert_eq!(kinds(&["3.12.1"; 3], Some(0), spec(3, "Delete")), []);
        assert_eq!(kinds(&["3.12.1"; 3], Some(0), spec(2, "Retain")), []);
    }
}
