//! Reads the objects of a cluster that is not adopted yet, and adopts them.

use kube::{
    Api,
    api::{ApiResource, DynamicObject, GroupVersionKind, ObjectMeta, Patch, PatchParams},
};
use serde::Deserialize;
use serde_json::json;

use crate::{
    memgraph::{
        Driver,
        api::MemgraphCluster,
        takeover::{self, Found},
    },
    objects::{APPLIED, CONTENTS, Children, Kind, MANAGER, RECORD, fields},
    pass::rehearsal::Objects,
    runtime::{self, Error, Pass, Result, within},
};

/// In place of a manifest's digest, until the first apply.
const ADOPTED: &str = "adopted";
/// The Go operator's condition that this one does not keep up.
const GO_CONDITION: &str = "LicenseApplied";

/// The children anew and whole, if there is something to adopt. The cache keeps no templates.
pub(super) async fn read(
    pass: &Pass<'_>,
    cluster: &MemgraphCluster,
    cached: &Children,
) -> Result<Option<(Children, Objects)>> {
    if !takeover::is_open(cluster, cached) {
        return Ok(None);
    }
    let (children, objects) = runtime::whole::<Driver>((&pass.operator.client, pass.namespace, pass.name)).await?;
    match takeover::is_open(cluster, &children) {
        true => Ok(Some((children, objects))),
        false => Err(Error::Outdated("take the cluster over".into())),
    }
}

/// Each patch fails if its object is no longer the one that was compared. None touches a template or a flag.
pub(super) async fn adopt(pass: &Pass<'_>, found: &Found, keeps_template: bool) -> Result<()> {
    clear_status(pass).await?;
    let params = runtime::own_patch();
    // The pods of a template that is replaced keep their flags until their turn.
    for (kind, meta) in found.compared.iter().filter(|(kind, _)| keeps_template || *kind == Kind::StatefulSet) {
        let live = ObjectMeta::deserialize(meta).unwrap_or_default();
        let name = live.name.as_deref().unwrap_or_default();
        let annotations = match kind {
            Kind::StatefulSet if keeps_template => json!({ APPLIED: ADOPTED, RECORD: found.keeping }),
            Kind::StatefulSet => json!({ APPLIED: ADOPTED, RECORD: found.replacing }),
            _ => json!({ APPLIED: null, CONTENTS: null }),
        };
        let patch = json!({ "metadata": {
            "resourceVersion": live.resource_version,
            "labels": { "app.kubernetes.io/managed-by": MANAGER },
            "annotations": annotations,
            "managedFields": fields::all_but_the_template(&live),
        } });
        let (api, what) = (pass.dynamic(*kind), format!("adopt {kind:?} {name}"));
        within(what, api.patch_metadata(name, &params, &Patch::Merge(patch))).await?;
    }
    Ok(())
}

/// An apply never removes what the Go operator wrote, so its last MAIN would stay in the status through an outage.
async fn clear_status(pass: &Pass<'_>) -> Result<()> {
    let (group, version) = pass.subject.api_version.as_deref().and_then(|it| it.split_once('/')).unwrap_or_default();
    let kind = GroupVersionKind::gvk(group, version, pass.subject.kind.as_deref().unwrap_or_default());
    let api: Api<DynamicObject> =
        Api::namespaced_with(pass.operator.client.clone(), pass.namespace, &ApiResource::from_gvk(&kind));
    let what = || String::from("clear the Go operator's status");
    let mut live = within(what(), api.get(pass.name)).await?;
    let mut conditions = live.data["status"]["conditions"].take();
    if let Some(conditions) = conditions.as_array_mut() {
        conditions.retain(|condition| condition["type"] != GO_CONDITION);
    }
    let patch = json!({
        "metadata": { "resourceVersion": live.metadata.resource_version },
        "status": { "main": null, "externalAccess": null, "conditions": conditions },
    });
    within(what(), api.patch_status(pass.name, &PatchParams::default(), &Patch::Merge(patch))).await.map(drop)
}
