// The element types, and their conversions to and from the accumulator type. Integers are
// accumulated as u32, which wraps as two's complement does.

namespace tensile {

TENSILE_DEVICE u32 min_u32(u32 a, u32 b) { return a < b ? a : b; }
TENSILE_DEVICE u32 divide_up(u32 a, u32 b) { return a / b + (a % b != 0); }
TENSILE_DEVICE u32 bits_of(float x) { return bit_cast<u32>(x); }
TENSILE_DEVICE float float_of(u32 bits) { return bit_cast<float>(bits); }

template <class T> struct Complex {
  T re, im;
  friend TENSILE_DEVICE Complex operator+(Complex a, Complex b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend TENSILE_DEVICE Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
};

template <class T> TENSILE_DEVICE void atomic_add(Complex<T>* sum, Complex<T> term) {
  atomic_add(&sum->re, term.re);
  atomic_add(&sum->im, term.im);
}

template <class T> TENSILE_DEVICE bool is_zero(T x) { return x == T{}; }
template <class T> TENSILE_DEVICE bool is_zero(Complex<T> x) { return x.re == 0 && x.im == 0; }

struct I8x4 {
  u32 bytes;
  TENSILE_DEVICE int operator[](u32 i) const { return static_cast<signed char>(bytes >> 8 * i); }
};

template <class T> TENSILE_DEVICE void multiply_add(T& sum, T a, T b) { sum = sum + a * b; }

template <class T> TENSILE_DEVICE void multiply_add(Complex<T>& sum, Complex<T> a, Complex<T> b) {
  sum.re = sum.re + a.re * b.re - a.im * b.im;
  sum.im = sum.im + a.re * b.im + a.im * b.re;
}

TENSILE_DEVICE void multiply_add(u32& sum, I8x4 a, I8x4 b) {
  sum += a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

struct Bf16 {
  u16 bits;

  TENSILE_DEVICE explicit operator float() const { return float_of(u32{bits} << 16); }

  static TENSILE_DEVICE Bf16 nearest(float x) {
    u32 wide = bits_of(x);
    u32 rounded = x != x ? wide | 0x400000 : wide + 0x7fff + (wide >> 16 & 1);
    return {static_cast<u16>(rounded >> 16)};
  }
};

// Returns the low or the high 16-bit float of a word.
template <class T> TENSILE_DEVICE float widened(u32 word, bool high) {
  return static_cast<float>(bit_cast<T>(static_cast<u16>(high ? word >> 16 : word)));
}
template <> TENSILE_DEVICE float widened<Bf16>(u32 word, bool high) { return float_of(high ? word & ~0xffffu : word << 16); }

// An 8-bit float. Above LARGEST come infinity, if there is room for it, and NaN. Where there is no
// room for either (FNUZ), the negative zero is NaN.
template <u32 MANTISSA, u32 BIAS, u32 LARGEST> struct Float8 {
  u8 bits;

  static constexpr bool FNUZ = LARGEST == 0x7f;
  static constexpr bool HAS_INFINITY = LARGEST < 0x7e;
  // The f32 exponent field of the smallest normal number.
  static constexpr u32 NORMAL = 128 - BIAS;

  TENSILE_DEVICE explicit operator float() const {
    u32 magnitude = bits & 0x7f, sign = (bits & 0x80u) << 24;
    if (HAS_INFINITY && magnitude == LARGEST + 1) return float_of(sign | 0x7f800000);
    if (FNUZ ? bits == 0x80 : magnitude > LARGEST) return float_of(0x7fc00000);
    u32 exponent = magnitude >> MANTISSA, mantissa = bits & ((1 << MANTISSA) - 1);
    u32 units = exponent ? mantissa | 1 << MANTISSA : mantissa;
    return units * float_of((NORMAL - MANTISSA + (exponent ? exponent - 1 : 0)) << 23 | sign);
  }

  // Rounds to nearest even, or up with the chance that `noise` gives. Finite numbers saturate.
  template <bool STOCHASTIC> static TENSILE_DEVICE Float8 round(float x, u32 noise) {
    u32 exponent = bits_of(x) >> 23 & 0xff, significand = (bits_of(x) & 0x7fffff) | 0x800000;
    u32 below = min_u32(exponent, NORMAL), dropped = 23 - MANTISSA + NORMAL - below;
    u32 sign = bits_of(x) >> 31 << 7, magnitude = 0;
    if (exponent == 0xff) {
      if (FNUZ) return {0x80};
      magnitude = HAS_INFINITY && x == x ? LARGEST + 1 : 0x7f;
    } else if (dropped <= 31) {
      u32 mask = (1u << dropped) - 1;
      u32 carry = STOCHASTIC ? noise & mask : mask / 2 + (significand >> dropped & 1);
      magnitude = min_u32(((significand + carry) >> dropped) + ((exponent - below) << MANTISSA), LARGEST);
    }
    return {static_cast<u8>(FNUZ && magnitude == 0 ? 0 : magnitude | sign)};
  }
};
using F8 = Float8<3, 8, 0x7f>;
using Bf8 = Float8<2, 16, 0x7f>;
using F8Ocp = Float8<3, 7, 0x7e>;
using Bf8Ocp = Float8<2, 15, 0x7b>;

// Returns random bits that depend only on the seed and the element, not on the kernel's shape.
TENSILE_DEVICE u32 noise(u32 seed, u32 index) {
  u32 x = seed + index * 0x9e3779b9;
  x = (x ^ x >> 16) * 0x85ebca6b;
  x = (x ^ x >> 13) * 0xc2b2ae35;
  return x ^ x >> 16;
}

template <bool STOCHASTIC, class T, class Acc> TENSILE_DEVICE void narrow(T& to, Acc x, u32) {
  to = static_cast<T>(x);
}

template <bool STOCHASTIC> TENSILE_DEVICE void narrow(Bf16& to, float x, u32) {
  to = Bf16::nearest(x);
}

template <bool STOCHASTIC, u32 MANTISSA, u32 BIAS, u32 LARGEST>
TENSILE_DEVICE void narrow(Float8<MANTISSA, BIAS, LARGEST>& to, float x, u32 noise) {
  to = Float8<MANTISSA, BIAS, LARGEST>::template round<STOCHASTIC>(x, noise);
}

// Adds atomically to an element. No card has a 16-bit atomic add, so a 16-bit element is compared
// and swapped as part of the word that holds it.
template <class T, class Acc> TENSILE_DEVICE void atomic_accumulate(T& element, Acc term) {
  if constexpr (sizeof(T) > 2) {
    atomic_add(&element, term);
  } else {
    const u32 half = reinterpret_cast<u64>(&element) / 2 % 2, shift = 16 * half;
    u32* word = reinterpret_cast<u32*>(&element - half);
    for (u32 seen = 0, expected = 1; seen != expected;) {
      expected = seen;
      T sum;
      narrow<false>(sum, static_cast<Acc>(bit_cast<T>(static_cast<u16>(seen >> shift))) + term, 0);
      u32 desired = (seen & ~(0xffffu << shift)) | u32{bit_cast<u16>(sum)} << shift;
      seen = compare_and_swap(word, expected, desired);
    }
  }
}

// The transformations that may be applied to an input before it is multiplied.

struct Unchanged {
  template <class T> static TENSILE_DEVICE T apply(T x) { return x; }
};

struct Conjugated {
  template <class T> static TENSILE_DEVICE T apply(T x) { return {x.re, -x.im}; }
};

template <u32 MANTISSA, u32 CARRY> struct Shortened {
  static TENSILE_DEVICE float apply(float x) {
    return x != x ? x : float_of((bits_of(x) + CARRY) & ~0u << (23 - MANTISSA));
  }
};
using Bf16Truncated = Shortened<7, 0>;
using Bf16Rounded = Shortened<7, 0x7fff>;
using Xf32 = Shortened<10, 0>;

}  // namespace tensile
