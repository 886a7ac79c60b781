//! The files that `-f` names, read as kubectl reads them.

mod merge;
pub(super) mod owners;
pub(super) mod text;

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use super::{
    exit::Problem,
    kinds::{Kind, Name, check_name},
    output,
};
use crate::{pass::forecast::Files, schema};

const MOST_BYTES: u64 = 64 << 20;

/// What the files hold for rollbook. A later document replaces an earlier one of the same name.
#[derive(Default)]
pub(super) struct Manifests {
    pub resources: Vec<Resource>,
    config_maps: Vec<Value>,
}

pub(super) struct Resource {
    pub name: Name,
    pub document: Value,
    /// The file, for messages.
    pub source: String,
}

impl Manifests {
    /// `flag` is the namespace that the command line names.
    pub(super) fn read(paths: &[PathBuf], flag: Option<&str>) -> Result<Self, Problem> {
        let mut manifests = Self::default();
        for path in paths {
            let problem = |path: &Path, why| Problem::usage(format!("{}: {why}", source(path)));
            for file in files(path).map_err(|error| problem(path, error.to_string()))? {
                manifests.add_file(&file, flag).map_err(|why| problem(&file, why))?;
            }
        }
        if manifests.resources.is_empty() {
            let sources: Vec<_> = paths.iter().map(|path| source(path)).collect();
            return Err(Problem::usage(format!(
                "{}: there is no Druid (druid.apache.org) or MemgraphCluster (memgraph.com) in it",
                sources.join(", ")
            )));
        }
        Ok(manifests)
    }

    fn add_file(&mut self, path: &Path, flag: Option<&str>) -> Result<(), String> {
        let bytes = bytes(path).map_err(|error| error.to_string())?;
        for (document, number) in text::documents(&bytes)?.into_iter().zip(1..) {
            if ["apiVersion", "kind"].iter().any(|field| !document[field].is_string()) {
                return Err(format!("object {number} is not a Kubernetes object; it needs apiVersion and kind"));
            }
            if let Some(kind) = Kind::of_document(&document) {
                self.resources.push(Resource::new(kind, document, source(path), flag)?);
            } else if document["apiVersion"] == "v1"
                && document["kind"] == "ConfigMap"
                && document["metadata"].is_object()
            {
                self.config_maps.push(document);
            } else if Kind::resembles(&document) {
                let (kind, version) = (&document["kind"], &document["apiVersion"]);
                output::warn(&format!(
                    "{}: skipping the kind {kind} of {version}, which rollbook does not manage",
                    source(path)
                ));
            }
        }
        Ok(())
    }

    /// Puts whatever names no namespace into this one.
    pub(super) fn place(&mut self, namespace: &str) {
        let resources = self.resources.iter_mut().map(|resource| &mut resource.document);
        for document in resources.chain(&mut self.config_maps) {
            if namespace_of(document).is_empty() {
                document["metadata"]["namespace"] = json!(namespace);
            }
        }
        for resource in std::mem::take(&mut self.resources) {
            self.resources
                .retain(|earlier| earlier.name != resource.name || earlier.namespace() != resource.namespace());
            self.resources.push(resource);
        }
    }

    /// Keeps only the resource that the command line names, if it names one.
    pub(super) fn select(&mut self, words: &[String]) -> Result<(), Problem> {
        if !words.is_empty() {
            let name = Name::parse(words)?;
            self.resources.retain(|resource| resource.name == name);
            if self.resources.is_empty() {
                return Err(Problem::usage(format!("{name} is not in the files")));
            }
        }
        Ok(())
    }

    /// A ConfigMap's files as applying these manifests would leave them; `None` if it would not exist.
    pub(super) fn files_after(&self, namespace: &str, name: &str, live: Option<&Value>) -> Option<Files> {
        let named = |map: &&Value| namespace_of(map) == namespace && map["metadata"]["name"] == name;
        match self.config_maps.iter().rfind(named) {
            Some(map) => Some(files_of(&merge::applied(map, live))),
            None => live.map(files_of),
        }
    }
}

