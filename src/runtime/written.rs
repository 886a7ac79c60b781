//! The writes of a pass that the cache may not show yet. The next pass would decide the same again, and spend
//! requests on finding that it is done.

use std::{
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use kube::api::ObjectMeta;

use crate::objects::Children;

/// After this the pass runs on the cache as it is, which is safe.
const PATIENCE: Duration = Duration::from_secs(1);

/// Each object's uid and version, and when it was written.
#[derive(Default)]
pub(crate) struct Written(Mutex<Vec<(String, u64, Instant)>>);

impl Written {
    pub(crate) fn note(&self, object: &ObjectMeta) {
        let version = object.resource_version.as_ref().and_then(|version| version.parse().ok());
        let written = object.uid.clone().zip(version).map(|(uid, version)| (uid, version, Instant::now()));
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend(written);
    }

    /// How long to wait for the watch, if it is behind.
    pub(super) fn awaited(&self, cached: &Children) -> Option<Duration> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|(uid, version, at)| {
            let is_older = |seen: &str| seen.parse().is_ok_and(|seen: u64| seen < *version);
            at.elapsed() < PATIENCE && cached.metas().any(|meta| meta.uid == *uid && is_older(&meta.resource_version))
        });
        all.shrink_to_fit();
        all.last().map(|(.., at)| PATIENCE.saturating_sub(at.elapsed()))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::objects::{Child, Meta};

    #[test]
    fn a_pass_waits_only_while_the_cache_has_an_older_version_of_what_was_written() {
        let waits = |uid: &str, cached: &str| {
            let written = Written::default();
            written.note(&ObjectMeta {
                uid: Some("u".into()),
                resource_version: Some("10".into()),
                ..Default::default()
            });
            let meta = Meta { uid: uid.into(), resource_version: cached.into(), ..Meta::default() };
            written.awaited(&Children::new(vec![Child::Other(Arc::new(meta))])).is_some()
        };
        assert!(waits("u", "9"));
        assert!(!waits("u", "10") && !waits("u", "opaque") && !waits("successor", "9"));
    }
}
