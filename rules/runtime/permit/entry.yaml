language: 2
doc: No rule of a team stops a restart half-way.
rows:
  - id: under-way
    when: {under_way: yes}
    then: go
    say: The restart of {name} has begun
  - id: not-begun
    then: {table: start}
