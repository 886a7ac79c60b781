//! Clients of a Druid cluster that know the right answers, and count what goes wrong.

mod batch;
mod queries;
mod specs;
mod stream;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use tokio::sync::watch;

use self::queries::{Queries, Totals};
pub use self::stream::Stream;
use crate::{Namespace, wait};

/// How long a step of the set-up, a task or the stream's catching up may take.
const PATIENCE: Duration = Duration::from_secs(300);
const POLL: Duration = Duration::from_millis(500);
const QUERY_PACE: Duration = Duration::from_millis(100);
const TASK_POLL: Duration = Duration::from_secs(2);

/// SQL over batch-ingested rows with a known sum, a Kafka stream with known counts, and one batch
/// task after another. It works on the namespace's one cluster, real or stand-in.
pub struct DruidLoad {
    ns: Namespace,
    stream: Stream,
    pace: Duration,
    least_queries: usize,
}

/// How the queries of one kind were answered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Answers {
    /// Status 200 and the known result.
    pub right: usize,
    /// Any other status, a cut reply, or none within ten seconds.
    pub failed: usize,
    /// Status 200 and another result.
    pub wrong: usize,
}

/// What the clients of a [`DruidLoad`] saw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// The queries over the batch-ingested rows.
    pub batch: Answers,
    /// The queries over the stream.
    pub stream: Answers,
    /// The batch and streaming tasks that ran.
    pub tasks: usize,
    /// Those that failed, that the overlord forgot, or that never ended.
    pub lost_tasks: usize,
    /// The events that Kafka acknowledged.
    pub events: usize,
    /// Those that no query found in the end.
    pub lost_events: usize,
}

impl fmt::Display for Answers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} right, {} failed, {} wrong", self.right, self.failed, self.wrong)
    }
}

/// Tells the clients when to stop.
#[derive(Clone)]
struct Stop(watch::Receiver<bool>);

impl Stop {
    fn is_due(&self) -> bool {
        *self.0.borrow()
    }
}

impl DruidLoad {
    /// The datasource of the batch-ingested rows.
    pub const BATCH: &str = "orders";
    /// The Kafka topic, its supervisor and its datasource.
    pub const STREAM: &str = "clicks";

    /// Ingests the rows and starts the stream. Returns once all segments have their replicas and
    /// every broker gives the right answers. The cluster needs two free task slots.
    pub async fn prepare(ns: &Namespace) -> Result<Self> {
        let mut load = Self { ns: ns.clone(), stream: Stream::open(ns).await?, pace: QUERY_PACE, least_queries: 0 };
        load.stream.send(1).await?;
        post(ns, "supervisor", &specs::supervisor()).await?;
        let (rows, backfill) = (specs::ingestion(), specs::backfill());
        let succeeded = tokio::join!(batch::run(ns, &rows), batch::run(ns, &backfill));
        ensure!(succeeded == (true, true), "a task that ingests the rows did not succeed");
        load.settle().await?;
        Ok(load)
    }

    /// Sets how many queries a second the clients ask, of both kinds together. The default is 10.
    pub fn set_rate(&mut self, queries_per_second: u16) {
        self.pace = Duration::from_secs(1) / u32::from(queries_per_second.max(1));
    }

    /// Makes [`Self::during`] go on after its work, until it has asked this many queries.
    pub fn set_least_queries(&mut self, count: usize) {
        self.least_queries = count;
    }

    /// Waits until no replica is missing, and every broker gives the right answers.
    pub async fn settle(&self) -> Result<()> {
        eventually("the data to be loaded and queryable", async || {
            let (_, status) = self.ns.call_druid_leader("/druid/coordinator/v1/loadstatus?full", None).await?;
            let tiers: serde_json::Map<String, Value> = serde_json::from_str(&status)?;
            ensure!(
                !tiers.is_empty() && tiers.values().all(|tier| tier[Self::BATCH] == 0 && tier[Self::STREAM] == 0),
                "replicas are missing: {status}"
            );
            let brokers = self.ns.druid_pods("broker");
            ensure!(!brokers.is_empty(), "no broker is Ready");
            for broker in brokers.iter().filter_map(|pod| self.ns.druid_address(pod)) {
                for (datasource, rows) in [(Self::BATCH, specs::ROWS), (Self::STREAM, self.stream.sent)] {
                    let totals = queries::ask(broker, datasource).await?;
                    ensure!(totals == Totals::up_to(rows), "{datasource} has {totals:?}, and {rows} rows were sent");
                }
            }
            Ok(())
        })
        .await
    }

