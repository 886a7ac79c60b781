use super::*;

fn written(resource: &Value, gathered: Gathered) -> String {
    let (files, _) = files(resource, gathered, Timestamp::UNIX_EPOCH).unwrap();
    files.into_iter().map(|(name, text)| format!("{name}\n{text}")).collect()
}

#[test]
fn a_planted_password_is_shown_nowhere_even_where_a_message_or_a_log_quotes_it() {
    let resource = json!({
        "metadata": {
            "name": "orders",
            "labels": { "team": "PLANT-label" },
            "annotations": {
                "kubectl.kubernetes.io/last-applied-configuration": r#"{"spec":{"jvm.options":"-Dold=PLANT-earlier"}}"#,
                "rollbook.io/paused": "true",
            },
        },
        "spec": {
            "image": "apache/druid:36.0.0",
            "common.runtime.properties": "druid.a.password=PLANT-a b\ndruid.b : PLANT-colon\nurl=jdbc:x://u:PLANT-url@db/d?k=PLANT-query&y=1",
            "jvm.options": "-server -Dx=PLANT-jvm -Dy=1",
            "metadataStore": { "type": "default", "spec": { "name": "PLANT-store" } },
            "ingestion": {
                "type": "kafka",
                "spec": r#"{"sasl.jaas.config":"Module required password=\"PLANT-jaas\";"}"#,
                "nativeSpec": { "type": "PLANT-native", "spec": { "pin": 73517351 } },
            },
            "flags": { "data": { "name": "PLANT-flag" } },
            "auth": { "secretRef": { "name": "PLANT-mistyped" } },
            "nodes": { "brokers": { "replicas": 2, "env": [{ "name": "DB_PASSWORD", "value": "Zq9" }] } },
            "aFieldOfALaterRelease": "PLANT-later",
        },
        "status": {
            "reason": "Druid says PLANT-response",
            "currentIngestionSpec.json": "PLANT-copy",
            "decision": { "rule": "roll/its-turn", "message": "Waiting for orders: Invalid value: PLANT-jvm" },
        },
    });
    let pod = json!({
        "metadata": { "name": "orders-0" },
        "spec": { "containers": [{
            "args": ["--key", "PLANT-argument"],
            "command": ["sh", "-c", "login --secret PLANT-command"],
            "readinessProbe": { "httpGet": { "path": "/?t=PLANT-path", "httpHeaders": [{ "name": "A", "value": "PLANT-header" }] } },
        }] },
        "status": { "containerStatuses": [{
            "state": { "waiting": { "reason": "CrashLoopBackOff", "message": "cannot run PLANT-argument" } },
            "lastState": { "terminated": { "exitCode": 137, "message": "PLANT-last-words" } },
        }] },
    });
    let map = json!({ "data": { "name": "PLANT-file" }, "binaryData": { "a": "PLANT-binary" } });
    let quoted =
        "PLANT-a b,PLANT-colon,PLANT-url,PLANT-query,PLANT-jaas,PLANT-earlier,PLANT-command,PLANT-native,73517351,Zq9";
    let log = format!(
        "started {quoted}\n* druid.s3.secretKey: PLANT-from-a-secret\nCREATE USER a IDENTIFIED BY 'PLANT-statement'\nGET http://a:PLANT-login@h/\nended"
    );
    let gathered = Gathered {
        objects: vec![("objects/pods".into(), vec![pod]), ("objects/configmaps".into(), vec![map])],
        events: Some(vec![
            json!({ "reason": "Unhealthy", "message": "probe failed: PLANT-output" }),
            json!({ "reason": "ApplyFailed", "reportingComponent": "rollbook", "message": format!("cannot apply {quoted}") }),
        ]),
        logs: vec![("orders-0/druid".into(), log)],
        unread: vec!["cannot list services".into()],
        ..Gathered::default()
    };
    let all = written(&resource, gathered);
    for secret in ["PLANT", "73517351", "Zq9"] {
        assert!(!all.contains(secret), "{secret} is in:\n{all}");
    }
    for useful in [
        "apache/druid:36.0.0",
        "replicas: 2",
        "DB_PASSWORD",
        "rollbook.io/paused: 'true'",
        "roll/its-turn",
        "Waiting for orders",
        "CrashLoopBackOff",
        "exitCode: 137",
        "Unhealthy",
        "cannot apply",
        "started",
        "ended",
        "cannot list services",
        rules::DIGEST,
    ] {
        assert!(all.contains(useful), "{useful} is not in:\n{all}");
    }
}

#[test]
fn the_operators_log_keeps_to_this_cluster_and_the_operator_itself() {
    let line = |namespace: &str, name: &str| {
        format!(
            "pass{{namespace=\"{namespace}\" name=\"{name}\"}}: a\n{}\n",
            json!({ "span": { "namespace": namespace, "name": name } })
        )
    };
    let log = [line("n", "g"), line("other", "g"), line("n", "g2"), "leading\n".into()];
    assert_eq!(gather::lines_about(&log.concat(), "n", "g"), format!("{}{}", log[0], log[3]));
}
