# FindOpenCL looks only for the C headers, and most systems package the C++ one apart.
find_path(STREAMLIB_OPENCL_HPP_DIRECTORY CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS})
if(NOT EXISTS "${STREAMLIB_OPENCL_HPP_DIRECTORY}/CL/opencl.hpp")
  set(streamlib_NOT_FOUND_MESSAGE "CL/opencl.hpp was not found. Install it (opencl-clhpp-headers on Debian and Ubuntu)")
elseif(NOT TARGET streamlib::opencl_hpp)
  add_library(streamlib::opencl_hpp INTERFACE IMPORTED GLOBAL)
  target_include_directories(streamlib::opencl_hpp INTERFACE ${STREAMLIB_OPENCL_HPP_DIRECTORY})
endif()
