// Loads an input from global memory, through registers, into LDS.
//
// This layer checks the bounds of A and B. Elements past k become zeros, so the loop needs no tail.
// Rows past the edge repeat the last ones, and the store drops their results.

namespace tensile {

// One K tile of an input in LDS. The free index is fastest, and where loads lie along k, the steps of
// each load start `skew` elements further on, so that they fall in different banks. If the input is
// `unroll_major`, k is fastest instead, and the rows are `skew` elements apart.
template <class In, u32 DEPTH_U> struct Stage {
  using Element = typename In::Element;
  static constexpr u32 GAPS = In::unroll_major ? In::tile : (DEPTH_U - 1) / In::load_width;

  alignas(16) Element at[DEPTH_U * In::tile + GAPS * In::skew];

  static TENSILE_DEVICE u32 offset(u32 row, u32 step) {
    if (In::unroll_major) return row * (DEPTH_U + In::skew) + step;
    return step * In::tile + step / In::load_width * In::skew + row;
  }
};

// A zero-padded axis of an input. The strides are 0 except for its two indices.
template <u32 R, u32 K> struct Window {
  Pack<u32, R> row_strides;
  Pack<u32, K> step_strides;
  u32 start, length;

  TENSILE_DEVICE bool holds(Point<R> row, Point<K> step) const {
    u32 position = row.template offset<u32>(row_strides) + step.template offset<u32>(step_strides);
    return position - start < length;
  }
};

// An input as the kernel's arguments give it.
template <class In, class S> struct Input {
  Tensor<In::indices, S::summations, S::batch_indices> tensor;
  Window<In::indices, S::summations> windows[In::pads ? In::pads : 1];
};

// Whether a tile that starts at this row keeps the alignment of the input's vectors. An expert's
// first tile starts anywhere.
template <class In, class S> TENSILE_DEVICE bool starts_at_a_vector(u32 top) {
  return !VECTORS_NEED_ALIGNMENT || !S::routes || In::summation_fastest || top % In::load_width == 0;
}

template <class In, class S, u32 THREADS> class Loader {
  using Element = typename In::Element;
  using Row = Point<In::indices>;
  using Step = Point<S::summations>;

  static constexpr u32 WIDTH = In::load_width;
  // The rows and the steps that one vector covers: it lies along the faster index.
  static constexpr u32 ROWS = In::summation_fastest ? 1 : WIDTH;
  static constexpr u32 STEPS = In::summation_fastest ? WIDTH : 1;
  static constexpr u32 LINE = In::summation_fastest ? S::depth_u / STEPS : In::tile / ROWS;
  static constexpr u32 VECTORS = In::tile * S::depth_u / WIDTH;
  static constexpr u32 LOADS = (VECTORS + THREADS - 1) / THREADS;
  // Whether every iteration advances all addresses by the same distance.
  static constexpr bool EVEN = S::summations == 1 && !In::mirrored && !In::pads;

  struct Place {
    u32 row, step;
  };

  Input<In, S> input;
  Group<In::indices> edge;
  Group<S::summations> summation;
  Matrix<Element, In::indices, S::summations> matrix;
  // The tile's first row, and how many of its rows exist.
  u32 top, height;
  Row rows[LOADS];
  const Element* starts[LOADS];
  Pack<Element, WIDTH> held[LOADS];

  // Returns the start of a thread's `load`th vector. Spare threads repeat the last vector.
  static TENSILE_DEVICE Place place(u32 thread, u32 load) {
    u32 fast = thread % LINE, slow = thread / LINE + load * (THREADS / LINE);
    if (THREADS % LINE != 0 || VECTORS % THREADS != 0) {
      u32 vector = min_u32(thread + load * THREADS, VECTORS - 1);
      fast = vector % LINE;
      slow = vector / LINE;
    }
    return In::summation_fastest ? Place{slow, fast * WIDTH} : Place{fast * WIDTH, slow};
  }

  TENSILE_DEVICE Step step_at(u32 serial) const {
    Step step = summation[serial];
    TENSILE_UNROLL for (u32 i = 0; i < S::summations; ++i) {
      if (In::mirrored >> i & 1) step.along[i] = summation.sizes[i].value - 1 - step.along[i];
    }
    return step;
  }

  TENSILE_DEVICE bool is_in_memory(Row row, Step step) const {
    bool inside = true;
    TENSILE_UNROLL for (u32 i = 0; i != In::pads; ++i) inside &= input.windows[i].holds(row, step);
    return inside;
  }

public:
  TENSILE_DEVICE Loader(Input<In, S> input, Group<In::indices> edge, Group<S::summations> summation,
                        Point<S::batch_indices> batch, u32 top)
      : input(input), edge(edge), summation(summation),
        matrix(input.tensor.template batch_entry<Element>(batch)), top(top),
        height(min_u32(edge.volume() - top, In::tile)) {
    TENSILE_UNROLL for (u32 i = 0; i != In::pads; ++i) matrix.data -= input.windows[i].start;
    TENSILE_UNROLL for (u32 i = 0; i < LOADS; ++i) {
      Place at = place(thread_id(), i);
      rows[i] = edge[top + min_u32(at.row, height - ROWS)];
      starts[i] = static_cast<const Element*>(kept(matrix(rows[i], EVEN ? step_at(at.step) : Step{})));
    }
  }

  TENSILE_DEVICE bool has_vectors() const {
    return matrix.template has_vectors<WIDTH, In::summation_fastest>() && starts_at_a_vector<In, S>(top) &&
           edge.splits_into(ROWS, height) && summation.splits_into(STEPS, S::depth_u);
  }

  // Issues the loads of a whole K tile, from the step `first` on. The input must satisfy `has_vectors`.
  TENSILE_DEVICE void fetch_vectors(u32 first) {
    TENSILE_UNROLL for (u32 i = 0; i < LOADS; ++i) {
      Step step = step_at(EVEN ? first : first + place(thread_id(), i).step);
      const Element* start = starts[i] + step.offset(matrix.column_strides);
      held[i] = is_in_memory(rows[i], step) ? load<WIDTH>(start) : Pack<Element, WIDTH>{};
    }
  }

  // Loads any K tile of any input, element by element. It is rare, so it must keep no addresses in
  // registers.
  TENSILE_DEVICE void fetch_elements(u32 first, u32 k) {
    const u32 thread = pinned(thread_id());
    TENSILE_UNROLL for (u32 load = 0; load < LOADS; ++load) {
      Place at = place(thread, load);
      TENSILE_UNROLL for (u32 i = 0; i < WIDTH; ++i) {
        u32 serial = first + at.step + i % STEPS;
        Row row = edge[top + min_u32(at.row + i % ROWS, height - 1)];
        Step step = step_at(min_u32(serial, k - 1));
        Element element = is_in_memory(row, step) ? *matrix(row, step) : Element{};
        held[load].at[i] = serial < k ? element : Element{};
      }
    }
  }

  // Writes the K tile that was last fetched to LDS.
  TENSILE_DEVICE void write_lds(Stage<In, S::depth_u>& stage) const {
    TENSILE_UNROLL for (u32 load = 0; load < LOADS; ++load) {
      if (VECTORS % THREADS != 0 && thread_id() + load * THREADS >= VECTORS) break;
      Place at = place(thread_id(), load);
      Element* first = stage.at + stage.offset(at.row, at.step);
      if constexpr (In::summation_fastest) {
        TENSILE_UNROLL for (u32 i = 0; i < WIDTH; ++i) first[i * In::tile] = held[load].at[i];
      } else {
        write_aligned(first, held[load]);
      }
    }
  }
};

}  // namespace tensile
