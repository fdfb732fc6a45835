#include "report/canvas.hpp"

#include <algorithm>
#include <array>

namespace markova::report {
namespace {

Markup stroke(Pen pen) {
  return Markup(R"(stroke="{}" stroke-width="{}"{})", pen.colour, pen.width,
                Markup(pen.dashed ? R"( stroke-dasharray="5 4")" : ""));
}

Markup title(std::string_view tip) { return Markup(tip.empty() ? "" : "<title>{}</title>", tip); }

Markup route(std::span<const Point> points) {
  Markup steps;
  bool drawing = false;
  for (const auto [x, y] : points) {
    const bool gap = std::isnan(x) || std::isnan(y);
    // The step of no length lets a point between two gaps show.
    if (!gap) steps.add(drawing ? "L{} {}" : "M{} {}h0", x, y);
    drawing = !gap;
  }
  return steps;
}

}  // namespace

std::string_view colour(std::size_t index) {
  constexpr std::array<std::string_view, colour_count> colours = {
      "#2f6fb3", "#e08a1e", "#2e9a6b", "#c8453c", "#8662b8", "#8c6446",
      "#d56fae", "#25a9c2", "#a3a528", "#1c3b66", "#7a1f45", "#17593b"};
  return colours.at(index % colour_count);
}

std::string shade(double value) {
  const auto full = value < 0 ? std::array{190, 70, 35} : std::array{35, 95, 165};
  const auto mixed = [&](int channel) {
    return std::lround(255 + (full.at(channel) - 255) * std::min(std::abs(value), 1.0));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", mixed(0), mixed(1), mixed(2));
}

double pixels(std::string_view text, double size) {
  return 0.66 * size * static_cast<double>(width_of(text));
}

void Canvas::box(Point corner, double width, double height, std::string_view fill,
                 std::string_view tip) {
  shapes_.add(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="{}">{}</rect>)", corner.x,
              corner.y, width, height, fill, title(tip));
}

void Canvas::disc(Point centre, double radius, std::string_view fill, Pen edge,
                  std::string_view tip) {
  shapes_.add(R"(<circle cx="{}" cy="{}" r="{}" fill="{}" {}>{}</circle>)", centre.x, centre.y,
              radius, fill, stroke(edge), title(tip));
}

void Canvas::line(std::span<const Point> points, Pen pen) {
  shapes_.add(R"(<path d="{}" fill="none" {}/>)", route(points), stroke(pen));
}

void Canvas::line(Point from, Point to, Pen pen) { line(std::array{from, to}, pen); }

void Canvas::area(std::span<const Point> corners, std::string_view fill, double opacity) {
  shapes_.add(R"(<path d="{}" fill="{}" opacity="{}"/>)", route(corners), fill, opacity);
}

void Canvas::arrow(Point from, Point pull, Point push, Point to, Pen pen, std::string_view tip) {
  const double angle = std::atan2(to.y - push.y, to.x - push.x);
  const auto behind = [&](double distance, double turn) {
    return Point{to.x - distance * std::cos(angle + turn),
                 to.y - distance * std::sin(angle + turn)};
  };
  const double head = 8 + 1.5 * pen.width;
  const Point end = behind(0.8 * head, 0);
  shapes_.add(R"(<path d="M{} {}C{} {} {} {} {} {}" fill="none" {}>{}</path>)", from.x, from.y,
              pull.x, pull.y, push.x, push.y, end.x, end.y, stroke(pen), title(tip));
  area(std::array{to, behind(head, 0.42), behind(head, -0.42)}, pen.colour);
}

void Canvas::text(Point place, std::string_view text, Type type) {
  Markup more(type.bold ? R"( font-weight="600")" : "");
  if (type.turn != 0) more.add(R"x( transform="rotate({} {} {})")x", type.turn, place.x, place.y);
  shapes_.add(R"(<text x="{}" y="{}" text-anchor="{}" fill="{}" font-size="{}"{}>{}</text>)",
              place.x, place.y + 0.35 * type.size, type.anchor, type.colour, type.size, more, text);
}

double Canvas::key(Point place, std::string_view name, Pen pen) {
  line(place, {place.x + 18, place.y}, pen);
  text({place.x + 26, place.y}, name, {"start"});
  return place.x + 40 + pixels(name);
}

Markup Canvas::svg(double width, double height, std::string_view name) const {
  return Markup(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(role="img" aria-label="{2}" font-family="system-ui,sans-serif" stroke-linecap="round" )"
      R"(stroke-linejoin="round"><rect width="{0}" height="{1}" fill="#fff"/>{3}</svg>)"
      "\n",
      std::ceil(width), std::ceil(height), name, shapes_);
}

}  // namespace markova::report
