//! `history`.

use presence_host::{Outcome, Target, Timestamp};

use crate::{
    checks::{body, conforms},
    rows::now,
    support::Scratch,
};

const MINUTE: i64 = 60_000;

/// `old` failed 3 hours ago, after working for 1 minute and waiting for 7; `new` has just ended.
fn two_ends() -> Scratch {
    let scratch = Scratch::new();
    let process = scratch.idle_process();
    let end = now() - 180 * MINUTE;
    for (minutes, status) in [(8, "working"), (7, "waiting")] {
        let (table, pid) = (scratch.table_at(end - minutes * MINUTE), Some(process.child.id()));
        table.report_as(body("/work/old", status), Some("old"), pid).unwrap();
    }
    let message = Some("No room in /work/old/build");
    scratch
        .table_at(end)
        .end_session_as(Target::Key("old"), None, Outcome::Failed, message)
        .unwrap();
    let new = scratch.start("new", &[]);
    scratch.ok(&["end", "--session", &new]);
    scratch
}

#[test]
fn history_says_what_ended_how_and_how_long_it_took() {
    assert_eq!(Scratch::new().ok(&["history"]), "no ended sessions\n");
    let scratch = two_ends();
    let listing = scratch.ok(&["history"]);
    let lines = listing.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    let starts = [
        "OUTCOME NAME ENDED WORKED WAITED ",
        "ok new ",
        "failed codex in old 3h00m ago 1m 7m codex ",
        "failed: No room in /work/old/build",
    ];
    assert_eq!(listing.lines().count(), starts.len(), "{listing}");
    assert!(lines.zip(starts).all(|(line, start)| line.starts_with(start)), "{listing}");

    let entries = scratch.json(&["history", "--json", "--dialect", "v1.23"]);
    conforms(&entries[1], "v1.23/entry");
    assert_eq!(entries[1]["time_ms"]["waiting"], 7 * MINUTE);
    for flags in [&["history", "--redact"][..], &["history", "--redact", "--json"]] {
        let shown = scratch.ok(flags);
        assert!(shown.contains("No room") && !shown.contains("/work"), "{shown}");
    }
}

#[test]
fn since_is_a_span_a_date_or_a_time() {
    let scratch = two_ends();
    let hour_ago = Timestamp::from_millis(now() - 60 * MINUTE).unwrap().to_string();
    let cases = [
        ("2h", 1),
        ("4h", 2),
        ("900years", 2),
        (&hour_ago, 1),
        (&hour_ago.replace('Z', "+05:00"), 2),
        (&hour_ago.replace('Z', "-05:00"), 0),
        ("1950-01-01", 2),
        ("9999-01-01", 0),
        ("9999-12-31T23:59:59-05:00", 0),
    ];
    for (since, count) in cases {
        let entries = scratch.json(&["history", "--json", "--since", since]);
        assert_eq!(entries.as_array().unwrap().len(), count, "{since}");
    }
    for since in ["yesterday", "2027-02-30", "2027-03-01T09:00", ""] {
        scratch.run(&["history", "--since", since]).fails(2, "--since");
    }
}
