//! Druid's HTTP API. Every call goes to one pod's address, has a deadline and a size limit, and
//! follows no redirect. No reply's text gets into a `Failure`, since it could echo the login.

#[cfg(test)]
mod tests;

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use bytes::Bytes;
use http::{Method, Request, header};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper_util::rt::TokioIo;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};
use rustls::{ClientConfig, pki_types::ServerName};
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use tokio_rustls::{TlsConnector, client::TlsStream};

const DEADLINE: Duration = Duration::from_secs(5);
/// Room for about ten thousand rows, peons included.
const LIST_BYTES: usize = 4 << 20;
/// An empty row takes three bytes to send and forty times that to keep.
const MAX_ROWS: usize = 20_000;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
const REPLY_BYTES: usize = 256 << 10;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// The login was refused, or its Secret is unusable.
    #[error("{0}")]
    Refused(String),
    /// This process does not have the endpoint, or is not the leader.
    #[error("{0}")]
    NotServed(String),
    #[error("{0}")]
    Unavailable(String),
}

pub(super) struct Server {
    pub pod: String,
    pub address: SocketAddr,
    /// Its certificate has to carry one of these.
    pub names: Vec<String>,
}

/// The answer to a change.
pub(crate) struct Reply {
    pub status: u16,
    /// Empty if it echoes the login.
    pub text: String,
    pub failure: Option<Failure>,
}

/// A row of `sys.servers`.
#[derive(Debug, Deserialize)]
pub(super) struct Row {
    pub host: Option<String>,
    pub server_type: Option<String>,
    pub start_time: Option<String>,
    /// The outer `None` means that the broker has no such column.
    #[serde(default, deserialize_with = "present")]
    pub version: Option<Option<String>>,
    pub build_revision: Option<String>,
}

fn present<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(value).map(Some)
}

/// It has no `Debug`, so that the login cannot be printed.
#[derive(Default)]
pub(super) struct Client {
    authorization: Option<String>,
    password: String,
    pub trust: Option<Arc<ClientConfig>>,
    /// Which of a server's names the last certificate carried. The next is likely to be alike.
    last_name: AtomicUsize,
}

impl Client {
    pub(super) fn log_in(&mut self, user: &[u8], password: &[u8]) {
        self.authorization = Some(format!("Basic {}", STANDARD.encode([user, b":", password].concat())));
        self.password = String::from_utf8_lossy(password).into();
    }

    /// Asks for every column: which ones exist depends on the release, and the error for an unknown
    /// one can be blanked.
    pub(super) async fn servers(&self, broker: &Server) -> Result<Vec<Row>, Failure> {
        self.sql(broker, "SELECT * FROM sys.servers").await
    }

    pub(super) async fn sql<T: DeserializeOwned>(&self, broker: &Server, query: &str) -> Result<Vec<T>, Failure> {
        const PATH: &str = "/druid/v2/sql";
        let reply = self.call(broker, PATH, Some(&json!({ "query": query })), LIST_BYTES).await?;
        rows(broker, PATH, &reply)
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, server: &Server, path: &str) -> Result<T, Failure> {
        parse(server, path, &self.call(server, path, None, LIST_BYTES).await?)
    }

    /// Asks a readiness endpoint, whose 503 is an answer.
    pub(super) async fn succeeds(&self, server: &Server, path: &str) -> Result<bool, Failure> {
        match self.send(server, path, None, REPLY_BYTES).await? {
            (503, _) => Ok(false),
            (status, _) => judge(server, path, status).map(|()| true),
        }
    }

    pub(super) async fn version(&self, server: &Server) -> Result<Option<String>, Failure> {
        #[derive(Deserialize)]
        struct Status {
            version: Option<String>,
        }
        let reply = self.call(server, "/status", None, REPLY_BYTES).await?;
        parse(server, "/status", &reply).map(|status: Status| status.version)
    }

