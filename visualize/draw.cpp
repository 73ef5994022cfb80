#include "visualize/draw.h"

#include <algorithm>
#include <array>

#include "hdfg/names.h"
#include "hdfg/print/notation.h"
#include "visualize/costs.h"
#include "visualize/graphviz.h"
#include "visualize/grouping.h"
#include "visualize/hiding.h"
#include "visualize/kernels.h"
#include "visualize/memory_chart.h"
#include "visualize/opening.h"
#include "visualize/page.h"
#include "visualize/ranking.h"

namespace hdfg {
namespace {

/// By DiagramFormat.
constexpr std::array<std::string_view, 5> kFormatNames = {"dot", "svg", "png", "pdf", "html"};

/// In vertices: what a reader takes in, what a browser lays out at once, and what a page holds.
constexpr size_t kReadable = 120;
constexpr size_t kMostOpenOnPage = 3000;
constexpr size_t kMostOnPage = 30'000;

std::string format_name(DiagramFormat format) {
  return std::string(kFormatNames[static_cast<size_t>(format)]);
}

class PictureMaker {
 public:
  PictureMaker(const PictureOptions& options, DiagramFormat format) : options_(options), format_(format) {}

  Picture make(const Program& program) && {
    Diagram diagram = without_unused_constants(whole_diagram(program));
    if (options_.focus.empty() && !options_.title.empty())
      diagram.clusters[Diagram::kTop].label[0] = options_.title;
    if (options_.hides_state) diagram = without_state(std::move(diagram));
    if (options_.hides_params) diagram = without_params(std::move(diagram));
    if (options_.fits || is_page()) diagram = with_groups(std::move(diagram));
    add_up_work(diagram);
    if (options_.colour && !options_.sizes->empty())
      diagram.clusters[Diagram::kTop].label.push_back("counted at " + sizes_text(*options_.sizes));
    picture_.bytes = is_page() ? page_of(std::move(diagram)) : file_of(diagram);
    return std::move(picture_);
  }

 private:
  [[nodiscard]] bool is_page() const { return format_ == DiagramFormat::Html; }

  Diagram whole_diagram(const Program& program) {
    if (options_.focus.empty())
      return options_.optimized ? optimized_diagram(program) : design_diagram(program);
    const Focus focus = focus_on(program, options_.focus);
    Diagram diagram =
        options_.optimized ? optimized_diagram(program) : design_diagram(focus.program, !focus.rest.empty());
    const std::string& scope = options_.optimized ? focus.scope : focus.rest;
    if (!scope.empty()) diagram = focused_on(std::move(diagram), scope);
    if (options_.optimized && diagram.vertices.empty())
      throw Error({}, "the passes have left no equation of '{}'; focus on the instance around it", scope);
    diagram.clusters[Diagram::kTop].label = focus.title;
    return diagram;
  }

  /// Nothing where no work is to be counted.
  const SymbolValues* sizes_for(const Program& program) {
    if (options_.colour && !options_.sizes)
      throw Error({}, "colouring by work needs the sizes at which to count it");
    if (!options_.sizes || (!options_.colour && !is_page())) return nullptr;
    if (can_flatten(program)) return &*options_.sizes;
    if (options_.colour)
      throw Error({}, "the design has too many instances to count their work; choose a part with --focus");
    picture_.notes.emplace_back(
        "the page gives no costs, since the design has too many instances to count them");
    return nullptr;
  }

  Diagram optimized_diagram(const Program& program) {
    return kernel_diagram(program, *options_.optimized, sizes_for(program));
  }

  /// `is_partly_flat`: the focus is an instance that was opened already, whose depth flattening cannot count
  /// from.
  Diagram design_diagram(const Program& program, bool is_partly_flat = false) {
    FlattenOptions opening = options_.opening;
    const bool is_cut_later = !options_.flat && (is_page() || is_partly_flat);
    if (options_.fits || (is_cut_later && opening.depth)) {
      cut_ = affordable_depth(program, opening);
      if (cut_) cut_ = std::max(*cut_, opening.depth.value_or(0));
      opening.depth = cut_;
    }
    const Program opened = flatten(program, opening);
    const SymbolValues* sizes = sizes_for(program);
    const std::optional<Costs> costs =
        sizes != nullptr ? std::optional(costs_of(opened, *sizes)) : std::nullopt;
    return diagram_of(*opened.top, !options_.flat, options_.labeller, costs ? &*costs : nullptr);
  }

