language: 2
doc: The place for a team's own rows.
rows:
  - id: permitted
    then: go
    say: No rule holds {name} back
