// Sets aside the macros of Xlib, windows.h, complex.h, curses and Qt that have names which the library uses. Each
// public header begins with this, and ends with macros_on.hpp.
#ifdef __NVCC__  // It passes `#pragma GCC unroll` on, but warns of it, and of code that some instances of a template
                 // skip.
#pragma nv_diagnostic push
#pragma nv_diag_suppress 128, 177, 550, 1675, 2361
#endif
#pragma push_macro("Bool")
#undef Bool
#pragma push_macro("None")
#undef None
#pragma push_macro("Complex")
#undef Complex
#pragma push_macro("TileShape")
#undef TileShape
#pragma push_macro("I")
#undef I
#pragma push_macro("min")
#undef min
#pragma push_macro("max")
#undef max
#pragma push_macro("near")
#undef near
#pragma push_macro("far")
#undef far
#pragma push_macro("small")
#undef small
#pragma push_macro("box")
#undef box
#pragma push_macro("clear")
#undef clear
#pragma push_macro("erase")
#undef erase
#pragma push_macro("move")
#undef move
#pragma push_macro("slots")
#undef slots
