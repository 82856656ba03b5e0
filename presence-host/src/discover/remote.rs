//! Turns a remote's URL into one that is safe to show, and names its provider.

use presence_core::{Provider, Remote};

const MAX_URL_BYTES: usize = 2_048;

/// The remote without its credentials; none for what cannot be shown as a URL.
pub fn parse(url: &[u8]) -> Option<Remote> {
    let url = String::from_utf8_lossy(url);
    // An `ext::` remote is a command line, which may hold a secret anywhere.
    if url.starts_with("ext::") || url.contains(char::is_control) {
        return None;
    }
    let mut rest = if has_scheme(&url) { &url } else { without_scp_password(&url) };
    let mut url = String::new();
    // A proxy's URL may end in another, so every scheme counts.
    while let Some((scheme, after)) = rest.split_once("://") {
        url.extend([scheme, "://"]);
        rest = without_userinfo(after);
        if url.len() > MAX_URL_BYTES {
            return None;
        }
    }
    url.push_str(rest);
    if has_scheme(&url) && !url.starts_with("file://") {
        // Git has no use for a query or a fragment, but tokens are put there.
        url.truncate(url.find(['?', '#']).unwrap_or(url.len()));
    }
    (1..=MAX_URL_BYTES).contains(&url.len()).then(|| Remote { provider: provider(&url), url })
}

/// Whether it starts with `scheme://` or `helper::scheme://`.
fn has_scheme(url: &str) -> bool {
    let word = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "+-._".contains(c));
    url.split_once("://").is_some_and(|(scheme, _)| scheme.split("::").all(word))
}

/// Drops everything before the host from what follows `://`.
///
/// People paste passwords with `@` and `/` unescaped. So an `@` counts as part of the path only
/// after something that can hardly be anything but a host.
fn without_userinfo(mut rest: &str) -> &str {
    if rest.starts_with('/') {
        return rest;
    }
    loop {
        let authority = rest.split('/').next().unwrap_or(rest);
        rest = match (authority.rfind('@'), is_host(authority)) {
            (Some(at), _) => &rest[at + 1..],
            (None, true) => return rest,
            (None, false) => match rest.split_once('@') {
                Some((_, after)) => after,
                None => return rest,
            },
        };
    }
}

fn is_host(authority: &str) -> bool {
    let dotted = |c: char| c.is_alphanumeric() || c == '-' || c == '.';
    let (host, port) = authority.split_once(':').unwrap_or((authority, "80"));
    port.parse::<u16>().is_ok()
        && (host == "localhost" || (host.contains('.') && host.chars().all(dotted)))
}

/// `git@host:path` stays as it is, but `user:password@host:path` loses both.
fn without_scp_password(url: &str) -> &str {
    let Some((user, rest)) = url.split_once(':').filter(|(user, _)| !user.contains('/')) else {
        return url;
    };
    match rest.rsplit_once('@') {
        Some((_, after)) if after.contains(':') => after,
        Some((password, after)) if !user.contains('@') && !password.contains('/') => after,
        _ => url,
    }
}

fn provider(url: &str) -> Provider {
    let authority = match url.split_once("://") {
        Some((_, rest)) => rest.split(['/', ':']).next(),
        None => url.split_once(':').map(|(host, _)| host).filter(|host| !host.contains('/')),
    };
    let host =
        authority.and_then(|text| text.rsplit('@').next()).unwrap_or_default().to_lowercase();
    let under = |domain| host.strip_suffix(domain).is_some_and(|rest| rest.ends_with('.'));
    if host == "github.com" || under("github.com") {
        Provider::Github
    } else if host == "dev.azure.com" || under("dev.azure.com") || under("visualstudio.com") {
        Provider::Ado
    } else {
        Provider::Other
    }
}
