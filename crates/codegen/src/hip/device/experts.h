// Finds the expert and the columns of a work-group, as `Argument::ExpertEnds` describes it.

namespace tensile {

// Some columns of one expert. There are none if `first` is not below `end`.
struct ExpertColumns {
  u32 expert, first, end;
};

struct Routing {
  // Null if the launch does not route.
  const void* ends;
  u32 shift;

  // Returns the columns from the start of a slot's tile to its expert's end. They lie within `n`.
  template <u32 WIDTH> TENSILE_DEVICE ExpertColumns find(u32 slot, u32 experts, u32 n) const {
    auto end_of = [&](u32 expert) TENSILE_INLINE { return min_u32(static_cast<const u32*>(ends)[expert], n); };
    u32 expert = 0, start = 0, first_slot = 0;
    for (u32 count = experts; count > 1; count -= count / 2) {
      const u32 middle = expert + count / 2, its_start = end_of(middle - 1);
      const u32 its_slot = (its_start >> shift) + (shift ? middle : 0);
      if (slot >= its_slot) expert = middle, start = its_start, first_slot = its_slot;
    }
    const u32 offset = (slot - first_slot) * (shift ? WIDTH : 1);
    return {expert, start + offset, offset % WIDTH ? 0 : end_of(expert)};
  }
};

}  // namespace tensile
