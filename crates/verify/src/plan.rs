//! Generates the smallest cases that take a solution through the code paths of its kernel.

use fastrand::Rng;
use tensile_core::WorkDistribution;
use tensile_core::index::{Predicate, SizeMapping};
use tensile_core::{Axis, Batching, Operand, ProblemType};

use super::case::{Case, ScalarKind};
use super::constraints::{AllowedSizes, CaseConstraints};
use super::epilogue_features::{self, EpilogueFeatures};
use super::template::{CaseTemplate, PartialTile, templates};

/// How many cases a solution gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestPlan {
    /// One random case of the thorough plan, for sweeps over very many kernels.
    Spot,
    /// Three cases: ragged and staggered, a partial band of tiles, and aligned. A kernel that
    /// routes gets a fourth, with experts.
    Quick,
    /// The quick cases, seven edge cases of the K loop, one case for each form of the epilogue, and
    /// cases with the gate.
    Thorough,
}

impl std::str::FromStr for TestPlan {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "spot" => Ok(Self::Spot),
            "quick" => Ok(Self::Quick),
            "thorough" => Ok(Self::Thorough),
            _ => Err("the plans are spot, quick and thorough"),
        }
    }
}

/// A case with more work than this, which is minutes on the simulator, is left out.
const MAX_WORK: usize = 1 << 36;

/// The loop iterations that a problem needs before the runtime distributes it by Stream-K.
const STREAM_K_ITERATIONS: usize = 30;

/// More than the lanes of two waves, which share the search for a tile's expert.
const MANY_EXPERTS: usize = 131;

impl TestPlan {
    /// Returns a case for the fix-up of HIP source, whose threads share an element of many splits.
    pub(super) fn many_splits(self, problem: &ProblemType, mapping: &SizeMapping) -> Option<Case> {
        const SPLITS: u32 = 37;
        let [rows, columns, _] = mapping.macro_tile.map(|edge| edge.min(21) as usize);
        let block = problem.types.a.weight_format().map_or(1, |x| x.block());
        let k = (SPLITS * mapping.depth_u.max(block) - block) as usize;
        (self == TestPlan::Thorough && mapping.adaptive && mapping.source_kernel).then(|| Case {
            purpose: "many splits",
            splits: Some(SPLITS),
            ..Case::of_gemm(problem, [rows, columns, 2, k])
        })
    }

    pub(super) fn cases(
        self,
        problem: &ProblemType,
        mapping: &SizeMapping,
        conditions: &[Predicate],
        seed: u64,
    ) -> Vec<Case> {
        let (count, budget) = match self {
            TestPlan::Spot => (1, 1 << 25),
            TestPlan::Quick => (3, 1 << 26),
            TestPlan::Thorough => (usize::MAX, 1 << 28),
        };
        let mut conditions = conditions.to_vec();
        if mapping.swaps_pairs(problem) {
            conditions.push(Predicate::SizeMultiple { index: 0, value: 2 });
        }
        let planner = CasePlanner {
            problem,
            mapping,
            constraints: CaseConstraints::of(&conditions, problem),
            budget,
        };
        let mut rng = Rng::with_seed(seed);
        let forms =
            epilogue_features::forms(&problem.epilogue) * usize::from(self == TestPlan::Thorough);
        let mut templates = templates(mapping, forms);
        if self == TestPlan::Spot {
            // Alone, a case of one element or with k = 0 would test too little.
            templates.retain(|x| x.edge != PartialTile::One && x.alpha != ScalarKind::Zero);
            rng.shuffle(&mut templates);
            for template in &mut templates {
                (template.features, template.extra_problems) = (EpilogueFeatures::Drawn(0.9), 1);
            }
        }
        let routes = mapping.routes && problem.batching == Batching::Strided;
        let first = templates.first().copied().filter(|_| routes);
        let cases = templates
            .iter()
            .filter_map(|&x| planner.launch(x, &mut rng));
        let mut cases = Vec::from_iter(cases.take(count));
        let experts: &[usize] = match self {
            TestPlan::Spot if first.is_none() || rng.bool() => &[],
            TestPlan::Thorough => &[4, 1, MANY_EXPERTS],
            _ => &[4],
        };
        for &count in experts {
            cases.extend(first.and_then(|x| planner.routed(x, count, &mut rng)));
        }
        let gated: &[usize] = match self {
            // A gate takes pairs of rows from one tile.
            _ if !problem.epilogue.gate || mapping.macro_tile[0] % 2 == 1 => &[],
            TestPlan::Spot if rng.u8(..4) == 0 => &[0],
            TestPlan::Thorough => &[0, 2],
            _ => &[],
        };
        let gated = Vec::from_iter(gated.iter().filter_map(|&at| templates.get(at)).map(
            |&template| CaseTemplate {
                purpose: "gated",
                gated: true,
                beta: ScalarKind::Zero,
                in_place: false,
                ..template
            },
        ));
        conditions.push(Predicate::SizeMultiple { index: 0, value: 2 });
        let planner = CasePlanner {
            constraints: CaseConstraints::of(&conditions, problem),
            ..planner
        };
        cases.extend(gated.iter().filter_map(|&x| planner.launch(x, &mut rng)));
        if let Some(&template) = gated.first().filter(|_| routes && !experts.is_empty()) {
            cases.extend(planner.routed(template, 4, &mut rng));
        }
        if self == TestPlan::Spot {
            cases.drain(..cases.len().saturating_sub(1));
        }
        cases
    }
}

