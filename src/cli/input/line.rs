//! Finding where a field was written. Only an error needs that, so the text is parsed again.

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

pub struct Found {
    pub offset: usize,
    /// Its value is a `|` block, whose lines are the file's next ones.
    pub is_literal_block: bool,
}

/// Follows a path such as `spec.volumes[0].size` as far as the document at `start` has it.
pub fn find(text: &str, start: usize, path: &str) -> Found {
    // The first line keeps its indentation, or the rest would not line up with it.
    let before = text.get(..start).unwrap_or_default();
    let start = before.trim_end_matches(' ').len();
    let events = Parser::new_from_str(text.get(start..).unwrap_or_default()).map_while(Result::ok);
    let mut events = events
        .map(|(event, span)| (event, start + span.start.byte_offset().unwrap_or_default()))
        .filter(|(event, _)| nesting(event).is_some());

    let (mut offset, mut node) = (start, events.next().map(|(event, _)| event));
    for step in path.split(['.', '/', '[', ']']).filter(|it| !it.is_empty()) {
        let child = match node {
            Some(Event::MappingStart(..)) => field(&mut events, step),
            Some(Event::SequenceStart(..)) => item(&mut events, step),
            _ => None,
        };
        offset = child.as_ref().map_or(offset, |(_, offset)| *offset);
        node = child.map(|(event, _)| event);
    }
    let is_literal_block = matches!(node, Some(Event::Scalar(_, ScalarStyle::Literal, ..)));
    Found {
        offset,
        is_literal_block,
    }
}

type Placed<'a> = (Event<'a>, usize);

/// The start of a field's value, with the offset of its key.
fn field<'a>(events: &mut impl Iterator<Item = Placed<'a>>, name: &str) -> Option<Placed<'a>> {
    while let (Event::Scalar(key, ..), offset) = events.next()? {
        let (value, _) = events.next()?;
        if key == name {
            return Some((value, offset));
        }
        skip(events, &value)?;
    }
    None
}

fn item<'a>(events: &mut impl Iterator<Item = Placed<'a>>, index: &str) -> Option<Placed<'a>> {
    for _ in 0..index.parse::<usize>().ok()? {
        let (item, _) = events.next()?;
        skip(events, &item)?;
    }
    events.next()
}

/// Passes over the rest of the node that `first` begins.
fn skip<'a>(events: &mut impl Iterator<Item = Placed<'a>>, first: &Event) -> Option<()> {
    let mut depth = nesting(first)?;
    while depth > 0 {
        depth += nesting(&events.next()?.0)?;
    }
    (depth == 0).then_some(())
}

/// How an event changes the depth, if it is part of a node.
fn nesting(event: &Event) -> Option<isize> {
    match event {
        Event::MappingStart(..) | Event::SequenceStart(..) => Some(1),
        Event::MappingEnd | Event::SequenceEnd => Some(-1),
        Event::Scalar(..) | Event::Alias(_) => Some(0),
        _ => None,
    }
}
