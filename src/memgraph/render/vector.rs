//! The Vector sidecar and its configuration. The variables and paths are those of the Go operator's pods, so a pod
//! that was taken over can read this file too.

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::ResourceExt;
use serde_json::{Value, json};

use super::{
    Role, compact,
    containers::{from_field, from_secret, mount, read_only_mount, restricted},
    monitoring::inert_url,
    optional::{Component, MONITORING},
};
use crate::{
    memgraph::{
        api::MemgraphCluster,
        names::{self, MONITORING_PORT, VECTOR, VECTOR_VOLUMES},
    },
    text::digest,
};

const CONFIG_DIR: &str = "/etc/vector/config";
const FILE: &str = "vector.yaml";
const STATE_DIR: &str = "/vector-data";

const OWN_LABELS: [(&str, &str); 6] = [
    ("app", "memgraph"),
    ("job", "memgraph"),
    ("level", "{{ level }}"),
    ("namespace", "${POD_NAMESPACE}"),
    ("pod", "${POD_NAME}"),
    ("role", "${ROLE}"),
];

/// Memgraph does not escape backslashes, so some frames are not JSON. Those are sent whole.
const READ_FRAME: &str = r#"frame = object(parse_json(.message) ?? {}) ?? {}
.message = string(frame.message) ?? .message
.level = replace(replace(downcase(string(frame.level) ?? "unknown"), "warning", "warn"), "critical", "fatal")
"#;

/// Vector puts variables into the text before it parses that. In a block scalar, no quote in a password can end the
/// value. The defaults are for a pod that starts again before the roll has given it the variables.
const LOGIN: &str = "    auth:
      strategy: basic
      user: |2-
        ${LOGS_USERNAME:-}
      password: |2-
        ${LOGS_PASSWORD:-}
";

/// The pods mount it, so it is applied with them and not among the optional objects.
pub(super) fn config_map(cluster: &MemgraphCluster) -> Option<Value> {
    let wanted = cluster.spec.vector()?;
    let (mut program, mut labels) = (READ_FRAME.to_owned(), serde_json::Map::new());
    // A label is a template, and Vector has no escape for its `{{` and `%`. A field's value is taken as it is.
    let is_plain = |text: &str| text.chars().all(|it| it.is_ascii_alphanumeric() || " _.,:/@=+-".contains(it));
    for (name, value) in &wanted.extra_labels {
        if is_plain(value) {
            labels.insert(name.clone(), json!(value));
        } else {
            program += &format!(".label_{name} = decode_base64!(\"{}\")\n", BASE64_STANDARD.encode(value));
            labels.insert(name.clone(), json!(format!("{{{{ label_{name} }}}}")));
        }
    }
    labels.extend(OWN_LABELS.map(|(name, value)| (name.into(), value.into())));

    let mut source = json!({ "type": "websocket", "uri": format!("ws://127.0.0.1:{MONITORING_PORT}") });
    if cluster.spec.bolt_tls_secret().is_some() {
        source["uri"] = json!(format!("wss://127.0.0.1:{MONITORING_PORT}"));
        source["tls"] = json!({ "enabled": true, "verify_certificate": false, "verify_hostname": false });
    }
    let text = format!(
        "data_dir: {STATE_DIR}
sources:
  memgraph: {source}
transforms:
  lines:
    type: remap
    inputs: [memgraph]
    source: {program}
sinks:
  loki:
    type: loki
    inputs: [lines]
    endpoint: {endpoint}
    encoding: {{codec: text}}
    healthcheck: {{enabled: false}}
    labels: {labels}
{login}",
        program = json!(program),
        endpoint = json!(inert_url(&wanted.logs_endpoint)),
        labels = json!(labels),
        login = if wanted.auth.is_some() { LOGIN } else { "" },
    );
    let component = Component { cluster, name: VECTOR, marker: MONITORING };
    Some(component.config_map(&names::vector_config(&cluster.name_any()), FILE, text))
}

impl Role<'_> {
    /// It has no probe, since a log that cannot be shipped must not make the database unready.
    pub(super) fn vector(&self) -> Option<Value> {
        let wanted = self.cluster.spec.vector()?;
        let mut variables = vec![
            json!({ "name": "ROLE", "value": names::component(self.set) }),
            from_field("POD_NAME", "metadata.name"),
            from_field("POD_NAMESPACE", "metadata.namespace"),
        ];
        if let Some(secret) = wanted.auth.as_ref().map(|auth| &auth.secret_ref.name) {
            variables.push(from_secret("LOGS_USERNAME", secret, "username"));
            variables.push(from_secret("LOGS_PASSWORD", secret, "password"));
        }
        let [config, state] = VECTOR_VOLUMES;
        Some(compact(json!({
            "name": VECTOR,
            "image": wanted.image(),
            "imagePullPolicy": wanted.image.pull_policy,
            "args": ["--config", format!("{CONFIG_DIR}/{FILE}")],
            "env": variables,
            "resources": wanted.resources,
            "securityContext": restricted(),
            "volumeMounts": [read_only_mount(config, CONFIG_DIR), mount(state, STATE_DIR)],
        })))
    }

    pub(super) fn vector_volumes(&self) -> Vec<Value> {
        let [config, state] = VECTOR_VOLUMES;
        let config = json!({ "name": config, "configMap": { "name": names::vector_config(&self.name) } });
        self.cluster.spec.vector().map_or_else(Vec::new, |_| vec![config, json!({ "name": state, "emptyDir": {} })])
    }

    /// Vector reads its file once. The digest is of the spec and not of the file, which a new operator may word anew.
    pub(super) fn vector_annotation(&self) -> Option<(String, String)> {
        let wanted = self.cluster.spec.vector()?;
        let inputs = json!([wanted.logs_endpoint, wanted.extra_labels]);
        Some(("rollbook.io/vector-digest".into(), digest(inputs.to_string())))
    }
}
