//! The kinds of resource, under each name that kubectl knows them by.

use std::{fmt, sync::LazyLock};

use futures::future::BoxFuture;
use kube::{
    Client, CustomResourceExt,
    core::{ApiResource, ObjectMeta},
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::exit::Problem;
use crate::{
    druid, ingestion, memgraph,
    objects::Children,
    pass::{
        forecast::{Files, Forecast, Preview, Situation, Surroundings},
        rehearsal::{Inheritance, Objects, Rehearsal},
    },
    runtime::{self, Database},
    schema::Schema,
};

static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    vec![
        Kind::of::<druid::Driver>(),
        Kind::of::<memgraph::Driver>(),
        Kind::of::<memgraph::RenamedDriver>(),
        Kind::of::<ingestion::Driver>(),
    ]
});

type Read<T> = for<'a> fn((&'a Client, &'a str, &'a str)) -> BoxFuture<'a, runtime::Result<T>>;

/// One database, for code that handles resources as JSON. An `Err` names the field at fault.
pub(super) struct Kind {
    pub api: ApiResource,
    short_names: &'static [&'static str],
    pub columns: &'static [&'static str],
    /// Ends in `=`. With a resource's name added, it selects that resource's objects.
    pub selector: String,
    pub children: Vec<crate::objects::Kind>,
    pub ignores: fn(&ObjectMeta) -> bool,
    pub schema: LazyLock<Schema>,
    pub surroundings: Read<Surroundings>,
    pub has_pods: bool,
    pub pods: Read<Children>,
    pub whole: Read<(Children, Objects)>,
    pub render: fn(&Value) -> Result<Vec<Value>, String>,
    pub config_maps: fn(&Value) -> Vec<(String, String)>,
    pub inputs: fn(&Value, Files) -> Option<String>,
    pub respell: fn(&mut Value),
    pub forecast: fn(Situation<Value>) -> Result<Forecast, String>,
    pub rehearse: fn(Inheritance<Value>) -> Option<Rehearsal>,
}

impl Kind {
    fn of<D: Database<Resource: Preview>>() -> Self {
        Self {
            api: D::Resource::api_resource(),
            short_names: D::Resource::shortnames(),
            columns: D::Resource::COLUMNS,
            selector: format!("{},{}=", D::SELECTOR, D::CLUSTER_LABEL),
            children: [D::CONFIRMED, D::CACHED].concat(),
            ignores: D::ignores,
            schema: LazyLock::new(Schema::of::<D::Resource>),
            surroundings: runtime::surroundings::<D>,
            has_pods: !D::CONFIRMED.is_empty(),
            pods: runtime::pods::<D>,
            whole: runtime::whole::<D>,
            rehearse: |Inheritance { resource, children, objects, files, now }| match decode(&resource) {
                Ok(resource) => D::Resource::rehearse(Inheritance { resource, children, objects, files, now }),
                Err(why) => Some(Rehearsal { invalid: Some(why), ..Rehearsal::default() }),
            },
            render: |resource| D::Resource::render(&decode(resource)?),
            config_maps: |resource| decode(resource).map(|it| D::Resource::config_maps(&it)).unwrap_or_default(),
            inputs: |resource, files| D::Resource::inputs(decode(resource).ok()?, files),
            respell: D::Resource::respell,
            forecast: |situation| {
                Ok(D::Resource::forecast(Situation {
                    wanted: decode(&situation.wanted)?,
                    live: situation.live.and_then(|live| decode(&live).ok()),
                    surroundings: situation.surroundings,
                    files: situation.files,
                    now: situation.now,
                }))
            },
        }
    }