  [[nodiscard]] View asked_view() const {
    return options_.opening.depth ? View{*options_.opening.depth} : View{};
  }

  [[nodiscard]] static Diagram seen_in(const View& view, Diagram diagram) {
    if (view.hides_params) diagram = without_params(std::move(diagram));
    const std::vector<bool> is_closed = closed_in(diagram, view);
    return without_groups(collapsed(std::move(diagram), is_closed));
  }

  [[nodiscard]] Style style_for(const Diagram& shown) const {
    return {options_.direction,
            options_.colour ? std::optional(heat_for(shown, *options_.colour)) : std::nullopt,
            options_.has_legend, options_.colours_parts};
  }

  void note_fit(const Diagram& diagram, const View& view) {
    std::vector<std::string> measures;
    if (cut_ || std::ranges::count(closed_in(diagram, {view.depth}), true) > 0)
      measures.push_back(fmt::format("to depth {}", view.depth));
    if (visible_count(diagram, view) != visible_count(diagram, {view.depth}))
      measures.emplace_back("with long bodies folded");
    if (view.hides_params) measures.emplace_back("without params");
    if (measures.empty()) return;
    picture_.notes.push_back(
        fmt::format("the design is large, so it is drawn {}; see more with --focus SCOPE, --depth N, --full "
                    "or -o FILE.html",
                    print::comma_list(measures)));
  }

  Diagram fitted(const Diagram& diagram) {
    // Few vertices may still have too many long edges.
    for (size_t budget = kReadable;; budget /= 2) {
      const View view = fitted_view(diagram, budget);
      Diagram shown = seen_in(view, diagram);
      if (budget > 1 && !can_lay_out(shown)) continue;
      note_fit(diagram, view);
      return shown;
    }
  }

  std::string file_of(const Diagram& diagram) {
    const Diagram shown = options_.fits ? fitted(diagram) : seen_in(asked_view(), diagram);
    if (format_ == DiagramFormat::Dot) return to_dot(shown, style_for(shown));
    if (!can_lay_out(shown)) {
      throw Error(
          {},
          "a picture of {} nodes and {} edges is too large to lay out; open less with --depth or --focus, "
          "or write .html or .dot",
          shown.vertices.size(), shown.edges.size());
    }
    return render_diagram(shown, format_name(format_), style_for(shown));
  }

  std::string page_of(Diagram diagram) {
    const std::vector<bool> is_left_out = closed_beyond(diagram, kMostOnPage);
    if (cut_ || std::ranges::count(is_left_out, true) > 0)
      picture_.notes.emplace_back(
          "the design is large, so some blocks of the page do not open; draw one with --focus SCOPE");
    diagram = collapsed(std::move(diagram), is_left_out);
    View view = options_.fits ? fitted_view(diagram, kReadable) : asked_view();
    view.is_folded = view.is_folded || visible_count(diagram, view) > kMostOpenOnPage;
    return to_page(diagram, view, style_for(seen_in(view, diagram)), options_.sizes.value_or(SymbolValues()));
  }

  const PictureOptions& options_;
  DiagramFormat format_;
  std::optional<int> cut_;  ///< The depth below which calls stayed closed to save time.
  Picture picture_;
};

}  // namespace

std::optional<DiagramFormat> diagram_format(std::string_view extension) {
  for (size_t n = 0; n < kFormatNames.size(); ++n) {
    if (lower_case(extension) == "." + std::string(kFormatNames[n])) return static_cast<DiagramFormat>(n);
  }
  return std::nullopt;
}

std::string draw(const Program& program, const DrawOptions& options, DiagramFormat format) {
  const auto keeps_all = [](const Graph&) { return true; };
  return make_picture(flatten(program, {.depth = options.depth}),
                      {.opening = {.keep = keeps_all}, .flat = options.flat, .labeller = options.labeller},
                      format)
      .bytes;
}

Picture make_picture(const Program& program, const PictureOptions& options, DiagramFormat format) {
  return PictureMaker(options, format).make(program);
}

std::string draw_memory(const Program& program, const TranslateOptions& target,
                        const report::Setting& setting, const std::string& title, DiagramFormat format) {
  const Chart chart = memory_chart(report::plan_kernel(program, target, setting), title, setting);
  if (format == DiagramFormat::Html) return to_page(chart);
  return format == DiagramFormat::Dot ? to_dot(chart) : render_chart(chart, format_name(format));
}

}  // namespace hdfg
