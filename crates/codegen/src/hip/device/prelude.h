// Wraps the clang builtins that the kernels need on AMD's GPUs. It includes no header.

#ifndef __NVCC__

#define TENSILE_KERNEL(threads, registers) \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(threads, threads))) void
#define TENSILE_DECLARE_LDS(kernel, bytes)
#define TENSILE_DECLARE_OVERLAP(kernel)
#define TENSILE_DEVICE __attribute__((device, always_inline)) inline
#define TENSILE_SHARED __attribute__((shared))

namespace tensile {

using f16 = _Float16;

// Whether a wide access to global memory needs an address that is a multiple of its size.
constexpr bool VECTORS_NEED_ALIGNMENT = false;

TENSILE_DEVICE u32 thread_id() { return __builtin_amdgcn_workitem_id_x(); }
TENSILE_DEVICE u32 group_x() { return __builtin_amdgcn_workgroup_id_x(); }
TENSILE_DEVICE u32 group_y() { return __builtin_amdgcn_workgroup_id_y(); }
TENSILE_DEVICE u32 group_z() { return __builtin_amdgcn_workgroup_id_z(); }
TENSILE_DEVICE u32 grid_threads_x() { return __builtin_amdgcn_grid_size_x(); }

TENSILE_DEVICE float power_of_two(float x) { return __builtin_exp2f(x); }
TENSILE_DEVICE float reciprocal(float x) { return __builtin_amdgcn_rcpf(x); }

// Returns the `x` of the thread whose number differs in the bits of `distance`, which is below 32.
TENSILE_DEVICE float from_other_lane(float x, u32 distance) {
  return __builtin_bit_cast(float, __builtin_amdgcn_ds_bpermute(4 * (thread_id() ^ distance), __builtin_bit_cast(int, x)));
}

// Picks a byte of `low` and `high` by each of the selector's four lowest digits. A digit above 7
// gives 0 if the byte is below 128.
TENSILE_DEVICE u32 permute(u32 low, u32 high, u32 selector) {
  u32 picks = 0;
  TENSILE_UNROLL for (u32 i = 0; i < 4; ++i) picks |= (selector >> 4 * i & 8 ? 12 : selector >> 4 * i & 7) << 8 * i;
  return __builtin_amdgcn_perm(high, low, picks);
}

// Returns the `nth` byte of a word, plus a constant of the processor's choice.
TENSILE_DEVICE float biased_byte(u32 word, u32 nth) { return word >> 8 * nth & 0xff; }

// A word that `load` may find at any address.
struct __attribute__((packed)) UnalignedWord {
  u32 bits;
};

// Only NVIDIA's kernels start before the one ahead of them has ended.
TENSILE_DEVICE void wait_for_earlier_kernel() {}

// Returns `x`, and keeps the compiler from hoisting what is computed from it.
TENSILE_DEVICE u32 pinned(u32 x) {
  asm volatile("" : "+v"(x));
  return x;
}

// Returns a pointer to global memory that the compiler keeps in registers instead of recomputing it.
TENSILE_DEVICE const void* kept(const void* pointer) { return pointer; }

// Returns the LDS of a kernel that gives the size of T in TENSILE_DECLARE_LDS.
template <class T> TENSILE_DEVICE T& declared_lds() {
  TENSILE_SHARED T memory;
  return memory;
}

TENSILE_DEVICE void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

template <class T> TENSILE_DEVICE void atomic_add(T* sum, T term) {
  __hip_atomic_fetch_add(sum, term, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

// Replaces the word if it is `expected`, and returns what it was.
TENSILE_DEVICE u32 compare_and_swap(u32* word, u32 expected, u32 desired) {
  __hip_atomic_compare_exchange_strong(word, &expected, desired, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                       __HIP_MEMORY_SCOPE_AGENT);
  return expected;
}

// Tells the compiler that the array's entries point to global memory, not to LDS or the stack.
TENSILE_DEVICE void* array_entry(void* array, u32 i) {
  using Global = __attribute__((address_space(1))) void*;
  return (void*)static_cast<Global*>(array)[i];
}

// Reads a T whose address is a multiple of its size, or of 16, in as few instructions as can be.
template <class T> TENSILE_DEVICE T read_aligned(const void* address) {
  if constexpr (sizeof(T) <= 4) {
    return *static_cast<const T*>(__builtin_assume_aligned(address, sizeof(T)));
  } else {
    typedef u32 Words __attribute__((ext_vector_type(sizeof(T) / 4), may_alias, aligned(ALIGNMENT<T>)));
    return __builtin_bit_cast(T, *static_cast<const Words*>(address));
  }
}

template <class T> TENSILE_DEVICE void write_aligned(void* address, T value) {
  *static_cast<T*>(__builtin_assume_aligned(address, ALIGNMENT<T>)) = value;
}

template <class To, class From> TENSILE_DEVICE To bit_cast(From x) {
  return __builtin_bit_cast(To, x);
}

}  // namespace tensile

#endif
