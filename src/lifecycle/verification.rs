//! The facts of the verification decision: what each pod reports, against what it should.

use std::collections::BTreeSet;

use super::{Builds, Evidence, Lifecycle, PodBuild, Trigger, evidence::stated};
use crate::rules::lifecycle::verification::{
    self as rules, Build, Decision, Expectation, Facts, Member, Pods, Settled,
};

/// Builds are named by the database, so the status takes only so much of them.
const BUILD_BYTES: usize = 128;
const MOST_BUILDS: usize = 16;

pub(super) fn check(current: &Lifecycle, evidence: &Evidence, settled: Settled) -> Decision {
    let (builds, pods, why) = match &evidence.builds {
        Builds::NotRead => (rules::Builds::NotRead, &[][..], ""),
        Builds::Unavailable(why) => (rules::Builds::Unavailable, &[][..], why.as_str()),
        Builds::Refused(why) => (rules::Builds::Refused, &[][..], why.as_str()),
        Builds::Read(pods) if pods.len() < evidence.total_pods as usize => (rules::Builds::Partial, &pods[..], ""),
        Builds::Read(pods) => (rules::Builds::Read, &pods[..], ""),
    };
    let expects = evidence.expectation().is_some()
        || evidence.groups_expect_builds
        || pods.iter().any(|pod| stated(&pod.expected).is_some());
    let facts = Facts {
        trigger: match current.trigger {
            Trigger::SpecChange => rules::Trigger::SpecChange,
            Trigger::ImageChange => rules::Trigger::ImageChange,
            Trigger::ManualRollout => rules::Trigger::ManualRollout,
        },
        inherited: current.inherits_build_check.into(),
        opted_out: evidence.skips_build_check.into(),
        expectation: if expects { Expectation::Set } else { Expectation::Unset },
        pods: if evidence.total_pods == 0 && pods.is_empty() { Pods::None } else { Pods::Some },
        builds,
        settled,
        observed: observed(pods).join(", "),
        why: why.into(),
    };
    let members: Vec<_> = pods.iter().map(|pod| member(pod, pods)).collect();
    rules::decide(&facts, &members)
}

/// The distinct builds, each by its revision or else its version.
pub(super) fn observed(pods: &[PodBuild]) -> Vec<String> {
    let builds: BTreeSet<_> = pods.iter().filter_map(|pod| revision(pod).or(version(pod))).map(clip).collect();
    builds.into_iter().take(MOST_BUILDS).map(String::from).collect()
}

fn member(pod: &PodBuild, all: &[PodBuild]) -> Member<()> {
    let reported: Vec<_> = revision(pod).into_iter().chain(version(pod)).collect();
    let expected = stated(&pod.expected);
    let build = match expected {
        _ if reported.is_empty() => Build::Blank,
        Some(expected) if reported.contains(&expected) => Build::Expected,
        Some(expected) if revision(pod).is_none() && is_git_revision(expected) => Build::VersionOnly,
        Some(_) => Build::Other,
        None if all.iter().any(|peer| differ(pod, peer)) => Build::Differing,
        None => Build::Shared,
    };
    let reported = reported.into_iter().map(clip).collect::<Vec<_>>().join(" of ");
    let note = match expected {
        _ if reported.is_empty() => reported,
        Some(expected) => format!("{reported}, expected {}", clip(expected)),
        None => reported,
    };
    Member { target: (), name: pod.pod.clone(), ordinal: 0, note, build }
}

/// Only like is compared with like: a blank revision contradicts no other.
fn differ(pod: &PodBuild, peer: &PodBuild) -> bool {
    let contradict = |value: fn(&PodBuild) -> Option<&str>| value(pod).zip(value(peer)).is_some_and(|(a, b)| a != b);
    pod.image == peer.image && (contradict(revision) || contradict(version))
}

fn revision(pod: &PodBuild) -> Option<&str> {
    stated(&pod.build.revision)
}

fn version(pod: &PodBuild) -> Option<&str> {
    stated(&pod.build.version)
}

fn is_git_revision(text: &str) -> bool {
    text.len() >= 7 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn clip(build: &str) -> &str {
    crate::text::clip(build, BUILD_BYTES)
}
