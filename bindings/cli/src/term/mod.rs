//! Words, colours and layout for a person at a terminal.

pub mod board;
pub mod describe;
pub mod full_screen;
pub mod output;
pub mod screen;
