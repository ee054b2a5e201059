//! Reads the epilogue of a TensileLite problem type.

use tensile_core::{
    ActivationKind, Axis, DataType, EpilogueType, Operand, ProblemType, ScaleShape,
};

use super::fields::MapValues;
use super::keys::ProblemKey as Key;
use super::types;
use crate::yaml::{Node, Result};

pub(super) fn read(fields: &MapValues<Key>, problem: &ProblemType) -> Result<EpilogueType> {
    let (output, compute) = (problem.types.output, problem.types.compute);
    let is_gradient = fields.flag(Key::Gradient, false)?;
    let mut epilogue = EpilogueType::default();
    if fields.flag(Key::Activation, true)? {
        let read = |node| activations(node, compute, is_gradient);
        epilogue.activations = fields.read(Key::ActivationType, read)?.unwrap_or_default();
    }
    epilogue.gradient = is_gradient && !epilogue.activations.is_empty();
    if epilogue.gradient || !is_gradient && fields.flag(Key::UseE, false)? {
        epilogue.auxiliary = Some(types::read_key(fields, Key::DataTypeE)?.unwrap_or(output));
    }

    let bias_axes = axes(fields, Key::UseBias)?;
    if !bias_axes.is_empty() {
        epilogue.bias_types = bias_types(fields, problem)?;
        let sources = [("A", Operand::A), ("B", Operand::B), ("D", Operand::D)];
        let source = fields.read(Key::BiasSrc, |node| node.choice(&sources))?;
        match is_gradient {
            true => epilogue.bias_gradient = source.or(Some(Operand::D)),
            false => epilogue.bias_axes = bias_axes,
        }
    }

    epilogue.alpha_axes = axes(fields, Key::UseScaleAlphaVec)?;
    epilogue.input_scales = fields.read(Key::UseScaleAB, scale_shape)?.flatten();
    epilogue.output_scales = fields.flag(Key::UseScaleCD, false)?;
    epilogue.largest_magnitude = fields.flag(Key::OutputAmaxD, false)?;
    let largest = types::read_key(fields, Key::DataTypeAmaxD)?.unwrap_or(compute);
    if epilogue.largest_magnitude && largest != compute {
        let message = format!("is not supported unless it is the compute type, {compute}");
        return Err(fields.error(Key::DataTypeAmaxD, message));
    }
    Ok(epilogue)
}

/// Reads the name of an activation.
pub fn activation(node: Node) -> Result<ActivationKind> {
    let names = Vec::from_iter(ActivationKind::ALL.iter().map(ToString::to_string));
    let named = names.iter().map(String::as_str).zip(ActivationKind::ALL);
    node.choice(&named.collect::<Vec<_>>()).copied()
}

/// Reads the name of a set of activations, one activation, or a list of activations.
fn activations(node: Node, compute: DataType, is_gradient: bool) -> Result<Vec<ActivationKind>> {
    use ActivationKind::*;
    let suits = |kind: ActivationKind| kind == None || kind.is_gradient() == is_gradient;
    let one = |node: Node| match activation(node)? {
        kind if !kind.exists_for(compute) => Err(node.error(format!(
            "{kind} is not supported when computing in {compute}; set `ComputeDataType` to f32"
        ))),
        kind if !suits(kind) => Err(node.error(match is_gradient {
            true => {
                format!("{kind} is not a gradient; name dgelu or drelu, or turn `Gradient` off")
            }
            false => format!("{kind} needs `Gradient: true`"),
        })),
        kind => Ok(kind),
    };
    let sets = [
        ("all", ActivationKind::ALL),
        (
            "hipblaslt_all",
            &[
                None,
                Relu,
                Gelu,
                Sigmoid,
                Silu,
                Clamp,
                GeluGradient,
                ReluGradient,
            ],
        ),
    ];
    let mut kinds = match node.choice(&sets) {
        Ok(set) => set.to_vec(),
        _ if node.is_off() => Vec::new(),
        _ if node.is_scalar() => vec![one(node)?],
        _ => node.items()?.map(one).collect::<Result<_>>()?,
    };
    kinds.retain(|&kind| suits(kind) && kind.exists_for(compute));
    kinds.sort_unstable();
    kinds.dedup();
    match *kinds {
        [None] => kinds.clear(),
        [first, _, ..] if first != None => kinds.insert(0, None),
        _ => {}
    }
    Ok(kinds)
}

/// Reads a key in which 1 means m, 2 means n, and 3 means both.
fn axes(fields: &MapValues<Key>, key: Key) -> Result<Vec<Axis>> {
    let bits: u8 = fields.number(key, [0, 3], 0)?;
    let is_set = |&axis: &Axis| bits >> axis as u8 & 1 == 1;
    Ok([Axis::M, Axis::N].into_iter().filter(is_set).collect())
}

fn bias_types(fields: &MapValues<Key>, problem: &ProblemType) -> Result<Vec<DataType>> {
    let data_type = |node| types::data_type(node, fields.context);
    let listed = fields.read(Key::BiasDataTypeList, |list| {
        list.items()?.map(data_type).collect()
    })?;
    let mut bias_types: Vec<_> = listed.unwrap_or_default();
    if bias_types.is_empty() {
        let (input, types) = (problem.math_types()[0], problem.types);
        bias_types = vec![input, types.output, types.compute];
        bias_types.retain(|&data_type| data_type.size() > 1 && data_type != DataType::I8x4);
    }
    bias_types.sort_unstable();
    bias_types.dedup();
    Ok(bias_types)
}

/// Reads `UseScaleAB`, which older files give as a flag.
fn scale_shape(node: Node) -> Result<Option<ScaleShape>> {
    use ScaleShape::{Scalar, Vector};
    match node.flag() {
        Ok(true) => Ok(Some(Scalar)),
        _ if node.is_off() => Ok(None),
        _ => Ok(Some(
            node.choice(&[("Scalar", Scalar), ("Vector", Vector)])?,
        )),
    }
}
