//! Which needs are announced, and when.

use std::time::{Duration, Instant};

use presence_core::{__private::Settling, Alert, Attention, Code, Error};
use serde_json::json;

use crate::world::Fixture;

const SETTLE: Duration = Duration::from_secs(2);

struct Dashboard {
    table: Fixture,
    settling: Settling,
    now: Instant,
}

impl Dashboard {
    fn new() -> Self {
        Self {
            table: Fixture::new(),
            settling: Settling::new(&[Attention::NeedsYou], SETTLE).unwrap(),
            now: Instant::now(),
        }
    }

    fn ask(&self, path: &str, actions: &[&str]) -> String {
        let needs: Vec<_> =
            actions.iter().map(|it| json!({ "action": it, "reason": null })).collect();
        self.table.say(path, json!({ "needs_you": needs })).record.session.clone()
    }

    /// Reads the news, lets this many milliseconds pass, and gives the actions announced by then.
    fn after(&mut self, millis: u64) -> Vec<String> {
        self.table.news().iter().for_each(|change| self.settling.note(change, self.now));
        self.now += Duration::from_millis(millis);
        let mut announced = Vec::new();
        while self.time_left() == Some(Duration::ZERO) {
            announced.extend(self.judge().map(|alert| alert.need.unwrap().action));
        }
        announced
    }

    fn time_left(&self) -> Option<Duration> {
        Some(self.settling.next_due()?.0.saturating_duration_since(self.now))
    }

    fn judge(&mut self) -> Option<Alert> {
        self.settling.judge_next(|session| self.table.engine().entry(session, true)).unwrap()
    }
}

#[test]
fn each_need_is_announced_once_when_its_own_time_is_up() {
    let mut board = Dashboard::new();
    board.ask("/a", &["first"]);
    assert!(board.after(1_000).is_empty());
    board.ask("/a", &["first", "second"]);
    assert!(board.after(999).is_empty());
    assert_eq!(board.after(1), ["first"]);
    assert_eq!(board.time_left(), Some(Duration::from_secs(1)));
    board.ask("/a", &["second", "first"]);
    assert_eq!(board.after(60_000), ["second"]);
    assert_eq!(board.time_left(), None);
}

#[test]
fn a_need_that_closes_or_ends_in_time_is_never_announced() {
    let mut board = Dashboard::new();
    board.ask("/a", &["approved by a rule"]);
    let ended = board.ask("/b", &["its agent leaves"]);
    assert!(board.after(1_999).is_empty());
    board.ask("/a", &[]);
    board.table.end_session(&ended, None).unwrap();
    assert!(board.after(60_000).is_empty());
}

#[test]
fn a_need_that_opens_again_starts_afresh_and_counts_once() {
    let mut board = Dashboard::new();
    for actions in [&["again"][..], &[], &["again"]] {
        board.ask("/a", actions);
    }
    assert_eq!(board.after(2_000), ["again"]);

    board.ask("/b", &["late"]);
    board.after(1_000);
    board.ask("/b", &[]);
    board.ask("/b", &["late"]);
    assert!(board.after(1_999).is_empty());
    assert_eq!(board.after(1), ["late"]);
}

#[test]
fn a_hello_after_a_gap_announces_only_what_is_new() {
    let mut board = Dashboard::new();
    board.ask("/a", &["old"]);
    assert_eq!(board.after(2_000), ["old"]);
    board.ask("/a", &["old", "new"]);
    board.table.news();
    board.settling.note(&board.table.changes(None).unwrap()[0], board.now);
    assert_eq!(board.after(2_000), ["new"]);
}

#[test]
fn a_need_keeps_its_turn_while_the_table_cannot_be_read() {
    let mut board = Dashboard::new();
    board.ask("/a", &["kept"]);
    board.after(0);
    let busy = Error::new(Code::StoreBusy, None, "locked");
    assert_eq!(board.settling.judge_next(|_| Err(busy.clone())).unwrap_err(), busy);
    assert_eq!(board.after(2_000), ["kept"]);
}

#[test]
fn an_alert_knows_when_its_need_has_closed() {
    let mut board = Dashboard::new();
    let asked = [("/a", "stays"), ("/b", "closes"), ("/c", "opens again"), ("/d", "ends")];
    let sessions = asked.map(|(path, action)| board.ask(path, &[action]));
    board.after(0);
    let alerts = asked.map(|_| board.judge().unwrap());
    assert!(alerts.iter().all(|alert| alert.is_open()));
    board.ask("/b", &[]);
    board.ask("/c", &[]);
    board.ask("/c", &["opens again"]);
    board.table.end_session(&sessions[3], None).unwrap();
    board.after(0);
    board.settling.note(&board.table.changes(None).unwrap()[0], board.now);
    assert_eq!(alerts.map(|alert| alert.is_open()), [true, false, false, false]);
}
