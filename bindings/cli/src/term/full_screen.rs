//! The whole terminal, for `top`.

use std::io::{self, Write};

use crossterm::{
    cursor, execute, queue,
    style::Print,
    terminal::{self, ClearType},
};

/// The alternate screen. Dropping it gives the terminal back as it was.
pub struct FullScreen {
    shown: Vec<String>,
}

impl FullScreen {
    pub fn enter() -> io::Result<Self> {
        terminal::enable_raw_mode()?;
        let screen = Self { shown: Vec::new() };
        execute!(
            io::stdout(),
            terminal::EnterAlternateScreen,
            terminal::DisableLineWrap,
            cursor::Hide
        )?;
        Ok(screen)
    }

    /// Makes the next draw whole, as it must be after a resize.
    pub fn forget(&mut self) {
        self.shown.clear();
    }

    /// Rewrites only the lines that differ, in one write, so that nothing flickers.
    pub fn draw(&mut self, frame: Vec<String>) -> io::Result<()> {
        let mut out = Vec::new();
        for (row, line) in (0..).zip(&frame) {
            if self.shown.get(usize::from(row)) != Some(line) {
                let clear = terminal::Clear(ClearType::CurrentLine);
                queue!(out, cursor::MoveTo(0, row), clear, Print(line))?;
            }
        }
        self.shown = frame;
        io::stdout().write_all(&out)?;
        io::stdout().flush()
    }
}

impl Drop for FullScreen {
    fn drop(&mut self) {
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
