//! A namespace's Druid clusters, and the passing of time in them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::config::Config;
use super::coordinator::Coordinator;
use super::overlord::Overlord;
use super::segments::Segments;
use super::servers::Servers;
use super::truth::Gaps;
use crate::world::State;

/// The stand-ins' time.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub now: Instant,
    pub speed: f64,
}

impl Clock {
    pub fn add(&self, time: Instant, duration: Duration) -> Instant {
        time + duration.div_f64(self.speed)
    }

    pub fn after(&self, duration: Duration) -> Instant {
        self.add(self.now, duration)
    }

    pub fn has_passed(&self, duration: Duration, since: Instant) -> bool {
        self.add(since, duration) <= self.now
    }
}

/// Kafka's topics of one partition each, by name. An event is the value of its column `n`.
pub(super) type Topics = BTreeMap<String, Vec<i64>>;

#[derive(Default)]
pub(crate) struct Model {
    clusters: BTreeMap<String, Cluster>,
    pub topics: Topics,
}

#[derive(Default)]
pub(super) struct Cluster {
    pub servers: Servers,
    pub segments: Segments,
    pub gaps: Gaps,
    pub coordinator: Coordinator,
    pub overlord: Overlord,
    /// Somebody has asked a leader for its servers, so their names have to be resolved although there is no data.
    pub is_watched: bool,
    /// Dynamic configuration by path.
    pub configs: BTreeMap<&'static str, Value>,
    /// Retention rules and compaction as Druid shows them, by datasource.
    pub rules: BTreeMap<String, Vec<Value>>,
    pub compaction: BTreeMap<String, Value>,
}

impl Model {
    pub(super) fn cluster(&mut self, member: &Config) -> &mut Cluster {
        self.with_topics(member).0
    }

    pub(super) fn with_topics(&mut self, member: &Config) -> (&mut Cluster, &Topics) {
        (self.clusters.entry(member.cluster.clone()).or_default(), &self.topics)
    }

    pub(super) fn clusters_mut(&mut self) -> impl Iterator<Item = &mut Cluster> {
        self.clusters.values_mut()
    }

    /// Whether the running process of the pod `uid` has its row in `sys.servers`.
    pub fn lists(&self, uid: &str) -> bool {
        self.clusters.values().any(|cluster| cluster.servers.alive().any(|server| server.config.uid == uid))
    }

    pub fn dynamic_config(&self, path: &str) -> Option<Value> {
        self.clusters.values().find_map(|cluster| cluster.configs.get(path).cloned())
    }
}

impl Cluster {
    /// A clean stop takes the announcement away at once. After a death it stays for the ZooKeeper `session`.
    pub fn leave(&mut self, process: &Arc<Config>, session: Option<Duration>, clock: Clock) {
        if self.servers.is_announced(process) {
            self.note_gaps(clock);
            self.segments.cancel_loads(process, clock.now);
            self.servers.leave(process, session, clock);
            self.note_gaps(clock);
        }
    }

    fn is_in_use(&self) -> bool {
        self.is_watched || !self.segments.all.is_empty() || !self.overlord.tasks.is_empty()
    }
}

impl State {
    pub(super) fn druid_clock(&self) -> Clock {
        Clock { now: self.memgraph.now, speed: self.memgraph.speed }
    }

    pub(super) fn with_druid<T>(&mut self, member: &Config, action: impl FnOnce(&mut Cluster, Clock) -> T) -> T {
        let clock = self.druid_clock();
        action(self.druid.cluster(member), clock)
    }

    pub fn tick_druid(&mut self) {
        let clock = self.druid_clock();
        // Thousands of empty clusters must cost next to nothing.
        let looks_up =
            self.druid.clusters.values().any(|cluster| cluster.is_in_use() && cluster.servers.any_unresolved());
        let names = if looks_up { self.names() } else { BTreeMap::new() };
        for cluster in self.druid.clusters.values_mut() {
            cluster.servers.tick(&names, clock);
            cluster.tick_coordinator(clock);
            cluster.tick_overlord(&self.druid.topics, clock);
        }
    }
}
