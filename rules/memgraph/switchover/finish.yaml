language: 2
doc: With the MAIN demoted in Raft, who gets the role.
rows:
  - id: fence-unread
    when: {write_fence: unknown}
    then: {wait: WaitingForDemotion}
    say: The coordinators do not say whether writes are still stopped
  - id: promote-successor
    when: {demoted: [replica, gone], successor: unchanged, write_fence: [up, unsupported]}
    then: promote
    say: Promoting {successor_name}, which holds every commit of {main}
  - id: successor-lost
    when: {demoted: [replica, main], successor: changed}
    then: restore
    say: Giving the role back to {main}, because {successor_name} has restarted or is down
  - id: fence-lost
    when: {demoted: [replica, main], write_fence: down}
    then: restore
    say: Giving the role back to {main}, because writes were allowed meanwhile
  - id: demotion-blocked
    when: {demoted: main, overdue: no}
    then: end_transactions
    say: Ending the transactions that keep {main} from becoming a replica
  - id: restart-blocked-main
    when: {demoted: main, setback: none, paused: no, request: {not: begun}}
    then: restart_old
    say: Restarting {main}, because an idle transaction keeps it from becoming a replica
  - id: demotion-failed
    when: {demoted: main}
    then: restore
    say: Giving the role back to {main}, because an open transaction keeps it from becoming a replica
  - id: demotion-unseen
    when: {demoted: silent, overdue: no}
    then: {wait: WaitingForDemotion}
    say: "{main} does not say whether it has become a replica"
  - id: left-to-the-coordinators
    then: {wait: NoMainElected}
    say: The switchover from {main} to {successor_name} cannot be finished, so the coordinators choose
