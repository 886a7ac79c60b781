//! Leader election on a Lease.
//!
//! No replica trusts another's clock. The leader counts its term from before it sent a renewal,
//! and the others count the Lease's duration from after they saw it, so the term ends first.

use std::time::Duration;

use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta},
};
use kube::{Api, api::PostParams};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::{Error, Leadership, Result, within};

const LEASE_SECONDS: i32 = 15;
/// Shorter than the Lease by the time that the API server gives a delete to land.
const RENEW_WITHIN: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);
/// One lost request must not use up the term.
const RENEW_DEADLINE: Duration = Duration::from_secs(3);
const RETRY_EVERY: Duration = Duration::from_secs(1);

pub(crate) struct Election {
    api: Api<Lease>,
    name: String,
    identity: String,
    /// The Lease as another replica last left it, and when it runs out by this clock.
    rival: Option<(LeaseSpec, Instant)>,
    /// The Lease as this replica has just written it.
    held: Option<Lease>,
}

enum Attempt {
    LeadsUntil(Instant),
    HeldBy(String),
}

impl Election {
    /// The Lease lives in the client's own namespace.
    pub(crate) fn new(client: kube::Client, name: String) -> Self {
        let pod = std::env::var("POD_NAME").unwrap_or_else(|_| super::MANAGER.into());
        // A restarted container keeps its pod's name, but must not inherit its predecessor's Lease.
        let run = crate::text::digest(format!("{} {}", std::process::id(), jiff::Timestamp::now()));
        Self { api: Api::default_namespaced(client), name, identity: format!("{pod}_{run}"), rival: None, held: None }
    }

    /// Returns once this replica leads, with the end of its first term.
    pub(crate) async fn win(&mut self, leadership: &Leadership) -> Result<Instant> {
        let mut said = String::new();
        loop {
            let news = match self.attempt().await {
                Ok(Attempt::LeadsUntil(end)) => {
                    leadership.extend_to(end);
                    tracing::info!(identity = self.identity, "leading");
                    return Ok(end);
                }
                Ok(Attempt::HeldBy(holder)) => format!("standing by while {holder} leads"),
                Err(Error::Outdated(_)) => said.clone(),
                Err(refused @ Error::Rejected { .. }) => return Err(refused),
                Err(error) => format!("standing by: {error}"),
            };
            if news != said {
                tracing::info!("{news}");
                said = news;
            }
            sleep(RETRY_EVERY).await;
        }
    }

    /// Renews the Lease for as long as it can, and returns why it could not.
    pub(crate) async fn keep(&mut self, leadership: &Leadership, mut end: Instant) -> String {
        let mut cause = None;
        loop {
            let renewal = timeout_at(end, async {
                sleep(RENEW_EVERY).await;
                timeout(RENEW_DEADLINE, self.attempt()).await
            });
            match renewal.await {
                Ok(Ok(Ok(Attempt::LeadsUntil(later)))) if Instant::now() < end => {
                    (end, cause) = (later, None);
                    leadership.extend_to(end);
                }
                Ok(Ok(Ok(Attempt::HeldBy(holder)))) => return format!("{holder} has taken it"),
                Ok(Ok(Err(error))) => cause = Some(error.to_string()),
                _ => {}
            }
            if Instant::now() >= end {
                return cause.unwrap_or_else(|| format!("it was not renewed within {RENEW_WITHIN:?}"));
            }
        }
    }

    /// Lets another replica lead without waiting for the Lease to run out.
    pub(crate) async fn release(&self) -> Result<()> {
        let what = || format!("release Lease {}", self.name);
        let mut lease = within(what(), self.api.get(&self.name)).await?;
        let holder = &mut lease.spec.get_or_insert_default().holder_identity;
        if holder.take_if(|holder| *holder == self.identity).is_some() {
            within(what(), self.api.replace(&self.name, &PostParams::default(), &lease)).await?;
        }
        Ok(())
    }

    async fn attempt(&mut self) -> Result<Attempt> {
        let began = Instant::now();
        // A renewal needs no read, since the write fails if anybody has touched the Lease.
        if let Some(held) = self.held.take()
            && let Ok(renewed) = self.claim(Some(held), began).await
        {
            return Ok(renewed);
        }
        let stored = self.call("read", self.api.get_opt(&self.name)).await?;
        self.claim(stored, began).await
    }

    async fn claim(&mut self, stored: Option<Lease>, began: Instant) -> Result<Attempt> {
        let spec = stored.as_ref().and_then(|lease| lease.spec.clone()).unwrap_or_default();
        let holder = spec.holder_identity.as_deref().unwrap_or_default();
        let ours = holder == self.identity;

        // Deleting the Lease does not stop its holder, so a rival is remembered past that.
        if stored.is_some() && (ours || holder.is_empty()) {
            self.rival = None;
        } else if stored.is_some() && self.rival.as_ref().is_none_or(|(seen, _)| *seen != spec) {
            let seconds = spec.lease_duration_seconds.unwrap_or(LEASE_SECONDS).unsigned_abs();
            self.rival = Some((spec.clone(), Instant::now() + Duration::from_secs(seconds.into())));
        }
        if let Some((rival, end)) = &self.rival
            && Instant::now() < *end
        {
            return Ok(Attempt::HeldBy(rival.holder_identity.clone().unwrap_or_default()));
        }

        let now = Some(MicroTime(jiff::Timestamp::now()));
        let spec = Some(LeaseSpec {
            holder_identity: Some(self.identity.clone()),
            lease_duration_seconds: Some(LEASE_SECONDS),
            acquire_time: if ours { spec.acquire_time } else { now.clone() },
            renew_time: now,
            lease_transitions: Some(spec.lease_transitions.map_or(0, |count| count.saturating_add((!ours).into()))),
            ..LeaseSpec::default()
        });
        let params = PostParams::default();
        // Either write fails if another replica has written since the read.
        self.held = Some(match stored {
            Some(Lease { metadata, .. }) => {
                self.call("update", self.api.replace(&self.name, &params, &Lease { metadata, spec })).await?
            }
            None => {
                let metadata = ObjectMeta { name: Some(self.name.clone()), ..ObjectMeta::default() };
                self.call("create", self.api.create(&params, &Lease { metadata, spec })).await?
            }
        });
        Ok(Attempt::LeadsUntil(began + RENEW_WITHIN))
    }

    /// A missing permission or namespace is final: standing by for ever would hide it.
    async fn call<T>(&self, verb: &str, call: impl Future<Output = kube::Result<T>>) -> Result<T> {
        let what = format!("{verb} Lease {}", self.name);
        let answer = within(what.clone(), async {
            match call.await {
                Err(kube::Error::Api(status)) if matches!(status.code, 403 | 404) => Ok(Err(status.message)),
                other => other.map(Ok),
            }
        });
        answer.await?.map_err(|why| Error::Rejected { what, why })
    }
}
