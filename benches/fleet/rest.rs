//! What a settled fleet costs, and what restarting its operator does.

use std::{
    collections::BTreeMap,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use rollbook_sandbox::{Request, Sandbox};
use tokio::time::sleep;

use crate::{
    operator::{Operator, series},
    progress,
};

/// The operator's default resync period, in which it looks at every cluster once.
const WINDOW: Duration = Duration::from_secs(30);
/// For the last rollout's closing writes, and for a new operator to open its watches.
const PAUSE: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Rest {
    pub clusters: usize,
    /// Megabytes resident in the operator that created the clusters, after a scrape.
    pub memory_grown: f64,
    /// The same in its successor, at the end of the window, and the most that it ever held.
    pub memory: f64,
    pub memory_peak: f64,
    /// From the successor's start until it has finished a pass over every cluster.
    pub observed_in: Duration,
    /// The successor's, up to the end of the window.
    pub writes: usize,
    /// These three are of the window.
    pub requests: usize,
    pub passes: f64,
    pub cpu_percent: f64,
}

/// Replaces `operator` by a successor.
pub async fn measure(sandbox: &Sandbox, program: &Path, operator: &mut Operator, clusters: usize) -> Result<Rest> {
    sleep(PAUSE).await;
    operator.scrape().await?;
    let memory_grown = operator.megabytes("VmRSS")?;
    operator.stop().await;

    progress(format!("restarting the operator with {clusters} clusters"));
    let started = Instant::now();
    *operator = Operator::start(sandbox, program, &[])?;
    let observed_in = wait_until_observed(operator, clusters).await? - started;
    sleep(PAUSE).await;

    progress("watching it rest");
    let passes = |page: &str| series(page, "rollbook_reconciles_total{").0;
    let requests_before = requests(sandbox, operator)?.len();
    let passes_before = passes(&operator.scrape().await?);
    let (opened, cpu_before) = (Instant::now(), operator.cpu()?);
    sleep(WINDOW).await;
    // Prometheus would scrape about once in this time, so the scrape counts.
    let page = operator.scrape().await?;
    let cpu = (operator.cpu()? - cpu_before).div_duration_f64(opened.elapsed());
    ensure!(series(&page, "rollbook_rollout_verified{") == (clusters as f64, clusters), "not every cluster is settled");

    let all = requests(sandbox, operator)?;
    let is_write = |request: &&Request| !["get", "list"].contains(&request.verb.as_str());
    Ok(Rest {
        clusters,
        memory_grown,
        memory: operator.megabytes("VmRSS")?,
        memory_peak: operator.megabytes("VmHWM")?,
        observed_in,
        writes: tally("writes since the restart", all.iter().filter(is_write)),
        requests: tally("requests at rest", all.iter().skip(requests_before)),
        passes: passes(&page) - passes_before,
        cpu_percent: cpu * 100.0,
    })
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

/// Leases and watches aside.
fn requests(sandbox: &Sandbox, operator: &Operator) -> Result<Vec<Request>> {
    let mut requests = sandbox.audit()?;
    requests.retain(|request| request.user == operator.user);
    ensure!(!requests.is_empty(), "the audit log lacks the operator");
    requests.retain(|request| request.verb != "watch" && request.resource != "leases");
    Ok(requests)
}

/// Counts requests, and says what they were.
fn tally<'a>(what: &str, requests: impl Iterator<Item = &'a Request>) -> usize {
    let mut kinds = BTreeMap::<_, usize>::new();
    for request in requests {
        let kind = format!("{} {}/{}", request.verb, request.resource, request.subresource);
        *kinds.entry(kind).or_default() += 1;
    }
    if !kinds.is_empty() {
        progress(format!("{what}: {kinds:?}"));
    }
    kinds.values().sum()
}
