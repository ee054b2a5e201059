//! `conform encoding`: checks that the builtin backend writes what LLVM assembles from our
//! assembly, and that AMD's and LLVM's tools can read it.

mod comgr;
mod contents;
mod generated;
mod llvm;
mod samples;

use anyhow::Result;
use tensile_codegen::capabilities::Capabilities;
use tensile_codegen::{CodeObjectVersion, object};
use tensile_core::{Processor, Target};

use crate::support::tools::LLVM_VERSIONS;
use crate::support::{CheckOptions, CheckTally, PassLog};
use comgr::Comgr;
use llvm::{Disassemble, KernelBatch, Llvm};
use samples::Sampler;

const VERSIONS: [CodeObjectVersion; 3] = [
    CodeObjectVersion::V4,
    CodeObjectVersion::V5,
    CodeObjectVersion::V6,
];

#[derive(clap::Args)]
pub struct EncodingArgs {
    #[command(flatten)]
    options: CheckOptions,
    /// Counts the cases that this generator passed earlier, without comparing them again.
    #[arg(long)]
    resume: bool,
}

pub fn run(args: &EncodingArgs) -> Result<CheckTally> {
    let options = &args.options;
    let journal = PassLog::of_this_generator("encoding", args.resume)?;
    let mut tally = CheckTally::default();
    let operations = format!("every operation, seed {}", options.seed);
    if journal.has_passed(&operations) {
        tally.pass();
    } else {
        every_operation(options, &mut tally)?;
        if tally.0.result().is_ok() {
            journal.record(&operations)?;
        }
    }
    Ok(tally.merge(generated::check(options, &journal)?))
}

fn identifier(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

fn every_operation(options: &CheckOptions, tally: &mut CheckTally) -> Result<()> {
    let comgr = Comgr::open()?;
    let mut rng = options.rng();
    let mut versions = VERSIONS.into_iter().cycle();
    for &processor in Processor::ALL {
        let capabilities = Capabilities::of(processor);
        let wave_sizes = [64, 32]
            .into_iter()
            .take(1 + usize::from(capabilities.has_wave32()));
        for (wave_size, version) in wave_sizes.zip(&mut versions) {
            let mut setting = |exists: bool| (exists && rng.bool()).then(|| rng.bool());
            let sramecc = setting(processor.has_sramecc());
            let target = Target::new(processor, sramecc, setting(processor.has_xnack()));
            let version = if processor.is_generic() {
                CodeObjectVersion::V6
            } else {
                version
            };
            let mut sampler = Sampler {
                target: capabilities,
                wave_size,
                rng: rng.fork(),
            };
            let kernels = samples::operations(&capabilities, wave_size)
                .into_iter()
                .map(|op| (identifier(&format!("{op:?}")), sampler.kernel(op)));
            let (present, absent) =
                kernels.partition(|(_, kernel)| object::encode(kernel, target).is_ok());
            let [present, absent] = [present, absent].map(|kernels| KernelBatch {
                target,
                version,
                kernels,
            });

            let case = format!("comgr on {target}, {version:?}");
            tally.record(case, comgr.check(&present));
            for llvm in releases(processor) {
                let verdicts = llvm.compare(&present, Disassemble::Yes);
                for ((name, _), verdict) in present.kernels.iter().zip(verdicts) {
                    tally.record(format_args!("{name} on {target}"), verdict);
                }
                let case = format!("unsupported operations on {target}, LLVM {}", llvm.0);
                tally.record(case, llvm.rejects(&absent));
            }
        }
    }
    Ok(())
}

fn releases(processor: Processor) -> impl Iterator<Item = Llvm> {
    let all = LLVM_VERSIONS.into_iter().map(Llvm);
    all.filter(move |llvm| llvm.knows(processor))
}
