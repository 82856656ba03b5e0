//! PowerShell's words, as far as a hook's line needs them.

use std::{iter::Peekable, str::Chars};

/// It takes each of these for a `'`.
const QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

pub fn quote(word: &str) -> String {
    let escape = |c: char| match c {
        // Some harnesses expand `$NAME` before the shell sees any quotes.
        '$' => "$' + '".to_owned(),
        _ if QUOTES.contains(&c) => format!("{c}{c}"),
        _ => c.to_string(),
    };
    let text: String = word.chars().map(escape).collect();
    if word.contains('$') { format!("('{text}')") } else { format!("'{text}'") }
}

/// A line's words, with `;` for whatever ends a command, and without the `&` that starts one.
pub fn split(line: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut depth) = (Vec::new(), None::<String>, 0_usize);
    let mut rest = line.chars().peekable();
    while let Some(c) = rest.next() {
        match c {
            '"' => word.get_or_insert_default().push_str(&quoted(&mut rest, &['"'])?),
            _ if QUOTES.contains(&c) => {
                word.get_or_insert_default().push_str(&quoted(&mut rest, &QUOTES)?);
            }
            '`' => word.get_or_insert_default().push(rest.next()?),
            // The strings of a sum are one word.
            '(' => depth += 1,
            ')' => depth = depth.checked_sub(1)?,
            ' ' | '+' if depth > 0 => {}
            '&' if rest.peek() != Some(&'&') => words.extend(word.take()),
            '&' | ';' | '|' | '\n' => words.extend(word.take().into_iter().chain([";".into()])),
            '{' | '}' if word.is_none() => words.push(";".into()),
            _ if c.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    (depth == 0).then_some(words)
}

/// The text up to the closing quote. Two quotes stand for one.
fn quoted(rest: &mut Peekable<Chars>, quotes: &[char]) -> Option<String> {
    let mut text = String::new();
    loop {
        let c = rest.next()?;
        let c = if quotes.contains(&c) { rest.next_if(|it| quotes.contains(it)) } else { Some(c) };
        let Some(c) = c else { return Some(text) };
        text.push(c);
    }
}
