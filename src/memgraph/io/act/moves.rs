//! Stops and allows writes, and moves the MAIN.

use std::time::Instant;

use super::{Actor, noun, refused, setting};
use crate::{
    memgraph::{
        facts,
        io::client::Failure,
        snapshot::{Instance, READ_ONLY},
    },
    rules::memgraph::cluster::ReadOnly,
    runtime::Result,
};

impl Actor<'_> {
    pub(super) async fn fence(&mut self, up: bool) -> Result<()> {
        self.memory.attempts.fence_changes();
        let result = self.run(&setting(READ_ONLY, &up.to_string())).await;
        if up {
            self.memory.timers.fence_asked(Instant::now());
        }
        result
    }

    /// If the MAIN is still there, a gate has closed behind the fence. Without a pause it would do so again and again.
    pub(super) async fn lift_fence(&mut self) -> Result<()> {
        let seen = self.seen;
        let held = seen.setback.is_some() || seen.desired.paused || seen.obstructed || seen.refused;
        if seen.writes.stopped_for.is_some() && seen.departing_main().is_some_and(Instance::serves) && !held {
            self.memory.attempts.failed(seen, "a gate closed while writes were stopped".into(), Instant::now());
        }
        self.fence(false).await
    }

    /// Without `ids`, all that are open.
    pub(super) async fn terminate(&mut self, main: &Instance, ids: Option<Vec<String>>) -> Result<()> {
        let ended = self.on(main, "terminate transactions", |main| async move {
            match ids {
                Some(ids) => main.terminate(&ids).await,
                None => main.terminate(&main.transactions().await?).await,
            }
        });
        let ended = ended.await?;
        self.memory.attempts.terminated(&ended);
        Ok(())
    }

    pub(super) async fn demote(&mut self, successor: &Instance) -> Result<()> {
        let main = self.main()?;
        if facts::read_only(self.seen) != ReadOnly::Set {
            self.terminate(main, None).await?;
        }
        if successor.cordoned {
            self.memory.attempts.moves_to_a_cordoned_node();
        }
        self.run(&format!("DEMOTE {}", noun(self.seen, main.id))).await
    }

    pub(super) async fn promote(&mut self, instance: &Instance) -> Result<()> {
        if self.seen.fenced && facts::read_only(self.seen) == ReadOnly::Set {
            self.fence(false).await?;
        }
        self.run(&format!("SET {} TO MAIN", noun(self.seen, instance.id))).await
    }

    /// A commit that a replica misses stands, and shows that just as well. A MAIN that is new takes the next.
    pub(super) async fn heartbeat(&mut self) -> Result<()> {
        self.memory.timers.heartbeat_sent(Instant::now());
        // A connection stays with the database that it last used.
        let (main, _) = self.dialler().open(self.main()?).await.map_err(refused("reach the MAIN".into()))?;
        for database in &self.seen.databases {
            match main.commit_nothing(database).await {
                Err(Failure::Refused(why)) if why.contains("Failed to replicate") || why.contains("forbidden on") => {}
                result => result.map_err(refused(format!("send a commit to the database {database}")))?,
            }
        }
        Ok(())
    }
}
