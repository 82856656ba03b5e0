//! One-line text, hex, and hints for names that nearly match.

use crate::limits::MAX_LINE_CHARS;

pub(crate) fn breaks_line(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')
}

/// Normalizes text as the contract does for one-line fields: each control character or line
/// separator becomes a space, and the result is cut at 256 code points. Nothing is trimmed.
pub fn one_line(text: &str) -> String {
    if text.len() <= MAX_LINE_CHARS && text.bytes().all(|b| (b' '..=b'~').contains(&b)) {
        return text.to_owned();
    }
    text.chars().take(MAX_LINE_CHARS).map(|c| if breaks_line(c) { ' ' } else { c }).collect()
}

/// Blank by JavaScript's `trim`, which unlike Rust's also drops U+FEFF.
pub fn is_blank(line: &str) -> bool {
    line.chars().all(|c| c.is_whitespace() || c == '\u{feff}')
}

/// Two lower-case digits for each byte.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// "must be one of …", with a hint when `given` nearly matches.
pub fn one_of(names: &[&str], given: Option<&str>) -> String {
    let hint = given.map(|given| did_you_mean(given, names)).unwrap_or_default();
    format!("must be one of {}{hint}", names.join(", "))
}

/// `; did you mean "name"?` for a slip of case, punctuation or one letter, else nothing.
pub(crate) fn did_you_mean(given: &str, names: &[&str]) -> String {
    fn letters(name: &str) -> String {
        name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
    }
    // The two dialects' keys stand for each other.
    let fold = |name: &str| letters(name).replace("requiredactions", "needsyou");
    if given.len() > 64 {
        return String::new();
    }
    let given = fold(given);
    let distance = |name: &str| match fold(name) {
        name if name == "needsyou" && given == "needs" => 0,
        name => strsim::osa_distance(&given, &name),
    };
    let nearest = names.iter().map(|name| (distance(name), name)).min();
    match nearest {
        Some((0..=1, name)) => format!("; did you mean \"{name}\"?"),
        _ => String::new(),
    }
}
