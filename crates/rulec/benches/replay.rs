//! Times a replay, and watches its memory: `cargo bench -p rollbook-rulec --bench replay`.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use rollbook_rulec::{Rulebook, Sources};

const RUNS: usize = 5;
const TARGET: Duration = Duration::from_secs(2);
/// The targets hold for optimised code, and `cargo test --all-targets` runs this too.
const DECISIONS: usize = if cfg!(debug_assertions) { 1_000 } else { 100_000 };

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut sources = Sources::read(&root).expect("the shipped files are readable");
    sources.overlay(&root.join("tests/rules/frozen")).expect("the folder is readable");
    let sample = fs::read_to_string(root.join("tests/rules/journals/format-1.jsonl")).expect("the sample is readable");
    let all: Vec<_> = sample.lines().collect();
    let widest: Vec<_> = all.iter().copied().filter(|line| line.contains(r#""decision":"memgraph/roll""#)).collect();

    let slowest = measure("the sample's mix", &sources, &all, DECISIONS, RUNS);
    let slowest = slowest.max(measure("memgraph/roll alone", &sources, &widest, DECISIONS, RUNS));
    let before = peak_memory();
    measure("the sample's mix", &sources, &all, DECISIONS * 10, 1);
    let grown = peak_memory().zip(before).is_some_and(|(after, before)| after > before + 1024);
    if (slowest > TARGET || grown) && !cfg!(debug_assertions) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

/// The median time to compile the tables, replay a file of `count` lines, and format the report.
fn measure(name: &str, sources: &Sources, lines: &[&str], count: usize, runs: usize) -> Duration {
    let journal = tempfile::NamedTempFile::new().unwrap();
    let mut writer = BufWriter::new(journal.as_file());
    lines.iter().cycle().take(count).for_each(|line| writeln!(writer, "{line}").unwrap());
    writer.flush().unwrap();

    let (mut different, mut out) = (0, BufWriter::new(io::sink()));
    let time = |_| {
        let start = Instant::now();
        let book = Rulebook::compile(sources).expect("the tables are valid");
        let reader = BufReader::with_capacity(1 << 16, File::open(journal.path()).unwrap());
        let summary = book.replay(reader, |difference| writeln!(out, "{difference}")).unwrap();
        let (elapsed, summary) = (start.elapsed(), serde_json::json!(summary));
        assert_eq!(summary["replayed"], count, "{summary}");
        different = summary["different"].as_u64().unwrap();
        elapsed
    };
    let mut times: Vec<_> = (0..runs).map(time).collect();
    times.sort();
    let (megabytes, median) = (journal.as_file().metadata().unwrap().len() / 1_000_000, times[runs / 2]);
    let peak = peak_memory().map_or("unknown".into(), |peak| format!("{peak} KiB"));
    println!("{name}: {count} decisions in {megabytes} MB, {different} different");
    println!("  median {median:.2?} of {times:.2?}; peak memory so far {peak}");
    median
}

/// The most KiB that this process has had resident, where Linux says so.
fn peak_memory() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().strip_suffix(" kB")?.parse().ok()
}
