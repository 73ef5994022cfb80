// Aligned memory, and sizes that cannot overflow unnoticed.
#pragma once

#include <stdlib.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#include <initializer_list>

#include "translator/runtime/scalar.h"

namespace {
namespace rt {

inline constexpr int64_t kAlignment = 64;
/// Large blocks ask for pages of this size, which are quicker to map and to look up.
inline constexpr int64_t kHugePage = 2 << 20;

/// A kernel's arithmetic on sizes holds for run-time dimensions up to this bound.
inline bool is_size(int64_t dimension) { return dimension >= 0 && dimension <= int64_t{1} << 48; }

/// An integer that remembers whether the arithmetic behind it overflowed.
struct Size {
  int64_t value;
  bool overflowed;

  Size(int64_t number = 0, bool lost = false)
      : value(number), overflowed(lost) {}  // NOLINT(google-explicit-constructor)
};

#define HDFG_CHECKED(op, builtin)                                \
  inline Size operator op(Size a, Size b) {                      \
    int64_t result = 0;                                          \
    const bool overflowed = builtin(a.value, b.value, &result);  \
    return {result, overflowed || a.overflowed || b.overflowed}; \
  }
HDFG_CHECKED(+, __builtin_add_overflow)
HDFG_CHECKED(-, __builtin_sub_overflow)
HDFG_CHECKED(*, __builtin_mul_overflow)
#undef HDFG_CHECKED

// clang-format off
inline Size operator-(Size a) { return 0 - a; }
inline Size floor_div(Size a, Size b) { return {floor_div(a.value, b.value), a.overflowed || b.overflowed}; }
inline Size mod(Size a, Size b) { return {mod(a.value, b.value), a.overflowed || b.overflowed}; }
inline Size min(Size a, Size b) { return {min(a.value, b.value), a.overflowed || b.overflowed}; }
inline Size max(Size a, Size b) { return {max(a.value, b.value), a.overflowed || b.overflowed}; }
// clang-format on

/// A negative axis counts as empty: its tensor may belong to a branch that is not taken.
template <class T>
Size bytes_of(std::initializer_list<Size> shape) {
  Size bytes = int64_t{sizeof(T)};
  for (const Size& axis : shape) bytes = bytes * max(axis, Size(0));
  return bytes;
}

/// Places regions one after another.
class Layout {
 public:
  explicit Layout(int64_t start) : end_(start) {}

  /// The offset of a new region that can hold any one of `tenants`.
  int64_t add(std::initializer_list<Size> tenants) {
    const Size start = end_;
    for (const Size& bytes : tenants) end_ = max(end_, start + bytes);
    end_ = floor_div(end_ + (kAlignment - 1), Size(kAlignment)) * kAlignment;
    return start.value;
  }
  /// Takes note of a tensor that lives elsewhere, whose offsets must not overflow either.
  void admit(Size bytes) { end_.overflowed = end_.overflowed || bytes.overflowed; }
  [[nodiscard]] Size bytes() const { return end_; }

 private:
  Size end_;
};

class Memory {
 public:
  Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() { free(data_); }

  /// Makes room for `bytes`, and says whether it could. Growing loses the contents; failing changes nothing.
  bool reserve(Size bytes) {
    const int64_t alignment = bytes.value < kHugePage / 2 ? kAlignment : kHugePage;
    const Size padded = (floor_div(bytes, Size(alignment)) + 1) * alignment;
    if (padded.overflowed || padded.value != int64_t(ptrdiff_t(padded.value))) return false;
    if (padded.value > capacity_) {
      void* const grown = aligned_alloc(size_t(alignment), size_t(padded.value));
      if (grown == nullptr) return false;
#ifdef MADV_HUGEPAGE
      if (alignment == kHugePage) madvise(grown, size_t(padded.value), MADV_HUGEPAGE);
#endif
      free(data_);
      data_ = static_cast<char*>(grown);
      capacity_ = padded.value;
    }
    needed_ = max(needed_, bytes.value);
    return true;
  }

  /// The most that has been asked for.
  [[nodiscard]] int64_t bytes() const { return needed_; }

  template <class T>
  [[nodiscard]] T* at(int64_t offset) const {
    return reinterpret_cast<T*>(data_ + offset);
  }

 private:
  char* data_ = nullptr;
  int64_t capacity_ = 0;
  int64_t needed_ = 0;
};

/// A caller may pass null for an empty tensor, which `memcpy` and `memset` would not take.
template <class T>
void copy(T* to, const T* from, int64_t count) {
  if (count > 0) __builtin_memcpy(to, from, size_t(count) * sizeof(T));
}

template <class T>
void clear(T* to, int64_t count) {
  if (count > 0) __builtin_memset(static_cast<void*>(to), 0, size_t(count) * sizeof(T));
}

inline bool is_named(const char* name, const char* wanted) {
  return name != nullptr && __builtin_strcmp(name, wanted) == 0;
}

}  // namespace rt
}  // namespace
