//! The compiler from outside, on a small sample and on random tables.

mod bad_input;
mod build_script;
mod compiled;
mod diagnostics;
mod fuzz;
mod language;
mod outcomes;
mod parameters;
mod properties;
mod random;
mod replay;
mod sample;
mod second_line;
mod tools;
