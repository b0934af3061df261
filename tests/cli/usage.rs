//! What holds for every command.

use std::process::Stdio;

use crate::harness::Sandbox;

#[test]
fn every_help_page_has_an_example() {
    let sandbox = Sandbox::new();
    let mut pending = vec![Vec::<String>::new()];
    let mut pages = 0;
    while let Some(command) = pending.pop() {
        let args: Vec<&str> = command
            .iter()
            .map(String::as_str)
            .chain(["--help"])
            .collect();
        let help = sandbox.run(&args).succeeds().stdout.clone();
        assert!(
            help.contains("\nExample"),
            "psrsm {} has no example",
            args.join(" ")
        );
        let listing = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        for line in listing.take_while(|line| !line.is_empty()) {
            let name = line.split_whitespace().next().unwrap();
            if name != "help" && !line.starts_with("   ") {
                pending.push([&command[..], &[name.to_owned()]].concat());
            }
        }
        pages += 1;
    }
    assert!(pages > 1, "found no commands");
}

#[test]
fn completions_name_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let outcome = Sandbox::new().run(&["completions", shell]);
        assert!(outcome.succeeds().stdout.contains("log-format"));
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = sandbox.command(&["completions", "bash"]);
    let output = command
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert!(output.status.success());
    assert_eq!(output.stderr, b"");
}
