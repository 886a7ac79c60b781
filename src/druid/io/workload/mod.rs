//! Writes StatefulSets and Deployments.
//!
//! They are read, edited and replaced rather than applied. Server-side apply refuses the duplicate
//! ports and variables that working clusters have, and could not change the replica count while
//! leaving the template as it is.

mod requests;

use kube::{Api, ResourceExt, api::DynamicObject};
use serde_json::{Value, json};

use crate::{
    druid::{
        api::Map,
        facts::{self, pace},
        record::Record,
        render::{Brake, Fitted, keep_restarts},
        snapshot::{Group, Observation, Snapshot},
        takeover,
    },
    objects::{COMMON_VOLUME, Kind, Manifest, RESTARTED_AT, fields::GO_DRUID_HASH},
    runtime::{Pass, Result},
};

pub(super) struct Writer<'a> {
    pass: &'a Pass<'a>,
    snapshot: &'a Snapshot,
    group: &'a Group,
    objects: &'a Fitted,
    api: Api<DynamicObject>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(pass: &'a Pass<'a>, snapshot: &'a Snapshot, index: usize) -> Self {
        let group = &snapshot.observation.groups[index];
        Self { pass, snapshot, group, objects: &snapshot.objects[&group.name], api: pass.dynamic(group.kind) }
    }

    pub(super) async fn create(&self) -> Result<()> {
        if let Some(manifest) = Manifest::new(self.objects.workload.clone())
            && self.pass.claim_name(&manifest).await?.is_some()
        {
            // It only seemed to be missing, because somebody has removed a label.
            let mut object = self.get().await?;
            object.labels_mut().extend(self.wanted("labels"));
            return self.send(&object, false).await.map(drop);
        }
        let mut object = DynamicObject::new(&self.group.name, &self.group.kind.resource());
        object.data = json!({ "spec": self.objects.workload["spec"] });
        let mut record = Record::default();
        self.set_settings(&mut object, &mut record, pace::brake_for_template(self.cluster(), self.group));
        self.set_count(&mut object, &mut record);
        self.write_template(object, record).await
    }

    pub(super) async fn roll(&self) -> Result<()> {
        let (mut object, mut record) = self.read().await?;
        // Under such a webhook, the write that closes a turn would restart the pods once more.
        record.turn = record.volatile.is_empty();
        let same = record.rendered == self.group.wanted.template
            && facts::takeover::difference(self.cluster(), self.group).is_none();
        let misled = facts::misled_pod(self.group).filter(|_| same && !record.braked && self.is_intact(&record));
        if misled.is_some() {
            // Fails if the workload has changed since it was listed. Nothing below would, before a pod goes.
            self.write(object.clone(), &record, true).await?;
        }
        match misled {
            None => {
                record.repairs = if same { record.repairs.saturating_add(1) } else { 0 };
                self.set_settings(&mut object, &mut record, pace::brake_for_template(self.cluster(), self.group));
                self.write_template(object, record).await
            }
            // A Deployment starts a pod's successor first, which a deletion would not.
            Some(pod) if pod.ready && self.group.kind == Kind::Deployment => {
                self.put_configs().await?;
                object.data["spec"]["template"]["metadata"]["annotations"][RESTARTED_AT] =
                    json!(jiff::Timestamp::now().to_string());
                self.commit(object, record, true).await
            }
            Some(pod) => {
                self.put_configs().await?;
                if self.group.record.as_ref().is_some_and(|stored| stored.turn != record.turn) {
                    self.commit(object, record, true).await?;
                }
                self.pass.delete(&pod.meta).await
            }
        }
    }

    pub(super) async fn scale(&self) -> Result<()> {
        let (mut object, mut record) = self.read().await?;
        self.set_count(&mut object, &mut record);
        self.amend(object, record).await
    }

    pub(super) async fn update(&self) -> Result<()> {
        let (mut object, mut record) = self.read().await?;
        if !facts::takeover::is_halted(self.group) {
            self.set_settings(&mut object, &mut record, pace::wanted_brake(self.cluster(), self.group));
        }
        self.note_count(&mut record);
        record.shrinking &= !record.autoscaled;
        record.surplus.take_if(|count| *count != self.group.size());
        record.stored_settings = self.project(&self.write(object.clone(), &record, true).await?, &record).settings;
        self.amend(object, record).await
    }

    /// Writes the operator's strategy, or the spec's.
    pub(super) async fn brake(&self, brake: Option<Brake>) -> Result<()> {
        let (mut object, mut record) = self.read().await?;
        self.set_settings(&mut object, &mut record, brake);
        record.stored_settings = self.project(&self.write(object.clone(), &record, true).await?, &record).settings;
        self.amend(object, record).await
    }

    /// One step on the way to the spec's count.
    pub(super) async fn shrink(&self, count: u32) -> Result<()> {
        let (mut object, record) = self.read().await?;
        object.data["spec"]["replicas"] = json!(count);
        disown(&mut object);
        self.amend(object, Record { shrinking: count > record.replicas, ..record }).await
    }

    pub(super) async fn close(&self) -> Result<()> {
        let (object, record) = self.read().await?;
        let closed_at = object.metadata.generation.filter(|_| self.group.kind == Kind::Deployment);
        self.amend(object, Record { turn: false, closed_at, ..record }).await
    }

    /// Changes nothing but metadata. A dry run shows what Kubernetes would make of the rendered
    /// template, so its defaults are not taken for differences.
    pub(super) async fn adopt(&self) -> Result<()> {
        let (object, record) = self.read().await?;
        let mut trial = object.clone();
        self.set_template(&mut trial);
        let trial = self.write(trial, &record, true).await?;

        let mut record = takeover::record(self.snapshot, self.group, &object, template(&trial));
        record.stored = self.project(&object, &record).template;
        self.commit(object, record, true).await
    }

    /// The configuration has to be in place before a pod starts, and must not change for a template
    /// that Kubernetes then refuses. Hence the dry run.
    async fn write_template(&self, mut object: DynamicObject, mut record: Record) -> Result<()> {
        self.set_template(&mut object);
        // Dropping a hand edit only makes the workload what the Go operator takes it for.
        if record.rendered != self.group.wanted.template {
            disown(&mut object);
        }
        record.rendered.clone_from(&self.group.wanted.template);
        let image = std::mem::replace(&mut record.image, self.group.wanted.image.clone());
        if image != record.image {
            record.previous_image =
                Some(image).filter(|it| !it.is_empty() && !facts::is_way_back(self.cluster(), self.group));
        }
        record.differs = None;
        let trial = self.write(object.clone(), &record, true).await?;
        if !record.volatile.is_empty()
            && template(&trial) == template(&self.write(object.clone(), &record, true).await?)
        {
            (record.volatile, record.turn) = (Vec::new(), true);
        }
        let trial = self.project(&trial, &record);
        (record.stored, record.stored_settings) = (trial.template, trial.settings);
        self.put_configs().await?;
        self.commit(object, record, true).await
    }

    /// The pass has already repaired any ConfigMap that is unchanged.
    async fn put_configs(&self) -> Result<()> {
        let common = self.common_copy().or(self.snapshot.common_config.as_ref());
        let configs = common.into_iter().chain(&self.objects.config);
        for config in configs.filter(|config| !self.snapshot.is_applied(config)) {
            let config = &config.clone().over_unknown_files(self.cluster().differs(config));
            self.pass.put(config, self.snapshot.children.find(config.kind, &config.name)).await?;
        }
        Ok(())
    }

    fn cluster(&self) -> &Observation {
        &self.snapshot.observation
    }

    /// The copy of the common configuration, if this group's pods are to mount that. Writing the original would
    /// change what a pod of another group reads when it crashes or is evicted before its turn.
    fn common_copy(&self) -> Option<&Manifest> {
        let mounted = self.group.workload.as_ref().and_then(|live| live.common_config.as_ref());
        let is_unadopted = self.group.workload.is_some() && !facts::is_adopted(self.group);
        let ahead = self.cluster().pods_mode && self.cluster().common_config_outdated;
        self.snapshot.common_copy.as_ref().filter(|copy| ahead && !is_unadopted || mounted == Some(&copy.name))
    }

    fn set_template(&self, object: &mut DynamicObject) {
        let mut rendered = self.objects.workload["spec"]["template"].clone();
        keep_restarts(template(object), &mut rendered);
        let volumes = rendered["spec"]["volumes"].as_array_mut().into_iter().flatten();
        for (volume, copy) in volumes.filter(|volume| volume["name"] == COMMON_VOLUME).zip(self.common_copy()) {
            volume["configMap"]["name"] = json!(copy.name);
        }
        object.data["spec"]["template"] = rendered;
    }

    /// Where the operator takes the pods away, the count falls only as far as no pod is lost by it.
    fn set_count(&self, object: &mut DynamicObject, record: &mut Record) {
        let (cluster, group, wanted) = (self.cluster(), self.group, self.group.wanted.replicas);
        let count = match pace::removes_pods(cluster, group) {
            true if pace::is_in_turn(group) => group.size().max(wanted),
            true => pace::count_keeping(cluster, group, None, wanted),
            false => wanted,
        };
        object.data["spec"]["replicas"] = json!(count);
        disown(object);
        (record.surplus, record.shrinking) = (None, count > wanted);
        self.note_count(record);
    }

    fn note_count(&self, record: &mut Record) {
        record.replicas = self.group.wanted.replicas;
        record.autoscaled = self.group.wanted.most_replicas.is_some();
    }

    fn set_settings(&self, object: &mut DynamicObject, record: &mut Record, brake: Option<Brake>) {
        let replace = |live: &mut Map, written: &mut Vec<String>, wanted: Map| {
            live.retain(|key, _| !written.contains(key));
            *written = wanted.keys().cloned().collect();
            live.extend(wanted);
        };
        replace(object.labels_mut(), &mut record.labels, self.wanted("labels"));
        replace(object.annotations_mut(), &mut record.annotations, self.wanted("annotations"));
        let strategy = if self.group.kind == Kind::Deployment { "strategy" } else { "updateStrategy" };
        object.data["spec"][strategy] = self.objects.workload["spec"][strategy].clone();
        match brake {
            Some(brake) => brake.write(self.group.kind, &mut object.data["spec"]),
            None if record.braked => Brake::erase(self.group.kind, &mut object.data["spec"]),
            None => {}
        }
        if brake.is_some() || !record.settings.is_empty() && record.settings != self.group.wanted.settings {
            disown(object);
        }
        (record.braked, record.pinned) = (brake.is_some(), false);
        record.settings.clone_from(&self.group.wanted.settings);
    }

    fn wanted(&self, map: &str) -> Map {
        serde_json::from_value(self.objects.workload["metadata"][map].clone()).unwrap_or_default()
    }
}

fn template(object: &DynamicObject) -> &Value {
    &object.data["spec"]["template"]
}

/// While its hash is there, the Go operator takes the workload for that of the spec which it last saw, and leaves
/// it alone. That makes the way back safe for as long as it is true.
fn disown(object: &mut DynamicObject) {
    object.annotations_mut().remove(GO_DRUID_HASH);
}
