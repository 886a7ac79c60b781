//! The operator's process, seen from outside.

use std::{
    net::SocketAddr,
    path::Path,
    process::Command,
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use rollbook_sandbox::{Process, Sandbox, wait_for};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

/// The Go operator's defaults are one worker, and a pass over each cluster every 10 s.
pub const GO_SETTINGS: [(&str, &[(&str, &str)]); 2] =
    [("Go, defaults", &[]), ("Go, tuned", &[("MAX_CONCURRENT_RECONCILES", "8"), ("RECONCILE_WAIT", "1s")])];

/// For the Go operator to fill its caches.
pub const GO_WARM_UP: Duration = Duration::from_secs(15);

pub struct Operator {
    /// Its name in the audit log, which no other process has.
    pub user: String,
    process: Process,
    metrics: SocketAddr,
}

pub fn crds(program: &Path) -> Result<String> {
    let output = Command::new(program).arg("crds").output();
    let output = output.with_context(|| format!("cannot run {}", program.display()))?;
    ensure!(output.status.success(), "{output:?}");
    Ok(String::from_utf8(output.stdout)?)
}

impl Operator {
    /// With leader election and metrics, as the chart runs it.
    pub fn start(sandbox: &Sandbox, program: &Path) -> Result<Self> {
        let mut command = Command::new(program);
        command.args(["run", "--leader-elect"]);
        Self::spawn(sandbox, command)
    }

    /// The Go operator can hold an election only inside a pod.
    pub fn start_go(sandbox: &Sandbox, program: &Path, setting: &[(&str, &str)]) -> Result<Self> {
        let mut command = Command::new(program);
        command.arg("--health-probe-bind-address=0").envs(setting.iter().copied());
        Self::spawn(sandbox, command)
    }

    fn spawn(sandbox: &Sandbox, mut command: Command) -> Result<Self> {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let user = format!("operator-{}", STARTED.fetch_add(1, Ordering::Relaxed));
        let metrics = sandbox.free_address();
        command.env("KUBECONFIG", sandbox.kubeconfig_for_user(&user)?).arg(format!("--metrics-bind-address={metrics}"));
        let process = Process::spawn(&mut command, sandbox.dir().join(format!("{user}.log")))?;
        Ok(Self { user, process, metrics })
    }

    pub async fn stop(&mut self) {
        self.process.term();
        wait_for("the operator to exit", async || self.process.exit_status()).await;
    }

    pub async fn scrape(&self) -> Result<String> {
        self.scrape_until(|_| false).await
    }

    /// The passes so far. Their counter comes ahead of the clusters' series, which are costly to make.
    pub async fn passes(&self) -> Result<f64> {
        let head = self.scrape_until(|line| line.contains("_operator_")).await?;
        Ok(series(&head, "rollbook_reconciles_total{").0)
    }

    async fn scrape_until(&self, enough: impl Fn(&str) -> bool) -> Result<String> {
        let (mut socket, mut page) = (TcpStream::connect(self.metrics).await?, String::new());
        socket.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").await?;
        let mut lines = BufReader::new(socket).lines();
        while let Some(line) = lines.next_line().await?.filter(|line| !enough(line)) {
            page.extend([line.as_str(), "\n"]);
        }
        Ok(page)
    }

    /// A size in `/proc/PID/status`, such as `VmRSS`, in millions of bytes.
    pub fn megabytes(&self, field: &str) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.pid()))?;
        let line = status.lines().find_map(|line| line.strip_prefix(field));
        let kibibytes = line.and_then(|line| line.split_whitespace().nth(1));
        let kibibytes = kibibytes.with_context(|| format!("no {field}: {}", self.process.log()))?;
        Ok(kibibytes.parse::<f64>()? * 1024.0 / 1e6)
    }

    /// User and system time so far, of the threads that it has now.
    pub fn cpu(&self) -> Result<Duration> {
        let mut total = Duration::ZERO;
        for thread in std::fs::read_dir(format!("/proc/{}/task", self.process.pid()))? {
            let figures = std::fs::read_to_string(thread?.path().join("schedstat"))?;
            total += Duration::from_nanos(figures.split(' ').next().unwrap_or_default().parse()?);
        }
        Ok(total)
    }
}

/// The sum of the series on a page of metrics that start with `prefix`, and their number.
pub fn series(page: &str, prefix: &str) -> (f64, usize) {
    let lines = page.lines().filter(|line| line.starts_with(prefix));
    let values = lines.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok());
    values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1))
}
