//! The folders that decide do no I/O, so the model check runs the very code that ships.

use std::{fs, path::Path};

/// Below `src/`, only these may talk to anything. Every other file is pure, a new one too.
const IO_PLACES: [&str; 6] =
    ["src/main.rs", "src/cli", "src/runtime", "src/druid/io", "src/ingestion/io", "src/memgraph/io"];
const IO_WORDS: [&str; 14] = [
    "tokio",
    "async",
    "await",
    "Api",
    "Client",
    "runtime",
    "io::",
    "cli",
    "SystemTime",
    "now()",
    "elapsed",
    "std::fs",
    "TcpStream",
    "std::env",
];

fn sources(path: &Path) -> Vec<(String, String)> {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| sources(&entry.unwrap().path())).collect();
    }
    let name = path.display().to_string();
    let is_test = name.contains("/tests") || ["src/fuzz.rs", "src/rules/orders.rs"].contains(&name.as_str());
    let code = fs::read_to_string(path).unwrap();
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
    // `rules::runtime` is an area of the tables, and the other is a file of Druid's.
    let tables = ["agenda", "parameters", "permit", "takeover"].map(|module| format!("runtime::{module}"));
    let code = tables.iter().fold(code.replace("runtime.properties", ""), |code, path| code.replace(path, ""));
    Vec::from_iter((!is_test).then_some((name, code)))
}

/// Whether the code has `word` outside its comments, and not as a part of a longer name.
fn names(code: &str, word: &str) -> bool {
    let is_name = |c: Option<char>| c.is_some_and(|c| c.is_alphanumeric() || c == '_');
    let stands_alone = |line: &str| {
        line.match_indices(word).any(|(at, _)| {
            let goes_on = is_name(word.chars().last()) && is_name(line[at + word.len()..].chars().next());
            !is_name(line[..at].chars().last()) && !goes_on
        })
    };
    code.lines().filter_map(|line| line.split("//").next()).any(stands_alone)
}

fn io_in(sources: &[(String, String)]) -> Vec<String> {
    let named = sources
        .iter()
        .flat_map(|(file, code)| IO_WORDS.iter().filter(|word| names(code, word)).map(move |word| (file, word)));
    named.map(|(file, word)| format!("{file} names `{word}`")).collect()
}

#[test]
fn pure_code_names_no_runtime_client_or_clock() {
    let is_io = |(file, _): &(String, String)| IO_PLACES.iter().any(|place| Path::new(file).starts_with(place));
    let (io, pure): (Vec<_>, Vec<_>) = sources(Path::new("src")).into_iter().partition(is_io);
    assert!(!pure.is_empty() && !io_in(&io).is_empty(), "the search finds nothing at all");
    assert_eq!(io_in(&pure), [""; 0], "ask for it with a request of the pass, or take it as an argument");
}
