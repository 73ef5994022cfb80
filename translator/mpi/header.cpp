// What the users of the mpi target see: its C header and its manifest.
#include <array>

#include "translator/cpp/interface.h"
#include "translator/mpi/writers.h"

namespace hdfg::mpi {
namespace {

void declare_helpers(cpp::Code& code, const std::string& name, const std::string& sizes) {
  add_comment(code,
              {"As create, on the ranks of a communicator, which keep their numbers in the row-major grid."});
  code.line("{0}_instance* {0}_create_on(MPI_Comm comm, const char* weights_path);\n", name);
  add_comment(
      code,
      {"Where this rank's block of an input, an output or a state starts, and how long it is, on each axis.",
       "This and the next two return 0, or 1 for an unknown name or root."});
  code.line(
      "int {0}_block({0}_instance* self{1}, const char* flat_name, int64_t* firsts, int64_t* counts);\n",
      name, sizes);
  add_comment(code,
              {"Between a whole tensor, which only the root has, and the blocks. All ranks call these."});
  code.line(
      "int {0}_scatter({0}_instance* self{1}, const char* flat_name, const void* whole, void* block, int "
      "root);",
      name, sizes);
  code.line(
      "int {0}_gather({0}_instance* self{1}, const char* flat_name, const void* block, void* whole, int "
      "root);\n",
      name, sizes);
  add_comment(
      code,
      {"This rank's bytes: those that the instance holds, and those that its runs have sent and received."});
  code.line("void {0}_usage({0}_instance* self, int64_t* held, int64_t* sent, int64_t* received);\n", name);
}

}  // namespace

std::string write_header(const Plan& plan, const TargetConfig& config, const std::string& name,
                         bool has_weights) {
  const Grid& grid = plan.distributed.blocks.grid();
  cpp::HeaderAdditions additions{
      .includes = "#include <mpi.h>\n",
      .create_notes = {fmt::format("All ranks of MPI_COMM_WORLD call create, run and destroy together. The "
                                   "grid is {}, so there must",
                                   to_string(grid)),
                       fmt::format("be {}. If one cannot make its instance, all get NULL.", grid.count())},
      .run_notes = {"Each rank passes the whole sizes, and its own blocks. All get the same result. Beside "
                    "each tensor",
                    "is the axis of the grid that each of its own is split over, or _ for none."},
      .declare = [&](cpp::Code& code, const std::string& sizes, const std::string&) {
        declare_helpers(code, name, sizes);
      }};
  for (const auto& [port, layout] : plan.distributed.ports)
    additions.tensor_notes[port] =
        (axes_of(layout) == 0 ? "" : "split as ") + placement_text(placement_of(layout));
  return cpp::write_header(plan.interface, std::array{only_entry(plan.interface)}, config, name, has_weights,
                           additions);
}

std::string write_manifest(const Plan& plan, const std::string& name, bool has_weights) {
  Manifest manifest =
      cpp::manifest_of(plan.interface, std::array{only_entry(plan.interface)}, name, has_weights);
  manifest.target = "mpi";
  const std::vector<int>& sizes = plan.distributed.blocks.grid().sizes;
  manifest.grid.assign(sizes.begin(), sizes.end());
  for (std::vector<Manifest::Entry>* tensors : {&manifest.inputs, &manifest.outputs, &manifest.state}) {
    for (Manifest::Entry& tensor : *tensors) {
      tensor.split.emplace();
      for (const Span& span : plan.distributed.ports.at(tensor.name))
        tensor.split->push_back(list_of(span.axes));
    }
  }
  return to_json(manifest);
}

}  // namespace hdfg::mpi
