//! Asks `runtime/permit` whether a restart may begin, with the facts that a team has declared.

#[cfg(test)]
mod tests;

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use rollbook_rulec::own::{Holder, Source, UNKNOWN};

use crate::{
    lifecycle::{Phase, Status},
    objects::Pod,
    rules::{
        Verdict, journal,
        runtime::permit::{self, Database, Outcome, Target},
    },
};

/// Each of the team's facts with its source.
pub(crate) static OWN_FACTS: LazyLock<Vec<(String, Source)>> =
    LazyLock::new(|| serde_json::from_str(permit::OWN_FACTS).expect("the build has written this"));

pub(crate) fn is_declared(test: impl Fn(&Source) -> bool) -> bool {
    OWN_FACTS.iter().any(|(_, source)| test(source))
}

/// Whether a fact of the team is about other clusters.
pub(crate) fn needs_peers() -> bool {
    is_declared(|source| matches!(source, Source::Restarting { .. } | Source::RolloutOf { .. }))
}

/// How many changes of the time facts are tried, in search of the end of a wait.
const LOOK_AHEAD: usize = 200;
/// How many clusters a message names.
const MOST_NAMED: usize = 3;

/// A pod that is next in line to be restarted.
#[derive(Clone)]
pub(crate) struct Restart {
    pub database: Database,
    pub pod: Arc<Pod>,
    pub target: Target,
    pub under_way: bool,
}

/// What was read for the team's facts. An `Err` says why a source has failed.
pub(crate) struct Readings<'a> {
    pub resource: &'a ObjectMeta,
    /// The image that the spec wants.
    pub image: &'a str,
    /// This cluster is among those that are restarting.
    pub restarting: bool,
    pub pods: &'a [Arc<Pod>],
    /// The metadata of pods and nodes, by name.
    pub pod_marks: Result<BTreeMap<String, ObjectMeta>, String>,
    pub node_marks: Result<BTreeMap<String, ObjectMeta>, String>,
    /// By the name of the fact.
    pub numbers: BTreeMap<&'a str, Result<f64, String>>,
    /// The other clusters of this database.
    pub peers: Result<Vec<Peer>, String>,
}

#[derive(Clone)]
pub(crate) struct Peer {
    /// With its namespace.
    pub name: String,
    pub labels: BTreeMap<String, String>,
    /// `None` if the resource cannot be read.
    pub restarting: Option<bool>,
    /// The phase and image of the rollout of its present generation.
    pub rollout: Option<(Phase, String)>,
}

