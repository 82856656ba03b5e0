//! Reads the branch and the commit at HEAD.

use std::{fs, io::Read, path::Path};

use presence_core::__private::one_line;

use super::{
    config_values::GitConfig,
    files, git_program,
    layout::GitDirs,
    reference::{Reference, commit_id, find_packed},
};
use crate::sys::path_from;

/// What stands in the `HEAD` file of a reftable repository.
const REFTABLE_PLACEHOLDER: &[u8] = b"refs/heads/.invalid";
/// Git's own limit.
const MAX_SYMBOLIC_DEPTH: usize = 5;
const MAX_COUNTED_PACKS: usize = 256;

/// Where HEAD is. An unborn branch has no commit; with neither, HEAD could not be read.
#[derive(Default)]
pub(super) struct Tip {
    pub branch: Option<String>,
    pub commit: Option<String>,
}

impl Tip {
    /// Follows HEAD. A detached one has no branch.
    pub(super) fn read(git: &GitDirs) -> Self {
        let mut name = match &git.head {
            Reference::Commit(id) => return Self { branch: None, commit: Some(id.clone()) },
            Reference::Symbolic(name) if name == REFTABLE_PLACEHOLDER => {
                return Self::ask(&git.dir);
            }
            Reference::Symbolic(name) => name.clone(),
        };
        for _ in 0..MAX_SYMBOLIC_DEPTH {
            let commit = match Reference::read(&git.common.join(path_from(&name))) {
                Some(Reference::Symbolic(next)) => {
                    name = next;
                    continue;
                }
                Some(Reference::Commit(id)) => Some(id),
                None => files::open(&git.common.join("packed-refs"))
                    .and_then(|(file, length)| find_packed(file, length, &name)),
            };
            return Self { branch: short_name(&name), commit };
        }
        Self::default()
    }

    fn ask(dir: &Path) -> Self {
        match git_program::head(dir) {
            Some((name, id)) => Self { branch: short_name(&name), commit: commit_id(&id) },
            None => Self::default(),
        }
    }

    /// Names a detached HEAD by its short commit id, as the contract does.
    pub(super) fn labelled(mut self, git: &GitDirs, settings: &GitConfig) -> Self {
        if let (None, Some(commit)) = (&self.branch, &self.commit) {
            let digits = settings.abbrev.unwrap_or_else(|| automatic_abbrev(&git.common));
            self.branch = Some(commit.chars().take(digits).collect());
        }
        self
    }
}

fn short_name(name: &[u8]) -> Option<String> {
    let short = ["refs/heads/", "refs/tags/", "refs/remotes/", "refs/"]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix.as_bytes()))?;
    Some(one_line(&String::from_utf8_lossy(short)))
}

/// Git's default length of a short id: 7 digits, and more from 16,384 packed objects on.
fn automatic_abbrev(common: &Path) -> usize {
    // A version 2 index has an 8-byte header, then 256 running totals.
    fn objects_in(index: &Path) -> Option<u64> {
        let (mut file, _) = files::open(index)?;
        let mut start = [0; 8 + 256 * 4];
        file.read_exact(&mut start).ok()?;
        Some(u32::from_be_bytes(*start.last_chunk()?).into())
    }
    let files = fs::read_dir(common.join("objects/pack")).into_iter().flatten().flatten();
    let indexes =
        files.map(|file| file.path()).filter(|path| path.extension() == Some("idx".as_ref()));
    let objects: u64 = indexes.take(MAX_COUNTED_PACKS).filter_map(|index| objects_in(&index)).sum();
    (u64::BITS - objects.leading_zeros()).div_ceil(2).max(7) as usize
}
