//! Turns a snapshot into the facts of `ingestion/work` and `ingestion/setting`.

use kube::ResourceExt;

use super::{
    FINALIZER,
    api::{Kind, Milestone, Origin, Place, Posted, Record, Suspension},
    json::{contains, exact_digest},
    memory::has_passed,
    peers::{Peer, is_shared},
    snapshot::{Obstacle, Setting, Snapshot, State},
    wanted::Wanted,
};
use crate::{
    objects::{ACCEPT_TAKEOVER, PAUSED, has_finalizer, is_granted, is_set},
    rules::ingestion::{
        parameters::{LANDS_WITHIN, REMEMBERED_FOR},
        setting,
        work::{self, Attempt, Druid, Former},
    },
};

/// Set to `"true"`, this annotation says that a task of the Go operator has run.
const TASK_DONE: &str = "rollbook.io/task-done";

pub(super) fn is_accepted(snapshot: &Snapshot) -> bool {
    is_granted(&snapshot.resource.metadata, ACCEPT_TAKEOVER)
}

/// `record` is the snapshot's, with what this pass has seen.
pub(super) fn work(snapshot: &Snapshot, record: &Record) -> work::Facts {
    let (meta, wanted, place) = (&snapshot.resource.metadata, snapshot.wanted(), snapshot.place());
    let answer = place.as_ref().map(|place| snapshot.at(place));
    let shown = answer.clone().and_then(|answer| answer.ok()?);
    let reached = snapshot.current().and(record.submitted.as_ref()).and_then(|it| it.reached);
    let druid = wanted.zip(place.as_ref()).map_or(Druid::Unavailable, |(wanted, place)| druid(snapshot, wanted, place));
    let rival = place.as_ref().and_then(|place| rival(snapshot, place, druid));
    let refusal = wanted.and_then(|wanted| snapshot.memory.refusal(None, &wanted.stamp));
    let created = snapshot.resource.creation_timestamp().map_or(0, |time| time.0.as_second());
    let obstacle = answer.and_then(Result::err).or(snapshot.obstacles().next().cloned());
    work::Facts {
        spec: if wanted.is_some() { work::Spec::Valid } else { work::Spec::Invalid },
        paused: is_set(meta, PAUSED).into(),
        accepted: is_accepted(snapshot).into(),
        declared_done: is_granted(meta, TASK_DONE).into(),
        finalizer: if has_finalizer(meta, FINALIZER) { work::Finalizer::Present } else { work::Finalizer::Missing },
        kind: match wanted.map(|wanted| wanted.kind) {
            Some(Kind::Supervisor) => work::Kind::Supervisor,
            _ => work::Kind::Task,
        },
        origin: match record.origin {
            Origin::New => work::Origin::New,
            Origin::Unseen => work::Origin::Unseen,
            Origin::Handled => work::Origin::Handled,
        },
        other_tasks: match snapshot.has_no_tasks && !has_passed(REMEMBERED_FOR, created, snapshot.now) {
            true => work::OtherTasks::None,
            false => work::OtherTasks::Possible,
        },
        record: match &record.submitted {
            None => work::Record::None,
            Some(_) if snapshot.current().is_some() => work::Record::Same,
            Some(it) if it.place.kind == Kind::Supervisor && place.as_ref() == Some(&it.place) => work::Record::Edited,
            Some(_) => work::Record::Superseded,
        },
        author: match record.submitted.as_ref().is_some_and(|it| it.stamp.is_some()) {
            true => work::Author::Rollbook,
            false => work::Author::Other,
        },
        former: former(snapshot, record),
        attempt: attempt(snapshot, refusal.is_some()),
        doubt: snapshot.memory.doubt.is_some().into(),
        refused: refusal.is_some().into(),
        rival: rival.is_some().into(),
        druid,
        state: match (reached, shown.map(|it| it.state)) {
            (Some(Milestone::DeclaredDone), _) => work::State::Assumed,
            (Some(Milestone::Succeeded), _) | (_, Some(State::Succeeded)) => work::State::Succeeded,
            (Some(Milestone::Failed), _) | (_, Some(State::Failed)) => work::State::Failed,
            (Some(Milestone::Reading), Some(State::Taskless)) | (_, Some(State::Reading)) => work::State::Reading,
            (_, Some(State::Suspended)) => work::State::Suspended,
            (_, Some(State::Starting | State::Taskless)) => work::State::Starting,
            (_, None) => work::State::Unknown,
        },
        suspension: match (wanted.is_some_and(|wanted| wanted.suspend), record.suspension) {
            (true, Some(Suspension::Inherited)) => work::Suspension::Inherited,
            (true, _) => work::Suspension::Yes,
            (false, Some(Suspension::Obeyed)) => work::Suspension::Lifted,
            (false, _) => work::Suspension::No,
        },
        problem: snapshot.wanted.as_ref().err().cloned().unwrap_or_default(),
        subject: place.map(|it| it.to_string()).unwrap_or_default(),
        former_subject: record.submitted.as_ref().map(|it| it.place.to_string()).unwrap_or_default(),
        obstacle: obstacle.map(|it| it.to_string()).unwrap_or_default(),
        refusal: refusal.unwrap_or_default().into(),
        unanswered: snapshot.memory.doubt.as_ref().map(|it| it.why.clone()).unwrap_or_default(),
        rival_name: rival.map(|peer| peer.name.clone()).unwrap_or_default(),
        detail: shown.map(|it| it.detail.clone()).unwrap_or_default(),
    }
}

