//! Large clusters at rest: under the Go operator, which builds them, and then under rollbook, which takes them over.

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, ensure};
use rollbook_sandbox::Sandbox;

use crate::{
    clusters::Fleet,
    operator::{GO_SETTINGS, GO_WARM_UP, Operator},
    progress,
    rest::{self, Rest},
    specs,
};

const PODS_EACH: usize = 10;

pub async fn measure(
    sandbox: &Sandbox,
    [own, go]: [&PathBuf; 2],
    size: usize,
    window: Duration,
    figures: &mut Vec<Rest>,
) -> Result<()> {
    let mut fleet = Fleet::new(sandbox, vec![specs::large()?], 10);
    fleet.build_with_go(go, size, PODS_EACH).await?;

    for (title, setting) in GO_SETTINGS {
        let mut operator = Operator::start_go(sandbox, go, setting)?;
        tokio::time::sleep(GO_WARM_UP.max(window / 5)).await;
        figures.push(rest::watch(&fleet, title, &operator, window).await?);
        operator.stop().await;
    }

    progress("rollbook takes over");
    let mut operator = Operator::start(sandbox, own)?;
    fleet.succeed(0..size).await?;
    figures.push(rest::after_restart(&fleet, "rollbook", own, &mut operator, window).await?);
    ensure!(fleet.deletions() == 0, "a pod has restarted");
    Ok(())
}
