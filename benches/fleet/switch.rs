//! Large clusters at rest: under the Go operator, which builds them, and then under rollbook, which takes them over.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use rollbook_sandbox::Sandbox;

use crate::{
    clusters::{Fleet, PATIENCE},
    operator::{GO_SETTINGS, Operator},
    progress,
    rest::{self, Rest},
    specs,
};

const PODS_EACH: usize = 10;
/// Polling the clusters that it has built would only slow the others.
const BUILDER: [(&str, &str); 2] = [("MAX_CONCURRENT_RECONCILES", "16"), ("RECONCILE_WAIT", "5m")];
/// For the Go operator to fill its caches.
const WARM_UP: Duration = Duration::from_secs(20);

pub async fn measure(
    sandbox: &Sandbox,
    [own, go]: [&PathBuf; 2],
    size: usize,
    window: Duration,
    figures: &mut Vec<Rest>,
) -> Result<()> {
    let mut fleet = Fleet::new(sandbox, vec![specs::large()?], 10);
    let mut builder = Operator::start_go(sandbox, go, "", &BUILDER)?;
    fleet.declare(size).await?;
    let began = Instant::now();
    while fleet.pods() < size * PODS_EACH {
        ensure!(began.elapsed() < PATIENCE, "the Go operator has not built every cluster");
        progress(format!("{} pods run", fleet.pods()));
        tokio::time::sleep(Duration::from_secs(20)).await;
    }
    builder.stop().await;

    for (title, setting) in GO_SETTINGS {
        let mut operator = Operator::start_go(sandbox, go, "", setting)?;
        tokio::time::sleep(WARM_UP).await;
        figures.push(rest::watch(&fleet, title, &operator, window).await?);
        operator.stop().await;
    }

    progress("rollbook takes over");
    let mut operator = Operator::start(sandbox, own, &[])?;
    fleet.succeed(0..size).await?;
    figures.push(rest::after_restart(&fleet, "rollbook", own, &mut operator, window).await?);
    ensure!(fleet.deletions() == 0, "a pod has restarted");
    Ok(())
}
