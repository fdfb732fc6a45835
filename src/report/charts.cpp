#include "report/charts.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "markova/labels/tag.hpp"

namespace markova::report {
namespace {

/// With enough digits to tell the axis's ticks apart.
std::string tick_text(double tick, const Axis& axis) {
  const double size = std::max(std::abs(axis.low), std::abs(axis.high));
  return fmt::format("{:.{}g}", tick, axis.high - axis.low < 1e-3 * size || size >= 1e5 ? 9 : 6);
}

}  // namespace

std::vector<std::size_t> highest(std::span<const double> scores, std::size_t most) {
  std::vector<std::size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t k) { return scores[k]; });
  order.resize(std::min(most, order.size()));
  std::ranges::sort(order);
  return order;
}

std::vector<std::size_t> by_name(std::vector<std::size_t> chosen,
                                 const std::vector<std::string>& labels) {
  std::ranges::sort(chosen, {}, [&](std::size_t k) {
    const std::string_view name = labels[k];
    const auto tag = labels::parse_tag(name);
    return std::tuple(tag ? tag->type : name, tag ? tag->role : labels::Role::outside, name);
  });
  return chosen;
}

void Axis::cover(double value) {
  if (!std::isfinite(value)) return;
  low = std::min(low, value);
  high = std::max(high, value);
}

// Halves, so that no range overflows.
double Axis::operator()(double value) const {
  if (!std::isfinite(value)) return missing;
  return from + (to - from) * (high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0.5);
}

std::vector<double> Axis::ticks() const {
  if (low >= high) return low == high ? std::vector{low} : std::vector<double>{};
  const double least = std::max(high / 6 - low / 6, whole ? 1 : 1e-300);
  double step = std::pow(10.0, std::floor(std::log10(least)));
  step *= least <= step ? 1 : least <= 2 * step ? 2 : least <= 5 * step ? 5 : 10;
  std::vector<double> values;
  for (int k = 0; k < 8; ++k) {
    const double value = (std::ceil(low / step) + k) * step;
    if (value <= high + 1e-9 * step) values.push_back(value);
  }
  return values;
}

void draw_y_axis(Canvas& canvas, const Axis& x, const Axis& y) {
  for (const double tick : y.ticks()) {
    canvas.line({x.from, y(tick)}, {x.to, y(tick)}, {rule});
    canvas.text({x.from - 8, y(tick)}, tick_text(tick, y), {"end", faint_ink, 11});
  }
  canvas.text({10, (y.from + y.to) / 2}, legible(y.title, 24), {.turn = -90});
}

void draw_x_axis(Canvas& canvas, const Axis& x, const Axis& y) {
  canvas.line({x.from, y.from + 5}, {x.to, y.from + 5}, {faint_ink});
  for (const double tick : x.ticks()) {
    canvas.line({x(tick), y.from + 5}, {x(tick), y.from + 9}, {faint_ink});
    canvas.text({x(tick), y.from + 18}, tick_text(tick, x), {"middle", faint_ink, 11});
  }
  canvas.text({(x.from + x.to) / 2, y.from + 36}, x.title);
}

Markup line_chart(const std::vector<Series>& all, Axis x, Axis y) {
  for (const Series& series : all) {
    for (const Point point : series.points) {
      x.cover(point.x);
      y.cover(point.y);
    }
  }
  x.from = 84;
  x.to = 460;
  y.from = 250;
  y.to = 12;
  Canvas canvas;
  draw_y_axis(canvas, x, y);
  draw_x_axis(canvas, x, y);
  Point key{x.from, y.from + 42};
  bool first = true;
  for (const auto& [name, values, pen] : all) {
    std::vector<Point> points;
    points.reserve(values.size());
    for (const Point value : values) points.push_back({x(value.x), y(value.y)});
    canvas.line(points, pen);
    for (std::size_t k = 0; points.size() <= 40 && !pen.dashed && k < points.size(); ++k) {
      if (std::isnan(points[k].y)) continue;
      canvas.disc(points[k], 2.5, pen.colour, pen,
                  number(values[k].x) + ": " + number(values[k].y));
    }
    if (name.empty()) continue;
    if (std::exchange(first, false) || key.x + 26 + pixels(name) > x.to) key = {x.from, key.y + 18};
    key.x = canvas.key(key, name, pen);
  }
  return canvas.svg(x.to + 24, key.y + 12, y.title + " by " + x.title);
}

Cell chance_cell(double chance) {
  return {std::sqrt(chance), chance < 0.005 ? "" : fmt::format("{:.0f}", 100 * chance),
          number(chance)};
}

Markup heat_map(const std::vector<std::string>& names, const std::vector<std::size_t>& chosen,
                std::string_view rows, std::string_view columns,
                const std::function<Cell(std::size_t, std::size_t)>& cell_at) {
  std::vector<std::string> shown;
  double longest = 0;
  for (const std::size_t k : chosen)
    longest = std::max(longest, pixels(shown.emplace_back(legible(names[k], 20)), 11));
  const bool few = chosen.size() <= 16;
  const double wide = few ? 44 : 29;
  const double tall = few ? 28 : 22;
  const bool turned = longest > wide;
  const Point corner{longest + 30, 28 + (turned ? 0.87 * longest : 10)};
  const Point end{corner.x + wide * chosen.size(), corner.y + tall * chosen.size()};
  Canvas canvas;
  canvas.text({(corner.x + end.x) / 2, 8}, columns, {.colour = faint_ink});
  canvas.text({8, (corner.y + end.y) / 2}, rows, {.colour = faint_ink, .turn = -90});
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    canvas.text({corner.x - 6, corner.y + tall * (i + 0.5)}, shown[i], {"end", ink, 11});
    canvas.text({corner.x + wide * (i + 0.5), corner.y - 9}, shown[i],
                {turned ? "start" : "middle", ink, 11, false, turned ? -60.0 : 0.0});
    for (std::size_t j = 0; j < chosen.size(); ++j) {
      const auto [value, text, tip] = cell_at(chosen[i], chosen[j]);
      const Point place{corner.x + wide * j, corner.y + tall * i};
      canvas.box(place, wide - 1, tall - 1,
                 std::isnan(value) ? "#e6e9ed"
                 : value == 0      ? "#fafbfc"
                                   : shade(value),
                 fmt::format("{} → {}: {}", shown[i], shown[j], tip));
      if (text.empty()) continue;
      const double size = std::min(few ? 11.0 : 9.0, (wide - 2) / pixels(text, 1));
      canvas.text({place.x + wide / 2 - 0.5, place.y + tall / 2 - 0.5}, text,
                  {"middle", std::abs(value) > 0.6 ? "#fff" : ink, size});
    }
  }
  return canvas.svg(end.x + 30 + (turned ? longest / 2 : 0), end.y + 16,
                    fmt::format("{} by {}", rows, columns));
}

}  // namespace markova::report
