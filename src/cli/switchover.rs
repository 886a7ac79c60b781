//! `rollbook switchover`: asks the operator to move a Memgraph MAIN once, and waits for its answer.

use std::{process::ExitCode, time::Duration};

use indicatif::MultiProgress;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::{
    cluster::{Live, PATIENCE},
    exit::{Exit, Problem},
    kinds::Name,
    subject::{Answer, Subject, Target, annotating, command},
    wait::{self, progress::Progress},
};
use crate::{
    lifecycle::MemberStatus,
    memgraph::{
        api::{RequestState, SwitchoverRequest},
        readings::kubernetes::APPROVE,
        request::{Order, Request, SWITCHOVER},
    },
};

const SHORTEST: Duration = Duration::from_secs(1);
const LONGEST: Duration = Duration::from_hours(1);

#[derive(clap::Args)]
pub(super) struct Args {
    /// The data pod that is to become the MAIN [default: a replica that is caught up]
    #[arg(long, value_name = "POD")]
    to: Option<String>,
    /// How long to wait for the gates; after that the request lapses
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = lifetime)]
    timeout: Duration,
    #[command(flatten)]
    target: Target,
}

fn lifetime(text: &str) -> Result<Duration, String> {
    let time = wait::duration(text)?;
    (SHORTEST..=LONGEST).contains(&time).then_some(time).ok_or("give a length between 1s and 1h".into())
}

pub(super) async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let subject = args.target.connect_to_memgraph("has no MAIN to move; switchover is for Memgraph").await?;
    let (now, deadline, to) = (Timestamp::now(), Instant::now() + args.timeout, args.to.as_deref());
    let until = now.saturating_add(args.timeout)?;
    let (live, asked) = subject.change(|live| ask(&subject.name, live, to, now, until)).await?;
    let Some(request) = open_request(&live, now).filter(|_| asked.exit == Exit::Succeeded) else {
        return subject.tell(&live, asked).await;
    };
    let (live, answer) = follow(&subject, live, &request, deadline, asked.patch.is_some()).await?;
    subject.tell(&live, Answer { patch: asked.patch, ..answer }).await
}

fn request(live: &Live, now: Timestamp) -> Option<Request> {
    live.annotation(SWITCHOVER).map(|text| Request::read(text, now))
}

fn reply(live: &Live, request: &Request) -> Option<SwitchoverRequest> {
    live.own_status("switchoverRequest").filter(|reply: &SwitchoverRequest| reply.id == request.id)
}

fn open_request(live: &Live, now: Timestamp) -> Option<Request> {
    request(live, now).filter(|request| match reply(live, request).map(|reply| reply.state) {
        None | Some(RequestState::Waiting) => !request.expired,
        Some(state) => !state.is_end(),
    })
}

/// The operator's tables have the last word. This only spares a person the wait for an answer that is plain already.
fn ask(name: &Name, live: &Live, to: Option<&str>, now: Timestamp, until: Timestamp) -> Answer {
    let stays = |why: &str| Answer::refusal(format!("The MAIN was not moved. {why}"));
    let status = format!("Ask why with: {}", command("status", name, live));
    if let Some(why) = live.neglect(name) {
        return stays(&why);
    }
    let has = |member: &MemberStatus, fact: &str, value: &str| member.facts.get(fact).is_some_and(|it| it == value);
    let members = || live.status.members.iter();
    let mut instances: Vec<_> = members()
        .filter(|it| has(it, "set", "data") && has(it, "wanted", "declared"))
        .map(|it| it.name.as_str())
        .collect();
    instances.sort_unstable();
    if let Some(to) = to.filter(|to| !instances.contains(to)) {
        return Answer::new(Exit::Usage, format!("--to is {to:?}; it must be one of {}.", instances.join(", ")));
    }
    match open_request(live, now).map(|open| open.order) {
        Some(open) if to.is_none() || to == open.to.as_deref() => return Answer::so_already("A request is open."),
        Some(open) => return stays(&format!("Another request is open until {}.", open.until)),
        None => {}
    }
    let Some(main) = members().find(|member| has(member, "role", "main")).map(|main| main.name.as_str()) else {
        return stays("The status names no MAIN.").then(status);
    };
    let recent = request(live, now).filter(|request| !request.expired).and_then(|request| reply(live, &request));
    let recent = recent.filter(|reply| reply.state == RequestState::Moved && reply.to.as_deref() == Some(main));
    match (to, recent) {
        (Some(to), _) if to == main => {
            Answer::so_already(format!("{main} is the MAIN already.")).with(json!({ "main": main }))
        }
        (None, Some(recent)) => Answer::so_already(format!("The MAIN has just moved from {} to {main}.", recent.from))
            .then("To move it again, name the next one with --to.")
            .with(json!({ "main": main })),
        _ if instances.len() < 2 => stays("There is no other data instance."),
        _ if live.is_paused() => {
            stays("The cluster is paused.").then(format!("To go on: {}", command("resume", name, live)))
        }
        _ if members().any(|member| has(member, "revision", "outdated")) => {
            stays("A roll has to end first.").then(status)
        }
        _ => {
            let order = Order { from: main.into(), to: to.map(String::from), until: until.to_string() };
            let mut patch = annotating(SWITCHOVER, Some(&json!(order).to_string()));
            // An approval that let a pod give up the role would count again once that pod has it back.
            let names_replica =
                |step: &str| instances.iter().any(|pod| *pod != main && step.starts_with(&format!("{pod}-")));
            if live.annotation(APPROVE).is_some_and(names_replica) {
                patch["metadata"]["annotations"][APPROVE] = Value::Null;
            }
            Answer::change_of(live, patch, "Asked for a switchover.")
        }
    }
}

