//! Parses contractions in `einsum` notation, such as `"abk,kc->abc"`.

use super::{MAX_INDICES, MAX_RANK, Problem};
use crate::error::require;
use crate::{ElementTypes, Error, Mistake, Operand, ProblemType};

/// The tensors that have a view.
const VIEWED: [Operand; 3] = [Operand::A, Operand::B, Operand::D];

/// The sizes and strides of a tensor, in the order of its letters. Strides count elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    sizes: Vec<u64>,
    strides: Vec<u64>,
}

impl View {
    /// Describes a tensor with any strides. An input's strides may be 0 or may overlap.
    pub fn new(sizes: &[u64], strides: &[u64]) -> Self {
        View {
            sizes: sizes.to_vec(),
            strides: strides.to_vec(),
        }
    }

    /// Describes a dense tensor whose first index varies fastest.
    pub fn column_major(sizes: &[u64]) -> Self {
        let times = |stride: u64, &size: &u64| stride.saturating_mul(size.max(1));
        let stride = |rank: usize| sizes[..rank].iter().fold(1, times);
        View::new(sizes, &Vec::from_iter((0..sizes.len()).map(stride)))
    }

    /// Describes a dense tensor whose last index varies fastest, as in NumPy and PyTorch.
    pub fn row_major(sizes: &[u64]) -> Self {
        let mut view = View::column_major(&Vec::from_iter(sizes.iter().rev().copied()));
        view.sizes.reverse();
        view.strides.reverse();
        view
    }
}

/// One dimension of a tensor.
#[derive(Clone, Copy)]
struct LetterDim {
    letter: char,
    size: u64,
    stride: u64,
}

fn find(tensor: &[LetterDim], letter: char) -> Option<usize> {
    tensor.iter().position(|x| x.letter == letter)
}

impl Problem {
    /// Builds the contraction that `equation` describes, such as `"abk,kc->abc"`, over views of A,
    /// B and D. C has the same layout as D.
    ///
    /// A letter that is not in the output is summed over, and one that is repeated in an input
    /// takes its diagonal. The problem's own dimensions are each view's dimensions, sorted by
    /// stride.
    ///
    /// ```
    /// use tensile_rt::{DataType, ElementTypes, Problem, View};
    ///
    /// let types = ElementTypes::uniform(DataType::F32);
    /// let views = [&[4, 5, 6][..], &[6, 7], &[4, 5, 7]].map(View::row_major);
    /// let problem = Problem::einsum("abk,kc->abc", types, &views)?.alpha(2.0);
    /// # Ok::<(), tensile_rt::Error>(())
    /// ```
    pub fn einsum(equation: &str, types: ElementTypes, views: &[View; 3]) -> Result<Self, Error> {
        let problem = contraction(equation, types, views);
        problem.map_err(|error| error.within(format_args!("einsum {equation:?}")))
    }
}

fn contraction(equation: &str, types: ElementTypes, views: &[View; 3]) -> Result<Problem, Error> {
    let terms = terms(equation)?;
    let mut tensors: [Vec<LetterDim>; 3] = Default::default();
    for (nth, operand) in VIEWED.into_iter().enumerate() {
        tensors[nth] = label(operand, &terms[nth], &views[nth])?;
    }
    check_sizes(&tensors)?;
    let [mut a, mut b, mut d] = tensors;
    (a, b) = (diagonal(&a), diagonal(&b));
    broadcast_summations(&a, &mut b, &d);
    broadcast_summations(&b, &mut a, &d);
    for tensor in [&mut a, &mut b, &mut d] {
        tensor.sort_by_key(|x| (x.size == 1 || x.stride == 0, x.stride));
    }

    let summations = a.iter().filter(|x| find(&d, x.letter).is_none());
    let indices: Vec<LetterDim> = d.iter().chain(summations).copied().collect();
    let rank = a.len().max(b.len()).max(d.len());
    require!(
        TooLarge,
        indices.len() <= MAX_INDICES && rank <= MAX_RANK,
        "it has {} indices, and a tensor with {rank}; the most are {MAX_INDICES} and {MAX_RANK}",
        indices.len()
    );
    let numbers = |tensor: &[LetterDim]| {
        let numbers = tensor.iter().filter_map(|x| find(&indices, x.letter));
        numbers.map(|number| number as u8).collect()
    };
    let problem_type = ProblemType::contraction(types, numbers(&a), numbers(&b), d.len() as u8);
    let sizes = Vec::from_iter(indices.iter().map(|x| x.size));
    let mut problem = Problem::new(&problem_type, &sizes)?;
    for (operand, tensor) in Operand::ALL.into_iter().zip([&a, &b, &d, &d]) {
        problem = problem.strides(operand, &Vec::from_iter(tensor.iter().map(|x| x.stride)))?;
    }
    let name = |index: usize| format!("index `{}`", indices[index].letter);
    problem.shape.check_output_is_distinct(name)?;
    // A dense D stays dense when a gate halves it.
    let (shape, output) = (&problem.shape, Operand::D);
    if shape.bytes(output)
        == shape
            .elements(output)
            .saturating_mul(shape.element_size(output))
    {
        problem.own_strides = 0;
    }
    Ok(problem)
}

