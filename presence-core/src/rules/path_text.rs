//! Where an absolute path starts and ends in free text. In doubt, it is taken for a path.

pub(super) fn is_separator(c: char) -> bool {
    matches!(c, '/' | '\\')
}

/// Whether `text` starts as `C:\` or `C:/` does.
pub(super) fn has_drive(text: &str) -> bool {
    matches!(text.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// The length of the absolute path with which `rest` starts, if it does. `before` is the text up
/// to there, and `cut` says that the text may have lost its end.
pub(super) fn absolute(before: &str, rest: &str, cut: bool) -> Option<usize> {
    let root = match rest.as_bytes() {
        [b'/', ..] if slash_is_root(before, rest) => 0,
        [b'\\', b'\\', ..] if starts_word(before, rest) => 0,
        _ if has_drive(rest) && letter_is_drive(before, rest) => 2,
        _ => return None,
    };
    let mut end = root + word(&rest[root..]);
    let names = rest[root..end].trim_start_matches(is_separator);
    // `//TODO` and `\\n` name no share.
    let is_server_alone = root == 0 && end - names.len() > 1 && !names.contains(is_separator);
    if !names.contains(|c: char| c.is_alphanumeric() || !c.is_ascii())
        || (is_server_alone && !(cut && end == rest.len()))
    {
        return None;
    }
    while let Some(more) = across_spaces(&rest[end..], rest[..end].contains('\\')) {
        end += more;
    }
    Some(end.max(quoted(before, rest, cut).unwrap_or(0)))
}

/// Whether a path's component ends where `rest` starts.
pub(super) fn ends_component(rest: &str) -> bool {
    word(rest.split(is_separator).next().unwrap_or(rest)) == 0
}

/// Whether `rest` is not the tail of a word, leaving aside what is often glued to a path.
pub(super) fn starts_word(before: &str, rest: &str) -> bool {
    match before.chars().next_back() {
        Some(last) if last.is_ascii_alphanumeric() => {
            ends_in_flag(before, rest) || before.ends_with("\\n") || before.ends_with("\\t")
        }
        // Chinese and Japanese put no space before a path.
        Some(last) if last.is_alphanumeric() => {
            last >= '\u{2e80}' && rest.as_bytes().get(1).is_some_and(u8::is_ascii)
        }
        _ => true,
    }
}

/// `-I/usr` and `-isystem/usr`, but neither `-Isrc/lib` nor `-y/--yes`.
fn ends_in_flag(before: &str, rest: &str) -> bool {
    let stem = before.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let letters = &before[stem.len()..];
    let is_flag = |stem: &str| !stem.ends_with(|c: char| c.is_alphanumeric() || c == '-');
    stem.strip_suffix('-').is_some_and(is_flag)
        && (letters.len() == 1 || letters.bytes().all(|letter| letter.is_ascii_lowercase()))
        && !rest.starts_with("/-")
}

fn slash_is_root(before: &str, rest: &str) -> bool {
    let is_mark = |c| matches!(c, '*' | '+' | '-' | '_' | '%' | '#' | '@' | '$' | '!' | '?');
    match before.chars().next_back() {
        // Of URLs only `file://host/share` is a path from here; `any:///path` is one further on.
        Some(':') if rest.starts_with("//") => {
            let scheme = before.get(before.len().saturating_sub(5)..);
            scheme.is_some_and(|it| it.eq_ignore_ascii_case("file:"))
                && !rest[2..].starts_with('/')
                && !has_drive(&rest[2..])
        }
        Some('/') => before.ends_with("://") && !has_drive(&rest[1..]),
        // `~/a`, `${HOME}/a`, `app/[id]/a`
        Some('~' | ')' | ']' | '}') => false,
        // `</div>`, but not `sort </srv/a`
        Some('<') => !rest[1..].trim_start_matches(char::is_alphanumeric).starts_with('>'),
        Some('.') => before.ends_with("..."),
        Some('*') if rest.starts_with("/*") => false,
        // `job@/srv/a` and `**/srv/a**`, but neither `src/*/a` nor `C++/Rust`.
        Some(last) if is_mark(last) => {
            let is_name = |c: char| c.is_alphanumeric() || is_mark(c) || c == '.';
            let is_word = before.trim_end_matches(is_mark).ends_with(char::is_alphanumeric)
                && ["++", "C#", "__", "%", "*"].iter().any(|end| before.ends_with(end));
            !is_word && !before.trim_end_matches(is_name).ends_with(is_separator)
        }
        _ => starts_word(before, rest),
    }
}

fn letter_is_drive(before: &str, rest: &str) -> bool {
    // In `src/a.c:/usr` the path starts after the colon.
    let ends_name = before.ends_with(['.', '-', '_', '/']) && !before.ends_with("//");
    starts_word(before, rest) && !(ends_name && rest[2..].starts_with('/'))
}

/// How much of `text` belongs to a path that has begun, up to the first space.
fn word(text: &str) -> usize {
    let (mut end, mut depth, mut last) = (text.len(), 0_usize, '/');
    // Punctuation ends the path, as in `a.rs:12`, unless another component follows.
    let mut pause = None;
    for (at, c) in text.char_indices() {
        let stops = match c {
            '/' | '\\' => {
                pause = None;
                false
            }
            '(' | '[' | '{' => {
                depth += 1;
                false
            }
            ')' | ']' | '}' => depth.checked_sub(1).map(|outer| depth = outer).is_none(),
            ',' | ';' | ':' | '\'' | '&' if depth == 0 => {
                pause.get_or_insert(at);
                let next = &text[at + 1..];
                next.starts_with('/') || next.starts_with("~/") || has_drive(next)
            }
            ' ' => last != '\\',
            '"' | '`' | '<' | '>' | '|' => true,
            '—' | '…' | '→' | '“' | '”' | '‘' | '’' | '«' | '»' => true,
            '、' | '。' | '，' | '：' | '；' | '（' | '）' | '「' | '」' => true,
            _ => c.is_whitespace() || c.is_control(),
        };
        if stops {
            end = at;
            break;
        }
        last = c;
    }
    let is_trailing = |c| is_separator(c) || matches!(c, '.' | '!' | '?' | '*' | '(');
    text[..pause.unwrap_or(end)].trim_end_matches(is_trailing).len()
}

/// The length of words that lead on to another component, as ` Files (x86)\Git` does. Only
/// a capital, or a Windows path's backslash, tells them from the sentence around the path.
fn across_spaces(text: &str, backslashed: bool) -> Option<usize> {
    let mut end = 0;
    loop {
        let next = text[end..].strip_prefix(' ')?;
        let name = &next[..word(next)];
        let (first, _) = name.split_once(is_separator).unwrap_or((name, ""));
        let leads_on = first.len() < name.len();
        let is_title = first.starts_with(char::is_uppercase) && first.contains(char::is_lowercase);
        let fits = is_title
            || name == "-"
            || (backslashed && (name.contains('\\') || first.starts_with('(')));
        if first.is_empty() || first.contains([':', '=']) || !fits {
            return None;
        }
        end += 1 + name.len();
        if leads_on {
            return Some(end);
        }
    }
}

/// The length of a path with spaces that stands in quotes.
fn quoted(before: &str, rest: &str, cut: bool) -> Option<usize> {
    let closing = match before.chars().next_back()? {
        quote @ ('"' | '\'' | '`') => quote,
        '“' => '”',
        '‘' => '’',
        _ => return None,
    };
    let inside = &rest[..rest.find(closing).or(cut.then_some(rest.len()))?];
    // A quote after a space opens something else, as in `"$dir"/a "b"`.
    let closes = !inside.ends_with(' ') || inside.len() == rest.len();
    (closes && inside.contains(' ')).then(|| inside.trim_end_matches(is_separator).len())
}
