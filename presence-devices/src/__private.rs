//! What the command needs of this crate. It is no part of the API, and changes in any release.

pub use crate::{
    body::session_to_mark,
    device::{Device, Scope},
    gate::Gate,
    link::Base,
    refusal::Refusal,
    registry::Registry,
    signature::{Credentials, Message},
};
