// The source of the mpi target: that of cpp, with a grid in its instance.
#include <fmt/format.h>

#include <algorithm>

#include "translator/cpp/interface.h"
#include "translator/cpp/source_writer.h"
#include "translator/mpi/overlap.h"
#include "translator/mpi/writers.h"

namespace hdfg::mpi {
namespace {

using cpp::Code;
using cpp::joined;

class GridSourceWriter : public cpp::SourceWriter {
 public:
  GridSourceWriter(const Plan& plan, const cpp::Constants& constants, const TargetConfig& config,
                   const std::string& name)
      : SourceWriter(plan.module, {&plan.entry, 1}, constants, config, name,
                     plan.distributed.blocks.largest_counts()),
        plan_(plan) {
    exprs_.runtime_files.insert("transfers.h");
    for (const loops::Statement& step : module_.setup) {
      for (const loops::BufferId buffer : uses_of(module_, {step}).all) ++steps_that_read_[buffer];
    }
  }

 private:
  [[nodiscard]] std::string build_command() const override {
    return fmt::format("mpicxx -std=c++17 -O3 -march=native -fopenmp -shared -fPIC {}.cpp", name_);
  }

  [[nodiscard]] Code own_members() const override {
    Code members;
    members.line("rt::Grid grid{{std::vector<int>{{{}}}}};",
                 fmt::join(plan_.distributed.blocks.grid().sizes, ", "));
    return members;
  }

  Code derived_sizes(std::string_view type) override {
    Code code;
    for (const Blocks::Symbol& symbol : plan_.distributed.blocks.symbols()) {
      if (!names_.used.symbols.contains(symbol.name)) continue;
      const std::string value =
          symbol.kind == Blocks::Symbol::Kind::Place
              ? "place("
              : fmt::format("{}({}, ", symbol.kind == Blocks::Symbol::Kind::First ? "first" : "count",
                            exprs_.size(symbol.length).text);
      code.line("const {} {} = {}.{}/*axes=*/{});", type, names_.symbol(symbol.name),
                names_.index(loops::kPlatform), value, symbol.axes);
    }
    return code;
  }

  [[nodiscard]] bool is_streamed(const cpp::Constants::Passing& constant) const override {
    const auto* routine = module_.setup[constant.step].as<loops::Routine>();
    return routine != nullptr && routine->callee.name == "take_own_part" &&
           steps_that_read_.at(constant.buffer) == 1 && !module_.buffer(constant.buffer).shape.empty();
  }

  std::string stream_call(const std::string& file, const cpp::Constants::Passing& constant) override {
    std::vector<loops::Argument> arguments = module_.setup[constant.step].as<loops::Routine>()->arguments;
    arguments.erase(arguments.end() - 2);
    return fmt::format("rt::load_own_part({}, {}, {:#x}U, {})", file, constant.bytes, constant.checksum,
                       statements_.arguments_text(arguments));
  }

  Code create_function(const std::string& set_up) override {
    const std::vector<std::string> failed = failures_to_create(set_up);
    Code body;
    body.line("auto* const self = new (std::nothrow) {}_instance;", name_);
    body.add("bool is_made = rt::holds_everywhere(comm, self != nullptr) && self->grid.join(comm);");
    if (!failed.empty())
      body.line("is_made = is_made && rt::holds_everywhere(comm, !({}));", joined(failed, " || "));
    Code give_up;
    give_up.add("delete self;");
    give_up.add("return nullptr;");
    body.block("if (!is_made)", give_up);
    if (has_workers()) body.add("rt::start_workers(self->workers);");
    body.line("{}_reset(self);", name_);
    body.add("return self;");
    Code code;
    code.block(fmt::format("{0}_instance* {0}_create_on(MPI_Comm comm, const char* {1})", name_,
                           constants_.has_file() ? "weights_path" : "/*weights_path*/"),
               body, "\n");
    code.line(
        "{0}_instance* {0}_create(const char* weights_path) {{ return {0}_create_on(MPI_COMM_WORLD, "
        "weights_path); }}",
        name_);
    return code;
  }

