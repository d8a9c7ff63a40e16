#include "mock_driver.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "cards.hpp"

#define REAL(name) reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))

namespace {

const Card* find_card(const char* name) {
  if (name == nullptr || *name == 0) return nullptr;
  for (const Card& card : cards)
    if (card.name == name) return &card;
  std::fprintf(stderr, "the mock driver knows no card called %s\n", name);
  std::abort();
}

struct State {
  std::mutex mutex;
  mock::Counts counts;
  const Card* card = find_card(std::getenv("MOCK_CARD"));
  long countdown = -1, launches_done = 0;
  cl_int status = CL_SUCCESS;
  std::string prefix, failed_call;
  std::map<cl_event, long> launches_before;
};

/// Another library's static initialiser may call the driver before this one's has run.
State& state() {
  static State& one = *new State;
  return one;
}

void count(long mock::Counts::* counter, long change = 1) {
  const std::lock_guard lock(state().mutex);
  state().counts.*counter += change;
}

cl_int injected(std::string_view call) {
  const std::lock_guard lock(state().mutex);
  ++state().counts.calls;
  if (!call.starts_with(state().prefix) || state().countdown < 0 || state().countdown-- != 0) return CL_SUCCESS;
  state().failed_call = call;
  return state().status;
}

/// Notes the event of a command that was queued, and which launches are done once it is.
cl_int queued(cl_int status, const cl_event* event, bool has_waited = false) {
  const std::lock_guard lock(state().mutex);
  if (status != CL_SUCCESS) return status;
  if (event != nullptr) ++state().counts.other_objects, state().launches_before[*event] = state().counts.launches;
  if (has_waited) state().launches_done = state().counts.launches;
  return status;
}

template <class Object>
Object made(Object object, long mock::Counts::* counter = &mock::Counts::other_objects) {
  if (object != nullptr) count(counter);
  return object;
}

std::string source_of(cl_program program) {
  std::size_t size = 0;
  REAL(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, 0, nullptr, &size);
  std::string source(size, 0);
  REAL(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, size, source.data(), nullptr);
  return source.c_str();
}

void save(const std::string& source, const std::string& options) {
  const char* folder = std::getenv("MOCK_SOURCES");
  if (folder == nullptr) return;
  const std::string text = "// " + options + "\n" + source;
  std::FILE* file = std::fopen((folder + ("/" + std::to_string(std::hash<std::string>{}(text))) + ".cl").c_str(), "w");
  if (file == nullptr || std::fputs(text.c_str(), file) < 0 || std::fclose(file) != 0) std::abort();
}

}  // namespace

mock::Counts& mock::counts() { return state().counts; }
void mock::pretend(const std::string& card) { state().card = find_card(card.c_str()); }
void mock::fail(long skipped, int status, const std::string& prefix) {
  state().countdown = skipped, state().status = status, state().prefix = prefix;
}
std::string mock::disarm() {
  state().countdown = -1;
  return std::exchange(state().failed_call, {});
}

// The first returns a status from the function that it stands in, and the second no object.
#define MAY_FAIL() \
  if (const cl_int status = injected(__func__)) return status
#define MAY_FAIL_TO_MAKE(result)                  \
  if (const cl_int status = injected(__func__)) { \
    if ((result) != nullptr) *(result) = status;  \
    return nullptr;                               \
  }

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t size, void* to, size_t* needed) {
  const auto bytes = [&](const void* from, size_t length) {
    if (needed != nullptr) *needed = length;
    if (to != nullptr && size < length) return CL_INVALID_VALUE;
    if (to != nullptr) std::memcpy(to, from, length);
    return CL_SUCCESS;
  };
  const auto number = [&](auto value) { return bytes(&value, sizeof value); };
  const auto text = [&](const std::string& value) { return bytes(value.c_str(), value.size() + 1); };
  constexpr cl_device_info board_name_amd = 0x4038;
  if (const Card* card = state().card) switch (what) {
      case CL_DEVICE_TYPE:
        return number(cl_device_type{CL_DEVICE_TYPE_GPU});
      case CL_DEVICE_VENDOR:
        return text("Advanced Micro Devices, Inc.");
      case CL_DEVICE_NAME:
        return text(std::string(card->name) + ":xnack-");
      case board_name_amd:
        return text(card->board);
      case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return number(cl_bool{CL_FALSE});
      case CL_DEVICE_MAX_COMPUTE_UNITS:
        return number(static_cast<cl_uint>(card->compute_units));
      case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return number(size_t{256});
      case CL_DEVICE_LOCAL_MEM_SIZE:
        return number(cl_ulong{card->local_memory});
      case CL_DEVICE_GLOBAL_MEM_SIZE:
        return number(cl_ulong{card->memory});
      case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return number(cl_ulong{card->memory / 100 * 85});
      case CL_DEVICE_EXTENSIONS:
        return text(std::string(card->has_double ? "cl_khr_fp64 " : "") +
                    "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_amd_device_attribute_query");
      default:
        break;
    }
  return REAL(clGetDeviceInfo)(device, what, size, to, needed);
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                           void (*notify)(const char*, const void*, size_t, void*), void* data, cl_int* result) {
  MAY_FAIL_TO_MAKE(result)
  return REAL(clCreateContext)(properties, count, devices, notify, data, result);
}
cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                                      cl_int* result) {
  MAY_FAIL_TO_MAKE(result)
  return REAL(clCreateCommandQueue)(context, device, properties, result);
}
cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* result) {
  MAY_FAIL_TO_MAKE(result)
  return made(REAL(clCreateBuffer)(context, flags, size, host, result), &mock::Counts::buffers);
}
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts, const size_t* sizes,
                                     cl_int* result) {
  MAY_FAIL_TO_MAKE(result)
  return made(REAL(clCreateProgramWithSource)(context, count, texts, sizes, result));
}
cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* sizes, const unsigned char** binaries, cl_int* each,
                                     cl_int* result) {
  MAY_FAIL_TO_MAKE(result)
  return made(REAL(clCreateProgramWithBinary)(context, count, devices, sizes, binaries, each, result));
}
cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* result) {
  MAY_FAIL_TO_MAKE(result)
  return made(REAL(clCreateKernel)(program, name, result));
}

