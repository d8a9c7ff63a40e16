#pragma once

#include <streamlib/host/operations.hpp>

namespace streamlib {
namespace detail {

template <class T, class U>
T identity_as(const U& identity, Site site) {
  return plain_value<T>(identity, [&](const std::string& digits) {
    fail(site, "the identity is $0, which does not fit the element type, $1", {digits, name_of(type_of<T>)});
  });
}

/// The fold of a whole array, on the host.
template <class T>
T fold_to_value(const FoldCode& code, const Region& from, const T& identity, Site site) {
  T result = identity;
  const Region total = Region::allocate(from.backend(), {1, 1, 1, 1}, from.rank, sizeof(T));
  run_fold(code, Folding::blocks, from, total, &identity, site);
  copy_region(total, host_region(&result, 1, total));
  return result;
}

template <class A, class Other>
concept OtherStream = StreamLike<A> && !std::is_same_v<std::remove_cvref_t<A>, Other>;

template <class T, class Op>
struct CombineAll {
  constexpr void operator()(In<T> element, Reduction<T, Op> total) const { total.combine(element); }
};

inline namespace STREAMLIB_TARGET {

template <Folding how, class F, bool commutes, bool is_writable, class T, int Dim, class Result, int result_rank>
void fold_into(const Elements<T, Dim>& from, const Elements<Result, result_rank>& to, const T& identity, Site site) {
  static_assert(std::is_same_v<T, Result>,
                "streamlib: the two streams have different element types. Element types match exactly");
  static_assert(
      Dim == result_rank,
      "streamlib: the two streams need one number of dimensions. Use reshaped(), as in sums.reshaped(rows, 1)");
  static_assert(is_writable,
                "streamlib: a const stream or a read-only view cannot be an output. Pass one that is not const");
  using Code = CompiledOperation<T, F, commutes>;
  if constexpr (how == Folding::blocks)
    run_fold(Code::for_folds(), how, from.region(), to.region(), &identity, site);
  else
    run_fold(Code::template for_scans<how>(), how, from.region(), to.region(), &identity, site);
}

template <Fold fold, class T>
Extremum<T> find_extremum(const Region& from, Site site) {
  static_assert(Scalar<T>, "streamlib: arg_min and arg_max take a stream of numbers");
  if (from.size() == 0)
    fail(site, "arg_$0 needs an element, but the shape is $1", {fold == Fold::min ? "min" : "max", from.shape()});
  return fold_to_value(CompiledOperation<Extremum<T>, Pick<T, fold>, true>::template for_picks<T>(), from,
                       Extremum<T>{std::numeric_limits<std::int64_t>::max(), identity_of<T>(fold)}, site);
}

}  // namespace STREAMLIB_TARGET
}  // namespace detail

inline namespace STREAMLIB_TARGET {

/// The fold of all elements, in index order, with an associative lambda on two `Val<T>`. Of none it is `identity`.
template <class T, int Dim, class F, class U = T>
  requires(!detail::NamedFold<F>)
T reduce(const detail::Elements<T, Dim>& stream, F, const U& identity, detail::Site site = detail::Site::here()) {
  return detail::fold_to_value(detail::CompiledOperation<T, F, false>::for_folds(), stream.region(),
                               detail::identity_as<T>(identity, site), site);
}

/// The same with `Sum{}`, `Product{}`, `Min{}` or `Max{}`. The fields of a struct or a Vec fold one by one.
template <class T, int Dim, detail::NamedFold Op>
T reduce(const detail::Elements<T, Dim>& stream, Op, detail::Site site = detail::Site::here()) {
  using Named = detail::Named<T, Op::fold>;
  T total = Named::identity();
  if constexpr (Named::is_leafwise)
    kernel(detail::CombineAll<T, Op>{}, site)(View<const T, Dim>(stream.region()), total);
  else
    total = streamlib::reduce(stream, Named{}, total, site);
  return total;
}

// Defines `name(from, to, op)` and `name(from, to, f, identity)`, for streams of the types From and To.
#define STREAMLIB_FOLD_INTO(name, how, From, To, ...)                                                              \
  template <__VA_ARGS__, detail::NamedFold Op>                                                                     \
  void name(const From& from, To to, Op, detail::Site site = detail::Site::here()) {                               \
    using Named = detail::Named<typename From::value_type, Op::fold>;                                              \
    detail::fold_into<detail::Folding::how, Named, true, detail::Writable<To>>(from, to, Named::identity(), site); \
  }                                                                                                                \
  template <__VA_ARGS__, class F, class U = typename From::value_type>                                             \
    requires(!detail::NamedFold<F>)                                                                                \
  void name(const From& from, To to, F, const U& identity, detail::Site site = detail::Site::here()) {             \
    const auto start = detail::identity_as<typename From::value_type>(identity, site);                             \
    detail::fold_into<detail::Folding::how, F, false, detail::Writable<To>>(from, to, start, site);                \
  }
// Two arguments of one type would also suit std's scans, so those have forms that are more special than these.
#define STREAMLIB_ALIKE Kind<T, Dim>
#define STREAMLIB_FOLDS_INTO(name, how)                                                                              \
  STREAMLIB_FOLD_INTO(name, how, From, To&&, detail::StreamLike From, detail::OtherStream<From> To)                  \
  STREAMLIB_FOLD_INTO(name, how, STREAMLIB_ALIKE, STREAMLIB_ALIKE&, template <class, int> class Kind, class T,       \
                      int Dim)                                                                                       \
  STREAMLIB_FOLD_INTO(name, how, STREAMLIB_ALIKE, const STREAMLIB_ALIKE&, template <class, int> class Kind, class T, \
                      int Dim)

/// Folds equal blocks of `from` into the elements of `to`.
STREAMLIB_FOLDS_INTO(reduce_to, blocks)

/// Each element of `to` gets the fold of those up to it in `from`, or of those before it.
STREAMLIB_FOLDS_INTO(inclusive_scan, inclusive_scan)
STREAMLIB_FOLDS_INTO(exclusive_scan, exclusive_scan)
#undef STREAMLIB_FOLDS_INTO
#undef STREAMLIB_ALIKE
#undef STREAMLIB_FOLD_INTO

/// The first NaN, or else the first least or greatest element. Throws if there is no element.
template <class T, int Dim>
Extremum<T> arg_min(const detail::Elements<T, Dim>& stream, detail::Site site = detail::Site::here()) {
  return detail::find_extremum<detail::Fold::min, T>(stream.region(), site);
}
template <class T, int Dim>
Extremum<T> arg_max(const detail::Elements<T, Dim>& stream, detail::Site site = detail::Site::here()) {
  return detail::find_extremum<detail::Fold::max, T>(stream.region(), site);
}

}  // namespace STREAMLIB_TARGET
}  // namespace streamlib
