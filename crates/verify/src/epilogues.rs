//! Chooses the epilogue to call a kernel with when the user names none.

use tensile_rt::{Activation, ActivationKind, Epilogue, EpilogueType, ScaleShape};

/// Returns an activation whose parameters all affect the result and fit every compute type.
pub(crate) fn typical(kind: ActivationKind) -> Activation {
    let parameters = match kind {
        ActivationKind::ClippedRelu => [1.0, 3.0],
        ActivationKind::LeakyRelu => [-2.0, 0.0],
        ActivationKind::Clamp => [-1.0, 3.0],
        _ => [0.75, 1.5],
    };
    Activation::new(kind, parameters)
}

/// Returns the minimal epilogue: empty, unless the kernel's activation cannot be left out.
pub(crate) fn least(kernel: &EpilogueType) -> Epilogue {
    match kernel.has_activation(ActivationKind::None) {
        true => Epilogue::new(),
        false => with_activation(Epilogue::new(), kernel, kernel.activations[0]),
    }
}

/// Enables every feature of a kernel in its first form, with gelu or its derivative if supported.
/// The gate stays off, since it changes the size of D.
pub fn fullest(kernel: &EpilogueType) -> Epilogue {
    let mut epilogue = Epilogue::new();
    let bias_type = kernel.bias_types.first().copied();
    let output_scale = kernel.output_scales.then_some(ScaleShape::Scalar);
    epilogue.bias = bias_type.zip(kernel.bias_axes.first().copied());
    epilogue.bias_gradient = kernel.bias_gradient.zip(bias_type);
    epilogue.alpha_vector = kernel.alpha_axes.first().copied();
    epilogue.scales[..2].fill(kernel.input_scales);
    epilogue.scales[2..].fill(output_scale);
    epilogue.auxiliary = kernel.auxiliary;
    epilogue.largest_magnitude = kernel.largest_magnitude;
    let usual = match kernel.gradient {
        true => ActivationKind::GeluGradient,
        false => ActivationKind::Gelu,
    };
    let usual = kernel.has_activation(usual).then_some(usual);
    let kind = usual.or(kernel.activations.last().copied());
    with_activation(epilogue, kernel, kind.unwrap_or_default())
}

/// Returns the kernel features that an epilogue uses, and no others.
pub fn kernel_for(epilogue: &Epilogue) -> EpilogueType {
    let (mut kernel, kind) = (EpilogueType::default(), epilogue.activation.kind());
    let [a, b, c, d] = epilogue.scales;
    kernel
        .activations
        .extend((kind != ActivationKind::None).then_some(kind));
    let bias_type = epilogue
        .bias
        .map(|x| x.0)
        .or(epilogue.bias_gradient.map(|x| x.1));
    kernel.bias_types.extend(bias_type);
    kernel.bias_axes.extend(epilogue.bias.map(|x| x.1));
    kernel.bias_gradient = epilogue.bias_gradient.map(|x| x.0);
    kernel.alpha_axes.extend(epilogue.alpha_vector);
    (kernel.input_scales, kernel.output_scales) = (a.or(b), c.or(d).is_some());
    (kernel.auxiliary, kernel.gradient) = (epilogue.auxiliary, epilogue.gradient);
    kernel.largest_magnitude = epilogue.largest_magnitude;
    kernel
}

/// Changes the activation. A gradient kernel reads E only if it has an activation to apply to it.
pub fn with_activation(
    mut epilogue: Epilogue,
    kernel: &EpilogueType,
    kind: ActivationKind,
) -> Epilogue {
    epilogue.activation = typical(kind);
    if kernel.gradient {
        epilogue.auxiliary = kernel.auxiliary.filter(|_| kind != ActivationKind::None);
        epilogue.gradient = epilogue.auxiliary.is_some();
        if !epilogue.gradient {
            epilogue.activation = Activation::None;
        }
    }
    epilogue
}
