//! Druid's calls for tasks, supervisors, rules and compaction.

use std::time::Duration;

use http::Method;
use serde_json::{Value, json};

use crate::{
    druid::{
        Druid,
        api::{Auth, SecretRef, given},
        io::{Failure, Leaders, Role, path_segment},
    },
    ingestion::{
        DruidIngestion,
        api::{Kind, Place},
        json::may_hold_secret,
        memory::Ending,
        snapshot::{Answer, Obstacle, Setting, State, Work},
        wanted::{STAMP, is_name},
    },
    objects::Children,
    pass::takeover::Standing,
    rules::journal,
    runtime::{Pass, Shallow, within},
    text::clip,
};

const OVERLORD: &str = "/druid/indexer/v1";
const RULES: &str = "/druid/coordinator/v1/rules";
const COMPACTION: &str = "/druid/coordinator/v1/config/compaction";
/// Druid holds a call for up to 80 seconds while a supervisor stops. It is below the least `lands_within`.
const CHANGE_DEADLINE: Duration = Duration::from_secs(85);
const REFUSAL_BYTES: usize = 400;

/// One Druid, for one pass.
pub(super) struct Cluster {
    leaders: Result<Leaders, Obstacle>,
    pub is_going: bool,
}

impl From<Failure> for Obstacle {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(why) => Self::LoginRefused(why),
            Failure::NotServed(why) | Failure::Unavailable(why) => Self::Unavailable(why),
        }
    }
}

impl Cluster {
    pub(super) async fn open(pass: &Pass<'_>, resource: &DruidIngestion, name: &str) -> Self {
        let mut is_going = false;
        let open = async {
            let missing = || Obstacle::NoCluster(clip(name, 63).into());
            let (api, name) = (pass.api::<Shallow<Druid>>(), Some(name).filter(|it| is_name(it)).ok_or_else(missing)?);
            let read = within(format!("read the Druid {name}"), api.get_opt(name)).await;
            let druid = read.map_err(|error| Obstacle::Unavailable(error.to_string()))?.ok_or_else(missing)?.0;
            is_going = druid.metadata.deletion_timestamp.is_some();
            // The Go operator would submit the next edit too.
            let (status, now) = (druid.status.as_ref().map(|status| &status.shared), jiff::Timestamp::now());
            let standing = journal::suppose(|| Standing::of(&druid.metadata, status, &Children::default(), now));
            if standing.restrains() && resource.metadata.deletion_timestamp.is_none() {
                return Err(Obstacle::Unavailable(format!("the Go operator may still manage the Druid {name}")));
            }
            Ok(Leaders::open(pass, &druid, login(resource)?.as_ref()).await?)
        };
        Self { leaders: open.await, is_going }
    }

    async fn get(&mut self, role: Role, path: &str) -> Answer<Value> {
        Ok(self.leaders.as_mut().map_err(|obstacle| obstacle.clone())?.get(role, path).await?)
    }

    /// A question that the others depend on. If it gets no answer, neither do they.
    async fn must_get(&mut self, path: &str) -> Option<Value> {
        self.get(Role::Overlord, path).await.map_err(|obstacle| self.leaders = Err(obstacle)).ok()?
    }

    pub(super) async fn major_release(&mut self) -> Option<u32> {
        self.must_get("/status").await?["version"].as_str()?.split('.').next()?.parse().ok()
    }

    pub(super) async fn has_no_tasks(&mut self, data_source: &str) -> bool {
        let path = format!("{OVERLORD}/tasks?max=1&datasource={}", path_segment(data_source));
        self.must_get(&path).await == Some(json!([]))
    }

    pub(super) async fn work(&mut self, place: &Place) -> Answer<Work> {
        if place.id.is_empty() {
            return Ok(None);
        }
        let mut stamp = None;
        // The spec comes first, so that the state is never that of the supervisor before it.
        if place.kind == Kind::Supervisor {
            let Some(spec) = self.get(Role::Overlord, &path(place)).await? else { return Ok(None) };
            stamp = spec["context"][STAMP].as_str().map(String::from);
        }
        let Some(report) = self.get(Role::Overlord, &format!("{}/status", path(place))).await? else { return Ok(None) };
        let read =
            if place.kind == Kind::Task { task_state(&report["status"]) } else { supervisor_state(&report["payload"]) };
        let (state, detail) =
            read.ok_or_else(|| Obstacle::Unavailable(format!("the status of the {place} has no state")))?;
        let is_word = detail.len() <= 64 && detail.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
        Ok(Some(Work { state, detail: if is_word { detail } else { "in an unknown state" }.into(), stamp }))
    }

    pub(super) async fn setting(&mut self, setting: Setting, data_source: &str) -> Answer<Value> {
        let held = self.get(Role::Coordinator, &setting_path(setting, data_source)).await?;
        Ok(held.filter(|held| *held != json!([])))
    }

    /// The statuses in `already` say that there was nothing to change.
    async fn change(
        &mut self,
        role: Role,
        method: Method,
        path: &str,
        body: Option<&Value>,
        already: &[u16],
    ) -> Ending {
        let leaders = match &mut self.leaders {
            Ok(leaders) => leaders,
            Err(obstacle) => return Ending::NotTaken(obstacle.to_string()),
        };
        if let Err(failure) = leaders.find(role).await {
            return Ending::NotTaken(failure.to_string());
        }
        match leaders.send(role, method, path, body, CHANGE_DEADLINE).await {
            Err(failure) => Ending::Unanswered(failure.to_string()),
            Ok(reply) if reply.failure.is_none() || already.contains(&reply.status) => {
                Ending::Done(serde_json::from_str(&reply.text).ok())
            }
            Ok(reply) => {
                let why = reply.failure.map(|failure| failure.to_string()).unwrap_or_default();
                match reply.status {
                    400 => Ending::Refused(refusal(&reply.text, body)),
                    300..=499 | 503 => Ending::NotTaken(why),
                    _ => Ending::Unanswered(why),
                }
            }
        }
    }

