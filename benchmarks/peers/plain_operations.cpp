// The peers of operations_*.cpp.
#include <cstdint>

#include "plain.hpp"

namespace bench {
inline namespace PLAIN_PEER {
namespace operations {

template <class T>
Outcome narrow_triad(Sizes sizes) {
  const int count = sizes[0], scale = 3;
  Arrays arrays;
  const T *a = arrays.noise<T>({1, 0, 30}, count), *b = arrays.noise<T>({2, 0, 30}, count);
  T* sum = arrays.zeros<T>(count);
  const auto body = [=] BODY(T x, T y) { return static_cast<T>(x + scale * y); };
  return outcome([=] { map(count, body, sum, a, b); }, sum, count);
}

Outcome fill(Sizes sizes) {
  const int count = sizes[0];
  Arrays arrays;
  auto* values = arrays.zeros<float>(count);
  const auto body = [] BODY() { return 1.5F; };
  return outcome([=] { map(count, body, values); }, values, count);
}

Outcome make(Sizes sizes) {
  const int count = sizes[0];
  Fingerprint result = fingerprint(Arrays().zeros<float>(count), count);
  result.push_back(count);
  return {result, seconds([=] { Arrays().zeros<float>(count); }, wait)};
}

Outcome at(Sizes sizes) {
  Arrays arrays;
  const float* middle = arrays.noise<float>({}, sizes[0]) + sizes[0] / 2;
  float value = 0;
  const auto read = [&] {
    transfer(&value, middle, sizeof value);
    wait();
  };
  read();
  return {{value}, seconds(read)};
}

template <bool Upload>
Outcome host_transfer(Sizes sizes) {
  const int count = sizes[0];
  const std::size_t bytes = count * sizeof(float);
  Arrays arrays;
  std::vector<float> host(count);
  auto* values = arrays.noise<float>({}, count);
  const auto download = [&] {
    transfer(host.data(), values, bytes);
    wait();
  };
  const auto upload = [&] { transfer(values, host.data(), bytes); };
  download();
  clear(values, bytes);
  upload();
  return {fingerprint(values, count), Upload ? seconds(upload, wait) : seconds(download)};
}

/// `to[i] = rule(from, i)`, where `from` has `count_from` elements.
template <class Rule>
Outcome indexed(int count, int count_from, Rule rule) {
  Arrays arrays;
  const float* from = arrays.noise<float>({}, count_from);
  auto* to = arrays.zeros<float>(count);
  const auto body = [=] BODY(int i) { to[i] = rule(from, i); };
  return outcome([=] { each(count, body); }, to, count);
}

Outcome column(Sizes sizes) {
  return indexed(sizes[0], 3 * sizes[0], [] BODY(const float* from, int i) { return 2.0F * from[3 * i]; });
}

Outcome resampled(Sizes sizes) {
#ifdef __CUDACC__
  using Wide = std::int64_t;
#else
  using Wide = double;  // Vectors can't divide integers. This is exact while the product is below 2^53.
#endif
  const int shorter = sizes[0] / 3;
  const Wide count = sizes[0], count_from = shorter;
  return indexed(sizes[0], shorter,
                 [=] BODY(const float* from, int i) { return 2.0F * from[static_cast<int>(i * count_from / count)]; });
}

Outcome gather(Sizes sizes) {
  Arrays arrays;
  const int* places = arrays.noise<int>({2, 0, static_cast<double>(sizes[0])}, sizes[0]);
  return indexed(sizes[0], sizes[0], [=] BODY(const float* from, int i) { return from[places[i]]; });
}

Outcome scatter(Sizes sizes) {
  const int count = sizes[0];
  Arrays arrays;
  const float* from = arrays.noise<float>({}, count);
  auto* to = arrays.zeros<float>(count);
  const auto body = [=] BODY(int i) { to[count - 1 - i] = from[i]; };
  return outcome([=] { each(count, body); }, to, count);
}

/// `to` is `height` by `width`; `rule(from, to, y, x)` runs on all but `margin` cells of each edge.
template <class Rule>
Outcome plane(Sizes sizes, int margin, Rule rule) {
  const int height = sizes[0], width = sizes[1];
  Arrays arrays;
  const float* from = arrays.noise<float>({}, height * width);
  auto* to = arrays.zeros<float>(height * width);
  const auto body = [=] BODY(int y, int x) {
    to[(y + margin) * width + x + margin] = rule(from, y + margin, x + margin);
  };
  return outcome([=] { each(height - 2 * margin, width - 2 * margin, body); }, to, height * width);
}

Outcome view(Sizes sizes) {
  const int width = sizes[1];
  return plane(sizes, 1, [=] BODY(const float* from, int y, int x) { return 2.0F * from[y * width + x]; });
}

Outcome transpose(Sizes sizes) {
  const int height = sizes[0], width = sizes[1];
  Arrays arrays;
  const float* from = arrays.noise<float>({}, height * width);
  auto* to = arrays.zeros<float>(height * width);
  const auto body = [=] BODY(int y, int x) { to[y * width + x] = from[x * height + y]; };
#ifdef __CUDACC__
  return outcome([=] { each(height, width, body); }, to, height * width);
#else
  return fastest({cleared_outcome([=] { each(height, width, body); }, to, height * width),
                  cleared_outcome([=] { each_in_tiles(height, width, body); }, to, height * width)});
#endif
}

Outcome clamped_gather(Sizes sizes) {
  const int height = sizes[0], width = sizes[1];
  return plane(sizes, 0, [=] BODY(const float* from, int y, int x) {
    const int row = y + (x >> 2), column = x - (y >> 2);
    return from[(row < height ? row : height - 1) * width + (column < 0 ? 0 : column)];
  });
}

Outcome pooling(Sizes sizes) {
  const int height = sizes[0], width = sizes[1];
  Arrays arrays;
  const float* from = arrays.noise<float>({}, 4 * height * width);
  auto* to = arrays.zeros<float>(height * width);
  const auto body = [=] BODY(int y, int x) {
    const auto larger = [](float a, float b) { return a < b ? b : a; };
    const int above = 4 * y * width + 2 * x, below = above + 2 * width;
    to[y * width + x] = larger(larger(from[above], from[above + 1]), larger(from[below], from[below + 1]));
  };
  return outcome([=] { each(height, width, body); }, to, height * width);
}

Outcome indices_2d(Sizes sizes) {
  const int width = sizes[1];
#ifndef __CUDACC__
  if (width == 3) {  // Rows shorter than a vector are run as one.
    return indexed(3 * sizes[0], 3 * sizes[0],
                   [](const float* from, int i) { return from[i] + static_cast<float>(i / 3 % 8 - i % 3); });
  }
#endif
  return plane(sizes, 0, [=] BODY(const float* from, int y, int x) {
    return from[y * width + x] + static_cast<float>(y % 8 - x % 4);
  });
}

/// A 3-D domain is a 4-D one with one layer.
Outcome indices_4d(Sizes sizes) {
  const int layers = sizes[0], depth = sizes[1], height = sizes[2], width = sizes[3];
  const int count = layers * depth * height * width;
  Arrays arrays;
  const float* from = arrays.noise<float>({}, count);
  auto* to = arrays.zeros<float>(count);
  const auto body = [=] BODY(int slab, int y, int x) {
    const int i = (slab * height + y) * width + x;
    to[i] = from[i] + static_cast<float>(slab / depth + slab % depth + y - x);
  };
  return outcome([=] { each(layers * depth, height, width, body); }, to, count);
}

enum class Edge { clamp, wrap, reflect, symmetric, zero };

/// Where an index lands that is at most one step outside.
template <Edge Rule>
BODY int land(int i, int extent) {
  if (Rule == Edge::wrap) return i < 0 ? extent - 1 : i == extent ? 0 : i;
  if (Rule == Edge::reflect) return i < 0 ? 1 : i == extent ? extent - 2 : i;
  return i < 0 ? 0 : i == extent ? extent - 1 : i;
}

template <Edge Rule>
Outcome edge(Sizes sizes) {
  const int height = sizes[0], width = sizes[1];
  Arrays arrays;
  const float* from = arrays.noise<float>({}, height * width);
  auto* to = arrays.zeros<float>(height * width);
  const auto body = [=] BODY(int y, int x, bool near_edge) {
    const auto read = [&](int row, int column) {
      if (!near_edge) return from[row * width + column];
      if (Rule == Edge::zero && (row < 0 || row == height || column < 0 || column == width)) return 0.0F;
      return from[land<Rule>(row, height) * width + land<Rule>(column, width)];
    };
    to[y * width + x] = (read(y - 1, x) + read(y + 1, x)) + (read(y, x - 1) + read(y, x + 1));
  };
  return outcome([=] { each_with_edges(height, width, body); }, to, height * width);
}

Outcome edge_fault(Sizes sizes) {
  const int width = sizes[1];
  return plane(sizes, 1, [=] BODY(const float* from, int y, int x) {
    const float* u = from + y * width + x;
    return (u[-width] + u[width]) + (u[-1] + u[1]);
  });
}

struct Particle {
  float position, velocity, mass;
};

Outcome structs(Sizes sizes) {
  const int count = sizes[0];
  Arrays arrays;
  auto* fields = arrays.noise<float>({}, 3 * count);
  auto* particles = reinterpret_cast<Particle*>(fields);
  const auto body = [=] BODY(int i) {
    Particle particle = particles[i];
    particle.velocity += 0.01F * particle.mass;
    particle.position += 0.01F * particle.velocity;
    particles[i] = particle;
  };
  return outcome([=] { each(count, body); }, fields, 3 * count);
}

Outcome vectors(Sizes sizes) {
  const int count = 4 * sizes[0];
  Arrays arrays;
  const float* from = arrays.noise<float>({}, count);
  auto* to = arrays.zeros<float>(count);
  const auto body = [] BODY(float value) { return 2.0F * value; };
  return outcome([=] { map(count, body, to, from); }, to, count);
}

const Solvers all(peer_name, {{"triad, 8 bits", narrow_triad<std::uint8_t>},
                              {"triad, 16 bits", narrow_triad<std::int16_t>},
                              {"fill", fill},
                              {"new stream", make},
                              {"at", at},
                              {"copy_from", host_transfer<true>},
                              {"copy_to", host_transfer<false>},
                              {"strided slice", column},
                              {"resampled", resampled},
                              {"random gather", gather},
                              {"scatter", scatter},
                              {"view", view},
                              {"transpose", transpose},
                              {"clamped gather", clamped_gather},
                              {"reduce_to, 2 by 2", pooling},
                              {"2-D domain", indices_2d},
                              {"4-D domain", indices_4d},
                              {"Edge::fault", edge_fault},
                              {"Edge::clamp", edge<Edge::clamp>},
                              {"Edge::wrap", edge<Edge::wrap>},
                              {"Edge::reflect", edge<Edge::reflect>},
                              {"Edge::symmetric", edge<Edge::symmetric>},
                              {"Edge::zero", edge<Edge::zero>},
                              {"struct", structs},
                              {"Vec", vectors}});

}  // namespace operations
}  // namespace PLAIN_PEER
}  // namespace bench
