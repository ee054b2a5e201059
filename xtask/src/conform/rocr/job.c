// Runs the product that job.rs describes through AMD's runtime, in the current folder.
//
// usage: job KERNEL GRID_X GRID_Y GRID_Z BLOCK_X BLOCK_Y BLOCK_Z [OFFSET TENSOR]...
// Each pair names an argument that gets the address of A, B or D, which are numbered from 0.

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call)                                             \
  do {                                                          \
    hsa_status_t status = call;                                 \
    if (status != HSA_STATUS_SUCCESS) {                         \
      fprintf(stderr, "%s gives %#x\n", #call, (int)status);    \
      exit(1);                                                  \
    }                                                           \
  } while (0)

static hsa_agent_t gpu, cpu;
static hsa_amd_memory_pool_t device_pool, argument_pool;

static hsa_status_t note_pool(hsa_amd_memory_pool_t pool, void *is_gpu) {
  hsa_amd_segment_t segment;
  uint32_t flags;
  CHECK(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment));
  if (segment != HSA_AMD_SEGMENT_GLOBAL) return HSA_STATUS_SUCCESS;
  CHECK(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags));
  if (is_gpu && flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED) device_pool = pool;
  if (!is_gpu && flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT) argument_pool = pool;
  return HSA_STATUS_SUCCESS;
}

static hsa_status_t note_agent(hsa_agent_t agent, void *unused) {
  hsa_device_type_t type;
  CHECK(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
  *(type == HSA_DEVICE_TYPE_GPU ? &gpu : &cpu) = agent;
  return hsa_amd_agent_iterate_memory_pools(agent, note_pool, type == HSA_DEVICE_TYPE_GPU ? &gpu : unused);
}

static hsa_status_t print_target(hsa_isa_t isa, void *unused) {
  char name[256] = {0};
  CHECK(hsa_isa_get_info_alt(isa, HSA_ISA_INFO_NAME, name));
  printf("%s\n", strstr(name, "gfx"));
  return HSA_STATUS_INFO_BREAK;
}

static void *read_file(const char *name, size_t *size) {
  FILE *file = fopen(name, "rb");
  if (!file) exit(2);
  fseek(file, 0, SEEK_END);
  *size = ftell(file);
  rewind(file);
  void *bytes = malloc(*size);
  if (fread(bytes, 1, *size, file) != *size) exit(2);
  fclose(file);
  return bytes;
}

int main(int count, char **words) {
  CHECK(hsa_init());
  CHECK(hsa_iterate_agents(note_agent, NULL));
  hsa_agent_iterate_isas(gpu, print_target, NULL);

  size_t size;
  void *bytes = read_file("code", &size);
  hsa_code_object_reader_t reader;
  hsa_executable_t executable;
  hsa_executable_symbol_t symbol;
  CHECK(hsa_code_object_reader_create_from_memory(bytes, size, &reader));
  CHECK(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL, &executable));
  CHECK(hsa_executable_load_agent_code_object(executable, gpu, reader, NULL, NULL));
  CHECK(hsa_executable_freeze(executable, NULL));
  CHECK(hsa_executable_get_symbol_by_name(executable, words[1], &gpu, &symbol));

  const char *names[] = {"a", "b", "d"};
  void *tensors[3];
  for (int i = 0; i < 3; i++) {
    bytes = read_file(names[i], &size);
    CHECK(hsa_amd_memory_pool_allocate(device_pool, size, 0, &tensors[i]));
    CHECK(hsa_memory_copy(tensors[i], bytes, size));
  }

  size_t argument_bytes;
  void *given = read_file("arguments", &argument_bytes), *arguments;
  CHECK(hsa_amd_memory_pool_allocate(argument_pool, 4096, 0, &arguments));
  CHECK(hsa_amd_agents_allow_access(1, &gpu, NULL, arguments));
  memcpy(arguments, given, argument_bytes);
  for (int i = 8; i + 1 < count; i += 2) memcpy((char *)arguments + atoi(words[i]), &tensors[atoi(words[i + 1])], 8);

  // ROCr leaves the packets to its caller. These are built from its header's types and constants.
  hsa_queue_t *queue;
  hsa_signal_t done;
  CHECK(hsa_queue_create(gpu, 1024, HSA_QUEUE_TYPE_MULTI, NULL, NULL, UINT32_MAX, UINT32_MAX, &queue));
  CHECK(hsa_amd_profiling_set_profiler_enabled(queue, 1));
  CHECK(hsa_signal_create(1, 0, NULL, &done));
  uint16_t ordered = 1 << HSA_PACKET_HEADER_BARRIER |
                     HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                     HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
  hsa_kernel_dispatch_packet_t dispatch = {
      .header = HSA_PACKET_TYPE_KERNEL_DISPATCH | ordered,
      .setup = 3,
      .grid_size_x = atoi(words[2]),
      .grid_size_y = atoi(words[3]),
      .grid_size_z = atoi(words[4]),
      .workgroup_size_x = atoi(words[5]),
      .workgroup_size_y = atoi(words[6]),
      .workgroup_size_z = atoi(words[7]),
      .kernarg_address = arguments,
  };
  CHECK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &dispatch.kernel_object));
  CHECK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE, &dispatch.group_segment_size));
  CHECK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE, &dispatch.private_segment_size));
  hsa_barrier_and_packet_t marker = {.header = HSA_PACKET_TYPE_BARRIER_AND | ordered, .completion_signal = done};
  uint64_t index = hsa_queue_add_write_index_relaxed(queue, 2);
  ((hsa_kernel_dispatch_packet_t *)queue->base_address)[index] = dispatch;
  ((hsa_barrier_and_packet_t *)queue->base_address)[index + 1] = marker;
  hsa_signal_store_screlease(queue->doorbell_signal, index + 1);
  while (hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED)) continue;
  hsa_amd_profiling_dispatch_time_t time;
  CHECK(hsa_amd_profiling_get_dispatch_time(gpu, done, &time));

  CHECK(hsa_memory_copy(bytes, tensors[2], size));
  FILE *product = fopen("product", "wb");
  if (!product || fwrite(bytes, 1, size, product) != size || fclose(product)) exit(2);
  CHECK(hsa_queue_destroy(queue));
  CHECK(hsa_executable_destroy(executable));
  CHECK(hsa_shut_down());
}
