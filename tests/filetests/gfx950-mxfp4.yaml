# Block scales and 4-bit floats on the scaled MFMA. A goes straight to LDS, and LDS reads transpose B.
- {MinimumRequiredVersion: 5.0.0}
- gfx950
- gfx950
- []
- {OperationType: GEMM, DataType: f4, DataTypeB: f8, MacDataTypeB: f8, DestDataType: s, ComputeDataType: s,
   HighPrecisionAccumulate: true, MXBlockA: 32, MXBlockB: 32, TransposeA: true, TransposeB: true, Batched: true,
   UseBias: 0}
- - {KernelLanguage: Assembly, MatrixInstruction: [16, 16, 128, 1, 1, 1, 1, 2, 1], DepthU: 128, PrefetchGlobalRead: 2,
     DirectToLds: 1, LDSTrInst: true, GlobalReadVectorWidthB: 16, AssertFree0ElementMultiple: 16,
     AssertFree1ElementMultiple: 16, AssertSummationElementMultiple: 128}
- [2, 3, 0, 1]
- [[[64, 64, 1, 128], [0, 0]]]
