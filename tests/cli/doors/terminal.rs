//! Git's settings for colour and advice, and readers that go away. `python/tests` has what needs a real terminal.

use super::*;

#[test]
fn the_flag_beats_no_color_which_beats_gits_settings() {
    let repo = Repo::new();
    repo.run("create Login").ok();
    for (command, is_coloured) in [
        ("git -c color.ui=always runnrr list", true),
        (
            "git -c color.ui=always -c color.runnrr=false runnrr list",
            false,
        ),
        ("git -c color.ui=always runnrr help list", true),
        ("git -c color.ui=true runnrr list", false),
        ("NO_COLOR=1 git -c color.runnrr=always runnrr list", false),
        ("NO_COLOR= git -c color.runnrr=always runnrr list", true),
        ("NO_COLOR=1 git runnrr list --color always", true),
        ("git -c color.ui=always runnrr list --json", false),
    ] {
        assert_eq!(
            repo.sh(command).ok().contains('\x1b'),
            is_coloured,
            "{command}"
        );
    }
    assert_has(&repo.run("next").stderr, &["git runnrr start"]);
    assert_eq!(repo.with_env("GIT_ADVICE", "0").run("next").stderr, "");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let repo = Repo::new();
    repo.run("create Login").ok();
    for arguments in [
        "list",
        "list --json",
        "describe 1",
        "export",
        "schema",
        "man",
        "help",
        "log 1 Note",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = repo
            .command("git-runnrr")
            .args(arguments.split(' '))
            .stdout(writer)
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), &output.stderr[..]),
            (Some(0), &b""[..]),
            "{arguments}"
        );
    }
}
