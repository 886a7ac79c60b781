//! One Bolt connection: handshake, login, statements, transactions and routing.

use std::future::pending;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use boltr::chunk::{ChunkReader, ChunkWriter};
use boltr::message::decode::decode_client_message;
use boltr::message::encode::encode_server_message;
use boltr::message::{ClientMessage, ServerMessage};
use boltr::packstream::encode_value;
use boltr::types::{BoltDict, BoltValue};
use bytes::BytesMut;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufStream};

use super::client::MAGIC;
use super::config::Config;
use super::model::Model;
use super::queries::{Answer, Session};
use super::reports::map;
use super::server::Stage;
use super::settings::SERVER_NAME;
use super::statement::{Failure, Query, parse};
use super::users::Login;
use crate::network::Socket;
use crate::world::Space;
use crate::{Happening, Reply, Statement};

/// How often a statement that waits looks again.
const POLL: Duration = Duration::from_millis(5);
const ROUTE: [u8; 2] = [0xB3, 0x66];
const LEGACY_ZONED_TIME: u8 = 0x66;

/// One process's Bolt port.
#[derive(Clone)]
pub(super) struct Server {
    pub space: Arc<Space>,
    pub config: Arc<Config>,
    pub run: u64,
}

enum Phase {
    Greeting,
    Idle,
    Prepared {
        text: String,
        query: Query,
    },
    Streaming(Answer),
    /// Everything is ignored until RESET.
    Failed,
}

struct Connection {
    server: Server,
    socket: BufStream<Box<dyn Socket>>,
    major: u8,
    /// The name that the client offered.
    user: String,
    session: Session,
}

impl Server {
    pub async fn serve(self, socket: Box<dyn Socket>) -> Result<()> {
        let tls = self.space.with(|state| state.memgraph.servers.get(&self.config.pod)?.bolt_tls.clone());
        let socket: Box<dyn Socket> = match tls {
            Some(tls) => Box::new(Box::pin(tls.acceptor.accept(socket)).await?),
            None => socket,
        };
        let mut connection = Connection {
            session: Session::new(&self.config.pod, Login { user: None, privileged: false }),
            server: self,
            socket: BufStream::with_capacity(1024, 1024, socket),
            major: 0,
            user: String::new(),
        };
        connection.major = connection.handshake().await?;
        let mut phase = Phase::Greeting;
        loop {
            let message = decode(&ChunkReader::new(&mut connection.socket).read_message().await?)?;
            connection.awake().await?;
            let next = connection.handle(phase, message).await;
            connection.socket.flush().await?;
            phase = next?;
        }
    }
}

/// The codec does not know the ROUTE of Bolt 4.3, whose last field is no map.
fn decode(bytes: &[u8]) -> Result<ClientMessage> {
    match decode_client_message(bytes) {
        Err(_) if bytes.starts_with(&ROUTE) => {
            Ok(ClientMessage::Route { routing: BoltDict::new(), bookmarks: Vec::new(), extra: BoltDict::new() })
        }
        decoded => Ok(decoded?),
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.roll_back();
    }
}

impl Connection {
    /// Waits out a hang, and fails if the process has died. After SIGTERM, a message is never read.
    async fn awake(&mut self) -> Result<()> {
        let Server { space, config, run } = &self.server;
        space.until(|state| state.faults.reply(&config.pod) != Some(Reply::Hang)).await;
        let own = space.with(|state| state.memgraph.servers.get(&config.pod).map(|server| (server.run, server.stage)));
        let (_, stage) = own.filter(|(present, _)| *present == Some(*run)).context("the process is dead")?;
        if stage > Stage::Serving { pending().await } else { Ok(()) }
    }

