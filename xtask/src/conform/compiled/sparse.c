// Each kernel multiplies twice with the builtin of one of gfx12's sparse instructions, taking both
// sets of indices from one word. It then does the same with dense instructions, on A with its zeros.

#define VECTOR(type, count) type __attribute__((ext_vector_type(count)))
#define CAST __builtin_bit_cast
typedef VECTOR(int, 2) i2;
typedef VECTOR(int, 4) i4;

// `numbers` are from -2 to 1, and `kept` says which of the six pairs of four elements is kept.
struct Lane { signed char numbers[24], kept[8]; float sparse[8], dense[8]; };

#define F16(x) (_Float16)(x)
#define BF16(x) (short)(CAST(unsigned, (float)(x)) >> 16)
#define I8(x) (x)
#define FP8(x) (0x3800b8c0u >> 8 * (x + 2))
#define BF8(x) (0x3c00bcc0u >> 8 * (x + 2))

#define KERNEL(name, type, sum, A, B, SPARSE, DENSE) \
    __attribute__((amdgpu_kernel)) void name(struct Lane *lanes) { \
        struct Lane *own = lanes + __builtin_amdgcn_workitem_id_x(); \
        VECTOR(type, 8) a, halves[2]; \
        VECTOR(type, 16) b; \
        VECTOR(sum, 8) sparse = 0, dense = 0; \
        unsigned indices = 0; \
        for (int i = 0; i < 8; i++) { \
            a[i] = A(own->numbers[i]); \
            indices |= (0xed9c84u >> 4 * own->kept[i] & 15) << 4 * i; \
        } \
        for (int i = 0; i < 16; i++) b[i] = B(own->numbers[8 + i]); \
        _Pragma("unroll") for (int set = 0; set < 2; set++) { \
            unsigned short chosen = indices >> 16 * set; \
            sparse = SPARSE(name, a, b, sparse, chosen); \
            _Pragma("unroll") for (int k = 0; k < 16; k++) { \
                unsigned pair = chosen >> k / 4 * 4; \
                halves[k / 8][k % 8] = (pair & 3) == k % 4 ? a[k / 4 * 2] \
                    : (pair >> 2 & 3) == k % 4 ? a[k / 4 * 2 + 1] : 0; \
            } \
            VECTOR(type, 8) low = b.lo, high = b.hi, first = halves[0], second = halves[1]; \
            dense = DENSE(second, high, DENSE(first, low, dense)); \
        } \
        for (int i = 0; i < 8; i++) own->sparse[i] = sparse[i], own->dense[i] = dense[i]; \
    }

#define SPARSE_HALVES(name, ...) __builtin_amdgcn_swmmac_f32_16x16x32_##name##_w32(__VA_ARGS__)
#define SPARSE_FLOAT8(name, a, b, ...) SPARSE_HALVES(name, CAST(i2, a), CAST(i4, b), __VA_ARGS__)
#define SPARSE_BYTES(name, a, b, ...) \
    __builtin_amdgcn_swmmac_i32_16x16x32_iu8_w32(1, CAST(i2, a), 1, CAST(i4, b), __VA_ARGS__, 0)
#define DENSE_FLOAT8(name, a, b, c) \
    __builtin_amdgcn_wmma_f32_16x16x16_##name##_w32_gfx12(CAST(i2, a), CAST(i2, b), c)
#define DENSE_BYTES(a, b, c) \
    __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(1, CAST(i2, a), 1, CAST(i2, b), c, 0)
#define FP8_FP8(...) DENSE_FLOAT8(fp8_fp8, __VA_ARGS__)
#define FP8_BF8(...) DENSE_FLOAT8(fp8_bf8, __VA_ARGS__)
#define BF8_FP8(...) DENSE_FLOAT8(bf8_fp8, __VA_ARGS__)
#define BF8_BF8(...) DENSE_FLOAT8(bf8_bf8, __VA_ARGS__)

KERNEL(f16, _Float16, float, F16, F16, SPARSE_HALVES, __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12)
KERNEL(bf16, short, float, BF16, BF16, SPARSE_HALVES, __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12)
KERNEL(iu8, char, int, I8, I8, SPARSE_BYTES, DENSE_BYTES)
KERNEL(fp8_fp8, char, float, FP8, FP8, SPARSE_FLOAT8, FP8_FP8)
KERNEL(fp8_bf8, char, float, FP8, BF8, SPARSE_FLOAT8, FP8_BF8)
KERNEL(bf8_fp8, char, float, BF8, FP8, SPARSE_FLOAT8, BF8_FP8)
KERNEL(bf8_bf8, char, float, BF8, BF8, SPARSE_FLOAT8, BF8_BF8)
