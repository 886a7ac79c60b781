//! The facts of `ingestion/deletion`.

use super::{
    api::Place,
    memory::has_passed,
    peers::is_shared,
    snapshot::{Answer, Obstacle, Snapshot, Work},
};
use crate::rules::ingestion::{
    deletion::{self, Cluster, Decision, Waited},
    parameters::{GIVE_UP_AFTER, LANDS_WITHIN},
};

/// What the resource may have started, and is not known to have ended. The spec has no say in it.
pub(crate) fn places(snapshot: &Snapshot) -> Vec<Place> {
    let open = snapshot.record.submissions().filter(|it| !it.has_ended());
    let mut places: Vec<_> = open.map(|it| it.place.clone()).collect();
    places.dedup();
    places
}

/// `is_going` says that the place's Druid is being deleted.
pub(crate) fn decide(snapshot: &Snapshot, place: &Place, answer: &Answer<Work>, is_going: bool) -> Decision {
    let deleted = snapshot.resource.metadata.deletion_timestamp.as_ref().map_or(snapshot.now, |it| it.0.as_second());
    deletion::decide(&deletion::Facts {
        cluster: match answer {
            Err(Obstacle::NoCluster(_)) => Cluster::Gone,
            _ if is_going => Cluster::Going,
            _ => Cluster::There,
        },
        work: match answer {
            Ok(Some(work)) if work.is_active(place.kind) => deletion::Work::Active,
            Ok(_) => deletion::Work::Over,
            Err(_) => deletion::Work::Unknown,
        },
        shared: is_shared(&snapshot.peers, place).into(),
        doubt: snapshot.record.called_at.is_some_and(|at| !has_passed(LANDS_WITHIN, at, snapshot.now)).into(),
        waited: if has_passed(GIVE_UP_AFTER, deleted, snapshot.now) { Waited::Long } else { Waited::Briefly },
        subject: place.to_string(),
        obstacle: answer.as_ref().err().map(ToString::to_string).unwrap_or_default(),
    })
}