    /// Repeats a step until it is done. Fails if the process dies first, or by it.
    async fn step<T>(&mut self, mut step: impl FnMut(&mut Model, &mut Session) -> Poll<T>) -> Result<T> {
        let Server { space, config, run } = &self.server;
        loop {
            let (polled, aborted) = space.with(|state| {
                let (model, alive) = (&mut state.memgraph, |model: &Model| model.run_of(&config.pod) == Some(*run));
                let aborts = model.aborts.len();
                let polled = alive(model).then(|| step(model, &mut self.session)).filter(|_| alive(model));
                (polled, model.aborts.len() > aborts)
            });
            if aborted {
                space.disturb(|_| ());
            }
            match polled.context("the process is dead")? {
                Poll::Ready(result) => return Ok(result),
                Poll::Pending => tokio::time::sleep(POLL).await,
            }
        }
    }

    fn roll_back(&mut self) {
        if self.session.transaction.is_some() {
            self.server.space.with(|state| state.memgraph.roll_back(&mut self.session));
        }
    }

    /// Agrees on the first proposal that is supported, and returns its major version.
    async fn handshake(&mut self) -> Result<u8> {
        let mut hello = [0; 20];
        self.socket.read_exact(&mut hello).await?;
        ensure!(hello[..4] == MAGIC, "not Bolt");
        self.awake().await?;
        let supported = |version: &(u8, u8)| {
            matches!(version, (4, 0 | 1 | 3) | (5, 2)) || (*version == (4, 4) && self.server.config.release >= (3, 12))
        };
        // A proposal is a reserved byte, how many older minors also do, a minor and a major.
        let mut offered =
            hello[4..].chunks(4).flat_map(|p| (p[2].saturating_sub(p[1])..=p[2]).rev().map(|minor| (p[3], minor)));
        let (major, minor) = offered.find(supported).context("no common version")?;
        self.socket.write_all(&[0, 0, minor, major]).await?;
        self.socket.flush().await?;
        Ok(major)
    }

    /// An error closes the connection.
    async fn handle(&mut self, phase: Phase, message: ClientMessage) -> Result<Phase> {
        match (phase, message) {
            (Phase::Greeting, ClientMessage::Hello { extra }) if extra.contains_key("user_agent") => {
                let name = self.read(|server| server.volume.settings.get(SERVER_NAME).cloned()).unwrap_or_default();
                let greeting = map([("server", name.into()), ("connection_id", "bolt-1".into())]);
                match self.major {
                    5 => self.succeed(greeting, Phase::Greeting).await,
                    _ => self.log_in(&extra, greeting).await,
                }
            }
            (Phase::Greeting, ClientMessage::Logon { auth }) if self.major == 5 => {
                self.log_in(&auth, BoltDict::new()).await
            }
            (Phase::Greeting, _) | (_, ClientMessage::Goodbye) => bail!("closed"),
            (_, ClientMessage::Reset) | (Phase::Idle, ClientMessage::Rollback) => {
                self.roll_back();
                self.succeed(BoltDict::new(), Phase::Idle).await
            }
            (Phase::Failed, _) => self.send(ServerMessage::Ignored).await.map(|()| Phase::Failed),
            (Phase::Idle, ClientMessage::Logoff) => self.succeed(BoltDict::new(), Phase::Greeting).await,
            (Phase::Idle, ClientMessage::Run { query, parameters, extra }) => {
                self.run(query, &parameters, &extra).await
            }
            (Phase::Idle, ClientMessage::Begin { extra }) => {
                let for_writing = extra.get("mode").and_then(BoltValue::as_str) != Some("r");
                let begun = match self.check_database(&extra) {
                    Ok(()) => self.step(|model, session| model.begin(session, for_writing)).await?,
                    unknown => unknown,
                };
                self.answer(begun.map(|()| BoltDict::new())).await
            }
            (Phase::Idle, ClientMessage::Commit) => {
                let committed = self.step(Model::commit).await?;
                self.answer(committed.map(|answer| notifications(&answer))).await
            }
            (Phase::Idle, ClientMessage::Route { extra, .. }) => {
                let database = extra.get("db").cloned().unwrap_or(BoltValue::Null);
                let table = self.step(|model, session| model.route(&session.pod, database.clone())).await?;
                self.answer(table).await
            }
            (phase, ClientMessage::Pull { extra }) => self.pull(phase, &extra, true).await,
            (phase, ClientMessage::Discard { extra }) => self.pull(phase, &extra, false).await,
            (_, message) => bail!("unexpected {message}"),
        }
    }

