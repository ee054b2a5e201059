// Copies an input from global memory straight into LDS, several K tiles ahead of the multiply.
//
// It serves matrix products whose tile, K tile and work-group have powers of two as their sizes.
// This layer checks the bounds of A and B: elements past k or past the edge become zeros.
// Neighbouring threads copy neighbouring elements, so odd sizes and strides cost little.

namespace tensile {

#ifndef TENSILE_ASYNCHRONOUS_COPIES
// Starts to copy WIDTH elements if they are `inside` the input, and else to write zeros. Where the
// processor has no instruction for that, the copy ends at once.
template <u32 WIDTH, class T> TENSILE_DEVICE void copy_to_lds(T* to, const T* from, bool inside) {
  write_aligned(to, inside ? load<WIDTH>(from) : Pack<T, WIDTH>{});
}
// Makes one group of the thread's copies since the last group.
TENSILE_DEVICE void end_copy_group() {}
// Waits for all but the thread's last PENDING groups of copies.
template <u32 PENDING> TENSILE_DEVICE void wait_for_copies() {}
#endif

// A kernel without vector loads checks every copy's bounds. Its loop then has no branch, so the
// compiler spreads the copies between the multiplies.
template <class S> constexpr bool BRANCHLESS = S::A::load_width == 1 && S::B::load_width == 1;

template <class In, class S, u32 THREADS> class Copier {
  using Element = typename In::Element;
  using Target = Stage<In, S::depth_u>;

  // A K tile is LINES lines of LENGTH elements that are adjacent in memory.
  static constexpr u32 LENGTH = In::summation_fastest ? S::depth_u : In::tile;
  static constexpr u32 LINES = In::tile * S::depth_u / LENGTH;

  // The threads that share a line, if each copies WIDTH elements at once.
  template <u32 WIDTH> static constexpr u32 ALONG = smaller(LENGTH / WIDTH, larger(32, THREADS / LINES));

  // The thread's first element of the next K tile.
  const Element* source;
  u32 stride, height;
  // Where that element lies in the K tile.
  u32 line, along, lds_offset;
  u32 has_vectors;

  static TENSILE_DEVICE u32 offset(u32 line, u32 along) {
    return In::summation_fastest ? Target::offset(line, along) : Target::offset(along, line);
  }

  template <u32 WIDTH> TENSILE_DEVICE void place() {
    line = thread_id() / ALONG<WIDTH>;
    along = thread_id() % ALONG<WIDTH> * WIDTH;
  }

  template <u32 WIDTH, bool GUARDED> TENSILE_DEVICE void copy(Target& stage, int k_left) const {
    constexpr u32 ACROSS = THREADS / ALONG<WIDTH>;
    if (ACROSS > LINES && line >= LINES) return;
    const int lines_left = (In::summation_fastest ? height : k_left) - line;
    const int length_left = (In::summation_fastest ? k_left : height) - along;
    Element* target = stage.at + lds_offset;
    TENSILE_UNROLL for (int i = 0; i < int{LINES}; i += ACROSS) {
      const Element* start = source + u64{stride} * u32(i);
      TENSILE_UNROLL for (int j = 0; j < int{LENGTH}; j += ALONG<WIDTH> * WIDTH) {
        copy_to_lds<WIDTH>(target + offset(i, j), start + j, !GUARDED || (i < lines_left && j < length_left));
      }
    }
  }

public:
  TENSILE_DEVICE Copier(Input<In, S> input, u32 edge, u32 k, Point<S::batch_indices> batch, u32 top,
                        u32 first_k)
      : height(min_u32(edge - top, In::tile)) {
    const auto matrix = input.tensor.template batch_entry<Element>(batch);
    stride = In::summation_fastest ? matrix.row_strides.at[0] : matrix.column_strides.at[0];
    const bool is_whole = (In::summation_fastest ? k : height) % In::load_width == 0 && starts_at_a_vector<In, S>(top);
    has_vectors = In::load_width > 1 &&
                  pinned(is_whole && matrix.template has_vectors<In::load_width, In::summation_fastest>());
    has_vectors ? place<In::load_width>() : place<1>();
    lds_offset = pinned(offset(line, along));
    source = matrix.data + u64{stride} * ((In::summation_fastest ? top : first_k) + line) +
             ((In::summation_fastest ? first_k : top) + along);
  }

  // Starts to copy the next K tile. The sum has `k_left` more steps, if that is positive.
  TENSILE_DEVICE void fetch(Target& stage, int k_left) {
    if (has_vectors) {
      copy<In::load_width, true>(stage, k_left);
    } else if (!BRANCHLESS<S> && height == In::tile && k_left >= int{S::depth_u}) {
      copy<1, false>(stage, k_left);
    } else {
      copy<1, true>(stage, k_left);
    }
    source += In::summation_fastest ? S::depth_u : u64{stride} * S::depth_u;
  }
};

}  // namespace tensile
