//! The origin's URL: as git reads it, and without credentials.

use std::fs;

use presence_host::{
    __private::parsers::matches_pattern, Options, Presence, Provider, Remote, SessionOptions,
    Update,
};

use crate::scratch::*;

fn remote_of(url: &str) -> Option<Remote> {
    write("proj/.git/config", format!("[remote \"origin\"]\nurl = \"{url}\"\n"));
    found("proj").repository.remote
}

/// Checks the URL of `folder`'s origin, and that git gives the same.
#[track_caller]
fn assert_origin(folder: &str, url: &str) {
    assert_eq!(sh(&format!("git -C {folder} remote get-url origin")), url);
    assert_eq!(found(folder).repository.remote.unwrap().url, url);
}

#[test]
fn credentials_never_leave_the_config() {
    in_scratch(|| {
        sh("repo proj");
        for userinfo in [
            "u:FAKE",
            "FAKE",
            ":FAKE",
            "FAKE:x-oauth-basic",
            "u:FAKE@FAKE",
            "me@corp.test:FAKE",
            "u:FAKE/FAKE",
            "FAKE/FAKE=",
            "u:123/FAKE",
            "u:F@KE/FAKE",
            "u:FAKE?FAKE#FAKE",
            "u:FAKE%40",
            "u:FAKE://FAKE",
            "first.last:FAKE/FAKE",
        ] {
            let remote = remote_of(&format!("https://{userinfo}@git.example.test/r.git"));
            assert_eq!(remote.unwrap().url, "https://git.example.test/r.git", "{userinfo}");
        }
        for (url, shown) in [
            ("ssh://git:FAKE@[::1]:22/r", "ssh://[::1]:22/r"),
            ("u:FAKE@host:r.git", "host:r.git"),
            ("u:FAKE@host/r.git", "host/r.git"),
            ("me@corp.test:FAKE@FAKE@host:r.git", "host:r.git"),
            ("hg::https://u:FAKE@h.test/r", "hg::https://h.test/r"),
            ("https://h.test/r.git?private_token=FAKE", "https://h.test/r.git"),
            ("https://proxy.test/https://u:FAKE@h.test/r", "https://proxy.test/https://h.test/r"),
        ] {
            assert_eq!(remote_of(url).unwrap().url, shown);
        }
        assert_eq!(remote_of("ext::tunnel --password FAKE %S"), None);
        sh("git config --global url.https://FAKE@h.test/.insteadOf work:");
        assert_eq!(remote_of("work:r").unwrap().url, "https://h.test/r");
    });
}

#[test]
fn urls_without_credentials_are_kept_and_name_their_provider() {
    in_scratch(|| {
        sh("repo proj");
        for (url, provider) in [
            ("git@github.com:o/r.git", Provider::Github),
            ("https://GitHub.com/o/r", Provider::Github),
            ("ssh://ssh.github.com:443/o/r", Provider::Github),
            ("https://dev.azure.com/o/p/_git/r", Provider::Ado),
            ("git@ssh.dev.azure.com:v3/o/p/r", Provider::Ado),
            ("https://o.visualstudio.com/p", Provider::Ado),
            ("https://visualstudio.com/p", Provider::Other),
            ("https://notgithub.com/r", Provider::Other),
            ("https://github.com.example.test/github.com", Provider::Other),
            ("https://h.test:8443/@scope/r@2.git", Provider::Other),
            ("git@h.test:team@2/r.git", Provider::Other),
            ("file:///srv/a@b/c#/r.git", Provider::Other),
            ("../github.com:r@x", Provider::Other),
            ("github.com", Provider::Other),
        ] {
            assert_eq!(remote_of(url), Some(Remote { provider, url: url.into() }));
        }
        assert_eq!(remote_of("https://github.com@h.test/r").unwrap().provider, Provider::Other);
        assert_eq!(remote_of(&format!("https://h.test/{}", "x".repeat(70_000))), None);
        assert_eq!(remote_of(""), None);
    });
}

