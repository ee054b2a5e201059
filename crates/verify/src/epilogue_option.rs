//! Parses and prints the syntax of `--epilogue`, such as `bias-m=f32,gelu,scale-d`.

use tensile_rt::{
    Activation, ActivationKind, Axis, DataType, Epilogue, EpilogueType, Operand, ScaleShape,
};

/// The description of the syntax, for `--help` and for errors.
pub const HELP: &str = "The epilogue, as a list such as bias-m=f32,gelu,scale-d. \
    Its parts are bias-m=TYPE, bias-n=TYPE, an activation (relu, leakyrelu=0.1, tanh=1:2 ...), \
    scale-a to scale-d, scales-a and scales-b (vectors), alpha-m, alpha-n, aux=TYPE (E is written), \
    gradient=TYPE (E is read), amax, gate (pairs of rows), and bias-gradient-a=TYPE, or -b or -d";

const TYPES: [DataType; 10] = {
    use DataType::*;
    [F32, F64, F16, Bf16, I8, I32, F8, Bf8, F8Ocp, Bf8Ocp]
};

/// Parses an epilogue. An error states the correct syntax.
pub fn parse(text: &str) -> Result<Epilogue, String> {
    let text = text.to_ascii_lowercase();
    let mut parts = text.split(',').map(str::trim);
    parts.try_fold(Epilogue::new(), add)
}

fn add(mut epilogue: Epilogue, part: &str) -> Result<Epilogue, String> {
    use Operand::{A, B, C, D};
    let (name, value) = part.split_once('=').unwrap_or((part, ""));
    let data_type = || {
        let known = TYPES.into_iter().find(|known| known.to_string() == value);
        let names = || TYPES.map(|known| known.to_string()).join(", ");
        known.ok_or_else(|| format!("write {name}=TYPE, with one of {}", names()))
    };
    Ok(match (name, value) {
        ("bias-m", _) => epilogue.bias(data_type()?, Axis::M),
        ("bias-n", _) => epilogue.bias(data_type()?, Axis::N),
        ("scale-a", "") => epilogue.scale(A, ScaleShape::Scalar),
        ("scale-b", "") => epilogue.scale(B, ScaleShape::Scalar),
        ("scale-c", "") => epilogue.scale(C, ScaleShape::Scalar),
        ("scale-d", "") => epilogue.scale(D, ScaleShape::Scalar),
        ("scales-a", "") => epilogue.scale(A, ScaleShape::Vector),
        ("scales-b", "") => epilogue.scale(B, ScaleShape::Vector),
        ("alpha-m", "") => epilogue.alpha_vector(Axis::M),
        ("alpha-n", "") => epilogue.alpha_vector(Axis::N),
        ("aux" | "gradient", _) => {
            epilogue = epilogue.auxiliary(data_type()?);
            epilogue.gradient = name == "gradient";
            epilogue
        }
        ("gate", "") => epilogue.gate(Axis::M),
        ("amax", "") => epilogue.largest_magnitude(),
        ("bias-gradient-a", _) => epilogue.bias_gradient(A, data_type()?),
        ("bias-gradient-b", _) => epilogue.bias_gradient(B, data_type()?),
        ("bias-gradient-d", _) => epilogue.bias_gradient(D, data_type()?),
        _ => {
            let kinds = || ActivationKind::ALL.iter().copied();
            let kind = kinds().find(|kind| kind.to_string() == name);
            let kind = kind.ok_or_else(|| {
                let names = Vec::from_iter(kinds().map(|kind| kind.to_string())).join(", ");
                format!("unknown part `{part}`. {HELP}. The activations are {names}")
            })?;
            epilogue.activation(activation(kind, value)?)
        }
    })
}

