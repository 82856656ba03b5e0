//! The store's folder: where it is, that it is private, and the plain files in it.

use std::{
    env,
    fs::{self, DirBuilder, File, Metadata, OpenOptions, TryLockError},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use presence_core::{Code, Error, Result, Timestamp, one_line};

use super::trouble::Trouble;
use crate::options::random;

const DATABASE: &str = "presence.db";
const ROLLBACK: &str = "presence.db-journal";
const DAMAGED: &str = "damaged-";
const STORE_VARIABLE: &str = "ARCANE_PRESENCE_STORE";

/// The home folder by the environment alone, so that a sandbox never gets a silent second store.
pub(crate) fn home() -> Option<PathBuf> {
    let variable = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
    env::var_os(variable).map(PathBuf::from).filter(|home| home.is_absolute())
}

/// The folder of the shared table: `explicit`, else the variable's, else the default.
pub fn store_folder(explicit: Option<&Path>) -> Result<PathBuf> {
    let from_variable = env::var_os(STORE_VARIABLE).filter(|it| !it.is_empty()).map(PathBuf::from);
    let folder = explicit.or(from_variable.as_deref()).unwrap_or(Path::new("~/.arcane/presence"));
    if folder.as_os_str().is_empty() || folder.as_os_str().as_encoded_bytes().contains(&0) {
        return Err(Error::argument("store", "must be the path of a folder"));
    }
    let unavailable = |message| Error::new(Code::StoreUnavailable, None, message);
    let shown = folder.display();
    match folder.strip_prefix("~") {
        Ok(rest) => home().map(|home| home.join(rest)).ok_or_else(|| {
            unavailable(format!(
                "cannot find the store {shown} without a home folder: \
                 set HOME to an absolute path, or set {STORE_VARIABLE} to the store's folder"
            ))
        }),
        // Absolute, so that it stays put when the process changes directory.
        Err(_) => std::path::absolute(folder).map_err(|error| {
            unavailable(format!("cannot find the store {shown}: {error}; give an absolute path"))
        }),
    }
}

/// Keeps a hook's last failure for `status` to show. A hook has nobody to tell if this fails.
pub fn note_hook_failure(folder: &Path, message: &str) {
    let folder = Folder::new(folder.to_owned());
    if folder.prepare().is_ok()
        && let Ok(mut file) = private_file().truncate(true).open(folder.hook_failure())
    {
        let _ = file.write_all(format!("{}\n", one_line(message)).as_bytes());
    }
}

/// Opens for writing, creating the file for its owner alone.
fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true);
    options
}

/// Tells a file from another that took its place. Windows replaces no file that is open.
pub(super) type FileId = (u64, u64);

fn id_of(file: &Metadata) -> FileId {
    #[cfg(unix)]
    use std::os::unix::fs::MetadataExt;
    #[cfg(unix)]
    return (file.dev(), file.ino());
    #[cfg(not(unix))]
    return (0, u64::from(file.is_dir()));
}

/// The permission bits that others have.
fn others_mode(file: &Metadata) -> u32 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(file) & 0o077;
    #[cfg(not(unix))]
    return id_of(file).0 as u32;
}

/// The right to use the database, for one transaction.
pub(super) struct Lock(Option<File>);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that is being spawned holds the descriptor too.
        if let Some(file) = &self.0 {
            let _ = file.unlock();
        }
    }
}

pub(crate) struct Folder {
    pub path: PathBuf,
    pub database: PathBuf,
    pub doorbell: PathBuf,
    lock: PathBuf,
}

impl Folder {
    pub(super) fn new(path: PathBuf) -> Self {
        let [database, doorbell, lock] = [DATABASE, "doorbell", "lock"].map(|name| path.join(name));
        Self { path, database, doorbell, lock }
    }

    pub fn hook_failure(&self) -> PathBuf {
        self.path.join("hook-failure")
    }

