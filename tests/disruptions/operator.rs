//! The operator, with the rights that the chart grants.

use std::{
    cell::RefCell,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::authorization::v1::SubjectAccessReview;
use kube::Api;
use rollbook_sandbox::{Process, Sandbox, wait_for};
use serde_json::json;

const ROLLBOOK: &str = env!("CARGO_BIN_EXE_rollbook");
pub const GO_OPERATOR: &str = "ROLLBOOK_GO_DRUID_OPERATOR";
const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/charts/rollbook");

pub struct Operator {
    kubeconfig: PathBuf,
    admin: PathBuf,
    process: RefCell<Process>,
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn run(kubeconfig: &Path, log: PathBuf) -> Result<Process> {
    let mut command = Command::new(ROLLBOOK);
    command.arg("run").env("KUBECONFIG", kubeconfig).env_remove("WATCH_NAMESPACE").env_remove("DENY_LIST");
    Process::spawn(&mut command, log)
}

impl Operator {
    pub async fn start(sandbox: &Sandbox) -> Result<Self> {
        sandbox.apply_yaml(&output(Command::new(ROLLBOOK).arg("crds"))?).await?;
        let mut helm = Command::new(sandbox.tool("helm")?);
        helm.args(["template", "rollbook", CHART, "--namespace=default"]);
        helm.args(["--show-only=templates/rbac.yaml", "--set=crds.install=false"]);
        sandbox.apply_yaml(&output(&mut helm)?).await?;

        // The API server learns of new roles through a watch, and the operator exits if it is refused.
        let right = json!({ "verb": "list", "resource": "pods" });
        let spec = json!({ "user": "system:serviceaccount:default:rollbook", "resourceAttributes": right });
        let review: SubjectAccessReview = serde_json::from_value(json!({ "spec": spec }))?;
        let allowed = async || {
            let answer = Api::all(sandbox.client()).create(&Default::default(), &review).await;
            answer.is_ok_and(|answer| answer.status.is_some_and(|status| status.allowed))
        };
        wait_for("the roles to take effect", allowed).await;

        let kubeconfig = sandbox.kubeconfig_for_service_account("default", "rollbook").await?;
        Ok(Self {
            process: run(&kubeconfig, sandbox.dir().join("operator.log"))?.into(),
            kubeconfig,
            admin: sandbox.kubeconfig().into(),
        })
    }

    /// Sends SIGKILL, and starts another.
    pub fn kill_and_restart(&self) -> Result<()> {
        let mut process = self.process.borrow_mut();
        process.kill();
        *process = run(&self.kubeconfig, process.log_path().to_owned())?;
        Ok(())
    }

    pub fn hand_over_to_go(&self) -> Result<()> {
        let mut go = Command::new(std::env::var_os(GO_OPERATOR).with_context(|| format!("set {GO_OPERATOR}"))?);
        go.args(["--metrics-bind-address=0", "--health-probe-bind-address=0"]).env("KUBECONFIG", &self.admin);
        let mut process = self.process.borrow_mut();
        process.kill();
        *process = Process::spawn(&mut go, process.log_path())?;
        Ok(())
    }

    pub fn log_tail(&self) -> String {
        let log = self.process.borrow().log();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(15)..].join("\n")
    }
}
