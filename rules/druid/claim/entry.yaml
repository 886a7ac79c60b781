language: 2
doc: A claim that was an orphan at takeover stays, whatever the tables behind this one say.
rows:
  - id: inherited-mark
    when: {inherited: yes, resource: present, need: nothing, owner: this, spec: valid, mark: [fresh, expired]}
    then: unlabel
    say: The claim {name} was an orphan at takeover, so it is no longer to be deleted
  - id: inherited
    when: {inherited: yes, resource: present, need: nothing}
    then: keep
    say: Keeping the claim {name}, which was an orphan at takeover
  - id: not-inherited
    then: {table: start}
