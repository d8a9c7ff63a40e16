# Programs that are made of several modules, or of files with different settings.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR CMAKE_CROSSCOMPILING)
  return()
endif()

# The plugin hides its symbols and the program exports none, so the linker joins nothing of the two.
add_library(plugin MODULE plugin.cpp)
set_target_properties(plugin PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

add_library(early_library SHARED early.cpp)
target_compile_definitions(early_library PRIVATE STREAMLIB_NO_OPENCL)
target_compile_options(early_library PRIVATE -fno-rtti)

add_executable(module_tests modules.cpp)
target_link_libraries(module_tests PRIVATE streamlib_test_main early_library ${CMAKE_DL_LIBS})
target_compile_definitions(module_tests PRIVATE PLUGIN="$<TARGET_FILE_NAME:plugin>")
set_target_properties(module_tests PROPERTIES BUILD_RPATH $ORIGIN)
add_dependencies(module_tests plugin)

foreach(target plugin early_library module_tests)
  target_link_libraries(${target} PRIVATE streamlib::streamlib)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
streamlib_add_device_tests(modules module_tests)
