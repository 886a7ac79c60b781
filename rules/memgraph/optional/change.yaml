language: 2
doc: What to do about an object that nothing stands in the way of.
rows:
  - id: change-paused
    when: {paused: yes, next.live: different}
    then: {hold: Paused}
    say: Paused before changing {next}
  - id: main-first
    when: {moving_main: yes}
    then: {wait: MainMoving}
    say: "{next} waits until writes go on"
  - id: create-object
    when: {next.live: absent}
    then: create
    say: Creating {next}
  - id: update-object
    when: {next.wanted: yes}
    then: update
    say: Applying the spec to {next}
  - id: delete-object
    then: delete
    say: Deleting {next}, which the spec no longer asks for
