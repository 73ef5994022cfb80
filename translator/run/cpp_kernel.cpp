#include "translator/run/cpp_kernel.h"

#include <dlfcn.h>

#include <algorithm>

#include "hdfg/io/files.h"
#include "translator/cpp/cpp.h"
#include "translator/cpp/interface.h"
#include "translator/cpp/statements.h"
#include "translator/run/process.h"
#include "translator/run/step_timers.h"

namespace hdfg {
namespace {

/// An entry that takes its arguments as arrays, since their number is known only now.
std::string entry_source(const loops::Module& module, const TargetConfig& config) {
  std::string arguments;
  for (size_t n = 0; n < module.symbols.size(); ++n) arguments += fmt::format(", sizes[{}]", n);
  size_t position = 0;
  for (const loops::BufferId id : cpp::run_buffers(module)) {
    arguments += fmt::format(", static_cast<{}>(tensors[{}])", cpp::pointer_type(module.buffer(id), config),
                             position++);
  }
  return fmt::format(
      "extern \"C\" int hdfg_entry(model_instance* self, [[maybe_unused]] const int64_t* sizes,\n"
      "                          [[maybe_unused]] void* const* tensors) {{\n"
      "  return model_run(self{});\n}}\n",
      arguments);
}

/// Gives the path of the shared library.
std::string build_library(const TemporaryFolder& folder, const TargetConfig& config,
                          std::vector<std::string> words) {
  if (words.empty()) {
    words = cpp_compiler();
    words.insert(words.end(), {"-O3", "-march=native", "-fopenmp"});
  }
  words.insert(words.end(),
               {"-std=c++17", "-shared", "-fPIC", folder / "model.cpp", "-o", folder / "model.so"});
  // A config's imports are found beside it.
  for (const std::string& imports : config.folders) words.insert(words.end(), {"-iquote", imports});
  ProcessResult result;
  try {
    result = run_process(words);
  } catch (Error& error) {
    error.note({}, "the cpp target needs a C++ compiler: install g++ or clang, or name one in CXX");
    throw;
  }
  constexpr size_t kLongestReport = 4000;
  if (!result.succeeded)
    throw InternalError("the generated code does not build:\n" + result.output.substr(0, kLongestReport));
  return folder / "model.so";
}

[[noreturn]] void refuse_library(std::string_view reason, const TargetConfig& config) {
  const size_t missing = reason.find("undefined symbol");
  if (config.folders.empty() || missing == std::string_view::npos)
    throw InternalError(fmt::format("the generated code does not load: {}", reason));
  throw Error(config.at, "{}; 'imports' must include the function's source, and not only its header",
              reason.substr(missing));
}

}  // namespace

class CppKernel::Loaded {
 public:
  /// The tensors of one run, and what the kernel is given of them.
  struct Call {
    NamedTensors inputs;
    NamedTensors outputs = {};
    std::vector<void*> pointers = {};
  };

  Loaded(const Program& program, const SymbolValues& symbols, TranslateOptions options, const CppBuild& build)
      : symbols_(symbols) {
    options.name = "model";
    options = with_config(std::move(options));
    const TargetConfig& config = *options.config;
    cpp::Plan plan = cpp::plan_for_cpp(program, config, options);
    module_ = std::move(plan.module);
    if (build.times_steps) timed_scopes_ = add_step_timers(module_, *plan.program.top);
    for (const std::string& symbol : module_.symbols) {
      if (!symbols.contains(symbol))
        throw Error({}, "the size '{0}' is not known; give it with --dim {0}=SIZE", symbol);
      sizes_.push_back(symbols.at(symbol));
    }
    const TemporaryFolder folder;
    for (OutputFile& file : cpp::write_cpp(module_, config, options.name)) {
      if (file.name == "model.cpp")
        file.bytes += entry_source(module_, config) + timers_source(timed_scopes_.size());
      write_files(std::array{file.in(folder / "")});
    }
    // Never closed: that would unload OpenMP from under its waiting threads.
    library_ = dlopen(build_library(folder, config, build.command).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library_ == nullptr) refuse_library(dlerror(), config);
    entry_ = function<int(void*, const int64_t*, void* const*)>("hdfg_entry");
    instance_ = {function<void*(const char*)>("model_create")((folder / "model.weights").c_str()),
                 function<void(void*)>("model_destroy")};
    if (!instance_) throw Error({}, "there is not enough memory for the kernel's tensors");
  }

