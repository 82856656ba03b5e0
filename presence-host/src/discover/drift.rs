//! Whether what a session reported is still true of its checkout.

use std::{collections::BTreeMap, io, path::Path, sync::Arc};

use presence_core::Record;
use serde::Serialize;

use super::{config_values::GitConfig, files::real_folder, git_program, head::Tip, layout::Layout};

/// A checkout's branch and commit at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Head {
    /// The branch, or the short commit id when detached; none outside git.
    pub branch: Option<String>,
    /// The full commit id; none before the first commit, or when the reporter recorded none.
    pub commit: Option<String>,
}

/// What a session reported, beside what its checkout holds now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Drift {
    /// The session's ref.
    pub session: String,
    /// The path of its checkout.
    pub checkout: String,
    /// What it last reported.
    pub reported: Head,
    /// What is there now; none when the checkout is gone or unreadable.
    pub current: Option<Head>,
    /// Whether no file is staged, changed or untracked; none when git cannot tell.
    pub clean: Option<bool>,
    /// Whether `reported` still holds; none when `current` is.
    pub agree: Option<bool>,
    /// What was found and what to do, for a person. The wording may change between releases.
    pub note: String,
}

/// A checkout in which several agents work.
#[derive(Serialize)]
pub struct SharedCheckout<'a> {
    /// Its path.
    pub checkout: &'a str,
    /// Their refs.
    pub sessions: Vec<&'a str>,
}

/// The checkouts that these sessions share, by path.
pub fn shared_checkouts(records: &[Arc<Record>]) -> Vec<SharedCheckout<'_>> {
    let mut checkouts = BTreeMap::<&str, Vec<&str>>::new();
    for record in records {
        checkouts.entry(&record.checkout.path).or_default().push(&record.session);
    }
    let shared = checkouts.into_iter().filter(|(_, sessions)| sessions.len() > 1);
    shared.map(|(checkout, sessions)| SharedCheckout { checkout, sessions }).collect()
}

/// Reads the checkout of `record`, which was reported at `commit`.
pub(crate) fn drift(record: &Record, commit: Option<&str>) -> Drift {
    let reported = Head { branch: record.checkout.branch.clone(), commit: commit.map(Into::into) };
    let (current, clean, agree, note) = match read(Path::new(&record.checkout.path), &reported) {
        Ok((current, clean)) => {
            let (agree, mut note) = compare(&reported, &current);
            if clean == Some(false) {
                note += " The working tree has uncommitted changes.";
            }
            (Some(current), clean, Some(agree), note)
        }
        Err(problem) => {
            let note = format!("The checkout {problem}. End the session if its work is over.");
            (None, None, None, note)
        }
    };
    let (session, checkout) = (record.session.clone(), record.checkout.path.clone());
    Drift { session, checkout, reported, current, clean, agree, note }
}

/// The head and whether the tree is clean, or what is wrong with the checkout.
fn read(path: &Path, reported: &Head) -> Result<(Head, Option<bool>), String> {
    if !path.is_absolute() {
        return Err("was not reported as an absolute path on this machine".into());
    }
    let folder = real_folder(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => "is gone".into(),
        kind => format!("cannot be read: {kind}"),
    })?;
    let layout = Layout::find(&folder);
    // What is left of a removed worktree must not answer with the repository around it.
    let Some(dirs) = layout.git.filter(|_| layout.checkout == folder) else {
        let never_in_git = *reported == Head::default();
        return never_in_git
            .then(Default::default)
            .ok_or_else(|| "is not the top of a readable git working tree".into());
    };
    let position = Tip::read(&dirs);
    let config = GitConfig::read(&dirs, position.branch.as_deref(), &folder, &folder);
    let position = position.labelled(&dirs, &config);
    if position.branch.is_none() {
        return Err("has a HEAD that cannot be read".into());
    }
    Ok((Head { branch: position.branch, commit: position.commit }, git_program::is_clean(&folder)))
}

fn compare(reported: &Head, current: &Head) -> (bool, String) {
    let Some(branch) = &current.branch else {
        return (true, "The folder is not a git checkout, as reported.".into());
    };
    let advice = "Check that the agent expects this, and have it report again.";
    // Short ids of one commit may differ in length.
    let is_short_id = |name: &str| {
        name.len() >= 4 && current.commit.as_ref().is_some_and(|id| id.starts_with(name))
    };
    match &reported.branch {
        Some(was) if was == branch || (is_short_id(was) && is_short_id(branch)) => {}
        was => {
            let was = was.as_deref().unwrap_or("no branch");
            return (false, format!("The checkout has moved from {was} to {branch}. {advice}"));
        }
    }
    let short = |id: &str| id.chars().take(12).collect::<String>();
    match (&reported.commit, &current.commit) {
        (Some(was), now) if Some(was) != now.as_ref() => {
            let (was, now) = (short(was), now.as_deref().map_or("no commit".into(), short));
            (false, format!("The branch {branch} has moved from {was} to {now}. {advice}"))
        }
        (None, Some(_)) => (true, "The branch is as reported; no commit was recorded.".into()),
        _ => (true, "The branch and commit are as reported.".into()),
    }
}
