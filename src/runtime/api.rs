//! One pass's way to the API server. Every call has a deadline.

use std::time::Duration;

use k8s_openapi::{
    NamespaceResourceScope,
    api::core::v1::{ObjectReference, PersistentVolumeClaim, Secret},
};
use kube::{
    Api, Resource,
    api::{ApiResource, DeleteParams, DynamicObject, Patch, PatchParams, Preconditions},
    runtime::events::{Event, EventType, Recorder},
};
use serde_json::json;

use super::{Database, Error, Operator, Reading, Result, Shallow, written::Written};
use crate::objects::{Claim, Kind, MANAGER, Meta, has_finalizer};

const DEADLINE: Duration = Duration::from_secs(10);
/// The API server gives a request up after this long, so it cannot land long after its check.
const SERVER_DEADLINE: &str = "timeout=5s";
/// The API server refuses an event with a longer note.
const NOTE_BYTES: usize = 1024;

#[derive(Clone)]
pub(crate) struct Pass<'a> {
    pub operator: &'a Operator,
    pub namespace: &'a str,
    pub name: &'a str,
    pub reading: Reading,
    /// The last pass could not apply an object or store the status, so it took none of its steps.
    pub obstructed: bool,
    /// The last pass failed, perhaps on an object that had changed. This one spares no read.
    pub retries: bool,
    /// The resource, as events and owner references name it.
    pub subject: &'a ObjectReference,
    pub(super) recorder: &'a Recorder,
    pub written: &'a Written,
}

/// Runs an API call under the deadline. `what` completes the sentence "cannot …".
pub(crate) async fn within<T>(what: String, call: impl Future<Output = kube::Result<T>>) -> Result<T> {
    match tokio::time::timeout(DEADLINE, call).await {
        Ok(result) => result.map_err(|error| Error::from_kube(what, error)),
        Err(_) => Err(Error::Timeout(what)),
    }
}

/// For a patch that is no apply, and whose fields are to be the operator's.
pub(crate) fn own_patch() -> PatchParams {
    PatchParams { field_manager: Some(MANAGER.into()), ..PatchParams::default() }
}

