//! The top of a working copy that is not git's. Only its place is read, not its branch or remote.

use std::path::{Path, PathBuf};

use super::files::{self, LINE_BYTES, real_folder};
use crate::sys::path_from;

/// What Mercurial, Sapling, Subversion and Fossil keep at the top, and only there.
const MARKERS: [&str; 4] = [".hg", ".sl", ".svn/wc.db", ".fslckout"];

/// The main workspace of the Jujutsu workspace at `place`, if that is one.
pub(super) fn jujutsu_root(place: &Path) -> Option<PathBuf> {
    let dir = Some(place.join(".jj")).filter(|dir| dir.is_dir())?;
    // In an added workspace, `repo` is a file with the path of the main one's.
    let main = files::read(&dir.join("repo"), LINE_BYTES).and_then(|path| {
        let repo = real_folder(&dir.join(path_from(path.trim_ascii_end()))).ok()?;
        Some(repo.parent()?.parent()?.to_owned()).filter(|_| repo.ends_with(".jj/repo"))
    });
    Some(main.unwrap_or_else(|| place.into()))
}

pub(super) fn is_top(place: &Path) -> bool {
    MARKERS.iter().any(|marker| place.join(marker).exists())
}
