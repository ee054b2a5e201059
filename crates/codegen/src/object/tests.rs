//! Tests the encoder. The bytes in the table are what LLVM assembles from the text beside them.

use tensile_core::Processor::{self, *};
use tensile_core::arguments::Layout;

use super::{Binary, code_object, encode, tails};
use crate::capabilities::Capabilities;
use crate::isa::MatrixInput::{self, Bf16, F16, Float8};
use crate::isa::Op::{self, *};
use crate::isa::{self, Inst, MatrixOp, Printer, Reg, RegFile, SourceOperand, WaitCounts};
use crate::{CodeObjectVersion, Error, Kernel, Resources};

#[rustfmt::skip]
fn table() -> Vec<(Processor, Inst, &'static str, &'static str)> {
    let [s, v, a] = [RegFile::Scalar, RegFile::Vector, RegFile::Accumulation]
        .map(|file| move |index, len| Reg::new(file, index, len));
    let imm = SourceOperand::Imm;
    let third_byte = |mut inst: Inst| { inst.modifiers.source_byte = Some(2); inst };
    let counts = |memory, lds| SourceOperand::Counts(WaitCounts { memory, lds });
    vec![
        (Gfx803, op(SMov, s(124, 1), &[imm(u32::MAX)]),
            "s_mov_b32 m0, -1", "c100fcbe"),
        (Gfx803, op(AddCarryOut, v(1, 1), &[s(4, 1).into(), v(2, 1).into()]),
            "v_add_u32_e64 v1, vcc, s4, v2", "016a19d1 04040200"),
        (Gfx803, op(Load64, v(2, 2), &[v(8, 2).into()]),
            "flat_load_dwordx2 v[2:3], v[8:9]", "000054dc 08000002"),
        (Gfx803, bare(Wait, &[counts(Some(3), None)]),
            "s_waitcnt vmcnt(3)", "730f8cbf"),
        (Gfx908, op(matrix(F16, 32, 8, 1), a(16, 16), &[v(0, 2).into(), v(2, 2).into(), a(16, 16).into()]),
            "v_mfma_f32_32x32x8f16 a[16:31], v[0:1], v[2:3], a[16:31]", "1000ccd3 00054204"),
        (Gfx908, op(ReadAccumulator, v(7, 1), &[a(200, 1).into()]),
            "v_accvgpr_read_b32 v7, a200", "0740d8d3 c8010018"),
        (Gfx90a, op(SAdd, s(5, 1), &[s(6, 1).into(), imm(1000)]),
            "s_add_u32 s5, s6, 0x3e8", "06ff0580 e8030000"),
        (Gfx90a, offset(op(SLoad128, s(8, 4), &[s(0, 2).into()]), 16),
            "s_load_dwordx4 s[8:11], s[0:1], 0x10", "00020ac0 10000000"),
        (Gfx90a, op(Mov, v(3, 1), &[imm(1f32.to_bits())]),
            "v_mov_b32_e32 v3, 0x3f800000", "f202067e"),
        (Gfx90a, long(op(CmpLt, s(10, 2), &[v(1, 1).into(), imm(64)])),
            "v_cmp_lt_u32_e64 s[10:11], v1, 64", "0a00c9d0 01810100"),
        (Gfx90a, op(matrix(F16, 4, 4, 16), a(4, 4), &[v(0, 2).into(), v(2, 2).into(), imm(0)]),
            "v_mfma_f32_4x4x4f16 a[4:7], v[0:1], v[2:3], 0", "0480cad3 00050202"),
        (Gfx90a, offset(bare(LdsWrite64, &[v(1, 1).into(), a(2, 2).into()]), 4096),
            "ds_write_b64 v1, a[2:3] offset:4096", "00109ada 01020000"),
        (Gfx90a, bare(Wait, &[counts(Some(33), Some(2))]),
            "s_waitcnt vmcnt(33) lgkmcnt(2)", "71828cbf"),
        (Gfx942, uncached(bare(Store32, &[v(2, 2).into(), v(9, 1).into()])),
            "global_store_dword v[2:3], v9, off sc0 sc1", "008071de 02097f00"),
        (Gfx942, op(matrix(Float8([true, false]), 16, 32, 1), v(4, 4), &[v(0, 2).into(), v(2, 2).into(), v(4, 4).into()]),
            "v_mfma_f32_16x16x32_bf8_fp8 v[4:7], v[0:1], v[2:3], v[4:7]", "0400f1d3 00051204"),
        (Gfx942, third_byte(op(F8ToF32, v(1, 1), &[v(2, 1).into()])),
            "v_cvt_f32_fp8_sdwa v1, v2 src0_sel:BYTE_2", "f9a8027e 02060200"),
        (Gfx1030, op(FmacF32, v(0, 1), &[v(1, 1).into(), v(255, 1).into()]),
            "v_fmac_f32_e32 v0, v1, v255", "01ff0156"),
        (Gfx1030, op(Mad24, v(0, 1), &[v(1, 1).into(), imm(260), s(3, 1).into()]),
            "v_mad_u32_u24 v0, v1, 0x104, s3", "000043d5 01ff0d00 04010000"),
        (Gfx1030, offset(op(Load128, v(4, 4), &[v(1, 1).into(), SourceOperand::None, s(6, 2).into()]), 2047),
            "global_load_dwordx4 v[4:7], v1, s[6:7] offset:2047", "ff8738dc 01000604"),
        (Gfx1030, bare(WaitStores, &[imm(0)]),
            "s_waitcnt_vscnt null, 0", "0000fdbb"),
        (Gfx1100, op(matrix(Bf16, 16, 16, 1), v(16, 8), &[v(0, 8).into(), v(8, 8).into(), v(16, 8).into()]),
            "v_wmma_f32_16x16x16_bf16 v[16:23], v[0:7], v[8:15], v[16:23]", "104041cc 0011421c"),
        (Gfx1100, uncached(op(Load16, v(4, 1), &[v(2, 2).into()])),
            "global_load_u16 v4, v[2:3], off glc slc", "00c04adc 02007c04"),
        (Gfx1100, offset(op(LdsRead128, v(4, 4), &[v(1, 1).into()]), 65520),
            "ds_load_b128 v[4:7], v1 offset:65520", "f0fffcdb 01000004"),
        (Gfx1100, bare(Wait, &[counts(None, Some(40))]),
            "s_waitcnt lgkmcnt(40)", "87fe89bf"),
        (Gfx1100, bare(WaitDependencies, &[imm(0xfff)]),
            "s_waitcnt_depctr 0xfff", "ff0f88bf"),
        (Gfx1100, bare(End, &[]),
            "s_endpgm", "0000b0bf"),
        (Gfx1201, offset(op(SLoad64, s(8, 2), &[s(0, 2).into()]), 16),
            "s_load_b64 s[8:9], s[0:1], 0x10", "002200f4 100000f8"),
        (Gfx1201, op(SMov, s(2, 1), &[s(Reg::TRAP + 9, 1).into()]),
            "s_mov_b32 s2, ttmp9", "750082be"),
        (Gfx1201, uncached(offset(op(Load16, v(4, 1), &[v(1, 1).into(), SourceOperand::None, s(6, 2).into()]), 40000)),
            "global_load_u16 v4, v1, s[6:7] offset:40000 th:TH_LOAD_NT scope:SCOPE_DEV", "068004ee 04001800 01409c00"),
        (Gfx1201, bare(AtomicAdd, &[v(2, 2).into(), v(9, 1).into()]),
            "global_atomic_add_u32 v[2:3], v9, off scope:SCOPE_DEV", "7c400dee 00008804 02000000"),
        (Gfx1201, op(matrix(Float8([false, true]), 16, 16, 1), v(4, 4), &[v(0, 1).into(), v(1, 1).into(), v(4, 4).into()]),
            "v_wmma_f32_16x16x16_fp8_bf8 v[4:7], v0, v1, v[4:7]", "044047cc 0003121c"),
        (Gfx1201, bare(SignalBarrier, &[imm(u32::MAX)]),
            "s_barrier_signal -1", "c14e80be"),
    ]
}