/// Estimates a kernel's work at these sizes: the multiplications of whole tiles, plus an allowance for
/// the prologue and the store of each work-group.
fn work(mapping: &SizeMapping, [m, n, batch, k]: [usize; 4]) -> usize {
    let [rows, columns] = tile(mapping);
    let steps = k + 32 * mapping.global_split_u as usize;
    let factors = [
        m.next_multiple_of(rows),
        n.next_multiple_of(columns),
        batch,
        steps,
    ];
    factors.into_iter().fold(1, usize::saturating_mul)
}

fn tile(mapping: &SizeMapping) -> [usize; 2] {
    [0, 1].map(|axis| mapping.macro_tile[axis].clamp(1, 1 << 16) as usize)
}

struct CasePlanner<'a> {
    problem: &'a ProblemType,
    mapping: &'a SizeMapping,
    constraints: CaseConstraints,
    /// A case with more work than this drops tiles.
    budget: usize,
}

impl CasePlanner<'_> {
    /// Generates a case, the smaller problems of its group, and its number of compute units.
    fn launch(&self, template: CaseTemplate, rng: &mut Rng) -> Option<Case> {
        let mut case = self.case(template, rng)?;
        for number in (0..template.extra_problems).filter(|_| self.problem.grouped) {
            let other = CaseTemplate {
                purpose: "grouped",
                tiles: [1 + number % 2, 1],
                edge: PartialTile::Random,
                batch: 1,
                iterations: number % 3,
                tail: PartialTile::Random,
                alpha: ScalarKind::Random,
                ..template
            };
            case.group.extend(self.case(other, rng));
        }
        if self.mapping.adaptive {
            // On so few compute units, some tiles are often whole and the others split.
            case.compute_units = Some(rng.u32(2..7));
            case.splits = Some(rng.u32(1..5));
            case.group
                .iter_mut()
                .for_each(|x| x.splits = Some(rng.u32(1..4)));
        }
        if self.uses_stream_k() {
            // Either all work-groups split one leftover tile, or their ranges cross tile boundaries.
            let problems = std::iter::once(&case).chain(&case.group);
            case.compute_units = Some(match problems.map(|x| self.tiles(x)).sum::<u32>() {
                tiles @ 4.. if rng.bool() => tiles - 1,
                tiles => 4 * tiles + 1,
            });
        }
        Some(case)
    }

    /// Generates a case whose columns belong to `count` experts, of which some have none.
    fn routed(&self, template: CaseTemplate, count: usize, rng: &mut Rng) -> Option<Case> {
        let is_many = count == MANY_EXPERTS;
        let template = CaseTemplate {
            purpose: "experts",
            tiles: [1 + usize::from(!is_many), 3],
            batch: 1,
            iterations: usize::from(!is_many),
            ..template
        };
        let mut case = self.case(template, rng)?;
        let n = case.sizes[1] as i32;
        let cuts = [0; 3].map(|_| rng.i32(0..=n));
        let mut ends = Vec::from_iter((1..count).map(|_| cuts[rng.usize(..cuts.len())]));
        ends.push(n);
        ends.sort_unstable();
        case.route(ends);
        Some(case)
    }

    fn uses_stream_k(&self) -> bool {
        self.mapping.distribution() == WorkDistribution::StreamK
    }

    /// Counts the output tiles of a GEMM.
    fn tiles(&self, case: &Case) -> u32 {
        let outputs = &case.sizes[..self.problem.output_rank.into()];
        let units = tile(self.mapping).into_iter().chain([1]);
        (outputs.iter().zip(units))
            .fold(1, |tiles, (size, unit)| tiles * size.div_ceil(unit) as u32)
    }

    fn case(&self, mut template: CaseTemplate, rng: &mut Rng) -> Option<Case> {
        let (constraints, epilogue) = (&self.constraints, &self.problem.epilogue);
        // Such a kernel has no call without its bias gradient, and so none with a batch.
        if self.mapping.hipblaslt.is_some()
            && epilogue.bias_gradient.is_some()
            && !epilogue.gradient
        {
            template.batch = 1;
        }
        let aligned = template.edge == PartialTile::None;
        let gemm = constraints.as_gemm(aligned, rng)?;
        let volumes @ [.., k] = self.sizes(template, &gemm.constraints, rng)?;
        let mut case = Case::new(self.problem, gemm.sizes(volumes));
        case.purpose = template.purpose;
        // With few compute units, a persistent kernel loops, and split-K uses the wide helper kernel.
        if self.mapping.persistent_kernel != 0 || template.in_place {
            case.compute_units = Some(self.few_compute_units());
        }
        case.choose_epilogue(&self.problem.epilogue, template.features, rng);
        if template.gated {
            (case.epilogue.gate, case.epilogue.bias_gradient) = (Some(Axis::M), None);
        }
        if self.mapping.hipblaslt.is_some() {
            case.suit_hipblaslt(&self.problem.epilogue, &constraints.features);
            // Its kernels sum a bias gradient of only one matrix, and an input's only while they multiply.
            let source = case.epilogue.bias_gradient.map(|x| x.0);
            if source.is_some_and(|x| volumes[2] > 1 || x != Operand::D && k == 0) {
                return None;
            }
        }
        // Only a random alpha is scaled to bring the sums into an activation's nonlinear range.
        let is_free = template.alpha != ScalarKind::Zero && !case.epilogue.is_empty();
        case.alpha = constraints.alpha.unwrap_or(if is_free {
            ScalarKind::Random
        } else {
            template.alpha
        });
        if self.problem.use_beta {
            case.beta = constraints.beta.unwrap_or(template.beta);
        }
        // The runtime passes alpha = 0 as k = 0, which the kernel may not accept.
        if template.alpha == ScalarKind::Zero && k != 0 {
            return None;
        }

        let unit = if aligned { 8 } else { 1 };
        for (operand, mut fixed) in Operand::ALL.into_iter().zip(constraints.strides) {
            // Helper kernels and vector accesses need a first stride of 1.
            if aligned || operand >= Operand::C && self.mapping.global_split_u > 1 {
                fixed[0].get_or_insert(1);
            }
            let is_paired = operand >= Operand::C && self.mapping.swaps_pairs(self.problem);
            let gap = (unit * rng.usize(1..6)).next_multiple_of(1 + usize::from(is_paired));
            case.lay_out(self.problem, operand, gap, &fixed);
        }
        self.pad(&mut case, unit, rng);
        let [c, d] = [Operand::C as usize, Operand::D as usize];
        let can_share = constraints.strides[c] == constraints.strides[d];
        case.in_place = constraints.in_place || template.in_place && can_share;
        if case.in_place || constraints.same_output_strides {
            (case.strides[d], case.offsets[d]) = (case.strides[c].clone(), case.offsets[c]);
        }
        Some(case)
    }

    /// Makes up to a quarter of each padded axis zeros, at either end.
    fn pad(&self, case: &mut Case, unit: usize, rng: &mut Rng) {
        for (input, pads) in Operand::ALL.into_iter().zip(&self.problem.zero_pads) {
            let reach = |index: u8| {
                let dimension = self.problem.dimension(input, index).unwrap_or_default();
                let stride = case.strides[input as usize][usize::from(dimension)];
                stride * case.sizes[usize::from(index)].saturating_sub(1)
            };
            let in_memory = pads.iter().map(|pad| {
                let last = reach(pad.free) + reach(pad.summation);
                rng.usize(..=last / 4) / unit * unit..last + 1 - rng.usize(..=last / 4)
            });
            case.in_memory[input as usize] = in_memory.collect();
        }
    }

    fn few_compute_units(&self) -> u32 {
        if self.mapping.persistent_kernel > 1 {
            1
        } else {
            2
        }
    }

    fn sizes(
        &self,
        template: CaseTemplate,
        constraints: &[AllowedSizes; 4],
        rng: &mut Rng,
    ) -> Option<[usize; 4]> {
        let batch = constraints[2].fit(template.batch, 1)?;
        let k = self.choose_k(template, constraints[3], rng)?;
        let tile = tile(self.mapping);
        let edges = tile.map(|unit| match template.edge.of(unit, rng) {
            0 => unit,
            edge => edge,
        });
        let sizes = |tiles: [usize; 2]| {
            let size = |i: usize| constraints[i].fit((tiles[i] - 1) * tile[i] + edges[i], tile[i]);
            Some([size(0)?, size(1)?, batch, k])
        };

        let mut tiles = template.tiles;
        while tiles != [1, 1] && work(self.mapping, sizes(tiles)?) > self.budget {
            let longer = usize::from(tiles[1] >= tiles[0]);
            tiles[longer] = tiles[longer].div_ceil(2);
        }
        // A persistent kernel only loops with more tiles than work-groups.
        if self.mapping.persistent_kernel != 0 {
            let groups = self.few_compute_units() as usize
                * self.mapping.persistent_kernel.clamp(1, 1 << 16) as usize;
            for axis in [0, 1] {
                let across = sizes(tiles)?[1 - axis].div_ceil(tile[1 - axis]).max(1);
                tiles[axis] = tiles[axis].max(groups / across + 1);
                tiles[axis] = sizes(tiles)?[axis].div_ceil(tile[axis]).max(1);
            }
        }
        sizes(tiles).filter(|&sizes| work(self.mapping, sizes) <= MAX_WORK)
    }

    fn choose_k(
        &self,
        template: CaseTemplate,
        constraints: AllowedSizes,
        rng: &mut Rng,
    ) -> Option<usize> {
        let [k_tile, splits] = [self.mapping.depth_u, self.mapping.global_split_u];
        let [k_tile, splits] = [k_tile, splits].map(|count| count.clamp(1, 1 << 16) as usize);
        // With a random tail, some splits also run one iteration more than the others.
        let uneven = match template.tail {
            PartialTile::Random => rng.usize(..splits),
            _ => 0,
        };
        let for_stream_k =
            STREAM_K_ITERATIONS * usize::from(self.uses_stream_k() && template.iterations > 0);
        let wanted = (template.iterations * splits + for_stream_k + uneven) * k_tile
            + template.tail.of(k_tile, rng);
        constraints.fit(wanted, k_tile * splits)
    }
}

