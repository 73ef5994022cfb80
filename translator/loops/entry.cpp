#include "translator/loops/entry.h"

namespace hdfg::loops {

Entry only_entry(const Module& module) {
  Entry entry{"", module.doc, module.symbols, module.buffers_in(Storage::Input), 0, module.run.size()};
  for (const BufferId output : module.buffers_in(Storage::Output)) entry.ports.push_back(output);
  return entry;
}

Body statements_of(const Module& module, const Entry& entry) {
  return {module.run.begin() + static_cast<ptrdiff_t>(entry.first),
          module.run.begin() + static_cast<ptrdiff_t>(entry.end)};
}

}  // namespace hdfg::loops
