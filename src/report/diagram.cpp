// A state diagram: states on a ring, and an arrow for each likely move.
#include <algorithm>
#include <array>
#include <numbers>

#include "markova/base/error.hpp"
#include "report/drawings.hpp"

namespace markova::report {
namespace {

constexpr double radius = 28;

Point towards(Point from, double angle, double distance) {
  return {from.x + distance * std::cos(angle), from.y + distance * std::sin(angle)};
}

/// Draws a cubic curve that leaves one state and enters another at these angles, and returns the
/// point that lies the share `along` of the way.
Point draw_move(Canvas& canvas, Point from, double leaving, Point to, double entering, double pull,
                Pen pen, std::string_view tip, double along) {
  const std::array points = {towards(from, leaving, radius), towards(from, leaving, radius + pull),
                             towards(to, entering, radius + pull),
                             towards(to, entering, radius + 1)};
  canvas.arrow(points[0], points[1], points[2], points[3], pen, tip);
  const double rest = 1 - along;
  const std::array shares = {rest * rest * rest, 3 * rest * rest * along, 3 * rest * along * along,
                             along * along * along};
  Point place;
  for (std::size_t k = 0; k < points.size(); ++k)
    place = {place.x + shares.at(k) * points.at(k).x, place.y + shares.at(k) * points.at(k).y};
  return place;
}

/// Where a state is seldom left, the small digits are what matters.
std::string caption_of(double chance) {
  const double near = std::min(chance, 1 - chance);
  return percent(chance, near >= 0.1 || near <= 0 ? 0 : near >= 0.001 ? 1 : 3);
}

}  // namespace

States::States(std::vector<std::string> given_names, std::span<const double> importance)
    : names(std::move(given_names)), coloured(highest(importance, colour_count)) {
  for (std::size_t k = 0; k == names.size() && k < importance.size(); ++k)
    names.push_back(std::to_string(k));
  if (names.size() != importance.size())
    throw Error(fmt::format("{} names were given for {} states", names.size(), importance.size()));
}

std::string_view States::colour_of(std::size_t state) const {
  const auto found = std::ranges::find(coloured, state);
  return found == coloured.end() ? "#9aa5b1" : colour(found - coloured.begin());
}

Markup state_diagram(const States& states,
                     const std::function<double(std::size_t, std::size_t)>& chance) {
  using std::numbers::pi;
  const std::vector<std::size_t>& shown = states.coloured;
  const std::size_t count = shown.size();
  const double ring = count == 1 ? 0 : 70.0 + 17.0 * count;
  const Point centre{ring + 115, count <= 2 ? 70 : ring + 100};
  const auto angle_of = [&](std::size_t k) { return pi + 2 * pi * k / count; };
  const auto place_of = [&](std::size_t k) { return towards(centre, angle_of(k), ring); };

  Canvas canvas;
  std::vector<std::pair<Point, std::string>> captions;
  std::size_t unlikely = 0;
  for (std::size_t i = 0; i < count; ++i) {
    std::vector<double> chances(count);
    for (std::size_t j = 0; j < count; ++j) chances[j] = chance(shown[i], shown[j]);
    unlikely += count - std::ranges::count(chances, 0);
    for (const std::size_t j : highest(chances, count <= 4 ? 4 : count <= 8 ? 3 : 2)) {
      const double p = chances[j];
      if (p == 0) continue;
      --unlikely;
      const Pen pen{states.colour_of(shown[i]), 1 + 3.5 * p};
      const std::string tip = fmt::format("{} → {}: {}", legible(states.names[shown[i]], 40),
                                          legible(states.names[shown[j]], 40), number(p));
      const Point from = place_of(i);
      const Point to = place_of(j);
      const double heading = std::atan2(to.y - from.y, to.x - from.x);
      const Point place = i == j ? draw_move(canvas, from, angle_of(i) - 0.5, to, angle_of(i) + 0.5,
                                             62, pen, tip, 0.5)
                                 : draw_move(canvas, from, heading - 0.28, to, heading + pi + 0.28,
                                             std::hypot(to.x - from.x, to.y - from.y) / 4, pen, tip,
                                             count <= 3 ? 0.5 : 0.3);
      captions.emplace_back(i == j ? towards(place, angle_of(i), 14) : place, caption_of(p));
    }
  }
  for (const auto& [place, caption] : captions) {
    const double width = pixels(caption, 11) + 4;
    canvas.box({place.x - width / 2, place.y - 7}, width, 14, "#fff");
    canvas.text(place, caption, {.size = 11});
  }
  for (std::size_t k = 0; k < count; ++k) {
    const std::string name = legible(states.names[shown[k]], 11);
    canvas.disc(place_of(k), radius, "#fff", {states.colour_of(shown[k]), 4},
                legible(states.names[shown[k]]));
    canvas.text(place_of(k), name, {.size = std::min(14.0, 50 / pixels(name, 1)), .bold = true});
  }
  Markup all = canvas.svg(2 * centre.x, 2 * centre.y, "State diagram");
  if (count < states.names.size()) all += omission(counted(states.names.size() - count, "state"));
  if (unlikely > 0) all += omission(counted(unlikely, "less likely move"));
  return Markup("<div>{}</div>", all);
}

}  // namespace markova::report
