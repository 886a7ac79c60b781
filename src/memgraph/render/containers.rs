//! The containers of a pod. Scripts are constants: whatever varies reaches them as an argument.

use serde_json::{Value, json};

use super::{FLAG_FILE, Role, compact};
use crate::memgraph::api::{AwsCredentials, CorePattern, LogFile, Named, Uploader};
use crate::memgraph::names::{self, Set};

const LIB_DIR: &str = "/var/lib/memgraph";
const CORE_DUMPS_DIR: &str = "/var/core/memgraph";
const FLAGS_DIR: &str = "/etc/memgraph-flags";

/// All pods share one template, so the id comes from the pod's name; see [`names::coordinator_id`].
const START_COORDINATOR: &str = r#"exec /usr/lib/memgraph/memgraph --coordinator-id="$((${POD_NAME##*-} + 1))" "$@""#;
const RAISE_MAP_COUNT: &str =
    r#"[ "$(cat /proc/sys/vm/max_map_count)" -ge "$1" ] || echo "$1" >/proc/sys/vm/max_map_count"#;
const SET_CORE_PATTERN: &str = r#"echo "$1" >/proc/sys/kernel/core_pattern"#;
const FIX_OWNERSHIP: &str = r#"chown -R "$@""#;

/// A mounted TLS Secret.
pub(super) struct Certificate<'a> {
    pub volume: &'static str,
    pub secret: &'a str,
    dir: &'static str,
    /// Each flag, and the file that it names.
    files: &'static [(&'static str, &'static str)],
}

