# 8-bit floats with scales, in TensileLite's dialect.
- {MinimumRequiredVersion: 4.33.0}
- filetest
- gfx942
- []
- {OperationType: GEMM, DataType: f8, TransposeA: true, TransposeB: false, DestDataType: f8,
   ComputeDataType: f32, HighPrecisionAccumulate: true, UseScaleAB: Scalar}
- - {KernelLanguage: Assembly, MatrixInstruction: [16, 16, 32, 1, 1, 1, 1, 1, 1], DepthU: 32,
     GlobalReadVectorWidthA: 8, GlobalReadVectorWidthB: 8, StaggerU: 0, WorkGroupMapping: 1}
- [2, 3, 0, 1]
- [[[64, 64, 1, 64], [0, 1]]]
- null
- null
- DeviceEfficiency
- GridBased
