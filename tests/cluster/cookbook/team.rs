//! A team's folder with every rule of the cookbook, and the operator that is built with it.

use std::{
    fs,
    net::SocketAddr,
    path::{Path, PathBuf},
    process::Command,
    sync::{Arc, Mutex},
};

use jiff::{Timestamp, ToSpan, Zoned, tz::TimeZone};
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpListener,
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const RECIPES: [(&str, &str); 6] = [
    ("maintenance-window", "window"),
    ("change-freeze", "freeze"),
    ("soak", "soak"),
    ("error-rate", "errors"),
    ("staging-first", "staging"),
    ("fleet", "fleet"),
];
/// Each rule holds only for the clusters whose label `rule` names it. `pinned` reads a pod's annotation.
const SCOPE: &str = "adds_to: start
facts:
  rule: {label: {of: resource, key: rule, values: [window, freeze, soak, errors, staging, fleet, pinned]}}
  pinned: {annotation: {of: pod, key: pinned, values: [yes]}}
reasons:
  Pinned: {outcome: wait, because: {pinned: [yes, unknown]}}
rows:
  - {id: pinned, when: {rule: pinned, pinned: [yes, unknown]}, then: {wait: Pinned}, say: '{name} is pinned'}
";

/// The window opens and the freeze ends at this time.
pub fn opening() -> Zoned {
    (Timestamp::now().to_zoned(TimeZone::UTC).date() + 2.days()).to_zoned(TimeZone::UTC).unwrap()
}

pub fn write_folder(folder: &Path, prometheus: SocketAddr) {
    let (tables, day) = (folder.join("runtime/permit"), opening());
    fs::create_dir_all(&tables).unwrap();
    fs::write(tables.join("scope.yaml"), SCOPE).unwrap();
    for (recipe, name) in RECIPES {
        let text = fs::read_to_string(format!("{ROOT}/examples/rules/{recipe}/runtime/permit/{name}.yaml")).unwrap();
        let text = text
            .replace("when: {", &format!("when: {{rule: {name}, "))
            .replace(
                "mon, tue, wed, thu], from: \"09:00\"",
                &format!("{}], from: \"00:00\"", day.strftime("%#a").to_string().to_lowercase()),
            )
            .replace("2027-11-26, 2027-12-20..2028-01-02", &format!("2020-01-01..{}", day.date() - 1.day()))
            .replace("Europe/Berlin", "UTC")
            .replace("America/New_York", "UTC")
            .replace("soak: 10m", "soak: 10s")
            .replace("restarting: {", "restarting: {labels: {rule: fleet}, ")
            .replace("prometheus.monitoring:9090", &prometheus.to_string());
        fs::write(tables.join(format!("{name}.yaml")), text).unwrap();
    }
}

/// Shares the built dependencies, and leaves the usual build of the operator as it is.
pub fn build(folder: &Path) -> PathBuf {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--bin", "rollbook", "--config", "profile.dev.package.rollbook.codegen-units=64"]);
    cargo.env("CARGO_BUILD_BUILD_DIR", scratch.parent().unwrap()).env("CARGO_TARGET_DIR", scratch.join("cookbook"));
    assert!(cargo.env("ROLLBOOK_RULES", folder).current_dir(ROOT).status().unwrap().success());
    scratch.join("cookbook/debug/rollbook")
}

/// Answers each query with `value`, or with an empty result.
#[derive(Clone, Default)]
pub struct Prometheus(Arc<Mutex<(Option<&'static str>, String)>>);

impl Prometheus {
    pub fn set(&self, value: Option<&'static str>) {
        self.0.lock().unwrap().0 = value;
    }

    pub fn requests(&self) -> String {
        self.0.lock().unwrap().1.clone()
    }

    pub async fn serve(self, listener: TcpListener) {
        while let Ok((mut socket, _)) = listener.accept().await {
            let (mut lines, mut head) = (BufReader::new(&mut socket).lines(), Vec::new());
            while let Ok(Some(line)) = lines.next_line().await.map(|line| line.filter(|line| !line.is_empty())) {
                head.push(line);
            }
            let series = {
                let mut state = self.0.lock().unwrap();
                state.1 += &percent_encoding::percent_decode_str(&head.concat()).decode_utf8_lossy();
                Vec::from_iter(state.0.map(|value| json!({ "metric": {}, "value": [1.0, value] })))
            };
            let body = json!({ "status": "success", "data": { "resultType": "vector", "result": series } });
            let _ = socket.write_all(format!("HTTP/1.0 200 OK\r\n\r\n{body}").as_bytes()).await;
        }
    }
}
