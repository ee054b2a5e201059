//! Reads values from the tree, and accepts the spellings that people use.

use std::fmt::Display;

use tensile_core::message::quote;

use super::tree::{CellKind, Document, TreeCell};
use super::{Result, YamlError};

/// A value of a document. Aliases are already resolved.
#[derive(Clone, Copy)]
pub struct Node<'d> {
    document: &'d Document<'d>,
    at: u32,
}

/// The children of a list or map.
#[derive(Clone)]
pub struct Children<'d> {
    document: &'d Document<'d>,
    at: u32,
    end: u32,
}

impl<'d> Iterator for Children<'d> {
    type Item = Node<'d>;

    #[inline(always)]
    fn next(&mut self) -> Option<Node<'d>> {
        if self.at >= self.end {
            return None;
        }
        let cell = self.document.cell(self.at);
        let (at, next) = match cell.kind {
            CellKind::Alias => (cell.from, self.at + 1),
            CellKind::List | CellKind::Map => (self.at, cell.to),
            _ => (self.at, self.at + 1),
        };
        self.at = next;
        let document = self.document;
        Some(Node { document, at })
    }
}

impl Document<'_> {
    /// Returns the outermost value.
    pub fn root(&self) -> Node<'_> {
        let document = self;
        Node { document, at: 0 }
    }

    #[inline(always)]
    fn cell(&self, at: u32) -> TreeCell {
        self.cells.as_slice()[at as usize]
    }
}

/// Documents are equal if they have the same values, with their scalars on the same lines.
impl PartialEq for Document<'_> {
    fn eq(&self, other: &Self) -> bool {
        let view = |node: Node<'_>| {
            let cell = node.cell();
            match node.scalar() {
                Some(text) => Ok((cell.line, text.to_owned())),
                None => Err((cell.kind, cell.from, cell.to)),
            }
        };
        let agree = |at| view(Node { at, ..self.root() }) == view(Node { at, ..other.root() });
        self.cells.len() == other.cells.len() && (0..self.cells.len() as u32).all(agree)
    }
}

impl<'d> Node<'d> {
    pub(super) fn at(document: &'d Document<'d>, at: u32) -> Self {
        Node { document, at }
    }

    #[inline(always)]
    fn cell(self) -> TreeCell {
        self.document.cell(self.at)
    }

    /// Returns the line at which it starts, counted from 1.
    pub fn line(self) -> u32 {
        self.cell().line
    }

    /// Returns an error at its line.
    pub fn error(self, message: impl Display) -> YamlError {
        let (line, message) = (self.line(), message.to_string());
        YamlError { line, message }
    }

    /// Returns the error that `what` was expected instead of this node.
    pub fn expected(self, what: &str) -> YamlError {
        let found = match self.scalar() {
            Some("") => "nothing".into(),
            Some(text) => quote(text),
            None if self.is_scalar() => quote(&self.whole_number().unwrap_or(0).to_string()),
            None if self.is_map() => "a map".into(),
            None => format!("a list of {}", self.children().count()),
        };
        self.error(format!("expected {what}, found {found}"))
    }

