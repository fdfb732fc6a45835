// A series over its decoded states. Steps are drawn in slices, of which there are never many.
#include <algorithm>
#include <array>

#include "report/drawings.hpp"

namespace markova::report {
namespace {

class Plot {
 public:
  Plot(const HmmDetails& details, std::size_t steps, const States& states)
      : details_(details), states_(states) {
    const std::size_t count = std::min(steps, most_signal_slices);
    const std::size_t size = states.names.size();
    x_.cover(0.5);
    x_.cover(static_cast<double>(steps) + 0.5);
    for (std::size_t s = 0; s < count; ++s) {
      Slice slice{s * steps / count, (s + 1) * steps / count};
      slice.left = x_(static_cast<double>(slice.first) + 0.5);
      slice.right = x_(static_cast<double>(slice.last) + 0.5);
      std::vector<double> shares(size);
      const double part = 1 / static_cast<double>(slice.last - slice.first);
      for (std::size_t t = slice.first; t < slice.last; ++t) shares[details.path[t]] += part;
      slice.state = std::ranges::max_element(shares) - shares.begin();
      for (const std::size_t k : states.coloured) {
        double sum = 0;
        for (std::size_t t = slice.first; !details.chances.empty() && t < slice.last; ++t)
          sum += details.chances[t * size + k];
        slice.shares.push_back(details.chances.empty() ? shares[k] : part * sum);
      }
      slices_.push_back(std::move(slice));
    }
    std::size_t end = 0;
    for (const std::size_t length : details.data.lengths) {
      if ((end += length) < steps) starts_.push_back(end);
    }
  }

  void draw_column(std::size_t column, const std::vector<std::vector<double>>& means) {
    Axis y = next_axis(
        details_.columns.empty() ? fmt::format("column {}", column + 1) : details_.columns[column],
        150);
    std::vector<Axis> ranges(slices_.size());
    for (std::size_t s = 0; s < slices_.size(); ++s) {
      for (std::size_t t = slices_[s].first; t < slices_[s].last; ++t)
        ranges[s].cover(details_.data.frames[t][column]);
      y.cover(ranges[s].low);
      y.cover(ranges[s].high);
      if (!means.empty()) y.cover(means[slices_[s].state][column]);
    }
    const std::vector<std::string>& symbols = details_.symbols;
    y.whole = !symbols.empty();
    if (symbols.empty() || symbols.size() > 12) {
      draw_y_axis(canvas_, x_, y);
    } else {
      y.cover(0);
      y.cover(static_cast<double>(symbols.size() - 1));
      for (double k = 0; const std::string& symbol : symbols)
        canvas_.text({x_.from - 8, y(k++)}, legible(symbol, 10), {"end", faint_ink, 11});
    }
    draw_states(y);

    std::vector<Point> trace;
    for (std::size_t s = 0; s < slices_.size(); ++s) {
      const Slice& slice = slices_[s];
      const double middle = (slice.left + slice.right) / 2;
      // Symbols have no order, so they are dots and not a line.
      if (y.whole || std::ranges::binary_search(starts_, slice.first)) trace.push_back({missing});
      trace.push_back({middle, y(ranges[s].low)});
      if (ranges[s].high > ranges[s].low) trace.push_back({middle, y(ranges[s].high)});
    }
    const bool dense = slices_.back().last > slices_.size();
    canvas_.line(trace, {dense ? faint_ink : ink, dense ? 0.6 : y.whole ? 4 : 1});
    for_each_run([&](std::size_t state, double left, double right) {
      if (means.empty()) return;
      const double level = y(means[state][column]);
      canvas_.line({left, level}, {right, level}, {states_.colour_of(state), 2.5});
    });
    for (std::size_t k = 0; starts_.size() <= 60 && k < starts_.size(); ++k) {
      const double x = x_(static_cast<double>(starts_[k]) + 0.5);
      canvas_.line({x, y.from + 5}, {x, y.to - 5}, {faint_ink, 1, true});
    }
  }

  /// Each state's share of each slice, stacked.
  Markup finish() {
    const Axis y = next_axis(details_.chances.empty() ? "state" : "P(state)", 56);
    canvas_.text({10, (y.from + y.to) / 2}, y.title, {.turn = -90});
    canvas_.box({x_.from, y.to}, x_.to - x_.from, y.from - y.to,
                states_.colour_of(states_.names.size()));
    // The higher outlines come first, and the lower ones cover them.
    for (std::size_t k = states_.coloured.size(); k-- > 0;) {
      std::vector<Point> outline = {{x_.to, y.from}, {x_.from, y.from}};
      for (const Slice& slice : slices_) {
        double height = 0;
        for (std::size_t j = 0; j <= k; ++j) height += slice.shares[j] * (y.from - y.to);
        outline.insert(outline.end(),
                       {{slice.left, y.from - height}, {slice.right, y.from - height}});
      }
      canvas_.area(outline, colour(k));
    }
    draw_x_axis(canvas_, x_, y);
    Point key{x_.from, y.from + 56};
    for (const std::size_t state : states_.coloured) {
      const std::string name = legible(states_.names[state], 20);
      if (key.x + 26 + pixels(name) > x_.to) key = {x_.from, key.y + 18};
      key.x = canvas_.key(key, name, {states_.colour_of(state), 8});
    }
    return canvas_.svg(x_.to + 30, key.y + 14, "The series over its decoded states");
  }

 private:
  struct Slice {
    std::size_t first, last;
    double left = 0;
    double right = 0;
    std::size_t state = 0;       ///< The commonest.
    std::vector<double> shares;  ///< Of the coloured states.
  };

  Axis next_axis(std::string title, double height) {
    top_ += height + 20;
    return {.title = std::move(title), .from = top_ - 10, .to = top_ - 10 - height};
  }

  template <class Visit>
  void for_each_run(const Visit& visit) const {
    for (std::size_t first = 0, s = 0; s < slices_.size(); ++s) {
      if (s + 1 < slices_.size() && slices_[s + 1].state == slices_[s].state) continue;
      visit(slices_[s].state, slices_[first].left, slices_[s].right);
      first = s + 1;
    }
  }

  void draw_states(const Axis& y) {
    for_each_run([&](std::size_t state, double left, double right) {
      const double top = y.to - 5;
      const double bottom = y.from + 5;
      canvas_.area(
          std::array<Point, 4>{{{left, top}, {right, top}, {right, bottom}, {left, bottom}}},
          states_.colour_of(state), 0.2);
    });
  }

  const HmmDetails& details_;
  const States& states_;
  Canvas canvas_;
  Axis x_{.title = "step", .whole = true, .from = 84, .to = 964};
  std::vector<Slice> slices_;
  std::vector<std::size_t> starts_;  ///< Of the sequences after the first.
  double top_ = 0;
};

}  // namespace

Markup signal_plot(const HmmDetails& details, std::size_t steps, const States& states,
                   const std::vector<std::vector<double>>& means) {
  Plot plot(details, steps, states);
  for (std::size_t d = 0; d < std::min(details.data.frames.columns, most_signal_columns); ++d)
    plot.draw_column(d, means);
  return plot.finish();
}

}  // namespace markova::report
