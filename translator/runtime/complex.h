// Complex numbers, laid out as pairs. <complex> would double the time of a small compile.
#pragma once

#include "translator/runtime/scalar.h"

namespace {
namespace rt {

template <class T>
struct Complex {
  T re;
  T im;

  Complex() = default;
  constexpr Complex(T real, T imaginary) : re(real), im(imaginary) {}
  template <class U>
  constexpr explicit Complex(U real) : re(T(real)), im(0) {}
  template <class U>
  constexpr explicit Complex(Complex<U> other) : re(T(other.re)), im(T(other.im)) {}

  friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend Complex operator-(Complex a) { return {-a.re, -a.im}; }
  friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
  friend bool operator!=(Complex a, Complex b) { return !(a == b); }
  Complex& operator+=(Complex other) { return *this = *this + other; }
  Complex& operator-=(Complex other) { return *this = *this - other; }
  Complex& operator*=(Complex other) { return *this = *this * other; }
  Complex& operator/=(Complex other) { return *this = *this / other; }
};

/// The compiler's own type, which libm takes.
__extension__ typedef _Complex double NativeComplex;  // NOLINT(modernize-use-using)

// clang-format off
template <class T> NativeComplex to_native(Complex<T> a) { return bits_as<NativeComplex>(Complex<double>(a)); }
template <class T> Complex<T> from_native(NativeComplex a) { return Complex<T>(bits_as<Complex<double>>(a)); }

template <class T> Complex<T> operator/(Complex<T> a, Complex<T> b) { return from_native<T>(to_native(a) / to_native(b)); }
template <class T> Complex<T> complex(T re, T im) { return {re, im}; }
template <class T> T real(Complex<T> a) { return a.re; }
template <class T> T imag(Complex<T> a) { return a.im; }
template <class T> Complex<T> conj(Complex<T> a) { return {a.re, -a.im}; }
template <class T> T abs(Complex<T> a) { return T(__builtin_hypot(a.re, a.im)); }
template <class T> bool isnan(Complex<T> a) { return isnan(a.re) || isnan(a.im); }
template <class T> bool isinf(Complex<T> a) { return isinf(a.re) || isinf(a.im); }
template <class T> Complex<T> sqrt(Complex<T> a) { return from_native<T>(__builtin_csqrt(to_native(a))); }
template <class T> Complex<T> rsqrt(Complex<T> a) { return from_native<T>(1.0 / __builtin_csqrt(to_native(a))); }
template <class T> Complex<T> exp(Complex<T> a) { return from_native<T>(__builtin_cexp(to_native(a))); }
template <class T> Complex<T> log(Complex<T> a) { return from_native<T>(__builtin_clog(to_native(a))); }
template <class T> Complex<T> sin(Complex<T> a) { return from_native<T>(__builtin_csin(to_native(a))); }
template <class T> Complex<T> cos(Complex<T> a) { return from_native<T>(__builtin_ccos(to_native(a))); }
template <class T> Complex<T> tan(Complex<T> a) { return from_native<T>(__builtin_ctan(to_native(a))); }
template <class T> Complex<T> sinh(Complex<T> a) { return from_native<T>(__builtin_csinh(to_native(a))); }
template <class T> Complex<T> cosh(Complex<T> a) { return from_native<T>(__builtin_ccosh(to_native(a))); }
template <class T> Complex<T> tanh(Complex<T> a) { return from_native<T>(__builtin_ctanh(to_native(a))); }
// clang-format on

/// Small whole powers multiply, so that `0 ** 2` is 0 and `1j ** 2` is exactly -1.
template <class T>
Complex<T> pow(Complex<T> a, Complex<T> b) {
  const T count = abs(b.re);
  if (b.im != 0 || count != floor(count) || count > 100) {
    return from_native<T>(__builtin_cpow(to_native(a), to_native(b)));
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
