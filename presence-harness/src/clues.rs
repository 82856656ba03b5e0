//! What a hook notes about its surroundings, for whoever reads its row later.

use std::{path::Path, sync::Arc};

use presence_core::{
    __private::{Naming, Sender, refs::uuid_v7_millis, store::Tie},
    Harness,
};
use serde::{Deserialize, Serialize};

use crate::{
    adapter::Leads,
    harnesses::id_in,
    hook::Hook,
    introduce::{Subject, introduce, name_here},
    owner::{Owner, find_owner},
    reading::tail::Question,
    step::Step,
    world::World,
};

const MAX_PATH_BYTES: usize = 4_096;
const MAX_CLIENTS: usize = 32;
/// A client opens its first session within this many milliseconds.
const START_UP_MS: i64 = 10_000;

/// They wait in the inbox with their hook, so they are part of the store's format.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Clues {
    /// The file of the agent or subagent that the hook is about.
    pub(crate) file: Option<String>,
    /// The main agent's transcript, if only a title is read from it.
    pub(crate) transcript: Option<String>,
    /// Whether `file` is the whole session's.
    pub(crate) is_shared_file: bool,
    pub(crate) worker: Option<Tie>,
    /// The processes that the person may be typing to, if the hook looked.
    pub(crate) clients: Option<Vec<Tie>>,
    pub(crate) is_served: bool,
    /// Whether a client has just made the session, and so has left the one that it had.
    pub(crate) is_fresh: bool,
    pub(crate) is_unattended: bool,
    pub(crate) ticks: Option<i64>,
    /// Whether the harness's file shows a dialog that this hook would otherwise close.
    pub(crate) is_asking: bool,
    /// When that file last showed one closing, or zero. None if it shows no dialogs at all.
    pub(crate) answered_at: Option<i64>,
}

impl Hook {
    /// Finds the hook's process, unless `worker` is given, and what else there is to know. It
    /// reads a harness's file only if it `may_read`.
    pub fn investigate(
        &self,
        worker: Option<Tie>,
        may_read: bool,
        world: &impl World,
    ) -> (Sender, Clues) {
        let (adapter, leads) = (self.adapter, self.leads(world));
        let owner = find_owner(adapter, &leads, worker, world);
        let is_given = worker.is_some();
        let worker = worker.or(owner.as_ref().map(|owner| owner.tie));
        let launchers = owner.iter().flat_map(|owner| &owner.launchers).map(|it| it.tie).collect();
        // A host that gives its own pid has flags of its own, and its `-p` is not the harness's.
        let harness = owner.as_ref().filter(|it| !is_given || it.command.is(&adapter.program));
        let words = harness.map_or(&[][..], |owner| &owner.command.words);
        // Variables are passed on, so those of another process of this harness say nothing here.
        let declared = adapter.program.pid_variable.and_then(|name| world.variable(name));
        let is_own = declared.is_none_or(|pid| worker.is_some_and(|it| it.pid.to_string() == pid));
        let variable = |name: &str| world.variable(name).filter(|_| is_own);
        let mut clues = Clues {
            worker,
            is_served: owner.as_ref().is_some_and(|owner| owner.is_server),
            is_unattended: (adapter.program.is_unattended)(words, &variable),
            clients: owner.as_ref().and_then(|owner| self.clients(owner, world)),
            // A side conversation has no transcript, and leaves nothing.
            is_fresh: self.is_fresh && self.transcript.is_some(),
            ticks: world.ticks(),
            ..Clues::default()
        };
        let sender = Sender {
            key: self.key.clone(),
            tie: worker,
            launchers,
            naming: self.naming(&clues, is_given, world).map(Arc::new),
            is_prompt: self.is_prompt(),
            is_abrupt: self.ends_session() && (self.is_abrupt || clues.is_unattended),
        };
        let Some(evidence) = &adapter.evidence else { return (sender, clues) };
        let file = (evidence.file)(&leads, worker.map(|tie| tie.pid)).filter(|it| it.is_absolute());
        let closes =
            matches!(self.happening.step, Step::ToolEnd(_) | Step::Stop { .. } | Step::Prompt);
        if let Some(file) = file.as_deref().filter(|_| may_read && closes && evidence.lists_dialogs)
        {
            let question = Question {
                read: evidence.read,
                session: leads.session,
                since: i64::MAX,
                has_dialog: false,
            };
            if let Some(said) = world.read(file, &question).ok().filter(|said| said.turn.is_some())
            {
                (clues.is_asking, clues.answered_at) =
                    (said.asking.is_some(), said.answered_at.or(Some(0)));
            }
        }
        let file = file.and_then(|file| file.into_os_string().into_string().ok());
        clues.file = file.filter(|file| file.len() <= MAX_PATH_BYTES);
        clues.is_shared_file = evidence.is_status || evidence.lists_dialogs;
        let is_wanted = evidence.is_status && self.happening.subagent.is_none();
        clues.transcript =
            self.transcript.clone().filter(|it| is_wanted && it.len() <= MAX_PATH_BYTES);
        (sender, clues)
    }

