// The lattice of an explanation: tokens across and labels down, in strips that fit a page.
#include <algorithm>

#include "report/drawings.hpp"

namespace markova::report {
namespace {

using tagger::Explanation;
using Tokens = std::span<const Explanation::Token>;

constexpr double widest = 1000;
constexpr double row_height = 34;
constexpr std::size_t longest_label = 18;

Pen pen_of(std::size_t path) { return {colour(path), path == 0 ? 4.0 : 2.0, path > 0}; }

class Strips {
 public:
  explicit Strips(const Explanation& explanation) : all_(explanation) {
    for (const std::string& name : all_.model.labels())
      left_ = std::max(left_, 20 + pixels(legible(name, longest_label)));
    for (Tokens rest = all_.tokens; !rest.empty();) {
      std::vector<double> xs;
      double end = left_;
      for (const Explanation::Token& token : rest) {
        const double width = std::max(52.0, 14 + pixels(word(token), 14));
        if (end + width > widest && !xs.empty()) break;
        xs.push_back(end + width / 2);
        end += width;
      }
      draw(rest.first(xs.size()), xs, end);
      rest = rest.subspan(xs.size());
    }
    draw_legend();
  }

  [[nodiscard]] Markup svg() const {
    return canvas_.svg(right_ + 10, top_, "The probability of each label, and the best paths");
  }

 private:
  [[nodiscard]] std::string word(const Explanation::Token& token) const {
    return word_at(all_.words[token.position], token.position);
  }

  /// The labels on the paths, the best path's before all, and then the probable ones.
  [[nodiscard]] std::vector<std::size_t> rows_for(Tokens tokens) const {
    std::vector<double> scores(all_.model.labels().size());
    for (const auto& [t, marginals, other] : tokens) {
      for (std::size_t j = 0; j < scores.size(); ++j)
        scores[j] = std::max<double>(scores[j], marginals[j]);
      for (std::size_t p = 0; p < all_.paths.size(); ++p) {
        double& score = scores[all_.paths[p].labels[t]];
        score = std::max(score, 2 + 1.0 / (p + 1));
      }
    }
    const std::size_t wanted = std::ranges::count_if(scores, [](double s) { return s >= 0.01; });
    return highest(scores, scores.size() <= 7 ? 7 : std::min<std::size_t>(wanted, 24));
  }

  void draw(Tokens tokens, const std::vector<double>& xs, double end) {
    const std::vector<std::string>& names = all_.model.labels();
    const std::vector<std::size_t> rows = by_name(rows_for(tokens), names);
    std::vector<double> ys(names.size(), missing);
    for (std::size_t k = 0; k < tokens.size(); ++k)
      canvas_.text({xs[k], top_ + 16}, word(tokens[k]), {.size = 14, .bold = true});
    top_ += 32;
    for (const std::size_t j : rows) {
      ys[j] = top_ + row_height / 2;
      top_ += row_height;
      canvas_.line({left_, ys[j]}, {end, ys[j]}, {rule});
      canvas_.text({left_ - 10, ys[j]}, legible(names[j], longest_label), {"end"});
    }
    for (std::size_t p = all_.paths.size(); p-- > 0;) {
      std::vector<Point> points;
      points.reserve(tokens.size());
      for (std::size_t k = 0; k < tokens.size(); ++k)
        points.push_back({xs[k], ys[all_.paths[p].labels[tokens[k].position]]});
      canvas_.line(points, pen_of(p));
    }
    float hidden = 0;
    for (std::size_t k = 0; k < tokens.size(); ++k) {
      for (std::size_t j = 0; j < names.size(); ++j) {
        if (std::isnan(ys[j])) {
          hidden = std::max(hidden, tokens[k].marginals[j]);
        } else {
          draw_node({xs[k], ys[j]}, tokens[k].marginals[j], names[j]);
        }
      }
    }
    right_ = std::max(right_, end);
    if (rows.size() < names.size()) {
      const std::string note =
          fmt::format("Left out: {}, the likeliest at {}.",
                      counted(names.size() - rows.size(), "label"), percent(hidden));
      canvas_.text({left_, top_ + 8}, note, {"start", faint_ink, 11});
      right_ = std::max(right_, left_ + pixels(note, 11));
      top_ += 16;
    }
    top_ += 10;
  }

  void draw_node(Point place, double chance, const std::string& name) {
    if (chance < 0.01) return canvas_.disc(place, 2.5, "#fff", {"#b8c1cb"});
    canvas_.disc(place, 10 + 5 * chance, shade(0.08 + 0.92 * chance), {colour(0)},
                 legible(name, 40) + ": " + percent(chance));
    canvas_.text(place, fmt::format("{:.0f}", 100 * chance),
                 {"middle", chance > 0.55 ? "#fff" : ink, 11});
  }

  void draw_legend() {
    Point place{left_, top_ + 6};
    for (std::size_t p = 0; p < all_.paths.size(); ++p) {
      const std::string name = (p == 0 ? "best path" : fmt::format("path {}", p + 1)) + ": " +
                               percent(std::exp(all_.paths[p].log_probability));
      if (place.x + 40 + pixels(name) > std::max(right_, 560.0)) place = {left_, place.y + 20};
      place.x = canvas_.key(place, name, pen_of(p));
      right_ = std::max(right_, place.x - 14);
    }
    top_ = place.y + 16;
  }

  const Explanation& all_;
  Canvas canvas_;
  double left_ = 0, right_ = 0, top_ = 0;
};

}  // namespace

Markup lattice(const Explanation& explanation) { return Strips(explanation).svg(); }

std::string lattice_picture(const Explanation& explanation) { return lattice(explanation).text(); }

}  // namespace markova::report
