//! The store's folder: where it is, that it is private, and the plain files in it.

use std::{
    env, fs,
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use presence_core::{__private::invalid_argument, Code, Error, Result, Timestamp};

use super::{
    inbox::Inbox,
    trouble::{Trouble, forbids_writing},
};
use crate::sys::{self, FileId, home, identify, privacy, private_file, random::random};

const DATABASE: &str = "presence.db";
const ROLLBACK: &str = "presence.db-journal";
const DAMAGED: &str = "damaged-";
/// The variable that names the store.
pub const STORE_VARIABLE: &str = "ARCANE_PRESENCE_STORE";

/// The folder of the shared table: `explicit`, else the variable's, else the default.
pub fn store_folder(explicit: Option<&Path>) -> Result<PathBuf> {
    let from_variable = env::var_os(STORE_VARIABLE).filter(|it| !it.is_empty()).map(PathBuf::from);
    let default = PathBuf::from_iter(["~", ".arcane", "presence"]);
    let folder = explicit.or(from_variable.as_deref()).unwrap_or(&default);
    if folder.as_os_str().is_empty() || folder.as_os_str().as_encoded_bytes().contains(&0) {
        return Err(invalid_argument("store", "must be the path of a folder"));
    }
    let unavailable = |message| Error::new(Code::StoreUnavailable, None, message);
    let shown = folder.display();
    match folder.strip_prefix("~") {
        Ok(rest) => home().map(|home| home.join(rest)).ok_or_else(|| {
            unavailable(format!(
                "cannot find the store {shown} without a home folder: \
                 set {} to an absolute path, or set {STORE_VARIABLE} to the store's folder",
                sys::HOME_VARIABLE
            ))
        }),
        // Absolute, so that it stays put when the process changes directory.
        Err(_) => std::path::absolute(folder).map_err(|error| {
            unavailable(format!("cannot find the store {shown}: {error}; give an absolute path"))
        }),
    }
}

/// Whether other users may read a file or folder.
pub fn is_exposed(path: &Path) -> bool {
    fs::metadata(path).and_then(|found| privacy(path, &found)).is_ok_and(|it| it.is_exposed)
}

/// Which file is at a path, and enough to notice that another program has written it.
#[derive(Clone, Copy, Hash)]
pub(super) struct FileState {
    pub id: FileId,
    size: u64,
    modified: Option<SystemTime>,
}

pub(crate) struct Folder {
    pub path: PathBuf,
    pub database: PathBuf,
    pub doorbell: PathBuf,
    pub inbox: Inbox,
    pub(super) lock: PathBuf,
    pub(super) may_create: bool,
}

impl Folder {
    pub(super) fn new(path: PathBuf) -> Self {
        let [database, doorbell, inbox, lock] =
            [DATABASE, "doorbell", "inbox", "lock"].map(|name| path.join(name));
        Self { path, database, doorbell, inbox: Inbox(inbox), lock, may_create: true }
    }

    /// Fails if there is no store and none may be made. A folder alone is none: arcane-cli's daemon
    /// keeps its token in the same one.
    pub(super) fn require(&self) -> Result<(), Trouble> {
        if self.may_create || self.database_state()?.is_some() {
            Ok(())
        } else {
            Err(Trouble::Missing)
        }
    }

    /// Creates the folder if need be, and refuses one that is not this user's alone to write.
    pub(super) fn prepare(&self) -> Result<(), Trouble> {
        self.require()?;
        let found = fs::metadata(&self.path).or_else(|error| {
            if !self.may_create {
                return Err(error);
            }
            sys::create_private_folder(&self.path)?;
            fs::metadata(&self.path)
        })?;
        if !found.is_dir() {
            return Err(Trouble::unavailable("it is not a folder", "choose another path"));
        }
        let privacy = privacy(&self.path, &found)?;
        if !privacy.is_ours {
            let fix = "run as that user, or choose a folder of your own";
            return Err(Trouble::unavailable("another user owns the folder", fix));
        }
        if privacy.others_write {
            let fix = "name a folder for the store alone, or if this is one, make it private \
                with chmod 700 (on Windows, icacls)";
            return Err(Trouble::unavailable("other users can write to the folder", fix));
        }
        Ok(())
    }

    pub fn is_writable(&self) -> bool {
        !sys::check_write_access(&self.path).is_err_and(|error| forbids_writing(&error))
    }

    /// None only if there is surely no database.
    pub(super) fn database_state(&self) -> io::Result<Option<FileState>> {
        match identify(&self.database) {
            Ok((id, file)) => {
                Ok(Some(FileState { id, size: file.len(), modified: file.modified().ok() }))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Fails if the disk will not give all of the database.
    pub(super) fn read_through(&self) -> io::Result<()> {
        io::copy(&mut fs::File::open(&self.database)?, &mut io::sink()).map(drop)
    }

    /// Creates the database as an empty file, which SQLite would leave readable to others.
    pub(super) fn create_database(&self) -> io::Result<()> {
        private_file().truncate(true).open(&self.doorbell)?;
        sys::create_private_file(&self.database)
    }

    /// Whether the present database has ever held a change: if so, it should not be empty.
    pub(super) fn has_rung(&self) -> bool {
        fs::metadata(&self.doorbell).is_ok_and(|doorbell| doorbell.len() > 0)
    }

    pub(super) fn ring(&self) -> io::Result<()> {
        private_file().open(&self.doorbell)?.write_all(b"\n")
    }

    /// Wakes watchers without counting as a change for `has_rung`.
    pub(super) fn tap(&self) -> io::Result<()> {
        private_file().open(&self.doorbell)?.set_modified(SystemTime::now())
    }

    /// Moves a damaged database and its rollback journal out of the way, and keeps them.
    pub(super) fn set_aside(&self, now: Timestamp) -> Result<(), Trouble> {
        let tag = u32::from_le_bytes(random().map_err(Trouble::Other)?);
        let is_hot = fs::metadata(self.path.join(ROLLBACK)).is_ok_and(|file| file.len() > 0);
        for name in [DATABASE].into_iter().chain(is_hot.then_some(ROLLBACK)) {
            let aside = format!("{DAMAGED}{}-{tag:08x}-{name}", now.as_millis());
            match fs::rename(self.path.join(name), self.path.join(aside)) {
                Err(error) if error.kind() != ErrorKind::NotFound => {
                    let fix = "make the folder writable, or delete presence.db from it";
                    let problem = format!("it is damaged and cannot be moved aside ({error})");
                    return Err(Trouble::unavailable(problem, fix));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// What `status` says of the folder.
    pub fn survey(&self) -> Survey {
        let mut survey = Survey::default();
        let exposed = [&self.path, &self.database].into_iter().filter(|path| is_exposed(path));
        survey.exposed.extend(exposed.cloned());
        for entry in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            let (name, Ok(file)) = (entry.file_name(), entry.metadata()) else { continue };
            let name = name.to_string_lossy();
            survey.bytes += if file.is_file() { file.len() } else { 0 };
            if name.starts_with(DAMAGED) && name.ends_with(DATABASE) {
                survey.set_aside.push(entry.path());
            }
        }
        survey.set_aside.sort();
        survey
    }
}

#[derive(Default)]
pub(crate) struct Survey {
    pub bytes: u64,
    /// Damaged databases, oldest first.
    pub set_aside: Vec<PathBuf>,
    /// What other users can read.
    pub exposed: Vec<PathBuf>,
}
