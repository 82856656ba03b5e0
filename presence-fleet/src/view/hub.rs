//! Where sources leave their news: it goes into the merge, and out to whoever listens.

use std::{
    collections::HashMap,
    sync::{
        Weak,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use parking_lot::{Condvar, Mutex};
use presence_host::__private::{Signal, WeakSignal};

use super::{
    machine::{Machine, Step},
    merge::Merge,
};
use crate::{
    news::{Desk, Missing, Standing, Trouble, Update, wall_clock},
    ssh,
};

/// Hears of each update, under the view's lock.
pub trait Listener: Send {
    /// Says whether its owner has something to do.
    fn hear(&mut self, machine: &Machine, steps: &[Step]) -> bool;
}

type Subscription = (Weak<Mutex<dyn Listener>>, Signal);
type Teller = Box<dyn Fn(&Missing, bool) + Send>;

pub struct State {
    pub merge: Merge,
    pub listeners: Vec<Subscription>,
    /// Notified whenever the board may look different.
    pub boards: Vec<WeakSignal>,
    /// The id and label of each source that has yet to give its first answer.
    pub unanswered: HashMap<String, String>,
    pub tell: Option<Teller>,
}

/// Always in an `Arc`, shared by a view and its sources' threads.
pub struct Hub {
    pub state: Mutex<State>,
    pub answered: Condvar,
    pub is_closed: AtomicBool,
    pub secret: [u8; 16],
    pub ssh: Vec<ssh::Running>,
}

impl State {
    fn update(&mut self, id: &str, update: Update) -> Result<(), Trouble> {
        let was = self.merge.machines.get(id).map(|it| it.standing);
        let has_rows = update.is_whole || update.rows.len() + update.removed.len() > 0;
        self.listeners.retain(|(listener, _)| listener.strong_count() > 0);
        let steps = self.merge.update(id, update, !self.listeners.is_empty())?;
        let machine = &self.merge.machines[id];
        for (listener, signal) in &self.listeners {
            if listener.upgrade().is_some_and(|it| it.lock().hear(machine, &steps)) {
                signal.notify();
            }
        }
        if has_rows || was != Some(machine.standing) {
            self.boards.retain(WeakSignal::notify);
        }
        Ok(())
    }

    /// An update that no machine sent, and so is no sign of life. It adds no row, so it fits.
    fn assume(&mut self, id: &str, standing: Standing, is_whole: bool) {
        if let Some(heard) = self.merge.machines.get(id).map(|it| it.heard) {
            _ = self.update(id, Update { is_whole, standing, heard, ..Update::nothing() });
        }
    }
}

impl Desk for Hub {
    fn update(&self, id: &str, update: Update) -> Result<(), Trouble> {
        self.state.lock().update(id, update)
    }

    fn doubt(&self, id: &str, standing: Standing) {
        self.state.lock().assume(id, standing, false);
    }

    fn forget(&self, id: &str) {
        let mut state = self.state.lock();
        state.assume(id, Standing::Unknown, true);
        state.merge.machines.remove(id);
    }

    fn miss(&self, id: &str, label: &str, cause: Option<Trouble>) {
        let State { merge, boards, tell, unanswered, .. } = &mut *self.state.lock();
        unanswered.remove(id).inspect(|_| _ = self.answered.notify_all());
        let before = merge.missing.remove(id);
        let since = before.as_ref().map_or_else(wall_clock, |it| it.since);
        let after = cause.map(|cause| Missing { source: label.to_owned(), since, cause });
        if let Some(missing) = after.as_ref().or(before.as_ref()).filter(|_| before != after) {
            tell.as_ref().inspect(|tell| tell(missing, after.is_none()));
            boards.retain(WeakSignal::notify);
        }
        merge.missing.extend(after.map(|after| (id.to_owned(), after)));
    }

    fn is_closed(&self) -> bool {
        self.is_closed.load(SeqCst)
    }
}
