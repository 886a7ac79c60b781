//! What a database tells the lifecycle about one pass.

use crate::rules::Verdict;
pub(crate) use crate::rules::properties::Workloads;

#[derive(Clone, Debug, Default)]
pub(crate) struct Evidence {
    /// What is wrong with the spec, naming the field and the fix.
    pub invalid_spec: Option<String>,
    /// A digest of what the spec refers to and restarts pods for. `None` while it cannot be read,
    /// which holds back success. A spec that refers to nothing has a constant here.
    pub inputs: Option<String>,
    /// The cluster's main image.
    pub image: String,
    /// A digest of every container's image.
    pub images: String,
    pub force_redeploy_token: Option<String>,
    pub expected_build_revision: Option<String>,
    /// Some node group has an expectation of its own.
    pub groups_expect_builds: bool,
    /// The spec says not to ask the database for its builds.
    pub skips_build_check: bool,
    pub progress_deadline_seconds: i64,
    /// The Unix second until which a pod that the rollout waits for may take to stop. The deadline counts from then.
    pub stopping_until: Option<i64>,
    pub workloads: Workloads,
    /// The decision that explains `workloads`.
    pub verdict: Option<Verdict>,
    /// When a team's wait may end.
    pub until: Option<jiff::Timestamp>,
    /// How what runs differs from the spec, in a way that the operator will not repair.
    pub drift: Option<String>,
    /// Pods that are ready on the wanted template.
    pub updated_pods: u32,
    pub total_pods: u32,
    /// What the database has yet to catch up on, such as transactions or segments. A fall counts as progress.
    pub lag: Option<u64>,
    pub builds: Builds,
    pub figures: Vec<WorkloadFigures>,
    pub subject: Subject,
}

/// What is rolled out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Subject {
    #[default]
    Pods,
    Ingestion,
    FailedIngestion,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Builds {
    /// Not asked for in this pass.
    #[default]
    NotRead,
    /// Asked for without a usable answer; says why.
    Unavailable(String),
    /// The database refused the login, or the Secret for it is missing; says which.
    Refused(String),
    /// One entry for every current pod.
    Read(Vec<PodBuild>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PodBuild {
    pub pod: String,
    pub image: String,
    /// The expectation that applies to this pod.
    pub expected: Option<String>,
    pub build: Build,
}

/// What a pod says that it runs. A blank value is `None`; with neither, the pod is unaccounted for.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Build {
    pub revision: Option<String>,
    pub version: Option<String>,
}

/// One workload, for the metrics.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct WorkloadFigures {
    pub name: String,
    pub node_type: &'static str,
    pub kind: &'static str,
    pub rolling: bool,
    /// Whether a pod has ended, crash-loops or cannot start. Only Druid tells.
    pub stuck: Option<bool>,
    pub desired: u32,
    pub updated: u32,
    pub ready: u32,
    pub generation: i64,
    pub observed_generation: i64,
}

impl Evidence {
    /// While pods roll, a difference is no news.
    pub(crate) fn lasting_drift(&self) -> Option<&str> {
        self.drift.as_deref().filter(|_| self.workloads == Workloads::Complete)
    }

    /// An empty token is no token. Any other reaches the pods as it stands, spaces included.
    pub(super) fn token(&self) -> Option<&str> {
        self.force_redeploy_token.as_deref().filter(|token| !token.is_empty())
    }

    pub(super) fn expectation(&self) -> Option<&str> {
        stated(&self.expected_build_revision)
    }
}

/// The trimmed value, unless it is blank.
pub(super) fn stated(value: &Option<String>) -> Option<&str> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty())
}
