#include "translator/run/cpp_kernel.h"

#include <dlfcn.h>

#include <algorithm>

#include "hdfg/io/files.h"
#include "translator/cpp/interface.h"
#include "translator/cpp/target.h"
#include "translator/cuda/cuda.h"
#include "translator/run/c_interface.h"
#include "translator/run/step_timers.h"

namespace hdfg {
namespace {

std::vector<std::string> cpp_command(const TemporaryFolder& folder, std::vector<std::string> words) {
  if (words.empty()) {
    words = cpp_compiler();
    words.insert(words.end(), {"-O3", "-march=native", "-fopenmp"});
  }
  words.insert(words.end(),
               {"-std=c++17", "-shared", "-fPIC", folder / "model.cpp", "-o", folder / "model.so"});
  return words;
}

std::vector<std::string> cuda_command(const TemporaryFolder& folder, std::vector<std::string> words,
                                      bool calls_cublas) {
  if (words.empty()) {
    words = command_in("NVCC", "nvcc");
    words.insert(words.end(), {"-O3", "-arch=native"});
  }
  words.insert(words.end(), {"-std=c++17", "-shared", "-Xcompiler", "-fPIC", folder / "model.cu", "-o",
                             folder / "model.so"});
  if (calls_cublas) words.emplace_back("-lcublas");
  return words;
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
    const TemporaryFolder folder;
    config.writer == "cuda" ? build_cuda(folder, program, options, build)
                            : build_cpp(folder, program, options, build);
    // Never closed: that would unload OpenMP from under its waiting threads.
    library_ = dlopen((folder / "model.so").c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library_ == nullptr) refuse_library(dlerror(), config);
    entry_ = function<int(void*, const int64_t*, void* const*)>("hdfg_entry");
    const std::string weights = folder / "model.weights";
    void* instance = nullptr;
    if (config.writer == "cuda") {
      check(function<int(const char*, void**)>("model_try_create")(weights.c_str(), &instance));
    } else {
      instance = function<void*(const char*)>("model_create")(weights.c_str());
    }
    instance_ = {instance, function<void(void*)>("model_destroy")};
    if (!instance_) throw Error({}, "there is not enough memory for the kernel's tensors");
  }

  [[nodiscard]] Call prepare(const NamedTensors& inputs) const {
    Call call{inputs};
    for (const loops::BufferId id : cpp::run_buffers(module_)) {
      const loops::Buffer& port = module_.buffer(id);
      call.pointers.push_back(
          port.storage == loops::Storage::Output
              ? call.outputs.emplace(port.name, tensor_for(port, symbols_))
                    .first->second.mutable_bytes()
                    .data()
              : const_cast<std::byte*>(given_for(port, call.inputs, symbols_).bytes().data()));
    }
    return call;
  }

  void run(const Call& call) const { check(entry_(instance_.get(), sizes_.data(), call.pointers.data())); }

  [[nodiscard]] NamedTensors state() const {
    NamedTensors states;
    for (const loops::BufferId id : module_.buffers_in(loops::Storage::State)) {
      const loops::Buffer& buffer = module_.buffer(id);
      const std::span<std::byte> bytes =
          states.emplace(buffer.name, tensor_for(buffer, symbols_)).first->second.mutable_bytes();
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

  void check(int status) const {
    if (status < 0) throw Error({}, "CUDA says: {}", function<const char*(int)>("model_message")(status));
    check_status(module_, status);
  }

  void build_cpp(const TemporaryFolder& folder, const Program& program, const TranslateOptions& options,
                 const CppBuild& build) {
    const TargetConfig& config = *options.config;
    cpp::Plan plan = cpp::plan_for_cpp(program, config, options);
    module_ = std::move(plan.module);
    if (build.times_steps) timed_scopes_ = add_step_timers(module_, *plan.program.top);
    sizes_ = sizes_for(module_, symbols_);
    std::vector<std::string> words = cpp_command(folder, build.command);
    // A config's imports are found beside it.
    for (const std::string& imports : config.folders) words.insert(words.end(), {"-iquote", imports});
    build_in(folder, cpp::write_cpp(module_, config, options.name),
             entry_source(module_, config) + timers_source(timed_scopes_.size()), words,
             "the cpp target needs a C++ compiler: install g++ or clang, or name one in CXX");
  }

  void build_cuda(const TemporaryFolder& folder, const Program& program, const TranslateOptions& options,
                  const CppBuild& build) {
    const TargetConfig& config = *options.config;
    module_ = cuda::plan_for_cuda(program, config, options);
    sizes_ = sizes_for(module_, symbols_);
    std::vector<std::string> words = cuda_command(folder, build.command, cuda::calls_cublas(module_));
    for (const std::string& imports : config.folders) words.insert(words.end(), {"-I", imports});
    build_in(folder, cuda::write_cuda(module_, config, options.name), entry_source(module_, config), words,
             "the cuda target needs nvcc: install the CUDA toolkit, or name the compiler in NVCC");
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
