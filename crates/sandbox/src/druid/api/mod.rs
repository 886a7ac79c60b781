//! The endpoints behind the login, and which process answers them.

mod coordinator;
mod overlord;
mod settings;

use http::header::LOCATION;
use http::{HeaderValue, Response};
use serde_json::{Value, json};

use super::config::Config;
use super::http::{error, reply};
use super::model::Cluster;
use super::sql::{self, Catalog};
use super::{dynamic, servers};
use crate::world::State;
use crate::{Happening, Statement};

pub(super) const COMPACTION: &str = "/druid/coordinator/v1/config/compaction";

pub(super) struct Call<'a> {
    pub server: &'a Config,
    pub method: &'a str,
    pub path: &'a str,
    pub query: &'a str,
    /// The names in the query string.
    pub parameters: Vec<&'a str>,
    /// `None` for a GET.
    pub posted: Option<Value>,
    pub user: String,
}

fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into()
}

impl Call<'_> {
    fn parameter(&self, name: &str) -> Option<String> {
        self.query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')).map(decoded)
    }

    pub fn answer(&self, state: &mut State) -> Response<String> {
        let server = self.server;
        let announced = state.druid.cluster(server).servers.is_announced(server);
        let parts: Vec<_> = self.path.split('/').skip(1).map(decoded).collect();
        match (parts.iter().map(String::as_str).collect::<Vec<_>>().as_slice(), &self.posted) {
            (["status"], None) => {
                let (version, _) =
                    servers::false_build(&state.faults, &server.pod).unwrap_or_else(|| servers::build(&server.tag));
                let memory = json!({"maxMemory": 1 << 29, "totalMemory": 1 << 29, "freeMemory": 1 << 28, "usedMemory": 1 << 28, "directMemory": 1 << 29});
                reply(200, json!({"version": version, "modules": [], "memory": memory}))
            }
            (["status", "selfDiscovered"], None) => reply(if announced { 200 } else { 503 }, ""),
            (["druid", "historical", "v1", "loadstatus"], None) if server.is("historical") => {
                reply(200, json!({"cacheInitialized": announced}))
            }
            (["druid", "broker", "v1", "loadstatus"], None) if server.is("broker") => {
                reply(200, json!({"inventoryInitialized": announced}))
            }
            (["druid", "v2", "sql"], Some(request)) if server.is("broker") || server.is("router") => {
                self.query(state, request)
            }
            (["druid", "worker", "v1", action], posted) if server.is_worker() => {
                self.record(state);
                overlord::worker(state.druid.cluster(server), server, action, posted.is_some())
            }
            (["druid", "coordinator", "v1", rest @ ..], _) => self.at_leader(state, "coordinator", rest),
            (["druid", "indexer", "v1", rest @ ..], _) => self.at_leader(state, "overlord", rest),
            _ => error(404),
        }
    }

    fn query(&self, state: &mut State, request: &Value) -> Response<String> {
        let clock = state.druid_clock();
        let (cluster, topics) = state.druid.with_topics(self.server);
        let broker =
            if self.server.is("broker") { Some(self.server) } else { cluster.servers.broker().map(|it| &**it) };
        let Some(broker) = broker else {
            return error(503);
        };
        let mut response =
            match sql::answer(&Catalog { broker, cluster, topics, faults: &state.faults, clock }, request) {
                Ok(rows) => reply(200, rows),
                Err((status, refusal)) => reply(status, refusal),
            };
        response.headers_mut().insert("X-Druid-SQL-Query-Id", fastrand::u64(..).into());
        response
    }

    /// The leader of `role` answers, its peers redirect to it, and a router may forward.
    fn at_leader(&self, state: &mut State, role: &str, rest: &[&str]) -> Response<String> {
        let (server, servers) = (self.server, &state.druid.cluster(self.server).servers);
        if !(server.is(role) || server.is("router") && server.proxies_management) {
            return error(404);
        }
        let Some(leader) = servers.leader(role).filter(|leader| leader.is_alive() || server.is(role)) else {
            return error(503);
        };
        let url =
            format!("{}://{}", if leader.config.tls.is_some() { "https" } else { "http" }, leader.config.server());
        match rest {
            ["leader"] => return reply(200, url),
            ["isLeader"] => return reply(200, json!({"leader": true})),
            _ if server.is(role) && !servers.leads(server, role) => {
                let mut redirect = reply(307, "");
                redirect.headers_mut().extend(HeaderValue::try_from(url + self.path).map(|url| (LOCATION, url)));
                return redirect;
            }
            _ => self.record(state),
        }
        state.druid.cluster(server).is_watched |= matches!(rest, ["servers" | "workers", ..]);
        state.with_druid(server, |cluster, clock| match self.path {
            dynamic::COORDINATOR | dynamic::WORKER => self.dynamic_config(cluster),
            _ if role == "coordinator" => coordinator::answer(cluster, self, rest, clock),
            _ => overlord::answer(cluster, self, rest, clock),
        })
    }

    fn record(&self, state: &mut State) {
        if let Some(posted) = &self.posted {
            let (pod, user, text) =
                (self.server.pod.clone(), self.user.clone(), format!("{} {} {posted}", self.method, self.path));
            state.history.record(Happening::Statement(Statement { pod, user, text, error: None }));
        }
    }

    fn dynamic_config(&self, cluster: &mut Cluster) -> Response<String> {
        let (path, stored) = match (self.path == dynamic::WORKER, &self.posted, cluster.configs.get(self.path)) {
            // The overlord has no configuration until one is posted.
            (true, None, held) => return reply(200, held.map(Value::to_string).unwrap_or_default()),
            (false, None, held) => return reply(200, held.cloned().unwrap_or_else(dynamic::defaults)),
            (true, Some(posted), _) => (dynamic::WORKER, Ok(dynamic::replace(posted))),
            (false, Some(posted), held) => {
                (dynamic::COORDINATOR, dynamic::merge(held.cloned().unwrap_or_else(dynamic::defaults), posted))
            }
        };
        match stored {
            Ok(stored) => cluster.configs.insert(path, stored),
            Err(refusal) => return reply(400, refusal),
        };
        reply(200, "")
    }
}
