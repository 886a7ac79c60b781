//! A control plane and a simulated node, started together.

use std::collections::HashSet;
use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, mpsc};

use anyhow::{Context, Result, anyhow, ensure};
use k8s_openapi::api::authentication::v1::TokenRequest;
use k8s_openapi::api::core::v1::ServiceAccount;
use kube::config::Kubeconfig;
use kube::{Api, Client};
use serde_json::json;
use tokio::sync::oneshot;

use crate::control_plane::ControlPlane;
use crate::node::Node;
use crate::process::Guardian;
use crate::real_druid::{self, RealDruid};
use crate::world::{SPEEDS, World, lock};
use crate::{Namespace, PodNetwork, Request, apply, audit, tools};

const STORAGE_CLASSES: &str = "
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}
provisioner: rollbook-sandbox
allowVolumeExpansion: true
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: limited}
provisioner: rollbook-sandbox
allowVolumeExpansion: true
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fixed}
provisioner: rollbook-sandbox
";

/// Marks a folder as a sandbox's, and is locked while that sandbox runs.
const LOCK: &str = "sandbox.lock";

/// How to start a [`Sandbox`].
#[derive(Clone, Debug)]
pub struct Options {
    /// Where state and logs go. By default a temporary folder, which is removed in the end
    /// unless `ROLLBOOK_SANDBOX_KEEP` is set.
    pub dir: Option<PathBuf>,
    /// The folder with the Kubernetes programs. By default they are found as by [`crate::tool`].
    pub tools: Option<PathBuf>,
    /// Whether to record requests for [`Sandbox::audit`].
    pub audit: bool,
    /// What the stand-ins' delays and timeouts are divided by.
    pub speed: f64,
}

impl Default for Options {
    fn default() -> Self {
        Self { dir: None, tools: None, audit: false, speed: 1.0 }
    }
}

/// A running cluster. It has a runtime of its own, so it can be used from any other.
pub struct Sandbox {
    // Fields are dropped in this order: the node stops, then the programs, then the folder goes.
    _stop: oneshot::Sender<()>,
    plane: ControlPlane,
    _lock: File,
    _cleaner: Option<Guardian>,
    dir: PathBuf,
    kubeconfig: PathBuf,
    tools: Option<PathBuf>,
    network: PodNetwork,
    world: Arc<World>,
    namespaces: AtomicUsize,
    addresses: Mutex<HashSet<SocketAddr>>,
}