impl Peer {
    pub(crate) fn of(meta: &ObjectMeta, status: Option<&Status>) -> Self {
        let rollout = status.and_then(|status| status.deployment_lifecycle.as_ref());
        let rollout = rollout.filter(|it| it.describes(meta.generation.unwrap_or_default(), None));
        Self {
            name: [&meta.namespace, &meta.name].map(|part| part.as_deref().unwrap_or_default()).join("/"),
            labels: meta.labels.clone().unwrap_or_default(),
            restarting: Some(status.is_some_and(|status| status.restarting)),
            rollout: rollout.map(|it| (it.phase, it.image.clone())),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Wait {
    pub verdict: Verdict,
    /// When the time alone would end it.
    pub until: Option<Timestamp>,
    /// The broken pods that no rule holds. Their repair must not wait with another pod.
    spared: Vec<String>,
}

impl Wait {
    pub(crate) fn holds(&self, pod: &Pod) -> bool {
        !self.spared.contains(&pod.meta.name)
    }
}

/// The wait of the first pod that may not go.
pub(crate) fn ask(restarts: &[Restart], readings: &Readings, now: Timestamp) -> Option<Wait> {
    let values = |pod: &Pod, time| Vec::from_iter(OWN_FACTS.iter().map(|fact| read(fact, pod, readings, time)));
    let is_spared = |it: &&Restart| it.target == Target::Broken && refusal(it, &values(&it.pod, now)).is_none();
    restarts.iter().find_map(|restart| {
        let at = |time| values(&restart.pod, time);
        let values = at(now);
        let mut verdict = refusal(restart, &values)?;
        let is_decisive = |name: &str| verdict.facts.iter().any(|(fact, _)| *fact == name);
        let details = OWN_FACTS.iter().zip(&values).filter(|((name, _), _)| is_decisive(name));
        let details: String = details.filter_map(|(_, (_, detail))| Some(format!(" ({})", detail.as_ref()?))).collect();
        verdict.message += &details;

        let next =
            |time: &Timestamp| OWN_FACTS.iter().filter_map(|(_, source)| changes_after(source, readings, *time)).min();
        let mut later = std::iter::successors(next(&now), next).take(LOOK_AHEAD);
        let until = journal::suppose(|| later.find(|time| refusal(restart, &at(*time)).is_none()));
        verdict.message.extend(until.map(|time| format!(". The wait may end at {time}")));
        let spared = restarts.iter().filter(is_spared).map(|it| it.pod.meta.name.clone()).collect();
        Some(Wait { verdict, until, spared })
    })
}

fn refusal(restart: &Restart, values: &[Reading]) -> Option<Verdict> {
    let own = permit::Facts::own(&Vec::from_iter(values.iter().map(|(value, _)| *value)));
    let mut facts = own.expect("each source gives only the values that it declares");
    (facts.database, facts.target, facts.under_way) = (restart.database, restart.target, restart.under_way.into());
    facts.name.clone_from(&restart.pod.meta.name);
    let decision = permit::decide(&facts);
    matches!(decision.outcome, Outcome::Wait).then_some(decision.verdict)
}

/// A fact's value, and what a person would want to know of it.
type Reading<'a> = (&'a str, Option<String>);

fn read<'a>((name, source): &'a (String, Source), pod: &Pod, readings: &Readings, now: Timestamp) -> Reading<'a> {
    let plain = |value| Ok((value, None));
    let reading = match source {
        Source::Weekly { .. } | Source::Dates { .. } => plain(source.at(now).unwrap_or("outside")),
        Source::Soak(_) => plain(if changes_after(source, readings, now).is_some() { "running" } else { "over" }),
        Source::Mark { of, is_annotation, key, texts } => holder(*of, pod, readings).and_then(|meta| {
            let marks = if *is_annotation { &meta.annotations } else { &meta.labels };
            let Some(text) = marks.as_ref().and_then(|all| all.get(key)) else { return plain("absent") };
            plain(texts.iter().find(|(known, _)| known == text).map_or("other", |(_, value)| value))
        }),
        Source::Prometheus { thresholds, .. } => {
            readings.numbers.get(name.as_str()).cloned().unwrap_or_else(|| Err("it was not read".into())).map(
                |number| {
                    let reached = thresholds.iter().rfind(|(_, least)| number >= *least);
                    (reached.map_or("normal", |(value, _)| value), Some(format!("{name} is {number}")))
                },
            )
        }
        Source::Restarting { .. } if readings.restarting => plain("below_limit"),
        Source::Restarting { labels, limit } => chosen(labels, readings).and_then(|peers| {
            let those = |state| Vec::from_iter(peers.iter().copied().filter(|peer| peer.restarting == state));
            match (those(Some(true)), those(None)) {
                (busy, _) if busy.len() >= *limit => Ok(("at_limit", Some(format!("restarting: {}", names(&busy))))),
                (busy, unread) if busy.len() + unread.len() >= *limit => Err(format!("cannot read {}", names(&unread))),
                _ => plain("below_limit"),
            }
        }),
        Source::RolloutOf { labels } => chosen(labels, readings).and_then(|peers| {
            let has_failed = |peer: &&Peer| matches!(peer.rollout, Some((Phase::Failed, _)));
            let is_behind =
                |peer: &&Peer| !matches!(&peer.rollout, Some((Phase::Succeeded, image)) if image == readings.image);
            let those = |test: &dyn Fn(&&Peer) -> bool| Vec::from_iter(peers.iter().copied().filter(test));
            match (&those(&has_failed)[..], &those(&is_behind)[..]) {
                _ if peers.is_empty() => Err("no other cluster has those labels".into()),
                ([], []) => plain("succeeded"),
                ([], behind) => {
                    Ok(("pending", Some(format!("no success with {} yet: {}", readings.image, names(behind)))))
                }
                (failed, _) => Ok(("failed", Some(format!("failed: {}", names(failed))))),
            }
        }),
    };
    reading.unwrap_or_else(|why: String| (UNKNOWN, Some(format!("{name} is unknown: {why}"))))
}

fn holder<'a>(of: Holder, pod: &Pod, readings: &'a Readings) -> Result<&'a ObjectMeta, String> {
    let (all, name) = match of {
        Holder::Resource => return Ok(readings.resource),
        Holder::Pod => (&readings.pod_marks, Some(&pod.meta.name)),
        Holder::Node => (&readings.node_marks, pod.node.as_ref()),
    };
    let name = name.ok_or_else(|| format!("{} has no node", pod.meta.name))?;
    all.as_ref().map_err(String::clone)?.get(name).ok_or_else(|| format!("{name} is not listed"))
}

fn chosen<'a>(labels: &BTreeMap<String, String>, readings: &'a Readings) -> Result<Vec<&'a Peer>, String> {
    let peers = readings.peers.as_ref().map_err(String::clone)?;
    Ok(peers.iter().filter(|peer| labels.iter().all(|(key, value)| peer.labels.get(key) == Some(value))).collect())
}

fn names(peers: &[&Peer]) -> String {
    let mut names: Vec<_> = peers.iter().map(|peer| peer.name.as_str()).collect();
    names.sort_unstable();
    let more = names.len().saturating_sub(MOST_NAMED);
    names.truncate(MOST_NAMED);
    names.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

/// A soak is read from the pods, so that it needs no record and starts only when the last restart is over.
fn changes_after(source: &Source, readings: &Readings, time: Timestamp) -> Option<Timestamp> {
    let Source::Soak(soak) = source else { return source.changes_after(time) };
    let changed = |pod: &Arc<Pod>| match pod.meta.terminating {
        true => time.as_second(),
        false => pod.ready_since.unwrap_or(pod.meta.created),
    };
    let newest = Timestamp::from_second(readings.pods.iter().map(changed).max()?).ok()?;
    newest.checked_add(*soak).ok().filter(|end| *end > time)
}
