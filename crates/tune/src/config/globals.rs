//! Reads `GlobalParameters`: how to validate and time, and what kind of library to write.

use tensile_build::CodeObjectVersion;
use tensile_build::folder::{FolderOptions, IndexFormat, IndexLayout, Merging};
use tensile_logic::PerfMetric;
use tensile_logic::yaml::{Node, Result, YamlError};

use super::{SECTIONS, domains, spelling};
use crate::bench::{Fill, Method};

/// The keys that [`Globals::set`] reads.
const READ: &str = "
    Architecture BufferOffsetA BufferOffsetB BufferOffsetC BufferOffsetD CEqualD CodeObjectVersion
    CpuThreads DataInitTypeA DataInitTypeAB DataInitTypeAlpha DataInitTypeB DataInitTypeBeta
    DataInitTypeC DataInitTypeD Device EnqueuesPerSync FlushCount FlushMemorySize ForceRedoBenchmarkProblems
    LazyLibraryLoading LibraryFormat MaxWorkspaceSize MergeFiles MinKForGSU NumBenchmarks
    NumElementsToValidate NumWarmups PerformanceMetric PrintLevel PrintSolutionRejectionReason
    RotatingBufferSize SeparateArchitectures ShortNames SleepPercent SyncsPerBenchmark";

/// Keys that control upstream's own client, builds and printing, or request what we always do. The
/// second paragraph is TensileLite's.
const IGNORED: &str = "
    AssemblerPath BenchmarkDataPath BenchmarkProblemsPath BoundsCheck CCompiler CMakeBuildType
    CMakeCFlags CMakeCXXFlags CSVExportWinner CSVMergeSameProblemID ClientArgs ClientBuildPath
    ClientExecutionLockPath ClientLogLevel CodeFromFiles ConvolutionVsContraction
    CustomKernelDirectory CxxCompiler DebugKernel DebugSkipAtomic DebugSkipNonAtomic DeviceLDS
    DictLibraryLogic DumpTensors EmbedLibrary EnableAsserts EnableDebugA EnableDebugB EnableDebugC
    ExitOnFails ExpandRanges ExpectedValueC ForceCExpectedValue
    ForceGenerateKernel ForceRedoLibraryClient ForceRedoLibraryLogic GenerateManifestAndExit
    GenerateSourcesAndExit GranularityThreshold HardwareMonitor IgnoreAsmCapCache KeepBuildTmp
    KernelTime LibraryClientPath LibraryLogicPath LibraryPrintDebug LibraryUpdateComment
    LibraryUpdateFile MaxDepthU MaxFileName MaxLDS MinimumRequiredVersion NewClient NumMergedFiles
    PerfModelL2ReadBwMul PerfModelL2ReadHits PerfModelL2WriteHits PerfModelReadEfficiency PinClocks
    Platform PreciseKernelTime PrintConvolutionUsage PrintIndexAssignments PrintTensorA
    PrintTensorB PrintTensorC PrintTensorD PrintTensorRef PrintWinnersOnly PristineOnGPU
    ROCmAgentEnumeratorPath ROCmSMIPath RuntimeLanguage ShowProgressBar SolutionSelectionAlg
    SortProblems UnrollLoopEfficiencyEnable ValidationMaxToPrint ValidationPrintValids
    VerifyManifest WavefrontWidth

    AMDGPUArchPath AsmDebug BuildIdKind DataInitSeed DataInitTypeBias DataInitTypeE
    DataInitTypeScaleA DataInitTypeScaleAlphaVec DataInitTypeScaleB DataInitTypeScaleC
    DataInitTypeScaleD DataInitTypeeScaleE DataInitValueActivationArgs EnableHalf EnableMarker
    ExitAfterKernelGen LogicFormat MaxEnqueuesPerSync MinFlopsPerSync PackageLibrary
    PrintCodeCommands PrintTensorAmaxD PrintTensorBias PrintTiming Profiler PruneSparseMode
    RotatingMode SaveTemps SplitGSU UseUserArgs ValidateLibrary";

/// No upstream release has more unknown keys than this.
const MAX_UNKNOWN_KEYS: usize = 100;

/// The settings for all groups of a config.
#[derive(Clone, Debug, Default)]
pub struct Globals {
    /// How each candidate is validated and timed.
    pub method: Method,
    /// The metric that picks the winners.
    pub metric: PerfMetric,
    /// The GPU to use if none is named.
    pub device: u32,
    /// The target to simulate if `LibraryLogic` names none.
    pub architecture: Option<String>,
    /// Whether a finished run is kept, instead of measured again.
    pub keeps_finished: bool,
    /// Whether to report only warnings.
    pub quiet: bool,
    /// Whether to print why candidates were rejected.
    pub print_rejections: bool,
    /// Threads to build with; 0 is one for each core.
    pub jobs: usize,
    pub code_object_version: CodeObjectVersion,
    /// `MinKForGSU`, for the candidates that do not have their own.
    pub min_k_for_gsu: Option<u32>,
    /// `LazyLibraryLoading`.
    is_lazy: bool,
    /// The options of the winners' library, apart from `is_lazy`.
    library: FolderOptions,
}

impl Globals {
    /// Returns the options of the winners' library.
    pub(crate) fn library(&self) -> FolderOptions {
        let mut options = self.library.clone();
        if self.is_lazy {
            options.layout = IndexLayout::Lazy;
        }
        options
    }

