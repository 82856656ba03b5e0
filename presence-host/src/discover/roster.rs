//! Picks an agent from a checkout's or the user's `agents.yaml`.

use std::{collections::HashMap, path::Path};

use presence_core::{
    __private::{hex, one_line},
    Agent, Origin,
};
use sha2::{Digest, Sha256};
use yaml_rust2::{Event, parser::Parser, scanner::TScalarStyle};

use super::files::{self, without_bom};
use crate::sys::home;

const MAX_ROSTER_BYTES: u64 = 256 << 10;
const MAX_OTHER_BYTES: u64 = 4 << 20;

/// One agent of a roster.
#[derive(Debug, PartialEq, Eq)]
pub struct Member {
    /// The stem of its file under `agents/`.
    pub definition: String,
    /// Its slug.
    pub id: String,
    /// The name to show.
    pub name: Option<String>,
}

/// The one entry with the id `slug`, or without one the one orchestrator.
pub(super) fn find(checkout: &Path, slug: Option<&str>) -> Option<Agent> {
    let mut folder = checkout.join(".arcane");
    let mut origin = Origin::Repo;
    if !folder.join("agents.yaml").exists() {
        wants_user_roster(checkout).then_some(())?;
        (folder, origin) = (home()?.join(".arcane"), Origin::User);
    }
    let roster = files::read(&folder.join("agents.yaml"), MAX_ROSTER_BYTES)?;
    let member = parse(&roster, slug)?;
    Some(Agent {
        slug: Some(one_line(&member.id)),
        name: member.name.as_deref().map(one_line),
        origin: Some(origin),
        definition_revision: revision(&folder, &member.definition),
        ..Agent::default()
    })
}

fn wants_user_roster(checkout: &Path) -> bool {
    files::read(&checkout.join(".arcane.json"), MAX_OTHER_BYTES)
        .and_then(|bytes| serde_json::from_slice::<serde_json::Value>(without_bom(&bytes)).ok())
        .is_some_and(|manifest| manifest["spell_scope"] == "user")
}

fn revision(folder: &Path, definition: &str) -> Option<String> {
    if definition.contains(['/', '\\', ':']) {
        return None;
    }
    let file = folder.join("agents").join(format!("{definition}.yaml"));
    Some(format!("sha256:{}", hex(&Sha256::digest(files::read(&file, MAX_OTHER_BYTES)?))))
}

/// Picks from a roster's text. A bad roster, no match and several matches all give none.
pub fn parse(bytes: &[u8], slug: Option<&str>) -> Option<Member> {
    let yaml = Yaml::parse(&String::from_utf8_lossy(without_bom(bytes)))?;
    matches!(yaml.text(0, "schema_version")?, "1" | "2").then_some(())?;
    let YamlNode::List(entries) = yaml.field(0, "roster")? else { return None };
    let mut chosen = None;
    for &entry in entries {
        let (definition, id) = (yaml.text(entry, "definition")?, yaml.text(entry, "id")?);
        if slug.map_or(definition == "orchestrator", |slug| slug == id) {
            let name = yaml.text(entry, "name").map(String::from);
            let member = Member { definition: definition.into(), id: id.into(), name };
            chosen.replace(member).is_none().then_some(())?;
        }
    }
    chosen
}

/// A document as a flat list with the root first. An alias is an index, so neither deep nesting
/// nor aliases of aliases can exhaust the stack or the memory.
struct Yaml(Vec<YamlNode>);

enum YamlNode {
    Null,
    Text(String),
    List(Vec<usize>),
    /// Keys and values in turn.
    Map(Vec<usize>),
}

impl Yaml {
    /// No roster has maps this wide, and aliases could make us search one many times.
    const MAX_KEYS: usize = 64;

    fn parse(text: &str) -> Option<Self> {
        let mut parser = Parser::new_from_str(text);
        let (mut nodes, mut open, mut anchors) = (Vec::new(), Vec::new(), HashMap::new());
        loop {
            let parent = open.last().copied();
            let mut add = |node, anchor| {
                if matches!(node, YamlNode::List(_) | YamlNode::Map(_)) {
                    open.push(nodes.len());
                }
                anchors.insert(anchor, nodes.len());
                nodes.push(node);
                nodes.len() - 1
            };
            let index = match parser.next_token().ok()?.0 {
                Event::Scalar(text, TScalarStyle::Plain, anchor, _)
                    if matches!(&*text, "" | "~" | "null" | "Null" | "NULL") =>
                {
                    add(YamlNode::Null, anchor)
                }
                Event::Scalar(text, _, anchor, _) => add(YamlNode::Text(text), anchor),
                Event::SequenceStart(anchor, _) => add(YamlNode::List(Vec::new()), anchor),
                Event::MappingStart(anchor, _) => add(YamlNode::Map(Vec::new()), anchor),
                Event::Alias(anchor) => *anchors.get(&anchor)?,
                Event::SequenceEnd | Event::MappingEnd => {
                    open.pop();
                    continue;
                }
                Event::DocumentEnd | Event::StreamEnd => return Some(Self(nodes)),
                _ => continue,
            };
            if let Some(YamlNode::List(items) | YamlNode::Map(items)) =
                parent.map(|at| &mut nodes[at])
            {
                items.push(index);
            }
        }
    }

    fn field(&self, map: usize, key: &str) -> Option<&YamlNode> {
        let YamlNode::Map(items) = self.0.get(map)? else { return None };
        let mut pairs = items.as_chunks().0.iter().take(Self::MAX_KEYS);
        let [_, value] = pairs
            .find(|[name, _]| matches!(&self.0[*name], YamlNode::Text(name) if name == key))?;
        self.0.get(*value)
    }

    fn text(&self, map: usize, key: &str) -> Option<&str> {
        match self.field(map, key)? {
            YamlNode::Text(text) => Some(text),
            _ => None,
        }
    }
}
