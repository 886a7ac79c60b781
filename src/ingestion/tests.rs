use std::{slice::from_ref, sync::Arc};

use kube::CustomResourceExt;
use serde_json::{Value, json};

use super::{
    DruidIngestion, FINALIZER,
    api::IngestionStatus,
    decide, deletion,
    json::{exact_digest, float_digest, may_hold_secret},
    snapshot::{Answer, Obstacle, Peer, Setting, Snapshot, State, Work},
    step::Action,
    wanted::Wanted,
};
use crate::pass::Plan;

const NOW: i64 = 1_700_000_000;

fn payload(type_: &str, data_source: &str) -> Value {
    json!({ "type": type_, "spec": { "dataSchema": { "dataSource": data_source } } })
}

/// A resource that the Go operator has submitted, with each pointer of `edits` set.
fn submitted(type_: &str, edits: &[(&str, Value)]) -> DruidIngestion {
    let (id, payload) = if type_ == "kafka" { ("s", payload("kafka", "s")) } else { ("t", payload("index", "s")) };
    let mut resource = json!({
        "metadata": { "name": "i", "uid": "u", "creationTimestamp": "2023-11-14T22:00:00Z", "finalizers": [FINALIZER] },
        "spec": { "druidCluster": "d", "auth": { "type": "", "secretRef": {} }, "ingestion": { "type": type_, "nativeSpec": payload } },
        "status": { "taskId": id, "currentIngestionSpec.json": payload.to_string(), "type": "DruidIngestionControllerCreateFail" },
    });
    for (pointer, value) in edits {
        let keys = pointer.split(' ');
        *keys.fold(&mut resource, |parent, key| &mut parent[key]) = value.clone();
    }
    serde_json::from_value(resource).unwrap()
}

fn work(state: State) -> Answer<Work> {
    Ok(Some(Work { state, detail: String::new(), stamp: None }))
}

/// `druid` has the ids `s` and `t` at most.
fn snapshot(resource: &DruidIngestion, druid: &Answer<Work>) -> Snapshot {
    let mut snapshot = Snapshot::new(Arc::new(resource.clone()), NOW, NOW);
    let answer = |id: &str| if id.len() == 1 { druid.clone() } else { Ok(None) };
    snapshot.work = snapshot.places().into_iter().map(|place| (place.clone(), answer(&place.id))).collect();
    snapshot.settings = Setting::ALL.map(|setting| (setting, Ok(None))).into();
    snapshot
}

fn rule(plan: &Plan<IngestionStatus, Action>) -> &'static str {
    plan.evidence.verdict.as_ref().unwrap().rule
}

#[test]
fn what_the_go_operator_has_left_is_adopted_or_held() {
    let (accept, done) =
        ("metadata annotations rollbook.io/accept-takeover", "metadata annotations rollbook.io/task-done");
    let (yes, empty, unguarded) = (json!("true"), ("status", json!(null)), ("metadata finalizers", json!([])));
    let (reading, suspended, succeeded) = (work(State::Reading), work(State::Suspended), work(State::Succeeded));
    let (rules, suspend) =
        (("spec ingestion rules", json!([{ "type": "dropForever" }])), ("spec suspend", json!(true)));
    let edited = ("spec ingestion nativeSpec more", json!(1));
    let as_text = r#"{ "spec": {"dataSchema": {"dataSource": "s"}}, "type": "kafka" }"#;
    type Case<'a> = (&'a str, &'a [(&'a str, Value)], &'a Answer<Work>, &'a str);
    let cases: &[Case] = &[
        ("kafka", &[], &reading, "work/reading"),
        ("kafka", &[unguarded], &reading, "work/unguarded"),
        (
            "kafka",
            &[("spec ingestion nativeSpec", json!(null)), ("spec ingestion spec", json!(as_text))],
            &reading,
            "work/reading",
        ),
        ("kafka", &[("status currentIngestionSpec.json", json!(""))], &reading, "work/reading"),
        ("kafka", &[("status taskId", json!("an-earlier-id"))], &reading, "work/reading"),
        ("kafka", from_ref(&edited), &reading, "work/submit"),
        ("kafka", &[("spec ingestion nativeSpec", payload("kafka", "other"))], &reading, "work/former-active"),
        ("kafka", &[], &work(State::Failed), "work/unhealthy"),
        ("kafka", &[], &work(State::Taskless), "work/starting"),
        ("kafka", &[], &Ok(None), "work/terminated-by-hand"),
        ("kafka", &[], &suspended, "work/suspended-by-hand"),
        ("kafka", from_ref(&suspend), &reading, "work/never-obeyed"),
        ("kafka", &[suspend.clone(), (accept, yes.clone())], &reading, "work/suspend"),
        ("kafka", from_ref(&suspend), &suspended, "work/suspended"),
        ("kafka", from_ref(&rules), &reading, "setting/inherited"),
        ("kafka", &[rules.clone(), (accept, yes.clone())], &reading, "setting/post"),
        ("kafka", from_ref(&empty), &reading, "work/supervisor-found"),
        ("kafka", &[("spec ingestion type", json!("kinesis")), empty.clone()], &Ok(None), "work/invalid"),
        ("native-batch", &[], &succeeded, "work/task-succeeded"),
        ("native-batch", &[], &work(State::Failed), "work/task-failed"),
        ("native-batch", &[], &Ok(None), "work/purged"),
        ("native-batch", &[(accept, yes.clone())], &Ok(None), "work/purged"),
        ("native-batch", &[(done, yes.clone())], &Ok(None), "work/purged-and-declared-done"),
        ("native-batch", from_ref(&edited), &work(State::Starting), "work/former-active"),
        ("native-batch", from_ref(&edited), &succeeded, "work/submit"),
        ("native-batch", from_ref(&empty), &Ok(None), "work/status-lost"),
        ("native-batch", &[empty.clone(), (accept, yes.clone())], &Ok(None), "work/submit"),
        ("native-batch", &[empty.clone(), (done, yes)], &Ok(None), "work/said-to-have-run"),
    ];
    for (type_, edits, druid, expected) in cases {
        let resource = submitted(type_, edits);
        let plan = decide::plan(&snapshot(&resource, druid));
        assert_eq!(rule(&plan), *expected, "{type_} with {edits:?}");
        if let Some(before) = resource.status.filter(|it| it.task_id.len() == 1 && !it.payload.is_empty()) {
            assert_eq!((plan.status.task_id, plan.status.payload), (before.task_id, before.payload), "{edits:?}");
        }
    }
}

