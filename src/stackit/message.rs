//! Makes the body of an error reply fit to show.

use std::collections::HashSet;

use serde_json::Value;

const MAX_CHARS: usize = 400;
/// The shortest piece of a secret that is recognised when it is quoted in part.
const FRAGMENT: usize = 12;
/// Where the IaaS API, its gateway and the two token endpoints put the message.
const FIELDS: [&str; 5] = [
    "/msg",
    "/message",
    "/error/message",
    "/error_description",
    "/error",
];

/// The message in `body`, on one line, without `secrets` or request IDs. Empty if there is none.
pub(super) fn extract(body: &[u8], secrets: &[Vec<u8>]) -> String {
    let text = String::from_utf8_lossy(body);
    let json = serde_json::from_slice::<Value>(body);
    let message = match &json {
        Ok(json) => FIELDS
            .iter()
            .find_map(|field| json.pointer(field)?.as_str()),
        // A web page or broken JSON says nothing that the status doesn't.
        Err(_) if text.trim_start().starts_with(['<', '{', '[']) => None,
        Err(_) => Some(&*text),
    };
    let message = redact(message.unwrap_or_default(), secrets);
    let line = message
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .map(|word| {
            if is_request_id(word) {
                "[request ID]"
            } else {
                word
            }
        })
        .collect::<Vec<_>>()
        .join(" ");
    match line.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{}...", line.split_at(end).0),
        None => line,
    }
}

fn is_request_id(word: &str) -> bool {
    word.split_once("req-")
        .is_some_and(|(_, id)| id.chars().filter(char::is_ascii_hexdigit).count() >= 32)
}

fn redact(text: &str, secrets: &[Vec<u8>]) -> String {
    let mut hidden = HashSet::new();
    for secret in secrets.iter().filter(|secret| secret.len() >= 4) {
        let width = secret.len().min(FRAGMENT);
        let fragments: HashSet<_> = secret.windows(width).collect();
        for (start, window) in text.as_bytes().windows(width).enumerate() {
            if fragments.contains(window) {
                hidden.extend(start..start + width);
            }
        }
    }
    let mut redacted = String::new();
    let mut hiding = false;
    for (at, character) in text.char_indices() {
        let was_hiding = std::mem::replace(&mut hiding, hidden.contains(&at));
        match (was_hiding, hiding) {
            (_, false) => redacted.push(character),
            (false, true) => redacted.push_str("[hidden]"),
            (true, true) => {}
        }
    }
    redacted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_known_shape_of_error_gives_its_words() {
        for (body, words) in [
            (r#"{"code":400,"msg":"two\n lines"}"#, "two lines"),
            (
                r#"{"status":400,"error":"Bad Request","message":"no key"}"#,
                "no key",
            ),
            (r#"{"error":{"code":403,"message":"denied"}}"#, "denied"),
            (r#"{"error":"invalid_client"}"#, "invalid_client"),
            ("Jwt is missing", "Jwt is missing"),
            (
                "failed (req-0123456789abcdef0123456789abcdef)",
                "failed [request ID]",
            ),
            ("\n<html>Bad Gateway</html>", ""),
            (r#"{"msg":"cut sho"#, ""),
        ] {
            assert_eq!(extract(body.as_bytes(), &[]), words);
        }
    }

    #[test]
    fn a_secret_is_hidden_even_if_only_part_of_it_is_quoted() {
        let secrets = [
            b"users:\n- password: c0rrect-h0rse".to_vec(),
            b"cHc=".to_vec(),
        ];
        let words = extract(b"bad value <password: c0rrect> in cHc=", &secrets);
        assert_eq!(words, "bad value <[hidden]> in [hidden]");
    }

    #[test]
    fn a_long_message_is_cut_between_characters() {
        assert_eq!(
            extract("é".repeat(9000).as_bytes(), &[]),
            "é".repeat(MAX_CHARS) + "..."
        );
    }
}
