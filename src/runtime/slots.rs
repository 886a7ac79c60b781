//! Limits the requests that are on their way to the API server. Each needs a connection of its own, which costs the
//! server a handshake and the operator about 70 kB.

use std::{sync::Arc, time::Duration};

use kube::Client;
use tokio::{sync::Semaphore, time::timeout};

const SLOTS: usize = 16;
/// A request that hangs, as on a webhook, then stops counting, so that it holds up no other cluster.
const LONGEST_HOLD: Duration = Duration::from_millis(250);

pub(super) fn limited(client: Client) -> Client {
    let (slots, namespace) = (Arc::new(Semaphore::new(SLOTS)), client.default_namespace().to_owned());
    let send = move |request| {
        let (client, slots) = (client.clone(), slots.clone());
        async move {
            let slot = slots.acquire().await;
            let mut reply = std::pin::pin!(client.send(request));
            let early = timeout(LONGEST_HOLD, &mut reply).await;
            drop(slot);
            match early {
                Ok(reply) => reply,
                Err(_) => reply.await,
            }
        }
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
        let hanging = futures::future::join_all((0..SLOTS).map(|_| get("/hangs")));
        let answered = timeout(Duration::from_secs(60), async {
            tokio::select! { biased; _ = hanging => false, reply = get("/answers") => reply.is_ok() }
        });
        assert_eq!(answered.await, Ok(true));
    }
}