/// A request that this command has only joined is not its to withdraw.
async fn follow(
    subject: &Subject,
    mut live: Live,
    request: &Request,
    deadline: Instant,
    is_ours: bool,
) -> Result<(Live, Answer), Problem> {
    let (name, uid, bars) = (&subject.name, live.uid.clone(), MultiProgress::new());
    let mut follower = subject.cluster.follow(&subject.cluster.namespace, name);
    let mut progress = Progress::new(&bars, name.to_string());
    let mut reading = follower.read().await;
    loop {
        match reading {
            Ok(Some(next)) if next.uid == uid => {
                live = next;
                if let Some(answer) = ending(name, &live, request) {
                    return Ok((live, answer));
                }
                let said = reply(&live, request).map(|reply| reply.message);
                progress.show(said.as_deref().unwrap_or("Waiting for the operator to see the request"), None);
            }
            Ok(_) => return Ok((live, Answer::new(Exit::Superseded, "The resource was deleted."))),
            Err(problem) => progress.show(&format!("Trying again: {problem}"), None),
        }
        let Ok(next) = timeout_at(deadline, follower.next(PATIENCE)).await else { break };
        reading = next;
    }
    drop(progress);
    subject.change(|live| ending(name, live, request).unwrap_or_else(|| give_up(name, live, request, is_ours))).await
}

fn ending(name: &Name, live: &Live, asked: &Request) -> Option<Answer> {
    let reply = reply(live, asked).unwrap_or_default();
    let (message, details) = (format!("{}.", reply.message), json!({ "main": reply.to }));
    let stands = request(live, Timestamp::now()).is_some_and(|request| request.id == asked.id);
    Some(match reply.state {
        RequestState::Moved if asked.order.to.is_some() && asked.order.to != reply.to => {
            Answer::new(Exit::Superseded, message).then("Something else moved it first.").with(details)
        }
        RequestState::Moved => Answer::new(Exit::Succeeded, message)
            .then("Clients that were connected to the old MAIN have to connect again.")
            .with(details),
        RequestState::Undone => Answer::refusal(message).then("The request is spent. Remove the cause, and ask again."),
        RequestState::Lapsed => timed_out(name, live, &format!("The request has lapsed. {message}")),
        RequestState::Waiting if !stands => Answer::new(Exit::Superseded, "The request was replaced or withdrawn."),
        RequestState::Waiting | RequestState::Begun => return None,
    })
}

/// The operator records `Begun` before it demotes, and only on an unchanged resource. So a withdrawal that lands is in time.
fn give_up(name: &Name, live: &Live, request: &Request, is_ours: bool) -> Answer {
    let reply = reply(live, request);
    let said = reply.as_ref().map_or("No operator that knows this command has answered", |reply| &reply.message);
    match &reply {
        Some(reply) if reply.state == RequestState::Begun => {
            timed_out(name, live, &format!("The move has begun, and the operator will finish or undo it. {said}."))
        }
        _ if !is_ours => timed_out(name, live, &format!("The request is open until {}. {said}.", request.order.until)),
        _ => Answer {
            patch: Answer::change_of(live, annotating(SWITCHOVER, None), "").patch,
            ..timed_out(name, live, &format!("The request is withdrawn, and the MAIN was not moved. {said}."))
        },
    }
}

fn timed_out(name: &Name, live: &Live, message: &str) -> Answer {
    Answer::new(Exit::TimedOut, message).then(format!("See how things stand with: {}", command("status", name, live)))
}
