//! The link that pairs a browser.

use std::{collections::BTreeSet, str::FromStr};

use presence_host::{__private::invalid_argument, Error, Result, Timestamp};
use serde::Serialize;
use url::{Host, Url};

use crate::device::Scope;

/// A longer link makes a QR code that fits no terminal.
const MAX_URL_BYTES: usize = 200;

/// Where a browser finds the page, and is able to sign. It ends in a slash.
#[derive(Clone, Debug)]
pub struct Base(Url);

impl FromStr for Base {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refuse = |problem: &str| Err(invalid_argument("url", problem));
        let Some(mut url) = Url::parse(text).ok().filter(Url::has_host) else {
            return refuse("must be a whole address, such as https://desk.example");
        };
        if !url.path().ends_with('/') {
            url.set_path(&format!("{}/", url.path()));
        }
        let has_login = !url.username().is_empty() || url.password().is_some();
        if has_login || url.query().is_some() || url.fragment().is_some() {
            return refuse("must have no login, query or fragment");
        }
        if url.as_str().len() > MAX_URL_BYTES {
            return refuse(&format!("must have at most {MAX_URL_BYTES} characters"));
        }
        let base = Self(url);
        match base.0.scheme() {
            "https" => Ok(base),
            "http" if base.is_loopback() => Ok(base),
            _ => {
                refuse("must start with https:// unless it is on loopback, or browsers cannot sign")
            }
        }
    }
}

impl Base {
    fn is_loopback(&self) -> bool {
        match self.0.host() {
            Some(Host::Domain(name)) => name.rsplit('.').next() == Some("localhost"),
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
    }

    /// A browser sends no fragment to a server, so no proxy logs the code.
    pub(crate) fn link(&self, code: &str) -> String {
        format!("{}#pair={code}", self.0)
    }
}

/// A link that has yet to be opened.
#[derive(Serialize)]
pub struct Pairing {
    /// It holds the code, so it is a secret until it is used or expires.
    pub url: String,
    /// What its device will be allowed.
    pub scopes: BTreeSet<Scope>,
    /// The last moment at which it works.
    pub expires_at: Timestamp,
}
