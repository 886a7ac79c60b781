//! Proves YAML decision tables against their specs, and compiles them to Rust and Markdown.
//!
//! A *spec* declares the facts, outcomes and invariants of one decision; its *tables* say what to
//! do. [`Rulebook::compile`] accepts the tables only if they cover every input, have no dead row,
//! keep every invariant and wait only with cause. The crate knows nothing of Kubernetes.
//!
//! The stages, a module each: `source` reads files, `yaml` keeps positions, `parse` resolves names
//! into `model`, `analysis` works out over `sets` which inputs reach which rows, `check` judges that,
//! and `codegen` writes Rust. `eval`, `diff`, `replay` and `docs` are the tools over a checked rulebook.

#![warn(missing_docs)]

mod analysis;
mod build_script;
mod check;
mod codegen;
mod diagnostic;
mod diff;
mod digest;
mod docs;
mod eval;
mod limits;
mod model;
#[doc(hidden)]
pub mod own;
mod parse;
mod replay;
mod sets;
mod show;
mod source;
mod summary;
mod yaml;

pub use build_script::build_script;
pub use diagnostic::{Errors, Warnings};
pub use diff::Diff;
pub use eval::Evaluation;
pub use replay::{Difference, Replay};
pub use source::Sources;
pub use summary::Summary;

/// Specs and tables that have passed every check.
pub struct Rulebook {
    sources: Sources,
    shared: Vec<parse::Shared>,
    parameters: Vec<model::Parameter>,
    properties: Vec<model::Property>,
    decisions: Vec<model::Decision>,
    /// For each decision, what the checks learnt of its tables.
    flows: Vec<Vec<analysis::TableFlow>>,
    warnings: Warnings,
}

impl Rulebook {
    /// Reads and checks every decision, and reports all mistakes together.
    ///
    /// What only the checks of language 2 find in an older table is left to [`warnings`](Self::warnings).
    pub fn compile(sources: &Sources) -> Result<Self, Errors> {
        Self::check(sources, false)
    }

    /// As [`compile`](Self::compile), but every warning is an error.
    pub fn compile_strict(sources: &Sources) -> Result<Self, Errors> {
        Self::check(sources, true)
    }

    fn check(sources: &Sources, strict: bool) -> Result<Self, Errors> {
        let mut reader = parse::Reader::default();
        let parse::Parsed { shared, parameters, properties, decisions } = parse::rulebook(sources, &mut reader);
        let mut problems = reader.problems;
        let flows = decisions.iter().map(|decision| check::decision(decision, &mut problems)).collect();
        problems.iter_mut().for_each(|problem| problem.is_warning &= !strict);
        let (warnings, errors): (Vec<_>, Vec<_>) = problems.into_iter().partition(|problem| problem.is_warning);
        if !errors.is_empty() {
            return Err(Errors::new(sources, errors));
        }
        Ok(Self {
            sources: sources.clone(),
            shared,
            parameters,
            properties,
            decisions,
            flows,
            warnings: Warnings::new(sources, warnings),
        })
    }

    /// What would be refused if every table said `language: 2`.
    pub fn warnings(&self) -> &Warnings {
        &self.warnings
    }

    /// Identifies what the tables mean. Comments, docs, examples and layout do not change it.
    pub fn digest(&self) -> String {
        digest::digest(&self.decisions, &self.parameters)
    }

    /// Rust source with a module for each decision, to be included in a crate.
    pub fn rust(&self) -> String {
        codegen::rust(self)
    }

    /// The reference as Markdown pages, each with its file name.
    pub fn docs(&self) -> Vec<(String, String)> {
        docs::pages(self)
    }

    /// Runs a decision, from its entry or from `table`.
    ///
    /// `facts` are YAML maps, each with a name for errors to cite; later ones override earlier ones.
    /// They may leave out whatever the rows on the way do not test.
    pub fn eval(&self, decision: &str, table: Option<&str>, facts: &[(&str, &str)]) -> Result<Evaluation, Errors> {
        eval::eval(self, decision, table, facts)
    }

    /// Where `new`, which must have the same specs, decides or orders differently.
    pub fn diff(&self, new: &Self) -> Result<Diff, Errors> {
        diff::diff(self, new)
    }

    /// Decides again what a journal records, and calls `differs` for each decision that comes out otherwise.
    ///
    /// It holds one line at a time. What it cannot read is named in the result; it fails only if `journal` or `differs` does.
    pub fn replay(
        &self,
        journal: impl std::io::BufRead,
        differs: impl FnMut(&Difference) -> std::io::Result<()>,
    ) -> std::io::Result<Replay> {
        replay::replay(self, journal, differs)
    }

    /// How much was proved.
    pub fn summary(&self) -> Summary {
        Summary::new(self)
    }
}
