//! One sandbox and one operator for all tests, and a namespace for each.

use std::{
    net::SocketAddr,
    path::Path,
    process::Command,
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use futures::StreamExt;
use k8s_openapi::api::events::v1::Event;
use kube::{
    Api,
    api::{DynamicObject, Patch, PatchParams},
    runtime::{WatchStreamExt, watcher},
};
use rollbook_sandbox::{Namespace, Process, Sandbox};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    sync::OnceCell,
};

use crate::chart;

/// The shared operator stays out of namespaces with this prefix.
const OWN: &str = "own";

pub fn rollbook() -> Command {
    Command::new(env!("CARGO_BIN_EXE_rollbook"))
}

pub fn crds() -> &'static str {
    static CRDS: LazyLock<String> = LazyLock::new(|| {
        let output = rollbook().arg("crds").output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    });
    &CRDS
}

/// A running `rollbook run`, killed when dropped.
pub struct Operator {
    pub process: Process,
    pub metrics: SocketAddr,
    pub health: SocketAddr,
}

impl Operator {
    /// An operator for all namespaces. The audit log calls it `chart::operator_user("default")`.
    pub async fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        let kubeconfig = chart::operator_kubeconfig(sandbox, "default", &[], &[]).await;
        Self::spawn(sandbox, &kubeconfig, args)
    }

    /// An operator for one namespace from [`own_namespace`], with no rights outside it.
    pub async fn watching(namespace: &Namespace, args: &[&str]) -> Self {
        let (sandbox, name) = (Sandbox::shared(), namespace.name());
        let kubeconfig = chart::operator_kubeconfig(sandbox, name, &[name], &[]).await;
        Self::spawn(sandbox, &kubeconfig, &[&["--watch-namespace", name], args].concat())
    }

    /// `kubeconfig` comes from [`chart::operator_kubeconfig`]: no test runs the operator as admin.
    pub fn spawn(sandbox: &Sandbox, kubeconfig: &Path, args: &[&str]) -> Self {
        Self::spawn_build(rollbook(), sandbox, kubeconfig, args)
    }

    /// The same for another build of the operator.
    pub fn spawn_build(mut command: Command, sandbox: &Sandbox, kubeconfig: &Path, args: &[&str]) -> Self {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let number = STARTED.fetch_add(1, Ordering::Relaxed);
        let log = sandbox.dir().join(format!("operator-{number}.log"));
        let (metrics, health) = (sandbox.free_address(), sandbox.free_address());
        command
            .env("KUBECONFIG", kubeconfig)
            .args(["run", "--resync-seconds=5"])
            .arg(format!("--metrics-bind-address={metrics}"))
            .arg(format!("--health-probe-bind-address={health}"))
            .args(args);
        Self { process: Process::spawn(&mut command, log).unwrap(), metrics, health }
    }

    pub async fn shared() -> &'static Self {
        static SHARED: OnceCell<Operator> = OnceCell::const_new();
        let start = async || {
            let sandbox = Sandbox::shared();
            sandbox.apply_yaml(crds()).await.unwrap();
            let denied: Vec<_> = (0..1000).map(|number| format!("{OWN}-{number}")).collect();
            Self::start(sandbox, &["--deny-list", &denied.join(",")]).await
        };
        SHARED.get_or_init(start).await
    }
}

/// The status and body of one of an operator's pages.
pub async fn get(address: SocketAddr, path: &str) -> anyhow::Result<(u16, String)> {
    let (mut socket, mut reply) = (TcpStream::connect(address).await?, String::new());
    socket.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).await?;
    socket.read_to_string(&mut reply).await?;
    let (head, body) = reply.split_once("\r\n\r\n").unwrap_or_default();
    Ok((head.split(' ').nth(1).unwrap_or_default().parse()?, body.into()))
}

/// A new namespace that the shared operator watches.
pub async fn namespace(prefix: &str) -> Namespace {
    Operator::shared().await;
    let namespace = Sandbox::shared().namespace(prefix).await;
    crate::retire::after_this_test(namespace.name());
    namespace
}

/// A new namespace for a test that starts, kills or configures an operator of its own.
pub async fn own_namespace() -> Namespace {
    namespace(OWN).await
}

/// Has the API server refuse the requests in this namespace that match `rule` and for which `allowed`, in CEL, is false.
/// The policy and its binding are named after the namespace.
pub async fn admit_only(ns: &Namespace, rule: Value, allowed: &str, message: &str) {
    let name = ns.name();
    let policy = format!(
        "apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: {name}}}
spec:
  matchConstraints:
    namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: {name}}}}}
    resourceRules: [{rule}]
  validations: [{{expression: '{allowed}', message: {message}}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: {name}}}
spec: {{policyName: {name}, validationActions: [Deny]}}"
    );
    ns.apply_yaml(&policy).await.unwrap();
}

/// A manifest of one of the upstream operators, by its path in their folder.
pub fn upstream_manifest(path: &str) -> String {
    let folder =
        std::env::var("ROLLBOOK_UPSTREAM_MANIFESTS").expect("set ROLLBOOK_UPSTREAM_MANIFESTS to the manifests' folder");
    std::fs::read_to_string(Path::new(&folder).join(path)).unwrap()
}

