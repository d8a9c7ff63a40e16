// A plain peer is written once, as loops over pointers, and compiled twice: as CUDA and as OpenMP. Where a CPU wants
// the loops in another order, the two forms stand side by side.
#pragma once

#ifdef __CUDACC__
#include "cuda.hpp"
#define PLAIN_PEER cuda_peer
#else
#include "openmp.hpp"
#define PLAIN_PEER openmp_peer
#endif

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <vector>

#include "harness/problem.hpp"
#include "harness/suite.hpp"

namespace bench {
inline namespace PLAIN_PEER {

/// Owns the arrays of one problem, so that its loops can capture bare pointers.
class Arrays {
 public:
  template <class T>
  T* zeros(int count) {
    void* memory = owned_.emplace_back(allocate(count * sizeof(T)), release).get();
    clear(memory, count * sizeof(T));
    return static_cast<T*>(memory);
  }

  template <class T>
  T* noise(Noise recipe, int count) {
    T* values = zeros<T>(count);
    each(count, [=] BODY(int i) {
      values[i] = static_cast<T>(recipe.low + scramble<unsigned>(i, recipe.seed) * recipe.step());
    });
    return values;
  }

 private:
  std::vector<std::unique_ptr<void, void (*)(void*)>> owned_;
};

template <class T>
Fingerprint fingerprint(const T* values, int count) {
  Fingerprint result(std::min(count, fingerprint_size));
  Arrays arrays;
  auto* sums = arrays.zeros<double>(fingerprint_size);
  each(static_cast<int>(result.size()), [=] BODY(int residue) {
    double sum = 0;
    for (int i = residue; i < count; i += fingerprint_size) sum += values[i];
    sums[residue] = sum;
  });
  transfer(result.data(), sums, result.size() * sizeof(double));
  wait();
  return result;
}

/// Runs `action` for its result, then times it. `result` is read after the action, which may have swapped it.
template <class T>
Outcome outcome(const Action& action, T* const& result, int count) {
  action();
  return {fingerprint(result, count), seconds(action, wait)};
}

/// For forms that share a `result`, so that none is credited with the work of the one before.
template <class T>
Outcome cleared_outcome(const Action& action, T* result, int count) {
  clear(result, count * sizeof(T));
  return outcome(action, result, count);
}

/// For forms of one peer whose order of merit depends on the machine or the data. They must give the same bits.
inline Outcome fastest(std::initializer_list<Outcome> forms) {
  for (const Outcome& form : forms)
    if (form.result != forms.begin()->result) throw std::runtime_error("the forms of a peer differ in their results");
  return std::min(forms, [](const Outcome& a, const Outcome& b) { return a.seconds < b.seconds; });
}

}  // namespace PLAIN_PEER
}  // namespace bench
