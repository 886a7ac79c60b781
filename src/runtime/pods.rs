//! Labels and annotates single pods.

use futures::{StreamExt, stream};
use kube::api::Patch;
use serde_json::{Value, json};

use super::{Error, Pass, Result, own_patch, within};
use crate::objects::{Kind, Pod};

pub(crate) const AT_ONCE: usize = 8;

impl Pass<'_> {
    /// `metadata` is merged into that of exactly this pod, never a successor's of the same name.
    pub(crate) async fn patch_pod(&self, pod: &Pod, mut metadata: Value) -> Result<()> {
        metadata["uid"] = json!(pod.meta.uid);
        let params = own_patch();
        let (name, patch) = (&pod.meta.name, Patch::Merge(json!({ "metadata": metadata })));
        let call = async {
            match self.send_promptly(self.request(Kind::Pod).patch_metadata(name, &params, &patch), None).await {
                Err(kube::Error::Api(status)) if status.is_not_found() || status.message.contains("metadata.uid") => {
                    Ok(false)
                }
                patched => patched.map(|()| true),
            }
        };
        let what = || format!("label the pod {name}");
        within(what(), call)
            .await
            .inspect_err(|_| self.forget_rights())?
            .then_some(())
            .ok_or_else(|| Error::Outdated(what()))
    }

    /// A failure for one pod does not keep the others from being labelled.
    pub(crate) async fn label_pods(&self, pods: &[impl AsRef<Pod>], key: &str, value: Option<&str>) -> Result<()> {
        let label = json!({ "labels": { key: value } });
        let calls: Vec<_> = pods.iter().map(|pod| self.patch_pod(pod.as_ref(), label.clone())).collect();
        stream::iter(calls).buffer_unordered(AT_ONCE).collect::<Vec<_>>().await.into_iter().collect()
    }
}
