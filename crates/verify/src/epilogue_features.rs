//! Chooses a case's epilogue from the features that its kernel supports.

use fastrand::Rng;
use tensile_core::index::CallFeature;
use tensile_core::{ActivationKind, EpilogueType, Operand, ProblemType};
use tensile_rt::Epilogue;

use super::Case;
use crate::epilogues::{fullest, least, with_activation};

/// Which of a kernel's epilogue features a case uses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum EpilogueFeatures {
    /// Only the features that cannot be left out.
    Least,
    /// Each feature with this probability, in a random form.
    Drawn(f64),
    /// All features, in this form. The forms below [`forms`] cover every activation, type and axis.
    All(usize),
}

/// Returns the number of cases that cover each activation, bias type and axis once.
pub(super) fn forms(kernel: &EpilogueType) -> usize {
    let biases = kernel.bias_types.len() * kernel.bias_axes.len().max(1);
    (kernel.activations.len().max(biases)).max(kernel.alpha_axes.len())
}

impl Case {
    /// Enables about half the features of the kernel's epilogue. The case's sizes must be final.
    pub fn draw_epilogue(&mut self, problem: &ProblemType, rng: &mut Rng) {
        self.choose_epilogue(&problem.epilogue, EpilogueFeatures::Drawn(0.6), rng);
    }

    pub(super) fn choose_epilogue(
        &mut self,
        kernel: &EpilogueType,
        features: EpilogueFeatures,
        rng: &mut Rng,
    ) {
        if kernel.is_empty() {
            return;
        }
        let mut epilogue = match features {
            EpilogueFeatures::Least => least(kernel),
            EpilogueFeatures::All(form) => all(kernel, form),
            EpilogueFeatures::Drawn(chance) => {
                let all = all(kernel, rng.usize(..1 << 16));
                drop_features(all, kernel, || rng.f64() < chance)
            }
        };
        // Gaps between the columns of E and between biases hold poison.
        let [m, n] = [self.sizes[0], self.sizes[1]].map(|size| size as u64);
        if let (Some((_, axis)), true) = (epilogue.bias, rng.bool()) {
            epilogue.bias_stride = [m, n][axis as usize] + rng.u64(..4);
        }
        if epilogue.auxiliary.is_some() && rng.u8(..4) > 0 {
            let leading = m + rng.u64(..9);
            epilogue.auxiliary_strides = Some([leading, leading * n + rng.u64(..9)]);
        }
        self.epilogue = epilogue;
    }

    /// Adds what a solution with hipBLASLt's ABI cannot do without, and drops what it cannot do.
    pub(super) fn suit_hipblaslt(&mut self, kernel: &EpilogueType, required: &[CallFeature]) {
        let (full, epilogue) = (fullest(kernel), &mut self.epilogue);
        if required.contains(&CallFeature::Auxiliary) && epilogue.auxiliary.is_none() {
            (epilogue.auxiliary, epilogue.gradient) = (full.auxiliary, full.gradient);
            if full.gradient {
                epilogue.activation = full.activation;
            }
        }
        if required.contains(&CallFeature::Gradient) && !epilogue.gradient {
            epilogue.bias_gradient = epilogue.bias_gradient.or(full.bias_gradient);
        }
        epilogue.largest_magnitude |= required.contains(&CallFeature::Amax);
        // The host sums the bias gradient of only one D, and one argument gives both vectors' axis.
        let is_batch = self.sizes[2] > 1;
        (epilogue.bias_gradient).take_if(|x| x.0 == Operand::D && is_batch && kernel.gradient);
        let axis = epilogue.bias.map(|bias| bias.1);
        if let Some(axis) = axis.filter(|_| epilogue.bias_stride > 0) {
            epilogue.bias_stride = self.sizes[axis as usize] as u64;
        }
        (epilogue.alpha_vector).take_if(|own| axis.is_some_and(|axis| axis != *own));
    }
}

fn all(kernel: &EpilogueType, form: usize) -> Epilogue {
    fn nth<T: Copy>(choices: &[T], nth: usize) -> Option<T> {
        choices.get(nth % choices.len().max(1)).copied()
    }
    let mut epilogue = fullest(kernel);
    let bias_type = nth(&kernel.bias_types, form);
    let later = form / kernel.bias_types.len().max(1);
    epilogue.bias = bias_type.zip(nth(&kernel.bias_axes, later));
    epilogue.bias_gradient = kernel.bias_gradient.zip(bias_type);
    epilogue.alpha_vector = nth(&kernel.alpha_axes, form);
    let kind = nth(&kernel.activations, form).unwrap_or_default();
    with_activation(epilogue, kernel, kind)
}

fn drop_features(
    mut epilogue: Epilogue,
    kernel: &EpilogueType,
    mut keep: impl FnMut() -> bool,
) -> Epilogue {
    epilogue.bias.take_if(|_| !keep());
    epilogue.bias_gradient.take_if(|_| !keep());
    epilogue.alpha_vector.take_if(|_| !keep());
    epilogue.auxiliary.take_if(|_| !kernel.gradient && !keep());
    for scale in &mut epilogue.scales {
        scale.take_if(|_| !keep());
    }
    epilogue.largest_magnitude &= keep();
    match keep() || !kernel.has_activation(ActivationKind::None) {
        true => epilogue,
        false => with_activation(epilogue, kernel, ActivationKind::None),
    }
}
