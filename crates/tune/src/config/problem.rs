//! Reads a config's problem type.

use tensile_build::tools::lite_features;
use tensile_core::{Batching, InputRounding, Operand, ProblemType, Processor};
use tensile_logic::yaml::{Node, Result};
use tensile_logic::{Dialect, LogicMap, LogicSolution, LogicValue, ReadContext, logic_map, maps};

use super::convolution::Convolution;
use super::padding::Padding;
use super::{domains, indices, spelling};

/// A problem type, with everything else that the config says about it.
#[derive(Clone, Debug)]
pub struct ProblemSpec {
    context: ReadContext,
    /// The problem type.
    pub problem: ProblemType,
    /// Its keys in a logic file.
    pub keys: LogicMap,
    /// The keys that the config has. What they say of 8-bit floats may depend on the card.
    given: LogicMap,
    /// For A and B: the indices whose stride is given, with that stride.
    constant_strides: [Vec<(usize, u64)>; 2],
    /// The lengths of its zero padding.
    pub(super) padding: Padding,
    /// The convolution that it was written as, if any.
    pub(super) convolution: Option<Convolution>,
}

impl ProblemSpec {
    pub(super) fn read(map: Node, dialect: Dialect) -> Result<Self> {
        let known: Vec<_> = maps::problem_keys(dialect).map(|(key, _)| key).collect();
        spelling::only(map, &known)?;
        if let Some(convolution) = Convolution::read(map)? {
            return ProblemSpec::from_convolution(map, convolution, dialect);
        }
        let context = ReadContext::new(dialect, None);
        let problem = maps::problem_type(map, context)?;
        let is_read = |key: &str| maps::problem_keys(dialect).any(|x| x.0 == key && x.1.is_read());
        let mut given = LogicMap::read(map)?;
        given.retain(|key| is_read(key) || key.starts_with("SetConstStride"));
        // Upstream needs this key, and its tools expect the types as numbers.
        let mut keys = logic_map! {"OperationType": "GEMM"};
        keys.update(&given);
        keys.update(&maps::type_keys(&problem, dialect));
        keys.update(&maps::index_keys(&problem));
        let [a, b] = ["SetConstStrideA", "SetConstStrideB"].map(|key| constant_strides(map, key));
        Ok(ProblemSpec {
            context,
            problem,
            keys,
            given,
            constant_strides: [a?, b?],
            padding: Padding::read(map)?,
            convolution: None,
        })
    }

    fn from_convolution(map: Node, convolution: Convolution, dialect: Dialect) -> Result<Self> {
        let mut keys = LogicMap::read(map)?;
        keys.retain(|key| key != "ConvolutionConfig");
        keys.update(&convolution.as_contraction());
        let spec = ProblemSpec::read(LogicValue::Map(keys).to_document().root(), dialect);
        Ok(ProblemSpec {
            convolution: Some(convolution),
            ..spec.map_err(|error| map.error(error.message))?
        })
    }

    pub(super) fn adapt_to(&mut self, processor: Processor) -> Result<()> {
        self.context.processor = Some(processor);
        let document = LogicValue::Map(self.given.clone()).to_document();
        self.problem = maps::problem_type(document.root(), self.context)?;
        self.keys
            .update(&maps::type_keys(&self.problem, self.context.dialect));
        Ok(())
    }

    /// Derives the kernel and the index record of a solution with these parameters.
    pub fn solution(&self, parameters: &LogicMap) -> std::result::Result<LogicSolution, String> {
        let document = LogicValue::Map(parameters.clone()).to_document();
        maps::solution(document.root(), &self.problem, self.context).map_err(|error| error.message)
    }

    pub(super) fn constant_stride(&self, operand: Operand, dimension: usize) -> Option<u64> {
        let index = indices(&self.problem, operand)[dimension];
        let mut given = self.constant_strides.get(operand as usize)?.iter();
        Some(given.find(|(of, _)| *of == index)?.1)
    }

    /// Returns the role of each index: 0 batch, 1 summation, 2 free in A, 3 free in B.
    pub fn index_order(&self) -> Vec<u8> {
        maps::index_order(&self.problem)
    }

    /// Returns upstream's name for it, such as `Cijk_Ailk_Bljk_SB`.
    pub fn name(&self) -> String {
        let (problem, types) = (&self.problem, self.problem.types);
        let operation = problem.operation();
        let tensors: Vec<_> = operation.split('_').skip(2).collect();
        let letters = [types.a, types.b, types.output, types.compute].map(|x| x.letter());
        let [a, b, output, compute] = letters;
        let parts = [
            (types.b != types.a, b),
            (types.compute != types.a, &format!("{output}{compute}_")),
            (problem.use_beta, "B"),
            (problem.high_precision_accumulate, "H"),
            (problem.input_rounding == InputRounding::Bf16Truncated, "R"),
            (problem.input_rounding == InputRounding::Bf16Rounded, "RZ"),
            (problem.initial_strides_ab, "I"),
            (problem.initial_strides_cd, "Ic"),
            (problem.batching == Batching::Pointers, "_GB"),
            (problem.input_rounding == InputRounding::Xf32, "_MX"),
            (problem.stochastic_rounding, "_SR"),
            (true, &lite_features(problem)),
        ];
        let ending: String = parts.iter().filter(|x| x.0).map(|x| x.1).collect();
        format!("{}_{}_{}_{a}{ending}", tensors[2], tensors[0], tensors[1])
    }
}

fn constant_strides(map: Node, key: &str) -> Result<Vec<(usize, u64)>> {
    let Some(list) = map.get(key)? else {
        return Ok(Vec::new());
    };
    let pair = |pair: Node| {
        let [index, stride] = pair.exact_items("[index, stride]")?;
        let index = index.integer()?;
        Ok((index, domains::number(key, stride, 0, u32::MAX.into())?))
    };
    list.items()?.map(pair).collect()
}
