//! The seam between the rules and where rows are kept, and the store of a private table.

mod kept;
pub mod memory;
pub mod traits;
