//! The view without local paths.

use std::collections::BTreeSet;

use fastrand::Rng;
use presence_core::{
    __private::{Fetch, one_line},
    Dialect,
};
use serde_json::{Value, json};

use crate::{
    generate::{for_seeds, pick, pointers, report},
    schema::{self, Schema},
    support::{body, value, with},
    world::Fixture,
};

const HOME: &str = "/home/Q";

fn table_at_home(seed: u64, dialect: Dialect) -> Fixture {
    let table = Fixture::seeded(seed, |config| config.dialect = dialect);
    table.world.lock().homes = vec![format!("{HOME}/"), "/".into()];
    table
}

/// `task` as it is shown for a session in `path`, with that checkout's pseudonym as `@`.
fn shown(path: &str, task: &str) -> String {
    let table = table_at_home(0, Dialect::V1_18);
    let record = table.engine().redact(&table.say(path, json!({ "task": task })).record).unwrap();
    record.task.as_ref().unwrap().replace(&record.checkout.path, "@")
}

#[test]
fn paths_in_text_are_replaced_and_the_rest_is_kept() {
    for (path, task, wanted) in [
        ("/home/Q/shop", "Edit /home/Q/shop/a.rs, then /home/Q/.rc", "Edit @/a.rs, then ~/.rc"),
        ("/home/Q/shop", "cd ~/shop; ls ~/show /home/Q/sho", "cd @; ls ~/show ~/sho"),
        ("/home/Q/shop", "/home/Q/toys", "~/toys"),
        ("/home/Quinn", "~uinn is not /home/Quinn", "~uinn is not @"),
        ("/srv/oak/wt/", "/srv/oak/wt/srv/oak/wt", "@@"),
        ("/tab\there", "in /tab\there", "in @"),
        (r"C:\src\é\", r"type C:\src\é\a.txt", r"type @\a.txt"),
        ("/work/é", "a/b ~/work/é /work/è /wor", "a/b ~@ /work/è /wor"),
        ("/", "either/or", "either/or"),
    ] {
        assert_eq!(shown(path, task), wanted);
    }
}

#[test]
fn a_path_that_the_cut_left_unfinished_is_replaced() {
    let path = "/customers/a-name-that-must-not-be-shown";
    let start = "x".repeat(226);
    assert_eq!(shown(path, &format!("{start}{path}")), format!("{start}@"));
    for tail in ["/", "/bin"] {
        let full = format!("{tail:x>256}");
        assert_eq!(shown(path, &full), full);
    }
    assert_ne!(shown(path, &format!("{:x>256}", "/c")), format!("{:x>256}", "/c"));
}

#[test]
fn pseudonyms_are_stable_in_a_table_and_differ_between_tables() {
    let pseudonyms = |table: &Fixture| -> Vec<String> {
        table.start("/a");
        table.start("/b");
        let sessions = table.engine().snapshot(true).unwrap().sessions;
        sessions.iter().map(|record| record.checkout.path.clone()).collect()
    };
    let [table, other] = [0, 99].map(|seed| table_at_home(seed, Dialect::V1_18));
    let (ours, theirs) = (pseudonyms(&table), pseudonyms(&other));
    assert_eq!(pseudonyms(&table), ours);
    assert_eq!(ours.iter().chain(&theirs).collect::<BTreeSet<_>>().len(), 4);
    assert_eq!(table.snapshot().unwrap().sessions[0].checkout.path, "/a");
}

/// The pointers of the record's fields that the schema marks as local.
fn marked(root: &Value, schema: &Value, at: &str) -> Vec<String> {
    if schema["x-sensitivity"] == "local" {
        return vec![at.into()];
    }
    if let Some(target) = schema["$ref"].as_str() {
        return marked(root, root.pointer(&target[1..]).unwrap(), at);
    }
    let properties = schema["properties"].as_object().into_iter().flatten();
    properties.flat_map(|(key, schema)| marked(root, schema, &format!("{at}/{key}"))).collect()
}

#[test]
fn the_schema_marks_exactly_the_fields_that_are_replaced() {
    for &dialect in Dialect::ALL {
        let root = schema::read(dialect, "presence.schema.json");
        let marks: BTreeSet<_> = marked(&root, &root, "").into_iter().collect();
        assert_eq!(marks.len(), root.to_string().matches("x-sensitivity").count());

        let full = include_str!("../../../tests/conformance/bench-report.json");
        let table = table_at_home(0, dialect);
        let record =
            table.report(full.replace("needs_you", dialect.needs_key()), None).unwrap().record;
        let (plain, hidden) = (value(&record), value(table.engine().redact(&record).unwrap()));
        let changed = pointers(&hidden).into_iter().filter(|pointer| {
            let field = hidden.pointer(pointer).unwrap();
            !field.is_object() && Some(field) != plain.pointer(pointer)
        });
        assert_eq!(changed.collect::<BTreeSet<_>>(), marks);
    }
}

/// Each component holds a `Q`, which no other text does, so any surviving part of a path shows.
fn secret_path(rng: &mut Rng, known: &[String]) -> String {
    let long = format!("/{}", "Q".repeat(300));
    let part = pick(rng, &["/Q", "/QQ", "/Q b", "/Qé😀", "/Q\n", "\\Q", "/Q\"", "/Q.git", &long]);
    let parent = if rng.u8(..4) == 0 { String::new() } else { pick(rng, known) };
    format!("{}{part}{}", parent.trim_end_matches('/'), pick(rng, &["", "", "/"]))
}

fn text_about(rng: &mut Rng, paths: &[String]) -> String {
    let mut text = "é".repeat(pick(rng, &[1, 1, 1, 235, 245, 250]));
    for _ in 0..rng.u8(1..4) {
        let path = pick(rng, paths);
        let short = path.strip_prefix(HOME).filter(|rest| rest.starts_with('/') && rng.bool());
        text += &short.map_or(path.clone(), |rest| format!("~{rest}"));
        text += pick(rng, &[" ", "/src/lib.rs ", "\", ", ":"]);
    }
    text
}

fn report_about(rng: &mut Rng, dialect: Dialect, place: &[String], paths: &[String]) -> Value {
    let mut body = report(rng, dialect);
    let mut text = || text_about(rng, paths);
    body["agent"] = with(
        body["agent"].take(),
        json!({ "slug": text(), "name": text(), "aliases": [{ "value": text(), "context": "slug" }] }),
    );
    let remote = json!({ "provider": "other", "url": place[2] });
    let changes = json!({
        "repository": { "root": place[0], "name": text(), "remote": remote },
        "checkout": { "path": place[1], "branch": text(), "linked_worktree": false },
        "spell": text(), "task": text(), "message": text(),
        dialect.needs_key(): [{ "action": text(), "reason": text() }],
    });
    with(body, changes)
}

#[test]
fn no_local_path_survives_and_the_result_passes_the_schema() {
    for &dialect in Dialect::ALL {
        let [entries, change] = ["entries", "change"].map(|name| Schema::own(dialect, name));
        let snapshot = Schema::contract(dialect, "snapshot");
        for_seeds(40, |rng| {
            let table = table_at_home(rng.u64(..9), dialect);
            let (start, mut paths) = (table.cursor().unwrap(), vec![HOME.to_owned()]);
            (0..6).for_each(|_| paths.push(secret_path(rng, &paths)));
            let reported = [1, 4].map(|at| {
                let body = report_about(rng, dialect, &paths[at..], &paths);
                table.report(body, Some(&format!("{at}:{}", paths[at]))).unwrap()
            });
            assert!(value(&reported).to_string().contains('Q'));

            let mut seen = vec![
                value(table.engine().snapshot(true).unwrap()),
                value(table.engine().entries(true).unwrap()),
            ];
            snapshot.check(&seen[0]);
            entries.check(&seen[1]);
            let fetch = |cursor| {
                table.engine().fetch(Fetch { redact: true, ..table.fetching(cursor) }).unwrap()
            };
            let hello = fetch(None).changes;
            let ended = table.end_session(&reported[0].record.session, None).unwrap();
            seen.push(value(table.engine().redact(&ended).unwrap()));
            for item in hello.into_iter().chain(fetch(Some(&start)).changes) {
                change.check(&item);
                assert!(item.new_needs.iter().all(|need| need.action == one_line(&need.action)));
                seen.push(format!("{item:?}").into());
            }
            for document in seen {
                assert!(!document.to_string().contains('Q'), "{paths:?} in {document}");
            }
        });
    }
}

#[test]
fn a_key_is_shown_without_its_paths() {
    let table = table_at_home(0, Dialect::V1_18);
    table.report(body("/work/shop"), Some("build:/work/shop")).unwrap();
    let entry = table.engine().entries(true).unwrap().remove(0);
    assert_eq!(entry.key, Some(format!("build:{}", entry.record.checkout.path)));
}
