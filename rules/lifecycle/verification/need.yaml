language: 2
doc: Whether the builds must be checked, and whether there is anything to check them with.
rows:
  - id: opted-out
    when: {opted_out: yes}
    then: not_required
    say: The spec turns the check of the builds off
  - id: plain-spec-change
    when: {trigger: SpecChange, inherited: no, expectation: unset}
    then: not_required
    say: This change does not call for a check of the builds
  - id: no-pods
    when: {pods: none}
    then: no_pods
    say: There is no pod whose build could be checked
  - id: refused
    when: {builds: refused}
    then: refused
    say: "Cannot read the builds: {why}"
  - id: unavailable
    when: {builds: unavailable}
    then: pending
    say: "Waiting for the database to report its builds: {why}"
  - id: unread
    when: {builds: [not_read, partial]}
    then: pending
    say: Waiting for the database to report the build of every pod
  - id: read
    when: {builds: read}
    then: {table: reports}
examples:
  - given: {opted_out: yes}
    expect: not_required
