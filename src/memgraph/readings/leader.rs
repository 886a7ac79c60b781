//! Which coordinator's list of members describes the cluster. Pure.

use crate::{
    memgraph::{
        names,
        snapshot::{InstanceRow, MemberId, Observation},
    },
    rules::memgraph::cluster::{Set, View},
};

/// What one coordinator said of itself.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Answer {
    Silent(String),
    Refused(String),
    /// A follower, or a leader that is not ready to lead.
    Follows,
    /// It leads, and lists these members.
    Leads(Vec<InstanceRow>),
}

impl Answer {
    /// For a coordinator that has listed `rows`. A follower passes on those of its leader.
    pub(crate) fn of(name: &str, rows: Vec<InstanceRow>) -> Self {
        let own = rows.iter().find(|row| row.role == "leader" && row.name == name);
        // Without a ready leader, releases up to 3.12 list local roles with every health unknown.
        if own.is_some_and(|own| own.health == "up" || !is_formed(&rows)) { Self::Leads(rows) } else { Self::Follows }
    }

    pub(crate) fn formed(&self) -> Option<&[InstanceRow]> {
        match self {
            Self::Leads(rows) if is_formed(rows) => Some(rows),
            _ => None,
        }
    }
}

/// A coordinator with empty storage leads a cluster of itself alone, and has no Bolt address yet.
fn is_formed(rows: &[InstanceRow]) -> bool {
    rows.len() > 1 || rows.iter().any(|row| !row.bolt_server.is_empty())
}

struct Leadership<'a> {
    pub view: View,
    pub leader: Option<(MemberId, &'a [InstanceRow])>,
    /// The coordinator whose answer best explains why there is no leader.
    pub culprit: Option<(MemberId, &'a str)>,
}

/// `answers` has one entry for each coordinator that was asked, in ordinal order.
fn find_leader(answers: &[(MemberId, Answer)], declared: u32) -> Leadership<'_> {
    let led = |view, leader| Leadership { view, leader: Some(leader), culprit: None };
    let unled = |view, culprit| Leadership { view, leader: None, culprit };
    let mut formed = answers.iter().filter_map(|(id, answer)| Some((*id, answer.formed()?)));
    match (formed.next(), formed.next()) {
        (Some(leader), None) => return led(View::Established, leader),
        (Some(_), Some((rival, _))) => {
            return unled(View::Disputed, Some((rival, "it leads a second cluster")));
        }
        (None, _) => {}
    }

    let trouble = |refused: bool| {
        answers.iter().find_map(|(id, answer)| match answer {
            Answer::Refused(why) if refused => Some((*id, why.as_str())),
            Answer::Silent(why) if !refused => Some((*id, why.as_str())),
            _ => None,
        })
    };
    let follower = answers.iter().find(|(_, answer)| *answer == Answer::Follows);
    let new: Vec<_> = answers
        .iter()
        .filter_map(|(id, answer)| match answer {
            Answer::Leads(rows) if id.ordinal < declared => Some((*id, rows.as_slice())),
            _ => None,
        })
        .collect();
    match (follower, new.first()) {
        (Some((id, _)), _) => {
            unled(View::Leaderless, trouble(false).or(Some((*id, "it follows no leader that answers"))))
        }
        // One that is silent may belong to a formed cluster, which a second must not rival.
        (None, Some(&first)) if u32::try_from(new.len()) == Ok(declared) => led(View::Fresh, first),
        (None, _) if trouble(true).is_some() => unled(View::Refusing, trouble(true)),
        (None, Some(_)) => unled(View::Leaderless, trouble(false)),
        (None, None) => unled(View::Unreachable, trouble(false)),
    }
}

impl Observation {
    /// Takes the believed leader's rows, and notes who leads apart from it.
    pub(crate) fn take_answers(&mut self, answers: &[(MemberId, Answer)]) {
        let leadership = find_leader(answers, self.coordinators.declared);
        self.view = leadership.view;
        if let Some((id, why)) = leadership.culprit {
            self.view_problem = format!("{}: {why}", names::pod(&self.cluster, id.set, id.ordinal));
        }
        let Some((leader, rows)) = leadership.leader else {
            return;
        };
        for seen in &mut self.members {
            let name = names::instance(seen.id.set, seen.id.ordinal, self.first_id);
            seen.listing = rows.iter().find(|row| row.name == name).cloned();
            let leads = answers.iter().any(|(id, answer)| *id == seen.id && matches!(answer, Answer::Leads(_)));
            seen.leads_apart = leads && seen.id != leader && seen.listing.is_some();
        }
        self.outside_main = rows.iter().any(|row| row.role == "main") && self.listed_as("main").is_none();
        self.leftovers = rows.iter().filter_map(|row| Some((self.leftover(row)?, row.clone()))).collect();
    }

    /// A member that a person has registered has another host, and is left alone.
    fn leftover(&self, row: &InstanceRow) -> Option<MemberId> {
        let (kind, number) = row.name.split_once('_')?;
        let id = match (kind, number.parse::<u32>().ok()?) {
            ("instance", ordinal) => MemberId { set: Set::Data, ordinal },
            (_, id) => MemberId { set: Set::Coordinator, ordinal: id.checked_sub(self.first_id)? },
        };
        if self.name(id) != row.name || self.member(id).is_some() {
            return None;
        }
        let host = format!("{}.{}:", self.pod_name(id), self.group(id.set).domain);
        [&row.management_server, &row.coordinator_server].iter().any(|server| server.starts_with(&host)).then_some(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(bolt_server: &str) -> InstanceRow {
        InstanceRow { bolt_server: bolt_server.into(), ..InstanceRow::default() }
    }

    fn believed(answers: [&Answer; 3]) -> (View, Option<u32>) {
        let answers: Vec<_> =
            (0..).map(|ordinal| MemberId { set: Set::Coordinator, ordinal }).zip(answers.map(Answer::clone)).collect();
        let leadership = find_leader(&answers, 3);
        (leadership.view, leadership.leader.map(|(id, _)| id.ordinal))
    }

    #[test]
    fn a_wiped_coordinator_is_believed_only_when_all_are_new() {
        let (wiped, formed) = (&Answer::Leads(vec![row("")]), &Answer::Leads(vec![row("a"), row("b")]));
        let (silent, follows) = (&Answer::Silent(String::new()), &Answer::Follows);
        assert_eq!(believed([wiped, follows, formed]), (View::Established, Some(2)));
        assert_eq!(believed([wiped, follows, follows]), (View::Leaderless, None));
        assert_eq!(believed([wiped, wiped, silent]), (View::Leaderless, None));
        assert_eq!(believed([wiped, wiped, wiped]), (View::Fresh, Some(0)));
        assert_eq!(believed([formed, follows, formed]), (View::Disputed, None));
    }
}
