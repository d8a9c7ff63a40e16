# Each user of `target` compiles the runtime as one more source, so that it has just that user's flags and ABI.
# Neither setting is installed: the package makes them again, for wherever it then lies.
function(streamlib_add_runtime target include_directory)
  set(is_wanted $<NOT:$<BOOL:$<TARGET_PROPERTY:STREAMLIB_HAS_RUNTIME>>>)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_SOURCES
               "$<BUILD_INTERFACE:$<${is_wanted}:${include_directory}/streamlib/runtime/runtime.cpp>>")
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS $<BUILD_INTERFACE:STREAMLIB_LINKED_RUNTIME>)
endfunction()
