//! Drawing machines as trees that fit the terminal.

use k8s_openapi::jiff::Timestamp;

use super::report::{Entry, Machine};
use crate::cli::output::{BOLD, DIM, GREEN, PLAIN, RED, YELLOW, paint, wrap};
use crate::cli::table::{self, Cell, GAP};
use crate::compose::readiness::State;

/// The first group of a UUID and an ellipsis: enough to tell resources apart.
const SHORT_ID: usize = 9;

pub struct View {
    pub width: usize,
    pub now: Timestamp,
    pub with_namespaces: bool,
}

enum Line {
    Row([Cell; 4]),
    /// Finished text, outside the columns.
    Text(String),
}

impl View {
    pub fn draw(&self, machines: &[Machine]) -> String {
        let header = table::header(["NAME", "STATE", "AGE", "CLOUD ID"]);
        let mut lines = vec![Line::Row(header)];
        for (index, machine) in machines.iter().enumerate() {
            lines.extend((index > 0).then(|| Line::Text("\n".into())));
            self.add_tree(&mut lines, machine);
        }
        let widths = self.fit(table::widths(lines.iter().filter_map(|line| match line {
            Line::Row(row) => Some(row),
            Line::Text(_) => None,
        })));
        let drawn = lines.into_iter().map(|line| match line {
            Line::Row(row) => table::line(&row, widths),
            Line::Text(text) => text,
        });
        drawn.collect()
    }

    /// IDs give way first, then names.
    fn fit(&self, [name, state, age, id]: [usize; 4]) -> [usize; 4] {
        let room = self.width.saturating_sub(state + age + 3 * GAP);
        let fits = name + id <= room;
        let id = if fits { id } else { id.min(SHORT_ID) };
        [name.min(room.saturating_sub(id)), state, age, id]
    }

    fn add_tree(&self, lines: &mut Vec<Line>, machine: &Machine) {
        let (entry, children) = (&machine.entry, &machine.children);
        let title = match self.with_namespaces {
            true => format!("{}/{}", machine.namespace, entry.name),
            false => entry.name.clone(),
        };
        let addresses: Vec<_> = machine.addresses.iter().map(|it| &*it.address).collect();
        let mut name = mark(Cell::default(), entry).and(BOLD, title);
        if !addresses.is_empty() {
            name = name.and(PLAIN, format!(" ({})", addresses.join(", ")));
        }
        lines.push(self.row(name, entry));
        // A message that only quotes a child is read on that child.
        let is_quoted = |child| entry.message.starts_with(&format!("{}: ", label(child)));
        if !children.iter().any(is_quoted) {
            self.add_message(lines, if children.is_empty() { "  " } else { "│ " }, entry);
        }

        for (index, child) in children.iter().enumerate() {
            let (branch, trunk) = match index + 1 == children.len() {
                true => ("└─ ", "     "),
                false => ("├─ ", "│    "),
            };
            let name = mark(Cell::new(DIM, branch), child).and(PLAIN, label(child));
            lines.push(self.row(name, child));
            self.add_message(lines, trunk, child);
        }
    }

    fn row(&self, name: Cell, entry: &Entry) -> Line {
        let created = entry.created.as_ref();
        let seconds = created.map(|time| self.now.as_second() - time.0.as_second());
        Line::Row([
            name,
            Cell::new(look(entry.state).1, &entry.reason),
            Cell::plain(seconds.map(age).unwrap_or_default()),
            Cell::new(DIM, entry.cloud_id.as_deref().unwrap_or_default()),
        ])
    }

    fn add_message(&self, lines: &mut Vec<Line>, trunk: &str, entry: &Entry) {
        let style = match entry.state {
            State::Ready => return,
            State::Waiting => PLAIN,
            State::Stalled => RED,
        };
        let room = self.width.saturating_sub(trunk.chars().count());
        for text in wrap(&entry.message, room) {
            let line = format!("{}{}\n", paint(DIM, trunk), paint(style, &text));
            lines.push(Line::Text(line));
        }
    }
}

fn label(child: &Entry) -> String {
    format!("{}/{}", child.kind, child.name)
}

fn mark(cell: Cell, entry: &Entry) -> Cell {
    let (symbol, style) = look(entry.state);
    cell.and(style, symbol)
}

fn look(state: State) -> (&'static str, anstyle::Style) {
    match state {
        State::Ready => ("✓ ", GREEN),
        State::Waiting => ("○ ", YELLOW),
        State::Stalled => ("✗ ", RED),
    }
}

/// In the largest unit of which there are at least two.
fn age(seconds: i64) -> String {
    let units = [(365 * 86_400, 'y'), (86_400, 'd'), (3600, 'h'), (60, 'm')];
    let unit = units.into_iter().find(|(length, _)| seconds >= 2 * length);
    let (length, symbol) = unit.unwrap_or((1, 's'));
    format!("{}{symbol}", seconds.max(0) / length)
}
