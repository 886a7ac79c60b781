//! Carries out what the tables decided. An action names its own target; nothing here chooses one.

mod moves;
mod servers;

use std::{sync::Arc, time::Instant};

use super::{
    Memory,
    client::{Connection, Failure, literal},
    dial::Dialler,
    takeover,
};
use crate::{
    memgraph::{
        api::{InstanceContainer, Switchover},
        facts,
        names::{self, Set},
        readings::kubernetes,
        snapshot::{Instance, MemberId, Observation, Snapshot},
        step::Action,
    },
    objects::{EVICTION, Eviction, Kind, Pod, ROLE, Size},
    rules::memgraph::{
        parameters::FENCE_LIMIT,
        servers::{Certificate, ClusterCertificate},
    },
    runtime::{Error, Pass, Result},
};

struct Actor<'a> {
    pass: &'a Pass<'a>,
    snapshot: &'a Snapshot,
    seen: &'a Observation,
    memory: &'a mut Memory,
}

pub(super) async fn act(pass: &Pass<'_>, snapshot: &Snapshot, memory: &mut Memory, action: Action) -> Result<()> {
    let seen = &snapshot.observation;
    let (stops_writes, moves_main) = match &action {
        Action::Fence(_) | Action::Demote(_) | Action::Terminate(_) | Action::RestartOldMain(_) => (true, false),
        Action::Restart(it) if it.target().listed_as("main") => (seen.fenced, true),
        Action::Replace(it) if it.target().listed_as("main") => (seen.fenced, true),
        action => (false, matches!(action, Action::PromoteSuccessor(_))),
    };
    let result = Actor { pass, snapshot, seen, memory }.act(action).await;
    match &result {
        Ok(()) if moves_main => memory.attempts.succeeded(),
        Ok(()) | Err(Error::Outdated(_)) => {}
        Err(error) if stops_writes => memory.attempts.failed(seen, error.to_string(), Instant::now()),
        Err(_) => {}
    }
    result
}

