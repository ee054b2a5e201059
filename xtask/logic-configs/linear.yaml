# A fused linear layer in TensileLite's dialect, for every card with a 16 x 16 x 16 instruction.
LibraryLogic: {NearestRows: true}
BenchmarkProblems:
- - &layer
    {DataType: h, ComputeDataType: s, Batched: true, TransposeA: true, TransposeB: false,
     UseBias: 1, BiasDataTypeList: [s, h], ActivationType: [relu, gelu, silu]}
  - BenchmarkCommonParameters: &common
    - WavefrontSize: [32, 64]
    - MatrixInstruction:
      - [16, 16, 16, 1, 1, 4, 4, 2, 2]
      - [16, 16, 16, 1, 1, 2, 2, 2, 2]
      - [16, 16, 16, 1, 1, 1, 1, 2, 2]
    - DepthU: [32, 64]
    - VectorWidthA: [1]
    - SourceSwap: [true]
    ForkParameters:
    - GlobalSplitU: [1, 8]
    BenchmarkFinalParameters:
    - ProblemSizes:
      - Exact: [1024, 1024, 1, 1024]
      - Exact: [128, 128, 1, 128]
      - Exact: [128, 128, 1, 16384]
    - &gelu {ActivationArgs: [[Enum: gelu]]}
  # Larger layers fill the card unevenly.
  - BenchmarkCommonParameters: *common
    ForkParameters:
    - StreamK: [3]
    BenchmarkFinalParameters:
    - ProblemSizes:
      - Exact: [2304, 2304, 1, 2048]
    - *gelu

- - {<<: *layer, GroupedGemm: true}
  - BenchmarkCommonParameters: *common
    BenchmarkFinalParameters:
    - ProblemSizes:
      - Exact: [512, 512, 1, 512]
    - *gelu