#[test]
fn rules_that_druid_never_took_are_not_removed_when_they_leave_the_spec() {
    let (ours, theirs) = (json!([{ "type": "loadForever" }]), json!([{ "type": "dropForever" }]));
    let decided = |resource: &DruidIngestion, live: &Value| {
        let mut seen = snapshot(resource, &work(State::Reading));
        seen.settings.insert(Setting::Rules, Ok(Some(live.clone())));
        decide::plan(&seen)
    };
    let after = |plan: Plan<IngestionStatus, Action>, edits: &[_]| {
        let mut status = plan.status;
        status.shared.observed_uid = Some("u".into());
        DruidIngestion { status: Some(status), ..submitted("kafka", edits) }
    };
    let adopted = decided(&submitted("kafka", &[]), &theirs);
    let posting = || {
        decided(&after(decided(&submitted("kafka", &[]), &theirs), &[("spec ingestion rules", ours.clone())]), &theirs)
    };
    assert!(
        adopted.steps.is_empty() && matches!(posting().steps[..], [crate::pass::Step { action: Action::Post(..), .. }])
    );

    let reverted = after(posting(), &[]);
    assert!(decided(&reverted, &theirs).steps.is_empty());
    assert!(matches!(decided(&reverted, &ours).steps[..], [crate::pass::Step { action: Action::Remove(..), .. }]));
}

#[test]
fn a_task_that_was_there_before_the_operator_is_submitted_only_if_druid_has_none_of_its_datasource() {
    let mut resource = submitted("native-batch", &[("status", json!(null)), ("metadata finalizers", json!([]))]);
    let mut status = decide::plan(&snapshot(&resource, &Ok(None))).status;
    status.shared.observed_uid = Some("u".into());
    (resource.status, resource.metadata.finalizers) = (Some(status), Some(vec![FINALIZER.into()]));
    let decided =
        |has_no_tasks, now| rule(&decide::plan(&Snapshot { has_no_tasks, now, ..snapshot(&resource, &Ok(None)) }));
    assert_eq!(decided(true, NOW), "work/submit");
    assert_eq!([decided(false, NOW), decided(true, NOW + 86_400)], ["work/status-never-stored"; 2]);
}

#[test]
fn an_edit_leaves_a_supervisor_suspended_and_rounds_no_integer() {
    let resource = submitted("kafka", &[("spec ingestion nativeSpec big", json!(9_007_199_254_740_993_u64))]);
    let plan = decide::plan(&snapshot(&resource, &work(State::Suspended)));
    let Action::Submit(_, _, body) = &plan.steps[0].action else { panic!("{}", rule(&plan)) };
    assert_eq!((body["big"].to_string(), &body["suspended"]), ("9007199254740993".into(), &json!(true)));
}

