//! What the command needs of this crate. It is no part of the API, and changes in any release.

pub use crate::{
    engine::keys::grant,
    line::{Line, Lines},
    membership::{Application, FleetStatus, Link, join, leave, status},
    mirror::{
        Mirror, Stay,
        seat::{MirrorState, is_wanted},
    },
    news::Missing,
    view::{
        alerts::MergedAlerts,
        changes::{MergedChange, MergedWatcher},
        remotes::{Remotes, Sources},
        wait::{Wanted, wait},
    },
};
