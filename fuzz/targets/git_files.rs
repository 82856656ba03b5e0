//! The parsers of git's files, each against a rule or a naive model.
#![no_main]

use std::{collections::BTreeSet, io::Cursor};

use libfuzzer_sys::fuzz_target;
use presence_host::__private::parsers::{
    Reference, config_entries, find_packed, matches_pattern, parse_gitfile, parse_remote,
};

fuzz_target!(|bytes: &[u8]| {
    let Some((kind, bytes)) = bytes.split_first() else { return };
    let text = String::from_utf8_lossy(bytes);
    match kind % 5 {
        0 => config(bytes),
        1 => one_line_files(bytes),
        2 => packed_refs(&text),
        3 => remote(&text),
        _ => {
            let (pattern, text) = text.split_once('\n').unwrap_or((&text, ""));
            let literal = !pattern.contains(['*', '?', '[']) && pattern.len() <= 1_024;
            let matched = matches_pattern(pattern, text, true);
            assert!(!literal || matched == (pattern == text));
        }
    }
});

/// Every value reads back the same once it is quoted.
fn config(bytes: &[u8]) {
    for value in config_entries(bytes).filter_map(|entry| entry.value) {
        let mut quoted = b"[a]\nb = \"".to_vec();
        for &byte in &value {
            match byte {
                b'\n' => quoted.extend(b"\\n"),
                b'"' | b'\\' => quoted.extend([b'\\', byte]),
                _ => quoted.push(byte),
            }
        }
        quoted.push(b'"');
        assert_eq!(config_entries(&quoted).next().and_then(|entry| entry.value), Some(value));
    }
}

fn one_line_files(bytes: &[u8]) {
    assert_ne!(parse_gitfile(bytes), Some(&[][..]));
    match Reference::parse(bytes) {
        Some(Reference::Commit(id)) => assert!(matches!(id.len(), 40 | 64)),
        Some(Reference::Symbolic(name)) => {
            assert!(name.starts_with(b"refs/"));
            assert!(name.split(|byte| *byte == b'/').all(|step| step != b".."));
        }
        None => {}
    }
}

/// Any file is survived, and in a sound one the bisection finds exactly what is there.
fn packed_refs(text: &str) {
    let find =
        |file: &str, name: &str| find_packed(Cursor::new(file), file.len() as u64, name.as_bytes());
    assert!(find(text, "refs/heads/main").is_none_or(|id| text.to_lowercase().contains(&id)));
    let names: BTreeSet<_> = text.split_whitespace().collect();
    let mut file = String::from("# pack-refs with: peeled sorted \n");
    for (index, name) in names.iter().enumerate().filter(|(index, _)| index % 3 != 0) {
        file += &format!("{index:064x} {name}\n");
        if name.len() % 2 == 0 {
            file += &format!("^{index:064x}\n");
        }
    }
    for (index, name) in names.iter().enumerate().step_by(1 + names.len() / 16) {
        assert_eq!(find(&file, name), (index % 3 != 0).then(|| format!("{index:064x}")));
    }
}

/// Whatever a password holds, short of ending the authority, nothing of it is shown.
fn remote(text: &str) {
    if let Some(remote) = parse_remote(text.as_bytes()) {
        assert!(!remote.url.is_empty() && !remote.url.contains(char::is_control));
    }
    let secret = text.replace('/', "");
    for (start, end) in [("https://", "h.test/r"), ("ssh://u:", "host/r"), ("u:x", "host:r")] {
        if let Some(remote) = parse_remote(format!("{start}{secret}@{end}").as_bytes()) {
            assert_eq!(remote.url, format!("{}{end}", start.trim_end_matches(['u', ':', 'x'])));
        }
    }
}
