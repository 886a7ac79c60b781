//! Server-side apply that sends nothing when neither the manifest nor the object has changed.

use std::{collections::HashMap, sync::Arc};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

use super::{
    Children, Error, Kind, MANAGER, Pass, Result,
    children::{Meta, Workload, label},
    digest, within,
};

/// The annotation that holds the digest of the manifest last applied.
pub(super) const APPLIED: &str = "rollbook.io/applied";

#[derive(Clone)]
pub(crate) struct Manifest {
    pub kind: Kind,
    pub name: String,
    /// Of the object as rendered.
    pub digest: String,
    render: Arc<dyn Fn() -> Value + Send + Sync>,
    over: Option<Arc<Workload>>,
}

/// What is worth keeping of a manifest between passes. Its body is large, and seldom needed.
#[derive(Clone)]
pub(crate) struct Outline {
    kind: Kind,
    name: String,
    digest: String,
}

impl Outline {
    /// `None` for an object without a name, or of a kind that the loop does not manage.
    pub(crate) fn of(body: &Value) -> Option<Self> {
        let kind = Kind::ALL.into_iter().find(|kind| body["kind"] == kind.resource().kind)?;
        Some(Self { kind, name: body["metadata"]["name"].as_str()?.to_owned(), digest: digest(body.to_string()) })
    }

    /// `render` has to give the object that this outlines.
    pub(crate) fn with(self, render: impl Fn() -> Value + Send + Sync + 'static) -> Manifest {
        Manifest { kind: self.kind, name: self.name, digest: self.digest, render: Arc::new(render), over: None }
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

    fn body(&self) -> Value {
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

impl Pass<'_> {
    pub(crate) fn owner_reference(&self) -> OwnerReference {
        let owner = self.subject.clone();
        OwnerReference {
            api_version: owner.api_version.unwrap_or_default(),
            kind: owner.kind.unwrap_or_default(),
            name: owner.name.unwrap_or_default(),
            uid: owner.uid.unwrap_or_default(),
            controller: Some(true),
            block_owner_deletion: None,
        }
    }

    /// Applies a manifest over the object that the cache shows under its name, if any.
    pub(crate) async fn put(&self, manifest: &Manifest, live: Option<&Meta>) -> Result<Meta> {
        match live {
            None => self.claim_name(manifest).await?,
            Some(live) if live.applied.is_none() => self.inherit(live).await?,
            Some(_) => {}
        }
        self.apply(manifest).await
    }

    /// Applies one manifest, as a child of the resource.
    pub(crate) async fn apply(&self, manifest: &Manifest) -> Result<Meta> {
        let mut body = manifest.body();
        body["metadata"]["annotations"][APPLIED] = json!(manifest.digest);
        body["metadata"]["ownerReferences"] = json!([self.owner_reference()]);
        let (api, params) = (self.dynamic(manifest.kind), PatchParams::apply(MANAGER).force());
        let what = format!("apply {:?} {}", manifest.kind, manifest.name);
        let applied = within(what, api.patch_metadata(&manifest.name, &params, &Patch::Apply(body))).await?;
        Ok(Meta::of(manifest.kind, &applied.metadata))
    }

    /// The cache holds only objects with this cluster's labels, so it cannot say that a name is free.
    pub(crate) async fn claim_name(&self, manifest: &Manifest) -> Result<()> {
        let what = format!("create {:?} {}", manifest.kind, manifest.name);
        let live = within(what.clone(), self.dynamic(manifest.kind).get_metadata_opt(&manifest.name)).await?;
        let labels_intact = live.as_ref().is_some_and(|live| {
            let body = manifest.body();
            let mut wanted = body["metadata"]["labels"].as_object().into_iter().flatten();
            wanted.all(|(key, value)| label(&live.metadata, key) == value.as_str())
        });
        match live.map(|live| Meta::of(manifest.kind, &live.metadata)) {
            None => Ok(()),
            Some(live) if live.owner != self.subject.uid => Err(Error::Rejected {
                what,
                why: "an object of that name exists and does not belong to this resource; rename or delete one of them"
                    .into(),
            }),
            // The manifest was rendered for a new workload, and could reset this one's replica count.
            Some(live) if matches!(live.kind, Kind::StatefulSet | Kind::Deployment) && labels_intact => {
                Err(Error::Outdated(what))
            }
            Some(_) => Ok(()),
        }
    }
}

/// How each object stood right after it was last applied.
#[derive(Default)]
pub(super) struct Ledger(HashMap<(Kind, String), String>);

/// What applying a plan's manifests came to.
pub(super) struct Applied {
    /// Something was written, so the snapshot no longer describes the cluster.
    pub changed: bool,
    pub result: Result<()>,
}

fn stamp(manifest: &Manifest, live: &Meta) -> String {
    digest(format!("{} {} {:?} {:?}", manifest.digest, live.uid, live.applied, live.owned_fields))
}

impl Ledger {
    /// Stored in the status, this lets a restarted operator see that there is nothing to apply.
    pub(super) fn digest(&self) -> String {
        let mut stamps: Vec<&str> = self.0.values().map(String::as_str).collect();
        stamps.sort_unstable();
        digest(stamps.concat())
    }

    /// Stops at the first failure, so that a workload never runs ahead of its configuration.
    pub(super) async fn apply(
        &mut self,
        pass: &Pass<'_>,
        manifests: &[Manifest],
        children: &Children,
        stored: Option<&str>,
    ) -> Applied {
        let key = |manifest: &Manifest| (manifest.kind, manifest.name.clone());
        let live = |manifest: &Manifest| children.find(manifest.kind, &manifest.name);
        let seen = Self(manifests.iter().filter_map(|m| Some((key(m), stamp(m, live(m)?)))).collect());
        if self.0.is_empty() && stored == Some(&seen.digest()) {
            self.0.clone_from(&seen.0);
        }
        self.0.retain(|(kind, name), _| manifests.iter().any(|m| m.kind == *kind && m.name == *name));

        let mut changed = false;
        for manifest in manifests {
            if seen.0.get(&key(manifest)).is_some_and(|now| self.0.get(&key(manifest)) == Some(now)) {
                continue;
            }
            match pass.put(manifest, live(manifest)).await {
                Ok(applied) => {
                    changed |= live(manifest).is_none_or(|before| before.resource_version != applied.resource_version);
                    self.0.insert(key(manifest), stamp(manifest, &applied));
                }
                Err(error) => {
                    return Applied { changed, result: Err(error) };
                }
            }
        }
        Applied { changed, result: Ok(()) }
    }
}
