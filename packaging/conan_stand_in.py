"""Stands in for any dependency of the recipe with the system's copy, so that scripts/test-packages needs no remote."""
from subprocess import check_output

from conan import ConanFile


def mpi_paths(kind):
    return check_output(["mpicxx", f"--showme:{kind}"], text=True).split()


class SystemPackage(ConanFile):
    package_type = "shared-library"

    def package_info(self):
        info = self.cpp_info.components["headers"] if self.name == "boost" else self.cpp_info
        info.includedirs = info.libdirs = []
        if self.name == "opencl-icd-loader":
            info.system_libs = ["OpenCL"]
        if self.name == "openmpi":
            info.includedirs = mpi_paths("incdirs")
            info.system_libs = mpi_paths("libs")
