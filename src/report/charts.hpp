#pragma once

#include <functional>
#include <limits>

#include "report/canvas.hpp"

// Charts that know nothing of models.

namespace markova::report {

inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();

/// The indices of the `most` highest scores, ascending. Ties go to the lower index.
[[nodiscard]] std::vector<std::size_t> highest(std::span<const double> scores, std::size_t most);

/// `chosen` in the order of their names, with the tags of one type together.
[[nodiscard]] std::vector<std::size_t> by_name(std::vector<std::size_t> chosen,
                                               const std::vector<std::string>& labels);

/// Places values between two coordinates.
struct Axis {
  std::string title;
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  bool whole = false;  ///< Whether only whole numbers get a tick.
  double from = 0;
  double to = 0;

  /// Widens the range to a value, if that is finite.
  void cover(double value);
  [[nodiscard]] double operator()(double value) const;
  [[nodiscard]] std::vector<double> ticks() const;
};

/// Grid lines with their values, and the title.
void draw_y_axis(Canvas& canvas, const Axis& x, const Axis& y);
void draw_x_axis(Canvas& canvas, const Axis& x, const Axis& y);

struct Series {
  std::string name;  ///< Empty for none in the legend.
  std::vector<Point> points;
  Pen pen{colour(0), 2};
};

/// The axes widen to hold all points.
[[nodiscard]] Markup line_chart(const std::vector<Series>& all, Axis x, Axis y);

struct Cell {
  double value = 0;  ///< For `shade`; NaN is grey.
  std::string text, tip;
};

/// In percent.
[[nodiscard]] Cell chance_cell(double chance);

inline constexpr std::size_t most_heat_map_rows = 30;

/// A square table with a row and a column for each of the `chosen` names.
[[nodiscard]] Markup heat_map(const std::vector<std::string>& names,
                              const std::vector<std::size_t>& chosen, std::string_view rows,
                              std::string_view columns,
                              const std::function<Cell(std::size_t, std::size_t)>& cell_at);

}  // namespace markova::report
