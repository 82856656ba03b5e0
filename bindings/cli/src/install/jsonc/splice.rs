//! Edits JSON text in place, so that every byte that is not ours stays.

use std::ops::Range;

use presence_host::__private::json::{Json, Kind, Value};

const MAX_BYTES: usize = 16 << 20;
const BLANK: [char; 4] = [' ', '\t', '\r', '\n'];

/// A value and where it stands.
#[derive(Clone)]
pub struct Span<'a> {
    pub value: Value<'a>,
    pub key: Option<&'a str>,
    /// Where its key starts; for an item, where it does.
    start: usize,
    end: usize,
    /// The document without its comments.
    code: &'a str,
}

impl<'a> Span<'a> {
    /// The value's bytes.
    pub fn range(&self) -> Range<usize> {
        self.value.at()..self.end
    }

    /// An object's members or an array's items.
    pub fn children(&self) -> Vec<Self> {
        let members = self.value.members().map(|(key, value)| (key.at(), key.as_str(), value));
        let items = self.value.items().map(|value| (value.at(), None, value));
        let all: Vec<_> = members.chain(items).collect();
        let limits = all.iter().skip(1).map(|(start, ..)| *start).chain([self.end - 1]);
        let node =
            |(&(start, key, value), limit): (&(usize, Option<&'a str>, Value<'a>), usize)| {
                let through =
                    self.code[..limit].trim_end_matches(|c| c == ',' || BLANK.contains(&c));
                Self { value, key, start, end: through.len(), code: self.code }
            };
        all.iter().zip(limits).map(node).collect()
    }

    /// The last member of that name, which is the one that counts.
    pub fn member(&self, key: &str) -> Option<Self> {
        self.children().into_iter().rfind(|child| child.key == Some(key))
    }

    pub fn is(&self, kind: &Kind) -> bool {
        self.value.kind() == kind
    }
}

/// A parsed text. Each edit gives a new text, to be parsed again.
pub struct JsonText<'a> {
    text: &'a str,
    code: &'a str,
    json: Json<'a>,
}

impl<'a> JsonText<'a> {
    /// `code` is `text` with any comments blanked.
    pub fn parse(text: &'a str, code: &'a str) -> Result<Self, String> {
        if code.starts_with('\u{feff}') {
            return Err("it has a second byte order mark".into());
        }
        let json = Json::parse(code.as_bytes(), MAX_BYTES)
            .map_err(|error| error.message().replacen("the body", "it", 1))?;
        Ok(Self { text, code, json })
    }