/// Splits an equation into the letters of A, B and D.
fn terms(equation: &str) -> Result<[String; 3], Error> {
    let text: String = equation.split_whitespace().collect();
    let no_output = || {
        Error::invalid(
            Mistake::Equation,
            "it has no `->` and output, as in `abk,kc->abc`",
        )
    };
    let (inputs, d) = text.split_once("->").ok_or_else(no_output)?;
    let inputs = Vec::from_iter(inputs.split(','));
    let [a, b] = inputs[..] else {
        return Err(Error::invalid(
            Mistake::Equation,
            format!(
                "it needs two inputs, as in `abk,kc->abc`, but has {}",
                inputs.len()
            ),
        ));
    };
    for letter in [a, b, d].into_iter().flat_map(str::chars) {
        require!(
            Equation,
            letter.is_alphabetic(),
            "{letter:?} is not an index; write each as one letter"
        );
    }
    for letter in d.chars() {
        require!(
            Equation,
            d.matches(letter).count() == 1,
            "index `{letter}` appears twice in the output"
        );
        require!(
            Equation,
            a.contains(letter) || b.contains(letter),
            "index `{letter}` of the output appears in neither input"
        );
    }
    Ok([a, b, d].map(String::from))
}

fn label(operand: Operand, letters: &str, view: &View) -> Result<Vec<LetterDim>, Error> {
    let rank = letters.chars().count();
    let (sizes, strides) = (view.sizes.len(), view.strides.len());
    require!(
        Shape,
        rank == sizes && rank == strides,
        "{operand:?} has the {rank} indices `{letters}`, but its view has {sizes} sizes and {strides} strides"
    );
    let dimensions = letters.chars().zip(&view.sizes).zip(&view.strides);
    let labelled = dimensions.map(|((letter, &size), &stride)| LetterDim {
        letter,
        size,
        stride,
    });
    Ok(labelled.collect())
}

fn check_sizes(tensors: &[Vec<LetterDim>; 3]) -> Result<(), Error> {
    let mut first_seen = std::collections::HashMap::new();
    for (operand, tensor) in VIEWED.into_iter().zip(tensors) {
        for &LetterDim { letter, size, .. } in tensor {
            let (earlier, expected) = *first_seen.entry(letter).or_insert((operand, size));
            require!(
                Shape,
                size == expected,
                "index `{letter}` has size {expected} in {earlier:?}, but {size} in {operand:?}"
            );
        }
    }
    Ok(())
}

/// Merges the dimensions that share a letter.
fn diagonal(tensor: &[LetterDim]) -> Vec<LetterDim> {
    let mut distinct: Vec<LetterDim> = Vec::new();
    for &dimension in tensor {
        match find(&distinct, dimension.letter) {
            Some(nth) => {
                distinct[nth].stride = distinct[nth].stride.saturating_add(dimension.stride)
            }
            None => distinct.push(dimension),
        }
    }
    distinct
}

/// Adds each summation index that only `from` has to the other input, with stride 0.
fn broadcast_summations(from: &[LetterDim], to: &mut Vec<LetterDim>, output: &[LetterDim]) {
    for &LetterDim { letter, size, .. } in from {
        if find(to, letter).or(find(output, letter)).is_none() {
            to.push(LetterDim {
                letter,
                size,
                stride: 0,
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DataType;

    fn einsum(equation: &str, views: [View; 3]) -> Result<Problem, Error> {
        Problem::einsum(equation, ElementTypes::uniform(DataType::F32), &views)
    }

    fn dense() -> [View; 3] {
        [&[4, 5, 6][..], &[6, 7], &[4, 5, 7]].map(View::row_major)
    }

    #[test]
    fn indices_are_numbered_by_the_strides_of_the_output() {
        let problem = einsum("abk, kc -> abc", dense()).unwrap();
        assert_eq!(
            problem.shape.kind.to_problem_type().operation(),
            "Contraction_l_Aljk_Bil_Cijk_Dijk"
        );
        assert_eq!(problem.shape.sizes[..4], [7, 5, 4, 6]);
    }

    #[test]
    fn a_malformed_equation_is_refused_by_its_index() {
        for (equation, cause) in [
            ("abk,kc", "has no `->`"),
            ("abk->abc", "two inputs"),
            ("ab,k,kc->abc", "but has 3"),
            ("abk,kc->ab->c", "'-' is not an index"),
            ("...k,kc->...c", "'.' is not an index"),
            ("abk,kc->abb", "index `b` appears twice"),
            ("abk,kc->abz", "index `z` of the output"),
            ("abk,kcd->abc", "B has the 3 indices `kcd`"),
            ("akb,kc->abc", "index `k` has size 5 in A, but 6 in B"),
            ("abk,kc->acb", "index `c` has size 7 in B, but 5 in D"),
            ("aak,kc->akc", "index `a` has size 4 in A, but 5 in A"),
        ] {
            let error = einsum(equation, dense()).unwrap_err().to_string();
            assert!(error.contains(cause) && error.contains(equation), "{error}");
        }
    }

    #[test]
    fn an_output_that_overlaps_is_refused_by_its_index() {
        for (strides, letter) in [([35, 6, 1], 'b'), ([0, 7, 1], 'a'), ([1 << 62; 3], 'b')] {
            let [a, b, _] = dense();
            let error = einsum("abk,kc->abc", [a, b, View::new(&[4, 5, 7], &strides)]);
            let error = error.unwrap_err().to_string();
            let cause = format!("overlaps itself: the stride of its index `{letter}`");
            assert!(error.contains(&cause), "{error}");
        }
    }
}
