//! What must hold of an entry, wherever it came from.

use presence_core::{__private::one_line, Entry, Record, Report, Status, validate_report};

/// Validation would neither refuse nor change its record, and its name is one short line.
pub fn assert_sound(entry: &Entry) {
    let Record {
        harness, agent, repository, checkout, spell, task, message, needs, dialect, ..
    } = (*entry.record).clone();
    let (spell, task, message, needs) = (Some(spell), Some(task), Some(message), Some(needs));
    let status = Status::Idle;
    let report = Report {
        status,
        harness,
        agent,
        repository,
        checkout,
        spell,
        task,
        message,
        needs,
        dialect,
    };
    assert_eq!(validate_report(&report, dialect).unwrap(), report);
    assert_eq!(entry.name.as_deref().map(one_line), entry.name);
    assert_eq!(entry.outcome.is_some(), entry.record.status == Status::Done);
}