pub(super) fn files_of(map: &Value) -> Files {
    let entries = map["data"].as_object().into_iter().flatten();
    entries.filter_map(|(name, text)| Some((name.clone(), text.as_str()?.into()))).collect()
}

impl Resource {
    fn new(kind: &'static Kind, mut document: Value, source: String, flag: Option<&str>) -> Result<Self, String> {
        let name = document["metadata"]["name"].as_str();
        let name = name.ok_or_else(|| format!("a {} needs a metadata.name, as a string", kind.api.kind))?;
        check_name("metadata.name", name)?;
        let name = Name { kind, name: name.into() };
        check(kind, &document, flag).map_err(|why| format!("{name}: {why}"))?;
        // The API server ignores a status that comes with an apply.
        document["status"] = Value::Null;
        Ok(Self { name, document, source })
    }

    pub(super) fn namespace(&self) -> &str {
        namespace_of(&self.document)
    }

    /// The resource as applying this document would leave it, with the CRD's defaults.
    pub(super) fn applied(&self, live: Option<&Value>) -> Value {
        let mut applied = merge::applied(&self.document, live);
        schema::fill(&mut applied["spec"], &self.name.kind.schema.spec);
        applied
    }

    /// The fields of the live spec that applying this document would change.
    pub(super) fn changes(&self, live: &Value) -> Vec<String> {
        let mut before = live["spec"].clone();
        schema::fill(&mut before, &self.name.kind.schema.spec);
        let mut after = self.applied(Some(live))["spec"].take();
        [&mut before, &mut after].into_iter().for_each(self.name.kind.respell);
        merge::differences(&before, &after, "spec")
    }

    pub(super) fn problem(&self, why: &str) -> Problem {
        Problem::usage(format!("{}: {}: {why}", self.source, self.name))
    }
}

fn check(kind: &Kind, document: &Value, flag: Option<&str>) -> Result<(), String> {
    if document["apiVersion"] != kind.api.api_version {
        return Err(format!("apiVersion must be {}", kind.api.api_version));
    }
    let known = ["apiVersion", "kind", "metadata", "spec", "status"];
    let mut fields = document.as_object().into_iter().flatten();
    if let Some((field, _)) = fields.find(|(field, _)| !known.contains(&field.as_str())) {
        return Err(format!("{field}: unknown field; does it belong under spec?"));
    }
    if !document["spec"].is_object() {
        return Err("spec: it is missing, or not a map".into());
    }
    match (&document["metadata"]["namespace"], namespace_of(document)) {
        (Value::Null | Value::String(_), "") => {}
        (Value::String(_), own) if flag.is_none_or(|flag| flag == own) => check_name("metadata.namespace", own)?,
        (Value::String(_), own) => {
            return Err(format!("metadata.namespace is {own}, but --namespace names another; drop one of them"));
        }
        (other, _) => {
            return Err(format!("metadata.namespace: {other} must be a string; put it in quotes"));
        }
    }
    schema::check_depth(&document["spec"])?;
    schema::check(&document["spec"], &kind.schema.spec, "spec", |_, _| None)
}

fn namespace_of(document: &Value) -> &str {
    document["metadata"]["namespace"].as_str().unwrap_or_default()
}

fn source(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

/// A folder stands for the manifests directly in it.
fn files(path: &Path) -> std::io::Result<Vec<PathBuf>> {
    if path == "-" || !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries = std::fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut files = entries.collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|file| {
        !file.is_dir() && file.extension().is_some_and(|it| it == "yaml" || it == "yml" || it == "json")
    });
    files.sort();
    Ok(files)
}

fn bytes(path: &Path) -> std::io::Result<Vec<u8>> {
    let reader: Box<dyn Read> =
        if path == "-" { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
    let mut bytes = Vec::new();
    if reader.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
        return Err(std::io::Error::other(format!("it is larger than {} MiB", MOST_BYTES >> 20)));
    }
    Ok(bytes)
}
