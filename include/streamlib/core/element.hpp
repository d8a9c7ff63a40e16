#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <type_traits>

#include <streamlib/core/vec.hpp>

// An element is a scalar, or a tree of fields whose leaves are scalars. Kernels see only the leaves.

/// Leads the search for a struct's description to the struct's own namespace, and to the global one.
template <class T>
struct StreamlibTag {};

namespace streamlib::detail {

template <class T>
concept Scalar = std::is_arithmetic_v<T> && sizeof(T) <= 8 && !std::is_same_v<T, long double> &&
                 std::is_same_v<T, std::remove_cv_t<T>>;

/// Describes a composite type T.
/// - `Fields<Wrap>` has the fields of T, each of type `Wrap<Field>`.
/// - `for_each(visit, objects...)` calls `visit(std::type_identity<Field>, offset, objects.field...)` for each field.
///   An object is a T or a `Fields`.
template <class T>
struct Structure {
  static constexpr bool is_valid = false;
  template <template <class> class>
  struct Fields {};
  static constexpr void for_each(const auto&...) {}
};

template <class T>
  requires requires { streamlib_structure(StreamlibTag<T>{}); }
struct Structure<T> : decltype(streamlib_structure(StreamlibTag<T>{})){};

template <class T>
concept Composite = Structure<T>::is_valid;

template <class T>
concept ElementType = Scalar<T> || Composite<T>;

template <class T>
constexpr bool require_element() {
  static_assert(ElementType<T>,
                "streamlib: this is not an element type. For a struct, write STREAMLIB_STRUCT(Name, field...) after "
                "it, in its namespace or the global one");
  return true;
}

/// Calls `visit(std::type_identity<Leaf>, offset in bytes, objects.leaf...)` for each leaf of T, in memory order.
template <class T, class Visit, class... Objects>
constexpr void for_each_leaf(const Visit& visit, int offset, Objects&&... objects) {
  if constexpr (Scalar<T>) {
    visit(std::type_identity<T>{}, offset, objects...);
  } else {
    Structure<T>::for_each(
        [&]<class Field>(std::type_identity<Field>, std::size_t at, auto&&... fields) {
          for_each_leaf<Field>(visit, offset + static_cast<int>(at), fields...);
        },
        objects...);
  }
}

template <class T, int N>
struct ArrayStructure {
  static constexpr bool is_valid = ElementType<T> && N > 0;
  template <template <class> class Wrap>
  using Fields = Vec<Wrap<T>, N>;
  static constexpr void for_each(const auto& visit, auto&... objects) {
    for (int i = 0; i < N; ++i) visit(std::type_identity<T>{}, i * sizeof(T), objects[i]...);
  }
};
template <class T, int N>
struct Structure<Vec<T, N>> : ArrayStructure<T, N> {};
template <class T, std::size_t N>
struct Structure<T[N]> : ArrayStructure<T, N> {};
template <class T, std::size_t N>
struct Structure<std::array<T, N>> : ArrayStructure<T, N> {};

template <std::floating_point T>
struct Structure<std::complex<T>> {
  static constexpr bool is_valid = Scalar<T>;
  template <template <class> class Wrap>
  struct Fields {
    Wrap<T> re, im;
  };
  static constexpr void for_each(const auto& visit, auto&... objects) {
    visit(std::type_identity<T>{}, 0, part<false>(objects)...);
    visit(std::type_identity<T>{}, sizeof(T), part<true>(objects)...);
  }

 private:
  template <bool imaginary, class Object>
  static constexpr decltype(auto) part(Object& object) {
    if constexpr (std::is_same_v<const Object, const std::complex<T>>)
      return imaginary ? object.imag() : object.real();
    else
      return (imaginary ? object.im : object.re);
  }
};

/// The struct that a description is of. Inside the description, the struct's own name might mean one of its members.
template <class Description>
struct Subject;
template <template <class> class Description, class T>
struct Subject<Description<T>> : std::type_identity<T> {};

/// `Wrap` puts the check off until the fields are given.
template <class T, template <class> class Wrap>
constexpr void require_aggregate() {
  static_assert(
      std::is_aggregate_v<T>,
      "streamlib: a struct's constructors do not run on traced values. Make a Val<Name>, and assign its fields");
}

/// Whether the fields were named in the order of their declaration, and lie where a device can load them.
template <class Described>
constexpr bool is_laid_out_in_order() {
  bool is_good = true;
  std::size_t end = 0;
  Described::for_each([&]<class Field>(std::type_identity<Field>, std::size_t offset) {
    is_good = is_good && require_element<Field>() && offset >= end && offset % alignof(Field) == 0;
    end = offset + sizeof(Field);
  });
  return is_good;
}

}  // namespace streamlib::detail

