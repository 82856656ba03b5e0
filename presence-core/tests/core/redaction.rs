//! The view without local paths.

use std::{collections::BTreeSet, sync::Arc};

use fastrand::Rng;
use presence_core::{
    __private::{Fetch, one_line},
    Dialect, Record,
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

fn redacted(table: &Fixture, record: &Arc<Record>) -> Arc<Record> {
    let (mut redactor, mut record) = (table.engine().redactor().unwrap(), Arc::clone(record));
    redactor.learn(&record);
    redactor.record(&mut record);
    record
}

/// `task` as it is shown for a session in `path`, with that checkout's pseudonym as `@` and any
/// other as `#`.
fn shown(path: &str, task: &str) -> String {
    let table = table_at_home(0, Dialect::V1_18);
    let record = redacted(&table, &table.say(path, json!({ "task": task })).record);
    let mut text = record.task.as_ref().unwrap().replace(&record.checkout.path, "@");
    while let Some(at) = text.find("path:") {
        text.replace_range(at..text.len().min(at + record.checkout.path.len()), "#");
    }
    text
}

#[test]
fn a_known_path_is_replaced_and_what_lies_below_it_is_kept() {
    for (path, task, wanted) in [
        ("/home/Q/shop", "Edit /home/Q/shop/a.rs, then /home/Q/.rc", "Edit @/a.rs, then ~/.rc"),
        ("/home/Q/shop", "cd ~/shop; ls ~/show /home/Q/sho", "cd @; ls ~/show ~/sho"),
        ("/home/Q/shop", "/home/Q/toys", "~/toys"),
        ("/home/Quinn", "~uinn is not /home/Quinn", "~uinn is not @"),
        ("/srv/oak/wt/", "/srv/oak/wt/ or /srv/oak/wt.", "@/ or @."),
        ("/srv/my shop", "in /srv/my shop/a, '/srv/my shop'", "in @/a, '@'"),
        ("/srv/a", "/srv/a:12 (/srv/a) /srv/a's k:/srv/a/b", "@:12 (@) @'s k:@/b"),
        ("/srv/a", "file:///srv/a/b vscode://file/srv/a/b", "file://@/b vscode://file@/b"),
        ("/srv/a", "/srv/a/b.c:/usr/lib", "@/b.c:#"),
        ("/srv/a!", "/srv/a!/b", "@/b"),
        ("/tab\there", "in /tab\there", "in @"),
        (r"C:\src\é\", r"type C:\src\é\a.txt", r"type @\a.txt"),
        ("../wt", "see ../wt/a, not ../../wt", "see @/a, not ../../wt"),
    ] {
        assert_eq!(shown(path, task), wanted);
    }
}

#[test]
fn only_whole_components_match() {
    for (path, task, wanted) in [
        ("/src/shop", "/src/shopping /src/shop.old /src/shop-2/a /src/sho", "# # # #"),
        ("/src/shop", "/mnt/src/shop \"/src/shop two\"", "# \"#\""),
        ("/home/Q/shop", "/home/Q/shop:src/a '/home/Q/shop two'", "@:src/a '#'"),
        ("/src/shop", "/home/Quinn/a /home/Q", "# ~"),
        ("/home/Q/shop", "/home/Q/shopping ~/shopping", "~/shopping ~/shopping"),
        ("/work/é", "/work/è /work/éé", "# #"),
        ("/app", "src/app ./app ~/app /app -I/app", "src/app ./app ~/app @ -I@"),
    ] {
        assert_eq!(shown(path, task), wanted);
    }
}

#[test]
fn any_other_absolute_path_is_replaced() {
    for (task, wanted) in [
        ("Read /etc/hosts. Then /opt/a/, /b!", "Read #. Then #/, #!"),
        ("'/a/b' \"/a/b\" `/a/b` “/a/b” (/a/b) [/a/b] </a/b>", "'#' \"#\" `#` “#” (#) [#] <#>"),
        ("--out=/a/b PATH=/a:/b;/c,/d host:/a/b 2>/a/b", "--out=# PATH=#:#;#,# host:# 2>#"),
        ("cc -I/usr/x -isystem/usr/y -Wl,-rpath,/z", "cc -I# -isystem# -Wl,-rpath,#"),
        (r"**/a/b** job@/a job-/a so.../a/b x\n/a/b", r"**#** job@# job-# so...# x\n#"),
        ("/a/b.rs:12:3 /a/[id]/(x)/b /o'b/c /a:1/b /a/{b,c}", "#:12:3 # # # #"),
        (r"C:\a\b d:/a/b -IC:\a C:\\a\\b C:\a;D:\b", "# # -I# # #;#"),
        (r"\\host\share\a //host/share \\?\C:\a\b", "# # #"),
        ("file:///a/b FILE://host/a file:/a file:///C:/a", "file://# FILE:# file:# file:///#"),
        ("sqlite:///a/b.db https://host/a?f=/b/c", "sqlite://# https://host/a?f=#"),
        ("请编辑/srv/a。 /é/😀", "请编辑#。 #"),
        ("/review the plan", "# the plan"),
        (r#"cat "/a/my files/b c" '/a b' /a\ b/c now"#, r##"cat "#" '#' # now"##),
        (r"C:\Program Files (x86)\Git\a and C:\my files\b", "# and #"),
        ("/Library/Application Support/a is full", "# is full"),
        ("/a/OneDrive - Acme/b CI/CD", "# CI/CD"),
        ("/a/my files and /b feature/x /c Then D:/e", "# files and # feature/x # Then #"),
    ] {
        assert_eq!(shown("/work/shop", task), wanted);
    }
}

#[test]
fn what_is_no_absolute_path_stays_whatever_the_session_is_called() {
    for path in ["/work/shop", "/", ".", "..", "./", "shop", "a", "~", "/or", "/x", r"C:\"] {
        for task in [
            "Fix the shop. Plan C: a test... then stop ~ now.",
            "either/or 1/2 src/lib.rs feature/x I/O 26/12/2026 café/menu 读/写",
            "https://host/a/b http://[::1]:80/a/#/b git@host:org/a.git",
            "a / b, /, // c, /* d */, //TODO, <br/>, 'a'/'b'",
            "./a/b ../a/b ~/a/b $HOME/a ${HOME}/a $(pwd)/a app/[id]/a",
            "<b>bold</b> <h1></h1>",
            "src/*/a **/*.rs C++/Rust C#/Java 5%/s __tests__/a/b well-known/a",
            r"-y/--yes -Isrc/include src\lib.rs \n \\n \d+\.",
        ] {
            assert_eq!(shown(path, task), task, "in {path}");
        }
    }
}

#[test]
fn a_path_that_the_cut_left_unfinished_is_replaced() {
    let path = "/customers/a name that must not be shown";
    let start = "x".repeat(226);
    assert_eq!(shown(path, &format!("{start}{path}")), format!("{start}@"));
    for tail in ["/", "/bin"] {
        let full = format!("{tail:x>256}");
        assert_eq!(shown(path, &full), full);
    }
    for (tail, wanted) in [
        (" /c", " @"),
        (" /other/pa", " #"),
        (" \"/other/my fi", " \"#"),
        (r" C:\Us", " #"),
        (r" \\a-long-host", " #"),
    ] {
        let text = shown(path, &format!("{tail:x>256}"));
        // The pseudonym may be cut in its turn.
        let kept = text.trim_start_matches('x');
        assert!(kept == wanted || " path".starts_with(kept), "{tail}: {kept}");
    }
}

#[test]
fn a_path_keeps_its_pseudonym_when_its_session_has_ended() {
    for path in ["/srv/a", "/srv/a/", "/app", "/srv/a (1)", r"C:\src\a", r"\\host\share"] {
        let table = table_at_home(0, Dialect::V1_18);
        let other = table.say(path, json!({})).record;
        let pseudonym = redacted(&table, &other).checkout.path.clone();
        let ours = table.say("/work/b", json!({ "task": format!("Merge \"{path}\".") })).record;
        let before = redacted(&table, &ours);
        assert!(before.task.as_ref().unwrap().contains(&pseudonym));
        table.end_session(&other.session, None).unwrap();
        assert_eq!(redacted(&table, &ours), before);
    }
}

#[test]
fn a_redactor_learns_each_path_once_and_remembers_it() {
    let table = table_at_home(0, Dialect::V1_18);
    let ours = table.say("/work/b", json!({ "task": "Merge /home/Q/wt/a and ~/wt" })).record;
    let mut redactor = table.engine().redactor().unwrap();
    let (other, before) = (table.say("/home/Q/wt", json!({})).record, redactor.known());
    redactor.learn(&other);
    let after = redactor.known();
    assert!(after > before);
    [&other, &ours].into_iter().for_each(|record| redactor.learn(record));
    assert_eq!(redactor.known(), after);

    table.end_session(&other.session, None).unwrap();
    assert_eq!(redacted(&table, &ours).task.as_deref(), Some("Merge ~/wt/a and ~/wt"));
    let (mut ours, wt) = (ours, redacted(&table, &other).checkout.path.clone());
    redactor.record(&mut ours);
    assert_eq!(ours.task, Some(format!("Merge {wt}/a and {wt}")));
}

#[test]
fn a_remote_is_hidden_in_text_with_or_without_its_ending() {
    for url in ["https://host/org/shop", "git@host:org/shop.git", "host:shop"] {
        let table = table_at_home(0, Dialect::V1_18);
        let stem = url.trim_end_matches(".git");
        let remote = json!({ "provider": "other", "url": url });
        let changes = json!({
            "repository": { "root": "/a", "name": "a", "remote": remote },
            "task": format!("Push to {stem}.git or {stem}"),
        });
        let task = redacted(&table, &table.say("/a", changes).record).task.clone().unwrap();
        assert!(!task.contains("shop"), "{task}");
    }
}

#[test]
fn no_text_makes_it_panic() {
    let pieces = [
        "/", "//", "\\", ":", "C", "é", "请", " ", "\"", "'", "(", ")", "-", ".", "~", "*",
        "file:", ",", "—", "/é/a b", HOME,
    ];
    for_seeds(400, |rng| {
        let length = pick(rng, &[3, 12, 200]);
        let mut text = |length| (0..length).map(|_| pick(rng, &pieces)).collect::<String>();
        shown(&(text(3) + "a"), &(text(length) + "a"));
    });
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
        let (plain, hidden) = (value(&record), value(redacted(&table, &record)));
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
    let mut text = "é".repeat(pick(rng, &[1, 1, 1, 235, 245, 250])) + " ";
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
            seen.push(value(redacted(&table, &ended)));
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
    table.report(body("/work/moved"), Some("build:/work/shop")).unwrap();
    assert_eq!(table.engine().entries(true).unwrap()[0].key, entry.key);
}
