//! Guards the command line: no subcommand, flag or value may change unseen.

use std::{env, fs};

use clap::{Arg, ArgAction, Command, CommandFactory, Parser, error::ErrorKind};

use super::Cli;

const LISTING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/api/command.txt");

/// Every subcommand, with the words that reach it.
fn subcommands() -> Vec<(String, Command)> {
    let mut root = Cli::command();
    root.build();
    let mut found = vec![("presence".to_owned(), root)];
    let mut next = 0;
    while let Some((path, command)) = found.get(next).cloned() {
        let children = command.get_subcommands().filter(|child| child.get_name() != "help");
        found.extend(children.map(|child| (format!("{path} {}", child.get_name()), child.clone())));
        next += 1;
    }
    found
}

fn describe(arg: &Arg) -> String {
    let longs = arg.get_long().into_iter().chain(arg.get_all_aliases().unwrap_or_default());
    let mut words: Vec<_> = longs.map(|long| format!("--{long}")).collect();
    words.extend(arg.get_short().map(|short| format!("-{short}")));
    words.extend(arg.get_index().map(|index| format!("argument {index}")));
    if arg.get_action().takes_values() {
        let values = arg.get_possible_values();
        let values: Vec<_> = values
            .iter()
            .filter(|value| !value.is_hide_set())
            .flat_map(|value| value.get_name_and_aliases())
            .collect();
        words.push(if values.is_empty() { "VALUE".into() } else { values.join("|") });
        words.extend(arg.get_default_values().iter().map(|it| format!("default={}", it.display())));
    }
    words.extend(arg.get_env().map(|name| format!("env={}", name.display())));
    words.extend(matches!(arg.get_action(), ArgAction::Append).then(|| "several".into()));
    words.extend(arg.is_required_set().then(|| "required".into()));
    words.join(" ")
}

#[test]
fn the_command_line_matches_its_listing() {
    let mut lines = Vec::new();
    for (path, command) in subcommands() {
        let args = command.get_arguments().filter(|arg| arg.get_id() != "help");
        lines.extend(args.map(|arg| format!("{path} {}\n", describe(arg))));
        lines.extend(command.get_all_aliases().map(|alias| format!("{path} alias={alias}\n")));
        lines.push(path + "\n");
    }
    lines.sort();
    if env::var_os("UPDATE_LISTING").is_some() {
        fs::write(LISTING, lines.concat()).unwrap();
    }
    let listing = fs::read_to_string(LISTING).unwrap();
    let listed: Vec<_> = listing.split_inclusive('\n').map(str::to_owned).collect();
    let removed: Vec<_> = listed.iter().filter(|line| !lines.contains(line)).collect();
    assert!(removed.is_empty(), "changing or removing these breaks users' scripts: {removed:#?}");
    let added: Vec<_> = lines.iter().filter(|line| !listed.contains(line)).collect();
    assert!(added.is_empty(), "run `make cli-listing` to make these permanent: {added:#?}");
}

#[test]
fn every_help_page_has_examples_that_parse() {
    for (path, command) in subcommands().iter().filter(|(path, _)| path.split(' ').count() <= 2) {
        let help = command.clone().render_long_help().to_string();
        let examples =
            help.split_once("Examples:\n").unwrap_or_else(|| panic!("{path} has none")).1;
        let examples = examples.lines().take_while(|line| !line.is_empty());
        let examples: Vec<_> = examples.filter(|line| line.starts_with("  presence ")).collect();
        assert!(!examples.is_empty(), "{path} has none");
        for example in examples {
            let words = shlex::split(&example.replace("$$", "1")).unwrap();
            let words =
                words.into_iter().take_while(|word| !matches!(&**word, "<" | ">" | "|" | "&"));
            if let Err(error) = Cli::try_parse_from(words) {
                assert_eq!(error.kind(), ErrorKind::DisplayHelp, "{example}\n{error}");
            }
        }
    }
}
