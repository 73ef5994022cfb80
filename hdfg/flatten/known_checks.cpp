#include "hdfg/flatten/known_checks.h"

#include <algorithm>

namespace hdfg {
namespace {

size_t hash_of(const Expr& condition) {
  std::string text;
  visit(condition, [&](const Expr& expr) {
    if (expr->op == Op::Poly) text += to_string(expr->poly);
    if (expr->op == Op::Const) text += to_string(expr->value);
  });
  return std::hash<std::string>()(text);
}

}  // namespace

bool KnownChecks::repeats(const Node& node) {
  const Check* check = node.as<Check>();
  if (check == nullptr || !node.inputs.empty() || !free_indices(check->condition).empty()) return false;
  const size_t hash = hash_of(check->condition);
  std::vector<Expr>& alike = by_hash_[hash];
  if (std::ranges::find(alike, check->condition) != alike.end()) return true;
  alike.push_back(check->condition);
  order_.push_back(hash);
  return false;
}

void KnownChecks::forget_since(size_t mark) {
  for (; order_.size() > mark; order_.pop_back()) by_hash_[order_.back()].pop_back();
}

}  // namespace hdfg
