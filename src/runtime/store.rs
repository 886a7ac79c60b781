//! Stores a resource's status, and remembers the result until the cache shows it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use kube::{
    Resource,
    api::{Patch, PatchParams},
    core::PartialObjectMeta,
};
use serde_json::json;

use super::{Database, Error, MANAGER, Pass, Result, Shallow, apply_patch, packed::Packed, within};

/// A status is among the API server's costliest writes, and a starting pod changes it several times a second.
/// So a comment is stored once it has been true for this long, and no later than the second limit.
const COMMENTARY_DELAY: Duration = Duration::from_secs(1);
const LONGEST_DELAY: Duration = Duration::from_secs(3);

pub(super) struct Store<D: Database> {
    newest: Option<Arc<Packed<D>>>,
    /// The versions that the writes leading to `newest` replaced. Versions have no order to go by.
    replaced: Vec<String>,
    /// Since when the stored status has been out of date.
    behind_since: Option<Instant>,
    /// The comment that waits, and since when it has been true.
    comment: Option<(String, Instant)>,
}

impl<D: Database> Default for Store<D> {
    fn default() -> Self {
        Self { newest: None, replaced: Vec::new(), behind_since: None, comment: None }
    }
}

impl<D: Database> Store<D> {
    /// A pass on a resource that lacks the last status could only end in a conflict.
    pub(super) fn freshest(&mut self, cached: Arc<Packed<D>>) -> Arc<Packed<D>> {
        if !cached.meta().resource_version.as_ref().is_some_and(|version| self.replaced.contains(version)) {
            (self.newest, self.replaced) = (None, Vec::new());
        }
        self.newest.clone().unwrap_or(cached)
    }

    /// How long a status that only comments on a rollout has yet to wait.
    pub(super) fn hold_back(&mut self, comment: String) -> Option<Duration> {
        self.comment.take_if(|(known, _)| *known != comment || self.behind_since.is_none());
        let steady = self.comment.get_or_insert_with(|| (comment, Instant::now())).1.elapsed();
        let behind = self.behind_since.get_or_insert_with(Instant::now).elapsed();
        COMMENTARY_DELAY.checked_sub(steady).min(LONGEST_DELAY.checked_sub(behind))
    }

    pub(super) fn mark_current(&mut self) {
        self.behind_since = None;
    }

    /// The check that comes with a write, without the write.
    pub(super) async fn confirm(&self, pass: &Pass<'_>, version: Option<&str>) -> Result<()> {
        let what = || format!("confirm {}", pass.name);
        match within(what(), pass.api::<Shallow<PartialObjectMeta<D::Resource>>>().get_opt(pass.name)).await? {
            Some(live) if live.meta().resource_version.as_deref() == version => Ok(()),
            _ => Err(Error::Outdated(what())),
        }
    }

    /// Fails if the resource is no longer at `version`, so a stale pass never moves a phase back.
    pub(super) async fn write(
        &mut self,
        pass: &Pass<'_>,
        version: Option<&str>,
        status: &impl serde::Serialize,
    ) -> Result<()> {
        let body = json!({
            "apiVersion": pass.subject.api_version,
            "kind": pass.subject.kind,
            "metadata": { "name": pass.name, "resourceVersion": version },
            "status": status,
        });
        let (api, params) = (pass.api::<Packed<D>>(), PatchParams::apply(MANAGER).force());
        let patch = apply_patch(&body);
        let store = async {
            match api.patch_status(pass.name, &params, &patch).await {
                Err(kube::Error::Api(status)) if status.is_not_found() => Ok(None),
                result => result.map(Some),
            }
        };
        let what = || String::from("store the status");
        let stored = within(what(), store).await?.ok_or_else(|| Error::Outdated(what()))?;
        if stored.meta().resource_version.as_deref() != version {
            self.replaced.extend(version.map(String::from));
        }
        (self.newest, self.behind_since) = (Some(Arc::new(stored)), None);
        Ok(())
    }
}

/// Removes what a restored status says of rollouts. An apply would leave the fields that it does not set.
/// The database's own records stay, because its volumes may have been restored too.
pub(super) async fn clear<D: Database>(pass: &Pass<'_>, version: Option<&str>) -> Result<()> {
    let mut status = json!({ "observedGeneration": -1 });
    for field in [
        "observedUID",
        "conditions",
        "deploymentLifecycle",
        "decision",
        "members",
        "druidNodeStatus",
        "takeover",
        "restarting",
    ] {
        status[field] = json!(null);
    }
    let patch = Patch::Merge(json!({ "metadata": { "resourceVersion": version }, "status": status }));
    let (api, params) = (pass.untyped::<D>(), PatchParams::default());
    within("clear a restored status".into(), api.patch_status(pass.name, &params, &patch)).await?;
    tracing::info!("cleared a status that was restored from another resource");
    Ok(())
}
