//! The objects of `externalAccess` and `monitoring`: those that exist, against those that the spec asks for.

use std::collections::BTreeMap;

use serde_json::Value;

use super::addresses::{self, Addresses};
use crate::{
    memgraph::{
        api::MemgraphCluster,
        names,
        render::optional::{EXTERNAL, MONITORING},
        snapshot::Observation,
    },
    objects::{ACCEPT_TAKEOVER, Kind, MANAGER, Manifest, Meta, fields::GO_MEMGRAPH, is_granted},
    rules::memgraph::optional::{Live, Obstacle, Owner},
};

/// The cache tells when one of these changes.
pub(crate) const WATCHED: [Kind; 2] = [Kind::Service, Kind::ConfigMap];
/// A watch would need their CRDs and rights whether or not a cluster uses them.
pub(crate) const UNWATCHED: [Kind; 4] = [Kind::Deployment, Kind::Gateway, Kind::TCPRoute, Kind::ServiceMonitor];

/// An object with the cluster's labels.
#[derive(Clone, Debug)]
pub(crate) struct Listed {
    pub meta: Meta,
    pub object: Value,
    /// Nobody has changed the operator's fields since it applied them, whatever the API server made of their values.
    pub untouched: bool,
}

/// The objects of one kind, or why they are not known.
pub(crate) type Listing = Result<Vec<Listed>, (Obstacle, String)>;
pub(crate) type Listings = BTreeMap<Kind, Listing>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Optional {
    /// The objects were looked at in this pass, and not only remembered.
    pub is_current: bool,
    pub objects: Vec<Object>,
    pub addresses: Addresses,
}

#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub kind: Kind,
    /// Empty for whatever may be left of a kind that cannot be listed.
    pub name: String,
    /// The digest of its manifest, if it is wanted.
    pub wanted: Option<String>,
    pub meta: Option<Meta>,
    pub live: Live,
    pub owner: Owner,
    pub in_use: bool,
    pub obstacle: Option<(Obstacle, String)>,
}

impl Object {
    /// The rights that it takes to make it as the spec wants it.
    pub(crate) fn verbs(&self) -> &'static [&'static str] {
        match (self.wanted.is_some(), self.live, self.owner) {
            (true, Live::Absent, _) => &["get", "create", "patch"],
            (true, Live::Different, Owner::Resource | Owner::Orphan) => &["get", "patch"],
            (false, Live::Different, Owner::Resource) => &["delete"],
            _ => &[],
        }
    }
}

/// Tells these objects from the database's own Services and ConfigMaps, which have the same labels.
pub(crate) fn is_optional(cluster: &MemgraphCluster, meta: &Meta) -> bool {
    let name = cluster.metadata.name.as_deref().unwrap_or_default();
    match meta.kind {
        Kind::Service => meta.name.ends_with("-external"),
        Kind::ConfigMap if meta.name == names::vector_config(name) => cluster.spec.vector().is_none(),
        Kind::ConfigMap => [names::dashboard(name), names::vmagent_config(name)].contains(&meta.name),
        kind => UNWATCHED.contains(&kind),
    }
}

/// Whether to list a kind. The status remembers it, or what a spec dropped while the operator was down would stay.
pub(crate) fn may_exist(cluster: &MemgraphCluster, wanted: &[Manifest], kind: Kind) -> bool {
    let mut recorded = cluster.status.iter().flat_map(|status| &status.optional_kinds);
    wanted.iter().any(|manifest| manifest.kind == kind) || recorded.any(|name| *name == kind.resource().kind)
}

impl Listed {
    pub(super) fn owner(&self, cluster: &MemgraphCluster) -> Owner {
        let labels = &self.object["metadata"]["labels"];
        let by_operator = [MANAGER, GO_MEMGRAPH].iter().any(|it| labels["app.kubernetes.io/managed-by"] == *it);
        match &self.meta.owner {
            Some(uid) if Some(uid) == cluster.metadata.uid.as_ref() => Owner::Resource,
            None if by_operator && (labels[EXTERNAL] == "true" || labels[MONITORING] == "true") => Owner::Orphan,
            _ => Owner::Other,
        }
    }

    fn is_as_wanted(&self, manifest: &Manifest) -> bool {
        let has_all = |body: Value| {
            let selects_the_same = self.object["spec"]["selector"] == body["spec"]["selector"];
            selects_the_same
                && ["metadata", "spec", "data"].iter().all(|part| contains(&self.object[part], &body[part]))
        };
        let is_applied = self.meta.applied.as_ref() == Some(&manifest.digest) && self.meta.go_operator.is_none();
        is_applied && (self.untouched || has_all(manifest.body()))
    }
}

