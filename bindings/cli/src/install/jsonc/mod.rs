//! Adds our hooks to the bytes of a settings file, and takes them out. Nothing here does I/O.

mod splice;

use std::collections::BTreeMap;

use presence_host::__private::json::{Kind, Value};
use serde::{Deserialize, Serialize};
use splice::{Habits, JsonText, Span, blank_comments, newline_of};

const BOM: &str = "\u{feff}";
/// Nothing that we look at lies deeper, and a file could nest until the stack overflows.
const MAX_DEPTH: usize = 8;

/// One harness's settings format, and our place in it.
pub struct Editor<'a> {
    pub allows_comments: bool,
    /// Whether the file needs `"version": 1`.
    pub versioned: bool,
    /// One item of an event's list, as compact JSON in which `COMMAND` stands for a string.
    pub entry: &'a str,
    /// The members that may hold a hook's line, of which the first that is there counts.
    pub keys: &'a [&'a str],
    pub is_ours: &'a dyn Fn(&str) -> bool,
    /// Whether a line of ours is for another shell, and so may stand in another kind of entry.
    pub is_foreign: &'a dyn Fn(&str) -> bool,
}

/// A hook that the file must hold.
pub struct Wanted<'a> {
    pub event: &'a str,
    pub command: String,
    /// Each of these two is added where it is missing, and left as it is where it is not.
    pub name: Option<&'a str>,
    pub matcher: Option<&'a str>,
}

/// What an installed file no longer shows about the bytes that were there before.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Undo {
    /// The file's text, if it held no JSON value.
    blank: Option<String>,
    /// The text of each object or list that was there but empty, by its path.
    empty: BTreeMap<String, String>,
    added_version: bool,
    /// Whether the person's own hooks were there without a version.
    unversioned_hooks: bool,
}