    /// Runs the clients for as long as `work` takes. It then waits for the last batch task and for
    /// the stream to catch up, and counts what is missing.
    pub async fn during<T>(&mut self, work: impl Future<Output = T>) -> Result<(T, Tally)> {
        let ns = &self.ns;
        let (mut streaming, sent_before) = (BTreeSet::new(), self.stream.sent);
        let (stopper, stop) = watch::channel(false);
        let stop = Stop(stop);
        let (asked, least) = (AtomicUsize::new(0), self.least_queries);
        let work = async {
            let value = work.await;
            while asked.load(Ordering::Relaxed) < least {
                tokio::time::sleep(POLL).await;
            }
            stopper.send_replace(true);
            value
        };
        let queries = Queries::new(ns, sent_before).run(self.pace, &asked, &stop);
        // An overlord may forget a task, so each is noted while it runs.
        let note_tasks = async {
            while !stop.is_due() {
                streaming.extend(running_on_stream(&tasks(ns).await?));
                tokio::time::sleep(scaled(ns, TASK_POLL)).await;
            }
            anyhow::Ok(())
        };
        let (value, (batch, stream), outcomes, sending, noted) = tokio::join!(
            work,
            queries,
            batch::one_after_another(ns, &stop),
            self.stream.keep_sending(&stop),
            note_tasks
        );
        let (outcomes, (), ()) = (outcomes?, sending?, noted?);

        let (sent, mut found) = (self.stream.sent, None);
        let _ = before_it_is_lost(ns, "the stream to catch up", async || {
            let broker = ns.druid_pods("broker").first().and_then(|pod| ns.druid_address(pod));
            let totals = queries::ask(broker.context("no broker is Ready")?, Self::STREAM).await?;
            found = Some(totals);
            ensure!(totals == Totals::up_to(sent), "events are missing");
            Ok(())
        })
        .await;
        let found = found.context("no broker answered in the end")?;
        ensure!(found.count < sent || found == Totals::up_to(sent), "events are duplicated: {found:?} for {sent} sent");
        let listed = tasks(ns).await?;
        streaming.extend(running_on_stream(&listed));
        let streaming = streaming.iter().map(|id| listed.get(id).is_some_and(|status| status != "FAILED"));
        let outcomes: Vec<_> = outcomes.into_iter().chain(streaming).collect();
        let tally = Tally {
            batch,
            stream,
            tasks: outcomes.len(),
            lost_tasks: outcomes.iter().filter(|succeeded| !**succeeded).count(),
            events: sent - sent_before,
            lost_events: sent - found.count,
        };
        Ok((value, tally))
    }
}

async fn eventually<T>(what: &str, look: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    wait::poll_every(POLL, PATIENCE, what, look).await.map_err(|failure| anyhow!(failure))
}

/// Like [`eventually`], on the stand-ins' clock.
async fn before_it_is_lost<T>(ns: &Namespace, what: &str, look: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    wait::poll_every(POLL, scaled(ns, PATIENCE), what, look).await.map_err(|failure| anyhow!(failure))
}

fn scaled(ns: &Namespace, duration: Duration) -> Duration {
    ns.space.with(|state| if state.companions.is_empty() { state.memgraph.scaled(duration) } else { duration })
}

/// Like a pipeline, tries until an overlord takes it. An attempt whose answer was lost may have worked.
async fn post(ns: &Namespace, kind: &str, spec: &Value) -> Result<()> {
    let path = format!("/druid/indexer/v1/{kind}");
    let attempt = async || {
        let (status, body) = ns.call_druid_leader(&path, Some(spec)).await?;
        ensure!(matches!(status, 200 | 400), "status {status}: {body}");
        Ok((status, body))
    };
    let (status, body) = eventually(&format!("an overlord to take a {kind}"), attempt).await?;
    ensure!(status == 200 || body.contains("already exists"), "the overlord refused a {kind}: {body}");
    Ok(())
}

fn running_on_stream(tasks: &BTreeMap<String, String>) -> Vec<String> {
    let prefix = format!("index_kafka_{}_", DruidLoad::STREAM);
    tasks
        .iter()
        .filter(|(id, status)| id.starts_with(&prefix) && *status == "RUNNING")
        .map(|(id, _)| id.clone())
        .collect()
}

/// The status of each task, by id.
async fn tasks(ns: &Namespace) -> Result<BTreeMap<String, String>> {
    eventually("the list of tasks", async || {
        let (_, body) = ns.call_druid_leader("/druid/indexer/v1/tasks", None).await?;
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        Ok(serde_json::from_str::<Vec<Value>>(&body)?
            .iter()
            .map(|task| (text(&task["id"]), text(&task["status"])))
            .collect())
    })
    .await
}
