//! Generated Rust, built by rustc and run, against brute force, `eval` and `replay` on random clusters.

use fastrand::Rng;
use serde_json::json;

use crate::random::brute::first;
use crate::random::{Decision, Input, NEXT, SIZES, Then};
use crate::sample::{Files, run_rust};

/// A member's name, ordinal and two facts.
type Member = (&'static str, u32, usize, usize);

/// Two supplied facts and the members.
type Cluster = (usize, usize, Vec<Member>);

const DRIVER: &str = r#"
macro_rules! run {
    ($name:ident) => {{
        use random::$name::*;
        for (s0, s1, members) in CLUSTERS {
            let facts = Facts { s0: S0::ALL[*s0], s1: S1::ALL[*s1] };
            let members: Vec<_> = members.iter().map(|&(name, ordinal, m0, m1)| {
                Member { target: name, name: name.into(), ordinal, note: String::new(), m0: M0::ALL[m0], m1: M1::ALL[m1] }
            }).collect();
            let order: Vec<_> = ranked(&facts, &members).iter().map(|member| member.target).collect();
            let Decision { outcome, verdict } = decide(&facts, &members);
            let outcome = match outcome {
                Outcome::Done => "done".to_owned(),
                Outcome::Wait(reason) => format!("wait: {}", reason.as_str()),
                Outcome::Lift(lift) => { assert_eq!(lift.rule(), verdict.rule); "lift".to_owned() }
                Outcome::Restart(restart) => format!("restart {}", restart.into_target()),
            };
            println!("{order:?} {} {outcome}: {}", verdict.rule, verdict.message);
        }
    }};
}
"#;

fn cluster(random: &mut Rng) -> Cluster {
    let mut names = ["a", "b", "c", "d", "e", "f", "g"];
    random.shuffle(&mut names);
    let members = names[..random.usize(..8)]
        .iter()
        .map(|name| (*name, random.u32(..3), random.usize(..SIZES[7]), random.usize(..SIZES[8])));
    let members = members.collect();
    (random.usize(..SIZES[0]), random.usize(..SIZES[1]), members)
}

fn by_brute_force(name: &str, decision: &Decision, (s0, s1, members): &Cluster) -> String {
    let facts = |member: &Member| -> Input { [*s0, *s1, 0, 0, 0, 0, 0, member.2, member.3] };
    let mut ranked = members.clone();
    ranked.sort_by_key(|member| member.0);
    match decision.ties {
        "highest_ordinal" => ranked.sort_by_key(|member| u32::MAX - member.1),
        "lowest_ordinal" => ranked.sort_by_key(|member| member.1),
        "name_reversed" => ranked.reverse(),
        _ => {}
    }
    ranked.sort_by_key(|member| first(&decision.order, &facts(member)));
    let next = ranked.iter().find(|member| decision.first.matches(&facts(member)));
    let counted = |count: usize| members.iter().filter(move |member| decision.counts[count].matches(&facts(member)));
    let others: Vec<_> = counted(1).filter(|member| Some(*member) != next).map(|member| member.0).collect();
    let mut input = [*s0, *s1, counted(0).count(), others.len(), 0, 0, 0, 0, 0];
    if let Some(next) = next {
        input[NEXT..NEXT + 3].copy_from_slice(&[1, next.2, next.3]);
    }
    let row = decision.decide(&input).unwrap();
    let others = match others.len() {
        0 => "none".to_owned(),
        1..=5 => others.join(", "),
        all => format!("{} and {} more", others[..5].join(", "), all - 5),
    };
    let result = match (row.then, next) {
        (Then::End("restart"), Some((name, _, _, m1))) => {
            format!("restart {name}: {name} is v{m1}")
        }
        (Then::End(ending), _) => format!("{ending}: v{s1} with {others}"),
        (Then::Table(_), _) => unreachable!("a route ends nothing"),
    };
    format!("{:?} {name}/{} {result}", ranked.iter().map(|member| member.0).collect::<Vec<_>>(), row.id)
}

fn by_eval(book: &rollbook_rulec::Rulebook, name: &str, (s0, s1, members): &Cluster) -> String {
    let member = |(name, ordinal, m0, m1): &Member| json!({"name": name, "ordinal": ordinal, "m0": format!("v{m0}"), "m1": format!("v{m1}")});
    let facts = json!({"s0": format!("v{s0}"), "s1": format!("v{s1}"), "members": members.iter().map(member).collect::<Vec<_>>()});
    let found = json!(book.eval(name, None, &[("facts", &facts.to_string())]).unwrap());
    let answer = |key: &str| found["answer"][key].as_str().unwrap();
    let outcome = match answer("outcome") {
        "wait" => format!("wait: {}", answer("reason")),
        "restart" => format!("restart {}", found["next"].as_str().unwrap()),
        other => other.to_owned(),
    };
    let order: Vec<String> = serde_json::from_value(found["members"].clone()).unwrap();
    format!("{order:?} {} {outcome}: {}", answer("rule"), answer("message"))
}

/// The rule and the outcome, for a line that says that another row decided.
fn by_replay(book: &rollbook_rulec::Rulebook, name: &str, (s0, s1, members): &Cluster) -> String {
    let member = |(name, ordinal, m0, m1): &Member| json!({"name": name, "ordinal": ordinal, "facts": {"m0": format!("v{m0}"), "m1": format!("v{m1}")}});
    let line = json!({
        "rollbook_journal": 1, "time": "", "kind": "", "namespace": "", "cluster": "", "rules": "", "rule": "", "outcome": "",
        "decision": format!("random/{name}"),
        "facts": {"s0": format!("v{s0}"), "s1": format!("v{s1}")},
        "members": members.iter().map(member).collect::<Vec<_>>(),
    });
    let (found, summary) = crate::replay::replay(book, line.to_string());
    let now = |key: &str| found.first().unwrap_or_else(|| panic!("{summary}"))["now"][key].as_str().unwrap();
    match now("outcome") {
        "wait" => format!("] {} wait: {}:", now("rule"), now("reason")),
        "restart" => format!("] {} restart {}:", now("rule"), now("next")),
        other => format!("] {} {other}:", now("rule")),
    }
}

#[test]
fn compiled_tables_eval_replay_and_brute_force_agree() {
    let mut random = Rng::with_seed(1);
    let decisions: Vec<_> = (0..24).map(|index| (format!("d{index}"), Decision::valid(&mut random))).collect();
    let clusters: Vec<_> = (0..100).map(|_| cluster(&mut random)).collect();
    let book = Files(decisions.iter().flat_map(|(name, decision)| decision.files(name).0).collect()).book();

    let data: String = clusters.iter().map(|(s0, s1, members)| format!("({s0}, {s1}, &{members:?}),\n")).collect();
    let runs: String = decisions.iter().map(|(name, _)| format!("run!({name});\n")).collect();
    let data = format!("const CLUSTERS: &[(usize, usize, &[(&str, u32, usize, usize)])] = &[{data}];");
    let printed = run_rust(&format!("{}{DRIVER}{data}\nfn main() {{ {runs} }}", book.rust()));

    let mut lines = printed.lines();
    for (name, decision) in &decisions {
        for cluster in &clusters {
            let expected = by_brute_force(name, decision, cluster);
            assert_eq!(lines.next().unwrap(), expected, "compiled, on {cluster:?}");
            assert_eq!(by_eval(&book, name, cluster), expected, "eval, on {cluster:?}");
            let replayed = by_replay(&book, name, cluster);
            assert!(expected.contains(&replayed), "replay gives {replayed} for {expected}, on {cluster:?}");
        }
    }
    assert!(printed.matches(" restart ").count() > 100);
}

#[test]
fn a_verdict_carries_the_facts_of_its_route_the_notes_and_the_help() {
    let main = r#"fn main() {
        use demo::roll::*;
        let member = |name: &str, role, pod, note: &str| {
            Member { target: (), name: name.into(), ordinal: 0, note: note.into(), role, revision: Revision::Outdated, pod }
        };
        let facts = Facts { paused: false.into(), version: String::new() };
        let main = member("db-0", Role::parse("main").unwrap(), Pod::Ready, "");
        println!("{:?}", decide(&facts, &[main.clone()]).verdict);
        println!("{}", decide(&facts, &[member("db-1", Role::Main, Pod::Down, "Evicted"), main]).verdict.message);
    }"#;
    insta::assert_snapshot!(run_rust(&(Files::sample().book().rust() + main)));
}
