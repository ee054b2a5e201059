GlobalParameters: {MinKForGSU: 1}
BenchmarkProblems:
- - {DataType: H, ComputeDataType: S, TransposeA: 1, TransposeB: 0, Batched: True, UseBias: 1, Activation: True, ActivationType: relu}
  - ForkParameters:
    - MatrixInstruction: [[16, 16, 16, 1, 1, 1, 1, 2, 2]]
    - DepthU: [32]
    - Groups: [[{GlobalSplitU: 1}, {GlobalSplitU: 4}]]
    BenchmarkFinalParameters:
    - ProblemSizes: [Exact: [70, 40, 1, 32], Exact: [32, 32, 1, 2048]]
