//! `rollbook wait`: whether one particular change is really running.

pub(super) mod progress;
mod tracker;

use std::{path::PathBuf, process::ExitCode, time::Duration};

use indicatif::MultiProgress;
use serde_json::json;
use tokio::time::{Instant, timeout_at};

use self::{
    progress::Progress,
    tracker::{Comparison, Ending, Inputs, State, Tracker},
};
use super::{
    cluster::{self, Cluster, Live, PATIENCE, STALE},
    exit::{Exit, Problem},
    kinds::Name,
    manifest::{Manifests, Resource},
    output::{self, BAD, Format, GOOD, OPEN, paint, plain},
    references,
};
use crate::lifecycle::Status;

/// ConfigMaps are not watched, so they are read this often until the rollout is known.
const POLL: Duration = Duration::from_secs(1);
const LONGEST_TIMEOUT: Duration = Duration::from_hours(24 * 365);

#[derive(clap::Args)]
pub(super) struct Args {
    /// Such as druid/analytics; with -f, one resource of the files
    #[arg(value_name = "KIND/NAME", num_args = 1..=2, required_unless_present = "filename")]
    resource: Vec<String>,
    /// First wait until this manifest is applied; a folder, or - for standard input; may be repeated
    #[arg(short, long, value_name = "FILE")]
    filename: Vec<PathBuf>,
    /// Wait for the rollout of this metadata.generation, which may be yet to come
    #[arg(long, value_name = "N", conflicts_with = "filename", value_parser = clap::value_parser!(i64).range(1..))]
    generation: Option<i64>,
    /// Fail unless every pod reported the build in expectedBuildRevision
    #[arg(long)]
    verified: bool,
    /// Fail as soon as the rollout waits for something that only a new spec can end
    #[arg(long)]
    fail_fast: bool,
    /// Such as 90s or 1h30m; 0 looks once
    #[arg(long, value_name = "DURATION", default_value = "1h", value_parser = duration)]
    timeout: Duration,
    /// The format of the result; progress goes to standard error
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    cluster: cluster::Args,
}

pub(super) fn duration(text: &str) -> Result<Duration, String> {
    let parsed = match text {
        "0" => Some(Duration::ZERO),
        _ => text.parse::<jiff::SignedDuration>().ok().and_then(|it| it.try_into().ok()),
    };
    Ok(parsed.ok_or("give a length with its unit, such as 90s, 20m or 1h30m")?.min(LONGEST_TIMEOUT))
}

pub(super) async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (mut manifests, mut named) = (Manifests::default(), None);
    if args.filename.is_empty() {
        named = Some(Name::parse(&args.resource)?);
    } else {
        manifests = Manifests::read(&args.filename, args.cluster.namespace.as_deref())?;
        manifests.select(&args.resource)?;
    }
    let deadline = Instant::now() + args.timeout;
    let cluster = args.cluster.connect().await?;
    manifests.place(&cluster.namespace);

    let bars = MultiProgress::new();
    let named = named.iter().map(|name| (name, cluster.namespace.as_str(), None));
    let filed = manifests.resources.iter().map(|it| (&it.name, it.namespace(), Some(it)));
    let waits = named.chain(filed).map(|(name, namespace, file)| {
        let mut tracker = Tracker::new(args.generation, args.verified);
        tracker.fails_fast = args.fail_fast;
        let wait = Wait {
            cluster: &cluster,
            manifests: &manifests,
            name,
            namespace,
            file,
            tracker,
            polling: false,
            last: None,
            stale: None,
        };
        wait.run(&args, deadline, &bars)
    });
    let exits = futures::future::try_join_all(waits).await?;
    Ok(exits.into_iter().max().unwrap_or(Exit::Usage).into())
}

/// The wait for one resource.
struct Wait<'a> {
    cluster: &'a Cluster,
    manifests: &'a Manifests,
    name: &'a Name,
    namespace: &'a str,
    file: Option<&'a Resource>,
    tracker: Tracker,
    polling: bool,
    last: Option<Status>,
    stale: Option<bool>,
}

