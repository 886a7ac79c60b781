language: 2
doc: >-
  What happens to a datasource's retention rules, or to its compaction. It is asked once for each.
  The status records a setting before it is posted, so that it can be removed when it leaves the spec.
entry: start

facts:
  given: {doc: Whether the spec has the setting., values: [yes, no]}
  record:
    doc: What the status says of it.
    values:
      none: Nothing.
      inherited: The spec had these rules when the resource was adopted, and Druid has not been seen to hold them.
      changed: It is another value, or its post is not known to have worked.
      same: Druid has been seen to hold this value.
  live:
    doc: What Druid holds.
    values:
      agrees: What it made of the recorded value. Before there is one, all that the spec gives.
      differs: Something else.
      unset: Nothing.
      unknown: No leading coordinator has answered.
  work:
    doc: The outcome of `ingestion/work`, as far as it matters here.
    values:
      recorded: Druid has taken the payload, and nothing else is being sent or is in doubt.
      unsettled: It has not, or the resource is paused, invalid or in conflict.
  peer:
    doc: Another resource with this setting for this datasource.
    values:
      none: There is none.
      shares: There is one, with the same value or younger.
      precedes: There is an older one with another value.
  refused: {doc: Druid has refused this value less than `retry_refused_after` ago., values: [yes, no]}
  accepted: {doc: The annotation `rollbook.io/accept-takeover`., values: [yes, no]}

texts:
  subject: The setting and its datasource.
  obstacle: Why Druid has not answered.
  refusal: Druid's refusal.
  peer_name: The other resource.

outcomes:
  done: {doc: "Druid holds the setting, or the spec has none.", properties: {workloads: complete}}
  forget: {doc: Drop the record.}
  post: {doc: Replace the datasource's setting., acts_on: cluster}
  remove: {doc: Remove the datasource's setting., acts_on: cluster}
  wait:
    doc: It cannot be decided yet.
    postpones: [done, post, remove]
    properties: {waits_for: database}
    reasons:
      AwaitingPayload:
        doc: Druid has to take the task or supervisor before it gets this setting.
        help: Keep waiting. If it lasts, see what the task or supervisor waits for with `rollbook status`.
        because: {work: unsettled}
      DruidUnavailable:
        doc: No leading coordinator has answered, or it refuses the login.
        help: If this lasts, check the Druid's coordinators. Compaction needs READ and WRITE on CONFIG.
        because: {live: unknown, work: recorded}
  hold:
    doc: A person has to decide.
    postpones: [done, post, remove]
    properties: {workloads: held}
    reasons:
      RulesDiffer:
        doc: Druid had other rules than the spec when the resource was adopted.
        help: A drop rule unloads data. Copy Druid's rules into the spec, or annotate rollbook.io/accept-takeover=true to post the spec's.
        because: {record: inherited, accepted: no, live: [differs, unset]}
  fail:
    doc: The rollout has failed. It can still succeed.
    postpones: [done, post, remove]
    reasons:
      Conflict:
        doc: Two resources give one datasource different values.
        help: Keep the setting in only one of them.
        because: {peer: precedes}
      Refused:
        doc: Druid refuses the value.
        help: Correct the value. The coordinator's log has the whole error.
        because: {refused: yes}

invariants:
  read-before-writing:
    doc: A payload that Druid refused must not leave its drop rules behind.
    outcome: [post, remove]
    requires: {work: recorded, live: [agrees, differs, unset], refused: no}
  post-a-difference:
    doc: Every post makes an entry in Druid's audit log. A removed key shows only in the record.
    outcome: post
    requires:
      - {<<: &ours {given: yes, peer: [none, shares]}, record: changed}
      - {<<: *ours, record: [none, same], live: [differs, unset]}
      - {<<: *ours, record: inherited, live: [differs, unset], accepted: yes}
  remove-only-our-own:
    doc: Rules that were set by hand, or by another resource, are not this resource's to remove.
    outcome: remove
    requires: {given: no, record: [changed, same], peer: none, live: [agrees, differs]}
  forget-what-is-not-ours:
    doc: Without the record, nobody would ever remove it.
    outcome: forget
    requires:
      - {given: no, record: inherited}
      - {given: no, peer: [shares, precedes]}
      - {given: no, work: recorded, live: unset}
  what-is-not-ours-is-forgotten:
    doc: Nothing is left to wait for or to fail on. A record that stays could later remove what somebody else has set.
    when:
      - {given: no, record: inherited}
      - {given: no, record: [changed, same], peer: [shares, precedes]}
      - {given: no, record: [changed, same], work: recorded, live: unset}
    always: forget
  no-setting-holds-nothing-up:
    doc: With any other outcome, the rollout would not succeed.
    when: {given: no, record: none}
    always: done
  done-is-read-from-druid:
    doc: The Go operator's status claimed rules that never arrived.
    outcome: done
    requires:
      - {given: no, record: none}
      - {given: yes, work: recorded, peer: [none, shares], record: [none, inherited, same], live: agrees}