impl Actor<'_> {
    async fn act(mut self, action: Action) -> Result<()> {
        let (pass, seen) = (self.pass, self.seen);
        match action {
            Action::Restart(restart) => pass.delete(&pod(restart.target())?.meta).await,
            Action::Replace(replace) => pass.delete(&pod(replace.target())?.meta).await,
            Action::RollBack(roll_back) => pass.delete(&pod(roll_back.target())?.meta).await,
            Action::Shrink(_shrink) => self.shrink().await,
            Action::Grow(_grow) => self.grow().await,
            Action::KeepTemplate(keep) => takeover::adopt(pass, keep.target(), true).await,
            Action::ReplaceTemplate(replace) => takeover::adopt(pass, replace.target(), false).await,

            Action::Fence(_fence) => {
                // Writes must not stop for a deletion that a policy refuses.
                pass.rehearse_delete(&pod(self.main()?)?.meta).await?;
                self.fence(true).await
            }
            Action::FenceForSwitchover(_fence) => self.fence(true).await,
            Action::LiftFence(_lift) => self.lift_fence().await,
            Action::Terminate(_terminate) => self.terminate(self.main()?, seen.writes.open.clone()).await,
            Action::GiveUp(_give_up) => {
                let cause = format!("it could not go within {} s of writes stopping", FENCE_LIMIT.as_secs());
                self.memory.attempts.failed(seen, cause, Instant::now());
                Ok(())
            }
            Action::Demote(demote) => self.demote(demote.target()).await,
            Action::UnblockDemotion(_end) => self.terminate(self.recorded(|it| &it.from)?, None).await,
            Action::RestartOldMain(_restart) => pass.delete(&pod(self.recorded(|it| &it.from)?)?.meta).await,
            Action::PromoteSuccessor(_promote) => self.promote(self.recorded(|it| &it.to)?).await,
            Action::RestoreMain(_restore) => {
                self.memory.attempts.failed(seen, "the last switchover had to be undone".into(), Instant::now());
                self.promote(self.recorded(|it| &it.from)?).await
            }
            Action::Heartbeat(_commit) => self.heartbeat().await,

            Action::Register(register) => self.run(&self.registration(register.target())).await,
            Action::FinishAdding(_finish) => {
                let leader = facts::half_added(seen).ok_or_else(|| outdated("find the leader"))?;
                self.run(&self.registration(leader)).await
            }
            Action::Readdress(readdress) => {
                let Instance { id, address, .. } = readdress.target();
                self.run(&format!("UPDATE CONFIG FOR {} {{'bolt_server': {}}}", noun(seen, *id), literal(address)))
                    .await
            }
            Action::Promote(promote) => self.run(&format!("SET {} TO MAIN", noun(seen, promote.target().id))).await,
            Action::YieldLeadership(_abdicate) => self.yield_leadership().await,
            Action::PassLeadership(_pass) => self.yield_leadership().await,
            Action::Unregister(unregister) => self.run(&removal(seen, unregister.target().id)).await,
            Action::RemoveLeftover(_remove) => {
                self.run(&removal(seen, facts::leftover(seen).ok_or_else(|| outdated("find a member"))?.1)).await
            }
            Action::Configure(_configure) => {
                for (name, value) in seen.differing_settings() {
                    self.run(&setting(name, value)).await?;
                }
                Ok(())
            }

            Action::CreateObject(create) => self.memory.optional.apply(pass, create.target()).await,
            Action::UpdateObject(update) => self.memory.optional.apply(pass, update.target()).await,
            Action::DeleteObject(delete) => self.memory.optional.delete(pass, delete.target()).await,

            Action::Mark(_mark) => {
                let pods = Vec::from_iter(seen.evictable().filter(|it| !it.is_fit()).filter_map(|it| it.pod.clone()));
                pass.label_pods(&pods, EVICTION, Some(Eviction::Fit.as_str())).await
            }
            Action::Unmark(_unmark) => {
                let pods = Vec::from_iter(seen.members.iter().filter(|it| it.is_fit()).filter_map(|it| it.pod.clone()));
                pass.label_pods(&pods, EVICTION, None).await
            }
            Action::LabelMain(label) => {
                pass.label_pods(&[pod(self.member(*label.target())?)?], ROLE, Some("main")).await
            }
            Action::LabelReplica(label) => {
                pass.label_pods(&[pod(self.member(*label.target())?)?], ROLE, Some("replica")).await
            }

            Action::SetLicence(set) => self.set_licence(self.member(*set.target())?).await,
            Action::SetLogin(set) => self.set_login(self.member(*set.target())?).await,
            Action::KeepLogin(_keep) => {
                let wanted = Vec::from_iter(self.memory.secrets.login.clone());
                self.memory.secrets.keep(pass, wanted).await
            }
            Action::SetFlags(_set) => self.set_flags().await,
            Action::ReloadBolt(_reload) => {
                self.memory.checks.reloaded_at = Some(Instant::now());
                self.reload("RELOAD BOLT_SERVER TLS", |it| it.certificate == Certificate::Old, false).await
            }
            Action::ReloadCluster(_reload) => {
                self.reload("RELOAD INTRA_CLUSTER TLS", |it| it.cluster_certificate == ClusterCertificate::Old, true)
                    .await
            }
        }
    }
}

