//! Reads and changes a cluster. A pod that does not answer is a reading, never an error.

mod act;
pub(crate) mod client;
mod database;
mod dial;
mod optional;
mod renamed;
mod secrets;
mod servers;
mod surroundings;
mod takeover;

use std::{collections::HashMap, sync::Arc, time::Instant};

use dial::{Dialler, Pool};
use secrets::Secrets;
use servers::Checks;
use surroundings::Surroundings;

use super::{
    Driver,
    api::{MemgraphCluster, MemgraphClusterStatus},
    decide,
    names::{self, Set},
    readings::{
        attempts::Attempts,
        kubernetes,
        timers::{Container, Timers, container},
    },
    release::Release,
    request::{Request, SWITCHOVER},
    snapshot::{MemberId, Observation, Refusal, Snapshot},
    step::Action,
    takeover::{evidence, refusal as not_adopted},
};
use crate::{
    lifecycle::Builds,
    objects::{Children, Kind},
    pass::{Plan, Reading},
    rules::memgraph::cluster::View,
    runtime::{Database, Pass, Result},
};

#[derive(Default)]
pub(crate) struct Memory {
    pool: Pool,
    timers: Timers,
    attempts: Attempts,
    secrets: Secrets,
    checks: Checks,
    optional: optional::Memory,
    /// The fingerprints that the pool's trust was built with.
    certificates: Vec<String>,
    /// Of the containers whose tags name none.
    releases: HashMap<Container, Release>,
    leader: Option<MemberId>,
    rendering: kubernetes::Rendering,
    main_service_taken: Option<Instant>,
    at_rest: bool,
    coordinators_refuse: bool,
    /// As the last pass found them.
    surroundings: Option<Surroundings>,
}

impl Memory {
    /// Writes are stopped, so whatever was read before has to do.
    fn is_in_a_hurry(&self, cluster: &MemgraphCluster) -> bool {
        cluster
            .status
            .as_ref()
            .is_some_and(|it| it.fenced && self.attempts.writes_are_stopped() || it.switchover.is_some())
    }

    fn dialler<'a>(&'a self, pass: &'a Pass<'a>, cluster: &'a MemgraphCluster) -> Dialler<'a> {
        Dialler {
            pass,
            cluster,
            pool: &self.pool,
            logins: &self.secrets.logins,
            system_logins: &self.secrets.system_logins,
            certificates: &self.certificates,
        }
    }
}

impl Database for Driver {
    type Resource = MemgraphCluster;
    type Status = MemgraphClusterStatus;
    type Memory = Memory;
    type Snapshot = Snapshot;
    type Action = Action;

    const NAME: &'static str = "memgraph";
    const SELECTOR: &'static str = "app.kubernetes.io/name=memgraph";
    const CLUSTER_LABEL: &'static str = "app.kubernetes.io/instance";
    const CONFIRMED: &'static [Kind] = &[Kind::Pod, Kind::StatefulSet, Kind::PersistentVolumeClaim, Kind::ConfigMap];
    const CACHED: &'static [Kind] = &[Kind::Service, Kind::PodDisruptionBudget];

    fn status(cluster: &MemgraphCluster) -> Option<&MemgraphClusterStatus> {
        cluster.status.as_ref()
    }

    fn records_the_same(stored: &MemgraphClusterStatus, next: &MemgraphClusterStatus) -> bool {
        (&stored.main, stored.main_seen, stored.fenced) == (&next.main, next.main_seen, next.fenced)
            && stored.coordinator_settings == next.coordinator_settings
            && (&stored.switchover, &stored.highest_main_release) == (&next.switchover, &next.highest_main_release)
            && (&stored.switchover_request, &stored.awaiting_approval)
                == (&next.switchover_request, &next.awaiting_approval)
            && stored.verified == next.verified
            && (&stored.external_access, &stored.optional_kinds) == (&next.external_access, &next.optional_kinds)
    }

    async fn observe(
        pass: &Pass<'_>,
        cluster: Arc<MemgraphCluster>,
        children: Children,
        memory: &mut Memory,
    ) -> Result<Snapshot> {
        let ends_outage = cluster.status.as_ref().is_some_and(|it| it.fenced || it.switchover.is_some());
        let namesake = if ends_outage { None } else { renamed::namesake(pass, &children).await? };
        // They are the other resource's, and must not show in this one's status or metrics.
        let mut children = if namesake.is_some() { Children::default() } else { children };
        let whole = takeover::read(pass, &cluster, &children).await;
        let read = Surroundings::read(pass, &cluster, &children, memory).await.and_then(|it| Ok((it, whole?)));
        let mut unadopted = None;
        let (around, refusal) = match read {
            read if cluster.metadata.deletion_timestamp.is_some() => {
                (read.unwrap_or_default().0, Some(Refusal::Deleting))
            }
            Ok((mut around, Some((live, objects)))) => {
                (unadopted, children) = (evidence(&cluster, &objects), live);
                // The pods are not yet this operator's to label.
                around.rights.label_pods &= cluster.status.as_ref().is_some_and(|it| it.inherited.is_some());
                (around, Some(not_adopted(&cluster, &children, &objects)))
            }
            Ok((around, None)) => {
                let foreign = namesake.or_else(|| kubernetes::foreign_claim(&cluster, &children, &around.claims));
                (around, foreign)
            }
            Err(error) if ends_outage => (Surroundings::default(), Some(Refusal::Unobserved(error.to_string()))),
            Err(error) => return Err(error),
        };
        let layout = kubernetes::layout(&cluster, &children, around.rights, around.main_service);
        let (manifests, refusal) = match (refusal, memory.rendering.manifests(&cluster, &children, &layout)) {
            (None, Ok(manifests)) => (manifests, None),
            (refusal, rendered) => (Vec::new(), refusal.or(rendered.err().map(Refusal::InvalidSpec))),
        };
        let mut observation = kubernetes::observation(&cluster, &children, &manifests);
        (observation.obstructed, observation.rights) = (pass.obstructed, around.rights);
        observation.first_id = unadopted.map_or(observation.first_id, |it| it.first_coordinator_id);
        for seen in &mut observation.members {
            seen.cordoned |=
                seen.pod.as_ref().and_then(|pod| pod.node.as_ref()).is_some_and(|it| around.cordoned.contains(it));
        }
        let hurry = memory.is_in_a_hurry(&cluster) || refusal.is_some();
        if !hurry {
            memory.optional.read(pass, &cluster, &children, &layout).await;
        }
        if ends_outage || !matches!(refusal, Some(Refusal::Foreign(_))) {
            ask_database(pass, &cluster, &mut observation, memory).await;
        }
        memory.optional.observe(pass, &cluster, &mut observation, hurry).await;
        Ok(Snapshot { resource: cluster, children, manifests, layout, refusal, observation })
    }

