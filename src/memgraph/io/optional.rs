//! Reads and changes the objects of `externalAccess` and `monitoring`. What fails here is a reading, and never ends a pass.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use futures::future::join_all;
use kube::api::{DynamicObject, ListParams};
use serde_json::json;

use crate::{
    memgraph::{
        Driver,
        api::MemgraphCluster,
        readings::optional::{self, Listed, Listing, Listings, Object, UNWATCHED, WATCHED, is_optional, may_exist},
        render::{self, Layout},
        snapshot::Observation,
    },
    objects::{Children, Kind, Manifest, Meta},
    pass::Reading,
    rules::memgraph::optional::Obstacle,
    runtime::{Database, Error, Pass, Result, within},
};

/// The time between two lists while something is awaited, and the first pause after a failure.
const SOON: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

type Key = (Kind, String);

#[derive(Default)]
pub(super) struct Memory {
    wanted: Vec<Manifest>,
    listings: Listings,
    listed_at: HashMap<Kind, Instant>,
    /// The kind that the last pass wrote to.
    written: Option<Kind>,
    generation: Option<i64>,
    awaits_address: bool,
    /// Each object as the last apply left it.
    applied: HashMap<Key, Meta>,
    failures: HashMap<Key, Failure>,
}

/// A step that fails slows the passes down, so it is not taken again at once.
struct Failure {
    wanted: Option<String>,
    at: Instant,
    pause: Duration,
    why: String,
}

impl Memory {
    /// Before the database is asked, so that its answers are fresh when the tables see them.
    pub(super) async fn read(
        &mut self,
        pass: &Pass<'_>,
        cluster: &MemgraphCluster,
        children: &Children,
        layout: &Layout,
    ) {
        self.wanted = render::optional::objects(cluster, layout).into_iter().filter_map(Manifest::new).collect();
        let is_new_spec = std::mem::replace(&mut self.generation, cluster.metadata.generation) != self.generation;
        self.listings.retain(|&kind, _| WATCHED.contains(&kind) || may_exist(cluster, &self.wanted, kind));
        let mut due = Vec::new();
        for kind in WATCHED {
            let cached = children.others.iter().filter(|meta| meta.kind == kind && is_optional(cluster, meta));
            let cached = Vec::from_iter(cached.map(|meta| &meta.resource_version));
            // The cache may not show a write yet.
            let is_behind = match self.listings.get(&kind) {
                Some(Ok(_)) if self.written == Some(kind) => true,
                Some(Ok(listed)) => !listed.iter().map(|live| &live.meta.resource_version).eq(cached),
                Some(Err(_)) => self.is_older(kind, SOON),
                None => !cached.is_empty(),
            };
            self.listings.entry(kind).or_insert(Ok(Vec::new()));
            due.extend((is_behind || self.confirms(pass, kind)).then_some(kind));
        }
        for kind in UNWATCHED.into_iter().filter(|&kind| may_exist(cluster, &self.wanted, kind)) {
            let lifetime = match self.listings.get(&kind) {
                None => Duration::ZERO,
                Some(_) if is_new_spec || self.written == Some(kind) => Duration::ZERO,
                Some(Err((Obstacle::Failure, _))) => SOON,
                Some(_) if kind == Kind::Gateway && self.awaits_address => SOON,
                // That is every second pass over a settled cluster.
                Some(_) => pass.operator.settings.resync * 3 / 2,
            };
            due.extend((self.is_older(kind, lifetime) || self.confirms(pass, kind)).then_some(kind));
        }
        let listings = join_all(Vec::from_iter(due.iter().map(|&kind| list(pass, cluster, kind, &self.applied)))).await;
        self.written = None;
        self.listed_at.extend(due.iter().map(|&kind| (kind, Instant::now())));
        self.listings.extend(due.into_iter().zip(listings));
    }

    fn is_older(&self, kind: Kind, lifetime: Duration) -> bool {
        self.listed_at.get(&kind).is_none_or(|at| at.elapsed() >= lifetime)
    }

    /// An object may have been given to another owner since it was listed.
    fn confirms(&self, pass: &Pass<'_>, kind: Kind) -> bool {
        let is_changing = |live: &Listed| {
            let mut wanted = self.wanted.iter().filter(|it| it.kind == kind && it.name == live.meta.name);
            live.meta.owner == pass.subject.uid && wanted.all(|it| live.meta.applied.as_ref() != Some(&it.digest))
        };
        pass.reading == Reading::Live && self.listings.get(&kind).into_iter().flatten().flatten().any(is_changing)
    }

