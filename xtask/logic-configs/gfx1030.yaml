# f32 on the vector ALU, and f16 by dot products.
LibraryLogic: {ArchitectureName: gfx1030, NearestRows: true}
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
  - &dot
    ForkParameters:
    - KernelLanguage: [Assembly]
    - WavefrontSize: [32]
    - DepthU: [8, 16]
    - VectorWidth: [4]
    - ThreadTile: [[4, 8], [4, 4]]
    - WorkGroup: [[16, 8, 1], [16, 16, 1]]
    BenchmarkFinalParameters:
    - ProblemSizes:
      - Exact: [1024, 1024, 1, 1024]
- [{<<: *hhs, TransposeA: false, TransposeB: true}, *dot]
- [{<<: *hhs, TransposeA: true, TransposeB: false}, *dot]
- [{<<: *hhs, TransposeA: true, TransposeB: true}, *dot]
