//! Weighs evidence against a row. It overrules only what hooks said before it.

use std::path::Path;

use presence_core::{
    __private::{Edit, Finding, Secret, store::Row},
    Liveness, Need, Status, Timestamp,
};

use crate::{
    adapter::{Approval, Evidence},
    decide::{correction, release},
    harnesses::{id_in, of_key},
    needs::Raised,
    reading::{
        tail::Question,
        verdict::{Trouble, Turn, Verdict},
    },
    state::State,
    step::{PLAN, subject_of},
    trail::Trail,
    world::World,
};

/// A harness stamps a line a little before its hook runs.
const HOOK_DELAY_MS: i64 = 2_000;
/// A time further ahead than this is from a clock that is not ours.
const AHEAD_MS: i64 = 5_000;

/// A row that hooks keep.
struct Case<'a> {
    row: &'a Row,
    key: &'a str,
    /// None for a harness whose hooks tell every stop.
    evidence: Option<&'static Evidence>,
    state: State,
}

/// The corrections that evidence calls for in these rows.
pub fn examine(rows: &[Row], now: Timestamp, secret: Secret, world: &impl World) -> Vec<Finding> {
    let cases: Vec<_> = rows.iter().filter_map(Case::of).collect();
    let clearers: Vec<_> = cases.iter().filter(|it| it.state.trail.cleared_at.is_some()).collect();
    let finding = |case: &Case<'_>| {
        let edit = case.examine(&clearers, now.as_millis(), secret, world)?;
        let Row { record, revision, .. } = case.row;
        Some(Finding { session: record.session.clone(), revision: *revision, edit })
    };
    cases.iter().filter_map(finding).collect()
}

/// The harness and the file of each row that only hooks speak for, and why.
pub fn troubles(rows: &[Row], world: &impl World) -> Vec<(&'static str, String, Trouble)> {
    let trouble = |case: Case<'_>| {
        let file = case.state.trail.file.clone()?;
        let trouble = case.read(&file, case.since(), world).err()?;
        // A harness may write its file late, so a missing one is news once it would have helped.
        let is_lost = case.row.record.stale && case.row.record.status == Status::Working;
        let name = of_key(case.key)?.name;
        (trouble != Trouble::Missing || is_lost).then_some((name, file, trouble))
    };
    rows.iter().filter_map(Case::of).filter_map(trouble).collect()
}

/// A call that was refused ends with no hook.
fn close_calls(said: &Verdict, state: &mut State) {
    state.answer(|raised| said.finished.iter().any(|(id, _)| raised.call.as_ref() == Some(id)));
}

impl<'a> Case<'a> {
    fn of(row: &'a Row) -> Option<Self> {
        let extra = row.extra.as_deref()?;
        let key = row.hooks_key()?;
        let adapter = of_key(key).filter(|it| it.evidence.is_some() || it.tells_every_stop)?;
        let evidence = adapter.evidence.as_ref();
        Some(Self { row, key, evidence, state: State::with_trail(&row.record, extra)? })
    }

    fn since(&self) -> i64 {
        let asked = self.state.memory.needs.iter().filter_map(|raised| raised.at);
        asked.fold(self.state.trail.began_at, i64::min).saturating_sub(HOOK_DELAY_MS)
    }

    fn read(&self, file: &str, since: i64, world: &impl World) -> Result<Verdict, Trouble> {
        let session = id_in(self.key);
        let read = self.evidence.ok_or(Trouble::Missing)?.read;
        let has_dialog = self.state.memory.has_dialog();
        world.read(Path::new(file), &Question { read, session, since, has_dialog })
    }

    fn examine(
        &self,
        clearers: &[&Self],
        now: i64,
        secret: Secret,
        world: &impl World,
    ) -> Option<Edit> {
        let (row, trail) = (self.row, &self.state.trail);
        let mut state = self.state.clone();
        let heard = row.record.reported_at.as_millis();
        // When work last showed: in a file, or else in a hook.
        let mut work = self.evidence.is_none().then_some(heard);
        let believable = |at: i64| at <= now.saturating_add(AHEAD_MS);

        let said = trail.file.as_ref().and_then(|file| self.read(file, self.since(), world).ok());
        for subagent in &trail.subagents {
            let since = subagent.began_at.saturating_sub(HOOK_DELAY_MS);
            let own = subagent.file.as_ref().filter(|&file| Some(file) != trail.file.as_ref());
            let own = own.and_then(|file| self.read(file, since, world).ok());
            let Some(said) = own.as_ref().or(said.as_ref()) else { continue };
            close_calls(said, &mut state);
            let ended = match &own {
                Some(own) => own.turn.filter(|_| !own.is_at_work()).map(|(_, at)| at),
                None => said.finished.iter().find(|it| it.0 == subagent.id).map(|it| it.1),
            };
            match ended {
                Some(at) if at > subagent.began_at && believable(at) => state.finish(&subagent.id),
                None if own.is_some() || self.evidence.is_some_and(|it| it.lists_dialogs) => {
                    work = work.max(Some(said.written_at));
                }
                _ => {}
            }
        }
        if let Some(said) = &said {
            close_calls(said, &mut state);
            self.weigh(said, &mut state, believable);
            work = work.max(said.is_at_work().then_some(said.written_at));
        }
        if self.has_requests(&state) && self.is_here(world) {
            state.answer(|raised| self.was_approved(raised, secret, world));
        }

        if self.is_deserted(&state, clearers, world) {
            return Some(release(&row.record, row.extra.as_deref()?, row.tie));
        }
        // Readers write rarely: a third of the way to stale, as a heartbeat does.
        let is_due = now.saturating_sub(heard) >= row.stale_at.saturating_sub(heard) / 3;
        let works = |written| written > heard && believable(written) || self.runs(world);
        let beats = is_due && state.status == Status::Working && work.is_some_and(works);
        (beats || !state.looks_like(&self.state)).then(|| correction(row, &self.state, state))
    }

