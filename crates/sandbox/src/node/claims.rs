//! Binds every claim at once, and grows it to whatever the API server let it ask for.
//! Only the class `limited` has no room for a size in `Ti`.

use std::sync::Arc;

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::api::{Patch, PatchParams};
use kube::runtime::watcher::Event;
use kube::{Api, ResourceExt};
use serde_json::json;

use super::Node;
use super::launch::Launch;

pub(super) fn see(node: &Arc<Node>, event: Event<PersistentVolumeClaim>) {
    if let (Event::Delete(claim), Some(real)) = (&event, &node.real_druid) {
        claim.uid().iter().for_each(|uid| real.discard(&Launch::claim_backing(uid)));
    }
    let (Event::Apply(claim) | Event::InitApply(claim)) = event else {
        return;
    };
    // A claim that names a volume is a real provisioner's.
    let Some(spec) = claim.spec.as_ref().filter(|spec| spec.volume_name.is_none()) else {
        return;
    };
    let wanted = spec.resources.as_ref().and_then(|resources| resources.requests.as_ref());
    let is_huge = wanted.and_then(|all| all.get("storage")).is_some_and(|size| size.0.ends_with("Ti"));
    let has_no_room = is_huge && spec.storage_class_name.as_deref() == Some("limited");
    if has_no_room || claim.status.as_ref().and_then(|status| status.capacity.as_ref()) == wanted {
        return;
    }
    // If the claim has changed meanwhile this is refused, and the change brings another event.
    let patch = Patch::Merge(json!({
        "metadata": {"resourceVersion": claim.resource_version()},
        "status": {"phase": "Bound", "accessModes": spec.access_modes, "capacity": wanted},
    }));
    let claims = Api::<PersistentVolumeClaim>::namespaced(node.client.clone(), &claim.namespace().unwrap_or_default());
    let (node, name, params) = (node.clone(), claim.name_any(), PatchParams::default());
    tokio::spawn(async move { node.request(|| claims.patch_status(&name, &params, &patch)).await });
}
