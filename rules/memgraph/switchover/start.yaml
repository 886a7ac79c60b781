language: 2
doc: Who asks for the role to move.
rows:
  - id: demoted-without-leader
    when: {recorded: yes, view: {not: established}}
    then: {wait: WaitingForDemotion}
    say: "The switchover from {main} waits for a Raft leader: {view_problem}"
  - id: under-way
    when: {recorded: yes, mains: 0}
    then: {table: finish}
  - id: for-a-roll
    when: {roll: restarts_main, enabled: yes, data: {not: 1}}
    then: {table: begin}
  - id: for-a-scale-down
    when: {membership: hand_over}
    then: {table: approve}
  - id: roll-goes-first
    when: {roll: [restarts_main, busy]}
    then: none
    say: The roll takes its own step
  - id: for-a-drain
    when: {drain: [gated, due]}
    then: {table: drain}
  - id: for-a-request
    when: {request: [gated, due]}
    then: {table: request}
  - id: main-stays
    then: none
    say: Nothing asks for the MAIN to move
