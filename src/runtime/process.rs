//! The life of the operator's process: check, stand by, lead, hand over.

use std::{
    cell::{Cell, RefCell},
    pin::pin,
    rc::Rc,
    sync::Arc,
    time::Duration,
};

use anyhow::bail;
use futures::{FutureExt, TryFutureExt, future::LocalBoxFuture};
use http::StatusCode;
use tokio::net::TcpListener;

use super::{
    Database, Election, Operator, controller,
    permit::Unseen,
    preflight::Needs,
    server::{self, Page, page},
};

const CRD_POLL: Duration = Duration::from_secs(5);
/// An optional kind may be missing for good, and each refused look is a line in the audit log.
const SLOWEST_OPTIONAL_POLL: Duration = Duration::from_secs(60);
/// With this, SIGTERM is handled well within a pod's default grace period.
const STEP_GRACE: Duration = Duration::from_secs(10);
/// Below the chart's probe timeout, so that the kubelet's event carries the cause.
const READINESS_DEADLINE: Duration = Duration::from_secs(4);

#[derive(Clone, Copy)]
enum State {
    Checking,
    StandingBy,
    WaitingForCrd,
    FillingCaches,
    Reconciling,
}

/// The controller of one kind of resource.
pub(crate) struct Controller {
    needs: Needs,
    optional_part_of: Option<&'static str>,
    /// What an optional controller is waiting for.
    obstacle: RefCell<Option<String>>,
    /// Held until it is known whether the kind is served.
    unseen: Cell<Option<Unseen>>,
    state: Rc<Cell<State>>,
    run: fn(Arc<Operator>, Rc<Cell<State>>) -> LocalBoxFuture<'static, ()>,
}

impl Controller {
    pub(crate) fn of<D: Database>() -> Self {
        Self {
            needs: Needs::of::<D>(),
            optional_part_of: D::OPTIONAL_PART_OF,
            obstacle: RefCell::default(),
            unseen: Cell::default(),
            state: Rc::new(Cell::new(State::Checking)),
            run: |operator, state| controller::run::<D>(operator, move || state.set(State::Reconciling)).boxed_local(),
        }
    }

    /// The name in `--databases` that it runs under.
    pub(crate) fn database(&self) -> &'static str {
        self.optional_part_of.unwrap_or(self.needs.database)
    }

    fn is_optional(&self) -> bool {
        self.optional_part_of.is_some()
    }

    async fn perform(&self, operator: &Arc<Operator>) -> anyhow::Error {
        let (database, kind) = (self.database(), &self.needs.resource.kind);
        self.unseen.set(Some(operator.fleet.unseen(self.needs.database)));
        match self.is_optional() {
            true => self.await_crd_and_rights(operator).await,
            false => self.await_crd(operator).await,
        }
        self.state.set(State::FillingCaches);
        tracing::info!(database, "watching {kind} resources");
        // The controller takes its own before anything else runs.
        self.unseen.take();
        (self.run)(operator.clone(), self.state.clone()).await;
        anyhow::anyhow!("the {kind} controller has stopped")
    }

    async fn await_crd_and_rights(&self, operator: &Operator) {
        let (database, kind) = (self.database(), &self.needs.resource.kind);
        let mut pause = Duration::from_secs(1);
        loop {
            let found = match self.needs.installed(operator).await {
                Ok(true) => {
                    self.needs.check_definition(operator).and_then(|()| self.needs.check(operator)).await.map(|()| true)
                }
                other => other,
            };
            let obstacle = match &found {
                Ok(true) => break,
                Ok(false) => "its CRD is missing; `rollbook crds` prints it".into(),
                Err(error) => format!("{error:#}"),
            };
            self.unseen.take();
            if self.obstacle.replace(Some(obstacle.clone())).as_ref() != Some(&obstacle) {
                match found {
                    Ok(_) => tracing::info!(database, "not serving {kind} resources: {obstacle}"),
                    Err(_) => tracing::warn!(database, "not serving {kind} resources: {obstacle}"),
                }
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(SLOWEST_OPTIONAL_POLL);
        }
        self.obstacle.take();
    }

    async fn await_crd(&self, operator: &Operator) {
        let (database, kind) = (self.database(), &self.needs.resource.kind);
        let mut warned = None;
        loop {
            let obstacle = match self.needs.installed(operator).await {
                // Under a Go operator's CRD the status could not say that both operators run.
                Ok(true) => match self.needs.check_definition(operator).await {
                    Ok(()) => break,
                    Err(error) => format!("cannot serve {kind} resources: {error:#}"),
                },
                Ok(false) => format!("the {kind} CRD is not installed; `rollbook crds` prints it"),
                Err(error) => format!("{error:#}"),
            };
            self.unseen.take();
            if warned.replace(obstacle.clone()).as_ref() != Some(&obstacle) {
                tracing::warn!(database, "waiting: {obstacle}");
                self.state.set(State::WaitingForCrd);
            }
            tokio::time::sleep(CRD_POLL).await;
        }
    }

    /// Whether it lets the operator be ready, and its line of `/readyz`.
    async fn report(&self, operator: &Operator) -> (bool, String) {
        let obstacle = self.obstacle.borrow().clone();
        let state = match obstacle {
            Some(obstacle) => Err(format!("not served: {obstacle}")),
            None => self.readiness(operator).await,
        };
        let name = if self.is_optional() { &self.needs.resource.kind } else { self.database() };
        (state.is_ok() || self.is_optional(), format!("{name}: {}\n", state.as_deref().unwrap_or_else(String::as_str)))
    }

    async fn readiness(&self, operator: &Operator) -> Result<&'static str, String> {
        let state = match self.state.get() {
            State::Checking => return Err("checking permissions".into()),
            State::FillingCaches => Err("filling its caches".into()),
            // A rolling update waits for the new pod, which cannot lead before the old one is gone.
            State::StandingBy => Ok("standing by"),
            State::WaitingForCrd => Ok("waiting for its CRD"),
            State::Reconciling => Ok("reconciling"),
        };
        let answer = tokio::time::timeout(READINESS_DEADLINE, self.needs.installed(operator)).await;
        answer.map_err(|_| "the API server does not answer")?.map_err(|error| format!("{error:#}"))?;
        match super::metrics::failing_watch(self.needs.database, |plural| self.needs.watches(plural)) {
            Some((resource, namespace)) if namespace.is_empty() => Err(format!("cannot watch {resource}")),
            Some((resource, namespace)) => Err(format!("cannot watch {resource} in namespace {namespace}")),
            None => state,
        }
    }
}

