#include "plugin.hpp"

using namespace streamlib;

const Plugin plugin{[](const Stream<int>& stream) { return stream.to_vector(); },
                    [](int value) { return Stream<int>{value}; },
                    [](Stream<int>& stream, int by) { kernel([](InOut<int> x, Int by) { x /= by; })(stream, by); }};
