//! Derives the epilogue's arguments from those of hipBLASLt, which has its own numbers for types
//! and activations.

use tensile_core::EpilogueType;
use tensile_core::arguments::Argument;
use tensile_core::hipblaslt::names;

use crate::emit::{Kernargs, KernelBuilder};
use crate::isa::{Op, Reg};

pub fn translate(b: &mut KernelBuilder, arguments: &mut Kernargs, epilogue: &EpilogueType) {
    if let Some(code) = arguments.find(Argument::ActivationCode) {
        let kinds = epilogue.activations.iter();
        let pairs = kinds.map(|&kind| (names::activation_code(kind), kind as u32));
        arguments.derive(Argument::Activation, look_up(b, code, pairs));
    }
    if !epilogue.bias_axes.is_empty() {
        let codes = epilogue.bias_types.iter().map(|&x| names::type_code(x));
        let position = match arguments.find(Argument::BiasTypeCode) {
            Some(code) => look_up(b, code, codes.zip(0..)),
            None => b.make(Op::SMov, 0),
        };
        arguments.derive(Argument::BiasType, position);
    }
    let vectors = [
        (Argument::BiasAxis, &epilogue.bias_axes),
        (Argument::AlphaAxis, &epilogue.alpha_axes),
    ];
    for (argument, axes) in vectors {
        match axes[..] {
            [] => {}
            [only] => arguments.derive(argument, b.make(Op::SMov, only as u32)),
            _ => arguments.derive(argument, arguments.get(Argument::VectorAxis)),
        }
    }
}

/// Returns the value that `pairs` have for `key`, or 0 if they have none.
fn look_up(b: &mut KernelBuilder, key: Reg, pairs: impl Iterator<Item = (u32, u32)>) -> Reg {
    let found = b.make(Op::SMov, 0);
    for (own, value) in pairs.filter(|pair| pair.1 != 0) {
        b.run(Op::SCmpEq, (key, own));
        b.set(found, Op::SSelect, (value, found));
    }
    found
}
