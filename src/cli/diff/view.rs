//! Plans as text.

use std::collections::BTreeMap;

use anstyle::Style;

use super::Plan;
use super::change::{Action, Change};
use crate::cli::output::{BOLD, DIM, GREEN, PLAIN, RED, YELLOW, paint, wrap};

/// Under the object's name, past the longest verb.
const INDENT: &str = "           ";

/// Empty if nothing would change.
pub fn draw(plans: &[Plan], width: usize) -> String {
    let (mut lines, mut counts) = (Vec::new(), BTreeMap::<_, usize>::new());
    for plan in plans {
        let title = match &plan.namespace {
            Some(namespace) => format!("{} {namespace}/{}", plan.kind, plan.name),
            None => format!("{} {}", plan.kind, plan.name),
        };
        lines.push(paint(BOLD, &title));
        for change in &plan.changes {
            *counts.entry(change.action).or_default() += 1;
            add_change(&mut lines, change, width);
        }
        lines.push(String::new());
    }
    let counts = counts
        .into_iter()
        .map(|(action, count)| format!("{count} to {}", look(action).0));
    lines.extend(wrap(&counts.collect::<Vec<_>>().join(", "), width));
    lines.into_iter().map(|line| line + "\n").collect()
}

fn add_change(lines: &mut Vec<String>, change: &Change, width: usize) {
    let (verb, style) = look(change.action);
    let verb = paint(style, &format!("{verb:<7}"));
    lines.push(format!("  {verb}  {}/{}", change.kind, change.name));
    let note = change.note.as_deref().unwrap_or_default();
    for line in wrap(note, width.saturating_sub(INDENT.len())) {
        lines.push(format!("{INDENT}{}", paint(PLAIN, &line)));
    }
    for line in &change.diff {
        let style = match line.chars().next() {
            Some('+') => GREEN,
            Some('-') => RED,
            _ => DIM,
        };
        lines.push(format!("{INDENT}{}", paint(style, line)));
    }
}

fn look(action: Action) -> (&'static str, Style) {
    match action {
        Action::Create => ("create", GREEN),
        Action::Import => ("import", GREEN),
        Action::Change => ("change", YELLOW),
        Action::Restart => ("restart", YELLOW.bold()),
        Action::Stop => ("stop", YELLOW.bold()),
        Action::Replace => ("replace", RED.bold()),
        Action::Retain => ("retain", YELLOW),
        Action::Delete => ("delete", RED.bold()),
    }
}
