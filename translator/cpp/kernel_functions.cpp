// The part of StatementPrinter that turns kernels into functions. Kernels that differ only in the tensors
// that they are given share one.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "translator/cpp/statements.h"

namespace hdfg::cpp {
namespace {

using namespace loops;

/// The time to compile one function grows faster than its length.
constexpr size_t kMostInlinedFunctions = 300;
constexpr size_t kMostNamedTwins = 8;

bool has_loops(const Body& body) {
  bool found = false;
  for_each_statement(body, [&](const Statement& statement) {
    found = found || (statement.as<If>() == nullptr && !bodies_of(statement).empty());
  });
  return found;
}

int least_failure(const Body& body) {
  int least = kNone;
  for_each_statement(body, [&](const Statement& statement) {
    const auto* require = statement.as<Require>();
    if (require != nullptr && (least == kNone || require->failure < least)) least = require->failure;
  });
  return least;
}

/// The last parts that all the flat names have, and at least one part of the first.
std::string common_ending(const std::vector<std::string>& names) {
  std::string_view ending = names.front();
  const auto ends_so = [&](std::string_view name) {
    return name == ending || (name.ends_with(ending) && name[name.size() - ending.size() - 1] == '/');
  };
  while (ending.find('/') != std::string_view::npos && !std::ranges::all_of(names, ends_so))
    ending.remove_prefix(ending.find('/') + 1);
  return std::string(ending);
}

template <class T>
size_t position_of(const std::vector<T>& items, const T& item) {
  return static_cast<size_t>(std::ranges::find(items, item) - items.begin());
}

}  // namespace

Code StatementPrinter::print_kernel(const Kernel& kernel) {
  const bool was_away = std::exchange(exprs_.is_away_from_tensors, false);
  is_on_device_ = kernel.launch.has_value();
  Code code = print(kernel.body);
  is_on_device_ = false;
  exprs_.is_away_from_tensors = was_away;
  return code;
}

/// Two kernels are twins if they print alike once each name is replaced by its order of appearance.
void StatementPrinter::find_twins() {
  std::unordered_map<std::string, size_t> families;
  const Used outside = std::exchange(names_.used, {});
  const std::set<BufferId> embedded = std::exchange(exprs_.embedded, {});
  for (const Kernel& kernel : module_.kernels) {
    names_.numbered.emplace();
    first_failure_ = least_failure(kernel.body);
    std::string text = print_kernel(kernel).str();
    if (kernel.launch) text += std::to_string(kernel.launch->threads);
    if (!module_.shares_functions) text = std::to_string(twins_.size());
    for (const BufferId buffer : names_.numbered->buffers)
      text += " " + exprs_.type(module_.buffer(buffer).type);
    const auto [entry, is_new] = families.try_emplace(std::move(text), families_.size());
    if (is_new) families_.emplace_back();
    families_[entry->second].kernels.push_back(twins_.size());
    twins_.push_back({entry->second, std::move(*names_.numbered), first_failure_});
  }
  names_.numbered.reset();
  first_failure_ = kNone;
  names_.used = outside;
  exprs_.embedded = embedded;
}

/// What each kernel of the family has in the place of this buffer of `twin`.
std::vector<BufferId> StatementPrinter::counterparts(const Twin& twin, BufferId buffer) const {
  const size_t position = position_of(twin.names.buffers, buffer);
  std::vector<BufferId> buffers;
  for (const size_t kernel : families_[twin.family].kernels)
    buffers.push_back(twins_[kernel].names.buffers[position]);
  return buffers;
}

/// Prints the body under names that suit the whole family, and lists what it needs from outside: sizes,
/// inputs, then outputs.
Code StatementPrinter::print_function_body(size_t index, std::vector<std::string>& parameters) {
  const Kernel& kernel = module_.kernels[index];
  const Twin& twin = twins_[index];
  Family& family = families_[twin.family];
  names_.open_scope();
  std::set<BufferId> passed;
  for (const BufferId buffer : twin.names.buffers) {
    const std::vector<BufferId> all = counterparts(twin, buffer);
    if (!names_.is_global(buffer) || std::ranges::count(all, buffer) == std::ssize(all)) continue;
    std::vector<std::string> flat_names;
    for (const BufferId each : all) flat_names.push_back(module_.buffer(each).name);
    names_.rename_buffer(buffer, common_ending(flat_names));
    if (exprs_.embedded.erase(buffer) > 0) passed.insert(buffer);
  }
  first_failure_ = family.kernels.size() > 1 ? twin.first_failure : kNone;
  Code body = print_kernel(kernel);
  if (kernel.launch && can_fail(kernel.body)) parameters.emplace_back("int* failure");
  if (std::exchange(first_failure_, kNone) != kNone) parameters.emplace_back("int first_failure");

  const Used used = names_.used;
  for (const std::string& name : used.indices) {
    parameters.push_back("int64_t " + names_.index(name));
    family.indices.push_back(position_of(twin.names.indices, name));
  }
  for (const std::string& symbol : module_.symbols) {
    if (!used.symbols.contains(symbol)) continue;
    parameters.push_back("int64_t " + names_.symbol(symbol));
    family.symbols.push_back(symbol);
  }
  const std::set<BufferId> written = uses_of(module_, kernel.body).written;
  for (const bool is_written : {false, true}) {
    for (const BufferId buffer : used.buffers) {
      if (written.contains(buffer) != is_written) continue;
      if (exprs_.embedded.contains(buffer)) {
        family.constants.push_back(buffer);
        continue;
      }
      const std::string type = exprs_.type(module_.buffer(buffer).type);
      parameters.push_back((is_written ? type + "* __restrict " : "const " + type + "* ") +
                           names_.buffer(buffer));
      family.buffers.push_back(position_of(twin.names.buffers, buffer));
    }
  }
  exprs_.embedded.merge(passed);
  names_.close_scope();
  return body;
}

void StatementPrinter::add_function(size_t index) {
  const Kernel& kernel = module_.kernels[index];
  Family& family = families_[twins_[index].family];
  std::vector<std::string> parameters;
  Used outside = std::exchange(names_.used, {});
  Code body = print_function_body(index, parameters);
  names_.used = std::move(outside);
  family.function.emplace();
  if (body.empty()) return;

  std::vector<std::string> results;
  for (const size_t each : family.kernels) results.push_back(module_.kernels[each].name);
  family.function = names_.new_global("compute_" + common_ending(results));
  for (const std::string& comment : kernel.comments) functions.comment(comment);
  results.erase(results.begin() + static_cast<ptrdiff_t>(position_of(family.kernels, index)));
  if (results.size() > kMostNamedTwins) {
    results[kMostNamedTwins - 1] = fmt::format("and {} more", results.size() - kMostNamedTwins + 1);
    results.resize(kMostNamedTwins);
  }
  if (!results.empty()) functions.comment("Also computes " + joined(results) + ".");

  if (kernel.launch) {
    return functions.block(fmt::format("__global__ void __launch_bounds__({}) {}({})", kernel.launch->threads,
                                       *family.function, joined(parameters)),
                           body, "\n");
  }
  const bool fails = can_fail(kernel.body);
  const bool is_inlined = !has_loops(kernel.body) && module_.kernels.size() <= kMostInlinedFunctions;
  if (fails) body.add("return 0;");
  functions.block(fmt::format("{}{} {}({})", is_inlined ? "" : "HDFG_KERNEL ", fails ? "int" : "void",
                              *family.function, joined(parameters)),
                  body);
  functions.add();
}

void StatementPrinter::add(Code& code, const Invoke& invoke) {
  if (twins_.empty()) find_twins();
  const Twin& twin = twins_[invoke.kernel];
  const Family& family = families_[twin.family];
  if (!family.function) add_function(invoke.kernel);
  if (family.function->empty()) return;

  const bool fails = twin.first_failure != kNone;
  const std::optional<Launch>& launch = module_.kernels[invoke.kernel].launch;
  std::vector<std::string> arguments;
  if (launch) {
    arguments = {*family.function, "/*blocks=*/" + exprs_.size(launch->blocks).text,
                 fmt::format("/*threads=*/{}", launch->threads)};
    if (fails) arguments.push_back(names_.index(kPlatform) + ".failure()");
  }
  if (fails && family.kernels.size() > 1)
    arguments.push_back(std::to_string(kFirstFailure + twin.first_failure));
  for (const size_t position : family.indices)
    arguments.push_back(names_.index(twin.names.indices[position]));
  for (const std::string& symbol : family.symbols) arguments.push_back(names_.symbol(symbol));
  for (const size_t position : family.buffers)
    arguments.push_back(exprs_.pointer(twin.names.buffers[position], 0));
  names_.used.buffers.insert(family.constants.begin(), family.constants.end());
  if (launch) return code.line("{}.launch({});", names_.index(kPlatform), joined(arguments));
  const std::string call = fmt::format("{}({})", *family.function, joined(arguments));
  code.add(fails ? "if (const int status = " + call + ") return status;" : call + ";");
}

}  // namespace hdfg::cpp
