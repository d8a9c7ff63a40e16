#include <numeric>
#include <optional>
#include <streamlib/opencl.hpp>

#include "support.hpp"

namespace {

constexpr auto rotate = kernel([](Index<1> i, Gather<int, 1, Edge::wrap> old, Out<int> next) { next = old[i - 1]; });

/// A context and a queue of the caller's own, on this run's device if that is an OpenCL one.
struct Own {
  cl::Device id = opencl_queue(opencl_device()).getInfo<CL_QUEUE_DEVICE>();
  cl::Context context{id};
  cl::CommandQueue queue{context, id};

  std::vector<int> read(const cl::Buffer& buffer, std::size_t count) const {
    std::vector<int> values(count);
    REQUIRE(queue.enqueueReadBuffer(buffer, CL_TRUE, 0, count * sizeof(int), values.data()) == CL_SUCCESS);
    return values;
  }
  cl::Buffer counting(std::size_t count, cl_mem_flags flags = CL_MEM_READ_WRITE) const {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 0);
    return {context, flags | CL_MEM_COPY_HOST_PTR, count * sizeof(int), values.data()};
  }
};

}  // namespace

TEST_CASE("opencl.hpp: results land in an adopted buffer after any number of steps") {
  if (!has_opencl_device()) return;
  const Own own;
  const cl::CommandQueue& queue = own.queue;
  cl::Buffer buffer = own.counting(5);

  const Device device = adopt(queue);
  const View<int> ring = adopt<int>(device, buffer, 5);
  iterate(3, rotate, ring, ring);  // the result is in `buffer`, for the next command on `queue`

  CHECK(own.read(buffer, 5) == std::vector{2, 3, 4, 0, 1});
  iterate(6, rotate, ring, ring);
  CHECK(own.read(buffer, 5) == std::vector{1, 2, 3, 4, 0});
  rotate(ring, adopt<int>(device, buffer, 5));  // two views of one buffer
  CHECK(own.read(buffer, 5) == std::vector{0, 1, 2, 3, 4});

  CHECK(adopt(queue) == device);
  CHECK(opencl_queue(device)() == queue());
  CHECK(opencl_buffer(ring)() == buffer());
  CHECK(adopt<const int>(device, buffer, 2, 2).at(1, 0) == 2);
  buffer = cl::Buffer();
  CHECK(ring.at(4) == 4);
}

TEST_CASE("opencl.hpp: overlapping sub-buffers read as before the launch") {
  if (!has_opencl_device()) return;
  const Own own;
  const int gap = int(own.id.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8 / sizeof(int)), count = 40 * gap;
  cl::Buffer whole = own.counting(count + gap);
  const cl_buffer_region tail{gap * sizeof(int), count * sizeof(int)};
  const cl::Buffer part = whole.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &tail);
  rotate(adopt<const int>(adopt(own.queue), whole, count), adopt<int>(adopt(own.queue), part, count));

  std::vector<int> wanted(count);
  std::iota(wanted.begin(), wanted.end(), -1);
  wanted[0] = count - 1;
  CHECK(own.read(part, count) == wanted);
}

TEST_CASE("opencl.hpp: a stream's buffer stays its buffer, and outlives it") {
  if (!has_opencl_device()) return;
  const Own own;
  const Device device = adopt(own.queue);
  std::optional<Stream<int>> stream(Stream<int>({1, 2, 3, 4}, device));
  rotate(*stream, *stream);
  const cl::Buffer buffer = opencl_buffer(*stream);
  iterate(5, rotate, *stream, *stream);
  CHECK(own.read(buffer, 4) == std::vector{3, 4, 1, 2});

  own.queue.enqueueFillBuffer(buffer, 9, 0, sizeof(int));
  CHECK(stream->to_vector() == std::vector{9, 4, 1, 2});

  stream.reset();
  const Stream<int> newer(4, device), newest(4, device);
  CHECK(own.read(buffer, 4) == std::vector{9, 4, 1, 2});
  CHECK(adopt(opencl_queue(opencl_device())) == opencl_device());
  CHECK(opencl_buffer(Stream<int>(device))() == nullptr);
}

TEST_CASE("opencl.hpp: what cannot be shared is refused with the cause") {
  CHECK_THAT(error_of([] { opencl_queue(Device::cpu()); }), ContainsSubstring("has no OpenCL objects"));
  CHECK_THAT(error_of([] { adopt(cl::CommandQueue()); }), ContainsSubstring("null queue"));
  if (!has_opencl_device()) return;
  const Own own;
  const Device device = adopt(own.queue);
  const auto adoption_error = [&](const cl::Buffer& buffer) {
    return error_of([&] { adopt<int>(device, buffer, 2, 3); });
  };
  CHECK_THAT(adoption_error(own.counting(5)), ContainsSubstring("20 bytes is too small for the shape 2x3"));
  CHECK_THAT(adoption_error(Own().counting(6)), ContainsSubstring("another context"));
  CHECK_THAT(adoption_error(own.counting(6, CL_MEM_READ_ONLY)), ContainsSubstring("adopt<const T>"));
  CHECK_THAT(adoption_error(own.counting(6, CL_MEM_WRITE_ONLY)), ContainsSubstring("CL_MEM_WRITE_ONLY"));
  CHECK_THAT(adoption_error({}), ContainsSubstring("null buffer"));
  CHECK(adopt<const int>(device, own.counting(6, CL_MEM_READ_ONLY), 6).at(5) == 5);

  const Stream<int, 2> grid(3, 4, device);
  CHECK_THAT(error_of([&] { opencl_buffer(grid.slice(0, 1)); }), ContainsSubstring("begins at element 4"));
  CHECK_THAT(error_of([&] { opencl_buffer(grid.slice(1, 0)); }), ContainsSubstring("not one run"));

  const cl::CommandQueue unordered(own.context, own.id, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  if (unordered() != nullptr) CHECK_THAT(error_of([&] { adopt(unordered); }), ContainsSubstring("out-of-order"));
}