    fn decide(snapshot: &Snapshot) -> Plan<MemgraphClusterStatus, Action> {
        decide::plan(snapshot)
    }

    fn withhold(snapshot: &mut Snapshot, wait: crate::pass::permit::Wait) {
        snapshot.observation.withheld = Some(wait);
    }

    async fn read_builds(pass: &Pass<'_>, snapshot: &Snapshot, memory: &mut Memory) -> Builds {
        memory.dialler(pass, &snapshot.resource).read_builds(&snapshot.observation).await
    }

    async fn act(pass: &Pass<'_>, snapshot: &Snapshot, memory: &mut Memory, action: Action) -> Result<()> {
        act::act(pass, snapshot, memory, action).await
    }
}

async fn ask_database(pass: &Pass<'_>, cluster: &MemgraphCluster, all: &mut Observation, memory: &mut Memory) {
    let hurry = memory.is_in_a_hurry(cluster);
    read_secrets(pass, cluster, all, memory).await;
    let annotation = cluster.metadata.annotations.as_ref().and_then(|all| all.get(SWITCHOVER));
    all.request = annotation.map(|text| Request::read(text, jiff::Timestamp::now()));
    all.servers.coordinators_refuse = memory.coordinators_refuse;
    memory.pool.keep_only(&all.members);
    let Memory { pool, secrets, certificates, checks, releases, .. } = memory;
    let dialler =
        Dialler { pass, cluster, pool, logins: &secrets.logins, system_logins: &secrets.system_logins, certificates };
    dialler.knock_on_unready(all).await;
    releases.retain(|known, _| all.members.iter().any(|seen| container(seen).as_ref() == Some(known)));
    for seen in
        all.members.iter_mut().filter(|seen| seen.release.is_none() && seen.id.set == Set::Data && seen.serves())
    {
        let key = container(seen).unwrap_or_default();
        if !releases.contains_key(&key) {
            releases.extend(dialler.read_release(seen).await.map(|release| (key.clone(), release)));
        }
        seen.release = releases.get(&key).copied();
    }
    checks.read(dialler, secrets, all, hurry).await;

    let asked = Instant::now();
    dialler.read_view(all, memory.leader).await;
    let commits = dialler.read_replication(all).await;
    memory.timers.date(all, &commits, asked, Instant::now());
    memory.attempts.date(all, Instant::now());
    memory.coordinators_refuse = all.view == View::Refusing;
    memory.leader = all.listed_as("leader").map(|leader| leader.id);

    // A thousand settled clusters should not hold a thousand connections.
    memory.at_rest = !all.in_motion() && all.servers.checked.is_empty() && all.has_main();
    if !all.in_motion() && pass.reading == Reading::Cached {
        memory.pool.keep_only(&[]);
    }
}

/// A failed read is a reading too, since the pass may have a fence to lift.
async fn read_secrets(pass: &Pass<'_>, cluster: &MemgraphCluster, all: &mut Observation, memory: &mut Memory) {
    let waits = memory.secrets.were_read() && memory.is_in_a_hurry(cluster);
    let mut pods = all.members.iter().filter_map(|seen| seen.pod.as_ref());
    let system_user = pods.any(|pod| pod.secret_volume(names::SYSTEM_USER).is_some());
    let read = if waits { Ok(()) } else { memory.secrets.refresh(pass, cluster, system_user, memory.at_rest).await };
    let (secrets, servers) = (&memory.secrets, &mut all.servers);
    servers.secrets = secrets.facts.clone();
    servers.secrets.problem = read.err().map(|error| error.to_string()).or(servers.secrets.problem.take());
    (servers.kept, servers.now) = (secrets.kept(), jiff::Timestamp::now().as_second());
    servers.cluster_certificate_for =
        secrets.cluster_certificate_since.map(|since| since.elapsed()).unwrap_or_default();
    if memory.certificates != servers.bolt_certificates() {
        memory.certificates = servers.bolt_certificates().into();
        memory.pool.forget_trust();
    }
}
