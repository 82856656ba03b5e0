//! `presence top`.

use std::{
    io::{self, IsTerminal},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
        mpsc::{self, Receiver},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use clap::builder::styling::Style;
use crossterm::event::{self, Event as Input};
use presence_fleet::__private::{Missing, Remotes};
use presence_host::{
    __private::{
        board::{Reading, Readings},
        entry, short_id, signal,
    },
    Attention, Dialect, Entry, Error, Presence, Watcher,
};
use signal_hook::{consts::TERM_SIGNALS, low_level};

use super::{filter::Filter, flags::ViewArgs, reach::Reach};
use crate::{
    failure::{Failure, Outcome},
    jump::{Landing, jump},
    sys::{HANG_UP, suspend},
    term::{
        board, columns,
        dashboard::{Dashboard, Request},
        full_screen::FullScreen,
        screen::{BAD, BOLD, GOOD, PLAIN},
    },
};

/// How soon a signal is noticed.
const TICK: Duration = Duration::from_millis(200);
/// How many keys and readings may wait for a slow terminal.
const BACKLOG: usize = 16;

const EXAMPLES: &str = "\
Examples:
  presence top
  presence top --attention --redact

Keys:
  Enter   go to the selected agent's terminal
  s       mark it as seen
  /       filter by words; Esc shows all again
  d       open or close the detail pane
  q       quit, as do Esc and Ctrl-C

The arrows, j, k, Page Up, Page Down, Home and End move the selection.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    view: ViewArgs,
}

pub fn run(Args { filter, reach, view }: Args) -> Outcome {
    if !io::stdout().is_terminal() {
        return Err(Failure::usage("top needs a terminal; use `presence ls` or `presence watch`"));
    }
    let (table, redact) = (view.store.open(Dialect::default())?, view.redact);
    let watcher = table.watch(None)?;
    let following = reach.follow(&table, &view.store, Dialect::default(), redact)?;
    let remotes = following.as_deref().cloned();
    remotes.as_ref().inspect(|remotes| remotes.wake(&signal(&watcher)));
    let advice = if filter.is_set() || reach.is_set() { || None } else { board::first_step };
    let dashboard = Dashboard::new(filter.read(&table, None, redact)?, advice);
    let top = Top { table, remotes, redact, filter, dashboard };
    top.run(watcher).map_err(|error| Failure::new(format_args!("cannot use the terminal: {error}")))
}

/// What to tell the person after a key.
type Answer = Result<(Style, String), Error>;

enum News {
    Input(io::Result<Input>),
    Board(Result<(Reading, Vec<Missing>), Error>),
}

struct Top {
    table: Presence,
    remotes: Option<Remotes>,
    redact: bool,
    filter: Filter,
    dashboard: Dashboard,
}

impl Top {
    fn run(mut self, watcher: Watcher) -> io::Result<()> {
        let caught = Arc::new(AtomicUsize::new(0));
        for &signal in TERM_SIGNALS.iter().chain(&HANG_UP) {
            signal_hook::flag::register_usize(signal, caught.clone(), signal as usize)?;
        }
        let mut screen = FullScreen::enter()?;
        let (news, reader) = self.listen(watcher);
        let mut outdated = true;
        while caught.load(Ordering::Relaxed) == 0 {
            if !io::stdout().is_terminal() {
                return Err(io::Error::other("it has gone"));
            }
            if reader.is_finished() {
                return Err(io::Error::other("the board is no longer being read"));
            }
            if outdated {
                screen.draw(|width, height| self.dashboard.frame(width, height))?;
            }
            let first = news.recv_timeout(TICK).ok();
            outdated = first.is_some();
            for news in first.into_iter().chain(news.try_iter().take(BACKLOG)) {
                match self.hear(news)? {
                    None => {}
                    Some(Request::Quit) => return Ok(()),
                    Some(Request::Redraw) => screen.forget()?,
                    Some(Request::Suspend) => screen.step_aside(suspend)?,
                    Some(Request::Jump) => self.act(Self::jump),
                    Some(Request::MarkSeen) => self.act(Self::mark_seen),
                }
            }
        }
        // Whoever sent the signal should see that it was the cause.
        drop(screen);
        self.remotes.inspect(Remotes::close);
        low_level::emulate_default_handler(caught.load(Ordering::Relaxed) as i32)
    }

    /// Each has a thread: the store may be locked, and a read of the terminal can block on half an
    /// escape sequence, or for good once the terminal has gone.
    fn listen(&self, watcher: Watcher) -> (Receiver<News>, JoinHandle<()>) {
        let (sender, news) = mpsc::sync_channel(BACKLOG);
        let keys = sender.clone();
        thread::spawn(move || while keys.send(News::Input(event::read())).is_ok() {});
        let (table, redact, filter) = (self.table.clone(), self.redact, self.filter.clone());
        let remotes = self.remotes.clone();
        let reader = thread::spawn(move || {
            let missing = || remotes.as_ref().map_or(Vec::new(), |it| it.missing(redact));
            let read = || Ok((filter.read(&table, remotes.as_ref(), redact)?, missing()));
            let mut readings = Readings::new(watcher, read);
            _ = readings.try_for_each(|reading| sender.send(News::Board(reading)));
        });
        (news, reader)
    }

    fn hear(&mut self, news: News) -> io::Result<Option<Request>> {
        match news {
            News::Board(Ok((reading, missing))) => self.dashboard.show(reading, missing),
            News::Board(Err(error)) => self.dashboard.trouble = Some(self.explain(&error)),
            News::Input(input) => match input? {
                Input::Key(key) if !key.is_release() => return Ok(self.dashboard.press(key)),
                Input::Resize(..) => return Ok(Some(Request::Redraw)),
                _ => {}
            },
        }
        Ok(None)
    }

    /// An error's message may name the store's folder.
    fn explain(&self, error: &Error) -> String {
        if self.redact { error.code().to_string() } else { error.to_string() }
    }

    /// Does something with the selected session, and says how that went.
    fn act(&mut self, action: fn(&Self, &Entry) -> Answer) {
        let answer = self.dashboard.selection().map(|selected| match &selected.machine {
            // Each machine is the only writer of its rows.
            Some(machine) => Ok((BOLD, format!("it is on {machine}, so do that there"))),
            None => action(self, selected),
        });
        self.dashboard.notice =
            answer.map(|answer| answer.unwrap_or_else(|error| (BAD, self.explain(&error))));
    }

    fn mark_seen(&self, selected: &Entry) -> Answer {
        let name = columns::name(selected);
        if !matches!(selected.attention, Some(Attention::Finished | Attention::Failed)) {
            return Ok((PLAIN, format!("not newly finished or failed: {name}")));
        }
        self.table.mark_seen(&selected.record.session)?;
        Ok((GOOD, format!("seen: {name}")))
    }

    fn jump(&self, selected: &Entry) -> Answer {
        let session = &selected.record.session;
        // A redacted entry has no terminal. What is said of the whole one may hold paths and titles.
        Ok(match (jump(&self.table, &entry(&self.table, session)?), self.redact) {
            (Ok(Landing::Arrived(said)), false) => (GOOD, said),
            (Ok(Landing::Elsewhere(said)), false) => (BOLD, said),
            (Err(failure), false) => (BAD, failure.message.unwrap_or_default()),
            (Ok(Landing::Arrived(_)), true) => {
                (GOOD, format!("went to {}", columns::name(selected)))
            }
            (_, true) => {
                let id = short_id(session);
                (BOLD, format!("cannot go there; `presence jump {id}` says where it is"))
            }
        })
    }
}
