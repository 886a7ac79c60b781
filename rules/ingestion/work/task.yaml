language: 2
doc: A task that is not on record.
rows:
  - id: own-task-found
    when: {druid: ours}
    then: {table: replace}
  - id: said-to-have-run
    when: {record: none, declared_done: yes, origin: [unseen, handled]}
    then: assume
    say: The annotation rollbook.io/task-done says that the task has run
  - id: named-task-found
    when: {druid: unstamped, record: none, origin: handled}
    then: adopt
    say: Adopting the {subject}
  - id: id-taken
    when: {druid: {not: none}, record: {not: same}}
    then: {fail: TaskIdTaken}
    say: Druid already has the {subject}
  - id: task-suspended
    when: {suspension: [yes, inherited]}
    then: {hold: Suspended}
    say: The task is not submitted while spec.suspend is true
  - id: sent-long-ago
    when: {attempt: stale}
    then: {hold: SubmissionUnconfirmed}
    say: The {subject} may have been submitted more than {remembered_for} ago, and Druid does not list it
  - id: status-lost
    when: {record: none, attempt: none, accepted: no, origin: handled}
    then: {hold: TaskMayHaveRun}
    say: The resource has an operator's finalizer and no status, so its task may have run
  - id: status-never-stored
    when: {record: none, attempt: none, accepted: no, origin: unseen, other_tasks: possible}
    then: {hold: TaskMayHaveRun}
    say: The resource was here before the operator, and another operator may have submitted its task
  - id: new-task
    then: {table: replace}
