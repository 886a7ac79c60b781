//! The facts of the objects for external access and monitoring.

use crate::{
    memgraph::{readings::optional::Object, snapshot::Observation},
    rules::memgraph::optional::{self, Addresses, Decision, Facts, Member, Obstacle},
};

pub(in crate::memgraph) fn decide(seen: &Observation, fence_needed: bool) -> Decision<Object> {
    let addresses = &seen.optional.addresses;
    let facts = Facts {
        paused: seen.desired.paused.into(),
        moving_main: (fence_needed || seen.fenced || seen.switchover.is_some() || !seen.optional.is_current).into(),
        addresses: match addresses.pending.is_empty() {
            _ if addresses.unsupported => Addresses::Unsupported,
            true => Addresses::Complete,
            false => Addresses::Pending,
        },
        unaddressed: Vec::from_iter(addresses.pending.iter().map(String::as_str)).join(", "),
    };
    optional::decide(&facts, &Vec::from_iter((0..).zip(&seen.optional.objects).map(member)))
}

fn member((ordinal, object): (u32, &Object)) -> Member<Object> {
    let (obstacle, note) = object.obstacle.clone().unwrap_or((Obstacle::None, String::new()));
    Member {
        target: object.clone(),
        name: match object.name.as_str() {
            "" => format!("Any {:?} that is left over", object.kind),
            name => format!("{:?} {name}", object.kind),
        },
        ordinal,
        note,
        wanted: object.wanted.is_some().into(),
        live: object.live,
        owner: object.owner,
        in_use: object.in_use.into(),
        obstacle,
    }
}
