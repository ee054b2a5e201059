// The K loop of a decoding kernel, which streams A through registers and reads it once.
//
// Neighbouring threads lie along k. Each multiplies its chunk of a few rows by its part of B in f32,
// and every 32 threads then add their sums.

namespace tensile {

// Reads LENGTH 16-bit elements, of which those from `count` on are zeros.
template <u32 LENGTH, bool IN_VECTORS, class T> TENSILE_DEVICE void read_halves(u32* raw, const T* first, u32 count) {
  TENSILE_UNROLL for (u32 i = 0; i < LENGTH; i += IN_VECTORS ? 8 : 2) {
    if constexpr (IN_VECTORS) {
      read_bytes<16, 16>(raw + i / 2, reinterpret_cast<const u8*>(first + i));
    } else {
      auto bits = [&](u32 at) TENSILE_INLINE { return at < count ? bit_cast<u16>(first[at]) : 0u; };
      raw[i / 2] = bits(i) | bits(i + 1) << 16;
    }
  }
}

template <class S> class Streamer {
  using A = typename S::A;
  using B = typename S::B;
  using W = typename S::Weights;
  using Element = typename B::Element;
  using Stored = typename A::Stored;

  static constexpr u32 ROWS = A::tile / A::threads, COLUMNS = B::tile, SUMS = ROWS * COLUMNS;
  static constexpr u32 CHUNK = S::depth_u / S::slices;
  static constexpr bool IS_QUANTISED = sizeof(Stored) == 1;

  // Column by column.
  float sums[SUMS] = {};

  static TENSILE_DEVICE u32 lane() { return thread_id() % S::slices; }
  static TENSILE_DEVICE u32 first_row() { return thread_id() / S::slices * ROWS; }

  static TENSILE_DEVICE float element(const u32* raw, u32 i) { return widened<Element>(raw[i / 2], i % 2); }

  TENSILE_DEVICE void multiply(u32 row, const u32* raw, u32 k, const float (&x)[COLUMNS][CHUNK]) {
    TENSILE_UNROLL for (u32 column = 0; column < COLUMNS; ++column) {
      float& sum = sums[column * ROWS + row];
      if constexpr (IS_QUANTISED) {
        // What rows or columns share is computed once, since the compiler sees that it repeats.
        TENSILE_UNROLL for (u32 first = 0; first < CHUNK; first += W::span) {
          const WeightScale of = W::scale(raw, k, first);
          float products = 0, inputs = 0;
          TENSILE_UNROLL for (u32 i = first; i < first + W::span; ++i) {
            products += biased_byte(W::bytes(raw, k, i / 4 * 4), i % 4) * x[column][i];
            inputs += x[column][i];
          }
          sum += of.scale * (products - biased_byte(of.zero, 0) * inputs);
          if constexpr (W::has_minimum) sum -= of.minimum * inputs;
        }
      } else {
        TENSILE_UNROLL for (u32 i = 0; i < CHUNK; ++i) sum += element(raw, i) * x[column][i];
      }
    }
  }

  // While a thread has several sums, it swaps half of them for the other half of another thread's.
  template <u32 COUNT, u32 DISTANCE> TENSILE_DEVICE void add_across_lanes() {
    const bool is_upper = COUNT > 1 && lane() & DISTANCE;
    TENSILE_UNROLL for (u32 i = 0; i < COUNT; i += 2) {
      const float even = sums[i], odd = sums[i + (COUNT > 1)];
      sums[i / 2] = (is_upper ? odd : even) + from_other_lane(is_upper ? even : odd, DISTANCE);
    }
    if constexpr (DISTANCE < 16) add_across_lanes<(COUNT + 1) / 2, 2 * DISTANCE>();
  }

public:
  // Multiplies the range of k. Rows and columns past the edge repeat the last.
  TENSILE_DEVICE void run(Matrix<Stored, 1, 1> a, Matrix<Element, 1, 1> b, u32 height, u32 width, u32 first_k, u32 end_k) {
    const bool has_vectors = b.template has_vectors<8, true>() &&
                             (IS_QUANTISED || (a.template has_vectors<8, true>() && end_k % CHUNK == 0));
    TENSILE_DO_NOT_UNROLL for (u32 k = first_k + lane() * CHUNK; k < end_k; k += S::depth_u) {
      u32 weights[ROWS][W::words], inputs[COLUMNS][CHUNK / 2];
      auto row = [&](u32 i) TENSILE_INLINE { return a({0, min_u32(first_row() + i, height - 1)}, {}); };
      auto read_elements = [&](auto in_vectors) TENSILE_INLINE {
        if constexpr (!IS_QUANTISED) {
          TENSILE_UNROLL for (u32 i = 0; i < ROWS; ++i) read_halves<CHUNK, in_vectors.value>(weights[i], row(i) + k, end_k - k);
        }
        TENSILE_UNROLL for (u32 j = 0; j < COLUMNS; ++j) {
          read_halves<CHUNK, in_vectors.value>(inputs[j], b({0, min_u32(j, width - 1)}, {}) + k, IS_QUANTISED ? CHUNK : end_k - k);
        }
      };
      __builtin_expect(has_vectors, true) ? read_elements(Constant<true>{}) : read_elements(Constant<false>{});
      if constexpr (IS_QUANTISED) {
        TENSILE_UNROLL for (u32 i = 0; i < ROWS; ++i) W::load(weights[i], row(i), k);
      }
      float x[COLUMNS][CHUNK];
      TENSILE_UNROLL for (u32 i = 0; i < COLUMNS * CHUNK; ++i) x[i / CHUNK][i % CHUNK] = element(inputs[i / CHUNK], i % CHUNK);
      TENSILE_UNROLL for (u32 i = 0; i < ROWS; ++i) multiply(i, weights[i], k, x);
    }
  }

  // Writes the sums of each 32 threads along k to a column-major tile of their own.
  TENSILE_DEVICE void write(float (*tiles)[A::tile * COLUMNS]) {
    add_across_lanes<SUMS, 1>();
    TENSILE_UNROLL for (u32 i = 0; i < SUMS; i += 32) {
      const u32 number = i + lane() % 32;
      if (number < SUMS) tiles[lane() / 32][number / ROWS * A::tile + first_row() + number % ROWS] = sums[i / 32];
    }
  }
};

// What a decoding kernel needs to know of weights that are plain 16-bit floats.
template <u32 CHUNK> struct PlainWeights {
  static constexpr u32 words = CHUNK / 2;
};

}  // namespace tensile
