//! Detects TensileLite's dialect in a config, and reads the epilogues to tune with.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use tensile_core::{ActivationKind, Axis, DataType, EpilogueType};
use tensile_logic::yaml::{Children, Node, Result};
use tensile_logic::{Dialect, ReadContext, maps};
use tensile_rt::Epilogue;

use super::{ProblemSpec, domains, spelling};
use tensile_verify::epilogues::{fullest, with_activation};

/// TensileLite's keys beside `ProblemSizes`. `ICacheFlush` has no effect.
pub(super) const FINAL_KEYS: [&str; 4] = [
    "ActivationArgs",
    "BiasTypeArgs",
    "FactorDimArgs",
    "ICacheFlush",
];

/// TensileLite's default `MaxWorkspaceSize`.
pub(super) const WORKSPACE_LIMIT: u64 = 128 << 20;

/// The values of `LibraryType` that only TensileLite has, its default first.
pub const LIBRARY_TYPES: [&str; 4] = ["GridBased", "Equality", "FreeSize", "Prediction"];

/// Whether a TensileLite key appears anywhere in this node.
pub(super) fn has_lite_key(node: Node) -> bool {
    if !node.is_map() {
        return node.items().is_ok_and(|mut items| items.any(has_lite_key));
    }
    let mut found = false;
    let mut look = |key, _, value: Node| {
        let is_on = |mut values: Children| values.any(|x| !x.is_off());
        // Tensile derives `VectorWidthA`, so its logic has that key and its configs do not.
        found = found
            || Dialect::implies_lite(key, value.items().map_or(!value.is_off(), is_on))
            || FINAL_KEYS.contains(&key)
            || key == "VectorWidthA"
            || has_lite_key(value);
        Ok(())
    };
    // The map's reader reports its errors later.
    node.each_entry(&mut look).is_ok() && found
}

/// The epilogue options that a group's calls use. An empty list leaves the choice open.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct EpilogueChoices {
    /// `ActivationArgs`.
    pub activations: Vec<ActivationKind>,
    /// `BiasTypeArgs`.
    pub bias_types: Vec<DataType>,
    /// `FactorDimArgs`: the axis of the bias and of the alpha vector.
    pub axes: Vec<Axis>,
}

impl EpilogueChoices {
    pub(super) fn read(&mut self, key: &str, list: Node) -> Result<()> {
        let context = ReadContext::new(Dialect::Lite, None);
        for item in list.items()? {
            match key {
                "ActivationArgs" => self.activations.push(activation(item)?),
                "BiasTypeArgs" => self.bias_types.push(maps::data_type(item, context)?),
                "FactorDimArgs" => {
                    let edge: usize = domains::number(key, item, 0, 1)?;
                    self.axes.push([Axis::M, Axis::N][edge]);
                }
                _ => drop(item.flag()?),
            }
        }
        Ok(())
    }

    /// Returns the epilogue that is timed.
    pub fn first(&self, kernel: &EpilogueType) -> Epilogue {
        self.nth(0, kernel)
    }

    /// Returns epilogues that together use every choice at least once.
    pub fn all(&self, kernel: &EpilogueType) -> Vec<Epilogue> {
        let count = self.activations.len().max(self.bias_types.len());
        let count = count.max(self.axes.len()).max(1);
        (0..count).map(|nth| self.nth(nth, kernel)).collect()
    }

    /// Returns an epilogue with every feature of the kernel, and the `nth` choice of each list.
    fn nth(&self, nth: usize, kernel: &EpilogueType) -> Epilogue {
        fn pick<T: Copy + PartialEq>(asked: &[T], nth: usize, built: &[T]) -> Option<T> {
            let choice = *asked.get(nth % asked.len().max(1))?;
            built.contains(&choice).then_some(choice)
        }
        let mut epilogue = fullest(kernel);
        if let Some(kind) = pick(&self.activations, nth, &kernel.activations) {
            epilogue = with_activation(epilogue, kernel, kind);
        }
        let bias_type = pick(&self.bias_types, nth, &kernel.bias_types);
        if let Some((data_type, axis)) = &mut epilogue.bias {
            *data_type = bias_type.unwrap_or(*data_type);
            *axis = pick(&self.axes, nth, &kernel.bias_axes).unwrap_or(*axis);
        }
        if let Some((_, data_type)) = &mut epilogue.bias_gradient {
            *data_type = bias_type.unwrap_or(*data_type);
        }
        epilogue.alpha_vector = pick(&self.axes, nth, &kernel.alpha_axes).or(epilogue.alpha_vector);
        epilogue
    }

    /// Removes the choices that the kernels do not support, and names those whose feature they have.
    pub(super) fn restrict_to(&mut self, spec: &ProblemSpec) -> Vec<String> {
        fn restrict<T: Ord + Copy>(asked: &mut Vec<T>, built: &[T]) -> BTreeSet<T> {
            let mut seen = BTreeSet::new();
            asked.retain(|&x| seen.insert(x) && built.contains(&x));
            seen.retain(|x| !built.is_empty() && !built.contains(x));
            seen
        }
        let built = &spec.problem.epilogue;
        let axes = [&built.bias_axes[..], &built.alpha_axes].concat();
        let activations = restrict(&mut self.activations, &built.activations).into_iter();
        let bias_types = restrict(&mut self.bias_types, &built.bias_types).into_iter();
        let axes = restrict(&mut self.axes, &axes).into_iter();
        (activations.map(|x| format!("the activation {x}")))
            .chain(bias_types.map(|x| format!("a bias of {x}")))
            .chain(axes.map(|x| format!("a vector along {x:?}")))
            .collect()
    }
}

/// Reads `[Enum: relu]`, or the name alone.
fn activation(item: Node) -> Result<ActivationKind> {
    if item.scalar().is_some() {
        return maps::activation(item);
    }
    let [map] = match item.is_map() {
        true => [item],
        false => item.exact_items("[Enum: NAME]")?,
    };
    spelling::only(map, &["Enum"])?;
    maps::activation(map.require("Enum")?)
}
