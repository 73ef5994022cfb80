#include "edit/steps.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "edit/fold.h"
#include "edit/prune.h"
#include "hdfg/io/tensor_file.h"
#include "hdfg/names.h"
#include "hdfg/print/notation.h"
#include "hdfg/verify.h"

namespace hdfg::edit {
namespace {

std::string title_of(const Step& step) {
  constexpr std::array<std::string_view, 8> kVerbs = {"",        "extract", "replace",  "insert",
                                                      "reroute", "fold",    "quantize", "partition"};
  if (step.kind != Step::Kind::Cut)
    return print::one_line(fmt::format("{} {}", kVerbs[static_cast<size_t>(step.kind)], step.text));
  const std::string inputs = step.ends.inputs.empty() ? "" : "inputs " + print::comma_list(step.ends.inputs);
  const std::string outputs =
      step.ends.outputs.empty() ? "" : "outputs " + print::comma_list(step.ends.outputs);
  return inputs + (inputs.empty() || outputs.empty() ? "" : "; ") + outputs;
}

std::pair<std::string, std::string> sides_of(const Step& step) {
  const size_t equals = step.text.find('=');
  const auto trimmed = [](const std::string& text) {
    return print::one_line(text.substr(std::min(text.find_first_not_of(' '), text.size())));
  };
  std::pair sides(trimmed(step.text.substr(0, equals)),
                  equals == std::string::npos ? "" : trimmed(step.text.substr(equals + 1)));
  if (!sides.first.empty() && !sides.second.empty()) return sides;
  throw Error({}, "it takes {}",
              step.kind == Step::Kind::Reroute  ? "OLD=NEW"
              : step.kind == Step::Kind::Insert ? "EDGE=COMPONENT"
                                                : "SCOPE=COMPONENT");
}

std::string path_in(const Step& step, const std::string& path) {
  return std::filesystem::path(step.folder) / path;
}

QuantizeOptions quantize_options(const Step& step) {
  const std::optional<DType> type = lower_case(step.text) == "bfloat16" ? DType::BF16 : parse_type(step.text);
  if (type != DType::I8 && type != DType::F16 && type != DType::BF16)
    throw Error({}, "the type must be int8, bf16 or f16");
  QuantizeOptions options{*type, {}, step.excluded, !step.has_one_scale, step.target};
  for (const std::string& file : step.samples)
    options.samples.push_back({path_in(step, file), read_tensors(path_in(step, file))});
  return options;
}

class StepRunner {
 public:
  StepRunner(const Program& program, const Setup& setup) : setup_(setup), result_{program} {}

  void apply(const Step& step) {
    try {
      dispatch(step);
    } catch (const Error& error) {
      Diagnostic named = error.diagnostic();
      named.main.message.insert(0, title_of(step) + ": ");
      if (step.at.source)
        named.main.at.source ? named.notes.push_back({step.at, "in this step"})
                             : static_cast<void>(named.main.at = step.at);
      throw Error(named);
    }
    verify(result_.program);
  }

  Edited finish() && {
    settle();
    return std::move(result_);
  }

 private:
  /// Prunes what surgery has left.
  const Program& settle() {
    if (unread_)
      result_.program = prune(result_.program, Roots::Interface, *std::exchange(unread_, std::nullopt));
    return result_.program;
  }

  void operate(const Step& step) {
    const auto [names, other] = sides_of(step);
    if (!unread_) unread_ = unread_arguments(result_.program);
    if (step.kind == Step::Kind::Reroute) {
      result_.program = reroute(result_.program, names, other);
      return;
    }
    ComponentSources sources = setup_.sources;
    sources.folder = step.folder;
    result_.program = (step.kind == Step::Kind::Insert ? insert : replace)(result_.program, names,
                                                                           Component(other, sources));
  }

  void dispatch(const Step& step) {
    switch (step.kind) {
      case Step::Kind::Replace:
      case Step::Kind::Insert:
      case Step::Kind::Reroute: return operate(step);
      case Step::Kind::Cut: result_.program = cut(result_.program, step.ends); break;
      case Step::Kind::Extract: result_.program = extract(settle(), step.text); break;
      case Step::Kind::Fold: result_.program = fold(settle()); break;
      case Step::Kind::Quantize: return quantize_by(step);
      case Step::Kind::Partition: return partition_by(step);
    }
    settle();
  }

  void quantize_by(const Step& step) {
    const Quantized quantized = quantize(settle(), quantize_options(step));
    result_.program = quantized.program;
    result_.reports.push_back(report_of(quantized, setup_.format));
  }

  void partition_by(const Step& step) {
    const bool is_file = std::filesystem::path(step.text).has_extension();
    const Device device(is_file ? path_in(step, step.text) : step.text, setup_.sources.include_folders);
    for (const Diagnostic& warning : device.idle_rule_warnings(settle())) result_.warnings.push_back(warning);
    const SymbolValues sizes = setup_.sizes_for(result_.program);
    const Partition parts = partition(result_.program, device, sizes);
    result_.program = parts.program;
    result_.reports.push_back(report_of(parts, sizes, setup_.format));
  }

  const Setup& setup_;
  Edited result_;
  /// While there is surgery to prune after: the arguments that were unread before it.
  std::optional<std::set<std::string>> unread_;
};

}  // namespace

Edited apply_steps(const Program& program, const std::vector<Step>& steps, const Setup& setup) {
  StepRunner runner(program, setup);
  for (const Step& step : steps) runner.apply(step);
  Edited edited = std::move(runner).finish();
  verify(edited.program);
  return edited;
}

}  // namespace hdfg::edit
