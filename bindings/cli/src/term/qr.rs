//! A QR code in block characters.

use clap::builder::styling::Ansi256Color;
use qrcode::{EcLevel, QrCode, render::unicode::Dense1x2};

use super::screen::Line;
use crate::failure::{Failure, Outcome};

/// The blocks are its light parts, so without colour it suits a dark terminal.
pub fn draw(text: &str) -> Outcome<Vec<Line>> {
    // Themes change the first sixteen colours, and leave these.
    let white_on_black = Ansi256Color(231).on(Ansi256Color(16));
    let code = QrCode::with_error_correction_level(text, EcLevel::L).map_err(Failure::new)?;
    let mut picture = code.render();
    let picture = picture.dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    Ok(picture.lines().map(|line| Line::new(white_on_black, line)).collect())
}
