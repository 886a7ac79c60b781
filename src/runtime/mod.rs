//! The loop that both databases share: watch, observe, decide, report, act.

mod answers;
mod api;
mod apply;
mod cache;
mod controller;
mod cordons;
mod database;
mod error;
mod journal;
mod leadership;
mod lease;
mod live;
pub(crate) mod metrics;
mod pace;
mod packed;
mod permit;
mod pods;
mod preflight;
mod process;
mod reconcile;
mod refusals;
mod repeats;
mod report;
mod requests;
mod rights;
mod server;
mod shallow;
mod slots;
mod store;
pub(crate) mod tls;
mod unreadable;
mod watch;
mod written;

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
    time::Duration,
};

pub(crate) use api::{Pass, own_patch, within};
pub(crate) use apply::apply_patch;
pub(crate) use cordons::NODES_RIGHT;
pub(crate) use database::{ConfigMaps, Database};
pub(crate) use error::{Error, Result};
pub(crate) use journal::Journal;
use kube::runtime::events::{Recorder, Reporter};
use leadership::Leadership;
pub(crate) use lease::Election;
pub(crate) use live::{children as live_children, pods, surroundings, whole};
pub(crate) use pods::AT_ONCE;
pub(crate) use process::{Controller, Process};
pub(crate) use server::listen;
pub(crate) use shallow::Shallow;

use crate::{objects::MANAGER, pass::Reading};

/// What the command line chose.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    /// Empty means every namespace.
    pub namespaces: Vec<String>,
    pub denied_namespaces: Vec<String>,
    pub cross_namespace_references: bool,
    /// The time between passes over a settled cluster.
    pub resync: Duration,
    /// For comparison with an operator that polls: a pass over each cluster this often, whatever happens.
    pub fixed_poll: Option<Duration>,
}

impl Settings {
    /// Each watched namespace, or just `None` for all.
    fn scopes(&self) -> Vec<Option<&str>> {
        let listed = self.namespaces.iter().map(|name| Some(name.as_str()));
        listed.chain(self.namespaces.is_empty().then_some(None)).collect()
    }
}

/// What every pass over every cluster shares.
pub(crate) struct Operator {
    pub client: kube::Client,
    pub settings: Settings,
    journal: Option<Journal>,
    reporter: Reporter,
    leadership: Leadership,
    rights: rights::Rights,
    cordons: cordons::Cordons,
    /// By `Database::NAME`.
    watched_since: Mutex<HashMap<&'static str, i64>>,
    fleet: permit::Fleet,
    first_passes: slots::Slots,
}

impl Operator {
    pub(crate) fn new(client: kube::Client, settings: Settings) -> Self {
        let reporter = Reporter { controller: MANAGER.into(), instance: std::env::var("POD_NAME").ok() };
        Self {
            client: slots::limited(client),
            settings,
            reporter,
            leadership: Leadership::default(),
            rights: Default::default(),
            cordons: Default::default(),
            journal: None,
            fleet: Default::default(),
            first_passes: slots::Slots::for_first_passes(),
            watched_since: Mutex::default(),
        }
    }

    pub(crate) fn with_journal(self, journal: Option<Journal>) -> Self {
        Self { journal, ..self }
    }

    /// When this process began to watch the kind, in Unix seconds. The first call sets it.
    pub(crate) fn watched_since<D: Database>(&self) -> i64 {
        let mut known = self.watched_since.lock().unwrap_or_else(PoisonError::into_inner);
        *known.entry(D::NAME).or_insert_with(|| jiff::Timestamp::now().as_second())
    }

    fn recorder(&self) -> Recorder {
        Recorder::new(self.client.clone(), self.reporter.clone())
    }
}
