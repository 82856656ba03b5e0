//! The whole terminal, for `top`.

use std::{
    io::{self, BufWriter, Stdout},
    mem::ManuallyDrop,
    panic,
};

use clap::builder::styling::{self, Effects};
use crossterm::{cursor, execute, terminal};
use ratatui::{
    Terminal,
    backend::CrosstermBackend,
    style::{Color, Modifier, Style},
    text::{self, Span},
};
use unicode_width::UnicodeWidthStr;

use super::screen::{self, Line};

/// The alternate screen. Dropping it gives the terminal back as it was.
pub struct FullScreen {
    /// Its own `drop` only shows the cursor, and panics if the terminal has gone.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
}

impl FullScreen {
    pub fn enter() -> io::Result<Self> {
        // A frame goes out in one write, so that nothing flickers.
        let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout()));
        let mut screen = Self { terminal: ManuallyDrop::new(Terminal::new(backend)?) };
        // A panic's message would vanish with the alternate screen.
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            give_back();
            print(panic);
        }));
        screen.take_over()?;
        Ok(screen)
    }

    /// Gives the terminal back while `meanwhile` runs.
    pub fn step_aside(&mut self, meanwhile: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        give_back();
        meanwhile()?;
        self.take_over()
    }

    fn take_over(&mut self) -> io::Result<()> {
        terminal::enable_raw_mode()?;
        execute!(io::stdout(), terminal::EnterAlternateScreen, terminal::DisableLineWrap)?;
        self.forget()
    }

    /// Makes the next draw whole.
    pub fn forget(&mut self) -> io::Result<()> {
        // `clear` would ask where the cursor is, and the thread that reads keys has the answer.
        let size = self.terminal.size()?;
        self.terminal.resize(size.into())
    }

    /// Draws the lines that `frame` gives for a width and a height. Only what differs is written.
    pub fn draw(&mut self, frame: impl FnOnce(usize, usize) -> Vec<Line>) -> io::Result<()> {
        let colour = screen::colour();
        self.terminal.draw(|screen| {
            let area = screen.area();
            let lines = frame(area.width.into(), area.height.into());
            for (line, row) in lines.iter().zip(area.rows()) {
                let spans = line.spans(area.width.into());
                let spans =
                    spans.map(|(style, text)| Span::styled(steady(&text), convert(style, colour)));
                screen.render_widget(spans.collect::<text::Line>(), row);
            }
        })?;
        Ok(())
    }
}

impl Drop for FullScreen {
    fn drop(&mut self) {
        give_back();
    }
}

fn give_back() {
    // Leaving the alternate screen twice would move the cursor back over a panic's message.
    if terminal::is_raw_mode_enabled().unwrap_or(true) {
        // These fail only when the terminal has gone.
        let _ = execute!(
            io::stdout(),
            cursor::Show,
            terminal::EnableLineWrap,
            terminal::LeaveAlternateScreen
        );
        let _ = terminal::disable_raw_mode();
    }
}

/// Terminals disagree on the width of a symbol that asks to be an emoji, such as ⚠️, and a wrong
/// guess would shift the rest of its line. As a plain symbol it has one cell everywhere.
fn steady(text: &str) -> String {
    let plain = text.replace('\u{fe0f}', "");
    let lost = text.width().saturating_sub(plain.width());
    plain + &" ".repeat(lost)
}

fn convert(style: styling::Style, colour: bool) -> Style {
    let effects = [
        (Effects::BOLD, Modifier::BOLD),
        (Effects::DIMMED, Modifier::DIM),
        (Effects::INVERT, Modifier::REVERSED),
    ];
    let used = effects.into_iter().filter(|&(effect, _)| style.get_effects().contains(effect));
    let converted = used.fold(Style::new(), |style, (_, modifier)| style.add_modifier(modifier));
    match style.get_fg_color() {
        Some(styling::Color::Ansi(ansi)) if colour => converted.fg(Color::Indexed(ansi as u8)),
        _ => converted,
    }
}
