//! Asks Druid and Kubernetes what the gates need to know, and nothing else.

mod kubernetes;
mod segments;
mod workers;

use std::{
    collections::{BTreeMap, HashMap},
    time::{Duration, Instant},
};

use futures::{StreamExt, future::join_all, stream};

pub(super) use self::segments::{CONFIG, decommissioning};
use super::{
    PODS_AT_ONCE,
    access::{Access, Target},
    client::{Failure, Server},
};
use crate::{
    druid::{
        api::NodeType,
        facts::turn::{self, Candidate},
        reports::{Report, Reports},
        snapshot::{Observation, Snapshot},
    },
    pass::Reading,
    runtime::{Pass, Result},
    text::digest,
};

/// For all calls about one kind of server. A Druid that hangs must leave the pass time for the step that mends it.
const DEADLINE: Duration = Duration::from_secs(6);
/// How long an answer is reused while a pod waits to go, and while none does.
const URGENT: Duration = Duration::from_millis(250);
const AT_REST: Duration = Duration::from_secs(2);
/// An answer is reused for this many times as long as it took, so that asking is a small part of Druid's work.
const SPARING: u32 = 5;

#[derive(Default)]
pub(super) struct Memory {
    answers: HashMap<NodeType, Answer>,
    nodes: kubernetes::Nodes,
    learnt: Learnt,
}

/// What one answer tells about later ones.
#[derive(Default)]
struct Learnt {
    runs: segments::Runs,
    streams: workers::Streams,
}

impl Memory {
    /// After the operator has changed something in Druid.
    pub(super) fn forget(&mut self) {
        self.answers.clear();
    }
}

struct Answer {
    /// A digest of the pods and drains that it is about.
    about: String,
    given: Instant,
    took: Duration,
    reports: Reports,
}

struct Question<'a> {
    kind: NodeType,
    all: Vec<Candidate<'a>>,
    about: String,
    urgent: bool,
}

/// `None` if no gate or drain of that kind could use an answer.
fn question(cluster: &Observation, kind: NodeType) -> Option<Question<'_>> {
    let all = turn::candidates(cluster, kind);
    let drains: Vec<_> = cluster.drains.iter().filter(|drain| turn::kind_of(cluster, drain) == kind).collect();
    let pods = || cluster.of_kind(kind).flat_map(|group| &group.pods);
    let urgent = !drains.is_empty() || all.iter().any(|it| it.needs_reports() && it.has_to_go());
    let stands_by = all.iter().any(Candidate::needs_reports)
        && match kind {
            NodeType::Historical | NodeType::Broker => true,
            NodeType::MiddleManager => cluster.reports.cordoned.get().is_err(),
            _ => false,
        };
    let is_useful = !drains.is_empty() || (urgent || stands_by) && pods().any(|pod| pod.serves());
    (is_useful && kind != NodeType::Router).then(|| {
        let pods: Vec<_> = pods().map(|pod| (&pod.meta.uid, pod.ready_since, pod.meta.terminating)).collect();
        Question { kind, all, about: digest(format!("{pods:?} {drains:?} {urgent}")), urgent }
    })
}

/// Fills in `snapshot.observation.reports`.
pub(super) async fn read(pass: &Pass<'_>, snapshot: &mut Snapshot, memory: &mut Memory) -> Result<()> {
    snapshot.observation.reports = kubernetes::read(pass, &snapshot.observation, &mut memory.nodes).await?;
    let cluster = &snapshot.observation;
    let mut questions: Vec<_> = NodeType::kinds().filter_map(|kind| question(cluster, kind)).collect();
    memory.answers.retain(|kind, answer| {
        questions.iter().any(|it| it.kind == *kind && it.about == answer.about && answer.is_good_for(it, pass.reading))
    });
    questions.retain(|question| !memory.answers.contains_key(&question.kind));
    if !questions.is_empty() {
        let access = Access::open(pass, snapshot).await;
        let asked = questions.iter().map(|question| answer(&access, cluster, question, &memory.learnt));
        let answers = join_all(asked).await;
        memory.answers.extend(questions.iter().map(|question| question.kind).zip(answers));
    }

    let all = &mut snapshot.observation.reports;
    for (kind, Answer { reports, .. }) in &memory.answers {
        let reports = reports.clone();
        match kind {
            NodeType::Historical => (all.coordinator, all.view) = (reports.coordinator, reports.view),
            NodeType::MiddleManager | NodeType::Indexer => {
                (all.overlord, all.workers) = (reports.overlord, reports.workers)
            }
            NodeType::Broker | NodeType::Router => all.informed.extend(reports.informed),
            NodeType::Overlord | NodeType::Coordinator => all.leads.extend(reports.leads),
        }
    }
    Ok(())
}

impl Answer {
    /// No pod goes on an earlier answer. One that never came opens no gate, and asking again would use up the pass's time.
    fn is_good_for(&self, question: &Question, reading: Reading) -> bool {
        let lifetime = match (question.urgent, reading) {
            _ if self.took >= DEADLINE / 2 && self.is_missing() => DEADLINE,
            (true, Reading::Live) => Duration::ZERO,
            (true, Reading::Cached) => URGENT.max(self.took * SPARING),
            (false, _) => AT_REST.max(self.took * SPARING),
        };
        self.given.elapsed() < lifetime
    }

