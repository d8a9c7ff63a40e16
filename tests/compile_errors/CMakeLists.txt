# These tests run the compiler itself, with its default limits, on top of one precompiled header.
get_target_property(xsimd_headers xsimd INTERFACE_INCLUDE_DIRECTORIES)
list(TRANSFORM xsimd_headers PREPEND -idirafter)
set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -I${PROJECT_SOURCE_DIR}/include ${xsimd_headers} -DSTREAMLIB_NO_OPENCL)

set(header ${CMAKE_CURRENT_BINARY_DIR}/precompiled.hpp)
file(CONFIGURE OUTPUT ${header} CONTENT "#include <streamlib/stream.hpp>\n")
add_test(NAME compile.precompile COMMAND ${compile} -x c++-header ${header} -o ${header}.gch)
set_tests_properties(compile.precompile PROPERTIES FIXTURES_SETUP precompiled LABELS compile)

function(add_compile_test name source)
  add_test(NAME compile.${name}
           COMMAND ${compile} -include ${header} -fsyntax-only -Wfatal-errors ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  set_tests_properties(compile.${name} PROPERTIES FIXTURES_REQUIRED precompiled LABELS compile ENVIRONMENT LC_ALL=C)
endfunction()

add_compile_test(path_budget path_budget.cpp)

foreach(case RANGE 5)
  add_compile_test(order_${case} order.cpp -DCASE=${case})
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    set_tests_properties(compile.order_${case} PROPERTIES PASS_REGULAR_EXPRESSION "so_write_two_statements")
  endif()
endforeach()

foreach(flag -ffast-math -Ofast -ffinite-math-only -funsafe-math-optimizations -freciprocal-math -fno-signed-zeros)
  add_test(NAME compile.${flag} COMMAND ${compile} ${flag} -fsyntax-only -Wfatal-errors -x c++ ${header})
  set_tests_properties(compile.${flag} PROPERTIES LABELS compile PASS_REGULAR_EXPRESSION "streamlib: .*-fno-fast-math")
endforeach()

set(pattern "^#(el)?if ([A-Z_]+) +// (.+)$")
file(STRINGS cases.cpp cases REGEX ${pattern})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cases.cpp)
foreach(case IN LISTS cases)
  string(REGEX MATCH ${pattern} case "${case}")
  string(TOLOWER ${CMAKE_MATCH_2} name)
  add_compile_test(${name} cases.cpp -D${CMAKE_MATCH_2})
  set_tests_properties(compile.${name} PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*(${CMAKE_MATCH_3})")
endforeach()
