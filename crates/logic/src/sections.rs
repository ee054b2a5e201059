//! Finds the sections of a logic file, which is a list read by position, or a map.

use tensile_core::Processor;
use tensile_core::message::quote;

use super::selection::{DISTANCES, TableSource};
use super::{CardFilter, Dialect, LogicTarget, PerfMetric, Variant};
use crate::target::quoted_map;
use crate::yaml::{Document, Node, Result, spelling};

pub(super) struct LogicSections<'d> {
    pub hardware: Option<CardFilter>,
    pub variant: Variant,
    /// `MinimumRequiredVersion`.
    pub version: Option<Node<'d>>,
    pub problem: Node<'d>,
    /// The values of the keys that a solution lacks.
    pub default_solution: Option<Node<'d>>,
    pub solutions: Node<'d>,
    pub selection: SelectionSource<'d>,
}

pub(super) enum SelectionSource<'d> {
    Table(TableSource<'d>),
    Forests(Node<'d>),
    /// TensileLite's `FreeSize`: solutions without sizes.
    FirstThatFits,
    /// TensileLite's `Range`: rows with a least and a largest value of each size.
    Ranges(Node<'d>),
    /// TensileLite's `Prediction`: a model chooses among the solutions.
    Predicted,
}

/// The keys that are read from a file in the form of a map.
const MAP_KEYS: [&str; 14] = [
    "ArchitectureName",
    "CUCount",
    "DefaultSolution",
    "ExactLogic",
    "IndexOrder",
    "MinimumRequiredVersion",
    "IsAPU",
    "Fp16AltImpl",
    "Fp16AltImplRound",
    "Library",
    "LibraryType",
    "PerfMetric",
    "ProblemType",
    "Solutions",
];

pub(super) fn read(root: Node) -> Result<LogicSections> {
    if root.is_map() {
        spelling::no_typos(root, &MAP_KEYS)?;
        if root.get("ArchitectureName")?.is_some() {
            return read_map(root);
        }
    }
    let [first, _, architecture, _, problem, solutions, order, rows] = root.first_items(
        "logic: a list of version, name, architecture, devices, problem type, solutions, \
         index order and table (move other YAML out of the logic folder)",
    )?;
    refuse_blank(solutions, "the solutions")?;
    refuse_blank(rows, "the table")?;
    (root.items()?.enumerate().skip(8)).try_for_each(check_trailing_item)?;
    let optional = |position| root.items().ok()?.nth(position).filter(|x| !x.is_off());
    let hardware = match architecture.is_map() {
        true => architecture_map(architecture)?,
        false => match quoted_map(architecture) {
            Some(text) => {
                quoted_hardware(text).map_err(|error| architecture.error(error.message))?
            }
            None => processor(architecture)?.map(CardFilter::from),
        },
    };
    // Position 11 is where the dialects differ.
    let position_11 = optional(11).map(|node| node.choice(&meanings_of_position_11()));
    let position_11 = position_11.transpose()?;
    let table = |distance| {
        SelectionSource::Table(TableSource {
            order: optional(6).map(|_| order),
            rows,
            distance,
        })
    };
    let (dialect, selection) = match position_11 {
        Some(Position11::FreeSize) => (Dialect::Lite, SelectionSource::FirstThatFits),
        Some(Position11::Range) => (Dialect::Lite, SelectionSource::Ranges(rows)),
        Some(Position11::Prediction) => (Dialect::Lite, SelectionSource::Predicted),
        Some(Position11::Distance) => (Dialect::Lite, table(optional(11))),
        Some(Position11::AlternativeF16) => (Dialect::Tensile, table(optional(12))),
        None => (dialect(problem, solutions)?, table(optional(12))),
    };
    let default_solution = optional(12).filter(|node| node.is_map());
    if let (Some(node), Dialect::Tensile) = (default_solution, dialect) {
        return Err(node.error(
            "default values of solutions need a library type, such as `GridBased`, before them",
        ));
    }
    let rounded = optional(13).map(|node| node.choice(&[("Fp16AltImplRound", ())]));
    Ok(LogicSections {
        hardware,
        variant: Variant {
            abi: dialect.abi(),
            metric: metric(optional(10))?,
            alternative_f16: position_11 == Some(Position11::AlternativeF16),
            rounded_f16: rounded.transpose()?.is_some(),
        },
        version: first.get("MinimumRequiredVersion").ok().flatten(),
        problem,
        default_solution,
        solutions,
        selection,
    })
}

/// Refuses a section without any text, as in a file that was cut short.
fn refuse_blank(section: Node, what: &str) -> Result<()> {
    match section.scalar() {
        Some("" | "~") => Err(section.error(format!(
            "nothing stands in the place of {what}; restore the file, or write `[]` for none"
        ))),
        _ => Ok(()),
    }
}

/// Refuses an item after the table that does not belong at its position, since none would be read.
fn check_trailing_item((position, item): (usize, Node)) -> Result<()> {
    let first = || item.first_items::<1>("").ok().map(|[first]| first);
    let belongs = match position {
        _ if item.is_off() => true,
        // Older files have a tree of size ranges here, whose entries are a size and a subtree.
        8 => first().is_some_and(|entry| {
            let parts = entry.exact_items("");
            parts.is_ok_and(|[size, subtree]| size.is_scalar() && !subtree.is_scalar())
        }),
        // Upstream may list the solutions of its tile-aware selection here.
        9 => item.get("TileSelectionIndices").is_ok_and(|x| x.is_some()),
        12 if item.is_map() => true,
        _ => position <= 13 && item.is_scalar(),
    };
    if belongs {
        return Ok(());
    }
    Err(item.error(match first() {
        Some(_) => "this row is outside the table; indent it like the rows above".into(),
        None => format!(
            "this does not belong at position {position} of logic; a file has one problem type, \
             and after its table come `null`, `null` and the metric"
        ),
    }))
}

#[derive(Clone, Copy, PartialEq)]
enum Position11 {
    Distance,
    FreeSize,
    Range,
    Prediction,
    AlternativeF16,
}

fn meanings_of_position_11() -> Vec<(&'static str, Position11)> {
    let mut meanings = Vec::from(DISTANCES.map(|(name, _)| (name, Position11::Distance)));
    meanings.push(("FreeSize", Position11::FreeSize));
    meanings.push(("Range", Position11::Range));
    meanings.push(("Prediction", Position11::Prediction));
    meanings.push(("Fp16AltImpl", Position11::AlternativeF16));
    meanings
}

/// Detects the dialect from the keys, for a file whose sections do not identify it.
fn dialect(problem: Node, solutions: Node) -> Result<Dialect> {
    let maps = [problem].into_iter().chain(solutions.items()?);
    Ok(Dialect::detect(maps).unwrap_or_default())
}

fn read_map(root: Node) -> Result<LogicSections> {
    let flag = |key| optional(root, key)?.map_or(Ok(false), Node::flag);
    let (problem, solutions) = (root.require("ProblemType")?, root.require("Solutions")?);
    refuse_blank(solutions, "the solutions")?;
    let kinds = [
        "Matching",
        "DecisionTree",
        "FreeSize",
        "Prediction",
        "Range",
        "Equality",
        "GridBased",
    ];
    let kind = root.require("LibraryType")?;
    let (rows, order, distance) = match optional(root, "Library")?.filter(|x| x.is_map()) {
        Some(library) => {
            spelling::no_typos(library, &["indexOrder", "table", "distance"])?;
            (
                library.require("table"),
                optional(library, "indexOrder")?,
                optional(library, "distance")?,
            )
        }
        None => (
            root.require("ExactLogic"),
            optional(root, "IndexOrder")?,
            None,
        ),
    };
    let rows = rows.and_then(|rows| refuse_blank(rows, "the table").map(|()| rows));
    let is_range = distance.is_some_and(|x| x.choice(&[("Range", ())]).is_ok());
    let table = |distance| {
        Ok(SelectionSource::Table(TableSource {
            order,
            rows: rows.clone()?,
            distance,
        }))
    };
    let default_solution = optional(root, "DefaultSolution")?;
    let detected = || match default_solution {
        Some(_) => Ok(Dialect::Lite),
        None => dialect(problem, solutions),
    };
    let (dialect, selection) = match kind.choice(&kinds.map(|name| (name, name)))? {
        "Matching" if !is_range => (detected()?, table(distance)?),
        "DecisionTree" => (
            detected()?,
            SelectionSource::Forests(root.require("Library")?),
        ),
        "FreeSize" => (Dialect::Lite, SelectionSource::FirstThatFits),
        "Prediction" => (Dialect::Lite, SelectionSource::Predicted),
        "Matching" | "Range" => (Dialect::Lite, SelectionSource::Ranges(rows?)),
        _ => (Dialect::Lite, table(Some(kind))?),
    };
    Ok(LogicSections {
        hardware: hardware(root, "ArchitectureName")?,
        variant: Variant {
            abi: dialect.abi(),
            metric: metric(optional(root, "PerfMetric")?)?,
            alternative_f16: flag("Fp16AltImpl")?,
            rounded_f16: flag("Fp16AltImplRound")?,
        },
        version: optional(root, "MinimumRequiredVersion")?,
        problem,
        default_solution,
        solutions,
        selection,
    })
}

fn optional<'d>(map: Node<'d>, key: &str) -> Result<Option<Node<'d>>> {
    Ok(map.get(key)?.filter(|node| !node.is_null()))
}

