//! Many rolls at once, timed against the sandbox's own record of each cluster.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use rollbook_sandbox::{Happening, Role, Sandbox, Vitals};

use crate::{
    clusters::{Cluster, licensed_namespace},
    progress,
    specs::Database,
};

pub struct Rolls {
    clusters: Vec<Cluster>,
    release: u32,
}

#[derive(Default)]
pub struct Delays {
    /// From a gate's opening to the next pod's deletion.
    pub gates: Vec<Delay>,
    /// From the moment that the new build could be verified to `Succeeded`.
    pub successes: Vec<Delay>,
}

pub struct Delay {
    pub database: Database,
    /// Of the Memgraph pod that was deleted.
    pub role: Option<Role>,
    pub time: Duration,
}

/// What has to be true before a pod may go. A Druid pod has no role.
fn gate_is_open(next: Option<Role>, vitals: Vitals) -> bool {
    let others_can_carry_on = match next {
        None => true,
        Some(Role::Main | Role::Replica) => vitals.instances_probed && vitals.replicas_caught_up,
        Some(Role::Leader | Role::Follower) => vitals.coordinators_heard,
    };
    vitals.pods_ready && vitals.main_serves && others_can_carry_on
}

fn is_verifiable(vitals: Vitals) -> bool {
    vitals.pods_ready
        && vitals.builds_readable
        && vitals.main_serves
        && vitals.instances_probed
        && vitals.coordinators_heard
}

impl Rolls {
    pub async fn create(sandbox: &Sandbox, at_once: usize) -> Result<Self> {
        progress(format!("creating {at_once} clusters to roll"));
        let mut clusters = Vec::new();
        for number in 0..at_once {
            let namespace = licensed_namespace(sandbox, "rolling").await;
            clusters.push(Cluster::new(Database::ALL[number % 2], namespace, number));
        }
        let rolls = Self { clusters, release: 0 };
        rolls.roll_out().await?;
        Ok(rolls)
    }

    async fn roll_out(&self) -> Result<Vec<Instant>> {
        let clusters = self.clusters.iter();
        let rollouts = clusters.map(|cluster| cluster.roll_out(cluster.database.with_gates(self.release)));
        try_join_all(rollouts).await
    }

    /// Gives every cluster a new image at the same moment, `rounds` times.
    pub async fn measure(&mut self, rounds: u32) -> Result<Delays> {
        let mut delays = Delays::default();
        for round in 1..=rounds {
            progress(format!("rolling, round {round} of {rounds}"));
            for cluster in &self.clusters {
                cluster.namespace.clear_history();
                cluster.namespace.chart_vitals();
            }
            self.release += 1;
            for (cluster, succeeded) in self.clusters.iter().zip(self.roll_out().await?) {
                let added = delays.add(cluster, succeeded);
                added.with_context(|| format!("in {}", cluster.namespace.name()))?;
            }
        }
        Ok(delays)
    }
}

impl Delays {
    /// Fails if the operator was ahead of the truth, so speed cannot be had by skipping a check.
    fn add(&mut self, cluster: &Cluster, succeeded: Instant) -> Result<()> {
        let (namespace, database) = (&cluster.namespace, cluster.database);
        let deletions = namespace.history().into_iter();
        let deletions = deletions.filter_map(|event| match event.what {
            Happening::PodDeleted(deletion) => Some((event.at, deletion)),
            _ => None,
        });
        let mut previous = None;
        for (at, deletion) in deletions {
            let (pod, role) = (deletion.pod, deletion.role);
            let opened = namespace.fit_since(at, |vitals| gate_is_open(role, vitals));
            let opened = opened.with_context(|| format!("{pod} went through a closed gate"))?;
            // The first pod waits for no other, so its gate was open all along.
            if previous.replace(at).is_some() {
                self.gates.push(Delay { database, role, time: at - opened });
            }
        }
        let verifiable = namespace.fit_since(succeeded, is_verifiable);
        let verifiable = verifiable.context("it succeeded before it could be verified")?;
        ensure!(previous.is_some_and(|last| last < verifiable), "it succeeded without a restart");
        self.successes.push(Delay { database, role: None, time: succeeded - verifiable });
        Ok(())
    }
}
