//! Each source's values. The cookbook's check runs them through a team's build.

use std::time::Duration;

use super::*;
use crate::objects::Meta;

const NOW: i64 = 1000;
static RESOURCE: LazyLock<ObjectMeta> = LazyLock::new(|| marked("production"));

fn marked(tier: &str) -> ObjectMeta {
    ObjectMeta { labels: Some(labels(tier)), ..ObjectMeta::default() }
}

fn labels(tier: &str) -> BTreeMap<String, String> {
    [("tier".into(), tier.into())].into()
}

fn nothing_read<'a>() -> Readings<'a> {
    Readings {
        resource: &RESOURCE,
        image: "new",
        restarting: false,
        pods: &[],
        pod_marks: Err("refused".into()),
        node_marks: Err("refused".into()),
        numbers: BTreeMap::new(),
        peers: Err("refused".into()),
    }
}

fn value(source: Source, readings: &Readings) -> String {
    let pod = Pod { meta: Meta { name: "p".into(), ..Meta::default() }, node: Some("n".into()), ..Pod::default() };
    let fact = ("fact".to_owned(), source);
    let (value, _) = read(&fact, &pod, readings, Timestamp::from_second(NOW).unwrap());
    assert!(fact.1.values().contains(&value), "{value} is not declared");
    value.into()
}

fn peer(tier: &str, restarting: Option<bool>, rollout: Option<(Phase, &str)>) -> Peer {
    let rollout = rollout.map(|(phase, image)| (phase, image.into()));
    Peer { name: tier.into(), labels: labels(tier), restarting, rollout }
}

#[test]
fn a_label_has_a_listed_value_or_another_or_none_and_is_unknown_if_unread() {
    let texts = || vec![("production".to_owned(), "live".to_owned())];
    let mark = |of, is_annotation| Source::Mark { of, is_annotation, key: "tier".into(), texts: texts() };
    let readings = Readings { node_marks: Ok([("n".into(), marked("test"))].into()), ..nothing_read() };
    let sources = [
        mark(Holder::Resource, false),
        mark(Holder::Resource, true),
        mark(Holder::Node, false),
        mark(Holder::Pod, false),
    ];
    assert_eq!(sources.map(|source| value(source, &readings)), ["live", "absent", "other", UNKNOWN]);
}

#[test]
fn a_number_gives_the_highest_threshold_that_it_reaches() {
    let thresholds = vec![("high".into(), 0.05), ("dire".into(), 0.5)];
    let source = Source::Prometheus { url: String::new(), query: String::new(), thresholds };
    let of = |number| value(source.clone(), &Readings { numbers: [("fact", number)].into(), ..nothing_read() });
    assert_eq!([Ok(0.049), Ok(0.05), Ok(7.0), Err("no answer".into())].map(of), ["normal", "high", "dire", UNKNOWN]);
}

#[test]
fn a_soak_begins_when_the_newest_pod_is_ready_and_not_while_one_is_stopping() {
    let of = |(ready_since, terminating)| {
        let pod = |ready_since| {
            Arc::new(Pod { ready_since, meta: Meta { terminating, ..Meta::default() }, ..Pod::default() })
        };
        value(
            Source::Soak(Duration::from_secs(60)),
            &Readings { pods: &[pod(Some(0)), pod(ready_since)], ..nothing_read() },
        )
    };
    let cases = [(Some(NOW - 59), false), (Some(NOW - 60), false), (Some(0), true), (None, false)];
    assert_eq!(cases.map(of), ["running", "over", "running", "over"]);
}

#[test]
fn a_cluster_keeps_its_place_among_those_restarting_and_one_that_cannot_be_read_may_have_one() {
    let of = |restarting, peers: &[Peer]| {
        let source = Source::Restarting { labels: labels("a"), limit: 2 };
        value(source, &Readings { restarting, peers: Ok(peers.into()), ..nothing_read() })
    };
    let [busy, idle, unread] = [Some(true), Some(false), None].map(|state| peer("a", state, None));
    assert_eq!(of(false, &[busy.clone(), idle, peer("b", Some(true), None)]), "below_limit");
    assert_eq!(of(false, &[busy.clone(), busy.clone()]), "at_limit");
    assert_eq!(of(true, &[busy.clone(), busy.clone()]), "below_limit");
    assert_eq!(of(false, &[busy, unread]), UNKNOWN);
    assert_eq!(value(Source::Restarting { labels: labels("a"), limit: 2 }, &nothing_read()), UNKNOWN);
}

#[test]
fn staging_has_succeeded_only_if_every_one_of_its_clusters_has_with_this_image() {
    let of = |rollouts: &[Option<(Phase, &str)>]| {
        let peers =
            rollouts.iter().map(|rollout| peer("staging", Some(false), *rollout)).chain([peer("b", None, None)]);
        value(
            Source::RolloutOf { labels: labels("staging") },
            &Readings { peers: Ok(peers.collect()), ..nothing_read() },
        )
    };
    let good = Some((Phase::Succeeded, "new"));
    assert_eq!(of(&[good, good]), "succeeded");
    assert_eq!([of(&[good, Some((Phase::Succeeded, "old"))]), of(&[good, None])], ["pending"; 2]);
    assert_eq!([of(&[None, Some((Phase::Failed, "new"))]), of(&[])], ["failed", UNKNOWN]);
}