    pub(super) async fn submit(&mut self, place: &Place, body: &Value) -> Ending {
        let path = format!("{OVERLORD}/{}", place.kind.as_str());
        match self.change(Role::Overlord, Method::POST, &path, Some(body), &[]).await {
            // An id that an earlier try has used is refused like a bad payload.
            Ending::Refused(why) if place.kind == Kind::Task => match self.work(place).await {
                Ok(Some(_)) => Ending::Done(None),
                Ok(None) => Ending::Refused(why),
                Err(obstacle) => Ending::NotTaken(obstacle.to_string()),
            },
            // The operator would never find it, and would submit it again and again.
            Ending::Done(Some(reply)) if reply["id"].as_str().is_some_and(|id| id != place.id) => {
                Ending::Refused("it has started the supervisor under another id; remove the payload's id".into())
            }
            ending => ending,
        }
    }

    pub(super) async fn stop(&mut self, place: &Place) -> Ending {
        let verb = if place.kind == Kind::Task { "shutdown" } else { "terminate" };
        self.change(Role::Overlord, Method::POST, &format!("{}/{verb}", path(place)), None, &[404]).await
    }

    /// `verb` is `suspend` or `resume`.
    pub(super) async fn switch(&mut self, place: &Place, verb: &str) -> Ending {
        self.change(Role::Overlord, Method::POST, &format!("{}/{verb}", path(place)), None, &[400]).await
    }

    pub(super) async fn post(&mut self, setting: Setting, data_source: &str, value: &Value) -> Ending {
        let path = if setting == Setting::Rules { setting_path(setting, data_source) } else { COMPACTION.into() };
        match self.change(Role::Coordinator, Method::POST, &path, Some(value), &[]).await {
            Ending::Done(_) => Ending::Done(self.setting(setting, data_source).await.ok().flatten()),
            ending => ending,
        }
    }

    pub(super) async fn remove(&mut self, setting: Setting, data_source: &str) -> Ending {
        let path = setting_path(setting, data_source);
        match setting {
            Setting::Rules => self.change(Role::Coordinator, Method::POST, &path, Some(&json!([])), &[]).await,
            Setting::Compaction => self.change(Role::Coordinator, Method::DELETE, &path, None, &[404]).await,
        }
    }
}

fn path(place: &Place) -> String {
    format!("{OVERLORD}/{}/{}", place.kind.as_str(), path_segment(&place.id))
}

fn setting_path(setting: Setting, data_source: &str) -> String {
    format!("{}/{}", if setting == Setting::Rules { RULES } else { COMPACTION }, path_segment(data_source))
}

fn login(resource: &DruidIngestion) -> Result<Option<Auth>, Obstacle> {
    let Some(auth) = resource.spec.auth.clone() else { return Ok(None) };
    match given(&auth.secret_ref.name).map(String::from) {
        None if auth.type_.is_empty() => Ok(None),
        None => Err(Obstacle::LoginRefused("spec.auth.secretRef.name: name the Secret, or remove spec.auth".into())),
        Some(name) => Ok(Some(Auth {
            type_: auth.type_,
            secret_ref: SecretRef { name, namespace: auth.secret_ref.namespace },
            username_key: auth.username_key,
            password_key: auth.password_key,
        })),
    }
}

/// Druid calls a task `RUNNING` while it waits for a worker. Its runner's word is the better one.
fn task_state(status: &Value) -> Option<(State, &str)> {
    Some(match status["statusCode"].as_str().or(status["status"].as_str())? {
        "SUCCESS" => (State::Succeeded, "SUCCESS"),
        "FAILED" => (State::Failed, "FAILED"),
        code => (State::Starting, status["runnerStatusCode"].as_str().filter(|it| *it != "NONE").unwrap_or(code)),
    })
}

/// Its `state` is `RUNNING` already while it tries to reach its stream for the first time.
fn supervisor_state(report: &Value) -> Option<(State, &str)> {
    let detail = report["detailedState"].as_str().or(report["state"].as_str())?;
    let reads =
        report["activeTasks"].as_array().is_some_and(|tasks| tasks.iter().any(|it| it["startTime"].is_string()));
    let state = match detail {
        _ if report["suspended"] == true => State::Suspended,
        _ if report["healthy"] == false => State::Failed,
        "IDLE" => State::Reading,
        "RUNNING" if reads => State::Reading,
        "RUNNING" => State::Taskless,
        _ => State::Starting,
    };
    Some((state, detail))
}

/// The first line of Druid's error. It may quote the request, so it is left out if that may hold a password.
fn refusal(reply: &str, request: Option<&Value>) -> String {
    if request.is_some_and(may_hold_secret) {
        return "its reason is not shown, since the payload may hold a password".into();
    }
    let parsed: Value = serde_json::from_str(reply).unwrap_or_default();
    let text = parsed["errorMessage"].as_str().or(parsed["error"].as_str()).unwrap_or(reply);
    match text.lines().next().and_then(|line| line.split(" at [Source").next()).map(str::trim) {
        Some(line) if !line.is_empty() && !line.starts_with('<') => clip(line, REFUSAL_BYTES).into(),
        _ => "status 400".into(),
    }
}
