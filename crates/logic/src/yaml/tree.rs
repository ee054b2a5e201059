//! Stores a document's tree as one flat list, in the order of the text.

use super::{Node, YamlError, repeats};

/// Logic nests 7 deep.
const MAX_DEPTH: usize = 64;
/// An alias counts as all the values that it expands to. rocBLAS's largest file has under 2
/// million.
pub(super) const MAX_VALUES: u64 = 32_000_000;
/// Tensile writes a few anchors for each solution. Each costs a parser over 100 bytes.
pub(super) const MAX_ANCHORS: usize = 1_000_000;
/// A scalar counts once more for every this many bytes, or aliases could expand to terabytes.
const VALUE_BYTES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CellKind {
    /// `from..to` is its range in the source.
    Text,
    /// `from..to` is its range in [`Document::rewritten`].
    RewrittenText,
    /// A typed flag: `from` is 0 or 1.
    Flag,
    /// A typed integer: `from` and `to` are its low and high half.
    Integer,
    /// `to` is the cell after its last descendant.
    List,
    /// Like a list, of keys and values alternately.
    Map,
    /// `from` is the cell that it refers to.
    Alias,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct TreeCell {
    pub kind: CellKind,
    pub line: u32,
    pub from: u32,
    pub to: u32,
}

/// A YAML document. Its text is shorter than 4 GiB.
#[derive(Debug)]
pub struct Document<'t> {
    pub(super) source: &'t str,
    /// Scalars that differ from their source, through escapes or folded lines.
    pub(super) rewritten: String,
    pub(super) cells: Vec<TreeCell>,
}

/// A finished value, to which an alias can refer.
#[derive(Clone, Copy, Default)]
pub(super) struct Anchor {
    cell: u32,
    values: u64,
    depth: usize,
}

struct OpenNode {
    cell: usize,
    values_before: u64,
    depth: usize,
}

pub(super) fn too_deep() -> String {
    format!("lists and maps nest over {MAX_DEPTH} deep; flatten them")
}

fn too_many_values() -> String {
    format!("with its aliases expanded the file holds over {MAX_VALUES} values; split it")
}

/// Refuses a text that plainly has too many values, before a parser spends time and memory on it.
pub(super) fn refuse_oversized(text: &str) -> Result<(), YamlError> {
    // A shorter text cannot have so many marks.
    if text.len() as u64 <= MAX_VALUES {
        return Ok(());
    }
    match line_beyond(text, MAX_VALUES) {
        Some(line) => {
            let message = too_many_values();
            Err(YamlError { line, message })
        }
        None => Ok(()),
    }
}

/// Returns the line by which the marks outside comments have announced over `most` values.
pub(super) fn line_beyond(text: &str, most: u64) -> Option<u32> {
    let (mut values, mut line, mut is_comment, mut before) = (0, 1, false, b'\n');
    for &byte in text.as_bytes() {
        values += match (before, byte) {
            _ if is_comment => 0,
            (_, b',' | b':' | b']' | b'}') | (b'-' | b'?', b' ' | b'\n' | b'\r') => 1,
            _ => 0,
        };
        if values > most {
            return Some(line);
        }
        line += u32::from(byte == b'\n');
        is_comment = byte != b'\n' && (is_comment || byte == b'#');
        before = byte;
    }
    None
}

/// Builds a document, within the limits on depth and size. Its errors are messages.
pub(super) struct DocumentBuilder<'t> {
    document: Document<'t>,
    open: Vec<OpenNode>,
    /// The number of values so far, with aliases expanded.
    pub values: u64,
    /// The value that was finished last.
    pub last: Anchor,
}

impl<'t> DocumentBuilder<'t> {
    pub fn new(source: &'t str) -> Self {
        // Doubling a power of two ends at the limit on values, and not at nearly twice that.
        let cells = (source.len() / 16).next_power_of_two();
        let document = Document {
            source,
            rewritten: String::new(),
            cells: Vec::with_capacity(cells),
        };
        DocumentBuilder {
            document,
            open: Vec::new(),
            values: 0,
            last: Anchor::default(),
        }
    }

    #[inline(always)]
    fn push(&mut self, kind: CellKind, line: u32, from: usize, to: usize) {
        let values = 1 + (to.saturating_sub(from) / VALUE_BYTES) as u64;
        self.last = Anchor {
            cell: self.document.cells.len() as u32,
            values,
            depth: 0,
        };
        self.values += values;
        self.document.cells.push(TreeCell {
            kind,
            line,
            from: from as u32,
            to: to as u32,
        });
    }

    /// Adds the scalar at `from..to` in the source.
    #[inline(always)]
    pub fn text(&mut self, line: u32, from: usize, to: usize) {
        self.push(CellKind::Text, line, from, to);
    }

    pub fn rewritten_text(&mut self, line: u32, text: &str) {
        let from = self.document.rewritten.len();
        self.document.rewritten += text;
        self.push(CellKind::RewrittenText, line, from, from + text.len());
    }

    pub fn typed(&mut self, kind: CellKind, number: i64) {
        let (line, from, to) = (0, number as u32, (number >> 32) as u32);
        self.document.cells.push(TreeCell {
            kind,
            line,
            from,
            to,
        });
    }

    /// Adds a typed list or map. It is in memory already, so the limits do not apply.
    pub fn nest(&mut self, kind: CellKind, fill: impl FnOnce(&mut Self)) {
        let _ = self.open(kind, 0);
        fill(self);
        self.close();
    }

    pub fn alias(&mut self, line: u32, anchor: Anchor) -> Result<(), String> {
        self.push(CellKind::Alias, line, anchor.cell as usize, 0);
        self.values += anchor.values;
        self.holds(anchor.depth);
        self.check(anchor.depth)
    }

    pub fn open(&mut self, kind: CellKind, line: u32) -> Result<(), String> {
        self.open.push(OpenNode {
            cell: self.document.cells.len(),
            values_before: self.values,
            depth: 1,
        });
        self.push(kind, line, 0, 0);
        self.check(0)
    }

    pub fn close(&mut self) {
        let Some(open) = self.open.pop() else { return };
        self.document.cells[open.cell].to = self.document.cells.len() as u32;
        self.last = Anchor {
            cell: open.cell as u32,
            values: self.values - open.values_before,
            depth: open.depth,
        };
        self.holds(open.depth);
    }

    /// Refuses the value that was finished last, if it is a map that repeats a key.
    pub fn check_repeats(&self) -> Result<(), YamlError> {
        let node = Node::at(&self.document, self.last.cell);
        match node.is_map() {
            true => repeats::check(node),
            false => Ok(()),
        }
    }

    /// Notes that the innermost open value holds one that nests `depth` deep.
    fn holds(&mut self, depth: usize) {
        if let Some(parent) = self.open.last_mut() {
            parent.depth = parent.depth.max(depth + 1);
        }
    }

    pub fn check(&self, further_depth: usize) -> Result<(), String> {
        if self.open.len() + further_depth > MAX_DEPTH {
            Err(too_deep())
        } else if self.values > MAX_VALUES {
            Err(too_many_values())
        } else {
            Ok(())
        }
    }

    /// An empty text gives a document of one empty scalar.
    pub fn finish(mut self) -> Document<'t> {
        if self.document.cells.is_empty() {
            self.text(1, 0, 0);
        }
        self.document
    }
}
