// Addresses the elements of tensors. Every offset has 64 bits. Nothing here checks bounds.
//
// Any tensor is seen as a batch of matrices. Its rows, its columns and its batch are each a group
// of indices, counted through like the digits of a number. In a GEMM each group has one index.

namespace tensile {

// The size of an index. A size that nothing is divided by needs no magic number.
struct Size {
  u32 value, magic, shift;

  // Returns `x / value`, for any `x` below 2^31.
  TENSILE_DEVICE u32 divide(u32 x) const { return (u32(u64{x} * magic >> 32) + x) >> shift; }
};

// One row, column or batch entry: its serial number, and its coordinate along each index.
template <u32 N> struct Point {
  u32 serial, along[N];

  template <class Offset = u64> TENSILE_DEVICE Offset offset(Pack<u32, N> strides) const {
    Offset sum = 0;
    TENSILE_UNROLL for (u32 i = 0; i < N; ++i) sum += Offset{along[i]} * strides.at[i];
    return sum;
  }
};

// The sizes of a group, the fastest first.
template <u32 N, class Extent = Size> struct Group {
  Extent sizes[N];

  TENSILE_DEVICE u32 volume() const {
    u32 product = 1;
    TENSILE_UNROLL for (u32 i = 0; i < N; ++i) product *= sizes[i].value;
    return product;
  }

  TENSILE_DEVICE Point<N> operator[](u32 serial) const {
    Point<N> point = {serial};
    TENSILE_UNROLL for (u32 i = 0; i + 1 < N; ++i) {
      u32 rest = sizes[i].divide(serial);
      point.along[i] = serial - rest * sizes[i].value;
      serial = rest;
    }
    point.along[N - 1] = serial;
    return point;
  }

  // Whether the `count` points of a tile make whole vectors, none of which spans two indices.
  TENSILE_DEVICE bool splits_into(u32 width, u32 count) const {
    return (N == 1 ? count : sizes[0].value) % width == 0;
  }
};

// One batch entry, with R indices in its rows and C in its columns.
template <class T, u32 R, u32 C> struct Matrix {
  T* data;
  Pack<u32, R> row_strides;
  Pack<u32, C> column_strides;

  TENSILE_DEVICE T* operator()(Point<R> row, Point<C> column) const {
    return data + row.offset(row_strides) + column.offset(column_strides);
  }

  // Whether WIDTH elements of a column, or of a row, can be accessed as one vector.
  template <u32 WIDTH, bool OF_A_ROW = false> TENSILE_DEVICE bool has_vectors() const {
    u32 bits = 0;
    TENSILE_UNROLL for (u32 i = !OF_A_ROW; i < R; ++i) bits |= row_strides.at[i];
    TENSILE_UNROLL for (u32 i = OF_A_ROW; i < C; ++i) bits |= column_strides.at[i];
    bits = bits * sizeof(T) | reinterpret_cast<u64>(data);
    bool aligned = !VECTORS_NEED_ALIGNMENT || bits % ALIGNMENT<Pack<T, WIDTH>> == 0;
    return WIDTH == 1 || (aligned && (OF_A_ROW ? column_strides.at[0] : row_strides.at[0]) == 1);
  }
};

// Loads a vector of a matrix that `has_vectors`.
template <u32 WIDTH, class T> TENSILE_DEVICE Pack<T, WIDTH> load(const T* first) {
  if constexpr (WIDTH > 1 && VECTORS_NEED_ALIGNMENT) {
    return read_aligned<Pack<T, WIDTH>>(first);
  } else {
    return *reinterpret_cast<const Pack<T, WIDTH>*>(first);
  }
}

template <u32 WIDTH, class T> TENSILE_DEVICE void store(T* first, Pack<T, WIDTH> vector) {
  if constexpr (WIDTH > 1 && VECTORS_NEED_ALIGNMENT) {
    write_aligned(first, vector);
  } else {
    *reinterpret_cast<Pack<T, WIDTH>*>(first) = vector;
  }
}

// The further batch dimensions of the native ABI, for one tensor. `LevelCarry` describes them.
struct BatchLevels {
  u32 count;
  struct {
    Size entries;
    u64 carry;
  } levels[3];

  TENSILE_DEVICE u64 carried_bytes(u32 entry) const {
    u64 bytes = 0;
    if (count == 0) return bytes;
    TENSILE_UNROLL for (const auto& level : levels) bytes += level.entries.divide(entry) * level.carry;
    return bytes;
  }
};

// A tensor as the kernel's arguments give it. The rows of an input are its free indices, and its
// columns are the summation indices, whichever is faster in memory.
template <u32 R, u32 C, u32 B> struct Tensor {
  void* pointer;
  bool is_array_of_pointers;
  u64 offset;
  Pack<u32, R> row_strides;
  Pack<u32, C> column_strides;
  Pack<u32, B> batch_strides;
  BatchLevels levels;

  // A tensor that is not `needed` may be null, and so may its array.
  template <class T> TENSILE_DEVICE Matrix<T, R, C> batch_entry(Point<B> batch, bool needed = true) const {
    void* start = is_array_of_pointers && needed ? array_entry(pointer, batch.serial) : pointer;
    start = static_cast<char*>(start) + levels.carried_bytes(batch.serial);
    u64 skipped = is_array_of_pointers ? offset : batch.offset(batch_strides);
    return {static_cast<T*>(start) + skipped, row_strides, column_strides};
  }
};

// The sizes of C and D.
template <u32 R, u32 C, u32 B, class Extent = Size> struct Extents {
  Group<R, Extent> rows;
  Group<C, Extent> columns;
  Group<B, Extent> batch;

  TENSILE_DEVICE u64 elements() const { return u64{rows.volume()} * columns.volume() * batch.volume(); }
};

}  // namespace tensile
