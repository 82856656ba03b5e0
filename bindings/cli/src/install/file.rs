//! A settings file on disk, and the receipt that lets an uninstall put everything back.

use std::{
    error::Error,
    fmt, fs,
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::jsonc::Undo;
use crate::sys::{copy_access, is_read_only};

/// Kept beside the settings, and only when an uninstall could not do without it.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    made_file: bool,
    /// How many of the folders above the file were made for it.
    made_folders: usize,
    pub undo: Undo,
}

/// The file cannot be written, as under Nix. It holds the folder, if that is why.
#[derive(Debug)]
pub struct ReadOnly(Option<PathBuf>);

impl fmt::Display for ReadOnly {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(folder) => write!(f, "the folder {} is read-only", folder.display()),
            None => f.write_str("it is read-only"),
        }
    }
}

impl Error for ReadOnly {}

pub struct SettingsFile {
    path: PathBuf,
    /// Where `path` leads. Writing there keeps a symbolic link a link.
    target: PathBuf,
    content: Option<Vec<u8>>,
}

impl SettingsFile {
    pub fn read(path: &Path) -> io::Result<Self> {
        let content = read(path)?;
        let mut target = path.to_owned();
        // Not `canonicalize`, which fails for a link to a file that is yet to be made.
        while let Ok(next) = fs::read_link(&target) {
            target.pop();
            target.push(next);
        }
        Ok(Self { path: path.to_owned(), target, content })
    }

    /// Empty when there is no file.
    pub fn bytes(&self) -> &[u8] {
        self.content.as_deref().unwrap_or_default()
    }

    /// The receipt of the last install. Without one, an uninstall removes a little less.
    pub fn receipt(&self) -> Receipt {
        let bytes = read(&self.receipt_path()).ok().flatten();
        bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    /// Fails with [`ReadOnly`] if the file cannot be replaced, or `receipt` kept beside it.
    pub fn check_writable(&self, receipt: &Receipt) -> Result<(), ReadOnly> {
        // Replacing a file needs no right to write to it, and root needs none at all, so modes are
        // honoured here.
        if is_read_only(&self.target) {
            return Err(ReadOnly(None));
        }
        let files = [Some(&self.target), (*receipt != self.receipt()).then_some(&self.path)];
        let mut folders = files
            .into_iter()
            .flatten()
            .filter_map(|file| file.ancestors().skip(1).find(|folder| folder.exists()));
        folders
            .find(|it| is_read_only(it))
            .map_or(Ok(()), |folder| Err(ReadOnly(Some(folder.into()))))
    }

    pub fn install(&self, bytes: &[u8], mut receipt: Receipt) -> io::Result<()> {
        if self.content.is_none() {
            receipt.made_file = true;
            receipt.made_folders = self.folders().take_while(|folder| !folder.exists()).count();
            self.folders().take(1).try_for_each(fs::create_dir_all)?;
        }
        // The receipt goes first: hooks without one could not be taken out exactly.
        let before = self.receipt();
        let written = self.keep(&receipt).and_then(|()| self.write(bytes));
        if written.is_err() {
            let _ = self.keep(&before);
            self.remove_folders(&receipt);
        }
        written
    }

    pub fn uninstall(&self, bytes: &[u8], receipt: &Receipt) -> io::Result<()> {
        if receipt.made_file && bytes.is_empty() {
            fs::remove_file(&self.target)?;
        } else {
            self.write(bytes)?;
        }
        self.tidy(receipt)
    }

    /// Removes the receipt, and the folders that were made for the file.
    pub fn tidy(&self, receipt: &Receipt) -> io::Result<()> {
        self.keep(&Receipt::default())?;
        self.remove_folders(receipt);
        Ok(())
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        replace(&self.target, bytes, || match read(&self.path)? == self.content {
            true => Ok(()),
            false => Err(io::Error::other("another program has just changed it; try again")),
        })
    }

    fn keep(&self, receipt: &Receipt) -> io::Result<()> {
        let path = self.receipt_path();
        if *receipt != Receipt::default() {
            return replace(&path, &serde_json::to_vec(receipt)?, || Ok(()));
        }
        if path.exists() { fs::remove_file(path) } else { Ok(()) }
    }

    /// Not `*.json`, which Copilot would load.
    fn receipt_path(&self) -> PathBuf {
        self.path.with_file_name(".presence-undo")
    }

    fn folders(&self) -> impl Iterator<Item = &Path> {
        self.path.ancestors().skip(1)
    }

    fn remove_folders(&self, receipt: &Receipt) {
        // One that has been put to use since then is not empty, and stays.
        let _ = self.folders().take(receipt.made_folders).try_for_each(fs::remove_dir);
    }
}

fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::metadata(path) {
        Ok(file) if file.is_file() => fs::read(path).map(Some),
        Ok(_) => Err(io::Error::other("it is not a regular file")),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// Replaces a file in one step if `last_check` agrees. It keeps who may use it.
fn replace(path: &Path, bytes: &[u8], last_check: impl Fn() -> io::Result<()>) -> io::Result<()> {
    // It starts out private, as settings may hold keys.
    let mut draft = NamedTempFile::with_prefix_in(".presence-draft-", path.with_file_name(""))?;
    if path.exists() {
        copy_access(path, &draft)?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    last_check()?;
    Ok(draft.persist(path).map(drop)?)
}
