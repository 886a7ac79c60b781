//! Marks, replaces and removes single pods.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use kube::{
    ResourceExt,
    api::{Patch, PostParams},
};
use serde_json::json;

use super::workload::Writer;
use crate::{
    druid::{
        api::Drain,
        facts::{pace, turn},
        record::Record,
        snapshot::{Group, Snapshot},
    },
    objects::{DELETION_COST, EVICTION, Eviction, Kind, MANAGER, Pod, RECORD, RELEASED_AT, STANDS_IN_FOR},
    runtime::{AT_ONCE, Error, Pass, Result, own_patch, within},
};

/// A cost counts down from this second, so that the pod chosen last is the cheapest.
const COST_EPOCH: i64 = 1_700_000_000;

pub(super) struct Pods<'a> {
    pub pass: &'a Pass<'a>,
    pub snapshot: &'a Snapshot,
}

impl Pods<'_> {
    pub(super) async fn mark(&self, pods: &[Arc<Pod>], mark: Option<Eviction>) -> Result<()> {
        self.pass.label_pods(pods, EVICTION, mark.map(Eviction::as_str)).await
    }

    /// The wait for the eviction runs from the first release, however often the gate closes in between.
    pub(super) async fn release(&self, pod: &Pod) -> Result<()> {
        let now = self.snapshot.observation.now;
        let since = pod.marks.released_at.filter(|_| turn::released_for(pod, now).is_some()).unwrap_or(now);
        let labels = json!({ EVICTION: Eviction::Released.as_str() });
        self.pass.patch_pod(pod, json!({ "labels": labels, "annotations": { RELEASED_AT: since.to_string() } })).await
    }

    /// Labels the pods that stay. The next pass makes the Services select that label.
    pub(super) async fn withdraw(&self, drain: &Drain) -> Result<()> {
        let (_, group) = self.group_of(&drain.pod_uid)?;
        let others = group.pods.iter().filter(|pod| pod.meta.uid != drain.pod_uid && !pod.meta.terminating);
        self.pass.label_pods(&others.cloned().collect::<Vec<_>>(), STANDS_IN_FOR, Some(&drain.pod_uid)).await
    }

    /// Makes a Service select all its pods again, without rendering it.
    pub(super) async fn widen(&self, service: &str) -> Result<()> {
        let patch = json!({ "metadata": { "labels": { STANDS_IN_FOR: null } }, "spec": { "selector": { STANDS_IN_FOR: null } } });
        let (api, params) = (self.pass.dynamic(Kind::Service), own_patch());
        within(format!("restore the selector of {service}"), api.patch_metadata(service, &params, &Patch::Merge(patch)))
            .await
            .map(drop)
    }

    /// With its index, if the spec lists it.
    fn group_of(&self, uid: &str) -> Result<(Option<usize>, &Group)> {
        let mut groups = self.snapshot.observation.all_groups().enumerate();
        let found = groups.find(|(_, group)| group.pods.iter().any(|pod| pod.meta.uid == uid));
        let (index, group) = found.ok_or_else(|| Error::Outdated("find a pod's group".into()))?;
        Ok(((!group.retired).then_some(index), group))
    }

    async fn make_cheapest(&self, group: &Group, pod: &Pod) -> Result<()> {
        let lowest = group.pods.iter().map(|it| i64::from(it.marks.deletion_cost)).min().unwrap_or(0);
        let cost = (COST_EPOCH - self.snapshot.observation.now).min(lowest - 1).max(i32::MIN.into());
        self.pass.patch_pod(pod, json!({ "annotations": { DELETION_COST: cost.to_string() } })).await
    }

    pub(super) async fn replace(&self, batch: &[Arc<Pod>]) -> Result<()> {
        let calls: Vec<_> = batch.iter().map(|pod| self.replace_one(pod)).collect();
        stream::iter(calls).buffer_unordered(AT_ONCE).try_collect().await
    }

    async fn replace_one(&self, pod: &Pod) -> Result<()> {
        let (index, group) = self.group_of(&pod.meta.uid)?;
        let Some((index, leave)) = index.zip(pace::leave_for(&self.snapshot.observation, group, pod)) else {
            return self.pass.delete(&pod.meta).await;
        };
        self.make_cheapest(group, pod).await?;
        Writer::new(self.pass, self.snapshot, index).brake(Some(leave)).await
    }

    pub(super) async fn remove(&self, pod: &Pod) -> Result<()> {
        let (index, group) = self.group_of(&pod.meta.uid)?;
        let count = pace::count_keeping(&self.snapshot.observation, group, Some(pod), pace::target(group));
        // Without a gate any pod may go, and `Groups` has to work without the right to patch pods.
        if group.kind == Kind::Deployment && self.snapshot.observation.pods_mode {
            self.make_cheapest(group, pod).await?;
        }
        match index {
            Some(index) => Writer::new(self.pass, self.snapshot, index).shrink(count).await,
            None => self.shrink_retired(group, count).await,
        }
    }

    async fn shrink_retired(&self, group: &Group, count: u32) -> Result<()> {
        let (api, what) = (self.pass.dynamic(group.kind), || format!("shrink {}", group.name));
        let seen = group.workload.as_ref().map(|seen| (Some(&seen.meta.uid), Some(seen.generation)));
        let live = within(what(), api.get_opt(&group.name)).await?;
        let live = live.filter(|live| seen == Some((live.metadata.uid.as_ref(), live.metadata.generation)));
        let mut live = live.ok_or_else(|| Error::Outdated(what()))?;
        live.data["spec"]["replicas"] = json!(count);
        // If the group returns to the spec, this has it scaled up again.
        if let Some(record) = group.record.clone() {
            live.annotations_mut().insert(RECORD.into(), json!(Record { shrinking: true, ..record }).to_string());
        }
        let params = PostParams { dry_run: false, field_manager: Some(MANAGER.into()) };
        within(what(), api.replace(&group.name, &params, &live)).await.map(drop)
    }
}
