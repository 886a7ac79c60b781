//! What the operator's readings show of the world.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use super::{
    setting::{Labels, Release, Scenario},
    state::*,
};
use crate::{
    lifecycle::Phase,
    memgraph::{
        api::{InstanceContainer, Switchover, SwitchoverRequest},
        names,
        readings::leader::Answer,
        release,
        request::{Order, Request},
        snapshot::{self, Desired, Instance, InstanceRow, Observation, READ_ONLY, Rights},
    },
    objects::{self, Eviction, Marks},
    rules::memgraph::{
        cluster::{History, LagReport, Login, View},
        membership::Mainless,
        parameters::{DEMOTION_WAIT, TRANSACTION_GRACE},
        writes::Probe,
    },
};

const LONG: Duration = Duration::from_secs(3600);
const SETTING: &str = "enabled_reads_on_main";
const CLUSTER: &str = "graph";
const DOMAIN: &str = "here";

/// What the tags say. The servers behave as the scenario's release does under either.
pub(super) fn tag(upgraded: bool) -> release::Release {
    release::Release(3, 12 + u64::from(upgraded))
}

impl World {
    /// The world without what no reading can show. Worlds that look alike share one decision.
    pub(super) fn visible(&self, scenario: &Scenario) -> Self {
        let mut visible = self.clone();
        (visible.ghost, visible.failing) = (Ghost::default(), None);
        visible.status.phase.take_if(|phase| *phase != Phase::Succeeded);
        (visible.raft.stray, visible.raft.yielded) = (None, None);
        (visible.budget, visible.deletes_refused, visible.operator.moved_in_vain) = (0, false, false);
        visible.operator.finishing = false;
        visible.transaction.take_if(|open| *open == Transaction::Spent || self.writes == Writes::Accepted);
        let lag_is_read = self.live_main().is_some() && self.ready_leader().is_some();
        let probes = scenario.fencing
            || scenario.switchover
            || self.request.is_some()
            || self.raft.main.is_some_and(|main| !self.is_declared(main));
        if !(lag_is_read && probes && self.writes == Writes::Accepted) {
            visible.writes = Writes::Untold;
        }
        let lists = self.ready_leader().is_some() || self.raft.deposed.is_some();
        if !lists {
            (visible.raft, visible.unseated) = (Raft::default(), None);
        }
        for id in ALL {
            let node = &mut visible[id];
            // A coordinator says that it was wiped. Under read-only mode, so does the age of an instance's claim.
            let shows =
                if id < DATA.end { self.ghost.read_only && node.holds == Holds::TooLittle } else { node.answers() };
            if !shows {
                node.holds = Holds::Everything;
            }
            if !lag_is_read {
                (node.link, node.counted_behind, node.proof) = (Link::Broken, false, Proof::None);
            }
            node.upgraded = false;
            if !lists {
                (node.entry, node.heard) = (Entry::Absent, Heard::Formerly);
            }
            if node.link == Link::Unnoticed {
                node.link = Link::Live;
            }
            if let Some(pod) = &mut node.pod {
                pod.trouble.take_if(|trouble| matches!(trouble, Trouble::Crashed | Trouble::Evicted));
            }
        }
        visible
    }

    /// The world with the pods and StatefulSets that the operator's cache shows.
    fn as_cached(&self) -> Self {
        let mut shown = self.clone();
        if let Some(cache) = &self.cache {
            shown.nodes.iter_mut().zip(cache.pods).for_each(|(node, pod)| node.pod = pod);
            for (group, old) in [&mut shown.data, &mut shown.coordinators].into_iter().zip(cache.groups) {
                (group.applied, group.replicas) = old;
            }
            shown.observed = cache.observed;
        }
        shown
    }

