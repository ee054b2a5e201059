//! A solution as hipBLASLt's index has it, and its translation to our record and back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::helper::axis_bits;
use super::predicate::{self, LtPredicate};
use super::{LtActivations, LtLaunch, LtReduction, names};
use crate::index::{
    CallFeature, LinearModel, Predicate, SizeMapping, SolutionRecord, SolutionType, TypeName,
};
use crate::{
    Accumulation, ActivationKind, Axis, DataType, ElementTypes, EpilogueType, InputRounding,
    Operand, ProblemType, Processor, ScaleShape,
};

/// The least k of a split that a caller chose, if the solution names none.
const USUAL_LEAST_K: u64 = 32;

/// One entry of an index's `solutions`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LtSolution {
    name: String,
    kernel_name: String,
    problem_type: LtProblemType,
    hardware_predicate: LtPredicate,
    problem_predicate: LtPredicate,
    task_predicate: Option<LtPredicate>,
    size_mapping: LtSizeMapping,
    internal_args_support: LtArgumentSupport,
    debug_kernel: bool,
    library_logic_index: Option<i32>,
    index: u32,
    #[serde(skip_deserializing)]
    ideals: BTreeMap<String, f64>,
    #[serde(skip_deserializing)]
    linear_model: LinearModel,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LtProblemType {
    operation_identifier: String,
    trans_a: bool,
    trans_b: bool,
    compute_input_type: String,
    a_type: String,
    b_type: String,
    c_type: String,
    d_type: String,
    e_type: String,
    compute_type: String,
    use_beta: bool,
    use_bias: u8,
    bias_src_white_list: Vec<u8>,
    use_e: bool,
    use_scale_a_b: String,
    use_scale_c_d: bool,
    use_scale_alpha_vec: u8,
    bias_data_type_white_list: Vec<String>,
    high_precision_accumulate: bool,
    use_initial_strides_a_b: bool,
    use_initial_strides_c_d: bool,
    strided_batched: bool,
    grouped_gemm: bool,
    use_gradient: bool,
    activation_type: String,
    activation_arg_length: u8,
    activation_compute_data_type: String,
    activation_no_guard: bool,
    sparse: u8,
    f32_xdl_math_op: TypeName,
    support_device_user_arguments: bool,
    output_amax_d: bool,
    swizzle_tensor_a: bool,
    swizzle_tensor_b: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LtSizeMapping {
    wave_num: u8,
    work_group: [u32; 3],
    macro_tile: [u32; 3],
    thread_tile: [u32; 2],
    matrix_instruction: Vec<u16>,
    grvw_a: u8,
    grvw_b: u8,
    gwvw_c: u8,
    gwvw_d: u8,
    depth_u: u32,
    stagger_u: u32,
    stagger_u_mapping: u8,
    global_split_u_p_g_r: u16,
    global_split_u: i32,
    stagger_stride_shift: u32,
    work_group_mapping: i32,
    pack_batch_dims: u32,
    magic_div_alg: u32,
    stream_k: u32,
    stream_k_atomic: u32,
    source_kernel: bool,
    global_accumulation: u8,
    workspace_size_per_elem_c: u32,
    workspace_size_per_elem_bias: u8,
    activation_fused: bool,
    #[serde(rename = "CustomKernelName")]
    custom_kernel_name: String,
    work_group_mapping_x_c_c: i16,
    work_group_mapping_x_c_c_group: i16,
    global_split_u_coalesced: bool,
    global_split_u_work_group_mapping_round_robin: bool,
    #[serde(rename = "CUOccupancy")]
    occupancy: i32,
    #[serde(rename = "PrefetchGlobalRead")]
    prefetch_global_read: i32,
    #[serde(rename = "MathClocksUnrolledLoop")]
    loop_clocks: i32,
    synchronizer_size_per_w_g: u32,
    non_temporal_a: u8,
    non_temporal_b: u8,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LtArgumentSupport {
    version: u8,
    gsu: bool,
    wgm: bool,
    stagger_u: bool,
    use_universal_args: bool,
    use_s_f_c: bool,
}

impl LtProblemType {
    fn of(problem: &ProblemType) -> Option<Self> {
        let (types, epilogue) = (problem.types, &problem.epilogue);
        let name = |data_type| names::type_name(data_type).to_owned();
        let [trans_a, trans_b] = problem.as_gemm()?.transposed;
        Some(LtProblemType {
            operation_identifier: problem.operation(),
            trans_a,
            trans_b,
            compute_input_type: names::pair(problem.math_types()).0.into(),
            a_type: name(types.a),
            b_type: name(types.b),
            c_type: name(types.output),
            d_type: name(types.output),
            e_type: name(epilogue.auxiliary.unwrap_or(types.output)),
            compute_type: name(types.compute),
            use_beta: problem.use_beta,
            use_bias: predicate::bias_axes(epilogue),
            bias_src_white_list: predicate::bias_sources(epilogue),
            use_e: epilogue.auxiliary.is_some(),
            use_scale_a_b: predicate::scale_shape(epilogue).into(),
            use_scale_c_d: epilogue.output_scales,
            use_scale_alpha_vec: axis_bits(&epilogue.alpha_axes),
            bias_data_type_white_list: predicate::type_names(&epilogue.bias_types),
            high_precision_accumulate: problem.high_precision_accumulate,
            strided_batched: true,
            grouped_gemm: problem.grouped,
            use_gradient: epilogue.gradient || epilogue.bias_gradient.is_some(),
            activation_type: predicate::activation_set(epilogue).into(),
            activation_arg_length: 2 * u8::from(!epilogue.activations.is_empty()),
            activation_compute_data_type: name(types.compute),
            f32_xdl_math_op: SolutionType::from(problem).f32_xdl_math_op,
            sparse: predicate::sparse_code(problem),
            support_device_user_arguments: problem.sparse_input().is_none(),
            output_amax_d: epilogue.largest_magnitude,
            swizzle_tensor_a: problem.storage[0].swizzled,
            swizzle_tensor_b: problem.storage[1].swizzled,
            ..LtProblemType::default()
        })
    }

    /// `listed` holds the names of the activations that the solution's predicate allows.
    fn translated(&self, listed: Option<&[String]>) -> Option<ProblemType> {
        let [a, b, output, compute] =
            [&self.a_type, &self.b_type, &self.d_type, &self.compute_type]
                .map(|name| names::data_type(name));
        let types = ElementTypes::mixed(a?, b?, output?, compute?);
        let mut problem = ProblemType::from_operation(&self.operation_identifier, types)?;
        let math = names::pair_types(&self.compute_input_type)?;
        problem.input_rounding = match predicate::rounded_to([types.a, types.b], math) {
            Some(types) => InputRounding::To(types),
            None if self.f32_xdl_math_op == TypeName::XFloat32 => InputRounding::Xf32,
            None => InputRounding::Exact,
        };
        (problem.use_beta, problem.grouped) = (self.use_beta, self.grouped_gemm);
        problem.high_precision_accumulate = self.high_precision_accumulate;
        problem.storage = predicate::sparse_storage(self.sparse)?;
        problem.epilogue = self.epilogue(listed, types.compute)?;
        (self.c_type == self.d_type).then_some(problem)
    }

    fn epilogue(&self, listed: Option<&[String]>, compute: DataType) -> Option<EpilogueType> {
        let axes = |bits: u8| {
            let is_set = move |&axis: &Axis| bits >> axis as u8 & 1 == 1;
            Vec::from_iter([Axis::M, Axis::N].into_iter().filter(is_set))
        };
        let gradient = self.use_gradient && self.use_e;
        let mut epilogue = EpilogueType {
            alpha_axes: axes(self.use_scale_alpha_vec),
            input_scales: match self.use_scale_a_b.as_str() {
                "" => None,
                "Scalar" => Some(ScaleShape::Scalar),
                "Vector" => Some(ScaleShape::Vector),
                _ => return None,
            },
            output_scales: self.use_scale_c_d,
            largest_magnitude: self.output_amax_d,
            gradient,
            ..EpilogueType::default()
        };
        if self.use_e {
            epilogue.auxiliary = Some(names::data_type(&self.e_type)?);
        }
        if self.use_bias != 0 {
            let types = self.bias_data_type_white_list.iter();
            epilogue.bias_types = types.filter_map(|name| names::data_type(name)).collect();
            epilogue.bias_types.sort_unstable();
            match self.use_gradient {
                true => {
                    let source = usize::from(*self.bias_src_white_list.first()?);
                    epilogue.bias_gradient = Some(*Operand::ALL.get(source)?);
                }
                false => epilogue.bias_axes = axes(self.use_bias),
            }
        }
        epilogue.activations = match self.activations() {
            _ if self.activation_type == "None" => Vec::new(),
            LtActivations::Fixed(_) => vec![names::activation(&self.activation_type)?],
            set => {
                let is_listed = |&kind: &ActivationKind| {
                    let name = names::activation_name(kind);
                    listed.is_none_or(|listed| listed.iter().any(|x| x == name))
                };
                Vec::from_iter(set.kinds(compute, gradient).into_iter().filter(is_listed))
            }
        };
        // Without any activation, the kernel's arguments would be misplaced.
        (epilogue.activations.is_empty() == (self.activation_type == "None")).then_some(epilogue)
    }

    fn activations(&self) -> LtActivations {
        match self.activation_type.as_str() {
            "None" | "Hipblaslt_all" => LtActivations::Offered,
            "All" => LtActivations::All,
            _ => LtActivations::Fixed(self.activation_arg_length.min(2)),
        }
    }
}

impl LtSizeMapping {
    fn of(mapping: &SizeMapping, launch: &LtLaunch, problem: &ProblemType) -> Self {
        let [grvw_a, grvw_b, store_width] = launch.widths;
        LtSizeMapping {
            wave_num: launch.waves,
            work_group: mapping.work_group,
            macro_tile: mapping.macro_tile,
            thread_tile: mapping.thread_tile,
            matrix_instruction: launch.matrix_instruction.map_or(Vec::new(), Vec::from),
            grvw_a,
            grvw_b,
            gwvw_c: store_width,
            gwvw_d: store_width,
            depth_u: mapping.depth_u,
            stagger_u: mapping.stagger_u,
            stagger_u_mapping: launch.stagger_mapping,
            global_split_u_p_g_r: launch.named_splits,
            global_split_u: match mapping.automatic_splits {
                true => -1,
                false => mapping.global_split_u as i32,
            },
            stagger_stride_shift: mapping.stagger_stride_shift,
            work_group_mapping: mapping.work_group_mapping,
            magic_div_alg: 2,
            stream_k: mapping.stream_k,
            global_accumulation: 2,
            workspace_size_per_elem_c: problem.accumulator().size(),
            activation_fused: true,
            work_group_mapping_x_c_c: launch.xcds,
            work_group_mapping_x_c_c_group: launch.xcd_chunk,
            occupancy: 1,
            prefetch_global_read: 2,
            // The host divides by it.
            synchronizer_size_per_w_g: 1,
            ..LtSizeMapping::default()
        }
    }
}

impl LtSolution {
    /// Translates one of our records for `card`. Returns `None` unless it has hipBLASLt's ABI.
    pub fn of(record: &SolutionRecord, card: Option<Processor>) -> Option<Self> {
        let (mapping, problem) = (&record.size_mapping, record.problem_type.to_problem_type()?);
        let (launch, epilogue) = (mapping.hipblaslt?, &problem.epilogue);
        let size_mapping = LtSizeMapping::of(mapping, &launch, &problem);
        let splits = i64::from(size_mapping.global_split_u);

        let mut terms = LtPredicate::of(&record.problem_predicate).terms().to_vec();
        let mut least_k = USUAL_LEAST_K;
        for term in record.problem_predicate.terms() {
            match *term {
                Predicate::GlobalSplitUCheckMinK { value } => {
                    least_k = value / u64::from(mapping.global_split_u.max(1))
                }
                Predicate::BufferStoreOffsetLimitCheck { value } => {
                    terms.push(LtPredicate::AddendOffsetLimitCheck { value })
                }
                _ => {}
            }
        }
        let kinds = epilogue.activations.iter();
        let kinds = kinds.map(|&kind| names::activation_name(kind).to_owned());
        let [rows, columns, _] = mapping.macro_tile.map(i64::from);
        #[rustfmt::skip]
        terms.extend([
            LtPredicate::BiasDataTypeWhiteList { value: predicate::type_names(&epilogue.bias_types) },
            LtPredicate::BiasSrcWhiteList { value: predicate::bias_sources(epilogue) },
            LtPredicate::ActivationEnumWhiteList { value: kinds.collect() },
            LtPredicate::GlobalSplitUCheckMinK { value: [least_k as i64, splits] },
            LtPredicate::WorkgroupNumberCheck { index: 0, value: [rows, columns, splits] },
        ]);
        let band = mapping.work_group_mapping;
        Some(LtSolution {
            name: format!("{}_GSU{splits}_WGM{band}", record.name).replace('-', "n"),
            kernel_name: record.name.clone(),
            problem_type: LtProblemType::of(&problem)?,
            // A number finds the solutions of every card, and only this tells them apart.
            hardware_predicate: LtPredicate::of(&Predicate::AmdGpu {
                value: Box::new(Predicate::all(card.map(|card| Predicate::Processor {
                    value: card.name().into(),
                }))),
            }),
            problem_predicate: LtPredicate::And { value: terms },
            task_predicate: Some(LtPredicate::Common(Predicate::WorkspaceCheck)),
            size_mapping,
            internal_args_support: LtArgumentSupport {
                version: launch.version,
                gsu: launch.takes_splits && mapping.stream_k == 0,
                wgm: launch.takes_mapping,
                stagger_u: launch.takes_stagger,
                use_universal_args: true,
                use_s_f_c: false,
            },
            debug_kernel: false,
            library_logic_index: record.library_logic_index.or(Some(-1)),
            index: record.index,
            ideals: BTreeMap::new(),
            linear_model: LinearModel::default(),
        })
    }

    /// Translates it to one of our records. An error names the solution.
    pub(super) fn into_record(self) -> Result<SolutionRecord, String> {
        let terms = self.problem_predicate.terms();
        let listed = terms.iter().find_map(|term| match term {
            LtPredicate::ActivationEnumWhiteList { value } => Some(&value[..]),
            _ => None,
        });
        let problem = self.problem_type.translated(listed).ok_or_else(|| {
            let (index, name) = (self.index, &self.kernel_name);
            format!("solution {index} has a type or an epilogue that we do not know: {name}")
        })?;
        // The solution's type says the other features, and any kernel can run a single problem.
        let matters = |term: &Predicate| match *term {
            Predicate::Uses { feature, value } => value && feature != CallFeature::Group,
            _ => *term != Predicate::True,
        };
        let conditions = terms.iter().map(LtPredicate::translated).filter(matters);
        Ok(SolutionRecord {
            problem_type: SolutionType::from(&problem),
            hardware_predicate: self.hardware_predicate.translated(),
            problem_predicate: Predicate::all(conditions),
            task_predicate: Predicate::WorkspaceCheck,
            size_mapping: self.size_mapping(),
            debug_kernel: self.debug_kernel,
            library_logic_index: self.library_logic_index,
            index: self.index,
            ideals: BTreeMap::new(),
            linear_model: LinearModel::default(),
            profile: None,
            authority: Default::default(),
            name: self.kernel_name,
        })
    }

    fn size_mapping(&self) -> SizeMapping {
        let (own, support) = (&self.size_mapping, &self.internal_args_support);
        let splits = own.global_split_u.max(1) as u32;
        let flags = [
            own.global_split_u_work_group_mapping_round_robin,
            own.global_split_u_coalesced,
        ];
        let launch = LtLaunch {
            version: support.version,
            takes_splits: support.gsu,
            takes_mapping: support.wgm,
            takes_stagger: support.stagger_u,
            reduction: match own.global_accumulation {
                0 | 1 => LtReduction::Atomic,
                3 => LtReduction::SameKernel,
                _ => LtReduction::SecondKernel,
            },
            named_splits: own.global_split_u_p_g_r.max(1),
            split_flags: u16::from(flags[0]) << 14 | u16::from(flags[1]) << 15,
            stagger_mapping: own.stagger_u_mapping,
            xcds: own.work_group_mapping_x_c_c,
            xcd_chunk: own.work_group_mapping_x_c_c_group,
            activations: self.problem_type.activations(),
            synchronizer_words: own.synchronizer_size_per_w_g,
            bias_workspace: own.workspace_size_per_elem_bias,
            matrix_instruction: own.matrix_instruction[..].try_into().ok(),
            widths: [own.grvw_a, own.grvw_b, own.gwvw_d],
            waves: own.wave_num,
            unsupported: self.unsupported(),
        };
        SizeMapping {
            work_group: own.work_group,
            macro_tile: own.macro_tile,
            thread_tile: own.thread_tile,
            depth_u: own.depth_u,
            stagger_u: own.stagger_u,
            global_split_u: splits,
            stagger_stride_shift: own.stagger_stride_shift,
            work_group_mapping: own.work_group_mapping,
            pack_batch_dims: own.pack_batch_dims,
            magic_div_alg: own.magic_div_alg,
            stream_k: own.stream_k,
            global_accumulation: Accumulation::MultipleBuffer,
            workspace_size_per_elem_c: own.workspace_size_per_elem_c.saturating_mul(splits),
            automatic_splits: own.global_split_u == -1,
            hipblaslt: Some(launch),
            ..SizeMapping::default()
        }
    }

    fn unsupported(&self) -> Option<&'static str> {
        let (problem, mapping) = (&self.problem_type, &self.size_mapping);
        let support = &self.internal_args_support;
        let has_activation = problem.activation_type != "None";
        #[rustfmt::skip]
        let reasons = [
            (!(1..=2).contains(&support.version) || !support.use_universal_args, "another version of hipBLASLt's arguments"),
            (support.use_s_f_c, "a space-filling curve"),
            (problem.swizzle_tensor_a || problem.swizzle_tensor_b, "a swizzled tensor"),
            (!problem.strided_batched, "hipBLASLt's arguments for arrays of pointers"),
            (problem.use_initial_strides_a_b || problem.use_initial_strides_c_d, "hipBLASLt's arguments for initial strides"),
            (mapping.source_kernel || has_activation && !mapping.activation_fused, "a kernel of hipBLASLt's source"),
            (has_activation && problem.activation_compute_data_type != problem.compute_type, "an activation in a type of its own"),
            (mapping.global_accumulation < 2 && mapping.stream_k == 0 && mapping.global_split_u.abs() > 1, "hipBLASLt's atomic split-K"),
            (mapping.stream_k == 1 || mapping.stream_k > 3 || mapping.stream_k_atomic != 0, "another variant of Stream-K"),
            (mapping.stream_k != 0 && !mapping.custom_kernel_name.is_empty(), "a hand-written kernel's Stream-K"),
        ];
        reasons.into_iter().find(|x| x.0).map(|x| x.1)
    }
}
