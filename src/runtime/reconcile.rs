//! What the loop does with a cluster that has come due, and what it remembers of it.

use std::{
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use kube::{Resource, ResourceExt, runtime::events::Recorder};

use super::{
    Database, Error, Operator, Pass, Reading,
    apply::AppliedObjects,
    cache::ClusterKey,
    journal, metrics,
    pace::Pacer,
    packed::{Guarded, Packed},
    refusals::Refusals,
    repeats::Repeats,
    report::Reporter,
    requests, store, unreadable,
    written::Written,
};
use crate::{
    objects::{Children, Kind, UNDO, has_finalizer},
    pass::{Pace, status::Failure},
    rules::{Verdict, runtime::parameters::UNDO_BEFORE_DELETION},
};

/// Whether the resource is being deleted, and no pass has to undo an intent first.
pub(super) fn is_going(meta: &kube::api::ObjectMeta) -> bool {
    let waited = meta.deletion_timestamp.as_ref().map(|since| jiff::Timestamp::now().as_second() - since.0.as_second());
    waited.is_some_and(|seconds| seconds > UNDO_BEFORE_DELETION.as_secs().cast_signed() || !has_finalizer(meta, UNDO))
}

pub(super) fn is_restored<D: Database>(resource: &D::Resource) -> bool {
    D::status(resource).is_some_and(|status| status.as_ref().is_restored(resource.meta()))
}

/// What the loop remembers of a cluster. None of it is needed for safety.
pub(super) struct Cluster<D: Database> {
    pub memory: D::Memory,
    pub applied: AppliedObjects,
    pub reporter: Reporter<D>,
    pacer: Pacer,
    recorder: Recorder,
    /// The step that failed last, reported until it succeeds or is no longer wanted.
    pub failure: Option<Failure>,
    /// The newest generation that a pass has seen.
    pub generation: Option<i64>,
    /// For [`Pass::obstructed`].
    pub obstructed: bool,
    /// For [`Pass::retries`].
    failed: bool,
    /// The kinds of children that it has had or asked for. The cache was filled after any earlier operator wrote.
    pub kinds: Vec<Kind>,
    pub repeats: Repeats,
    pub refusals: Option<Refusals>,
    journaled: journal::Written,
    written: Written,
    /// After a failed pass: when to try again, and the versions of the resource and its children.
    retry: Option<(Instant, Option<String>, String)>,
}

impl<D: Database> Cluster<D> {
    pub(super) fn new(operator: &Operator) -> Self {
        Self {
            memory: D::Memory::default(),
            applied: AppliedObjects::default(),
            reporter: Reporter::default(),
            pacer: Pacer::default(),
            recorder: operator.recorder(),
            failure: None,
            generation: None,
            obstructed: false,
            failed: false,
            kinds: Vec::new(),
            repeats: Repeats::default(),
            refusals: None,
            journaled: journal::Written::default(),
            written: Written::default(),
            retry: None,
        }
    }

    /// How long to wait after a pass that had nothing to do.
    pub(super) fn rest(&mut self, operator: &Operator, pace: Pace, verdicts: &[Verdict]) -> Duration {
        if matches!(pace, Pace::Still | Pace::Settled) {
            // A recorder keeps its recent events until it sends the next, which may be months away.
            self.recorder = operator.recorder();
        }
        let rules: Vec<_> = verdicts.iter().map(|verdict| verdict.rule).collect();
        self.pacer.after(pace, format!("{pace:?} {rules:?}"), operator.settings.resync)
    }
}

/// Returns the time until the next pass.
#[tracing::instrument(name = "pass", skip_all, fields(database = D::NAME, namespace = key.namespace, name = key.name))]
pub(super) async fn reconcile<D: Database>(
    operator: &Operator,
    key: &ClusterKey,
    resource: Arc<Packed<D>>,
    children: Children,
    cluster: &mut Cluster<D>,
) -> Duration {
    let fixed_poll = operator.settings.fixed_poll;
    if let Some(early) = fixed_poll.and_then(|every| cluster.pacer.until_poll(every)) {
        return early;
    }
    let began = Instant::now();
    let resource = cluster.reporter.store.freshest(resource);
    // A refusal whose text is new each time gets into the status, and that write must not start the next try.
    let versions = (resource.resource_version(), children.version());
    if let Some((due, version, of_children)) = cluster.retry.take()
        && (&version, &of_children) == (&versions.0, &versions.1)
        && due > began
    {
        cluster.retry = Some((due, version, of_children));
        return due - began;
    }
    if let Some(wait) = cluster.written.awaited(&children) {
        return wait;
    }
    let (subject, recorder, written) = (resource.object_ref(&()), cluster.recorder.clone(), Written::default());
    let pass = Pass {
        operator,
        namespace: &key.namespace,
        name: &key.name,
        reading: Reading::Cached,
        obstructed: cluster.obstructed,
        retries: cluster.failed,
        subject: &subject,
        recorder: &recorder,
        written: &written,
    };
    let mut journaled = std::mem::take(&mut cluster.journaled);
    let about = journal::Subject { kind: &D::Resource::kind(&()), namespace: &key.namespace, cluster: &key.name };
    let result = {
        let work = pin!(attend(pass, resource.unpack(), children, cluster));
        journal::record(operator.journal.as_ref(), about, &mut journaled, work).await
    };
    (cluster.journaled, cluster.failed, cluster.written) = (journaled, result.is_err(), written);
    metrics::count_pass(D::NAME, result.as_ref().err(), began.elapsed());
    let wait = result.unwrap_or_else(|error| {
        let wait = cluster.pacer.after_failure();
        if let Error::Outdated(_) | Error::NotLeader = error {
            tracing::debug!(%error);
        } else {
            tracing::warn!(%error);
            let stored = cluster.reporter.store.freshest(resource.clone()).resource_version();
            cluster.retry = Some((Instant::now() + wait, stored, versions.1));
        }
        wait
    });
    fixed_poll.unwrap_or(wait)
}

/// One pass, or what takes its place for a resource that is going, restored or unreadable.
async fn attend<'a, D: Database>(
    pass: Pass<'a>,
    resource: Guarded<D>,
    children: Children,
    cluster: &'a mut Cluster<D>,
) -> super::Result<Duration> {
    let operator = pass.operator;
    if is_going(resource.meta()) {
        let _under_way = operator.leadership.act()?;
        if has_finalizer(resource.meta(), UNDO) {
            tracing::warn!("giving up on the database, which may be left read-only or with a pod drained");
            pass.set_finalizer::<D>(UNDO, false).await?;
        }
        return D::finalize(&pass, resource.meta(), children).await.map(|()| operator.settings.resync);
    }
    match resource.0 {
        Ok(resource) if is_restored::<D>(&resource) => {
            let version = resource.meta().resource_version.as_deref();
            store::clear::<D>(&pass, version).await.map(|()| operator.settings.resync)
        }
        Ok(resource) => requests::run(pass, Arc::new(resource), children, cluster).await,
        Err(_) => unreadable::report(&pass, &mut cluster.reporter).await.map(|()| operator.settings.resync),
    }
}
