// Asserts that something is refused, and with what words.
#pragma once

#include <doctest/doctest.h>

#include <initializer_list>
#include <string>

#include "hdfg/diagnostic.h"

namespace hdfg {

/// `action` must throw an Error whose rendering holds each of `words`.
void check_refusal(const auto& action, std::initializer_list<std::string> words) {
  std::string message;
  try {
    action();
  } catch (const Error& error) {
    message = error.what();
  }
  for (const std::string& word : words) {
    CHECK_MESSAGE(message.find(word) != std::string::npos, "wanted '", word, "' in: ", message);
  }
}

}  // namespace hdfg
