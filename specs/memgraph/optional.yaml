language: 2
doc: >-
  Keeps the objects of externalAccess and monitoring. No other decision waits for this one, so a missing CRD or
  right stops no roll and no repair.
entry: start

members:
  doc: One for each object that the spec asks for or that may be left over, each before those that need it.
  facts:
    wanted: {doc: The spec asks for it., values: [yes, no]}
    live:
      doc: What Kubernetes has under its name.
      values:
        absent: Nothing with this cluster's labels.
        same: It has all that the spec asks for, and the resource owns it.
        different: Any other object, also one that is not wanted.
        terminating: It is being deleted.
        unknown: Its kind could not be listed.
    owner:
      doc: Whose it is.
      values:
        resource: This resource controls it.
        orphan: Nothing controls it, and its labels say that rollbook or the Go operator made it for a cluster of this name.
        other: Somebody else's.
        none: There is no object to go by.
    in_use:
      doc: >-
        Deleting it, or making it a Service without a load balancer, would take away an address that a member may
        be registered under, or a file that a pod may mount. An object of the Go operator counts as in use until the
        takeover is accepted.
      values: [yes, no]
    obstacle:
      doc: What keeps the operator from reading or changing it.
      values:
        none: Nothing is known to.
        crd: Its kind is not served.
        right: The operator lacks a right that it needs for it.
        failure: A request failed a moment ago.

next:
  doc: The first object that is not as the spec wants it.
  first: [{wanted: yes, live: {not: same}}, {wanted: no, live: different, owner: resource}, {wanted: no, live: unknown}]
  by: queue

facts:
  paused:
    doc: The annotation rollbook.io/paused.
    values: [yes, no]
  moving_main:
    doc: Writes are stopped or about to be, or a switchover is under way.
    values: [yes, no]
  addresses:
    doc: The external addresses of the declared members.
    values:
      complete: None is wanted, or none is awaited from a controller.
      pending: An object exists and has no address yet.
      unsupported: The release cannot change a member's address.

texts:
  unaddressed: The objects that have no address.

outcomes:
  settled:
    doc: The objects are those of the spec.
    properties: {workloads: complete}
  wait:
    doc: Change nothing in this pass.
    postpones: [settled, create, update, delete]
    properties: {waits_for: kubernetes}
    reasons:
      ExternalAddressPending:
        doc: A load balancer or the Gateway has no address that Memgraph takes, or the release cannot register one.
        help: If it lasts, read that object's events. Memgraph takes a host name or an IPv4 address, and needs release 3.8.
        because:
          - {addresses: [pending, unsupported], next: none}
          - {addresses: [pending, unsupported], next.obstacle: [crd, right]}
          - {addresses: [pending, unsupported], next.obstacle: none, next.live: different, next.owner: [resource, orphan]}
      ApplyFailed:
        doc: A request for the object fails, or its name is taken. The operator tries again.
        help: Remove the cause that the message names.
        because: [{next.obstacle: failure}, {next.live: different, next.owner: [other, none]}, {next.live: unknown, next.obstacle: none}]
      ObjectTerminating:
        doc: The object is being deleted, and is made again once it has gone.
        help: If it lasts, look at its finalizers.
        because: {next.live: terminating}
      MainMoving:
        doc: The MAIN is restarting or moving. The object waits, so that a slow request cannot keep writes stopped for longer.
        help: Keep waiting. The operator goes on with the object once writes are allowed again.
        because: [{moving_main: yes, next.live: absent}, {moving_main: yes, next: found, paused: no}]
      CrdMissing:
        doc: The object's CRD is not installed. The rollout succeeds without the object.
        help: Install the CRD. The operator needs no restart.
        because: {next.obstacle: crd}
        properties: {workloads: complete}
      RightMissing:
        doc: The operator lacks a right. The rollout succeeds without the change.
        help: Grant it, as the chart does with memgraph.externalAccess and memgraph.monitoring. The operator needs no restart.
        because: {next.obstacle: right}
        properties: {workloads: complete}
      ObjectInUse:
        doc: Clients or pods may still need the object as it is.
        help: Keep waiting. The object changes once no member is registered under its address and no pod mounts it. If the Go operator made it, delete it yourself or set the annotation rollbook.io/accept-takeover to "true".
        because: {next.in_use: yes}
        properties: {workloads: complete}
  hold:
    doc: Leave an object that exists as it is, until a person says so.
    properties: {workloads: held}
    reasons:
      Paused:
        doc: The resource is paused.
        help: Run `rollbook resume`, or remove the annotation rollbook.io/paused.
        because: {paused: yes, next.live: different, next.owner: [resource, orphan], next.obstacle: none, next.in_use: no}
  create:
    doc: Create the object, if its name is free.
    acts_on: next
    properties: {disruptive: no, live_read: no}
  update:
    doc: Apply the spec to the object in place, and own it.
    acts_on: next
    properties: {disruptive: no}
  delete:
    doc: Delete the object.
    acts_on: next
    properties: {disruptive: no}

invariants:
  create-only-what-is-missing:
    doc: A pause does not stop this, since it repairs and takes nothing away.
    outcome: create
    requires: {next.wanted: yes, next.live: absent, next.obstacle: none, moving_main: no}
  update-only-our-own:
    doc: People made such Services themselves before the operator did. A load balancer stays until its clients have another address.
    outcome: update
    requires: {next.wanted: yes, next.live: different, next.owner: [resource, orphan], next.in_use: no, next.obstacle: none, paused: no, moving_main: no}
  delete-only-our-unused:
    doc: A deleted load balancer does not get its address back.
    outcome: delete
    requires: {next.wanted: no, next.live: different, next.owner: resource, next.in_use: no, next.obstacle: none, paused: no, moving_main: no}
  settled-means-reachable:
    doc: A rollout that adds externalAccess succeeds when clients outside can route.
    outcome: settled
    requires: {next: none, addresses: complete}
  a-pending-address-holds-the-success:
    doc: These reasons let a rollout succeed.
    outcome: wait
    reason: [CrdMissing, RightMissing, ObjectInUse]
    requires: {addresses: complete}

order:
  what-can-be-done-first:
    doc: One object that is stuck must not hold up the others.
    first:
      - &creatable {wanted: yes, live: absent, obstacle: none, owner: none, in_use: no}
      - {live: different, owner: resource, in_use: no, obstacle: none}
      - {wanted: yes, live: different, owner: orphan, in_use: no, obstacle: none}
    then: [{obstacle: {not: none}}, {live: [terminating, unknown]}, {live: different, in_use: yes}, {live: different, owner: other}]
  creation-before-a-pause:
    doc: A pause holds only objects that exist.
    first: *creatable
    then: {live: different}
  failures-before-what-may-be-left:
    doc: Otherwise a rollout would succeed although an object is refused.
    first: [{obstacle: failure}, {obstacle: none, live: [terminating, unknown]}, {obstacle: none, live: different, owner: other}]
    then: [{obstacle: [crd, right]}, {obstacle: none, live: different, owner: resource, in_use: yes}]
  the-cause-before-its-effect:
    doc: A load balancer stays in use for as long as the Gateway that replaces it cannot be made.
    first: {obstacle: [crd, right]}
    then: {obstacle: none, live: different, owner: [resource, orphan], in_use: yes}
