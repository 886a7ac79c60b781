//! What a settled fleet costs, and what restarting its operator does.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use rollbook_sandbox::Request;
use tokio::time::sleep;

use crate::{
    audit::{requests, tally},
    clusters::Fleet,
    operator::{Operator, series},
    progress,
};

/// The operator's default resync period. Prometheus would scrape about as often, so the scrapes count.
pub const RESYNC: Duration = Duration::from_secs(30);
/// For the last rollout's closing writes, and for a new operator to open its watches.
const PAUSE: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Rest {
    pub title: String,
    pub window: Duration,
    /// Megabytes resident at the end of the window, those among them that no file backs, and the most ever.
    pub memory: f64,
    pub memory_own: f64,
    pub memory_peak: f64,
    /// These three are of the window.
    pub requests: usize,
    pub database_calls: usize,
    pub cpu_percent: f64,
    pub restart: Option<Restart>,
}

pub struct Restart {
    /// Megabytes resident in the predecessor, which made the clusters or took them over.
    pub memory_before: f64,
    /// From the successor's start until it has finished a pass over every cluster.
    pub observed_in: Duration,
    /// The successor's, up to the end of the window.
    pub writes: usize,
}

pub async fn watch(fleet: &Fleet<'_>, title: &str, operator: &Operator, window: Duration) -> Result<Rest> {
    progress(format!("watching it rest: {title}"));
    let (requests_before, calls_before) = (requests(fleet.sandbox, operator)?.len(), fleet.database_calls());
    let (opened, cpu_before) = (Instant::now(), operator.cpu()?);
    while let Some(left) = window.checked_sub(opened.elapsed()) {
        sleep(left.min(RESYNC)).await;
        operator.scrape().await?;
    }
    let cpu = (operator.cpu()? - cpu_before).div_duration_f64(opened.elapsed());
    progress(format!("{title}: {:.1} MB, {:.3}% of a core", operator.megabytes("VmRSS")?, cpu * 100.0));
    Ok(Rest {
        title: format!("{} {title}", fleet.size()),
        window,
        memory: operator.megabytes("VmRSS")?,
        memory_own: operator.megabytes("RssAnon")?,
        memory_peak: operator.megabytes("VmHWM")?,
        database_calls: fleet.database_calls() - calls_before,
        requests: tally("requests at rest", &requests(fleet.sandbox, operator)?[requests_before..]),
        cpu_percent: cpu * 100.0,
        restart: None,
    })
}

/// Replaces rollbook's `operator` by a successor, and watches that.
pub async fn after_restart(
    fleet: &Fleet<'_>,
    title: &str,
    program: &Path,
    operator: &mut Operator,
    window: Duration,
) -> Result<Rest> {
    sleep(PAUSE).await;
    operator.scrape().await?;
    let memory_before = operator.megabytes("VmRSS")?;
    operator.stop().await;

    progress(format!("restarting the operator with {} clusters", fleet.size()));
    let started = Instant::now();
    *operator = Operator::start(fleet.sandbox, program)?;
    let observed_in = wait_until_observed(operator, fleet.size()).await? - started;
    sleep(PAUSE).await;

    let rest = watch(fleet, title, operator, window).await?;
    let is_write = |request: &&Request| {
        !["get", "list"].contains(&request.verb.as_str()) && request.resource != "selfsubjectaccessreviews"
    };
    let writes = tally("writes since the restart", requests(fleet.sandbox, operator)?.iter().filter(is_write));
    Ok(Rest { restart: Some(Restart { memory_before, observed_in, writes }), ..rest })
}

/// Returns when the first scrape began that had every cluster, whose series appear with its first pass.
async fn wait_until_observed(operator: &Operator, clusters: usize) -> Result<Instant> {
    let started = Instant::now();
    loop {
        let asked = Instant::now();
        if operator.passes().await.is_ok_and(|passes| passes >= clusters as f64) {
            let asked = Instant::now();
            if series(&operator.scrape().await?, "rollbook_rollout_verified{").1 == clusters {
                return Ok(asked);
            }
        }
        ensure!(started.elapsed() < PATIENCE, "some cluster is not observed");
        // Scrapes take the operator's time, the more the further it is.
        sleep((asked.elapsed() * 4).clamp(Duration::from_millis(20), Duration::from_millis(500))).await;
    }
}
