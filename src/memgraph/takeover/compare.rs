//! Whether a pod template that the Go operator wrote gives a pod what the rendered one would.
//!
//! Each known difference between the two operators is taken out of both. Whatever is left counts.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use regex::Regex;
use serde_json::{Value, json};

use crate::{
    memgraph::{
        api::{LiveFlag, default_setting},
        names::{self, SYSTEM_USER},
    },
    objects::{
        FLAGS_DIGEST, RELOADED_FROM, RELOADER_VARIABLE, RESTARTED_AT,
        compare::{differences, items},
    },
    text::digest,
};

/// A line `flag=digest` for each flag that a pod started with, and a hash of all else in its template.
const GO_FLAGS: &str = "memgraph.com/flags";
const GO_HASH: &str = "memgraph.com/template-hash";

/// How either operator's start command gives the id, and the id of the first pod that follows.
const ID_ARGUMENTS: [(&str, u32); 4] = [
    (r#"--coordinator-id="$ordinal""#, 0),
    (r#"--coordinator-id="${POD_NAME##*-}""#, 0),
    (r#"--coordinator-id="$((ordinal + 1))""#, 1),
    (r#"--coordinator-id="$((${POD_NAME##*-} + 1))""#, 1),
];
/// All else in that command that is no flag.
const START_WORDS: [&str; 8] = [
    "/bin/sh",
    "-ec",
    r#"ordinal="${POD_NAME##*-}""#,
    "exec",
    "/usr/lib/memgraph/memgraph",
    "\\",
    r#""$@""#,
    "memgraph",
];
/// Older builds leave these to Memgraph, which has the same defaults.
const DEFAULTS: [(&str, &str); 4] = [
    ("bolt_address", "0.0.0.0"),
    ("metrics_port", "9091"),
    ("monitoring_address", "0.0.0.0"),
    ("monitoring_port", "7444"),
];
/// Older builds log to a claim of its own.
pub(super) const LOG_CLAIM: &str = "log-storage";
const LOG_FILES: [&str; 2] = ["/var/log/memgraph/memgraph.log", "/var/lib/memgraph/logs/memgraph.log"];

type Flags = BTreeMap<String, String>;

pub(super) fn has_volume(pod: &Value, name: &str) -> bool {
    items(&pod["spec"]["volumes"]).any(|volume| volume["name"] == name)
}

/// The id of the first coordinator, by the start command in a pod or a template.
pub(super) fn first_id(pod: &Value) -> Option<u32> {
    let script = memgraph(pod)["command"][2].as_str()?;
    let found = ID_ARGUMENTS.into_iter().find(|(argument, _)| script.contains(argument));
    let mut arguments = items(&memgraph(pod)["args"]).filter_map(Value::as_str).filter_map(flag);
    found.filter(|_| !arguments.any(|(name, _)| name == "coordinator_id")).map(|(_, first)| first)
}

fn memgraph(pod: &Value) -> &Value {
    items(&pod["spec"]["containers"]).find(|container| container["name"] == names::CONTAINER).unwrap_or(&Value::Null)
}

fn flag(word: &str) -> Option<(String, String)> {
    let word = word.trim().strip_prefix('-')?.trim_start_matches('-');
    let (name, value) = word.split_once('=').unwrap_or((word, "true"));
    Some((name.replace('-', "_"), value.into()))
}

/// The flags on the container's command line, and the words that are neither a flag nor known.
fn command_line(container: &Value) -> (Flags, Vec<String>) {
    let command = Vec::from_iter(items(&container["command"]).filter_map(Value::as_str)).join(" ");
    let command = ID_ARGUMENTS.iter().fold(command, |command, (argument, _)| command.replace(argument, ""));
    let script = command.split_whitespace().filter(|word| !START_WORDS.contains(word));
    let script = script.map(|word| word.replace(['"', '\''], "").replace("${POD_NAME}", "$(POD_NAME)"));
    let arguments = items(&container["args"]).filter_map(Value::as_str).filter(|word| *word != names::CONTAINER);
    let words = Vec::from_iter(script.chain(arguments.map(String::from)));
    (words.iter().filter_map(|word| flag(word)).collect(), words.into_iter().filter(|it| flag(it).is_none()).collect())
}

/// One side's pod template and flag file.
pub(super) struct Side<'a> {
    pub template: &'a Value,
    pub file: &'a str,
}

impl Side<'_> {
    fn file_flags(&self) -> Flags {
        self.file.lines().filter_map(flag).collect()
    }

    /// As Memgraph would read them.
    fn flags(&self) -> Flags {
        let (mut arguments, _) = command_line(memgraph(self.template));
        let mut flags = Flags::from_iter(DEFAULTS.map(|(name, value)| (name.into(), value.into())));
        flags.extend(arguments.remove("flag_file").map(|_| self.file_flags()).unwrap_or_default());
        flags.extend(arguments);
        flags.remove("metrics_format");
        if let Some(path) = flags.get_mut("log_file").filter(|path| *path == LOG_FILES[0]) {
            *path = LOG_FILES[1].into();
        }
        flags
    }
}

/// The Go operator writes coordinator settings into the file too, where Memgraph ignores them.
fn is_flag(name: &str) -> bool {
    default_setting(name).is_none() && name != names::SYSTEM_USER_FLAG
}

fn needs_restart(name: &str) -> bool {
    is_flag(name) && LiveFlag::ALL.iter().all(|live| live.flag != name)
}

fn differing<'a>(a: &'a Flags, b: &'a Flags) -> impl Iterator<Item = &'a str> {
    a.keys().chain(b.keys()).filter(|name| a.get(*name) != b.get(*name)).map(String::as_str)
}

fn started_with(pod: &Value) -> Option<Flags> {
    let lines = pod["metadata"]["annotations"][GO_FLAGS].as_str()?.lines();
    Some(lines.filter_map(|line| line.split_once('=')).map(|(name, hash)| (name.into(), hash.into())).collect())
}

/// Names the flags that differ, without their values. One that is set live counts only if a person has put it into
/// the file, where the operator would overwrite it.
pub(super) fn flags(live: &Side, rendered: &Side, file_was_edited: bool) -> Option<String> {
    let (found, wanted) = (live.flags(), rendered.flags());
    let counts = |name: &&str| if file_was_edited { is_flag(name) } else { needs_restart(name) };
    let mut names = BTreeSet::from_iter(differing(&found, &wanted).filter(counts));
    // A running pod has not read what was put into the file after its start.
    let hashed = Flags::from_iter(rendered.file_flags().into_iter().map(|(name, value)| (name, digest(value))));
    let started = started_with(live.template);
    names.extend(started.iter().flat_map(|started| differing(started, &hashed)).filter(|name| needs_restart(name)));
    (!names.is_empty()).then(|| format!("these flags differ: {}", Vec::from_iter(names).join(", ")))
}

/// Whether a pod differs from the template in coordinator settings, and in nothing else that the Go operator wrote.
pub(super) fn differs_only_in_settings(pod: &Value, template: &Value) -> bool {
    let hash = |of: &Value| of["metadata"]["annotations"][GO_HASH].as_str().map(String::from);
    let same_hash = hash(pod).is_some() && hash(pod) == hash(template);
    let flags = started_with(pod).zip(started_with(template));
    same_hash && flags.is_some_and(|(a, b)| a != b && differing(&a, &b).all(|name| default_setting(name).is_some()))
}

/// How two templates differ, apart from their flags.
pub(super) fn templates(live: &Value, rendered: &Value) -> Option<String> {
    let mut rendered = rendered.clone();
    // Older builds have no flag file, and leave the grace period to Kubernetes.
    if !has_volume(live, "flags") {
        drop_named(&mut rendered["spec"]["volumes"], &["flags"]);
        drop_named(&mut rendered["spec"]["containers"][0]["volumeMounts"], &["flags"]);
        let grace = "terminationGracePeriodSeconds";
        if live["spec"][grace] == 30 {
            drop_if(&mut rendered["spec"], grace, &json!(300));
        }
    }
    differences("template", &essence(live.clone()), &essence(rendered))
}

fn essence(mut template: Value) -> Value {
    if !template["metadata"].is_object() || !template["spec"].is_object() {
        return template;
    }
    let meta = &mut template["metadata"];
    drop_keys(meta, &["creationTimestamp"]);
    drop_keys(&mut meta["labels"], &["app.kubernetes.io/managed-by"]);
    let bookkeeping = [GO_FLAGS, GO_HASH, FLAGS_DIGEST, "rollbook.io/vector-digest", RESTARTED_AT, RELOADED_FROM];
    drop_keys(&mut meta["annotations"], &bookkeeping);

    let pod = &mut template["spec"];
    drop_if(pod, "enableServiceLinks", &json!(false));
    drop_if(pod, "automountServiceAccountToken", &json!(false));
    drop_if(&mut pod["securityContext"], "fsGroupChangePolicy", &json!("OnRootMismatch"));
    for volume in sorted(&mut pod["volumes"], "name") {
        if [names::BOLT_TLS_VOLUME, names::CLUSTER_TLS_VOLUME, SYSTEM_USER].iter().any(|own| volume["name"] == *own) {
            drop_keys(&mut volume["secret"], &["items"]);
        }
    }
    for list in ["initContainers", "containers"] {
        sorted(&mut pod[list], "name").for_each(container_essence);
    }
    template
}

fn container_essence(container: &mut Value) {
    // The pod's own security context says both.
    drop_if(&mut container["securityContext"], "runAsNonRoot", &json!(true));
    drop_if(&mut container["securityContext"], "seccompProfile", &json!({ "type": "RuntimeDefault" }));
    match container["name"].as_str().unwrap_or_default() {
        names::CONTAINER => {
            container["command"] = json!(command_line(container).1);
            drop_keys(container, &["args"]);
            drop_named(&mut container["ports"], &["bolt", "management", "coordinator", "replication", "metrics"]);
            drop_named(&mut container["volumeMounts"], &[LOG_CLAIM]);
        }
        names::UPLOADER => sorted(&mut container["volumeMounts"], "name").for_each(|it| drop_keys(it, &["readOnly"])),
        // Each operator has scripts of its own. The spec gives one of them a count, and one an owner.
        "init-sysctl" | "init-core-pattern" | "init-fix-perms" => {
            static GIVEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d+:\d+|\d{2,}").expect("a valid pattern"));
            let words = format!("{} {}", container["command"], container["args"]);
            let given = GIVEN.find(&words).map(|found| found.as_str());
            *container = json!({ "name": container["name"], "image": container["image"], "command": given });
        }
        _ => {}
    }
    if let Some(variables) = container["env"].as_array_mut() {
        variables.retain(|it| !it["name"].as_str().is_some_and(|name| name.starts_with(RELOADER_VARIABLE)));
    }
    sorted(&mut container["env"], "name").for_each(drop);
    sorted(&mut container["volumeMounts"], "mountPath").for_each(drop);
}

fn sorted<'a>(list: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    let mut list = list.as_array_mut();
    list.iter_mut().for_each(|list| list.sort_by_cached_key(|item| item[key].to_string()));
    list.into_iter().flatten().filter(|item| item.is_object())
}

fn drop_keys(object: &mut Value, keys: &[&str]) {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

fn drop_if(object: &mut Value, key: &str, value: &Value) {
    if object.get(key) == Some(value) {
        drop_keys(object, &[key]);
    }
}

fn drop_named(list: &mut Value, names: &[&str]) {
    if let Some(list) = list.as_array_mut() {
        list.retain(|item| !names.iter().any(|name| item["name"] == *name));
    }
}
