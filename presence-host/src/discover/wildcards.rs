//! Git's wildcards, in the conditions of `includeIf`: `*` stays within a component and `**` crosses
//! them. Like git, it compares bytes. Unlike git, it never backtracks.

const MAX_PATTERN_BYTES: usize = 1_024;

/// Whether all of `text` fits the pattern. A malformed pattern fits nothing.
pub fn matches(pattern: &str, text: &str, case_sensitive: bool) -> bool {
    let text = if case_sensitive { text.into() } else { text.to_ascii_lowercase() };
    pattern.len() <= MAX_PATTERN_BYTES
        && lengths(pattern.as_bytes(), text.as_bytes(), !case_sensitive)
            .is_some_and(|fits| fits[text.len()])
}

/// For each length, whether that much of the text fits the pattern.
fn lengths(mut pattern: &[u8], text: &[u8], folds: bool) -> Option<Vec<bool>> {
    let mut fits = vec![false; text.len() + 1];
    fits[0] = true;
    let mut starts_component = true;
    while let Some((&first, mut rest)) = pattern.split_first() {
        match first {
            b'*' => {
                let more = rest.iter().take_while(|&&byte| byte == b'*').count();
                rest = &rest[more..];
                match (more > 0 && starts_component, rest) {
                    (true, [b'/', after @ ..]) => {
                        take_components(&mut fits, text);
                        pattern = after;
                        continue;
                    }
                    (true, [] | [b'\\', b'/', ..]) => take_any(&mut fits, text, |_| true),
                    _ => take_any(&mut fits, text, |byte| byte != b'/'),
                }
            }
            b'?' => take_one(&mut fits, text, |byte| byte != b'/'),
            b'[' => {
                let members = set(&mut rest, folds)?;
                take_one(&mut fits, text, |byte| byte != b'/' && members[usize::from(byte)]);
            }
            b'\\' => {
                let literal = *rest.split_off_first()?;
                take_one(&mut fits, text, |byte| byte == literal);
            }
            _ => {
                let literal = if folds { first.to_ascii_lowercase() } else { first };
                take_one(&mut fits, text, |byte| byte == literal);
            }
        }
        starts_component = pattern[..pattern.len() - rest.len()].ends_with(b"/");
        pattern = rest;
    }
    Some(fits)
}

fn take_one(fits: &mut [bool], text: &[u8], accepts: impl Fn(u8) -> bool) {
    for (at, &byte) in text.iter().enumerate().rev() {
        fits[at + 1] = fits[at] && accepts(byte);
    }
    fits[0] = false;
}

fn take_any(fits: &mut [bool], text: &[u8], accepts: impl Fn(u8) -> bool) {
    for (at, &byte) in text.iter().enumerate() {
        fits[at + 1] |= fits[at] && accepts(byte);
    }
}

/// For `**/`: nothing, or anything that ends in a slash.
fn take_components(fits: &mut [bool], text: &[u8]) {
    let shortest = fits.iter().position(|&it| it).unwrap_or(text.len());
    for (at, &byte) in text.iter().enumerate().skip(shortest) {
        fits[at + 1] |= byte == b'/';
    }
}

/// Reads what follows a `[`, and says of each byte whether it is in the set.
fn set(rest: &mut &[u8], folds: bool) -> Option<[bool; 256]> {
    let is_negated = matches!(rest.first()?, b'!' | b'^');
    *rest = &rest[usize::from(is_negated)..];
    let mut members = [false; 256];
    // Git folds the case of ranges and classes, but not of single letters.
    let mut add = |folds: bool, has: &dyn Fn(&u8) -> bool| {
        for (byte, member) in (0..=u8::MAX).zip(&mut members) {
            *member |= has(&byte) || folds && has(&byte.to_ascii_uppercase());
        }
    };
    let mut previous = None;
    loop {
        previous = match (previous, *rest) {
            (Some(low), [b'-', high, ..]) if *high != b']' => {
                *rest = &rest[1..];
                let range = low..=unescaped(rest)?;
                add(folds, &|byte| range.contains(byte));
                None
            }
            (_, [b'[', b':', after @ ..]) if let Some(name) = class_name(after) => {
                add(folds, &class(name)?);
                *rest = &after[name.len() + 2..];
                None
            }
            _ => {
                let single = unescaped(rest)?;
                add(false, &|&byte| byte == single);
                Some(single)
            }
        };
        if let Some(after) = rest.strip_prefix(b"]") {
            *rest = after;
            return Some(members.map(|member| member != is_negated));
        }
    }
}

fn unescaped(rest: &mut &[u8]) -> Option<u8> {
    match *rest.split_off_first()? {
        b'\\' => rest.split_off_first().copied(),
        byte => Some(byte),
    }
}

fn class_name(after: &[u8]) -> Option<&[u8]> {
    after[..after.iter().position(|&byte| byte == b']')?].strip_suffix(b":")
}

fn class(name: &[u8]) -> Option<fn(&u8) -> bool> {
    Some(match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| b" \t".contains(byte),
        b"cntrl" => u8::is_ascii_control,
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| (b' '..=b'~').contains(byte),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| b" \t\n\r".contains(byte),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    })
}
