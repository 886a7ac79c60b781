//! What a test can put into a cluster, and learn of it, without going through Druid's endpoints.

use super::bits::Bits;
use super::model::{Clock, Cluster};
use crate::Namespace;

/// The segments that lost their last replica.
#[derive(Default)]
pub(super) struct Gaps {
    ever_served: Bits,
    unserved: Bits,
}

impl Cluster {
    /// Has to run before and after whatever can take a replica away, so that no gap is too short to count.
    pub fn note_gaps(&mut self, clock: Clock) {
        if self.segments.all.is_empty() {
            return;
        }
        let live = self.historicals().filter(|server| server.is_alive());
        let served = live.fold(Bits::default(), |all, server| all.or(&self.segments.loaded(&server.config, clock)));
        self.gaps.ever_served = self.gaps.ever_served.or(&served);
        let gone = self.gaps.ever_served.minus(&served);
        for (datasource, segments) in &self.segments.datasources {
            if self.coordinator.wanted(datasource) > 0 {
                self.gaps.unserved = self.gaps.unserved.or(&gone.and(segments));
            }
        }
    }

    /// Druid's balancer knows nothing of nodes or zones, so any servers of a tier may share a segment.
    fn publish_loaded(&mut self, datasource: &str, count: usize) {
        let (new, mut random) = (self.segments.publish_many(datasource, count), fastrand::Rng::with_seed(1));
        for (tier, wanted) in self.coordinator.replicants(datasource) {
            let servers = self.historicals().filter(|server| server.is_alive() && server.config.tier == tier);
            let mut shares: Vec<_> = servers.map(|server| (server.config.clone(), Bits::default())).collect();
            let mut order: Vec<_> = (0..shares.len()).collect();
            for segment in new.clone() {
                for replica in 0..wanted.min(order.len()) {
                    order.swap(replica, random.usize(replica..shares.len()));
                    shares[order[replica]].1.set(segment, true);
                }
            }
            shares.iter().for_each(|(server, share)| self.segments.preload(server, share));
        }
    }
}

impl Namespace {
    /// Gives the Druid stand-in `count` more segments of one row each. They are loaded at once, as the
    /// rules say, on historicals picked at random within each tier. `sys.segments` has them after the
    /// coordinator's next poll. Panics if no historical has announced itself.
    pub fn publish_segments(&self, datasource: &str, count: usize) {
        let published = self.space.with(|state| {
            let cluster = state.druid.clusters_mut().find(|cluster| cluster.historicals().next().is_some());
            cluster.map(|cluster| cluster.publish_loaded(datasource, count))
        });
        published.expect("a historical of the stand-in is running");
    }

    /// How many of the stand-in's segments were served once, and at some moment since had no live
    /// historical although their rule wants one. [`Self::clear_history`] forgets the gaps that have closed.
    pub fn unserved_segments(&self) -> usize {
        self.space.with(|state| {
            let clock = state.druid_clock();
            let count = |cluster: &mut Cluster| {
                cluster.note_gaps(clock);
                cluster.gaps.unserved.count()
            };
            state.druid.clusters_mut().map(count).sum()
        })
    }

    /// Makes the Druid stand-in forget its tasks that have ended, as Druid does after a while.
    pub fn purge_druid_tasks(&self) {
        self.space.with(|state| {
            state.druid.clusters_mut().for_each(|cluster| cluster.overlord.tasks.retain(|task| task.outcome.is_none()));
        });
    }

    pub(crate) fn forget_unserved_segments(&self) {
        self.space.with(|state| {
            let clock = state.druid_clock();
            for cluster in state.druid.clusters_mut() {
                cluster.gaps.unserved = Bits::default();
                cluster.note_gaps(clock);
            }
        });
    }
}
