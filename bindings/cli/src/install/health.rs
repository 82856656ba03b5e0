//! Whether a harness really runs our hooks, and what to do if not.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    path::{Path, PathBuf},
};

use presence_harness::__private::{Cost, Form, Plugin, Problem, Setup};
use presence_host::{
    __private::{checkout_path, store_folder, warning},
    Warning,
};
use serde::Serialize;

use super::{
    call::Author,
    document::ThisMachine,
    file::SettingsFile,
    hook_line::HookLine,
    installation::{Content, Hook, Installation, adapters},
    plugin,
    program::{self, Fault},
    shell::Shell,
};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Working,
    /// Some events or folders go unreported.
    Limited,
    Broken,
    /// The harness is here, and our hooks are not.
    Absent,
}

#[derive(Serialize)]
pub struct Health {
    pub harness: &'static str,
    file: String,
    pub state: State,
    pub problems: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Finding {
    code: &'static str,
    pub message: String,
    /// False for what costs nothing yet, or is the person's choice.
    pub warns: bool,
}

/// Each harness that is on this machine, as it would report to the table in `store`.
pub fn survey(store: &Path) -> Vec<Health> {
    let Ok(command) = HookLine::new(None) else { return Vec::new() };
    let all = adapters().filter_map(|adapter| Installation::new(adapter, &command).ok());
    let health = |harness: Installation| match SettingsFile::read(&harness.file) {
        Ok(file) => Health::of(&harness, file.bytes(), Some(store), None),
        Err(error) => Health::unreadable(&harness, &error.to_string()),
    };
    all.filter(Installation::is_found).map(health).collect()
}

impl Health {
    /// `bytes` are the settings, which may be yet to be written, as may the program `fresh`.
    pub fn of(
        harness: &Installation,
        bytes: &[u8],
        store: Option<&Path>,
        fresh: Option<&Path>,
    ) -> Self {
        let may_be_ours = || match harness.adapter.settings.form {
            Form::Hooks(_) => String::from_utf8_lossy(bytes).contains("presence"),
            Form::Plugin(_) => Plugin::is_ours(bytes),
        };
        let settings = match harness.settings(bytes) {
            Ok(settings) => settings,
            Err(why) if may_be_ours() => {
                return Self::unreadable(harness, &why);
            }
            Err(why) => {
                let mut health = Self { state: State::Absent, ..Self::unreadable(harness, &why) };
                health.problems.iter_mut().for_each(|problem| problem.warns = false);
                return health;
            }
        };
        let hooks = harness.hooks(&settings);
        if hooks.is_empty() {
            return Self { state: State::Absent, ..Self::new(harness, Vec::new()) };
        }
        let check = Check { harness, hooks: &hooks, store };
        let mut problems = Vec::from_iter(check.refusal());
        problems.extend(check.other_shell());
        problems.extend(check.programs(fresh));
        problems.extend(check.switches());
        problems.extend([check.missing(), check.doubled(), check.narrowed()].into_iter().flatten());
        problems.extend([check.other_store(), check.left_out()].into_iter().flatten());
        problems.extend(check.plugin(bytes, &settings));
        Self::new(harness, problems)
    }

    fn unreadable(harness: &Installation, why: &str) -> Self {
        let message = format!("cannot read {}: {why}; mend that file", harness.file.display());
        Self::new(harness, vec![Problem { code: "settings_unreadable", cost: Cost::All, message }])
    }

    fn new(harness: &Installation, problems: Vec<Problem>) -> Self {
        let state = match problems.iter().map(|problem| problem.cost).max() {
            Some(Cost::All) => State::Broken,
            Some(Cost::Part) => State::Limited,
            _ => State::Working,
        };
        let finding = |Problem { code, cost, message }| Finding {
            code,
            message,
            warns: cost != Cost::Nothing,
        };
        let (file, problems) =
            (harness.file.display().to_string(), problems.into_iter().map(finding));
        Self { harness: harness.adapter.name, file, state, problems: problems.collect() }
    }

    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        let problems = self.problems.iter().filter(|problem| problem.warns);
        problems.map(|it| warning(it.code, format!("{}: {}", self.harness, it.message)))
    }
}

