//! The functions that allocate only for their callers: allocators, and containers.

/// A function is plumbing if its name begins with one of these.
const PREFIXES: [&str; 72] = [
    // C, and the usual allocators.
    "__libc_",
    "__GI_",
    "_int_",
    "__mem",
    "__str",
    "_obstack_",
    "g_malloc",
    "g_realloc",
    "g_slice_",
    "je_",
    "_rjem_",
    "mi_",
    "_mi_",
    "tc_",
    "tcmalloc::",
    "perfolio_heap_",
    "perfolio_instrument::",
    // C++.
    "operator new",
    "std::",
    "__gnu_cxx::",
    "absl::",
    "boost::container::",
    // Rust.
    "alloc::",
    "core::",
    "__rust",
    "__rdl_",
    "__rg_",
    "hashbrown::",
    "indexmap::",
    "smallvec::",
    "thin_vec::",
    "bumpalo::",
    "rustc_arena::",
    "tikv_jemallocator::",
    "mimalloc::",
    // LLVM and clang.
    "llvm::allocate_buffer",
    "llvm::safe_",
    "llvm::SmallVector",
    "llvm::SmallPtrSet",
    "llvm::DenseMap",
    "llvm::SmallDenseMap",
    "llvm::StringMap",
    "llvm::FoldingSet",
    "llvm::BumpPtrAllocator",
    "llvm::MallocAllocator",
    "llvm::AllocatorBase",
    "llvm::User::operator new",
    "llvm::MDNode::operator new",
    "clang::Decl::operator new",
    "clang::Stmt::operator new",
    "clang::ASTContext::Allocate",
    // GCC.
    "ggc_",
    "alloc_page",
    "memory_block_pool::",
    "base_pool_allocator",
    "va_heap::",
    "va_gc::",
    // CPython.
    "PyMem_",
    "_PyMem_",
    "PyObject_Malloc",
    "PyObject_Calloc",
    "PyObject_Realloc",
    "_PyObject_Malloc",
    "_PyObject_Calloc",
    "_PyObject_Realloc",
    "_PyObject_GC_",
    "_PyObject_New",
    "PyType_GenericAlloc",
    "_PyType_Alloc",
    // Go.
    "runtime.mall",
    "runtime.memclr",
    "runtime.(*m",
];
/// Or if it has one of these names.
const NAMES: &str = "malloc calloc realloc reallocarray memalign posix_memalign aligned_alloc \
    sysmalloc strdup strndup asprintf vasprintf memset memcpy memmove xmalloc xcalloc xrealloc \
    xstrdup xstrndup xmemdup runtime.newobject runtime.makeslice runtime.growslice runtime.memmove";

/// Or if it is in a library whose file's name begins with one of these.
const LIBRARIES: &str = "libc.so libc-2. ld-musl libstdc++. libc++. libjemalloc libtcmalloc libmimalloc \
    libasan perfolio-heap.so";

pub(super) fn is_plumbing_library(file_name: &str) -> bool {
    LIBRARIES.split(' ').any(|prefix| file_name.starts_with(prefix))
}

pub(super) fn is_plumbing(name: &str) -> bool {
    let name = without_return_type(name);
    // `<Vec<T> as Clone>::clone` is a container's, and `<Mine as Clone>::clone` is not.
    let path = name.trim_start_matches(['<', '&']);
    let is_allocator =
        name.contains("alloc::global::GlobalAlloc>::") || name.contains(" as alloc::");
    let is_blanket =
        ["T as ", "I as ", "[T]", "str>", "str as "].iter().any(|it| path.starts_with(it));
    is_allocator
        || is_blanket && name.starts_with('<')
        || PREFIXES.iter().any(|prefix| path.starts_with(prefix))
        || NAMES.split(' ').any(|known| known == name)
}

/// The name of a C++ template begins with its return type, up to a space outside all brackets.
fn without_return_type(name: &str) -> &str {
    let (mut depth, mut start) = (0, 0);
    for (at, character) in name.char_indices() {
        match character {
            '(' if depth == 0 && !name[at..].starts_with("(anonymous") => break,
            '<' | '(' | '[' | '{' => depth += 1,
            '>' | ')' | ']' | '}' => depth -= 1,
            ' ' if depth == 0 && name[..at].ends_with("operator") => break,
            ' ' if depth == 0 => start = at + 1,
            _ => {}
        }
    }
    &name[start..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn containers_are_plumbing_and_those_who_return_or_fill_them_are_not() {
        for name in [
            "operator new(unsigned long)",
            "void std::vector<int, std::allocator<int> >::_M_realloc_insert<int>(int&&)",
            "<alloc::vec::Vec<T,A> as core::clone::Clone>::clone",
            "<T as alloc::string::ToString>::to_string",
            "<my::Arena as core::alloc::global::GlobalAlloc>::alloc",
            "llvm::SmallVectorBase<unsigned int>::grow_pod(void*, unsigned long, unsigned long)",
            "xmalloc",
        ] {
            assert!(is_plumbing(name), "{name}");
        }
        for name in [
            "std::vector<int, std::allocator<int> > collect<int>(int)",
            "(anonymous namespace)::parse(std::string const&)",
            "<my::Graph as core::clone::Clone>::clone",
            "test_malloc",
            "allocate_registers",
            "main",
        ] {
            assert!(!is_plumbing(name), "{name}");
        }
    }
}
