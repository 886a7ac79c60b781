language: 2
doc: >-
  What happens next to the batch task or the streaming supervisor of a DruidIngestion. The status records
  an *attempt* before a submission is sent. The attempt becomes the *record* once Druid shows it.
entry: start

facts:
  spec: {doc: Whether the spec can be carried out., values: [valid, invalid]}
  paused: {doc: The annotation `rollbook.io/paused`., values: [yes, no]}
  accepted: {doc: The annotation `rollbook.io/accept-takeover`., values: [yes, no]}
  declared_done: {doc: The annotation `rollbook.io/task-done`., values: [yes, no]}
  finalizer: {doc: The finalizer that stops the work when the resource is deleted., values: [present, missing]}
  kind: {doc: What the spec asks for., values: [task, supervisor]}
  origin:
    doc: How the operator first found the resource.
    values:
      new: It was created while the operator was watching.
      unseen: It was there before, with no finalizer.
      handled: It had the finalizer, so an operator has worked on it.
  other_tasks:
    doc: Whether an unseen resource may have started a task that its status does not name.
    values:
      none: Druid lists no task of the datasource, and would still remember one.
      possible: It lists one, or the resource is older than `remembered_for`.
  record:
    doc: The recorded submission, compared with the spec.
    values:
      none: There is none.
      same: It has this payload and this forceRedeployToken.
      edited: It is the same supervisor with another payload.
      superseded: It is another task, or another supervisor, or in another cluster.
  author:
    doc: Who sent the recorded submission.
    values:
      rollbook: This operator, which stamps a supervisor and chooses a task's id.
      other: The Go operator, or nobody.
  former:
    doc: The superseded task or supervisor.
    values:
      active: It runs, and no other resource has it on record.
      over: It has ended, is another resource's too, or there is none.
      unknown: Its cluster has not said.
  attempt:
    doc: The submission that may have been sent.
    values:
      none: There is none.
      landed: Druid shows it.
      wanted: Druid does not show it, and the spec still asks for it.
      stale: Likewise, but the operator has not looked for `remembered_for`.
      obsolete: Druid does not show it, and has refused it or the spec has changed.
      unknown: Its cluster has not said.
  doubt:
    doc: A call got no answer, or the operator was restarted during one, less than `lands_within` ago.
    values: [yes, no]
  refused: {doc: Druid has refused this payload less than `retry_refused_after` ago., values: [yes, no]}
  rival:
    doc: Another resource has this supervisor on record, or is older and asks for it too.
    values: [yes, no]
  druid:
    doc: What Druid has under the id that the spec leads to.
    values:
      ours: What the spec asks for, by its stamp, its generated id or the record.
      outdated: A supervisor with the stamp of another payload.
      unstamped: Something that this operator did not send.
      none: Nothing.
      vanishing: Nothing, for less than `lands_within`, where the recorded supervisor was.
      no_cluster: There is no such Druid resource.
      login_refused: The login was refused, or its Secret is unusable.
      unavailable: No leading overlord has answered.
  state:
    doc: What Druid says of it. The end of a task is kept in the status.
    values:
      starting: A task that has not ended, or a supervisor that has yet to reach its stream and start a task.
      reading: A healthy supervisor that has started a task, or is idle.
      suspended: A suspended supervisor.
      succeeded: A task that has succeeded.
      assumed: A task that a person has declared done.
      failed: A task that has failed, or an unhealthy supervisor.
      unknown: Nothing is known.
  suspension:
    doc: "`spec.suspend`, or `suspended` in the payload."
    values:
      "no": It is false.
      "yes": It is true.
      inherited: It was true when the resource was adopted, and nobody has accepted that.
      lifted: It is false again, and the supervisor was suspended for it.

texts:
  problem: What is wrong with the spec.
  subject: The task or supervisor that the spec leads to.
  former_subject: The recorded task or supervisor.
  obstacle: Why Druid has not answered.
  refusal: Druid's refusal.
  unanswered: The call that got no answer.
  rival_name: The other resource.
  detail: Druid's own word for the state.

