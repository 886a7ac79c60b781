//! Reads a pod's command line as Memgraph would, and refuses what Memgraph refuses.

use std::net::Ipv4Addr;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tokio::sync::Semaphore;

use super::flags::Flags;
use super::licence::Licence;
use super::{Release, settings};
use crate::image;
use crate::node::launch::{Launch, LiveFiles};

const ENTRYPOINT: &str = "/usr/lib/memgraph/memgraph";

pub(super) struct Config {
    pub pod: String,
    pub ip: Ipv4Addr,
    /// `POD.SERVICE.NAMESPACE.svc`, if the pod has a DNS name.
    pub host: Option<String>,
    pub version: String,
    pub release: Release,
    pub bolt_port: u16,
    pub management_port: Option<u16>,
    pub coordinator: Option<CoordinatorFlags>,
    /// The UID of whatever keeps the data directory.
    pub volume: String,
    /// From the environment, and then from the flags.
    pub licences: Vec<Licence>,
    pub login: Option<(String, String)>,
    /// The bcrypt hash of the system user's password.
    pub system_user: Option<String>,
    pub settings: settings::Given,
    pub snapshots_on_exit: bool,
    /// The paths of the certificate and the key.
    pub bolt_tls: Option<[String; 2]>,
    /// The same, and that of the authorities.
    pub cluster_tls: Option<[String; 3]>,
    pub files: LiveFiles,
}

pub(super) struct CoordinatorFlags {
    pub id: i32,
    pub hostname: String,
    pub port: u16,
}

/// The arguments that the Memgraph binary would get.
///
/// A start script is run by the real shell, with a printer in the binary's place.
pub(super) async fn arguments(launch: &Launch) -> Result<Vec<String>> {
    static SHELLS: Semaphore = Semaphore::const_new(8);
    const MARK: &str = "memgraph-arguments";
    let mut words: Vec<_> = launch.command.iter().chain(&launch.args).cloned().collect();
    match launch.command.first().map(String::as_str) {
        None => return Ok(words),
        Some(ENTRYPOINT) => return Ok(words.split_off(1)),
        Some("/bin/sh" | "sh") if words.get(2).is_some_and(|script| script.contains(ENTRYPOINT)) => {}
        Some(other) => bail!("the command {other} does not start {ENTRYPOINT}"),
    }
    words[2] = words[2].replace(ENTRYPOINT, &format!(r"printf '%s\0' {MARK}"));
    let mut shell = tokio::process::Command::new("/bin/sh");
    shell.args(&words[1..]).env_clear().envs(&launch.env).env("PATH", "/usr/bin:/bin").env_remove("LD_PRELOAD");
    let _turn = SHELLS.acquire().await;
    let output =
        tokio::time::timeout(Duration::from_secs(60), shell.stdin(Stdio::null()).kill_on_drop(true).output()).await??;
    let printed = String::from_utf8_lossy(&output.stdout);
    match printed.split_once(&format!("{MARK}\0")) {
        Some((_, arguments)) => Ok(arguments.split_terminator('\0').map(str::to_owned).collect()),
        None => bail!("the start script ended ({}): {}", output.status, String::from_utf8_lossy(&output.stderr).trim()),
    }
}

