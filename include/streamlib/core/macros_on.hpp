// Brings back what macros_off.hpp set aside.
#pragma pop_macro("Bool")
#pragma pop_macro("None")
#pragma pop_macro("Complex")
#pragma pop_macro("TileShape")
#pragma pop_macro("I")
#pragma pop_macro("min")
#pragma pop_macro("max")
#pragma pop_macro("near")
#pragma pop_macro("far")
#pragma pop_macro("small")
#pragma pop_macro("box")
#pragma pop_macro("clear")
#pragma pop_macro("erase")
#pragma pop_macro("move")
#pragma pop_macro("slots")
#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif
