// What calls of the user's own functions need.
#pragma once

#include <initializer_list>

#include "translator/runtime/base.h"

namespace {
namespace rt {

/// A list as an argument. It lasts until the call's statement ends.
template <class T>
const T* array_of(std::initializer_list<T> items) {
  return items.begin();
}

}  // namespace rt
}  // namespace
