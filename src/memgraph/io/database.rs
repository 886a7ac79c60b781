//! Asks the coordinators and the MAIN.

use futures::future::join_all;

use super::{
    client::{Connection, Failure},
    dial::Dialler,
};
use crate::{
    lifecycle::{Build, Builds, PodBuild},
    memgraph::{
        names,
        readings::{leader::Answer, timers::Commits},
        release::Release,
        snapshot::{Instance, MemberId, Observation},
    },
    pass::Reading,
    rules::memgraph::{
        cluster::{LagReport, Login, Set},
        writes::Probe,
    },
};

impl Dialler<'_> {
    /// Fills in the view. `usual_leader` saves asking the others, except on a live reading, which
    /// must also notice a rival.
    pub(super) async fn read_view(self, all: &mut Observation, usual_leader: Option<MemberId>) {
        let coordinators = || all.members.iter().filter(|seen| seen.id.set == Set::Coordinator);
        let shortcut =
            coordinators().find(|seen| Some(seen.id) == usual_leader && self.pass.reading == Reading::Cached);
        let mut answers = join_all(shortcut.map(|seen| self.answer(all, seen))).await;
        if !answers.iter().any(|(_, answer)| answer.formed().is_some()) {
            let others = coordinators().filter(|seen| shortcut.is_none_or(|asked| asked.id != seen.id));
            answers.extend(join_all(others.map(|seen| self.answer(all, seen)).collect::<Vec<_>>()).await);
            answers.sort_by_key(|(id, _)| *id);
        }
        all.take_answers(&answers);
    }

    async fn answer(self, all: &Observation, seen: &Instance) -> (MemberId, Answer) {
        let (id, name) = (seen.id, all.name(seen.id));
        let own_address = format!("{}:{}", names::host(self.cluster, id.set, id.ordinal), names::COORDINATOR_PORT);
        let answer = self.ask(seen, |coordinator| async move {
            // Any answer tells a coordinator that is slow to list from one that is silent. SHOW INSTANCE would
            // abort one that is joining or removed.
            if let Err(silence @ Failure::Silent(_)) = coordinator.version().await {
                return Err(silence);
            }
            let rows = coordinator.instances().await?;
            if rows.iter().any(|row| row.name == name && row.coordinator_server != own_address) {
                return Err(Failure::Silent("another coordinator has its address".into()));
            }
            Ok(Answer::of(&name, rows))
        });
        let answer = answer.await.unwrap_or_else(|failure| match failure {
            Failure::Silent(why) => Answer::Silent(why),
            refusal => Answer::Refused(refusal.to_string()),
        });
        (id, answer)
    }

    /// Tells a pod that is down from one that only looks it.
    pub(super) async fn knock_on_unready(self, all: &mut Observation) {
        let unready = all
            .members
            .iter_mut()
            .filter(|seen| seen.pod.as_ref().is_some_and(|pod| !pod.ready && !pod.meta.terminating));
        let knocks = unready.map(|seen| async move {
            let reply = self.ask(seen, |memgraph| async move { memgraph.version().await }).await;
            seen.answers = !matches!(reply, Err(Failure::Silent(_)));
        });
        join_all(knocks.collect::<Vec<_>>()).await;
    }

    /// Reads settings, the fence, open transactions and then lag: a survivor counts only if it was
    /// checked after the last write that could commit.
    pub(super) async fn read_replication(self, all: &mut Observation) -> Commits {
        let Some(leader) = all.listed_as("leader").and_then(|leader| self.pool.to(leader)) else {
            return Commits::new();
        };
        // At rest, only settings that the spec names can call for anything.
        if all.in_motion() || !all.has_main() || !all.desired.settings.is_empty() {
            // An empty answer means that there is no ready leader.
            all.settings = leader.settings().await.ok().filter(|settings| !settings.is_empty());
        }
        let main = all.listed_as("main").filter(|_| all.in_motion()).cloned();
        if let Some(main) = all.departing_main().cloned() {
            self.read_writes(&main, all).await;
        }
        if let Some(old) = all.switchover.as_ref().and_then(|it| all.running(&it.from)).filter(|_| !all.has_main()) {
            all.still_main = self.ask(old, |old| async move { old.is_main().await }).await.ok();
        }
        let commits = read_lag(&leader, all).await;
        if let Some(main) = main {
            self.read_streams(&main, all).await;
        }
        commits
    }

    async fn read_writes(self, main: &Instance, all: &mut Observation) {
        all.writes.probe = match self.ask(main, |main| async move { main.accepts_writes().await }).await {
            Ok(true) => Probe::Accepted,
            Ok(false) => Probe::Refused,
            Err(_) => Probe::Unknown,
        };
        if all.writes.probe == Probe::Refused {
            // Each listing includes itself.
            let open = self.ask(main, |main| async move {
                let (mut first, second) = (main.transactions().await?, main.transactions().await?);
                first.retain(|id| second.contains(id));
                Ok(first)
            });
            all.writes.open = open.await.ok();
        }
    }

    /// For a data pod whose tag names no release.
    pub(super) async fn read_release(self, seen: &Instance) -> Option<Release> {
        Release::parse(self.ask(seen, |memgraph| async move { memgraph.version().await }).await.ok()?.trim())
    }

    async fn read_streams(self, main: &Instance, all: &mut Observation) {
        let rows = match self.ask(main, |main| async move { main.replicas().await }).await {
            Ok(rows) => rows,
            Err(failure) => {
                all.login = if failure == Failure::Login { Login::Refused } else { Login::Unknown };
                return;
            }
        };
        all.login = Login::Accepted;
        for seen in all.members.iter_mut().filter(|seen| seen.id.set == Set::Data) {
            // Every cluster has an instance_0. The address shows that this MAIN is ours.
            let address =
                format!("{}:{}", names::host(self.cluster, Set::Data, seen.id.ordinal), names::REPLICATION_PORT);
            let row = rows.iter().find(|row| row.name == seen.id.instance() && row.socket_address == address);
            let databases = row.map(|row| &row.data_info).filter(|databases| !databases.is_empty());
            seen.streaming = databases
                .map(|all| all.values().all(|stream| matches!(stream.status.as_str(), "ready" | "replicating")));
        }
    }

    pub(super) async fn read_builds(self, all: &Observation) -> Builds {
        let replies = all.members.iter().map(|seen| self.ask(seen, |memgraph| async move { memgraph.version().await }));
        let replies = join_all(replies.collect::<Vec<_>>()).await;
        let image = |seen: &Instance| seen.pod.as_ref().map(|pod| pod.image.clone()).unwrap_or_default();
        let id = |seen: &Instance| seen.pod.as_ref()?.image_id.clone();
        let mut builds = Vec::new();
        for (seen, reply) in all.members.iter().zip(&replies) {
            let pod = names::pod(&all.cluster, seen.id.set, seen.id.ordinal);
            let version = match (reply, seen.id.set) {
                (Ok(version), _) => Some(version),
                // Up to 3.12 a coordinator cannot say. It runs what an instance runs that has the very same
                // image. One tag can stand for different images on two nodes.
                (Err(Failure::Refused(_)), Set::Coordinator) => {
                    let mut twins = all
                        .members
                        .iter()
                        .zip(&replies)
                        .filter(|(other, _)| id(other).is_some() && id(other) == id(seen));
                    twins.find_map(|(_, reply)| reply.as_ref().ok())
                }
                (Err(Failure::Login), _) => {
                    return Builds::Refused(format!(
                        "{pod} refuses the login; name a Secret with one in spec.auth.secretRef"
                    ));
                }
                (Err(failure), _) => {
                    return Builds::Unavailable(format!("{pod} does not report its version: {failure}"));
                }
            };
            let version = version.map(|version| version.trim().to_owned()).filter(|version| !version.is_empty());
            let expected = self.cluster.spec.expected_build_revision.clone();
            builds.push(PodBuild { pod, image: image(seen), expected, build: Build { revision: None, version } });
        }
        Builds::Read(builds)
    }
}

async fn read_lag(leader: &Connection, all: &mut Observation) -> Commits {
    let reply = leader.lag().await;
    all.lag_report = match &reply {
        Ok(_) => LagReport::Supported,
        Err(Failure::Refused(_)) => LagReport::Unsupported,
        Err(_) => LagReport::Unknown,
    };
    let mut commits = Commits::new();
    for row in reply.unwrap_or_default() {
        if let Some(seen) = all.members.iter_mut().find(|seen| seen.id.instance() == row.instance_name) {
            seen.behind = row.data_info.values().map(|database| database.num_txns_behind_main).max();
            if seen.listed_as("main") {
                all.databases = row.data_info.keys().cloned().collect();
            }
            commits
                .insert(seen.id, row.data_info.into_iter().map(|(name, it)| (name, it.num_committed_txns)).collect());
        }
    }
    commits
}
