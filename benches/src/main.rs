//! The Rust cases: `presence-bench BODIES CASE ARGUMENTS…`, as `Lab.worker` in `lab.py` describes.

mod baselines;
mod contention;
mod timing;
mod watching;

use std::{
    env, fs,
    hint::black_box,
    time::{Duration, Instant},
};

use presence_host::{
    Options, Outcome, Presence, Report, Status, Target, limits::MAX_HISTORY, validate_report,
};

use crate::timing::{Result, serve, timed};

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let (file, case) = arguments.split_first().ok_or("usage: BODIES CASE ARGUMENTS...")?;
    let text = fs::read_to_string(file)?;
    let bodies: Vec<&str> = text.lines().collect();
    match *case {
        ["report", kind, store] => {
            let table = filled(kind, store, &bodies)?;
            timed(&bodies, |body| Ok(table.report(body)?))
        }
        ["report-full", kind, store] => {
            let table = with_history(kind, store, &bodies)?;
            timed(&bodies, |body| Ok(table.report(body)?))
        }
        [list @ ("board" | "entries"), kind, store] => {
            let table = with_history(kind, store, &bodies)?;
            for (body, status) in bodies.iter().zip(Status::REPORTABLE.iter().cycle()) {
                let report = validate_report(body, table.dialect())?;
                let needs = report.needs.clone().filter(|_| *status == Status::Waiting);
                table.report(Report { status: *status, needs, ..report })?;
            }
            timed(&[()], |()| Ok(if list == "board" { table.board()? } else { table.entries()? }))
        }
        ["snapshot", kind, store] => snapshot(&filled(kind, store, &bodies)?, bodies.len()),
        ["memory"] => memory(&bodies),
        ["serde"] => timed(&bodies, |body| baselines::parse_and_serialize(body)),
        ["sqlite"] => baselines::sqlite(&bodies),
        ["latency", ref redis @ ..] => watching::latency(&bodies, redis.first().copied()),
        ["listen", ref redis @ ..] => watching::listen(redis.first().copied()),
        ["printed", store, output] => watching::printed(&bodies, store, output),
        ["change", view] => watching::change(&bodies, view),
        ["p90", store, pause_ms, company] => {
            let pause = Duration::from_millis(pause_ms.parse()?);
            contention::p90(&bodies, store, pause, company == "reader")
        }
        ["read", store] => contention::read(store),
        ["idle"] => watching::idle(),
        _ => Err(format!("no such case: {case:?}").into()),
    }
}

fn filled(kind: &str, store: &str, bodies: &[&str]) -> Result<Presence> {
    let options = Options::new();
    let table = match kind {
        "private" => Presence::new(options)?,
        _ => Presence::open(options.store(store))?,
    };
    for body in bodies {
        table.report(body)?;
    }
    Ok(table)
}

/// The same with history full, where one in a hundred is a failure that nobody has seen.
fn with_history(kind: &str, store: &str, bodies: &[&str]) -> Result<Presence> {
    let table = filled(kind, store, bodies)?;
    for (number, body) in bodies.iter().cycle().take(MAX_HISTORY).enumerate() {
        let outcome = if number % 100 == 0 { Outcome::Failed } else { Outcome::Ok };
        table.report_as(body, Some("past"), None)?;
        table.end_session_as(Target::Key("past"), None, outcome, None)?;
    }
    Ok(table)
}

fn snapshot(table: &Presence, sessions: usize) -> Result<()> {
    let mut text = Vec::new();
    serve(|count| {
        let start = Instant::now();
        for _ in 0..count {
            text.clear();
            serde_json::to_writer(black_box(&mut text), &table.snapshot()?)?;
        }
        Ok(start.elapsed().as_secs_f64() * 1e6 / (count * sessions) as f64)
    })
}

/// Each session reports twice, so that the journal is full.
fn memory(bodies: &[&str]) -> Result<()> {
    fn resident_kb() -> Result<f64> {
        let status = fs::read_to_string("/proc/self/status")?;
        let (_, rest) = status.split_once("RssAnon:").ok_or("no RssAnon")?;
        Ok(rest.split_whitespace().next().unwrap_or_default().parse()?)
    }
    serve(|_| {
        let before = resident_kb()?;
        let _table = filled("private", "", &bodies.repeat(2))?;
        Ok((resident_kb()? - before) / bodies.len() as f64)
    })
}
