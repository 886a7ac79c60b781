//! The compiled tables: a module per spec, such as `memgraph::roll`, written by `build.rs`.

#[cfg(test)]
mod orders;

pub(crate) use _journal as journal;

#[cfg(not(all(test, mutants)))]
include!(concat!(env!("OUT_DIR"), "/rules.rs"));
// The same code with wrong rows folded in, which `tests/mutation` writes for the unit tests alone.
#[cfg(all(test, mutants))]
include!(env!("ROLLBOOK_MUTANTS"));