#[cfg(test)]
mod tests {
    use tensile_core::{DataType, ElementTypes};

    use super::*;

    fn cases(
        plan: TestPlan,
        change: impl Fn(&mut SizeMapping),
        conditions: &[Predicate],
    ) -> Vec<Case> {
        let mut mapping = SizeMapping {
            macro_tile: [32, 16, 1],
            depth_u: 8,
            global_split_u: 1,
            ..SizeMapping::default()
        };
        change(&mut mapping);
        let problem = ProblemType::gemm(ElementTypes::uniform(DataType::F32), false, false);
        plan.cases(&problem, &mapping, conditions, 1)
    }

    #[test]
    fn the_thorough_plan_runs_zero_to_three_iterations_with_and_without_a_tail() {
        let cases = cases(TestPlan::Thorough, |_| (), &[]);
        let loops: Vec<_> = cases
            .iter()
            .map(|x| (x.sizes[3] / 8, x.sizes[3] % 8 != 0))
            .collect();
        for iterations in 0..4 {
            assert!(loops.contains(&(iterations, true)) && loops.contains(&(iterations, false)));
        }
    }

    #[test]
    fn the_quick_plan_staggers_a_split_k_loop_and_ends_in_a_partial_band() {
        for (band, axis, tile) in [(8, 1, 16), (-8, 0, 32)] {
            let change = |mapping: &mut SizeMapping| {
                mapping.work_group_mapping = band;
                (mapping.stagger_u, mapping.stagger_stride_shift) = (32, 3);
                mapping.global_split_u = 5;
            };
            let cases = cases(TestPlan::Quick, change, &[]);
            assert!(cases[0].sizes[3] / (8 * 5) >= 2 << 3);
            assert_eq!(cases[1].sizes[axis].div_ceil(tile), 10);
            assert!(cases[2].sizes[2] > 1);
        }
    }

    #[test]
    fn a_persistent_kernel_always_has_more_tiles_than_work_groups() {
        let narrow = [Predicate::SizeLessThan {
            index: 0,
            value: 33,
        }];
        for case in cases(
            TestPlan::Thorough,
            |mapping| mapping.persistent_kernel = 4,
            &narrow,
        ) {
            let tiles = case.sizes[0].div_ceil(32) * case.sizes[1].div_ceil(16);
            assert!(tiles > 4 * case.compute_units.unwrap() as usize, "{case}");
        }
    }
}
