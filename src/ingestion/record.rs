//! The record of a resource, as far as its status tells. The Go operator may have written to it last.

use serde_json::Value;

use super::{
    FINALIZER,
    api::{DruidIngestion, Kind, Origin, Place, Posted, Record, Submission, Suspension},
    json::{exact_digest, float_digest},
    wanted::{self, Setting, WITHHELD, Wanted},
};
use crate::objects::has_finalizer;

impl Record {
    /// `watched_since` is when the operator began to serve this kind, in Unix seconds.
    pub(super) fn of(resource: &DruidIngestion, wanted: Option<&Wanted>, watched_since: i64) -> Self {
        let (meta, status) = (&resource.metadata, resource.status.as_ref());
        let stored = status.and_then(|status| status.record.as_ref());
        let mut record = stored.cloned().unwrap_or_default();
        // A restored status has lost its uid, and says nothing of what happened after the backup.
        if stored.is_none() || status.is_some_and(|status| status.shared.observed_uid.is_none()) {
            record.origin = match meta.creation_timestamp.as_ref() {
                _ if has_finalizer(meta, FINALIZER) => Origin::Handled,
                Some(created) if created.0.as_second() >= watched_since => Origin::New,
                _ => Origin::Unseen,
            };
        }
        let Some(status) = status.filter(|status| !(status.task_id.is_empty() && status.payload.is_empty())) else {
            return record;
        };
        let is_mirrored = |it: &Submission| {
            it.place.id == status.task_id && digest_of_copy(&status.payload).is_some_and(|digest| digest == it.digest)
        };
        if !record.submitted.as_ref().is_some_and(is_mirrored) {
            record.inherit(left_by_go(resource, &status.task_id, &status.payload, wanted), wanted);
            record.attempt = None;
        }
        record
    }

    /// Takes over another operator's submission. What the spec says beside the payload may never have reached Druid.
    pub(super) fn inherit(&mut self, submission: Submission, wanted: Option<&Wanted>) {
        self.submitted = Some(Submission { stamp: None, ..submission });
        self.suspension = wanted.is_none_or(|wanted| wanted.suspend).then_some(Suspension::Inherited);
        self.compaction = None;
        self.rules = wanted.and_then(|wanted| {
            Some(Posted { digest: exact_digest(wanted.setting(Setting::Rules)?), ..Posted::on_its_way(wanted) })
        });
    }

    pub(super) fn setting(&self, setting: Setting) -> Option<&Posted> {
        match setting {
            Setting::Rules => self.rules.as_ref(),
            Setting::Compaction => self.compaction.as_ref(),
        }
    }

    pub(super) fn setting_mut(&mut self, setting: Setting) -> &mut Option<Posted> {
        match setting {
            Setting::Rules => &mut self.rules,
            Setting::Compaction => &mut self.compaction,
        }
    }

    pub(super) fn submissions(&self) -> impl Iterator<Item = &Submission> {
        self.submitted.iter().chain(&self.attempt)
    }
}

impl Posted {
    pub(super) fn on_its_way(wanted: &Wanted) -> Self {
        Self { cluster: wanted.cluster.clone(), data_source: wanted.data_source.clone(), ..Self::default() }
    }

    pub(super) fn is_for(&self, wanted: &Wanted) -> bool {
        self.cluster == wanted.cluster && self.data_source == wanted.data_source
    }
}

pub(super) fn digest_of_copy(copy: &str) -> Option<String> {
    match copy.strip_prefix(WITHHELD) {
        Some(digest) => Some(digest.into()),
        None => serde_json::from_str(copy).ok().map(|payload| float_digest(&payload)),
    }
}

fn left_by_go(resource: &DruidIngestion, task_id: &str, copy: &str, wanted: Option<&Wanted>) -> Submission {
    let spec = &resource.spec;
    // Without a usable copy, nothing shows that the payload has changed.
    let digest = digest_of_copy(copy).or(wanted.map(|wanted| wanted.digest.clone())).unwrap_or_default();
    let current = wanted.filter(|wanted| wanted.digest == digest).map(|wanted| wanted.payload.clone());
    let payload: Value = serde_json::from_str(copy).ok().or(current).unwrap_or_default();
    let kind = wanted::kind_of_payload(&payload).or(wanted::kind_of_type(&spec.ingestion.type_)).unwrap_or(Kind::Task);
    // The Go operator could put an earlier id back beside a new payload.
    let id = match (kind, wanted::data_source(&payload)) {
        (Kind::Supervisor, Some(data_source)) if wanted::given_id(&payload) != Some(task_id) => data_source,
        _ => task_id,
    };
    let place = Place { cluster: spec.druid_cluster.clone(), kind, id: id.into() };
    Submission {
        place,
        digest,
        token: spec.force_redeploy_token.clone().unwrap_or_default(),
        stamp: None,
        reached: None,
    }
}
