language: 2
doc: >-
  The Bolt address that a member should be registered with, which is the one that routing drivers dial.
  A declared member that is listed with another is `misaddressed`, and `memgraph/membership` corrects it.
derived: yes
entry: start

facts:
  exposed:
    doc: The spec has externalAccess.
    values: [yes, no]
  updatable:
    doc: The coordinators know UPDATE CONFIG, which came in 3.8. A tag that is no version counts as yes.
    values: [yes, no]
  assigned:
    doc: The member's Service, or its Gateway and TCPRoute, were read and give an address.
    values: [yes, no]
  listed:
    doc: The believed leader lists the member with a Bolt address.
    values: [yes, no]
  recorded:
    doc: The status holds an external address of the member.
    values: [yes, no]

outcomes:
  pod: {doc: The pod's host name.}
  assigned: {doc: The address that its external objects give.}
  listed: {doc: The one that it has.}
  recorded: {doc: The one in the status.}

invariants:
  a-gap-takes-no-address-away:
    doc: A load balancer's status can be empty or unreadable for a moment. Clients outside cannot dial a pod, and keep a routing table for five minutes.
    outcome: pod
    when: {exposed: yes}
    requires: [{listed: no, assigned: no, recorded: no}, {listed: no, updatable: no}]
  a-listed-member-moves-only-on-evidence:
    doc: The status may be older than the registration.
    when: {exposed: yes, listed: yes, assigned: no}
    always: listed
  only-what-was-seen:
    doc: There is no such address otherwise.
    outcome: assigned
    requires: {assigned: yes}
  only-what-is-listed:
    doc: There is no such address otherwise.
    outcome: listed
    requires: {listed: yes}
  only-what-is-recorded:
    doc: There is no such address otherwise.
    outcome: recorded
    requires: {recorded: yes}
  an-old-release-keeps-its-addresses:
    doc: It would refuse each correction, and a roll waits for that, also the one that upgrades it.
    when: {exposed: yes, updatable: no}
    always: [pod, listed]
  a-new-address-is-followed:
    doc: Clients cannot reach the old one for long.
    when: {exposed: yes, updatable: yes, assigned: yes}
    always: assigned
  unexposed-means-the-pod:
    doc: The external objects go once no member is registered under them.
    when: {exposed: no}
    always: pod
