//! Reads nodes. The cordoned ones are listed when a cluster first needs them, and again when a watch says so.

use std::{
    collections::{BTreeMap, BTreeSet},
    pin::pin,
    sync::{Arc, Weak},
    time::Duration,
};

use futures::TryStreamExt;
use k8s_openapi::api::core::v1::Node;
use kube::{
    Api, ResourceExt,
    api::{ListParams, ObjectList, ObjectMeta, WatchEvent, WatchParams},
    core::PartialObjectMeta,
};
use tokio::time::timeout;

use super::{
    Pass, Result,
    answers::{Answers, REFUSAL_LIFETIME},
    within,
};

pub(crate) const NODES_RIGHT: &str = "it needs the right to list nodes, which the chart grants with readNodes";

const CORDONED: &str = "spec.unschedulable=true";
/// How long a list is reused while no watch vouches for it.
const UNWATCHED_LIFETIME: Duration = Duration::from_secs(2);
/// The API server sends a bookmark each minute.
const LONGEST_SILENCE: Duration = Duration::from_secs(90);

/// `None` without the right to list nodes.
type Cordoned = Option<Arc<BTreeSet<String>>>;
/// The second part lives for as long as a watch has seen no change.
pub(super) type Cordons = Answers<(), (Cordoned, Weak<()>)>;

impl Pass<'_> {
    pub(crate) async fn cordoned_nodes(&self) -> Result<Cordoned> {
        let list = async {
            let Some(listed) = self.list_nodes(ListParams::default().fields(CORDONED)).await? else {
                return Ok((None, Weak::new()));
            };
            let (unchanged, names) = (Arc::new(()), listed.iter().map(ResourceExt::name_any).collect());
            let answer = (Some(Arc::new(names)), Arc::downgrade(&unchanged));
            let api = Api::all(self.operator.client.clone());
            tokio::spawn(until_changed(api, listed.metadata.resource_version.unwrap_or_default(), unchanged));
            Ok(answer)
        };
        let lifetime = |(nodes, unchanged): &(Cordoned, Weak<()>)| match nodes {
            None => REFUSAL_LIFETIME,
            Some(_) if unchanged.strong_count() > 0 => Duration::MAX,
            Some(_) => UNWATCHED_LIFETIME,
        };
        Ok(self.operator.cordons.get((), lifetime, list).await?.0)
    }

    /// Each node's metadata, or `None` without the right.
    pub(crate) async fn nodes(&self, params: ListParams) -> Result<Option<BTreeMap<String, ObjectMeta>>> {
        let listed = self.list_nodes(params).await?;
        Ok(listed.map(|all| all.into_iter().map(|node| (node.name_any(), node.metadata)).collect()))
    }

    /// No other failure may pass for a missing right, which changes what an eviction may take.
    async fn list_nodes(&self, params: ListParams) -> Result<Option<ObjectList<PartialObjectMeta<Node>>>> {
        let api = Api::<Node>::all(self.operator.client.clone());
        let call = async {
            match api.list_metadata(&params.match_any()).await {
                Err(kube::Error::Api(status)) if status.code == 403 => Ok(None),
                listed => listed.map(Some),
            }
        };
        within("list nodes".into(), call).await
    }
}

/// Ends when a node is cordoned or uncordoned, or the watch fails or falls silent.
async fn until_changed(api: Api<PartialObjectMeta<Node>>, mut version: String, unchanged: Arc<()>) -> Option<()> {
    let params = WatchParams::default().fields(CORDONED);
    loop {
        let from = version.clone();
        let mut events = pin!(within("watch nodes".into(), api.watch(&params, &from)).await.ok()?);
        while let Some(event) = timeout(LONGEST_SILENCE, events.try_next()).await.ok()?.ok()? {
            // A later list has replaced the one that this watch vouches for.
            if Arc::weak_count(&unchanged) == 0 {
                return None;
            }
            version = match event {
                WatchEvent::Bookmark(mark) => mark.metadata.resource_version,
                WatchEvent::Modified(node) => node.resource_version()?,
                WatchEvent::Added(_) | WatchEvent::Deleted(_) | WatchEvent::Error(_) => return None,
            };
        }
        // A server that ends each watch at once must not be asked in a tight loop.
        if version == from {
            return None;
        }
    }
}