cl_int clReleaseMemObject(cl_mem buffer) { return count(&mock::Counts::buffers, -1), REAL(clReleaseMemObject)(buffer); }
cl_int clReleaseProgram(cl_program program) {
  return count(&mock::Counts::other_objects, -1), REAL(clReleaseProgram)(program);
}
cl_int clReleaseKernel(cl_kernel kernel) {
  return count(&mock::Counts::other_objects, -1), REAL(clReleaseKernel)(kernel);
}
cl_int clReleaseEvent(cl_event event) { return count(&mock::Counts::other_objects, -1), REAL(clReleaseEvent)(event); }

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void (*notify)(cl_program, void*), void* data) {
  MAY_FAIL();
  const std::string source = source_of(program);
  if (!source.empty()) ::count(&mock::Counts::builds_from_source), save(source, options != nullptr ? options : "");
  if (state().card != nullptr && !state().card->has_double && source.find("double") != std::string::npos)
    return CL_BUILD_PROGRAM_FAILURE;
  return REAL(clBuildProgram)(program, count, devices, options, notify, data);
}
cl_int clGetProgramInfo(cl_program program, cl_program_info what, size_t size, void* to, size_t* needed) {
  MAY_FAIL();
  return REAL(clGetProgramInfo)(program, what, size, to, needed);
}
cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what, size_t size,
                                void* to, size_t* needed) {
  MAY_FAIL();
  return REAL(clGetKernelWorkGroupInfo)(kernel, device, what, size, to, needed);
}
cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  MAY_FAIL();
  if (state().card != nullptr && value != nullptr && 8 * index + size > 1024) return CL_OUT_OF_RESOURCES;
  return REAL(clSetKernelArg)(kernel, index, size, value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint waits, const cl_event* list,
                              cl_event* event) {
  MAY_FAIL();
  if (state().card != nullptr && local != nullptr) {
    size_t group = 1;
    for (cl_uint axis = 0; axis < rank; ++axis) {
      if (global[axis] == 0 || global[axis] > UINT32_MAX) return CL_INVALID_GLOBAL_WORK_SIZE;
      group *= local[axis];
    }
    if (group > 256) return CL_INVALID_WORK_GROUP_SIZE;
  }
  const cl_int status = REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, global, local, waits, list, event);
  if (status == CL_SUCCESS) {
    const std::lock_guard lock(state().mutex);
    state().counts.most_queued =
        std::max(state().counts.most_queued, ++state().counts.launches - state().launches_done);
  }
  return queued(status, event);
}

/// A blocking write that fails has written half.
cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                            const void* from, cl_uint waits, const cl_event* list, cl_event* event) {
  if (const cl_int status = injected(__func__)) {
    if (blocks) REAL(clEnqueueWriteBuffer)(queue, buffer, blocks, offset, size / 2 + 1, from, waits, list, nullptr);
    return status;
  }
  return queued(REAL(clEnqueueWriteBuffer)(queue, buffer, blocks, offset, size, from, waits, list, event), event,
                blocks);
}
cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size, void* to,
                           cl_uint waits, const cl_event* list, cl_event* event) {
  MAY_FAIL();
  return queued(REAL(clEnqueueReadBuffer)(queue, buffer, blocks, offset, size, to, waits, list, event), event, blocks);
}
cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                           size_t size, cl_uint waits, const cl_event* list, cl_event* event) {
  MAY_FAIL();
  return queued(REAL(clEnqueueCopyBuffer)(queue, from, to, from_offset, to_offset, size, waits, list, event), event);
}
cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t period, size_t offset,
                           size_t size, cl_uint waits, const cl_event* list, cl_event* event) {
  MAY_FAIL();
  return queued(REAL(clEnqueueFillBuffer)(queue, buffer, pattern, period, offset, size, waits, list, event), event);
}
void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags, size_t offset,
                         size_t size, cl_uint waits, const cl_event* list, cl_event* event, cl_int* result) {
  MAY_FAIL_TO_MAKE(result)
  return REAL(clEnqueueMapBuffer)(queue, buffer, blocks, flags, offset, size, waits, list, event, result);
}
cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint waits, const cl_event* list, cl_event* event) {
  MAY_FAIL();
  return queued(REAL(clEnqueueMarkerWithWaitList)(queue, waits, list, event), event);
}

cl_int clFlush(cl_command_queue queue) {
  MAY_FAIL();
  count(&mock::Counts::flushes);
  return REAL(clFlush)(queue);
}
cl_int clFinish(cl_command_queue queue) {
  MAY_FAIL();
  return queued(REAL(clFinish)(queue), nullptr, true);
}
cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
  MAY_FAIL();
  const cl_int status = REAL(clWaitForEvents)(count, events);
  const std::lock_guard lock(state().mutex);
  for (cl_uint i = 0; i < count; ++i)
    state().launches_done = std::max(state().launches_done, state().launches_before[events[i]]);
  return status;
}
