//! Packs integers that are quantised already.

use half::f16;
use tensile_core::weights::CodeValue;

use super::row::{RowCodec, whole_rows};
use crate::error::require;
use crate::{Error, Mistake, WeightFormat};

/// Packs rows of `inputs` integers in one of the `int8` and `int4` formats, without any rounding. A
/// weight is `(integer - zero_point) * scale`.
///
/// `scales` and `zero_points` have one entry for each group of each row, so their number tells the
/// size of a group. It must be the format's, or a multiple of it. Without zero points they are 0.
/// 4-bit integers and zero points lie from -8 to 7.
pub fn pack_integers(
    format: WeightFormat,
    integers: &[i8],
    inputs: usize,
    scales: &[f16],
    zero_points: Option<&[i8]>,
) -> Result<Vec<u8>, Error> {
    let codec = RowCodec::new(format, inputs)?;
    let layout = codec.layout;
    let (CodeValue::MinusZeroPoint(zero_field), [scale_factor]) = (layout.value, layout.scale)
    else {
        let reason = format!("{format} does not hold integers with scales and zero points");
        return Err(Error::invalid(Mistake::Layout, reason));
    };
    let (rows, count) = (
        whole_rows(integers.len(), inputs, "integers")?,
        scales.len(),
    );
    let group = integers.len().checked_div(count).unwrap_or(inputs);
    let (is_even, span) = (group * count == integers.len(), codec.span);
    require!(
        Shape,
        is_even && inputs.is_multiple_of(group) && group.is_multiple_of(span),
        "{rows} rows of {inputs} have {count} scales, but {format} needs one for each {span} \
         weights of a row, or for each multiple of that"
    );
    let zeros = zero_points.map_or(count, <[i8]>::len);
    require!(
        Shape,
        zeros == count,
        "there are {count} scales, but {zeros} zero points"
    );
    let half = 1 << (layout.code_bits() - 1);
    let mut all = integers.iter().chain(zero_points.unwrap_or_default());
    if let Some(stray) = all.find(|&&x| !(-half..half).contains(&i32::from(x))) {
        let reason = format!(
            "{format} holds integers from -{half} to {}, but not {stray}",
            half - 1
        );
        return Err(Error::invalid(Mistake::Scalar, reason));
    }

    let unsigned = |integer: i8| (i32::from(integer) + half) as u32;
    let mut bytes = vec![0; rows * codec.bytes];
    for (number, row) in bytes.chunks_mut(codec.bytes).enumerate() {
        for k in (0..inputs).step_by(span) {
            let at = (number * inputs + k) / group;
            let zero = unsigned(zero_points.map_or(0, |zeros| zeros[at]));
            codec.put(
                row,
                scale_factor.fields(),
                false,
                k,
                scales[at].to_bits().into(),
            );
            codec.put(row, &[zero_field], false, k, zero);
        }
        for (k, &integer) in integers[number * inputs..][..inputs].iter().enumerate() {
            codec.put(row, layout.code, true, k, unsigned(integer));
        }
    }
    Ok(bytes)
}
