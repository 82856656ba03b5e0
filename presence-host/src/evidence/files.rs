//! Reads the ends of harnesses' files: regular ones only, and none twice while it stays the same.

use std::{
    collections::HashMap,
    io::{self, Read, Seek, SeekFrom},
    iter,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use presence_harness::__private::{Question, Reading, TAIL_BYTES, Tail, Trouble, Verdict};

use crate::sys::{FileId, fork::Gated, identify, open_unblocked};

/// More than the live sessions of any one machine. When it is reached, all are forgotten.
const MOST_KNOWN: usize = 4_096;

/// What each file said when it was last read.
#[derive(Default)]
pub struct Files(Gated<HashMap<PathBuf, Known>>);

#[derive(Clone)]
struct Known {
    stamp: Stamp,
    session: String,
    since: i64,
    has_dialog: bool,
    said: Result<Verdict, Trouble>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    id: FileId,
    pub length: u64,
    written: Option<SystemTime>,
}

impl Stamp {
    /// Of a regular file. Merely opening a device can act on it.
    pub fn of(path: &Path) -> Result<Self, Trouble> {
        match identify(path) {
            Ok((id, file)) if file.is_file() => {
                Ok(Self { id, length: file.len(), written: file.modified().ok() })
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Trouble::Missing),
            _ => Err(Trouble::Unreadable),
        }
    }
}

impl Files {
    pub fn read(&self, path: &Path, question: &Question<'_>) -> Result<Verdict, Trouble> {
        let stamp = Stamp::of(path)?;
        let known = self.0.with(|known| known.get(path).cloned()).filter(|known| {
            known.stamp.id == stamp.id
                && known.session == question.session
                && known.since <= question.since
                && known.has_dialog == question.has_dialog
        });
        let earlier = match &known {
            Some(known) if known.stamp == stamp => return known.said.clone(),
            Some(Known { stamp: Stamp { length, .. }, said: Ok(said), .. }) => {
                Some((*length, said)).filter(|_| *length < stamp.length)
            }
            _ => None,
        };
        // A failure to read may pass with no change to the file, so it is not remembered.
        let said = read_tail(path, stamp, earlier, question).map_err(|_| Trouble::Unreadable)?;
        let Question { since, has_dialog, .. } = *question;
        let session = question.session.to_owned();
        self.0.with(|known| {
            if known.len() >= MOST_KNOWN {
                known.clear();
            }
            known.insert(
                path.to_owned(),
                Known { stamp, session, since, has_dialog, said: said.clone() },
            );
        });
        said
    }
}

/// Reads no further than the `stamp` says, so that its time is true of what was read.
/// `earlier` is a length that the file had, and what it said then.
fn read_tail(
    path: &Path,
    Stamp { length, written, .. }: Stamp,
    earlier: Option<(u64, &Verdict)>,
    question: &Question<'_>,
) -> io::Result<Result<Verdict, Trouble>> {
    let written = written.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    let written_at = i64::try_from(written.as_millis()).unwrap_or(i64::MAX);
    let (mut file, mut bytes, mut said) =
        (open_unblocked(path)?, Vec::new(), Err(Trouble::Strange));
    let grown = earlier.map_or(0, |(was, _)| length - was + 1);
    // A first try that is shorter than the growth would be wasted.
    let first = grown.clamp(TAIL_BYTES[0], TAIL_BYTES[TAIL_BYTES.len() - 1]);
    for most in iter::once(first).chain(TAIL_BYTES.into_iter().filter(|&most| most > first)) {
        let (start, is_whole) = (length.saturating_sub(most), length <= most);
        bytes.resize((length - start) as usize, 0);
        if !is_whole || most > first {
            file.seek(SeekFrom::Start(start))?;
        }
        file.read_exact(&mut bytes)?;
        let has_all_since = |was: u64| bytes[..was.saturating_sub(start) as usize].contains(&b'\n');
        let earlier = earlier.filter(|&(was, _)| has_all_since(was)).map(|(_, said)| said);
        match question.put_to(&Tail { bytes: &bytes, is_whole, written_at, earlier }) {
            Reading::Said(verdict) => return Ok(Ok(verdict)),
            Reading::Strange => return Ok(Err(Trouble::Strange)),
            Reading::SoFar(so_far) => said = so_far,
        }
        if is_whole {
            break;
        }
    }
    Ok(said)
}
