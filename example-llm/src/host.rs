//! The steps between the products, which run on the host.

use tensile_rt::bf16;

/// Rounds numbers to the type of the products' inputs.
pub fn narrow(numbers: &[f32]) -> Vec<bf16> {
    numbers.iter().copied().map(bf16::from_f32).collect()
}

/// Scales each row to a root mean square of 1, and multiplies it by the weights.
pub fn rms_norm(rows: &mut [f32], weights: &[bf16], epsilon: f32) {
    for row in rows.chunks_mut(weights.len()) {
        let mean_square = row.iter().map(|x| x * x).sum::<f32>() / row.len() as f32;
        let scale = (mean_square + epsilon).sqrt().recip();
        (row.iter_mut().zip(weights)).for_each(|(x, weight)| *x *= scale * weight.to_f32());
    }
}

/// Applies RoPE to a head: element `i` of its first half turns with element `i` of its second.
pub fn rotate(head: &mut [f32], position: usize, theta: f32) {
    let half = head.len() / 2;
    let (first, second) = head.split_at_mut(half);
    for (i, (x, y)) in first.iter_mut().zip(second).enumerate() {
        let (sin, cos) = (position as f32 / theta.powf(i as f32 / half as f32)).sin_cos();
        (*x, *y) = (*x * cos - *y * sin, *y * cos + *x * sin);
    }
}

/// Applies softmax to the first `visible` scores, and clears the others.
pub fn softmax(scores: &mut [f32], visible: usize) {
    let (scores, hidden) = scores.split_at_mut(visible);
    let most = scores.iter().copied().fold(f32::MIN, f32::max);
    scores.iter_mut().for_each(|x| *x = (*x - most).exp());
    let sum: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|x| *x /= sum);
    hidden.fill(0.0);
}
