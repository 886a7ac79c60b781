//! The leading overlord, its supervisors, and the peons on its workers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;

use super::config::Config;
use super::model::{Clock, Cluster, Topics};
use super::segments::Totals;
use super::task::{Mode, Run, Supervisor, Task, Work, by_day};

const PEON_START: Duration = Duration::from_secs(8);

#[derive(Default)]
pub(super) struct Overlord {
    pub tasks: Vec<Task>,
    pub supervisors: BTreeMap<String, Supervisor>,
    /// The `worker_state` of each disabled worker.
    pub disabled: BTreeSet<String>,
    /// The last leader, and when it starts to assign tasks.
    term: Option<(Arc<Config>, Instant)>,
}

impl Overlord {
    pub fn is_enabled(&self, worker: &Config) -> bool {
        !self.disabled.contains(&worker.worker_state)
    }

    pub fn supervisor(&mut self, id: &str) -> Option<&mut Supervisor> {
        self.supervisors.get_mut(id).filter(|supervisor| supervisor.mode != Mode::Terminated)
    }

    pub fn tasks_on(&self, worker: &Config) -> Vec<&str> {
        let here = |task: &&Task| task.peon().is_some_and(|run| run.worker.process == worker.process);
        self.tasks.iter().filter(here).map(|task| task.id.as_str()).collect()
    }
}

fn events<'a>(topics: &'a Topics, topic: &str) -> &'a [i64] {
    topics.get(topic).map_or(&[], Vec::as_slice)
}

impl Cluster {
    pub fn workers(&self) -> impl Iterator<Item = &Arc<Config>> {
        self.servers.reached().filter(|it| it.is_alive() && it.config.is_worker()).map(|worker| &worker.config)
    }

    /// What streaming tasks serve of a datasource. It is gone with their peons, until successors have read it again.
    pub fn realtime(&self, datasource: &str, topics: &Topics, clock: Clock) -> Vec<Totals> {
        let serving = |task: &&Task| {
            task.datasource == datasource && task.peon().is_some_and(|run| run.working_from <= clock.now)
        };
        let read = |task: &Task| match &task.work {
            Work::Reading { topic, from } => Some((*from, events(topics, topic).get(*from..)?)),
            Work::HandingOff { topic, from, to, segment }
                if self.replicas_in_view(*segment, clock).next().is_none() =>
            {
                Some((*from, events(topics, topic).get(*from..*to)?))
            }
            _ => None,
        };
        let by_offset: BTreeMap<_, _> = self.overlord.tasks.iter().filter(serving).filter_map(read).collect();
        by_offset.into_values().filter(|values| !values.is_empty()).map(Totals::of).collect()
    }

    pub fn tick_overlord(&mut self, topics: &Topics, clock: Clock) {
        for run in self.overlord.tasks.iter_mut().filter_map(|task| task.run.as_mut()) {
            if run.orphaned.is_none() && !self.servers.is_announced(&run.worker) {
                run.orphaned = Some(clock.now);
            }
        }
        // Peons go on without an overlord, but can publish and report nothing.
        let Some(leader) = self.servers.live_leader("overlord").cloned() else { return };
        if let Some((former, _)) = self.overlord.term.take_if(|(known, _)| !Arc::ptr_eq(known, &leader))
            && !former.keeps_tasks
        {
            self.overlord.tasks.clear();
        }
        let (_, assigns_from) =
            *self.overlord.term.get_or_insert_with(|| (leader.clone(), clock.after(leader.queue_start_delay)));
        self.supervise(topics, clock);
        let mut tasks = std::mem::take(&mut self.overlord.tasks);
        for task in tasks.iter_mut().filter(|task| task.outcome.is_none()) {
            task.outcome = self.advance(task, &leader, clock);
        }
        self.overlord.tasks = tasks;
        if assigns_from <= clock.now {
            self.assign(clock);
        }
    }

