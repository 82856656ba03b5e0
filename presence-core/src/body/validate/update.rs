//! The rules of a session's update, which are a report's with looser needs.

use super::checker::{Checker, Field};
use crate::{
    Body, Code, Dialect, Need, Result, Update,
    body::json::Kind,
    contract::text::{is_blank, one_line},
    limits::MAX_NEEDS,
};

/// Reads `{status?, spell?, task?, message?, needs?}`.
pub fn validate_update(body: impl Body) -> Result<Update> {
    let json = body.to_json(Dialect::default())?;
    let mut checker = Checker::first_fault();
    let update = checker.update(Field::root(json.root()));
    checker.verdict(update)
}

impl Checker {
    fn update(&mut self, body: Field<'_>) -> Option<Update> {
        let keys = ["status", "spell", "task", "message", "needs"];
        let [status, spell, task, message, needs] = self.object(&body, keys, 0)?;
        let list = |checker: &mut Self, field: Field<'_>| {
            checker.list(field, MAX_NEEDS, Code::TooManyLines, Self::loose_need)
        };
        Some(Update {
            status: self.status(status),
            spell: self.nullable(spell, Self::line),
            task: self.nullable(task, Self::line),
            message: self.nullable(message, Self::line),
            needs: self.nullable(needs, list).map(Option::unwrap_or_default),
        })
    }

    /// A line to split, or an object whose reason may be left out.
    fn loose_need(&mut self, field: Field<'_>) -> Option<Need> {
        let Kind::String(line) = field.value?.kind() else {
            let [action, reason] = self.object(&field, ["action", "reason"], 1)?;
            let action = self.filled_line(action);
            let reason = self.nullable(reason, Self::line).flatten();
            return Some(Need { action: action?, reason });
        };
        let need = Need::from(&**line);
        let action = one_line(&need.action);
        if is_blank(&action) {
            return self.invalid(field, || "must name an action");
        }
        Some(Need { action, reason: need.reason.as_deref().map(one_line) })
    }
}
