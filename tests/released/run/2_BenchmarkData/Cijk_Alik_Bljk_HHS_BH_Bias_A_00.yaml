- MinimumRequiredVersion: 4.33.0
  ResultsVersion: 1
  Timing: modelled
  Device: "gfx90a,cus=110"
  SkippedSizes:
- ProblemSizes:
  - Exact: [70, 40, 1, 32]
  - Exact: [32, 32, 1, 2048]
- {SolutionIndex: 0, ProblemType: {OperationType: GEMM, DataType: 4, ComputeDataType: 0, TransposeA: 1, TransposeB: 0, Batched: true, UseBias: 1, Activation: True, ActivationType: relu, DestDataType: 4, DataTypeA: 4, DataTypeB: 4, ComplexConjugateA: false, ComplexConjugateB: false, IndexAssignmentsA: [3, 0, 2], IndexAssignmentsB: [3, 1, 2], NumIndicesC: 3, TotalIndices: 4, IndicesFree: [0, 1], IndicesBatch: [2], IndicesSummation: [3]}, MatrixInstruction: [16, 16, 16, 1, 1, 1, 1, 2, 2], DepthU: 32, GlobalSplitU: 1, MinKForGSU: 1, KernelLanguage: Assembly, MacroTile0: 32, MacroTile1: 32, VectorWidthA: 1, GlobalReadVectorWidthA: 4, GlobalReadVectorWidthB: 4, TransposeLDS: 0, UnrollMajorLDSA: 1, UnrollMajorLDSB: 1, SolutionNameMin: Cijk_Alik_Bljk_HHS_Bias_A_MT32x32x32_MI16x16x16x1_WG32x8x1_e5dee75ef0aa6279, Validation: "passed"}
- {SolutionIndex: 1, ProblemType: {OperationType: GEMM, DataType: 4, ComputeDataType: 0, TransposeA: 1, TransposeB: 0, Batched: true, UseBias: 1, Activation: True, ActivationType: relu, DestDataType: 4, DataTypeA: 4, DataTypeB: 4, ComplexConjugateA: false, ComplexConjugateB: false, IndexAssignmentsA: [3, 0, 2], IndexAssignmentsB: [3, 1, 2], NumIndicesC: 3, TotalIndices: 4, IndicesFree: [0, 1], IndicesBatch: [2], IndicesSummation: [3]}, MatrixInstruction: [16, 16, 16, 1, 1, 1, 1, 2, 2], DepthU: 32, GlobalSplitU: 4, MinKForGSU: 1, KernelLanguage: Assembly, MacroTile0: 32, MacroTile1: 32, VectorWidthA: 1, GlobalReadVectorWidthA: 4, GlobalReadVectorWidthB: 4, TransposeLDS: 0, UnrollMajorLDSA: 1, UnrollMajorLDSB: 1, SolutionNameMin: Cijk_Alik_Bljk_HHS_Bias_A_MT32x32x32_MI16x16x16x1_WG32x8x1_GSU_8656b80232b8b5a2, Validation: "passed, also at [70, 40, 1, 32]"}