impl Wait<'_> {
    /// Only the first look can fail. A cluster that was there once is tried until the deadline.
    async fn run(mut self, args: &Args, deadline: Instant, bars: &MultiProgress) -> Result<Exit, Problem> {
        let mut follower = self.cluster.follow(self.namespace, self.name);
        let first = follower.read().await?;
        if self.file.is_none() && args.generation.is_none() && first.as_ref().is_none_or(|live| live.deleting) {
            return Err(follower.not_found());
        }
        let mut state = self.see(first).await?;
        let mut progress = Progress::new(bars, self.name.to_string());
        let ending = loop {
            match state {
                State::Over(ending) => break ending,
                State::Waiting { message, pods } => progress.show(&message, pods),
            }
            let patience = if self.polling { POLL } else { PATIENCE };
            let next = async { self.see(follower.next(patience).await?).await };
            state = match timeout_at(deadline, next).await {
                Ok(Ok(state)) => state,
                Ok(Err(problem)) => State::Waiting { message: format!("Trying again: {problem}"), pods: None },
                Err(_) => State::Over(Ending {
                    exit: Exit::TimedOut,
                    message: progress.last().into(),
                    help: Some(format!("Ask why with: rollbook status {} -n {}", self.name, self.namespace)),
                    rollout: None,
                }),
            };
        };
        drop(progress);
        bars.suspend(|| output::print(self.describe(&ending, args.output)))?;
        Ok(ending.exit)
    }

    async fn see(&mut self, live: Option<Live>) -> Result<State, Problem> {
        let comparison = match &live {
            Some(live) if !self.tracker.is_bound() => self.compare(live).await?,
            _ => Comparison::default(),
        };
        let state = self.tracker.see(live.as_ref(), &comparison);
        self.polling = comparison.inputs != Inputs::None && !self.tracker.is_bound();
        let Some(live) = live else { return Ok(state) };
        // A status that changes has an operator behind it.
        let unchanged = self.last.replace(live.status.clone()).is_none_or(|last| last == live.status);
        let stale = if unchanged { self.cluster.is_stale(self.namespace, self.name, &live).await } else { Some(false) };
        if std::mem::replace(&mut self.stale, stale) != stale && stale == Some(true) {
            output::warn(&format!("{}: {STALE} Check that the operator runs.", self.name));
        }
        Ok(state)
    }

    async fn compare(&self, live: &Live) -> Result<Comparison, Problem> {
        let (kind, json) = (self.name.kind, &live.json);
        let unapplied = self.file.map(|file| file.changes(json)).unwrap_or_default();
        // The files' ConfigMaps are compared once the spec that names them is there.
        let references = match unapplied.as_slice() {
            [] => references::read(self.cluster, kind, json, self.manifests).await?,
            _ => None,
        };
        let Some(references) = references else {
            return Ok(Comparison { unapplied, inputs: Inputs::None });
        };
        let inputs = references.files.map(|files| (kind.inputs)(json, files).unwrap_or_default());
        Ok(Comparison { unapplied: references.changes, inputs: inputs.map_or_else(Inputs::Missing, Inputs::Digest) })
    }

    fn describe(&self, ending: &Ending, format: Format) -> String {
        if format == Format::Json {
            return output::json(&json!({
                "kind": self.name.kind.api.kind,
                "namespace": self.namespace,
                "name": self.name.name,
                "generation": self.tracker.generation(),
                "result": ending.exit,
                "message": ending.message,
                "help": ending.help,
                "rollout": ending.rollout,
                "stale": self.stale,
            }));
        }
        let result = match ending.exit {
            Exit::Succeeded => paint(GOOD, "succeeded"),
            Exit::TimedOut => paint(OPEN, "timed out"),
            Exit::Superseded => paint(OPEN, "was superseded"),
            Exit::Failed | Exit::Risky | Exit::Usage | Exit::Cluster => paint(BAD, "failed"),
        };
        let number = ending.rollout.as_ref().map(|it| format!(" rollout {}", it.rollout)).unwrap_or_default();
        let help = ending.help.as_ref().map(|help| format!("  {}\n", plain(help))).unwrap_or_default();
        format!("{}{number} {result}. {}\n{help}", self.name, plain(&ending.message))
    }
}
