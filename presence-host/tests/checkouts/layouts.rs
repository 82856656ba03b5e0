//! Where the checkout and the root are.

use std::path::Path;

use presence_host::__private::checkout_path;

use crate::scratch::*;

#[test]
fn any_folder_of_a_working_tree_gives_its_top() {
    in_scratch(|| {
        sh("repo proj; mkdir -p proj/a/b; ln -s proj/a link; repo proj/a/inner");
        for folder in ["proj", "proj/", "proj/a/b", "proj/a/b/../.", "link", "link/b", &at("proj")]
        {
            assert_place(&as_git_says(folder), "proj", "proj", false);
        }
        assert_place(&as_git_says("link/inner"), "proj/a/inner", "proj/a/inner", false);
    });
}

#[test]
fn a_jujutsu_workspace_is_found_from_any_of_its_folders() {
    in_scratch(|| {
        sh(r#"mkdir -p proj/.jj/repo proj/src/deep; repo proj/src/inner
            repo both; mkdir -p both/.jj/repo both/src
            for it in near far lost both/inside; do mkdir -p $it/.jj $it/src; done
            printf ../../proj/.jj/repo > near/.jj/repo; printf "$HOME/proj/.jj/repo" > far/.jj/repo
            printf /gone/.jj/repo > lost/.jj/repo; printf ../../.jj/repo > both/inside/.jj/repo"#);
        assert_place(&found("proj/src/deep"), "proj", "proj", false);
        assert_eq!(checkout_path(Path::new("proj/src/deep")), at("proj"));
        assert_place(&found("near/src"), "near", "proj", true);
        assert_place(&found("far/src"), "far", "proj", true);
        assert_place(&found("lost/src"), "lost", "lost", false);
        assert_place(&found("both/inside/src"), "both/inside", "both", true);
        assert_place(&as_git_says("both/src"), "both", "both", false);
        assert_place(&as_git_says("proj/src/inner"), "proj/src/inner", "proj/src/inner", false);
    });
}

#[test]
fn another_systems_working_copy_counts_only_outside_git() {
    in_scratch(|| {
        sh("mkdir -p hg/.hg sl/.sl svn/.svn fossil; touch svn/.svn/wc.db fossil/.fslckout
            for it in *; do mkdir -p $it/src/deep; done; repo proj; mkdir -p proj/vendor/.hg");
        for top in ["hg", "sl", "svn", "fossil"] {
            assert_place(&found(format!("{top}/src/deep")), top, top, false);
        }
        assert_place(&as_git_says("proj/vendor"), "proj", "proj", false);
    });
}

#[test]
fn a_folder_outside_git_is_its_own_root_and_checkout() {
    in_scratch(|| {
        sh("mkdir -p plain/notes");
        let found = found("plain/notes");
        assert_place(&found, "plain/notes", "plain/notes", false);
        assert_eq!((found.checkout.branch, found.commit), (None, None));
        assert_eq!(found.repository.remote, None);
    });
}

#[test]
fn linked_worktrees_share_the_main_root() {
    in_scratch(|| {
        sh("repo proj; git -C proj worktree add -q ../side; commit side; mkdir side/src
            git -C proj worktree add -q --detach .trees/nested");
        assert_place(&as_git_says("side/src"), "side", "proj", true);
        assert_place(&as_git_says("proj/.trees/nested"), "proj/.trees/nested", "proj", true);
        assert_place(&as_git_says("proj/.trees"), "proj", "proj", false);
    });
}

#[test]
fn relative_worktree_links_survive_a_move() {
    in_scratch(|| {
        sh(r"repo old/proj; git -C old/proj worktree add -q ../side
            printf 'gitdir: ../proj/.git/worktrees/side\r\n' > old/side/.git
            echo ../../../../side/.git > old/proj/.git/worktrees/side/gitdir; mv old new");
        assert_place(&as_git_says("new/side"), "new/side", "new/proj", true);
        assert_place(&found("new/proj/.git/worktrees/side"), "new/side", "new/proj", true);
    });
}

#[test]
fn worktrees_of_a_bare_repository_share_one_root() {
    in_scratch(|| {
        sh("repo seed");
        for (bare, root) in [
            ("proj/.bare", "proj"),
            ("proj.git", "proj.git"),
            ("dotted/.git", "dotted"),
            ("home/.dotfiles", "home/.dotfiles"),
        ] {
            sh(&format!("git clone -q --bare seed {bare}"));
            for tree in [format!("{root}/one"), format!("elsewhere/{root}/two")] {
                sh(&format!("git -C {bare} worktree add -q {}", at(&tree)));
                assert_place(&as_git_says(&tree), &tree, root, true);
            }
            assert_place(&found(bare), root, root, false);
        }
    });
}

#[test]
fn a_folder_that_points_at_its_bare_repository_is_the_root() {
    in_scratch(|| {
        sh("repo seed; git clone -q --bare seed proj/store; echo 'gitdir: ./store' > proj/.git
            git -C proj worktree add -q one");
        assert_place(&as_git_says("proj/one"), "proj/one", "proj", true);
        assert_place(&found("proj"), "proj", "proj", false);
    });
}

#[test]
fn a_submodule_is_its_own_working_folder() {
    in_scratch(|| {
        sh("repo leaf; repo lib; git -C lib submodule -q add ../leaf; commit lib
            repo proj; git -C proj submodule -q add ../lib vendor/lib
            git -C proj submodule -q update --init --recursive; commit proj
            git -C proj/vendor/lib worktree add -q ~/lib-side
            git -C proj worktree add -q ../side; git -C side submodule -q update --init");
        for module in ["proj/vendor/lib", "proj/vendor/lib/leaf", "side/vendor/lib"] {
            assert_place(&as_git_says(module), module, module, false);
        }
        assert_place(&as_git_says("lib-side"), "lib-side", "proj/vendor/lib", true);
        let inside = as_git_says("proj/.git/modules/vendor/lib");
        assert_place(&inside, "proj/vendor/lib", "proj/vendor/lib", false);
        // One that was never filled is only a folder of the project.
        assert_place(
            &as_git_says("side/vendor/lib/leaf"),
            "side/vendor/lib",
            "side/vendor/lib",
            false,
        );
    });
}

#[test]
fn a_git_directory_may_be_elsewhere() {
    in_scratch(|| {
        sh("repo proj --separate-git-dir store; git -C proj worktree add -q ../side
            repo linked; mv linked/.git moved; ln -s ../moved linked/.git");
        assert_place(&as_git_says("proj"), "proj", "proj", false);
        // Nothing in the store says where the main working tree is.
        assert_place(&as_git_says("side"), "side", "side", true);
        assert_place(&as_git_says("linked"), "linked", "linked", false);
    });
}

#[test]
fn core_worktree_moves_the_checkout() {
    in_scratch(|| {
        sh("repo proj; mkdir files other; git -C proj worktree add -q ../side
            git -C proj config core.worktree ../../files");
        assert_place(&as_git_says("proj"), "files", "proj", false);
        assert_place(&as_git_says("side"), "side", "proj", true);
        sh("git -C proj config --unset core.worktree; git -C proj config extensions.worktreeConfig true
            git -C side config --worktree core.worktree ~/other");
        assert_place(&as_git_says("side"), "other", "proj", true);
        assert_place(&as_git_says("proj"), "proj", "proj", false);
    });
}

#[test]
fn a_folder_inside_a_git_directory_gives_its_working_tree() {
    in_scratch(|| {
        sh("repo proj; git -C proj worktree add -q ../side");
        for folder in ["proj/.git", "proj/.git/refs/heads", "proj/.git/logs", "proj/.git/worktrees"]
        {
            assert_eq!(found(folder), as_git_says("proj"));
        }
        assert_eq!(found("proj/.git/worktrees/side/logs"), as_git_says("side"));
    });
}

#[test]
fn what_only_looks_like_a_repository_is_passed_over() {
    in_scratch(|| {
        sh("repo proj; mkdir -p proj/empty/.git proj/head proj/dangling
            cp proj/.git/HEAD proj/head; ln -s nowhere proj/dangling/.git");
        for folder in ["proj/empty", "proj/head", "proj/dangling"] {
            assert_place(&as_git_says(folder), "proj", "proj", false);
        }
    });
}

#[test]
fn a_worktree_that_lost_its_repository_keeps_its_path() {
    in_scratch(|| {
        sh(
            "repo proj; git -C proj worktree add -q side; mkdir proj/side/src; rm -r proj/.git/worktrees",
        );
        let found = found("proj/side/src");
        assert_place(&found, "proj/side", "proj/side", false);
        assert_eq!(found.checkout.branch, None);
    });
}

#[test]
fn the_variables_that_git_gives_its_hooks_are_ignored() {
    in_scratch(|| {
        sh("repo proj; repo other; git -C other switch -qc wrong");
        let expected = as_git_says("proj");
        set_env("GIT_DIR", at("other/.git"));
        set_env("GIT_COMMON_DIR", at("other/.git"));
        set_env("GIT_WORK_TREE", at("other"));
        assert_eq!(found("proj"), expected);
    });
}

#[test]
fn a_folder_that_is_gone_keeps_the_path_that_it_had() {
    in_scratch(|| {
        sh("repo proj; ln -s proj link");
        for path in ["proj/gone", "link/gone/", "./link/x/../gone", &at("proj/gone")] {
            assert_eq!(checkout_path(Path::new(path)), at("proj/gone"));
        }
    });
}
