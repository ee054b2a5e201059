# One small source kernel for each type. Every build has them all, so none may be slow to generate.
LibraryLogic: {ArchitectureName: fallback, NearestRows: true}
BenchmarkProblems:
- - {<<: &s {DataType: s, Batched: true},
     TransposeA: false, TransposeB: false}
  - &real
    ForkParameters:
    # For any size and stride: single loads, and 64-bit addresses.
    - GlobalReadVectorWidth: [1]
    - BufferLoad: [false]
    - BufferStore: [false]
    - KernelLanguage: [Source]
    - Groups:
      - - {ThreadTile: [4, 4], DepthU: 4}
        - {ThreadTile: [4, 2], DepthU: 8}
        - {ThreadTile: [2, 2], DepthU: 8}
    BenchmarkFinalParameters:
    - ProblemSizes:
      - Exact: [1024, 1024, 1, 1024]
- [{<<: *s, TransposeA: false, TransposeB: true}, *real]
- [{<<: *s, TransposeA: true, TransposeB: false}, *real]
- [{<<: *s, TransposeA: true, TransposeB: true}, *real]

- - {<<: &pointers {DataType: s, Batched: true, StridedBatched: false},
     TransposeA: false, TransposeB: false}
  - *real
- [{<<: *pointers, TransposeA: false, TransposeB: true}, *real]
- [{<<: *pointers, TransposeA: true, TransposeB: false}, *real]
- [{<<: *pointers, TransposeA: true, TransposeB: true}, *real]

- - {<<: &d {DataType: d, Batched: true},
     TransposeA: false, TransposeB: false}
  - *real
- [{<<: *d, TransposeA: false, TransposeB: true}, *real]
- [{<<: *d, TransposeA: true, TransposeB: false}, *real]
- [{<<: *d, TransposeA: true, TransposeB: true}, *real]

- - {<<: &h {DataType: h, Batched: true},
     TransposeA: false, TransposeB: false}
  - *real
- [{<<: *h, TransposeA: false, TransposeB: true}, *real]
- [{<<: *h, TransposeA: true, TransposeB: false}, *real]
- [{<<: *h, TransposeA: true, TransposeB: true}, *real]

- - {<<: &hhs {DataType: h, HighPrecisionAccumulate: true, Batched: true},
     TransposeA: false, TransposeB: false}
  - *real
- [{<<: *hhs, TransposeA: false, TransposeB: true}, *real]
- [{<<: *hhs, TransposeA: true, TransposeB: false}, *real]
- [{<<: *hhs, TransposeA: true, TransposeB: true}, *real]

- - {<<: &bbs {DataType: b, HighPrecisionAccumulate: true, Batched: true},
     TransposeA: false, TransposeB: false}
  - *real
- [{<<: *bbs, TransposeA: false, TransposeB: true}, *real]
- [{<<: *bbs, TransposeA: true, TransposeB: false}, *real]
- [{<<: *bbs, TransposeA: true, TransposeB: true}, *real]

- - {<<: &i8 {DataType: I8, DestDataType: I, HighPrecisionAccumulate: true, Batched: true},
     TransposeA: false, TransposeB: false}
  - *real
- [{<<: *i8, TransposeA: false, TransposeB: true}, *real]
- [{<<: *i8, TransposeA: true, TransposeB: false}, *real]
- [{<<: *i8, TransposeA: true, TransposeB: true}, *real]

- - {<<: &c {DataType: c, Batched: true},
     TransposeA: false, TransposeB: false}
  - &complex
    ForkParameters:
    # For any size and stride: single loads, and 64-bit addresses.
    - GlobalReadVectorWidth: [1]
    - BufferLoad: [false]
    - BufferStore: [false]
    - KernelLanguage: [Source]
    - ThreadTile: [[2, 2]]
    - DepthU: [8]
    - PrefetchGlobalRead: [0, 1]
    BenchmarkFinalParameters:
    - ProblemSizes:
      - Exact: [1024, 1024, 1, 1024]
- [{<<: *c, TransposeA: false, TransposeB: true}, *complex]
- [{<<: *c, TransposeA: false, TransposeB: true, ComplexConjugateB: true}, *complex]
- [{<<: *c, TransposeA: true, TransposeB: false}, *complex]
- [{<<: *c, TransposeA: true, TransposeB: true}, *complex]
- [{<<: *c, TransposeA: true, TransposeB: true, ComplexConjugateB: true}, *complex]
- [{<<: *c, TransposeA: true, TransposeB: false, ComplexConjugateA: true}, *complex]
- [{<<: *c, TransposeA: true, TransposeB: true, ComplexConjugateA: true}, *complex]
- [{<<: *c, TransposeA: true, TransposeB: true, ComplexConjugateA: true, ComplexConjugateB: true}, *complex]

- - {<<: &z {DataType: z, Batched: true},
     TransposeA: false, TransposeB: false}
  - *complex
- [{<<: *z, TransposeA: false, TransposeB: true}, *complex]
- [{<<: *z, TransposeA: false, TransposeB: true, ComplexConjugateB: true}, *complex]
- [{<<: *z, TransposeA: true, TransposeB: false}, *complex]
- [{<<: *z, TransposeA: true, TransposeB: true}, *complex]
- [{<<: *z, TransposeA: true, TransposeB: true, ComplexConjugateB: true}, *complex]
- [{<<: *z, TransposeA: true, TransposeB: false, ComplexConjugateA: true}, *complex]
- [{<<: *z, TransposeA: true, TransposeB: true, ComplexConjugateA: true}, *complex]
- [{<<: *z, TransposeA: true, TransposeB: true, ComplexConjugateA: true, ComplexConjugateB: true}, *complex]
