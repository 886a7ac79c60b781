//! One Druid process's HTTP server: its faults, its logins and the endpoints that need none.

use std::convert::Infallible;
use std::sync::Arc;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use futures::stream;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::request::Parts;
use http::{HeaderValue, Request, Response, StatusCode};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, Limited, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};

use super::api::{COMPACTION, Call};
use super::config::Config;
use super::model::Cluster;
use super::sql;
use crate::Reply;
use crate::faults::Trouble;
use crate::network::Socket;
use crate::world::{Space, State};

type Body = BoxBody<Bytes, Infallible>;

#[derive(Clone)]
pub(super) struct Server {
    pub space: Arc<Space>,
    pub config: Arc<Config>,
}

pub(super) fn reply(status: u16, body: impl ToString) -> Response<String> {
    let mut response = Response::new(body.to_string());
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let kind = if response.body().starts_with('<') { "text/html" } else { "application/json" };
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}

pub(super) fn error(status: u16) -> Response<String> {
    reply(status, sql::error_body(status))
}

fn whole(response: Response<String>) -> Response<Body> {
    response.map(|text| Full::from(text).boxed())
}

/// `start`, and then `piece` for as long as the client reads.
fn endless(start: &'static str, piece: &str) -> Response<Body> {
    let pieces = std::iter::once(Bytes::from(start)).chain(std::iter::repeat(Bytes::from(piece.repeat(1024))));
    reply(200, "").map(|_| StreamBody::new(stream::iter(pieces.map(|bytes| Ok(Frame::data(bytes))))).boxed())
}

impl Server {
    pub async fn serve(self, socket: Box<dyn Socket>) -> Result<()> {
        let service = service_fn(move |request| self.clone().handle(request));
        Ok(http1::Builder::new().serve_connection(TokioIo::new(socket), service).await?)
    }

    async fn handle(self, request: Request<Incoming>) -> Result<Response<Body>, Infallible> {
        let (head, body) = request.into_parts();
        let pod = &self.config.pod;
        self.space.until(|state| !state.faults.has(pod, &Trouble::Frozen)).await;
        if let Some(response) = self.space.with(|state| self.health(state.druid.cluster(&self.config), head.uri.path()))
        {
            return Ok(whole(response));
        }
        let Ok(body) = Limited::new(body, 1 << 20).collect().await.map(|body| body.to_bytes()) else {
            return Ok(whole(error(413)));
        };
        self.space.until(|state| state.faults.reply(pod) != Some(Reply::Hang)).await;
        Ok(self.space.with(|state| {
            state.calls += 1;
            // A router passes on whatever its broker does to a query.
            let forwards = self.config.is("router") && head.uri.path().starts_with("/druid/v2");
            let broker = state.druid.cluster(&self.config).servers.broker().filter(|_| forwards).cloned();
            match state.faults.reply(pod).or_else(|| state.faults.reply(&broker?.pod)) {
                None => whole(self.api(state, &head, &body)),
                Some(Reply::Hang) => whole(error(504)),
                Some(Reply::Status(status)) => whole(error(status)),
                Some(Reply::Garble) => whole(reply(200, "\u{1}\u{fffd}]}not json")),
                Some(Reply::Endless) => endless("[", r#"{"server":"endless.invalid:1"},"#),
                Some(Reply::Bottomless) => endless(r#"[{"server":""#, "bottomless"),
                Some(Reply::Cut) => {
                    whole(self.api(state, &head, &body).map(|text| text.chars().take(text.len() / 2).collect()))
                }
            }
        }))
    }

    /// The endpoints that need no credentials.
    fn health(&self, cluster: &Cluster, path: &str) -> Option<Response<String>> {
        let config = &self.config;
        let ready = || reply(if cluster.servers.is_announced(config) { 200 } else { 503 }, "");
        let leads = |role| {
            let leader = cluster.servers.leads(config, role);
            reply(if leader { 200 } else { 404 }, json!({"leader": leader}))
        };
        Some(match path {
            "/status/health" => reply(200, true),
            "/status/ready" if config.major() >= 37 => ready(),
            "/druid/historical/v1/readiness" if config.is("historical") => ready(),
            "/druid/broker/v1/readiness" if config.is("broker") => ready(),
            "/druid/coordinator/v1/isLeader" if config.is("coordinator") => leads("coordinator"),
            "/druid/indexer/v1/isLeader" if config.is("overlord") => leads("overlord"),
            _ => return None,
        })
    }

    fn api(&self, state: &mut State, head: &Parts, body: &[u8]) -> Response<String> {
        let config = &self.config;
        let (user, password) = credentials(head).unwrap_or_default();
        if config
            .logins
            .as_ref()
            .is_some_and(|logins| !logins.iter().any(|login| login.0 == user && login.1 == password))
        {
            return error(401);
        }
        let is_json =
            head.headers.get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
        let posted = match (head.method.as_str(), serde_json::from_slice::<Value>(body)) {
            ("GET", _) => None,
            ("DELETE", _) if head.uri.path().starts_with(COMPACTION) => Some(Value::Null),
            ("POST", _) if body.is_empty() => Some(Value::Null),
            ("POST", _) if !is_json => return error(415),
            ("POST", Ok(posted)) => Some(posted),
            ("POST", Err(_)) => return error(400),
            _ => return error(405),
        };
        let query = head.uri.query().unwrap_or_default();
        let parameters = query.split('&').filter_map(|pair| pair.split('=').next());
        let path = head.uri.path().trim_end_matches('/');
        Call {
            server: config,
            method: head.method.as_str(),
            path,
            query,
            parameters: parameters.collect(),
            posted,
            user,
        }
        .answer(state)
    }
}

fn credentials(head: &Parts) -> Option<(String, String)> {
    let encoded = head.headers.get(AUTHORIZATION)?.to_str().ok()?.strip_prefix("Basic ")?;
    let decoded = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    decoded.split_once(':').map(|(user, password)| (user.to_owned(), password.to_owned()))
}
