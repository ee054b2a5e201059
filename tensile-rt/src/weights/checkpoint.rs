//! Repacks a linear layer of a GPTQ or an AWQ checkpoint.

use half::f16;

use super::integers::pack_integers;
use crate::error::require;
use crate::{Error, Mistake, WeightFormat};

/// How a checkpoint packs its integers into words, the lowest bits first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CheckpointLayout {
    /// `checkpoint_format: gptq`. `qweight` is `[inputs * bits / 32, outputs]`, and each zero point
    /// is stored less 1. A zero point of 0 is an error, since the tools store it in different ways.
    Gptq,
    /// `checkpoint_format: gptq_v2`, which stores zero points as they are.
    GptqV2,
    /// AWQ's `version: gemm`. `qweight` is `[inputs, outputs / 8]`, and a word has its four even
    /// outputs first.
    Awq,
}

/// The tensors of one quantised linear layer, as its checkpoint names them.
#[derive(Clone, Copy, Debug)]
pub struct Checkpoint<'a> {
    /// How the integers are packed.
    pub layout: CheckpointLayout,
    /// 4, or for GPTQ also 8.
    pub bits: u32,
    /// The layer's `in_features`.
    pub inputs: usize,
    /// The config's `group_size`, or `inputs` where that is -1.
    pub group_size: usize,
    /// The weights.
    pub qweight: &'a [i32],
    /// The zero points: `[groups, outputs * bits / 32]`.
    pub qzeros: &'a [i32],
    /// The scales: `[groups, outputs]`.
    pub scales: &'a [f16],
    /// The group of each input, if the checkpoint has that tensor.
    pub g_idx: Option<&'a [i32]>,
}

/// Weights of `[outputs, inputs]`, for [`Stream::upload_weights`](crate::Stream::upload_weights).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RepackedWeights {
    /// The format with the checkpoint's bits and, if there is one, with its groups.
    pub format: WeightFormat,
    /// The outputs and the inputs.
    pub shape: [usize; 2],
    /// The rows.
    pub bytes: Vec<u8>,
}

impl Checkpoint<'_> {
    /// Repacks the layer, and keeps every weight exactly.
    ///
    /// # Errors
    /// [`Error::InvalidCall`] if the tensors' sizes do not go together, if a group is no multiple of
    /// 32, or if the inputs of a group are not neighbours, which needs [`Self::repack_sorted`].
    pub fn repack(&self) -> Result<RepackedWeights, Error> {
        require!(
            Layout,
            self.g_idx.is_none_or(<[i32]>::is_sorted),
            "the checkpoint reorders its inputs (`desc_act`); call `repack_sorted`, and reorder the \
             activations as it says"
        );
        Ok(self.repack_sorted()?.0)
    }

    /// Repacks a layer with `desc_act`, whose inputs it sorts by their groups. It also returns that
    /// order: column `i` of the weights must be multiplied by the activation `order[i]`.
    pub fn repack_sorted(&self) -> Result<(RepackedWeights, Vec<usize>), Error> {
        let (outputs, inputs, group) = (self.outputs()?, self.inputs, self.group_size);
        let mut order = Vec::from_iter(0..inputs);
        if let Some(groups) = self.g_idx {
            let count = groups.len();
            require!(
                Shape,
                count == inputs,
                "g_idx has {count} entries for {inputs} inputs"
            );
            order.sort_by_key(|&input| groups[input]);
            let is_due = |(place, &input): (usize, &usize)| groups[input] as usize == place / group;
            require!(
                Shape,
                order.iter().enumerate().all(is_due),
                "g_idx does not give {group} inputs to each group"
            );
        }
        let per_word = (32 / self.bits) as usize;
        let all_ones = (1 << self.bits) - 1;
        let field = |word: i32, nth: usize| word >> (nth as u32 * self.bits) & all_ones;
        let signed = |unsigned: i32| (unsigned - (1 << (self.bits - 1))) as i8;
        // Reads a tensor whose words run along the outputs.
        let across = |words: &[i32], line: usize, output: usize| {
            let nth = match self.layout {
                CheckpointLayout::Awq => output % 2 * 4 + output % 8 / 2,
                _ => output % per_word,
            };
            field(words[(line * outputs + output) / per_word], nth)
        };
        let (mut integers, mut scales, mut zeros) = (Vec::new(), Vec::new(), Vec::new());
        for output in 0..outputs {
            let code = |&k: &usize| match self.layout {
                CheckpointLayout::Awq => across(self.qweight, k, output),
                _ => field(self.qweight[k / per_word * outputs + output], k % per_word),
            };
            integers.extend(order.iter().map(code).map(signed));
            for nth in 0..inputs / group {
                let is_less_one = self.layout == CheckpointLayout::Gptq;
                let zero = across(self.qzeros, nth, output) + i32::from(is_less_one);
                // Some writers then borrow from the next field, or overwrite it, and others do not.
                require!(
                    Layout,
                    zero <= all_ones,
                    "output {output} has a zero point of 0 in group {nth}, which the format gptq \
                     stores ambiguously; convert it to gptq_v2 with the tool that wrote it"
                );
                scales.push(self.scales[nth * outputs + output]);
                zeros.push(signed(zero));
            }
        }
        let format = self.format(group)?;
        let weights = RepackedWeights {
            format,
            shape: [outputs, inputs],
            bytes: pack_integers(format, &integers, inputs, &scales, Some(&zeros))?,
        };
        Ok((weights, order))
    }

    /// Checks the sizes, and returns the layer's outputs.
    fn outputs(&self) -> Result<usize, Error> {
        let (bits, inputs, layout) = (self.bits, self.inputs, self.layout);
        require!(
            Layout,
            bits == 4 || bits == 8 && layout != CheckpointLayout::Awq,
            "{layout:?} with {bits} bits is not supported; GPTQ may have 4 or 8, and AWQ 4"
        );
        let group = self.group_size;
        require!(
            Shape,
            group > 0 && inputs.is_multiple_of(group),
            "{inputs} inputs are not whole groups of {group}"
        );
        let per_word = (32 / bits) as usize;
        let [words, zeros, scales] = [self.qweight.len(), self.qzeros.len(), self.scales.len()];
        let outputs = (words * per_word).checked_div(inputs).unwrap_or(0);
        let groups = inputs / group;
        let is_whole = inputs.is_multiple_of(per_word) && outputs.is_multiple_of(per_word);
        require!(
            Shape,
            outputs > 0
                && is_whole
                && [inputs * outputs, groups * outputs, scales]
                    == [words * per_word, scales, zeros * per_word],
            "with {inputs} inputs of {bits} bits, the {words} words of qweight, the {zeros} of qzeros \
             and the {scales} scales do not describe one layer in groups of {group}"
        );
        Ok(outputs)
    }

    fn format(&self, group: usize) -> Result<WeightFormat, Error> {
        use WeightFormat::*;
        let [per_row, grouped @ ..] = match self.bits {
            4 => [Int4Row, Int4, Int4G64, Int4G32],
            _ => [Int8, Int8G128, Int8G64, Int8G32],
        };
        let fits = |format: &WeightFormat| group.is_multiple_of(format.block() as usize);
        let whole_row = (group == self.inputs).then_some(per_row);
        whole_row
            .into_iter()
            .chain(grouped)
            .find(fits)
            .ok_or_else(|| {
                let reason = format!("a group has {group} weights, but must have a multiple of 32");
                Error::invalid(Mistake::Shape, reason)
            })
    }
}
