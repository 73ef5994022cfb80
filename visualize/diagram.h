// What a picture of a graph shows, before any of it is styled or laid out.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "hdfg/graph.h"

namespace hdfg {

/// Labels are the user's own text, one string for each line.
struct Diagram {
  using Label = std::vector<std::string>;
  static constexpr size_t kTop = 0;

  struct Cluster {
    enum class Role : uint8_t { Instance, Control };
    Role role;
    Label label;
    size_t parent;
  };
  struct Vertex {
    enum class Role : uint8_t { Input, Output, State, Param, Local, Operation, Call, Decision };
    Role role;
    Label label;
    size_t cluster;
  };
  struct Edge {
    /// Feedback leads to the next pass or run; control decides whether something runs.
    enum class Role : uint8_t { Data, Feedback, Control };
    size_t from;
    size_t to;
    Role role;
  };

  std::vector<Cluster> clusters;  ///< The first is the whole picture. Parents come before their children.
  std::vector<Vertex> vertices;
  std::vector<Edge> edges;  ///< No two are equal. All but feedback lead to a later vertex.
};

/// Says what a tensor's vertex shows.
using TensorLabeller = std::function<Diagram::Label(const Value&)>;

/// Draws the graph as it stands: each opened instance is a cluster if `shows_instances`, and each call one
/// vertex. By default a tensor shows its name, type and shape.
[[nodiscard]] Diagram diagram_of(const Graph& graph, bool shows_instances,
                                 const TensorLabeller& labeller = {});

}  // namespace hdfg
