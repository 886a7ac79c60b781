//! A test's handle on its namespace: set-up, waiting and ground truth.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use k8s_openapi::NamespaceResourceScope;
use kube::api::DynamicObject;
use kube::{Api, Client, Resource};
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::world::{SPEEDS, Space};
use crate::{Authority, Condition, Deletion, Event, Happening, Statement, Writer, apply, tls, wait};

/// A namespace in a [`crate::Sandbox`]. If its test panics, it prints its pods and history.
///
/// What it says about "the" MAIN or leader assumes one Memgraph cluster in the namespace.
#[derive(Clone)]
pub struct Namespace {
    name: String,
    client: Client,
    admin: Arc<kube::Config>,
    pub(crate) space: Arc<Space>,
    _post_mortem: Arc<PostMortem>,
}

impl Namespace {
    pub(crate) fn new(name: &str, client: Client, admin: kube::Config, space: Arc<Space>) -> Self {
        let post_mortem = Arc::new(PostMortem { name: name.to_owned(), space: space.clone() });
        Self { name: name.to_owned(), client, admin: Arc::new(admin), space, _post_mortem: post_mortem }
    }

    /// The namespace's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// An administrator's client.
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// The usual client repeats a request for minutes while it gets status 429.
    pub(crate) fn client_without_retries(&self) -> Result<Client> {
        let mut config = kube::Config::clone(&self.admin);
        config.default_retry = false;
        Ok(config.try_into()?)
    }

    /// The objects of one kind in this namespace.
    pub fn api<K: Resource<Scope = NamespaceResourceScope, DynamicType: Default>>(&self) -> Api<K> {
        Api::namespaced(self.client(), &self.name)
    }

    /// Like [`Self::api`], for a kind that has no Rust type.
    pub async fn dynamic(&self, api_version: &str, kind: &str) -> Result<Api<DynamicObject>> {
        apply::dynamic(&self.client, &self.name, api_version, kind).await
    }

    /// Applies documents of any kind, server-side. Those that name no namespace come here.
    pub async fn apply_yaml(&self, yaml: &str) -> Result<()> {
        apply::yaml(&self.client, &self.name, yaml).await
    }

    /// Creates or replaces a Secret. Panics if that is refused.
    pub async fn create_secret(&self, name: &str, entries: &[(&str, &str)]) {
        let data: BTreeMap<_, _> = entries.iter().map(|(key, value)| (key, BASE64_STANDARD.encode(value))).collect();
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": data});
        self.apply_yaml(&secret.to_string()).await.expect("the Secret is accepted");
    }

    /// Creates `memgraph-secrets`, with a licence that the stand-in accepts.
    pub async fn create_licence(&self) {
        let entries = [
            ("MEMGRAPH_ENTERPRISE_LICENSE", "stand-in-licence"),
            ("MEMGRAPH_ORGANIZATION_NAME", "stand-in-organization"),
        ];
        self.create_secret("memgraph-secrets", &entries).await;
    }

    /// Creates a Secret with `tls.crt` and `tls.key` for `hosts`, and the `ca.crt` of a new authority.
    pub async fn create_tls_secret(&self, name: &str, hosts: &[&str]) -> Authority {
        let authority = Authority::generate();
        self.issue_tls_secret(name, hosts, &authority, &[&authority], None).await;
        authority
    }

    /// Creates or replaces such a Secret, with a new certificate from `issuer` and the `trusted` in `ca.crt`.
    /// The certificate ends in `days`, if given, and is returned as PEM.
    pub async fn issue_tls_secret(
        &self,
        name: &str,
        hosts: &[&str],
        issuer: &Authority,
        trusted: &[&Authority],
        days: Option<i64>,
    ) -> String {
        let server = issuer.server_until(hosts, days.map(tls::date_in)).expect("the hosts are DNS names or addresses");
        let trusted: String = trusted.iter().map(|authority| authority.pem()).collect();
        self.create_secret(name, &[("tls.crt", &server.certificate), ("tls.key", &server.key), ("ca.crt", &trusted)])
            .await;
        server.certificate
    }

    /// Like [`crate::wait_for`]; a failure also lists the pods.
    pub async fn wait_for<C: Condition>(&self, description: &str, look: impl AsyncFnMut() -> C) -> C::Value {
        let result = wait::poll(wait::PATIENCE, description, look).await;
        result.unwrap_or_else(|failure| panic!("{failure}\n{}", describe_pods(&self.space)))
    }

    /// A pod's address.
    pub fn pod_ip(&self, pod: &str) -> Option<Ipv4Addr> {
        self.space.with(|state| state.pods.get(pod)?.ip)
    }

    /// What each pod that is not being deleted was started with.
    pub fn started(&self) -> Vec<crate::Started> {
        self.space.with(|state| {
            let staying = state.pods.values().filter(|pod| !pod.terminating);
            staying.filter_map(|pod| state.started.get(&pod.uid).cloned()).collect()
        })
    }

    /// The addresses that a pod of this namespace would get for a host name.
    pub fn resolve(&self, name: &str) -> Vec<Ipv4Addr> {
        self.space.with(|state| state.names().remove(name)).unwrap_or_default()
    }

    /// The pods that a Service's selector matches, even if they are unready or terminating.
    pub fn selected(&self, service: &str) -> Vec<String> {
        self.space.with(|state| state.selected(service))
    }

    /// The first two pods that a Service ever selected at the same time. [`Self::clear_history`] keeps them.
    pub fn ever_selected_two(&self, service: &str) -> Option<[String; 2]> {
        self.space.with(|state| state.overlaps.get(service).cloned())
    }

