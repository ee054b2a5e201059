//! Generates the pairs of instructions to check, in LLVM's MIR.

use tensile_core::{Family, Processor};

/// Returns every first instruction followed by every second one, as lines of MIR.
pub fn of(processor: Processor) -> Vec<Vec<String>> {
    let zero = if processor.family() == Family::Rdna4 {
        "$sgpr_null"
    } else {
        "0"
    };
    let mut firsts: Vec<String> = rows(include_str!("instructions.txt"), processor)
        .map(|row| row.replace("ZERO", zero))
        .collect();
    let mut seconds = firsts.clone();
    for row in rows(include_str!("matrix.txt"), processor) {
        let variants = mfmas(row, processor);
        firsts.extend_from_slice(&variants[..2]);
        if row.ends_with('*') {
            seconds.extend(variants);
        }
    }
    let pair = |first: &str, second: &str| {
        let steps = first.split("; ").chain(second.split("; "));
        steps.map(spell_out).collect()
    };
    firsts
        .iter()
        .flat_map(|first| seconds.iter().map(|second| pair(first, second)))
        .collect()
}

fn rows(table: &'static str, processor: Processor) -> impl Iterator<Item = &'static str> {
    let applies = move |prefix: &str| prefix == "all" || processor.name().starts_with(prefix);
    let rows = table
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.split_once(": "));
    rows.filter(move |(prefixes, _)| prefixes.split(' ').any(applies))
        .map(|(_, row)| row)
}

/// Returns four MFMAs, which have the shared registers as D and C, as C alone, as a C offset by
/// two, and as A.
fn mfmas(row: &str, processor: Processor) -> [String; 4] {
    let words: Vec<_> = row.split(' ').collect();
    let count = |at: usize| words[at].parse::<u32>().expect("matrix.txt has numbers");
    let (inputs, outputs) = (count(1), count(2));
    let (file, form) = if processor.family() == Family::Cdna1 {
        ('a', "e64")
    } else {
        ('v', "vgprcd_e64")
    };
    let tuple = |file: char, first: u32, len: u32| format!("{file}[{first}:{}]", first + len - 1);
    let spare = tuple('v', 72, inputs);
    let formats = match words[0].rsplit('_').next() {
        Some("f8") => "0, 0",
        Some("f6") => "2, 3",
        Some("f4") => "4, 4",
        _ => "0, 0, 0",
    };
    let scales = if row.starts_with("SCALE") {
        ", v80, v81, 0, 0"
    } else {
        ""
    };
    let mfma = |d: u32, a: &str, c: u32| {
        let (d, c) = (tuple(file, d, outputs), tuple(file, c, outputs));
        if let Some(name) = words[0].strip_prefix("SPARSE_") {
            // It adds to its result, and its B has twice the registers of its A.
            let b = tuple('v', 72, 2 * inputs);
            return format!(
                "{c} = V_SMFMAC_{name}_e64 {a}, {b}, v80, 0, 0, {c}, implicit $mode, implicit $exec"
            );
        }
        format!(
            "{d} = V_MFMA_{}_{form} {a}, {spare}, {c}, {formats}{scales}, implicit $mode, implicit $exec",
            words[0]
        )
    };
    [
        mfma(0, &spare, 0),
        mfma(96, &spare, 0),
        mfma(96, &spare, 2),
        mfma(96, &tuple(file, 0, inputs), 96),
    ]
}

/// Rewrites registers such as `v[0:1]` as `$vgpr0_vgpr1`.
fn spell_out(instruction: &str) -> String {
    let register = |word: &str| {
        let (file, numbers) = word
            .split_at_checked(1)
            .filter(|(file, _)| "vsa".contains(file))?;
        let numbers = numbers.trim_matches(['[', ']', ',']);
        let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
        let names: Vec<_> = (first.parse::<u32>().ok()?..=last.parse().ok()?)
            .map(|number| format!("{file}gpr{number}"))
            .collect();
        let comma = if word.ends_with(',') { "," } else { "" };
        Some(format!("${}{comma}", names.join("_")))
    };
    let words: Vec<_> = instruction
        .split(' ')
        .map(|word| register(word).unwrap_or_else(|| word.to_owned()))
        .collect();
    words.join(" ")
}