    /// Most hooks are tool calls, which are spared the look at every ancestor.
    fn naming(&self, clues: &Clues, is_given: bool, world: &impl World) -> Option<Naming> {
        if matches!(
            self.happening.step,
            Step::ToolStart
                | Step::Call(_)
                | Step::ToolEnd(_)
                | Step::Answered(_)
                | Step::Settled
                | Step::End
        ) {
            return None;
        }
        let may_be_served = self.adapter.program.shared_server.is_some();
        let mut naming = match (clues.worker, clues.clients.as_deref()) {
            // Which client is this session's may become clear only later, so `describe` finds its terminal.
            (_, Some(&[client])) if clues.is_served => {
                Naming { given: Default::default(), ..introduce(Subject::Far(client.pid), world) }
            }
            (Some(worker), _) if !clues.is_served => {
                let is_near = !may_be_served && (!is_given || worker.pid == world.own_pid());
                introduce(
                    if is_near { Subject::Near(worker.pid) } else { Subject::Far(worker.pid) },
                    world,
                )
            }
            (None, _) if !may_be_served => introduce(Subject::Near(world.own_pid()), world),
            _ => Naming::default(),
        };
        if !clues.is_served {
            naming.default_name = naming.default_name.or_else(|| name_here(world));
        }
        naming.given.harness =
            (self.adapter.harness == Harness::Other).then(|| self.adapter.name.into());
        Some(naming)
    }

    fn leads(&self, world: &impl World) -> Leads<'_> {
        Leads {
            session: id_in(&self.key),
            transcript: self.transcript.as_deref().map(Path::new),
            folder: self
                .adapter
                .settings
                .folder_in(|name| Some(world.variable(name)?.into()), world.home()),
        }
    }

    fn clients(&self, owner: &Owner, world: &impl World) -> Option<Vec<Tie>> {
        let Some(server) = &self.adapter.program.shared_server else { return Some(front(owner)) };
        if !owner.is_server {
            return Some(front(owner));
        }
        let is_typed =
            matches!(self.happening.step, Step::Start | Step::Prompt | Step::Answered(_));
        if !is_typed || self.happening.subagent.is_some() {
            return None;
        }
        if !owner.command.has_any(server.arguments) {
            return Some(Vec::new());
        }
        let program = &self.adapter.program;
        let mut clients: Vec<_> =
            world.pids().into_iter().filter_map(|pid| world.process(pid)).collect();
        clients.retain(|process| process.tty.is_some() && program.is_called(&process.name));
        clients.retain(|process| {
            let Some(command) = world.command(process.tie.pid) else { return false };
            let is_here = || {
                world.folder_of(process.tie.pid).as_deref() == self.folder.as_deref().map(Path::new)
            };
            !command.has_any(program.server_arguments)
                && !command.has_any(server.apart)
                && (command.has_any(server.elsewhere) || is_here())
        });
        let mut clients: Vec<_> = clients.into_iter().map(|process| process.tie).collect();
        // Only a client that was there can have made the session, and one that has just started did.
        let made = self.is_fresh.then(|| made_at(&self.key)).flatten();
        let ticks = |before| world.ticks_at(made?.checked_sub(before)?);
        if let (Some(made), Some(recent)) = (ticks(0), ticks(START_UP_MS)) {
            clients.retain(|client| client.start <= made);
            let is_new = |client: &Tie| client.start > recent;
            if !self.happening.replaces && clients.iter().any(is_new) {
                clients.retain(is_new);
            }
        }
        Some(if clients.len() > MAX_CLIENTS { Vec::new() } else { clients })
    }
}

/// The process that a terminal's shell waits for. A worker whose launcher was killed lives on.
fn front(owner: &Owner) -> Vec<Tie> {
    let launcher = owner.launchers.first().filter(|launcher| launcher.waits);
    vec![launcher.map_or(owner.tie, |launcher| launcher.tie)]
}

/// The epoch milliseconds in a key that ends in a UUIDv7.
fn made_at(key: &str) -> Option<i64> {
    uuid_v7_millis(id_in(key))?.try_into().ok()
}
