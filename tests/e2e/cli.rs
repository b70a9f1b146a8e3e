//! The commands that a person runs.

mod diff;
mod orphans;
mod render;
mod status;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use regex::Regex;
use serde_json::Value;
use stackit_machine_dev::harness::World;

/// The program in `folder`, with no cluster and no cloud to find.
fn program(folder: impl AsRef<Path>, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stackit-machine"));
    command.args(args).current_dir(&folder).env_clear();
    command.env("HOME", folder.as_ref()).stdin(Stdio::null());
    command
}

fn offline(args: &[&str], stdin: impl AsRef<[u8]>) -> Output {
    let mut command = program(env!("CARGO_MANIFEST_DIR"), args);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(stdin.as_ref())
        .unwrap();
    child.wait_with_output().unwrap()
}

/// All that a person sees of a run.
fn transcript(output: &Output) -> String {
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    format!("{stdout}{stderr}[exit {}]\n", output.status.code().unwrap())
}

/// A transcript without what differs from one world to the next.
fn steady(world: &World, output: &Output) -> String {
    let folder = format!("{}/", world.dir.path().display());
    let mut text = transcript(output)
        .replace(&folder, "")
        .replace(&world.namespace, "NAMESPACE");
    for (pattern, placeholder) in [
        (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "<id>"),
        (r"\b\d+\.\d+\.\d+\.\d+\b", "<ip>"),
        (r"  \d+[sm]\b *", "  <age>  "),
        (r"(?m) +$", ""),
    ] {
        text = Regex::new(pattern)
            .unwrap()
            .replace_all(&text, placeholder)
            .into();
    }
    text
}

/// The `items` that a run with `-o json` printed.
fn items(output: &Output) -> Vec<Value> {
    let list: Result<Value, _> = serde_json::from_slice(&output.stdout);
    let list = list.unwrap_or_else(|_| panic!("{}", transcript(output)));
    list["items"].as_array().unwrap().clone()
}

/// The Redis example under a name that no other test uses, since templates are cluster-scoped.
fn redis_template(world: &World) -> Value {
    let text = include_str!("../../examples/templates/redis.yaml");
    let mut template: Value = serde_saphyr::from_str(text).unwrap();
    template["metadata"]["name"] = world.namespace.as_str().into();
    template
}

/// Runs a command on a file of these manifests.
async fn with_file(world: &World, args: &[&str], manifests: &[&Value]) -> Output {
    let yaml = serde_saphyr::to_string_multiple(manifests).unwrap();
    let file = world.dir.write("input.yaml", yaml).unwrap();
    world
        .cli(&[args, &["-f", file.to_str().unwrap()]].concat())
        .await
}

#[test]
fn a_closed_pipe_is_no_error() {
    let render = ["render", "-f", "examples/machine.yaml"];
    for args in [&render[..], &["crds"], &["completions", "zsh"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = program(env!("CARGO_MANIFEST_DIR"), args)
            .stdout(writer)
            .output();
        assert_eq!(transcript(&output.unwrap()), "[exit 0]\n", "{args:?}");
    }
}

#[test]
fn bash_completes_commands_and_flags() {
    let script = String::from_utf8(offline(&["completions", "bash"], "").stdout).unwrap();
    let complete = |words: &str, last: usize| {
        let ask = format!(
            "COMP_WORDS=({words}); COMP_CWORD={last}
             $(complete -p stackit-machine | grep -o '_stackit[^ ]*') stackit-machine ${{COMP_WORDS[{last}]}}
             echo ${{COMPREPLY[@]}}"
        );
        let mut bash = Command::new("bash");
        transcript(
            &bash
                .arg("-c")
                .arg(format!("{script}\n{ask}"))
                .output()
                .unwrap(),
        )
    };
    assert_eq!(complete("stackit-machine sta", 1), "status\n[exit 0]\n");
    assert_eq!(
        complete("stackit-machine status --wa", 2),
        "--watch\n[exit 0]\n"
    );
}

#[test]
fn the_page_on_commands_has_every_flag() {
    let page = include_str!("../../docs/commands.md");
    let flag = Regex::new(r"--[a-z][a-z-]+").unwrap();
    for command in ["run", "render", "diff", "status", "orphans"] {
        let help = transcript(&offline(&[command, "--help"], ""));
        assert!(help.ends_with("[exit 0]\n"), "{help}");
        for flag in flag.find_iter(&help) {
            assert!(page.contains(flag.as_str()), "{command} {}", flag.as_str());
        }
    }
}
