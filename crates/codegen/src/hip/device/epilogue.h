// The elementwise features of the epilogue, in f32. `EpilogueType` describes them.

namespace tensile {

// The discriminants of `ActivationKind`.
enum Activation : u32 { Identity, Abs, Relu, ClippedRelu, LeakyRelu, Gelu, ScaledGelu, Sigmoid, Tanh, Silu, Exp, GeluGradient, Swish, Clamp };

constexpr float LOG2_E = 1.44269504f;

TENSILE_DEVICE float activate(u32 kind, float x, float p, float q) {
  switch (kind) {
    case Identity: return x;
    case Abs: return float_of(bits_of(x) << 1 >> 1);
    case Relu: return x < 0 ? 0 : x;
    case ClippedRelu: return p < x ? (q < x ? q : x) : 0;
    case LeakyRelu: return 0 < x ? x : p * x;
    case Exp: return power_of_two(LOG2_E * x);
    case Clamp: return x = q < x ? q : x, x < p ? p : x;
  }
  // The others are built on the sigmoid of some argument.
  const bool is_gelu = kind == Gelu || kind == ScaledGelu;
  const float argument = is_gelu ? 1.5957692f * x * (1 + 0.044715f * x * x) : kind == Tanh ? 2 * p * x : kind == Swish ? p * x : x;
  const float sigmoid = reciprocal(1 + power_of_two(-LOG2_E * argument));
  switch (kind) {
    case Sigmoid: return sigmoid;
    case ScaledGelu: return p * (x * sigmoid);
    // Near 0, two terms of the series are more accurate than the formula.
    case Tanh: return x *= p, q * (x * x > 1.0f / 256 ? 2 * sigmoid - 1 : x * (1 - x * x * (1.0f / 3)));
    default: return x * sigmoid;
  }
}

// The types that a vector may have.
template <class T, class... Others> struct Types {
  // Returns an element of a vector that has the `nth` of them.
  static TENSILE_DEVICE float element(u32 nth, const void* vector, u64 i) {
    if constexpr (sizeof...(Others) > 0) {
      if (nth > 0) return Types<Others...>::element(nth - 1, vector, i);
    }
    return static_cast<float>(static_cast<const T*>(vector)[i]);
  }
};

// The arguments of the epilogue. A null pointer turns its feature off.
struct Epilogue {
  // `HasEpilogue`.
  u32 mode;
  const void* scales[4];
  const void *alpha_vector, *bias;
  u32 alpha_axis, bias_axis, bias_type, bias_stride;
  void* auxiliary;
  u32 auxiliary_strides[2];
  u32 activation;
  float p, q;

  // 1 if the launch uses the gate, which halves the rows, and otherwise 0.
  TENSILE_DEVICE u32 gate() const { return mode / 2; }

  // Returns the scale of A, B, C or D.
  TENSILE_DEVICE float scale(u32 tensor) const {
    return scales[tensor] ? *static_cast<const float*>(scales[tensor]) : 1;
  }

  TENSILE_DEVICE float factor(u32 row, u32 column) const {
    return alpha_vector ? static_cast<const float*>(alpha_vector)[alpha_axis ? column : row] : 1;
  }

  template <class BiasTypes> TENSILE_DEVICE float addend(u32 row, u32 column, u32 batch) const {
    return bias ? BiasTypes::element(bias_type, bias, u64{batch} * bias_stride + (bias_axis ? column : row)) : 0;
  }

  template <class T> TENSILE_DEVICE void store_auxiliary(float x, u32 row, u32 column, u32 batch) const {
    const u64 at = row + u64{column} * auxiliary_strides[0] + u64{batch} * auxiliary_strides[1];
    if (auxiliary) narrow<false>(static_cast<T*>(auxiliary)[at], x, 0);
  }
};

}  // namespace tensile
