// The macros and basic types that are the same for every compiler.

#define TENSILE_INLINE __attribute__((always_inline))
#define TENSILE_UNROLL _Pragma("unroll")
#define TENSILE_DO_NOT_UNROLL _Pragma("unroll 1")

namespace tensile {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;

// Neighbouring elements that move in one instruction, or one number for each of several indices.
template <class T, u32 N> struct Pack {
  T at[N];
};

// A constant that a generic lambda can be called with.
template <bool VALUE> struct Constant {
  static constexpr bool value = VALUE;
};

template <bool IS_FIRST, class First, class Second> struct Either {
  using Type = First;
};
template <class First, class Second> struct Either<false, First, Second> {
  using Type = Second;
};

constexpr u32 smaller(u32 a, u32 b) { return a < b ? a : b; }
constexpr u32 larger(u32 a, u32 b) { return a < b ? b : a; }

// No instruction moves more than 16 bytes.
template <class T> constexpr u32 ALIGNMENT = sizeof(T) < 16 ? sizeof(T) : 16;

}  // namespace tensile