    /// Returns its text, unless it is a list, a map or a typed integer.
    #[inline(always)]
    pub fn scalar(self) -> Option<&'d str> {
        let cell = self.cell();
        match cell.kind {
            CellKind::Text => Some(&self.document.source[cell.from as usize..cell.to as usize]),
            CellKind::RewrittenText => {
                Some(&self.document.rewritten[cell.from as usize..cell.to as usize])
            }
            CellKind::Flag => Some(if cell.from == 0 { "false" } else { "true" }),
            _ => None,
        }
    }

    /// Whether it is neither a list nor a map.
    #[inline(always)]
    pub fn is_scalar(self) -> bool {
        !matches!(self.cell().kind, CellKind::List | CellKind::Map)
    }

    pub(super) fn whole_number(self) -> Option<i64> {
        let Some(text) = self.scalar() else {
            let TreeCell { from, to, .. } = self.cell();
            return (self.is_scalar()).then_some(i64::from(to as i32) << 32 | i64::from(from));
        };
        if let Ok(number) = text.parse() {
            return Some(number);
        }
        let whole_float = || text.strip_suffix(".0")?.parse().ok();
        truth(text).map(i64::from).or_else(whole_float)
    }

    /// Whether it is a map.
    pub fn is_map(self) -> bool {
        matches!(self.cell().kind, CellKind::Map)
    }

    /// Whether it is empty, or one of YAML's words for null.
    pub fn is_null(self) -> bool {
        matches!(self.scalar(), Some("" | "~" | "null" | "Null" | "NULL"))
    }

    /// Whether it says "off": null, false, 0, or an empty list or map.
    pub fn is_off(self) -> bool {
        match self.is_scalar() {
            true => {
                self.whole_number() == Some(0) || self.is_null() || self.scalar() == Some("None")
            }
            false => self.children().next().is_none(),
        }
    }

    /// Whether another node has the same value, however its numbers and flags are spelt.
    pub fn is_same_as(self, other: Node) -> bool {
        if self.is_scalar() || other.is_scalar() {
            return match (self.whole_number(), other.whole_number()) {
                (None, None) => self.scalar() == other.scalar(),
                (own, others) => own == others,
            };
        }
        let mut others = other.children();
        let is_matched = |child: Node| others.next().is_some_and(|x| child.is_same_as(x));
        self.is_map() == other.is_map()
            && self.children().all(is_matched)
            && others.next().is_none()
    }

    /// Returns a list's items, or a map's keys and values alternately.
    pub(super) fn children(self) -> Children<'d> {
        Children {
            document: self.document,
            at: self.at + 1,
            end: if self.is_scalar() { 0 } else { self.cell().to },
        }
    }

    /// Returns its text. A list or a map is an error.
    pub fn text(self) -> Result<&'d str> {
        self.scalar().ok_or_else(|| self.expected("a word"))
    }

    /// Returns the items of a list. Null counts as an empty list.
    pub fn items(self) -> Result<Children<'d>> {
        if matches!(self.cell().kind, CellKind::List) || self.is_null() {
            Ok(self.children())
        } else {
            Err(self.expected("a list"))
        }
    }

    /// Returns the first `N` items of a list. A shorter list is an error.
    pub fn first_items<const N: usize>(self, what: &str) -> Result<[Node<'d>; N]> {
        Ok(self.split_items(what)?.0)
    }

    /// Returns the items of a list of exactly `N`.
    pub fn exact_items<const N: usize>(self, what: &str) -> Result<[Node<'d>; N]> {
        let (all, mut rest) = self.split_items(what)?;
        rest.next().map_or(Ok(all), |_| Err(self.expected(what)))
    }

    fn split_items<const N: usize>(self, what: &str) -> Result<([Node<'d>; N], Children<'d>)> {
        let mut items = self.items().map_err(|_| self.expected(what))?;
        let mut first = [self; N];
        for item in &mut first {
            *item = items.next().ok_or_else(|| self.expected(what))?;
        }
        Ok((first, items))
    }

    /// Visits a map's keys and values. Those merged in by `<<` come first, so the last one wins.
    /// The parsers have refused a map whose own keys repeat with other values.
    pub fn each_entry(
        self,
        visit: &mut dyn FnMut(&'d str, Node<'d>, Node<'d>) -> Result<()>,
    ) -> Result<()> {
        if !self.is_map() && !self.is_null() {
            return Err(self.expected("a map"));
        }
        // The fast parser does not accept `<<`, so its documents need no search for one.
        let mut children = self.children();
        let may_merge =
            matches!(children.clone().next(), Some(key) if key.cell().kind != CellKind::Text);
        while may_merge && let (Some(key), Some(value)) = (children.next(), children.next()) {
            match key.scalar() {
                Some("<<") if value.is_map() => value.each_entry(visit)?,
                Some("<<") => {
                    let mut maps = Vec::from_iter(value.items()?).into_iter().rev();
                    maps.try_for_each(|map| map.each_entry(visit))?;
                }
                _ => {}
            }
        }
        let mut children = self.children();
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            match key.scalar() {
                Some(name) if may_merge && name == "<<" => {}
                Some(name) => visit(name, key, value)?,
                None => return Err(key.expected("a word as key")),
            }
        }
        Ok(())
    }

    /// Returns the value of a key of a map.
    pub fn get(self, wanted: &str) -> Result<Option<Node<'d>>> {
        let mut found = None;
        self.each_entry(&mut |name, _, value| {
            if name == wanted {
                found = Some(value);
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// Like [`Node::get`], but a missing key is an error.
    pub fn require(self, key: &str) -> Result<Node<'d>> {
        let missing = || self.error(format!("`{key}` is missing; add it"));
        self.get(key)?.ok_or_else(missing)
    }

    /// Reads any number except NaN.
    pub fn float(self) -> Result<f64> {
        match self.scalar().map(|text| (text, text.parse::<f64>())) {
            Some((_, Ok(number))) if !number.is_nan() => Ok(number),
            Some((".inf", _)) => Ok(f64::INFINITY),
            None if self.is_scalar() => self.integer::<i64>().map(|number| number as f64),
            _ => Err(self.expected("a number")),
        }
    }

    /// Reads a whole number. It accepts `4.0`, and `true` and `false` as 1 and 0.
    pub fn integer<T: TryFrom<i64>>(self) -> Result<T> {
        let Some(number) = self.whole_number() else {
            return Err(self.expected("a whole number"));
        };
        T::try_from(number).map_err(|_| self.error(format!("{number} is out of range")))
    }

    /// Reads a list of whole numbers.
    pub fn integers<T: TryFrom<i64>>(self) -> Result<Vec<T>> {
        self.items()?.map(Node::integer).collect()
    }

    /// Reads a flag. It accepts 0, 1 and YAML's other words for true and false.
    pub fn flag(self) -> Result<bool> {
        match self.whole_number() {
            Some(0) => Ok(false),
            Some(1) => Ok(true),
            _ => Err(self.expected("true or false")),
        }
    }

    /// Looks this word up among `choices`, in any letter case.
    pub fn choice<T: Clone>(self, choices: &[(&str, T)]) -> Result<T> {
        let text = self.scalar().unwrap_or_default();
        let found = choices.iter().find(|x| x.0.eq_ignore_ascii_case(text));
        found.map(|(_, value)| value.clone()).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            self.expected(&format!("one of {}", names.join(", ")))
        })
    }
}

pub(super) fn truth(text: &str) -> Option<bool> {
    match text {
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        _ => None,
    }
}
