//! Reads the Go operator's objects whole, for as long as some are not taken over. The cache has only their metadata.

use std::collections::{BTreeMap, HashMap};

use serde_json::json;

use crate::{
    druid::{snapshot::Snapshot, takeover},
    objects::Kind,
    runtime::{Error, Pass, Result, within},
};

/// Each object's difference, by its uid, its version and the digest of its manifest.
pub(super) type Compared = HashMap<[String; 3], Option<String>>;

pub(super) async fn differing(
    pass: &Pass<'_>,
    snapshot: &Snapshot,
    memory: &mut Compared,
) -> Result<BTreeMap<(Kind, String), String>> {
    let (mut known, mut differing) = (std::mem::take(memory), BTreeMap::new());
    for (manifest, meta) in Vec::from_iter(takeover::inherited(snapshot)) {
        let key = [&meta.uid, &meta.resource_version, &manifest.digest].map(String::clone);
        let difference = match known.remove(&key) {
            Some(difference) => difference,
            None => {
                let what = || format!("read {:?} {}", meta.kind, meta.name);
                let live = within(what(), pass.dynamic(meta.kind).get_opt(&meta.name)).await?;
                takeover::difference(manifest, &json!(live.ok_or_else(|| Error::Outdated(what()))?))
            }
        };
        differing.extend(difference.clone().map(|how| ((meta.kind, meta.name.clone()), how)));
        memory.insert(key, difference);
    }
    Ok(differing)
}