    /// Asks an `isLeader` endpoint. A follower's answer has status 404, like that of a server without it.
    pub(super) async fn leads(&self, server: &Server, path: &str) -> Result<bool, Failure> {
        #[derive(Deserialize)]
        struct Answer {
            leader: bool,
        }
        let (status, body) = self.send(server, path, None, REPLY_BYTES).await?;
        match parse(server, path, &body) {
            Ok(Answer { leader }) if status == if leader { 200 } else { 404 } => Ok(leader),
            _ => {
                judge(server, path, status).and(Err(Failure::Unavailable(about(server, path, "not the expected JSON"))))
            }
        }
    }

    pub(super) async fn config(&self, server: &Server, path: &str) -> Result<Value, Failure> {
        match self.call(server, path, None, REPLY_BYTES).await? {
            unset if unset.trim_ascii().is_empty() => Ok(json!({})),
            reply => parse(server, path, &reply),
        }
    }

    pub(super) async fn post(&self, server: &Server, path: &str, body: &Value) -> Result<(), Failure> {
        self.call(server, path, Some(body), REPLY_BYTES).await.map(drop)
    }

    /// `None` for status 404.
    pub(super) async fn find(&self, server: &Server, path: &str) -> Result<Option<Value>, Failure> {
        match self.send(server, path, None, LIST_BYTES).await? {
            (404, _) => Ok(None),
            (status, reply) => judge(server, path, status).and_then(|()| parse(server, path, &reply)),
        }
    }

    /// An `Err` means that no answer came, and the change may have been made all the same.
    pub(super) async fn change(
        &self,
        server: &Server,
        method: Method,
        path: &str,
        body: Option<&Value>,
        deadline: Duration,
    ) -> Result<Reply, Failure> {
        let (status, reply) = self.request(server, method, path, body, LIST_BYTES, deadline).await?;
        let text = String::from_utf8_lossy(&reply);
        let logins = self.authorization.iter().flat_map(|it| [it.trim_start_matches("Basic "), &self.password]);
        let echoes = logins.filter(|it| !it.is_empty()).any(|it| text.contains(it));
        Ok(Reply {
            status,
            text: if echoes { String::new() } else { text.into() },
            failure: judge(server, path, status).err(),
        })
    }

    /// Tries each name until the certificate carries one. Also returns the `Host` to send, which
    /// Jetty compares with its certificate too.
    async fn connect_tls(
        &self,
        trust: &Arc<ClientConfig>,
        server: &Server,
    ) -> Result<(TlsStream<TcpStream>, String), AnyError> {
        let mut failure = AnyError::from("the pod has no name");
        let names = server.names.iter().enumerate().cycle().skip(self.last_name.load(Ordering::Relaxed));
        for (index, name) in names.take(server.names.len()) {
            let (stream, name) = (TcpStream::connect(server.address).await?, ServerName::try_from(name.clone())?);
            let host = match &name {
                ServerName::DnsName(name) => format!("{}:{}", name.as_ref(), server.address.port()),
                _ => server.address.to_string(),
            };
            match TlsConnector::from(trust.clone()).connect(name, stream).await {
                Ok(stream) => {
                    self.last_name.store(index, Ordering::Relaxed);
                    return Ok((stream, host));
                }
                Err(error) => failure = error.into(),
            }
        }
        Err(failure)
    }

    async fn call(&self, server: &Server, path: &str, body: Option<&Value>, limit: usize) -> Result<Bytes, Failure> {
        let (status, reply) = self.send(server, path, body, limit).await?;
        judge(server, path, status).map(|()| reply)
    }

    async fn send(
        &self,
        server: &Server,
        path: &str,
        body: Option<&Value>,
        limit: usize,
    ) -> Result<(u16, Bytes), Failure> {
        let method = if body.is_some() { Method::POST } else { Method::GET };
        self.request(server, method, path, body, limit, DEADLINE).await
    }

