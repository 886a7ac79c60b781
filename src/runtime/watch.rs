//! A watch that fills itself, reconnects, and logs why it had to.

use std::fmt::Debug;

use futures::{StreamExt, future::ready, stream::BoxStream};
use k8s_openapi::NamespaceResourceScope;
use kube::{
    Api, Client, Resource,
    runtime::{WatchStreamExt, watcher},
};
use serde::de::DeserializeOwned;

/// A page is decoded whole, and the allocator keeps what the largest one took.
const PAGE: u32 = 50;

pub(super) trait Watched:
    Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned + Send + 'static
{
}

impl<K> Watched for K where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned + Send + 'static
{
}

pub(super) fn events<K: Watched>(
    client: &Client,
    namespace: Option<&str>,
    config: watcher::Config,
) -> BoxStream<'static, watcher::Event<K>> {
    let api =
        namespace.map_or_else(|| Api::all(client.clone()), |namespace| Api::namespaced(client.clone(), namespace));
    let events = watcher(api, config.page_size(PAGE)).default_backoff();
    let logged = |error: &watcher::Error| tracing::warn!(kind = %K::kind(&()), %error, "watch failed");
    events.filter_map(move |event| ready(event.inspect_err(logged).ok())).boxed()
}
