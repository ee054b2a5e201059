//! Reads a call of rocBLAS or of hipBLASLt, from its bench log or its profile log.

use tensile_core::{Batching, Family, Processor};

use super::GemmRequest;
use super::LineError::{self, Untunable};
use super::fields::CallFields;

/// AMD's name of each type, its letters in `--gemm`, and its name in `--epilogue`.
const TYPES: [(&str, &str, &str); 12] = [
    ("f32_r", "s", "f32"),
    ("f64_r", "d", "f64"),
    ("f32_c", "c", "c32"),
    ("f64_c", "z", "c64"),
    ("f16_r", "h", "f16"),
    ("bf16_r", "b", "bf16"),
    ("i8_r", "i8", "i8"),
    ("i32_r", "i", "i32"),
    ("f8_fnuz_r", "f8", "f8"),
    ("bf8_fnuz_r", "b8", "bf8"),
    ("f8_r", "f8o", "f8ocp"),
    ("bf8_r", "b8o", "bf8ocp"),
];

/// rocBLAS's `flags` for the alternative f16, and for its rounding.
const ALTERNATIVE_F16: [u32; 2] = [4, 16];

/// Returns a type's letters and its name. AMD's plain names of 8-bit floats mean the card's own.
fn data_type(name: &str, has_ocp: bool) -> Result<(&'static str, &'static str), LineError> {
    let name = match name {
        "f8_r" if !has_ocp => "f8_fnuz_r",
        "bf8_r" if !has_ocp => "bf8_fnuz_r",
        _ => name,
    };
    let known = TYPES.iter().find(|x| x.0 == name || x.1 == name);
    let unknown = || Untunable(format!("no kernel has the type {name}"));
    known.map(|x| (x.1, x.2)).ok_or_else(unknown)
}

/// Returns the `TYPE` of `--gemm`, from the types of A, B, D and the scalars.
fn type_name(types: [&str; 4], has_ocp: bool) -> Result<String, LineError> {
    let letters = types.iter().map(|name| Ok(data_type(name, has_ocp)?.0));
    let letters = letters.collect::<Result<Vec<_>, _>>()?;
    Ok(match letters[..] {
        ["s", "s", "s", "s"] => "s".into(),
        [a, b, ..] if a == b => letters[1..].concat(),
        _ => letters.concat(),
    })
}

pub(super) fn rocblas(fields: &CallFields) -> Result<GemmRequest, LineError> {
    let function = fields.text(&["f", "function", "rocblas_function"]);
    let function = function.unwrap_or_default().trim_start_matches("rocblas_");
    // The profile log has the type in the function's name.
    let (letter, function) = match function.split_at_checked(1) {
        Some((letter @ ("h" | "s" | "d" | "c" | "z"), rest)) => (letter, rest),
        _ => ("s", function),
    };
    let batching = match function.trim_end_matches("_64").trim_end_matches("_ex") {
        "gemm" | "gemm_strided_batched" => Batching::Strided,
        "gemm_batched" => Batching::Pointers,
        _ => return Err(Untunable("it is not a GEMM".into())),
    };
    let precision = fields.text(&["r", "precision"]).unwrap_or(letter);
    let types = [
        &["a_type"][..],
        &["b_type", "a_type"],
        &["d_type", "c_type"],
        &["compute_type"],
    ];
    let mut name = type_name(types.map(|x| fields.text(x).unwrap_or(precision)), false)?;
    let flags = fields.number::<u32>(&["flags"]).ok().flatten().unwrap_or(0);
    name += match (&*name, ALTERNATIVE_F16.map(|flag| flags & flag != 0)) {
        ("s", _) if fields.is_on("math_mode") => "-xf32",
        ("hhs" | "hss", [_, true]) => "-alt-rnz",
        ("hhs" | "hss", [true, _]) => "-alt",
        _ => "",
    };
    let mut request = fields.request(&name, &[])?;
    request.problem.batching = batching;
    Ok(request)
}

pub(super) fn hipblaslt(fields: &CallFields, card: Processor) -> Result<GemmRequest, LineError> {
    let unsupported = [
        "grouped_gemm",
        "swizzlea",
        "swizzleb",
        "amaxscalea",
        "amaxscaleb",
    ];
    if let Some(name) = unsupported.iter().find(|name| fields.is_on(name)) {
        return Err(Untunable(format!("it has {name}")));
    }
    let has_ocp = matches!(card.family(), Family::Cdna4 | Family::Rdna4);
    let precision = fields.text(&["r", "precision"]).unwrap_or("f16_r");
    let [a, b, d] = ["a_type", "b_type", "d_type"].map(|x| fields.text(&[x]).unwrap_or(precision));
    let compute = fields.text(&["compute_type"]).unwrap_or("f32_r");
    let name = match compute.trim_start_matches("c_") {
        "xf32_r" if [a, b, d] == ["f32_r"; 3] => "s-xf32".into(),
        compute => type_name([a, b, d, compute], has_ocp)?,
    };
    let mut request = fields.request(&name, &epilogue(fields, d, has_ocp)?)?;
    request.is_for_hipblaslt = true;
    Ok(request)
}

/// Returns the parts of `--epilogue`.
fn epilogue(fields: &CallFields, output: &str, has_ocp: bool) -> Result<Vec<String>, LineError> {
    let type_of = |name| {
        let given = fields
            .text(&[name])
            .filter(|x| !matches!(*x, "default" | "invalid"));
        Ok(data_type(given.unwrap_or(output), has_ocp)?.1)
    };
    let (is_gradient, mut parts) = (fields.is_on("gradient"), Vec::new());
    if fields.is_on("bias_vector") {
        let source = fields.text(&["bias_source"]).unwrap_or("d");
        parts.push(match is_gradient {
            true => format!("bias-gradient-{source}={}", type_of("bias_type")?),
            false => format!("bias-m={}", type_of("bias_type")?),
        });
    }
    match (
        fields.text(&["activation_type"]).unwrap_or("none"),
        is_gradient,
    ) {
        ("none", _) => {}
        (name, true) => parts.push(format!("d{name},gradient={}", type_of("aux_type")?)),
        ("swish", _) => parts.push("silu".into()),
        (name, _) => parts.push(name.into()),
    }
    if fields.is_on("use_e") && !is_gradient {
        parts.push(format!("aux={}", type_of("aux_type")?));
    }
    for operand in ["a", "b", "c", "d"] {
        match fields.text(&[&format!("scale{operand}")]) {
            None | Some("0" | "false") => {}
            Some("1" | "true") => parts.push(format!("scale-{operand}")),
            Some("2") => parts.push(format!("scales-{operand}")),
            Some(_) => return Err(Untunable("it has scales for blocks".into())),
        }
    }
    let flags = [("scalealpha_vector", "alpha-m"), ("amaxd", "amax")];
    parts.extend(
        flags
            .iter()
            .filter(|x| fields.is_on(x.0))
            .map(|x| x.1.into()),
    );
    Ok(parts)
}
