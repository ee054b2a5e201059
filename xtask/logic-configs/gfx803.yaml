# f32 on the vector ALU. It also tunes gfx906.
LibraryLogic: {ArchitectureName: gfx803, NearestRows: true}
BenchmarkProblems:
- - {<<: &s {DataType: s, Batched: true},
     TransposeA: false, TransposeB: false}
  - &single
    ForkParameters:
    - KernelLanguage: [Assembly]
    - DepthU: [8, 16]
    - WorkGroup: [[16, 16, 1], [8, 8, 1]]
    - ThreadTile: [[8, 8], [8, 4], [4, 4], [2, 2]]
    BenchmarkFinalParameters:
    - ProblemSizes:
      - Exact: [1024, 1024, 1, 1024]
      - Exact: [128, 128, 1, 128]
- [{<<: *s, TransposeA: false, TransposeB: true}, *single]
- [{<<: *s, TransposeA: true, TransposeB: false}, *single]
- [{<<: *s, TransposeA: true, TransposeB: true}, *single]
