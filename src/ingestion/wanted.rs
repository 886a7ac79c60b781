//! What a spec asks of Druid, or what is wrong with it.

use serde_json::{Value, json};

use super::{
    api::{DruidIngestion, Kind, Place, Submission},
    json::{exact_digest, float_digest, may_hold_secret},
};
use crate::{druid::api::given, text::clip};

/// The key of a supervisor's `context` by which Druid shows which payload it runs.
pub(super) const STAMP: &str = "rollbook.io/submission";
/// Begins a status's copy of a payload that is left out. It is not JSON, so the Go operator stops at
/// it, where any other JSON would make it submit the payload again.
pub(super) const WITHHELD: &str = "withheld:";
/// A resource holds its payload in the spec, and often in an annotation, and has to fit into etcd.
const COPY_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Setting {
    Rules,
    Compaction,
}

impl Setting {
    pub(crate) const ALL: [Self; 2] = [Self::Rules, Self::Compaction];

    pub(crate) fn describe(self, data_source: &str) -> String {
        let name = if self == Self::Rules { "retention rules" } else { "compaction" };
        format!("{name} of {}", clip(data_source, 255))
    }
}

pub(crate) struct Wanted {
    pub cluster: String,
    pub kind: Kind,
    pub payload: Value,
    /// Empty only for a task without rules or compaction.
    pub data_source: String,
    pub digest: String,
    pub token: String,
    pub stamp: String,
    pub suspend: bool,
    rules: Option<Value>,
    compaction: Option<Value>,
}

impl Wanted {
    pub(super) fn of(resource: &DruidIngestion) -> Result<Self, String> {
        let (spec, ingestion) = (&resource.spec, &resource.spec.ingestion);
        if !is_name(&spec.druid_cluster) {
            return Err("spec.druidCluster: give the name of a Druid in this namespace".into());
        }
        let kind = kind_of_type(&ingestion.type_).ok_or_else(|| {
            let type_ = clip(&ingestion.type_, 40);
            format!(
                "spec.ingestion.type: {type_:?} is not supported, and nothing is submitted; use native-batch or kafka"
            )
        })?;
        let (field, payload) = payload(resource)?;
        if kind_of_payload(&payload).is_some_and(|other| other != kind) {
            return Err(format!(
                "{field}: its type is not that of a {}, which spec.ingestion.type asks for",
                kind.as_str()
            ));
        }
        if kind == Kind::Supervisor && !(payload["context"].is_object() || payload["context"].is_null()) {
            return Err(format!("{field}: its context has to be an object"));
        }
        let rules = ingestion.rules.clone().filter(|rules| !rules.is_empty()).map(Value::from);
        let data_source = data_source(&payload).unwrap_or_default().to_owned();
        if data_source.is_empty() && (kind == Kind::Supervisor || rules.is_some() || ingestion.compaction.is_some()) {
            return Err(format!("{field}: set its spec.dataSchema.dataSource"));
        }
        let mut compaction = ingestion.compaction.clone();
        if let Some(Value::Object(fields)) = &mut compaction {
            fields.insert("dataSource".into(), json!(data_source));
        }
        let token = spec.force_redeploy_token.clone().unwrap_or_default();
        Ok(Self {
            cluster: spec.druid_cluster.clone(),
            kind,
            data_source,
            digest: float_digest(&payload),
            stamp: exact_digest(&json!([payload, token])),
            token,
            suspend: spec.suspend == Some(true) || kind == Kind::Supervisor && payload["suspended"] == true,
            payload,
            rules,
            compaction,
        })
    }

    pub(super) fn setting(&self, setting: Setting) -> Option<&Value> {
        match setting {
            Setting::Rules => self.rules.as_ref(),
            Setting::Compaction => self.compaction.as_ref(),
        }
    }

    pub(super) fn given_id(&self) -> Option<&str> {
        given_id(&self.payload)
    }

    pub(super) fn place(&self, id: &str) -> Place {
        Place { cluster: self.cluster.clone(), kind: self.kind, id: id.into() }
    }

    pub(super) fn is(&self, submission: &Submission) -> bool {
        let same_payload = match &submission.stamp {
            Some(stamp) => *stamp == self.stamp,
            None => submission.digest == self.digest && submission.token == self.token,
        };
        same_payload && submission.place.cluster == self.cluster && submission.place.kind == self.kind
    }

    pub(super) fn submission(&self, place: Place) -> Submission {
        let (digest, token, stamp) = (self.digest.clone(), self.token.clone(), Some(self.stamp.clone()));
        Submission { place, digest, token, stamp, reached: None }
    }

    /// A task's id makes a second post harmless. A post without `suspended` would resume a supervisor.
    pub(super) fn body(&self, id: &str, suspended: bool) -> Value {
        let mut body = self.payload.clone();
        match self.kind {
            Kind::Task => body["id"] = json!(id),
            Kind::Supervisor => (body["context"][STAMP], body["suspended"]) = (json!(self.stamp), json!(suspended)),
        }
        body
    }

    /// For `status["currentIngestionSpec.json"]`.
    pub(super) fn copy(&self) -> Option<String> {
        Some(self.payload.to_string()).filter(|text| text.len() <= COPY_BYTES && !may_hold_secret(&self.payload))
    }
}

/// The field that gives the payload, and the payload. An error quotes none of it.
fn payload(resource: &DruidIngestion) -> Result<(&'static str, Value), String> {
    let ingestion = &resource.spec.ingestion;
    let (field, payload) = match (&ingestion.native_spec, given(&ingestion.spec)) {
        (Some(payload), _) => ("spec.ingestion.nativeSpec", payload.clone()),
        (None, Some(text)) => {
            let payload = serde_json::from_str(text).map_err(|error| {
                format!("spec.ingestion.spec: it is not JSON; see its line {}, column {}", error.line(), error.column())
            })?;
            ("spec.ingestion.spec", payload)
        }
        (None, None) => return Err("spec.ingestion: give the payload in nativeSpec, or as JSON text in spec".into()),
    };
    match payload["type"].is_string() {
        true => Ok((field, payload)),
        false => Err(format!("{field}: give an object with a type, such as index_parallel or kafka")),
    }
}

/// The name becomes part of a URL and of a selector.
pub(super) fn is_name(name: &str) -> bool {
    name.len() <= 63 && crate::text::is_plain_name(name)
}

pub(super) fn kind_of_type(type_: &str) -> Option<Kind> {
    match type_ {
        "native-batch" => Some(Kind::Task),
        "kafka" => Some(Kind::Supervisor),
        _ => None,
    }
}

pub(super) fn kind_of_payload(payload: &Value) -> Option<Kind> {
    match payload["type"].as_str()? {
        "kafka" | "kinesis" => Some(Kind::Supervisor),
        type_ => type_.starts_with("index").then_some(Kind::Task),
    }
}

pub(super) fn given_id(payload: &Value) -> Option<&str> {
    payload["id"].as_str().filter(|id| !id.is_empty())
}

/// Older supervisors have their schema at the top, and so has a `compact` task its datasource.
pub(super) fn data_source(payload: &Value) -> Option<&str> {
    let places = ["/spec/dataSchema/dataSource", "/dataSchema/dataSource", "/dataSource"];
    places.into_iter().find_map(|place| payload.pointer(place)?.as_str())
}
