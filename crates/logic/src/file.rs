//! The writable form of a logic file, in upstream's list layout.
//!
//! It holds keys as typed values. [`LogicFile::to_logic`] runs the reader on them, without text.

use std::fmt;
use std::path::Path;

use tensile_core::{Abi, ProblemType};

use crate::error::{Error, Result};
use crate::notes::{self, TunerNotes};
use crate::sections::{self, SelectionSource};
use crate::yaml::{self, LogicMap, LogicValue, Node};
use crate::{
    Allowance, CardFilter, Logic, PerfMetric, Rival, TimingSource, TuningScope, Variant, logic_map,
    selection,
};

/// The upstream release whose file format we write.
pub const UPSTREAM_VERSION: &str = "4.33.0";

/// The position of the solutions in the file's list. Each item before them is written on one line.
const SOLUTIONS: usize = 5;
const TABLE: usize = 7;

/// A logic file that can be changed and written. It displays as YAML.
#[derive(Clone, Debug)]
pub struct LogicFile {
    /// The keys of the first item that a copied file had, apart from the tuner's.
    notes: LogicMap,
    /// What it says about its tuned rows.
    pub scope: TuningScope,
    /// The name, the architecture, the devices and the problem type.
    header: [LogicValue; 4],
    /// The keys of each solution.
    pub solutions: Vec<LogicMap>,
    pub(crate) index_order: Vec<u8>,
    /// The table.
    pub rows: Vec<LogicRow>,
    /// The items after the table.
    trailer: Vec<LogicValue>,
}

/// What a new logic file says about itself.
pub struct LogicHeader {
    /// The schedule name.
    pub name: String,
    /// The cards that it is for; `None` for fallback logic.
    pub hardware: Option<CardFilter>,
    /// Their marketing names, which selection ignores.
    pub devices: Vec<String>,
    /// The callers that it is for. Its ABI decides the dialect.
    pub variant: Variant,
    /// The kind of table, such as `GridBased`. Only TensileLite's dialect has it.
    pub library_type: &'static str,
}

/// A row of a logic file's table.
#[derive(Clone, Debug)]
pub struct LogicRow {
    /// The extents, and optionally the leading dimensions.
    pub sizes: Vec<u64>,
    /// The winner's position in the file.
    pub solution: usize,
    /// The winner's speed.
    pub speed: f64,
    /// `None` if another tuner wrote the row, whose speed may then be in any unit.
    pub timing: Option<TimingSource>,
    /// The libraries whose own choice was no slower.
    pub beaten_by: Vec<Rival>,
    /// It counts only for calls that allow no more than this, since the others had a faster choice.
    pub ceiling: Allowance,
}

impl LogicFile {
    /// Returns a file without solutions. `keys` are those that describe `problem`.
    pub fn new(header: LogicHeader, problem: &ProblemType, keys: LogicMap) -> Self {
        let name = LogicValue::Text(header.name);
        let devices = LogicValue::list(header.devices.into_iter().map(LogicValue::Text));
        LogicFile {
            notes: LogicMap::default(),
            scope: TuningScope::default(),
            header: [name, architecture(header.hardware), devices, keys.into()],
            solutions: Vec::new(),
            index_order: selection::index_order(problem),
            rows: Vec::new(),
            trailer: trailer(header.variant, header.library_type),
        }
    }

    /// Copies the document from which `logic` was read.
    pub(crate) fn copy(root: Node, logic: &Logic) -> yaml::Result<Self> {
        let sections = sections::read(root)?;
        let SelectionSource::Table(table) = sections.selection else {
            return Err(root.error("only logic with a table of sizes can take new rows"));
        };
        let (notes, header) = match root.is_map() {
            true => {
                let mut notes = LogicMap::default();
                if let Some(version) = sections.version {
                    notes.set("MinimumRequiredVersion", LogicValue::read(version)?);
                }
                let item = |key| root.get(key)?.map_or(Ok("null".into()), LogicValue::read);
                (
                    notes,
                    [
                        item("ScheduleName"),
                        Ok(architecture(logic.hardware)),
                        item("DeviceNames"),
                        item("ProblemType"),
                    ],
                )
            }
            false => {
                let [first, header @ ..] = root.first_items::<SOLUTIONS>("logic")?;
                (
                    notes::write::other_keys(first),
                    header.map(LogicValue::read),
                )
            }
        };
        let tuner = TunerNotes::read(root)?;
        let row = |row| {
            let [sizes, solution, speed] = selection::split_row(row)?;
            let (sizes, solution) = (sizes.integers()?, solution.integer()?);
            Ok(LogicRow {
                timing: tuner.timing(&sizes, solution),
                beaten_by: tuner.beaten_by(&sizes, solution),
                ceiling: tuner.ceiling(&sizes, solution),
                solution,
                speed: speed.float().unwrap_or(0.0),
                sizes,
            })
        };

        let trailer = match logic.variant.abi {
            Abi::Rocblas if root.is_map() => {
                return Err(root.error("Tensile's logic can take new rows only in the list form"));
            }
            Abi::Rocblas => root
                .items()?
                .skip(TABLE + 1)
                .map(LogicValue::read)
                .collect(),
            // The keys that identify the dialect may belong to solutions that a merge removes.
            _ => Ok(trailer(logic.variant, &format!("{:?}", table.distance()?))),
        };
        let [name, architecture, devices, problem] = header;
        // Solutions may move to another file, so each takes the default values along.
        let defaults = sections
            .default_solution
            .map(LogicMap::read)
            .transpose()?
            .unwrap_or_default();
        let solutions = sections.solutions.items()?.map(|node| {
            let mut whole = defaults.clone();
            whole.update(&LogicMap::read(node)?);
            Ok(whole)
        });
        Ok(LogicFile {
            notes,
            scope: tuner.scope,
            header: [name?, architecture?, devices?, problem?],
            solutions: solutions.collect::<yaml::Result<_>>()?,
            index_order: table.index_order(&logic.problem)?,
            rows: table.rows.items()?.map(row).collect::<yaml::Result<_>>()?,
            trailer: trailer?,
        })
    }

