//! Parses and prints the syntax of `--gemm`: `TYPE,TRANS,M,N,K[,BATCH]`.

use std::fmt;
use std::str::FromStr;

use crate::DataType::{self, Bf8, Bf8Ocp, Bf16, C32, C64, F8, F8Ocp, F16, F32, F64, I8, I8x4, I32};
use crate::{ElementTypes, InputRounding, InputStorage, Operand, ProblemType, WeightFormat};

/// `TYPE` is a sequence of these types' letters. No entry's letters are a prefix of a later one's.
const TYPES: [DataType; 13] = [
    F8Ocp, Bf8Ocp, F8, Bf8, I8, I8x4, F32, F64, C32, C64, F16, Bf16, I32,
];

const ADVICE: &str = "the types are s, d, c, z, h, i8 and 4xi8, or the letters of the inputs (of \
    both, or of each), the output and the compute type, as in hhs, f8b8hs and i8i8s, where b is \
    bf16, i is i32, f8 and b8 are FNUZ, and f8o and b8o are OCP; then may follow -xf32 for s, -alt or \
    -alt-rnz for hhs and hss, -as-f8f8 for the types that inputs are rounded to, and -sr";

/// A strided batched GEMM, as the command line names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GemmOption {
    /// The element types and transposes.
    pub problem_type: ProblemType,
    /// m, n, the batch count and k: the order of the problem type's indices.
    pub sizes: [u32; 4],
}

impl GemmOption {
    /// Applies `--weights`: A gets this format, if there is one.
    pub fn with_weights(mut self, format: Option<WeightFormat>) -> Result<Self, String> {
        let Some(format) = format else {
            return Ok(self);
        };
        let problem = &mut self.problem_type;
        let transposed = problem.as_gemm().map(|shape| shape.transposed);
        let is_exact = problem.input_rounding == InputRounding::Exact;
        let is_plain = |x: &ElementTypes| ElementTypes { a: x.b, ..*x } == problem.types;
        let types = ElementTypes::quantised(format).into_iter().find(is_plain);
        match types.filter(|_| is_exact && transposed == Some([true, false])) {
            Some(types) => problem.types = types,
            None => {
                return Err(format!(
                    "{format} weights go with hhs, hss, bbs or bss, and TN, as in \
                     hhs,TN,4096,1,4096; but this is {self}"
                ));
            }
        }
        let k = self.sizes[3].into();
        format.row_bytes(k).ok_or_else(|| format.misfit(k))?;
        Ok(self)
    }

    /// Applies `--sparse`.
    pub fn with_sparse(mut self, input: Option<Operand>) -> Result<Self, String> {
        let (Some(input), k) = (input, self.sizes[3]) else {
            return Ok(self);
        };
        if !k.is_multiple_of(InputStorage::METADATA_K) {
            return Err(format!(
                "k is {k}, but must be a multiple of 8 for a sparse input"
            ));
        }
        self.problem_type.storage = InputStorage::sparse(input);
        Ok(self)
    }
}

/// Parses the value of `--sparse`.
pub fn sparse_input(name: &str) -> Result<Operand, String> {
    match name {
        "A" | "a" => Ok(Operand::A),
        "B" | "b" => Ok(Operand::B),
        _ => Err("the sparse input is A or B".into()),
    }
}

impl FromStr for GemmOption {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let words: Vec<_> = text.split(',').map(str::trim).collect();
        let (name, transposes, m, n, k, batch) = match words[..] {
            [name, transposes, m, n, k] => (name, transposes, m, n, k, "1"),
            [name, transposes, m, n, k, batch] => (name, transposes, m, n, k, batch),
            _ => return Err("write TYPE,TRANS,M,N,K[,BATCH], as in hhs,NT,100,16,94".into()),
        };
        let size = |what: &str, word: &str| {
            let error = |_| format!("{what} is `{word}`; give a number from 0 to {}", u32::MAX);
            word.parse().map_err(error)
        };
        Ok(GemmOption {
            problem_type: problem_type(&name.to_ascii_lowercase(), transposes)?,
            sizes: [
                size("M", m)?,
                size("N", n)?,
                size("BATCH", batch)?,
                size("K", k)?,
            ],
        })
    }
}

impl fmt::Display for GemmOption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (problem, [m, n, batch, k]) = (&self.problem_type, self.sizes);
        let transposed = problem.as_gemm().map_or([false; 2], |x| x.transposed);
        let [a, b] = [0, 1].map(
            |input| match (transposed[input], problem.conjugate[input]) {
                (false, _) => 'N',
                (true, false) => 'T',
                (true, true) => 'C',
            },
        );
        write!(f, "{},{a}{b},{m},{n},{k},{batch}", type_name(problem))?;
        let mut format = problem.types.a.weight_format().into_iter();
        format.try_for_each(|format| write!(f, " --weights {format}"))
    }
}

/// Splits a name into the types whose letters it consists of.
fn letters(mut name: &str) -> Option<Vec<DataType>> {
    let mut types = Vec::new();
    while !name.is_empty() {
        let first = |&x: &DataType| Some((x, name.strip_prefix(&spell(&[x]))?));
        let (data_type, rest) = TYPES.iter().find_map(first)?;
        types.push(data_type);
        name = rest;
    }
    Some(types)
}

