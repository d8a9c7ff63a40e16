// Inputs and fingerprints for elements that are `Vec`s, which the peers see as flat arrays.
#pragma once

#include "bench.hpp"

namespace bench {

template <class T, int N>
constexpr auto pack = kernel([](Index<1> i, Gather<T> flat, Out<Vec<T, N>> packed) {
  Val<Vec<T, N>> element;
  for (int k = 0; k < N; ++k) element[k] = flat[i * N + k];
  packed = element;
});

template <class T, int N>
constexpr auto unpack = kernel([](Index<1> i, In<Vec<T, N>> packed, Scatter<T> flat) {
  for (int k = 0; k < N; ++k) flat[i * N + k] = packed[k];
});

template <class T, int N, class... Extents>
Stream<Vec<T, N>, sizeof...(Extents)> vector_noise(Noise recipe, Extents... extents) {
  Stream<Vec<T, N>, sizeof...(Extents)> values(extents...);
  pack<T, N>(noise<T>(recipe, values.size() * N), values.reshaped(values.size()));
  return values;
}

template <class T, auto N, auto Dim>
Fingerprint vector_fingerprint(const Stream<Vec<T, N>, Dim>& values) {
  Stream<T> flat(values.size() * N);
  unpack<T, N>(values.reshaped(values.size()), flat);
  return fingerprint(flat);
}

}  // namespace bench
