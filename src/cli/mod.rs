//! The command line: a file per verb.

mod approve;
mod cluster;
mod completions;
mod crds;
mod exit;
mod history;
mod kinds;
mod manifest;
mod output;
mod overview;
mod pause;
mod plan;
mod proxy;
mod references;
mod rehearse;
mod render;
mod report;
mod restart;
mod resume;
mod rules;
mod run;
mod status;
mod subject;
mod switchover;
mod wait;

use std::{path::PathBuf, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// Rolls Apache Druid and Memgraph HA clusters by rules that are proved at build time.
#[derive(Parser)]
#[command(name = "rollbook", version)]
struct Cli {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    /// Run the operator
    Run(run::Args),
    /// Print the CustomResourceDefinitions
    Crds,
    /// Check, evaluate, compare and document rule tables; needs no cluster
    Rules(rules::Args),
    /// Print the objects that a manifest stands for, without a cluster
    Render(render::Args),
    /// Say what applying a manifest, or a takeover, would restart, and what would block it
    #[command(after_help = exit::HELP)]
    Plan(plan::Args),
    /// Wait until a change is running, has failed or is superseded
    #[command(after_help = exit::HELP)]
    Wait(wait::Args),
    /// Say why a rollout is, or is not, moving
    Status(status::Args),
    /// List the last rollouts
    History(subject::Target),
    /// Stop a rollout before its next step
    Pause(subject::Target),
    /// End a pause
    Resume(subject::Target),
    /// Let the step go ahead that a supervised Memgraph cluster waits at
    #[command(after_help = exit::HELP)]
    Approve(approve::Args),
    /// Restart every pod in a rollout, with the same spec
    #[command(after_help = exit::HELP)]
    Restart(restart::Args),
    /// Move a Memgraph cluster's MAIN to a replica, without restarting a pod
    #[command(after_help = exit::HELP)]
    Switchover(switchover::Args),
    /// Write one archive for a bug report, without secrets
    Report(report::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

pub(crate) fn main() -> ExitCode {
    let result = match parse().verb {
        Verb::Run(args) => block_on(run::run(args)),
        Verb::Crds => crds::run(),
        Verb::Rules(args) => rules::run(args),
        Verb::Render(args) => render::run(args),
        Verb::Plan(args) => block_on(plan::run(args)),
        Verb::Wait(args) => block_on(wait::run(args)),
        Verb::Status(args) => block_on(status::run(args)),
        Verb::History(target) => block_on(history::run(target)),
        Verb::Pause(target) => block_on(pause::run(target)),
        Verb::Resume(target) => block_on(resume::run(target)),
        Verb::Approve(args) => block_on(approve::run(args)),
        Verb::Restart(args) => block_on(restart::run(args)),
        Verb::Switchover(args) => block_on(switchover::run(args)),
        Verb::Report(args) => block_on(report::run(args)),
        Verb::Completions(args) => completions::run(args),
    };
    result.unwrap_or_else(|error| {
        output::remark(&format!("error: {error:#}"));
        let problem = error.downcast_ref::<exit::Problem>();
        problem.map_or(ExitCode::FAILURE, |problem| problem.exit.into())
    })
}

/// Under the name `kubectl-rollbook`, the help shows the commands as they are typed.
fn parse() -> Cli {
    let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let mut command = Cli::command();
    if program.ends_with("kubectl-rollbook") {
        command = command.bin_name("kubectl rollbook");
    }
    Cli::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit())
}

fn block_on(verb: impl Future<Output = anyhow::Result<ExitCode>>) -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(verb);
    // A name lookup or a credential plugin that has outlived its deadline must not delay the exit.
    runtime.shutdown_background();
    result
}
