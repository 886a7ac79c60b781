//! Everything that one pass saw, as plain data.

use std::{collections::BTreeMap, sync::Arc};

use kube::ResourceExt;
use serde_json::{Value, json};

use super::{
    api::{DruidIngestion, Kind, Origin, Place, Record, Submission},
    json::exact_digest,
    memory::Memory,
    wanted::Wanted,
};
pub(crate) use super::{peers::Peer, wanted::Setting};
use crate::text::clip;

/// Why Druid has not said.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Obstacle {
    #[error("There is no Druid {0} in this namespace")]
    NoCluster(String),
    #[error("{0}")]
    LoginRefused(String),
    #[error("{0}")]
    Unavailable(String),
}

/// `None` if Druid says that it has no such thing.
pub(crate) type Answer<T> = Result<Option<T>, Obstacle>;

/// A task or a supervisor, as Druid shows it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Work {
    pub state: State,
    /// Druid's own word for the state.
    pub detail: String,
    pub stamp: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum State {
    /// A task that has not ended, or a supervisor that has not reached its stream.
    Starting,
    /// A supervisor that has reached its stream, and has no task that has started.
    Taskless,
    Reading,
    Suspended,
    Succeeded,
    Failed,
}

pub(crate) struct Snapshot {
    pub resource: Arc<DruidIngestion>,
    pub(super) wanted: Result<Wanted, String>,
    pub record: Record,
    /// Unix seconds.
    pub now: i64,
    /// This Druid names a supervisor after its datasource, whatever `id` the payload has.
    pub ignores_id: bool,
    /// For each of [`Self::places`].
    pub work: BTreeMap<Place, Answer<Work>>,
    /// For each of [`Self::settings_to_read`].
    pub settings: BTreeMap<Setting, Answer<Value>>,
    /// Druid has said that it has no task of the datasource.
    pub has_no_tasks: bool,
    pub peers: Vec<Peer>,
    pub memory: Memory,
}

impl Snapshot {
    /// What Druid holds, if it has answered and holds anything.
    pub(super) fn live_setting(&self, setting: Setting) -> Option<&Value> {
        self.settings.get(&setting)?.as_ref().ok()?.as_ref()
    }

    /// Everything that needs no request.
    pub(crate) fn new(resource: Arc<DruidIngestion>, watched_since: i64, now: i64) -> Self {
        let wanted = Wanted::of(&resource);
        let mut record = Record::of(&resource, wanted.as_ref().ok(), watched_since);
        // As on a deletion, the former datasource keeps its settings.
        for (setting, wanted) in Setting::ALL.into_iter().filter_map(|it| Some((it, wanted.as_ref().ok()?))) {
            record.setting_mut(setting).take_if(|posted| !posted.is_for(wanted));
        }
        Self {
            resource,
            wanted,
            record,
            now,
            ignores_id: false,
            work: BTreeMap::new(),
            settings: BTreeMap::new(),
            has_no_tasks: false,
            peers: Vec::new(),
            memory: Memory::default(),
        }
    }

    pub(super) fn wanted(&self) -> Option<&Wanted> {
        self.wanted.as_ref().ok()
    }

    /// The recorded submission, if it is what the spec asks for.
    pub(super) fn current(&self) -> Option<&Submission> {
        self.record.submitted.as_ref().filter(|it| self.wanted().is_some_and(|wanted| wanted.is(it)))
    }

    /// The task or supervisor that the spec leads to.
    pub(crate) fn place(&self) -> Option<Place> {
        let wanted = self.wanted()?;
        let attempt = self.record.attempt.as_ref().filter(|it| wanted.is(it));
        if let Some(known) = self.current().or(attempt) {
            return Some(known.place.clone());
        }
        Some(match (wanted.kind, wanted.given_id()) {
            (Kind::Supervisor, id) => wanted.place(id.filter(|_| !self.ignores_id).unwrap_or(&wanted.data_source)),
            (Kind::Task, Some(id)) => wanted.place(id),
            (Kind::Task, None) => {
                // With the former id in it, going back to an earlier payload is a new task too.
                let former = self.record.submitted.as_ref().map(|it| &it.place.id);
                let unique = exact_digest(&json!([self.resource.metadata.uid, wanted.stamp, former]));
                wanted.place(&format!("{}_{unique}", clip(&self.resource.name_any(), 100)))
            }
        })
    }

    /// Whether [`Self::ignores_id`] matters.
    pub(super) fn needs_release(&self) -> bool {
        let named = |it: &Wanted| it.kind == Kind::Supervisor && it.given_id().is_some_and(|id| id != it.data_source);
        self.current().is_none() && self.wanted().is_some_and(named)
    }

    /// Whether [`Self::has_no_tasks`] matters.
    pub(super) fn needs_tasks(&self) -> bool {
        let named = |it: &Wanted| it.kind == Kind::Task && !it.data_source.is_empty();
        self.record.origin == Origin::Unseen && self.record.submitted.is_none() && self.wanted().is_some_and(named)
    }

    /// What Druid has to be asked about. A task that has ended is not.
    pub(crate) fn places(&self) -> Vec<Place> {
        let mut places: Vec<_> = self.record.submissions().map(|it| it.place.clone()).chain(self.place()).collect();
        let ended = self.current().filter(|it| it.has_ended());
        places.retain(|place| ended.is_none_or(|ended| ended.place != *place));
        places.sort();
        places.dedup();
        places
    }

    pub(crate) fn settings_to_read(&self) -> Vec<Setting> {
        let matters = |it: &Setting| {
            self.wanted().is_some_and(|wanted| wanted.setting(*it).is_some() || self.record.setting(*it).is_some())
        };
        Setting::ALL.into_iter().filter(matters).filter(|_| self.current().is_some()).collect()
    }

    /// What was not asked for is not known.
    pub(super) fn at(&self, place: &Place) -> Result<Option<&Work>, Obstacle> {
        match self.work.get(place) {
            Some(answer) => answer.as_ref().map(Option::as_ref).map_err(Clone::clone),
            None => Err(Obstacle::Unavailable("it was not asked".into())),
        }
    }

    pub(super) fn obstacles(&self) -> impl Iterator<Item = &Obstacle> {
        let of_work = self.work.values().filter_map(|answer| answer.as_ref().err());
        of_work.chain(self.settings.values().filter_map(|answer| answer.as_ref().err()))
    }

    /// Whether Druid shows the attempt.
    pub(super) fn has_landed(&self) -> bool {
        self.record.attempt.as_ref().is_some_and(|attempt| match self.at(&attempt.place) {
            Ok(Some(work)) => attempt.place.kind == Kind::Task || work.stamp == attempt.stamp,
            _ => false,
        })
    }
}

impl Submission {
    pub(super) fn has_ended(&self) -> bool {
        self.place.kind == Kind::Task && self.reached.is_some()
    }
}

impl Work {
    pub(super) fn is_active(&self, kind: Kind) -> bool {
        kind == Kind::Supervisor || self.state == State::Starting
    }
}