// Applies `each(Name, field)` to up to 256 fields.
#define STREAMLIB_EACH(each, Name, ...) STREAMLIB_RESCAN_64(STREAMLIB_EACH_STEP(each, Name, __VA_ARGS__))
#define STREAMLIB_EACH_STEP(each, Name, field, ...) \
  each(Name, field) __VA_OPT__(STREAMLIB_EACH_AGAIN STREAMLIB_PARENTHESES(each, Name, __VA_ARGS__))
#define STREAMLIB_EACH_AGAIN() STREAMLIB_EACH_STEP
#define STREAMLIB_PARENTHESES ()
#define STREAMLIB_RESCAN_64(...) \
  STREAMLIB_RESCAN_8(STREAMLIB_RESCAN_8(STREAMLIB_RESCAN_8(STREAMLIB_RESCAN_8(__VA_ARGS__))))
#define STREAMLIB_RESCAN_8(...) \
  STREAMLIB_RESCAN_2(STREAMLIB_RESCAN_2(STREAMLIB_RESCAN_2(STREAMLIB_RESCAN_2(__VA_ARGS__))))
#define STREAMLIB_RESCAN_2(...) STREAMLIB_RESCAN(STREAMLIB_RESCAN(STREAMLIB_RESCAN(STREAMLIB_RESCAN(__VA_ARGS__))))
#define STREAMLIB_RESCAN(...) __VA_ARGS__

#define STREAMLIB_FIELD_MEMBER(Name, field) StreamlibWrap<decltype(Name::field)> field;
// By value, so that `{x, ++x}` holds two different numbers.
#define STREAMLIB_FIELD_PARAMETER(Name, field) StreamlibWrap<decltype(Name::field)> field##_value,
#define STREAMLIB_FIELD_ASSIGNMENT(Name, field) this->field = field##_value;
#define STREAMLIB_FIELD_VISIT(Name, field) \
  streamlib_visit(::std::type_identity<decltype(Name::field)>{}, offsetof(Name, field), streamlib_objects.field...);

/// Makes a struct an element type. Write it in the struct's namespace or the global one, with every field, in order.
#define STREAMLIB_STRUCT(Name, ...)                                                                                 \
  inline namespace streamlib_structs {                                                                              \
  template <class>                                                                                                  \
  struct StreamlibStructure;                                                                                        \
  template <>                                                                                                       \
  struct StreamlibStructure<Name> {                                                                                 \
    using StreamlibSubject = ::streamlib::detail::Subject<StreamlibStructure>::type;                                \
    static constexpr bool is_valid = true;                                                                          \
    [[maybe_unused]] static constexpr const char* field_names = #__VA_ARGS__;                                       \
    template <template <class> class StreamlibWrap>                                                                 \
    struct StreamlibFields {                                                                                        \
      STREAMLIB_EACH(STREAMLIB_FIELD_MEMBER, StreamlibSubject, __VA_ARGS__)                                         \
      constexpr StreamlibFields() = default;                                                                        \
      constexpr StreamlibFields(STREAMLIB_EACH(STREAMLIB_FIELD_PARAMETER, StreamlibSubject,                         \
                                               __VA_ARGS__) decltype(nullptr) = nullptr) {                          \
        ::streamlib::detail::require_aggregate<StreamlibSubject, StreamlibWrap>();                                  \
        STREAMLIB_EACH(STREAMLIB_FIELD_ASSIGNMENT, StreamlibSubject, __VA_ARGS__)                                   \
      }                                                                                                             \
    };                                                                                                              \
    template <template <class> class StreamlibWrap>                                                                 \
    using Fields = StreamlibFields<StreamlibWrap>;                                                                  \
    static constexpr void for_each(const auto& streamlib_visit, auto&... streamlib_objects) {                       \
      STREAMLIB_EACH(STREAMLIB_FIELD_VISIT, StreamlibSubject, __VA_ARGS__)                                          \
    }                                                                                                               \
    [[maybe_unused]] static void STREAMLIB_STRUCT_must_name_every_field(StreamlibSubject& streamlib_object) {       \
      [[maybe_unused]] auto& [__VA_ARGS__] = streamlib_object;                                                      \
    }                                                                                                               \
  };                                                                                                                \
  [[maybe_unused]] constexpr StreamlibStructure<Name> streamlib_structure(::StreamlibTag<Name>) { return {}; }      \
  static_assert(::std::is_trivially_copyable_v<Name> &&                                                             \
                    ::streamlib::detail::is_laid_out_in_order<StreamlibStructure<Name>>(),                          \
                "streamlib: STREAMLIB_STRUCT takes a trivially copyable struct that is not packed, and its fields " \
                "in the order of their declaration");                                                               \
  }
