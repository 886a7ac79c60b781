//! The ServiceMonitor, the dashboard and the vmagent.

use kube::ResourceExt;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Value, json};

use super::{
    compact,
    containers::{from_secret, mount, read_only_mount, restricted},
    optional::{Component, MONITORING, Map},
};
use crate::{
    memgraph::{
        api::{MemgraphCluster, Metadata, ServiceMonitor, Vmagent},
        names::{self, METRICS_PORT, Set},
    },
    objects::Kind,
};

const VMAGENT_PORT: u16 = 8429;
/// Its image names no user.
const NOBODY: u32 = 65534;
const SCRAPE_FILE: &str = "scrape.yml";

pub(super) fn objects(cluster: &MemgraphCluster, pods: &[(Set, u32)]) -> Vec<Value> {
    let Some(wanted) = &cluster.spec.monitoring else { return Vec::new() };
    let component = |name| Component { cluster, name, marker: MONITORING };
    let monitor = wanted.service_monitor.iter().map(|it| service_monitor(component("monitoring"), it));
    let dashboard = wanted.grafana_dashboard.iter().map(|it| dashboard(component("grafana-dashboard"), it));
    let agent = component("vmagent");
    let agent = wanted.vmagent_remote.iter().flat_map(|it| [scrape_config(agent, it, pods), vmagent(agent, it)]);
    monitor.chain(dashboard).chain(agent).collect()
}

fn service_monitor(component: Component, wanted: &ServiceMonitor) -> Value {
    // Only the headless Services have a port of this name, so each pod is scraped once.
    let mut endpoint = compact(json!({
        "port": "metrics",
        "path": "/metrics",
        "scheme": "http",
        "interval": wanted.interval.as_ref().filter(|interval| !interval.is_empty()),
    }));
    // Prometheus dials pod addresses, which no certificate names.
    if component.cluster.spec.bolt_tls_secret().is_some() {
        (endpoint["scheme"], endpoint["tlsConfig"]) = (json!("https"), json!({ "insecureSkipVerify": true }));
    }
    let mut selector = component.selector();
    selector.remove("app.kubernetes.io/component");
    let spec = json!({ "selector": { "matchLabels": selector }, "endpoints": [endpoint] });
    component.object(Kind::ServiceMonitor, &component.cluster.name_any(), [&wanted.labels, &wanted.annotations], spec)
}

fn dashboard(component: Component, wanted: &Metadata) -> Value {
    let usual = Map::from([("grafana_dashboard".into(), "1".into())]);
    let labels = if wanted.labels.is_empty() { &usual } else { &wanted.labels };
    let files = json!({ "memgraph_openmetrics.json": include_str!("dashboard.json") });
    let name = names::dashboard(&component.cluster.name_any());
    component.object(Kind::ConfigMap, &name, [labels, &wanted.annotations], files)
}

fn scrape_config(component: Component, wanted: &Vmagent, pods: &[(Set, u32)]) -> Value {
    let cluster = component.cluster;
    let targets = pods.iter().map(|&(set, ordinal)| format!("{}:{METRICS_PORT}", names::host(cluster, set, ordinal)));
    let mut job = json!({
        "job_name": "memgraph",
        "metrics_path": "/metrics",
        "static_configs": [{ "targets": Vec::from_iter(targets) }],
    });
    if cluster.spec.bolt_tls_secret().is_some() {
        (job["scheme"], job["tls_config"]) = (json!("https"), json!({ "insecure_skip_verify": true }));
    }
    let global = json!({ "scrape_interval": wanted.scrape_interval, "external_labels": wanted.external_labels });
    let config = json!({ "global": compact(global), "scrape_configs": [job] });
    // JSON is YAML, but for a few raw characters. And before it parses the file, vmagent replaces %{NAME} by a variable.
    let escaped = |character: char| match character {
        '%' | '\x7f'.. => format!("\\U{:08X}", u32::from(character)),
        _ => character.into(),
    };
    let text = format!("{config:#}\n").chars().map(escaped).collect();
    component.config_map(&names::vmagent_config(&cluster.name_any()), SCRAPE_FILE, text)
}

/// A URL for Kubernetes' `args` or for Vector's file, which both read `$$` as `$` and expand a single one.
/// vmagent splits at commas, and both agents give brackets and braces a meaning.
pub(super) fn inert_url(url: &str) -> String {
    const ENCODED: &AsciiSet =
        &CONTROLS.add(b' ').add(b'"').add(b'\'').add(b'\\').add(b',').add(b'{').add(b'}').add(b'(').add(b')');
    utf8_percent_encode(url, ENCODED).to_string().replace("SECRET[", "SECRET%5B").replace('$', "$$")
}

fn vmagent(component: Component, wanted: &Vmagent) -> Value {
    let (config, buffer, login) = ("/etc/vmagent/config", "/tmpData", "/etc/vmagent/basic-auth");
    let cluster = component.cluster.name_any();
    let mut arguments = vec![
        format!("-promscrape.config={config}/{SCRAPE_FILE}"),
        // A scale then needs no restart, which would drop the buffer.
        "-promscrape.configCheckInterval=1m".into(),
        format!("-remoteWrite.url={}", inert_url(&wanted.remote_write.url)),
        format!("-remoteWrite.tmpDataPath={buffer}"),
        format!("-httpListenAddr=:{VMAGENT_PORT}"),
    ];
    let (mut variables, mut mounts) = (Vec::new(), vec![read_only_mount("config", config), mount("data", buffer)]);
    let mut volumes = vec![
        json!({ "name": "config", "configMap": { "name": names::vmagent_config(&cluster) } }),
        json!({ "name": "data", "emptyDir": {} }),
    ];
    if let Some(secret) = wanted.remote_write.basic_auth.as_ref().map(|auth| &auth.secret_ref.name) {
        arguments.push("-remoteWrite.basicAuth.username=$(VMAGENT_BASIC_AUTH_USERNAME)".into());
        arguments.push(format!("-remoteWrite.basicAuth.passwordFile={login}/password"));
        variables.push(from_secret("VMAGENT_BASIC_AUTH_USERNAME", secret, "username"));
        mounts.push(read_only_mount("basic-auth", login));
        let source = json!({ "secretName": secret, "items": [{ "key": "password", "path": "password" }] });
        volumes.push(json!({ "name": "basic-auth", "secret": source }));
    }
    let container = compact(json!({
        "name": component.name,
        "image": wanted.image(),
        "imagePullPolicy": wanted.image.pull_policy,
        "args": arguments,
        "env": variables,
        "ports": [{ "name": "http", "containerPort": VMAGENT_PORT, "protocol": "TCP" }],
        "readinessProbe": { "httpGet": { "path": "/health", "port": "http" } },
        "resources": wanted.resources,
        "securityContext": restricted(),
        "volumeMounts": mounts,
    }));
    let pod = compact(json!({
        "automountServiceAccountToken": false,
        "imagePullSecrets": component.cluster.spec.image_pull_secrets,
        "securityContext": {
            "runAsNonRoot": true,
            "runAsUser": NOBODY,
            "runAsGroup": NOBODY,
            "fsGroup": NOBODY,
            "seccompProfile": { "type": "RuntimeDefault" },
        },
        "containers": [container],
        "volumes": volumes,
    }));
    let spec = json!({
        "replicas": 1,
        "selector": { "matchLabels": component.selector() },
        "template": { "metadata": { "labels": component.labels(&Map::new()) }, "spec": pod },
    });
    component.object(Kind::Deployment, &format!("{cluster}-vmagent"), [&Map::new(); 2], spec)
}
