#include "frontends/import/naming.h"

#include <algorithm>
#include <cctype>

#include "hdfg/names.h"

namespace hdfg::importing {
namespace {

constexpr size_t kLongestName = 48;
constexpr std::string_view kDigits = "0123456789";

bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

/// `MatMul` gives `mat_mul`, and `com.example.LSTM` gives `lstm`.
std::string snake_case(std::string_view type) {
  std::string name = identifier_from(type.substr(type.rfind('.') + 1));
  if (name.ends_with("NaN")) name.back() = 'n';
  std::string snake;
  for (size_t n = 0; n < name.size(); ++n) {
    const bool follows_lower = n > 0 && name[n - 1] >= 'a';
    const bool ends_capitals = n > 0 && is_upper(name[n - 1]) && n + 1 < name.size() && name[n + 1] >= 'a';
    if (is_upper(name[n]) && (follows_lower || ends_capitals)) snake += '_';
    snake += name[n];
  }
  return lower_case(snake);
}

/// The tensor's own name, if that is one that a person gave. What the importer added to it is left out.
std::string plain_name(std::string_view tensor) {
  const std::string_view own = tensor.substr(0, tensor.find('\xff'));
  const bool is_made_up = own.find_first_of("/:") != std::string_view::npos || own.size() > kLongestName;
  return is_made_up || own.find_first_of(kDigits) == 0 ? "" : identifier_from(own);
}

}  // namespace

std::string identifier_from(std::string_view text) {
  std::string name;
  for (const char c : text.substr(0, text.find('\xff'))) {
    const bool is_kept = c > 0 && std::isalnum(static_cast<unsigned char>(c)) != 0;
    if (name.size() < kLongestName && (is_kept || (!name.empty() && name.back() != '_')))
      name += is_kept ? c : '_';
  }
  if (name.ends_with('_')) name.pop_back();
  return name;
}

std::string label_of(const ScopePart& scope) {
  std::string label = identifier_from(slashed_name(scope.name));
  return label.empty() || label.find_first_of(kDigits) == 0 ? "block" + label : label;
}

std::string component_name_of(const Step& instance) {
  const ScopePart& scope = instance.scope;
  const std::vector<Step>& body = instance.body;
  std::string name = scope.kind == "Sequential" ? "" : identifier_from(scope.kind);
  const auto is_operator = [](const Step& step) { return step.form == Step::Form::Assign; };
  if (name.empty() && body.size() == 2 && std::ranges::all_of(body, is_operator))
    name = snake_case(body[0].origin->type) + '_' + snake_case(body[1].origin->type);
  if (name == "mat_mul_add" || name == "mat_mul_bias_add") name = "linear";

  if (name.empty() || name.find_first_of(kDigits) == 0) {
    name = label_of(scope);
    // The digit of `conv2d` is no count.
    for (size_t n = name.size(); n-- > 0;) {
      if (kDigits.find(name[n]) != std::string_view::npos && (n + 1 == name.size() || name[n + 1] == '_'))
        name.erase(n, 1);
    }
  }
  // With a capital it hides no function.
  std::string camel;
  for (size_t n = 0; n < name.size(); ++n) {
    if (name[n] != '_')
      camel += n == 0 || name[n - 1] == '_' ? static_cast<char>(std::toupper(name[n])) : name[n];
  }
  return parse_type(camel) ? camel + "Block" : camel;
}

std::string result_name(const Step& step, const std::string& tensor, bool is_at_top) {
  if (!step.scope.name.empty()) return step.prefix + label_of(step.scope);
  const bool may_keep_name = step.is_plumbing || (is_at_top && step.origin->scope.empty());
  std::string name = may_keep_name ? plain_name(tensor) : "";
  if (name.empty()) name = snake_case(step.origin->type);
  return step.prefix + (name.empty() || name.find_first_of(kDigits) == 0 ? "value" : name);
}

std::string weight_name(const Step& step, const std::string& tensor, size_t rank, const std::string& role,
                        bool is_at_top) {
  const std::string owner = step.prefix + (step.scope.name.empty() ? "" : label_of(step.scope) + '_');
  std::string name = plain_name(tensor);
  if (is_at_top && owner.empty() && !name.empty()) return name;
  const size_t dot = tensor.rfind('.');
  name = dot == std::string::npos ? "" : plain_name(std::string_view(tensor).substr(dot + 1));
  if (name.find_first_of(kDigits) != std::string::npos) name.clear();
  if (name.empty() && role.size() > 2) name = identifier_from(role);
  if (name.empty())
    name = rank > 1 || (step.origin != nullptr && step.origin->type == "Mul") ? "weight" : "bias";
  return owner + name;
}

}  // namespace hdfg::importing
