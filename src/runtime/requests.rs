//! Carries out the requests of one pass. Which comes next is for `crate::pass` to say.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use kube::{Resource, runtime::events::EventType};

use super::{
    Database, Error, Pass, Result, live, metrics,
    packed::Packed,
    permit,
    reconcile::{Cluster, is_going, is_restored},
    refusals, report, within,
};
use crate::{
    objects::{Children, UNDO, has_finalizer},
    pass::{
        Applied, Ending, Pace, Plan, Progress, Reading, Reply, Request, Step, Summary,
        status::{Failure, Writes},
        takeover::Standing,
    },
    rules::{properties::Repeats, runtime::agenda::Work},
};

/// After a write, its watch event normally comes first.
const AFTER_WRITE: Duration = Duration::from_millis(100);

type Planned<D> = (<D as Database>::Snapshot, Plan<<D as Database>::Status, <D as Database>::Action>);

/// What the requests of a pass have read and met so far.
struct Requests<'a, D: Database> {
    pass: Pass<'a>,
    cluster: &'a mut Cluster<D>,
    resource: Arc<D::Resource>,
    /// For [`Summary::resource_is_assumed`].
    resource_is_assumed: bool,
    children: Children,
    /// None of the evidence is older.
    read_at: Instant,
    planned: Option<Planned<D>>,
    /// The plan's steps, from when the first is taken. Each can be taken once.
    steps: Vec<Option<Step<D::Action>>>,
    published: Option<(Pace, Option<Duration>)>,
    first_error: Option<Error>,
}

/// Runs one pass, and returns the time until the next.
pub(super) async fn run<'a, D: Database>(
    pass: Pass<'a>,
    resource: Arc<D::Resource>,
    children: Children,
    cluster: &'a mut Cluster<D>,
) -> Result<Duration> {
    let (mut progress, mut next) = (Progress::new(cluster.obstructed), Some(Progress::FIRST));
    let mut requests = Requests {
        pass,
        cluster,
        resource,
        resource_is_assumed: false,
        children,
        read_at: Instant::now(),
        planned: None,
        steps: Vec::new(),
        published: None,
        first_error: None,
    };
    while let Some(request) = next {
        let reply = requests.carry_out(request).await.unwrap_or_else(|error| requests.note(error));
        next = progress.step(request, reply, requests.read_at.elapsed());
    }
    let Requests { pass, cluster, planned, published, first_error, .. } = requests;
    cluster.obstructed = progress.obstructed;
    match (first_error, progress.ending, planned.zip(published)) {
        (Some(error), ..) => Err(error),
        (None, Ending::Expired, _) => Err(Error::Timeout("confirm a step".into())),
        (None, Ending::Idle, Some(((_, plan), (pace, due_in)))) => {
            Ok(cluster.rest(pass.operator, pace, &plan.verdicts).min(due_in.unwrap_or(Duration::MAX)))
        }
        (None, ..) => Ok(AFTER_WRITE),
    }
}

fn unplanned() -> Error {
    Error::Outdated("follow the plan".into())
}