/// What the actions work on.
impl<'a> Actor<'a> {
    fn dialler(&self) -> Dialler<'_> {
        self.memory.dialler(self.pass, &self.snapshot.resource)
    }

    fn member(&self, id: MemberId) -> Result<&'a Instance> {
        self.seen.member(id).ok_or_else(|| outdated("find a member"))
    }

    fn main(&self) -> Result<&'a Instance> {
        self.seen.listed_as("main").ok_or_else(|| outdated("find the MAIN"))
    }

    fn recorded(&self, side: fn(&Switchover) -> &InstanceContainer) -> Result<&'a Instance> {
        self.seen
            .switchover
            .as_ref()
            .and_then(|it| self.seen.running(side(it)))
            .ok_or_else(|| outdated("find an instance"))
    }

    /// On the connection on which the leader has just said who it is. A follower would hide why a
    /// change is refused, and a new connection could reach another pod at the same address.
    async fn run(&self, statement: &str) -> Result<()> {
        let leader = self.seen.listed_as("leader").and_then(|leader| self.memory.pool.to(leader));
        let leader = leader.ok_or_else(|| outdated("reach the leader"))?;
        let what = format!("run {}", statement.split(" WITH ").next().unwrap_or_default());
        leader.change(statement).await.map_err(refused(what))
    }

    async fn on<T, Reply>(&self, seen: &Instance, what: &str, call: impl FnOnce(Arc<Connection>) -> Reply) -> Result<T>
    where
        Reply: Future<Output = Result<T, Failure>>,
    {
        self.dialler().ask(seen, call).await.map_err(refused(format!("{what} on {}", self.seen.pod_name(seen.id))))
    }

    fn registration(&self, &Instance { id, ref address, .. }: &Instance) -> String {
        let host = names::host(&self.snapshot.resource, id.set, id.ordinal);
        let server = |name: &str, port: u16| format!("'{name}_server': {}", literal(&format!("{host}:{port}")));
        let (verb, own) = match id.set {
            Set::Data => ("REGISTER", server("replication", names::REPLICATION_PORT)),
            Set::Coordinator => ("ADD", server("coordinator", names::COORDINATOR_PORT)),
        };
        let (bolt, management) = (literal(address), server("management", names::MANAGEMENT_PORT));
        format!("{verb} {} WITH CONFIG {{'bolt_server': {bolt}, {management}, {own}}}", noun(self.seen, id))
    }
}

/// The actions that take several calls.
impl Actor<'_> {
    async fn shrink(&self) -> Result<()> {
        let Snapshot { resource, children, layout, .. } = self.snapshot;
        let manifests = kubernetes::manifests(resource, children, &kubernetes::shrunk(resource, layout));
        for manifest in manifests.iter().filter(|manifest| manifest.kind == Kind::StatefulSet) {
            self.pass.put(manifest, children.find(manifest.kind, &manifest.name)).await?;
        }
        Ok(())
    }

    async fn grow(&self) -> Result<()> {
        for (claim, size) in kubernetes::claims(&self.snapshot.resource, &self.snapshot.children) {
            if claim.size(&size) == Size::TooSmall {
                self.pass.grow(&claim, &size).await?;
            }
        }
        Ok(())
    }

    async fn yield_leadership(&mut self) -> Result<()> {
        self.memory.timers.leader_yields(Instant::now());
        self.run("YIELD LEADERSHIP").await
    }
}

fn outdated(what: &str) -> Error {
    Error::Outdated(what.into())
}

fn refused(what: String) -> impl FnOnce(Failure) -> Error {
    |failure| Error::Database { what, why: failure.to_string() }
}

fn pod(seen: &Instance) -> Result<&Arc<Pod>> {
    seen.pod.as_ref().ok_or_else(|| outdated("find a pod"))
}

fn noun(seen: &Observation, id: MemberId) -> String {
    match id.set {
        Set::Data => format!("INSTANCE {}", id.instance()),
        Set::Coordinator => format!("COORDINATOR {}", names::coordinator_id(id.ordinal, seen.first_id)),
    }
}

fn removal(seen: &Observation, id: MemberId) -> String {
    format!("{} {}", if id.set == Set::Data { "UNREGISTER" } else { "REMOVE" }, noun(seen, id))
}

fn setting(name: &str, value: &str) -> String {
    format!("SET COORDINATOR SETTING {} TO {}", literal(name), literal(value))
}
