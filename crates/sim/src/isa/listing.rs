//! Disassembles a decoded instruction.
//!
//! The text has LLVM's mnemonics, registers, constants, offsets and counts. Cache bits and the
//! modifiers that select parts of operands are left out.

use super::register::{DISCARD, EXEC, M0, SCC, Span};
use super::{
    Addressing, Alu, Control, DecodedInst, GlobalAccess, Isa, LdsAccess, OpKind, SrcOperand,
    contains_any, lds_offset_unit,
};
use crate::alu::{Type, VectorOp, VectorSource, sign_extend};

pub(crate) fn line(inst: &DecodedInst, isa: Isa, lanes: usize) -> String {
    let (operands, suffix) = match &inst.op {
        OpKind::Alu(Alu::Dual(halves)) => {
            let names = [inst.name, inst.second_name.unwrap_or_default()];
            let half = |at: usize| join(names[at], &vector(names[at], &halves[at], lanes), "");
            return format!("{} :: {}", half(0), half(1));
        }
        OpKind::Alu(Alu::Vector(op)) => (vector(inst.name, op, lanes), String::new()),
        OpKind::Alu(Alu::Scalar(op)) => {
            let result = Span::new(op.destination, op.alu.words);
            let is_named = |&(from, words): &(SrcOperand, u16)| {
                let is_implied = from == SrcOperand::Scalar(EXEC) && op.alu.saves_exec;
                words > 0 && from != SrcOperand::Scalar(SCC) && !is_implied
            };
            let sources = op.sources.into_iter().filter(is_named);
            let sources = sources.map(|(from, words)| operand(from, words));
            let operands = spans([result]).into_iter().chain(sources).collect();
            (operands, String::new())
        }
        OpKind::Alu(Alu::Matrix(op)) => {
            let mut operands = spans([op.result, op.inputs[0], op.inputs[1]]);
            operands.extend((!op.shape.is_sparse).then(|| operand(op.addend, op.result.len)));
            operands.extend(spans(op.further_inputs()));
            (operands, String::new())
        }
        OpKind::ScalarLoad(load) => {
            let mut operands = spans([Span::new(load.from, load.transfer.words()), load.base]);
            operands.push(operand(load.register_offset, 1));
            (operands, offset("offset", load.offset))
        }
        OpKind::Lds(access) => lds(inst, access),
        OpKind::Global(access) => global(access),
        OpKind::Control(control) => (self::control(inst, control, isa), String::new()),
        OpKind::Alu(Alu::CrossLane(_)) | OpKind::LdsPermute(_) | OpKind::Invalid(_) => {
            return inst.to_string();
        }
    };
    join(inst.name, &operands, &suffix)
}

fn join(name: &str, operands: &[String], suffix: &str) -> String {
    format!("{name} {}{suffix}", operands.join(", "))
        .trim_end()
        .to_owned()
}

fn spans(spans: impl IntoIterator<Item = Span>) -> Vec<String> {
    let name = |span: Span| match span.first {
        DISCARD => "null".to_owned(),
        _ => span.to_string(),
    };
    spans
        .into_iter()
        .filter(|span| span.len > 0)
        .map(name)
        .collect()
}

fn operand(operand: SrcOperand, words: u16) -> String {
    let SrcOperand::Constant(bits) = operand else {
        return operand.span(words).to_string();
    };
    match sign_extend(bits as i64, if words == 1 { 32 } else { 64 }) {
        small @ -16..=64 => small.to_string(),
        _ if words == 1 => format!("{:#x}", bits as u32),
        _ => format!("{bits:#x}"),
    }
}

fn offset(name: &str, bytes: i64) -> String {
    if bytes == 0 {
        String::new()
    } else {
        format!(" {name}:{bytes}")
    }
}

