//! The objects of a cluster named `g`, in the shape that the source of Memgraph's own operator gives them.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// What differs between its builds.
#[derive(Clone, Copy)]
pub struct Build {
    pub first_id: u32,
    /// Otherwise the flags are arguments, and the log has a claim of its own.
    pub flag_file: bool,
    pub system_user: bool,
}

pub const NEWEST: Build = Build { first_id: 0, flag_file: true, system_user: true };
pub const EARLY: Build = Build { first_id: 1, flag_file: false, system_user: false };

fn hash(text: &str) -> String {
    Sha256::digest(text)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn mount(name: &str, path: &str, read_only: bool) -> Value {
    let mut mount = json!({ "name": name, "mountPath": path });
    if read_only {
        mount["readOnly"] = true.into();
    }
    mount
}

/// Each role's Services, flags and StatefulSet.
pub fn objects(build: Build, namespace: &str, spec: &Value) -> Vec<Value> {
    let roles = [("coordinator", "coordinators", "coordinators", 3), ("data", "data", "dataInstances", 2)];
    let role = |(component, key, count, usual): (&'static str, &'static str, &str, u64)| {
        let role = Role { build, namespace, spec, component, key };
        let flags = build.flag_file.then(|| role.config_map());
        let replicas = spec[count].as_u64().unwrap_or(usual);
        [role.service()].into_iter().chain(flags).chain([role.stateful_set(replicas)]).chain(role.external(replicas))
    };
    roles.into_iter().flat_map(role).collect()
}

struct Role<'a> {
    build: Build,
    namespace: &'a str,
    spec: &'a Value,
    component: &'static str,
    /// Its key in the spec's blocks.
    key: &'static str,
}

