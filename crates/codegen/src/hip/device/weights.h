// Unpacks quantised weights. `W` is a format's generated struct, which has:
//
//   chunk, words            the weights that a thread takes at once, and the words that hold them
//   span                    the neighbouring weights of a chunk that share a scale
//   has_minimum             whether a scale comes with a minimum
//   load(raw, row, k)       reads the chunk that starts at this k
//   bytes(raw, k, first)    four of its codes from `first` on, each as a byte without a sign
//   scale(raw, k, first)    the scale of its weights from `first` on

namespace tensile {

// A weight is `(byte - zero) * scale - minimum`.
struct WeightScale {
  float scale, minimum;
  u32 zero;

  // Returns `byte - zero` for the `nth` of four bytes.
  TENSILE_DEVICE float value(u32 bytes, u32 nth) const { return biased_byte(bytes, nth) - biased_byte(zero, 0); }
};

TENSILE_DEVICE float half_factor(u32 bits) { return widened<f16>(bits, false); }

// OCP's E8M0. Its least value is subnormal, and its largest code is NaN.
TENSILE_DEVICE float power_factor(u32 code) {
  const float power = float_of(code ? code << 23 : 1 << 22);
  return power * 0 + power;
}

// Looks up the low halves of a word's bytes if `shift` is 0, and the high ones if it is 4. The
// table's entries are below 128, so each half of it gives 0 for the codes of the other.
template <u32 T0, u32 T1, u32 T2, u32 T3> TENSILE_DEVICE u32 look_up(u32 word, u32 shift) {
  const u32 others = word ^ 0x88888888;
  const u32 first = permute(T0, T1, word) + permute(T2, T3, others);
  const u32 second = permute(T0, T1, word >> 16) + permute(T2, T3, others >> 16);
  return permute(first, second, shift ? 0x7531 : 0x6420);
}

// Reads BYTES from an address that is a multiple of ALIGNED. Where wide accesses need alignment, it
// reads the whole word around the first byte, which lies in the same allocation.
template <u32 BYTES, u32 ALIGNED> TENSILE_DEVICE void read_bytes(u32* raw, const u8* address) {
  constexpr u32 PIECE = VECTORS_NEED_ALIGNMENT && ALIGNED < BYTES ? ALIGNED : BYTES;
  if constexpr (PIECE >= 4) {
    TENSILE_UNROLL for (u32 at = 0; at < BYTES; at += PIECE) {
      const auto words = load<PIECE / 4>(reinterpret_cast<const UnalignedWord*>(address + at));
      TENSILE_UNROLL for (u32 i = 0; i < PIECE / 4; ++i) raw[at / 4 + i] = words.at[i].bits;
    }
  } else if constexpr (BYTES == 1 || (BYTES == 2 && ALIGNED == 1)) {
    raw[0] = BYTES == 1 ? address[0] : address[0] | address[1] << 8;
  } else if constexpr (BYTES == 2) {
    raw[0] = *reinterpret_cast<const u16*>(address);
  } else {
    const u32 skipped = reinterpret_cast<u64>(address) % 4;
    const u32* words = reinterpret_cast<const u32*>(address - skipped);
    const u8* const end = address - skipped + BYTES;
    u32 low = words[0], rest = skipped & 2 ? *reinterpret_cast<const u16*>(end) : 0;
    if (ALIGNED == 1 && skipped & 1) rest |= end[skipped & 2] << 8 * (skipped & 2);
    TENSILE_UNROLL for (u32 i = 1; i <= BYTES / 4; ++i) {
      const u32 high = i < BYTES / 4 ? words[i] : rest;
      raw[i - 1] = permute(low, high, 0x3210 + 0x1111 * skipped);
      low = high;
    }
  }
}

// The counterpart of `Loader` for quantised weights, which it rounds to B's type on their way into LDS.
template <class In, class S, u32 THREADS> class ChunkLoader {
  using W = typename S::Weights;

  static constexpr u32 LINE = S::depth_u / W::chunk, LOADS = In::tile * LINE / THREADS;
  static_assert(THREADS % LINE == 0 && In::tile * LINE % THREADS == 0);

  const u8* rows[LOADS];
  u32 held[LOADS][W::words], held_k;

  static TENSILE_DEVICE u32 row(u32 load) { return thread_id() / LINE + load * (THREADS / LINE); }
  static TENSILE_DEVICE u32 step() { return thread_id() % LINE * W::chunk; }

public:
  TENSILE_DEVICE ChunkLoader(Input<In, S> input, Group<1> edge, Group<1>, Point<1> batch, u32 top) {
    const auto matrix = input.tensor.template batch_entry<u8>(batch);
    TENSILE_UNROLL for (u32 i = 0; i < LOADS; ++i) {
      rows[i] = static_cast<const u8*>(kept(matrix(edge[min_u32(top + row(i), edge.volume() - 1)], {})));
    }
  }

  TENSILE_DEVICE bool has_vectors() const { return true; }

  TENSILE_DEVICE void fetch_vectors(u32 first) {
    held_k = first + step();
    TENSILE_UNROLL for (u32 i = 0; i < LOADS; ++i) W::load(held[i], rows[i], held_k);
  }

  // A chunk past k becomes zero bits, which are finite weights in every format.
  TENSILE_DEVICE void fetch_elements(u32 first, u32 k) {
    TENSILE_UNROLL for (auto& words : held) {
      TENSILE_UNROLL for (u32& word : words) word = 0;
    }
    held_k = 0;
    if (first + step() < k) fetch_vectors(first);
  }

  TENSILE_DEVICE void write_lds(Stage<In, S::depth_u>& stage) const {
    TENSILE_UNROLL for (u32 load = 0; load < LOADS; ++load) {
      auto* first = stage.at + stage.offset(row(load), step());
      TENSILE_UNROLL for (u32 i = 0; i < W::chunk; ++i) {
        const WeightScale of = W::scale(held[load], held_k, i / W::span * W::span);
        const float value = of.value(W::bytes(held[load], held_k, i / 4 * 4), i % 4);
        narrow<false>(first[i * In::tile], value * of.scale - of.minimum, 0);
      }
    }
  }
};

}  // namespace tensile
