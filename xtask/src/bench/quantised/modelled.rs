//! Times the layer in the timing model of AMD's cards, with f16 activations.

use anyhow::{Result, ensure};
use tensile_rt::DataType::F16;
use tensile_rt::{Device, Operand};
use tensile_sim::CardModel;

use super::{QuantisedBenchArgs, layer, types};
use crate::support::CheckTally;

/// The least share of the bandwidth with one token, and of the f16 product's speed with many.
const GOALS: [f64; 2] = [0.85, 0.8];
const MANY_TOKENS: u64 = 2048;

pub fn run(args: &QuantisedBenchArgs) -> Result<()> {
    println!("Modelled times with cold weights. None is measured.");
    let (scratch, mut tally) = (tempfile::tempdir()?, CheckTally::default());
    for target in &args.target {
        let device = Device::open(&format!("sim:{target}"))?;
        let (hardware, library) = (device.hardware(), args.build(target, F16, scratch.path())?);
        let card = CardModel::of(hardware.target.processor);
        let time = |format, tokens| {
            let plan = library.plan(hardware, &layer(types(format, F16), tokens))?;
            anyhow::Ok(plan.model(&device)?.seconds())
        };
        let (bandwidth, launch) = (card.bandwidth * 1e9, card.launch_microseconds / 1e6);
        let plain = time(None, MANY_TOKENS)?;
        println!(
            "{hardware}: {:.0} GB/s, {:.1} µs a launch, {:.0} µs in f16 with {MANY_TOKENS} tokens",
            bandwidth / 1e9,
            launch * 1e6,
            plain * 1e6
        );
        for &format in &args.weights {
            let types = types(Some(format), F16);
            let least = layer(types, 1).bytes(Operand::A) as f64 / bandwidth;
            let (one, many) = (time(Some(format), 1)?, time(Some(format), MANY_TOKENS)?);
            let shares = [least / (one - launch), plain / many];
            println!(
                "  {:10} 1 token: {:6.1} µs, {:3.0}% of the bandwidth, {:3.0}% with the launch; \
                 {MANY_TOKENS} tokens: {:3.0}% of f16's speed",
                format.name(),
                one * 1e6,
                100.0 * shares[0],
                100.0 * least / one,
                100.0 * shares[1]
            );
            for ((share, goal), tokens) in shares.into_iter().zip(GOALS).zip([1, MANY_TOKENS]) {
                let check = || {
                    ensure!(share >= goal, "{share:.3} is below {goal}");
                    Ok(())
                };
                tally.record(format!("{format} on {target}, n = {tokens}"), check());
            }
        }
    }
    tally.finish(0)
}
