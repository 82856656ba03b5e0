//! The copy of this program that hooks run, when the program itself may be deleted at any time.

use std::{
    collections::BTreeSet,
    env,
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use presence_host::__private::{HOME_VARIABLE, create_private_folder, home};
use tempfile::{Builder, NamedTempFile};

use super::file::SettingsFile;

/// In `~/.arcane`. Codex's trust in a hook is tied to the line's text, so the path never changes.
const FOLDER: &str = "presence-bin";
/// Lists the settings files that may name the copy, as a variable can put them anywhere.
const USERS: &str = "named-in.json";
/// Starts the name of a copy that was replaced while it ran.
const RETIRED: &str = ".retired-";

pub struct OwnCopy {
    folder: PathBuf,
    pub program: PathBuf,
}

/// The copy's path, if hooks must name it in place of the program at this resolved path.
pub fn standing_in_for(actual: &Path) -> Option<PathBuf> {
    let copy = OwnCopy::find()?.program;
    let is_copy = copy.canonicalize().is_ok_and(|it| actual.canonicalize().ok() == Some(it));
    (is_copy || is_in_environment(actual)).then_some(copy)
}

/// Whether a program is in a folder that pip, uv, conda or npm makes and people throw away.
fn is_in_environment(program: &Path) -> bool {
    let is_python = |root: &Path| {
        // uv may link a script to the wheel that it unpacked in its cache.
        root.extension().is_some_and(|it| it == "data")
            || ["pyvenv.cfg", "conda-meta"].iter().any(|mark| root.join(mark).exists())
    };
    program.iter().any(|name| name == "node_modules")
        || program.ancestors().nth(2).is_some_and(is_python)
}

impl OwnCopy {
    /// Where the copy is, or would be. None without a home folder.
    pub fn find() -> Option<Self> {
        let folder = home()?.join(".arcane").join(FOLDER);
        Some(Self { program: folder.join(format!("presence{}", env::consts::EXE_SUFFIX)), folder })
    }

    /// The copy that this program's hooks need, if they need one.
    pub fn needed() -> io::Result<Option<Self>> {
        if !is_in_environment(&env::current_exe()?.canonicalize()?) {
            return Ok(None);
        }
        let homeless = || io::Error::other(format!("set {HOME_VARIABLE} to an absolute path"));
        Self::find().ok_or_else(homeless).map(Some)
    }

    /// Makes the copy the same as this program, and says whether it was not.
    pub fn refresh(&self, dry_run: bool) -> io::Result<bool> {
        let source = env::current_exe()?;
        let bytes = fs::read(&source)?;
        let runs = which::which_global(&self.program).is_ok();
        let changed = !runs || fs::read(&self.program).ok().as_ref() != Some(&bytes);
        if changed && !dry_run {
            create_private_folder(&self.folder)?;
            let draft = self.draft(&bytes)?;
            draft.as_file().set_permissions(fs::metadata(source)?.permissions())?;
            // Closed first: a program that is open for writing cannot be run.
            let draft = draft.into_temp_path();
            draft.persist(&self.program).or_else(|refused| {
                self.retire().map_err(|_| refused.error)?;
                refused.path.persist(&self.program).map_err(io::Error::from)
            })?;
            self.delete_retired();
        }
        Ok(changed)
    }

    /// Notes which settings files name the copy, of these and of those that did before. If none
    /// does, and it is not `awaited` by hooks that are yet to be added, it removes the copy and
    /// says so.
    pub fn settle(&self, files: impl Iterator<Item = PathBuf>, awaited: bool) -> io::Result<bool> {
        if !self.folder.exists() {
            return Ok(false);
        }
        let list = self.folder.join(USERS);
        let known = File::open(&list).ok().and_then(|file| serde_json::from_reader(file).ok());
        let mut users: BTreeSet<PathBuf> = known.unwrap_or_default();
        users.extend(files);
        users.retain(|file| awaited || may_name_it(file));
        if !users.is_empty() {
            self.draft(&serde_json::to_vec(&users)?)?.persist(list)?;
            return Ok(false);
        }
        let existed = self.program.exists();
        for file in [&self.program, &list] {
            match fs::remove_file(file) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        self.delete_retired();
        // A folder that holds anything else is not empty, and stays.
        let _ = self.folder.ancestors().take(2).try_for_each(fs::remove_dir);
        Ok(existed)
    }

    fn draft(&self, bytes: &[u8]) -> io::Result<NamedTempFile> {
        let mut draft = NamedTempFile::with_prefix_in(".draft-", &self.folder)?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        Ok(draft)
    }

    /// Windows lets a running program be renamed, but not replaced or deleted.
    fn retire(&self) -> io::Result<()> {
        let rename = |aside: &Path| fs::rename(&self.program, aside);
        Builder::new().prefix(RETIRED).make_in(&self.folder, rename).map(drop)
    }

    /// One that still runs is left for the next time.
    fn delete_retired(&self) {
        for file in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if file.file_name().to_string_lossy().starts_with(RETIRED) {
                let _ = fs::remove_file(file.path());
            }
        }
    }
}

/// By its text, so that a person's own line counts, and a malformed file too.
fn may_name_it(settings: &Path) -> bool {
    SettingsFile::read(settings)
        .map_or(true, |file| String::from_utf8_lossy(file.bytes()).contains(FOLDER))
}
