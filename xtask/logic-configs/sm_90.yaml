# HIP source on an NVIDIA H100 or H200. Each group of sizes is tuned over the tiles that suit it.
GlobalParameters:
  DataInitTypeAlpha: 1
  DataInitTypeBeta: 0
  NumWarmups: 1
  NumBenchmarks: 2
  EnqueuesPerSync: 3
  SleepPercent: 0

BenchmarkProblems:
  - - {OperationType: GEMM, DataType: s, Batched: true, TransposeA: false, TransposeB: false}
    - BenchmarkCommonParameters: &common
        - StaggerU: [0]
        - BufferLoad: [false]
        - BufferStore: [false]
        - GlobalSplitUAlgorithm: [MultipleBuffer]
      ForkParameters: &large
        - Groups:
            - - {WorkGroup: [16, 16, 1], ThreadTile: [8, 16]}
              - {WorkGroup: [16, 16, 1], ThreadTile: [16, 8]}
              - {WorkGroup: [16, 16, 1], ThreadTile: [8, 8]}
              - {WorkGroup: [32, 8, 1], ThreadTile: [8, 16]}
              - {WorkGroup: [16, 8, 1], ThreadTile: [8, 16]}
              - {WorkGroup: [8, 16, 1], ThreadTile: [16, 8]}
        - DepthU: [8, 16]
        - PrefetchLocalRead: [0, 1]
      BenchmarkFinalParameters:
        - ProblemSizes: &large-sizes
            - Exact: [2048, 2048, 1, 4096]
            - Exact: [4096, 4096, 1, 4096]
            - Exact: [8192, 8192, 1, 8192]
    - &small
      BenchmarkCommonParameters: *common
      ForkParameters:
        - Groups:
            - - {WorkGroup: [16, 8, 1], ThreadTile: [8, 8], GlobalSplitU: 8}
              - {WorkGroup: [16, 8, 2], ThreadTile: [8, 8], GlobalSplitU: 4}
              - {WorkGroup: [16, 16, 1], ThreadTile: [8, 8], GlobalSplitU: 128}
              - {WorkGroup: [16, 8, 1], ThreadTile: [8, 8], GlobalSplitU: 128}
              - {WorkGroup: [8, 8, 4], ThreadTile: [8, 8], GlobalSplitU: 32}
              - {WorkGroup: [16, 8, 2], ThreadTile: [8, 8]}
              - {WorkGroup: [8, 8, 2], ThreadTile: [8, 8]}
              - {WorkGroup: [8, 8, 4], ThreadTile: [8, 4]}
              - {WorkGroup: [8, 4, 8], ThreadTile: [8, 8]}
              - {WorkGroup: [16, 8, 2], ThreadTile: [4, 4]}
        - DepthU: [16, 32]
      BenchmarkFinalParameters:
        - ProblemSizes: &small-sizes
            - Exact: [512, 512, 1, 512]
            - Exact: [1024, 1024, 1, 1024]
            - Exact: [4096, 64, 1, 4096]
            - Exact: [128, 128, 1, 65536]

  - - {OperationType: GEMM, DataType: s, Batched: true, TransposeA: false, TransposeB: true}
    - &one-large
      BenchmarkCommonParameters: *common
      ForkParameters: *large
      BenchmarkFinalParameters:
        - ProblemSizes:
            - Exact: [4096, 4096, 1, 4096]
    - *small
  - [{OperationType: GEMM, DataType: s, Batched: true, TransposeA: true, TransposeB: false}, *one-large, *small]
  - [{OperationType: GEMM, DataType: s, Batched: true, TransposeA: true, TransposeB: true}, *one-large, *small]

  - - {OperationType: GEMM, DataType: c, Batched: true, TransposeA: false, TransposeB: false}
    - &wide-large
      BenchmarkCommonParameters: *common
      ForkParameters:
        - Groups:
            - - {WorkGroup: [16, 16, 1], ThreadTile: [8, 8]}
              - {WorkGroup: [16, 16, 1], ThreadTile: [8, 4]}
              - {WorkGroup: [16, 16, 1], ThreadTile: [4, 8]}
              - {WorkGroup: [16, 8, 1], ThreadTile: [4, 8]}
              - {WorkGroup: [8, 16, 1], ThreadTile: [8, 8]}
        - DepthU: [4, 8]
        - PrefetchLocalRead: [0, 1]
      BenchmarkFinalParameters:
        - ProblemSizes:
            - Exact: [2048, 2048, 1, 4096]
            - Exact: [4096, 4096, 1, 4096]
    - &wide-small
      BenchmarkCommonParameters: *common
      ForkParameters:
        - Groups:
            - - {WorkGroup: [16, 16, 1], ThreadTile: [8, 4], GlobalSplitU: 4}
              - {WorkGroup: [16, 8, 1], ThreadTile: [4, 8], GlobalSplitU: 4}
              - {WorkGroup: [16, 16, 1], ThreadTile: [8, 4], GlobalSplitU: 64}
              - {WorkGroup: [16, 16, 1], ThreadTile: [8, 8], GlobalSplitU: 128}
              - {WorkGroup: [16, 16, 1], ThreadTile: [8, 4]}
              - {WorkGroup: [16, 8, 1], ThreadTile: [4, 8]}
              - {WorkGroup: [16, 8, 2], ThreadTile: [4, 4]}
              - {WorkGroup: [8, 8, 4], ThreadTile: [8, 4]}
        - DepthU: [8, 16]
      BenchmarkFinalParameters:
        - ProblemSizes: *small-sizes
  - [{OperationType: GEMM, DataType: d, Batched: true, TransposeA: false, TransposeB: false}, *wide-large, *wide-small]

  # bhqk,bkhd->bqhd
  - - {OperationType: TensorContraction, DataType: s, NumIndicesC: 4,
       IndexAssignmentsA: [4, 2, 1, 3], IndexAssignmentsB: [0, 1, 4, 3]}
    - BenchmarkCommonParameters: *common
      ForkParameters: &narrow
        - Groups:
            - - {WorkGroup: [8, 16, 1], ThreadTile: [8, 8]}
              - {WorkGroup: [8, 32, 1], ThreadTile: [8, 8]}
              - {WorkGroup: [8, 16, 1], ThreadTile: [8, 16]}
              - {WorkGroup: [8, 8, 1], ThreadTile: [8, 16]}
              - {WorkGroup: [8, 8, 1], ThreadTile: [8, 8]}
        - DepthU: [8, 16]
        - PrefetchLocalRead: [0, 1]
      BenchmarkFinalParameters:
        - ProblemSizes:
            - Exact: [64, 16, 1024, 8, 1024]

  # abcde,bdf->acef
  - - {OperationType: TensorContraction, DataType: s, NumIndicesC: 4,
       IndexAssignmentsA: [1, 4, 2, 5, 3], IndexAssignmentsB: [0, 4, 5]}
    - BenchmarkCommonParameters: *common
      ForkParameters: *narrow
      BenchmarkFinalParameters:
        - ProblemSizes:
            - Exact: [64, 64, 64, 64, 16, 16]

  # dca,cbd->ba
  - - {OperationType: TensorContraction, DataType: s, NumIndicesC: 2,
       IndexAssignmentsA: [0, 2, 3], IndexAssignmentsB: [3, 1, 2]}
    - BenchmarkCommonParameters: *common
      ForkParameters:
        - WorkGroup: [[16, 16, 1], [16, 8, 1]]
        - ThreadTile: [[8, 8], [8, 16]]
        - DepthU: [8, 16]
        - GlobalSplitU: [14, 22, 29, 44]
      BenchmarkFinalParameters:
        - ProblemSizes:
            - Exact: [384, 384, 256, 256]

  # aebf,cedf->abcd
  - - {OperationType: TensorContraction, DataType: s, NumIndicesC: 4,
       IndexAssignmentsA: [4, 2, 5, 3], IndexAssignmentsB: [4, 0, 5, 1]}
    - BenchmarkCommonParameters: *common
      ForkParameters: *large
      BenchmarkFinalParameters:
        - ProblemSizes:
            - Exact: [64, 64, 64, 64, 64, 64]

LibraryLogic:
  ScheduleName: hopper
  ArchitectureName: sm_90
  NearestRows: true
