//! Reads a line of PyTorch's TunableOp, from its file of untuned calls or from its results.
//!
//! A line names the operation with its types, and then has transposes, m, n and k as BLAS gets them:
//! `GemmStridedBatchedTunableOp_Half_TN,tn_64_32_128_B_8_ld_128_128_64`.

use super::GemmRequest;
use super::LineError::{self, Malformed, Untunable};
use super::fields::{narrow, number, request};

/// PyTorch's name of each type, its letters in `--gemm`, and its name in `--epilogue`.
const TYPES: [(&str, &str, &str); 11] = [
    ("float", "s", "f32"),
    ("tf32", "s", "f32"),
    ("double", "d", "f64"),
    ("Half", "h", "f16"),
    ("BFloat16", "b", "bf16"),
    ("c10::complex<float>", "c", "c32"),
    ("c10::complex<double>", "z", "c64"),
    ("e4m3fnuz", "f8", "f8"),
    ("e5m2fnuz", "b8", "bf8"),
    ("e4m3fn", "f8o", "f8ocp"),
    ("e5m2", "b8o", "bf8ocp"),
];

fn data_type(name: &str) -> Result<(&'static str, &'static str), LineError> {
    let known = TYPES.iter().find(|x| x.0.eq_ignore_ascii_case(name));
    let unknown = || Untunable(format!("no kernel has the type {name}"));
    known.map(|x| (x.1, x.2)).ok_or_else(unknown)
}

pub(super) fn read(line: &str) -> Result<GemmRequest, LineError> {
    let mut cells = line
        .split([',', ';', ' '])
        .map(|x| x.trim_matches('"'))
        .filter(|x| !x.is_empty());
    let mut words = || {
        Vec::from_iter(
            cells
                .next()
                .unwrap_or_default()
                .split('_')
                .filter(|x| *x != "Float8"),
        )
    };
    let (operation, call) = (words(), words());
    let ([kind, names @ .., _], [transposes, m, n, k, rest @ ..]) = (&operation[..], &call[..])
    else {
        return Err(Malformed(
            "write a call as GemmTunableOp_Half_TN,tn_M_N_K".into(),
        ));
    };
    let after = |mark, nth| rest.iter().skip_while(|x| **x != mark).nth(nth).copied();
    let types = names
        .iter()
        .map(|x| data_type(x))
        .collect::<Result<Vec<_>, _>>()?;
    let mut epilogue = Vec::new();
    let name = match (*kind, &types[..]) {
        ("ScaledGemmTunableOp", [a, b, d]) => {
            let shape = if after("rw", 1) == Some("1") {
                "scales"
            } else {
                "scale"
            };
            epilogue.push(format!("{shape}-a,{shape}-b"));
            if let Some(bias) = after("bias", 1).filter(|x| *x != "None") {
                epilogue.push(format!("bias-m={}", data_type(bias)?.1));
            }
            format!("{}{}{}s", a.0, b.0, d.0)
        }
        (_, [(letter, name)]) if *kind != "ScaledGemmTunableOp" => {
            epilogue.extend((*kind == "GemmAndBiasTunableOp").then(|| format!("bias-m={name}")));
            match *letter {
                "h" | "b" => format!("{letter}{letter}s"),
                _ if names == ["tf32"] => "s-xf32".into(),
                _ => format!("{letter}{letter}{letter}"),
            }
        }
        _ => {
            return Err(Untunable(format!(
                "no kernel has the types {}",
                names.join(", ")
            )));
        }
    };
    let batch = after("B", 1).map_or(Ok(1), |x| number("B", x))?;
    let sizes = [number("M", m)?, number("N", n)?, number("K", k)?, batch];
    let mut request = request(&name, transposes, sizes, &epilogue)?;
    // The line has those of A, B and C.
    for (leading, nth) in request.leading.iter_mut().zip([3, 3, 1, 2]) {
        *leading = narrow(after("ld", nth).map_or(Ok(0), |x| number("ld", x))?)?;
    }
    Ok(request)
}
