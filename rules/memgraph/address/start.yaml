language: 2
doc: Which address a member gets.
rows:
  - {id: not-exposed, when: {exposed: no}, then: pod}
  - {id: follow, when: {updatable: yes, assigned: yes}, then: assigned}
  - {id: keep, when: {listed: yes}, then: listed}
  - {id: as-before, when: {updatable: yes, recorded: yes}, then: recorded}
  - id: none-yet
    then: pod
    doc: A new cluster forms without waiting for its load balancers.