    /// Whether the task succeeded, if it has ended.
    fn advance(&mut self, task: &mut Task, leader: &Config, clock: Clock) -> Option<bool> {
        let run = task.run.as_ref()?;
        if let Some(since) = run.orphaned {
            // Until the worker is back under its name, the overlord hopes that the task is too.
            let returned = self.workers().any(|worker| worker.server() == run.worker.server());
            return (returned || clock.has_passed(leader.task_cleanup_timeout, since)).then_some(false);
        }
        match task.work {
            _ if clock.now < run.working_from => None,
            Work::Noop(duration) => clock.has_passed(duration, run.working_from).then_some(true),
            Work::HandingOff { segment, .. } => self.replicas_in_view(segment, clock).next().map(|_| true),
            _ => {
                let days = task.input()?.and_then(|lines| by_day(&lines));
                days.iter().flatten().for_each(|values| _ = self.segments.publish(&task.datasource, values));
                Some(days.is_ok())
            }
        }
    }

    /// Each task goes to the enabled worker with the most free slots.
    fn assign(&mut self, clock: Clock) {
        while let Some(waiting) =
            self.overlord.tasks.iter().position(|task| task.run.is_none() && task.outcome.is_none())
        {
            let free = |worker: &Config| worker.capacity.saturating_sub(self.overlord.tasks_on(worker).len());
            let workers = self.workers().filter(|worker| self.overlord.is_enabled(worker) && free(worker) > 0);
            let Some(worker) = workers.max_by_key(|worker| free(worker)).cloned() else { return };
            self.overlord.tasks[waiting].run =
                Some(Run { worker, working_from: clock.after(PEON_START), orphaned: None });
        }
    }

    fn supervise(&mut self, topics: &Topics, clock: Clock) {
        let Overlord { supervisors, tasks, .. } = &mut self.overlord;
        for (id, supervisor) in supervisors.iter_mut().filter(|(_, supervisor)| supervisor.next_run <= clock.now) {
            supervisor.next_run = clock.after(supervisor.period);
            let reads = |task: &Task| {
                task.datasource == *id && task.outcome.is_none() && matches!(task.work, Work::Reading { .. })
            };
            let began = |task: &Task| task.peon().map(|run| run.working_from).filter(|time| *time <= clock.now);
            let first_began = tasks.iter().filter(|task| reads(task)).filter_map(began).min();
            let stops = supervisor.mode != Mode::Running && tasks.iter().any(reads);
            if stops
                || first_began
                    .is_some_and(|time| supervisor.hand_off || clock.has_passed(supervisor.task_duration, time))
            {
                let (topic, from) = (supervisor.topic.clone(), supervisor.offset);
                let read = events(topics, &topic).get(from..).filter(|_| first_began.is_some()).unwrap_or_default();
                let segment = (!read.is_empty()).then(|| self.segments.publish(id, read));
                (supervisor.offset, supervisor.hand_off) = (from + read.len(), false);
                for task in tasks.iter_mut().filter(|task| reads(task)) {
                    match segment.filter(|_| began(task).is_some()) {
                        Some(segment) => {
                            task.work = Work::HandingOff { topic: topic.clone(), from, to: supervisor.offset, segment }
                        }
                        None => task.outcome = Some(began(task).is_some()),
                    }
                }
            }
            let replicas = if supervisor.mode == Mode::Running { supervisor.replicas } else { 0 };
            for _ in tasks.iter().filter(|task| reads(task)).count()..replicas {
                let name = format!("index_kafka_{id}_{:08x}", fastrand::u32(..));
                let payload =
                    json!({"type": "index_kafka", "id": name, "dataSource": id, "ioConfig": {"taskGroupId": 0}});
                tasks.push(Task::new(
                    name,
                    id,
                    payload,
                    Work::Reading { topic: supervisor.topic.clone(), from: supervisor.offset },
                ));
            }
        }
    }
}