pub(crate) struct Process {
    pub operator: Arc<Operator>,
    pub controllers: Vec<Controller>,
    pub metrics: Option<TcpListener>,
    pub health: Option<TcpListener>,
}

impl Process {
    /// Runs until `stop` resolves, or until it cannot go on.
    pub(crate) async fn run(
        mut self,
        election: Option<Election>,
        stop: impl Future<Output = ()>,
    ) -> anyhow::Result<()> {
        let (metrics, health) = (self.metrics.take(), self.health.take());
        let metrics_page =
            async |path: &str| (path == "/metrics").then(|| page(StatusCode::OK, super::metrics::text()));
        tokio::select! {
            biased;
            result = self.live(election, stop) => result,
            never = server::serve(health, async |path| self.health_page(path).await) => match never {},
            never = server::serve(metrics, metrics_page) => match never {},
        }
    }

    async fn live(&self, mut election: Option<Election>, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
        let (operator, mut stop) = (&self.operator, pin!(stop));
        let leads_until = tokio::select! {
            end = self.stand_by(election.as_mut()) => end?,
            () = &mut stop => return Ok(()),
        };

        let lost = async {
            match election.as_mut().zip(leads_until) {
                Some((election, end)) => election.keep(&operator.leadership, end).await,
                None => std::future::pending().await,
            }
        };
        let controllers = self.controllers.iter().map(|controller| controller.perform(operator).boxed_local());
        let mut controllers = futures::future::select_all(controllers);
        tokio::select! {
            biased;
            // Exiting is the one sure way to stop every pass and close every connection.
            cause = lost => bail!("lost the Lease, so stopping: {cause}"),
            () = stop => {}
            (error, ..) = &mut controllers => return Err(error),
        }

        // Dropping the controllers cancels their passes, so they stay until the steps are over.
        let finished = tokio::time::timeout(STEP_GRACE, operator.leadership.resign()).await;
        drop(controllers);
        match (finished, election) {
            (Ok(()), Some(election)) => election.release().await?,
            (Ok(()), None) => {}
            (Err(_), _) => {
                tracing::warn!("a step is still under way, so any Lease is left to run out")
            }
        }
        tracing::info!("stopped");
        Ok(())
    }

    async fn stand_by(&self, election: Option<&mut Election>) -> anyhow::Result<Option<tokio::time::Instant>> {
        for controller in self.controllers.iter().filter(|controller| !controller.is_optional()) {
            controller.needs.check(&self.operator).await?;
        }
        let Some(election) = election else {
            return Ok(None);
        };
        for controller in &self.controllers {
            controller.state.set(State::StandingBy);
        }
        Ok(Some(election.win(&self.operator.leadership).await?))
    }

    async fn health_page(&self, path: &str) -> Option<Page> {
        match path {
            // The thread that answers also runs every pass, and a controller that ends takes the
            // process with it. A restart cures nothing else.
            "/healthz" => Some(page(StatusCode::OK, ["ok\n".into()])),
            "/readyz" => {
                let reports = self.controllers.iter().map(|controller| controller.report(&self.operator));
                let reports = futures::future::join_all(reports).await;
                let ready = reports.iter().all(|(ready, _)| *ready);
                let status = if ready { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
                Some(page(status, [reports.into_iter().map(|(_, line)| line).collect()]))
            }
            _ => None,
        }
    }
}
