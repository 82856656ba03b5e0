//! The ends of the files that hold titles, read again only when they change.

use std::{
    collections::HashMap,
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::files::Stamp;
use crate::sys::{fork::Gated, open_unblocked};

/// When it is reached, all are forgotten.
const MOST_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Tails(Gated<Known>);

#[derive(Default)]
struct Known {
    tails: HashMap<PathBuf, (Stamp, Arc<[u8]>)>,
    bytes: usize,
}

impl Tails {
    pub fn read(&self, path: &Path, most: u64) -> Option<Arc<[u8]>> {
        let stamp = Stamp::of(path).ok().filter(|_| path.is_absolute())?;
        let known = self.0.with(|known| known.tails.get(path).cloned());
        if let Some((_, tail)) = known.filter(|(was, _)| *was == stamp) {
            return Some(tail);
        }
        let (mut file, length) = (open_unblocked(path).ok()?, stamp.length.min(most));
        let mut tail = vec![0; length as usize];
        file.seek(SeekFrom::Start(stamp.length - length)).ok()?;
        file.read_exact(&mut tail).ok()?;
        let tail: Arc<[u8]> = tail.into();
        self.0.with(|known| {
            if known.bytes >= MOST_BYTES {
                *known = Known::default();
            }
            known.bytes += tail.len() + path.as_os_str().len();
            known.tails.insert(path.to_owned(), (stamp, Arc::clone(&tail)));
        });
        Some(tail)
    }
}
