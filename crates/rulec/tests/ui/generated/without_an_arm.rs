// Generated from specs/ and rules/. Edit those, not this.

/// Identifies what the tables mean; comments and layout do not change it.
#[allow(dead_code)]
pub const DIGEST: &str = "3c77ec04fc66ed39";

/// Why a decision came out as it did, for the status, the event, the log and the metric.
#[derive(Clone, Debug, PartialEq)]
#[allow(dead_code)]
pub struct Verdict {
    /// Such as `memgraph/roll`.
    pub decision: &'static str,
    /// Such as `roll/no-survivor`.
    pub rule: &'static str,
    /// The outcome's name in the spec.
    pub outcome: &'static str,
    /// The reason, if the outcome has reasons.
    pub reason: Option<&'static str>,
    /// The row's `say`, filled in.
    pub message: String,
    /// What a person can do about the reason.
    pub help: Option<&'static str>,
    /// The facts in the `when` of the rows that matched, routing rows included.
    pub facts: Vec<(&'static str, String)>,
}

/// Records a fact that a matching row tested.
#[allow(dead_code)]
fn note(noted: &mut Vec<(&'static str, String)>, fact: &'static str, value: impl ToString) {
    if noted.iter().all(|(other, _)| *other != fact) {
        noted.push((fact, value.to_string()));
    }
}

/// Lists members by name and note, briefly enough for a status message.
#[allow(dead_code)]
fn list<'a>(mut members: impl Iterator<Item = (&'a String, &'a String)>) -> String {
    let mut shown = Vec::new();
    for (name, note) in members.by_ref().take(5) {
        shown.push(if note.is_empty() { name.clone() } else { format!("{name} ({note})") });
    }
    match members.count() {
        0 if shown.is_empty() => "none".to_owned(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Collects what the tables decide on this thread, for whoever listens. With no listener, a decision tests one flag.
/// The name of no folder of specs starts with an underscore.
#[allow(dead_code)]
pub mod _journal {
    use ::std::cell::{Cell, RefCell};

    /// Names and values, both from the spec.
    pub type Facts = Vec<(&'static str, &'static str)>;

    /// One decision with all its inputs. Notes and texts are left out, since they may quote a secret.
    #[derive(Debug, Hash)]
    pub struct Decided {
        pub decision: &'static str,
        pub rule: &'static str,
        pub outcome: &'static str,
        pub reason: Option<&'static str>,
        /// The object that it is about: the spec's text `name`, or what [`about`] says.
        pub name: Option<String>,
        pub next: Option<String>,
        pub facts: Facts,
        /// Each with its name and ordinal.
        pub members: Option<Vec<(String, u32, Facts)>>,
    }

    #[derive(Debug, Default)]
    pub struct Heard {
        /// What was heard before this no longer counts.
        pub starts_over: bool,
        pub decided: Vec<Decided>,
    }

    thread_local! {
        static LISTENING: Cell<bool> = const { Cell::new(false) };
        static HEARD: RefCell<Heard> = RefCell::default();
    }

    #[inline(always)]
    pub(super) fn is_heard() -> bool {
        LISTENING.get()
    }

    pub(super) fn tell(decided: Decided) {
        HEARD.with_borrow_mut(|heard| heard.decided.push(decided));
    }

    /// Sets the flag back, also after a panic.
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            LISTENING.set(self.0);
        }
    }

    /// Runs `work`, and returns what it had the tables decide.
    pub fn listen<T>(work: impl FnOnce() -> T) -> (T, Heard) {
        let _restore = Restore(LISTENING.replace(true));
        let outer = HEARD.take();
        (work(), HEARD.replace(outer))
    }

    /// Runs `work`, which only asks what the tables would say if things were otherwise. Nobody hears it.
    pub fn suppose<T>(work: impl FnOnce() -> T) -> T {
        let _restore = Restore(LISTENING.replace(false));
        work()
    }

    /// Names the object of the decisions in `work` whose spec has no text `name`.
    pub fn about<T>(name: &str, work: impl FnOnce() -> T) -> T {
        if !is_heard() {
            return work();
        }
        let earlier = HEARD.with_borrow(|heard| heard.decided.len());
        let result = work();
        HEARD.with_borrow_mut(|heard| {
            for decided in heard.decided.iter_mut().skip(earlier) {
                decided.name.get_or_insert_with(|| name.to_owned());
            }
        });
        result
    }

    /// Takes back what was decided so far, because it is about to be decided again on better evidence.
    pub fn start_over() {
        if is_heard() {
            HEARD.set(Heard { starts_over: true, decided: Vec::new() });
        }
    }
}

// Rows may overlap, and a spec may offer more than is used.
#[allow(unreachable_patterns, overlapping_range_endpoints, unused)]
#[allow(non_snake_case, clippy::all, rustdoc::all)]
pub mod demo {
    pub mod roll {
        use super::super::{Verdict, list, note};

        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Paused {
            Yes,
            No,
        }

        impl Paused {
            pub const ALL: [Self; 2] = [Self::Yes, Self::No];

            pub fn as_str(self) -> &'static str {
                match self {
                    Self::Yes => "yes",
                    Self::No => "no",
                }
            }

            pub fn parse(text: &str) -> Option<Self> {
                Self::ALL.into_iter().find(|value| value.as_str() == text)
            }
        }

        impl From<bool> for Paused {
            fn from(holds: bool) -> Self {
                if holds { Self::Yes } else { Self::No }
            }
        }

        #[derive(Clone, Debug)]
        pub struct Member<T> {
            /// What an action on this member hands to its executor.
            pub target: T,
            pub name: String,
            pub ordinal: u32,
            /// Shown after the name in lists; may be empty.
            pub note: String,
        }

        /// What Rust observes. There is no default, so a new fact cannot be left unsupplied.
        #[derive(Clone, Debug)]
        pub struct Facts {
            pub paused: Paused,
        }

        /// Leave to act once. Only a row can make one, and it cannot be copied.
        #[derive(Debug)]
        pub struct Restart<T> {
            rule: &'static str,
            name: String,
            target: T,
        }

        impl<T> Restart<T> {
            pub fn rule(&self) -> &'static str {
                self.rule
            }

            pub fn name(&self) -> &str {
                &self.name
            }

            pub fn target(&self) -> &T {
                &self.target
            }

            pub fn into_target(self) -> T {
                self.target
            }
        }

        #[derive(Debug)]
        pub enum Outcome<T> {
            Idle,
            Restart(Restart<T>),
        }

        #[derive(Debug)]
        pub struct Decision<T> {
            pub outcome: Outcome<T>,
            pub verdict: Verdict,
        }

        /// Runs the tables, beginning with the entry.
        pub fn decide<T: Clone>(facts: &Facts, members: &[Member<T>]) -> Decision<T> {
            let next = ranked(facts, members).into_iter().find(|member| true);
            Pass { facts, members, next, noted: Vec::new() }.table_start()
        }

        struct Pass<'a, T> {
            facts: &'a Facts,
            members: &'a [Member<T>],
            next: Option<&'a Member<T>>,
            noted: Vec<(&'static str, String)>,
        }

        impl<'a, T: Clone> Pass<'a, T> {
            fn table_start(mut self) -> Decision<T> {
                struct Tested {
                    paused: Paused,
                }
                let tested = Tested {
                    paused: self.facts.paused,
                };
                match (&tested, self.next) {
                    // rules/demo/roll/start.yaml:2: finished
                    (Tested { .. }, None) => {
                        note(&mut self.noted, "next", if self.next.is_some() { "found" } else { "none" });
                        self.tell("roll/finished", "idle", None);
                        Decision {
                            outcome: Outcome::Idle,
                            verdict: Verdict {
                                decision: "demo/roll",
                                rule: "roll/finished",
                                outcome: "idle",
                                reason: None,
                                message: ["Done"].concat(),
                                help: None,
                                facts: self.noted,
                            },
                        }
                    }
                    // rules/demo/roll/start.yaml:4: go
                    (Tested { paused: Paused::No, .. }, Some(next @ Member { .. })) => {
                        note(&mut self.noted, "paused", self.facts.paused.as_str());
                        self.tell("roll/go", "restart", None);
                        Decision {
                            outcome: Outcome::Restart(Restart { rule: "roll/go", name: next.name.clone(), target: next.target.clone() }),
                            verdict: Verdict {
                                decision: "demo/roll",
                                rule: "roll/go",
                                outcome: "restart",
                                reason: None,
                                message: ["Restarting"].concat(),
                                help: None,
                                facts: self.noted,
                            },
                        }
                    }
                }
            }

            fn tell(&self, rule: &'static str, outcome: &'static str, reason: Option<&'static str>) {
                if super::super::_journal::is_heard() {
                    super::super::_journal::tell(super::super::_journal::Decided {
                        decision: "demo/roll",
                        rule,
                        outcome,
                        reason,
                        name: None,
                        next: self.next.map(|next| next.name.clone()),
                        facts: vec![("paused", self.facts.paused.as_str())],
                        members: Some(self.members.iter().map(|member| (member.name.clone(), member.ordinal, vec![])).collect()),
                    });
                }
            }
        }

        /// All members, in the order table's order.
        pub fn ranked<'a, T>(facts: &Facts, members: &'a [Member<T>]) -> Vec<&'a Member<T>> {
            let mut ranked: Vec<_> = members.iter().collect();
            ranked.sort_by_key(|&member| (rank(facts, member), &member.name));
            ranked
        }

        fn rank<T>(facts: &Facts, member: &Member<T>) -> usize {
            struct Tested {
            }
            let tested = Tested {
            };
            match tested {
                // rules/demo/roll/sweep.yaml:1: all
                Tested { .. } => 0,
            }
        }
    }

}

/// The reasons that tables declare, each after its decision.
#[allow(dead_code)]
pub const OWN_REASONS: &[(&str, &str)] = &[];