fn metric(node: Option<Node>) -> Result<PerfMetric> {
    let metrics = PerfMetric::ALL.map(|metric| (metric.name(), metric));
    node.map_or(Ok(PerfMetric::Device), |node| node.choice(&metrics))
}

fn architecture_map(map: Node) -> Result<Option<CardFilter>> {
    spelling::no_typos(map, &["Architecture", "CUCount", "IsAPU"])?;
    hardware(map, "Architecture")
}

fn quoted_hardware(text: &str) -> Result<Option<CardFilter>> {
    architecture_map(Document::parse(text)?.root())
}

fn hardware(map: Node, name_key: &str) -> Result<Option<CardFilter>> {
    let Some(processor) = processor(map.require(name_key)?)? else {
        return Ok(None);
    };
    Ok(Some(CardFilter {
        processor,
        compute_units: optional(map, "CUCount")?.map(Node::integer).transpose()?,
        apu: optional(map, "IsAPU")?.map(Node::flag).transpose()?,
    }))
}

fn processor(node: Node) -> Result<Option<Processor>> {
    match LogicTarget::named(node.text()?) {
        Some(LogicTarget::Fallback) => Ok(None),
        Some(LogicTarget::Processor(processor)) => Ok(Some(processor)),
        _ => Err(node.error(format!(
            "unknown architecture {}; name a target such as gfx90a, or `fallback`",
            quote(node.text()?)
        ))),
    }
}
