/* Uses the interface as a HIP program would, on memory and a stream of its own.
 * Its arguments are a library's folder and a container of the same logic, and a container with default kernels.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tensile.h>

/* HIP's own declarations, so that its headers need not be installed. */
int hipMalloc(void **address, size_t size);
int hipMemcpy(void *to, const void *from, size_t size, int kind);
int hipStreamCreate(void **stream);
int hipStreamSynchronize(void *stream);
enum { TO_DEVICE = 1, TO_HOST = 2 };

enum { M = 19, N = 7, K = 70, LDD = 21, BATCH = 2 };

#define CHECK(condition)                                                                          \
    do {                                                                                          \
        if (!(condition)) {                                                                       \
            fprintf(stderr, "line %d: %s\nlast error: %s\n", __LINE__, #condition,                \
                    tensile_last_error());                                                        \
            exit(1);                                                                              \
        }                                                                                         \
    } while (0)
#define FAILS(call, status, words) CHECK((call) == (status) && strstr(tensile_last_error(), words))

static const tensile_gemm PLAIN = {
    .size = sizeof(tensile_gemm),
    .a_type = TENSILE_F32, .b_type = TENSILE_F32, .output_type = TENSILE_F32, .compute_type = TENSILE_F32,
    .transpose_b = TENSILE_TRANSPOSE,
    .m = M, .n = N, .k = K,
    .leading_dimensions = {0, 0, 0, LDD},
    .alpha = {2}, .beta = {-1},
    .workspace_limit = 1 << 20,
    .batching = TENSILE_STRIDED_BATCH, .batch_count = BATCH,
    .batch_strides = {M * K, 0, M * N, LDD * N},
};

/* Small whole numbers, so that every result is exact. */
static float a[BATCH][K][M], b[K][N], c[BATCH][N][M], bias[M], scales[4] = {2, 3, 5, 7}, alphas[N];

static void fill(void *array, size_t size) {
    for (size_t i = 0; i < size / sizeof(float); i++) ((float *)array)[i] = (float)(rand() % 7 - 3);
}

static void *upload(const void *bytes, size_t size) {
    void *address;
    CHECK(!hipMalloc(&address, size) && !hipMemcpy(address, bytes, size, TO_DEVICE));
    return address;
}

static float expected(int fused, int member, int j, int i) {
    float sum = 0;
    for (int l = 0; l < K; l++) sum += a[member][l][i] * b[l][j];
    if (!fused) return 2 * sum - c[member][j][i];
    float x = 2 * scales[0] * scales[1] * alphas[j] * sum - scales[2] * c[member][j][i] + bias[i];
    return scales[3] * (x > 0 ? x : x / 2);
}

static void multiply(const tensile_plan *plan, int fused) {
    float d[BATCH][N][LDD] = {{{0}}}, largest = 0, found = 0;
    tensile_memory memory = {
        .size = sizeof memory,
        .a = upload(a, sizeof a), .b = upload(b, sizeof b), .c = upload(c, sizeof c), .d = upload(d, sizeof d),
    };
    void *stream;
    CHECK(!hipStreamCreate(&stream));
    if (fused) {
        FAILS(tensile_plan_launch(plan, stream, &memory), TENSILE_INVALID_CALL, "scale of A");
        memory.bias = upload(bias, sizeof bias);
        for (int i = 0; i < 4; i++) memory.scales[i] = upload(&scales[i], sizeof(float));
        memory.alpha_vector = upload(alphas, sizeof alphas);
        memory.largest_magnitude = upload(&found, sizeof found);
    } else {
        FAILS(tensile_plan_launch(plan, stream, &memory), TENSILE_WORKSPACE_TOO_SMALL, "workspace");
    }
    memory.workspace_size = tensile_plan_workspace_size(plan);
    CHECK(!hipMalloc(&memory.workspace, memory.workspace_size));

    CHECK(tensile_plan_launch(plan, stream, &memory) == TENSILE_OK);
    CHECK(!hipStreamSynchronize(stream) && !hipMemcpy(d, memory.d, sizeof d, TO_HOST));
    for (int member = 0; member < BATCH; member++)
        for (int j = 0; j < N; j++)
            for (int i = 0; i < LDD; i++) {
                CHECK(d[member][j][i] == (i < M ? expected(fused, member, j, i) : 0));
                largest = fmaxf(largest, fabsf(d[member][j][i]) / scales[3]);
            }
    if (fused) CHECK(!hipMemcpy(&found, memory.largest_magnitude, sizeof found, TO_HOST) && found == largest);
}