impl Editor<'_> {
    /// The file with exactly one hook of ours for each that is wanted. It adds to `undo`.
    pub fn install(
        &self,
        bytes: &[u8],
        commands: &[Wanted],
        undo: &mut Undo,
    ) -> Result<Vec<u8>, String> {
        let (bom, mut text) = decode(bytes)?;
        if self.is_blank(&text) {
            undo.blank = Some(text.clone());
            let newline = newline_of(&text);
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { newline };
            text += &format!("{gap}{{}}{newline}");
        }
        let style = self.read(&text, |document| {
            note_empty(document, commands, undo)?;
            Ok(document.style())
        })?;
        // Hooks from an older version may stand twice, or under events that we no longer use.
        let text = self.repeat(text, |document| {
            let hooks = self.hooks(document);
            let surplus = hooks.iter().enumerate().find(|(index, hook)| {
                hooks[..*index].iter().any(|earlier| earlier.event == hook.event)
                    || commands.iter().all(|wanted| wanted.event != hook.event)
                    || hook.command.value.as_str().is_some_and(self.is_foreign)
            });
            Some(surplus?.1.remove(document, undo))
        })?;
        let text = self.repeat(text, |document| {
            let root = document.root();
            if self.versioned && root.member("version").is_none() {
                undo.added_version = true;
                undo.unversioned_hooks = has_hooks(&root);
                return Some(document.append(&root, r#""version":1"#, &style));
            }
            let Some(events) = root.member("hooks") else {
                return Some(document.append(&root, r#""hooks":{}"#, &style));
            };
            let hooks = self.hooks(document);
            commands.iter().find_map(|wanted| {
                let (event, string) =
                    (&wanted.event, serde_json::json!(wanted.command).to_string());
                let entry = self.entry.replacen("COMMAND", &string, 1);
                match (hooks.iter().find(|hook| hook.event == *event), events.member(event)) {
                    (Some(old), _) if old.command.value.as_str() != Some(&wanted.command) => {
                        Some(document.replace(old.command.range(), &string))
                    }
                    (Some(old), _) => old.complete(document, wanted, &style),
                    (None, Some(list)) => Some(document.append(&list, &entry, &style)),
                    (None, None) => {
                        Some(document.append(&events, &format!(r#""{event}":[{entry}]"#), &style))
                    }
                }
            })
        })?;
        Ok([bom, &text].concat().into_bytes())
    }

    /// The file without our hooks, and without what was added only to hold them.
    pub fn uninstall(&self, bytes: &[u8], undo: &Undo) -> Result<Vec<u8>, String> {
        if self.events(bytes)?.is_empty() {
            return Ok(bytes.to_vec());
        }
        let (bom, text) = decode(bytes)?;
        let mut text = self.repeat(text, |document| {
            let root = document.root();
            match self.hooks(document).last() {
                Some(hook) => Some(hook.remove(document, undo)),
                // Hooks that the person has added since then need the version too.
                None if undo.added_version && (undo.unversioned_hooks || !has_hooks(&root)) => {
                    let version = root.member("version")?;
                    Some(take_out(document, &[(String::new(), root)], &version, undo))
                }
                None => None,
            }
        })?;
        if let Some(blank) = &undo.blank
            && text.strip_prefix(blank).is_some_and(|rest| rest.trim() == "{}")
        {
            text.clone_from(blank);
        }
        Ok([bom, &text].concat().into_bytes())
    }

    /// The events under which the file holds a hook of ours.
    pub fn events(&self, bytes: &[u8]) -> Result<Vec<String>, String> {
        let (_, text) = decode(bytes)?;
        if self.is_blank(&text) {
            return Ok(Vec::new());
        }
        self.read(&text, |it| Ok(self.hooks(it).iter().map(|hook| hook.event.into()).collect()))
    }

    fn code(&self, text: &str) -> String {
        if self.allows_comments { blank_comments(text) } else { text.to_owned() }
    }

    fn is_blank(&self, text: &str) -> bool {
        self.code(text).bytes().all(|byte| b" \t\r\n".contains(&byte))
    }

    fn read<T>(
        &self,
        text: &str,
        look: impl FnOnce(&JsonText) -> Result<T, String>,
    ) -> Result<T, String> {
        look(&JsonText::parse(text, &self.code(text))?)
    }

    /// Makes one edit after another until none is left. Each result is parsed, the last one too.
    fn repeat(
        &self,
        mut text: String,
        mut edit: impl FnMut(&JsonText) -> Option<String>,
    ) -> Result<String, String> {
        for _ in 0..1000 {
            match self.read(&text, |document| Ok(edit(document)))? {
                Some(edited) => text = edited,
                None => return Ok(text),
            }
        }
        Err("it needs too many edits".into())
    }

    /// Our hooks, whether they stand in an event's list or in a group's.
    fn hooks<'a>(&self, document: &'a JsonText) -> Vec<Registration<'a>> {
        let root = document.root();
        let Some(events) = root.member("hooks") else { return Vec::new() };
        let mut found = Vec::new();
        for list in events.children() {
            let Some(event) = list.key else { continue };
            let counts = events.value.get(event).is_some_and(|it| it.at() == list.value.at());
            if !counts || !list.is(&Kind::Array) {
                continue;
            }
            let parents = vec![
                (String::new(), root.clone()),
                ("/hooks".into(), events.clone()),
                (format!("/hooks/{event}"), list.clone()),
            ];
            for item in list.children() {
                let group = item.member("hooks");
                for handler in group.as_ref().map_or_else(|| vec![item.clone()], Span::children) {
                    let command = self.keys.iter().find_map(|key| handler.member(key));
                    let ours = |it: &Span| it.value.as_str().is_some_and(self.is_ours);
                    let Some(command) = command.filter(ours) else { continue };
                    // A group goes with its last handler.
                    let (parents, item) = match &group {
                        Some(group) if group.children().len() > 1 => {
                            (vec![("group".into(), group.clone())], handler.clone())
                        }
                        _ => (parents.clone(), item.clone()),
                    };
                    found.push(Registration { event, command, handler, item, parents });
                }
            }
        }
        found
    }
}

struct Registration<'a> {
    event: &'a str,
    command: Span<'a>,
    /// The object that holds `command`.
    handler: Span<'a>,
    /// What to take out to be rid of it.
    item: Span<'a>,
    /// What holds `item`, outermost first, each with its path.
    parents: Vec<(String, Span<'a>)>,
}

impl Registration<'_> {
    /// Adds one member that it lacks, if there is one.
    fn complete(&self, document: &JsonText, wanted: &Wanted, style: &Habits) -> Option<String> {
        let members =
            [(&self.handler, "name", wanted.name), (&self.item, "matcher", wanted.matcher)];
        members.into_iter().find_map(|(object, key, value)| {
            let value = serde_json::json!(value.filter(|_| object.member(key).is_none())?);
            Some(document.append(object, &format!(r#""{key}":{value}"#), style))
        })
    }

    fn remove(&self, document: &JsonText, undo: &Undo) -> String {
        take_out(document, &self.parents, &self.item, undo)
    }
}

/// Removes `child`. A parent that this empties goes too, or back to how it was written.
fn take_out(document: &JsonText, parents: &[(String, Span)], child: &Span, undo: &Undo) -> String {
    let [outer @ .., (path, parent)] = parents else {
        return document.replace(child.range(), "{}");
    };
    let without = document.remove(parent, child);
    let length = document.source(parent).len() + without.len() - document.len();
    let left = &without[parent.range().start..][..length];
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    match undo.empty.get(path) {
        Some(was) if squeezed(was) == squeezed(left) => document.replace(parent.range(), was),
        None if squeezed(left).len() == 2 => take_out(document, outer, parent, undo),
        _ => without,
    }
}

fn has_hooks(root: &Span) -> bool {
    let lists = root.member("hooks").map(|events| events.children()).unwrap_or_default();
    lists.iter().any(|list| !list.children().is_empty())
}

/// Checks the shape of what we add to, and remembers the parts that are empty.
fn note_empty(document: &JsonText, commands: &[Wanted], undo: &mut Undo) -> Result<(), String> {
    let mut check = |node: &Span, path: String, kind: Kind| {
        if !node.is(&kind) {
            let name = node.key.map_or("it".into(), |key| format!("its \"{key}\""));
            let wanted = if kind == Kind::Object { "an object" } else { "a list" };
            return Err(format!("{name} is not {wanted}"));
        }
        let plain_root = path.is_empty() && document.source(node) == "{}";
        if node.children().is_empty() && !plain_root {
            undo.empty.insert(path, document.source(node).into());
        }
        Ok(())
    };
    let root = document.root();
    check(&root, String::new(), Kind::Object)?;
    let Some(events) = root.member("hooks") else { return Ok(()) };
    check(&events, "/hooks".into(), Kind::Object)?;
    commands.iter().try_for_each(|Wanted { event, .. }| {
        let list = events.member(event);
        list.map_or(Ok(()), |list| check(&list, format!("/hooks/{event}"), Kind::Array))
    })
}

/// A file's value; null if it is blank.
pub fn value(bytes: &[u8], allows_comments: bool) -> Result<serde_json::Value, String> {
    let (_, text) = decode(bytes)?;
    let code = if allows_comments { blank_comments(&text) } else { text.clone() };
    if code.trim_ascii().is_empty() {
        return Ok(serde_json::Value::Null);
    }
    Ok(convert(JsonText::parse(&text, &code)?.root().value, MAX_DEPTH))
}

fn convert(value: Value, depth: usize) -> serde_json::Value {
    match value.kind() {
        Kind::Bool(flag) => (*flag).into(),
        Kind::Number(text) => text.parse().unwrap_or_default(),
        Kind::String(text) => (**text).into(),
        Kind::Array if depth > 0 => value.items().map(|item| convert(item, depth - 1)).collect(),
        Kind::Object if depth > 0 => {
            let member = |(key, value): (Value, _)| {
                Some((key.as_str()?.to_owned(), convert(value, depth - 1)))
            };
            value.members().filter_map(member).collect()
        }
        _ => serde_json::Value::Null,
    }
}

/// A file's byte order mark, if it has one, and its text.
fn decode(bytes: &[u8]) -> Result<(&'static str, String), String> {
    let text = str::from_utf8(bytes).map_err(|_| "it is not UTF-8 text")?;
    Ok(text.strip_prefix(BOM).map_or(("", text.into()), |rest| (BOM, rest.into())))
}
