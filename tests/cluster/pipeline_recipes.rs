//! The recipes of the pipeline guide, run as they are written.

use std::{path::Path, process::Command};

use mlua::{Lua, LuaOptions, StdLib};
use rollbook_sandbox::Sandbox;
use serde_json::{Value, json};

use crate::{
    cli::{Desk, assert_has, broker},
    druid::{self, node},
    harness::{Operator, namespace, own_namespace},
};

#[tokio::test]
async fn the_shell_recipe_deploys_a_right_build_and_fails_on_a_wrong_one() {
    let ns = namespace("recipe").await;
    let (desk, sandbox) = (Desk::new(&ns).await, Sandbox::shared());
    let programs = [env!("CARGO_BIN_EXE_rollbook").into(), sandbox.tool("kubectl").unwrap()];
    let path = std::env::join_paths(programs.iter().filter_map(|it| it.parent())).unwrap();
    let deploy = |tag, allow| {
        desk.write(&[&broker(tag, json!({ "expectedBuildRevision": "36.0.0" }))]);
        let mut script = Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/pipelines/deploy.sh"));
        script.args(["m.yaml", ns.name()]).env("PATH", &path).env("ALLOW", allow);
        desk.spawn(script, sandbox.kubeconfig())
    };
    assert_has(&deploy("36.0.0", "").exits(0).await, "Deployed.");
    assert_has(&deploy("37.0.0", "").exits(6).await, "add --allow Outage");
    let output = deploy("37.0.0", "Outage").exits(1).await;
    for text in ["ImageChange", "BuildMismatch", "The rollout failed"] {
        assert_has(&output, text);
    }
}

#[tokio::test]
async fn the_helm_recipe_tells_a_verified_build_from_a_wrong_or_an_unverified_one() {
    let ns = namespace("helm").await;
    let (desk, sandbox) = (Desk::new(&ns).await, Sandbox::shared());
    let chart = sandbox.dir().join(ns.name());
    std::fs::create_dir_all(chart.join("templates")).unwrap();
    std::fs::write(chart.join("Chart.yaml"), "{apiVersion: v2, name: d, version: 1.0.0}").unwrap();
    let fields = json!({ "expectedBuildRevision": "{{ .Values.build }}", "skipBuildVerification": "SKIP" });
    let template = broker("36.0.0", fields).replace("\"SKIP\"", "{{ .Values.skip | default false }}");
    std::fs::write(chart.join("templates/d.yaml"), template).unwrap();

    let programs = [env!("CARGO_BIN_EXE_rollbook").into(), sandbox.tool("helm").unwrap()];
    let path = std::env::join_paths(programs.iter().filter_map(|it| it.parent())).unwrap();
    let run = |mut command: Command, values: &str| {
        command.args(["--set", values]).env("PATH", &path).env("HOME", &chart);
        desk.spawn(command, sandbox.kubeconfig())
    };
    let deploy = |values| {
        let mut script = Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/pipelines/helm.sh"));
        script.arg("d").arg(&chart).arg(ns.name());
        run(script, values)
    };
    assert_has(&deploy("build=36.0.0").exits(0).await, "succeeded");
    assert_has(&deploy("build=37.0.0").exits(1).await, "BuildMismatch");
    let unverified = deploy("build=37.0.0,skip=true").exits(1).await;
    assert_has(&unverified, "Remove spec.skipBuildVerification");
    assert_has(&desk.rollbook("wait druid/d").exits(0).await, "BuildUnverified");

    let helm_alone = |values| {
        let mut helm = Command::new("helm");
        helm.args(["upgrade", "d", "--wait", "-n", ns.name()]).arg(&chart);
        run(helm, values)
    };
    assert_has(&helm_alone("build=38.0.0").exits(1).await, "No pod runs the expected build");
    helm_alone("build=38.0.0,skip=true").exits(0).await;
}

fn to_lua(lua: &Lua, value: &Value) -> mlua::Value {
    use mlua::IntoLua;
    match value {
        Value::Null => Ok(mlua::Nil),
        Value::Bool(truth) => truth.into_lua(lua),
        Value::Number(number) => number.as_f64().into_lua(lua),
        Value::String(text) => text.as_str().into_lua(lua),
        Value::Array(items) => lua.create_sequence_from(items.iter().map(|it| to_lua(lua, it))).map(mlua::Value::Table),
        Value::Object(fields) => lua
            .create_table_from(fields.iter().map(|(key, it)| (key.as_str(), to_lua(lua, it))))
            .map(mlua::Value::Table),
    }
    .unwrap()
}

/// Like Argo CD, this runs Lua 5.1 without the string library.
fn health(resource: &Value) -> String {
    let patch: Value = serde_yaml::from_str(include_str!("../../examples/pipelines/argocd.yaml")).unwrap();
    let script = |kind| patch["data"][format!("resource.customizations.health.{kind}")].as_str().unwrap();
    assert_eq!(script("druid.apache.org_Druid"), script("memgraph.com_MemgraphCluster"));
    let lua = Lua::new_with(StdLib::TABLE, LuaOptions::default()).unwrap();
    lua.globals().set("obj", to_lua(&lua, resource)).unwrap();
    let result: mlua::Table = lua.load(script("druid.apache.org_Druid")).eval().unwrap();
    assert_ne!(result.get::<String>("message").unwrap(), "");
    result.get("status").unwrap()
}

#[tokio::test]
async fn the_argo_cd_health_check_follows_a_resource_through_its_life() {
    let ns = own_namespace().await;
    let cluster = druid::Cluster::create(&ns, druid::spec("36.0.0", json!({ "b": node("broker", 1) }))).await;
    let now = async || health(&cluster.get().await);
    assert_eq!(now().await, "Progressing", "before the first pass");

    let starting = ns.hold_unready("druid-d-b-0");
    let operator = Operator::watching(&ns, &[]).await;
    cluster.wait_phase("InProgress").await;
    assert_eq!(now().await, "Progressing");
    starting.lift();
    cluster.settle().await;
    assert_eq!(now().await, "Healthy");

    let ill = ns.hold_unready("druid-d-b-0");
    cluster.wait_reason("Ready", "WorkloadsNotReady").await;
    assert_eq!(now().await, "Degraded");
    ill.lift();
    cluster.wait_reason("Ready", "AllGroupsReady").await;

    operator.process.stop();
    cluster.annotate("rollbook.io/paused", Some("true")).await;
    cluster.edit(json!({ "image": druid::image("37.0.0"), "expectedBuildRevision": "36.0.0" })).await;
    assert_eq!(now().await, "Progressing", "under the earlier rollout's success");
    operator.process.cont();
    cluster.wait_reason("RolloutComplete", "Held").await;
    assert_eq!(now().await, "Suspended");

    cluster.annotate("rollbook.io/paused", None).await;
    cluster.wait_phase("Failed").await;
    assert_eq!(now().await, "Degraded");
}