    pub(super) fn observe(&self, scenario: &Scenario) -> Observation {
        let kubernetes = self.as_cached();
        let group = |group: &Group| snapshot::Group {
            declared: group.declared.into(),
            replicas: group.replicas.max(group.declared).into(),
            revision: (kubernetes.observed && group.is_applied()).then(|| format!("{:?}", group.applied)),
            refusal: None,
            domain: DOMAIN.into(),
        };
        let present = |id: &Id| self.is_declared(*id) || kubernetes.is_kept(*id) || kubernetes[*id].pod.is_some();
        let members = ALL.filter(present);
        let members = members.map(|id| self.seen(id, &kubernetes[id], scenario)).collect();
        let desired = Desired {
            paused: self.paused,
            supervised: scenario.supervised,
            approved_revision: match self.approved {
                Some(Approval::Revision(template)) => Some(format!("{template:?}")),
                _ => None,
            },
            accepted_downgrade: self.downgrade_accepted.then(|| format!("{}-to-{}", tag(true), tag(false))),
            release: Some(tag(self.data.wanted == Template::Upgraded)),
            fence_writes: scenario.fencing,
            switchover: scenario.switchover,
            moves_main: scenario.moves_main(self),
            settings: BTreeMap::from([(SETTING.into(), "true".into())]),
            ..Desired::default()
        };
        let container = |recorded: Recorded| InstanceContainer {
            instance: member_id(recorded.id).instance(),
            pod_uid: String::new(),
            restarts: recorded.replaced.into(),
        };
        let pod = |id| names::pod(CLUSTER, member_id(id).set, member_id(id).ordinal);
        let groups = [group(&kubernetes.coordinators), group(&kubernetes.data)];
        let mut all = Observation {
            obstructed: self.operator.obstructed,
            rights: Rights { label_pods: scenario.labels != Labels::Forbidden, list_nodes: scenario.lists_nodes },
            history: if self.status.main_seen { History::Used } else { History::New },
            since_yield: self.operator.yielded.then_some(Duration::ZERO),
            claims: vec![("a claim".into(), self.volumes)],
            fenced: self.status.fenced,
            succeeded: self.status.phase == Some(Phase::Succeeded),
            switchover: self
                .status
                .switchover
                .map(|[from, to]| Switchover { from: container(from), to: container(to) }),
            request: self.request.map(|Asked { from, to, expired }| Request {
                order: Order { from: pod(from), to: to.map(pod), ..Order::default() },
                expired,
                ..Request::default()
            }),
            answer: self.status.answer.zip(self.request).map(|(state, asked)| SwitchoverRequest {
                state,
                from: pod(asked.from),
                ..SwitchoverRequest::default()
            }),
            setback: (self.operator.setback != Setback::None).then(|| "it has failed".into()),
            waited_for_eviction: self.operator.patience == Patience::Spent,
            // Among the clients' commits, the operator's own would only add states.
            since_heartbeat: scenario.busy.then_some(Duration::ZERO),
            highest_main: self.status.main_seen.then(|| tag(self.status.upgraded)),
            ..Observation::new(CLUSTER.into(), groups, members, desired)
        };
        let answers = COORDINATORS.filter(present).map(|id| (member_id(id), self.answer(id, scenario.release)));
        all.take_answers(&answers.collect::<Vec<_>>());
        if all.view == View::Established && !all.has_main() {
            all.mainless_for = Some(match self.operator.mainless {
                Mainless::Long => LONG,
                _ if self.operator.overdue => DEMOTION_WAIT + Duration::from_secs(1),
                _ => Duration::ZERO,
            });
        }
        let old = self.status.switchover.map(|[old, _]| old).filter(|old| !old.replaced && self[old.id].answers());
        if all.listed_as("leader").is_some() {
            all.still_main = old.filter(|_| !all.has_main() && scenario.login).map(|old| self.writer() == Some(old.id));
            self.read_replication(&mut all, scenario);
        }
        if self.operator.awaits_fence && all.setting(READ_ONLY) != Some("true") {
            all.fence_unseen_for = Some(Duration::ZERO);
        }
        all
    }

    /// `shown` has the pod as Kubernetes shows it.
    fn seen(&self, id: Id, shown: &Node, scenario: &Scenario) -> Instance {
        let node = &self[id];
        let pod = shown.pod.map(|pod| objects::Pod {
            meta: objects::Meta { created: pod.born.into(), terminating: pod.terminating, ..Default::default() },
            revision: Some(format!("{:?}", pod.template)),
            ready: shown.shows_ready(),
            cause: shown.is_stranded().then(|| "Unschedulable".into()),
            running_since: pod.running.then_some(0),
            marks: Marks {
                eviction: pod.fit.then_some(Eviction::Fit),
                role: match pod.label {
                    Label::None => None,
                    Label::Main => Some("main".into()),
                    Label::Replica => Some("replica".into()),
                },
                ..Marks::default()
            },
            ..Default::default()
        });
        Instance {
            answers: node.answers() && shown.pod.is_some() && !shown.shows_ready() && !shown.terminating(),
            // Each lie is as young as it can be: the last probe was 900 ms ago.
            known_for: match node.heard {
                // The cache hides a restart, so no reading is doubted.
                _ if shown.pod != node.pod => LONG,
                Heard::Formerly => Duration::from_millis(200),
                _ => LONG,
            },
            zero_lag_for: LONG,
            release: shown.template().filter(|_| id < DATA.end).map(|it| tag(it == Template::Upgraded)),
            cordoned: scenario.sees_cordons(self)
                && shown.pod.is_some_and(|pod| matches!(pod.host, Host::Cordoned | Host::Drained)),
            claim_created: Some((node.holds != Holds::Everything).into()),
            ..Instance::new(member_id(id), pod.map(Arc::new), "right".into())
        }
    }

