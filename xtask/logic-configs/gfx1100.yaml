# f32 on the vector ALU, and f16 by WMMA. It also tunes gfx1201.
LibraryLogic: {ArchitectureName: gfx1100, NearestRows: true}
BenchmarkProblems:
- - {<<: &s {DataType: s, Batched: true},
     TransposeA: false, TransposeB: false}
  - &vector
    ForkParameters:
    - KernelLanguage: [Assembly]
    - WavefrontSize: [32]
    - DepthU: [8, 16]
    - Groups:
      - - {WorkGroup: [16, 16, 1], ThreadTile: [8, 8]}
        - {WorkGroup: [16, 16, 1], ThreadTile: [8, 4]}
        - {WorkGroup: [16, 16, 1], ThreadTile: [4, 4]}
        - {WorkGroup: [8, 8, 1], ThreadTile: [4, 4]}
        - {WorkGroup: [8, 8, 1], ThreadTile: [2, 2]}
    BenchmarkFinalParameters:
    - ProblemSizes:
      - Exact: [1024, 1024, 1, 1024]
      - Exact: [128, 128, 1, 128]
- [{<<: *s, TransposeA: false, TransposeB: true}, *vector]
- [{<<: *s, TransposeA: true, TransposeB: false}, *vector]
- [{<<: *s, TransposeA: true, TransposeB: true}, *vector]

- - {<<: &hhs {DataType: h, HighPrecisionAccumulate: true, Batched: true},
     TransposeA: false, TransposeB: false}
  - &matrix
    ForkParameters:
    - KernelLanguage: [Assembly]
    - WavefrontSize: [32]
    - MatrixInstruction:
      - [16, 16, 16, 1, 1, 4, 4, 2, 2]
      - [16, 16, 16, 1, 1, 2, 4, 2, 2]
      - [16, 16, 16, 1, 1, 2, 2, 2, 2]
      - [16, 16, 16, 1, 1, 1, 1, 2, 2]
      - [16, 16, 16, 1, 1, 1, 1, 1, 1]
    - DepthU: [16, 32]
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
- [{<<: *hhs, TransposeA: false, TransposeB: true}, *matrix]
- [{<<: *hhs, TransposeA: true, TransposeB: false}, *matrix]
- [{<<: *hhs, TransposeA: true, TransposeB: true}, *matrix]
