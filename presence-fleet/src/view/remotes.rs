//! The other machines of one view: the threads that follow them, and what they have brought.

use std::{
    cmp::Reverse,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use parking_lot::{Condvar, MappedMutexGuard, Mutex, MutexGuard};
use presence_core::{
    __private::{Redactor, Sight, attention::by_urgency, invalid_argument, remote},
    Code, Dialect, Entry, Error, Record, Result, Snapshot,
};
use presence_host::{
    __private::{Signal, board::Reading, random, short_id},
    Presence,
};

use super::{
    hub::{Hub, Listener, State},
    machine::Step,
    merge::Merge,
};
use crate::{
    engine::reader::{FLEET, Reader},
    limits::HOSTS,
    names::check_host,
    news::{Desk, Missing, wall_clock},
    settings::{Settings, not_joined},
    ssh::{self, Host},
};

/// Where a view's other machines are.
pub struct Sources {
    /// The folder of a store whose fleet to read.
    pub fleet: Option<PathBuf>,
    /// Hosts to reach by ssh.
    pub ssh: Vec<String>,
    /// The dialect in which records are shown.
    pub dialect: Dialect,
    /// Whether nothing will ever be shown unredacted, so that paths need not travel.
    pub redact: bool,
}

/// Follows other machines in the background, until [`close`](Self::close). Clones share one view.
#[derive(Clone)]
pub struct Remotes(pub(crate) Arc<Hub>);

impl Remotes {
    /// It returns at once. Only a bad host's name or a fleet that cannot be read is an error.
    pub fn follow(
        table: &Presence,
        Sources { fleet, mut ssh, dialect, redact }: Sources,
    ) -> Result<Self> {
        ssh.sort();
        ssh.dedup();
        ssh.iter().try_for_each(|host| check_host(host))?;
        if ssh.len() > HOSTS {
            return Err(invalid_argument("ssh", format_args!("takes at most {HOSTS} hosts")));
        }
        let settings =
            fleet.as_deref().map(|it| Settings::load(it)?.ok_or_else(not_joined)).transpose()?;
        settings.iter().try_for_each(|it| it.require(it.reads, "read other machines"))?;
        let local = table.board()?.into_iter().map(|it| it.record.session.clone()).collect();
        let (listeners, boards, tell) = Default::default();
        let hosts = ssh.iter().map(|name| (ssh::id(name), name.clone()));
        let unanswered =
            hosts.chain(settings.iter().map(|_| (FLEET.into(), FLEET.into()))).collect();
        let merge = Merge::new(local, wall_clock());
        let remotes = Self(Arc::new(Hub {
            state: Mutex::new(State { merge, listeners, boards, unanswered, tell }),
            answered: Condvar::new(),
            is_closed: AtomicBool::new(false),
            secret: random()?,
            ssh: ssh.iter().map(|_| ssh::Running::default()).collect(),
        }));
        if let Some((folder, settings)) = fleet.zip(settings) {
            remotes.spawn(move |desk| Reader::new(desk, folder, settings, dialect).follow())?;
        }
        for (name, running) in ssh.into_iter().zip(remotes.0.ssh.clone()) {
            remotes.spawn(move |desk| Host { name, dialect, redact, running }.follow(desk))?;
        }
        Ok(remotes)
    }

    fn spawn(&self, source: impl FnOnce(&dyn Desk) + Send + 'static) -> Result<()> {
        let hub = Arc::clone(&self.0);
        let spawned =
            thread::Builder::new().name("presence-source".into()).spawn(move || source(&*hub));
        spawned.map(drop).map_err(|error| {
            self.close();
            Error::new(Code::Internal, None, format!("cannot start a thread: {error}"))
        })
    }

    /// Ends the threads and every ssh.
    pub fn close(&self) {
        self.0.is_closed.store(true, SeqCst);
        self.0.state.lock().tell = None;
        self.0.ssh.iter().for_each(ssh::end);
    }

    /// Waits until each source has given its first answer, and says whether all have.
    pub fn settle(&self, longest: Duration) -> bool {
        let mut state = self.0.state.lock();
        self.0.answered.wait_while_for(&mut state, |it| !it.unanswered.is_empty(), longest);
        state.unanswered.is_empty()
    }

    /// The same, after which those that have not are missing.
    pub fn give_up_after(&self, longest: Duration) {
        self.settle(longest);
        let silent = self.0.state.lock().unanswered.clone();
        for (id, label) in silent {
            self.0.miss(&id, &label, Some(format!("unreachable: no answer in {longest:?}")));
        }
    }

    /// What the view lacks.
    pub fn missing(&self, redact: bool) -> Vec<Missing> {
        self.merge().missing.values().map(|it| it.shown(redact)).collect()
    }

    /// Has `tell` hear of what is missing, now and later, and with `true` of its return.
    pub fn on_missing(&self, redact: bool, tell: impl Fn(&Missing, bool) + Send + 'static) {
        let tell = move |missing: &Missing, is_back| tell(&missing.shown(redact), is_back);
        let mut state = self.0.state.lock();
        state.merge.missing.values().for_each(|missing| tell(missing, false));
        state.tell = Some(Box::new(tell));
    }

    /// Notifies `signal` whenever the board may have changed.
    pub fn wake(&self, signal: &Signal) {
        signal.enlist(&mut self.0.state.lock().boards);
    }

    /// Adds the remote entries that `admits` takes to a local board.
    pub fn add_to(&self, reading: &mut Reading, sight: Sight, admits: impl Fn(&Entry) -> bool) {
        let remote: Vec<_> = self.merge().listed(reading.now).filter(admits).collect();
        let remote = remote.into_iter().map(|entry| self.shown(entry, sight));
        reading.entries = by_urgency(reading.entries.drain(..).chain(remote));
    }

    /// Adds the ends that the other machines have sent to a local history.
    pub fn add_ends(&self, history: &mut Vec<Entry>, sight: Sight) {
        let remote: Vec<_> = self.merge().ended().collect();
        history.extend(remote.into_iter().map(|entry| self.shown(entry, sight)));
        history.sort_by_key(|entry| Reverse(entry.status_since));
    }

    /// Adds the live remote sessions that `admits` takes to a local snapshot.
    pub fn add_records(
        &self,
        snapshot: &mut Snapshot,
        redact: bool,
        admits: impl Fn(&Entry) -> bool,
    ) {
        let remote = self.records_of(&self.merge(), redact, admits);
        remote::join_records(&mut snapshot.sessions, remote);
    }

    /// How many live sessions the other machines have.
    pub fn count_live(&self) -> usize {
        let merge = self.merge();
        let rows = merge.machines.values().flat_map(|machine| machine.rows.values());
        rows.filter(|row| row.entry.outcome.is_none()).count()
    }

    pub(super) fn records_of(
        &self,
        merge: &Merge,
        redact: bool,
        admits: impl Fn(&Entry) -> bool,
    ) -> Vec<Arc<Record>> {
        let live = merge.listed(wall_clock()).filter(|it| it.outcome.is_none() && admits(it));
        live.map(|entry| self.shown(entry, Sight::of(redact)).record).collect()
    }

    /// The entry of a live or ended remote session.
    pub fn entry(&self, session: &str, redact: bool) -> Option<Entry> {
        self.merge().entry(session, wall_clock()).map(|entry| self.shown(entry, Sight::of(redact)))
    }

    /// The remote refs that are `given`, or else end in it if it is as long as an ID.
    pub(super) fn refs_like(&self, given: &str) -> Vec<String> {
        let merge = self.merge();
        let like =
            merge.refs().filter(|it| it.ends_with(given) && given.len() >= short_id(it).len());
        let like: Vec<_> = like.cloned().collect();
        if like.iter().any(|it| it == given) { vec![given.to_owned()] } else { like }
    }

    pub(super) fn shown(&self, mut entry: Entry, sight: Sight) -> Entry {
        if sight == Sight::Redacted {
            remote::drop_title(&mut entry);
        }
        if sight != Sight::Plain {
            self.redactor(&entry.record).inspect(|redactor| redactor.entry(&mut entry));
        }
        entry
    }

    /// None for a record that its own machine has redacted, whose pseudonyms are stable.
    pub(super) fn redactor(&self, record: &Record) -> Option<Redactor> {
        let Record { repository, checkout, .. } = record;
        let is_plain = repository.remote.is_some()
            || [&repository.root, &checkout.path].iter().any(|it| !it.starts_with("path:"));
        is_plain.then(|| Redactor::new(self.0.secret, Vec::new(), [record].into_iter()))
    }

    pub(super) fn merge(&self) -> MappedMutexGuard<'_, Merge> {
        MutexGuard::map(self.0.state.lock(), |state| &mut state.merge)
    }

    /// A listener hears first of every row that there is, if it wants a `replay`.
    pub(super) fn subscribe<L: Listener + 'static>(
        &self,
        mut listener: L,
        signal: Signal,
        replay: bool,
    ) -> Arc<Mutex<L>> {
        let mut state = self.0.state.lock();
        for machine in state.merge.machines.values().filter(|_| replay) {
            let first = |row| Step::new(None, Some(machine.show(row)), state.merge.began);
            listener.hear(machine, &machine.rows.values().map(first).collect::<Vec<_>>());
        }
        let listener = Arc::new(Mutex::new(listener));
        let weak = Arc::downgrade(&listener);
        state.listeners.retain(|(listener, _)| listener.strong_count() > 0);
        state.listeners.push((weak, signal));
        listener
    }
}