    fn read<T>(&self, read: impl FnOnce(&super::server::Server) -> Option<T>) -> Option<T> {
        self.server.space.with(|state| read(state.memgraph.servers.get(&self.server.config.pod)?))
    }

    async fn log_in(&mut self, offered: &BoltDict, metadata: BoltDict) -> Result<Phase> {
        let text = |key| offered.get(key).and_then(BoltValue::as_str).unwrap_or_default();
        let Some(login) = self.read(|server| server.log_in(text("principal"), text("credentials"))) else {
            let code = "Memgraph.ClientError.Security.Unauthenticated";
            self.fail(Failure { code, message: "Authentication failure".into() }).await?;
            bail!("login refused");
        };
        (self.user, self.session.login) = (text("principal").to_owned(), login);
        self.succeed(metadata, Phase::Idle).await
    }

    fn check_database(&self, extra: &BoltDict) -> Result<(), Failure> {
        let config = &self.server.config;
        let ignored = config.coordinator.is_some() && config.release >= (3, 10);
        match extra.get("db").and_then(BoltValue::as_str).filter(|name| !ignored && !name.is_empty()) {
            Some(name) => self
                .read(|server| server.volume.database_names().find(|known| *known == name).map(drop))
                .ok_or_else(|| Failure::transient(format!("Tried to retrieve an unknown database \"{name}\"."))),
            None => Ok(()),
        }
    }

    async fn run(&mut self, text: String, parameters: &BoltDict, extra: &BoltDict) -> Result<Phase> {
        self.server.space.with(|state| state.calls += 1);
        let release = self.server.config.release;
        let query = match self.check_database(extra).and_then(|()| parse(&text, parameters, release)) {
            Ok(query) => query,
            Err(failure) => return self.fail(failure).await,
        };
        if let Err(failure) = self.step(|model, session| model.prepare(session, &text, &query)).await? {
            return self.fail(failure).await;
        }
        let fields: Vec<BoltValue> = query.columns(release).iter().map(|column| (*column).into()).collect();
        let mut metadata = map([("fields", fields.into())]);
        metadata.extend(self.session.explicit.then(|| ("qid".to_owned(), 0.into())));
        self.succeed(metadata, Phase::Prepared { text, query }).await
    }

    async fn pull(&mut self, phase: Phase, extra: &BoltDict, deliver: bool) -> Result<Phase> {
        let spoilt = self.server.space.with(|state| state.faults.reply(&self.server.config.pod));
        if let Some(Reply::Status(code)) = spoilt {
            return self.fail(format!("Injected failure {code}.").into()).await;
        }
        let mut answer = match phase {
            Phase::Prepared { text, query } => match self.execute(&text, &query).await? {
                Ok(answer) => answer,
                Err(failure) => return self.fail(failure).await,
            },
            Phase::Streaming(answer) => answer,
            _ => bail!("there is no result to pull"),
        };
        // The statement has run, so the client cannot tell whether a change was made.
        if let Some(reply) = spoilt {
            self.spoil(reply, answer.rows.first().cloned().unwrap_or_default()).await?;
        }
        let wanted =
            extra.get("n").and_then(BoltValue::as_int).and_then(|n| usize::try_from(n).ok()).unwrap_or(usize::MAX);
        let rest = answer.rows.split_off(wanted.min(answer.rows.len()));
        for data in std::mem::replace(&mut answer.rows, rest).into_iter().filter(|_| deliver) {
            self.send(ServerMessage::Record { data }).await?;
        }
        if !answer.rows.is_empty() {
            return self.succeed(map([("has_more", true.into())]), Phase::Streaming(answer)).await;
        }
        let mut summary = notifications(&answer);
        summary.insert("has_more".into(), false.into());
        self.succeed(summary, Phase::Idle).await
    }

