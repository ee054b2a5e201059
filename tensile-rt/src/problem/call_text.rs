//! Names a GEMM in the words of `tensile tune`'s options, for the log of calls and for kept winners.

use tensile_core::gemm_option::GemmOption;

use super::{DEFAULT_WORKSPACE_LIMIT, EpilogueParts, ScalarCase, Shape};
use crate::{Batching, Operand, ScaleShape};

impl Shape {
    /// Returns `None` unless it is one GEMM that multiplies something, with contiguous columns.
    pub fn call_text(&self) -> Option<String> {
        let problem_type = self.kind.to_problem_type();
        let is_plain =
            problem_type.as_gemm()?.batched && self.group_offsets.is_none() && !self.routed;
        let has_columns = self.strides.iter().all(|strides| strides[0] == 1);
        (is_plain && has_columns && !self.has_special_inputs() && self.uses(Operand::A))
            .then_some(())?;
        let [m, n, batch, k] = [0, 1, 2, 3].map(|index| u32::try_from(self.sizes[index]).ok());
        let sizes = [m?, n?, batch?, k?];
        let gemm = GemmOption {
            problem_type,
            sizes,
        };
        let [a, b, c, d] = self.strides.map(|strides| strides[1]);
        let mut words = vec![format!("--gemm {gemm} --ld {a},{b},{c},{d}")];
        let flags = [
            ("--pointers", self.kind.batching == Batching::Pointers),
            ("--reads-c", self.beta != ScalarCase::Zero),
            ("--atomics", self.atomics),
        ];
        words.extend(flags.iter().filter(|x| x.1).map(|x| x.0.into()));
        let limit = Some(self.workspace_limit).filter(|&x| x != DEFAULT_WORKSPACE_LIMIT);
        words.extend(limit.map(|bytes| format!("--workspace {bytes}")));
        let mut rest = self.epilogue;
        let parts = take_parts(&mut rest);
        words.extend((!parts.is_empty()).then(|| format!("--epilogue {}", parts.join(","))));
        words.extend(
            (!rest.is_empty()).then(|| format!("--also {}", rest.to_string().replace(' ', "-"))),
        );
        Some(words.join(" "))
    }
}

/// Takes out the features that logic can have, and returns their names in `--epilogue`. An
/// activation's parameters change no time, and are given as 1.
fn take_parts(epilogue: &mut EpilogueParts) -> Vec<String> {
    let mut parts = Vec::new();
    let bias = epilogue.bias.take();
    parts.extend(bias.map(|(data_type, axis)| format!("bias-{axis:?}={data_type}")));
    let activation = std::mem::take(&mut epilogue.activation);
    if activation != Default::default() {
        let ones = crate::Activation::new(activation.kind(), [1.0; 2]).parameters();
        let count = ones.iter().filter(|&&x| x == 1.0).count();
        parts.push(activation.kind().to_string() + ["", "=1", "=1:1"][count]);
    }
    for (operand, scale) in Operand::ALL.into_iter().zip(&mut epilogue.scales) {
        parts.extend(scale.take().map(|shape| match shape {
            ScaleShape::Scalar => format!("scale-{operand:?}"),
            _ => format!("scales-{operand:?}"),
        }));
    }
    parts.extend(
        epilogue
            .alpha_vector
            .take()
            .map(|axis| format!("alpha-{axis:?}")),
    );
    let auxiliary = if epilogue.gradient { "gradient" } else { "aux" };
    parts.extend(
        epilogue
            .auxiliary
            .take()
            .map(|x| format!("{auxiliary}={x}")),
    );
    parts.extend(std::mem::take(&mut epilogue.largest_magnitude).then(|| "amax".into()));
    let gradient = epilogue.bias_gradient.take();
    parts.extend(
        gradient.map(|(source, data_type)| format!("bias-gradient-{source:?}={data_type}")),
    );
    parts.iter().map(|part| part.to_lowercase()).collect()
}
