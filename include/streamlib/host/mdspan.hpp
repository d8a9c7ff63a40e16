#pragma once

#include <streamlib/host/view.hpp>

namespace streamlib {
namespace detail {

/// A std::mdspan of plain memory, known by its members, so that implementations for C++20 serve too.
template <class M>
concept StridedSpan = std::is_pointer_v<typename M::data_handle_type> &&
                      std::is_same_v<typename M::reference, typename M::element_type&> && (M::is_always_strided());

}  // namespace detail

/// A view, on `Device::cpu()`, of what a std::mdspan shows, in any strided layout.
template <detail::StridedSpan M>
View<typename M::element_type, M::rank()> borrow(const M& span) {
  std::array<std::int64_t, M::rank()> extents{}, strides{};
  for (std::size_t axis = 0; axis < M::rank(); ++axis) {
    extents[axis] = detail::to_index(span.extent(axis));
    strides[axis] = detail::to_index(span.stride(axis));
  }
  return borrow(span.data_handle(), extents, strides);
}

}  // namespace streamlib