    pub fn root(&self) -> Span<'_> {
        let (value, end) = (self.json.root(), self.code.trim_end_matches(BLANK).len());
        Span { value, key: None, start: value.at(), end, code: self.code }
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn source(&self, node: &Span) -> &'a str {
        &self.text[node.range()]
    }

    pub fn replace(&self, range: Range<usize>, with: &str) -> String {
        [&self.text[..range.start], with, &self.text[range.end..]].concat()
    }

    /// Adds a last child, given as compact JSON (`"key":value` for a member).
    pub fn append(&self, parent: &Span, child: &str, style: &Habits) -> String {
        let closer = parent.end - 1;
        // After any comments, which belong to what stands before them.
        let at = self.text[..closer].trim_end_matches(BLANK).len();
        let children = parent.children();
        let Some(last) = children.last() else {
            if !style.lines {
                return self.replace(closer..closer, &style.lay_out(child, None));
            }
            let outer = self.indent_at(parent.start);
            let inner = format!("{}{outer}{}", style.newline, style.indent);
            let child = style.lay_out(child, Some(&inner));
            return self.replace(at..closer, &format!("{inner}{child}{}{outer}", style.newline));
        };
        let own_lines = self.text[parent.value.at()..children[0].start].contains('\n');
        let child = if own_lines || at > last.end {
            let lead = format!("{}{}", style.newline, self.indent_at(last.start));
            format!("{lead}{}", style.lay_out(child, Some(&lead)))
        } else {
            format!("{}{}", style.space, style.lay_out(child, None))
        };
        self.replace(last.end..at, &format!(",{}{child}", &self.text[last.end..at]))
    }

    /// Takes a child out, with its comma and its line. It undoes [`Self::append`].
    pub fn remove(&self, parent: &Span, child: &Span) -> String {
        let before = self.code[..child.start].trim_end_matches(BLANK);
        let after = self.code.len() - self.code[child.end..].trim_start_matches(BLANK).len();
        let lead = self.text[..child.start].trim_end_matches(BLANK).len();
        let (comma, end) = match self.code.as_bytes()[after] {
            b',' if after == child.end => (None, after + 1),
            b',' => (Some(after), child.end),
            _ => ((before.len() - 1 > parent.value.at()).then(|| before.len() - 1), child.end),
        };
        let rest = self.text[end..].trim_start_matches([' ', '\t']);
        let ends_line = rest.starts_with(['\r', '\n']);
        // A `//` comment before it would swallow what follows, unless it keeps its line break.
        let swallows =
            blank_comments(&format!("{},", &self.text[before.len()..lead])).ends_with(' ');
        let cut = if ends_line || !swallows && comma.is_some() {
            lead..end
        } else {
            child.start..self.text.len() - rest.len()
        };
        let mut text = self.replace(cut.clone(), "");
        if let Some(comma) = comma {
            text.remove(if comma < cut.start { comma } else { comma - cut.len() });
        }
        text
    }

    /// The white space that starts the line on which `at` stands.
    fn indent_at(&self, at: usize) -> &'a str {
        let line = self.text[..at].rsplit('\n').next().unwrap_or_default();
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    /// The habits that the top object shows.
    pub fn style(&self) -> Habits {
        let root = self.root();
        let newline = newline_of(self.text);
        let usual = Habits { lines: true, indent: "  ".into(), newline, colon: ": ", space: " " };
        let Some(first) = root.children().into_iter().next() else { return usual };
        let lines = self.source(&root).contains('\n');
        let own_line = self.text[root.start..first.start].contains('\n');
        let indent = if own_line { self.indent_at(first.start).into() } else { usual.indent };
        let (colon, space) = match &self.text[..first.value.at()] {
            key if key.ends_with(" : ") => (" : ", " "),
            key if key.ends_with(':') => (":", ""),
            _ => (": ", " "),
        };
        Habits { lines, indent, newline, colon, space }
    }
}

pub fn newline_of(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

pub struct Habits {
    /// Whether the file spreads over lines.
    lines: bool,
    indent: String,
    newline: &'static str,
    colon: &'static str,
    /// What follows a comma within a line.
    space: &'static str,
}

impl Habits {
    /// Spaces compact JSON out: over lines that start with `lead`, or on one.
    fn lay_out(&self, compact: &str, lead: Option<&str>) -> String {
        let line = |depth: usize| lead.map(|lead| lead.to_owned() + &self.indent.repeat(depth));
        let (mut out, mut rest, mut depth) = (String::new(), compact, 0);
        while let Some(first) = rest.chars().next() {
            let length = match first {
                '"' => string_length(rest),
                _ if rest.starts_with("{}") || rest.starts_with("[]") => 2,
                _ => first.len_utf8(),
            };
            let token;
            (token, rest) = rest.split_at(length);
            out += &match token {
                "{" | "[" => {
                    depth += 1;
                    token.to_owned() + &line(depth).unwrap_or_default()
                }
                "}" | "]" => {
                    depth -= 1;
                    line(depth).unwrap_or_default() + token
                }
                "," => format!(",{}", line(depth).as_deref().unwrap_or(self.space)),
                ":" => self.colon.to_owned(),
                _ => token.to_owned(),
            };
        }
        out
    }
}

/// The length of the JSON string that starts `text`, quotes included.
fn string_length(text: &str) -> usize {
    let mut escaped = false;
    let closer = text.bytes().skip(1).position(|byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    });
    closer.map_or(text.len(), |closer| closer + 2)
}

/// The text with a space for each byte of a comment, so that places stay the same.
pub fn blank_comments(text: &str) -> String {
    let (mut out, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(first) = rest.chars().next() {
        let comment = match rest.as_bytes() {
            [b'/', b'/', ..] => Some(rest.find('\n').unwrap_or(rest.len())),
            [b'/', b'*', ..] => rest[2..].find("*/").map(|end| end + 4),
            _ => None,
        };
        let token = if first == '"' { string_length(rest) } else { first.len_utf8() };
        let piece;
        (piece, rest) = rest.split_at(comment.unwrap_or(token));
        match comment {
            Some(_) => out.extend(piece.bytes().map(|b| if b == b'\n' { '\n' } else { ' ' })),
            None => out.push_str(piece),
        }
    }
    out
}
