language: 2
doc: >-
  How a person's request to move the MAIN stands. `rollbook switchover` writes it into the annotation
  rollbook.io/switchover, and `status.switchoverRequest` records the answer.
derived: yes
entry: start

facts:
  asked:
    doc: The annotation.
    values:
      none: There is none.
      current: Its time has not passed.
      expired: Its time has passed, or it cannot be read.
  record:
    doc: What the status records.
    values:
      none: Nothing final about this request.
      begun: The MAIN may have been demoted for a request, be it this one or an earlier one.
      ended: This request has had its answer.
  main:
    doc: The MAIN, against the one that the request found.
    values: [same, other, unknown]

outcomes:
  none: {doc: Nothing is asked.}
  open: {doc: The MAIN moves once the gates are open.}
  begun: {doc: The demotion has yet to be finished or undone.}
  moved: {doc: Another instance is the MAIN.}
  undone: {doc: "The move was begun, and the MAIN is the same as before."}
  lapsed: {doc: The time passed before the move could begin.}

invariants:
  one-demotion-for-one-request:
    doc: An annotation stays. It must not move the MAIN again when the role comes back, nor long after the person has left.
    outcome: open
    requires: {asked: current, record: none, main: [same, unknown]}
  a-request-counts:
    doc: It must have its effect.
    when: {asked: current, record: none, main: [same, unknown]}
    always: open
  a-demotion-is-seen-through:
    doc: Until there is a MAIN again, the switchover has to know that it may restart no pod.
    when: {record: begun, main: unknown}
    always: begun
  only-a-demotion-has-begun:
    doc: Anything else would never get its answer.
    outcome: begun
    requires: {record: begun, main: unknown}
  moved-is-true:
    doc: A person acts on the answer.
    outcome: moved
    requires: &moved [{record: begun, main: other}, {record: none, asked: [current, expired], main: other}]
  a-move-is-answered:
    doc: Otherwise the request would open again when the role comes back.
    when: *moved
    always: moved
  undone-is-true:
    doc: A person acts on the answer.
    outcome: undone
    requires: &undone {record: begun, main: same}
  an-undone-move-is-answered:
    doc: It is not tried again.
    when: *undone
    always: undone
  lapsed-is-true:
    doc: A person acts on the answer.
    outcome: lapsed
    requires: &lapsed {record: none, asked: expired, main: [same, unknown]}
  a-lapse-is-answered:
    doc: Otherwise the status would say that the request still waits.
    when: *lapsed
    always: lapsed
