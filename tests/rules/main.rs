//! `rollbook rules` on the shipped specs and tables.

mod commands;
mod own_policy;
mod removed_gates;
mod replay;
mod safe_edits;
mod team;
mod unsafe_edits;
