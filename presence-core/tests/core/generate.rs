//! Seeded bodies: valid ones with awkward text, and damaged ones.

use fastrand::Rng;
use presence_core::{Dialect, Harness, Provider, Status};
use serde_json::{Value, json};

const UUID: &str = "01a2b3c4-d5e6-7f01-9234-56789abcdef0";

pub fn pick<T: Clone>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())].clone()
}

/// Runs `case` once per seed, and names the seed that fails.
pub fn for_seeds(count: u64, mut case: impl FnMut(&mut Rng)) {
    struct Seed(u64);
    impl Drop for Seed {
        fn drop(&mut self) {
            if std::thread::panicking() {
                eprintln!("the failing seed is {}", self.0);
            }
        }
    }
    for seed in (0..count).map(Seed) {
        case(&mut Rng::with_seed(seed.0));
    }
}

/// Text that may be empty, blank, over-long or full of controls.
pub fn text(rng: &mut Rng) -> String {
    let alphabet: &[char] = match rng.u8(..4) {
        0 => &[' ', '\n', '\0', '\u{85}', '\u{a0}', '\u{2028}', '\u{3000}', '\u{feff}'],
        _ => &['a', 'Z', ' ', '"', '\\', '/', '~', '\t', '\u{7f}', 'é', '—', '\u{200b}', '😀'],
    };
    let length = pick(rng, &[0, 1, 2, 3, 5, 8, 8, 13, 13, 255, 256, 257]);
    (0..length).map(|_| pick(rng, alphabet)).collect()
}

/// Text that the schema and the library both accept anywhere.
fn filled(rng: &mut Rng) -> String {
    std::iter::once('x').chain(text(rng).chars().take(255)).collect()
}

fn or_null(rng: &mut Rng, make: impl FnOnce(&mut Rng) -> Value) -> Value {
    if rng.bool() { make(rng) } else { Value::Null }
}

fn line(rng: &mut Rng) -> Value {
    or_null(rng, |rng| filled(rng).into())
}

fn list(rng: &mut Rng, item: impl Fn(&mut Rng) -> Value) -> Value {
    (0..rng.u8(..3)).map(|_| item(rng)).collect()
}

pub fn report(rng: &mut Rng, dialect: Dialect) -> Value {
    let alias = |rng: &mut Rng| json!({ "value": filled(rng), "context": pick(rng, &["openclaw", "slug"]) });
    let remote = |rng: &mut Rng| json!({ "provider": pick(rng, Provider::ALL), "url": text(rng) });
    let mut body = json!({
        "status": pick(rng, Status::REPORTABLE),
        "harness": pick(rng, Harness::ALL),
        "agent": {
            "ref": or_null(rng, |_| format!("arcane:agent:{UUID}").into()),
            "slug": line(rng),
            "name": line(rng),
            "origin": pick(rng, &[None, Some("repo"), Some("user")]),
            "definition_revision": or_null(rng, |_| format!("sha256:{}", "0f".repeat(32)).into()),
            "aliases": list(rng, alias),
        },
        "repository": { "root": filled(rng), "name": filled(rng), "remote": or_null(rng, remote) },
        "checkout": { "path": filled(rng), "branch": line(rng), "linked_worktree": rng.bool() },
    });
    for key in ["spell", "task", "message"] {
        if rng.bool() {
            body[key] = line(rng);
        }
    }
    if rng.bool() {
        body[dialect.needs_key()] =
            list(rng, |rng| json!({ "action": filled(rng), "reason": line(rng) }));
    }
    body
}

/// The RFC 6901 pointer of every value in a document.
pub fn pointers(document: &Value) -> Vec<String> {
    let children: Vec<(String, &Value)> = match document {
        Value::Array(items) => (0..).map(|index: u32| index.to_string()).zip(items).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, v)| (key.replace('~', "~0").replace('/', "~1"), v)).collect()
        }
        _ => Vec::new(),
    };
    let mut found = vec![String::new()];
    for (token, child) in children {
        found.extend(pointers(child).into_iter().map(|rest| format!("/{token}{rest}")));
    }
    found
}

/// Changes one place in a body, most often for the worse.
pub fn damage(rng: &mut Rng, body: &mut Value) {
    let pointer = pick(rng, &pointers(body));
    let place = body.pointer_mut(&pointer).unwrap();
    match (rng.u8(..4), &mut *place) {
        (0, Value::Object(members)) if !members.is_empty() => {
            let key = members.keys().nth(rng.usize(..members.len())).unwrap().clone();
            members.remove(&key);
        }
        (1 | 2, Value::Object(members)) => {
            let key = pick(rng, &["", "7", "a/b~", "é😀", "needs_you", "required_actions", "task"]);
            members.insert(key.into(), json!([]));
        }
        (0..3, Value::Array(items)) if !items.is_empty() => {
            items.resize(pick(rng, &[20, 21, 32, 33]), items[0].clone());
        }
        (0, Value::String(old)) => *old = pick(rng, &[old.to_uppercase(), format!("{old}0")]),
        (1 | 2, Value::String(old)) => *old = text(rng),
        _ => {
            let others = json!([null, true, -1.5, "", "done", [], [null], {}]);
            *place = pick(rng, others.as_array().unwrap());
        }
    }
}

/// A report with up to `most` changes.
pub fn damaged_report(rng: &mut Rng, dialect: Dialect, most: u8) -> Value {
    let mut body = report(rng, dialect);
    (0..rng.u8(..=most)).for_each(|_| damage(rng, &mut body));
    body
}