    /// Creates the folder if need be, and refuses one that is not this user's alone to write.
    pub(super) fn prepare(&self) -> Result<(), Trouble> {
        let found = fs::metadata(&self.path).or_else(|_| {
            let mut builder = DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            builder.recursive(true).create(&self.path)?;
            fs::metadata(&self.path)
        })?;
        if !found.is_dir() {
            return Err(Trouble::unavailable("it is not a folder", "choose another path"));
        }
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&found) != rustix::process::geteuid().as_raw() {
            let fix = "run as that user, or choose a folder of your own";
            return Err(Trouble::unavailable("another user owns the folder", fix));
        }
        if others_mode(&found) & 0o022 != 0 {
            let fix = "name a folder for the store alone, or if this is one, make it private with chmod 700";
            return Err(Trouble::unavailable("other users can write to the folder", fix));
        }
        Ok(())
    }

    pub(super) fn is_writable(&self) -> bool {
        #[cfg(unix)]
        {
            use rustix::fs::{Access, AtFlags, CWD, accessat};
            let verdict = accessat(CWD, &self.path, Access::WRITE_OK, AtFlags::EACCESS);
            !verdict.is_err_and(|error| forbids_writing(&error.into()))
        }
        #[cfg(not(unix))]
        true
    }

    /// Takes the lock without waiting. The file is opened afresh, because a descriptor that lived
    /// on would be shared with forked children, and its lock with it.
    pub(super) fn try_lock(&self) -> Result<Lock, Trouble> {
        let file = match File::open(&self.lock) {
            Ok(file) => file,
            Err(_) => match self.prepare().map(|()| private_file().open(&self.lock))? {
                Ok(file) => file,
                // Nobody can have written without one, and SQLite's own locks still hold.
                Err(error) if forbids_writing(&error) && !self.lock.exists() => {
                    return Ok(Lock(None));
                }
                Err(error) => return Err(error.into()),
            },
        };
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(Trouble::Busy),
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
        let locked = file.metadata();
        let lock = Lock(Some(file));
        let still_there = Some(id_of(&locked?)) == fs::metadata(&self.lock).ok().map(|m| id_of(&m));
        if still_there { Ok(lock) } else { Err(Trouble::Busy) }
    }

    pub(super) fn database_id(&self) -> Option<FileId> {
        fs::metadata(&self.database).ok().map(|file| id_of(&file))
    }

    /// Creates the database as an empty file, which SQLite would leave readable to others.
    pub(super) fn create_database(&self) -> io::Result<()> {
        private_file().truncate(true).open(&self.doorbell)?;
        private_file().open(&self.database).map(drop)
    }

    /// Whether the present database has ever held a change: if so, it should not be empty.
    pub(super) fn has_rung(&self) -> bool {
        fs::metadata(&self.doorbell).is_ok_and(|doorbell| doorbell.len() > 0)
    }

    pub(super) fn ring(&self) {
        // Watchers also poll slowly, so a failure only delays them.
        if let Ok(mut doorbell) = private_file().open(&self.doorbell) {
            let _ = doorbell.write(b"\n");
        }
    }

    /// Moves a damaged database and its rollback journal out of the way, and keeps them.
    pub(super) fn set_aside(&self, now: Timestamp) -> Result<(), Trouble> {
        let tag = u32::from_le_bytes(random().map_err(Trouble::Other)?);
        for name in [DATABASE, ROLLBACK] {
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
        survey.exposed.extend(
            fs::metadata(&self.path)
                .is_ok_and(|it| others_mode(&it) != 0)
                .then(|| self.path.clone()),
        );
        for entry in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            let (name, Ok(file)) = (entry.file_name(), entry.metadata()) else { continue };
            let name = name.to_string_lossy();
            survey.bytes += if file.is_file() { file.len() } else { 0 };
            if name.starts_with(DAMAGED) && name.ends_with(DATABASE) {
                survey.set_aside.push(entry.path());
            } else if name == DATABASE && others_mode(&file) != 0 {
                survey.exposed.push(entry.path());
            }
        }
        survey.set_aside.sort();
        survey
    }
}

pub(super) fn forbids_writing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
}

#[derive(Default)]
pub(crate) struct Survey {
    pub bytes: u64,
    /// Damaged databases, oldest first.
    pub set_aside: Vec<PathBuf>,
    /// What other users can read.
    pub exposed: Vec<PathBuf>,
}
