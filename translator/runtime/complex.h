// Complex numbers, laid out as pairs. <complex> would double the time of a small compile.
#pragma once

#include "translator/runtime/scalar.h"

#ifdef __CUDACC__
#include <cuda/std/complex>
#endif

namespace {
namespace rt {

template <class T>
struct Complex {
  T re;
  T im;

  Complex() = default;
  HDFG_PURE constexpr Complex(T real, T imaginary) : re(real), im(imaginary) {}
  template <class U>
  HDFG_PURE constexpr explicit Complex(U real) : re(T(real)), im(0) {}
  template <class U>
  HDFG_PURE constexpr explicit Complex(Complex<U> other) : re(T(other.re)), im(T(other.im)) {}

  HDFG_PURE friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  HDFG_PURE friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  HDFG_PURE friend Complex operator-(Complex a) { return {-a.re, -a.im}; }
  HDFG_PURE friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  HDFG_PURE friend bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
  HDFG_PURE friend bool operator!=(Complex a, Complex b) { return !(a == b); }
  HDFG_PURE Complex& operator+=(Complex other) { return *this = *this + other; }
  HDFG_PURE Complex& operator-=(Complex other) { return *this = *this - other; }
  HDFG_PURE Complex& operator*=(Complex other) { return *this = *this * other; }
  HDFG_PURE Complex& operator/=(Complex other) { return *this = *this / other; }
};

#ifdef __CUDACC__
using NativeComplex = cuda::std::complex<double>;
#define HDFG_COMPLEX(name) cuda::std::name
#else
/// The compiler's own type, which libm takes.
__extension__ typedef _Complex double NativeComplex;  // NOLINT(modernize-use-using)
#define HDFG_COMPLEX(name) __builtin_c##name
#endif

// clang-format off
template <class T> HDFG_PURE NativeComplex to_native(Complex<T> a) { return bits_as<NativeComplex>(Complex<double>(a)); }
template <class T> HDFG_PURE Complex<T> from_native(NativeComplex a) { return Complex<T>(bits_as<Complex<double>>(a)); }

template <class T> HDFG_PURE Complex<T> operator/(Complex<T> a, Complex<T> b) { return from_native<T>(to_native(a) / to_native(b)); }
template <class T> HDFG_PURE Complex<T> complex(T re, T im) { return {re, im}; }
template <class T> HDFG_PURE T real(Complex<T> a) { return a.re; }
template <class T> HDFG_PURE T imag(Complex<T> a) { return a.im; }
template <class T> HDFG_PURE Complex<T> conj(Complex<T> a) { return {a.re, -a.im}; }
template <class T> HDFG_PURE T abs(Complex<T> a) { return T(HDFG_LIBM(hypot)(double(a.re), double(a.im))); }
template <class T> HDFG_PURE bool isnan(Complex<T> a) { return isnan(a.re) || isnan(a.im); }
template <class T> HDFG_PURE bool isinf(Complex<T> a) { return isinf(a.re) || isinf(a.im); }
template <class T> HDFG_PURE Complex<T> sqrt(Complex<T> a) { return from_native<T>(HDFG_COMPLEX(sqrt)(to_native(a))); }
template <class T> HDFG_PURE Complex<T> rsqrt(Complex<T> a) { return from_native<T>(1.0 / HDFG_COMPLEX(sqrt)(to_native(a))); }
template <class T> HDFG_PURE Complex<T> exp(Complex<T> a) { return from_native<T>(HDFG_COMPLEX(exp)(to_native(a))); }
template <class T> HDFG_PURE Complex<T> log(Complex<T> a) { return from_native<T>(HDFG_COMPLEX(log)(to_native(a))); }
template <class T> HDFG_PURE Complex<T> sin(Complex<T> a) { return from_native<T>(HDFG_COMPLEX(sin)(to_native(a))); }
template <class T> HDFG_PURE Complex<T> cos(Complex<T> a) { return from_native<T>(HDFG_COMPLEX(cos)(to_native(a))); }
template <class T> HDFG_PURE Complex<T> tan(Complex<T> a) { return from_native<T>(HDFG_COMPLEX(tan)(to_native(a))); }
template <class T> HDFG_PURE Complex<T> sinh(Complex<T> a) { return from_native<T>(HDFG_COMPLEX(sinh)(to_native(a))); }
template <class T> HDFG_PURE Complex<T> cosh(Complex<T> a) { return from_native<T>(HDFG_COMPLEX(cosh)(to_native(a))); }
template <class T> HDFG_PURE Complex<T> tanh(Complex<T> a) { return from_native<T>(HDFG_COMPLEX(tanh)(to_native(a))); }
// clang-format on

/// Small whole powers multiply, so that `0 ** 2` is 0 and `1j ** 2` is exactly -1.
template <class T>
HDFG_PURE Complex<T> pow(Complex<T> a, Complex<T> b) {
  const T count = abs(b.re);
  if (b.im != 0 || count != floor(count) || count > 100) {
    return from_native<T>(HDFG_COMPLEX(pow)(to_native(a), to_native(b)));
  }
  Complex<double> base(a);
  Complex<double> power(1);
  for (auto rest = unsigned(count); rest != 0; rest >>= 1, base *= base) {
    if (rest & 1) power *= base;
  }
  return Complex<T>(b.re < 0 ? Complex<double>(1) / power : power);
}

}  // namespace rt
}  // namespace
