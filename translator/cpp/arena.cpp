#include "translator/cpp/arena.h"

#include <utility>

namespace hdfg::cpp {

using loops::BufferId;

ArenaPrinter::ArenaPrinter(const loops::Module& module, loops::ArenaPlan plan, std::string memory,
                           std::string offsets, Names& names, ExprPrinter& exprs)
    : module_(module),
      plan_(std::move(plan)),
      memory_(std::move(memory)),
      offsets_(std::move(offsets)),
      names_(names),
      exprs_(exprs) {
  for (size_t slot = 0; slot < plan_.slots.size(); ++slot) {
    for (const BufferId buffer : plan_.slots[slot]) slot_of_.emplace(buffer, slot);
  }
}

std::string ArenaPrinter::address_of(BufferId buffer) const {
  return fmt::format("{}.at<{}>({})", memory_, exprs_.type(module_.buffer(buffer).type),
                     plan_.slots.empty() ? std::to_string(plan_.fixed.offsets.at(buffer))
                                         : fmt::format("{}[{}]", offsets_, slot_of_.at(buffer)));
}

Code ArenaPrinter::layout(const std::vector<BufferId>& ports) {
  Code code;
  code.line("rt::Layout layout({});", plan_.fixed.bytes);
  std::set<std::string> admitted;
  for (const BufferId port : ports) {
    if (constant_sizes(module_.buffer(port).shape)) continue;
    if (const auto [bytes, is_new] = admitted.insert(bytes_of(port)); is_new)
      code.line("layout.admit({});", *bytes);
  }
  if (!plan_.slots.empty()) code.append(arrangement());
  return code;
}

std::string ArenaPrinter::offsets_type() const {
  return fmt::format("rt::Offsets<{}, {}>", plan_.slots.size(), size_positions_.size());
}

std::string ArenaPrinter::bytes_of(BufferId buffer) {
  std::vector<std::string> sizes;
  for (const Dim& size : module_.buffer(buffer).shape) sizes.push_back(exprs_.size(size).text);
  return fmt::format("rt::bytes_of<{}>({{{}}})", exprs_.type(module_.buffer(buffer).type), joined(sizes));
}

Code ArenaPrinter::arrangement() {
  exprs_.runtime_files.insert("arena.h");
  Code sizes;
  Code lives;
  for (const std::vector<BufferId>& tenants : plan_.slots) {
    const auto [size, is_new] =
        size_positions_.try_emplace(bytes_of(largest_in(module_, tenants)), size_positions_.size());
    if (is_new) sizes.add(size->first + ",");
    const loops::Life life = plan_.life_of(tenants);
    lives.verbatim(fmt::format("{{{}, {}, {}}},  // {}{}", life.first, life.last, size->second,
                               names_.buffer(tenants.front()), tenants.size() > 1 ? " and others" : ""));
  }
  const std::string sizes_name = names_.new_global("slot_sizes");
  const std::string lives_name = names_.new_global("slot_lives");
  Code code;
  code.block(fmt::format("const rt::Size {}[] =", sizes_name), sizes, ";");
  code.comment("The first and the last step that need each slot, and which size it has.");
  code.block(fmt::format("static constexpr rt::Slot {}[] =", lives_name), lives, ";");
  code.line("layout.add({{{}.arrange({}, {})}});", offsets_, lives_name, sizes_name);
  return code;
}

}  // namespace hdfg::cpp
