//! Limits how much quick work is under way at a time. Work that all starts at once finishes no sooner, and holds
//! its memory at the same time.

use std::{sync::Arc, time::Duration};

use kube::Client;
use tokio::{sync::Semaphore, time::timeout};

const REQUESTS: usize = 16;

pub(super) struct Slots {
    free: Semaphore,
    /// Work that hangs, as on a webhook or a database, stops counting after this long.
    longest_hold: Duration,
}

impl Slots {
    /// Each needs a connection of its own, which costs the API server a handshake and the operator about 70 kB.
    fn for_requests() -> Self {
        Self { free: Semaphore::new(REQUESTS), longest_hold: Duration::from_millis(250) }
    }

    /// After a start every cluster is due. One that was left fenced may be the last, so the hold is short.
    pub(super) fn for_first_passes() -> Self {
        Self { free: Semaphore::new(4), longest_hold: Duration::from_millis(25) }
    }

    pub(super) async fn run<F: Future>(&self, begin: impl FnOnce() -> F) -> F::Output {
        let slot = self.free.acquire().await;
        let mut work = std::pin::pin!(begin());
        let early = timeout(self.longest_hold, &mut work).await;
        drop(slot);
        match early {
            Ok(output) => output,
            Err(_) => work.await,
        }
    }
}

pub(super) fn limited(client: Client) -> Client {
    let (slots, namespace) = (Arc::new(Slots::for_requests()), client.default_namespace().to_owned());
    let send = move |request| {
        let (client, slots) = (client.clone(), slots.clone());
        async move { slots.run(|| client.send(request)).await }
    };
    Client::new(tower::service_fn(send), namespace)
}

#[cfg(test)]
mod tests {
    use http::{Request, Response};
    use kube::client::Body;

    use super::*;

    #[tokio::test]
    async fn requests_that_hang_in_every_slot_hold_up_no_other() {
        let server = tower::service_fn(async |request: Request<Body>| {
            if request.uri() == "/hangs" {
                std::future::pending::<()>().await;
            }
            Ok::<_, std::convert::Infallible>(Response::new(Body::empty()))
        });
        let client = limited(Client::new(server, "default"));
        let get = |path| client.send(Request::get(path).body(Body::empty()).unwrap());
        let hanging = futures::future::join_all((0..REQUESTS).map(|_| get("/hangs")));
        let answered = timeout(Duration::from_secs(60), async {
            tokio::select! { biased; _ = hanging => false, reply = get("/answers") => reply.is_ok() }
        });
        assert_eq!(answered.await, Ok(true));
    }
}