impl Role<'_> {
    fn name(&self) -> String {
        format!("g-{}", self.component)
    }

    fn selector(&self) -> Value {
        json!({ "app.kubernetes.io/name": "memgraph", "app.kubernetes.io/instance": "g", "app.kubernetes.io/component": self.component })
    }

    fn labels(&self, users: &str) -> Value {
        let mut labels = self.selector();
        labels["app.kubernetes.io/managed-by"] = "memgraph-operator".into();
        for (key, value) in self.spec["labels"][self.key][users].as_object().into_iter().flatten() {
            labels[key] = value.clone();
        }
        labels
    }

    fn ports(&self) -> [(&'static str, u16); 4] {
        let peers = if self.component == "data" { ("replication", 20000) } else { ("coordinator", 12000) };
        [("bolt", 7687), ("management", 10000), peers, ("metrics", 9091)]
    }

    fn service(&self) -> Value {
        json!({
            "apiVersion": "v1", "kind": "Service",
            "metadata": { "name": self.name(), "labels": self.labels("serviceLabels") },
            "spec": {
                "clusterIP": "None", "publishNotReadyAddresses": true, "selector": self.selector(),
                "ports": self.ports().map(|(name, port)| json!({ "name": name, "port": port, "targetPort": 0 })),
            },
        })
    }

    /// A load balancer for all coordinators, or one for each data instance.
    fn external(&self, replicas: u64) -> Vec<Value> {
        let service = |pod: Option<String>| {
            let (mut labels, mut selector) = (self.labels("serviceLabels"), self.selector());
            labels["memgraph.com/external-access"] = "true".into();
            if let Some(pod) = &pod {
                selector["statefulset.kubernetes.io/pod-name"] = pod.as_str().into();
            }
            json!({
                "apiVersion": "v1", "kind": "Service",
                "metadata": { "name": format!("{}-external", pod.unwrap_or(self.name())), "labels": labels },
                "spec": { "type": "LoadBalancer", "selector": selector, "ports": [{ "name": "bolt", "port": 7687, "targetPort": 0 }] },
            })
        };
        match self.component {
            _ if self.spec["externalAccess"].is_null() => Vec::new(),
            "data" => (0..replicas).map(|ordinal| service(Some(format!("g-data-{ordinal}")))).collect(),
            _ => vec![service(None)],
        }
    }

    /// Coordinator settings are among them.
    fn flags(&self) -> BTreeMap<String, String> {
        let base = [("log_level", "INFO"), ("also_log_to_stderr", "true"), ("log_retention_days", "35")];
        let user =
            self.build.system_user.then_some(("system_user_internal_hash_file", "/etc/memgraph/system-user/hash"));
        let given = self.spec["flags"][self.key].as_object().into_iter().flatten();
        let all = base.into_iter().chain(user).chain(given.map(|(key, value)| (&**key, value.as_str().unwrap())));
        all.map(|(key, value)| (key.replace('-', "_"), value.into())).collect()
    }

    fn config_map(&self) -> Value {
        let file: String = self.flags().iter().map(|(key, value)| format!("--{key}={value}\n")).collect();
        json!({
            "apiVersion": "v1", "kind": "ConfigMap",
            "metadata": { "name": format!("{}-flags", self.name()), "labels": self.labels("") },
            "data": { "memgraph.flags": file },
        })
    }

    fn claims(&self) -> Vec<(&'static str, &'static str)> {
        let log = (!self.build.flag_file).then_some(("log-storage", "/var/log/memgraph"));
        let dumps =
            self.spec["coreDumps"][self.key]["size"].is_string().then_some(("core-dumps", "/var/core/memgraph"));
        [("lib-storage", "/var/lib/memgraph")].into_iter().chain(log).chain(dumps).collect()
    }

    fn stateful_set(&self, replicas: u64) -> Value {
        let size = self.spec["storage"][self.key]["libPVCSize"].as_str().unwrap_or("10Gi");
        let claim = |(name, _)| {
            json!({
                "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": { "name": name },
                "spec": { "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": size } } },
            })
        };
        let retention = self.spec["storage"]["retentionPolicy"].as_str().unwrap_or("Retain");
        let mut template = json!({ "metadata": { "labels": self.labels("podLabels") }, "spec": self.pod() });
        if self.build.flag_file {
            let at_start =
                self.flags().into_iter().filter(|(key, _)| key != "log_level" && key != "also_log_to_stderr");
            let flags: String = at_start.map(|(key, value)| format!("{key}={}\n", hash(&value))).collect();
            template["metadata"]["annotations"] =
                json!({ "memgraph.com/flags": flags, "memgraph.com/template-hash": hash(&template.to_string()) });
        }
        json!({
            "apiVersion": "apps/v1", "kind": "StatefulSet",
            "metadata": { "name": self.name(), "labels": self.labels("statefulSetLabels") },
            "spec": {
                "replicas": replicas, "serviceName": self.name(), "selector": { "matchLabels": self.selector() },
                "podManagementPolicy": "Parallel", "updateStrategy": { "type": "OnDelete" },
                "persistentVolumeClaimRetentionPolicy": { "whenDeleted": retention, "whenScaled": retention },
                "volumeClaimTemplates": Vec::from_iter(self.claims().into_iter().map(claim)),
                "template": template,
            },
        })
    }

    fn arguments(&self) -> Vec<String> {
        let fixed = "--bolt-port=7687 --management-port=10000 --metrics-port=9091 --metrics-format=OpenMetrics --data-directory=/var/lib/memgraph/mg_data";
        let own = match self.build.flag_file {
            true => {
                "--flag-file=/etc/memgraph-flags/memgraph.flags --bolt-address=0.0.0.0 --monitoring-address=0.0.0.0 --monitoring-port=7444 --log-file=/var/lib/memgraph/logs/memgraph.log"
            }
            false => {
                "--log-level=TRACE --also-log-to-stderr --log-file=/var/log/memgraph/memgraph.log --log-retention-days=35"
            }
        };
        let tls = self.spec["tls"]["bolt"].is_object();
        let tls = tls.then_some("--bolt-cert-file=/etc/memgraph/ssl/tls.crt --bolt-key-file=/etc/memgraph/ssl/tls.key");
        [own, fixed].into_iter().chain(tls).flat_map(|words| words.split(' ')).map(String::from).collect()
    }

    fn pod(&self) -> Value {
        let (spec, is_data) = (self.spec, self.component == "data");
        let image = format!("docker.io/memgraph/memgraph:{}", spec["image"]["tag"].as_str().unwrap());
        let restricted = json!({
            "allowPrivilegeEscalation": false, "capabilities": { "drop": ["ALL"] }, "readOnlyRootFilesystem": true,
            "runAsNonRoot": true, "seccompProfile": { "type": "RuntimeDefault" },
        });
        let secret = |name: &str, secret: &Value, keys: &[&str]| {
            let items = Vec::from_iter(keys.iter().map(|key| json!({ "key": key, "path": key })));
            json!({ "name": name, "secret": { "secretName": secret, "items": items } })
        };
        let claims = Vec::from_iter(self.claims().into_iter().map(|(name, path)| mount(name, path, false)));
        let (mut mounts, mut volumes) = (claims.clone(), vec![json!({ "name": "tmp", "emptyDir": {} })]);
        mounts.insert(1, mount("tmp", "/tmp", false));
        if self.build.flag_file {
            mounts.push(mount("flags", "/etc/memgraph-flags", true));
            volumes.push(json!({ "name": "flags", "configMap": { "name": format!("{}-flags", self.name()) } }));
        }
        if self.build.system_user {
            mounts.push(mount("system-user", "/etc/memgraph/system-user", true));
            volumes.push(secret("system-user", &json!("g-system-user-hash"), &["hash"]));
        }
        if let Some(name) = spec.pointer("/tls/bolt/secretRef/name") {
            mounts.push(mount("bolt-tls", "/etc/memgraph/ssl", true));
            volumes.push(secret("bolt-tls", name, &["tls.crt", "tls.key"]));
        }

        let licence = ["MEMGRAPH_ENTERPRISE_LICENSE", "MEMGRAPH_ORGANIZATION_NAME"].map(
            |key| json!({ "name": key, "valueFrom": { "secretKeyRef": { "name": "memgraph-secrets", "key": key } } }),
        );
        let own_name = json!({ "name": "POD_NAME", "valueFrom": { "fieldRef": { "fieldPath": "metadata.name" } } });
        let extra = spec["extraEnv"][self.key].as_array().into_iter().flatten().cloned();
        let mut memgraph = json!({
            "name": "memgraph", "image": image, "imagePullPolicy": "IfNotPresent", "args": self.arguments(),
            "env": Vec::from_iter((!is_data).then_some(own_name).into_iter().chain(licence).chain(extra)),
            "ports": self.ports().map(|(name, port)| json!({ "name": name, "containerPort": port })),
            "readinessProbe": {
                "tcpSocket": { "port": if is_data { 7687 } else { 12000 } }, "failureThreshold": 20, "timeoutSeconds": 10,
                "periodSeconds": spec["readinessProbe"]["periodSeconds"].as_u64().unwrap_or(5),
            },
            "resources": spec["resources"][self.key].as_object().cloned().unwrap_or_default(),
            "securityContext": restricted, "volumeMounts": mounts,
        });
        if !is_data {
            let script = [
                "ordinal=\"${POD_NAME##*-}\"\nexec /usr/lib/memgraph/memgraph".into(),
                format!("--coordinator-id=\"{}\"", ["$ordinal", "$((ordinal + 1))"][self.build.first_id as usize]),
                format!("--coordinator-hostname=\"${{POD_NAME}}.g-coordinator.{}.svc.cluster.local\"", self.namespace),
                "--coordinator-port=12000".into(),
                "\"$@\"".into(),
            ];
            memgraph["command"] = json!(["/bin/sh", "-ec", script.join(" \\\n  ")]);
            memgraph["args"].as_array_mut().unwrap().insert(0, "memgraph".into());
        }

        let init = |name: &str, script: String| json!({ "name": name, "image": image, "imagePullPolicy": "IfNotPresent", "command": ["/bin/sh", "-ec", script], "securityContext": { "runAsUser": 0 } });
        let count = spec["sysctlInitContainer"]["maxMapCount"].as_u64();
        let dumps = self.claims().iter().any(|(name, _)| *name == "core-dumps");
        let inits = [
            count
                .map(|count| init("init-sysctl", format!("want={count}; echo $want | tee /proc/sys/vm/max_map_count"))),
            dumps.then(|| init("init-core-pattern", "echo core.%e | tee /proc/sys/kernel/core_pattern".into())),
            spec.get("fixOwnershipInitContainer")
                .map(|_| init("init-fix-perms", "chown -R 101:103 /var/lib/memgraph".into())),
        ];
        let uploader = spec["coreDumps"]["uploader"]["image"].as_str().filter(|_| dumps).map(|image| json!({
            "name": "core-dumps-uploader", "image": image, "imagePullPolicy": "IfNotPresent", "securityContext": restricted,
            "env": [{ "name": "CORE_DUMPS_DIR", "value": "/var/core/memgraph" }],
            "volumeMounts": [mount("core-dumps", "/var/core/memgraph", true), mount("tmp", "/tmp", false)],
        }));
        let vector = spec["monitoring"]["vectorRemote"].is_object().then(|| {
            volumes.push(json!({ "name": "vector-config", "configMap": { "name": "g-vector-config" } }));
            volumes.push(json!({ "name": "vector-data", "emptyDir": {} }));
            let field = |name: &str, path: &str| json!({ "name": name, "valueFrom": { "fieldRef": { "fieldPath": path } } });
            json!({
                "name": "vector", "image": "docker.io/timberio/vector:0.49.0-debian", "imagePullPolicy": "IfNotPresent",
                "args": ["--config", "/etc/vector/config/vector.yaml"], "securityContext": restricted, "resources": {},
                "env": [{ "name": "ROLE", "value": self.component }, field("POD_NAME", "metadata.name"), field("POD_NAMESPACE", "metadata.namespace")],
                "volumeMounts": [mount("vector-config", "/etc/vector/config", true), mount("vector-data", "/vector-data", false)],
            })
        });
        json!({
            "terminationGracePeriodSeconds": 300,
            "securityContext": { "runAsUser": 101, "runAsGroup": 103, "fsGroup": 103, "runAsNonRoot": true, "seccompProfile": { "type": "RuntimeDefault" } },
            "initContainers": Vec::from_iter(inits.into_iter().flatten()),
            "containers": Vec::from_iter([memgraph].into_iter().chain(uploader).chain(vector)),
            "volumes": volumes,
        })
    }
}
