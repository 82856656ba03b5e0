//! Words, colours and layout for a person at a terminal.

pub mod board;
pub mod columns;
pub mod dashboard;
pub mod describe;
mod detail;
mod family;
pub mod full_screen;
pub mod grid;
pub mod output;
pub mod qr;
pub mod screen;