    fn is_missing(&self) -> bool {
        let Reports { coordinator, view, overlord, informed, leads, .. } = &self.reports;
        (coordinator.get().is_err() || view.get().is_err())
            && overlord.get().is_err()
            && informed.values().chain(leads.values()).all(|it| it.get().is_err())
    }
}

async fn answer(
    access: &Result<Access, Failure>,
    cluster: &Observation,
    question: &Question<'_>,
    learnt: &Learnt,
) -> Answer {
    let began = Instant::now();
    let reports = match access {
        Ok(access) => tokio::time::timeout(DEADLINE, ask(access, cluster, question, learnt))
            .await
            .map_err(|_| "no answer in time".into()),
        Err(failure) => Err(failure.to_string()),
    };
    let reports = reports.unwrap_or_else(|why: String| {
        fn each<T>(all: &[Candidate], why: &str) -> BTreeMap<String, Report<T>> {
            all.iter().map(|it| (it.pod.meta.name.clone(), Report::Missing(why.into()))).collect()
        }
        Reports {
            coordinator: Report::Missing(why.clone()),
            view: Report::Missing(why.clone()),
            overlord: Report::Missing(why.clone()),
            workers: each(&question.all, &why),
            informed: each(&question.all, &why),
            leads: each(&question.all, &why),
            ..Reports::default()
        }
    });
    Answer { about: question.about.clone(), given: Instant::now(), took: began.elapsed(), reports }
}

async fn ask(access: &Access, cluster: &Observation, question: &Question<'_>, learnt: &Learnt) -> Reports {
    let (client, kind) = (&access.client, question.kind);
    let targets = || access.targets.iter().filter(|target| target.node_type.kind() == kind).collect();
    match kind {
        NodeType::Historical => segments::read(access, cluster, &learnt.runs).await,
        NodeType::MiddleManager | NodeType::Indexer => {
            workers::read(access, cluster, &question.all, &learnt.streams).await
        }
        NodeType::Broker | NodeType::Router => {
            let informed =
                each(targets(), |target| client.succeeds(&target.server, "/druid/broker/v1/readiness")).await;
            Reports { informed, ..Reports::default() }
        }
        NodeType::Overlord | NodeType::Coordinator => {
            Reports { leads: each(targets(), |target| leads(access, target)).await, ..Reports::default() }
        }
    }
}

/// A coordinator may be the overlord too, and the two leads are held apart.
async fn leads(access: &Access, target: &Target) -> Result<bool, Failure> {
    let as_overlord = access.client.leads(&target.server, "/druid/indexer/v1/isLeader").await;
    match target.node_type {
        NodeType::Coordinator if !matches!(as_overlord, Ok(true)) => {
            access.client.leads(&target.server, "/druid/coordinator/v1/isLeader").await
        }
        _ => as_overlord,
    }
}

/// Each pod's answer, by its name.
async fn each<'a, T, F>(targets: Vec<&'a Target>, ask: impl Fn(&'a Target) -> F) -> BTreeMap<String, Report<T>>
where
    F: Future<Output = Result<T, Failure>>,
{
    let calls: Vec<_> = targets.iter().map(|target| ask(target)).collect();
    let answers: Vec<_> = stream::iter(calls).buffered(PODS_AT_ONCE).collect().await;
    targets.iter().map(|target| target.server.pod.clone()).zip(answers.into_iter().map(Report::from)).collect()
}

/// The ready pod that leads the coordinators, or else the overlords.
pub(super) async fn leader(access: &Access, role: NodeType) -> Result<&Server, Failure> {
    let (path, types) = match role {
        NodeType::Coordinator => ("/druid/coordinator/v1/isLeader", &[NodeType::Coordinator][..]),
        _ => ("/druid/indexer/v1/isLeader", &[NodeType::Overlord, NodeType::Coordinator][..]),
    };
    let servers: Vec<_> = types.iter().flat_map(|it| access.of_type(*it)).collect();
    let calls: Vec<_> = servers.into_iter().map(|server| says_it_leads(access, server, path)).collect();
    let (mut answers, mut failure) = (stream::iter(calls).buffer_unordered(PODS_AT_ONCE), None);
    while let Some(answer) = answers.next().await {
        match answer {
            Ok(Some(server)) => return Ok(server),
            Ok(None) => {}
            Err(why) => failure = Some(why),
        }
    }
    Err(failure.unwrap_or_else(|| Failure::Unavailable(format!("no ready {} leads", role.as_str()))))
}

async fn says_it_leads<'a>(access: &Access, server: &'a Server, path: &str) -> Result<Option<&'a Server>, Failure> {
    Ok(access.client.leads(server, path).await?.then_some(server))
}

/// The ready pod of this kind that Druid knows as `host:port`.
fn pod_of<'a>(access: &'a Access, kind: NodeType, server: &str) -> Option<&'a str> {
    let host = server.rsplit_once(':')?.0;
    let mut targets = access.targets.iter().filter(|target| target.node_type.kind() == kind);
    targets.find(|target| super::builds::is_host_of(host, &target.pod)).map(|target| target.server.pod.as_str())
}
