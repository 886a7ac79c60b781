language: 2
doc: When the next group may take its template.
rows:
  - id: takeover-differs
    when: {next.template: differs, takeover_accepted: no, others_moving: 0}
    then: {hold: TakeoverDiffers}
    say: "At takeover {next} differs from the spec: {next.note}"
  - id: takeover-differs-later
    when: {next.template: differs, takeover_accepted: no}
    then: {table: moving}
  - id: paused
    when: {paused: yes}
    then: {hold: Paused}
    say: Paused before {next}
  - id: all-at-once
    when: {rolling_deploy: no}
    then: roll
    say: Rolling {next} without waiting for other groups, as rollingDeploy is false
  - id: already-moving
    when: {next.rollout: [moving, manual]}
    then: roll
    say: Giving {next} the newer template in the middle of its turn
  - id: serves-nothing
    when: {next.health: down}
    then: roll
    say: Rolling {next} at once, as none of its pods is ready
  - id: its-turn
    when: {others_moving: 0}
    then: roll
    say: Rolling {next}; no other group is rolling
  - id: not-its-turn
    then: {table: moving}
examples:
  - given: {next.template: outdated, next.rollout: idle, next.health: ready, paused: no, rolling_deploy: yes, others_moving: 1, others_stalled: 0, others_manual: 0}
    expect: {wait: GroupRolling}
  - given: {next.template: outdated, paused: no, rolling_deploy: no}
    expect: roll
  - given: {next.template: differs, takeover_accepted: no, others_moving: 1, others_stalled: 1}
    expect: {wait: GroupStalled}
