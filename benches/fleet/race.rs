//! The same roll of the same Druid clusters, by the Go operator and then by rollbook.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use rollbook_sandbox::{Sandbox, wait_for_within};

use crate::{
    Args,
    audit::{requests, tally},
    clusters::{Cluster, Fleet, PATIENCE},
    operator::{GO_SETTINGS, GO_WARM_UP, Operator},
    progress,
    specs::Database,
};

const PODS_EACH: usize = 3;
/// For the writes that follow the last pod.
const PAUSE: Duration = Duration::from_secs(1);

pub struct Round {
    /// From the first apply until every pod is new and ready.
    pub time: Duration,
    /// Until the last cluster shows `Succeeded`, which the Go operator has no word for.
    pub succeeded: Option<Duration>,
    pub requests: usize,
}

pub type Race = Vec<(&'static str, Vec<Round>)>;

pub async fn measure(sandbox: &Sandbox, go: &Path, args: &Args) -> Result<Race> {
    // The first namespace has the clusters that roll.
    let mut fleet = Fleet::new(sandbox, vec![(Database::Druid, Database::Druid.with_gates(0))], args.at_once);
    fleet.build_with_go(go, args.among.max(args.at_once), PODS_EACH).await?;
    let mut track = Track { sandbox, clusters: &fleet.clusters()[..args.at_once], release: 0, reports: false };
    let mut race = Vec::new();
    for (title, setting) in GO_SETTINGS {
        let mut operator = Operator::start_go(sandbox, go, setting)?;
        tokio::time::sleep(GO_WARM_UP).await;
        race.push((title, track.rounds(title, &operator, args.rounds).await?));
        operator.stop().await;
    }

    progress("rollbook takes over");
    let operator = Operator::start(sandbox, &args.operator)?;
    fleet.succeed(args.at_once..fleet.size()).await?;
    track.reports = true;
    // For its first half minute it restarts nothing, in case the Go operator still runs.
    track.roll().await?;
    tokio::time::sleep(PAUSE).await;
    race.push(("rollbook", track.rounds("rollbook", &operator, args.rounds).await?));
    Ok(race)
}

struct Track<'a> {
    sandbox: &'a Sandbox,
    clusters: &'a [Cluster],
    release: u32,
    /// The operator says when a rollout has succeeded.
    reports: bool,
}

impl Track<'_> {
    async fn rounds(&mut self, title: &str, operator: &Operator, rounds: u32) -> Result<Vec<Round>> {
        let mut measured = Vec::new();
        for round in 1..=rounds {
            progress(format!("{title}: round {round} of {rounds}"));
            let before = requests(self.sandbox, operator)?.len();
            let (time, succeeded) = self.roll().await?;
            // The Go operator never stops polling, so what follows its last pod is not held against it.
            if self.reports {
                tokio::time::sleep(PAUSE).await;
            }
            let requests = tally("requests", &requests(self.sandbox, operator)?[before..]);
            measured.push(Round { time, succeeded, requests });
        }
        Ok(measured)
    }

    async fn roll(&mut self) -> Result<(Duration, Option<Duration>)> {
        self.release += 1;
        let (spec, pods) = (Database::Druid.with_gates(self.release), self.clusters.len() * PODS_EACH);
        let namespace = &self.clusters[0].namespace;
        namespace.clear_history();
        namespace.chart_vitals();
        let began = Instant::now();
        let apply = async |cluster: &Cluster| match self.reports {
            true => cluster.roll_out(spec.clone()).await.map(Some),
            false => cluster.apply(&spec).await.map(|_| None),
        };
        let succeeded = try_join_all(self.clusters.iter().map(apply)).await?.into_iter().max().flatten();
        let ready = async || {
            let is_new = namespace.deletions().len() >= pods;
            namespace.fit_since(Instant::now(), |vitals| vitals.pods_ready).filter(|_| is_new)
        };
        let ready = wait_for_within(PATIENCE, "every pod to be new and ready", ready).await;
        ensure!(namespace.deletions().len() == pods, "a pod has restarted twice");
        Ok((ready - began, succeeded.map(|at| at - began)))
    }
}
