//! A fleet's URL, and which servers may be spoken to without TLS.

use std::net::IpAddr;

use presence_core::{__private::invalid_argument, Result};
use url::Url;

use crate::{names, settings::Address};

/// What a URL says.
pub struct Place {
    pub server: Address,
    pub tls: bool,
    pub user: String,
    pub database: u16,
}

/// No error quotes the URL, which may hold a password.
pub fn parse(text: &str) -> Result<Place> {
    let refuse = |problem| invalid_argument("url", problem);
    let form = "must look like rediss://USER@HOST:PORT, or redis://127.0.0.1:PORT on this machine";
    let url = Url::parse(text).ok().filter(|_| text.len() <= 2_048).ok_or_else(|| refuse(form))?;
    if url.password().is_some() {
        return Err(refuse(
            "must not hold a password, which others could see: use --password-file",
        ));
    }
    let tls = match url.scheme() {
        _ if url.query().or(url.fragment()).is_some() => return Err(refuse(form)),
        "rediss" | "valkeys" => true,
        "redis" | "valkey" => false,
        _ => return Err(refuse(form)),
    };
    let host = url.host_str().ok_or_else(|| refuse(form))?.trim_matches(['[', ']']);
    let server = Address { host: host.to_ascii_lowercase(), port: url.port().unwrap_or(6379) };
    if !tls && !is_loopback(&server.host) {
        return Err(refuse("must start with rediss://, for TLS, unless its host is on loopback"));
    }
    let user = match url.username() {
        "" => names::DEFAULT_USER.into(),
        user => user.replace("%40", "@"),
    };
    names::check("user", &user)?;
    let database = match url.path().trim_matches('/') {
        "" => 0,
        number => {
            number.parse().map_err(|_| refuse("may have only a database's number as its path"))?
        }
    };
    Ok(Place { server, tls, user, database })
}

/// By its name alone: a resolver could answer differently the next time.
pub fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|it| it.to_canonical().is_loopback())
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn only_loopback_goes_without_tls() {
        for url in ["redis://127.0.0.1", "valkey://a@localhost:1/2", "redis://[::1]", "rediss://h"]
        {
            assert!(parse(url).is_ok(), "{url}");
        }
        for url in ["redis://192.0.2.1", "redis://localhost.example", "rediss://h#insecure", "h:1"]
        {
            assert!(parse(url).is_err(), "{url}");
        }
    }

    #[test]
    fn a_password_is_refused_and_never_quoted() {
        for url in ["rediss://me:s3cret@h", "rediss://me:s3cret@", "rediss://h?password=s3cret"] {
            assert!(!parse(url).err().unwrap().message().contains("s3cret"));
        }
    }
}