fn spell(types: &[DataType]) -> String {
    String::from_iter(types.iter().map(|x| x.letter())).to_ascii_lowercase()
}

fn element_types(name: &str) -> Option<ElementTypes> {
    Some(match letters(name)?[..] {
        [input @ (I8 | I8x4)] => ElementTypes::new(input, I32, I32),
        [only @ (F32 | F64 | C32 | C64 | F16)] => ElementTypes::uniform(only),
        [input, output, compute] => ElementTypes::new(input, output, compute),
        [a, b, output, compute] => ElementTypes::mixed(a, b, output, compute),
        _ => return None,
    })
}

fn problem_type(name: &str, transposes: &str) -> Result<ProblemType, String> {
    let [a, b] = match *transposes.to_ascii_uppercase().as_bytes() {
        [a @ (b'N' | b'T' | b'C'), b @ (b'N' | b'T' | b'C')] => [a, b],
        _ => {
            return Err(format!(
                "TRANS is `{transposes}`; give two of N, T and C, as in NT"
            ));
        }
    };
    named(name, [a, b]).ok_or_else(|| format!("unknown type `{name}`; {ADVICE}"))
}

fn named(name: &str, transposes: [u8; 2]) -> Option<ProblemType> {
    let rest = name.strip_suffix("-sr").unwrap_or(name);
    let (base, variant) = rest.split_once('-').unwrap_or((rest, ""));
    let types = element_types(base)?;
    let mut problem = ProblemType::gemm(types, transposes[0] != b'N', transposes[1] != b'N');
    problem.conjugate = transposes.map(|letter| letter == b'C' && types.a.is_complex());
    problem.input_rounding = match (base, variant) {
        (_, "") => InputRounding::Exact,
        ("s", "xf32") => InputRounding::Xf32,
        ("hhs" | "hss", "alt") => InputRounding::Bf16Truncated,
        ("hhs" | "hss", "alt-rnz") => InputRounding::Bf16Rounded,
        _ => InputRounding::To(letters(variant.strip_prefix("as-")?)?.try_into().ok()?),
    };
    problem.stochastic_rounding = rest != name;
    let mut rounded = problem.math_types().into_iter().chain([types.output]);
    (!problem.stochastic_rounding || rounded.any(DataType::is_float8)).then_some(problem)
}

/// Returns the `TYPE` that names a problem's element types. It leaves out the format of weights.
pub fn type_name(problem: &ProblemType) -> String {
    let ElementTypes {
        a,
        b,
        output,
        compute,
    } = problem.types;
    let a = a.weight_format().map_or(a, |_| b);
    let base = match spell(&[a]) {
        short if element_types(&short) == Some(problem.types) => short,
        _ => spell(&[a, b, output, compute][usize::from(a == b)..]),
    };
    let rounding = match problem.input_rounding {
        InputRounding::Xf32 => "-xf32".into(),
        InputRounding::Bf16Truncated => "-alt".into(),
        InputRounding::Bf16Rounded => "-alt-rnz".into(),
        InputRounding::To(types) => format!("-as-{}", spell(&types)),
        _ => String::new(),
    };
    let stochastic = problem.stochastic_rounding.then_some("-sr");
    base + &rounding + stochastic.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_come_in_the_order_of_the_indices() {
        let gemm: GemmOption = "z,NC,100,16,94,3".parse().unwrap();
        assert_eq!(gemm.sizes, [100, 16, 3, 94]);
        assert_eq!(gemm.to_string(), "z,NC,100,16,94,3");
        assert_eq!(gemm.problem_type.conjugate, [false, true]);
        assert_eq!("s,ct,1,2,3".parse::<GemmOption>(), "s,TT,1,2,3,1".parse());
    }

    #[test]
    fn a_type_is_printed_as_it_is_named() {
        let names = "s z h i8 4xi8 hhs bss i8i8s f8f8s-sr b8f8b8s f8ob8ohs hf8bs hf8hs-as-f8f8-sr \
                     s-xf32 hss-alt-rnz";
        for name in names.split_whitespace() {
            assert_eq!(type_name(&problem_type(name, "NN").unwrap()), name);
        }
        let mixed = problem_type("b8ohbs", "NN").unwrap().types;
        assert_eq!([mixed.a, mixed.b, mixed.output], [Bf8Ocp, F16, Bf16]);
    }

    #[test]
    fn an_error_states_the_correct_syntax() {
        for (text, advice) in [
            ("s,NN,1,2", "write TYPE,TRANS"),
            ("q,NN,1,2,3", "the types are s, d,"),
            ("d-xf32,NN,1,2,3", "unknown type `d-xf32`"),
            ("s,N,1,2,3", "two of N, T and C"),
            ("s,NN,1,2,-3", "K is `-3`"),
        ] {
            let error = text.parse::<GemmOption>().unwrap_err();
            assert!(error.contains(advice), "{error}");
        }
    }
}