fn vector(name: &str, op: &VectorOp, lanes: usize) -> Vec<String> {
    let mask_words = lanes as u16 / 32;
    let mask = op.mask.map(|first| Span::new(first, mask_words));
    let mut operands = spans(op.result().into_iter().chain(mask));
    let is_named = |source: &VectorSource| !matches!(source.kind, Type::Lane | Type::Modifier);
    for source in op.sources().filter(is_named) {
        let words = if source.kind == Type::Bit {
            mask_words
        } else {
            source.kind.words()
        };
        let text = operand(source.operand, words);
        let sign = if source.flip != 0 { "-" } else { "" };
        let bar = if source.clear != 0 { "|" } else { "" };
        operands.push(format!("{sign}{bar}{text}{bar}"));
    }
    // These accumulate into their destination, which assembly names only once.
    if contains_any(name, &["mac_", "c_f32_f16", "c_i32_i"]) {
        operands.truncate(3);
    }
    operands
}

fn lds(inst: &DecodedInst, access: &LdsAccess) -> (Vec<String>, String) {
    let data = access
        .data
        .map(|first| Span::new(first, access.transfer.words()));
    let sent = data
        .into_iter()
        .take(access.transfer.operands(access.address_count));
    let named = inst
        .writes
        .iter()
        .copied()
        .chain([Span::new(access.address, 1)])
        .chain(sent);
    let [first, second] = access.offsets.map(i64::from);
    let unit = i64::from(lds_offset_unit(inst.name, access.transfer));
    let offsets = match access.address_count {
        1 => offset("offset", first),
        _ => offset("offset0", first / unit) + &offset("offset1", second / unit),
    };
    (spans(named), offsets)
}

fn global(access: &GlobalAccess) -> (Vec<String>, String) {
    let operands = match access.addressing {
        Addressing::Buffer {
            descriptor,
            index,
            lane_offset,
            wave_offset,
        } => {
            let data = if access.data.len > 0 {
                access.data
            } else {
                access.result
            };
            let mut operands = spans([data, index, lane_offset, Span::new(descriptor, 4)]);
            operands.push(operand(wave_offset, 1));
            operands
        }
        Addressing::Global { lane, wave, .. } | Addressing::Scratch { lane, wave } => {
            spans([access.result, lane, access.data, wave])
        }
    };
    let suffix = offset("offset", access.offset) + if access.to_lds { " lds" } else { "" };
    (operands, suffix)
}

fn control(inst: &DecodedInst, control: &Control, isa: Isa) -> Vec<String> {
    match *control {
        Control::Branch { target, .. } => vec![format!("{:#x}", target.address)],
        Control::Nop(states) if inst.name == "s_nop" => vec![(states - 1).to_string()],
        Control::WaitDependencies(bits) | Control::WaitStores(bits) => vec![format!("{bits:#x}")],
        Control::Signal | Control::Barrier if isa.is_gfx12() => vec!["-1".to_owned()],
        Control::Wait {
            vm, lgkm, scalars, ..
        } if isa.is_gfx12() => {
            let counts = [vm, lgkm].into_iter().filter(|&count| count < u8::MAX);
            let bits = counts.fold(0, |bits, count| bits << 8 | u32::from(count));
            let is_idle = vm == u8::MAX && lgkm == u8::MAX && !scalars;
            Vec::from_iter((!is_idle).then(|| format!("{bits:#x}")))
        }
        Control::Wait { vm, lgkm, .. } => {
            let (most_vm, most_lgkm) = isa.counter_limits();
            let counts = [("vmcnt", vm, most_vm), ("lgkmcnt", lgkm, most_lgkm)];
            let waiting = counts.into_iter().filter(|(_, count, most)| count < most);
            let counts: Vec<_> = waiting
                .map(|(name, count, _)| format!("{name}({count})"))
                .collect();
            vec![counts.join(" ")]
        }
        _ => {
            let all = inst.writes.iter().chain(inst.reads.iter()).copied();
            spans(all.filter(|span| ![M0, DISCARD].contains(&span.first)))
        }
    }
}
