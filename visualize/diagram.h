// What a picture of a graph shows, before any of it is styled or laid out.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "hdfg/graph.h"
#include "translator/estimate/work.h"

namespace hdfg {

/// Labels are the user's own text, one string for each line.
struct Diagram {
  using Label = std::vector<std::string>;
  static constexpr size_t kTop = 0;

  /// An argument of an instance.
  struct Port {
    std::string name;
    size_t tensor;  ///< The vertex that it reads or writes.
    bool is_output;
  };
  /// What is known of a cluster or a vertex besides its label.
  struct About {
    std::string name = {};                            ///< A tensor's flat name, or an instance's scope.
    std::string scope = {};                           ///< The instance that it is, or whose equation it is.
    std::shared_ptr<const Signature> signature = {};  ///< Of that instance.
    Location at = {};
    std::vector<Port> ports = {};
    std::optional<report::Work> work = {};  ///< A tensor's is its size.
    bool has_state = false;                 ///< It holds or reads state that the diagram does not show.
    Label requirements = {};                ///< An instance's checks of sizes.
  };

  struct Cluster {
    /// A group is a stretch of a long body, and is no part of the design.
    enum class Role : uint8_t { Instance, Control, Kernel, Group };
    Role role;
    Label label;
    size_t parent;
    About about = {};
  };
  struct Vertex {
    /// A call is any closed instance or kernel, and a group a closed group.
    enum class Role : uint8_t {
      Input,
      Output,
      State,
      Param,
      Local,
      Operation,
      Call,
      Decision,
      Constant,
      Group
    };
    Role role;
    Label label;
    size_t cluster;
    About about = {};

    [[nodiscard]] bool is_tensor() const { return role <= Role::Local || role == Role::Constant; }
  };
  struct Edge {
    /// Feedback leads to the next pass or run; control decides whether something runs.
    enum class Role : uint8_t { Data, Feedback, Control };
    size_t from;
    size_t to;
    Role role;
    friend auto operator<=>(const Edge&, const Edge&) = default;
  };

  std::vector<Cluster> clusters;  ///< The first is the whole picture. Parents come before their children.
  std::vector<Vertex> vertices;   ///< In the order of the design.
  std::vector<Edge> edges;        ///< No two are equal.
};

/// Says what a tensor's vertex shows.
using TensorLabeller = std::function<Diagram::Label(const Value&)>;

/// The equations that one kernel computes.
struct FusedKernel {
  Diagram::Label label;
  std::string scope;
  std::vector<const Node*> nodes;
};
struct Costs;

/// Draws the graph as it stands: each opened instance is a cluster if `shows_instances`, and each call one
/// vertex. By default a tensor shows its name, type and shape. It stands outside the instance that computes
/// it if anything out there uses it. All edges but feedback lead to a later vertex.
[[nodiscard]] Diagram diagram_of(const Graph& graph, bool shows_instances,
                                 const TensorLabeller& labeller = {}, const Costs* costs = nullptr,
                                 std::span<const FusedKernel> kernels = {});

/// `scope: component for i < N`, then what instantiation fixed.
[[nodiscard]] Diagram::Label instance_label(const std::string& scope, const Signature& signature,
                                            const std::vector<MapAxis>& axes);

}  // namespace hdfg
