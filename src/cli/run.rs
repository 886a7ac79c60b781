//! `rollbook run`: the operator.

use std::{io, path::PathBuf, process::ExitCode, sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use clap::ValueEnum;
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::{EnvFilter, filter::LevelFilter};

use crate::runtime::{Controller, Election, Journal, Operator, Process, Settings, listen};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Databases to manage, separated by commas
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "druid,memgraph", value_parser = ["druid", "memgraph"])]
    databases: Vec<String>,
    /// Namespaces to watch, separated by commas [default: all]
    #[arg(long, env = "WATCH_NAMESPACE", value_name = "LIST", default_value = "", hide_default_value = true, value_parser = namespaces)]
    watch_namespace: Namespaces,
    /// Namespaces to leave alone, separated by commas
    #[arg(long, env = "DENY_LIST", value_name = "LIST", default_value = "", hide_default_value = true, value_parser = namespaces)]
    deny_list: Namespaces,
    /// Let a Druid or a DruidIngestion refer to Secrets and ConfigMaps in other namespaces
    #[arg(long)]
    allow_cross_namespace_references: bool,
    /// Seconds between looks at a settled cluster; 20 times as many where watches would tell of any change
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    resync_seconds: u64,
    /// Look at each cluster this often and no sooner, as an operator that polls does
    #[arg(long, hide = true, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    fixed_poll_seconds: Option<u64>,
    /// Act only while holding a Lease in the operator's own namespace
    #[arg(long)]
    leader_elect: bool,
    /// The name of that Lease
    #[arg(long, value_name = "NAME", default_value = "rollbook")]
    lease_name: String,
    /// Where to serve /metrics, such as :8080; 0 is nowhere
    #[arg(long, value_name = "ADDRESS", default_value = "0")]
    metrics_bind_address: String,
    /// Where to serve /healthz and /readyz, such as :8081; 0 is nowhere
    #[arg(long, value_name = "ADDRESS", default_value = "0")]
    health_probe_bind_address: String,
    /// Append each changed decision to this file, for `rollbook rules replay`; - is standard output
    #[arg(long, value_name = "PATH")]
    journal: Option<PathBuf>,
    /// The format of the log, which goes to standard error
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
    /// error, warn, info or debug; RUST_LOG overrides it
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

#[derive(Clone)]
struct Namespaces(Vec<String>);

pub(super) async fn run(args: Args) -> anyhow::Result<ExitCode> {
    start_log(args.log_format, args.log_level);
    // The last words go through the log too, so that a JSON log stays JSON.
    Ok(match operate(args).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error:#}");
            ExitCode::FAILURE
        }
    })
}

async fn operate(args: Args) -> anyhow::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let stop = async {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    };

    let open =
        |path: PathBuf| Journal::open(&path).with_context(|| format!("cannot write to --journal {}", path.display()));
    let journal = args.journal.map(open).transpose()?;

    let config = super::cluster::config(None, None, false).await;
    let config = config.map_err(|cause| anyhow::anyhow!("cannot find a cluster; check KUBECONFIG: {cause}"))?;
    let server = config.cluster_url.to_string();
    let client = super::proxy::client(config).context("cannot use the kubeconfig")?;
    let settings = Settings {
        namespaces: args.watch_namespace.0,
        denied_namespaces: args.deny_list.0,
        cross_namespace_references: args.allow_cross_namespace_references,
        resync: Duration::from_secs(args.resync_seconds),
        fixed_poll: args.fixed_poll_seconds.map(Duration::from_secs),
    };
    let mut controllers = vec![
        Controller::of::<crate::druid::Driver>(),
        Controller::of::<crate::memgraph::Driver>(),
        Controller::of::<crate::memgraph::RenamedDriver>(),
        Controller::of::<crate::ingestion::Driver>(),
    ];
    controllers.retain(|controller| args.databases.iter().any(|name| name == controller.database()));

    let bind = async |flag: &str, address: &str| {
        let listener = listen(address).await;
        listener.with_context(|| format!("cannot listen on {flag} {address}"))
    };
    let process = Process {
        operator: Arc::new(Operator::new(client.clone(), settings).with_journal(journal.clone())),
        controllers,
        metrics: bind("--metrics-bind-address", &args.metrics_bind_address).await?,
        health: bind("--health-probe-bind-address", &args.health_probe_bind_address).await?,
    };
    tracing::info!(version = env!("CARGO_PKG_VERSION"), server, "starting");
    let election = args.leader_elect.then(|| Election::new(client, args.lease_name));
    let result = process.run(election, stop).await;
    journal.iter().for_each(Journal::close);
    result
}

/// Standard error, for one event at a time. A line break in somebody's text must not begin another.
struct OneLine;

impl io::Write for OneLine {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let mut line = String::new();
        for letter in String::from_utf8_lossy(event).trim_end_matches('\n').chars() {
            match letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}') {
                // As in JSON, so that a JSON log stays valid.
                true => line += &format!("\\u{:04x}", u32::from(letter)),
                false => line.push(letter),
            }
        }
        io::stderr().write_all((line + "\n").as_bytes()).map(|()| event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}

fn start_log(format: LogFormat, level: LevelFilter) {
    // The client logs each failed request, which the operator reports itself, with its purpose.
    let others = level.min(LevelFilter::WARN);
    let filter = EnvFilter::try_from_default_env()
        .unwrap_or_else(|_| format!("{others},kube_client=off,kube_runtime::watcher=off,rollbook={level}").into());
    let log =
        tracing_subscriber::fmt().with_env_filter(filter).with_ansi(false).with_target(false).with_writer(|| OneLine);
    match format {
        LogFormat::Text => log.init(),
        LogFormat::Json => log.json().flatten_event(true).with_span_list(false).init(),
    }
}

fn namespaces(list: &str) -> anyhow::Result<Namespaces> {
    let mut names: Vec<_> = list.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
    for name in &names {
        let plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        ensure!(plain, "{name:?} is not the name of a namespace");
    }
    // A namespace that was listed twice would get two controllers, each deleting pods.
    names.sort_unstable();
    names.dedup();
    Ok(Namespaces(names.into_iter().map(String::from).collect()))
}
