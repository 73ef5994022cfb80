#include "translator/target/options.h"

namespace hdfg {

std::string identifier_from_stem(std::string_view stem) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  std::string name;
  for (const char letter : stem) {
    if (is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
        (letter >= 'A' && letter <= 'Z')) {
      name += letter;
    } else if (!name.ends_with('_')) {
      name += '_';
    }
  }
  if (name.empty() || name == "_") return "model";
  return is_digit(name[0]) ? "_" + name : name;
}

}  // namespace hdfg