    fn answer(&self, id: Id, release: Release) -> Answer {
        let node = &self[id];
        if !node.answers() {
            return Answer::Silent("it does not answer".into());
        }
        if node.template() == Some(Template::Unlicensed) {
            return Answer::Refused("it requires a licence".into());
        }
        if node.holds == Holds::Everything && ![self.raft.leader, self.raft.deposed].contains(&Some(id)) {
            return Answer::Follows;
        }
        let members = ALL.filter(|&id| self[id].is_member());
        let mut rows: Vec<_> = members.map(|other| self.row(other, id, release)).collect();
        if node.holds == Holds::TooLittle {
            let alone = InstanceRow { bolt_server: String::new(), ..self.row(id, id, release) };
            rows = vec![alone];
        } else if self.raft.promoting && release == Release::Later {
            rows.clear();
        } else if self.raft.promoting {
            rows.iter_mut().for_each(|row| row.health = "unknown".into());
        }
        Answer::of(&member_id(id).instance(), rows)
    }

    /// A row of `SHOW INSTANCES`.
    fn row(&self, id: Id, leader: Id, release: Release) -> InstanceRow {
        let down = self[id].heard == Heard::Down && id != leader;
        let role = match id {
            _ if id == leader => "leader",
            _ if down && release != Release::Later => "unknown",
            _ if id >= DATA.end => "follower",
            _ if self.raft.main == Some(id) => "main",
            _ => "replica",
        };
        let bolt_server = match self[id].entry {
            Entry::Listed => "right",
            Entry::Misaddressed => "wrong",
            Entry::Absent | Entry::Unaddressed => "",
        };
        InstanceRow {
            name: member_id(id).instance(),
            bolt_server: bolt_server.into(),
            health: if down { "down" } else { "up" }.into(),
            role: role.into(),
            last_succ_resp_ms: if down { 6000 } else { 900 },
            management_server: match self.is_kept(id) {
                true => String::new(),
                false => format!("{}.{DOMAIN}:1", names::pod(CLUSTER, member_id(id).set, member_id(id).ordinal)),
            },
            coordinator_server: String::new(),
        }
    }

    fn read_replication(&self, all: &mut Observation, scenario: &Scenario) {
        let mut settings = BTreeMap::from([(SETTING.into(), (!self.raft.misconfigured).to_string())]);
        if scenario.release >= Release::V3_12 {
            settings.insert(READ_ONLY.into(), self.raft.read_only.to_string());
        }
        all.settings = Some(settings);
        all.lag_report = match scenario.release {
            Release::V3_4 => LagReport::Unsupported,
            _ => LagReport::Supported,
        };
        let Some(main) = self.live_main() else { return };
        if all.listed_as("main").is_some() && all.in_motion() {
            all.login = if scenario.login { Login::Accepted } else { Login::Refused };
        }
        if scenario.login && all.departing_main().is_some() {
            all.writes.probe = if self.writes == Writes::Accepted { Probe::Accepted } else { Probe::Refused };
        }
        if all.writes.probe == Probe::Refused {
            all.writes.open = Some(self.transaction.iter().map(|_| "1".into()).collect());
            // A pass within the grace does nothing, so the grace needs no state.
            all.writes.stopped_for = Some(if self.operator.overdue { LONG } else { TRANSACTION_GRACE });
        }
        for seen in &mut all.members {
            let id = id(seen.id);
            let node = &self[id];
            if id >= DATA.end || !node.is_member() {
                continue;
            }
            if all.lag_report == LagReport::Supported {
                seen.behind = Some(node.counted_behind.into());
                seen.commits_rose = node.proof == Proof::Commit && !node.counted_behind;
            }
            if all.login == Login::Accepted && id != main {
                seen.streaming = Some(node.link != Link::Broken);
                seen.stream_broke = node.proof == Proof::StreamBroke;
            }
        }
    }
}