/// A `Druid` or a `MemgraphCluster`, as a user of kubectl sees it.
pub struct Resource<'a> {
    pub namespace: &'a Namespace,
    pub api: Api<DynamicObject>,
    pub name: String,
}

impl<'a> Resource<'a> {
    pub async fn memgraph(namespace: &'a Namespace, name: &str) -> Self {
        let api = namespace.dynamic("memgraph.com/v1alpha1", "MemgraphCluster").await.unwrap();
        Self { namespace, api, name: name.into() }
    }

    pub async fn druid(namespace: &'a Namespace, name: &str) -> Self {
        let api = namespace.dynamic("druid.apache.org/v1alpha1", "Druid").await.unwrap();
        Self { namespace, api, name: name.into() }
    }

    pub async fn get(&self) -> Value {
        serde_json::to_value(self.api.get(&self.name).await.unwrap()).unwrap()
    }

    pub async fn status(&self) -> Value {
        self.get().await["status"].take()
    }

    /// Merges into the spec; `null` removes a field.
    pub async fn edit(&self, spec: Value) {
        self.merge(json!({ "spec": spec })).await;
    }

    pub async fn annotate(&self, key: &str, value: Option<&str>) {
        self.merge(json!({ "metadata": { "annotations": { key: value } } })).await;
    }

    async fn merge(&self, patch: Value) {
        self.api.patch(&self.name, &PatchParams::default(), &Patch::Merge(patch)).await.unwrap();
    }

    /// Waits until the status describes the present generation and passes `test`, and returns it.
    pub async fn wait_status(&self, what: &str, test: impl Fn(&Value) -> bool) -> Value {
        // Polling would be half of all requests, and the suite is bound by the processor.
        let config = watcher::Config::default().fields(&format!("metadata.name={}", self.name));
        let mut versions = watcher(self.api.clone(), config).applied_objects().boxed();
        let mut last = (None, Value::Null);
        let passes = async || loop {
            // `test` may look at more than the status, so it is also repeated while that stays the same.
            let next = tokio::time::timeout(Duration::from_millis(500), versions.next()).await;
            let changed = matches!(next, Ok(Some(Ok(_))));
            if let Ok(Some(Ok(mut resource))) = next {
                last = (resource.metadata.generation, resource.data["status"].take());
            }
            if last.0.is_some() && last.1["observedGeneration"].as_i64() == last.0 && test(&last.1) {
                return Ok(last.1.take());
            } else if !changed {
                return Err(last.1.to_string());
            }
        };
        self.namespace.wait_for(what, passes).await
    }

    /// Waits for a condition to have a reason, and returns the condition.
    pub async fn wait_reason(&self, type_: &str, reason: &str) -> Value {
        let status = self
            .wait_status(&format!("{type_} to be {reason}"), |status| condition(status, type_)["reason"] == reason)
            .await;
        condition(&status, type_).clone()
    }

    /// Waits for a rule such as `roll/no-survivor` to decide, and returns `status.decision`.
    pub async fn wait_rule(&self, rule: &str) -> Value {
        self.wait_status(rule, |status| status["decision"]["rule"] == rule).await["decision"].take()
    }

    /// Waits for a phase, and returns `status.deploymentLifecycle`.
    pub async fn wait_phase(&self, phase: &str) -> Value {
        self.wait_status(phase, |status| status["deploymentLifecycle"]["phase"] == phase).await["deploymentLifecycle"]
            .take()
    }

    /// The reason and note of each event, oldest first.
    pub async fn events(&self) -> Vec<(String, String)> {
        let mut events = self.namespace.api::<Event>().list(&Default::default()).await.unwrap().items;
        events
            .retain(|event| event.regarding.as_ref().is_some_and(|subject| subject.name.as_ref() == Some(&self.name)));
        events.sort_by(|a, b| a.event_time.cmp(&b.event_time));
        events.into_iter().map(|event| (event.reason.unwrap_or_default(), event.note.unwrap_or_default())).collect()
    }
}

/// `Null` if the status has no such condition.
pub fn condition<'a>(status: &'a Value, type_: &str) -> &'a Value {
    status["conditions"]
        .as_array()
        .into_iter()
        .flatten()
        .find(|condition| condition["type"] == type_)
        .unwrap_or(&Value::Null)
}

/// A failed test shows what the operators logged about its namespace, and their own troubles.
impl Drop for Resource<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            return;
        }
        let ours = format!("namespace=\"{}\"", self.namespace.name());
        for file in std::fs::read_dir(Sandbox::shared().dir()).into_iter().flatten().flatten() {
            if file.file_name().to_string_lossy().starts_with("operator-") {
                let log = std::fs::read_to_string(file.path()).unwrap_or_default();
                let relevant =
                    |line: &&str| line.contains(&ours) || !line.contains("namespace=") && !line.contains(" INFO ");
                let lines: Vec<_> = log.lines().filter(relevant).collect();
                lines[lines.len().saturating_sub(30)..].iter().for_each(|line| eprintln!("{line}"));
            }
        }
    }
}
