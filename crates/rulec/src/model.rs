//! Specs and tables with every name resolved. All later stages read this and nothing else.

use std::time::Duration;

use crate::own::Source;
use crate::source::Span;

/// A set of one fact's values, a bit each. For a count, bit `n` is the number `n`, and the last
/// bit is every number from there on.
pub(crate) type Mask = u64;

/// The values of the built-in fact `next`.
pub(crate) const NONE: Mask = 0b01;
pub(crate) const FOUND: Mask = 0b10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FactId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct OutcomeId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TableId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RowId {
    pub table: TableId,
    pub index: usize,
}

/// The version of the language. A table is held to the checks of its own and of earlier ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Language {
    #[default]
    One,
    Two,
}

/// Something that is declared under a name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Item {
    pub name: String,
    pub doc: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Fact {
    pub item: Item,
    pub kind: FactKind,
    /// Empty for a count.
    pub values: Vec<Item>,
    /// Whether it was taken in from a `.facts.yaml` file.
    pub shared: bool,
    pub link: Option<Link>,
    /// The index of the value that `eval` takes if it is given none.
    pub usually: Option<usize>,
    /// For a team's own fact.
    pub source: Option<Source>,
}

/// Says that a fact's value is the outcome of another decision.
#[derive(Clone, Debug)]
pub(crate) struct Link {
    /// Named `area/decision`.
    pub source: Item,
    /// Outcomes, each with the index of the value that it gives. Any other gives the value of its own name.
    pub from: Vec<(Item, usize)>,
}

#[derive(Clone, Debug)]
pub(crate) enum FactKind {
    /// Observed by Rust, once per pass.
    Supplied,
    /// Observed by Rust for each member.
    Member,
    Count {
        of: AnyOf,
        except_next: bool,
    },
    /// The built-in `next`.
    Next,
    /// `next.x`, for the member fact `x`.
    OfNext(FactId),
}

impl Fact {
    pub fn is_count(&self) -> bool {
        matches!(self.kind, FactKind::Count { .. })
    }

    pub fn all(&self) -> Mask {
        if self.is_count() { Mask::MAX } else { Mask::MAX >> (64 - self.values.len()) }
    }

    /// The value that an outcome of the linked decision gives.
    pub fn value_for(&self, outcome: &str) -> Option<&Item> {
        let listed = self.link.iter().flat_map(|link| &link.from).find(|(other, _)| other.name == outcome);
        listed.map(|(_, value)| &self.values[*value]).or(self.values.iter().find(|value| value.name == outcome))
    }

    pub fn names(&self, mask: Mask) -> Vec<&str> {
        let chosen = self.values.iter().enumerate().filter(|(bit, _)| mask >> bit & 1 == 1);
        chosen.map(|(_, value)| value.name.as_str()).collect()
    }
}

/// The runs of numbers in a count's mask; the last may have no end.
pub(crate) fn ranges(mut mask: Mask) -> Vec<(u32, Option<u32>)> {
    let mut runs = Vec::new();
    while mask != 0 {
        let start = mask.trailing_zeros();
        let end = start + (mask >> start).trailing_ones();
        runs.push((start, (end < 64).then(|| end - 1)));
        mask &= Mask::MAX.checked_shl(end).unwrap_or(0);
    }
    runs
}

#[derive(Clone, Debug)]
pub(crate) struct Test {
    pub fact: FactId,
    pub allowed: Mask,
    pub span: Span,
}

/// Tests that must all hold.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pattern {
    pub tests: Vec<Test>,
    pub span: Span,
}

/// Patterns of which one must hold.
#[derive(Clone, Debug)]
pub(crate) struct AnyOf {
    pub patterns: Vec<Pattern>,
    pub span: Span,
}

impl AnyOf {
    pub fn always(span: Span) -> Self {
        Self { patterns: vec![Pattern { tests: Vec::new(), span }], span }
    }

    pub fn facts(&self) -> impl Iterator<Item = FactId> {
        self.patterns.iter().flat_map(|pattern| &pattern.tests).map(|test| test.fact)
    }
}

/// What can be observed: the content of a `.facts.yaml` file, and the first part of a spec.
#[derive(Clone, Debug, Default)]
pub(crate) struct Vocabulary {
    pub doc: String,
    /// The members' doc, if there are members.
    pub members: Option<String>,
    pub facts: Vec<Fact>,
    pub texts: Vec<Item>,
}

impl Vocabulary {
    pub fn fact(&self, id: FactId) -> &Fact {
        &self.facts[id.0]
    }

    pub fn ids(&self) -> impl Iterator<Item = FactId> + use<> {
        (0..self.facts.len()).map(FactId)
    }

    pub fn find(&self, name: &str) -> Option<FactId> {
        self.ids().find(|id| self.fact(*id).item.name == name)
    }

