language: 2
doc: When the MAIN moves because a person asks. The request is its own approval.
rows:
  - id: request-paused
    when: {paused: yes}
    then: {hold: Paused}
    say: The MAIN {main} stays while the cluster is paused
  - id: request-behind-a-roll
    when: {not_updated: {min: 1}}
    then: {wait: RollInProgress}
    say: The MAIN {main} stays until the roll has updated {not_updated}
  - id: request-gated
    when: {request: gated}
    then: {wait: GateClosed}
    say: "The MAIN {main} cannot move yet: {gate}"
  - id: named-one-unfit
    when: {next.ruled_out: yes}
    then: {wait: SuccessorUnfit}
    say: The MAIN {main} stays until {requested} is a caught-up replica on a node that is not cordoned
  - id: successor-cordoned
    when: {next.node: cordoned}
    then: {wait: SuccessorUnfit}
    say: The MAIN {main} stays, because {next} is on a cordoned node
  - id: request-due
    then: {table: begin}
