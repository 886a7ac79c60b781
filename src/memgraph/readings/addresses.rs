//! The addresses under which clients outside reach the members.

use std::collections::BTreeSet;

use serde_json::Value;

use super::optional::Listings;
use crate::{
    memgraph::{
        api::{AccessType, DNS_NAME, ExternalAddresses, InstanceAddress, MemgraphCluster},
        names::{self, BOLT_PORT},
        release::Release,
        snapshot::{MemberId, Observation},
    },
    objects::{Kind, compare::items},
    rules::memgraph::{
        address::{self, Outcome},
        cluster::{Set, View},
        optional::Owner,
    },
    schema::matches,
};

/// Memgraph splits an address at its colon, so it takes no IPv6 address. Nobody can dial a wildcard.
const HOST: &str = "^[A-Za-z0-9_][A-Za-z0-9_.-]{0,253}$";

#[derive(Clone, Debug, Default)]
pub(crate) struct Addresses {
    pub status: Option<ExternalAddresses>,
    /// The objects that exist for declared members, and have no address.
    pub pending: BTreeSet<String>,
    /// They are wanted, and the release cannot change an address.
    pub unsupported: bool,
    /// The names of the objects behind an address that is no longer wanted, and may still be registered.
    pub dialled: BTreeSet<String>,
}

enum External {
    /// Its objects do not exist, are somebody else's, or could not be read.
    Unknown,
    /// With the object that has yet to get an address.
    Pending(String),
    Assigned(String),
}

/// Replaces each member's pod address by the one that `memgraph/address` chooses.
pub(super) fn assign(all: &mut Observation, cluster: &MemgraphCluster, listings: &Listings) -> Addresses {
    let (exposed, name) = (cluster.spec.external_access.is_some(), &all.cluster);
    let mut coordinators = all.members.iter().filter(|seen| seen.id.set == Set::Coordinator);
    let updatable = coordinators.all(|seen| seen.release.is_none_or(|release| release >= Release::UPDATE_CONFIG));
    let has_view = matches!(all.view, View::Established | View::Fresh);
    let (mut found, mut status) = (Addresses::default(), ExternalAddresses::default());
    for seen in &mut all.members {
        let MemberId { set, ordinal } = seen.id;
        let is_declared = ordinal < if set == Set::Data { all.data.declared } else { all.coordinators.declared };
        let assigned = match external(cluster, listings, seen.id) {
            External::Assigned(address) => Some(address),
            External::Pending(object) if is_declared => {
                found.pending.insert(object);
                None
            }
            _ => None,
        };
        let listed = seen.listing.as_ref().map(|row| row.bolt_server.clone()).filter(|address| !address.is_empty());
        let (pod, recorded) = (seen.address.clone(), recorded(cluster, seen.id));
        let facts = address::Facts {
            exposed: exposed.into(),
            updatable: updatable.into(),
            assigned: assigned.is_some().into(),
            listed: listed.is_some().into(),
            recorded: recorded.is_some().into(),
        };
        let chosen = match address::decide(&facts) {
            Outcome::Pod => &None,
            Outcome::Assigned => &assigned,
            Outcome::Listed => &listed,
            Outcome::Recorded => &recorded,
        };
        let address = chosen.clone().filter(|address| *address != pod);
        // A member that is not listed is about to be, perhaps under its last address.
        let is_former = |given: &String| *given != pod && Some(given) != assigned.as_ref();
        if !has_view || listed.iter().chain(&address).any(is_former) {
            let own = [names::external_service, names::tcp_route].map(|of| of(name, set, ordinal));
            found.dialled.extend(own.into_iter().chain([names::gateway(name)]));
        }
        seen.address = address.clone().unwrap_or(pod);
        match set {
            _ if !is_declared => {}
            Set::Data => status.data.push(InstanceAddress { name: seen.id.instance(), address }),
            Set::Coordinator => status.coordinators = status.coordinators.or(address),
        }
    }
    Addresses { status: exposed.then_some(status), unsupported: exposed && !updatable, ..found }
}

fn recorded(cluster: &MemgraphCluster, id: MemberId) -> Option<String> {
    let status = cluster.status.as_ref()?.external_access.as_ref()?;
    match id.set {
        Set::Coordinator => status.coordinators.clone(),
        Set::Data => status.data.iter().find(|it| it.name == id.instance())?.address.clone(),
    }
}

/// From the live objects and not from the spec, so that no client is sent to a name or a port before it is applied.
fn external(cluster: &MemgraphCluster, listings: &Listings, MemberId { set, ordinal }: MemberId) -> External {
    let name = cluster.metadata.name.as_deref().unwrap_or_default();
    let live = |kind, name: &str| {
        let found = listings.get(&kind)?.as_ref().ok()?.iter().find(|live| live.meta.name == name)?;
        (found.owner(cluster) != Owner::Other && !found.meta.terminating).then_some(&found.object)
    };
    let read = || {
        let (through, service_name) = (cluster.spec.access_type()?, names::external_service(name, set, ordinal));
        let service = live(Kind::Service, &service_name)?;
        Some(match through {
            AccessType::LoadBalancer => {
                (service["spec"]["type"] == "LoadBalancer").then_some(())?;
                let ingress = |field| items(&service["status"]["loadBalancer"]["ingress"]).map(move |it| &it[field]);
                let host = host(&[service], ingress("hostname").chain(ingress("ip")));
                (format!("Service {service_name}"), host, BOLT_PORT.into())
            }
            AccessType::Gateway => {
                let gateway = live(Kind::Gateway, &names::gateway(name))?;
                let route = live(Kind::TCPRoute, &names::tcp_route(name, set, ordinal))?;
                let listener = names::listener(set, ordinal);
                let port = items(&gateway["spec"]["listeners"]).find(|it| it["name"] == listener)?["port"].as_u64()?;
                let of_type = |type_| {
                    let all = items(&gateway["status"]["addresses"]);
                    all.filter(move |it| it["type"].as_str().unwrap_or("IPAddress") == type_).map(|it| &it["value"])
                };
                let host = host(&[route, gateway], of_type("Hostname").chain(of_type("IPAddress")));
                (format!("Gateway {}", names::gateway(name)), host, port)
            }
        })
    };
    match read() {
        None => External::Unknown,
        Some((object, None, _)) => External::Pending(object),
        Some((_, Some(host), port)) => External::Assigned(format!("{host}:{port}")),
    }
}

/// external-dns writes nothing back, so its annotation is the only sign of the name.
fn host<'a>(annotated: &[&'a Value], reported: impl Iterator<Item = &'a Value>) -> Option<&'a str> {
    let names = annotated.iter().filter_map(|&object| object["metadata"]["annotations"][DNS_NAME].as_str());
    let names = names.flat_map(|names| names.split(',')).map(str::trim);
    names.chain(reported.filter_map(Value::as_str)).find(|host| matches(HOST, host))
}
