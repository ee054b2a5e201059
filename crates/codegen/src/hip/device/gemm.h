// The kernel for every contraction. `S` holds a solution's parameters, `S::A` those of the input
// along the tile's rows, and `S::B` those of the input along its columns.
//
// Each thread accumulates a tile of D in registers. Its rows come in vectors that are interleaved
// with those of the other threads, so that a wave reads LDS and writes D without gaps.

namespace tensile {

// How a work-group stores its accumulators: as final results, by atomic adds, or as partial sums.
enum class Store { Final, Atomic, Partial };

template <class S> class Gemm {
  using A = typename S::A;
  using B = typename S::B;
  using Acc = typename S::Acc;
  using Operand = typename S::Operand;

  static constexpr u32 ROWS = A::tile / A::threads, COLUMNS = B::tile / B::threads;
  static constexpr u32 SLICE_THREADS = A::threads * B::threads, THREADS = SLICE_THREADS * S::slices;
  // The steps of one iteration that each LocalSplitU slice of the work-group takes.
  static constexpr u32 STEPS = S::depth_u / S::slices;
  // The columns of a thread that go through LDS at once, on their way to D. They are whole vectors.
  static constexpr u32 PASS_COLUMNS = COLUMNS / S::passes;
  // The threads that store one such column: the largest power of two, up to 32, that divides both sizes.
  static constexpr u32 LANES = (A::tile | THREADS | 32) & -(A::tile | THREADS | 32);
  static constexpr bool STORES_THROUGH_LDS = S::slices > 1 || S::host_splits;
  // The partial sums of each element that LDS gets. A decoding kernel has added those of 32 slices.
  static constexpr u32 SUMS = S::streams ? S::slices / 32 : S::slices;
  static constexpr u32 STAGED_DEPTH = S::streams ? 1 : S::depth_u;
  using TileFixup = Fixup<Acc, A::tile, B::tile, THREADS, S::fixup_elements, S::fixup_slots>;

public:
  struct Arguments {
    Tensor<A::indices, B::indices, S::batch_indices> d, c;
    Input<A, S> a;
    Input<B, S> b;
    typename S::Scalar alpha, beta;
    Extents<A::indices, B::indices, S::batch_indices> size;
    Group<S::summations> summation;
    Tile tiles;
    u32 stagger_mask, seed;
    Distribution work;
    Epilogue epilogue;
    Routing routing;
  };

  struct Stages {
    Stage<A, STAGED_DEPTH> a;
    Stage<B, STAGED_DEPTH> b;
  };

  union Lds {
    Stages stages[S::buffers];
    Acc sliced[SUMS][STORES_THROUGH_LDS ? A::tile * B::tile / S::passes : 1];
    Acc fixup[S::fixup_elements][S::host_splits ? THREADS : 1];
  };

  static TENSILE_DEVICE void run(Arguments args) {
    if constexpr (S::host_splits) {
      const Share share = args.work.share(group_x());
      const u32 row = share.tile / args.tiles.x;
      Gemm gemm(args, share.tile % args.tiles.x, row % args.tiles.y, row / args.tiles.y, share);
      if constexpr (S::streams) wait_for_earlier_kernel();
      if constexpr (S::routes) {
        if (args.routing.ends && !gemm.route()) return;
      }
      args.work.fixup_groups ? gemm.fix_up() : gemm.compute();
    } else if constexpr (S::persistent) {
      const u32 work = args.tiles.x * args.tiles.y * S::splits;
      for (u32 serial = group_x(); serial < work; serial += grid_threads_x() / THREADS) {
        Gemm(args, serial % args.tiles.x, serial / args.tiles.x, group_z()).compute();
        barrier();
      }
    } else {
      Gemm(args, group_x(), group_y(), group_z()).compute();
    }
  }

private:
  // The operands of a run of steps, which one read of LDS covers if k is fastest there.
  struct Operands {
    Operand a[S::run][ROWS], b[S::run][COLUMNS];
  };

  Arguments args;
  Lds& lds;
  Tile tile;
  Share share;
  // The tile's first column, and its number among the splits.
  u32 left, split, k;
  Point<S::batch_indices> batch;
  Acc acc[COLUMNS][ROWS] = {};

  TENSILE_DEVICE Gemm(const Arguments& args, u32 x, u32 y, u32 z, Share share = {})
      : args(args), lds(declared_lds<Lds>()),
        tile(S::host_splits ? in_bands({x, y}, args.tiles, 1 << args.work.band_shift)
                            : map_tile<S::mapping>({x, y / S::splits}, args.tiles)),
        share(share), left(tile.y * B::tile), split(y % S::splits),
        k(is_zero(static_cast<Acc>(args.alpha)) ? 0 : args.summation.volume()), batch(args.size.batch[z]) {}

  // Gives the tile its expert and its columns, and returns whether it has any.
  TENSILE_DEVICE bool route() {
    u32& n = args.size.columns.sizes[0].value;
    const ExpertColumns own = args.routing.template find<B::tile>(tile.y, args.size.batch.volume(), n);
    batch = args.size.batch[own.expert], left = own.first, n = own.end;
    return left < n;
  }

  // The k at which this many parts of a split end.
  TENSILE_DEVICE u32 k_after(u32 parts) const { return min_u32(parts * args.work.group_iterations * S::depth_u, k); }

  // Returns an input of a decoding kernel, from a row or a column on.
  template <class In> TENSILE_DEVICE auto streamed(const Input<In, S>& input, u32 first) const {
    auto matrix = input.tensor.template batch_entry<typename In::Stored>(batch, k != 0);
    matrix.data = matrix({0, first}, {});
    return matrix;
  }

  TENSILE_DEVICE void compute() {
    if constexpr (S::streams) {
      Streamer<S> streamer;
      const u32 first_k = share.is_split ? k_after(share.part) : 0, end_k = share.is_split ? k_after(share.part + 1) : k;
      streamer.run(streamed(args.a, tile.x * A::tile), streamed(args.b, left), height(), width(), first_k, end_k);
      streamer.write(lds.sliced);
    } else {
      multiply_k_tiles();
    }
    store();
  }

  TENSILE_DEVICE void multiply_k_tiles() {
    u32 start = stagger_number<S::stagger>(tile, batch.serial, args.tiles) & args.stagger_mask;
    KTiles<S::depth_u, S::splits, S::stagger != Stagger::None> k_tiles(k, split, start << S::stagger_shift);
    if (share.is_split) k_tiles.keep(share.part, args.work.group_iterations);
    if (k_tiles.count != 0) {
      if constexpr (S::copies) {
        loop_with_copies(k_tiles.next(), k_tiles.count);
      } else {
        loop_through_registers(k_tiles);
      }
    }
  }

  static TENSILE_DEVICE Tile thread_xy() {
    return thread_position<A::threads, B::threads>(thread_id() % SLICE_THREADS);
  }
  static TENSILE_DEVICE u32 slice() { return thread_id() / SLICE_THREADS % S::slices; }

  // Returns the `i`th row or column, within the tile, of the thread at `position` along that side.
  template <class In> static TENSILE_DEVICE u32 owned(u32 position, u32 i) {
    constexpr u32 WIDTH = In::vector_width;
    return position * WIDTH + (i / WIDTH * In::threads * WIDTH + i % WIDTH);
  }

  template <class In, u32 N> static TENSILE_DEVICE void
  read(Operand (&operands)[S::run][N], const Stage<In, S::depth_u>& stage, u32 step, u32 position) {
    // A vector lies along the index that is fastest in LDS.
    constexpr u32 DEEP = In::unroll_major ? S::run : 1, WIDE = In::vector_width;
    const auto* own = stage.at + stage.offset(owned<In>(position, 0), slice() * STEPS);
    TENSILE_UNROLL for (u32 s = 0; s < S::run; s += DEEP) {
      TENSILE_UNROLL for (u32 first = 0; first < N; first += WIDE) {
        using Vector = Pack<typename In::Element, DEEP * WIDE>;
        auto vector = read_aligned<Vector>(own + stage.offset(owned<In>(0, first), step + s));
        TENSILE_UNROLL for (u32 i = 0; i < DEEP * WIDE; ++i) {
          operands[s + i % DEEP][first + i % WIDE] = In::Change::apply(static_cast<Operand>(vector.at[i]));
        }
      }
    }
  }

  TENSILE_DEVICE Operands operands(const Stages& stages, u32 step) const {
    Operands both;
    read(both.a, stages.a, step, thread_xy().x);
    read(both.b, stages.b, step, thread_xy().y);
    return both;
  }

  // Goes down one column and up the next, so that consecutive products share an operand.
  TENSILE_DEVICE void multiply(const Operands& operands) {
    TENSILE_UNROLL for (u32 s = 0; s < S::run; ++s) {
      TENSILE_UNROLL for (u32 j = 0; j < COLUMNS; ++j) {
        TENSILE_UNROLL for (u32 n = 0; n < ROWS; ++n) {
          const u32 i = j % 2 ? ROWS - 1 - n : n;
          multiply_add(acc[j][i], operands.a[s][i], operands.b[s][j]);
        }
      }
    }
  }

  // Multiplies the K tile in `buffer`, whose first operands are `now`. Each step reads the next
  // step's operands, and the last step first calls `advance`, to make `buffer` the next K tile.
  template <class Advance> TENSILE_DEVICE void iterate(Operands& now, const u32& buffer, Advance advance) {
    TENSILE_UNROLL for (u32 step = S::run; step <= STEPS; step += S::run) {
      if (!S::local_prefetch) multiply(now);
      if (step == STEPS) advance();
      const Operands next = operands(lds.stages[buffer], step % STEPS);
      if (S::local_prefetch) multiply(now);
      now = next;
    }
  }

  // The K loop with a ring of buffers, all but one of which are being filled.
  TENSILE_DEVICE void loop_with_copies(u32 first_k, u32 count) {
    Copier<A, S, THREADS> a(args.a, args.size.rows.volume(), k, batch, tile.x * A::tile, first_k);
    Copier<B, S, THREADS> b(args.b, args.size.columns.volume(), k, batch, left, first_k);
    int k_left = min_u32(k - first_k, count * S::depth_u);
    auto fetch = [&](u32 buffer) TENSILE_INLINE {
      if (BRANCHLESS<S> || k_left > 0) {
        a.fetch(lds.stages[buffer].a, k_left);
        b.fetch(lds.stages[buffer].b, k_left);
      }
      end_copy_group();
      k_left -= S::depth_u;
    };
    TENSILE_DO_NOT_UNROLL for (u32 buffer = 0; buffer + 1 < S::buffers; ++buffer) fetch(buffer);
    u32 buffer = S::buffers - 1, spare;
    auto advance = [&]() TENSILE_INLINE {
      wait_for_copies<S::buffers - 2>();
      barrier();
      spare = buffer;
      buffer = buffer + 1 == S::buffers ? 0 : buffer + 1;
    };

    advance();
    Operands now = operands(lds.stages[buffer], 0);
    TENSILE_DO_NOT_UNROLL for (u32 more = count; more != 0; --more) {
      fetch(spare);
      iterate(now, buffer, advance);
    }
    // Otherwise the compiler moves the last reads behind the loop's branch, where nothing hides them.
    if (S::local_prefetch) {
      const auto words = bit_cast<Pack<u32, sizeof now / 4>>(now);
      TENSILE_UNROLL for (u32 word : words.at) pinned(word);
    }
    wait_for_copies<0>();
  }

  // The K loop that holds one K tile in registers. The last iteration writes the same data to LDS
  // again, which costs less than a branch.
  template <class Order> TENSILE_DEVICE void loop_through_registers(Order k_tiles) {
    using LoaderOfA = typename Either<S::is_quantised, ChunkLoader<A, S, THREADS>, Loader<A, S, THREADS>>::Type;
    LoaderOfA a(args.a, args.size.rows, args.summation, batch, tile.x * A::tile);
    Loader<B, S, THREADS> b(args.b, args.size.columns, args.summation, batch, left);
    const u32 in_vectors = pinned(a.has_vectors() && b.has_vectors() ? k - k % S::depth_u : 0);
    auto fetch = [&]() TENSILE_INLINE {
      const u32 first = k_tiles.next();
      if (__builtin_expect(first < in_vectors, true)) {
        a.fetch_vectors(first);
        b.fetch_vectors(first);
      } else {
        a.fetch_elements(first, k);
        b.fetch_elements(first, k);
      }
    };
    u32 buffer = 0;
    auto write_lds = [&]() TENSILE_INLINE {
      a.write_lds(lds.stages[buffer].a);
      b.write_lds(lds.stages[buffer].b);
      barrier();
    };

    fetch();
    write_lds();
    Operands now = operands(lds.stages[buffer], 0);
    TENSILE_DO_NOT_UNROLL for (u32 more = k_tiles.count; more-- != 0;) {
      if (S::global_prefetch && more != 0) fetch();
      iterate(now, buffer, [&]() TENSILE_INLINE {
        if (!S::global_prefetch && more != 0) fetch();
        if (S::buffers == 1) barrier();
        buffer ^= S::buffers - 1;
        write_lds();
      });
    }
  }

  // The number of rows and of columns of D from the tile's first on.
  TENSILE_DEVICE u32 width() const { return args.size.columns.volume() - left; }
  TENSILE_DEVICE u32 height() const { return args.size.rows.volume() - tile.x * A::tile; }

  template <u32 COUNT, u32 WIDTH> using Piece = Column<Acc, COUNT, WIDTH, A::indices, B::indices>;

  // Makes a piece's `v`th vector start at this row of the tile.
  template <u32 COUNT, u32 WIDTH>
  TENSILE_DEVICE void place(Piece<COUNT, WIDTH>& piece, u32 v, u32 row) const {
    piece.rows[v] = args.size.rows[tile.x * A::tile + min_u32(row, height() - WIDTH)];
    piece.inside[v] = row < height();
  }

  // Writes a piece as this column of the tile, unless that lies outside D.
  template <class P, class Out> TENSILE_DEVICE void emit(P piece, u32 column, Out output) const {
    column += left;
    piece.index = args.size.columns[column];
    if (column < args.size.columns.volume()) output(piece);
  }

  // Registers cannot be indexed, so each column in turn is shifted into the first. That keeps the
  // loop rolled, and the kernel small and quick to compile.
  template <u32 WIDTH, class Out> TENSILE_DEVICE void emit_own_results(Out output) {
    Piece<ROWS / WIDTH, WIDTH> piece;
    TENSILE_UNROLL for (u32 i = 0; i < ROWS; i += WIDTH) place(piece, i / WIDTH, owned<A>(thread_xy().x, i));
    TENSILE_DO_NOT_UNROLL for (u32 j = 0; j < COLUMNS; ++j) {
      TENSILE_UNROLL for (u32 i = 0; i < ROWS; ++i) piece.values[i / WIDTH].at[i % WIDTH] = acc[0][i];
      emit(piece, owned<B>(thread_xy().y, j), output);
      TENSILE_UNROLL for (u32 i = ROWS; i < ROWS * COLUMNS; ++i) {
        acc[i / ROWS - 1][i % ROWS] = acc[i / ROWS][i % ROWS];
      }
    }
  }

  template <u32 WIDTH, class Out> TENSILE_DEVICE void emit_vectors_or_elements(Out output) {
    if constexpr (WIDTH > 1) {
      bool whole = args.size.rows.splits_into(WIDTH, min_u32(height(), A::tile));
      if (whole && output.template takes_vectors<WIDTH>()) return emit_own_results<WIDTH>(output);
    }
    emit_own_results<1>(output);
  }

  // Writes the accumulators of one pass's columns to LDS.
  TENSILE_DEVICE void write_pass(u32 pass) {
    Acc* own = &lds.sliced[slice()][owned<B>(thread_xy().y, 0) * A::tile + owned<A>(thread_xy().x, 0)];
    TENSILE_UNROLL for (u32 j = 0; j < COLUMNS; ++j) {
      if (j / PASS_COLUMNS != pass) continue;
      TENSILE_UNROLL for (u32 i = 0; i < ROWS; i += A::vector_width) {
        Pack<Acc, A::vector_width> vector;
        TENSILE_UNROLL for (u32 v = 0; v < A::vector_width; ++v) vector.at[v] = acc[j][i + v];
        write_aligned(own + owned<B>(0, j % PASS_COLUMNS) * A::tile + owned<A>(0, i), vector);
      }
    }
    barrier();
  }

  // Adds the slices' sums of one pass, and calls `output` with pieces of columns and their numbers
  // in the tile. Neighbouring threads get neighbouring rows, so any alignment is as fast as any other.
  template <class Out> TENSILE_DEVICE void read_pass(u32 pass, Out output) const {
    constexpr u32 COUNT = A::tile / LANES, PASS_WIDTH = B::tile / S::passes, UNROLLED = COUNT < 4 ? 4 / COUNT : 1;
    const u32 lane = thread_id() % LANES, first = pass * PASS_WIDTH, end = min_u32(first + PASS_WIDTH, width());
    Piece<COUNT, 1> piece;
    TENSILE_UNROLL for (u32 i = 0; i < COUNT; ++i) place(piece, i, lane + i * LANES);
    if (!piece.inside[0]) return;
    _Pragma("unroll UNROLLED") for (u32 column = first + thread_id() / LANES; column < end; column += THREADS / LANES) {
      TENSILE_UNROLL for (u32 i = 0; i < COUNT; ++i) {
        const u32 at = (column - first) * A::tile + lane + i * LANES;
        Acc total = lds.sliced[0][at];
        TENSILE_UNROLL for (u32 other = 1; other < SUMS; ++other) total = total + lds.sliced[other][at];
        piece.values[i].at[0] = total;
      }
      piece.index = args.size.columns[left + column];
      output(piece, column);
    }
  }

  // Stores one pass in the work-group's slot of the workspace.
  TENSILE_DEVICE void store_in_slot(u32 pass) const {
    Acc* slot = args.work.template slot<Acc, A::tile * B::tile>(share.tile, share.part) + thread_id() % LANES;
    read_pass(pass, [&](const auto& piece, u32 column) TENSILE_INLINE {
      TENSILE_UNROLL for (u32 i = 0; i < A::tile / LANES; ++i) {
        if (piece.inside[i]) slot[column * A::tile + i * LANES] = piece.values[i].at[0];
      }
    });
  }

  TENSILE_DEVICE bool has_epilogue() const { return S::has_epilogue && args.epilogue.mode != 0; }

  // Applies the epilogue, and stores to D. The tile's elements are numbered column by column, and
  // `total` returns the sum of one. The elements, or the gate's pairs, from `first` up to the column
  // `end` go round-robin to `threads` threads, of which this is the `rank`th.
  template <class Total> TENSILE_DEVICE void finish(u32 first, u32 end, u32 rank, u32 threads, Total total) const {
    if constexpr (S::has_epilogue) {
      const Epilogue& epilogue = args.epilogue;
      const auto output = final_output();
      const float alpha = output.alpha * epilogue.scale(0) * epilogue.scale(1), beta = output.beta * epilogue.scale(2);
      const float scale = epilogue.scale(3);
      const u32 gate = epilogue.gate();
      end = min_u32(end, width()) * A::tile;
      TENSILE_DO_NOT_UNROLL for (u32 at = first + (rank << gate); at < end; at += threads << gate) {
        if (at % A::tile >= height()) continue;
        const u32 row = tile.x * A::tile + at % A::tile, column = left + at / A::tile;
        const auto i = args.size.rows[row >> gate];
        const auto j = args.size.columns[column];
        float x = 1, multiplier;
        TENSILE_DO_NOT_UNROLL for (u32 odd = gate + 1; odd-- != 0;) {
          multiplier = x;
          x = alpha * epilogue.factor(row + odd, column) * total(at + odd);
          x += epilogue.template addend<typename S::BiasTypes>(row + odd, column, batch.serial);
          if (!is_zero(output.beta)) x += beta * static_cast<float>(*output.c(i, j));
          epilogue.template store_auxiliary<typename S::Auxiliary>(x, row + odd, column, batch.serial);
        }
        x = activate(epilogue.activation, x, epilogue.p, epilogue.q) * multiplier * scale;
        narrow<S::stochastic>(*output.d(i, j), x, noise(args.seed, i.serial + output.height * (column + output.columns_before)));
      }
    }
  }

  TENSILE_DEVICE void finish_pass(u32 pass) const {
    constexpr u32 PASS_WIDTH = B::tile / S::passes;
    const u32 first = pass * PASS_WIDTH * A::tile;
    finish(first, (pass + 1) * PASS_WIDTH, thread_id(), THREADS, [&](u32 at) TENSILE_INLINE {
      Acc total = lds.sliced[0][at - first];
      TENSILE_UNROLL for (u32 other = 1; other < SUMS; ++other) total = total + lds.sliced[other][at - first];
      return total;
    });
  }

  TENSILE_DEVICE void finish_slots() const {
    const Acc* slots = args.work.template slot<Acc, A::tile * B::tile>(share.tile, 0);
    const u32 splits = args.work.splits();
    finish(0, B::tile, share.part * THREADS + thread_id(), args.work.fixup_groups * THREADS, [&](u32 at) TENSILE_INLINE {
      Acc total = {};
      _Pragma("unroll 4") for (u32 split = 0; split < splits; ++split) total = total + slots[u64{split} * (A::tile * B::tile) + at];
      return total;
    });
  }

  template <u32 WIDTH, class Out> TENSILE_DEVICE void emit_results(Out output) {
    if constexpr (STORES_THROUGH_LDS) {
      barrier();
      TENSILE_DO_NOT_UNROLL for (u32 pass = 0; pass < S::passes; ++pass) {
        if constexpr (!S::streams) write_pass(pass);
        auto emit_pass = [&](Out output) TENSILE_INLINE {
          read_pass(pass, [&](const auto& piece, u32) TENSILE_INLINE { output(piece); });
        };
        if constexpr (!S::host_splits) {
          emit_pass(output);
        } else if (share.is_split) {
          store_in_slot(pass);
        } else if (has_epilogue()) {
          finish_pass(pass);
        } else if (is_zero(output.beta)) {
          // A constant beta takes the test for it out of the loop.
          Out without_c = output;
          without_c.beta = Acc{};
          emit_pass(without_c);
        } else {
          emit_pass(output);
        }
        // At the top of the loop, clang would not wait for this pass's unused reads.
        if (pass + 1 < S::passes) barrier();
      }
    } else {
      emit_vectors_or_elements<WIDTH>(output);
    }
  }

  // If k is 0, the product is 0 even if alpha is not finite.
  TENSILE_DEVICE Acc alpha() const { return k != 0 ? static_cast<Acc>(args.alpha) : Acc{}; }

  TENSILE_DEVICE auto final_output() const {
    return Output<typename S::Result, Acc, S::stochastic, A::indices, B::indices>(
        args.d, args.c, alpha(), static_cast<Acc>(args.beta), args.size, batch, args.seed);
  }

  TENSILE_DEVICE void store() {
    using Result = typename S::Result;
    if constexpr (S::store == Store::Final) {
      emit_results<S::store_width>(final_output());
    } else if constexpr (S::store == Store::Atomic) {
      auto d = args.d.template batch_entry<Result>(batch);
      emit_results<1>(AtomicOutput<Result, Acc, A::indices, B::indices>{d, alpha()});
    } else {
      auto partials = args.d.template batch_entry<Acc>(batch);
      partials.data += split * args.size.elements();
      emit_results<S::store_width>(PartialOutput<Acc, A::indices, B::indices>{partials});
    }
  }

  TENSILE_DEVICE void fix_up() {
    if (has_epilogue()) return finish_slots();
    const auto output = final_output();
    TileFixup::run(args.work, share, height(), min_u32(width(), B::tile), lds.fixup,
                   [&](u32 row, u32 column, Acc total) TENSILE_INLINE {
                     Piece<1, 1> piece;
                     place(piece, 0, row);
                     piece.values[0] = {total};
                     emit(piece, column, output);
                   });
  }
};

}  // namespace tensile
