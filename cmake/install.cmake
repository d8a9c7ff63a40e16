# The headers, the CMake package and the pkg-config file.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_directory ${CMAKE_INSTALL_DATADIR}/cmake/streamlib)

install(DIRECTORY include/streamlib TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/streamlib)

# One export a target, so that only those who ask for a component need its dependency.
foreach(target streamlib streamlib_boost_compute streamlib_mpi)
  if(TARGET ${target})
    install(TARGETS ${target} EXPORT ${target}-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(EXPORT ${target}-targets NAMESPACE streamlib:: DESTINATION ${package_directory})
  endif()
endforeach()

configure_package_config_file(cmake/streamlib-config.cmake.in streamlib-config.cmake
                              INSTALL_DESTINATION ${package_directory} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(streamlib-config-version.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/streamlib-config.cmake ${PROJECT_BINARY_DIR}/streamlib-config-version.cmake
              cmake/streamlib-mend-xsimd.cmake cmake/streamlib-find-opencl-hpp.cmake cmake/streamlib-runtime.cmake
        DESTINATION ${package_directory})

# Relative to the file itself, so that `cmake --install --prefix` and moving the tree both work.
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(pc_requires xsimd)
set(pc_cflags "")
set(pc_libs -pthread)
if(STREAMLIB_WITH_OPENCL)
  string(APPEND pc_requires " OpenCL")
else()
  string(APPEND pc_cflags " -DSTREAMLIB_NO_OPENCL")
endif()
if(STREAMLIB_WITH_OPENMP)
  string(APPEND pc_cflags " -fopenmp")
  string(APPEND pc_libs " -fopenmp")
endif()
configure_file(cmake/streamlib.pc.in streamlib.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/streamlib.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)
