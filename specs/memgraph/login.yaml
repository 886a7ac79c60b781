language: 2
doc: Makes the login of spec.auth the one that the data instances ask for. Users are changed on the MAIN, which sends them to the replicas.
use: servers
entry: start

next:
  doc: A data instance that calls itself the MAIN.
  first: {role: main}
  by: instances

facts:
  paused:
    doc: The annotation rollbook.io/paused is set, to anything but false.
    values: [yes, no]
  licensing:
    doc: What the licence decision says. An unlicensed MAIN sends its replicas no users.
    outcome_of: memgraph/licence
    from: {pending: [wait, set]}
    values: [settled, pending]
  kept:
    doc: The operator's own copy of the login, in the Secret `<cluster>-operator-login`.
    values:
      current: It holds the wanted login, there is none to keep, or it stays as it is while a data instance is down.
      outdated: It is missing, or holds another.
      forbidden: The operator lacks the right to write it.
  mains:
    doc: Data instances that call themselves the MAIN. Every one does until it is registered.
    count: {role: main}
  lagging:
    doc: Data instances that do not ask for the wanted login yet.
    count: {login: [previous, open, refused]}
  silent:
    doc: Data instances that do not answer.
    count: {login: unknown}
  refusing:
    doc: Data instances that refuse every login that the operator knows.
    count: {login: refused}

outcomes:
  settled:
    doc: Every data instance asks for the wanted login.
    properties: {workloads: complete}
  wait:
    doc: Change nothing in this pass.
    properties: {waits_for: database}
    postpones: [settled, set, keep]
    reasons:
      LoginRequired:
        doc: The data instances refuse the login of the Secret, and every earlier one that the operator knows.
        help: Put the password that works back into the Secret, wait for Converged, and change it again.
        because: {refusing: {min: 1}}
      LoginPending:
        doc: A data instance does not ask for the wanted login yet.
        help: If it lasts, check the licence, and that the replica follows the MAIN.
        because: [{lagging: {min: 1}}, {next.login: [previous, open]}, {silent: {min: 1}, rollout: open}]
  hold:
    doc: Leave the users until a person says so.
    properties: {workloads: held}
    postpones: [settled, set, keep]
    reasons:
      Paused:
        doc: The resource is paused, and a new login would shut clients out.
        help: Run `rollbook resume`, or remove the annotation rollbook.io/paused.
        because: {paused: yes, next.login: [previous, open]}
  set:
    doc: Keep both logins, then create the user or set its password.
    acts_on: next
    properties: {disruptive: no}
  keep:
    doc: Keep the wanted login alone.
    acts_on: cluster
    properties: {disruptive: no}

invariants:
  set-only-on-the-one-licensed-main:
    doc: A replica refuses the statement, and the users of a MAIN that is being replaced are lost.
    outcome: set
    requires: {next.login: [previous, open], mains: 1, licensing: settled, paused: no, fenced: no}
  a-pause-holds-the-login:
    doc: Under any other outcome the progress deadline would run during the pause.
    when: {paused: yes, next.login: [previous, open]}
    always: hold
  forget-only-what-nobody-needs:
    doc: A replica that still has the old password may become the MAIN.
    outcome: keep
    requires: {kept: outdated, next.login: wanted, lagging: 0, silent: 0}
  settled-means-enforced:
    doc: A server without users accepts any login, so a login that works proves nothing.
    outcome: settled
    requires:
      - {lagging: 0, refusing: 0, silent: 0}
      - {lagging: 0, refusing: 0, rollout: succeeded}
  settled-means-kept:
    doc: The next password can only be set with this one.
    outcome: settled
    when: {next: found}
    requires:
      - {next.login: [wanted, refused, unknown], kept: [current, forbidden]}
      - {next.login: [wanted, refused, unknown], silent: {min: 1}}
      - {next.login: [refused, unknown]}