#[test]
fn payloads_compare_as_the_go_operator_compares_them() {
    let parse = |text| serde_json::from_str::<Value>(text).unwrap();
    let ours = parse(r#"{"b": [1.0, 0.12345678901234567890, 9007199254740993, 9223372036854775807], "a": "<"}"#);
    let theirs = parse(r#"{"a":"\u003c","b":[1,0.12345678901234568,9007199254740992,9223372036854776000]}"#);
    assert_eq!(float_digest(&ours), float_digest(&theirs));
    assert_ne!(exact_digest(&ours), exact_digest(&theirs));
    assert_ne!(float_digest(&json!([1, 2])), float_digest(&json!([2, 1])));
    assert_eq!(exact_digest(&json!([1])), exact_digest(&json!([1.0])));
}

#[test]
fn only_a_payload_that_may_hold_a_password_is_withheld() {
    for secret in [
        json!({ "consumerProperties": { "sasl.jaas.config": "x" } }),
        json!({ "properties": { "secretAccessKey": { "type": "default", "value": "x" } } }),
        json!({ "config": { "basic.auth.user.info": "a:b" } }),
        json!({ "requestHeaders": { "X-Api": "x" } }),
        json!({ "uris": ["https://user:x@example.com/a"] }),
        json!({ "uris": ["https://example.com/a?sig=x"] }),
        json!({ "connectURI": "jdbc:db Password = x" }),
    ] {
        assert!(may_hold_secret(&secret), "{secret}");
    }
    let provider = json!({ "password": { "type": "environment", "variable": "P" }, "keyFormat": { "type": "json" } });
    assert!(!may_hold_secret(&json!([provider, { "uris": ["s3://bucket/a"], "dimensions": ["password"] }])));
}

#[test]
fn a_mistake_is_named_by_its_field_and_quotes_no_payload() {
    let no_native = ("spec ingestion nativeSpec", json!(null));
    for (edits, says) in [
        (vec![("spec druidCluster", json!("../d"))], "spec.druidCluster"),
        (vec![("spec ingestion type", json!("sql"))], "use native-batch or kafka"),
        (vec![("spec ingestion type", json!("native-batch"))], "not that of a task"),
        (vec![no_native.clone()], "give the payload"),
        (vec![no_native.clone(), ("spec ingestion spec", json!("{\"password\": hunter2}"))], "line 1, column 14"),
        (vec![no_native, ("spec ingestion spec", json!("[\"hunter2\"]"))], "give an object"),
        (vec![("spec ingestion nativeSpec spec", json!(1))], "dataSchema.dataSource"),
        (vec![("spec ingestion nativeSpec context", json!("hunter2"))], "context"),
    ] {
        let why = Wanted::of(&submitted("kafka", &edits)).err().unwrap();
        assert!(why.contains(says) && !why.contains("hunter2"), "{why}");
    }
}

#[test]
fn of_two_resources_with_one_supervisor_neither_writes_and_the_first_to_go_leaves_it_running() {
    let (mut own, other) = (submitted("kafka", &[]), submitted("kafka", &[("metadata name", json!("other"))]));
    let both = Snapshot { peers: Vec::from_iter(Peer::of(&other, &own)), ..snapshot(&own, &work(State::Reading)) };
    let plan = decide::plan(&both);
    assert_eq!(rule(&plan), "work/rival");
    assert_eq!(
        deletion::decide(&both, &deletion::places(&both)[0], &work(State::Reading), false).verdict.rule,
        "deletion/shared"
    );
    // Druid may run the other's payload.
    own.status = Some(plan.status);
    assert_eq!(rule(&decide::plan(&snapshot(&own, &work(State::Reading)))), "work/submit");
}

#[test]
fn a_deletion_waits_for_a_refused_login_only_so_long_and_needs_no_sound_spec() {
    let deleted = ("metadata deletionTimestamp", json!("2023-11-14T22:13:20Z"));
    let resource = submitted("kafka", &[deleted, ("spec ingestion nativeSpec", json!(null))]);
    let refused = Err(Obstacle::LoginRefused("401".into()));
    let decided = |answer, seconds: i64, is_going| {
        let snapshot = Snapshot { now: NOW + seconds, ..snapshot(&resource, answer) };
        deletion::decide(&snapshot, &deletion::places(&snapshot)[0], answer, is_going).verdict.outcome
    };
    let reading = work(State::Reading);
    let outcomes = [
        decided(&refused, 0, false),
        decided(&refused, 86_401, false),
        decided(&refused, 0, true),
        decided(&reading, 86_401, true),
    ];
    assert_eq!(outcomes, ["wait", "abandon", "abandon", "stop"]);
}

#[test]
fn the_definition_has_each_status_field_of_the_go_operator() {
    let schema = json!(DruidIngestion::crd())["spec"]["versions"][0]["schema"]["openAPIV3Schema"].take();
    for field in
        ["taskId", "currentIngestionSpec.json", "rules", "type", "message", "status", "reason", "lastUpdateTime"]
    {
        assert!(schema["properties"]["status"]["properties"][field].is_object(), "{field}");
    }
}
