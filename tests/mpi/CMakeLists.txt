add_executable(mpi_tests kernels.cpp streams.cpp)
target_link_libraries(mpi_tests PRIVATE streamlib_test_main streamlib::mpi)
target_compile_definitions(mpi_tests PRIVATE NPY_FILES="${CMAKE_CURRENT_SOURCE_DIR}/../npy_files")

# Two devices of one model, for the ranks to take turns among.
list(APPEND STREAMLIB_TEST_ENVIRONMENT "POCL_DEVICES=pthread pthread")
foreach(ranks 1 2 3 5)
  streamlib_add_mpi_tests(mpi.${ranks}_ranks ${ranks} mpi_tests)
endforeach()

# Open MPI's other file layer, which is also MPICH's, reads a colon in a path differently.
list(APPEND STREAMLIB_TEST_ENVIRONMENT OMPI_MCA_io=^ompio)
streamlib_add_mpi_tests(mpi.romio 2 mpi_tests "A file*")
