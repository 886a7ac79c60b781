//! `rollbook rules`: the rule compiler over the specs and tables that this binary was built from.

use std::fmt::Display;
use std::fs;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use clap::{Subcommand, ValueEnum};
use rollbook_rulec::{Errors, Rulebook, Sources};
use serde::Serialize;

include!(concat!(env!("OUT_DIR"), "/sources.rs"));

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    tool: Tool,
    /// The form of the result
    #[arg(short, long, global = true, default_value = "text")]
    output: Output,
}

#[derive(Clone, Copy, ValueEnum)]
enum Output {
    Text,
    Json,
}

#[derive(Subcommand)]
enum Tool {
    /// Prove tables against the specs, as the build does, and print their digest
    Check {
        /// A folder like rules/, laid file by file over the shipped tables [default: this binary's tables]
        dir: Option<PathBuf>,
        /// Hold every table to the checks of language 2, so that warnings are errors
        #[arg(long)]
        strict: bool,
    },
    /// Show which row fires for some facts, and why earlier rows do not
    #[command(after_help = "Example:\n  rollbook rules eval lifecycle/trigger images=changed token=same")]
    Eval {
        /// Such as memgraph/roll
        decision: String,
        /// NAME=VALUE, or a YAML map such as a counterexample; these override the file
        facts: Vec<String>,
        /// A YAML map of facts, which may list `members`; - is standard input
        #[arg(short, long)]
        file: Option<PathBuf>,
        /// Begin in this table instead of the decision's entry
        #[arg(long)]
        table: Option<String>,
        /// A folder like rules/, laid over the shipped tables
        #[arg(long, value_name = "DIR")]
        rules: Option<PathBuf>,
    },
    /// List the inputs whose outcome changes, as Markdown for a review
    #[command(allow_missing_positional = true)]
    Diff {
        /// A folder like rules/, laid over the shipped tables [default: this binary's tables]
        old: Option<PathBuf>,
        /// Another such folder
        new: PathBuf,
    },
    /// List the decisions in a journal that a policy would make differently
    #[command(after_help = "Example:\n  kubectl logs -n rollbook deploy/rollbook | rollbook rules replay - ours")]
    Replay {
        /// What `rollbook run --journal` wrote, with or without log lines; - is standard input
        journal: PathBuf,
        /// A folder like rules/, laid over the shipped tables [default: this binary's tables]
        dir: Option<PathBuf>,
    },
    /// Print the tables, invariants, phases and reasons as Markdown
    Docs {
        /// A folder like rules/, laid over the shipped tables [default: this binary's tables]
        dir: Option<PathBuf>,
        /// Write the pages into this folder instead
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Copy shipped tables into a folder, to edit them there
    Copy {
        /// An area, a decision or a table, such as memgraph/roll/main
        what: String,
        /// The folder of your own tables
        dir: PathBuf,
    },
}

pub(crate) fn run(Args { tool, output }: Args) -> anyhow::Result<ExitCode> {
    let error = match use_tool(tool, output) {
        Ok(code) => return Ok(code),
        Err(error) => error,
    };
    // As with `rollbook rules docs | head`.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return Ok(ExitCode::SUCCESS);
    }
    let errors: Errors = error.downcast()?;
    match output {
        Output::Text => writeln!(io::stderr(), "{errors}")?,
        Output::Json => writeln!(io::stdout(), "{:#}", serde_json::json!({ "errors": errors }))?,
    }
    Ok(ExitCode::FAILURE)
}