impl<D: Database> Requests<'_, D> {
    async fn carry_out(&mut self, request: Request) -> Result<Reply> {
        match request {
            Request::Observe(reading) => self.observe(reading).await,
            Request::ReadBuilds => self.read_builds().await,
            Request::ReportObservationFailed => self.report_observation_failed().await,
            Request::Apply => self.apply().await,
            Request::StoreStatus(applied) => self.store_status(applied).await,
            Request::SetFinalizer(present) => self.set_finalizer(present).await,
            Request::Take(index) => self.take(index).await,
        }
    }

    fn note(&mut self, error: Error) -> Reply {
        let reply =
            if matches!(error, Error::Outdated(_) | Error::NotLeader) { Reply::Outdated } else { Reply::Failed };
        match self.first_error {
            None => self.first_error = Some(error),
            Some(_) => tracing::debug!(%error),
        }
        reply
    }

    async fn observe(&mut self, reading: Reading) -> Result<Reply> {
        crate::rules::journal::start_over();
        (self.pass.reading, self.read_at) = (reading, Instant::now());
        if reading == Reading::Live {
            self.read_live().await?;
        }
        for &kind in D::CONFIRMED {
            let is_used = || D::may_have(&self.resource, kind) || self.children.metas().any(|meta| meta.kind == kind);
            if !self.cluster.kinds.contains(&kind) && is_used() {
                self.cluster.kinds.push(kind);
            }
        }
        refusals::add(&self.pass, &mut self.children, &mut self.cluster.refusals).await;
        let (resource, children) = (self.resource.clone(), self.children.clone());
        let status = D::status(&resource).map(AsRef::as_ref);
        let standing = Standing::of(resource.meta(), status, &children, jiff::Timestamp::now());
        self.pass.obstructed |= standing.restrains();
        // A large cluster's objects should not be in memory twice.
        self.planned = None;
        let mut snapshot = D::observe(&self.pass, resource, children, &mut self.cluster.memory).await?;
        if self.resource.meta().generation > self.cluster.generation {
            (self.cluster.generation, self.cluster.repeats) = (self.resource.meta().generation, Default::default());
        }
        let mut plan = D::decide(&snapshot);
        if !standing.restrains() {
            permit::consult::<D>(&self.pass, (&self.resource, &self.children), &mut snapshot, &mut plan).await;
        }
        standing.restrain(&mut plan);
        self.planned = Some((snapshot, plan));
        self.summary()
    }

    /// The API server confirms the resource's version when the status is stored. If it does, the cached resource was
    /// the live one all along. A step that ends an outage does not wait for that, so it needs the resource read.
    async fn read_live(&mut self) -> Result<()> {
        let (pass, cached) = (&self.pass, &self.children);
        let may_end_outage = |(_, plan): &Planned<D>| plan.intent || plan.steps.iter().any(|it| it.needs().ends_outage);
        let is_behind = self.resource.meta().generation < self.cluster.generation;
        let is_in_doubt = pass.retries || is_behind || self.planned.as_ref().is_none_or(may_end_outage);
        // A pass asks for a second live read only to have the resource read.
        self.resource_is_assumed = !is_in_doubt && !self.resource_is_assumed;
        if self.resource_is_assumed {
            self.children = live::children::<D>(pass, &self.cluster.kinds, cached).await?;
        } else {
            let both = futures::try_join!(live_resource::<D>(pass), live::children::<D>(pass, D::CONFIRMED, cached));
            (self.resource, self.children) = both?;
        }
        Ok(())
    }

    async fn read_builds(&mut self) -> Result<Reply> {
        let (snapshot, plan) = self.planned.as_mut().ok_or_else(unplanned)?;
        plan.evidence.builds = D::read_builds(&self.pass, snapshot, &mut self.cluster.memory).await;
        self.summary()
    }

    fn summary(&self) -> Result<Reply> {
        let (resource, (_, plan)) = (&*self.resource, self.planned.as_ref().ok_or_else(unplanned)?);
        let (meta, status) = (resource.meta(), D::status(resource).map(AsRef::as_ref));
        Ok(Reply::Planned(Summary {
            is_behind: meta.generation < self.cluster.generation,
            resource_is_assumed: self.resource_is_assumed,
            finalizer: Some(plan.intent).filter(|wanted| *wanted != has_finalizer(meta, UNDO)),
            ..crate::rules::journal::suppose(|| plan.summary(report::stored(&self.pass, meta, status)))
        }))
    }

    async fn report_observation_failed(&mut self) -> Result<Reply> {
        let error = self.first_error.as_ref().ok_or_else(unplanned)?;
        self.cluster.reporter.cannot_observe(&self.pass, &self.resource, error).await.map(|()| Reply::Done)
    }

    async fn apply(&mut self) -> Result<Reply> {
        let (_, plan) = self.planned.as_ref().ok_or_else(unplanned)?;
        let stored = D::status(&self.resource).and_then(|status| status.as_ref().applied_digest.as_deref());
        let _under_way = self.pass.operator.leadership.act()?;
        let Cluster { applied, repeats, .. } = self.cluster;
        let changed = applied.apply(&self.pass, &plan.apply, &self.children, stored, repeats).await?;
        Ok(if changed { Reply::Changed } else { Reply::Done })
    }

    async fn store_status(&mut self, applied: Applied) -> Result<Reply> {
        let ((_, plan), cluster) = (self.planned.as_ref().ok_or_else(unplanned)?, &mut *self.cluster);
        cluster.failure.take_if(|failure| !plan.steps.iter().any(|step| step.blocked == failure.reason));
        let apply_error = self.first_error.as_ref().filter(|_| applied == Applied::Failed);
        let of_apply = |error: &Error| Failure {
            reason: "ApplyFailed",
            message: error.to_string(),
            spec_rejected: matches!(error, Error::Rejected { .. }),
        };
        let writes = Writes {
            failure: apply_error.map(of_apply).or_else(|| cluster.failure.clone()),
            overtaken: applied == Applied::Changed,
            applied_digest: cluster.applied.digest(),
            ready_pods_digest: self.children.ready_pods_digest(),
        };
        self.published = Some(cluster.reporter.publish(&self.pass, &*self.resource, plan, writes).await?);
        Ok(Reply::Done)
    }

    async fn set_finalizer(&mut self, present: bool) -> Result<Reply> {
        if let Err(error @ Error::Kubernetes { .. }) = self.pass.set_finalizer::<D>(UNDO, present).await {
            self.pass.event(EventType::Warning, "FinalizerRefused", &error.to_string()).await;
        }
        Ok(Reply::Done)
    }

    async fn take(&mut self, index: usize) -> Result<Reply> {
        let ((snapshot, plan), pass) = (self.planned.as_mut().ok_or_else(unplanned)?, &self.pass);
        self.steps.extend(plan.steps.drain(..).map(Some));
        let step = self.steps.get_mut(index).and_then(Option::take).ok_or_else(unplanned)?;
        let (_under_way, cluster) = (pass.operator.leadership.act()?, &mut *self.cluster);
        let what = format!("go on ({})", step.verdict.message);
        let result = match cluster.repeats.allow(&what) {
            Ok(()) => D::act(pass, snapshot, &mut cluster.memory, step.action).await,
            refused => refused,
        };
        metrics::count_step(&step.verdict, result.as_ref().err());
        let rule = step.verdict.rule;
        match &result {
            Ok(()) => {
                // Other steps come again for good reasons, such as a second failover.
                let once = step.verdict.properties.repeats == Repeats::No;
                if once && matches!(step.work, Work::Workload | Work::Configure | Work::Upkeep) {
                    cluster.repeats.count(what);
                }
                cluster.failure.take_if(|failure| failure.reason == step.blocked);
                pass.event(EventType::Normal, step.done, &format!("{} [{rule}]", step.verdict.message)).await;
            }
            Err(Error::Outdated(_)) => {}
            Err(error) => {
                let failure =
                    Failure { reason: step.blocked, message: format!("{error} [{rule}]"), spec_rejected: false };
                if cluster.failure.as_ref() != Some(&failure) {
                    pass.event(EventType::Warning, step.failed, &failure.message).await;
                }
                cluster.failure = Some(failure);
            }
        }
        result.map(|()| Reply::Done)
    }
}

async fn live_resource<D: Database>(pass: &Pass<'_>) -> Result<Arc<D::Resource>> {
    let what = || format!("read {}", pass.name);
    let live = within(what(), pass.api::<Packed<D>>().get_opt(pass.name)).await?;
    let current = |live: &D::Resource| {
        let meta = live.meta();
        meta.uid == pass.subject.uid && !is_going(meta) && !D::ignores(meta) && !is_restored::<D>(live)
    };
    live.and_then(|live| live.unpack().0.ok()).filter(current).map(Arc::new).ok_or_else(|| Error::Outdated(what()))
}