  /// `, N, M`, each with `type` before it.
  std::string sizes_as(const std::string& type) {
    std::string text;
    for (const std::string& symbol : plan_.entry.symbols) text += ", " + type + names_.symbol(symbol);
    return text;
  }

  Code run_function(const RunFunction& run) override {
    Code code = steps_function(run, "run_blocks");
    code.prepend_to(0, "static ");
    code.add();
    std::string parameters = sizes_as("int64_t ");
    std::string arguments = sizes_as("");
    Code body;
    if (!arguments.empty()) {
      std::string refused = fmt::format("!self->grid.shares_sizes({{{}}})", arguments.substr(2));
      for (const Dim& size : transferred_sizes(plan_.distributed)) {
        if (!size.is_constant() && size.as_atom() == nullptr)
          refused += fmt::format(" || {} > INT_MAX", exprs_.size(size).text);
      }
      body.line("if ({}) return {};", refused, int{cpp::kBadSize});
    }
    const bool can_fail = !arguments.empty() || !module_.failures.empty();
    for (const loops::BufferId id : run.entry->ports) {
      parameters += fmt::format(", {} {}", cpp::pointer_type(module_.buffer(id), config_), names_.buffer(id));
      arguments += ", " + names_.buffer(id);
    }
    const std::string call = fmt::format("run_blocks(self{})", arguments);
    body.line("return {};", can_fail ? "self->grid.finish(" + call + ")" : call);
    code.block(fmt::format("int {0}_run({0}_instance* self{1})", name_, parameters), body);
    return code;
  }

  Code further_functions() override {
    Code lookup;
    for (const loops::Buffer& port : plan_.interface.buffers) {
      lookup.line("if (rt::is_named(flat_name, {})) return {{{}, {}}};", cpp::string_literal(port.name),
                  byte_size(port.type),
                  statements_.arguments_text({layout_argument(plan_.distributed.ports.at(port.name))}));
    }
    lookup.add("return {};");
    Code code;
    code.add();
    code.block(fmt::format("static rt::PlacedTensor tensor_named([[maybe_unused]] const char* flat_name{})",
                           sizes_as("[[maybe_unused]] int64_t ")),
               lookup, "\n");
    const auto add_helper = [&](const char* helper, const char* parameters, const char* call,
                                const char* arguments) {
      Code body;
      body.line("return rt::{}tensor_named(flat_name{}), {}) ? 0 : 1;", call, sizes_as(""), arguments);
      code.block(fmt::format("int {0}_{1}({0}_instance* self{2}, const char* flat_name, {3})", name_, helper,
                             sizes_as("int64_t "), parameters),
                 body, "\n");
    };
    add_helper("block", "int64_t* firsts, int64_t* counts", "find_block(self->grid, ", "firsts, counts");
    add_helper("scatter", "const void* whole, void* block, int root",
               "move_blocks(self->grid, rt::kScatter, ", "block, whole, root");
    add_helper("gather", "const void* block, void* whole, int root", "move_blocks(self->grid, rt::kGather, ",
               "whole, block, root");
    std::vector<std::string> held;
    if (!constants_.in_file.offsets.empty()) held.emplace_back("self->weights.bytes()");
    if (!kept_.offsets.empty()) held.emplace_back("self->kept.bytes()");
    if (runs_.front().has_arena()) held.emplace_back("self->arena.bytes()");
    Code usage;
    usage.line("*held = {};", held.empty() ? "0" : joined(held, " + "));
    usage.add("*sent = self->grid.sent_bytes;");
    usage.add("*received = self->grid.received_bytes;");
    code.block(
        fmt::format("void {0}_usage({0}_instance* self, int64_t* held, int64_t* sent, int64_t* received)",
                    name_),
        usage);
    return code;
  }

  const Plan& plan_;
  std::map<loops::BufferId, int> steps_that_read_;
};

}  // namespace

cpp::WrittenSource write_source(const Plan& plan, const cpp::Constants& constants, const TargetConfig& config,
                                const std::string& name) {
  return GridSourceWriter(plan, constants, config, name).write();
}

}  // namespace hdfg::mpi