fn use_tool(tool: Tool, output: Output) -> anyhow::Result<ExitCode> {
    match tool {
        Tool::Check { dir, strict } => {
            let compile = if strict { Rulebook::compile_strict } else { Rulebook::compile };
            let book = compile(&sources(dir.as_deref())?)?;
            if matches!(output, Output::Text) && !book.warnings().is_empty() {
                writeln!(io::stderr(), "{}", book.warnings())?;
            }
            print(output, &book.summary())?;
        }
        Tool::Eval { decision, facts, file, table, rules } => {
            let facts = given(file.as_deref(), &facts)?;
            let facts: Vec<_> = facts.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
            let evaluation = compile(rules.as_deref())?.eval(&decision, table.as_deref(), &facts)?;
            print(output, &evaluation)?;
            if evaluation.rule().is_none() {
                return Ok(ExitCode::FAILURE);
            }
        }
        Tool::Diff { old, new } => print(output, &compile(old.as_deref())?.diff(&compile(Some(&new))?)?)?,
        Tool::Replay { journal, dir } => replay(&journal, dir.as_deref(), output)?,
        Tool::Docs { .. } | Tool::Copy { .. } if matches!(output, Output::Json) => {
            bail!("only check, eval, diff and replay have JSON output")
        }
        Tool::Docs { dir, out } => {
            for (name, page) in compile(dir.as_deref())?.docs() {
                match &out {
                    Some(out) => write(&out.join(name), &page)?,
                    None => writeln!(io::stdout(), "{page}")?,
                }
            }
        }
        Tool::Copy { what, dir } => copy(&what, &dir)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn compile(overlay: Option<&Path>) -> Result<Rulebook, Errors> {
    Rulebook::compile(&sources(overlay)?)
}

/// The shipped tables under `overlay`, or else under the overlay that this binary was built with.
fn sources(overlay: Option<&Path>) -> Result<Sources, Errors> {
    let mut sources = Sources::default();
    SHIPPED.iter().for_each(|(place, text)| sources.add(place, text));
    match overlay {
        Some(folder) => sources.overlay(folder)?,
        None => OVERLAY.iter().for_each(|(place, text)| sources.overlay_file(place, text)),
    }
    Ok(sources)
}

fn print(output: Output, result: &(impl Display + Serialize)) -> anyhow::Result<()> {
    let text = match output {
        Output::Text => result.to_string(),
        Output::Json => serde_json::to_string_pretty(result)?,
    };
    Ok(writeln!(io::stdout(), "{text}")?)
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(fs::File::open(path)?) })
}

/// Prints each difference as it is found, so that none has to be kept.
fn replay(path: &Path, dir: Option<&Path>, output: Output) -> anyhow::Result<()> {
    let unreadable = || format!("cannot read the journal {}", path.display());
    // PowerShell saves the output of `kubectl logs` as UTF-16.
    let text = encoding_rs_io::DecodeReaderBytes::new(open(path).with_context(unreadable)?);
    let mut journal = BufReader::with_capacity(1 << 16, text);
    journal.fill_buf().with_context(unreadable)?;
    let book = compile(dir)?;

    let (mut out, mut separator) = (BufWriter::new(io::stdout().lock()), "");
    if matches!(output, Output::Json) {
        write!(out, "{{\"differences\": [")?;
    }
    let summary = book.replay(journal, |difference| match output {
        Output::Text => write!(out, "{difference}\n\n"),
        Output::Json => {
            write!(out, "{}\n  {}", std::mem::replace(&mut separator, ","), serde_json::to_string(difference)?)
        }
    });
    let summary = summary.with_context(|| format!("cannot finish the replay of {}", path.display()))?;
    match output {
        Output::Text => writeln!(out, "{summary}")?,
        Output::Json => writeln!(out, "\n], \"summary\": {}}}", serde_json::to_string_pretty(&summary)?)?,
    }
    Ok(out.flush()?)
}

/// The facts for `eval` as YAML maps, each with the name that an error cites.
fn given(file: Option<&Path>, arguments: &[String]) -> anyhow::Result<Vec<(String, String)>> {
    let mut maps = Vec::new();
    if let Some(path) = file {
        // More than the compiler accepts, so that it reports the limit.
        let read = || io::read_to_string(open(path)?.take(1 << 20));
        maps.push((path.display().to_string(), read().with_context(|| format!("cannot read {}", path.display()))?));
    }
    for argument in arguments {
        let map = match argument.split_once('=') {
            _ if argument.contains(": ") && !argument.contains('=') || argument.starts_with('{') => argument.clone(),
            Some((name, value)) => format!("{name}: {value}"),
            None => bail!("the fact {argument:?} has no value; write NAME=VALUE"),
        };
        maps.push(("argument".to_owned(), map));
    }
    Ok(maps)
}

fn copy(what: &str, dir: &Path) -> anyhow::Result<()> {
    let tables = SHIPPED.iter().filter_map(|(place, text)| Some((Path::new(place.strip_prefix("rules/")?), *text)));
    let wanted = |path: &Path| path.starts_with(what) || path.with_extension("") == Path::new(what);
    let chosen: Vec<_> =
        tables.clone().filter(|(path, _)| wanted(path)).map(|(path, text)| (dir.join(path), text)).collect();
    if chosen.is_empty() {
        let names: Vec<_> = tables.map(|(path, _)| path.with_extension("").display().to_string()).collect();
        bail!("no shipped table is in {what:?}; the tables are:\n  {}", names.join("\n  "));
    }
    if let Some((path, _)) = chosen.iter().find(|(path, _)| path.exists() || path.with_extension("yml").exists()) {
        bail!("there is already a table at {}; nothing was copied", path.display());
    }
    for (path, text) in chosen {
        write(&path, text)?;
        writeln!(io::stdout(), "{}", path.display())?;
    }
    Ok(())
}

fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder.and_then(|()| fs::write(path, text)).with_context(|| format!("cannot write {}", path.display()))
}