    async fn execute(&mut self, text: &str, query: &Query) -> Result<Result<Answer, Failure>> {
        let (text, user) = (query.for_history(text), self.user.clone());
        let execute = |model: &mut Model, session: &mut Session| {
            let polled = model.execute(session, query);
            if let (Poll::Ready(result), Some(text)) = (&polled, text.clone()) {
                let error = result.as_ref().err().map(|failure| failure.message.clone());
                let statement = Statement { pod: session.pod.clone(), user: user.clone(), text, error };
                // The statement comes before whatever it caused.
                model.happenings.insert(0, Happening::Statement(statement));
            }
            polled
        };
        self.step(execute).await
    }

    /// Ends the connection, unless the reply is one that is dealt with elsewhere.
    async fn spoil(&mut self, reply: Reply, row: Vec<BoltValue>) -> Result<()> {
        let lasts = |server: &Server| server.space.with(|state| state.faults.reply(&server.config.pod)) == Some(reply);
        match reply {
            Reply::Hang | Reply::Status(_) => return Ok(()),
            Reply::Garble => self.socket.write_all(b"\x00\x06\xB1\x71\x9F\xC7\xFF\xEE\x00\x00").await?,
            Reply::Cut => self.socket.write_all(b"\x00\x40\xB1\x71").await?,
            Reply::Endless => {
                while lasts(&self.server) {
                    self.send(ServerMessage::Record { data: row.clone() }).await?;
                }
            }
            // Full chunks, and never the marker that ends a message.
            Reply::Bottomless => {
                while lasts(&self.server) {
                    self.socket.write_all(&vec![0xFF; 2 + 0xFFFF]).await?;
                }
            }
        }
        bail!("the reply was spoilt")
    }

    async fn answer(&mut self, result: Result<BoltDict, Failure>) -> Result<Phase> {
        match result {
            Ok(metadata) => self.succeed(metadata, Phase::Idle).await,
            Err(failure) => self.fail(failure).await,
        }
    }

    async fn succeed(&mut self, metadata: BoltDict, next: Phase) -> Result<Phase> {
        self.send(ServerMessage::Success { metadata }).await.map(|()| next)
    }

    async fn fail(&mut self, failure: Failure) -> Result<Phase> {
        let metadata = map([("code", failure.code.into()), ("message", failure.message.into())]);
        self.send(ServerMessage::Failure { metadata }).await.map(|()| Phase::Failed)
    }

    async fn send(&mut self, message: ServerMessage) -> Result<()> {
        let mut bytes = BytesMut::new();
        match &message {
            ServerMessage::Record { data } if self.major < 5 => encode_legacy_record(&mut bytes, data),
            _ => encode_server_message(&mut bytes, &message),
        }
        Ok(ChunkWriter::new(&mut self.socket).write_message(&bytes).await?)
    }
}

fn notifications(answer: &Answer) -> BoltDict {
    let Some(code) = answer.notice else { return BoltDict::new() };
    let notice = map([
        ("severity", "WARNING".into()),
        ("code", code.into()),
        ("title", code.into()),
        ("description", "".into()),
    ]);
    map([("notifications", vec![BoltValue::from(notice)].into())])
}

/// Before Bolt 5 a time with a zone has another tag, which the codec cannot write. No row has over 15 columns.
fn encode_legacy_record(bytes: &mut BytesMut, row: &[BoltValue]) {
    bytes.extend_from_slice(&[0xB1, 0x71, 0x90 + row.len() as u8]);
    for value in row {
        let start = bytes.len();
        encode_value(bytes, value);
        if matches!(value, BoltValue::DateTimeZoneId(_)) {
            bytes[start + 1] = LEGACY_ZONED_TIME;
        }
    }
}
