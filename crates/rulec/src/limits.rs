//! Bounds on input, so that a mistake is refused quickly instead of stalling a build.
//! `docs/rules.md` lists them for users.

pub(crate) const FILE_BYTES: usize = 256 * 1024;
pub(crate) const FILES: usize = 500;
pub(crate) const NESTING: usize = 16;
/// YAML nodes in one file, once every alias is expanded.
pub(crate) const NODES: usize = 50_000;
pub(crate) const NAME_CHARS: usize = 64;
pub(crate) const TEXT_CHARS: usize = 2_000;
pub(crate) const FACTS_PER_SPEC: usize = 128;
/// Nobody can read a wider table, and rustc's own check of the `match` slows sharply beyond it.
pub(crate) const FACTS_PER_TABLE: usize = 16;
pub(crate) const ROWS_PER_TABLE: usize = 200;
/// A condition is one bit per value in a `u64`.
pub(crate) const VALUES: usize = 64;
/// The last of a count's 64 bits stands for every larger number.
pub(crate) const COUNT: u32 = 62;
/// Steps of set algebra for one decision.
pub(crate) const WORK: usize = 1_000_000;
pub(crate) const ERRORS_SHOWN: usize = 50;
/// A journal's line has about 250 bytes for each member.
pub(crate) const LINE_BYTES: usize = 1 << 20;
/// Entries in each list of a replay's summary. A journal can hold any number of different mistakes.
pub(crate) const TALLIES: usize = 100;
