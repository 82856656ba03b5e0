//! The page's files, compiled into the command.

const CSS: &str = "text/css; charset=utf-8";
const PNG: &str = "image/png";
const SCRIPT: &str = "text/javascript; charset=utf-8";

macro_rules! asset {
    ($name:literal, $content_type:expr) => {
        (concat!("/", $name), $content_type, include_bytes!(concat!("page/", $name)))
    };
}

/// Each file's route, content type and bytes.
pub const ASSETS: &[(&str, &str, &[u8])] = &[
    ("/", "text/html; charset=utf-8", include_bytes!("page/index.html")),
    asset!("layout.css", CSS),
    asset!("rows.css", CSS),
    asset!("theme.css", CSS),
    asset!("alerts.js", SCRIPT),
    asset!("app.js", SCRIPT),
    asset!("board-row.js", SCRIPT),
    asset!("board-view.js", SCRIPT),
    asset!("board.js", SCRIPT),
    asset!("client.js", SCRIPT),
    asset!("clock.js", SCRIPT),
    asset!("dom.js", SCRIPT),
    asset!("feed.js", SCRIPT),
    asset!("gate.js", SCRIPT),
    asset!("history-view.js", SCRIPT),
    asset!("keystore.js", SCRIPT),
    asset!("main.js", SCRIPT),
    asset!("notices.js", SCRIPT),
    asset!("notifier.js", SCRIPT),
    asset!("overview.js", SCRIPT),
    asset!("pairing.js", SCRIPT),
    asset!("row.js", SCRIPT),
    asset!("words.js", SCRIPT),
    asset!("worker.js", SCRIPT),
    asset!("icon.svg", "image/svg+xml"),
    asset!("icon-192.png", PNG),
    asset!("icon-512.png", PNG),
    asset!("manifest.webmanifest", "application/manifest+json"),
];