#[test]
fn the_config_is_read_by_gits_syntax() {
    in_scratch(|| {
        sh("repo proj");
        for (config, url) in [
            ("\u{feff}[remote \"origin\"]\r\n\turl = /a\r\n", "/a"),
            ("[REMOTE \"origin\"] URL=/a # note", "/a"),
            ("[remote.Origin]\nurl = /a b ; note\n", "/a b"),
            ("[remote \"Origin\"]\nurl = /no\n[remote \"ori\\gin\"]\nurl = /a\n", "/a"),
            ("[remote \"origin\"]\nurl = \"/a #\"b\\\\\\\" \"; \"\n", "/a #b\\\" ; "),
            ("[remote \"origin\"]\nurl = /a\\\n/b\\\r\n/c\n", "/a/b/c"),
            ("[remote \"origin\"]\n;url = /no\npushurl = /no\nprune\nurl = /a\nurl = /no\n", "/a"),
            (
                "[alias]\nx = \"\\\n[remote \\\"origin\\\"]\"\nurl = /no\n[remote \"origin\"]url=/a",
                "/a",
            ),
        ] {
            write("proj/.git/config", config);
            assert_origin("proj", url);
        }
        write("proj/.git/config", "[remote \"upstream\"]\nurl = /no\n");
        assert_eq!(found("proj").repository.remote, None);
        write("proj/.git/config", "[remote \"origin\"]\nurl = /a\n[broken\n");
        assert_eq!(found("proj").repository.remote.unwrap().url, "/a");
    });
}

