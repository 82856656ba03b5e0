//! `presence top`.

use std::{
    io::{self, IsTerminal},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use crossterm::{
    event::{self, Event as Input, KeyCode, KeyEvent, KeyModifiers},
    terminal,
};
use presence_host::{__private::view, Dialect, Presence, Watcher};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::flags::ViewArgs;
use crate::{
    failure::{Failure, Outcome},
    sys::SUSPEND,
    term::{
        board::{self, Board},
        full_screen::FullScreen,
        screen::{self, BAD, BOLD, DIM, Line, PLAIN, URGENT},
    },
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
    let (table, redact) = (args.view.store.open(Dialect::default())?, args.view.redact);
    let (watcher, board) = (view(&table, redact).watch(None)?, Board::read(&table, redact)?);
    let top =
        Top { table, redact, watcher, board, read_at: Instant::now(), trouble: None, scroll: 0 };
    top.run().map_err(|error| Failure::new(format_args!("cannot use the terminal: {error}")))
}

struct Top {
    table: Presence,
    redact: bool,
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
                Some(Input::Key(key)) if key.is_release() => {}
                Some(Input::Key(key)) if quits(key) => return Ok(()),
                Some(Input::Key(key))
                    if is_control(key, 'z')
                        && let Some(suspend) = SUSPEND =>
                {
                    drop(screen);
                    signal_hook::low_level::raise(suspend)?;
                    screen = FullScreen::enter()?;
                }
                Some(Input::Key(key)) => {
                    self.scroll(key.code, usize::from(size.1).saturating_sub(3))
                }
                Some(Input::Resize(..)) => screen.forget(),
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
        self.trouble = Board::read(&self.table, self.redact)
            .map(|board| self.board = board)
            .err()
            .map(|e| e.to_string());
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
