//! The rules of the two bodies, checked in arcane-cli's order.

mod checker;
mod update;

pub(crate) use checker::{Checker, Finding};
use checker::{Field, Path};
pub use update::validate_update;

use crate::{
    Agent, Alias, AliasContext, Body, BodyKind, Checkout, Code, Dialect, End, Harness, Need,
    Origin, Provider, Remote, Report, Repository, Result, Status,
    body::json::Value,
    contract::refs::{RefKind, is_lower_hex, parse_ref},
    limits::{MAX_ALIASES, MAX_NEEDS},
};

/// Checks a report and returns it normalized.
///
/// # Errors
/// The first fault: `too_large`, `invalid_json`, `unknown_field`, `missing_field`,
/// `invalid_field` or `too_many_lines`.
pub fn validate_report(body: impl Body, dialect: Dialect) -> Result<Report> {
    let json = body.to_json(dialect)?;
    let mut checker = Checker::first_fault();
    let report = checker.report(Field::root(json.root()), dialect);
    checker.verdict(report)
}

/// Checks an end request.
///
/// # Errors
/// As for [`validate_report`].
pub fn validate_end(body: impl Body) -> Result<End> {
    let json = body.to_json(Dialect::default())?;
    let mut checker = Checker::first_fault();
    let end = checker.end(Field::root(json.root()));
    checker.verdict(end)
}

/// Every fault, in the order in which validation meets them.
pub(crate) fn findings(body: Value<'_>, kind: BodyKind, dialect: Dialect) -> Vec<Finding> {
    let mut checker = Checker::every_fault();
    match kind {
        BodyKind::Report => drop(checker.report(Field::root(body), dialect)),
        BodyKind::End => drop(checker.end(Field::root(body))),
    }
    checker.findings
}

// Each rule checks all its fields before it gives up with `?`, so that `diagnose` sees them all.
impl Checker {
    fn report(&mut self, body: Field<'_>, dialect: Dialect) -> Option<Report> {
        let needs = dialect.needs_key();
        let keys = [
            "status",
            "harness",
            "agent",
            "repository",
            "checkout",
            "spell",
            "task",
            "message",
            needs,
        ];
        let [status, harness, agent, repository, checkout, spell, task, message, needs] =
            self.object(&body, keys, 5)?;
        let status = self.status(status);
        let harness = self.name(harness, Harness::ALL);
        let agent = self.agent(agent);
        let repository = self.repository(repository);
        let checkout = self.checkout(checkout);
        // An absent key is `None` here, and a faulty one has left a finding.
        let spell = self.nullable(spell, Self::line);
        let task = self.nullable(task, Self::line);
        let message = self.nullable(message, Self::line);
        let needs = self.list(needs, MAX_NEEDS, Code::TooManyLines, Self::need);
        Some(Report {
            status: status?,
            harness: harness?,
            agent: agent?,
            repository: repository?,
            checkout: checkout?,
            spell,
            task,
            message,
            needs,
            dialect,
        })
    }

    fn end(&mut self, body: Field<'_>) -> Option<End> {
        let [checkout] = self.object(&body, ["checkout"], 1)?;
        let [path] = self.object(&checkout, ["path"], 1)?;
        Some(End { path: self.path(path)? })
    }

    fn status(&mut self, field: Field<'_>) -> Option<Status> {
        if field.value?.as_str() == Some(Status::Done.as_str()) {
            return self.invalid(field, || {
                "cannot be reported as done: end the session instead (over HTTP, POST /v0/sessions/end)"
            });
        }
        self.name(field, Status::REPORTABLE)
    }

    fn agent(&mut self, field: Field<'_>) -> Option<Agent> {
        let keys = ["ref", "slug", "name", "origin", "definition_revision", "aliases"];
        let [reference, slug, name, origin, revision, aliases] = self.object(&field, keys, 6)?;
        let reference = self.nullable(reference, |checker, field| {
            let valid = |text: &str| parse_ref(text, Some(RefKind::Agent)).is_ok();
            checker.string_that(
                field,
                valid,
                "must be arcane:agent: and a lower-case UUIDv7, or null",
            )
        });
        let origin = self.nullable(origin, |checker, field| checker.name(field, Origin::ALL));
        let revision = self.nullable(revision, |checker, field| {
            let digest = |hex: &str| hex.len() == 64 && is_lower_hex(hex.as_bytes());
            let valid = |text: &str| text.strip_prefix("sha256:").is_some_and(digest);
            checker.string_that(
                field,
                valid,
                "must be sha256: and 64 lower-case hex digits, or null",
            )
        });
        let aliases = self.list(aliases, MAX_ALIASES, Code::InvalidField, Self::alias);
        let slug = self.nullable(slug, Self::line);
        let name = self.nullable(name, Self::line);
        Some(Agent {
            reference: reference?,
            slug: slug?,
            name: name?,
            origin: origin?,
            definition_revision: revision?,
            aliases: aliases?,
        })
    }

    fn alias(&mut self, field: Field<'_>) -> Option<Alias> {
        let [value, context] = self.object(&field, ["value", "context"], 2)?;
        let value = self.filled_line(value);
        let context = self.name(context, AliasContext::ALL);
        Some(Alias { value: value?, context: context? })
    }

    fn repository(&mut self, field: Field<'_>) -> Option<Repository> {
        let [root, name, remote] = self.object(&field, ["root", "name", "remote"], 3)?;
        let remote = self.nullable(remote, Self::remote);
        let root = self.path(root);
        let name = self.filled_line(name);
        Some(Repository { root: root?, name: name?, remote: remote? })
    }

    fn remote(&mut self, field: Field<'_>) -> Option<Remote> {
        let [provider, url] = self.object(&field, ["provider", "url"], 2)?;
        let url = self.string(url);
        let provider = self.name(provider, Provider::ALL);
        Some(Remote { provider: provider?, url: url?.to_owned() })
    }

    fn checkout(&mut self, field: Field<'_>) -> Option<Checkout> {
        let [path, branch, linked] =
            self.object(&field, ["path", "branch", "linked_worktree"], 3)?;
        let linked = self.boolean(linked);
        let path = self.path(path);
        let branch = self.nullable(branch, Self::line);
        Some(Checkout { path: path?, branch: branch?, linked_worktree: linked? })
    }

    fn need(&mut self, field: Field<'_>) -> Option<Need> {
        let [action, reason] = self.object(&field, ["action", "reason"], 2)?;
        let action = self.filled_line(action);
        let reason = self.nullable(reason, Self::line);
        Some(Need { action: action?, reason: reason? })
    }

    fn path(&mut self, field: Field<'_>) -> Option<String> {
        self.string_that(field, |text| !text.is_empty(), "must not be empty")
    }

    fn list<T>(
        &mut self,
        field: Field<'_>,
        most: usize,
        too_many: Code,
        check: impl Fn(&mut Self, Field<'_>) -> Option<T>,
    ) -> Option<Vec<T>> {
        let array = self.array(field)?;
        let count = array.items().count();
        if count > most {
            self.fault(too_many, &field.path, array, || {
                format!("has {count} entries; at most {most} are allowed")
            });
        }
        let mut items = Vec::with_capacity(count.min(most));
        for (index, item) in array.items().enumerate() {
            items.extend(check(
                self,
                Field { value: Some(item), path: Path::Index(&field.path, index) },
            ));
        }
        Some(items)
    }
}