    /// Returns what [`Logic::read`] would, if this file were written to `path`.
    pub fn to_logic(&self, path: &Path) -> Result<Logic> {
        let document = LogicValue::List(self.items()).to_document();
        let logic = crate::read(path, document.root(), None);
        let mut logic = logic.map_err(|error| Error::in_file(path, error))?;
        for (solution, line) in logic.solutions.iter_mut().zip(SOLUTIONS as u32 + 1..) {
            solution.iter_mut().for_each(|x| x.line = line);
        }
        Ok(logic)
    }

    /// Removes the solutions that `keep` rejects, and renumbers the rest. No row may name those.
    pub fn retain_solutions(&mut self, keep: impl Fn(usize) -> bool) {
        let kept = Vec::from_iter((0..self.solutions.len()).filter(|&x| keep(x)));
        for row in &mut self.rows {
            row.solution = kept.partition_point(|&x| x < row.solution);
        }
        let take = |&position: &usize| std::mem::take(&mut self.solutions[position]);
        self.solutions = kept.iter().map(take).collect();
        for (solution, position) in self.solutions.iter_mut().zip(0u32..) {
            solution.set("SolutionIndex", position);
        }
    }

    fn items(&self) -> Vec<LogicValue> {
        let row = |row: &LogicRow| -> [LogicValue; 2] {
            let winner: [LogicValue; 2] =
                [(row.solution as u64).into(), row.speed.to_string().into()];
            [row.sizes[..].into(), winner.into()]
        };
        let mut items = vec![notes::write::first_item(&self.notes, self.scope, &self.rows).into()];
        items.extend_from_slice(&self.header);
        items.push(LogicValue::list(self.solutions.iter().cloned()));
        items.push(self.index_order[..].into());
        items.push(LogicValue::list(self.rows.iter().map(row)));
        items.extend_from_slice(&self.trailer);
        // Upstream requires a ninth item.
        items.resize(items.len().max(9), "null".into());
        items
    }
}

/// Each solution and each row gets a line.
impl fmt::Display for LogicFile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (position, item) in self.items().iter().enumerate() {
            match (position, item) {
                (SOLUTIONS | TABLE, LogicValue::List(lines)) if !lines.is_empty() => {
                    writeln!(f, "- - {}", lines[0])?;
                    lines[1..].iter().try_for_each(|x| writeln!(f, "  - {x}"))?;
                }
                _ => writeln!(f, "- {item}")?,
            }
        }
        Ok(())
    }
}

fn architecture(hardware: Option<CardFilter>) -> LogicValue {
    let Some(card) = hardware else {
        return "fallback".into();
    };
    if card == card.processor.into() {
        return card.processor.name().into();
    }
    let mut map = logic_map! {"Architecture": card.processor.name()};
    card.compute_units.inspect(|&x| map.set("CUCount", x));
    card.apu.inspect(|&apu| map.set("IsAPU", apu));
    map.into()
}

fn trailer(variant: Variant, library_type: &str) -> Vec<LogicValue> {
    let last: &[_] = match variant.abi {
        Abi::Native | Abi::Hipblaslt => &[library_type],
        _ if variant.rounded_f16 => &["Fp16AltImpl", "Euclidean", "Fp16AltImplRound"],
        _ if variant.alternative_f16 => &["Fp16AltImpl"],
        _ if variant.metric == PerfMetric::Device => return Vec::new(),
        _ => &[],
    };
    let items = [&["null", "null", variant.metric.name()], last].concat();
    items.into_iter().map(Into::into).collect()
}
