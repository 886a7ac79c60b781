//! What the pods' reports amount to.

use super::*;
use crate::lifecycle::Phase::*;

const NEW: (&str, &str) = (REVISION, "2");
const OLD: (&str, &str) = (OTHER_REVISION, "1");

/// Every pod has just been replaced by one of version 2.
fn upgraded(expected: &str) -> Cluster {
    let mut cluster = Cluster::settled();
    cluster.apply(image_expecting("2", expected)).finish();
    cluster
}

#[test]
fn the_expectation_may_be_a_revision_or_a_version() {
    for expected in [REVISION, "2", " 2\n"] {
        let record = upgraded(expected).report(&[NEW; 3]).expect(Succeeded, "BuildVerified");
        assert!(record.verified);
        assert_eq!(record.observed_build_revisions, [REVISION]);
    }
}

#[test]
fn a_part_of_the_build_is_not_the_build() {
    upgraded(&REVISION[..12]).report(&[NEW; 3]).expect(Failed, "BuildMismatch");
    upgraded("2").report(&[("", "2.1"); 3]).expect(Failed, "BuildMismatch");
}

#[test]
fn one_old_report_gets_time_to_go_and_then_fails_the_rollout() {
    let mut cluster = upgraded(REVISION);
    cluster.report(&[NEW, OLD, NEW]).expect(InProgress, "AwaitingBuilds");
    cluster.after(45).expect(InProgress, "AwaitingBuilds");
    let failed = cluster.after(1).expect(Failed, "BuildMismatch");
    assert!(failed.reason.contains("pod-1") && !failed.reason.contains("pod-0"), "{}", failed.reason);
    cluster.report(&[NEW; 3]).expect(Succeeded, "BuildVerified");
}

#[test]
fn a_wrong_build_is_no_failure_while_pods_roll() {
    upgraded(REVISION).updated(0).report(&[OLD; 3]).after(100).expect(InProgress, "RollingOut");
}

#[test]
fn a_blank_or_missing_report_neither_passes_nor_counts_as_wrong() {
    for reports in [&[NEW, NEW, (" ", "")][..], &[NEW, NEW, ("", "2")], &[NEW, NEW], &[]] {
        let mut cluster = upgraded(REVISION);
        cluster.report(reports).expect(InProgress, "AwaitingBuilds");
        cluster.after(DEADLINE).expect(InProgress, "AwaitingBuilds");
        cluster.after(1).expect(Failed, "ProgressDeadlineExceeded");
    }
}

#[test]
fn a_blank_revision_falls_back_to_the_version() {
    upgraded("2").report(&[NEW, NEW, ("", "2")]).expect(Succeeded, "BuildVerified");
    upgraded("").report(&[NEW, NEW, ("", "2")]).expect(Succeeded, "BuildsAgree");
}

#[test]
fn expecting_a_revision_of_a_release_that_reports_none_fails_at_once() {
    let failed = upgraded(REVISION).report(&[("", "2"); 3]).expect(Failed, "BuildMismatch");
    assert!(failed.reason.contains("only a version"), "{}", failed.reason);
}

#[test]
fn without_an_expectation_the_pods_of_one_image_must_agree() {
    let mut cluster = upgraded("");
    cluster.report(&[NEW, NEW, (OTHER_REVISION, "2")]).expect(InProgress, "AwaitingBuilds");
    cluster.after(46).expect(Failed, "BuildsDisagree");
    cluster.pod(2).image = "db:hotfix".into();
    let record = cluster.expect(Succeeded, "BuildsAgree");
    assert!(!record.verified);
    assert_eq!(record.observed_build_revisions, [REVISION, OTHER_REVISION]);
}

#[test]
fn a_group_is_held_to_its_own_expectation() {
    let mut cluster = upgraded("2");
    cluster.report(&[NEW, NEW, OLD]).pod(2).image = "db:1".into();
    let mut unchecked = cluster.clone();
    cluster.pod(2).expected = Some("1".into());
    assert!(cluster.expect(Succeeded, "BuildVerified").verified);
    unchecked.pod(2).expected = None;
    assert!(!unchecked.expect(Succeeded, "BuildsAgree").verified);
}

#[test]
fn a_groups_expectation_alone_calls_for_the_check() {
    let mut cluster = Cluster::settled();
    cluster.apply(|evidence| evidence.groups_expect_builds = true).finish();
    cluster.evidence.builds = Builds::Unavailable("no broker".into());
    cluster.expect(InProgress, "AwaitingBuilds");
}

#[test]
fn a_refused_login_fails_only_a_rollout_that_needs_it() {
    let refused = |cluster: &mut Cluster| cluster.evidence.builds = Builds::Refused("401".into());
    let mut checked = upgraded("2");
    refused(&mut checked);
    checked.expect(Failed, "CredentialsRefused");

    let mut unchecked = Cluster::settled();
    refused(unchecked.apply(|_| {}));
    unchecked.clone().expect(Failed, "CredentialsRefused");
    unchecked.finish().expect(Succeeded, "WorkloadsReady");
}

#[test]
fn huge_reports_leave_the_record_small() {
    let builds: Vec<_> = (0..300).map(|pod| format!("{pod}{}", "é".repeat(5000))).collect();
    let reports: Vec<_> = builds.iter().map(|build| (build.as_str(), build.as_str())).collect();
    let record = upgraded("2").report(&reports).expect(Failed, "BuildMismatch");
    assert!(serde_json::to_string(&record).unwrap().len() < 5000);
}

#[test]
fn an_opt_out_succeeds_unverified_and_leaves_the_check_to_the_rollout_that_ends_it() {
    let mut cluster = upgraded(REVISION);
    cluster.apply(|evidence| evidence.skips_build_check = true);
    assert!(!cluster.finish().expect(Succeeded, "BuildUnverified").verified);
    cluster.apply(|evidence| (evidence.skips_build_check, evidence.expected_build_revision) = (false, None));
    cluster.finish().expect(InProgress, "AwaitingBuilds");
}
