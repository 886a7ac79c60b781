//! Measures the operator as a separate process on the sandbox. `docs/performance.md` defines each figure.

mod audit;
mod clusters;
mod operator;
mod race;
mod report;
mod rest;
mod rolls;
mod specs;
mod switch;

use std::{
    path::PathBuf,
    sync::LazyLock,
    time::{Duration, Instant},
};

use anyhow::Result;
use clap::{Parser, ValueEnum};
use clusters::Fleet;
use operator::Operator;
use report::Report;
use rollbook_sandbox::{Options, Sandbox};
use rolls::Rolls;

/// Measures rollbook's reaction time, memory, CPU and requests, alone and beside the Go Druid operator.
#[derive(Parser)]
struct Args {
    /// The numbers of the smallest clusters to measure at rest, separated by commas
    #[arg(long, value_delimiter = ',', default_value = "0,10,100,1000")]
    sizes: Vec<usize>,
    /// Parts to leave out, separated by commas
    #[arg(long, value_delimiter = ',')]
    skip: Vec<Part>,
    /// How many clusters roll at the same time
    #[arg(long, default_value_t = 20)]
    at_once: usize,
    /// How many clusters there are in all while rollbook and the Go operator roll some
    #[arg(long, default_value_t = 300)]
    among: usize,
    /// How often each of the rolling clusters rolls
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// How many clusters like examples/druid-ha.yaml each operator rests on
    #[arg(long, default_value_t = 1000)]
    large: usize,
    /// For how many seconds each operator is watched on those
    #[arg(long, default_value_t = 600)]
    window: u64,
    /// The program to measure
    #[arg(long, default_value = env!("CARGO_BIN_EXE_rollbook"))]
    operator: PathBuf,
    /// The Go Druid operator's program
    #[arg(long, env = "ROLLBOOK_GO_DRUID_OPERATOR")]
    go_operator: Option<PathBuf>,
    /// A folder with the Go operators' druid/tiny-cluster.yaml and memgraph/minimal-cluster.yaml
    #[arg(long, env = "ROLLBOOK_UPSTREAM_MANIFESTS")]
    manifests: Option<PathBuf>,
    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Rolls with no other clusters
    Alone,
    /// Rolls of the same Druid clusters by rollbook and by the Go operator
    Baseline,
    /// The smallest clusters at rest and restarts, at each size
    Rest,
    /// Rolls beside the largest size, one cluster in twenty hanging
    Beside,
    /// 100 clusters from the Go operators' examples, at rest
    Ordinary,
    /// 20 clusters of examples/druid-ha.yaml at rest, with its rollout.mode Pods
    Gated,
    /// Large clusters at rest, under the Go operator and then under rollbook
    Large,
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
    let (mut report, mut failed) = (Report::default(), 0);
    for &part in Part::value_variants().iter().filter(|part| !args.skip.contains(part)) {
        // One part's failure must not cost the others, which take up to an hour.
        if let Err(error) = measure(part, &args, &mut report).await {
            progress(format!("FAILED: {error:#}"));
            failed += 1;
        }
    }
    print!("{report}");
    anyhow::ensure!(failed == 0, "{failed} parts failed; their causes are above");
    Ok(())
}

/// Each part has a sandbox of its own, so that a fleet is exactly as large as its row says.
async fn measure(part: Part, args: &Args, report: &mut Report) -> Result<()> {
    let mut lacks = |variable| report.not_run.extend(Some(variable).filter(|it| !report.not_run.contains(it)));
    match (part, &args.go_operator, &args.manifests) {
        (Part::Alone, ..) => {
            let sandbox = sandbox(args).await?;
            let _operator = Operator::start(&sandbox, &args.operator)?;
            report.alone = Some(Rolls::create(&sandbox, args.at_once).await?.measure(args.rounds).await?);
        }
        (Part::Baseline, Some(go), _) => report.race = race::measure(&sandbox(args).await?, go, args).await?,
        // These two share their fleet.
        (Part::Beside, ..) if !args.skip.contains(&Part::Rest) => {}
        (Part::Rest | Part::Beside, ..) => smallest(args, report).await?,
        (Part::Ordinary, _, Some(folder)) => {
            report.rest.push(at_rest(args, "ordinary", specs::ordinary(folder)?, 100).await?);
        }
        (Part::Gated, ..) => report.rest.push(at_rest(args, "under Pods", vec![specs::gated()?], 20).await?),
        (Part::Large, Some(go), _) => {
            // This part is the longest, and a person may give it up.
            progress(format!("so far:\n{report}"));
            let (sandbox, window) = (sandbox(args).await?, Duration::from_secs(args.window));
            switch::measure(&sandbox, [&args.operator, go], args.large, window, &mut report.large).await?;
        }
        (Part::Baseline | Part::Large, None, _) => lacks("ROLLBOOK_GO_DRUID_OPERATOR"),
        (Part::Ordinary, _, None) => lacks("ROLLBOOK_UPSTREAM_MANIFESTS"),
    }
    Ok(())
}

async fn smallest(args: &Args, report: &mut Report) -> Result<()> {
    let sandbox = sandbox(args).await?;
    let mut operator = Operator::start(&sandbox, &args.operator)?;
    let mut fleet = Fleet::new(&sandbox, specs::smallest(), 10);
    for &size in &args.sizes {
        fleet.grow(size).await?;
        if !args.skip.contains(&Part::Rest) {
            report
                .rest
                .push(rest::after_restart(&fleet, "smallest", &args.operator, &mut operator, rest::RESYNC).await?);
        }
    }
    if !args.skip.contains(&Part::Beside) {
        let mut rolls = Rolls::create(&sandbox, args.at_once).await?;
        let hanging = fleet.hang(fleet.size() / 20).await?;
        report.beside = Some((fleet.size(), hanging, rolls.measure(args.rounds).await?));
    }
    Ok(())
}

async fn at_rest(args: &Args, title: &str, specs: Vec<specs::Spec>, size: usize) -> Result<rest::Rest> {
    let sandbox = sandbox(args).await?;
    let mut operator = Operator::start(&sandbox, &args.operator)?;
    let mut fleet = Fleet::new(&sandbox, specs, 1);
    fleet.grow(size).await?;
    rest::after_restart(&fleet, title, &args.operator, &mut operator, rest::RESYNC).await
}

async fn sandbox(args: &Args) -> Result<Sandbox> {
    progress("starting a sandbox");
    let sandbox = Sandbox::start(Options { audit: true, ..Options::default() })?;
    sandbox.apply_yaml(&operator::crds(&args.operator)?).await?;
    Ok(sandbox)
}