fn activation(kind: ActivationKind, parameters: &str) -> Result<Activation, String> {
    let takes = |one| Activation::new(kind, one) != Activation::new(kind, [0.0; 2]);
    let count = usize::from(takes([1.0, 0.0])) + usize::from(takes([0.0, 1.0]));
    let form = ["", "=P", "=P:Q"][count];
    let numbers = parameters.split_terminator(':').map(str::parse::<f64>);
    match numbers.collect::<Result<Vec<_>, _>>() {
        Ok(given) if given.len() == count => {
            let nth = |nth: usize| given.get(nth).copied().unwrap_or_default();
            Ok(Activation::new(kind, [nth(0), nth(1)]))
        }
        _ => Err(format!("write the activation as {kind}{form}")),
    }
}

/// Lists the features that a kernel supports, in this syntax. Alternatives are joined by `|`.
pub fn describe(kernel: &EpilogueType) -> Vec<String> {
    fn choices<T: ToString>(list: &[T]) -> String {
        Vec::from_iter(list.iter().map(T::to_string)).join("|")
    }
    let (edge, types) = (
        |&x: &Axis| ["m", "n"][x as usize],
        choices(&kernel.bias_types),
    );
    let mut parts = Vec::new();
    parts.extend((kernel.bias_axes.iter()).map(|x| format!("bias-{}={types}", edge(x))));
    parts.extend((!kernel.activations.is_empty()).then(|| choices(&kernel.activations)));
    parts.extend(kernel.input_scales.map(|shape| match shape {
        ScaleShape::Scalar => "scale-a,scale-b".into(),
        _ => "scales-a,scales-b".into(),
    }));
    parts.extend(kernel.output_scales.then(|| "scale-c,scale-d".into()));
    parts.extend(
        kernel
            .alpha_axes
            .iter()
            .map(|x| format!("alpha-{}", edge(x))),
    );
    let auxiliary = if kernel.gradient { "gradient" } else { "aux" };
    parts.extend(kernel.auxiliary.map(|x| format!("{auxiliary}={x}")));
    parts.extend(kernel.gate.then(|| "gate".into()));
    parts.extend(kernel.largest_magnitude.then(|| "amax".into()));
    let gradient = |source| format!("bias-gradient-{source:?}={types}").to_lowercase();
    parts.extend(kernel.bias_gradient.map(gradient));
    parts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::epilogues::fullest;

    #[test]
    fn a_kernels_description_parses_as_its_fullest_epilogue() {
        for gradient in [false, true] {
            let mut kernel = EpilogueType::default();
            kernel.activations = vec![ActivationKind::GeluGradient];
            (kernel.bias_types, kernel.bias_axes) = (vec![DataType::Bf16], vec![Axis::N]);
            (kernel.input_scales, kernel.output_scales) = (Some(ScaleShape::Vector), true);
            (kernel.auxiliary, kernel.gradient) = (Some(DataType::F8Ocp), gradient);
            (kernel.alpha_axes, kernel.largest_magnitude) = (vec![Axis::M], true);
            kernel.bias_gradient = Some(Operand::B);
            assert_eq!(parse(&describe(&kernel).join(",")), Ok(fullest(&kernel)));
        }
    }

    #[test]
    fn parameters_follow_their_activation() {
        let (inner, outer) = (0.5, -2.0);
        let parsed = parse("Tanh=0.5:-2").unwrap();
        assert_eq!(parsed.activation, Activation::Tanh { inner, outer });
        let parsed = parse("swish=0.5").unwrap();
        assert_eq!(parsed.activation, Activation::Swish { inner });
        let (floor, ceiling) = (-1.0, 3.0);
        let parsed = parse("clamp=-1:3").unwrap();
        assert_eq!(parsed.activation, Activation::Clamp { floor, ceiling });
    }

    #[test]
    fn an_error_states_the_correct_syntax() {
        for (text, advice) in [
            ("bias-m", "write bias-m=TYPE, with one of f32,"),
            ("relu,mish", "unknown part `mish`"),
            ("scale-a=2", "unknown part `scale-a=2`"),
            ("leakyrelu", "as leakyrelu=P"),
            ("tanh=1:x", "as tanh=P:Q"),
            ("", "The activations are none, abs,"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.contains(advice), "{error}");
        }
    }
}