impl Role<'_> {
    pub(super) fn containers(&self) -> Vec<Value> {
        let spec = &self.cluster.spec;
        let uploader = spec.core_dumps.of(self.set).and(spec.core_dumps.uploader.as_ref());
        [self.memgraph()]
            .into_iter()
            .chain(uploader.map(core_dumps_uploader))
            .chain(self.vector())
            .chain(spec.user_containers.of(self.set).iter().map(users_container))
            .collect()
    }

    pub(super) fn init_containers(&self) -> Vec<Value> {
        let spec = &self.cluster.spec;
        let privileged = json!({ "privileged": true, "runAsUser": 0, "runAsNonRoot": false });
        let mut containers = Vec::new();
        if let Some(sysctl) = &spec.sysctl_init_container {
            let count = sysctl.max_map_count.to_string();
            containers.push(self.script("init-sysctl", RAISE_MAP_COUNT, &[&count], &privileged));
        }
        if spec.core_dumps.of(self.set).is_some() && spec.core_dumps.core_pattern == CorePattern::Operator {
            let pattern = format!("{CORE_DUMPS_DIR}/core.%e.%p.%t.%s");
            containers.push(self.script("init-core-pattern", SET_CORE_PATTERN, &[&pattern], &privileged));
        }
        containers.extend(self.fix_ownership());
        containers.extend(spec.init_containers.of(self.set).iter().map(users_container));
        containers
    }

    pub(super) fn certificates(&self) -> impl Iterator<Item = Certificate<'_>> {
        let spec = &self.cluster.spec;
        let bolt = spec.bolt_tls_secret().map(|secret| Certificate {
            volume: names::BOLT_TLS_VOLUME,
            secret,
            dir: "/etc/memgraph/ssl",
            files: &[("bolt-cert-file", "tls.crt"), ("bolt-key-file", "tls.key")],
        });
        let internal = spec.intra_cluster_tls_secret().map(|secret| Certificate {
            volume: names::CLUSTER_TLS_VOLUME,
            secret,
            dir: "/etc/memgraph/intra_cluster_tls",
            files: &[("cluster-cert-file", "tls.crt"), ("cluster-key-file", "tls.key"), ("cluster-ca-file", "ca.crt")],
        });
        bolt.into_iter().chain(internal)
    }

    fn memgraph(&self) -> Value {
        let spec = &self.cluster.spec;
        let command = (self.set == Set::Coordinator).then(|| shell(START_COORDINATOR, names::CONTAINER));
        let ports = self.ports().map(|(name, port)| json!({ "name": name, "containerPort": port, "protocol": "TCP" }));

        let mut mounts = self.claim_mounts();
        mounts.push(mount("tmp", "/tmp"));
        mounts.push(read_only_mount("flags", FLAGS_DIR));
        mounts.extend(self.certificates().map(|it| read_only_mount(it.volume, it.dir)));
        mounts.extend(spec.extra_volume_mounts.of(self.set).iter().map(|mount| json!(mount)));

        compact(json!({
            "name": names::CONTAINER,
            "image": spec.image(),
            "imagePullPolicy": spec.image.pull_policy,
            "command": command,
            "args": self.arguments(),
            "env": self.environment(),
            "ports": ports,
            "readinessProbe": self.readiness_probe(),
            "resources": spec.resources.of(self.set),
            "securityContext": restricted(),
            "volumeMounts": mounts,
        }))
    }

    /// There is no liveness probe: all ports stay closed for as long as recovery takes.
    fn readiness_probe(&self) -> Value {
        let wanted = &self.cluster.spec.readiness_probe;
        let (handler, check) = match self.set {
            Set::Coordinator => ("tcpSocket", json!({ "port": names::COORDINATOR_PORT })),
            Set::Data if wanted.data_command.is_empty() => ("tcpSocket", json!({ "port": names::BOLT_PORT })),
            Set::Data => ("exec", json!({ "command": wanted.data_command })),
        };
        json!({
            "failureThreshold": wanted.failure_threshold,
            "timeoutSeconds": wanted.timeout_seconds,
            "periodSeconds": wanted.period_seconds,
            handler: check,
        })
    }

    fn arguments(&self) -> Vec<String> {
        let mut arguments = Vec::new();
        if self.set == Set::Coordinator {
            let domain = names::domain(self.cluster, self.set);
            arguments.push(format!("--coordinator-hostname=$(POD_NAME).{domain}"));
            arguments.push(format!("--coordinator-port={}", names::COORDINATOR_PORT));
        }
        // Without the flag Memgraph logs to a path on the read-only root, and crashes.
        let log_file = match self.cluster.spec.storage.of(self.set).log_file {
            LogFile::LibClaim => format!("{LIB_DIR}/logs/memgraph.log"),
            LogFile::None => String::new(),
        };
        arguments.extend([
            format!("--flag-file={FLAGS_DIR}/{FLAG_FILE}"),
            format!("--bolt-port={}", names::BOLT_PORT),
            "--bolt-address=0.0.0.0".into(),
            format!("--management-port={}", names::MANAGEMENT_PORT),
            format!("--metrics-port={}", names::METRICS_PORT),
        ]);
        if self.takes_metrics_format() {
            arguments.push("--metrics-format=OpenMetrics".into());
        }
        arguments.extend([
            "--monitoring-address=0.0.0.0".into(),
            format!("--monitoring-port={}", names::MONITORING_PORT),
            format!("--data-directory={LIB_DIR}/mg_data"),
            format!("--log-file={log_file}"),
        ]);
        for Certificate { dir, files, .. } in self.certificates() {
            arguments.extend(files.iter().map(|(flag, file)| format!("--{flag}={dir}/{file}")));
        }
        // Memgraph prefers a setting that it has stored to a variable, and a flag to both.
        arguments.extend(self.aws_keys().map(|(_, [_, variable, flag])| format!("--{flag}=$({variable})")));
        arguments
    }

    /// Each with the name of its Secret.
    fn aws_keys(&self) -> impl Iterator<Item = (&str, [&'static str; 3])> {
        let credentials = self.cluster.spec.aws_credentials.iter().filter(|_| self.set == Set::Data);
        credentials.flat_map(|it| AwsCredentials::KEYS.map(|key| (it.secret_ref.name.as_str(), key)))
    }

    fn environment(&self) -> Vec<Value> {
        let spec = &self.cluster.spec;
        let licence = &spec.secrets;
        let mut variables = vec![
            from_secret("MEMGRAPH_ENTERPRISE_LICENSE", &licence.name, &licence.license_key),
            from_secret("MEMGRAPH_ORGANIZATION_NAME", &licence.name, &licence.organization_key),
        ];
        match (self.set, spec.login()) {
            (Set::Coordinator, _) => variables.push(from_field("POD_NAME", "metadata.name")),
            (Set::Data, Some(login)) => variables.extend([
                from_secret("MEMGRAPH_USER", login.secret, login.username_key),
                from_secret("MEMGRAPH_PASSWORD", login.secret, login.password_key),
            ]),
            (Set::Data, None) => {}
        }
        variables.extend(self.aws_keys().map(|(secret, [key, variable, _])| from_secret(variable, secret, key)));
        variables.extend(spec.extra_env.of(self.set).iter().map(|variable| json!(variable)));
        variables
    }

    fn claim_mounts(&self) -> Vec<Value> {
        let dumps = self.cluster.spec.core_dumps.of(self.set);
        let dumps = dumps.map(|_| mount(names::CORE_DUMPS_CLAIM, CORE_DUMPS_DIR));
        [mount(names::LIB_CLAIM, LIB_DIR)].into_iter().chain(dumps).collect()
    }

    fn fix_ownership(&self) -> Option<Value> {
        let spec = &self.cluster.spec;
        spec.fix_ownership_init_container.as_ref()?;
        let ids = &spec.security_context;
        let owner = format!("{}:{}", ids.run_as_user?, ids.run_as_group.or(ids.fs_group)?);
        let mounts = self.claim_mounts();
        let mut arguments = vec![owner.as_str()];
        arguments.extend(mounts.iter().filter_map(|mount| mount["mountPath"].as_str()));

        let mut root = restricted();
        root["runAsUser"] = 0.into();
        root["runAsNonRoot"] = false.into();
        // The second lets it enter the private directories that it handed over at an earlier start.
        root["capabilities"]["add"] = json!(["CHOWN", "DAC_OVERRIDE"]);
        let mut container = self.script("init-fix-perms", FIX_OWNERSHIP, &arguments, &root);
        container["volumeMounts"] = json!(mounts);
        Some(container)
    }

    fn script(&self, name: &str, script: &str, arguments: &[&str], security: &Value) -> Value {
        let spec = &self.cluster.spec;
        compact(json!({
            "name": name,
            "image": spec.image(),
            "imagePullPolicy": spec.image.pull_policy,
            "command": shell(script, name),
            "args": arguments,
            // Costs nothing, as init containers run first, and keeps the pod's quality-of-service class.
            "resources": spec.resources.of(self.set),
            "securityContext": security,
        }))
    }
}

