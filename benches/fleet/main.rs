//! Measures the operator as a separate process on the sandbox. `docs/performance.md` defines each figure.

mod clusters;
mod operator;
mod report;
mod rest;
mod rolls;

use std::{path::PathBuf, sync::LazyLock, time::Instant};

use anyhow::Result;
use clap::{Parser, ValueEnum};
use clusters::Fleet;
use operator::Operator;
use report::Report;
use rollbook_sandbox::{Options, Sandbox};
use rolls::Rolls;

/// Measures rollbook's reaction time, memory, CPU and API requests.
#[derive(Parser)]
struct Args {
    /// The numbers of settled clusters to measure, separated by commas
    #[arg(long, value_delimiter = ',', default_value = "0,10,100,1000")]
    sizes: Vec<usize>,
    /// Parts to leave out, separated by commas
    #[arg(long, value_delimiter = ',')]
    skip: Vec<Part>,
    /// How many clusters roll at the same time
    #[arg(long, default_value_t = 20)]
    at_once: usize,
    /// How often each of those clusters rolls; once in the baseline
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// The program to measure
    #[arg(long, default_value = env!("CARGO_BIN_EXE_rollbook"))]
    operator: PathBuf,
    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Rolls with no other clusters
    Alone,
    /// The same, with the operator held to a 10 s poll
    Baseline,
    /// Settled clusters and restarts, at each size
    Rest,
    /// Rolls beside the largest size, one cluster in twenty hanging
    Beside,
}

/// Tells standard error how far the run is.
fn progress(what: impl std::fmt::Display) {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    eprintln!("{:4} s  {what}", START.elapsed().as_secs());
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let mut args = Args::parse();
    args.sizes.sort_unstable();
    args.sizes.dedup();
    let runs = |part| !args.skip.contains(&part);
    let mut report = Report::default();
    let outcome = async {
        // A sandbox each, so that a fleet is exactly as large as its row says.
        if runs(Part::Alone) || runs(Part::Baseline) {
            without_fleet(&args, &mut report).await?;
        }
        if runs(Part::Rest) || runs(Part::Beside) {
            with_fleet(&args, &mut report).await?;
        }
        Ok(())
    }
    .await;
    // What was measured before a failure took minutes.
    print!("{report}");
    outcome
}

async fn without_fleet(args: &Args, report: &mut Report) -> Result<()> {
    let sandbox = sandbox(args).await?;
    let mut operator = Operator::start(&sandbox, &args.operator, &[])?;
    let mut rolls = Rolls::create(&sandbox, args.at_once).await?;
    if !args.skip.contains(&Part::Alone) {
        report.alone = Some(rolls.measure(args.rounds).await?);
    }
    if !args.skip.contains(&Part::Baseline) {
        progress("holding the operator to a 10 s poll");
        operator.stop().await;
        let mut held = Operator::start(&sandbox, &args.operator, &["--fixed-poll-seconds=10"])?;
        report.baseline = Some(rolls.measure(1).await?);
        held.stop().await;
    }
    Ok(())
}

async fn with_fleet(args: &Args, report: &mut Report) -> Result<()> {
    let sandbox = sandbox(args).await?;
    let mut operator = Operator::start(&sandbox, &args.operator, &[])?;
    let mut fleet = Fleet::new(&sandbox);
    for &size in &args.sizes {
        fleet.grow(size).await?;
        if !args.skip.contains(&Part::Rest) {
            let figures = rest::measure(&sandbox, &args.operator, &mut operator, size).await?;
            report.rest.push(figures);
        }
    }
    if !args.skip.contains(&Part::Beside) {
        let mut rolls = Rolls::create(&sandbox, args.at_once).await?;
        let hanging = fleet.hang(fleet.size() / 20).await?;
        report.beside = Some((fleet.size(), hanging, rolls.measure(args.rounds).await?));
    }
    Ok(())
}

async fn sandbox(args: &Args) -> Result<Sandbox> {
    progress("starting a sandbox");
    let sandbox = Sandbox::start(Options { audit: true, ..Options::default() })?;
    sandbox.apply_yaml(&operator::crds(&args.operator)?).await?;
    Ok(sandbox)
}
