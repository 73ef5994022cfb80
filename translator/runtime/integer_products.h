// Products of matrices of 8-bit and 16-bit integers, on the CPU's dot-product instructions. Sums have 32 bits
// and wrap; nothing saturates.
#pragma once

#include "translator/runtime/native.h"

namespace {
namespace rt {

/// Each lane is a sum, two 16-bit factors or four 8-bit ones.
using Dots = Native<uint32_t>;

/// The dot products of this CPU. Each adds those of the lanes of `a` and `b` to `sums`.
struct CpuDots {
#if defined(HDFG_VECTOR_BYTES)
#elif defined(__AVX512VNNI__)
#define HDFG_VNNI ""
#elif defined(__AVXVNNI__) && !defined(__AVX512F__)
#define HDFG_VNNI "%{vex%} "
#endif

  static HDFG_INLINE Dots of_words(Dots sums, Dots a, Dots b) {
    [[maybe_unused]] Dots products = a;
#if defined(HDFG_VNNI)
    __asm__(HDFG_VNNI "vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
#elif !defined(HDFG_VECTOR_BYTES) && (defined(__AVX512BW__) || (defined(__AVX__) && !defined(__AVX512F__)))
    // Together, or the compiler delays the additions and runs out of registers.
    __asm__("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0" : "+v"(sums), "=&v"(products) : "v"(a), "v"(b));
#elif !defined(HDFG_VECTOR_BYTES) && defined(__SSE2__) && !defined(__AVX__)
    __asm__("pmaddwd %2, %1\n\tpaddd %1, %0" : "+x"(sums), "+x"(products) : "x"(b));
#else
    const auto high = [](Dots words) { return Dots(Native<int32_t>(words) >> 16); };
    sums += high(a << 16) * high(b << 16) + high(a) * high(b);
#endif
    return sums;
  }

  /// Half a vector of bytes, as words. GCC would convert them in two halves.
  template <class B>
  static HDFG_INLINE Dots widened(const B* from) {
    const auto bytes = native::load<Native<B, kLanes<int16_t>>>(from);
#if !defined(HDFG_VECTOR_BYTES) && (defined(__AVX512BW__) || (defined(__AVX2__) && !defined(__AVX512F__)))
    Dots words;
    if constexpr (std::is_signed_v<B>) __asm__("vpmovsxbw %1, %0" : "=v"(words) : "vm"(bytes));
    if constexpr (!std::is_signed_v<B>) __asm__("vpmovzxbw %1, %0" : "=v"(words) : "vm"(bytes));
    return words;
#else
    return Dots(__builtin_convertvector(bytes, Native<int16_t>));
#endif
  }

#if defined(HDFG_VNNI)
  static constexpr bool kTakesBytes = true;
  /// What `of_bytes` takes `a` for, where `b` is of this type.
  template <class B>
  using Partner = std::conditional_t<std::is_signed_v<B>, uint8_t, int8_t>;

  template <class B>
  static HDFG_INLINE Dots of_bytes(Dots sums, Dots a, Dots b) {
    constexpr bool kIsSigned = std::is_signed_v<B>;
    __asm__(HDFG_VNNI "vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(kIsSigned ? a : b), "v"(kIsSigned ? b : a));
    return sums;
  }
#elif defined(__ARM_FEATURE_DOTPROD) && defined(__aarch64__) && !defined(HDFG_VECTOR_BYTES)
  static constexpr bool kTakesBytes = true;
  template <class B>
  using Partner = B;

  template <class B>
  static HDFG_INLINE Dots of_bytes(Dots sums, Dots a, Dots b) {
    if constexpr (std::is_signed_v<B>) __asm__("sdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(a), "w"(b));
    if constexpr (!std::is_signed_v<B>) __asm__("udot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(a), "w"(b));
    return sums;
  }
#else
  static constexpr bool kTakesBytes = false;
#endif
#undef HDFG_VNNI
};

/// For operands of `int8_t`, `uint8_t` or `int16_t`.
///
/// The right one is packed into panels of two vectors' columns. A panel is a row of what the sums start from,
/// then a row for each group of the depth that one instruction takes.
template <class Left, class Right, class Cpu = CpuDots>
class IntegerProduct {
 public:
  /// In `panels`, each column takes 4 bytes and its depth rounded up to 4. The columns are rounded up to 32.
  HDFG_KERNEL static void pack(Right* panels, const Right* right, int64_t depth_stride, int64_t column_stride,
                               int64_t depth, int64_t columns) {
    const int64_t padded = (depth + 3) / 4 * 4;
    for (int64_t j = 0; j < columns; j += kColumns) {
      Right* const panel = panels + j * (kStart + padded);
      for (int64_t k = 0; k < padded; k += kGroup) {
        Right* const row = panel + (kStart + k) * kColumns;
        // With constants for its sizes, the usual case runs on vectors.
        if (column_stride == 1 && depth - k >= kGroup && columns - j >= kColumns) {
          pack_row(row, right + k * depth_stride + j, depth_stride, 1, kGroup, kColumns);
          continue;
        }
        __builtin_memset(row, 0, sizeof(Right) * kGroup * kColumns);
        if (k >= depth) continue;
        pack_row(row, right + k * depth_stride + j * column_stride, depth_stride, column_stride,
                 min(depth - k, kGroup), min(columns - j, kColumns));
      }
      for (int j = 0; j < kColumns; j += kHalf) {
        Dots excess = {};
        for (int64_t k = 0; flip() != 0 && k < padded; k += kGroup) {
          excess = add_dots(excess, native::splat<Dots>(0x80808080U),
                            load_right(panel + (kStart + k) * kColumns + j * kGroup));
        }
        native::store(panel + j * kStart, -excess);
      }
    }
  }

  /// Sets `rows` of `sums`, whose stride is a multiple of 32. `spare` has room for as many rows of the depth,
  /// rounded up to 4.
  HDFG_KERNEL static void multiply(void* sums, int64_t sums_stride, const Left* left, int64_t row_stride,
                                   int64_t depth_stride, const Right* panels, int64_t rows, int64_t columns,
                                   int64_t depth, int16_t* spare) {
    const int64_t padded = (depth + 3) / 4 * 4;
    auto* const factors = reinterpret_cast<Factor*>(spare);
    for (int64_t i = 0; i < rows; ++i) {
      Factor* __restrict const row = factors + i * padded;
      const Left* const from = left + i * row_stride;
      if (depth_stride == 1) {
        for (int64_t k = 0; k < depth; ++k) row[k] = Factor(from[k] ^ flip());
      } else {
        for (int64_t k = 0; k < depth; ++k) row[k] = Factor(from[k * depth_stride] ^ flip());
      }
      for (int64_t k = depth; k < padded; ++k) row[k] = 0;
    }
    for (int64_t j = 0; j < columns; j += kColumns) {
      const Right* const panel = panels + j * (kStart + padded);
      uint32_t* const to = static_cast<uint32_t*>(sums) + j;
      int64_t i = 0;
      for (; i + kRows <= rows; i += kRows)
        tile<kRows>(to + i * sums_stride, sums_stride, factors + i * padded, panel, padded);
      for (; i < rows; ++i) tile<1>(to + i * sums_stride, sums_stride, factors + i * padded, panel, padded);
    }
  }

 private:
  static constexpr bool kOnBytes = Cpu::kTakesBytes && sizeof(Left) == 1 && sizeof(Right) == 1;
  /// An element of the left operand, as the instructions take it.
  using Factor = std::conditional_t<kOnBytes, uint8_t, int16_t>;
  static constexpr int kGroup = 4 / sizeof(Factor);
  /// The room that the start of one sum takes in a panel.
  static constexpr int kStart = 4 / sizeof(Right);
  static constexpr int kRows = kVectorRegisters == 32 ? 8 : 6;
  static constexpr int kHalf = kLanes<uint32_t>;
  static constexpr int kColumns = 2 * kHalf;

  /// A left byte of the wrong signedness gets its top bit flipped. That moves it by 128, for which the sums'
  /// start makes up.
  static constexpr int flip() {
    if constexpr (kOnBytes) return std::is_same_v<Left, typename Cpu::template Partner<Right>> ? 0 : 0x80;
    return 0;
  }

  static HDFG_INLINE void pack_row(Right* __restrict row, const Right* from, int64_t depth_stride,
                                   int64_t column_stride, int64_t depth, int64_t columns) {
    for (int j = 0; j < columns; ++j) {
      for (int k = 0; k < depth; ++k) row[j * kGroup + k] = from[k * depth_stride + j * column_stride];
    }
  }

  static HDFG_INLINE Dots load_right(const Right* from) {
    if constexpr (sizeof(Right) == sizeof(Factor)) {
      return native::load<Dots>(from);
    } else {
      return CpuDots::widened(from);
    }
  }

  static HDFG_INLINE Dots add_dots(Dots sums, Dots a, Dots b) {
    if constexpr (kOnBytes) {
      return Cpu::template of_bytes<Right>(sums, a, b);
    } else {
      return CpuDots::of_words(sums, a, b);
    }
  }

  template <int Rows>
  HDFG_KERNEL static void tile(uint32_t* sums, int64_t sums_stride, const Factor* left, const Right* panel,
                               int64_t depth) {
    Dots sum[Rows][2];
    HDFG_UNROLL
    for (int i = 0; i < Rows; ++i) {
      sum[i][0] = native::load<Dots>(panel);
      sum[i][1] = native::load<Dots>(panel + kHalf * kStart);
    }
    panel += kStart * kColumns;
    for (int64_t start = 0; start < depth; start += 4) {
      HDFG_UNROLL
      for (int step = 0; step < 4; step += kGroup) {
        const int64_t k = start + step;
        const Dots low = load_right(panel + k * kColumns);
        const Dots high = load_right(panel + k * kColumns + kHalf * kGroup);
        HDFG_UNROLL
        for (int i = 0; i < Rows; ++i) {
          const auto factors = native::splat<Dots>(native::load<uint32_t>(left + i * depth + k));
          sum[i][0] = add_dots(sum[i][0], factors, low);
          sum[i][1] = add_dots(sum[i][1], factors, high);
        }
      }
    }
    HDFG_UNROLL
    for (int i = 0; i < Rows; ++i) {
      native::store(sums + i * sums_stride, sum[i][0]);
      native::store(sums + i * sums_stride + kHalf, sum[i][1]);
    }
  }
};

template <class Left, class Right>
inline constexpr auto pack_integers = IntegerProduct<Left, Right>::pack;
template <class Left, class Right>
inline constexpr auto multiply_integers = IntegerProduct<Left, Right>::multiply;

}  // namespace rt
}  // namespace
