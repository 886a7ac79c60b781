//! The other resources of the namespace, as far as they may ask for the same things.

use kube::ResourceExt;

use super::{
    api::{DruidIngestion, Kind, Place, Posted, Record},
    json::exact_digest,
    wanted::{Setting, Wanted},
};

#[derive(Clone)]
pub(crate) struct Peer {
    pub name: String,
    pub is_older: bool,
    pub is_going: bool,
    /// The supervisors in its record.
    pub has: Vec<Place>,
    pub wants: Option<Place>,
    /// What its spec gives.
    pub settings: Vec<(Setting, Posted)>,
}

impl Peer {
    /// `None` for the resource itself.
    pub(crate) fn of(peer: &DruidIngestion, own: &DruidIngestion) -> Option<Self> {
        if peer.metadata.name == own.metadata.name {
            return None;
        }
        let wanted = Wanted::of(peer).ok();
        let (wanted, age) = (wanted.as_ref(), |it: &DruidIngestion| (it.creation_timestamp(), it.name_any()));
        let given = |setting| {
            let digest = exact_digest(wanted?.setting(setting)?);
            Some((setting, Posted { digest, ..Posted::on_its_way(wanted?) }))
        };
        let record = Record::of(peer, wanted, i64::MAX);
        Some(Self {
            name: peer.name_any(),
            is_older: age(peer) < age(own),
            is_going: peer.metadata.deletion_timestamp.is_some(),
            has: record.submissions().map(|it| it.place.clone()).filter(|it| it.kind == Kind::Supervisor).collect(),
            wants: wanted
                .filter(|it| it.kind == Kind::Supervisor)
                .map(|it| it.place(it.given_id().unwrap_or(&it.data_source))),
            settings: Setting::ALL.into_iter().filter_map(given).collect(),
        })
    }
}

/// Whether a resource that stays has the supervisor on record too.
pub(super) fn is_shared(peers: &[Peer], place: &Place) -> bool {
    peers.iter().any(|peer| !peer.is_going && peer.has.contains(place))
}