static void multiply_with_an_epilogue(const tensile_library *library, const tensile_device *device) {
    tensile_gemm gemm = PLAIN;
    gemm.bias_type = TENSILE_F32;
    gemm.bias_axis = TENSILE_ALONG_M;
    for (int i = 0; i < 4; i++) gemm.scales[i] = TENSILE_SCALAR_SCALE;
    gemm.alpha_vector = TENSILE_ALONG_N;
    gemm.activation = TENSILE_LEAKY_RELU;
    gemm.activation_parameters[0] = 0.5;
    gemm.flags = TENSILE_LARGEST_MAGNITUDE;
    tensile_plan *plan;
    CHECK(tensile_plan_create(library, device, &gemm, &plan) == TENSILE_OK);
    multiply(plan, 1);
    tensile_plan_destroy(plan);
}

static float product(int member, int j, int i) { return (expected(0, member, j, i) + c[member][j][i]) / 2; }

/* The first problem stores E, and the second has a gate. */
static void multiply_a_group(const tensile_library *library, const tensile_device *device) {
    float d[BATCH][N][LDD] = {{{0}}}, e[BATCH][N][M] = {{{0}}}, gated[N][M / 2] = {{0}};
    tensile_gemm gemms[2] = {PLAIN, PLAIN};
    gemms[0].activation = gemms[1].activation = TENSILE_RELU;
    gemms[0].auxiliary_type = TENSILE_F32;
    gemms[1].flags = TENSILE_GATE;
    gemms[1].m = M - 1, gemms[1].batch_count = 1, gemms[1].alpha[0] = 1, gemms[1].beta[0] = 0;
    gemms[1].leading_dimensions[0] = M, gemms[1].leading_dimensions[3] = 0;
    tensile_memory memories[2] = {{.size = sizeof *memories, .a = upload(a, sizeof a), .b = upload(b, sizeof b)}};
    memories[1] = memories[0];
    memories[0].c = upload(c, sizeof c), memories[0].d = upload(d, sizeof d), memories[1].d = upload(gated, sizeof gated);
    tensile_group *group;
    FAILS(tensile_group_create(library, device, 2, gemms, memories, &group), TENSILE_INVALID_CALL, "problem 0: E");
    memories[0].auxiliary = upload(e, sizeof e);
    memories[1].size += 8;
    FAILS(tensile_group_create(library, device, 2, gemms, memories, &group), TENSILE_INVALID_CALL, "same size");
    memories[1].size -= 8;
    CHECK(tensile_group_create(library, device, 2, gemms, memories, &group) == TENSILE_OK);
    CHECK(tensile_group_launch(group, NULL) == TENSILE_OK);
    tensile_group_destroy(group);
    CHECK(!hipMemcpy(d, memories[0].d, sizeof d, TO_HOST) && !hipMemcpy(e, memories[0].auxiliary, sizeof e, TO_HOST));
    CHECK(!hipMemcpy(gated, memories[1].d, sizeof gated, TO_HOST));
    for (int j = 0; j < N; j++) {
        for (int i = 0; i < M; i++) CHECK(e[1][j][i] == expected(0, 1, j, i) && d[1][j][i] == fmaxf(e[1][j][i], 0));
        for (int i = 0; i < M / 2; i++) CHECK(gated[j][i] == fmaxf(product(0, j, 2 * i), 0) * product(0, j, 2 * i + 1));
    }
}