    pub(super) fn all() -> &'static [Self] {
        &KINDS[..]
    }

    pub(super) fn family(&self) -> Family {
        match (self.api.group.as_str(), self.api.kind.as_str()) {
            ("memgraph.com", _) => Family::Memgraph,
            (_, "DruidIngestion") => Family::Ingestion,
            _ => Family::Druid,
        }
    }

    /// The kind of a document, whatever version it names.
    pub(super) fn of_document(document: &Value) -> Option<&'static Self> {
        let group = document["apiVersion"].as_str()?.split('/').next()?;
        KINDS.iter().find(|kind| document["kind"] == kind.api.kind && group == kind.api.group)
    }

    /// Whether a document has the kind or the group of one of ours, so that it may be a slip.
    pub(super) fn resembles(document: &Value) -> bool {
        let text = |field: &str| document[field].as_str().unwrap_or_default();
        KINDS.iter().any(|kind| {
            text("kind").eq_ignore_ascii_case(&kind.api.kind) || text("apiVersion").starts_with(&kind.api.group)
        })
    }

    fn answers_to(&self, word: &str) -> bool {
        let (api, word) = (&self.api, word.to_lowercase());
        let (name, group) = word.split_once('.').unwrap_or((&word, &api.group));
        let group = group.strip_prefix(&format!("{}.", api.version)).unwrap_or(group);
        let known = name == api.plural || name.eq_ignore_ascii_case(&api.kind) || self.short_names.contains(&name);
        known && group == api.group
    }
}

/// The kinds that a verb treats alike.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Family {
    Druid,
    Ingestion,
    Memgraph,
}

fn decode<R: DeserializeOwned>(resource: &Value) -> Result<R, String> {
    serde_path_to_error::deserialize(resource)
        .map_err(|error| format!("{}: {}", error.path(), crate::text::without_secret_names(&error.inner().to_string())))
}

/// A resource, without its namespace.
#[derive(Clone)]
pub(super) struct Name {
    pub kind: &'static Kind,
    pub name: String,
}

impl Name {
    /// Reads `KIND/NAME` or `KIND NAME`.
    pub(super) fn parse(words: &[String]) -> Result<Self, Problem> {
        let words = words.join("/");
        let Some((word, name)) = words.split_once('/') else {
            return Err(Problem::usage(format!(
                "{words:?} is not KIND/NAME, such as druid/analytics or memgraphcluster/graph"
            )));
        };
        let kind = KINDS.iter().find(|kind| kind.answers_to(word)).ok_or_else(|| {
            Problem::usage(format!(
                "{word:?} is not a kind that rollbook manages; use druid, druidingestion, memgraphcluster or memgraphdbcluster"
            ))
        })?;
        check_name("the name", name).map_err(Problem::usage)?;
        Ok(Self { kind, name: name.into() })
    }
}

/// Names become part of URLs and selectors.
pub(super) fn check_name(what: &str, name: &str) -> Result<(), String> {
    if crate::text::is_plain_name(name) {
        return Ok(());
    }
    Err(format!("{what} is {name:?}; it must be lower-case letters, digits, '-' and '.'"))
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.kind.api == other.kind.api && self.name == other.name
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind.api.kind.to_lowercase(), self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Option<String> {
        let words: Vec<_> = text.split(' ').map(String::from).collect();
        Name::parse(&words).ok().map(|name| name.to_string())
    }

    #[test]
    fn each_of_kubectls_spellings_names_the_resource() {
        for text in [
            "mgc/g",
            "MemgraphCluster g",
            "memgraphclusters.memgraph.com/g",
            "memgraphclusters.v1alpha1.memgraph.com/g",
        ] {
            assert_eq!(parsed(text).as_deref(), Some("memgraphcluster/g"), "{text}");
        }
        for text in ["mgdbc/g", "MemgraphDBCluster g", "memgraphdbclusters.memgraph.com/g"] {
            assert_eq!(parsed(text).as_deref(), Some("memgraphdbcluster/g"), "{text}");
        }
        for text in ["druids/d", "druid.druid.apache.org/d"] {
            assert_eq!(parsed(text).as_deref(), Some("druid/d"), "{text}");
        }
    }

    #[test]
    fn other_kinds_and_names_that_would_change_a_url_are_refused() {
        for text in ["g", "pod/g", "druid.example.com/d", "druid/", "druid/..", "druid/d/status", "druid/d?watch=1"] {
            assert_eq!(parsed(text), None, "{text}");
        }
    }
}