    /// Sets how long a mounted file takes to follow its ConfigMap or Secret, on the stand-ins' clock. The default is 60 s.
    pub fn set_mount_delay(&self, delay: Duration) {
        self.space.with(|state| state.mount_delay = Some(delay));
    }

    /// Divides the stand-ins' delays, probe periods and grace periods by `speed`. The ages that they report stay real.
    pub fn set_speed(&self, speed: f64) {
        assert!(SPEEDS.contains(&speed), "the speed must be within {SPEEDS:?}");
        self.space.with(|state| state.memgraph.speed = speed);
    }

    /// Sets how long Memgraph takes to open its ports: on a former MAIN's volume, and on any other.
    pub fn set_start_times(&self, main: Duration, others: Duration) {
        self.space.with(|state| (state.memgraph.main_start, state.memgraph.other_start) = (main, others));
    }

    /// The pod that the coordinators record as MAIN, dead or alive.
    pub fn main(&self) -> Option<String> {
        self.space.with(|state| state.memgraph.main_pod())
    }

    /// The pod of the coordinator that leads.
    pub fn leader(&self) -> Option<String> {
        self.space.with(|state| state.memgraph.leader_pod())
    }

    /// The numbers of the records on the MAIN's volume.
    pub fn records(&self) -> Vec<i64> {
        self.space.with(|state| state.memgraph.main_pod().map(|pod| state.memgraph.records(&pod))).unwrap_or_default()
    }

    /// The numbers of the records on any data pod's volume.
    pub fn records_on(&self, pod: &str) -> Vec<i64> {
        self.space.with(|state| state.memgraph.records(pod))
    }

    /// A coordinator setting's committed value.
    pub fn coordinator_setting(&self, name: &str) -> Option<String> {
        self.space.with(|state| state.memgraph.setting(name))
    }

    /// What was last posted to one of Druid's dynamic configuration paths.
    pub fn dynamic_config(&self, path: &str) -> Option<Value> {
        self.space.with(|state| state.druid.dynamic_config(path))
    }

    /// Everything that has happened here, in order.
    pub fn history(&self) -> Vec<Event> {
        self.space.with(|state| state.history.events.clone())
    }

    /// Forgets the history so far, such as a test's set-up.
    pub fn clear_history(&self) {
        self.space.with(|state| {
            state.history.events.clear();
            (state.memgraph.switchovers, state.memgraph.aborts) = (0, Vec::new());
        });
        self.forget_unserved_segments();
    }

    /// Receives each event from now on.
    pub fn subscribe(&self) -> UnboundedReceiver<Event> {
        self.space.with(|state| state.history.subscribe())
    }

    /// The pod deletions in the history.
    pub fn deletions(&self) -> Vec<Deletion> {
        let deletion = |event: Event| {
            if let Happening::PodDeleted(deletion) = event.what { Some(deletion) } else { None }
        };
        self.history().into_iter().filter_map(deletion).collect()
    }

    /// How many Bolt statements and Druid API calls the stand-ins have had, from any client.
    pub fn database_calls(&self) -> usize {
        self.space.with(|state| state.calls)
    }

    /// The number of failovers in the history.
    pub fn failovers(&self) -> usize {
        self.history().iter().filter(|event| matches!(event.what, Happening::Failover { .. })).count()
    }

    /// The changing statements in the history.
    pub fn statements(&self) -> Vec<Statement> {
        let statement = |event: Event| {
            if let Happening::Statement(statement) = event.what { Some(statement) } else { None }
        };
        self.history().into_iter().filter_map(statement).collect()
    }

    /// Starts a client that writes numbered records. After a failure it turns to the MAIN that the coordinators record.
    pub fn writer(&self, login: Option<(&str, &str)>) -> Writer {
        self.start_writer(None, login)
    }

    /// Like [`Self::writer`], for a client that knows only a Service.
    pub fn writer_through(&self, service: &str, login: Option<(&str, &str)>) -> Writer {
        self.start_writer(Some(service), login)
    }

    fn start_writer(&self, service: Option<&str>, login: Option<(&str, &str)>) -> Writer {
        let login = login.map(|(user, password)| (user.to_owned(), password.to_owned()));
        Writer::start(self.space.clone(), service, login, usize::MAX)
    }

    /// Writes until `count` records are acknowledged, and returns their numbers.
    pub async fn write_records(&self, count: usize) -> Vec<i64> {
        let writer =
            Writer::start(self.space.clone(), None, self.space.with(|state| state.memgraph.any_login()), count);
        self.wait_for("the records to be acknowledged", async || writer.acknowledged().len() >= count).await;
        writer.stop().await.acknowledged
    }
}

struct PostMortem {
    name: String,
    space: Arc<Space>,
}

impl Drop for PostMortem {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- namespace {}\n{}history:", self.name, describe_pods(&self.space));
            for event in self.space.with(|state| state.history.events.clone()) {
                eprintln!("  {:7.2} s ago  {event}", event.at.elapsed().as_secs_f64());
            }
        }
    }
}

fn describe_pods(space: &Space) -> String {
    space.with(|state| {
        let mut text = "pods:\n".to_owned();
        for (name, pod) in &state.pods {
            let notes = [
                Some(if pod.ready { "ready" } else { "unready" }.to_owned()),
                pod.terminating.then(|| "terminating".to_owned()),
                state.memgraph.role(name).map(|role| format!("{role:?}")),
                pod.waiting.clone(),
            ];
            let faults = state.faults.of(name).map(|trouble| format!("fault {trouble:?}"));
            text +=
                &format!("  {name}: {}\n", notes.into_iter().flatten().chain(faults).collect::<Vec<_>>().join(", "));
        }
        text
    })
}
