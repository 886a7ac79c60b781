//! What counts as progress.

use super::*;
use crate::lifecycle::Phase::*;

fn rolling() -> Cluster {
    let mut cluster = Cluster::settled();
    cluster.apply(|_| {}).expect(InProgress, "RollingOut");
    cluster
}

/// Makes a pass every second until the rollout fails, for at most ten deadlines. Returns the
/// seconds that took, and how many passes changed the record.
fn run(mut cluster: Cluster, mut each_second: impl FnMut(&mut Cluster, i64)) -> (Option<i64>, usize) {
    let mut writes = 0;
    let failed_after = (1..=10 * DEADLINE).find(|&second| {
        each_second(cluster.after(1), second);
        let before = cluster.record.clone();
        let record = cluster.pass();
        writes += usize::from(before.as_ref() != Some(&record));
        record.phase == Failed
    });
    (failed_after, writes)
}

#[test]
fn a_stuck_rollout_writes_nothing_until_its_deadline() {
    assert_eq!(run(rolling(), |_, _| {}), (Some(DEADLINE + 1), 1));
}

#[test]
fn the_deadline_counts_from_the_end_of_a_long_grace_period() {
    let end = rolling().now + 3 * DEADLINE;
    let stops =
        |cluster: &mut Cluster, second| cluster.evidence.stopping_until = (second < 2 * DEADLINE).then_some(end);
    assert_eq!(run(rolling(), stops), (Some(4 * DEADLINE + 1), 2));
}

#[test]
fn each_updated_pod_restarts_the_clock() {
    let mut cluster = rolling();
    for updated in [1, 2] {
        cluster.after(DEADLINE).updated(updated).expect(InProgress, "RollingOut");
    }
    cluster.after(DEADLINE + 1).expect(Failed, "ProgressDeadlineExceeded");
}

#[test]
fn a_pod_that_flaps_is_progress_only_once() {
    let (failed_after, _) = run(rolling(), |cluster, second| {
        cluster.updated(second as u32 % 2);
    });
    assert_eq!(failed_after, Some(DEADLINE + 2));
}

#[test]
fn pods_that_only_looked_updated_do_not_hide_later_progress() {
    let mut cluster = rolling();
    cluster.updated(3).pass();
    cluster.updated(0).pass();
    cluster.after(DEADLINE).updated(1).pass();
    cluster.after(DEADLINE).expect(InProgress, "RollingOut");
}

#[test]
fn an_autoscaler_does_not_hide_later_progress() {
    // Total and updated pods, one deadline apart.
    for counts in [[(10, 6), (4, 1), (4, 2)], [(3, 2), (10, 3), (10, 4)]] {
        let mut cluster = rolling();
        for (total, updated) in counts {
            cluster.evidence.total_pods = total;
            cluster.after(DEADLINE).updated(updated).expect(InProgress, "RollingOut");
        }
        cluster.after(DEADLINE).expect(InProgress, "RollingOut");
    }
}

#[test]
fn a_pause_stops_the_clock_and_does_not_reset_it() {
    let mut cluster = rolling();
    cluster.after(DEADLINE - 10).evidence.workloads = Workloads::Held;
    let held = cluster.expect(InProgress, "Held");
    assert_eq!(cluster.after(100 * DEADLINE).pass(), held);
    cluster.updated(0).expect(InProgress, "RollingOut");
    cluster.after(10).expect(InProgress, "RollingOut");
    cluster.after(1).expect(Failed, "ProgressDeadlineExceeded");
}

#[test]
fn lag_that_rises_and_then_falls_is_progress_and_costs_few_writes() {
    let (failed_after, writes) = run(rolling(), |cluster, second| {
        cluster.evidence.lag = Some(if second < 200 { second * 1000 } else { 200_000 - second } as u64);
    });
    assert_eq!(failed_after, None);
    assert!(writes <= 100, "{writes} writes in ten deadlines");
}

#[test]
fn lag_that_wobbles_or_grows_is_not_progress() {
    for lag in [|second| 5 + second % 7, |second| second] {
        let (failed_after, _) = run(rolling(), |cluster, second| cluster.evidence.lag = Some(lag(second as u64)));
        assert!(failed_after.is_some_and(|seconds| seconds < 2 * DEADLINE), "{failed_after:?}");
    }
}

#[test]
fn progress_after_a_failure_does_not_reopen_the_rollout() {
    let mut cluster = rolling();
    cluster.after(DEADLINE + 1).expect(Failed, "ProgressDeadlineExceeded");
    assert_eq!(cluster.updated(2).expect(Failed, "ProgressDeadlineExceeded").progress, "2/3");
    cluster.finish().expect(Succeeded, "WorkloadsReady");
}

#[test]
fn a_rollout_that_finished_while_the_operator_was_away_succeeds() {
    rolling().after(10 * DEADLINE).finish().expect(Succeeded, "WorkloadsReady");
}
