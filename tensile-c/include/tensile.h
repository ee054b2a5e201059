/* Runs the GEMM kernels of a Tensile library on the caller's own memory and streams.
 *
 * Every object may be used from any thread, and from several at once, until it is destroyed. Objects may be
 * destroyed in any order. No call changes HIP's current device.
 */
#ifndef TENSILE_H
#define TENSILE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The release of this header, as major * 10000 + minor * 100 + patch. */
#define TENSILE_VERSION 100
/* Returns the release of the library that the program runs with, in the same form. */
uint32_t tensile_version(void);

/* Later releases may add to any of the lists of constants. */
typedef int32_t tensile_status;
enum {
    TENSILE_OK = 0,
    TENSILE_INVALID_CALL = 1,        /* An argument is null, out of range or inconsistent. */
    TENSILE_BAD_LIBRARY = 2,         /* A file is missing or damaged. */
    TENSILE_UNSUPPORTED_TARGET = 3,  /* The library has no code for the card. */
    TENSILE_NO_SOLUTION = 4,         /* The library has no kernel for the problem. */
    TENSILE_WORKSPACE_TOO_SMALL = 5,
    TENSILE_NO_DEVICE = 6,           /* There is no such GPU, or no runtime for it. */
    TENSILE_DEVICE_ERROR = 7,        /* The GPU's runtime reported an error. */
    TENSILE_INTERNAL_ERROR = 8       /* A bug in Tensile. */
};

/* Returns the cause and the remedy of this thread's last failure. It is never null, and is valid until the thread's
 * next failure, or its end. */
const char *tensile_last_error(void);

typedef uint32_t tensile_type;
enum {
    TENSILE_F32 = 1,
    TENSILE_F64 = 2,
    TENSILE_C32 = 3, /* Two f32. */
    TENSILE_C64 = 4,
    TENSILE_F16 = 5,
    TENSILE_BF16 = 6,
    TENSILE_I8 = 7,
    TENSILE_I32 = 8,
    TENSILE_F8_FNUZ = 9, /* gfx942's 8-bit floats. */
    TENSILE_BF8_FNUZ = 10,
    TENSILE_F8_OCP = 11, /* The 8-bit floats of gfx950 and gfx12. */
    TENSILE_BF8_OCP = 12
};

typedef uint32_t tensile_transpose;
enum { TENSILE_NO_TRANSPOSE = 0, TENSILE_TRANSPOSE = 1, TENSILE_CONJUGATE_TRANSPOSE = 2 };

typedef uint32_t tensile_batching;
enum {
    TENSILE_NO_BATCH = 0,
    TENSILE_STRIDED_BATCH = 1,
    TENSILE_POINTER_BATCH = 2 /* A, B, C and D are arrays of pointers, on the device. */
};

typedef uint32_t tensile_flags;
enum {
    TENSILE_IN_PLACE = 1,         /* Promises that C is D, which some kernels need. */
    TENSILE_ALLOW_ATOMICS = 2,    /* Allows kernels whose last bits differ from run to run. Those with a 16-bit D
                                   * need it, and each pointer of its array, aligned to 4 bytes. */
    TENSILE_LARGEST_MAGNITUDE = 4, /* Computes amax, the largest absolute value, before D is scaled. */
    TENSILE_GRADIENT = 8,          /* Reads E instead of writing it, and computes x activation(E). */
    TENSILE_GATE = 16              /* Multiplies the activation of each even row by the odd row after it, as in SwiGLU.
                                    * D then has m / 2 rows, and beta must be 0. */
};

/* A vector has one element for each row of D, or for each column. */
typedef uint32_t tensile_axis;
enum { TENSILE_ALONG_M = 1, TENSILE_ALONG_N = 2 };

typedef uint32_t tensile_scale;
enum { TENSILE_SCALAR_SCALE = 1, TENSILE_VECTOR_SCALE = 2 /* Along m for A, and along n for B. */ };

/* p and q are the two activation_parameters. */
typedef uint32_t tensile_activation;
enum {
    TENSILE_ABS = 1,
    TENSILE_RELU = 2,
    TENSILE_CLIPPED_RELU = 3, /* x > p ? min(x, q) : 0 */
    TENSILE_LEAKY_RELU = 4,   /* x > 0 ? x : p x */
    TENSILE_GELU = 5,
    TENSILE_SCALED_GELU = 6, /* p gelu(x) */
    TENSILE_SIGMOID = 7,
    TENSILE_TANH = 8, /* q tanh(p x) */
    TENSILE_SILU = 9,
    TENSILE_EXP = 10,
    TENSILE_GELU_GRADIENT = 11, /* The derivative of gelu, for TENSILE_GRADIENT. */
    TENSILE_SWISH = 12,         /* x sigmoid(p x) */
    TENSILE_CLAMP = 13,         /* max(p, min(x, q)) */
    TENSILE_RELU_GRADIENT = 14  /* The derivative of relu, for TENSILE_GRADIENT. */
};

/* A bias gradient sums A or B along k, or D along n before it is rounded. */
typedef uint32_t tensile_source;
enum { TENSILE_FROM_A = 1, TENSILE_FROM_B = 2, TENSILE_FROM_D = 3 };