    async fn request(
        &self,
        server: &Server,
        method: Method,
        path: &str,
        body: Option<&Value>,
        limit: usize,
        deadline: Duration,
    ) -> Result<(u16, Bytes), Failure> {
        let exchange = async {
            let request = |host: String| {
                let mut request = Request::builder().method(&method).uri(path).header(header::HOST, host);
                if let Some(authorization) = &self.authorization {
                    request = request.header(header::AUTHORIZATION, authorization);
                }
                if body.is_some() {
                    request = request.header(header::CONTENT_TYPE, "application/json");
                }
                request.body(Full::from(body.map(Value::to_string).unwrap_or_default()))
            };
            match &self.trust {
                None => {
                    exchange(TcpStream::connect(server.address).await?, request(server.address.to_string())?, limit)
                        .await
                }
                Some(trust) => {
                    let (stream, host) = self.connect_tls(trust, server).await?;
                    exchange(stream, request(host)?, limit).await
                }
            }
        };
        let unavailable = |what: &str| Failure::Unavailable(about(server, path, what));
        match tokio::time::timeout(deadline, exchange).await {
            Ok(Ok(reply)) => Ok(reply),
            Ok(Err(error)) if error.is::<LengthLimitError>() => {
                Err(unavailable(&format!("the reply exceeds {limit} bytes")))
            }
            Ok(Err(error)) => Err(unavailable(&error.to_string())),
            Err(_) => Err(unavailable("no answer in time")),
        }
    }
}

/// A name that a user gave, as one part of a path.
pub(crate) fn path_segment(name: &str) -> String {
    percent_encoding::utf8_percent_encode(name, RESERVED).to_string()
}

fn about(server: &Server, path: &str, what: &str) -> String {
    format!("{path} on {} (port {}): {what}", server.pod, server.address.port())
}

fn judge(server: &Server, path: &str, status: u16) -> Result<(), Failure> {
    let about = |what: &str| about(server, path, what);
    match status {
        200..=299 => Ok(()),
        401 => Err(Failure::Refused(about("the login was refused (401); check spec.auth"))),
        403 => Err(Failure::Refused(about("the user of spec.auth lacks permission (403)"))),
        300..=399 | 404 | 405 => Err(Failure::NotServed(about(&format!("status {status}")))),
        _ => Err(Failure::Unavailable(about(&format!("status {status}")))),
    }
}

type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// The connection is driven here rather than spawned, so the deadline ends it too.
async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    request: Request<Full<Bytes>>,
    limit: usize,
) -> Result<(u16, Bytes), AnyError> {
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    let reply = async {
        let response = sender.send_request(request).await?;
        let status = response.status().as_u16();
        // Copied as it comes: kept as they are, tiny chunks would cost many times their length.
        let (mut body, mut bytes) = (Limited::new(response.into_body(), limit), Vec::new());
        while matches!(status, 200..=299 | 400 | 404)
            && let Some(frame) = body.frame().await
        {
            bytes.extend_from_slice(&frame?.into_data().unwrap_or_default());
        }
        Ok((status, bytes.into()))
    };
    // However the connection ends, the reply ends with it.
    let drive = async {
        drop(connection.await);
        std::future::pending().await
    };
    tokio::select! {
        reply = reply => reply,
        never = drive => never,
    }
}

fn rows<T: DeserializeOwned>(broker: &Server, path: &str, reply: &[u8]) -> Result<Vec<T>, Failure> {
    match reply.iter().filter(|byte| **byte == b'{').count() {
        ..=MAX_ROWS => parse(broker, path, reply),
        _ => Err(Failure::Unavailable(about(broker, path, &format!("the reply exceeds {MAX_ROWS} rows")))),
    }
}

/// A query that fails after it has begun to stream leaves status 200 and a cut body.
fn parse<T: DeserializeOwned>(server: &Server, path: &str, reply: &[u8]) -> Result<T, Failure> {
    serde_json::from_slice(reply).map_err(|error| {
        let what = if error.is_eof() { "cut short" } else { "not the expected JSON" };
        Failure::Unavailable(format!("{path} on {}: the reply is {what}", server.pod))
    })
}
