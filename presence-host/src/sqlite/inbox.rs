//! The inbox: a folder with a file for each hook that found the store locked.

use std::{
    collections::VecDeque,
    fs,
    io::{self, ErrorKind, Read, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use presence_core::{__private::store::Letter, Code, Error};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::trouble::Trouble;
use crate::sys::{VANISHING, create_private_folder, open_unblocked, random::random};

const MAX_LETTERS: usize = 20_000;
/// Twice the largest report, so that anything which could be applied fits.
const MAX_LETTER_BYTES: u64 = 128 << 10;
/// How many digits of a name give its place in the order.
const DIGITS: usize = 20;
/// The age at which an unfinished file is taken for that of a killed hook.
const ABANDONED: Duration = Duration::from_secs(60);

/// What a file holds.
#[derive(Serialize, Deserialize)]
pub(super) struct Envelope {
    /// The binding and version that ran the hook.
    pub reporter: String,
    #[serde(flatten)]
    pub letter: Letter,
}

pub(crate) struct Inbox(pub(super) PathBuf);

fn number(name: &str) -> Option<u64> {
    name.split_once('-').filter(|(digits, _)| digits.len() == DIGITS)?.0.parse().ok()
}

impl Inbox {
    /// One system call when it is empty, as its folder is then gone.
    pub fn has_letters(&self) -> io::Result<bool> {
        Ok(self.names()?.next().transpose()?.is_some())
    }

    pub fn count(&self) -> usize {
        self.names().map_or(0, |names| names.map_while(Result::ok).count())
    }

    /// Adds a letter after all that are there, even if the clock has stepped back.
    pub(super) fn post(&self, envelope: &impl Serialize) -> Result<(), Trouble> {
        let waiting = self.names()?.collect::<io::Result<Vec<_>>>()?;
        if waiting.len() >= MAX_LETTERS {
            let problem = format!("its inbox is full at {MAX_LETTERS} hooks");
            return Err(Trouble::unavailable(problem, "run `presence status` to see who locks it"));
        }
        let last = waiting.iter().max().and_then(|name| number(name)).unwrap_or(0);
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros();
        let (place, tag) =
            (last.saturating_add(1).max(now as u64), random().map_err(Trouble::Other)?);
        let path = self.0.join(format!("{place:0DIGITS$}-{:016x}", u64::from_le_bytes(tag)));
        let text = serde_json::to_vec(envelope).map_err(io::Error::from)?;
        let write = || {
            create_private_folder(&self.0)?;
            let mut draft = tempfile::NamedTempFile::new_in(&self.0)?;
            draft.write_all(&text)?;
            draft.persist(&path).map(drop).map_err(io::Error::from)
        };
        // Whoever empties the inbox removes its folder, perhaps between any two of those steps.
        let raced = |result: &io::Result<()>| {
            let kind = result.as_ref().map_err(io::Error::kind);
            kind.is_err_and(|kind| kind == ErrorKind::AlreadyExists || VANISHING.contains(&kind))
        };
        Ok((0..100).map(|_| write()).find(|result| !raced(result)).unwrap_or_else(write)?)
    }

    /// The letters' names, oldest first, with none missing before the last.
    pub(super) fn queue(&self) -> io::Result<VecDeque<String>> {
        // A listing can miss a file that arrives during it, yet show one that arrives later.
        let first = self.names()?.collect::<io::Result<Vec<_>>>()?;
        let Some(last) = first.into_iter().max() else { return Ok(VecDeque::new()) };
        let mut names = self.names()?.collect::<io::Result<Vec<_>>>()?;
        names.retain(|name| *name <= last);
        names.sort_unstable();
        Ok(names.into())
    }

    /// The inner error is the letter's own fault, which no later try would mend.
    pub(super) fn open<T: DeserializeOwned>(&self, name: &str) -> io::Result<Result<T, Error>> {
        let (path, mut text) = (self.0.join(name), Vec::new());
        if path.symlink_metadata()?.is_file() {
            open_unblocked(&path)?.take(MAX_LETTER_BYTES).read_to_end(&mut text)?;
        }
        // serde's message may quote the text.
        let unreadable = |_| Error::new(Code::InvalidJson, None, "its file cannot be read");
        Ok(serde_json::from_slice(&text).map_err(unreadable))
    }

    /// Deletes letters that are applied. One that stays is passed over, and deleted, next time.
    pub(super) fn discard(&self, names: &[String]) {
        names.iter().for_each(|name| _ = fs::remove_file(self.0.join(name)));
    }

    /// Removes the folder, unless more has come.
    pub(super) fn close(&self) {
        if fs::remove_dir(&self.0).is_err() {
            let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
            let drafts =
                entries.filter(|it| it.file_name().as_encoded_bytes().starts_with(b".tmp"));
            drafts
                .map(|it| it.path())
                .filter(|it| is_abandoned(it))
                .for_each(|it| _ = fs::remove_file(it));
        }
    }

    fn names(&self) -> io::Result<impl Iterator<Item = io::Result<String>>> {
        let entries = match fs::read_dir(&self.0) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                None
            }
            entries => Some(entries?),
        };
        let name = |entry: fs::DirEntry| entry.file_name().into_string().ok();
        let letter = move |entry| name(entry).filter(|name| number(name).is_some());
        Ok(entries.into_iter().flatten().filter_map(move |entry| entry.map(letter).transpose()))
    }
}

fn is_abandoned(path: &Path) -> bool {
    let modified = path.metadata().and_then(|file| file.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED))
}
