# f32 and f16 by MFMA.
LibraryLogic: {ArchitectureName: gfx90a, NearestRows: true}
BenchmarkProblems:
- - {<<: &s {DataType: s, Batched: true},
     TransposeA: false, TransposeB: false}
  - &single
    ForkParameters:
    - KernelLanguage: [Assembly]
    - MatrixInstruction:
      - [32, 32, 2, 1, 1, 2, 2, 2, 2]
      - [32, 32, 2, 1, 1, 2, 1, 2, 2]
      - [32, 32, 2, 1, 1, 1, 1, 2, 2]
      - [16, 16, 4, 1, 1, 1, 1, 2, 2]
      - [16, 16, 4, 1, 1, 1, 1, 1, 1]
    - DepthU: [16, 32]
    - GlobalReadVectorWidth: [2, 4]
    - VectorWidth: [1]
    - SourceSwap: [true]
    - TransposeLDS: [0, 1]
    BenchmarkFinalParameters:
    - ProblemSizes:
      - Exact: [1024, 1024, 1, 1024]
      - Exact: [128, 128, 1, 128]
- [{<<: *s, TransposeA: false, TransposeB: true}, *single]
- [{<<: *s, TransposeA: true, TransposeB: false}, *single]
- [{<<: *s, TransposeA: true, TransposeB: true}, *single]

- - {<<: &hhs {DataType: h, HighPrecisionAccumulate: true, Batched: true},
     TransposeA: false, TransposeB: false}
  - &half
    ForkParameters:
    - KernelLanguage: [Assembly]
    - MatrixInstruction:
      - [32, 32, 8, 1, 1, 2, 2, 2, 2]
      - [32, 32, 8, 1, 1, 2, 1, 2, 2]
      - [32, 32, 8, 1, 1, 1, 1, 2, 2]
      - [16, 16, 16, 1, 1, 1, 1, 2, 2]
      - [16, 16, 16, 1, 1, 1, 1, 1, 1]
    - DepthU: [32, 64]
    - GlobalReadVectorWidth: [4, 8]
    - VectorWidth: [1]
    - SourceSwap: [true]
    - TransposeLDS: [0, 1]
    # Split-K through the workspace, so that results are deterministic.
    - GlobalSplitU: [1, 4]
    - GlobalSplitUAlgorithm: [MultipleBuffer]
    BenchmarkFinalParameters:
    - ProblemSizes:
      - Exact: [1024, 1024, 1, 1024]
      - Exact: [128, 128, 1, 128]
      - Exact: [64, 64, 1, 2048]
- [{<<: *hhs, TransposeA: false, TransposeB: true}, *half]
- [{<<: *hhs, TransposeA: true, TransposeB: false}, *half]
- [{<<: *hhs, TransposeA: true, TransposeB: true}, *half]