    /// Reads the entries of a map. As upstream does, it only warns of an unknown key.
    pub(super) fn read(&mut self, map: Node, warnings: &mut Vec<YamlError>) -> Result<()> {
        let known = || READ.split_whitespace().chain(IGNORED.split_whitespace());
        map.each_entry(&mut |name, key, value| {
            if known().any(|known| known == name) {
                return self.set(name, value);
            }
            if SECTIONS.contains(&name) {
                let message = format!("`{name}` is inside `GlobalParameters`; remove its indent");
                return Err(key.error(message));
            }
            let is_typo = known().any(|known| spelling::resembles(name, known));
            let error = spelling::unknown(key, known());
            if is_typo || warnings.len() >= MAX_UNKNOWN_KEYS {
                return Err(error);
            }
            warnings.push(error);
            Ok(())
        })
    }

    fn set(&mut self, name: &str, value: Node) -> Result<()> {
        use CodeObjectVersion::{V4, V5, V6};
        let flag = || domains::flag(name, value);
        let named = |error: YamlError| value.error(format!("`{name}`: {}", error.message));
        let library = &mut self.library;
        match name {
            "Architecture" => self.architecture = Some(value.text()?.to_ascii_lowercase()),
            "Device" => self.device = domains::number(name, value, 0, 1023)?,
            "MinKForGSU" => self.min_k_for_gsu = Some(domains::number(name, value, 0, 1 << 16)?),
            "CpuThreads" => {
                self.jobs = domains::number::<i64>(name, value, -1, 1 << 16)?.max(0) as usize
            }
            "ForceRedoBenchmarkProblems" => self.keeps_finished = !flag()?,
            "PrintLevel" => self.quiet = domains::number::<u8>(name, value, 0, 3)? == 0,
            "PrintSolutionRejectionReason" => self.print_rejections = flag()?,
            "ShortNames" => library.short_names = flag()?,
            "MergeFiles" if flag()? => library.merging = Merging::default(),
            "MergeFiles" => library.merging = Merging::Never,
            "LazyLibraryLoading" => self.is_lazy = flag()?,
            "SeparateArchitectures" if flag()? => library.layout = IndexLayout::Separate,
            "SeparateArchitectures" => library.layout = IndexLayout::Merged,
            "LibraryFormat" => {
                let formats = [
                    ("msgpack", IndexFormat::Msgpack),
                    ("yaml", IndexFormat::Yaml),
                ];
                library.format = value.choice(&formats).map_err(named)?;
            }
            "CodeObjectVersion" => {
                let versions = [
                    ("default", V4),
                    ("V4", V4),
                    ("V5", V5),
                    ("V6", V6),
                    ("4", V4),
                    ("5", V5),
                    ("6", V6),
                ];
                self.code_object_version = value.choice(&versions).map_err(named)?;
            }
            "PerformanceMetric" => {
                let metrics = [PerfMetric::Device, PerfMetric::ComputeUnit].map(|x| (x.name(), x));
                self.metric = value.choice(&metrics).map_err(named)?;
            }
            _ => return set_method(&mut self.method, name, value),
        }
        Ok(())
    }
}

pub(super) fn set_method(method: &mut Method, name: &str, value: Node) -> Result<()> {
    let count = |least| domains::number(name, value, least, 1_000_000);
    let amount = || domains::number(name, value, 0, 1 << 48);
    let fill = |least| {
        let number: i64 = domains::number(name, value, least, Fill::ALL.len() as i64 - 1)?;
        Ok(usize::try_from(number).ok().map(|number| Fill::ALL[number]))
    };
    let scalar = || match fill(0)? {
        Some(fill) if !fill.depends_on_position() => Ok(fill),
        _ => Err(value.error(format!(
            "`{name}` must be a number from 0 to 7, or from 16 to 22"
        ))),
    };
    match name {
        "NumWarmups" => method.warm_ups = count(0)?,
        "NumBenchmarks" => method.benchmarks = count(1)?,
        "SyncsPerBenchmark" => method.syncs = count(0)?.max(1),
        "EnqueuesPerSync" => method.enqueues = count(0)?.max(1),
        "SleepPercent" => method.sleep_percent = count(0)?,
        "NumElementsToValidate" => match domains::number::<i64>(name, value, -1, 1 << 48)? {
            // An unchecked kernel could win, so 0 keeps the default.
            0 => method.elements = Method::default().elements,
            count => method.elements = count.try_into().unwrap_or(u64::MAX),
        },
        "DataInitTypeAB" => method.inputs = fill(0)?.unwrap_or(Fill::Random),
        "DataInitTypeA" => method.own_inputs[0] = fill(-1)?,
        "DataInitTypeB" => method.own_inputs[1] = fill(-1)?,
        "DataInitTypeC" => method.addend = fill(0)?.unwrap_or(Fill::Random),
        "DataInitTypeD" => drop(fill(0)?),
        "DataInitTypeAlpha" => method.alpha = scalar()?,
        "DataInitTypeBeta" => method.beta = scalar()?,
        "CEqualD" => method.in_place = domains::flag(name, value)?,
        "BufferOffsetA" => method.offsets[0] = amount()?,
        "BufferOffsetB" => method.offsets[1] = amount()?,
        "BufferOffsetC" => method.offsets[2] = amount()?,
        "BufferOffsetD" => method.offsets[3] = amount()?,
        "MaxWorkspaceSize" => method.workspace_limit = amount()?,
        "FlushCount" => method.flush_count = Some(count(0)?.max(1)),
        "FlushMemorySize" => method.rotating_bytes = Some(amount()?),
        "RotatingBufferSize" => method.rotating_bytes = Some(u64::from(count(0)?) << 20),
        _ => {}
    }
    Ok(())
}
