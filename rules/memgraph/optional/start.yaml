language: 2
doc: What happens to the next object, and why the rollout waits if nothing can.
rows:
  - id: to-create
    when: {next.wanted: yes, next.live: absent, next.obstacle: none}
    then: {table: change}
  - id: to-change
    when: {next.live: different, next.owner: [resource, orphan], next.in_use: no, next.obstacle: none}
    then: {table: change}
  - id: request-failed
    when: {next.obstacle: failure}
    then: {wait: ApplyFailed}
    say: "{next}: {next.note}"
  - id: unread
    when: {next.obstacle: none, next.live: unknown}
    then: {wait: ApplyFailed}
    say: "{next} has not been read"
  - id: name-taken
    when: {next.obstacle: none, next.live: different, next.owner: [other, none]}
    then: {wait: ApplyFailed}
    say: "{next} exists and does not belong to this resource; rename or delete it"
  - id: going
    when: {next.obstacle: none, next.live: terminating}
    then: {wait: ObjectTerminating}
    say: Waiting for {next} to go, before it is made again
  - id: release-too-old
    when: {addresses: unsupported}
    then: {wait: ExternalAddressPending}
    say: The coordinators cannot change a member's address before Memgraph 3.8
  - id: no-address
    when: {addresses: pending}
    then: {wait: ExternalAddressPending}
    say: Waiting for an address of {unaddressed}
  - id: no-crd
    when: {next.obstacle: crd}
    then: {wait: CrdMissing}
    say: "{next}: {next.note}"
  - id: no-right
    when: {next.obstacle: right}
    then: {wait: RightMissing}
    say: "{next}: {next.note}"
  - id: in-use
    when: {next: found}
    then: {wait: ObjectInUse}
    say: "{next} stays as it is, since a client or a pod may still need it"
  - id: all-in-place
    then: settled
    say: The objects for external access and monitoring are those of the spec
