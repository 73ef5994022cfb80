#include "translator/cuda/source.h"

#include <algorithm>

#include "translator/cpp/interface.h"
#include "translator/cpp/source_writer.h"
#include "translator/cuda/cuda.h"

namespace hdfg::cuda {
namespace {

using cpp::Code;
using cpp::joined;

class DeviceSourceWriter : public cpp::SourceWriter {
 public:
  DeviceSourceWriter(const loops::Module& module, const loops::Entry& entry, const cpp::Constants& constants,
                     const TargetConfig& config, const std::string& name)
      : SourceWriter(module, {&entry, 1}, constants, config, name) {
    exprs_.runtime_files.insert("device.h");
    exprs_.is_away_from_tensors = true;
    exprs_.embedded.clear();
    for (const loops::BufferId buffer : constants.in_source) kept_.append(module, buffer);
  }

 private:
  [[nodiscard]] std::string build_command() const override {
    return fmt::format("nvcc -std=c++17 -O3 -arch=native -shared -Xcompiler -fPIC {}.cu{}", name_,
                       calls_cublas(module_) ? " -lcublas" : "");
  }

  [[nodiscard]] Code own_members() const override {
    Code members;
    members.line("rt::{} device;", calls_cublas(module_) ? "DeviceWithBlas" : "Device");
    return members;
  }

  [[nodiscard]] std::string memory_type(bool holds_state) const override {
    return holds_state && !module_.buffers_in(loops::Storage::State).empty() ? "rt::ManagedMemory"
                                                                             : "rt::DeviceMemory";
  }

  Code set_up_preamble() override {
    Code code;
    for (const loops::BufferId id : constants_.in_source) {
      code.line("{0}.upload(self->kept.at<{1}>({2}), constants::{3}, {4});", names_.index(loops::kPlatform),
                exprs_.type(module_.buffer(id).type), kept_.offsets.at(id), names_.buffer(id),
                module_.buffer(id).data.size());
    }
    return code;
  }

  std::string load_call(const std::string& file, const std::string& to, int64_t bytes,
                        uint64_t checksum) override {
    return fmt::format("{}.load({}, {}, {}, {:#x}U)", names_.index(loops::kPlatform), file, to, bytes,
                       checksum);
  }

  /// The next run may be on another stream. An error is kept for it.
  Code reset_body() override {
    Code body;
    if (module_.reset.empty()) return body;
    body.add("self->device.stream = self->device.own_stream();");
    body.append(SourceWriter::reset_body());
    body.add("self->device.wait();");
    return body;
  }

  [[nodiscard]] std::string other_message() const override { return "rt::Device::message(status)"; }

  Code create_function(const std::string& set_up) override {
    std::vector<std::string> failed = failures_to_create(set_up);
    failed.insert(failed.begin(), "!self->device.open()");
    Code body;
    body.add("*instance = nullptr;");
    body.line("auto* const self = new (std::nothrow) {}_instance;", name_);
    body.line("if (self == nullptr) return {};", int{cpp::kOutOfMemory});
    body.line("if ({}) self->device.note({});", joined(failed, " || "), int{cpp::kOutOfMemory});
    body.line("if (self->device.is_sound()) {}_reset(self);", name_);
    body.add("if (self->device.is_sound()) self->device.wait();");
    Code give_up;
    give_up.add("delete self;");
    give_up.add("return status;");
    body.block("if (const int status = self->device.finish(0))", give_up);
    body.add("*instance = self;");
    body.add("return 0;");
    Code code;
    code.block(fmt::format("int {0}_try_create(const char* {1}, {0}_instance** instance)", name_,
                           constants_.has_file() ? "weights_path" : "/*weights_path*/"),
               body, "\n");
    Code plain;
    plain.line("{}_instance* self = nullptr;", name_);
    plain.line("{}_try_create(weights_path, &self);", name_);
    plain.add("return self;");
    code.block(fmt::format("{0}_instance* {0}_create(const char* weights_path)", name_), plain);
    return code;
  }

  /// `, N, M`, each in the place of `{}`.
  std::string each_size(const loops::Entry& entry, fmt::format_string<const std::string&> form) {
    std::string text;
    for (const std::string& symbol : entry.symbols) text += ", " + fmt::format(form, names_.symbol(symbol));
    return text;
  }

  Code run_function(const RunFunction& run) override {
    const loops::Entry& entry = *run.entry;
    Code code = steps_function(run, "enqueue");
    code.prepend_to(0, "static ");
    code.add();
    std::string parameters;
    std::string arguments;
    std::string on_device;
    Code tensors;
    for (const loops::BufferId id : entry.ports) {
      const loops::Buffer& port = module_.buffer(id);
      const std::string type = cpp::pointer_type(port, config_);
      parameters += fmt::format(", {} {}", type, names_.buffer(id));
      arguments += ", " + names_.buffer(id);
      on_device += fmt::format(", static_cast<{}>(tensors[{}].on_device)", type, tensors.size());
      std::vector<std::string> sizes;
      for (const Dim& size : port.shape) sizes.push_back(exprs_.size(size).text);
      const bool is_input = port.storage == loops::Storage::Input;
      tensors.line("{{{}, {}, rt::bytes_of<{}>({{{}}})}},", is_input ? names_.buffer(id) : "nullptr",
                   is_input ? "nullptr" : names_.buffer(id), exprs_.type(port.type), joined(sizes));
    }
    Code device;
    device.add("self->device.stream = stream;");
    device.line("return self->device.finish(enqueue(self{}{}));", each_size(entry, "{}"), arguments);
    code.block(fmt::format("int {0}_run_device({0}_instance* self, cudaStream_t stream{1}{2})", name_,
                           each_size(entry, "int64_t {}"), parameters),
               device, "\n");
    Code copies;
    copies.block("std::vector<rt::HostTensor> tensors =", tensors, ";");
    copies.add("if (const int status = self->device.bring_in(tensors)) return status;");
    copies.line("const int status = {}_run_device(self, self->device.own_stream(){}{});", name_,
                each_size(entry, "{}.value"), on_device);
    copies.add("return self->device.bring_out(tensors, status);");
    const std::string head = fmt::format("int {0}_run({0}_instance* self{1}{2})", name_,
                                         each_size(entry, "int64_t {}"), parameters);
    if (entry.symbols.empty()) {
      code.block(head, copies);
      return code;
    }
    code.block(fmt::format("static int run_on_copies({}_instance* self{}{})", name_,
                           each_size(entry, "rt::Size {}"), parameters),
               copies, "\n");
    Code host;
    host.line("return run_on_copies(self{}{});", each_size(entry, "{}"), arguments);
    code.block(head, host);
    return code;
  }
};

}  // namespace

cpp::WrittenSource write_source(const loops::Module& module, const loops::Entry& entry,
                                const cpp::Constants& constants, const TargetConfig& config,
                                const std::string& name) {
  return DeviceSourceWriter(module, entry, constants, config, name).write();
}

}  // namespace hdfg::cuda
