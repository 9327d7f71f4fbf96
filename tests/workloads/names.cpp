// A function whose name must be demangled.
#include "spin.h"

namespace vm {
template <typename Word> struct Engine {
    NOINLINE void run(Word milliseconds) { spin(milliseconds); }
};
} // namespace vm

int main() { vm::Engine<long>().run(200); }
