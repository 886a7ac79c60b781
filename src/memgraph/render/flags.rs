//! Which ConfigMap holds a set's flags.
//!
//! Each set of flags that need a restart has a ConfigMap of its own, so a pod keeps its flags until its turn.
//! Flags that are set live change the file, and neither its name nor the template.

use serde::{Deserialize, Serialize};

use super::Role;
use crate::{
    memgraph::{names, release::Release},
    objects::Workload,
    text::digest,
};

/// The flags that a StatefulSet was made or taken on with. Their ConfigMap has the plain name, and the template has
/// the digest of the whole file as it then was. Anything else would restart the pods that the first release made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FirstFlags {
    file: String,
    /// The digest of those that need a restart, if they are known.
    start_flags: Option<String>,
    /// The first release gave it `--metrics-format`, and its pods run. So they know the flag, whatever the tag says.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    knows_metrics_format: bool,
}

impl FirstFlags {
    /// They equal none, so the ConfigMap with the plain name is left to the pods that mount it.
    pub(crate) fn unknown() -> Self {
        Self { file: String::new(), start_flags: None, knows_metrics_format: false }
    }

    pub(crate) fn of(live: &Workload) -> Option<Self> {
        let recorded = live.record.as_deref().and_then(|text| serde_json::from_str(text).ok());
        recorded.or_else(|| {
            Some(Self { file: live.flags_digest.clone()?, start_flags: None, knows_metrics_format: live.ready > 0 })
        })
    }
}

pub(super) struct Flags {
    pub config_map: String,
    /// For the pod template.
    pub digest: String,
}

impl Role<'_> {
    pub(super) fn first_flags(&self) -> FirstFlags {
        let (file, start_flags) = (digest(self.cluster.spec.flag_file(self.set)), Some(self.start_flags()));
        let live = self.layout.of(self.set).first_flags.clone();
        let knows_metrics_format = live.as_ref().is_some_and(|first| first.knows_metrics_format) && self.tag_is_old();
        let first = live.filter(|first| first.file != file);
        FirstFlags { knows_metrics_format, ..first.unwrap_or(FirstFlags { file, start_flags, knows_metrics_format }) }
    }

    /// A release does not start with a flag on its command line that it does not know.
    pub(super) fn takes_metrics_format(&self) -> bool {
        !self.tag_is_old() || self.first_flags().knows_metrics_format
    }

    fn tag_is_old(&self) -> bool {
        Release::parse(&self.cluster.spec.image.tag).is_some_and(|release| release < Release::METRICS_FORMAT)
    }

    pub(super) fn flags(&self) -> Flags {
        let (first, wanted, plain) =
            (self.first_flags(), self.start_flags(), names::flags_config_map(&self.name, self.set));
        if first.start_flags.as_ref() == Some(&wanted) {
            Flags { config_map: plain, digest: first.file }
        } else {
            Flags { config_map: format!("{plain}-{wanted}"), digest: wanted }
        }
    }

    fn start_flags(&self) -> String {
        digest(self.cluster.spec.start_flags(self.set))
    }
}
