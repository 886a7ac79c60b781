//! Server-side apply that sends nothing when neither the manifest nor the object has changed.

use std::{collections::HashMap, time::Duration};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json, value::RawValue};

use super::{Error, Pass, Result, own_patch, repeats::Repeats, within};
use crate::{
    objects::{APPLIED, CONTENTS, Children, Contents, EDITED, Kind, MANAGER, Manifest, Meta, fields, label},
    text::{digest, is_unsafe_in_yaml},
};

/// A server-side apply of `body`. The API server reads it as YAML, which folds or refuses some
/// characters that JSON leaves bare.
pub(crate) fn apply_patch(body: &Value) -> Patch<Box<RawValue>> {
    let mut text = String::new();
    for character in body.to_string().chars() {
        match is_unsafe_in_yaml(character) {
            true => text += &format!("\\u{:04x}", u32::from(character)),
            false => text.push(character),
        }
    }
    Patch::Apply(RawValue::from_string(text).expect("only strings hold these characters, so it is still JSON"))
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
    pub(crate) async fn put(&self, manifest: &Manifest, cached: Option<&Meta>) -> Result<Meta> {
        let (api, name, mut body) = (self.dynamic(manifest.kind), &manifest.name, manifest.body());
        let what = || format!("take over {:?} {name}", manifest.kind);
        let is_plain = |live: &Meta| {
            live.applied.is_some() && live.edit.is_none() && live.go_operator.is_none() && live.kind != Kind::ConfigMap
        };
        let live = match cached {
            None => self.claim_name(manifest).await?,
            Some(cached) if is_plain(cached) && !manifest.restores_strategy() => None,
            Some(_) => within(what(), api.get_metadata_opt(name)).await?.map(|live| live.metadata),
        };
        let Some(live) = live else { return self.apply(manifest, body).await };

        let params = own_patch();
        if cached.is_none() && manifest.kind == Kind::StatefulSet {
            // The manifest was rendered as if there were none. With its labels back, the next pass sees it whole.
            let labels = Patch::Merge(json!({ "metadata": { "uid": live.uid, "labels": body["metadata"]["labels"] } }));
            within(what(), api.patch_metadata(name, &params, &labels)).await?;
            return Err(Error::Outdated(what()));
        }
        let contents = (manifest.kind == Kind::ConfigMap).then(|| match manifest.replaces_unknown_files {
            true => Contents::always_edited(&manifest.digest),
            false => Contents::before(&live, &body["data"]),
        });
        if let Some(contents) = &contents {
            body["metadata"]["resourceVersion"] = json!(live.resource_version);
            if let Some(annotation) = contents.annotation(&manifest.digest) {
                body["metadata"]["annotations"][CONTENTS] = json!(annotation);
            }
        }
        let mut patch = json!({});
        let adopted = cached.is_some_and(|cached| cached.applied.is_none());
        if let Some(entries) = fields::taken_over(&live, adopted, !manifest.keeps_edits) {
            patch["metadata"]["managedFields"] = json!(entries);
            // Once its fields are the operator's, only this shows the edit if the apply then fails.
            if !adopted {
                let contents = &body["metadata"]["annotations"][CONTENTS];
                patch["metadata"]["annotations"] = json!({ APPLIED: EDITED, CONTENTS: contents });
            }
        }
        if manifest.restores_strategy() {
            // An apply would leave `rollingUpdate`, which Kubernetes refuses beside `OnDelete`.
            patch["spec"]["updateStrategy"] = json!({ "type": "OnDelete", "rollingUpdate": null });
        }
        if patch != json!({}) {
            patch["metadata"]["resourceVersion"] = json!(live.resource_version);
            let patched = within(what(), api.patch_metadata(name, &params, &Patch::Merge(patch))).await?;
            if body["metadata"]["resourceVersion"] == json!(live.resource_version) {
                body["metadata"]["resourceVersion"] = json!(patched.metadata.resource_version);
            }
        }
        let applied = self.apply(manifest, body).await?;
        if contents.is_some_and(|contents| contents.returns_to(&manifest.digest)) {
            // Kubernetes keeps whole seconds. A pod made in this one could not be told from one made before.
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        Ok(applied)
    }

    async fn apply(&self, manifest: &Manifest, mut body: Value) -> Result<Meta> {
        body["metadata"]["annotations"][APPLIED] = json!(manifest.digest);
        body["metadata"]["ownerReferences"] = json!([self.owner_reference()]);
        let (api, params) = (self.dynamic(manifest.kind), PatchParams::apply(MANAGER).force());
        let what = format!("apply {:?} {}", manifest.kind, manifest.name);
        let applied = within(what, api.patch_metadata(&manifest.name, &params, &apply_patch(&body))).await?;
        Ok(Meta::of(manifest.kind, &applied.metadata))
    }

    /// The cache holds only objects with this cluster's labels, so it cannot say that a name is free.
    /// Returns the resource's own object of that name, if there is one.
    pub(crate) async fn claim_name(&self, manifest: &Manifest) -> Result<Option<ObjectMeta>> {
        let what = format!("create {:?} {}", manifest.kind, manifest.name);
        let live = within(what.clone(), self.dynamic(manifest.kind).get_metadata_opt(&manifest.name)).await?;
        let Some(live) = live.map(|live| live.metadata) else { return Ok(None) };
        if Meta::of(manifest.kind, &live).owner != self.subject.uid {
            let why =
                "an object of that name exists and does not belong to this resource; rename or delete one of them";
            return Err(Error::Rejected { what, why: why.into() });
        }
        let body = manifest.body();
        let mut wanted = body["metadata"]["labels"].as_object().into_iter().flatten();
        // The cache is only late. The manifest was rendered for a new workload, and could reset this one's count.
        if matches!(manifest.kind, Kind::StatefulSet | Kind::Deployment)
            && wanted.all(|(key, value)| label(&live, key) == value.as_str())
        {
            return Err(Error::Outdated(what));
        }
        Ok(Some(live))
    }
}

/// How each object stood right after it was last applied.
#[derive(Default)]
pub(super) struct AppliedObjects(HashMap<(Kind, String), String>);

fn stamp(manifest: &str, live: &Meta) -> String {
    digest(format!("{manifest} {} {:?} {:?}", live.uid, live.applied, live.owned_fields))
}

impl AppliedObjects {
    /// Stored in the status, this lets a restarted operator see that there is nothing to apply.
    pub(super) fn digest(&self) -> String {
        let mut stamps: Vec<&str> = self.0.values().map(String::as_str).collect();
        stamps.sort_unstable();
        digest(stamps.concat())
    }

    /// Stops at the first failure, so that a workload never runs ahead of its configuration.
    /// Says whether an object changed.
    pub(super) async fn apply(
        &mut self,
        pass: &Pass<'_>,
        manifests: &[Manifest],
        children: &Children,
        stored: Option<&str>,
        repeats: &mut Repeats,
    ) -> Result<bool> {
        let key = |manifest: &Manifest| (manifest.kind, manifest.name.clone());
        let live = |manifest: &Manifest| children.find(manifest.kind, &manifest.name);
        let seen = Self(manifests.iter().filter_map(|m| Some((key(m), stamp(&m.digest, live(m)?)))).collect());
        if self.0.is_empty() && stored == Some(&seen.digest()) {
            self.0.clone_from(&seen.0);
        }
        self.0.retain(|(kind, name), _| manifests.iter().any(|m| m.kind == *kind && m.name == *name));

        let mut changed = false;
        for manifest in manifests {
            let edited = !manifest.keeps_edits && live(manifest).is_some_and(|live| live.edit.is_some());
            if !edited && seen.0.get(&key(manifest)).is_some_and(|now| self.0.get(&key(manifest)) == Some(now)) {
                continue;
            }
            let what = format!("keep {:?} {} as the spec wants it", manifest.kind, manifest.name);
            repeats.allow(&what)?;
            let applied = pass.put(manifest, live(manifest)).await?;
            if live(manifest).is_none_or(|before| before.resource_version != applied.resource_version) {
                changed = true;
                // A manifest can change often, as a Service's does with each pod that leaves it. That is no fight.
                let as_left = live(manifest).and_then(|live| Some(stamp(live.applied.as_ref()?, live)));
                if edited || as_left.is_none_or(|now| self.0.get(&key(manifest)) != Some(&now)) {
                    repeats.count(what);
                }
            }
            self.0.insert(key(manifest), stamp(&manifest.digest, &applied));
        }
        Ok(changed)
    }
}
