//! Connections to a cluster's pods, by address, kept while a rollout needs them.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use kube::ResourceExt;
use rustls::pki_types::ServerName;

use super::client::{Connection, Failure, Login, Tls};
use crate::{
    memgraph::{
        api::MemgraphCluster,
        names,
        readings::timers::{Container, container},
        snapshot::Instance,
    },
    rules::memgraph::cluster::Set,
    runtime::{Pass, tls},
};

#[derive(Default)]
struct Open {
    connections: HashMap<Container, Arc<Connection>>,
    /// Built from the public certificates of each TLS Secret, and dropped when a handshake fails.
    trust: HashMap<String, Arc<rustls::ClientConfig>>,
}

#[derive(Default)]
pub(crate) struct Pool(Mutex<Open>);

impl Pool {
    fn lock(&self) -> MutexGuard<'_, Open> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The connection that this pass already has to a member.
    pub(crate) fn to(&self, seen: &Instance) -> Option<Arc<Connection>> {
        self.lock().connections.get(&container(seen)?).cloned()
    }

    pub(super) fn forget_trust(&self) {
        self.lock().trust.clear();
    }

    pub(super) fn keep_only(&self, members: &[Instance]) {
        self.lock().connections.retain(|known, _| members.iter().any(|seen| container(seen).as_ref() == Some(known)));
    }
}

#[derive(Clone, Copy)]
pub(super) struct Dialler<'a> {
    pub pass: &'a Pass<'a>,
    pub cluster: &'a MemgraphCluster,
    pub pool: &'a Pool,
    /// The wanted one first, then those that the servers may still have. Empty without `spec.auth`.
    pub logins: &'a [Login],
    /// For the servers that `logins` has nothing for.
    pub system_logins: &'a [Login],
    /// The fingerprints of the certificates that a pod may still serve.
    pub certificates: &'a [String],
}

impl Dialler<'_> {
    pub(super) async fn ask<T, Reply>(
        self,
        seen: &Instance,
        question: impl FnOnce(Arc<Connection>) -> Reply,
    ) -> Result<T, Failure>
    where
        Reply: Future<Output = Result<T, Failure>>,
    {
        let key = container(seen).ok_or_else(|| Failure::Silent("there is no such pod".into()))?;
        let connection = match self.pool.to(seen) {
            Some(connection) => connection,
            None => Arc::new(self.open(seen).await?.0),
        };
        let reply = question(connection.clone()).await;
        match reply {
            Err(Failure::Silent(_) | Failure::Login) => self.pool.lock().connections.remove(&key),
            _ => self.pool.lock().connections.insert(key, connection),
        };
        reply
    }

    /// Also returns which of `logins` it used.
    pub(super) async fn open(self, seen: &Instance) -> Result<(Connection, usize), Failure> {
        let by_spec = seen.id.set == Set::Data && !self.logins.is_empty();
        let logins = if by_spec { self.logins } else { self.system_logins };
        let Some((last, earlier)) = logins.split_last() else {
            return Ok((self.open_as(seen, &Login::default()).await?, 0));
        };
        for (index, login) in earlier.iter().enumerate() {
            let connection = self.open_as(seen, login).await?;
            match connection.version().await {
                Err(Failure::Login) => {}
                // Up to 3.12 a coordinator has no such statement.
                Err(Failure::Refused(_)) if !by_spec => return Ok((connection, index)),
                answer => return answer.map(|_| (connection, index)),
            }
        }
        Ok((self.open_as(seen, last).await?, earlier.len()))
    }

    /// The login is sent with the first statement.
    pub(super) async fn open_as(self, seen: &Instance, login: &Login) -> Result<Connection, Failure> {
        let running = seen.pod.as_ref().filter(|pod| pod.running_since.is_some());
        let (pod, ip) =
            running.and_then(|pod| Some((pod, pod.ip?))).ok_or_else(|| Failure::Silent("it is not running".into()))?;
        // The pod's own volume, not the spec: a roll that turns TLS on passes through both kinds.
        let secret = pod.secret_volume(names::BOLT_TLS_VOLUME);
        let tls = match secret {
            Some(secret) => Some(self.tls(seen, secret).await.map_err(Failure::Silent)?),
            None => None,
        };
        Connection::open(ip, tls, login).await.map_err(|failure| {
            self.pool.lock().trust.retain(|known, _| Some(known.as_str()) != secret);
            match failure {
                Failure::Silent(why) if why.contains("UnknownIssuer") || why.contains("BadSignature") => {
                    Failure::Silent(format!(
                        "{why}; while pods serve a certificate of an earlier authority, ca.crt needs both authorities"
                    ))
                }
                failure => failure,
            }
        })
    }

    async fn tls(self, seen: &Instance, secret: &str) -> Result<Tls, String> {
        let known = self.pool.lock().trust.get(secret).cloned();
        let config = match known {
            Some(config) => config,
            None => {
                let found = self
                    .pass
                    .secret("tls.bolt", self.pass.namespace, secret)
                    .await
                    .map_err(|error| error.to_string())?;
                let data = found.and_then(|secret| secret.data).unwrap_or_default();
                let pem = data
                    .get("ca.crt")
                    .or(data.get("tls.crt"))
                    .ok_or("the Secret of spec.tls.bolt is missing, or has no ca.crt or tls.crt")?;
                let config = tls::trusting(&pem.0, self.certificates)
                    .map_err(|why| format!("the Secret of spec.tls.bolt: {why}"))?;
                self.pool.lock().trust.insert(secret.into(), config.clone());
                config
            }
        };
        let host = names::host(self.cluster, seen.id.set, seen.id.ordinal);
        let name =
            ServerName::try_from(host).map_err(|_| format!("{} gives no valid DNS name", self.cluster.name_any()))?;
        Ok(Tls { config, name })
    }
}
