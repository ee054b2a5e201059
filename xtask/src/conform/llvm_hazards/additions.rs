//! Runs LLVM's passes, finds what they added, and explains the additions that are no fault of ours.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use anyhow::{Result, ensure};
use tensile_codegen::Kernel;
use tensile_core::{Family, Processor};

use super::mir::{self, OURS};

const PASSES: &str = "-run-pass=si-insert-waitcnts,post-RA-hazard-rec,amdgpu-wait-sgpr-hazards";

/// An instruction that LLVM added, or a wait of ours that it changed.
pub struct LlvmAddition {
    /// The counter, or else the instruction.
    what: String,
    /// LLVM's and our waits and padding at that place, and the instructions before and after them.
    theirs: Vec<String>,
    ours: Vec<String>,
    before: Vec<String>,
    next: String,
    pub explanation: Option<&'static str>,
}

impl fmt::Display for LlvmAddition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (theirs, ours, before) = (&self.theirs, &self.ours, self.before.join("; "));
        write!(
            f,
            "{theirs:?} in place of {ours:?}, after `{before}` and before `{}`",
            self.next
        )
    }
}

/// Returns the additions to each of some kernels of one wave size.
pub fn of(processor: Processor, kernels: &[&Kernel]) -> Result<Vec<Vec<LlvmAddition>>> {
    let bodies = mir::bodies(processor, kernels)?;
    let mut module = String::from("--- |\n");
    for number in 0..bodies.len() {
        writeln!(
            module,
            "  define amdgpu_kernel void @k{number}() {{ ret void }}"
        )?;
    }
    for (number, body) in bodies.iter().enumerate() {
        write!(
            module,
            "...\n---\nname: k{number}\nmachineFunctionInfo:\n  isEntryFunction: true\n"
        )?;
        writeln!(module, "body: |\n  {}", body.join("\n  "))?;
    }
    let flags = ["-mtriple=amdgcn-amd-amdhsa", "-x=mir", PASSES];
    let lanes = kernels[0].resources.wave_size;
    let output = mir::run_tool("llc", &flags, processor, lanes, &(module + "...\n"))?;
    let functions = Vec::from_iter(output.split("\nbody:").skip(1));
    ensure!(
        functions.len() == bodies.len(),
        "llc wrote {} functions",
        functions.len()
    );
    let compare = |(ours, theirs): (&Vec<String>, &str)| {
        let theirs = theirs.lines().skip(1).take_while(|line| *line != "...");
        compare(
            processor,
            steps(ours.iter().map(String::as_str)),
            steps(theirs),
        )
    };
    bodies.iter().zip(functions).map(compare).collect()
}

/// An instruction of ours that does work, with the waits and padding before it.
#[derive(Default)]
struct PaddedInst {
    padding: Vec<String>,
    /// How much of the padding lies at the end of the block before.
    in_earlier_block: usize,
    text: String,
}

fn steps<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<PaddedInst> {
    let (mut steps, mut step) = (Vec::new(), PaddedInst::default());
    for line in lines.map(str::trim) {
        let text = line
            .split(", implicit")
            .next()
            .unwrap_or(line)
            .replace(OURS, "");
        if line.starts_with("bb.") {
            step.in_earlier_block = step.padding.len();
        } else if line.contains(OURS) && !text.starts_with("S_WAIT") && !text.starts_with("S_NOP") {
            step.text = text;
            steps.push(std::mem::take(&mut step));
        } else if !line.is_empty() && !line.starts_with("successors:") {
            step.padding.push(text);
        }
    }
    steps
}

/// Returns what some padding asks for: each counter with its count negated, and each other
/// instruction with its wait states. More is stricter in both cases.
fn demands(padding: &[String]) -> BTreeMap<String, i64> {
    let mut demands = BTreeMap::new();
    for line in padding {
        let (name, last) = (
            line.split(' ').next().unwrap_or(line),
            line.rsplit(' ').next(),
        );
        let number = last.and_then(|last| last.parse::<i64>().ok());
        let counts = match (name.strip_prefix("S_WAIT"), last, number) {
            (Some(counter), _, Some(count)) => {
                vec![(counter.rsplit('_').next().unwrap_or(counter), Some(count))]
            }
            (Some(_), Some(named), None) => {
                let words = Vec::from_iter(named.trim_start_matches('.').split('_'));
                Vec::from_iter(
                    words
                        .chunks(2)
                        .map(|x| (x[0], x.get(1).and_then(|n| n.parse().ok()))),
                )
            }
            _ => {
                let states = number.filter(|_| name == "S_NOP").unwrap_or(0) + 1;
                let key = if name == "S_NOP" { name } else { line };
                *demands.entry(key.to_owned()).or_default() += states;
                continue;
            }
        };
        for (counter, count) in counts {
            let strictness = demands.entry(counter.to_lowercase()).or_insert(i64::MIN);
            *strictness = (-count.unwrap_or(0)).max(*strictness);
        }
    }
    demands
}

fn compare(
    processor: Processor,
    ours: Vec<PaddedInst>,
    theirs: Vec<PaddedInst>,
) -> Result<Vec<LlvmAddition>> {
    ensure!(
        ours.len() == theirs.len(),
        "llc changed the number of our instructions"
    );
    let mut additions = Vec::new();
    for (at, (own, other)) in ours.iter().zip(theirs).enumerate() {
        let provided = demands(&own.padding);
        for (what, strictness) in demands(&other.padding) {
            if provided.get(&what).is_some_and(|&own| own >= strictness) {
                continue;
            }
            let before = ours[at.saturating_sub(4)..at].iter();
            let before = before.flat_map(|x| x.padding.iter().chain([&x.text]));
            let mut addition = LlvmAddition {
                what,
                theirs: other.padding.clone(),
                ours: own.padding.clone(),
                before: before.cloned().collect(),
                next: own.text.clone(),
                explanation: None,
            };
            let own_block = demands(&other.padding[other.in_earlier_block..]);
            let is_hoisted = !own_block.contains_key(&addition.what);
            addition.explanation = addition.explain(processor, is_hoisted);
            additions.push(addition);
        }
    }
    Ok(additions)
}

impl LlvmAddition {
    /// docs/internals/hardware-bugs.md gives the reasons in full.
    fn explain(&self, processor: Processor, is_hoisted: bool) -> Option<&'static str> {
        let LlvmAddition { what, next, .. } = self;
        let cannot_back_off = processor.family() <= Family::Cdna1;
        if cannot_back_off && next == "S_BARRIER" && what.ends_with("cnt") {
            return Some("a wait before a barrier, in case an access faults");
        }
        // A wait that an instruction needs comes directly before it, and never before its label.
        if is_hoisted && matches!(&what[..], "vmcnt" | "loadcnt" | "dscnt") {
            return Some("a wait before a loop instead of within it, for speed");
        }
        let releases = self
            .theirs
            .ends_with(&["S_NOP 0".into(), "S_SENDMSG 3".into()]);
        if releases && next == "S_ENDPGM 0" && matches!(&what[..], "S_NOP" | "S_SENDMSG 3") {
            return Some("an early release of registers, for speed");
        }
        None
    }
}
