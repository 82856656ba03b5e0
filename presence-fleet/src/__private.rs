//! What the command needs of this crate. It is no part of the API, and changes in any release.

pub use crate::{
    engine::keys::grant,
    line::Lines,
    membership::{Application, FleetStatus, join, leave, status},
    mirror::{Mirror, Stay, seat::is_wanted},
    news::Missing,
    view::{
        alerts::MergedAlerts,
        changes::MergedWatcher,
        remotes::{Remotes, Sources},
        wait::{Wanted, wait},
    },
};
