//! What other machines send, over ssh and through an engine, as far as the merged board.
//!
//! Each line of an input is a letter for its source, and then an ssh line or an engine's page.
#![no_main]
// The fleet's own modules, of which only the reading half is used.
#![allow(dead_code)]

#[path = "../../presence-fleet/src/engine/mod.rs"]
mod engine;
#[path = "../../presence-fleet/src/limits.rs"]
mod limits;
#[path = "../../presence-fleet/src/line.rs"]
mod line;
#[path = "../../presence-fleet/src/names.rs"]
mod names;
#[path = "../../presence-fleet/src/news.rs"]
mod news;
#[path = "../../presence-fleet/src/settings.rs"]
mod settings;
mod shared;
#[path = "../../presence-fleet/src/ssh.rs"]
mod ssh;
#[path = "../../presence-fleet/src/view/mod.rs"]
mod view;

use std::{collections::HashSet, sync::Arc, time::Duration};

use engine::{
    page::Page,
    reader::{Clock, Reader},
};
use libfuzzer_sys::fuzz_target;
use news::{Desk, Standing, wall_clock};
use presence_core::{
    __private::{Sight, one_line},
    Attention, Dialect, Entry, Record,
};
use presence_host::{
    __private::{self as host, Publication, board::Reading},
    Options, Presence,
};
use serde_json::json;
use view::{
    alerts::MergedAlerts,
    changes::MergedWatcher,
    remotes::{Remotes, Sources},
};

const REPORT: &str = include_str!("../../tests/conformance/bench-report.json");
/// The ref of this machine's session, which some seeds claim.
const LOCAL: &str = "local";
/// Two ssh hosts and two nodes.
const MACHINES: [&str; 4] = ["a", "b", "u:c", "u:d"];

fuzz_target!(|bytes: &[u8]| {
    let dialect = Dialect::default();
    let table = Presence::new(Options::new().mint(|| LOCAL.into())).unwrap();
    table.report(REPORT).unwrap();
    // With no source it starts no thread, and opens no connection.
    let sources = Sources { fleet: None, ssh: Vec::new(), dialect, redact: false };
    let remotes = Remotes::follow(&table, sources).unwrap();
    let watcher = MergedWatcher::new(host::view(&table, true), &remotes, true).unwrap();
    let kinds = [Attention::NeedsYou, Attention::Failed, Attention::Finished];
    let alerts = table.alerts(&kinds, Duration::ZERO).unwrap();
    let _alerts = MergedAlerts::new(alerts, &remotes, &kinds, Duration::ZERO, false);

    let desk: &dyn Desk = &*remotes.0;
    let settings = json!({
        "format": "1.0", "url": "", "servers": [], "tls": false, "database": 0, "user": "u",
        "name": "here", "titles": false, "lease_ms": 2_000, "publishes": false, "reads": true,
    });
    let mut reader =
        Reader::new(desk, "".into(), serde_json::from_value(settings).unwrap(), dialect);
    let mut delays = [ssh::Delay::default(), ssh::Delay::default()];

    for text in bytes.split(|byte| *byte == b'\n').take(32) {
        let Some((source, text)) = text.split_first() else { continue };
        let source = usize::from(source.wrapping_sub(b'a')) % MACHINES.len();
        let (name, before) = (MACHINES[source], all(&remotes, Sight::Plain));
        match delays.get_mut(source) {
            Some(_) if text.is_empty() => desk.doubt(name, Standing::Offline(wall_clock())),
            Some(delay) => {
                let update = line::read(text, name, dialect);
                let taken = update.and_then(|(it, _)| desk.update(name, delay.allow_for(it)));
                desk.miss(name, name, taken.err());
            }
            None => page(text).into_iter().for_each(|(page, clock)| {
                reader.take_in(name, page, &clock);
            }),
        }
        assert_eq!(others(&all(&remotes, Sight::Plain), name), others(&before, name));
        assert!(remotes.missing(false).iter().all(|it| one_line(&it.cause) == it.cause));
    }

    let entries = all(&remotes, Sight::Plain);
    let mut refs = HashSet::from([LOCAL]);
    for entry in &entries {
        shared::assert_sound(entry);
        assert!(refs.insert(&entry.record.session), "two sessions have one ref");
        assert!(MACHINES.contains(&entry.machine.as_deref().unwrap()) && entry.terminal.is_none());
        let lines = [&entry.record.session, &entry.harness].into_iter().chain(&entry.parent);
        lines.for_each(|line| assert_eq!(one_line(line), *line));
    }
    assert_eq!(all(&remotes, Sight::Redacted).len(), entries.len());
    while watcher.next_timeout(Duration::ZERO).unwrap().is_some() {}
    assert_travels(entries);
});

/// Tabs part the engine's time, the kind, the head's words, and then each ref and its row.
fn page(text: &[u8]) -> Option<(Page, Clock)> {
    let mut parts = text.split(|byte| *byte == b'\t').map(<[u8]>::to_vec);
    let mut word = || String::from_utf8(parts.next()?).ok();
    let (clock, kind) = (Clock::at(word()?.parse().ok()?), word()?);
    let head = parts.next()?.split(|byte| *byte == b' ').map(<[u8]>::to_vec).collect();
    let rows = std::iter::from_fn(|| parts.next().zip(parts.next())).collect();
    Some((Page { kind, head, rows }, clock))
}

/// The remote part of the board, and then of history.
fn all(remotes: &Remotes, sight: Sight) -> Vec<Entry> {
    let (mut board, mut ends) = (Reading { now: wall_clock(), entries: Vec::new() }, Vec::new());
    remotes.add_to(&mut board, sight, |_| true);
    remotes.add_ends(&mut ends, sight);
    // A failure is in both.
    ends.retain(|end| end.attention.is_none());
    [board.entries, ends].concat()
}

/// The records that `machine` has no say in.
fn others<'a>(entries: &'a [Entry], machine: &str) -> Vec<&'a Arc<Record>> {
    let others = entries.iter().filter(|it| it.machine.as_deref() != Some(machine));
    let mut records: Vec<_> = others.map(|it| &it.record).collect();
    records.sort_by_key(|it| &it.session);
    records
}

/// What was accepted can be sent on, and arrives as it was.
fn assert_travels(entries: Vec<Entry>) {
    let board = Reading { now: wall_clock(), entries: entries.clone() };
    let sent = line::Lines::default().of(Publication { board, ends: Vec::new() }, None).unwrap();
    let sent = serde_json::to_vec(&sent).unwrap();
    let (update, _) = line::read(&sent, "next", Dialect::default()).unwrap();
    let arrived: Vec<_> = update.rows.into_iter().map(|row| row.entry).collect();
    assert_eq!(others(&arrived, ""), others(&entries, ""));
}
