//! `presence top`.

use std::{
    io::{self, IsTerminal, Write},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use crossterm::{
    cursor,
    event::{self, Event, KeyCode, KeyEvent, KeyModifiers},
    execute, queue,
    style::Print,
    terminal::{self, ClearType},
};
use presence_host::{Dialect, Watcher};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::{
    board::{self, Board},
    common::{Failure, Outcome},
    screen::{self, BAD, BOLD, DIM, Line, PLAIN, URGENT},
    view::{View, ViewArgs},
};

/// How soon a change or a signal is noticed.
const TICK: Duration = Duration::from_millis(200);
/// Ages move and beats arrive without any event.
const REFRESH: Duration = Duration::from_secs(1);

const EXAMPLES: &str = "\
Examples:
  presence top
  presence top --redact

Keys: q, Esc or Ctrl-C quits; the arrows, j, k, Page Up, Page Down, Home and End scroll.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    view: ViewArgs,
}

pub fn run(args: Args) -> Outcome {
    if !io::stdout().is_terminal() {
        return Err(Failure::usage("top needs a terminal; use `presence ls` or `presence watch`"));
    }
    let view = args.view.open(Dialect::default())?;
    let (watcher, board) = (view.watch(None)?, view.board()?);
    let top = Top { view, watcher, board, read_at: Instant::now(), trouble: None, scroll: 0 };
    top.run().map_err(|error| Failure::new(format_args!("cannot use the terminal: {error}")))
}

struct Top {
    view: View,
    watcher: Watcher,
    board: Board,
    read_at: Instant,
    /// Why the board is out of date.
    trouble: Option<String>,
    scroll: usize,
}

impl Top {
    fn run(mut self) -> io::Result<()> {
        let caught = Arc::new(AtomicUsize::new(0));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(signal, caught.clone(), signal as usize)?;
        }
        let mut screen = FullScreen::enter()?;
        // A read can block on half an escape sequence, and never returns from a terminal that has gone.
        let (sender, events) = mpsc::channel();
        thread::spawn(move || while sender.send(event::read()).is_ok() {});
        let mut outdated = true;
        let mut size = (0, 0);
        while caught.load(Ordering::Relaxed) == 0 {
            if !io::stdout().is_terminal() {
                return Err(io::Error::other("it has gone"));
            }
            if self.refresh() | outdated {
                size = terminal::size()?;
                screen.draw(self.frame(size.0.into(), size.1.into()))?;
            }
            let event = events.recv_timeout(TICK).ok().transpose()?;
            outdated = event.is_some();
            match event {
                Some(Event::Key(key)) if key.is_release() => {}
                Some(Event::Key(key)) if quits(key) => return Ok(()),
                #[cfg(unix)]
                Some(Event::Key(key)) if is_control(key, 'z') => {
                    drop(screen);
                    signal_hook::low_level::raise(signal_hook::consts::SIGTSTP)?;
                    screen = FullScreen::enter()?;
                }
                Some(Event::Key(key)) => {
                    self.scroll(key.code, usize::from(size.1).saturating_sub(3))
                }
                Some(Event::Resize(..)) => screen.shown.clear(),
                _ => {}
            }
        }
        // Whoever sent the signal should see that it was the cause.
        drop(screen);
        signal_hook::low_level::emulate_default_handler(caught.load(Ordering::Relaxed) as i32)
    }

    /// Reads the table again if that is due, and says whether it was.
    fn refresh(&mut self) -> bool {
        let changes = std::iter::from_fn(|| self.watcher.poll().ok().flatten()).take(4_096).count();
        if changes == 0 && self.read_at.elapsed() < REFRESH {
            return false;
        }
        self.trouble =
            self.view.board().map(|board| self.board = board).err().map(|e| e.to_string());
        self.read_at = Instant::now();
        true
    }

    fn scroll(&mut self, key: KeyCode, page: usize) {
        self.scroll = match key {
            KeyCode::Up | KeyCode::Char('k') => self.scroll.saturating_sub(1),
            KeyCode::Down | KeyCode::Char('j') => self.scroll.saturating_add(1),
            KeyCode::PageUp => self.scroll.saturating_sub(page),
            KeyCode::PageDown | KeyCode::Char(' ') => self.scroll.saturating_add(page),
            KeyCode::Home | KeyCode::Char('g') => 0,
            KeyCode::End | KeyCode::Char('G') => usize::MAX,
            _ => self.scroll,
        };
    }

    /// The summary, the titles, as many rows as fit, and the keys.
    fn frame(&mut self, width: usize, height: usize) -> Vec<String> {
        let style = if self.board.needs_you() { URGENT } else { BOLD };
        let mut lines = vec![Line::new(style, self.board.summary())];
        let mut rows = self.board.lines(width).into_iter();
        lines.extend(rows.next());
        if self.board.is_empty() {
            lines.extend(board::first_step());
        }
        let (total, room) = (rows.len(), height.saturating_sub(3));
        self.scroll = self.scroll.min(total.saturating_sub(room));
        lines.extend(rows.skip(self.scroll).take(room));
        lines.resize_with(height.saturating_sub(1).max(1), Line::default);
        let keys = Line::new(BOLD, "q").and(DIM, " quit");
        lines.push(match &self.trouble {
            Some(trouble) => Line::new(BAD, "out of date: ").and(PLAIN, trouble),
            None if total > room => {
                let place = format!(" {}-{} of {total}", self.scroll + 1, self.scroll + room);
                keys.and(BOLD, "  ↑↓").and(DIM, place)
            }
            None => keys,
        });
        let colour = screen::colour();
        lines.iter().take(height).map(|line| line.render(width, colour)).collect()
    }
}

fn is_control(key: KeyEvent, letter: char) -> bool {
    key.code == KeyCode::Char(letter) && key.modifiers.contains(KeyModifiers::CONTROL)
}

fn quits(key: KeyEvent) -> bool {
    matches!(key.code, KeyCode::Char('q' | 'Q') | KeyCode::Esc) || is_control(key, 'c')
}

/// The alternate screen. Dropping it gives the terminal back as it was.
struct FullScreen {
    shown: Vec<String>,
}

impl FullScreen {
    fn enter() -> io::Result<Self> {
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

    /// Rewrites only the lines that differ, in one write, so that nothing flickers.
    fn draw(&mut self, frame: Vec<String>) -> io::Result<()> {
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
