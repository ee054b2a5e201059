//! Checks the values that a config gives to each parameter of a solution.
//!
//! A parameter that is not listed may have any value; the logic reader checks its candidates.

use tensile_logic::yaml::{Node, Result, YamlError};
use tensile_logic::{Dialect, LogicValue};

use super::limits;

#[derive(Clone, Copy, Debug)]
enum Domain {
    Flag,
    /// An inclusive range.
    Range(i64, i64),
    Numbers(&'static [i64]),
    Words(&'static [&'static str]),
    /// A list of one of these lengths, with numbers from 1 to 1024.
    Extents(&'static [usize]),
}

use Domain::{Extents, Flag, Numbers, Range, Words};

#[rustfmt::skip]
const DOMAINS: &[(Domain, &str)] = &[
    (Flag, "AssertCEqualsD AtomicAddC BufferLoad BufferStore ClusterLocalRead DirectToLdsA
        DirectToLdsB DirectToVgprA DirectToVgprB ExpandPointerSwap Fp16AltImpl Fp16AltImplRound
        GlobalSplitUAtomicAdd GroupLoadStore LdcEqualsLdd LoopDoWhile LoopTail MIArchVgpr
        PersistentKernelAlongBatch PrefetchAcrossPersistent ScheduleGlobalRead ScheduleLocalWrite
        SourceSwap StoreCInUnroll StorePriorityOpt SuppressNoLoadLoop UnrollMajorLDSA
        UnrollMajorLDSB VgprForLocalReadPacking WaveSeparateGlobalReadA WaveSeparateGlobalReadB"),
    (Range(-1, 1), "1LDSBuffer AssertAlphaValue AssertBetaValue PreloadKernelArguments
        UseInstOffsetForGRO UseSgprForGRO VectorStore"),
    (Range(-1, 2), "TransposeLDS VectorAtomicWidth"),
    (Range(0, 2), "FractionalLoad MagicDivAlg OptNoLoadLoop PackBatchDims PrefetchGlobalRead"),
    (Range(0, 3), "ScheduleIterAlg StreamK"),
    (Range(0, 4), "StaggerUMapping"),
    (Range(0, 7), "NonTemporalA NonTemporalB NonTemporalC NonTemporalD"),
    (Range(0, 128), "PrefetchLocalRead"),
    (Range(0, 255), "NumElementsPerBatchStore StoreSyncOpt"),
    (Range(0, 1 << 16), "MinKForGSU StaggerUStride"),
    (Range(1, 64), "InnerUnroll"),
    (Range(1, 1024), "AssertFree0ElementMultiple AssertFree1ElementMultiple
        AssertSummationElementMultiple"),
    (Range(1, 4096), "GlobalSplitU"),
    (Range(-1, 64), "NumLoadsCoalescedA NumLoadsCoalescedB"),
    (Range(-1, 127), "LdsPadA LdsPadB"),
    (Range(-1, 512), "PersistentKernel"),
    (Range(-1, 1 << 16), "LdsBlockSizePerPad LdsBlockSizePerPadA LdsBlockSizePerPadB"),
    (Range(-16, 1024), "DepthU"),
    (Range(-1024, 1024), "WorkGroupMapping"),
    (Numbers(&[-1, 1, 2, 3, 4, 6, 8, 16]), "GlobalLoadVectorWidthA GlobalLoadVectorWidthB
        GlobalReadVectorWidth LocalReadVectorWidth StoreVectorWidth VectorWidth VectorWidthB"),
    (Numbers(&[-1, 0, 1, 2, 4, 8, 16]), "StoreRemapVectorWidth"),
    (Numbers(&[0, 2, 4, 8, 16, 32, 64]), "StaggerU"),
    (Numbers(&[1, 2, 4, 8]), "DepthULdsDivisor LocalDotLayout"),
    (Numbers(&[32, 64]), "WavefrontSize"),
    (Words(&["Assembly", "Source"]), "KernelLanguage"),
    (Words(&["Branch", "ShiftPtr", "None"]), "EdgeType"),
    (Words(&["SingleBuffer", "MultipleBuffer"]), "GlobalSplitUAlgorithm"),
    (Extents(&[2]), "ThreadTile"),
    (Extents(&[3]), "WorkGroup"),
    (Extents(&[0, 4, 9]), "MatrixInstruction"),
];

/// The parameters that TensileLite adds or widens.
#[rustfmt::skip]
const LITE_DOMAINS: &[(Domain, &str)] = &[
    (Flag, "ActivationAlt ActivationFuncCall ActivationFused ConvertAfterDS ForceDisableShadowInit
        GlobalSplitUCoalesced PreloadKernArgs UnrollLoopSwapGlobalReadOrder"),
    (Range(0, 2), "WaveSeparateGlobalReadA WaveSeparateGlobalReadB"),
    (Range(0, 3), "DirectToLds"),
    (Range(0, 4), "ScheduleIterAlg"),
    (Range(0, 5), "StreamK"),
    (Range(0, 16), "PrefetchGlobalRead"),
    (Range(-16, 4096), "DepthU"),
    (Numbers(&[-1, 32, 64]), "WavefrontSize"),
    (Numbers(&[-1, 1, 2, 4, 8, 16, 32]), "LocalReadVectorWidth"),
    (Words(&["None", "DataParallel", "StreamK"]), "TileProcessingStrategy"),
    (Range(0, 7), "NonTemporalE NonTemporalWS"),
    (Range(-1, 7), "NonTemporal"),
    (Range(-1, 255), "NumElementsPerBatchStore"),
    (Range(0, 1024), "StreamKXCCMapping"),
    (Range(-1, 1024), "WorkGroupMappingXCC"),
    (Range(-1, 4096), "GlobalSplitU"),
    (Range(-1, 1 << 16), "StaggerUStride WorkGroupMappingXCCGroup"),
    (Numbers(&[-2, -1, 1, 2, 3, 4, 6, 8, 16, 32]), "GlobalReadVectorWidthA GlobalReadVectorWidthB"),
    (Numbers(&[-1, 1, 2, 3, 4, 6, 8, 16]), "VectorWidthA"),
    (Words(&["SingleBuffer", "MultipleBuffer", "MultipleBufferSingleKernel"]), "GlobalSplitUAlgorithm"),
];

impl Domain {
    /// Returns the typed value, if the node is in this domain.
    fn parse(self, node: Node) -> Option<LogicValue> {
        let number = |fits: &dyn Fn(&i64) -> bool| node.integer().ok().filter(fits);
        Some(match self {
            Flag => node.flag().ok()?.into(),
            Range(least, most) => number(&|n| (least..=most).contains(n))?.into(),
            Numbers(numbers) => number(&|n| numbers.contains(n))?.into(),
            Words(words) => {
                let text = node.scalar()?;
                (*words.iter().find(|word| word.eq_ignore_ascii_case(text))?).into()
            }
            Extents(lengths) => {
                let extents: Vec<u32> = node.integers().ok()?;
                let fit = extents.iter().all(|extent| (1..=1024).contains(extent));
                (fit && lengths.contains(&extents.len())).then(|| extents[..].into())?
            }
        })
    }

    fn describe(self) -> String {
        match self {
            Flag => "true or false".into(),
            Range(least, most) => format!("a number from {least} to {most}"),
            Numbers(numbers) => format!("one of {numbers:?}"),
            Words(words) => format!("one of [{}]", words.join(", ")),
            Extents(lengths) => {
                let lengths: Vec<_> = lengths.iter().map(usize::to_string).collect();
                format!("a list of {} numbers from 1 to 1024", lengths.join(" or "))
            }
        }
    }

    fn error(self, key: &str, node: Node) -> YamlError {
        let found = LogicValue::read(node).map_or(String::new(), |value| value.to_string());
        let valid = self.describe();
        node.error(format!("`{key}` is {found:.60}, and must be {valid}"))
    }
}

/// Reads the flag that `key` has.
pub(super) fn flag(key: &str, node: Node) -> Result<bool> {
    node.flag().map_err(|_| Flag.error(key, node))
}

/// Reads a whole number of `key` within `least..=most`.
pub(super) fn number<T: TryFrom<i64>>(key: &str, node: Node, least: i64, most: i64) -> Result<T> {
    match node.integer::<i64>() {
        Ok(number) if (least..=most).contains(&number) => node.integer(),
        _ => Err(Range(least, most).error(key, node)),
    }
}

/// Reads a list of words, or a single word.
pub(super) fn words(node: Option<Node>) -> Result<Vec<String>> {
    match node.filter(|node| !node.is_null()) {
        None => Ok(Vec::new()),
        Some(word) if word.scalar().is_some() => Ok(vec![word.text()?.to_owned()]),
        Some(list) => list.items()?.map(|x| Ok(x.text()?.to_owned())).collect(),
    }
}

/// Reads one value of a solution's parameter.
pub(super) fn parameter(key: &str, node: Node, dialect: Dialect) -> Result<LogicValue> {
    let lists = |(_, keys): &&(Domain, &str)| keys.split_whitespace().any(|known| known == key);
    let own = LITE_DOMAINS.iter().filter(|_| dialect == Dialect::Lite);
    match own.chain(DOMAINS).find(lists) {
        Some((domain, _)) => domain.parse(node).ok_or_else(|| domain.error(key, node)),
        None => limits::check(&format!("`{key}`"), node, limits::ITEM)
            .and_then(|()| LogicValue::read(node)),
    }
}

#[cfg(test)]
mod tests {
    use tensile_logic::maps::solution_keys;

    use super::*;

    #[test]
    fn every_listed_parameter_is_a_key_of_logic() {
        let lists = DOMAINS.iter().chain(LITE_DOMAINS);
        for key in lists.flat_map(|(_, keys)| keys.split_whitespace()) {
            assert!(solution_keys(Dialect::Lite).any(|x| x.0 == key), "{key}");
        }
    }
}