/* E is 0, where the derivative of gelu is a half. */
static void multiply_backwards(const tensile_library *library, const tensile_device *device) {
    float d[BATCH][N][LDD] = {{{0}}}, e[BATCH][N][M] = {{{0}}}, sums[BATCH][M] = {{0}};
    tensile_gemm gemm = PLAIN;
    gemm.flags = TENSILE_GRADIENT, gemm.activation = TENSILE_GELU_GRADIENT, gemm.auxiliary_type = TENSILE_F32;
    gemm.bias_gradient = TENSILE_FROM_D, gemm.bias_gradient_type = TENSILE_F32;
    tensile_plan *plan;
    CHECK(tensile_plan_create(library, device, &gemm, &plan) == TENSILE_OK);
    tensile_memory memory = {
        .size = sizeof memory,
        .a = upload(a, sizeof a), .b = upload(b, sizeof b), .c = upload(c, sizeof c), .d = upload(d, sizeof d),
        .auxiliary = upload(e, sizeof e), .bias_gradient = upload(sums, sizeof sums),
        .workspace_size = tensile_plan_workspace_size(plan),
    };
    CHECK(!hipMalloc(&memory.workspace, memory.workspace_size) && tensile_plan_launch(plan, NULL, &memory) == TENSILE_OK);
    CHECK(!hipMemcpy(d, memory.d, sizeof d, TO_HOST) && !hipMemcpy(sums, memory.bias_gradient, sizeof sums, TO_HOST));
    for (int i = 0; i < M; i++) {
        float sum = 0;
        for (int j = 0; j < N; j++) CHECK(d[1][j][i] == expected(0, 1, j, i) / 2);
        for (int j = 0; j < N; j++) sum += d[1][j][i];
        CHECK(sums[1][i] == sum);
    }
    tensile_plan_destroy(plan);
}

/* The library has no kernel for these problems, and the message says how each was understood. */
static void check_constants(const tensile_library *library, const tensile_device *device) {
    static const struct { uint32_t number; const char *words; } TYPES[] = {
        {TENSILE_F64, "for f64 "}, {TENSILE_C32, "for c32 "}, {TENSILE_C64, "for c64 "},
        {TENSILE_F16, "for f16 "}, {TENSILE_BF16, "for bf16 "}, {TENSILE_I8, "for i8 "},
        {TENSILE_I32, "for i32 "}, {TENSILE_F8_FNUZ, "for f8 "}, {TENSILE_BF8_FNUZ, "for bf8 "},
        {TENSILE_F8_OCP, "for f8ocp "}, {TENSILE_BF8_OCP, "for bf8ocp "},
    }, ACTIVATIONS[] = {
        {TENSILE_ABS, "activation abs"}, {TENSILE_RELU, "activation relu"},
        {TENSILE_CLIPPED_RELU, "activation clippedrelu"}, {TENSILE_LEAKY_RELU, "activation leakyrelu"},
        {TENSILE_GELU, "activation gelu)"}, {TENSILE_SCALED_GELU, "activation geluscaling"},
        {TENSILE_SIGMOID, "activation sigmoid"}, {TENSILE_TANH, "activation tanh"},
        {TENSILE_SILU, "activation silu"}, {TENSILE_EXP, "activation exp"},
    };
    tensile_plan *plan;
    for (size_t i = 0; i < sizeof TYPES / sizeof *TYPES; i++) {
        tensile_gemm gemm = PLAIN;
        gemm.a_type = TYPES[i].number;
        FAILS(tensile_plan_create(library, device, &gemm, &plan), TENSILE_NO_SOLUTION, TYPES[i].words);
    }
    for (size_t i = 0; i < sizeof ACTIVATIONS / sizeof *ACTIVATIONS; i++) {
        tensile_gemm gemm = PLAIN;
        gemm.batching = TENSILE_POINTER_BATCH;
        gemm.activation = ACTIVATIONS[i].number;
        FAILS(tensile_plan_create(library, device, &gemm, &plan), TENSILE_NO_SOLUTION, ACTIVATIONS[i].words);
        CHECK(strstr(tensile_last_error(), "by pointers"));
    }
}

