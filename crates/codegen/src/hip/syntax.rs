//! Writes types, parameter structs and entry points in C++.

use std::fmt::Display;

use tensile_core::arguments::{Argument, Layout};
use tensile_core::{DataType, Operand};

use crate::Error;
use crate::error::ensure;

/// Returns the type of `device/numbers.h` that holds one element.
pub fn type_name(data_type: DataType) -> Result<&'static str, Error> {
    Ok(match data_type {
        DataType::F32 => "float",
        DataType::F64 => "double",
        DataType::C32 => "Complex<float>",
        DataType::C64 => "Complex<double>",
        DataType::F16 => "f16",
        DataType::Bf16 => "Bf16",
        DataType::I8 => "signed char",
        DataType::I8x4 => "I8x4",
        DataType::I32 => "u32",
        DataType::F8 => "F8",
        DataType::Bf8 => "Bf8",
        DataType::F8Ocp => "F8Ocp",
        DataType::Bf8Ocp => "Bf8Ocp",
        DataType::Quantised(_) => "u8",
        other => return Err(Error::Invalid(format!("HIP source has no type {other}"))),
    })
}

/// Checks that the templates can convert `data_type` to the accumulator type and back.
pub fn check_accumulator(data_type: DataType, accumulator: DataType) -> Result<(), Error> {
    use DataType::*;
    let convertible = match accumulator {
        F32 => matches!(data_type, F32 | F16 | Bf16) || data_type.is_float8(),
        I32 => matches!(data_type, I32 | I8),
        F16 | F64 | C32 | C64 => data_type == accumulator,
        _ => false,
    };
    ensure(convertible, || {
        format!(
            "{data_type} cannot be accumulated as {accumulator}; check DataType, \
             DestDataType, ComputeDataType and HighPrecisionAccumulate"
        )
    })
}

pub fn check_identifier(name: &str) -> Result<(), Error> {
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    ensure(
        plain && name.starts_with(|c: char| !c.is_ascii_digit()),
        || format!("`{name}` cannot name a HIP kernel; use letters, digits and underscores"),
    )
}

/// A struct of types and constants, for a template to take.
#[derive(Default)]
pub struct ParameterStruct {
    lines: Vec<String>,
}

impl ParameterStruct {
    pub fn alias(mut self, name: &str, of: &str) -> Self {
        self.lines.push(format!("using {name} = {of};"));
        self
    }

    pub fn constant(mut self, type_name: &str, name: &str, value: impl Display) -> Self {
        let line = format!("static constexpr {type_name} {name} = {value};");
        self.lines.push(line);
        self
    }

    pub fn number(self, name: &str, value: u32) -> Self {
        self.constant("u32", name, value)
    }

    pub fn flag(self, name: &str, value: bool) -> Self {
        self.constant("bool", name, value)
    }

    /// Adds a static function with these statements.
    pub fn function(mut self, head: &str, body: impl IntoIterator<Item = String>) -> Self {
        self.lines.push(format!("static TENSILE_DEVICE {head} {{"));
        self.lines
            .extend(body.into_iter().map(|line| format!("  {line}")));
        self.lines.push("}".to_owned());
        self
    }

    pub fn nested(mut self, name: &str, inner: ParameterStruct) -> Self {
        self.lines.extend(inner.define(name));
        self
    }

    fn define(self, name: &str) -> Vec<String> {
        let mut lines = vec![format!("struct {name} {{")];
        lines.extend(self.lines.iter().map(|line| format!("  {line}")));
        lines.push("};".to_owned());
        lines
    }
}

/// A kernel's entry point.
pub struct EntryPoint<'a> {
    pub name: &'a str,
    pub threads: u32,
    pub layout: Layout,
}