/* x = alpha scale_a scale_b alpha_vector op(A) op(B) + beta scale_c C + bias,  E = x,  D = scale_d activation(x)
 *
 * Matrices are column-major, D is m by n, and sizes and strides count elements. Arrays of four are for A, B, C
 * and D. Start from zeros, which leave every option off, and set `size` to the size of the struct: later releases
 * add fields at its end, and still accept this size. Alpha must be set: a plain GEMM has `.alpha = {1}`.
 */
typedef struct tensile_gemm {
    uint64_t size;
    tensile_type a_type, b_type;
    tensile_type output_type;  /* The type of C and D. */
    tensile_type compute_type; /* The type of accumulators and scales. Alpha and beta are rounded to it. */
    tensile_transpose transpose_a, transpose_b;
    uint64_t m, n, k;
    uint64_t leading_dimensions[4]; /* 0 means the matrix's row count. */
    double alpha[2], beta[2];       /* The real part, and the imaginary one. */
    uint64_t workspace_limit;       /* Kernels that need more bytes are left out. */
    tensile_flags flags;

    tensile_batching batching;
    uint64_t batch_count;
    uint64_t batch_strides[4];

    tensile_type bias_type;
    tensile_axis bias_axis;
    uint64_t bias_stride; /* With 0, all batch entries share one bias. */
    tensile_scale scales[4];
    tensile_axis alpha_vector;
    tensile_activation activation;
    double activation_parameters[2];

    uint64_t auxiliary_leading_dimension; /* With 0, E is dense. */
    uint64_t auxiliary_batch_stride;      /* With 0, each E follows the one before. */
    tensile_type auxiliary_type;          /* The type of E, which is m by n. */
    tensile_source bias_gradient;         /* Each batch entry gets a dense vector: n elements from B, or else m. */
    tensile_type bias_gradient_type;
    uint32_t reserved;                    /* 0. */
} tensile_gemm;

/* Addresses on the device. Start from zeros and set `size`, as above. What is not read may stay null: C if beta
 * is 0, and A and B if alpha or k is. Each is aligned to its type, or to the parts of a complex one. What is written
 * overlaps nothing else, but D may be C.
 */
typedef struct tensile_memory {
    uint64_t size;
    const void *a, *b, *c;
    void *d;
    void *workspace; /* Aligned to 16 bytes. Launches that may overlap cannot share it. */
    uint64_t workspace_size;
    const void *bias;
    const void *scales[4];
    const void *alpha_vector;
    void *largest_magnitude;
    void *auxiliary; /* E. */
    void *bias_gradient;
} tensile_memory;

typedef struct tensile_library tensile_library;
typedef struct tensile_device tensile_device;
typedef struct tensile_plan tensile_plan;
typedef struct tensile_group tensile_group;

/* A function that makes an object sets it to null if it fails. One that destroys an object takes null too. */

/* Opens a library's folder, ours or AMD's, or a .tensile container. Its kernels are trusted, as any code is. */
tensile_status tensile_library_open(const char *path, tensile_library **library);
/* Takes the bytes of a container, which must stay as they are until the library, its plans and its groups are destroyed. */
tensile_status tensile_library_from_bytes(const void *bytes, size_t length, tensile_library **library);
void tensile_library_destroy(tensile_library *library);

/* Opens "hip:0", "hip:1" and so on, or "cuda:0" in a build with the `cuda` feature. A HIP runtime that the program
 * has loaded is used, else one is looked for. */
tensile_status tensile_device_open(const char *name, tensile_device **device);
/* Once its plans and groups are gone too, this waits for the GPU and unloads the kernels, those of closed libraries included.
 * No stream may be under capture then, and no graph that holds such a kernel may be launched later. */
void tensile_device_destroy(tensile_device *device);

/* Checks a problem, chooses its kernels and loads them. */
tensile_status tensile_plan_create(const tensile_library *library, const tensile_device *device,
                                   const tensile_gemm *gemm, tensile_plan **plan);
/* Returns the bytes of workspace that the plan needs, or 0 for null. */
uint64_t tensile_plan_workspace_size(const tensile_plan *plan);
/* Enqueues the kernels on a hipStream_t of its device, or on the default stream for null. It neither waits, copies nor
 * allocates on the device, so the stream may be under capture. The memory must be as large as the problem says,
 * and stay allocated until the kernels have ended. */
tensile_status tensile_plan_launch(const tensile_plan *plan, void *stream, const tensile_memory *memory);
/* Its kernels may still be running. If its device was destroyed before, destroying the last plan waits for the GPU. */
void tensile_plan_destroy(tensile_plan *plan);

/* Prepares `count` problems with the same types and transposes for one launch. Their sizes, strides, scalars and
 * epilogues may differ. `gemms` and `memories` are arrays of `count`, and the group has its own workspace. It copies
 * the addresses to the device and waits, so no stream may be under capture. */
tensile_status tensile_group_create(const tensile_library *library, const tensile_device *device, size_t count,
                                    const tensile_gemm *gemms, const tensile_memory *memories, tensile_group **group);
/* Enqueues the kernels, as tensile_plan_launch does. Launches of one group on different streams must not overlap. */
tensile_status tensile_group_launch(const tensile_group *group, void *stream);
/* This waits for the GPU. */
void tensile_group_destroy(tensile_group *group);

#ifdef __cplusplus
}
#endif

#endif
