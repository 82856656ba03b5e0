//! `discover` on a linked worktree whose files are the input's parts: always a valid report.
#![no_main]

use std::{fs, path::PathBuf, sync::LazyLock};

use libfuzzer_sys::fuzz_target;
use presence_host::{
    __private::parsers::config_entries, Dialect, Status, discover, validate_report,
};

/// Each file, with what it holds when its part is empty.
const FILES: [(&str, &str); 10] = [
    ("store/config", ""),
    ("store/more", ""),
    ("store/tree/config.worktree", ""),
    ("store/tree/HEAD", "ref: refs/heads/main"),
    ("store/refs/heads/main", ""),
    ("store/packed-refs", ""),
    ("store/tree/gitdir", ""),
    ("store/tree/commondir", ".."),
    (".git", "gitdir: store/tree"),
    (".arcane.json", ""),
];

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap().keep();
    for inner in ["store/tree", "store/objects", "store/refs/heads"] {
        fs::create_dir_all(folder.join(inner)).unwrap();
    }
    folder
});

fuzz_target!(|bytes: &[u8]| {
    if leads_outside(bytes) {
        return;
    }
    let mut parts = bytes.split(|byte| *byte == b'|');
    for (name, default) in FILES {
        let part = parts.next().filter(|part| !part.is_empty()).unwrap_or(default.as_bytes());
        let path = FOLDER.join(name);
        if fs::read(&path).ok().as_deref() != Some(part) {
            fs::write(path, part).unwrap();
        }
    }
    for start in ["", "store/tree"] {
        let report = discover(FOLDER.join(start)).unwrap().report(Status::Working);
        assert_eq!(validate_report(&report, Dialect::default()).as_ref(), Ok(&report));
    }
});

/// Keeps the run to its own folder, and from starting git as a reftable repository does.
fn leads_outside(bytes: &[u8]) -> bool {
    let outside = |path: &[u8]| path.starts_with(b"/") || path.windows(2).any(|pair| pair == b"..");
    let text = String::from_utf8_lossy(bytes);
    text.contains(".invalid")
        || text.contains("gitdir: /")
        || text.contains("~//")
        || bytes.split(|byte| *byte == b'|').any(|part| {
            outside(part)
                || config_entries(part).filter_map(|entry| entry.value).any(|v| outside(&v))
        })
}