impl EntryPoint<'_> {
    /// Returns the name of the kernel's parameter struct.
    pub fn parameters(&self) -> String {
        format!("{}_parameters", self.name)
    }

    /// Returns the variable that holds an argument, or `absent` if the kernel has no such argument.
    pub fn value(&self, argument: Argument, absent: &str) -> String {
        match self.layout.find(argument) {
            Some(_) => variable(argument),
            None => absent.to_owned(),
        }
    }

    /// Initialises the `Pack` of a group's strides. An index without an argument gets 0.
    pub fn strides(&self, group: &[u8], stride: impl Fn(u8) -> Option<Argument>) -> String {
        let value = |&index: &u8| stride(index).map_or("0".to_owned(), |x| self.value(x, "1"));
        braces([braces(group.iter().map(value))])
    }

    /// Initialises a `Tensor` whose rows, columns and batch are these groups. Unless it
    /// `may_be_array`, it is strided even in a kernel for arrays of pointers.
    pub fn tensor(
        &self,
        pointer: Argument,
        may_be_array: bool,
        groups: [&[u8]; 3],
        stride: impl Fn(u8) -> Option<Argument>,
    ) -> String {
        let offset = match pointer {
            Argument::Pointer(operand) if may_be_array => {
                self.layout.find(Argument::Offset(operand))
            }
            _ => None,
        };
        let start = [
            variable(pointer),
            match offset {
                Some(_) => self.value(Argument::PointerArrays, "1") + " != 0",
                None => "false".to_owned(),
            },
            offset.map_or("0".to_owned(), |slot| variable(slot.argument)),
        ];
        let strides = groups.map(|group| self.strides(group, &stride));
        let levels = match (pointer, self.layout.find(Argument::BatchLevels)) {
            (Argument::Pointer(operand), Some(_)) => Some(batch_levels(operand)),
            _ => None,
        };
        braces(start.into_iter().chain(strides).chain(levels))
    }

    /// Initialises the `Group` of these indices.
    pub fn sizes(&self, group: &[u8]) -> String {
        let size = |&index: &u8| {
            let parts = [Argument::Size, Argument::SizeMagic, Argument::SizeShift];
            let slots = parts
                .into_iter()
                .filter_map(|part| self.layout.find(part(index)));
            braces(slots.map(|slot| variable(slot.argument)))
        };
        match group {
            [] => "{{{1}}}".to_owned(),
            _ => braces([braces(group.iter().map(size))]),
        }
    }

    /// Defines the parameter struct and the function. `needs` holds an estimate of a thread's
    /// registers, and the bytes of its `declared_lds`.
    pub fn define(&self, parameters: ParameterStruct, needs: [&str; 2], call: &str) -> String {
        let scalar = format!("{}::Scalar", self.parameters());
        let declare = |argument| {
            let type_name = match argument {
                Argument::Pointer(_) | Argument::Workspace | Argument::ExpertEnds => "void*",
                Argument::Bias
                | Argument::AlphaVector
                | Argument::Scale(_)
                | Argument::Auxiliary => "void*",
                Argument::Offset(_) | Argument::Span(_) | Argument::LevelCarry(..) => "u64",
                Argument::Alpha | Argument::Beta | Argument::ActivationParameter(_) => &scalar,
                _ => "u32",
            };
            format!("{type_name} {}", variable(argument))
        };
        let (name, [registers, lds]) = (self.name, needs);
        let slots = self.layout.slots().iter();
        let arguments: Vec<_> = slots.map(|slot| declare(slot.argument)).collect();
        format!(
            "\n{}\nTENSILE_DECLARE_LDS({name}, {lds})\n\
             TENSILE_KERNEL({}, {registers}) {name}(\n    {}) {{\n  {call};\n}}\n",
            parameters.define(&self.parameters()).join("\n"),
            self.threads,
            arguments.join(",\n    "),
        )
    }
}

/// Initialises a tensor's `BatchLevels`.
fn batch_levels(operand: Operand) -> String {
    let level = |level| {
        let [magic, shift] =
            [Argument::LevelMagic, Argument::LevelShift].map(|x| variable(x(level)));
        let carry = variable(Argument::LevelCarry(level, operand));
        format!("{{{{0, {magic}, {shift}}}, {carry}}}")
    };
    let levels = braces((0..Argument::BATCH_LEVELS).map(level));
    braces([variable(Argument::BatchLevels), levels])
}

/// Returns a braced initialiser list.
pub fn braces(items: impl IntoIterator<Item = String>) -> String {
    format!("{{{}}}", Vec::from_iter(items).join(", "))
}

/// Names an argument's variable: `Stride(A, 1)` is `stride_a_1`.
fn variable(argument: Argument) -> String {
    let name = format!("{argument:?}").to_ascii_lowercase();
    name.replace('(', "_").replace(", ", "_").replace(')', "")
}
