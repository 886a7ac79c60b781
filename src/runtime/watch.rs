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

/// Asks for the first list as a stream, and goes by pages where the API server refuses that. It
/// filters all the rest of a list for each page, so pages take quadratic time.
pub(super) fn events<K: Watched>(
    client: &Client,
    namespace: Option<&str>,
    config: watcher::Config,
) -> BoxStream<'static, watcher::Event<K>> {
    let api =
        namespace.map_or_else(|| Api::all(client.clone()), |namespace| Api::namespaced(client.clone(), namespace));
    let streamed = watcher(api.clone(), config.clone().streaming_lists());
    let mut filled = false;
    let streamed = streamed.take_while(move |event| {
        filled |= matches!(event, Ok(watcher::Event::InitDone));
        let end = event.as_ref().err().filter(|error| !filled || is_refusal(error));
        ready(end.inspect(|error| tracing::debug!(kind = %K::kind(&()), %error, "listing by pages")).is_none())
    });
    let events = streamed.chain(watcher(api, config.page_size(PAGE))).default_backoff();
    let logged = |error: &watcher::Error| tracing::warn!(kind = %K::kind(&()), %error, "watch failed");
    events.filter_map(move |event| ready(event.inspect_err(logged).ok())).boxed()
}

/// It can come late: streamed lists are on by default in Kubernetes 1.32, and off in 1.33.
fn is_refusal(error: &watcher::Error) -> bool {
    use watcher::Error::{WatchError, WatchFailed, WatchStartFailed};
    match error {
        WatchError(status) | WatchStartFailed(kube::Error::Api(status)) | WatchFailed(kube::Error::Api(status)) => {
            matches!(status.code, 400 | 422)
        }
        _ => false,
    }
}
