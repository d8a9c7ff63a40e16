# Makes the users of `target` link the runtime, which is built once in their own project, with its compiler and flags.
function(streamlib_link_runtime target include_directory with_opencl with_openmp)
  if(NOT TARGET streamlib_runtime)
    add_library(streamlib_runtime STATIC EXCLUDE_FROM_ALL "${include_directory}/streamlib/runtime/runtime.cpp")
    target_link_libraries(streamlib_runtime PRIVATE ${target})
    # Launches are as quick whatever the build type, or the flags that only the user's own targets have.
    target_compile_options(streamlib_runtime PRIVATE -O2 -fno-fast-math)
    set_target_properties(streamlib_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
  set(definitions STREAMLIB_LINKED_RUNTIME $<$<BOOL:${with_opencl}>:STREAMLIB_RUNTIME_HAS_OPENCL>
                  $<$<BOOL:${with_openmp}>:STREAMLIB_RUNTIME_HAS_OPENMP>)
  list(TRANSFORM definitions REPLACE ".+" "$<BUILD_INTERFACE:\\0>")
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS ${definitions})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<BUILD_INTERFACE:streamlib_runtime>)
endfunction()
