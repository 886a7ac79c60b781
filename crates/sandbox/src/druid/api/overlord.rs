//! `/druid/indexer/v1/` on the leader, and `/druid/worker/v1/` on a worker.

use http::Response;
use serde_json::{Value, json};

use super::Call;
use crate::druid::config::Config;
use crate::druid::http::{error, reply};
use crate::druid::model::{Clock, Cluster};
use crate::druid::sql::envelope;
use crate::druid::task::{Mode, Supervisor, Task, Work};

pub(super) fn answer(cluster: &mut Cluster, call: &Call, path: &[&str], clock: Clock) -> Response<String> {
    let refuse = |why: anyhow::Error| reply(400, json!({"error": why.to_string()}));
    let absent = |kind: &str, id: &str| reply(404, format!("Cannot find any {kind} with id: [{id}]"));
    let overlord = &mut cluster.overlord;
    let body = match (path, &call.posted) {
        (["task"], Some(spec)) => match Task::parse(spec) {
            Ok(task) if overlord.tasks.iter().any(|known| known.id == task.id) => {
                let message = format!("Task[{}] already exists", task.id);
                return reply(400, envelope("entryAlreadyExists", "USER", "INVALID_INPUT", &message));
            }
            Ok(task) => json!({"task": overlord.tasks.push_mut(task).id}),
            Err(why) => return refuse(why),
        },
        (["task", id, part @ ..], None) => match (overlord.tasks.iter().find(|task| task.id == *id), part) {
            (Some(task), []) => json!({"task": id, "payload": task.payload}),
            (Some(task), ["status"]) => json!({"task": id, "status": task.status()}),
            _ => return absent("task", id),
        },
        (["task", id, "shutdown"], Some(_)) => match overlord.tasks.iter_mut().find(|task| task.id == *id) {
            Some(task) => {
                task.outcome.get_or_insert(false);
                json!({"task": id})
            }
            None => return absent("task", id),
        },
        (["tasks"], None) => {
            let datasource = call.parameter("datasource");
            let asked = |task: &&Task| datasource.as_ref().is_none_or(|name| *name == task.datasource);
            overlord.tasks.iter().filter(asked).map(Task::status).collect()
        }
        (["supervisor"], None) => overlord
            .supervisors
            .iter()
            .filter(|(_, it)| it.mode != Mode::Terminated)
            .map(|(id, _)| id.clone())
            .collect(),
        (["supervisor"], Some(spec)) => match Supervisor::parse(spec, clock.now) {
            Ok((id, new))
                if call.server.major() >= 37 && overlord.supervisor(&id).is_some_and(|it| it.topic != new.topic) =>
            {
                return refuse(anyhow::anyhow!("Update of the input source stream is not supported"));
            }
            Ok((id, supervisor)) => {
                // Even an equal spec makes the tasks publish and end.
                let hand_off = overlord.supervisor(&id).is_some_and(|former| former.mode == Mode::Running);
                let offset = overlord.supervisors.get(&id).map_or(0, |former| former.offset);
                overlord.supervisors.insert(id.clone(), Supervisor { offset, hand_off, ..supervisor });
                json!({"id": id})
            }
            Err(why) => return refuse(why),
        },
        (["supervisor", id, verb @ ("suspend" | "resume" | "terminate" | "shutdown")], Some(_)) => {
            let Some(supervisor) = overlord.supervisor(id) else { return absent("supervisor", id) };
            let mode = match *verb {
                "suspend" => Mode::Suspended,
                "resume" => Mode::Running,
                _ => Mode::Terminated,
            };
            if std::mem::replace(&mut supervisor.mode, mode) == mode {
                return refuse(anyhow::anyhow!("[{id}] is already so"));
            }
            (supervisor.next_run, supervisor.spec["suspended"]) = (clock.now, json!(mode == Mode::Suspended));
            if mode == Mode::Terminated { json!({"id": id}) } else { supervisor.spec.clone() }
        }
        (["supervisor", id], None) => match overlord.supervisor(id) {
            Some(supervisor) => supervisor.spec.clone(),
            None => return absent("supervisor", id),
        },
        (["supervisor", id, "status"], None) => {
            let Some(supervisor) = overlord.supervisor(id) else { return absent("supervisor", id) };
            let suspended = supervisor.mode == Mode::Suspended;
            let running = || overlord.tasks.iter().filter(|task| task.datasource == *id && task.outcome.is_none());
            let report = |task: &Task| {
                let began = task.peon().filter(|run| run.working_from <= clock.now);
                let age = began.map(|run| clock.now - run.working_from);
                json!({"id": task.id, "startTime": age.map(|age| format!("{:.3}", jiff::Timestamp::now() - age))})
            };
            let active: Value =
                running().filter(|task| matches!(task.work, Work::Reading { .. })).map(report).collect();
            let publishing: Value =
                running().filter(|task| matches!(task.work, Work::HandingOff { .. })).map(report).collect();
            let state = if suspended { "SUSPENDED" } else { "RUNNING" };
            json!({"id": id, "payload": {
                "activeTasks": active, "publishingTasks": publishing,
                "state": state, "detailedState": state, "healthy": true, "suspended": suspended,
            }})
        }
        (["supervisor", id, "taskGroups", "handoff"], Some(request)) if call.server.major() >= 31 => {
            let Some(groups) = request["taskGroupIds"].as_array().filter(|groups| !groups.is_empty()) else {
                return refuse(anyhow::anyhow!("taskGroupIds is empty"));
            };
            let Some(supervisor) = overlord.supervisor(id) else {
                return absent("supervisor", id);
            };
            supervisor.hand_off |= groups.contains(&0.into());
            // It is only queued, though release 33 does not say so.
            return reply(if call.server.major() > 33 { 202 } else { 200 }, "");
        }
        (["workers"], None) => cluster.workers().map(|worker| describe(cluster, worker)).collect(),
        (["worker", name, action], Some(_)) => {
            let found = cluster.workers().find(|worker| worker.server() == *name).cloned();
            return found.map_or_else(|| error(500), |found| worker(cluster, &found, action, true));
        }
        _ => return error(404),
    };
    reply(200, body)
}

/// A disabled worker is one whose version is empty.
fn describe(cluster: &Cluster, worker: &Config) -> Value {
    let (tasks, version) =
        (cluster.overlord.tasks_on(worker), if cluster.overlord.is_enabled(worker) { "0" } else { "" });
    let worker = json!({"host": worker.server(), "capacity": worker.capacity, "version": version});
    json!({"worker": worker, "currCapacityUsed": tasks.len(), "runningTasks": tasks})
}

pub(super) fn worker(cluster: &mut Cluster, worker: &Config, action: &str, is_post: bool) -> Response<String> {
    let overlord = &mut cluster.overlord;
    let state: Value = match (action, is_post) {
        ("tasks", false) => return reply(200, json!(overlord.tasks_on(worker))),
        ("enabled", false) => overlord.is_enabled(worker).into(),
        ("disable", true) => {
            overlord.disabled.insert(worker.worker_state.clone());
            "disabled".into()
        }
        ("enable", true) => {
            overlord.disabled.remove(&worker.worker_state);
            "enabled".into()
        }
        _ => return error(404),
    };
    reply(200, json!({worker.server(): state}))
}