fn core_dumps_uploader(uploader: &Uploader) -> Value {
    let mut env = vec![json!({ "name": "CORE_DUMPS_DIR", "value": CORE_DUMPS_DIR })];
    env.extend(uploader.env.iter().map(|variable| json!(variable)));
    let secrets = uploader.env_from_secrets.iter();
    let secrets: Vec<_> = secrets.map(|name| json!({ "secretRef": { "name": name } })).collect();
    compact(json!({
        "name": names::UPLOADER,
        "image": uploader.image,
        "imagePullPolicy": uploader.pull_policy,
        "command": uploader.command,
        "args": uploader.args,
        "env": env,
        "envFrom": secrets,
        "resources": uploader.resources,
        "securityContext": restricted(),
        "volumeMounts": [mount(names::CORE_DUMPS_CLAIM, CORE_DUMPS_DIR), mount("tmp", "/tmp")],
    }))
}

fn users_container(container: &Named) -> Value {
    let mut container = json!(container);
    if container["securityContext"].is_null() {
        container["securityContext"] = restricted();
    }
    container
}

pub(super) fn restricted() -> Value {
    json!({
        "allowPrivilegeEscalation": false,
        "readOnlyRootFilesystem": true,
        "capabilities": { "drop": ["ALL"] },
    })
}

/// The container's `args` follow `name` and become the script's `$1`, `$2` and so on.
fn shell(script: &str, name: &str) -> Value {
    json!(["/bin/sh", "-ec", script, name])
}

pub(super) fn from_secret(variable: &str, secret: &str, key: &str) -> Value {
    json!({ "name": variable, "valueFrom": { "secretKeyRef": { "name": secret, "key": key } } })
}

pub(super) fn from_field(variable: &str, path: &str) -> Value {
    json!({ "name": variable, "valueFrom": { "fieldRef": { "apiVersion": "v1", "fieldPath": path } } })
}

pub(super) fn mount(volume: &str, path: &str) -> Value {
    json!({ "name": volume, "mountPath": path })
}

pub(super) fn read_only_mount(volume: &str, path: &str) -> Value {
    json!({ "name": volume, "mountPath": path, "readOnly": true })
}
