# Unit tests for `promtool test rules`. ./run renders the rules beside a copy of this file.
rule_files: [rules.yaml]
tests:
  - name: a rollout stalls, and then fails
    interval: 1m
    input_series:
      - series: rollbook_rollout_seconds_since_progress{job="rollbook", pod="a", database="druid", namespace="prod", name="c"}
        values: 0+60x70
      - series: rollbook_rollout_phase{job="rollbook", pod="a", database="druid", namespace="prod", name="c", phase="failed"}
        values: 0x59 1x10
    alert_rule_test:
      - {eval_time: 30m, alertname: RollbookRolloutStalled}
      - eval_time: 31m
        alertname: RollbookRolloutStalled
        exp_alerts:
          - exp_labels: &druid {severity: warning, database: druid, namespace: prod, name: c}
            exp_annotations:
              summary: The rollout of prod/c is making no progress
              description: &druid-status "Run: rollbook status druid/c -n prod"
      - {eval_time: 59m, alertname: RollbookRolloutFailed}
      - eval_time: 61m
        alertname: RollbookRolloutFailed
        exp_alerts:
          - exp_labels: *druid
            exp_annotations: {summary: The rollout of prod/c has failed, description: *druid-status}
      - {eval_time: 61m, alertname: RollbookRolloutStalled}

  - name: a roll is parked for over an hour, and then moves on
    interval: 1m
    input_series:
      - series: rollbook_gate_held_seconds{job="rollbook", database="druid", namespace="prod", name="c", rule="roll/paused", reason="Paused"}
        values: 0+60x61 stale
    alert_rule_test:
      - {eval_time: 60m, alertname: RollbookRollParked}
      - eval_time: 61m
        alertname: RollbookRollParked
        exp_alerts:
          - exp_labels: {severity: warning, database: druid, namespace: prod, name: c, rule: roll/paused, reason: Paused}
            exp_annotations: {summary: "prod/c is held by the rule roll/paused: Paused", description: *druid-status}
      - {eval_time: 62m, alertname: RollbookRollParked}

  - name: a failover is no alert, but a lasting lack of a MAIN is, whichever replica sees it and why
    interval: 1m
    input_series:
      - series: rollbook_condition{job="rollbook", pod="a", database="memgraph", namespace="prod", name="c", condition="Ready", status="False", reason="NoMainElected"}
        values: 1 1 stale _x7 1 1 stale
      - series: rollbook_condition{job="rollbook", pod="b", database="memgraph", namespace="prod", name="c", condition="Ready", status="False", reason="CoordinatorUnreachable"}
        values: _x12 1x5
      - series: rollbook_condition{job="rollbook", database="memgraph", namespace="prod", name="well", condition="Ready", status="True"}
        values: 1x20
      - series: rollbook_condition{job="rollbook", database="druid", namespace="prod", name="c", condition="Ready", status="False"}
        values: 1x20
    alert_rule_test:
      - {eval_time: 4m, alertname: RollbookMemgraphHasNoMain}
      - eval_time: 13m
        alertname: RollbookMemgraphHasNoMain
        exp_alerts:
          - exp_labels: {severity: critical, database: memgraph, namespace: prod, name: c}
            exp_annotations:
              summary: No MAIN of prod/c is known to be up
              description: "Run: rollbook status memgraphcluster/c -n prod"

  - name: the operator is down only when every replica is
    interval: 1m
    input_series:
      - {series: 'up{job="rollbook", namespace="rollbook", pod="a"}', values: 0x20}
      - {series: 'up{job="rollbook", namespace="rollbook", pod="b"}', values: 1x9 0x10}
    alert_rule_test:
      - {eval_time: 14m, alertname: RollbookOperatorDown}
      - eval_time: 15m
        alertname: RollbookOperatorDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica of rollbook is up
              description: Databases keep serving, but nothing rolls or is repaired, and the other alerts cannot fire.
