//! What a ConfigMap has held and when, which tells what a container read at its start.
//!
//! A pod's template names the configuration that it should read, but the pod mounts whatever the
//! ConfigMap holds. After a revert, it can have the right template and the wrong files. The record is
//! written in the same request as the files, and its times are the API server's.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    APPLIED, Pod,
    children::annotation,
    fields::{self, second},
};
use crate::rules::lifecycle::parameters::CONFIG_DELAY;

pub(crate) const CONTENTS: &str = "rollbook.io/contents";
/// In place of a manifest's digest.
pub(crate) const EDITED: &str = "edited";
/// Stands for several entries, any of which may have been the wanted one.
const FORGOTTEN: &str = "forgotten";
/// The same, where one of them was a hand edit.
const FORGOTTEN_EDIT: &str = "forgotten, edited";
const MOST_ENTRIES: usize = 32;

/// Each manifest's digest, and the Unix second from which the ConfigMap held it. Oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contents(Vec<(String, i64)>);

impl Contents {
    /// The annotation lacks the last apply, whose time only the API server knew.
    pub(super) fn of(meta: &ObjectMeta) -> Self {
        let stored = annotation(meta, CONTENTS).and_then(|text| serde_json::from_str(&text).ok());
        let mut contents: Self = stored.unwrap_or_default();
        contents
            .push(annotation(meta, APPLIED).filter(|digest| digest != EDITED).zip(fields::ours(meta).and_then(second)));
        contents
    }

    /// The record to write over `live` together with `files`.
    pub(crate) fn before(live: &ObjectMeta, files: &Value) -> Self {
        let names = || files.as_object().into_iter().flatten().map(|(name, _)| format!("f:{name}"));
        let edits = fields::hand_edits(live).filter(|edit| names().any(|name| fields::owns(edit, &["f:data", &name])));
        let mut contents = Self::of(live);
        contents.push(edits.filter_map(second).min().map(|since| (EDITED.into(), since)));
        contents
    }

    /// The record under which every running pod may have read something else than `wanted`.
    pub(crate) fn always_edited(wanted: &str) -> Self {
        Self(vec![(wanted.into(), 0), (EDITED.into(), 0)])
    }

    fn push(&mut self, entry: Option<(String, i64)>) {
        self.0.extend(entry);
        self.0.dedup_by(|later, earlier| later.0 == earlier.0);
        if self.0.len() > MOST_ENTRIES {
            let cut = 2 + self.0.len() - MOST_ENTRIES;
            let edited = self.0[1..cut].iter().any(|(held, _)| held.ends_with(EDITED));
            self.0.drain(2..cut);
            self.0[1].0 = if edited { FORGOTTEN_EDIT } else { FORGOTTEN }.into();
        }
    }

    /// The annotation, unless the ConfigMap has never held anything but `digest`.
    pub(crate) fn annotation(&self, digest: &str) -> Option<String> {
        self.0.iter().any(|(held, _)| held != digest).then(|| json!(self).to_string())
    }

    /// Whether writing `digest` would bring back something that the ConfigMap has held before.
    pub(crate) fn returns_to(&self, digest: &str) -> bool {
        self.0.last().is_some_and(|(held, _)| held != digest) && self.0.iter().any(|(held, _)| held == digest)
    }

    /// Whether a pod that was made for `wanted` may have read something else. Times before the
    /// ConfigMap first held `wanted` do not count, so a node's slow clock restarts nothing in a plain roll.
    pub(crate) fn misled(&self, pod: &Pod, wanted: &str) -> bool {
        let first = self.0.iter().position(|(held, _)| held == wanted || held.starts_with(FORGOTTEN));
        first.is_some_and(|first| self.may_have_read(pod, first, |held| held != wanted))
    }

    /// Whether the pod may have read a hand edit that has since been undone.
    pub(crate) fn misled_by_edit(&self, pod: &Pod) -> bool {
        self.may_have_read(pod, 0, |held| held.ends_with(EDITED))
    }

    fn may_have_read(&self, pod: &Pod, first: usize, is_wrong: impl Fn(&str) -> bool) -> bool {
        let Some(started) = pod.running_since.map(|started| started.max(pod.meta.created)) else { return false };
        // The kubelet updates the files of an existing pod late.
        let mounted = started.saturating_sub(CONFIG_DELAY.as_secs().cast_signed()).max(pod.meta.created);
        let mut spans = self.0.iter().zip(self.0.iter().skip(1)).skip(first);
        spans.any(|((held, from), (_, until))| is_wrong(held) && started >= *from && mounted <= *until)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objects::Meta;

    fn held(entries: impl IntoIterator<Item = (&'static str, i64)>) -> Contents {
        let mut contents = Contents::default();
        entries.into_iter().for_each(|(digest, since)| contents.push(Some((digest.into(), since))));
        contents
    }

    fn pod(created: i64, started: i64) -> Pod {
        Pod { meta: Meta { created, ..Meta::default() }, running_since: Some(started), ..Pod::default() }
    }

    #[test]
    fn only_a_container_that_could_read_the_reverted_files_is_misled() {
        let contents = held([("old", 0), ("good", 100), ("bad", 200), ("good", 300)]);
        let late = 300 + CONFIG_DELAY.as_secs().cast_signed();
        for (created, started, misled) in [
            (50, 50, false),
            (150, 199, false),
            (150, 200, true),
            (300, 300, true),
            (301, 301, false),
            (150, late, true),
            (150, late + 1, false),
        ] {
            assert_eq!(contents.misled(&pod(created, started), "good"), misled, "{created}, {started}");
        }
    }

    #[test]
    fn a_long_history_is_cut_without_excusing_a_pod() {
        let contents = held((0..200).map(|flip| (["good", "bad"][flip as usize % 2], flip * 10)));
        assert_eq!(contents.0.len(), MOST_ENTRIES);
        assert!(contents.misled(&pod(35, 35), "good") && !contents.misled(&pod(5, 5), "good"));
        assert!(!contents.misled_by_edit(&pod(35, 35)));
        let edited =
            held((0..200).map(|flip| (if flip == 3 { EDITED } else { ["a", "b"][flip as usize % 2] }, flip * 10)));
        assert!(edited.misled_by_edit(&pod(35, 35)));
    }
}