outcomes:
  guard: {doc: Add the finalizer., acts_on: cluster, properties: {disruptive: no}}
  confirm: {doc: Make the attempt the record.}
  forget: {doc: Drop the attempt.}
  adopt: {doc: Record what Druid already has.}
  assume: {doc: Record the task as done.}
  stop: {doc: "Shut the former task down, or terminate the former supervisor.", acts_on: cluster}
  submit: {doc: Post the payload. A supervisor keeps its offsets., acts_on: cluster}
  suspend: {doc: Suspend the supervisor., acts_on: cluster}
  resume: {doc: Resume the supervisor., acts_on: cluster}
  done:
    doc: Druid has done, or is doing, what the spec asks.
    properties: {workloads: complete}
    reasons:
      TaskSucceeded: {doc: The task has succeeded., because: {kind: task, state: succeeded}}
      TaskDeclaredDone: {doc: A person has said that the task ran., because: {kind: task, state: assumed}}
      SupervisorRunning: {doc: The supervisor reads its stream., because: {kind: supervisor, state: reading}}
      SupervisorSuspended: {doc: The supervisor is suspended as asked., because: {kind: supervisor, state: suspended}}
  wait:
    doc: Druid has yet to answer or to finish.
    postpones: [done, submit]
    properties: {waits_for: database}
    reasons:
      DruidNotFound:
        doc: There is no Druid of that name.
        help: Create the Druid in this namespace, or correct spec.druidCluster.
        because: {druid: no_cluster}
      CredentialsRefused:
        doc: Druid refuses the login, or its Secret is unusable.
        help: Correct spec.auth, the Secret or the user's permissions. The Druid's own spec.auth is not used.
        because: {druid: login_refused}
      DruidUnavailable:
        doc: No leading overlord has answered.
        help: If this lasts, check the Druid's overlords, and that the operator can reach them.
        because:
          - {druid: unavailable}
          - {druid: &answered [ours, outdated, unstamped, none, vanishing], attempt: unknown}
          - {druid: *answered, record: superseded, former: unknown}
      CallUnanswered:
        doc: An earlier call to Druid got no answer, and may still take effect.
        help: Keep waiting. The operator sends nothing more until that call is too old to take effect.
        because: {doubt: yes}
      TaskRunning:
        doc: The task has not ended.
        help: Keep waiting. If it stays PENDING, no worker has a free slot.
        because: {kind: task, record: same, druid: {not: none}, state: [starting, reading, suspended, unknown]}
      SupervisorStarting:
        doc: The supervisor has yet to reach its stream and start a task.
        help: If this lasts, check the stream's address and topic, and that a worker has a free slot.
        because: {kind: supervisor, record: same, suspension: [no, lifted], state: [starting, succeeded, assumed, unknown]}
      SupervisorMissing:
        doc: Druid does not list the supervisor. That also happens while somebody suspends or updates it.
        help: Keep waiting.
        because: {kind: supervisor, druid: vanishing}
  hold:
    doc: A person has to decide.
    postpones: [done, submit]
    properties: {workloads: held}
    reasons:
      Paused:
        doc: The resource is paused.
        help: Run `rollbook resume`, or remove the annotation rollbook.io/paused.
        because: {paused: yes}
      Suspended:
        doc: A task is not submitted while the spec says suspend.
        help: Set spec.suspend to false.
        because: {kind: task, record: {not: same}, druid: {not: ours}, suspension: [yes, inherited]}
      TaskMayHaveRun:
        doc: The status is empty, and the task may have been submitted all the same.
        help: Look at the datasource. To run the task, annotate rollbook.io/accept-takeover=true. If it has run, annotate rollbook.io/task-done=true.
        because:
          - {<<: &unrecorded {kind: task, record: none, attempt: none, druid: {not: ours}, accepted: no, declared_done: no}, origin: handled}
          - {<<: *unrecorded, origin: unseen, other_tasks: possible}
      ResultUnknown:
        doc: The Go operator submitted the task, and Druid has forgotten it.
        help: If it has loaded its data, annotate rollbook.io/task-done=true. To run it again, use `rollbook restart --again`, or change spec.forceRedeployToken.
        because: {kind: task, record: same, author: other, druid: none, declared_done: no}
      SubmissionUnconfirmed:
        doc: The task was sent so long ago that Druid may have run and forgotten it.
        help: Look at the datasource. To run the task, use `rollbook restart --again`, or change spec.forceRedeployToken.
        because: {kind: task, record: {not: same}, attempt: stale, druid: none}
      SupervisorExists:
        doc: Druid already has a supervisor with this id, and nothing shows that this resource submitted it.
        help: To replace its spec, annotate rollbook.io/accept-takeover=true. It restarts once and keeps its offsets.
        because:
          - {kind: supervisor, record: none, origin: [new, unseen], druid: [outdated, unstamped], accepted: no}
          - {kind: supervisor, record: superseded, druid: [outdated, unstamped], accepted: no}
      SupervisorGone:
        doc: The Go operator submitted the supervisor, and somebody has terminated it.
        help: To submit it again, annotate rollbook.io/accept-takeover=true. Otherwise delete the resource.
        because: {kind: supervisor, record: same, author: other, druid: none, accepted: no}
      SuspendNeverObeyed:
        doc: The spec says suspend, which the Go operator ignored.
        help: Set spec.suspend to false to keep it running, or annotate rollbook.io/accept-takeover=true to suspend it.
        because: {kind: supervisor, suspension: inherited}
      SuspendedInDruid:
        doc: Somebody has suspended the supervisor in Druid.
        help: Resume it in Druid, or set spec.suspend to true.
        because: {kind: supervisor, suspension: no, state: suspended}
  fail:
    doc: The rollout has failed. It can still succeed.
    postpones: [done, submit]
    reasons:
      InvalidSpec:
        doc: The spec cannot be carried out.
        help: Correct the field that the message names.
        because: {spec: invalid}
      Refused:
        doc: Druid refuses the payload.
        help: Correct the payload. The overlord's log has the whole error.
        because:
          - {refused: yes, record: {not: same}}
          - {refused: yes, kind: supervisor, druid: [outdated, none, vanishing]}
          - {refused: yes, kind: supervisor, druid: unstamped, author: rollbook}
      Conflict:
        doc: Two resources ask for one supervisor.
        help: Delete one of them, or give it another datasource.
        because: {rival: yes}
      TaskFailed:
        doc: The task has failed.
        help: Read the task's log in Druid. To run it again, use `rollbook restart --again`, edit the payload, or change spec.forceRedeployToken.
        because: {kind: task, record: same, druid: {not: none}, state: failed}
      TaskLost:
        doc: Druid forgot the task before the operator saw it end.
        help: Set druid.indexer.storage.type=metadata. To run the task again, use `rollbook restart --again`, or change spec.forceRedeployToken.
        because: {kind: task, record: same, author: rollbook, druid: none}
      TaskIdTaken:
        doc: The payload has an id that an earlier task has used.
        help: Change the payload's id, or remove it.
        because: {kind: task, record: {not: same}, druid: [outdated, unstamped, vanishing]}
      SupervisorUnhealthy:
        doc: Druid reports the supervisor as unhealthy.
        help: Read recentErrors in the supervisor's status in Druid.
        because: {kind: supervisor, state: failed}