impl Sandbox {
    /// The sandbox that the tests of one binary share. Panics if it cannot start.
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<Result<Sandbox>> = OnceLock::new();
        let started = SHARED.get_or_init(|| Self::start(Options::default()));
        started.as_ref().unwrap_or_else(|error| panic!("the sandbox did not start: {error:#}"))
    }

    /// Starts a sandbox, blocking until it is usable. It stops when dropped.
    pub fn start(options: Options) -> Result<Self> {
        Self::start_in_thread(options, false)
    }

    /// Like [`Self::start`], with each Druid pod a real JVM of the release that its image tag names.
    /// It needs Java and Maven, and fetches each release once.
    pub fn start_with_real_druid(options: Options) -> Result<Self> {
        Self::start_in_thread(options, true)
    }

    fn start_in_thread(options: Options, real_druid: bool) -> Result<Self> {
        ensure!(SPEEDS.contains(&options.speed), "the speed must be within {SPEEDS:?}");
        let (report, started) = mpsc::channel();
        std::thread::Builder::new().name("sandbox".into()).spawn(move || {
            let (stop, stopped) = oneshot::channel();
            match tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build() {
                Ok(runtime) => runtime.block_on(async {
                    let _ = report.send(Self::boot(options, real_druid, stop).await);
                    let _ = stopped.await;
                }),
                Err(error) => drop(report.send(Err(error.into()))),
            }
        })?;
        started.recv().map_err(|_| anyhow!("the sandbox's thread panicked"))?
    }

    async fn boot(options: Options, real_druid: bool, stop: oneshot::Sender<()>) -> Result<Self> {
        let dir = match &options.dir {
            Some(dir) => std::path::absolute(dir)?,
            None => tempfile::Builder::new().prefix("rollbook-sandbox-").tempdir()?.keep(),
        };
        let temporary = options.dir.is_none() && std::env::var_os("ROLLBOOK_SANDBOX_KEEP").is_none();
        let cleaner = temporary.then(|| Guardian::of_directory(&dir)).transpose()?;
        let lock = occupy(&dir).with_context(|| format!("cannot use the folder {}", dir.display()))?;
        let real_druid = if real_druid { Some(RealDruid::prepare(&dir).await?) } else { None };
        let network = PodNetwork::claim()?;
        let plane = ControlPlane::start(&dir, &options, &network).await?;
        apply::yaml(&plane.client()?, "default", STORAGE_CLASSES).await?;

        let identity = Kubeconfig::read_from(plane.kubeconfig_for_user("sandbox-node")?)?;
        let mut config = kube::Config::from_custom_kubeconfig(identity, &Default::default()).await?;
        config.proxy_url = None;
        let world = Arc::new(World::new(options.speed));
        tokio::spawn(Node::join(config.try_into()?, network.clone(), world.clone(), real_druid).await?.run());
        Ok(Self {
            kubeconfig: plane.publish_kubeconfig()?,
            _stop: stop,
            plane,
            _lock: lock,
            _cleaner: cleaner,
            dir,
            tools: options.tools,
            network,
            world,
            namespaces: AtomicUsize::new(1),
            addresses: Mutex::default(),
        })
    }

    /// A new administrator's client. It works only as long as the calling runtime lives.
    pub fn client(&self) -> Client {
        self.plane.client().expect("this configuration made a client at start-up")
    }

    /// The folder with the sandbox's state and logs.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The kubeconfig of the user `admin`.
    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// A kubeconfig with every right, whose requests the audit log lists under `user`.
    pub fn kubeconfig_for_user(&self, user: &str) -> Result<PathBuf> {
        self.plane.kubeconfig_for_user(user)
    }

    /// A kubeconfig with just the rights of an existing ServiceAccount, valid for a day.
    pub async fn kubeconfig_for_service_account(&self, namespace: &str, name: &str) -> Result<PathBuf> {
        let request: TokenRequest =
            serde_json::from_value(json!({"spec": {"audiences": [], "expirationSeconds": 86_400}}))?;
        let accounts = Api::<ServiceAccount>::namespaced(self.client(), namespace);
        let granted = accounts.create_token_request(name, &Default::default(), &request).await;
        let status = granted.with_context(|| format!("no token for the ServiceAccount {namespace}/{name}"))?.status;
        let token = status.context("the API server sent no token")?.token;
        self.plane.write_kubeconfig(&format!("{namespace}.{name}.kubeconfig"), json!({"token": token}))
    }

    /// Finds a program such as `kubectl` or `helm`.
    pub fn tool(&self, name: &str) -> Result<PathBuf> {
        tools::find(self.tools.as_deref(), name)
    }

    /// Applies documents of any kind, server-side, and waits until any CRDs among them are served.
    pub async fn apply_yaml(&self, yaml: &str) -> Result<()> {
        apply::yaml(&self.client(), "default", yaml).await
    }

    /// Kills the API server, and returns once a new one is ready at the same address.
    pub async fn restart_api_server(&self) -> Result<()> {
        self.plane.restart_api_server().await
    }

    /// Every request so far, except those of the control plane and the node.
    pub fn audit(&self) -> Result<Vec<Request>> {
        audit::read(&self.dir)
    }

    /// A loopback address and port that nothing listens on, and that no other caller gets.
    pub fn free_address(&self) -> SocketAddr {
        loop {
            let [address] = self.network.free_ports().expect("the loopback interface has a free port");
            if lock(&self.addresses).insert(address) {
                return address;
            }
        }
    }

    /// Creates the namespace `PREFIX-N`. Panics if that is refused.
    pub async fn namespace(&self, prefix: &str) -> Namespace {
        let name = format!("{prefix}-{}", self.namespaces.fetch_add(1, Ordering::Relaxed));
        let namespace = self.existing_namespace(&name);
        // Pods are refused until the account exists, so do not wait for its controller.
        for (kind, name) in [("Namespace", name.as_str()), ("ServiceAccount", "default")] {
            let object = json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}});
            namespace.apply_yaml(&object.to_string()).await.expect("the namespace is created");
        }
        namespace
    }

    /// The handle of a namespace that something else creates.
    pub fn existing_namespace(&self, name: &str) -> Namespace {
        Namespace::new(name, self.client(), self.plane.admin(), self.world.space(name))
    }
}

/// Takes a folder for a new cluster. Only a folder that a sandbox has marked is ever cleared.
fn occupy(dir: &Path) -> Result<File> {
    const STATE: [&str; 5] = ["kubeconfig", audit::LOG, "etcd", real_druid::FILES, real_druid::LOGS];
    fs::create_dir_all(dir)?;
    if !dir.join(LOCK).exists() {
        let foreign = STATE.iter().chain(&["ca.crt", "server.crt", "server.key"]).find(|name| dir.join(name).exists());
        ensure!(foreign.is_none(), "it holds {}, which no sandbox wrote; name another folder", foreign.unwrap_or(&""));
    }
    let lock = File::create(dir.join(LOCK))?;
    ensure!(lock.try_lock().is_ok(), "another sandbox runs in it; stop that one or name another folder");
    for path in STATE.map(|name| dir.join(name)) {
        if path.is_dir() {
            fs::remove_dir_all(path)?;
        } else if path.exists() {
            fs::remove_file(path)?;
        }
    }
    Ok(lock)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_with_a_foreign_kubeconfig_is_refused_and_untouched() {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("kubeconfig"), "precious").unwrap();
        assert!(occupy(dir.path()).unwrap_err().to_string().contains("no sandbox wrote"));
        assert_eq!(fs::read_to_string(dir.path().join("kubeconfig")).unwrap(), "precious");
    }

    #[test]
    fn a_folder_in_use_is_refused() {
        let dir = tempfile::tempdir().unwrap();
        let _first = occupy(dir.path()).unwrap();
        assert!(occupy(dir.path()).unwrap_err().to_string().contains("another sandbox"));
    }
}
