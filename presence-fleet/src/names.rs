//! The names of users, machines and ssh hosts.

use presence_core::{__private::invalid_argument, Result};

/// The user of a URL that names none.
pub const DEFAULT_USER: &str = "default";

fn is_plain(text: &str, most: usize, signs: &str) -> bool {
    (1..=most).contains(&text.len())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
}

/// A name goes into keys and ACL patterns, so it has no `:`, brace or wildcard.
pub fn check(field: &str, name: &str) -> Result<()> {
    if is_plain(name, 64, "._@-") {
        return Ok(());
    }
    Err(invalid_argument(field, "must be 1 to 64 letters, digits, or any of . _ @ -"))
}

/// What a list calls the node `USER:NAME`; none if that is no node's name.
pub fn label(node: &str) -> Option<&str> {
    let (user, name) = node.split_once(':')?;
    check("user", user).and(check("name", name)).ok()?;
    Some(if user == name || user == DEFAULT_USER { name } else { node })
}

/// ssh may put a host's name into a `ProxyCommand`, so it must mean nothing to a shell either.
pub fn check_host(host: &str) -> Result<()> {
    let bare = host.strip_prefix("ssh://").unwrap_or(host);
    let is_word = |part: &str| !part.is_empty() && !part.starts_with('-');
    if is_plain(bare, 255, "._@-:") && bare.split('@').all(is_word) {
        return Ok(());
    }
    let expected = "must be a host such as build, me@build or me@build:2222; \
                    put any options in ssh's own configuration";
    Err(invalid_argument("ssh", expected))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_shows_its_user_unless_that_adds_nothing() {
        let labels = ["ci:job-7", "build:build", "default:box", "a:b:c", "a:*", "a"].map(label);
        assert_eq!(labels, [Some("ci:job-7"), Some("build"), Some("box"), None, None, None]);
    }

    #[test]
    fn a_host_is_never_an_option_or_shell_text() {
        for host in ["build", "me@build.example", "ssh://me@build:2222", "::1"] {
            assert!(check_host(host).is_ok(), "{host}");
        }
        for host in ["", "-F", "me@-F", "ssh://-F", "a b", "a;b", "$(a)", "a\n", "a*", "%h"] {
            assert!(check_host(host).is_err(), "{host}");
        }
    }
}