  [[nodiscard]] Call prepare(const NamedTensors& inputs) const {
    Call call{inputs};
    for (const loops::BufferId id : cpp::run_buffers(module_)) {
      const loops::Buffer& port = module_.buffer(id);
      Sizes shape = shape_of(port);
      if (port.storage == loops::Storage::Output) {
        // The kernel reports a negative size, with its cause.
        for (int64_t& size : shape) size = std::max<int64_t>(size, 0);
        call.pointers.push_back(
            call.outputs.try_emplace(port.name, port.type, shape).first->second.mutable_bytes().data());
        continue;
      }
      const auto given = call.inputs.find(port.name);
      if (given == call.inputs.end()) throw Error({}, "input '{}' has no value", port.name);
      if (given->second.type() != port.type || given->second.shape() != shape) {
        throw Error({}, "input '{}' must be {}, not {}", port.name, describe(port.type, shape),
                    describe(given->second));
      }
      call.pointers.push_back(const_cast<std::byte*>(given->second.bytes().data()));
    }
    return call;
  }

  void run(const Call& call) const {
    const int status = entry_(instance_.get(), sizes_.data(), call.pointers.data());
    if (status >= cpp::kFirstFailure)
      throw Error(module_.failures.at(static_cast<size_t>(status - cpp::kFirstFailure)));
    if (status != cpp::kSuccess)
      throw Error({}, "{}", cpp::status_messages(module_).at(static_cast<size_t>(status)));
  }

  [[nodiscard]] NamedTensors state() const {
    NamedTensors states;
    for (const loops::BufferId id : module_.buffers_in(loops::Storage::State)) {
      const loops::Buffer& buffer = module_.buffer(id);
      const std::span<std::byte> bytes =
          states.try_emplace(buffer.name, buffer.type, shape_of(buffer)).first->second.mutable_bytes();
      std::copy_n(
          function<const std::byte*(void*, const char*)>("model_state")(instance_.get(), buffer.name.c_str()),
          bytes.size(), bytes.begin());
    }
    return states;
  }

  [[nodiscard]] ScopeTimes scope_times() const {
    ScopeTimes times;
    for (const std::string& scope : timed_scopes_)
      times.emplace_back(scope, function<const double*()>(kTimersEntry)()[times.size()]);
    return times;
  }

 private:
  template <class Signature>
  Signature* function(const char* name) const {
    void* const address = dlsym(library_, name);
    ensure(address != nullptr, "a kernel has the functions of its interface");
    return reinterpret_cast<Signature*>(address);
  }

  [[nodiscard]] Sizes shape_of(const loops::Buffer& buffer) const {
    Sizes shape;
    for (const Dim& size : buffer.shape) shape.push_back(substitute_symbols(size, symbols_).offset());
    return shape;
  }

  SymbolValues symbols_;
  std::vector<int64_t> sizes_;
  loops::Module module_;
  std::vector<std::string> timed_scopes_;
  void* library_ = nullptr;
  int (*entry_)(void*, const int64_t*, void* const*) = nullptr;
  std::unique_ptr<void, void (*)(void*)> instance_{nullptr, nullptr};
};

CppKernel::CppKernel(const Program& program, const SymbolValues& symbols, const TranslateOptions& options,
                     const CppBuild& build)
    : loaded_(std::make_unique<Loaded>(program, symbols, options, build)) {}

CppKernel::~CppKernel() = default;

NamedTensors CppKernel::run(const NamedTensors& inputs) {
  Loaded::Call call = loaded_->prepare(inputs);
  loaded_->run(call);
  return std::move(call.outputs);
}

NamedTensors CppKernel::state() const { return loaded_->state(); }

ScopeTimes CppKernel::scope_times() const { return loaded_->scope_times(); }

std::function<void()> CppKernel::bind(const NamedTensors& inputs) {
  return [loaded = loaded_.get(), call = loaded_->prepare(inputs)] { loaded->run(call); };
}

}  // namespace hdfg
