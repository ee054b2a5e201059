BenchmarkProblems:
- - {OperationType: GEMM, DataType: s, TransposeA: false, TransposeB: true, Batched: true}
  - ForkParameters:
    - KernelLanguage: [Assembly]
    - WorkGroup: [[8, 8, 1]]
    - ThreadTile: [[2, 2]]
    - DepthU: [8]
    - GlobalSplitU: [1, 4]
    BenchmarkFinalParameters:
    - ProblemSizes: [Exact: [64, 48, 1, 16], Exact: [16, 16, 1, 2048]]
