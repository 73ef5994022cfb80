// The chain of instances behind an error that is found in a graph, after instantiation.
#pragma once

#include "hdfg/graph.h"

namespace hdfg {

/// Adds a note for the opened instance `id`, and for each of its parents below the graph itself.
inline void note_instances(Error& error, const Graph& graph, InstanceId id) {
  for (; id > 0; id = graph.instance(id).parent) {
    const Instance& instance = graph.instance(id);
    error.note(instance.at,
               fmt::format("in instance '{}' of '{}'", scope_path(graph, id), instance.signature->component));
  }
}

}  // namespace hdfg