static void check_mistakes(const tensile_library *library, const tensile_device *device) {
    tensile_library *no_library;
    tensile_device *other;
    tensile_plan *plan;
    FAILS(tensile_library_open("absent", &no_library), TENSILE_BAD_LIBRARY, "absent");
    FAILS(tensile_library_open(NULL, &no_library), TENSILE_INVALID_CALL, "`path` is null");
    FAILS(tensile_library_from_bytes("text", 4, &no_library), TENSILE_BAD_LIBRARY, "not a Tensile container");
    FAILS(tensile_device_open("hip:9", &other), TENSILE_NO_DEVICE, "hip:9");
    CHECK(!no_library && !other && tensile_device_open("hip:1", &other) == TENSILE_OK);
    FAILS(tensile_plan_create(library, other, &PLAIN, &plan), TENSILE_UNSUPPORTED_TARGET, "gfx1030");
    tensile_device_destroy(other);
    FAILS(tensile_plan_create(library, device, &PLAIN, NULL), TENSILE_INVALID_CALL, "null");
    FAILS(tensile_plan_create(library, device, NULL, &plan), TENSILE_INVALID_CALL, "`gemm` is null");
    FAILS(tensile_plan_launch(NULL, NULL, NULL), TENSILE_INVALID_CALL, "`plan` is null");
    tensile_plan_destroy(NULL);

    struct { tensile_gemm gemm; uint64_t later_field; } grown = {PLAIN, 1};
    grown.gemm.size = sizeof grown;
    FAILS(tensile_plan_create(library, device, &grown.gemm, &plan), TENSILE_INVALID_CALL, "later release");
    grown.later_field = 0;
    CHECK(tensile_plan_create(library, device, &grown.gemm, &plan) == TENSILE_OK);
    tensile_plan_destroy(plan);
    /* A program of the first release has a shorter struct, and what follows it is not read. */
    grown.gemm.size = offsetof(tensile_gemm, auxiliary_leading_dimension);
    grown.gemm.auxiliary_type = 99;
    CHECK(grown.gemm.size == 232 && tensile_plan_create(library, device, &grown.gemm, &plan) == TENSILE_OK);
    tensile_plan_destroy(plan);
    grown.gemm.size = sizeof(tensile_gemm) - 8;
    FAILS(tensile_plan_create(library, device, &grown.gemm, &plan), TENSILE_INVALID_CALL, "sizeof(tensile_gemm)");

    tensile_gemm gemm = PLAIN;
    gemm.compute_type = 99;
    FAILS(tensile_plan_create(library, device, &gemm, &plan), TENSILE_INVALID_CALL, "`compute_type` is 99");
    gemm = PLAIN;
    gemm.leading_dimensions[0] = M - 1;
    FAILS(tensile_plan_create(library, device, &gemm, &plan), TENSILE_INVALID_CALL, "leading dimension");
}

int main(int count, char **arguments) {
    static char container[1 << 20];
    tensile_library *libraries[2];
    CHECK(count == 4 && tensile_version() == TENSILE_VERSION && tensile_library_open(arguments[1], &libraries[0]) == TENSILE_OK);
    FILE *file = fopen(arguments[2], "rb");
    CHECK(file);
    size_t length = fread(container, 1, sizeof container, file);
    CHECK(!fclose(file) && tensile_library_from_bytes(container, length, &libraries[1]) == TENSILE_OK);
    fill(a, sizeof a), fill(b, sizeof b), fill(c, sizeof c), fill(bias, sizeof bias), fill(alphas, sizeof alphas);

    for (int i = 0; i < 2; i++) {
        tensile_device *device;
        tensile_plan *plan;
        CHECK(tensile_device_open("hip:0", &device) == TENSILE_OK);
        check_mistakes(libraries[i], device);
        check_constants(libraries[i], device);
        multiply_with_an_epilogue(libraries[i], device);
        CHECK(tensile_plan_create(libraries[i], device, &PLAIN, &plan) == TENSILE_OK);
        /* The plan keeps what it needs of both. */
        tensile_library_destroy(libraries[i]);
        tensile_device_destroy(device);
        multiply(plan, 0);
        tensile_plan_destroy(plan);
    }
    tensile_device *device;
    CHECK(tensile_library_open(arguments[3], &libraries[0]) == TENSILE_OK && tensile_device_open("hip:0", &device) == TENSILE_OK);
    multiply_a_group(libraries[0], device);
    multiply_backwards(libraries[0], device);
    puts("all is right");
    return 0;
}
