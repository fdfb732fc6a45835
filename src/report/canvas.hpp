#pragma once

#include <span>

#include "report/markup.hpp"

namespace markova::report {

inline constexpr std::string_view ink = "#1f2933";
inline constexpr std::string_view faint_ink = "#616e7c";
inline constexpr std::string_view rule = "#dde2e7";

/// Colours that are easy to tell apart.
inline constexpr std::size_t colour_count = 12;
[[nodiscard]] std::string_view colour(std::size_t index);
/// From red at -1 through white to blue at 1.
[[nodiscard]] std::string shade(double value);

/// In pixels, from the top left.
struct Point {
  double x = 0;
  double y = 0;
};

struct Pen {
  std::string_view colour = ink;
  double width = 1;
  bool dashed = false;
};

struct Type {
  std::string_view anchor = "middle";  ///< Or start or end.
  std::string_view colour = ink;
  double size = 12;
  bool bold = false;
  double turn = 0;  ///< Degrees, clockwise.
};

/// About how many pixels text takes; the reader's fonts are not known.
[[nodiscard]] double pixels(std::string_view text, double size = 12);

/// An SVG picture that needs no style sheet. A `tip` shows when the pointer is on the shape.
class Canvas {
 public:
  void box(Point corner, double width, double height, std::string_view fill,
           std::string_view tip = {});
  void disc(Point centre, double radius, std::string_view fill, Pen edge,
            std::string_view tip = {});
  /// A point with a coordinate of NaN is a gap.
  void line(std::span<const Point> points, Pen pen);
  void line(Point from, Point to, Pen pen);
  void area(std::span<const Point> corners, std::string_view fill, double opacity = 1);
  /// A cubic curve with an arrowhead.
  void arrow(Point from, Point pull, Point push, Point to, Pen pen, std::string_view tip);
  /// `place` is level with the middle of the letters.
  void text(Point place, std::string_view text, Type type = {});
  /// One entry of a legend. Returns the x at which the next may start.
  double key(Point place, std::string_view name, Pen pen);

  [[nodiscard]] Markup svg(double width, double height, std::string_view name) const;

 private:
  Markup shapes_;
};

}  // namespace markova::report
