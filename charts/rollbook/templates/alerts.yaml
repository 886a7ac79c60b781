{{- if .Values.alerts.enabled }}
{{- $job := printf "job=%q" (include "rollbook.name" .) }}
{{- $cluster := "{{ $labels.namespace }}/{{ $labels.name }}" }}
{{- $status := "Run: rollbook status {{ if eq $labels.database `ingestion` }}druid{{ end }}{{ $labels.database }}{{ if eq $labels.database `memgraph` }}cluster{{ end }}/{{ $labels.name }} -n {{ $labels.namespace }}" }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "rollbook.metadata" (list . .Values.alerts.labels) | nindent 2 }}
spec:
  groups:
    # Each rule drops the operator's pod from its labels, so that a new leader raises no new alert.
    - name: rollbook
      rules:
        - alert: RollbookRolloutFailed
          expr: max by (database, namespace, name) (rollbook_rollout_phase{ {{- $job }}, phase="failed"}) == 1
          for: 1m
          labels:
            severity: warning
          annotations:
            summary: "The rollout of {{ $cluster }} has failed"
            description: {{ $status | quote }}

        - alert: RollbookRolloutStalled
          expr: >-
            max by (database, namespace, name) (rollbook_rollout_seconds_since_progress{ {{- $job -}} })
            > {{ int .Values.alerts.stalledSeconds }}
            unless on (database, namespace, name) rollbook_rollout_phase{ {{- $job }}, phase="failed"} == 1
          labels:
            severity: warning
          annotations:
            summary: "The rollout of {{ $cluster }} is making no progress"
            description: {{ $status | quote }}

        - alert: RollbookRollParked
          expr: >-
            max by (database, namespace, name, rule, reason) (rollbook_gate_held_seconds{ {{- $job -}} })
            > {{ int .Values.alerts.parkedSeconds }}
          labels:
            severity: warning
          annotations:
            summary: "{{ $cluster }} is held by the rule {{ "{{ $labels.rule }}: {{ $labels.reason }}" }}"
            description: {{ $status | quote }}
        {{- if .Values.memgraph.enabled }}

        # A failover takes seconds, and a first start a minute or two.
        - alert: RollbookMemgraphHasNoMain
          expr: >-
            max by (database, namespace, name)
            (rollbook_condition{ {{- $job }}, database="memgraph", condition="Ready", status!="True"})
          for: 3m
          labels:
            severity: critical
          annotations:
            summary: "No MAIN of {{ $cluster }} is known to be up"
            description: {{ $status | quote }}
        {{- end }}

        - alert: RollbookOperatorDown
          expr: absent(up{ {{- $job }}, namespace={{ quote .Release.Namespace }}} == 1)
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: No replica of rollbook is up
            description: Databases keep serving, but nothing rolls or is repaired, and the other alerts cannot fire.
{{- end }}
