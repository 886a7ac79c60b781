//! The facts behind the pods' labels. An eviction has no gates of its own: the roll's tables are asked.

use crate::{
    memgraph::snapshot::{Instance, MemberId, Observation},
    rules::{
        Verdict, journal,
        memgraph::{
            cluster::{Age, Health, Lag, Login, Member, Revision, Role, Set},
            eviction::{self, Gates, Labels, Marked, Volumes},
            roll::{self, Approval, Downgrade, Fencing, Paused, Setback, Templates},
            service, switchover,
        },
    },
};

/// Asks the roll whether a pod could restart if it alone were outdated, and every other had just been restarted.
pub(in crate::memgraph) struct Gatekeeper {
    facts: roll::Facts,
    members: Vec<Member<MemberId>>,
    /// Left out where a pod of the other set is asked about.
    stranded: Option<MemberId>,
    /// What an outdated MAIN waits for, if an eviction would replace it by a failover. That could not be undone.
    main_awaits: Option<(MemberId, Paused, Approval)>,
}

impl Gatekeeper {
    pub(in crate::memgraph) fn new(seen: &Observation, facts: &roll::Facts, members: &[Member<Instance>]) -> Self {
        let updated = |member: &Member<Instance>| Member {
            target: member.target.id,
            name: member.name.clone(),
            ordinal: member.ordinal,
            note: member.note.clone(),
            set: member.set,
            wanted: member.wanted,
            pod: member.pod,
            revision: Revision::Current,
            age: Age::Newer,
            registration: member.registration,
            role: member.role,
            health: member.health,
            lag: member.lag,
            node: member.node,
            ruled_out: member.ruled_out,
        };
        let outdated_main =
            seen.listed_as("main").filter(|main| !seen.holds_main() && seen.is_current(main) == Some(false));
        let main_awaits = outdated_main.map(|main| (main.id, seen.desired.paused.into(), facts.approval));
        // What holds back a new template does not hold back an eviction.
        let facts = roll::Facts {
            templates: Templates::Settled,
            fencing: Fencing::No,
            // Unless the StatefulSet already has the older image.
            downgrade: match facts.downgrade {
                Downgrade::Held if seen.data.revision.is_some() => Downgrade::Held,
                _ => Downgrade::None,
            },
            setback: Setback::None,
            ..facts.clone()
        };
        Self { facts, members: members.iter().map(updated).collect(), stranded: seen.stranded(), main_awaits }
    }

    /// Why the first of these could not restart.
    pub(in crate::memgraph) fn first_closed(&mut self, pods: impl IntoIterator<Item = MemberId>) -> Option<Verdict> {
        pods.into_iter().find_map(|id| {
            for member in &mut self.members {
                member.revision = if member.target == id { Revision::Outdated } else { Revision::Current };
            }
            (self.facts.paused, self.facts.approval) = match self.main_awaits {
                Some((main, paused, approval)) if main == id => (paused, approval),
                _ => (Paused::No, Approval::NotRequired),
            };
            let decision = journal::suppose(|| match self.stranded.filter(|stranded| stranded.set != id.set) {
                None => roll::decide(&self.facts, &self.members),
                Some(stranded) => {
                    let others = self.members.iter().filter(|member| member.target != stranded);
                    roll::decide(&self.facts, &others.cloned().collect::<Vec<_>>())
                }
            });
            (!matches!(decision.outcome, roll::Outcome::Restart(_))).then_some(decision.verdict)
        })
    }

    fn believe_lag(&mut self) {
        self.members.iter_mut().filter(|it| it.lag == Lag::Unconfirmed).for_each(|it| it.lag = Lag::CaughtUp);
    }

    fn believe_health(&mut self) {
        self.members.iter_mut().filter(|it| it.health == Health::Unconfirmed).for_each(|it| it.health = Health::Up);
    }
}

pub(in crate::memgraph) fn eviction(seen: &Observation, mut gatekeeper: Gatekeeper, busy: bool) -> eviction::Facts {
    let marked = match seen.evictable().filter(|one| one.is_fit()).count() {
        fit if fit < seen.members.iter().filter(|one| one.is_fit()).count() => Marked::Wrong,
        0 => Marked::None,
        fit if fit < seen.evictable().count() => Marked::Some,
        _ => Marked::All,
    };
    // A pod that is down has no gate of its own, and is named by that of any other.
    let pods = || {
        seen.evictable()
            .filter(|one| one.serves())
            .chain(seen.evictable().filter(|one| !one.serves()))
            .map(|one| one.id)
    };
    // Without the right there are no marks, so no gate is asked.
    let (mut gates, mut closed) = (Gates::Open, gatekeeper.first_closed(pods().filter(|_| seen.rights.label_pods)));
    if closed.is_some() {
        gatekeeper.believe_lag();
        gates = Gates::LagUnconfirmed;
        if gatekeeper.first_closed(pods()).is_some() {
            gatekeeper.believe_health();
            let despite_reports = gatekeeper.first_closed(pods());
            gates = if despite_reports.is_some() { Gates::Closed } else { Gates::Unconfirmed };
            closed = despite_reports.or(closed);
        }
    }
    eviction::Facts {
        labels: if seen.rights.label_pods { Labels::Allowed } else { Labels::Forbidden },
        busy: busy.into(),
        locked_out: (seen.login == Login::Refused).into(),
        volumes: match seen.members.iter().all(|one| !one.listed_as("replica") || seen.has_kept_volume(one)) {
            true => Volumes::Kept,
            false => Volumes::PerhapsNew,
        },
        gates,
        marked,
        gate: closed.map(|verdict| verdict.message).unwrap_or_default(),
    }
}

pub(in crate::memgraph) fn data_pods(
    seen: &Observation,
    members: &[Member<Instance>],
    switchover: &switchover::Outcome<Instance>,
) -> Vec<service::Member<MemberId>> {
    // The labels change in the same passes as the role, which halves the outage for the Service's clients.
    let demotes = matches!(switchover, switchover::Outcome::Demote(_));
    let promoted = seen.switchover.as_ref().filter(|_| matches!(switchover, switchover::Outcome::Promote(_)));
    let pod = |member: &Member<Instance>| {
        let label = member.target.pod.as_ref()?.marks.role.as_deref().and_then(service::Label::parse);
        Some(service::Member {
            target: member.target.id,
            name: member.name.clone(),
            ordinal: member.ordinal,
            note: String::new(),
            role: match member.role {
                Role::Main if demotes => service::Role::Replica,
                Role::Main => service::Role::Main,
                _ if promoted.is_some_and(|record| record.to.instance == member.target.id.instance()) => {
                    service::Role::Main
                }
                role if role == Role::Replica || seen.has_main() => service::Role::Replica,
                _ => service::Role::Unknown,
            },
            label: label.unwrap_or(service::Label::None),
        })
    };
    members.iter().filter(|member| seen.rights.label_pods && member.set == Set::Data).filter_map(pod).collect()
}
