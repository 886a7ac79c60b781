//! `rollbook report`: one archive for a bug report.

mod gather;
mod scrub;
mod shown;

use std::{
    collections::BTreeMap,
    fs::{File, OpenOptions},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    process::ExitCode,
};

use flate2::{Compression, write::GzEncoder};
use jiff::Timestamp;
use serde_json::{Value, json};

use self::{gather::Gathered, shown::Sieve};
use super::{
    cluster,
    exit::{Exit, Problem},
    subject::{Answer, Target},
};
use crate::rules;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The archive, which must not exist yet [default: rollbook-report-NAME-TIME.tar.gz]
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Add the end of each container's log. Logs are free text, so read them before you send them
    #[arg(long)]
    logs: bool,
    /// Where the operator runs, for its image and its log
    #[arg(long, value_name = "NAMESPACE", default_value = "rollbook", value_parser = cluster::namespace)]
    operator_namespace: String,
    #[command(flatten)]
    target: Target,
}

pub(super) async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let subject = args.target.connect().await?;
    let (live, now) = (subject.read().await?, Timestamp::now());
    let gathered = gather::gather(&subject, &live, &args.operator_namespace, args.logs).await;
    let (files, unread) = files(&live.json, gathered, now)?;

    let stem = format!("rollbook-report-{}-{}", subject.name.name, now.strftime("%Y%m%dT%H%M%S%.3fZ"));
    let path = args.file.unwrap_or_else(|| format!("{stem}.tar.gz").into());
    write(&path, &stem, &files, now).map_err(|error| {
        let advice = if error.kind() == ErrorKind::AlreadyExists { "; name another --file" } else { "" };
        Problem::usage(format!("cannot write {}: {error}{advice}", path.display()))
    })?;

    let mut answer = Answer::new(Exit::Succeeded, format!("Wrote {}, with {} files.", path.display(), files.len()));
    answer.warnings.extend(live.neglect(&subject.name));
    answer.next.extend(unread.iter().map(|why| format!("Left out: {why}")));
    let answer = answer.then(match args.logs {
        true => "The logs are free text, and can hold passwords or data that rollbook does not know. Read them before you send it.",
        false => "Configuration, environment values and arguments are withheld. Names, images and addresses are not.",
    });
    let details =
        json!({ "file": path.display().to_string(), "files": Vec::from_iter(files.keys()), "unread": unread });
    subject.tell(&live, answer.with(details)).await
}

/// The archive's files by name, and what is missing from them. Nothing gets in but through the sieve or the scrubber.
fn files(
    resource: &Value,
    gathered: Gathered,
    now: Timestamp,
) -> anyhow::Result<(BTreeMap<String, String>, Vec<String>)> {
    let mut sieve = Sieve::default();
    let mut documents = BTreeMap::from([("resource.yaml".to_owned(), sieve.object(resource))]);
    for (name, objects) in &gathered.objects {
        documents.insert(format!("{name}.yaml"), objects.iter().map(|object| sieve.object(object)).collect());
    }
    if let Some(events) = &gathered.events {
        documents.insert("events.yaml".into(), events.iter().map(shown::event).collect());
    }
    let images = |file: &str| {
        let pods = documents.get(file).and_then(Value::as_array).into_iter().flatten();
        let containers = pods.flat_map(|pod| pod["spec"]["containers"].as_array().into_iter().flatten());
        std::collections::BTreeSet::from_iter(containers.filter_map(|container| container["image"].as_str()))
    };
    let summary = json!({
        "writtenAt": now.to_string(),
        "commandLine": { "version": env!("CARGO_PKG_VERSION"), "rulesDigest": rules::DIGEST },
        "operator": { "images": images("operator.yaml"), "rulesDigest": documents["resource.yaml"]["status"]["rulesDigest"] },
        "kubernetes": gathered.kubernetes,
        "images": images("objects/pods.yaml"),
        "unread": gathered.unread,
    });
    documents.insert("summary.yaml".into(), summary);

    let scrubber = sieve.scrubber();
    let mut files = BTreeMap::new();
    for (name, mut document) in documents {
        scrubber.prose(&mut document);
        files.insert(name, serde_yaml::to_string(&document)?);
    }
    files.extend(gathered.logs.iter().map(|(name, log)| (format!("logs/{name}.log"), scrubber.log(log))));
    Ok((files, gathered.unread))
}

fn write(path: &Path, folder: &str, files: &BTreeMap<String, String>, now: Timestamp) -> io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create_new(true).open(path)?;
    pack(file, folder, files, now).inspect_err(|_| drop(std::fs::remove_file(path)))
}

fn pack(file: File, folder: &str, files: &BTreeMap<String, String>, now: Timestamp) -> io::Result<()> {
    let mut archive = tar::Builder::new(GzEncoder::new(file, Compression::default()));
    for (name, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        header.set_mtime(now.as_second().unsigned_abs());
        archive.append_data(&mut header, format!("{folder}/{name}"), text.as_bytes())?;
    }
    archive.into_inner()?.finish().map(drop)
}

#[cfg(test)]
mod tests;