fn op(op: Op, dst: Reg, sources: &[SourceOperand]) -> Inst {
    Inst::new(op, Some(dst), sources)
}

fn bare(op: Op, sources: &[SourceOperand]) -> Inst {
    Inst::new(op, None, sources)
}

fn matrix(input: MatrixInput, size: u8, k: u8, blocks: u8) -> Op {
    Matrix(MatrixOp {
        input,
        size,
        k,
        blocks,
        is_sparse: false,
    })
}

fn offset(mut inst: Inst, bytes: u16) -> Inst {
    inst.modifiers.offset = bytes;
    inst
}

fn long(mut inst: Inst) -> Inst {
    inst.modifiers.long = true;
    inst
}

fn uncached(mut inst: Inst) -> Inst {
    (inst.modifiers.cache.coherent, inst.modifiers.cache.system) = (true, true);
    inst
}

fn binary(processor: Processor, code: Vec<Inst>) -> Result<Binary, Error> {
    let resources = Resources {
        threads: 64,
        wave_size: 64,
        scalar_registers: 16,
        vector_registers: 32,
        accumulation_registers: 0,
        lds_bytes: 0,
        dispatch_packet: false,
    };
    let kernel = Kernel {
        code,
        resources,
        arguments: Layout::default(),
    };
    encode(&kernel, processor.into())
}

fn hex(bytes: &[u8]) -> String {
    let word = |word: &[u8]| word.iter().map(|byte| format!("{byte:02x}")).collect();
    bytes.chunks(4).map(word).collect::<Vec<String>>().join(" ")
}

