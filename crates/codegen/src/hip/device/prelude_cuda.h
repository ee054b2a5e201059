// The counterpart of `prelude.h` for nvcc and NVIDIA's GPUs.

#ifdef __NVCC__

// Without launch bounds, nvcc uses so many registers that a multiprocessor loses a work-group.
#define TENSILE_KERNEL(threads, registers) \
  extern "C" __global__ __launch_bounds__(threads, resident_groups(threads, registers)) void
// More than 48 KiB must come with the launch, so the runtime reads the size from here.
#define TENSILE_DECLARE_LDS(kernel, bytes) extern "C" { __device__ u32 kernel##_lds = bytes; }
#if __CUDA_ARCH__ >= 900
// Tells the runtime that the kernel may start early, since it calls `wait_for_earlier_kernel`.
#define TENSILE_DECLARE_OVERLAP(kernel) extern "C" { __device__ u32 kernel##_overlaps = 1; }
#else
#define TENSILE_DECLARE_OVERLAP(kernel)
#endif
#define TENSILE_DEVICE __device__ __forceinline__
#define TENSILE_SHARED __shared__

namespace tensile {

constexpr u32 resident_groups(u32 threads, u32 registers) {
  u32 groups = 65536 / (threads < 64 ? 64 : threads) / (registers < 64 ? 64 : registers);
  return groups ? groups : 1;
}

struct f16 {
  u16 bits;

  f16() = default;
  TENSILE_DEVICE explicit f16(float x) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x)); }
  TENSILE_DEVICE explicit operator float() const {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
  }
  friend TENSILE_DEVICE f16 operator+(f16 a, f16 b) {
    asm("add.f16 %0, %0, %1;" : "+h"(a.bits) : "h"(b.bits));
    return a;
  }
  friend TENSILE_DEVICE f16 operator*(f16 a, f16 b) {
    asm("mul.f16 %0, %0, %1;" : "+h"(a.bits) : "h"(b.bits));
    return a;
  }
  friend TENSILE_DEVICE bool operator==(f16 a, f16 b) { return float(a) == float(b); }
};

constexpr bool VECTORS_NEED_ALIGNMENT = true;

TENSILE_DEVICE u32 thread_id() { return threadIdx.x; }
TENSILE_DEVICE u32 group_x() { return blockIdx.x; }
TENSILE_DEVICE u32 group_y() { return blockIdx.y; }
TENSILE_DEVICE u32 group_z() { return blockIdx.z; }
TENSILE_DEVICE u32 grid_threads_x() { return gridDim.x * blockDim.x; }

TENSILE_DEVICE float power_of_two(float x) { return exp2f(x); }
TENSILE_DEVICE float reciprocal(float x) { return __fdividef(1, x); }

TENSILE_DEVICE float from_other_lane(float x, u32 distance) { return __shfl_xor_sync(~0u, x, distance); }

TENSILE_DEVICE u32 permute(u32 low, u32 high, u32 selector) {
  asm("prmt.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(selector));
  return low;
}

// A conversion is eight times as slow as a multiply, so a dot product adds the byte to the bits of 256.
TENSILE_DEVICE float biased_byte(u32 word, u32 nth) {
  const u32 pick = 0x8000u << nth % 2 * 16, bias = 0x43800000;
  return __uint_as_float(nth < 2 ? __dp2a_lo(pick, word, bias) : __dp2a_hi(pick, word, bias));
}

struct UnalignedWord {
  u32 bits;
};

// Lets the next kernel start, and waits until the last one has ended. Before this, a kernel that
// declares its overlap must not access memory.
TENSILE_DEVICE void wait_for_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory");
#endif
}

TENSILE_DEVICE u32 pinned(u32 x) {
  asm volatile("" : "+r"(x));
  return x;
}

TENSILE_DEVICE const void* kept(const void* pointer) {
  asm volatile("" : "+l"(pointer));
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

template <class T> TENSILE_DEVICE T& declared_lds() {
  extern __shared__ uint4 lds[];
  return *reinterpret_cast<T*>(lds);
}

TENSILE_DEVICE void barrier() { __syncthreads(); }

#if __CUDA_ARCH__ >= 800
#define TENSILE_ASYNCHRONOUS_COPIES

#define TENSILE_COPY(cache) \
  "{ .reg .pred zero; setp.eq.u32 zero, %3, 0; cp.async." cache ".shared.global.L2::128B [%0], [%1], %2, zero; }"

template <u32 WIDTH, class T> TENSILE_DEVICE void copy_to_lds(T* to, const T* from, bool inside) {
  // A lone complex number is only aligned as its parts are.
  constexpr u32 BYTES = WIDTH > 1 ? WIDTH * sizeof(T) : alignof(T);
  TENSILE_UNROLL for (u32 part = 0; part < WIDTH * sizeof(T); part += BYTES) {
    const u32 target = __cvta_generic_to_shared(to) + part;
    const char* source = reinterpret_cast<const char*>(from) + part;
    // Only whole 16 bytes can bypass the L1 cache.
    if constexpr (BYTES == 16) {
      asm volatile(TENSILE_COPY("cg")::"r"(target), "l"(source), "n"(BYTES), "r"(u32{inside}));
    } else {
      asm volatile(TENSILE_COPY("ca")::"r"(target), "l"(source), "n"(BYTES), "r"(u32{inside}));
    }
  }
}

TENSILE_DEVICE void end_copy_group() { asm volatile("cp.async.commit_group;"); }

template <u32 PENDING> TENSILE_DEVICE void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}
#endif

template <class T> TENSILE_DEVICE void atomic_add(T* sum, T term) { atomicAdd(sum, term); }

TENSILE_DEVICE u32 compare_and_swap(u32* word, u32 expected, u32 desired) {
  return atomicCAS(word, expected, desired);
}

TENSILE_DEVICE void* array_entry(void* array, u32 i) { return static_cast<void**>(array)[i]; }

template <class T> struct alignas(ALIGNMENT<T>) Aligned {
  T value;
};

template <class T> TENSILE_DEVICE T read_aligned(const void* address) {
  Aligned<T> whole = *static_cast<const Aligned<T>*>(address);
  return whole.value;
}

template <class T> TENSILE_DEVICE void write_aligned(void* address, T value) {
  *static_cast<Aligned<T>*>(address) = {value};
}

template <class To, class From> TENSILE_DEVICE To bit_cast(From x) {
  To y;
  memcpy(&y, &x, sizeof y);
  return y;
}

}  // namespace tensile

#endif
