//! What one cluster may know of the others. It comes from the watches, and costs no request.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use kube::{Resource, ResourceExt, runtime::reflector::Store};

use crate::{
    pass::permit::Peer,
    runtime::{Database, metrics, packed::Packed},
};

#[derive(Default)]
pub(in crate::runtime) struct Fleet(Mutex<Known>);

/// While this lives, some of a database's clusters may be in no watch yet.
pub(in crate::runtime) struct Unseen {
    _alive: Arc<()>,
}

#[derive(Default)]
struct Known {
    /// One for each kind and watched namespace that has been listed.
    watches: Vec<Watch>,
    unseen: Vec<(&'static str, Weak<()>)>,
    /// The uids of the clusters that are restarting, which the watches may not show yet. After the operator's
    /// own restart, the statuses say the same.
    restarting: HashSet<String>,
}

struct Watch {
    database: &'static str,
    plural: String,
    /// Each resource with its uid.
    list: Box<dyn Fn() -> Vec<(String, Peer)> + Send>,
}

impl Fleet {
    fn lock(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(in crate::runtime) fn unseen(&self, database: &'static str) -> Unseen {
        let alive = Arc::new(());
        self.lock().unseen.push((database, Arc::downgrade(&alive)));
        Unseen { _alive: alive }
    }

    /// Call it once the store is full.
    pub(in crate::runtime) fn add<D: Database>(&self, store: Store<Packed<D>>) {
        let list = move || store.state().iter().filter_map(|it| it.uid().zip(it.peer.as_deref().cloned())).collect();
        let plural = D::Resource::plural(&()).into();
        self.lock().watches.push(Watch { database: D::NAME, plural, list: Box::new(list) });
    }

    pub(super) fn note(&self, uid: &str, restarting: bool) {
        let all = &mut self.lock().restarting;
        if restarting {
            all.insert(uid.into())
        } else {
            all.remove(uid)
        };
    }

    /// The other clusters of the database, of each of its kinds and in every watched namespace.
    pub(super) fn peers(&self, database: &str, own_uid: &str) -> Result<Vec<Peer>, String> {
        let known = self.lock();
        let watches = || known.watches.iter().filter(|watch| watch.database == database);
        if known.unseen.iter().any(|(of, alive)| *of == database && alive.strong_count() > 0)
            || metrics::failing_watch(database, |plural| watches().any(|watch| watch.plural == plural)).is_some()
        {
            return Err("the operator cannot see every cluster".into());
        }
        let others = watches().flat_map(|watch| (watch.list)()).filter(|(uid, _)| uid != own_uid);
        let noted = |(uid, peer): (String, Peer)| match known.restarting.contains(&uid) {
            true => Peer { restarting: Some(true), ..peer },
            false => peer,
        };
        Ok(others.map(noted).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fleet_is_unknown_until_every_kind_of_its_database_is_listed() {
        let fleet = Fleet::default();
        let (first, second) = (fleet.unseen("one"), fleet.unseen("one"));
        drop(first);
        assert!(fleet.peers("one", "").is_err() && fleet.peers("another", "").is_ok());
        drop(second);
        assert!(fleet.peers("one", "").is_ok());
    }
}
