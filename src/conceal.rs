//! Keeping private values out of messages that others wrote, such as a library or the API server.

use std::collections::HashMap;

use serde_json::Value as Json;

const MASK: &str = "***";
/// A value of fewer bytes can't be told from the message's own words, and is no secret.
const SHORTEST: usize = 4;
/// This many bytes of a longer value are hidden wherever they appear, since it may be quoted in part.
const STRETCH: usize = 12;
/// More than a condition shows.
const LONGEST_MESSAGE: usize = 2048;

/// The message without the texts and numbers that are anywhere in `private`.
pub fn conceal<'a>(message: &str, private: impl IntoIterator<Item = &'a Json>) -> String {
    let (shown, cut) = message.split_at(message.floor_char_boundary(LONGEST_MESSAGE));
    let mut hidden = vec![false; shown.len()];
    let mut places = places(shown.as_bytes());
    let mut hide = |value: &str| {
        for piece in value
            .as_bytes()
            .windows(value.len().clamp(SHORTEST, STRETCH))
        {
            for start in places.remove(piece).unwrap_or_default() {
                hidden[start..][..piece.len()].fill(true);
            }
        }
    };
    for value in private {
        each_spelling(value, &mut hide);
    }
    if !cut.is_empty() {
        // The start of a value may be left, too short to be recognised.
        hidden[shown.len() - STRETCH..].fill(true);
    }

    let (mut concealed, mut was_hidden) = (String::new(), false);
    for (at, character) in shown.char_indices() {
        match (hidden[at], was_hidden) {
            (false, _) => concealed.push(character),
            (true, false) => concealed.push_str(MASK),
            (true, true) => {}
        }
        was_hidden = hidden[at];
    }
    concealed
}

/// Serde's message without the value that it refuses.
pub fn without_value(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let faults = ["invalid type", "invalid value", "unknown variant"];
    let fault = faults.into_iter().find(|it| message.starts_with(it));
    match fault.zip(message.rsplit_once(", expected ")) {
        Some((fault, (_, expected))) => format!("{fault}, expected {expected}"),
        None => message,
    }
}

/// Where each piece of the message starts that could be a value, or a stretch of one. Searching
/// this way round takes time in proportion to the values, however many there are.
fn places(message: &[u8]) -> HashMap<&[u8], Vec<usize>> {
    let is_in_word = |at: Option<usize>| {
        let byte = at.and_then(|at| message.get(at));
        byte.is_some_and(u8::is_ascii_alphanumeric)
    };
    let mut places = HashMap::<_, Vec<_>>::new();
    for width in SHORTEST..=STRETCH {
        for (start, piece) in message.windows(width).enumerate() {
            let stands_alone =
                !is_in_word(start.checked_sub(1)) && !is_in_word(Some(start + width));
            if width == STRETCH || stands_alone {
                places.entry(piece).or_default().push(start);
            }
        }
    }
    places
}

fn each_spelling(private: &Json, visit: &mut impl FnMut(&str)) {
    match private {
        Json::String(text) => {
            visit(text);
            visit(private.to_string().trim_matches('"'));
        }
        Json::Number(number) => visit(&number.to_string()),
        Json::Array(items) => items.iter().for_each(|it| each_spelling(it, visit)),
        Json::Object(fields) => fields.values().for_each(|it| each_spelling(it, visit)),
        Json::Bool(_) | Json::Null => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_hidden_whole_escaped_or_in_part_and_the_rest_stays() {
        let script = "#!/bin/sh\nlogin --with=correct-horse\n";
        let private = json!({"a": ["data", 271828, 1, "pa\"ß", script]});
        for (message, expected) in [
            (
                r#"metadata: Invalid value: "data""#,
                r#"metadata: Invalid value: "***""#,
            ),
            ("271828 is not from 1 to 9", "*** is not from 1 to 9"),
            (r#"got "pa\"ß" or pa"ß"#, r#"got "***" or ***"#),
            (&format!("got {script:?}"), r#"got "***""#),
            ("no 'correct-horse' here", "no '***' here"),
        ] {
            assert_eq!(conceal(message, [&private]), expected);
        }
    }

    #[test]
    fn a_cut_leaves_no_start_of_a_value() {
        let message = " ".repeat(LONGEST_MESSAGE - 5) + "correct-horse";
        assert_eq!(conceal(&message, [&json!("correct-horse")]).trim(), MASK);
    }
}