    /// In a hurry nothing is asked, and the tables take no step for these objects.
    pub(super) async fn observe(
        &mut self,
        pass: &Pass<'_>,
        cluster: &MemgraphCluster,
        all: &mut Observation,
        hurry: bool,
    ) {
        optional::observe(all, cluster, &self.wanted, &self.listings);
        all.optional.is_current = !hurry;
        self.awaits_address = !all.optional.addresses.pending.is_empty();
        let objects = &mut all.optional.objects;
        let find = |(kind, name): &Key| objects.iter().find(|it| it.kind == *kind && it.name == *name);
        self.applied.retain(|key, _| find(key).is_some());
        self.failures.retain(|key, last| {
            find(key).is_some_and(|it| it.wanted == last.wanted && !it.in_use && !it.verbs().is_empty())
        });
        // They take turns, so that many refused objects slow the passes down no more than one does.
        let latest = self.failures.values().map(|it| it.at).max();
        let oldest = self.failures.values().min_by_key(|it| it.at);
        let retry = oldest.filter(|it| latest.is_some_and(|at| at.elapsed() >= it.pause)).map(|it| it.at);
        for object in objects.iter_mut().filter(|_| !hurry) {
            let mut lacking = Vec::new();
            for &verb in object.verbs() {
                // If there is no answer, the attempt will tell.
                lacking.extend(pass.may_manage(verb, object.kind).await.is_ok_and(|may| !may).then_some(verb));
            }
            let key = (object.kind, object.name.clone());
            if !lacking.is_empty() {
                object.obstacle = Some(missing_right(&lacking.join(" and "), object.kind));
                self.failures.remove(&key);
            } else if let Some(last) = self.failures.get(&key).filter(|last| Some(last.at) != retry) {
                object.obstacle = Some((Obstacle::Failure, last.why.clone()));
            }
        }
    }

    pub(super) async fn apply(&mut self, pass: &Pass<'_>, object: &Object) -> Result<()> {
        let manifest = self.wanted.iter().find(|it| it.kind == object.kind && it.name == object.name);
        let manifest = manifest.ok_or_else(|| Error::Outdated(format!("apply {}", object.name)))?;
        // After a way back to the Go operator, the annotation is still there and the fields are not the operator's.
        let inherit = |live: Meta| Meta { applied: live.applied.filter(|_| live.go_operator.is_none()), ..live };
        let result = pass.put(manifest, object.meta.clone().map(inherit).as_ref()).await;
        let applied = self.note(pass, object, result)?;
        self.applied.insert((object.kind, object.name.clone()), applied);
        Ok(())
    }

    pub(super) async fn delete(&mut self, pass: &Pass<'_>, object: &Object) -> Result<()> {
        let meta = object.meta.as_ref().ok_or_else(|| Error::Outdated(format!("delete {}", object.name)))?;
        let result = pass.delete(meta).await;
        self.note(pass, object, result)
    }

    fn note<T>(&mut self, pass: &Pass<'_>, object: &Object, result: Result<T>) -> Result<T> {
        self.written = Some(object.kind);
        let key = (object.kind, object.name.clone());
        let last = self.failures.remove(&key);
        if let Some(error) = result.as_ref().err().filter(|error| !matches!(error, Error::Outdated(_))) {
            pass.forget_rights();
            let pause = last.map_or(SOON, |last| (last.pause * 2).min(LONGEST_PAUSE));
            let (wanted, why) = (object.wanted.clone(), error.to_string());
            self.failures.insert(key, Failure { wanted, at: Instant::now(), pause, why });
        }
        result
    }
}

fn missing_right(verbs: &str, kind: Kind) -> (Obstacle, String) {
    (Obstacle::Right, format!("the operator lacks the right to {verbs} {}", kind.qualified()))
}

async fn list(pass: &Pass<'_>, cluster: &MemgraphCluster, kind: Kind, applied: &HashMap<Key, Meta>) -> Listing {
    let selector = format!("{},{}={}", Driver::SELECTOR, Driver::CLUSTER_LABEL, pass.name);
    let call = async {
        match pass.dynamic(kind).list(&ListParams::default().labels(&selector)).await {
            Err(kube::Error::Api(status)) if status.code == 403 => Ok(Err(missing_right("list", kind))),
            Err(kube::Error::Api(status)) if status.code == 404 => {
                Ok(Err((Obstacle::Crd, format!("no CRD serves {} in version v1", kind.qualified()))))
            }
            listed => listed.map(Ok),
        }
    };
    let objects = within(format!("list {}", kind.qualified()), call).await;
    let objects = objects.map_err(|error| (Obstacle::Failure, error.to_string()))??;
    let listed = |mut object: DynamicObject| {
        let meta = Meta::of(kind, &object.metadata);
        object.metadata.managed_fields = None;
        let last = applied.get(&(kind, meta.name.clone()));
        let untouched = last.is_some_and(|last| (&last.uid, &last.owned_fields) == (&meta.uid, &meta.owned_fields));
        Listed { meta, object: json!(object), untouched }
    };
    let mut all = Vec::from_iter(objects.into_iter().map(listed).filter(|live| is_optional(cluster, &live.meta)));
    all.sort_by(|a, b| a.meta.name.cmp(&b.meta.name));
    Ok(all)
}
