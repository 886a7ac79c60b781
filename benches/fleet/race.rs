//! The same roll of Druid clusters by rollbook and by the Go operator, one after the other on one control plane.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use rollbook_sandbox::{Namespace, Sandbox, wait_for_within};

use crate::{
    audit::{requests, tally},
    clusters::{Cluster, PATIENCE},
    operator::{GO_SETTINGS, Operator},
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

pub async fn measure(sandbox: &Sandbox, [own, go]: [&PathBuf; 2], size: usize, rounds: u32) -> Result<Race> {
    let mut race = Vec::new();
    for (title, setting) in [("rollbook", None)].into_iter().chain(GO_SETTINGS.map(|(title, it)| (title, Some(it)))) {
        let namespace = sandbox.namespace("race").await;
        let mut operator = match setting {
            None => Operator::start(sandbox, own, &["--watch-namespace", namespace.name()])?,
            Some(setting) => Operator::start_go(sandbox, go, namespace.name(), setting)?,
        };
        let clusters = Vec::from_iter((0..size).map(|it| Cluster::new(Database::Druid, namespace.clone(), it)));
        let mut measured = Vec::new();
        // The first round creates the clusters.
        for release in 0..=rounds {
            progress(format!("{title}: release {release} of {rounds}"));
            let before = if release > 0 { requests(sandbox, &operator)?.len() } else { 0 };
            let (time, succeeded) = roll(&namespace, &clusters, release, setting.is_none()).await?;
            // The Go operator never stops asking, so what follows its last pod is not held against it.
            let counted = requests(sandbox, &operator)?;
            tokio::time::sleep(PAUSE).await;
            let counted = if setting.is_none() { requests(sandbox, &operator)? } else { counted };
            if release > 0 {
                ensure!(namespace.deletions().len() == size * PODS_EACH, "{title} restarted a pod twice");
                measured.push(Round { time, succeeded, requests: tally("requests", &counted[before..]) });
            }
        }
        operator.stop().await;
        race.push((title, measured));
    }
    Ok(race)
}

async fn roll(
    namespace: &Namespace,
    clusters: &[Cluster],
    release: u32,
    reports: bool,
) -> Result<(Duration, Option<Duration>)> {
    let (spec, pods) = (Database::Druid.with_gates(release), clusters.len() * PODS_EACH);
    namespace.clear_history();
    namespace.chart_vitals();
    let began = Instant::now();
    let apply = async |cluster: &Cluster| match reports {
        true => cluster.roll_out(spec.clone()).await.map(Some),
        false => cluster.apply(&spec).await.map(|_| None),
    };
    let succeeded = try_join_all(clusters.iter().map(apply)).await?.into_iter().max().flatten();
    let ready = async || {
        let is_new = namespace.started().len() == pods && (release == 0 || namespace.deletions().len() >= pods);
        namespace.fit_since(Instant::now(), |vitals| vitals.pods_ready).filter(|_| is_new)
    };
    let ready = wait_for_within(PATIENCE, "every pod to be new and ready", ready).await;
    Ok((ready - began, succeeded.map(|at| at - began)))
}