/// What the API server or another controller has added is no difference.
fn contains(live: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Null => true,
        Value::Object(fields) => fields.iter().all(|(name, wanted)| contains(&live[name], wanted)),
        Value::Array(items) => {
            items.iter().all(|wanted| live.as_array().into_iter().flatten().any(|live| contains(live, wanted)))
        }
        _ => live == wanted,
    }
}

/// Adds the objects to an observation in which the database has been asked, and gives each member its address.
pub(crate) fn observe(all: &mut Observation, cluster: &MemgraphCluster, wanted: &[Manifest], listings: &Listings) {
    let addresses = addresses::assign(all, cluster, listings);
    let is_mounted = |name: &str| {
        name == names::vector_config(&all.cluster)
            && all.members.iter().any(|seen| seen.pod.is_some() && all.is_current(seen) != Some(true))
    };
    let unseen = |kind, name: &str, manifest: Option<&Manifest>, obstacle: Option<&(Obstacle, String)>| Object {
        kind,
        name: name.into(),
        wanted: manifest.map(|it| it.digest.clone()),
        meta: None,
        live: if obstacle.is_none() && listings.contains_key(&kind) { Live::Absent } else { Live::Unknown },
        owner: Owner::None,
        in_use: false,
        obstacle: obstacle.cloned(),
    };
    let seen = |live: &Listed, manifest: Option<&Manifest>| {
        let (owner, Meta { kind, name, .. }) = (live.owner(cluster), &live.meta);
        let balances = |object: &Value| object["spec"]["type"] == "LoadBalancer";
        let takes_away = manifest.is_none_or(|it| balances(&live.object) && !balances(&it.body()));
        let is_inherited = live.meta.go_operator.is_some() && !is_granted(&cluster.metadata, ACCEPT_TAKEOVER);
        Object {
            meta: Some(live.meta.clone()),
            live: match manifest {
                _ if live.meta.terminating => Live::Terminating,
                Some(manifest) if owner == Owner::Resource && live.is_as_wanted(manifest) => Live::Same,
                _ => Live::Different,
            },
            owner,
            in_use: takes_away && (is_inherited || addresses.dialled.contains(name) || is_mounted(name)),
            ..unseen(*kind, name, manifest, None)
        }
    };

    let mut objects = Vec::from_iter(wanted.iter().map(|manifest| {
        let listing = listings.get(&manifest.kind);
        match listing.into_iter().flatten().flatten().find(|live| live.meta.name == manifest.name) {
            Some(live) => seen(live, Some(manifest)),
            None => unseen(manifest.kind, &manifest.name, Some(manifest), listing.and_then(|it| it.as_ref().err())),
        }
    }));
    // In reverse, so that a route goes before its Service, and a Deployment before its ConfigMap.
    for (&kind, listing) in listings
        .iter()
        .filter(|(kind, _)| UNWATCHED.contains(kind))
        .rev()
        .chain(listings.iter().filter(|(kind, _)| WATCHED.contains(kind)))
    {
        let mut of_kind = wanted.iter().filter(|manifest| manifest.kind == kind);
        match listing {
            Ok(listed) => {
                let unwanted = listed.iter().filter(|live| of_kind.clone().all(|it| it.name != live.meta.name));
                objects.extend(unwanted.map(|live| seen(live, None)));
            }
            // Nothing is left of a kind that is not served.
            Err((Obstacle::Crd, _)) => {}
            Err(obstacle) => objects.extend(of_kind.next().is_none().then(|| unseen(kind, "", None, Some(obstacle)))),
        }
    }
    all.optional = Optional { is_current: false, objects, addresses };
}

impl Optional {
    /// For the status, which is stored before the first of a kind is created.
    pub(crate) fn kinds(&self) -> Vec<String> {
        let is_ours = |it: &&Object| it.wanted.is_some() || it.owner == Owner::Resource || it.live == Live::Unknown;
        let kinds = UNWATCHED.into_iter().filter(|kind| self.objects.iter().filter(is_ours).any(|it| it.kind == *kind));
        kinds.map(|kind| kind.resource().kind).collect()
    }

    /// Each missing CRD or right, once.
    pub(crate) fn missing(&self) -> BTreeMap<&str, Obstacle> {
        let obstacles = self.objects.iter().filter_map(|object| object.obstacle.as_ref());
        let missing = obstacles.filter(|(obstacle, _)| matches!(obstacle, Obstacle::Crd | Obstacle::Right));
        missing.map(|(obstacle, what)| (what.as_str(), *obstacle)).collect()
    }
}
