//! Prometheus metrics.
//!
//! A cluster's figures are plain data owned by its [`Meter`], and become series only during a
//! scrape. So they cost little memory, and go when the loop forgets the cluster.

mod families;
mod figures;
mod series;

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak},
    time::Duration,
};

use figures::Figures;
use prometheus::{
    CounterVec, HistogramOpts, HistogramVec, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry, TextEncoder,
    core::Collector,
};

use super::{Error, Pass};
use crate::{
    lifecycle::{Evidence, Lifecycle, Status},
    rules::{self, Verdict},
};

const PASS_BUCKETS: [f64; 8] = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 30.0];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    database: &'static str,
    namespace: String,
    name: String,
}

static CLUSTERS: Mutex<BTreeMap<Key, Weak<Mutex<Figures>>>> = Mutex::new(BTreeMap::new());
static PROCESS: LazyLock<Process> = LazyLock::new(|| Process::new().expect("the metric names are valid and distinct"));

/// The series of the operator as a whole. Their labels come from the code and the tables only.
struct Process {
    registry: Registry,
    passes: IntCounterVec,
    pass_seconds: HistogramVec,
    decisions: IntCounterVec,
    held_seconds: CounterVec,
    steps: IntCounterVec,
    failing_watches: IntGaugeVec,
}

impl Process {
    fn new() -> prometheus::Result<Self> {
        fn add<C: Collector + Clone + 'static>(registry: &Registry, metric: C) -> prometheus::Result<C> {
            registry.register(Box::new(metric.clone())).map(|()| metric)
        }
        let registry = Registry::new();
        let counter = |name, help, labels| add(&registry, IntCounterVec::new(Opts::new(name, help), labels)?);
        let build = Opts::new("rollbook_build_info", "The release and its tables; always 1.")
            .const_label("version", env!("CARGO_PKG_VERSION"))
            .const_label("rules_digest", rules::DIGEST);
        add(&registry, IntGauge::with_opts(build)?)?.set(1);
        let pass_seconds = HistogramOpts::new("rollbook_reconcile_duration_seconds", "How long a pass took.")
            .buckets(PASS_BUCKETS.into());
        let held_seconds =
            Opts::new("rollbook_gate_held_seconds_total", "Time that clusters have spent waiting on a rule.");
        let failing = Opts::new("rollbook_watches_failing", "Watches that have failed twice or more in a row.");
        Ok(Self {
            failing_watches: add(&registry, IntGaugeVec::new(failing, &["database", "resource", "namespace"])?)?,
            passes: counter("rollbook_reconciles_total", "Passes over a cluster.", &["database", "result"])?,
            decisions: counter(
                "rollbook_decisions_total",
                "Passes in which a rule decided.",
                &["decision", "rule", "outcome"],
            )?,
            steps: counter(
                "rollbook_actions_total",
                "Actions taken on a rule's word.",
                &["decision", "rule", "result"],
            )?,
            pass_seconds: add(&registry, HistogramVec::new(pass_seconds, &["database"])?)?,
            held_seconds: add(&registry, CounterVec::new(held_seconds, &["decision", "rule"])?)?,
            registry,
        })
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Every series, in Prometheus's text format. A large fleet's take megabytes, so they come in parts.
pub(super) fn text() -> impl Iterator<Item = String> {
    let clusters: Vec<_> =
        lock(&CLUSTERS).iter().filter_map(|(key, figures)| Some((key.clone(), figures.upgrade()?))).collect();
    let process = TextEncoder::new().encode_to_string(&PROCESS.registry.gather());
    let process = process.inspect_err(|error| tracing::warn!(%error, "cannot encode a metric"));
    process.into_iter().chain(families::all(clusters))
}

/// The namespace is empty for a watch of all.
pub(super) fn failing_watches(database: &str, resource: &str, namespace: &str) -> IntGauge {
    PROCESS.failing_watches.with_label_values(&[database, resource, namespace])
}

/// The resource and the namespace of a controller's watch that is failing, if one is.
pub(super) fn failing_watch(database: &str, watches: impl Fn(&str) -> bool) -> Option<(String, String)> {
    let families = PROCESS.failing_watches.collect();
    let failing = families.iter().flat_map(|family| family.get_metric()).filter(|it| it.get_gauge().get_value() > 0.0);
    let named = failing.filter_map(|series| {
        let label = |name| Some(series.get_label().iter().find(|pair| pair.name() == name)?.value().to_owned());
        label("resource").zip(label("namespace")).filter(|_| label("database").is_some_and(|it| it == database))
    });
    named.filter(|(resource, _)| watches(resource)).min()
}

fn result_label(error: Option<&Error>) -> &'static str {
    error.map_or("ok", Error::label)
}

pub(super) fn count_pass(database: &'static str, error: Option<&Error>, took: Duration) {
    PROCESS.passes.with_label_values(&[database, result_label(error)]).inc();
    PROCESS.pass_seconds.with_label_values(&[database]).observe(took.as_secs_f64());
}

pub(super) fn count_step(verdict: &Verdict, error: Option<&Error>) {
    PROCESS.steps.with_label_values(&[verdict.decision, verdict.rule, result_label(error)]).inc();
}

/// Counts a Druid pod that was deleted because it was stuck.
pub(crate) fn count_force_delete(database: &'static str, pass: &Pass<'_>, workload: &str, reason: &'static str) {
    let key = Key { database, namespace: pass.namespace.into(), name: pass.name.into() };
    let figures = lock(&CLUSTERS).get(&key).and_then(Weak::upgrade);
    if let Some(figures) = figures {
        lock(&figures).count_force_delete(workload, reason);
    }
}

/// One cluster's series. They appear with its first status and go when this is dropped.
#[derive(Default)]
pub(super) struct Meter {
    key: Option<Key>,
    figures: Arc<Mutex<Figures>>,
}

impl Meter {
    /// Takes in a status that is known to be stored.
    pub(super) fn record(
        &mut self,
        (database, namespace, name): (&'static str, &str, &str),
        previous: Option<&Lifecycle>,
        status: &Status,
        evidence: &Evidence,
        verdicts: &[&Verdict],
    ) {
        for verdict in verdicts {
            PROCESS.decisions.with_label_values(&[verdict.decision, verdict.rule, verdict.outcome]).inc();
        }
        let mut figures = lock(&self.figures);
        figures.record_status(previous, status);
        figures.record_workloads(&evidence.figures);
        figures.record_waits(verdicts, |wait, held| {
            PROCESS.held_seconds.with_label_values(&[wait.decision, wait.rule]).inc_by(held.as_secs_f64());
        });
        drop(figures);
        let key = self.key.get_or_insert_with(|| Key { database, namespace: namespace.into(), name: name.into() });
        let mut clusters = lock(&CLUSTERS);
        // Two kinds of one database can have a resource of one name. The series are those of the one that has pods.
        if !evidence.figures.is_empty() || !clusters.contains_key(key) {
            clusters.insert(key.clone(), Arc::downgrade(&self.figures));
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        let Some(key) = &self.key else { return };
        let mut clusters = lock(&CLUSTERS);
        // A recreated resource may have taken the name already.
        if clusters.get(key).is_some_and(|known| known.as_ptr() == Arc::as_ptr(&self.figures)) {
            clusters.remove(key);
        }
    }
}
