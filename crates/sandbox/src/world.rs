//! The state that the node, the stand-ins and a test share, kept per namespace.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::Ipv4Addr;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::watch;

use crate::dns::ServiceView;
use crate::faults::{Faults, names};
use crate::history::History;
use crate::node::mounts::Versions;
use crate::{Deletion, Happening, Vitals, druid, memgraph};

pub(crate) const SPEEDS: RangeInclusive<f64> = 0.1..=100.0;

/// One test's panic must not take the shared sandbox from the others.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct World {
    speed: f64,
    spaces: Mutex<HashMap<String, Arc<Space>>>,
}

impl World {
    pub fn new(speed: f64) -> Self {
        Self { speed, spaces: Mutex::default() }
    }

    pub fn space(&self, namespace: &str) -> Arc<Space> {
        let mut spaces = lock(&self.spaces);
        spaces.entry(namespace.to_owned()).or_insert_with(|| Arc::new(Space::new(namespace, self.speed))).clone()
    }

    pub fn tick(&self) {
        for space in lock(&self.spaces).values() {
            space.with(|state| {
                state.memgraph.tick();
                state.tick_druid();
            });
        }
    }
}

/// One namespace.
pub(crate) struct Space {
    state: Mutex<State>,
    disturbed: watch::Sender<()>,
    pub stored: watch::Sender<Versions>,
}

#[derive(Default)]
pub(crate) struct State {
    pub namespace: String,
    pub faults: Faults,
    /// Pods whose process is to be killed once.
    pub doomed: BTreeSet<String>,
    pub history: History,
    /// Bolt statements and calls to Druid's API, apart from its health checks.
    pub calls: usize,
    /// Each change of the vitals; empty until someone asks for them.
    pub chart: Vec<(Instant, Vitals)>,
    pub pods: BTreeMap<String, PodView>,
    /// By the pod's uid.
    pub started: BTreeMap<String, crate::Started>,
    /// The nodes that this namespace has added.
    pub nodes: Vec<String>,
    /// Which of those a pod is on, by its uid.
    pub placed: BTreeMap<String, String>,
    pub sets: BTreeMap<String, SetView>,
    pub services: BTreeMap<String, ServiceView>,
    /// The first two pods that each Service selected at the same time.
    pub overlaps: BTreeMap<String, [String; 2]>,
    /// How long a mounted file takes to follow its object, if not as long as under a kubelet.
    pub mount_delay: Option<Duration>,
    /// What runs beside a real Druid, by host name.
    pub companions: BTreeMap<&'static str, Ipv4Addr>,
    pub memgraph: memgraph::Model,
    pub druid: druid::Model,
}

/// A pod as the API server last showed it.
#[derive(Clone, Debug)]
pub(crate) struct PodView {
    pub uid: String,
    pub cluster: String,
    pub labels: BTreeMap<String, String>,
    pub hostname: String,
    pub subdomain: Option<String>,
    pub druid_port: Option<u16>,
    /// The StatefulSet that owns it.
    pub set: Option<String>,
    pub ip: Option<Ipv4Addr>,
    pub ready: bool,
    pub terminating: bool,
    /// Why its container is not running.
    pub waiting: Option<String>,
}

pub(crate) struct SetView {
    pub cluster: String,
    pub pods: Vec<String>,
}

impl Space {
    fn new(namespace: &str, speed: f64) -> Self {
        let mut state = State { namespace: namespace.to_owned(), ..State::default() };
        state.memgraph.speed = speed;
        Self { state: Mutex::new(state), disturbed: watch::Sender::new(()), stored: watch::Sender::default() }
    }

    pub fn with<T>(&self, action: impl FnOnce(&mut State) -> T) -> T {
        let state = &mut *lock(&self.state);
        state.memgraph.now = Instant::now();
        let result = action(state);
        for happening in state.memgraph.happenings.drain(..) {
            state.history.record(happening);
        }
        state.chart_vitals();
        result
    }

    /// Changes the faults, and wakes whatever waits on them.
    pub fn disturb<T>(&self, action: impl FnOnce(&mut State) -> T) -> T {
        let result = self.with(|state| {
            let result = action(state);
            state.memgraph.suffer(state.faults.clone());
            result
        });
        self.disturbed.send_replace(());
        result
    }

    /// Changes with each later [`Self::disturb`].
    pub fn watch_faults(&self) -> watch::Receiver<()> {
        self.disturbed.subscribe()
    }

    /// Returns once `met` holds, looking again after each [`Self::disturb`].
    pub async fn until(&self, met: impl Fn(&mut State) -> bool) {
        let mut disturbed = self.watch_faults();
        while !self.with(&met) {
            let _ = disturbed.changed().await;
        }
    }

    /// Sleeps for a time on the stand-ins' clock.
    pub async fn pause(&self, duration: Duration) {
        tokio::time::sleep(self.with(|state| state.memgraph.scaled(duration))).await;
    }

    /// Ends the faults that were meant for just this pod, and not its successors.
    pub fn pod_replaced(&self, pod: &str) {
        let ends = |fault: &crate::faults::Injected| fault.until_replaced && names(&fault.target, pod);
        if self.with(|state| state.faults.injected.iter().any(ends)) {
            self.disturb(|state| state.faults.injected.retain(|fault| !ends(fault)));
        }
    }
}

impl State {
    /// Takes pods in the order of one watch, so a deletion is judged by the API's state at that moment.
    pub fn see_pod(&mut self, name: &str, view: PodView) {
        let before = self.pods.get(name).filter(|before| before.uid == view.uid);
        let (was_ready, was_terminating) = before.map_or((false, false), |before| (before.ready, before.terminating));
        let (pod, relabelled) = (name.to_owned(), before.is_none_or(|before| before.labels != view.labels));
        if view.terminating && !was_terminating {
            let wanted = |set| self.sets.get(set).is_some_and(|set| set.pods.contains(&pod));
            self.history.record(Happening::PodDeleted(Deletion {
                role: self.memgraph.role(name),
                was_ready,
                scaled_down: view.set.as_ref().is_some_and(|set| !wanted(set)),
                others_down: self.down(&view.cluster).into_iter().filter(|other| other != name).collect(),
                pod,
            }));
        } else if view.ready != was_ready && !view.terminating {
            self.history.record(if view.ready { Happening::PodReady { pod } } else { Happening::PodUnready { pod } });
        }
        self.pods.insert(name.to_owned(), view);
        if relabelled {
            self.note_overlaps(name);
        }
    }

    fn down(&self, cluster: &str) -> BTreeSet<String> {
        let wanted = self.sets.values().filter(|set| set.cluster == cluster).flat_map(|set| &set.pods);
        let missing = wanted.filter(|pod| !self.pods.contains_key(*pod));
        let sick = self.pods.iter().filter(|(_, pod)| pod.cluster == cluster && (pod.terminating || !pod.ready));
        missing.chain(sick.map(|(name, _)| name)).cloned().collect()
    }
}
