//! The figures, as Markdown tables.

use std::fmt::{Display, Formatter, Result};

use rollbook_sandbox::Role;

use crate::{
    race::{Race, Round},
    rest::Rest,
    rolls::{Delay, Delays},
    specs::Database,
};

#[derive(Default)]
pub struct Report {
    pub alone: Option<Delays>,
    pub race: Race,
    /// With the numbers of idle and of hanging clusters.
    pub beside: Option<(usize, usize, Delays)>,
    pub rest: Vec<Rest>,
    pub large: Vec<Rest>,
    /// The environment variables that a part lacked.
    pub not_run: Vec<&'static str>,
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.delays(f)?;
        self.race(f)?;
        rest(f, "Settled clusters", &self.rest)?;
        rest(f, "Large settled clusters", &self.large)?;
        self.not_run.iter().try_for_each(|variable| writeln!(f, "\nNOT RUN: the parts that need {variable}"))
    }
}

impl Report {
    fn delays(&self, f: &mut Formatter) -> Result {
        let mut runs = Vec::new();
        runs.extend(self.alone.iter().map(|run| ("Alone".into(), run)));
        runs.extend(
            self.beside.iter().map(|(idle, hanging, run)| (format!("Beside {idle} idle, {hanging} hanging"), run)),
        );
        if runs.is_empty() {
            return Ok(());
        }
        let titles = runs.iter().map(|(title, _)| title.clone());
        heading(f, "p50 / p95 / max in ms (samples)", titles)?;

        let mut line = |title: &str, of: fn(&Delays) -> &[Delay], keep: &dyn Fn(&Delay) -> bool| {
            let kept = |run| of(run).iter().filter(|delay| keep(delay));
            row(f, title, runs.iter().map(|(_, run)| spread(kept(run))))
        };
        line("**Gate opens → next pod deleted**", |run| &run.gates, &|_| true)?;
        line("Druid", |run| &run.gates, &|delay| delay.database == Database::Druid)?;
        for role in [Role::Main, Role::Follower, Role::Leader] {
            let title = format!("Memgraph {role:?}");
            line(&title, |run| &run.gates, &|delay| delay.role == Some(role))?;
        }
        line("**Verifiable → `Succeeded`**", |run| &run.successes, &|_| true)?;
        for database in [Database::Druid, Database::Memgraph] {
            let title = format!("{database:?}");
            line(&title, |run| &run.successes, &|delay| delay.database == database)?;
        }
        Ok(())
    }

    fn race(&self, f: &mut Formatter) -> Result {
        if self.race.is_empty() {
            return Ok(());
        }
        heading(f, "Rolling Druid clusters at once, each round", self.race.iter().map(|(title, _)| title.to_string()))?;
        let mut line = |title, figure: fn(&Round) -> Option<String>| {
            row(f, title, self.race.iter().map(|(_, all)| Vec::from_iter(all.iter().filter_map(figure)).join(", ")))
        };
        line("Until every pod is new and ready, s", |it| Some(format!("{:.1}", it.time.as_secs_f64())))?;
        line("Until every rollout has succeeded, s", |it| Some(format!("{:.1}", it.succeeded?.as_secs_f64())))?;
        line("API requests meanwhile, for all clusters", |it| Some(it.requests.to_string()))
    }
}

fn rest(f: &mut Formatter, corner: &str, all: &[Rest]) -> Result {
    let Some(first) = all.first() else { return Ok(()) };
    heading(f, &format!("{corner}, for {} s", first.window.as_secs()), all.iter().map(|rest| rest.title.clone()))?;
    let mut line = |title, decimals: usize, figure: fn(&Rest) -> Option<f64>| {
        row(f, title, all.iter().map(|it| figure(it).map_or(String::new(), |figure| format!("{figure:.decimals$}"))))
    };
    line("Resident memory, MB", 1, |it| Some(it.memory))?;
    line("The part that no file backs, MB", 1, |it| Some(it.memory_own))?;
    line("Peak memory, MB", 1, |it| Some(it.memory_peak))?;
    line("Resident memory before the restart, MB", 1, |it| Some(it.restart.as_ref()?.memory_before))?;
    line("Restart until all are observed, s", 2, |it| Some(it.restart.as_ref()?.observed_in.as_secs_f64()))?;
    line("Writes since the restart", 0, |it| Some(it.restart.as_ref()?.writes as f64))?;
    line("API requests", 0, |it| Some(it.requests as f64))?;
    line("Calls to the databases", 0, |it| Some(it.database_calls as f64))?;
    line("CPU, % of a core", 2, |it| Some(it.cpu_percent))
}

/// Percentiles by nearest rank.
fn spread<'a>(delays: impl Iterator<Item = &'a Delay>) -> String {
    let mut times: Vec<_> = delays.map(|delay| delay.time.as_millis()).collect();
    times.sort_unstable();
    let count = times.len();
    if count == 0 {
        return "none".into();
    }
    let [p50, p95, max] = [50, 95, 100].map(|percent| times[(count * percent).div_ceil(100) - 1]);
    format!("{p50} / {p95} / {max} ({count})")
}

fn heading(f: &mut Formatter, corner: &str, titles: impl ExactSizeIterator<Item = String>) -> Result {
    let rule = "---|".repeat(titles.len() + 1);
    writeln!(f)?;
    row(f, corner, titles)?;
    writeln!(f, "|{rule}")
}

fn row(f: &mut Formatter, title: &str, cells: impl Iterator<Item = String>) -> Result {
    writeln!(f, "| {title} | {} |", cells.collect::<Vec<_>>().join(" | "))
}