struct Check<'a> {
    harness: &'a Installation<'a>,
    hooks: &'a [Hook<'a>],
    /// The table that is being looked at.
    store: Option<&'a Path>,
}

impl Check<'_> {
    /// The command that puts the hooks right, and keeps them on this table.
    fn install(&self) -> String {
        let names_it =
            |store: &&Path| self.hooks.iter().any(|it| it.call.store().as_deref() == Some(store));
        let store = self
            .store
            .filter(|store| names_it(store) || store_folder(None).is_ok_and(|it| it != *store));
        let flag =
            store.map(|store| format!(" --store {}", Shell::TYPED.path(&store.to_string_lossy())));
        format!(
            "`presence hooks install {}{}`",
            self.harness.adapter.name,
            flag.unwrap_or_default()
        )
    }

    fn events(&self, wanted: impl Fn(&Hook) -> bool) -> BTreeSet<&str> {
        self.hooks.iter().filter(|hook| wanted(hook)).map(|hook| hook.handler.event).collect()
    }

    fn cost_of(&self, affected: impl Fn(&Hook) -> bool) -> Cost {
        if self.hooks.iter().all(affected) { Cost::All } else { Cost::Part }
    }

    /// Why the harness may be ignoring its settings.
    fn refusal(&self) -> Option<Problem> {
        let unknown =
            self.harness.unknown(self.events(|it| it.call.author != Author::Person).into_iter())?;
        let message = format!(
            "{unknown}, so our hooks make it ignore all of {}, your permission rules included; \
             run {} to repair the file",
            self.harness.file.display(),
            self.install()
        );
        Some(Problem { code: "settings_refused", cost: Cost::All, message })
    }

    fn plugin(&self, bytes: &[u8], content: &Content) -> Option<Problem> {
        let Installation { adapter, file, .. } = self.harness;
        let (Form::Plugin(it), Content::Plugin(wiring)) = (&adapter.settings.form, content) else {
            return None;
        };
        // No shell runs the program, so a `~` in its path would lead nowhere.
        let is_absolute = Path::new(&wiring.program).is_absolute();
        (!is_absolute || !plugin::is_current(it, file, bytes, wiring)).then(|| Problem {
            code: "plugin_outdated",
            cost: Cost::Part,
            message: format!(
                "{} is not as this release writes it; run {}",
                file.display(),
                self.install()
            ),
        })
    }

    fn other_shell(&self) -> Option<Problem> {
        let is_ours = |hook: &Hook| hook.is_foreign && hook.call.author != Author::Person;
        self.hooks.iter().any(is_ours).then(|| Problem {
            code: "other_shell",
            cost: self.cost_of(|hook| hook.is_foreign),
            message: format!(
                "the hooks are written for another shell than runs them here; run {}",
                self.install()
            ),
        })
    }

    fn programs(&self, fresh: Option<&Path>) -> Vec<Problem> {
        let mut programs = BTreeMap::<PathBuf, bool>::new();
        for Hook { call, .. } in self.hooks.iter().filter(|hook| !hook.is_foreign) {
            if let Some(program) = call.program().filter(|it| Some(&**it) != fresh) {
                *programs.entry(program).or_default() |= call.author == Author::Person;
            }
        }
        let problem = |(program, is_persons): (&PathBuf, &bool)| {
            let (code, cost, fault) = match program::fault(program)? {
                Fault::Dead(why) => (
                    "program_missing",
                    self.cost_of(|it| it.call.program().as_ref() == Some(program)),
                    why,
                ),
                Fault::Older(version) => {
                    ("program_outdated", Cost::Part, format!("is the older release {version}"))
                }
            };
            let fix = match is_persons {
                true => {
                    format!("correct the lines that you wrote in {}", self.harness.file.display())
                }
                false => format!("run {}", self.install()),
            };
            let message = format!("the hooks run {}, which {fault}; {fix}", program.display());
            Some(Problem { code, cost, message })
        };
        programs.iter().filter_map(problem).collect()
    }

    fn switches(&self) -> Vec<Problem> {
        let Installation { adapter, folder, file, .. } = self.harness;
        let cwd = env::current_dir().unwrap_or_else(|_| "/".into());
        let checkout = PathBuf::from(checkout_path(&cwd));
        let hooks: Vec<_> = self.hooks.iter().map(|hook| hook.handler).collect();
        let setup = Setup {
            machine: &ThisMachine,
            folder,
            file,
            cwd: &cwd,
            checkout: &checkout,
            hooks: &hooks,
        };
        (adapter.settings.problems)(&setup)
    }

    fn missing(&self) -> Option<Problem> {
        let present = self.events(|it| !it.is_foreign || it.call.author != Author::Person);
        let missing = list(self.harness.events().filter(|event| !present.contains(event)))?;
        let message = format!("there is no hook for {missing}; run {}", self.install());
        Some(Problem { code: "events_missing", cost: Cost::Part, message })
    }

    /// The events that the harness is too old for, which no install can add.
    fn left_out(&self) -> Option<Problem> {
        let (all, present) =
            (self.harness.adapter.settings.events.iter().copied(), self.events(|_| true));
        let unknown = self.harness.unknown(all.filter(|event| !present.contains(event)))?;
        let fix = match self.harness.version() {
            Some(_) => "after an upgrade",
            None => "once that command works",
        };
        let message = format!("some hooks are left out: {unknown}; install again {fix}");
        Some(Problem { code: "events_left_out", cost: Cost::Nothing, message })
    }

    fn doubled(&self) -> Option<Problem> {
        let has_twin = |hook: &Hook| {
            self.hooks.iter().filter(|other| other.does_the_work_of(hook)).count() > 1
        };
        let doubled =
            list(self.events(|hook| hook.call.author != Author::Person && has_twin(hook)))?;
        let message = format!("there are several hooks for {doubled}; run {}", self.install());
        Some(Problem { code: "hooks_doubled", cost: Cost::Part, message })
    }

    fn narrowed(&self) -> Option<Problem> {
        let whole = self.events(|hook| !hook.is_narrowed);
        let wanted = self.harness.events().filter(|event| !whole.contains(event));
        let present = self.events(|_| true);
        let narrowed = list(wanted.filter(|event| present.contains(event)))?;
        let file = self.harness.file.display();
        let message =
            format!("a matcher in {file} hides some of {narrowed} from our hook; remove it");
        Some(Problem { code: "hooks_narrowed", cost: Cost::Part, message })
    }

    fn other_store(&self) -> Option<Problem> {
        let store = self.store?;
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let elsewhere = |hook: &Hook| hook.call.store().filter(|it| real(it) != real(store));
        let heard = self.events(|hook| elsewhere(hook).is_none());
        let unheard = |hook: &Hook| !heard.contains(hook.handler.event);
        let other = self.hooks.iter().filter(|hook| unheard(hook)).find_map(elsewhere)?;
        let message = format!(
            "the hooks report to the store {}, not to this one; name that one with --store, or \
             run `presence hooks install {} --store {}`",
            other.display(),
            self.harness.adapter.name,
            Shell::TYPED.path(&store.to_string_lossy())
        );
        Some(Problem { code: "other_store", cost: self.cost_of(unheard), message })
    }
}

/// None if there is no event.
fn list<'a>(events: impl IntoIterator<Item = &'a str>) -> Option<String> {
    Some(Vec::from_iter(events).join(", ")).filter(|list| !list.is_empty())
}