#[test]
fn the_longest_rewrite_wins_from_any_file() {
    in_scratch(|| {
        sh(
            "repo proj; git -C proj remote add origin gh:team/r; git -C proj worktree add -q ../side",
        );
        write(".config/git/config", "[url \"https://github.com/\"]\ninsteadOf = gh:\n");
        write(".gitconfig", "[url \"/later/\"]\ninsteadOf = gh:\npushInsteadOf = gh:team/r\n");
        assert_origin("proj", "https://github.com/team/r");
        assert_eq!(found("proj").repository.remote.unwrap().provider, Provider::Github);
        sh("cd side; git config extensions.worktreeConfig true
            git config --worktree url./mirror/.insteadOf gh:team/");
        assert_origin("side", "/mirror/r");
        assert_origin("proj", "https://github.com/team/r");
    });
}

#[test]
fn includes_apply_when_their_condition_holds() {
    in_scratch(|| {
        sh(
            "repo work/proj; cd work/proj; git switch -qc fix/one; git config include.path ../remotes",
        );
        write("work/proj/remotes", "[remote \"origin\"]\nurl = short:team/r\n");
        write("extra", "[url \"/long/\"]\ninsteadOf = short:\n");
        for (condition, holds) in [
            ("gitdir:~/work/", true),
            ("gitdir:./work/", true),
            (&format!("gitdir:{}", at("work/*/.git")), true),
            ("gitdir:proj/.git", true),
            ("gitdir:~/*/.git", false),
            ("gitdir:~/work", false),
            ("gitdir:~/WORK/", false),
            ("gitdir/i:~/WORK/", true),
            ("onbranch:fix/", true),
            ("onbranch:f?x/[n-p]ne", true),
            ("onbranch:*", false),
            ("onbranch:fix/one/", false),
            ("onbranch:**/one", true),
            ("hasconfig:remote.*.url:short:team/**", true),
            ("hasconfig:remote.*.url:short:other/**", false),
            ("unknown:x", false),
        ] {
            eprintln!("{condition}");
            write(".gitconfig", format!("[includeIf \"{condition}\"]\npath = ~/extra\n"));
            assert_origin("work/proj", if holds { "/long/team/r" } else { "short:team/r" });
        }
    });
}

/// Whether a condition holds for us, having checked that it does the same for git in `folder`.
#[track_caller]
fn holds(condition: &str, folder: &str) -> bool {
    let quoted = condition.replace('\\', "\\\\");
    write(".gitconfig", format!("[includeIf \"{quoted}\"]\npath = ~/extra\n"));
    write("extra", "[url \"/long/\"]\ninsteadOf = git@host:\n");
    let url = sh(&format!("cd '{folder}'; git remote get-url origin"));
    assert_eq!(found(folder).repository.remote.unwrap().url, url, "{condition} in {folder}");
    url.starts_with("/long/")
}

#[test]
fn wildcards_match_as_gits_do() {
    in_scratch(|| {
        sh("repo 'w[1]/Proj-é'; cd w*/P*; git remote add origin git@host:team/sub/r.git");
        let url = |pattern| holds(&format!("hasconfig:remote.*.url:{pattern}"), "w[1]/Proj-é");
        assert!(url("git@host:**/**") && url("git@host:*/**/r.git") && url("**/r.git"));
        assert!(!url("git@host:**") && !url("git@host:**/r.git") && !url("**r.git"));
        let patterns = r"[^x]roj-é/ [^P]roj-é/ [!x]* [[:alpha:]]roj*/ [[:digit:]]roj*/ [[:upper:]]*/
            [[:lower:]]roj*/ [[:nonsense:]P]*/ [[:alpha]roj*/ [[:P]roj*/ [[:digit:]O-Q]roj*/
            [O-Q]roj*/ [o-q]roj*/ [P]roj*/ [p]roj*/ [P-A]roj*/ []P]roj*/ [!]]roj*/ [\P]roj*/
            [A-\Z]roj*/ Proj[a-]é/ Proj[-a]é/ Proj[[:digit:]-a]é/ Proj[a-c-e]é/ [Proj-é/ \Proj-é/
            \proj-é/ Proj-?/ Proj-??/ Proj-É/ P**/ P***é/.git w\[1\]/ w[1]/ w[[]1]/ w*[/]Proj*/
            w*?Proj*/ w*/***/.git w*/**/**/Proj*/ w**/.git w*/**\/.git w*/**.git .git\ .git/ **";
        let mut count = [0; 2];
        for pattern in patterns.split_whitespace().chain([""]) {
            for kind in ["gitdir", "gitdir/i"] {
                count[usize::from(holds(&format!("{kind}:{pattern}"), "w[1]/Proj-é"))] += 1;
            }
        }
        assert!(count.iter().all(|&it| it > 20), "{count:?}");

        // The folder of the file that says `./` is no pattern.
        write("w[1]/config", "[includeIf \"gitdir:./\"]\npath = ~/extra\n");
        write(".gitconfig", "[include]\npath = w[1]/config\n");
        assert_origin("w[1]/Proj-é", "/long/team/sub/r.git");
    });
}

#[test]
fn a_git_directory_is_also_known_by_the_link_that_leads_to_it() {
    in_scratch(|| {
        sh("repo real/proj; git -C real/proj remote add origin git@host:r; mkdir real/proj/src
            git -C real/proj worktree add -q ../side; ln -s real link
            repo apart; git -C apart remote add origin git@host:r
            mv apart/.git kept; ln -s ../kept apart/.git");
        set_env("PWD", at(""));
        for (condition, folder, expected) in [
            ("gitdir:~/link/", "link/proj", true),
            ("gitdir:~/link/", &at("link/proj/"), true),
            ("gitdir:~/real/", "link/proj", true),
            ("gitdir:~/link/", "real/proj", false),
            ("gitdir:~/link/", "link/proj/src", false),
            ("gitdir:~/link/", "link/side", false),
            ("gitdir:~/apart/", "apart", true),
            ("gitdir:~/kept", "apart", true),
        ] {
            assert_eq!(holds(condition, folder), expected, "{condition} in {folder}");
        }
        assert!(holds("gitdir:~/link/", "link/proj"));
        std::env::set_current_dir("link/proj").unwrap();
        set_env("PWD", at("link/proj"));
        assert_origin(".", "/long/r");
    });
}

#[test]
fn an_origin_counts_only_if_the_repository_mentions_it() {
    in_scratch(|| {
        sh("repo proj; git config --global remote.origin.url /global");
        sh("git -C proj config remote.origin.other.url /other");
        assert_eq!(try_sh("git -C proj remote get-url origin"), None);
        assert_eq!(found("proj").repository.remote, None);
        for local in ["prune", "url = /local"] {
            write("proj/.git/config", format!("[remote \"origin\"]\n{local}\n"));
            assert_origin("proj", "/global");
        }
    });
}

#[test]
fn a_config_that_includes_itself_comes_to_an_end() {
    in_scratch(|| {
        sh("repo proj; git -C proj remote add origin /a");
        let config = fs::read_to_string("proj/.git/config").unwrap();
        write("proj/.git/config", "[include]\npath = config\n".repeat(50) + &config);
        assert_eq!(found("proj").repository.remote.unwrap().url, "/a");
    });
}

#[test]
fn many_wildcards_do_not_make_a_condition_take_for_ever() {
    let (pattern, text) = ("*a".repeat(40), "a".repeat(200) + "/b");
    assert!(!matches_pattern(&format!("{pattern}*b"), &text, true));
    assert!(matches_pattern(&format!("{pattern}/*b"), &text, true));
}

#[test]
fn a_token_reaches_no_store_file_and_no_document() {
    in_scratch(|| {
        sh("repo proj");
        let table = Presence::open(Options::new()).unwrap();
        for userinfo in ["u:FAKE", "FAKE"] {
            remote_of(&format!("https://{userinfo}@git.example.test/r.git"));
            let session = table.session(SessionOptions::new().cwd("proj"), Update::new()).unwrap();
            let shown = format!("{:?}", (table.entries(), table.drift(session.reference())));
            assert!(shown.contains("git.example.test") && !shown.contains("FAKE"), "{shown}");
            sh("grep -rq git.example.test .arcane/presence");
            assert_eq!(try_sh("grep -rl FAKE .arcane/presence"), None);
        }
    });
}
