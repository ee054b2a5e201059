//! Classifies the entries of a map by the table of keys, and gives typed access to their values.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::marker::PhantomData;

use tensile_core::message::quote;

use super::keys::{KeyClass, KeySet, NEUTRAL_WORDS};
use super::{Dialect, ReadContext};
use crate::yaml::{Node, Result, YamlError, spelling};

/// A range for counts, far beyond any card's limits.
pub(super) const COUNT: [i64; 2] = [1, 1 << 16];
pub(super) const COUNT_OR_ZERO: [i64; 2] = [0, 1 << 16];

/// The most unknown keys for each kind of map in a file. Each is compared with the known ones.
const MAX_UNKNOWN: usize = 1000;

/// A key that is not in the table.
pub(super) struct UnknownKey {
    /// The line at which it first appears.
    pub line: u32,
    /// The slots of the keys that it may be a misspelling of.
    resembles: Vec<usize>,
}

#[derive(Clone, Copy)]
enum KeyAction {
    Read(usize),
    Skip,
    OnlyOff,
    Unknown,
}

/// Classifies the keys of all maps of one kind in one file.
pub(super) struct KeyClassifier<'d, K> {
    context: ReadContext,
    table: HashMap<&'static str, KeyAction>,
    /// The previous map's keys. The next map nearly always has the same ones in the same order.
    previous: Vec<(&'d str, KeyAction)>,
    /// The values that a map starts with.
    defaults: Vec<Option<Node<'d>>>,
    /// Keys that are not in the table.
    pub unknown: BTreeMap<&'d str, UnknownKey>,
    keys: PhantomData<K>,
}

impl<'d, K: KeySet> KeyClassifier<'d, K> {
    pub fn new(context: ReadContext) -> Self {
        let mut slots = 0..;
        let action = |(key, class)| match class {
            KeyClass::Honoured | KeyClass::Hint => {
                (key, KeyAction::Read(slots.next().unwrap_or(0)))
            }
            KeyClass::Overruled | KeyClass::Ignored => (key, KeyAction::Skip),
            KeyClass::OnlyOff => (key, KeyAction::OnlyOff),
        };
        let table = K::all(context.dialect).map(action).collect();
        KeyClassifier {
            context,
            table,
            previous: Vec::new(),
            defaults: vec![None; K::READ.len()],
            unknown: BTreeMap::new(),
            keys: PhantomData,
        }
    }

    /// Takes the values of this map for the keys that later maps lack.
    pub fn set_defaults(&mut self, map: Node<'d>) -> Result<()> {
        self.defaults = self.classify(map)?.values;
        Ok(())
    }