fn druid(snapshot: &Snapshot, wanted: &Wanted, place: &Place) -> Druid {
    let is_recorded = snapshot.record.submitted.as_ref().is_some_and(|it| it.place == *place);
    let is_recent = |since| is_recorded && !has_passed(LANDS_WITHIN, since, snapshot.now);
    match (snapshot.at(place), wanted.kind) {
        _ if snapshot.current().is_some_and(|it| it.has_ended()) => Druid::Ours,
        (Err(Obstacle::NoCluster(_)), _) => Druid::NoCluster,
        (Err(Obstacle::LoginRefused(_)), _) => Druid::LoginRefused,
        (Err(Obstacle::Unavailable(_)), _) => Druid::Unavailable,
        (Ok(None), _) if snapshot.memory.missing_since.is_some_and(is_recent) => Druid::Vanishing,
        (Ok(None), _) => Druid::None,
        (Ok(Some(_)), Kind::Task) if snapshot.current().is_some() || wanted.given_id().is_none() => Druid::Ours,
        (Ok(Some(work)), _) => match &work.stamp {
            Some(stamp) if *stamp == wanted.stamp => Druid::Ours,
            Some(_) => Druid::Outdated,
            None => Druid::Unstamped,
        },
    }
}

fn rival<'a>(snapshot: &'a Snapshot, place: &Place, druid: Druid) -> Option<&'a Peer> {
    let is_recorded = snapshot.record.submissions().any(|it| it.place == *place);
    let precedes = |peer: &Peer| !is_recorded && peer.is_older && !peer.is_going && peer.wants.as_ref() == Some(place);
    // Where Druid runs this very payload, only the other resource has a problem.
    let runs = is_recorded && druid == Druid::Ours;
    snapshot.peers.iter().find(|peer| peer.has.contains(place) || precedes(peer)).filter(|_| !runs)
}

fn former(snapshot: &Snapshot, record: &Record) -> Former {
    let open = record.submitted.as_ref().filter(|it| !it.has_ended() && !is_shared(&snapshot.peers, &it.place));
    match open.map(|it| (snapshot.at(&it.place), it.place.kind)) {
        Some((Ok(Some(work)), kind)) if work.is_active(kind) => Former::Active,
        None | Some((Ok(_) | Err(Obstacle::NoCluster(_)), _)) => Former::Over,
        Some((Err(_), _)) => Former::Unknown,
    }
}

fn attempt(snapshot: &Snapshot, is_refused: bool) -> Attempt {
    let Some(attempt) = &snapshot.record.attempt else { return Attempt::None };
    let is_wanted = snapshot.wanted().is_some_and(|wanted| wanted.is(attempt)) && !is_refused;
    let is_old = snapshot.record.called_at.is_some_and(|at| has_passed(REMEMBERED_FOR, at, snapshot.now));
    match snapshot.at(&attempt.place) {
        _ if snapshot.has_landed() => Attempt::Landed,
        Err(Obstacle::LoginRefused(_) | Obstacle::Unavailable(_)) => Attempt::Unknown,
        _ if !is_wanted => Attempt::Obsolete,
        _ if is_old && attempt.place.kind == Kind::Task => Attempt::Stale,
        _ => Attempt::Wanted,
    }
}

pub(super) fn setting(
    snapshot: &Snapshot,
    wanted: &Wanted,
    setting: Setting,
    posted: Option<&Posted>,
    work: setting::Work,
) -> setting::Facts {
    let given = wanted.setting(setting);
    let digest = given.map(exact_digest).unwrap_or_default();
    let record = match posted {
        None => setting::Record::None,
        // Druid has refused every post, so what it holds is somebody else's.
        Some(it)
            if given.is_none() && snapshot.live_setting(setting).is_some_and(|live| it.found == exact_digest(live)) =>
        {
            setting::Record::Inherited
        }
        Some(it) if it.held.is_empty() && !it.digest.is_empty() && (given.is_none() || it.digest == digest) => {
            setting::Record::Inherited
        }
        Some(it) if given.is_some() && it.digest == digest => setting::Record::Same,
        Some(_) => setting::Record::Changed,
    };
    let agrees = |live| match posted.filter(|_| record == setting::Record::Same) {
        Some(posted) => posted.held == exact_digest(live),
        None => given.is_some_and(|given| contains(live, given)),
    };
    let givers = snapshot.peers.iter().filter(|peer| !peer.is_going).filter_map(|peer| {
        let (_, theirs) = peer.settings.iter().find(|(which, theirs)| *which == setting && theirs.is_for(wanted))?;
        Some((peer.is_older && theirs.digest != digest, &peer.name))
    });
    let (peer, answer, refusal) =
        (givers.max(), snapshot.settings.get(&setting), snapshot.memory.refusal(Some(setting), &digest));
    setting::Facts {
        given: given.is_some().into(),
        record,
        live: match answer {
            Some(Ok(Some(live))) if agrees(live) => setting::Live::Agrees,
            Some(Ok(Some(_))) => setting::Live::Differs,
            Some(Ok(None)) => setting::Live::Unset,
            Some(Err(_)) | None => setting::Live::Unknown,
        },
        work,
        peer: match peer {
            None => setting::Peer::None,
            Some((false, _)) => setting::Peer::Shares,
            Some((true, _)) => setting::Peer::Precedes,
        },
        refused: refusal.is_some().into(),
        accepted: is_accepted(snapshot).into(),
        subject: setting.describe(&wanted.data_source),
        obstacle: answer.and_then(|it| it.as_ref().err()).map(ToString::to_string).unwrap_or_default(),
        refusal: refusal.unwrap_or_default().into(),
        peer_name: peer.map(|(_, name)| name.clone()).unwrap_or_default(),
    }
}
