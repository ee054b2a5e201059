//! Gives `device/epilogue.h` its types and arguments.

use tensile_core::arguments::Argument;
use tensile_core::{DataType, Operand, ProblemType, ScaleShape};

use super::syntax::{EntryPoint, ParameterStruct, braces, type_name};
use crate::Error;
use crate::error::ensure;

/// Checks that the template has every feature of the epilogue.
pub fn check(problem: &ProblemType) -> Result<(), Error> {
    let epilogue = &problem.epilogue;
    let is_elementwise = !epilogue.largest_magnitude && epilogue.bias_gradient.is_none();
    let is_forward = !epilogue.gradient && !epilogue.activations.iter().any(|x| x.is_gradient());
    let is_f32 = [problem.accumulator(), problem.types.compute] == [DataType::F32; 2];
    let has_scalars = epilogue.input_scales != Some(ScaleShape::Vector);
    ensure(
        epilogue.is_empty() || is_elementwise && is_forward && is_f32 && has_scalars,
        || {
            "the epilogue of HIP source is in f32, and has no amax, gradient or vectors of scales"
                .into()
        },
    )
}

pub fn parameters(to: ParameterStruct, problem: &ProblemType) -> Result<ParameterStruct, Error> {
    let epilogue = &problem.epilogue;
    let biases = epilogue.bias_types.iter().map(|&it| type_name(it));
    let biases = match biases.collect::<Result<Vec<_>, _>>()?.join(", ") {
        none if none.is_empty() => "float".to_owned(),
        list => list,
    };
    let auxiliary = type_name(epilogue.auxiliary.unwrap_or(DataType::F32))?;
    Ok(to
        .flag("has_epilogue", !epilogue.is_empty())
        .alias("BiasTypes", &format!("Types<{biases}>"))
        .alias("Auxiliary", auxiliary))
}

/// Returns the initialiser of the C++ `Epilogue`.
pub fn value(entry: &EntryPoint) -> String {
    use Argument::*;
    let value = |argument| entry.value(argument, "{}");
    let list =
        |arguments: &[Argument]| Vec::from_iter(arguments.iter().copied().map(value)).join(", ");
    braces([
        value(HasEpilogue),
        braces(Operand::ALL.map(Scale).map(value)),
        list(&[AlphaVector, Bias, AlphaAxis, BiasAxis, BiasType, BiasStride]),
        value(Auxiliary),
        braces([1, 2].map(AuxiliaryStride).map(value)),
        list(&[Activation, ActivationParameter(0), ActivationParameter(1)]),
    ])
}
