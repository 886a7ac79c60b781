language: 2
doc: When the rules or the compaction are posted or removed.
rows:
  - id: not-given
    when: {given: no, record: none}
    then: done
    say: The spec leaves the {subject} alone
  - id: never-ours
    when: {given: no, record: inherited}
    then: forget
    say: The spec no longer has the {subject}
  - id: left-to-a-peer
    when: {given: no, peer: [shares, precedes]}
    then: forget
    say: Leaving the {subject} to the DruidIngestion {peer_name}
  - id: payload-first
    when: {work: unsettled}
    then: {wait: AwaitingPayload}
    say: The payload comes before the {subject}
  - id: conflict
    when: {peer: precedes}
    then: {fail: Conflict}
    say: The DruidIngestion {peer_name} has another value for the {subject}
  - id: unread
    when: {live: unknown}
    then: {wait: DruidUnavailable}
    say: "Cannot read the {subject}: {obstacle}"
  - id: removed
    when: {given: no, live: unset}
    then: forget
    say: Druid no longer has the {subject}
  - id: held
    when: {given: yes, record: {not: changed}, live: agrees}
    then: done
    say: Druid has the {subject}
  - id: refused
    when: {refused: yes}
    then: {fail: Refused}
    say: "Druid refuses the {subject}: {refusal}"
  - id: remove
    when: {given: no}
    then: remove
    say: Removing the {subject}
  - id: inherited
    when: {record: inherited, accepted: no}
    then: {hold: RulesDiffer}
    say: In Druid, the {subject} are not those of the spec, and are left so
  - id: post
    then: post
    say: Posting the {subject}
