//! An object as it is to be applied.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Kind, Workload};
use crate::text::digest;

/// The annotation that holds the digest of the manifest last applied.
pub(crate) const APPLIED: &str = "rollbook.io/applied";

#[derive(Clone)]
pub(crate) struct Manifest {
    pub kind: Kind,
    pub name: String,
    /// Of the object as rendered.
    pub digest: String,
    render: Arc<dyn Fn() -> Value + Send + Sync>,
    over: Option<Arc<Workload>>,
    /// What was added to the object by hand stays.
    pub keeps_edits: bool,
    /// The ConfigMap holds other files, and nothing says since when.
    pub replaces_unknown_files: bool,
}

/// What is worth keeping of a manifest between passes. Its body is large, and seldom needed.
#[derive(Clone)]
pub(crate) struct Outline {
    kind: Kind,
    name: String,
    digest: String,
    /// It is a StatefulSet without a pod template, so the live one stays, whoever wrote it.
    keeps_template: bool,
}

impl Outline {
    /// `None` for an object without a name, or of a kind that the loop does not manage.
    pub(crate) fn of(body: &Value) -> Option<Self> {
        let kind = Kind::ALL.into_iter().find(|kind| body["kind"] == kind.resource().kind)?;
        let keeps_template = kind == Kind::StatefulSet && body["spec"]["template"].is_null();
        Some(Self {
            kind,
            keeps_template,
            name: body["metadata"]["name"].as_str()?.to_owned(),
            digest: digest(body.to_string()),
        })
    }

    /// `render` has to give the object that this outlines.
    pub(crate) fn with(self, render: impl Fn() -> Value + Send + Sync + 'static) -> Manifest {
        Manifest {
            kind: self.kind,
            name: self.name,
            digest: self.digest,
            render: Arc::new(render),
            over: None,
            keeps_edits: self.keeps_template,
            replaces_unknown_files: false,
        }
    }
}

impl Manifest {
    pub(crate) fn new(body: Value) -> Option<Self> {
        Some(Outline::of(&body)?.with(move || body.clone()))
    }

    /// Keeps the live workload's immutable fields. The apply fails if the workload has changed
    /// since it was read, so a stale cache cannot bring back an old replica count.
    pub(crate) fn over(mut self, live: &Arc<Workload>) -> Self {
        self.over = Some(live.clone());
        self
    }

    pub(crate) fn over_unknown_files(self, replaces_unknown_files: bool) -> Self {
        Self { replaces_unknown_files, ..self }
    }

    /// Only the operator may restart the pods of a workload that is applied.
    pub(crate) fn restores_strategy(&self) -> bool {
        self.over.as_ref().is_some_and(|live| live.pinned_below != u32::MAX)
    }

    pub(crate) fn body(&self) -> Value {
        let mut body = (self.render)();
        let Some(live) = &self.over else { return body };
        let immutable: serde_json::Map<String, Value> = serde_json::from_str(&live.immutable).unwrap_or_default();
        if let Some(spec) = body["spec"].as_object_mut() {
            for (field, value) in immutable {
                match value {
                    Value::Null => spec.remove(&field),
                    value => spec.insert(field, value),
                };
            }
        }
        body["metadata"]["resourceVersion"] = json!(live.meta.resource_version);
        body
    }
}
