//! The verbs that need no cluster, and how every verb reads files.

use std::{
    io::Write,
    process::{Command, Output, Stdio},
};

use serde_json::{Value, json};

const ROLLBOOK: &str = env!("CARGO_BIN_EXE_rollbook");
const MEMGRAPH: &str = include_str!("../examples/memgraph.yaml");
const DRUID: &str = include_str!("../examples/druid.yaml");

fn feed(command: &mut Command, input: impl AsRef<[u8]>) -> Output {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input.as_ref()).unwrap();
    command.env("KUBECONFIG", "/dev/null").stdin(file.reopen().unwrap()).output().unwrap()
}

fn rollbook(args: &str, input: impl AsRef<[u8]>) -> Output {
    feed(Command::new(ROLLBOOK).args(args.split(' ')), input)
}

#[track_caller]
fn stdout(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn rendered(input: impl AsRef<[u8]>) -> Vec<Value> {
    let list: Value = serde_json::from_str(&stdout(rollbook("render -f - -o json", input))).unwrap();
    list["items"].as_array().unwrap().clone()
}

/// The objects that the real kubectl finds in a file.
fn read_by_kubectl(input: &str) -> Vec<Value> {
    let mut kubectl = Command::new(rollbook_sandbox::tool("kubectl").unwrap());
    let json = stdout(feed(kubectl.args("label --local -f - -o json absent-".split(' ')), input));
    serde_json::Deserializer::from_str(&json).into_iter().map(Result::unwrap).collect()
}

fn as_json(yaml: &str) -> Value {
    serde_yaml::from_str(yaml).unwrap()
}

#[test]
fn each_way_of_saving_a_manifest_renders_the_same_objects() {
    let expected = rendered(format!("{MEMGRAPH}---\n{DRUID}"));
    assert_eq!(expected.iter().filter(|it| it["kind"] == "StatefulSet").count(), 4);

    let (memgraph, druid) = (as_json(MEMGRAPH), as_json(DRUID));
    let other = "apiVersion: example.com/v1\nkind: Druid\nmetadata: {name: x}\n";
    let mixed = format!("---\n# nothing\n---\n{other}--- # graph\n{MEMGRAPH}---\n---\n{DRUID}...\n");
    let wide: Vec<u8> = format!("\u{feff}{mixed}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let replaced = MEMGRAPH.replace("dataInstances: 3", "dataInstances: 5");
    let forms: [(&str, Vec<u8>); 8] = [
        ("other kinds and empty documents", mixed.clone().into()),
        ("CRLF and a BOM", format!("\u{feff}{}", mixed.replace('\n', "\r\n")).into()),
        ("UTF-16", wide),
        ("no final newline", format!("{MEMGRAPH}---\n{}", DRUID.trim_end()).into()),
        ("a stream of JSON", format!("\u{feff}{memgraph:#}\n{druid}").into()),
        ("JSON as YAML documents", format!("{memgraph}\n---\n{druid}").into()),
        ("a List", json!({ "apiVersion": "v1", "kind": "List", "items": [memgraph, druid] }).to_string().into()),
        ("a resource given twice", format!("{replaced}---\n{MEMGRAPH}---\n{DRUID}").into()),
    ];
    for (form, bytes) in forms {
        assert!(rendered(bytes) == expected, "{form}");
    }

    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("a.yml", MEMGRAPH), ("b.yaml", DRUID), ("notes.txt", ": [")] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let list = stdout(rollbook(&format!("render -o json -f {}", folder.path().display()), ""));
    assert!(as_json(&list)["items"] == json!(expected));
}

#[test]
fn scalars_mean_what_they_mean_to_kubectl_in_and_out() {
    let manifest = include_str!("fixtures/cli/dialect.yaml");
    let objects = rendered(manifest);
    assert!(objects == rendered(read_by_kubectl(manifest)[0].to_string()));
    assert!(json!(objects).to_string().contains(r#""defaultMode":420"#));

    let yaml = stdout(rollbook("render -f -", manifest));
    let specs = |objects: Vec<Value>| objects.into_iter().map(|it| json!([it["spec"], it["data"]])).collect::<Vec<_>>();
    assert_eq!(specs(read_by_kubectl(&yaml)), specs(objects));
}

#[test]
fn characters_that_yaml_folds_reach_kubectl_unchanged() {
    for odd in ["\u{85}", " \u{2028} ", "\u{2029}", "\u{feff}", "\u{7f}", "\u{9f}", "\u{ffff}", "\u{1f600}"] {
        let (mut druid, text) = (as_json(DRUID), format!("a=x{odd}y\nb={odd}\n"));
        druid["spec"]["common.runtime.properties"] = json!(text);
        let read = read_by_kubectl(&stdout(rollbook("render -f -", druid.to_string())));
        assert_eq!(read[0]["data"]["common.runtime.properties"], text);
    }
    let broken = DRUID.replace("=derby\n", "=derby\u{85}");
    assert!(rendered(&broken) == rendered(read_by_kubectl(&broken)[0].to_string()));
}

#[test]
fn a_mistake_is_named_and_nothing_is_printed() {
    let graph = |from, to| format!("{DRUID}---\n{}", MEMGRAPH.replace(from, to));
    let cases = [
        (graph("\"3.12.0\"", "3.12"), "spec.image.tag: must be a string; put it in quotes"),
        (graph("dataInstances", "datainstances"), "spec.datainstances: unknown field; write dataInstances"),
        (graph("coordinators: 3", "coordinators: 4"), "memgraphcluster/graph: spec.coordinators"),
        (graph("v1alpha1", "v1"), "apiVersion must be memgraph.com/v1alpha1"),
        (graph("name: graph", "name: graph\n  namespace: other"), "--namespace names another"),
        (graph("name: graph", "generateName: graph"), "needs a metadata.name"),
        (graph("  image:", "image:"), "image: unknown field"),
        (DRUID.replace("replicas: 2", "replicas: two"), "spec.nodes.historicals.replicas: must be a whole number"),
        (DRUID.replace("  services:", "\tservices:"), "found a tab at line"),
        ("- a list".into(), "object 1 is not a Kubernetes object"),
        (String::new(), "there is no Druid"),
    ];
    for (input, message) in cases {
        let output = rollbook("render -n here -f -", input);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(stderr.starts_with("error: standard input: ") && stderr.contains(message), "{message}: {stderr}");
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    }
}

#[test]
fn a_usage_error_and_a_missing_cluster_have_codes_of_their_own() {
    let cases = [
        ("wait", 2),
        ("wait pod/x", 2),
        ("wait druid/d --timeout 5", 2),
        ("wait -f - --generation 2", 2),
        ("wait -f - druid/another", 2),
        ("plan -f no-such-file", 2),
        ("wait druid/d --timeout 1h30m", 5),
        ("status druid/d", 5),
        ("plan -f -", 5),
    ];
    for (args, code) in cases {
        assert_eq!(rollbook(args, DRUID).status.code(), Some(code), "{args}");
    }
}

#[test]
fn a_closed_output_changes_no_exit_code() {
    for (args, code) in
        [("render -f examples/druid.yaml", 0), ("crds", 0), ("completions bash", 0), ("render -f absent", 2)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(ROLLBOOK);
        command.args(args.split(' ')).stdout(writer.try_clone().unwrap()).stderr(Stdio::from(writer));
        assert_eq!(command.status().unwrap().code(), Some(code), "{args}");
    }
}

#[test]
fn kubectl_runs_it_as_a_plugin() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(ROLLBOOK, folder.path().join("kubectl-rollbook")).unwrap();
    let mut kubectl = Command::new(rollbook_sandbox::tool("kubectl").unwrap());
    let help = stdout(feed(kubectl.args(["rollbook", "wait", "--help"]).env("PATH", folder.path()), ""));
    assert!(help.contains("Usage: kubectl rollbook wait"), "{help}");
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(stdout(rollbook(&format!("completions {shell}"), "")).contains("verified"), "{shell}");
    }
}

#[test]
fn a_misspelt_kind_beside_a_good_resource_is_not_skipped_in_silence() {
    let misspelt = DRUID.replace("kind: Druid", "kind: druid");
    let output = rollbook("render -f -", format!("{MEMGRAPH}---\n{misspelt}"));
    assert!(String::from_utf8_lossy(&output.stderr).contains(r#"skipping the kind "druid""#));
}