impl Pass<'_> {
    pub(crate) fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        Api::namespaced(self.operator.client.clone(), self.namespace)
    }

    pub(crate) fn dynamic(&self, kind: Kind) -> Api<DynamicObject> {
        Api::namespaced_with(self.operator.client.clone(), self.namespace, &kind.resource())
    }

    pub(crate) fn untyped<D: Database>(&self) -> Api<Shallow<DynamicObject>> {
        Api::namespaced_with(self.operator.client.clone(), self.namespace, &ApiResource::erase::<D::Resource>(&()))
    }

    /// The live resource, whether or not it decodes.
    pub(crate) async fn resource<D: Database>(&self) -> Result<Option<DynamicObject>> {
        let live = within(format!("read {}", self.name), self.untyped::<D>().get_opt(self.name)).await?;
        Ok(live.map(|live| live.0).filter(|live| live.metadata.uid == self.subject.uid))
    }

    pub(crate) async fn set_finalizer<D: Database>(&self, finalizer: &str, present: bool) -> Result<()> {
        let Some(DynamicObject { metadata, .. }) = self.resource::<D>().await? else { return Ok(()) };
        let what = format!("set the finalizers of {}", self.name);
        if has_finalizer(&metadata, finalizer) == present || present && metadata.deletion_timestamp.is_some() {
            return Err(Error::Outdated(what));
        }
        let others = metadata.finalizers.iter().flatten().map(String::as_str).filter(|name| *name != finalizer);
        let finalizers: Vec<_> = others.chain(present.then_some(finalizer)).collect();
        let patch = json!({ "metadata": { "resourceVersion": metadata.resource_version, "finalizers": finalizers } });
        let (api, params) = (self.untyped::<D>(), PatchParams::default());
        within(what, api.patch(self.name, &params, &Patch::Merge(patch))).await.map(drop)
    }

    /// Secrets are read by name, and never listed or watched. An error names the spec's field and not
    /// its value, which may be a password that was typed in the wrong place.
    pub(crate) async fn secret(&self, field: &str, namespace: &str, name: &str) -> Result<Option<Secret>> {
        let api = Api::namespaced(self.operator.client.clone(), namespace);
        within(format!("read the Secret of spec.{field}"), api.get_opt(name)).await
    }

    pub(super) fn request(&self, kind: Kind) -> kube::core::Request {
        kube::core::Request::new(self.dynamic(kind).resource_url())
    }

    pub(super) async fn send_promptly(
        &self,
        request: Result<http::Request<Vec<u8>>, kube::core::request::Error>,
        further: Option<&str>,
    ) -> kube::Result<()> {
        let mut request = request.map_err(kube::Error::BuildRequest)?;
        let query =
            request.uri().query().into_iter().filter(|query| !query.is_empty()).chain(further).chain([SERVER_DEADLINE]);
        let uri = format!("{}?{}", request.uri().path(), Vec::from_iter(query).join("&"));
        *request.uri_mut() = uri.parse().map_err(|error| kube::Error::HttpError(http::Error::from(error)))?;
        self.operator.client.request_text(request).await.map(drop)
    }

    /// Deletes exactly the object that was observed, never a successor of the same name.
    pub(crate) async fn delete(&self, object: &Meta) -> Result<()> {
        self.send_delete(object, DeleteParams::background()).await
    }

    /// Fails as the deletion would, and changes nothing.
    pub(crate) async fn rehearse_delete(&self, object: &Meta) -> Result<()> {
        self.send_delete(object, DeleteParams::background().dry_run()).await
    }

    async fn send_delete(&self, object: &Meta, params: DeleteParams) -> Result<()> {
        let params = params.preconditions(Preconditions { uid: Some(object.uid.clone()), resource_version: None });
        let call = async {
            // The API server reads the body. The audit log shows only the query.
            let query = params.dry_run.then_some("dryRun=All");
            match self.send_promptly(self.request(object.kind).delete(&object.name, &params), query).await {
                Err(kube::Error::Api(status)) if status.is_not_found() => Ok(()),
                result => result,
            }
        };
        within(format!("delete {:?} {}", object.kind, object.name), call).await
    }

    /// A StatefulSet's claim templates are immutable and stay as they are, so nothing is orphaned or
    /// restarted. A later claim starts at the old size, and grows once it is bound. This also lowers a mistyped request.
    pub(crate) async fn grow(&self, claim: &Claim, size: &str) -> Result<()> {
        let patch = json!({ "metadata": { "uid": claim.meta.uid }, "spec": { "resources": { "requests": { "storage": size } } } });
        let params = own_patch();
        let (api, name) = (self.api::<PersistentVolumeClaim>(), &claim.meta.name);
        within(format!("grow claim {name} to {size}"), api.patch_metadata(name, &params, &Patch::Merge(patch)))
            .await
            .map(drop)
    }

    /// Logs a change and records it as an event. A lost event stops nothing.
    pub(crate) async fn event(&self, type_: EventType, reason: &str, note: &str) {
        let note = crate::text::clip(note, NOTE_BYTES);
        match type_ {
            EventType::Normal => tracing::info!(reason, "{note}"),
            EventType::Warning => tracing::warn!(reason, "{note}"),
        }
        // The recorder folds events with one reason and action into a series that keeps the first
        // note, which would hide every restarted pod but one.
        let action = format!("{reason}-{}", crate::text::digest(note));
        let event = Event { type_, reason: reason.into(), note: Some(note.into()), action, secondary: None };
        if let Err(error) = within("record an event".into(), self.recorder.publish(&event, self.subject)).await {
            tracing::warn!(%error);
        }
    }
}
