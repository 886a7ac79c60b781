//! Reads and writes one workload, and keeps its record true to what Kubernetes has stored.

use std::sync::Arc;

use k8s_openapi::api::apps::v1::{Deployment, StatefulSet};
use kube::{
    ResourceExt,
    api::{DynamicObject, PostParams},
    runtime::events::EventType,
};
use serde_json::{Value, json};

use super::{Writer, template};
use crate::{
    druid::record::Record,
    objects::{Child, Kind, MANAGER, Project, RECORD, Workload, decode},
    runtime::{Error, Result, within},
};

const REWRITES: usize = 5;
const MOST_VOLATILE: usize = 16;

impl Writer<'_> {
    /// Whether nobody has edited the live template.
    pub(super) fn is_intact(&self, record: &Record) -> bool {
        self.group.workload.as_ref().is_some_and(|live| live.template == record.stored)
    }

    /// Writes a workload whose template stays as it is.
    pub(super) async fn amend(&self, object: DynamicObject, record: Record) -> Result<()> {
        let intact = self.is_intact(&record);
        self.commit(object, record, intact).await
    }

    /// Writes the workload. If its template is `intact`, whatever a webhook makes of it must not look
    /// like an edit, whose repair would set the webhook off again. So the record is written once more.
    /// What changes even then is no longer compared.
    pub(super) async fn commit(&self, object: DynamicObject, mut record: Record, intact: bool) -> Result<()> {
        let mut written = self.write(object, &record, false).await?;
        let mut before: Option<Value> = None;
        for _ in 0..2 {
            if !intact || self.project(&written, &record).template == record.stored {
                break;
            }
            if let Some(before) = before.replace(template(&written).clone()) {
                let known = record.volatile.len();
                changed_parts(&before, template(&written), String::new(), &mut record.volatile);
                if record.volatile.len() == known {
                    break;
                }
                record.turn = false;
                let note = format!(
                    "A webhook changes {} of {} at every write, and each change restarts its pods",
                    record.volatile.join(", "),
                    self.group.name
                );
                self.pass.event(EventType::Warning, "TemplateKeepsChanging", &note).await;
            }
            record.stored = self.project(&written, &record).template;
            written = self.rewrite(written, &record).await?;
        }
        Ok(())
    }

    /// Writes the record again, while the workload's controller keeps writing the status.
    async fn rewrite(&self, mut object: DynamicObject, record: &Record) -> Result<DynamicObject> {
        let spec = object.data["spec"].clone();
        for _ in 0..REWRITES {
            match self.write(object, record, false).await {
                Err(Error::Outdated(_)) => object = self.get().await?,
                written => return written,
            }
            if object.data["spec"] != spec {
                break;
            }
        }
        Err(Error::Outdated(format!("write the record of {}", self.group.name)))
    }

    /// The workload as the next pass would see it with this record.
    pub(super) fn project(&self, object: &DynamicObject, record: &Record) -> Workload {
        let mut object = json!(object);
        object["metadata"]["annotations"][RECORD] = json!(json!(record).to_string());
        let child = match self.group.kind {
            Kind::Deployment => decode::<Deployment>(&object).map(|it| it.project(self.group.kind)),
            kind => decode::<StatefulSet>(&object).map(|it| it.project(kind)),
        };
        if let Ok(Child::Workload(workload)) = child { Arc::unwrap_or_clone(workload) } else { Workload::default() }
    }

    pub(super) async fn get(&self) -> Result<DynamicObject> {
        let what = || format!("read {:?} {}", self.group.kind, self.group.name);
        within(what(), self.api.get_opt(&self.group.name)).await?.ok_or_else(|| Error::Outdated(what()))
    }

    /// The live workload, if its spec and record are still those that the decision rested on.
    /// One from the pass's live read will do, since the write fails if it has changed at all.
    pub(super) async fn read(&self) -> Result<(DynamicObject, Record)> {
        let listed = self.group.workload.as_ref().and_then(|seen| serde_json::from_str(seen.whole.as_ref()?).ok());
        let live = match listed.filter(|_| !self.pass.retries) {
            Some(listed) => listed,
            None => self.get().await?,
        };
        let unchanged = self.group.workload.as_ref().is_some_and(|seen| {
            live.metadata.uid.as_ref() == Some(&seen.meta.uid)
                && live.metadata.generation == Some(seen.generation)
                && live.annotations().get(RECORD) == seen.record.as_ref()
        });
        if !unchanged {
            return Err(Error::Outdated(format!("write {}", self.group.name)));
        }
        Ok((live, Record { closed_at: None, ..self.group.record.clone().unwrap_or_default() }))
    }

    pub(super) async fn write(
        &self,
        mut object: DynamicObject,
        record: &Record,
        dry_run: bool,
    ) -> Result<DynamicObject> {
        object.annotations_mut().insert(RECORD.into(), json!(record).to_string());
        if !object.owner_references().iter().any(|owner| owner.controller == Some(true)) {
            object.owner_references_mut().push(self.pass.owner_reference());
        }
        self.send(&object, dry_run).await
    }

    pub(super) async fn send(&self, object: &DynamicObject, dry_run: bool) -> Result<DynamicObject> {
        let params = PostParams { dry_run, field_manager: Some(MANAGER.into()) };
        let what = format!("write {:?} {}", self.group.kind, self.group.name);
        let stored = match object.metadata.resource_version {
            Some(_) => within(what, self.api.replace(&self.group.name, &params, object)).await?,
            None => within(what, self.api.create(&params, object)).await?,
        };
        if !dry_run {
            self.pass.written.note(&stored.metadata);
        }
        Ok(stored)
    }
}

/// Adds a JSON pointer for each single value that differs. A whole list or map would hide hand edits in it.
fn changed_parts(before: &Value, after: &Value, pointer: String, found: &mut Vec<String>) {
    match (before, after) {
        _ if before == after || found.len() >= MOST_VOLATILE || found.contains(&pointer) => {}
        (Value::Object(old), Value::Object(new)) if old.keys().eq(new.keys()) => {
            for (key, value) in old {
                let token = key.replace('~', "~0").replace('/', "~1");
                changed_parts(value, &after[key], format!("{pointer}/{token}"), found);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                changed_parts(old, new, format!("{pointer}/{index}"), found);
            }
        }
        (Value::Object(_) | Value::Array(_), _) => {}
        _ => found.push(pointer),
    }
}