    fn weigh(&self, said: &Verdict, state: &mut State, believable: impl Fn(i64) -> bool) {
        let Trail { began_at, rested_at, heard_at, believed_at, .. } = state.trail;
        let is_status = self.evidence.is_some_and(|it| it.is_status);
        let (began_at, rested_at) =
            if is_status { (heard_at, heard_at) } else { (began_at, rested_at) };
        if let Some(at) = said.answered_at.filter(|&at| believable(at)) {
            let had_dialog = state.memory.has_dialog();
            state.answer(|raised| raised.at.unwrap_or(heard_at) < at);
            if is_status && had_dialog && !state.memory.has_dialog() {
                state.trail.answered_at = Some(at);
            }
        }
        match said.turn.filter(|&(_, at)| believable(at) && at > believed_at) {
            // A status trails the hook that told of a failure, so there it is no recovery.
            Some((Turn::Began, _)) if is_status && state.was() == Status::Blocked => {}
            Some((Turn::Began, at)) if at > rested_at && state.trail.rests => state.begin(at),
            Some((Turn::Began | Turn::GoesOn, _)) => {}
            Some((turn, at)) if at > began_at => {
                state.is_cut_short = matches!(turn, Turn::Cut) && !state.trail.rests;
                if is_status {
                    state.answer(|_| true);
                    state.memory.busy = false;
                }
                match turn {
                    Turn::Failed(failure) => state.fail(failure.why, failure.need().as_ref(), at),
                    _ => state.rest(is_status.then_some(false), at),
                }
                if matches!(turn, Turn::Planned) && !state.trail.is_unattended {
                    state.ask(&Need::from(PLAN), at);
                }
                (state.trail.believed_at, state.trail.was_cut_short) = (at, !is_status);
            }
            _ => {}
        }
        if said.may_be_undone
            && said.written_at > began_at
            && believable(said.written_at)
            && !state.trail.rests
            && !state.memory.has_dialog()
        {
            state.rest(None, said.written_at);
            state.is_cut_short = true;
        }
        if let Some((action, at)) = said.asking
            // A status that flickered between two dialogs has closed the second as well.
            && at > state.trail.answered_at.unwrap_or(began_at)
            && believable(at)
            && (is_status || !state.trail.is_unattended)
            && !state.memory.has_dialog()
        {
            state.ask(&Need::from(action), at.min(said.asked_at));
        }
    }

    fn approval(&self) -> Option<&Approval> {
        self.evidence?.approval.as_ref()
    }

    fn has_requests(&self, state: &State) -> bool {
        self.approval().is_some() && state.memory.has_dialog()
    }

    /// Whether the row's processes are ones that we can see.
    fn is_here(&self, world: &impl World) -> bool {
        self.row.tie.is_some_and(|tie| world.liveness(tie) == Liveness::Alive)
    }

    fn runs(&self, world: &impl World) -> bool {
        let Some(worker) = self.state.trail.worker else { return false };
        world.process(worker.pid).is_some_and(|it| it.tie == worker && !it.is_stopped)
    }

    /// Whether the command that was asked about has started since.
    fn was_approved(&self, raised: &Raised, secret: Secret, world: &impl World) -> bool {
        let (Some(asked), trail) = (raised.ticks, &self.state.trail) else { return false };
        match (self.approval(), &raised.call, trail.worker) {
            (Some(Approval::Variable(name)), Some(call), _) => {
                let (setting, later) = (format!("{name}={call}"), world.processes(asked));
                let mut given = later.iter().map(|process| world.environment(process.tie.pid));
                given.any(|all| all.split(|&byte| byte == 0).any(|it| it == setting.as_bytes()))
            }
            (Some(Approval::Child { mark, between: (before, after) }), _, Some(worker)) => {
                let is_it = |script: &str| {
                    let command = script.split_once(before).and_then(|it| it.1.rsplit_once(after));
                    let hash = command.map(|(command, _)| secret.hash(&subject_of(command)));
                    hash.is_some() && hash == raised.request.hash
                };
                let later = world.processes(asked).into_iter().filter(|it| it.parent == worker.pid);
                let mut words =
                    later.filter_map(|it| world.command(it.tie.pid)).flat_map(|it| it.words);
                // Beside a second subagent, any other command may be that one's.
                words.any(|word| word.contains(mark) && (!self.state.has_rivals() || is_it(&word)))
            }
            _ => false,
        }
    }

    /// Whether nobody can talk to this agent any more.
    fn is_deserted(
        &self,
        State { status, trail, .. }: &State,
        clearers: &[&Self],
        world: &impl World,
    ) -> bool {
        let is_idle = trail.rests && trail.subagents.is_empty();
        let replaces = |other: &&Self| {
            let theirs = &other.state.trail;
            other.key != self.key
                && theirs.clients == trail.clients
                && theirs.cleared_at.is_some_and(|at| at >= trail.heard_at)
        };
        let has_stopped = matches!(status, Status::Idle | Status::Blocked) && trail.held.is_none();
        if has_stopped && trail.clients.len() == 1 && clearers.iter().any(replaces) {
            return true;
        }
        // A server and a headless worker finish their turn with nobody there.
        let works_on = !is_idle && (trail.is_served || trail.is_unattended);
        let is_gone =
            |&client| Some(client) != self.row.tie && world.liveness(client) == Liveness::Dead;
        !works_on
            && !trail.clients.is_empty()
            && trail.clients.iter().all(is_gone)
            && self.is_here(world)
    }
}