    pub fn classify(&mut self, map: Node<'d>) -> Result<MapValues<'d, K>> {
        let mut values = self.defaults.clone();
        let (mut position, mut unknown) = (0, Vec::new());
        map.each_entry(&mut |name, key, value| {
            match self.action(position, name) {
                KeyAction::Skip => {}
                KeyAction::Read(slot) => values[slot] = Some(value),
                KeyAction::OnlyOff if is_neutral(name, value) => {}
                KeyAction::OnlyOff => return Err(key.error(self.refusal(name))),
                KeyAction::Unknown if unknown.len() <= MAX_UNKNOWN => {
                    unknown.push((name, key, value));
                }
                KeyAction::Unknown => return Err(too_many_unknown(key)),
            }
            position += 1;
            Ok(())
        })?;
        for (name, key, value) in unknown {
            self.check_spelling(name, key, &values)?;
            if K::refuses_unknown(name) && !value.is_off() {
                return Err(key.error(self.refusal(name)));
            }
        }
        Ok(MapValues {
            context: self.context,
            map,
            values,
            keys: PhantomData,
        })
    }

    /// Records an unknown key. It is refused if it differs from a key that is read only in letter
    /// case, or is near to one that would otherwise take its default.
    fn check_spelling(&mut self, name: &'d str, key: Node, values: &[Option<Node>]) -> Result<()> {
        if self.unknown.len() == MAX_UNKNOWN && !self.unknown.contains_key(name) {
            return Err(too_many_unknown(key));
        }
        let known = self.unknown.entry(name).or_insert_with(|| {
            let is_of_lite = K::all(Dialect::Lite).any(|(known, _)| known == name);
            let is_near = |&slot: &usize| !is_of_lite && spelling::resembles(name, K::READ[slot]);
            UnknownKey {
                line: key.line(),
                resembles: (0..K::READ.len()).filter(is_near).collect(),
            }
        });
        let is_meant =
            |&&slot: &&usize| values[slot].is_none() || K::READ[slot].eq_ignore_ascii_case(name);
        let meant = Vec::from_iter(known.resembles.iter().filter(is_meant).map(|&x| K::READ[x]));
        match meant.is_empty() {
            true => Ok(()),
            false => Err(spelling::unknown(key, meant)),
        }
    }

    fn refusal(&self, name: &str) -> String {
        let is_for_lite = |(key, class): (_, KeyClass)| key == name && class.is_read();
        let remedy = match K::all(Dialect::Lite).any(is_for_lite) {
            true => {
                "turn it off, or write the file in TensileLite's dialect, with a library type \
                     such as `GridBased` at position 11"
            }
            false => "turn it off or remove it",
        };
        let name = quote(name);
        format!("{name} is not supported, and the kernel would be wrong without it; {remedy}")
    }

    fn action(&mut self, position: usize, name: &'d str) -> KeyAction {
        let previous = self.previous.as_slice();
        if position < previous.len() && previous[position].0 == name {
            return previous[position].1;
        }
        let action = match self.table.get(name) {
            Some(&action) => action,
            None if self.context.dialect == Dialect::Lite && K::is_derived(name) => KeyAction::Skip,
            None => KeyAction::Unknown,
        };
        match self.previous.get_mut(position) {
            Some(entry) => *entry = (name, action),
            None => self.previous.push((name, action)),
        }
        action
    }
}

/// Whether a key has the value that asks for nothing.
fn is_neutral(name: &str, value: Node) -> bool {
    let is_word = |&(key, word): &(&str, &str)| key == name && value.choice(&[(word, ())]).is_ok();
    value.is_off() || NEUTRAL_WORDS.iter().any(is_word)
}

fn too_many_unknown(key: Node) -> YamlError {
    key.error(format!(
        "there are over {MAX_UNKNOWN} unknown keys; remove them"
    ))
}

/// The values of one map. Errors name the key.
pub(super) struct MapValues<'d, K> {
    pub context: ReadContext,
    pub map: Node<'d>,
    values: Vec<Option<Node<'d>>>,
    keys: PhantomData<K>,
}

impl<'d, K: KeySet> MapValues<'d, K> {
    pub fn is_lite(&self) -> bool {
        self.context.dialect == Dialect::Lite
    }

    pub fn node(&self, key: K) -> Option<Node<'d>> {
        self.values[key.slot()]
    }

    /// Whether a key is present and not off.
    pub fn is_on(&self, key: K) -> bool {
        self.node(key).is_some_and(|node| !node.is_off())
    }

    /// Returns an error at the key's line, or at the map's line if the key is missing.
    pub fn error(&self, key: K, message: impl Display) -> YamlError {
        let node = self.node(key).unwrap_or(self.map);
        node.error(format!("`{}` {message}", K::READ[key.slot()]))
    }

    pub fn read<T>(&self, key: K, read: impl FnOnce(Node<'d>) -> Result<T>) -> Result<Option<T>> {
        let value = self.node(key).map(read).transpose();
        value.map_err(|error| YamlError {
            message: format!("`{}`: {}", K::READ[key.slot()], error.message),
            ..error
        })
    }

    pub fn require<T>(&self, key: K, read: impl FnOnce(Node<'d>) -> Result<T>) -> Result<T> {
        let value = self.read(key, read)?;
        value.ok_or_else(|| self.error(key, "is missing; add it"))
    }

    pub fn flag(&self, key: K, default: bool) -> Result<bool> {
        Ok(self.read(key, Node::flag)?.unwrap_or(default))
    }

    /// Reads a number within an inclusive range.
    pub fn number<T: TryFrom<i64>>(&self, key: K, range: [i64; 2], default: T) -> Result<T> {
        let number = self.read(key, |node| within(node, range[0], range[1]))?;
        Ok(number.unwrap_or(default))
    }

    /// Reads a number within `least..=most`. A missing key or -1 (automatic) gives `None`.
    pub fn auto_or_number(&self, key: K, [least, most]: [i64; 2]) -> Result<Option<u32>> {
        let read = |node: Node| match node.integer::<i64>()? {
            -1 => Ok(None),
            _ => within(node, least, most).map(Some),
        };
        Ok(self.read(key, read)?.flatten())
    }
}

pub(super) fn within<T: TryFrom<i64>>(node: Node, least: i64, most: i64) -> Result<T> {
    let number = node.integer::<i64>()?;
    let fits = (least..=most).contains(&number);
    let number = T::try_from(number).ok().filter(|_| fits);
    number.ok_or_else(|| node.expected(&format!("a number from {least} to {most}")))
}
