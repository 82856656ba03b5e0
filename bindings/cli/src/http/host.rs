//! The form of the `Host` header, which RFC 9112 (section 3.2) has a server check and hyper does not.

use hyper::{Request, Version, header, http::uri::Authority};
use presence_host::{__private::invalid_argument, Result};

/// Any name will do, since a forwarder may have rewritten it.
pub fn check<B>(request: &Request<B>) -> Result<()> {
    let mut hosts = request.headers().get_all(header::HOST).iter();
    match (hosts.next(), hosts.next()) {
        (None, _) if request.version() < Version::HTTP_11 => Ok(()),
        (Some(host), None) if host.is_empty() || is_host(host.as_bytes()) => Ok(()),
        _ => Err(invalid_argument("Host", "must be sent once, as a host and perhaps a port")),
    }
}

fn is_host(text: &[u8]) -> bool {
    Authority::try_from(text).is_ok_and(|authority| {
        match text.strip_prefix(authority.host().as_bytes()) {
            Some([b':', port @ ..]) => port.iter().all(u8::is_ascii_digit),
            rest => rest.is_some_and(<[u8]>::is_empty),
        }
    })
}
