# Debian 12's xsimd target links to a target "xtl" that its package does not define, which would end as -lxtl.
if(NOT TARGET xtl)
  set_property(TARGET xsimd PROPERTY INTERFACE_LINK_LIBRARIES)
endif()
