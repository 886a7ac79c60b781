language: 2
doc: The task on record. Nothing here submits it again.
rows:
  - id: purged-and-declared-done
    when: {druid: none, author: other, declared_done: yes}
    then: assume
    say: The annotation rollbook.io/task-done says that the task has run
  - id: purged
    when: {druid: none, author: other}
    then: {hold: ResultUnknown}
    say: Druid no longer knows the {subject}, so its result is unknown. It is not submitted again
  - id: lost
    when: {druid: none}
    then: {fail: TaskLost}
    say: Druid no longer knows the {subject}, which was not seen to end
  - id: task-succeeded
    when: {state: succeeded}
    then: {done: TaskSucceeded}
    say: The {subject} has succeeded
  - id: task-declared-done
    when: {state: assumed}
    then: {done: TaskDeclaredDone}
    say: The annotation rollbook.io/task-done said that the task has run
  - id: task-failed
    when: {state: failed}
    then: {fail: TaskFailed}
    say: The {subject} has failed
  - id: task-running
    then: {wait: TaskRunning}
    say: The {subject} is {detail}
