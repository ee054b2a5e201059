//! Turns a product of views into a contraction, which the planner then folds into a GEMM.

use super::Handle;
use crate::array::{MAX_AXES, RawView, ViewLayout, ViewStart};
use crate::error::require;
use crate::problem::{FoldedForm, Operation, ProblemKind, Role};
use crate::{
    Axis, DataType, ElementTypes, Epilogue, Error, Extra, Mistake, Operand, Plan, Pointers,
    Problem, Reason, Scalar,
};

/// A product without its Rust types. A is `a` and B is `b`, so [`Axis::M`] runs along the rows.
#[derive(Debug)]
pub(super) struct ProductCall<'a> {
    pub handle: &'a Handle<'a>,
    pub a: RawView<'a>,
    pub b: RawView<'a>,
    pub output: RawView<'a>,
    pub addend: Option<RawView<'a>>,
    /// The layout of E.
    pub pre_activation: Option<ViewLayout>,
    pub compute: DataType,
    pub alpha: Scalar,
    pub beta: Option<Scalar>,
    pub epilogue: Epilogue,
    /// The start and the number of elements of each epilogue tensor.
    pub extras: [Option<(ViewStart<'a>, usize)>; Extra::ALL.len()],
}

/// An axis of the product.
#[derive(Clone, Copy)]
struct ProductAxis {
    /// Its position among the output's axes.
    position: usize,
    role: Role,
    size: usize,
    /// Its stride in A, B, C and D.
    strides: [usize; 4],
}

impl<'a> ProductCall<'a> {
    /// Adds an epilogue tensor, which must be a dense vector unless it is E or metadata.
    pub fn add_extra(&mut self, extra: Extra, view: RawView<'a>) -> Result<(), Reason<Mistake>> {
        let (name, layout) = (name(extra), &view.layout);
        let (shape, strides) = (layout.shape(), layout.strides());
        if let (Extra::Bias, Some((_, Axis::N)), &[2..=usize::MAX, outputs]) =
            (extra, self.epilogue.bias, shape)
            && self.has_experts()
        {
            self.epilogue.bias_stride = outputs as u64;
        }
        let of_each_expert = extra == Extra::Bias && self.epilogue.bias_stride != 0;
        let is_vector = of_each_expert || shape.iter().filter(|&&size| size != 1).count() <= 1;
        let is_matrix = matches!(extra, Extra::Auxiliary | Extra::Metadata);
        if !(is_matrix || is_vector && layout.is_row_major()) {
            let why = format!(
                "{name} must be a dense vector, but has the shape {shape:?} and the strides {strides:?}"
            );
            return Err(Reason::new(Mistake::Layout, why));
        }
        let axis = match extra {
            _ if of_each_expert => None,
            Extra::Bias => self.epilogue.bias.map(|(_, axis)| axis),
            Extra::AlphaVector => self.epilogue.alpha_vector,
            _ => None,
        };
        if axis == Some(Axis::N) && shape.last().is_some_and(|&last| last != layout.len()) {
            let why = format!(
                "{name} has one element for each column, but its shape {shape:?} is that of one for each row; use `row_bias` or `row_scales`"
            );
            return Err(Reason::new(Mistake::Shape, why));
        }
        match self.extras[extra as usize].replace((view.start(), layout.len())) {
            Some(_) => Err(Reason::new(
                Mistake::Epilogue,
                format!("{name} was given twice"),
            )),
            None => Ok(()),
        }
    }

    pub fn plan(&self) -> Result<Plan, Error> {
        let hardware = self.handle.stream().device().hardware();
        let problem = self.problem()?;
        match self.handle.library.plan(hardware, &problem) {
            // Only a gate can keep a product of views from folding into a GEMM.
            Err(Error::NoSolution(_))
                if !self.is_layer() && FoldedForm::as_gemm(&problem.shape).is_none() =>
            {
                let [b, output] = [&self.b, &self.output].map(|x| x.layout.strides());
                let reason = format!(
                    "a gate needs an output with contiguous rows, and a `b` with contiguous rows or columns, but their strides are {output:?} and {b:?}"
                );
                Err(Error::invalid(Mistake::Layout, reason))
            }
            plan => plan,
        }
    }

    pub fn run(&self) -> Result<(), Error> {
        let (plan, stream) = (self.plan()?, self.handle.stream());
        let (a, b) = (
            self.a.start().address_on(stream, "`a`")?,
            self.b.start().address_on(stream, "`b`")?,
        );
        let d = self.output.start().address_on(stream, "the output")?;
        let c =
            (self.addend.as_ref()).map_or(Ok(d), |c| c.start().address_on(stream, "the addend"))?;
        let mut pointers = Pointers::new(a, b, c, d);
        for (&extra, given) in Extra::ALL.iter().zip(&self.extras) {
            if let Some((start, _)) = given {
                pointers = pointers.with(extra, start.address_on(stream, name(extra))?);
            }
        }
        if self.is_layer() {
            pointers.swap_inputs();
        }
        // SAFETY: the problem has the sizes and strides of views, which lie in the device's memory.
        // That is not freed before the stream's work has ended.
        unsafe { self.handle.launch(&plan, pointers) }
    }

    fn problem(&self) -> Result<Problem, Error> {
        let mut problem = match self.is_layer() {
            true => self.layer_problem()?,
            false => self.contraction()?,
        };
        problem.shape.workspace_limit = self.handle.workspace_size;
        problem.shape.in_place = self.addend.is_none();
        self.check_extras(&problem)?;
        let beta = self.beta.unwrap_or(i32::from(self.addend.is_some()).into());
        Ok(problem.alpha(self.alpha).beta(beta))
    }

    fn contraction(&self) -> Result<Problem, Error> {
        let (mut all, count, sum) = self.axes()?;
        let axes = &mut all[..count];
        // The output's fastest axis is index 0. A gate's single pair may have any stride.
        let is_pair = |x: &ProductAxis| self.output.layout.shape()[x.position] == 1;
        axes.sort_unstable_by_key(|x| (x.size == 1, !is_pair(x), x.strides[3], x.position));

        let (mut indices, mut ranks) = ([[0; MAX_AXES]; 2], [0; 2]);
        let (mut sizes, mut strides) = ([0; MAX_AXES + 1], [[0; MAX_AXES]; 4]);
        for (index, axis) in axes.iter().chain([&sum]).enumerate() {
            sizes[index] = axis.size as u64;
            for (input, absent) in [Role::FreeB, Role::FreeA].into_iter().enumerate() {
                if axis.role != absent {
                    indices[input][ranks[input]] = index as u8;
                    strides[input][ranks[input]] = axis.strides[input] as u64;
                    ranks[input] += 1;
                }
            }
            if axis.role != Role::Sum {
                (strides[2][index], strides[3][index]) =
                    (axis.strides[2] as u64, axis.strides[3] as u64);
            }
        }
        let [a, b] = [0, 1].map(|input| &indices[input][..ranks[input]]);
        let operation = Operation::new(a, b, count as u8, [false; 2]).expect("it is a contraction");
        let types = ElementTypes::new(self.a.element, self.output.element, self.compute);
        let mut problem = Problem::dense(ProblemKind::plain(types, operation), &sizes[..=count]);
        for operand in Operand::ALL.map(|operand| operand as usize) {
            problem.shape.strides[operand][..MAX_AXES].copy_from_slice(&strides[operand]);
        }
        problem.shape.epilogue = self.epilogue.0;
        self.check_pre_activation(&problem, axes)?;
        Ok(problem)
    }

    /// Returns the output's axes without batch axes of size 1, their number, and the summed axis.
    fn axes(&self) -> Result<([ProductAxis; MAX_AXES], usize, ProductAxis), Error> {
        let (a, b, output) = (&self.a.layout, &self.b.layout, &self.output.layout);
        let [m, n, k] = self.sizes()?;
        let c = self
            .addend
            .as_ref()
            .map(|c| c.layout.broadcast(output.shape()));
        let c = c.transpose().map_err(|error| error.within("the addend"))?;
        let rank = output.shape().len();
        // The stride along an axis that is counted from the last, or 0 where the input is broadcast.
        let stride = |input: &ViewLayout, back: usize| match input.shape().len().checked_sub(back) {
            Some(axis) if input.shape()[axis] != 1 => input.strides()[axis],
            _ => 0,
        };
        let axis = |role, back: usize, size, [of_a, of_b]: [usize; 2]| {
            let [of_c, of_d] = [c.as_ref().unwrap_or(output), output].map(|x| stride(x, back));
            ProductAxis {
                position: rank - back,
                role,
                size,
                strides: [of_a, of_b, of_c, of_d],
            }
        };
        let mut axes = [axis(Role::FreeA, 2, m, [stride(a, 2), 0]); MAX_AXES];
        axes[1] = axis(Role::FreeB, 1, n, [0, stride(b, 1)]);
        let mut count = 2;
        for back in (3..=rank).filter(|back| output.shape()[rank - back] != 1) {
            let strides = [stride(a, back), stride(b, back)];
            // Where one input is shared, the axis can join the other's rows or columns.
            let role = match strides.map(|stride| stride != 0) {
                [true, false] if !self.has_vector_along(Axis::M) => Role::FreeA,
                [false, true] if !self.has_vector_along(Axis::N) => Role::FreeB,
                _ => Role::Batch,
            };
            axes[count] = axis(role, back, output.shape()[rank - back], strides);
            count += 1;
        }
        Ok((
            axes,
            count,
            axis(Role::Sum, 1, k, [stride(a, 1), stride(b, 2)]),
        ))
    }

    /// Checks that the shapes go together, and returns the product's rows and columns, and k.
    fn sizes(&self) -> Result<[usize; 3], Error> {
        let [a, b, output] = [&self.a, &self.b, &self.output].map(|x| x.layout.shape());
        let refuse = |why: &str| {
            let reason = format!("cannot multiply {a:?} by {b:?} into {output:?}: {why}");
            Err(Error::invalid(Mistake::Shape, reason))
        };
        let ([of_a @ .., m, k], [of_b @ .., rows_of_b, n], [batch @ .., rows, columns]) =
            (a, b, output)
        else {
            return refuse("each needs two axes or more; add one by `insert_axis`");
        };
        let broadcasts = |own: &[usize]| {
            let mut pairs = own.iter().rev().zip(batch.iter().rev());
            own.len() <= batch.len() && pairs.all(|(own, size)| own == size || *own == 1)
        };
        match self.epilogue.gate {
            _ if k != rows_of_b => refuse(
                "the columns of the first are not the rows of the second; weights of [outputs, inputs] need `t()`",
            ),
            None if (rows, columns) != (m, n) => {
                refuse(&format!("the output's matrices must be [{m}, {n}]"))
            }
            Some(_) if (*rows, 2 * columns) != (*m, *n) => refuse(&format!(
                "with a gate, the output has {m} rows and one column for each pair of the {n}"
            )),
            _ if !broadcasts(of_a) || !broadcasts(of_b) => {
                refuse("the leading axes of the inputs must broadcast to those of the output")
            }
            _ => Ok([*m, *n, *k]),
        }
    }

    fn has_vector_along(&self, axis: Axis) -> bool {
        let epilogue = &self.epilogue;
        [
            epilogue.bias.map(|x| x.1),
            epilogue.alpha_vector,
            epilogue.gate,
        ]
        .contains(&Some(axis))
    }

    fn check_extras(&self, problem: &Problem) -> Result<(), Error> {
        for (&extra, given) in Extra::ALL.iter().zip(&self.extras) {
            let Some((_, len)) = given else { continue };
            let own = match extra {
                Extra::ScaleA if self.is_layer() => Extra::ScaleB,
                Extra::ScaleB if self.is_layer() => Extra::ScaleA,
                same => same,
            };
            let (name, span) = (name(extra), problem.shape.extra(own).map_or(0, |x| x.span));
            require!(
                Shape,
                *len as u64 == span,
                "{name} must have {span} elements, but has {len}"
            );
        }
        Ok(())
    }

    /// Checks its layout. A wrong length is left to `check_extras`.
    fn check_pre_activation(&self, problem: &Problem, axes: &[ProductAxis]) -> Result<(), Error> {
        let both =
            (self.pre_activation).and_then(|x| Some((x, problem.shape.extra(Extra::Auxiliary)?)));
        let Some((layout, needed)) =
            both.filter(|(x, needed)| needed.span > 0 && x.len() as u64 == needed.span)
        else {
            return Ok(());
        };
        let agrees = |(axis, &stride): (&ProductAxis, &u64)| {
            layout.shape()[axis.position] == axis.size
                && (axis.size == 1 || layout.strides()[axis.position] as u64 == stride)
        };
        let has_rank = layout.shape().len() == self.output.layout.shape().len();
        require!(
            Layout,
            has_rank && axes.iter().zip(&needed.strides).all(agrees),
            "the pre-activation must have the product's shape and be dense, with its axes in the output's order, but it has the shape {:?} and the strides {:?}",
            layout.shape(),
            layout.strides()
        );
        Ok(())
    }
}

/// Names an epilogue tensor as the options do.
fn name(extra: Extra) -> &'static str {
    match extra {
        Extra::ScaleA => "the scale of `a`",
        Extra::ScaleB => "the scale of `b`",
        Extra::ScaleD => "the scale of the output",
        Extra::AlphaVector => "the vector of scales",
        Extra::Bias => "the bias",
        Extra::Auxiliary => "the pre-activation",
        Extra::ExpertEnds => "`ends`",
        Extra::Metadata => "the weights' metadata",
        _ => "amax",
    }
}