invariants:
  calls-need-a-sound-resource:
    doc: Without the finalizer, an early deletion would orphan a supervisor.
    outcome: [stop, submit, suspend, resume, done]
    requires: &sound {spec: valid, paused: no, finalizer: present, rival: no, attempt: [none, wanted, stale], druid: *answered}
  records-need-a-sound-resource:
    doc: A record claims the work, and a deletion stops it. It must not hide a submission that is still open, or take another resource's.
    outcome: [adopt, assume]
    requires: &clear
      - {<<: *sound, doubt: no}
      - {<<: *sound, kind: task, attempt: wanted, record: {not: same}}
  reports-need-a-sound-resource:
    doc: A person acts on these, perhaps by running a task again. Druid must have answered, and no open call may overturn them.
    outcome: [wait, hold, fail]
    reason:
      - TaskRunning
      - SupervisorStarting
      - SupervisorMissing
      - Suspended
      - TaskMayHaveRun
      - ResultUnknown
      - SubmissionUnconfirmed
      - SupervisorExists
      - SupervisorGone
      - SuspendNeverObeyed
      - SuspendedInDruid
      - Refused
      - TaskFailed
      - TaskLost
      - TaskIdTaken
      - SupervisorUnhealthy
    requires: *clear
  an-invalid-spec-or-a-pause-is-named:
    doc: Neither ends by itself. With an invalid spec, Druid is not even asked.
    when:
      - {finalizer: present, attempt: {not: landed}, spec: invalid}
      - {attempt: {not: landed}, paused: yes}
    always: [{fail: InvalidSpec}, {hold: Paused}]
  a-conflict-is-recorded:
    doc: The resource that is left posts its payload again only if it has reported the conflict. Otherwise the other's payload could pass for its own.
    when:
      - {<<: &contested {rival: yes, spec: valid, paused: no, finalizer: present}, attempt: [none, wanted, stale, unknown]}
      - {<<: *contested, attempt: obsolete, doubt: yes}
    always: [{fail: Conflict}]
  one-call-at-a-time:
    doc: A call that lands late would undo the next one. Only a task's own id makes a second try safe.
    outcome: [stop, submit]
    requires: [{doubt: no}, {kind: task, attempt: wanted}]
  no-verdict-in-doubt:
    doc: A call that lands late would make it untrue.
    outcome: [suspend, resume, done, forget]
    requires: {doubt: no}
  a-task-runs-once:
    doc: Every submission loads the data again, also after Druid has forgotten the first.
    outcome: submit
    when: {kind: task}
    requires: {record: [none, edited, superseded], druid: none, attempt: [none, wanted], suspension: [no, lifted]}
  an-empty-status-proves-nothing:
    doc: The Go operator stored the status last, and a backup may lack it.
    outcome: submit
    when: {kind: task, record: none}
    requires:
      - {origin: new}
      - {declared_done: no, origin: unseen, other_tasks: none}
      - {declared_done: no, accepted: yes}
      - {declared_done: no, attempt: wanted}
  a-supervisor-restarts-for-a-cause:
    doc: Every post makes its tasks publish and end. Another's supervisor is replaced only on a person's word.
    outcome: submit
    when: {kind: supervisor}
    requires:
      - {record: [none, superseded], druid: none}
      - {record: none, druid: outdated, origin: handled}
      - {record: none, druid: [outdated, unstamped], origin: [new, unseen], accepted: yes}
      - {record: superseded, druid: [outdated, unstamped], accepted: yes}
      - {record: edited, druid: [outdated, unstamped, none]}
      - {record: same, druid: outdated}
      - {record: same, druid: [unstamped, none], author: rollbook}
      - {record: same, druid: none, accepted: yes}
  the-former-goes-first:
    doc: A new record would leave it running, with nothing to name it.
    outcome: [submit, adopt]
    when: {record: superseded}
    requires: {former: over}
  a-refusal-stands:
    doc: Druid would refuse it again, and the former work must not be stopped for it.
    outcome: [submit, stop]
    requires: {refused: no}
  stop-only-the-superseded:
    doc: Terminating a supervisor stops its stream.
    outcome: stop
    requires: {record: superseded, former: active}
  stop-only-for-a-successor:
    doc: While the new work is held, nothing would run.
    outcome: stop
    requires:
      - {druid: ours}
      - {kind: task, druid: none, attempt: [none, wanted], suspension: [no, lifted]}
      - {kind: supervisor, druid: none}
      - {kind: supervisor, druid: [outdated, unstamped], accepted: yes}
  only-the-submitted-supervisor-is-steered:
    doc: One with another payload is somebody else's, or has to be replaced first.
    outcome: [suspend, resume]
    requires: &submitted
      - {record: same, druid: ours}
      - {record: same, druid: unstamped, author: other}
  only-the-submitted-supervisor-is-judged:
    doc: The state of one with another payload says nothing about the spec, and would hide why it is not replaced.
    outcome: [wait, hold, fail]
    reason: [SupervisorStarting, SuspendNeverObeyed, SuspendedInDruid, SupervisorUnhealthy]
    requires: *submitted
  suspend-only-when-asked:
    doc: Under the Go operator, the field had no effect.
    outcome: suspend
    requires: {kind: supervisor, record: same, suspension: yes, state: [starting, reading, failed, succeeded, assumed, unknown]}
  resume-only-our-suspension:
    doc: Whoever suspended it by hand had a reason.
    outcome: resume
    requires: {kind: supervisor, record: same, suspension: lifted, state: suspended}
  a-suspension-is-obeyed:
    doc: A supervisor that is unhealthy can still load data.
    when:
      - {<<: *sound, doubt: no, kind: supervisor, record: same, druid: ours, suspension: yes, state: {not: suspended}}
      - {<<: *sound, doubt: no, kind: supervisor, record: same, druid: unstamped, author: other, suspension: yes, state: {not: suspended}}
    always: suspend
  done-is-read-from-druid:
    doc: A submission that Druid accepted can still fail.
    outcome: done
    requires:
      - {record: same, kind: task, druid: {not: none}, state: [succeeded, assumed]}
      - {<<: &ours {record: same, kind: supervisor, druid: ours}, suspension: [no, lifted], state: reading}
      - {<<: *ours, suspension: [yes, inherited], state: suspended}
      - {<<: &adopted {record: same, kind: supervisor, druid: unstamped, author: other}, suspension: [no, lifted], state: reading}
      - {<<: *adopted, suspension: [yes, inherited], state: suspended}
  confirm-what-druid-shows:
    doc: The record is what the next edit is compared with.
    outcome: confirm
    requires: {attempt: landed}
  what-has-landed-is-recorded:
    doc: Druid forgets a task in time, and then nothing would show that it ran.
    when: [{attempt: landed, finalizer: present}, {attempt: landed, paused: yes}]
    always: confirm
  forget-only-the-obsolete:
    doc: Without the attempt, a deletion would not know what to stop. An edit that is invalid or paused may yet be taken back.
    outcome: forget
    requires: {attempt: obsolete, spec: valid, paused: no}
  the-obsolete-is-forgotten:
    doc: Until then no other call is sent.
    when: {attempt: obsolete, spec: valid, paused: no, finalizer: present, doubt: no}
    always: forget
  adopt-on-evidence:
    doc: The Go operator added its finalizer only after a submission had worked.
    outcome: adopt
    requires: [{druid: ours, record: {not: same}}, {druid: unstamped, record: none, origin: handled}]
  earlier-work-is-adopted:
    doc: Told that its id is taken, a person would change the id, and the task would load its data again.
    when: {<<: *sound, doubt: no, druid: unstamped, record: none, origin: handled}
    always: [adopt, assume]
  own-work-is-adopted:
    doc: Until it is on record, a deletion would leave it running.
    when: {<<: *sound, doubt: no, druid: ours, record: [none, edited], refused: no}
    always: adopt
  a-persons-word-is-taken:
    doc: Any other answer would invite them to run the task again.
    when: {<<: *sound, doubt: no, kind: task, declared_done: yes, record: none, origin: [unseen, handled], druid: [outdated, unstamped, none, vanishing]}
    always: [assume, adopt]
  assume-on-a-persons-word:
    doc: The word is about a task of the Go operator. It must not cover this operator's own.
    outcome: assume
    requires:
      - {kind: task, declared_done: yes, record: none, origin: [unseen, handled], druid: {not: ours}}
      - {kind: task, declared_done: yes, record: same, author: other, druid: none}
  guard-first:
    doc: An adopted resource may lack the finalizer.
    when: {finalizer: missing, paused: no}
    always: guard
  guard-once:
    doc: A pause holds every write.
    outcome: guard
    requires: {finalizer: missing, paused: no}
