//! The record is complete: all that the release offered has a recorded call.

use super::spellings::SEPARATOR;
use super::{assert_none, names_in, read_record, recorded_calls, schemas};

/// The lines of all transcripts.
fn recorded_lines() -> Vec<String> {
    let calls = names_in("answers")
        .into_iter()
        .flat_map(|transcript| recorded_calls(&transcript));
    calls.map(|call| call.line).collect()
}

/// The arguments, if the line runs this command. With no command, any will do.
fn arguments<'a>(line: &'a str, command: &'a str) -> Option<Vec<&'a str>> {
    let (_, typed) = line.split_once("runnrr ").or(line.split_once("serve "))?;
    let words: Vec<_> = typed.split([' ', '=']).collect();
    let command: Vec<_> = command.split_whitespace().collect();
    words.strip_prefix(command.as_slice()).map(<[_]>::to_vec)
}

#[test]
fn every_command_and_option_has_a_recorded_call() {
    let lines = recorded_lines();
    let mut missing = Vec::new();
    for spelling in read_record("spellings.txt").lines() {
        let (command, words) = spelling.split_once(SEPARATOR.trim()).unwrap();
        let calls = Vec::from_iter(lines.iter().filter_map(|line| arguments(line, command)));
        let first = words.trim().split([' ', '=']).next().unwrap();
        let is_called = if first.starts_with('-') {
            calls.iter().any(|call| call.contains(&first))
        } else {
            !calls.is_empty()
        };
        if !is_called {
            missing.push(spelling.to_owned());
        }
    }
    assert_none(&missing);
}

#[test]
fn every_tool_and_parameter_has_a_recorded_call() {
    let lines = recorded_lines();
    let mut missing = Vec::new();
    for tool in schemas::recorded_tools().values() {
        let opening = format!("tool {} ", tool["name"].as_str().unwrap());
        let calls = Vec::from_iter(lines.iter().filter(|line| line.starts_with(&opening)));
        for parameter in tool["inputSchema"]["properties"]
            .as_object()
            .unwrap()
            .keys()
        {
            if !calls
                .iter()
                .any(|call| call.contains(&format!("\"{parameter}\":")))
            {
                missing.push(format!("{opening}{parameter}"));
            }
        }
    }
    assert_none(&missing);
}
