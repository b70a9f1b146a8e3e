//! How large JSON is once it is a tree.

use serde_json::Value as Json;

/// A mapping takes the memory of this many other nodes, however few entries it has.
pub const MAPPING_NODES: usize = 10;
const NODE_BYTES: usize = 70;

/// Each key, scalar and list is a node, and each mapping is [`MAPPING_NODES`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Size {
    pub nodes: usize,
    /// Of the keys and texts.
    pub bytes: usize,
}

impl Size {
    pub fn of(tree: &Json) -> Self {
        let mut size = Self::default();
        size.add(tree);
        size
    }

    /// Of the tree that compact JSON would give, without building that. Escapes count as written.
    pub fn of_text(json: &str) -> Self {
        let mut size = Self::default();
        let (mut in_text, mut is_escaped, mut last) = (false, false, b',');
        for byte in json.bytes() {
            if in_text {
                in_text = is_escaped || byte != b'"';
                is_escaped = !is_escaped && byte == b'\\';
                size.bytes += usize::from(in_text);
                continue;
            }
            size.nodes += match byte {
                b'{' => MAPPING_NODES,
                b'}' | b']' => 0,
                _ => usize::from(matches!(last, b'{' | b'[' | b',' | b':')),
            };
            (in_text, last) = (byte == b'"', byte);
        }
        size
    }

    /// About how many bytes of memory the tree takes.
    pub fn memory(self) -> usize {
        self.nodes * NODE_BYTES + self.bytes
    }

    fn add(&mut self, tree: &Json) {
        self.nodes += if tree.is_object() { MAPPING_NODES } else { 1 };
        self.bytes += tree.as_str().map_or(0, str::len);
        for item in tree.as_array().into_iter().flatten() {
            self.add(item);
        }
        for (key, item) in tree.as_object().into_iter().flatten() {
            self.nodes += 1;
            self.bytes += key.len();
            self.add(item);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_measures_as_its_tree_does() {
        let tree = json!({"a": [12, true, null, {}, [], [[{"b": "{[,:"}]]], "": -1.5});
        let size = Size {
            nodes: 42,
            bytes: 6,
        };
        assert_eq!(Size::of(&tree), size);
        assert_eq!(Size::of_text(&tree.to_string()), size);

        let escaped = json!(["\"{", "\\", {}]).to_string();
        assert_eq!(Size::of_text(&escaped).nodes, 13);
    }
}
