#pragma once

#include <cstdint>
#include <cstring>

#ifdef __ELF__
#include <dlfcn.h>
#include <link.h>
#endif

#include <streamlib/core/target.hpp>

// A program and each of its shared libraries have their own copy of this library, and the linker joins the copies only
// under some flags. So a module lists what it offers to the others in an ELF note, which is there under any flags, and
// before any static initialiser has run.

/// The kinds of offer. Change the numbers when the layout of what modules share changes.
#define STREAMLIB_PROCESS_OFFER 1
#define STREAMLIB_DISCOVERY_OFFER 2

#ifdef __ELF__
/// `symbol` is declared `extern "C"`, with STREAMLIB_OFFERED.
#define STREAMLIB_OFFER(kind, symbol) STREAMLIB_NOTE(kind, symbol)
#define STREAMLIB_NOTE(kind, symbol)                                               \
  asm(".pushsection .note.streamlib, \"a\", %note\n.balign 4\n.long 10, 4, " #kind \
      "\n.asciz \"streamlib\"\n.balign 4\n.long " #symbol " - .\n.popsection");
#define STREAMLIB_OFFERED [[gnu::used, gnu::visibility("hidden")]]

namespace streamlib::detail {

struct Offer {
  void* address = nullptr;
  const char* module = "";  ///< Empty for the program itself.
};

/// The offer of the first module that has one of this kind, or else the one with the address `wanted`.
STREAMLIB_COLD inline Offer find_offer(unsigned kind, const void* wanted = nullptr) {
  struct Search {
    unsigned kind;
    const void* wanted;
    Offer found;
  } search{kind, wanted, {}};
  const auto look_in = [](dl_phdr_info* module, std::size_t, void* state) -> int {
    Search& search = *static_cast<Search*>(state);
    for (const auto* segment = module->dlpi_phdr; segment != module->dlpi_phdr + module->dlpi_phnum; ++segment) {
      if (segment->p_type != PT_NOTE || segment->p_align > 4) continue;
      for (std::uintptr_t at = module->dlpi_addr + segment->p_vaddr, end = at + segment->p_memsz; at + 12 <= end;) {
        const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(at);
        const std::uintptr_t contents = at + sizeof *note + (note->n_namesz + 3) / 4 * 4;
        at = contents + (note->n_descsz + 3) / 4 * 4;
        if (note->n_type != search.kind || note->n_namesz != 10 || std::memcmp(note + 1, "streamlib", 10) != 0)
          continue;
        void* const address = reinterpret_cast<void*>(contents + *reinterpret_cast<const std::int32_t*>(contents));
        if (search.wanted == nullptr || search.wanted == address) return search.found = {address, module->dlpi_name}, 1;
      }
    }
    return 0;
  };
  dl_iterate_phdr(look_in, &search);
  return search.found;
}

// Before glibc 2.34, dlopen is there only in a program that links libdl. Others cannot unload a module either.
[[gnu::weakref("dlopen")]] static void* reopen_module(const char*, int);

/// Devices, streams and queued work point into the module that made them, so it must outlast a dlclose.
STREAMLIB_COLD inline bool keep_loaded(const Offer& own) {
  return *own.module != 0 && reopen_module != nullptr &&
         reopen_module(own.module, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) != nullptr;
}

}  // namespace streamlib::detail

#else
#define STREAMLIB_OFFER(kind, symbol)                                     \
  [[gnu::constructor(101)]] inline void offer_##symbol() {                \
    streamlib::detail::offers[kind] = reinterpret_cast<void*>(&(symbol)); \
  }
#define STREAMLIB_OFFERED

namespace streamlib::detail {

struct Offer {
  void* address;
};
[[gnu::visibility("default")]] inline constinit void* offers[3]{};

inline Offer find_offer(unsigned kind, const void* = nullptr) { return {offers[kind]}; }
inline bool keep_loaded(const Offer&) { return false; }

}  // namespace streamlib::detail
#endif
