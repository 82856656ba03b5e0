//! Every route of the server, each behind its own check.

use std::sync::Arc;

use axum::{
    Router,
    extract::Request,
    middleware::{Next, from_fn},
    routing::get,
};

use super::{
    contract, device, host,
    reply::{self, Reply},
    server::Server,
};
use crate::web::{ASSETS, HEADERS};

/// Whatever is neither the page's nor a device's needs the token, even to be told "not found".
pub fn router(server: &Arc<Server>, has_page: bool) -> Router {
    let mut router = contract::routes(server);
    if has_page {
        router = router.merge(device::routes(server));
        for &(path, kind, bytes) in ASSETS {
            let asset = get(async move || (HEADERS, reply::asset(kind, bytes)));
            router = router.route(path, asset.fallback(async || reply::wrong_method("GET")));
        }
    }
    router.layer(from_fn(check_host))
}

async fn check_host(request: Request, next: Next) -> Reply {
    match host::check(&request) {
        Ok(()) => next.run(request).await,
        Err(error) => reply::malformed(&error),
    }
}