/// Returns a branch over this many words.
fn branch_over(words: usize) -> Vec<Inst> {
    let to = |op| bare(op, &[isa::Label(0).into()]);
    [
        vec![to(Branch)],
        vec![bare(Barrier, &[]); words],
        vec![to(Label)],
    ]
    .concat()
}

#[test]
fn instructions_print_and_encode_as_in_the_table() {
    for (processor, inst, text, bytes) in table() {
        let capabilities = &Capabilities::of(processor);
        let printer = Printer {
            capabilities,
            wave_size: 64,
            label_prefix: "",
        };
        let mut printed = String::new();
        printer.print(&mut printed, &inst).unwrap();
        assert_eq!(printed, text);
        let encoded = binary(processor, vec![inst]).unwrap();
        assert_eq!(hex(encoded.code()), bytes, "{text}");
    }
}

#[test]
fn only_rdna1_avoids_the_branch_offset_63() {
    let start = |processor| hex(&binary(processor, branch_over(63)).unwrap().code()[..8]);
    assert_eq!(start(Gfx1010), "400082bf 000080bf");
    assert_eq!(start(Gfx1030), "3f0082bf 00008abf");
}

#[test]
fn code_that_cannot_be_encoded_is_an_error() {
    assert!(binary(Gfx900, branch_over(32767)).is_ok());
    for (code, cause) in [
        (branch_over(32768), "32768 words of reach"),
        (branch_over(0)[..1].to_vec(), "label 0"),
        (
            vec![bare(WaitStores, &[0.into()])],
            "gfx900 has no instruction WaitStores",
        ),
    ] {
        let error = binary(Gfx900, code).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_binary_comes_back_from_its_bytes_and_from_no_others() {
    let binary = binary(Gfx1030, branch_over(3)).unwrap();
    let mut bytes = binary.as_bytes().to_vec();
    assert_eq!(Binary::from_bytes(bytes.clone()), Some(binary));
    for length in 0..=96 {
        assert_eq!(Binary::from_bytes(bytes[..length].to_vec()), None);
    }
    bytes[3] += 1;
    assert_eq!(Binary::from_bytes(bytes), None);
}

#[test]
fn a_file_that_would_not_load_is_refused() {
    let binary = binary(Gfx11Generic, branch_over(0)).unwrap();
    let write = |version, names: [&str; 2]| {
        let group = names.map(|name| (name, &binary)).to_vec();
        code_object(Gfx11Generic.into(), version, &[group])
    };
    assert!(write(CodeObjectVersion::V6, ["a", "b"]).is_ok());
    for (version, names, cause) in [
        (
            CodeObjectVersion::V5,
            ["a", "b"],
            "needs code object version 6",
        ),
        (CodeObjectVersion::V6, ["a", "a"], "used twice"),
        (CodeObjectVersion::V6, ["a", "b\0"], "zero byte"),
    ] {
        let error = write(version, names).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

/// Returns a prologue and a loop with these lengths in words.
fn looping(prologue: usize, body: usize) -> Vec<Inst> {
    let to = |op, label| bare(op, &[isa::Label(label).into()]);
    let words = |count| vec![bare(Barrier, &[]); count];
    [
        words(prologue),
        vec![to(BranchIf, 0), to(Label, 1)],
        words(body),
        vec![to(BranchIf, 1), to(Label, 0), bare(End, &[])],
    ]
    .concat()
}

/// Returns, for each kernel that is cut, the words that it keeps, the jump's kernel and its offset.
fn jumps<const N: usize>(kernels: [Vec<Inst>; N]) -> Vec<Option<(usize, usize, i16)>> {
    let binaries = kernels.map(|code| binary(Gfx1010, code).unwrap());
    let brief = |jump: tails::Jump| (jump.from.bytes / 4, jump.dst_kernel, jump.offset);
    let jumps = tails::share(&binaries.each_ref()).into_iter();
    jumps.map(|jump| jump.map(brief)).collect()
}

#[test]
fn kernels_that_differ_in_their_prologue_share_the_rest() {
    assert_eq!(
        jumps([looping(3, 300), looping(4, 301), looping(9, 300)]),
        [Some((3, 2, 60 + 320 + 9)), None, None]
    );
}

#[test]
fn no_tail_is_shared_across_a_branch_out_of_reach_or_at_the_faulty_offset() {
    let to = |op| vec![bare(op, &[isa::Label(2).into()])];
    let persistent = |prologue| [to(Label), looping(prologue, 300), to(Branch)].concat();
    let skipping = |prologue| [to(BranchIf), looping(prologue, 300), to(Label)].concat();
    assert_eq!(jumps([persistent(3), persistent(9)]), [None; 2]);
    assert_eq!(jumps([skipping(3), skipping(9)]), [None; 2]);
    assert_eq!(jumps([looping(3, 300), looping(32_708, 300)]), [None; 2]);
    assert!(jumps([looping(3, 300), looping(32_707, 300)])[0].is_some());
    assert_eq!(jumps([looping(3, 300), looping(3, 300)]), [None; 2]);
}
