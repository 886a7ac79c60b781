language: 2
doc: A rollout whose pods do not run the spec fails, whatever the tables behind this one say. An ingestion ends for its own reasons.
rows:
  - id: spec-not-running
    when: {drift: found, rollout: same, phase: {not: Succeeded}, spec: valid, inputs: read, workloads: complete, changes: applied, reading: live}
    then: {Failed: SpecNotRunning}
    say: "The spec is not what runs: {difference}"
  - id: ingestion-failed
    when: {subject: failed_ingestion, rollout: same, phase: {not: Succeeded}, spec: valid, workloads: rolling, login: not_refused, verification: not_required}
    then: {Failed: IngestionFailed}
    say: "{progress}"
  - id: ingestion-applied
    when: {subject: ingestion, rollout: same, phase: {not: Succeeded}, spec: valid, inputs: read, workloads: complete, changes: applied, reading: live, verification: not_required}
    then: {Succeeded: IngestionApplied}
    say: "{progress}"
  - id: no-drift
    then: {table: start}
