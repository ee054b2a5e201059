//! Tests each pass on a program of a few instructions, printed as text.

use tensile_core::Processor;
use tensile_core::arguments::Layout;

use super::{Allocated, LaunchShape};
use crate::Kernel;
use crate::capabilities::Capabilities;
use crate::emit::{Address, KernelBuilder};
use crate::isa::{CachePolicy, MatrixInput, MatrixOp, Op, Printer, Reg};

fn kernel(processor: Processor, program: impl FnOnce(&mut KernelBuilder)) -> Kernel {
    let capabilities = Capabilities::of(processor);
    let mut builder = KernelBuilder::new(capabilities, capabilities.native_wave_size(), false);
    program(&mut builder);
    let launch = LaunchShape {
        threads: 64,
        lds_bytes: 64,
        arguments: Layout::default(),
    };
    let allocated = Allocated::new(builder, launch).unwrap();
    allocated.finish(processor.into()).unwrap()
}

/// Prints the waits and no-ops in full, and only the mnemonics of the other instructions.
fn outline(processor: Processor, program: impl FnOnce(&mut KernelBuilder)) -> String {
    let Kernel {
        code, resources, ..
    } = kernel(processor, program);
    let printer = Printer {
        capabilities: &Capabilities::of(processor),
        wave_size: resources.wave_size,
        label_prefix: "",
    };
    let lines = code[1..code.len() - 1].iter().map(|inst| {
        let mut text = String::new();
        printer.print(&mut text, inst).unwrap();
        let whole = matches!(
            inst.op,
            Op::Wait | Op::WaitLds | Op::WaitDependencies | Op::Nop
        );
        text.split(|c| c == ' ' && !whole)
            .next()
            .unwrap()
            .replace("_e32", "")
    });
    lines.collect::<Vec<_>>().join("; ")
}

fn read(b: &mut KernelBuilder, dst: Reg) {
    b.read_lds(dst, 4, b.entry.thread, 0);
}

#[test]
fn a_wait_lets_later_loads_run_on() {
    let text = outline(Processor::Gfx1030, |b| {
        let (first, second, third) = (b.vector(1), b.vector(1), b.vector(1));
        let address = Address {
            lane: b.entry.thread,
            base: Some(b.entry.arguments),
            offset: 0,
        };
        read(b, first);
        b.load(second, 4, address, CachePolicy::default());
        read(b, third);
        b.set(first, Op::Add, (first, second));
        b.barrier();
        b.set(first, Op::Add, (first, third));
    });
    assert_eq!(
        text,
        "ds_read_b32; global_load_dword; ds_read_b32; s_waitcnt vmcnt(0) lgkmcnt(1); v_add_nc_u32; \
         s_waitcnt lgkmcnt(0); s_barrier; v_add_nc_u32"
    );
}

#[test]
fn gfx12_waits_for_each_counter_by_itself_and_before_it_signals() {
    let text = outline(Processor::Gfx1201, |b| {
        let (first, second) = (b.vector(1), b.vector(1));
        let scalar = b.load_scalars(1, b.entry.arguments, 0);
        read(b, first);
        read(b, second);
        b.set(first, Op::Add, (scalar, first));
        b.barrier();
    });
    let expected = "s_load_b32; ds_load_b32; ds_load_b32; s_wait_dscnt 1; s_wait_kmcnt; v_add_nc_u32; \
                    s_wait_dscnt 0; s_barrier_signal; s_barrier_wait";
    assert!(text.ends_with(expected), "{text}");
}

#[test]
fn gfx12_waits_for_a_scalar_register_once_the_vector_alu_has_read_it() {
    let text = outline(Processor::Gfx1201, |b| {
        let scalar = b.make(Op::SMov, 1);
        let value = b.make(Op::Mov, scalar);
        b.set(scalar, Op::SMov, 2);
        b.set(value, Op::Add, (scalar, value));
        b.set(scalar, Op::ReadFirstLane, value);
        b.set(value, Op::Add, (scalar, value));
    });
    let expected = "s_mov_b32; v_mov_b32; s_mov_b32; s_wait_alu 0xfffe; v_add_nc_u32; \
                    v_readfirstlane_b32; s_wait_alu 0xf1ff; v_add_nc_u32";
    assert!(text.ends_with(expected), "{text}");
}

#[test]
fn a_load_at_the_end_of_a_loop_is_awaited_at_its_start() {
    let text = outline(Processor::Gfx1030, |b| {
        let value = b.make(Op::Mov, 0);
        let top = b.here();
        b.make(Op::Mov, value);
        read(b, value);
        b.run(Op::BranchIf, top);
    });
    assert_eq!(
        text,
        "v_mov_b32; .L0:; s_waitcnt lgkmcnt(0); v_mov_b32; ds_read_b32; s_cbranch_scc1"
    );
}

#[test]
fn a_value_that_enters_a_loop_keeps_its_register_to_the_end() {
    let registers = |looped: bool| {
        let program = |b: &mut KernelBuilder| {
            let kept = b.vector(8);
            b.clear(kept);
            let top = b.here();
            b.set(kept.word(0), Op::Mov, kept.word(1));
            let later = b.vector(8);
            b.clear(later);
            if looped {
                b.run(Op::BranchIf, top);
            }
        };
        kernel(Processor::Gfx1030, program)
            .resources
            .vector_registers
    };
    assert_eq!((registers(false), registers(true)), (8, 16));
}

#[test]
fn a_matrix_result_is_padded_only_where_it_leaves_the_matrix_unit() {
    let text = outline(Processor::Gfx90a, |b| {
        let op = Op::Matrix(MatrixOp {
            input: MatrixInput::F32,
            size: 16,
            k: 4,
            blocks: 1,
            is_sparse: false,
        });
        let (acc, operand) = (b.vector(4), b.entry.thread);
        b.set(acc, op, (operand, operand, acc));
        b.set(acc, op, (operand, operand, acc));
        b.make(Op::Mov, acc.word(3));
    });
    assert_eq!(
        text,
        "s_nop 1; v_mfma_f32_16x16x4f32; v_mfma_f32_16x16x4f32; s_nop 7; s_nop 7; s_nop 3; v_mov_b32"
    );
}
