//! Who is reporting: the harness and the roster's agent.

use presence_host::{Agent, Harness, Origin, discover_as};

use crate::scratch::*;

const ROSTER: &str = "\
schema_version: 2
naming_strategy: custom
agent_profile: base
openclaw:
  enabled: false
  workspace_root: ~/work
roster:
  # The one who answers by default.
  - definition: orchestrator
    name: \"Lead: one\"
    id: lead
    epithet: >
      keeps the
      plan
  - { definition: developer, name: null, id: 'dev' }
";
const PATH: &str = "proj/.arcane/agents.yaml";

fn agent(slug: Option<&str>) -> Agent {
    discover_as("proj", None, slug).unwrap().agent
}

#[test]
fn the_first_variable_that_is_one_names_the_harness() {
    in_scratch(|| {
        set_env("CLAUDECODE", "true");
        assert_eq!(found(".").harness, Harness::Other);
        for (variable, harness) in [
            ("COPILOT_CLI", Harness::Copilot),
            ("COPILOT_AGENT", Harness::Copilot),
            ("CODEX_CI", Harness::Codex),
            ("CLAUDECODE", Harness::ClaudeCode),
        ] {
            set_env("COPILOT_CLI", "0");
            set_env(variable, "1");
            assert_eq!(found(".").harness, harness);
        }
        assert_eq!(discover_as(".", Some(Harness::Cron), None).unwrap().harness, Harness::Cron);
    });
}

#[test]
fn the_orchestrator_is_the_default_and_a_slug_picks_another() {
    in_scratch(|| {
        sh("repo proj; mkdir proj/src");
        write("proj/.arcane/agents/orchestrator.yaml", "abc");
        let digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        let developer =
            Agent { slug: Some("dev".into()), origin: Some(Origin::Repo), ..Agent::default() };
        let lead = Agent {
            slug: Some("lead".into()),
            name: Some("Lead: one".into()),
            definition_revision: Some(format!("sha256:{digest}")),
            ..developer.clone()
        };
        for text in [
            ROSTER.to_owned(),
            format!("\u{feff}---\r\n{}", ROSTER.replace('\n', "\r\n")),
            ROSTER.replace("version: 2", "version: 1"),
            format!("me: &me lead\n{}", ROSTER.replace("id: lead", "id: *me")),
        ] {
            write(PATH, text);
            assert_eq!(found("proj/src").agent, lead);
            assert_eq!(agent(Some("dev")), developer);
            assert_eq!(agent(Some("nobody")), Agent::default());
        }
    });
}

#[test]
fn a_bad_or_ambiguous_roster_gives_the_anonymous_agent() {
    in_scratch(|| {
        let doubling = (1..60).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
        for text in [
            String::new(),
            ROSTER.replace("version: 2", "version: 3"),
            ROSTER.replace("schema_version: 2", ""),
            ROSTER.replace("developer", "orchestrator"),
            ROSTER.replace("definition: orchestrator", "definition: tester"),
            ROSTER.replace("id: lead", "id: [lead]"),
            ROSTER.replace('}', ""),
            "schema_version: 2\nroster: &all [*all]".into(),
            "- ".repeat(100_000),
            "[".repeat(100_000),
            format!("a0: &a0 x\n{}", doubling.collect::<String>()),
        ] {
            write(PATH, &text);
            assert_eq!(found("proj").agent, Agent::default(), "{:.200}", text);
        }
    });
}

#[test]
fn roster_text_is_made_one_line_and_names_no_other_file() {
    in_scratch(|| {
        let name = format!("a\\n\\e{}", "x".repeat(300));
        write(PATH, ROSTER.replace("Lead: one", &name).replace("developer", "../agents"));
        sh("mkdir proj/.arcane/agents");
        assert_eq!(found("proj").agent.name.unwrap(), format!("a  {}", "x".repeat(253)));
        let developer = agent(Some("dev"));
        assert_eq!((developer.slug.as_deref(), developer.definition_revision), (Some("dev"), None));
    });
}

#[test]
fn the_users_roster_counts_only_where_the_checkout_asks_for_it() {
    in_scratch(|| {
        sh("repo proj");
        write(".arcane/agents.yaml", ROSTER);
        write(".arcane/agents/orchestrator.yaml", "");
        assert_eq!(agent(None), Agent::default());
        for manifest in [r#"{"spell_scope": "repo"}"#, r#"["spell_scope"]"#, "{"] {
            write("proj/.arcane.json", manifest);
            assert_eq!(agent(None), Agent::default());
        }
        write("proj/.arcane.json", "\u{feff}{\"spell_scope\": \"user\"}\r\n");
        assert_eq!(agent(None).origin, Some(Origin::User));
        assert!(agent(None).definition_revision.unwrap().starts_with("sha256:e3b0c442"));
        write(PATH, ROSTER);
        assert_eq!(agent(None).origin, Some(Origin::Repo));
        write(PATH, "broken: [");
        assert_eq!(agent(None), Agent::default());
    });
}

#[test]
fn the_roster_in_the_docs_works() {
    in_scratch(|| {
        let page = include_str!("../../../docs/discovery.md");
        write(PATH, page.split("```").find_map(|block| block.strip_prefix("yaml")).unwrap());
        assert_eq!(agent(None).name.as_deref(), Some("Lead"));
        assert_eq!(agent(Some("dev")).slug.as_deref(), Some("dev"));
    });
}