    /// The linked facts that are declared here, and not taken in with `use`.
    pub fn links(&self) -> impl Iterator<Item = (&Fact, &Link)> {
        let own = self.facts.iter().filter(|fact| !fact.shared && !matches!(fact.kind, FactKind::OfNext(_)));
        own.filter_map(|fact| Some((fact, fact.link.as_ref()?)))
    }

    /// A team's own facts, which come last.
    pub fn own(&self) -> impl Iterator<Item = (FactId, &Source)> {
        self.ids().filter_map(|id| Some((id, self.fact(id).source.as_ref()?)))
    }

    /// The built-in fact `next`, if the decision has one.
    pub fn next(&self) -> Option<FactId> {
        self.ids().find(|id| matches!(self.fact(*id).kind, FactKind::Next))
    }

    pub fn is_of_next(&self, id: FactId) -> bool {
        matches!(self.fact(id).kind, FactKind::OfNext(_))
    }

    /// `next.x` for a member fact `x`; any other fact is itself.
    pub fn of_next(&self, member: FactId) -> FactId {
        let twin = |id: &FactId| matches!(self.fact(*id).kind, FactKind::OfNext(of) if of == member);
        self.ids().find(twin).unwrap_or(member)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Spec {
    pub area: String,
    pub name: String,
    /// The name of the `.facts.yaml` file that it uses.
    pub uses: Option<String>,
    /// The heading under which the page for pipeline authors lists its outcomes.
    pub published: Option<String>,
    /// Whether its outcome only becomes a fact of other decisions, so that it has no verdict.
    pub derived: bool,
    /// Whether a team may declare further facts for it.
    pub takes_own_facts: bool,
    pub words: Vocabulary,
    /// Those of the whole rulebook.
    pub properties: Vec<Property>,
    pub entry: Item,
    pub next: Option<Next>,
    pub outcomes: Vec<Outcome>,
    pub invariants: Vec<Invariant>,
    pub order: Vec<OrderInvariant>,
    pub phases: Option<Phases>,
}

impl Spec {
    /// `area/name`.
    pub fn id(&self) -> String {
        format!("{}/{}", self.area, self.name)
    }

    pub fn outcome(&self, id: OutcomeId) -> &Outcome {
        &self.outcomes[id.0]
    }

    /// Every way in which a row can give an outcome.
    pub fn endings(&self, id: OutcomeId) -> impl Iterator<Item = Ending> + use<> {
        let outcome = self.outcome(id);
        let reasons = (0..outcome.reasons.len()).map(Some).chain((!outcome.needs_reason()).then_some(None));
        reasons.map(move |reason| Ending { outcome: id, reason })
    }

    /// Each property with its value: the reason's, or else the outcome's, or else the default.
    pub fn properties_of(&self, ending: Ending) -> impl Iterator<Item = (&Property, &Item)> {
        self.properties.iter().enumerate().map(move |(index, property)| {
            let of_reason = self.reason(ending).into_iter().flat_map(|reason| &reason.properties);
            let stated = of_reason.chain(&self.outcome(ending.outcome).properties).find(|(other, _)| *other == index);
            (property, &property.values[stated.map_or(property.default, |(_, value)| *value)])
        })
    }

    pub fn reason(&self, result: Ending) -> Option<&Reason> {
        result.reason.map(|reason| &self.outcome(result.outcome).reasons[reason])
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Next {
    pub first: AnyOf,
    pub by: Item,
}

#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    pub item: Item,
    pub acts_on: Option<Target>,
    /// The spec's, and then those that tables declare.
    pub reasons: Vec<Reason>,
    /// Where the spec permits one of these, this outcome is a needless wait.
    pub postpones: Vec<OutcomeId>,
    pub properties: Stated,
}

/// Something that Rust needs to know of an outcome, such as whether it disrupts.
#[derive(Clone, Debug)]
pub(crate) struct Property {
    pub item: Item,
    pub values: Vec<Item>,
    pub default: usize,
}

/// Indexes of properties, each with the index of a value.
pub(crate) type Stated = Vec<(usize, usize)>;

impl Outcome {
    /// Whether the spec gives it reasons. If not, Rust sees none, whatever a table declares.
    pub fn needs_reason(&self) -> bool {
        self.reasons.iter().any(|reason| !reason.own)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Next,
    Cluster,
}

#[derive(Clone, Debug)]
pub(crate) struct Reason {
    pub item: Item,
    pub help: Option<String>,
    /// Its grounds: what must hold wherever a row gives it.
    pub because: Option<AnyOf>,
    /// Whether a table declares it, and not the spec.
    pub own: bool,
    pub properties: Stated,
}

/// An outcome with its reason. In an expectation, no reason stands for any reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ending {
    pub outcome: OutcomeId,
    pub reason: Option<usize>,
}

impl Ending {
    pub fn is_among(self, expected: &[Ending]) -> bool {
        expected.iter().any(|e| e.outcome == self.outcome && (e.reason.is_none() || e.reason == self.reason))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Invariant {
    pub item: Item,
    pub since: Language,
    pub when: AnyOf,
    pub endings: Vec<Ending>,
    /// With it, `endings` are allowed only where it holds. Without it, `when` always leads to them.
    pub requires: Option<AnyOf>,
    /// Whether a team declares it, and not the spec.
    pub own: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct OrderInvariant {
    pub item: Item,
    pub since: Language,
    pub when: AnyOf,
    pub first: AnyOf,
    pub then: AnyOf,
}

#[derive(Clone, Debug)]
pub(crate) struct Phases {
    pub fact: FactId,
    pub within: AnyOf,
    pub stay: Option<OutcomeId>,
    /// One per value of `fact`, in its order.
    pub states: Vec<State>,
}

#[derive(Clone, Debug)]
pub(crate) struct State {
    /// `None` for a value that means "nothing yet".
    pub outcome: Option<OutcomeId>,
    /// The phases that may follow within a rollout; `None` leaves them open.
    pub moves: Option<Vec<OutcomeId>>,
    pub is_end: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub item: Item,
    pub language: Language,
    pub overlaid: bool,
    pub rows: Vec<Row>,
    pub examples: Vec<Example>,
    /// False when a row could not be read; `rows` then holds those before it.
    pub complete: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Row {
    /// Named by its id.
    pub item: Item,
    pub when: Pattern,
    pub then: Then,
    pub then_span: Span,
    pub say: Vec<Piece>,
    pub say_span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Then {
    End(Ending),
    Table(TableId),
}

/// A part of a row's message.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Piece {
    Literal(String),
    NextName,
    NextNote,
    Fact(FactId),
    Text(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Example {
    pub given: Pattern,
    pub expect: Ending,
    pub expect_span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct OrderTable {
    pub item: Item,
    pub language: Language,
    pub rows: Vec<(Item, Pattern)>,
    pub ties: Ties,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ties {
    HighestOrdinal,
    LowestOrdinal,
    Name,
    NameReversed,
}

impl Ties {
    pub const ALL: [Self; 4] = [Self::HighestOrdinal, Self::LowestOrdinal, Self::Name, Self::NameReversed];

    pub fn name(self) -> &'static str {
        match self {
            Self::HighestOrdinal => "highest_ordinal",
            Self::LowestOrdinal => "lowest_ordinal",
            Self::Name => "name",
            Self::NameReversed => "name_reversed",
        }
    }
}

/// A threshold or a list that Rust observes by, and that a team may set.
#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub area: String,
    pub item: Item,
    pub default: Setting,
    pub value: Setting,
    pub bounds: Bounds,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Setting {
    Duration(Duration),
    /// Sorted.
    Names(Vec<String>),
}

#[derive(Clone, Debug)]
pub(crate) enum Bounds {
    Duration { min: Duration, max: Duration },
    Names { never: Vec<String> },
}

/// A spec with its tables.
#[derive(Clone, Debug)]
pub(crate) struct Decision {
    pub spec: Spec,
    pub tables: Vec<Table>,
    pub entry: TableId,
    /// The tables that the entry leads to, each after all that route to it.
    pub flow: Vec<TableId>,
    pub order: Option<OrderTable>,
}

impl Decision {
    pub fn table(&self, id: TableId) -> &Table {
        &self.tables[id.0]
    }

    pub fn row(&self, id: RowId) -> &Row {
        &self.table(id.table).rows[id.index]
    }

    pub fn rows(&self, table: TableId) -> impl Iterator<Item = (RowId, &Row)> {
        let rows = self.table(table).rows.iter().enumerate();
        rows.map(move |(index, row)| (RowId { table, index }, row))
    }

    /// Every row that ends the decision.
    pub fn endings(&self) -> impl Iterator<Item = (RowId, Ending)> {
        let rows = self.flow.iter().flat_map(|table| self.rows(*table));
        rows.filter_map(|(id, row)| match row.then {
            Then::End(ending) => Some((id, ending)),
            Then::Table(_) => None,
        })
    }

    pub fn rule_id(&self, row: &Item) -> String {
        format!("{}/{}", self.spec.name, row.name)
    }

    pub fn is_complete(&self) -> bool {
        self.flow.iter().all(|table| self.table(*table).complete)
    }
}

/// The facts that some patterns test, in order of first use.
pub(crate) fn tested<'a>(patterns: impl IntoIterator<Item = &'a Pattern>) -> Vec<FactId> {
    let mut facts = Vec::new();
    for test in patterns.into_iter().flat_map(|pattern| &pattern.tests) {
        if !facts.contains(&test.fact) {
            facts.push(test.fact);
        }
    }
    facts
}
