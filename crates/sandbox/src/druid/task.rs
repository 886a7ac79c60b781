//! The tasks and supervisors that the stand-in can play, read from their specs.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::config::{Config, period};
use crate::http_client;

const DAY_MILLIS: i64 = 86_400_000;
const FETCH_DEADLINE: Duration = Duration::from_secs(3600);

pub(super) struct Task {
    pub id: String,
    pub datasource: String,
    pub payload: Value,
    pub work: Work,
    pub run: Option<Run>,
    /// Whether it succeeded, once the overlord knows that it has ended.
    pub outcome: Option<bool>,
}

pub(super) struct Run {
    pub worker: Arc<Config>,
    /// When its peon has started and begins to work.
    pub working_from: Instant,
    /// When its worker's process ended, and took the peon with it.
    pub orphaned: Option<Instant>,
}

pub(super) enum Work {
    Noop(Duration),
    Inline(String),
    Fetch(SocketAddr, String),
    Fetching(oneshot::Receiver<Result<String>>),
    /// It reads its supervisor's topic from an offset. Replicas have the same one.
    Reading {
        topic: String,
        from: usize,
    },
    /// It serves what it has read until a historical has loaded that segment.
    HandingOff {
        topic: String,
        from: usize,
        to: usize,
        segment: usize,
    },
}

impl Task {
    pub fn new(id: String, datasource: &str, payload: Value, work: Work) -> Self {
        Self { id, datasource: datasource.to_owned(), payload, work, run: None, outcome: None }
    }

    pub fn parse(spec: &Value) -> Result<Self> {
        let (kind, io) = (spec["type"].as_str().unwrap_or_default(), &spec["spec"]["ioConfig"]);
        let (source, datasource) = (&io["inputSource"], spec["spec"]["dataSchema"]["dataSource"].as_str());
        let work = match (kind, source["type"].as_str()) {
            ("noop", _) => {
                Work::Noop(Duration::from_millis(spec["runTime"].as_u64().unwrap_or(2500).min(u32::MAX.into())))
            }
            ("index" | "index_parallel", _) if io["appendToExisting"] != true => bail!("The stand-in only appends"),
            ("index" | "index_parallel", Some("inline")) => {
                Work::Inline(source["data"].as_str().unwrap_or_default().into())
            }
            ("index" | "index_parallel", Some("http")) => {
                let uri: http::Uri = source["uris"][0].as_str().unwrap_or_default().parse()?;
                let address = uri.authority().and_then(|authority| authority.as_str().parse::<SocketAddr>().ok());
                let address = address.filter(|address| address.ip().is_loopback());
                Work::Fetch(address.context("The stand-in reads only from a loopback address")?, uri.path().into())
            }
            _ => bail!("The stand-in knows only noop tasks, and index tasks with an inline or an http source"),
        };
        let id = spec["id"].as_str().map_or_else(|| format!("{kind}_{:08x}", fastrand::u32(..)), str::to_owned);
        Ok(Self::new(id, datasource.unwrap_or("none"), spec.clone(), work))
    }

    /// Its peon, if that exists.
    pub fn peon(&self) -> Option<&Run> {
        self.run.as_ref().filter(|run| self.outcome.is_none() && run.orphaned.is_none())
    }

    /// A batch task's input, once it has all of it.
    pub fn input(&mut self) -> Option<Result<String>> {
        match &mut self.work {
            Work::Inline(text) => return Some(Ok(std::mem::take(text))),
            Work::Fetching(answer) => return answer.try_recv().ok(),
            Work::Fetch(address, path) => {
                let (address, path, (sender, answer)) = (*address, path.clone(), oneshot::channel());
                tokio::spawn(async move {
                    let fetched = http_client::call(address, &path, None, FETCH_DEADLINE).await;
                    sender.send(fetched.map(|(_, body)| body))
                });
                self.work = Work::Fetching(answer);
            }
            Work::Noop(_) | Work::Reading { .. } | Work::HandingOff { .. } => {}
        }
        None
    }

    /// Like Druid, calls a task that waits for a worker `RUNNING` too.
    pub fn status(&self) -> Value {
        let (status, runner) = match (self.outcome, &self.run) {
            (Some(succeeded), _) => (if succeeded { "SUCCESS" } else { "FAILED" }, "NONE"),
            (None, Some(_)) => ("RUNNING", "RUNNING"),
            (None, None) => ("RUNNING", "PENDING"),
        };
        json!({
            "id": self.id,
            "type": self.payload["type"],
            "dataSource": self.datasource,
            "status": status,
            "statusCode": status,
            "runnerStatusCode": runner,
            "location": {"host": self.run.as_ref().map(|run| &run.worker.host)},
        })
    }
}

/// The values of the column `n` in lines of JSON, for each day of their column `time`.
pub(super) fn by_day(lines: &str) -> Result<Vec<Vec<i64>>> {
    let mut days = BTreeMap::<_, Vec<_>>::new();
    for line in lines.lines() {
        let row: Value = serde_json::from_str(line)?;
        let (time, n) = row["time"].as_i64().zip(row["n"].as_i64()).context("a row lacks time or n")?;
        days.entry(time.div_euclid(DAY_MILLIS)).or_default().push(n);
    }
    Ok(days.into_values().collect())
}

/// It has one task group, number 0.
pub(super) struct Supervisor {
    pub topic: String,
    pub replicas: usize,
    pub task_duration: Duration,
    pub period: Duration,
    /// Where the next tasks begin.
    pub offset: usize,
    pub next_run: Instant,
    pub hand_off: bool,
    pub spec: Value,
    pub mode: Mode,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Running,
    Suspended,
    /// Druid no longer lists it, and keeps its offset for the next supervisor of the datasource.
    Terminated,
}

impl Supervisor {
    /// Also gives its id, which is its datasource, as in release 33.
    pub fn parse(spec: &Value, now: Instant) -> Result<(String, Self)> {
        ensure!(spec["type"] == "kafka", "The stand-in knows only Kafka supervisors");
        let io = &spec["spec"]["ioConfig"];
        let duration = |field: &str, default| period(io[field].as_str().unwrap_or(default)).context("not a period");
        let supervisor = Self {
            topic: io["topic"].as_str().context("ioConfig lacks its topic")?.into(),
            replicas: io["replicas"].as_u64().unwrap_or(1).min(100) as usize,
            task_duration: duration("taskDuration", "PT1H")?,
            period: duration("period", "PT30S")?,
            offset: 0,
            next_run: now,
            hand_off: false,
            spec: spec.clone(),
            mode: if spec["suspended"] == true { Mode::Suspended } else { Mode::Running },
        };
        Ok((
            spec["spec"]["dataSchema"]["dataSource"].as_str().context("dataSchema lacks its dataSource")?.into(),
            supervisor,
        ))
    }
}
