//! What one cluster may know of the others. It comes from the watches, and costs no request.

use std::{
    any::TypeId,
    collections::HashSet,
    sync::{Mutex, MutexGuard, PoisonError},
};

use kube::{Resource, runtime::reflector::Store};

use crate::{
    pass::permit::Peer,
    runtime::{Database, Pass, controller::Guarded, metrics},
};

#[derive(Default)]
pub(in crate::runtime) struct Fleet(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// One for each kind and watched namespace that has been listed.
    watches: Vec<Watch>,
    /// The uids of the clusters that are restarting, which the watches may not show yet. After the operator's
    /// own restart, the statuses say the same.
    restarting: HashSet<String>,
}

struct Watch {
    database: &'static str,
    kind: TypeId,
    /// Each resource with its uid.
    list: Box<dyn Fn() -> Vec<(String, Peer)> + Send>,
}

impl Fleet {
    fn lock(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Call it once the store is full.
    pub(in crate::runtime) fn add<D: Database>(&self, store: Store<Guarded<D>>) {
        let peer = |resource: &Guarded<D>| match &resource.0.0 {
            Ok(read) => {
                Peer::of(read.meta(), D::status(read).map(AsRef::as_ref).filter(|it| !it.is_restored(read.meta())))
            }
            Err(_) => Peer { restarting: None, ..Peer::of(resource.meta(), None) },
        };
        let list =
            move || store.state().iter().map(|it| (it.meta().uid.clone().unwrap_or_default(), peer(it))).collect();
        self.lock().watches.push(Watch { database: D::NAME, kind: TypeId::of::<D>(), list: Box::new(list) });
    }

    pub(super) fn note(&self, uid: &str, restarting: bool) {
        let all = &mut self.lock().restarting;
        if restarting {
            all.insert(uid.into())
        } else {
            all.remove(uid)
        };
    }

    /// The other clusters of the database, in every watched namespace.
    pub(super) fn peers<D: Database>(&self, pass: &Pass<'_>, own_uid: &str) -> Result<Vec<Peer>, String> {
        let known = self.lock();
        let listed = known.watches.iter().filter(|watch| watch.kind == TypeId::of::<D>()).count();
        if listed < pass.operator.settings.scopes().len()
            || metrics::failing_watch(D::NAME, |plural| plural == D::Resource::plural(&())).is_some()
        {
            return Err("the operator cannot see every cluster".into());
        }
        let all = known.watches.iter().filter(|watch| watch.database == D::NAME).flat_map(|watch| (watch.list)());
        let others = all.filter(|(uid, _)| uid != own_uid);
        let noted = |(uid, peer): (String, Peer)| match known.restarting.contains(&uid) {
            true => Peer { restarting: Some(true), ..peer },
            false => peer,
        };
        Ok(others.map(noted).collect())
    }
}