impl Config {
    pub(super) fn new(launch: &Launch, arguments: &[String]) -> Result<Self> {
        let release = image::release(&launch.tag);
        let flags = Flags::read(launch, arguments, release)?;
        let management_port = flags.number("management-port")?;
        let id = flags.number::<i32>("coordinator-id")?;
        ensure!(id.is_none_or(|id| id >= 0), "--coordinator-id cannot be negative");
        // Through 3.12 an id of 0 means that none was given.
        let id = id.filter(|id| *id > 0 || release >= (3, 13));
        let coordinator = match (
            id,
            flags.number("coordinator-port")?,
            flags.text("coordinator-hostname"),
            management_port,
        ) {
            (Some(id), Some(port), Some(hostname), Some(_)) => {
                Some(CoordinatorFlags { id, hostname: hostname.to_owned(), port })
            }
            (None, None, ..) => None,
            _ => bail!(
                "a coordinator needs --coordinator-id (from 1 through release 3.12), --coordinator-port, --coordinator-hostname and --management-port"
            ),
        };
        check(launch, &flags)?;
        let flag = |name| flags.text(name).map(str::to_owned);
        let cluster_tls = match ["cluster-cert-file", "cluster-key-file", "cluster-ca-file"].map(flag) {
            [Some(certificate), Some(key), Some(authorities)] => Some([certificate, key, authorities]),
            [None, None, None] => None,
            _ => bail!("TLS inside the cluster needs --cluster-cert-file, --cluster-key-file and --cluster-ca-file"),
        };
        let directory = flags.text("data-directory").unwrap_or("/var/lib/memgraph");
        let variable = |name: &str| launch.env.get(name).filter(|value| !value.is_empty()).cloned();
        let licences = [
            variable("MEMGRAPH_ENTERPRISE_LICENSE").zip(variable("MEMGRAPH_ORGANIZATION_NAME")),
            flag("license-key").zip(flag("organization-name")),
        ];
        Ok(Self {
            pod: launch.pod.clone(),
            ip: launch.ip,
            host: launch.subdomain.as_ref().map(|service| format!("{}.{service}.{}.svc", launch.pod, launch.namespace)),
            version: image::version(&launch.tag).to_owned(),
            release,
            bolt_port: flags.number("bolt-port")?.unwrap_or(7687),
            management_port,
            volume: launch
                .volume_at(directory)
                .with_context(|| format!("the data directory {directory} is read-only"))?
                .to_owned(),
            licences: licences.into_iter().flatten().map(|(key, organization)| Licence { key, organization }).collect(),
            login: variable("MEMGRAPH_USER").zip(variable("MEMGRAPH_PASSWORD")).filter(|_| coordinator.is_none()),
            system_user: flags.text("system-user-internal-hash-file").map(|path| hash_in(launch, path)).transpose()?,
            settings: settings::from_flags(&flags, release, coordinator.is_some())?,
            snapshots_on_exit: flags.boolean("storage-snapshot-on-exit")?.unwrap_or(true),
            bolt_tls: flag("bolt-cert-file").zip(flag("bolt-key-file")).map(Into::into),
            cluster_tls,
            files: launch.live_files.clone(),
            coordinator,
        })
    }

    /// The dialect after 3.12: a dead MAIN keeps its role, and a missed SYNC replica is no error.
    pub(super) fn later_dialect(&self) -> bool {
        self.release >= (3, 13)
    }
}

fn hash_in(launch: &Launch, path: &str) -> Result<String> {
    let file = launch.files.get(path).with_context(|| format!("cannot read the system user's hash in {path}"))?;
    let hash = String::from_utf8_lossy(file).trim().strip_prefix("bcrypt:").map(str::to_owned);
    hash.context("the system user's hash is not a bcrypt hash")
}

/// Flags that the stand-in has no use for, but that can stop the real program.
fn check(launch: &Launch, flags: &Flags) -> Result<()> {
    if flags.text("management-port").is_some() {
        for forbidden in ["init-file", "init-data-file"] {
            ensure!(flags.text(forbidden).is_none(), "--{forbidden} cannot be used with high availability");
        }
        ensure!(
            flags.text("storage-mode") != Some("IN_MEMORY_ANALYTICAL"),
            "an instance cannot start in analytical mode"
        );
        ensure!(flags.text("storage-wal-enabled") != Some("false"), "high availability needs --storage-wal-enabled");
    }
    let log = flags.given("log-file").unwrap_or("/var/log/memgraph/memgraph.log");
    ensure!(log.is_empty() || launch.volume_at(log).is_some(), "cannot open the log file {log}: read-only file system");
    Ok(())
}
