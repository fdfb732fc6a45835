#include "markova/chain/inference.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "markova/base/error.hpp"
#include "support/simd.hpp"

namespace markova::chain {
namespace {

constexpr double inf = std::numeric_limits<double>::infinity();
using Table = std::vector<std::vector<double>>;
using Path = std::vector<Label>;

enum class Kind { shared, per_position, sparse, sparse_forbidden, terms };

struct Shape {
  Kind kind;
  std::size_t labels, length;
  double node_spread = 3, edge_spread = 2, forbidden_share = 0;
  bool with_ends = false, with_break = false;
};

/// Random scores in plain tables. They are multiples of 1/64, so sums are exact in any type and
/// ties are real ties.
struct Problem {
  Table node, shared;
  std::vector<Table> edge;  // [t][from][to]
  std::vector<double> start, end;
  std::vector<Move> moves;
  std::vector<std::uint32_t> breaks, first_term{0};
  std::vector<Move> term_moves;
  std::vector<double> term_scores;
  double rest;

  Problem(const Shape& shape, unsigned seed)
      : rest(shape.kind == Kind::sparse_forbidden ? -inf : 0) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> unit;
    const auto draw = [&](double spread) {
      if (unit(random) < shape.forbidden_share) return -inf;
      return std::round((2 * unit(random) - 1) * spread * 64) / 64;
    };
    const auto table = [&](std::size_t rows, double spread) {
      Table result(rows, std::vector<double>(shape.labels));
      for (auto& row : result) std::ranges::generate(row, [&] { return draw(spread); });
      return result;
    };
    node = table(shape.length, shape.node_spread);
    shared = table(shape.labels, shape.edge_spread);
    const bool sparse = shape.kind == Kind::sparse || shape.kind == Kind::sparse_forbidden;
    for (std::size_t i = 0; i < shape.labels; ++i) {
      for (std::size_t j = 0; j < shape.labels; ++j) {
        if (!sparse || i == j || unit(random) < 0.03) {
          moves.push_back({static_cast<Label>(i), static_cast<Label>(j)});
        } else {
          shared[i][j] = rest;
        }
      }
    }
    for (std::size_t t = 0; t < shape.length; ++t) {
      edge.push_back(shape.kind == Kind::per_position ? table(shape.labels, shape.edge_spread)
                                                      : shared);
      for (std::size_t k = 0; shape.kind == Kind::terms && k < 5; ++k) {
        const Move move{static_cast<Label>(random() % 2 % shape.labels),
                        static_cast<Label>(random() % shape.labels)};
        term_moves.push_back(move);
        const double score = draw(shape.edge_spread);
        term_scores.push_back(score == -inf ? 0 : score);
        edge[t][move.from][move.to] += term_scores.back();
      }
      first_term.push_back(term_moves.size());
    }
    start = end = std::vector<double>(shape.labels, 0);
    if (shape.with_ends) {
      start = table(1, 1)[0];
      end = table(1, 1)[0];
    }
    if (shape.with_break && shape.length > 1) breaks.push_back(shape.length / 2);
  }

  [[nodiscard]] bool begins(std::size_t t) const {
    return t == 0 || t == node.size() || std::ranges::count(breaks, t) > 0;
  }

  [[nodiscard]] double score(const Path& path) const {
    double sum = 0;
    for (std::size_t t = 0; t < path.size(); ++t) {
      sum += node[t][path[t]] + (begins(t) ? start[path[t]] : edge[t][path[t - 1]][path[t]]);
      if (begins(t + 1)) sum += end[path[t]];
    }
    return sum;
  }
};

/// Everything about a problem, by visiting all of its paths.
struct Enumeration {
  double log_z = -inf, top = -inf;
  Path best;
  Table node, totals;
  std::vector<Table> edge;

  explicit Enumeration(const Problem& problem) {
    const std::size_t length = problem.node.size();
    const std::size_t labels = problem.shared.size();
    const auto for_each_path = [&](const auto& visit) {
      Path path(length, 0);
      for (std::size_t carry = 0; carry < std::max<std::size_t>(length, 1);) {
        visit(path, problem.score(path));
        for (carry = 0; carry < length && ++path[carry] == labels; ++carry) path[carry] = 0;
        if (length == 0) break;
      }
    };
    // The last position changes slowest, so the first best path is the one that ties must give.
    for_each_path([&](const Path& path, double score) {
      if (score > top) std::tie(top, best) = std::pair(score, path);
    });
    if (top == -inf) return;
    long double sum = 0;
    for_each_path([&](const Path&, double score) { sum += std::exp(score - top); });
    log_z = top + static_cast<double>(std::log(sum));
    node.assign(length, std::vector<double>(labels));
    totals.assign(labels, std::vector<double>(labels));
    edge.assign(length, totals);
    for_each_path([&](const Path& path, double score) {
      const double p = std::exp(score - log_z);
      for (std::size_t t = 0; t < length; ++t) {
        node[t][path[t]] += p;
        if (problem.begins(t)) continue;
        edge[t][path[t - 1]][path[t]] += p;
        totals[path[t - 1]][path[t]] += p;
      }
    });
  }
};

template <class Real>
Matrix<Real> matrix_of(const Table& table, std::size_t columns) {
  // Padding has no meaning, so it may hold anything.
  Matrix<Real> matrix(table.size(), columns, std::numeric_limits<Real>::quiet_NaN());
  for (std::size_t i = 0; i < table.size(); ++i) std::ranges::copy(table[i], matrix[i]);
  return matrix;
}

template <class Real>
double largest_difference(Rows<const Real> got, const Table& expected) {
  double largest = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    for (std::size_t j = 0; j < got.columns(); ++j) {
      const double difference = std::abs(got[i][j] - expected[i][j]);
      largest = std::isnan(difference) ? inf : std::max(largest, difference);
    }
  }
  return largest;
}

template <class Real>
void check(const Shape& shape, const Problem& problem, const Enumeration& truth) {
  static Workspace<Real> scratch;  // Reused, so that stale contents would show.
  const double tolerance = sizeof(Real) == 4 ? 2e-5 : 1e-10;
  const auto node = matrix_of<Real>(problem.node, shape.labels);
  Edges<Real> edges(shape.labels, problem.moves, problem.rest);
  std::vector<Real> listed;
  listed.reserve(problem.moves.size());
  for (const Move move : problem.moves) listed.push_back(problem.shared[move.from][move.to]);
  edges.assign(listed);
  const std::vector<Real> start(problem.start.begin(), problem.start.end());
  const std::vector<Real> end(problem.end.begin(), problem.end.end());
  Lattice<Real> lattice{.node = node.view(), .edges = &edges, .breaks = problem.breaks};
  if (shape.with_ends) std::tie(lattice.start, lattice.end) = std::tie(start, end);
  if (shape.kind == Kind::per_position) {
    lattice.adjust_edges = [&](std::size_t t, Rows<Real> edge) {
      for (std::size_t i = 0; i < shape.labels; ++i) std::ranges::copy(problem.edge[t][i], edge[i]);
    };
  }
  const std::vector<Real> term_scores(problem.term_scores.begin(), problem.term_scores.end());
  lattice.terms = {problem.first_term, problem.term_moves, term_scores};
  validate(lattice);

  Path path(shape.length);
  const auto top = viterbi(lattice, std::span(path), scratch);
  if (truth.top == -inf) {
    EXPECT_FALSE(top.has_value());
    EXPECT_EQ(log_partition(lattice, scratch), -inf);
    return;
  }
  EXPECT_EQ(top, truth.top);
  EXPECT_EQ(path, truth.best);
  EXPECT_EQ(path_score<Real>(lattice, truth.best, scratch), truth.top);
  EXPECT_NEAR(log_partition(lattice, scratch), truth.log_z, tolerance);

  for (const bool each_edge : {false, true}) {
    Matrix<Real> probabilities(shape.length, shape.labels);
    std::vector<double> totals(problem.moves.size(), 99);
    Marginals<Real> out{.node = probabilities.view(), .totals = totals};
    std::size_t reported = 0;
    if (each_edge) {
      out.on_edge = [&](std::size_t t, Rows<const Real> edge) {
        ++reported;
        EXPECT_LT(largest_difference(edge, truth.edge[t]), tolerance);
      };
    }
    EXPECT_NEAR(marginals(lattice, out, scratch), truth.log_z, tolerance);
    EXPECT_LT(largest_difference<Real>(out.node, truth.node), tolerance);
    for (std::size_t k = 0; k < totals.size(); ++k) {
      ASSERT_NEAR(totals[k], truth.totals[problem.moves[k].from][problem.moves[k].to], tolerance);
    }
    if (each_edge && shape.length > 0) {
      EXPECT_EQ(reported, shape.length - 1 - problem.breaks.size());
    }
  }
}

void check_against_enumeration(Shape shape) {
  static const std::vector<std::pair<int, int>> sizes = {{17, 3}, {1, 3}, {2, 0},  {2, 1},
                                                         {2, 9},  {3, 6}, {4, 5},  {5, 4},
                                                         {8, 4},  {9, 3}, {35, 3}, {70, 2}};
  unsigned seed = 0;
  for (const Kind kind :
       {Kind::shared, Kind::per_position, Kind::terms, Kind::sparse, Kind::sparse_forbidden}) {
    for (const auto& [labels, length] : sizes) {
      ++seed;
      shape.kind = kind;
      shape.labels = labels;
      shape.length = length;
      shape.with_ends = seed % 2 == 0;
      shape.with_break = seed % 5 == 0;
      SCOPED_TRACE(testing::Message() << "seed " << seed << " L=" << labels << " T=" << length);
      const Problem problem(shape, seed);
      const Enumeration truth(problem);
      test::on_every_target([&] {
        check<float>(shape, problem, truth);
        check<double>(shape, problem, truth);
      });
    }
  }
}

TEST(Chain, MatchesEnumeration) { check_against_enumeration({}); }
TEST(Chain, MatchesEnumerationWithTies) {
  check_against_enumeration({.node_spread = 0.02, .edge_spread = 0.01});
}
TEST(Chain, MatchesEnumerationWithHugeNodes) { check_against_enumeration({.node_spread = 5000}); }
TEST(Chain, MatchesEnumerationAtTheEdgeOfScaling) {
  check_against_enumeration({.node_spread = 60, .edge_spread = 12});
}
TEST(Chain, MatchesEnumerationWithHugeEdges) {
  check_against_enumeration({.node_spread = 400, .edge_spread = 900});
}
TEST(Chain, MatchesEnumerationWithForbiddenLabelsAndMoves) {
  check_against_enumeration({.forbidden_share = 0.3});
  check_against_enumeration({.node_spread = 300, .forbidden_share = 0.5});
}

TEST(Chain, MatchesEnumerationWithMoreLabelsThanAreStoredDensely) {
  for (const Kind kind : {Kind::sparse, Kind::sparse_forbidden}) {
    const Shape shape{.kind = kind, .labels = 530, .length = 2};
    const Problem problem(shape, 1);
    const Enumeration truth(problem);
    test::on_every_target([&] { check<float>(shape, problem, truth); });
  }
}

/// Two states that never change; each stretch favours one of them by 10 a step.
template <class Real>
void check_vanishing_state(const std::vector<std::pair<int, int>>& stretches, double log_z) {
  Table scores;
  for (const auto& [steps, favoured] : stretches) {
    scores.insert(scores.end(), steps, {favoured == 0 ? 0. : -10., favoured == 1 ? 0. : -10.});
  }
  const auto node = matrix_of<Real>(scores, 2);
  const auto identity = matrix_of<Real>({{0, -inf}, {-inf, 0}}, 2);
  const Edges<Real> edges(identity.view());
  const std::vector<Real> start(2, std::log(0.5));
  Matrix<Real> probabilities(scores.size(), 2);
  Workspace<Real> scratch;
  const Lattice<Real> lattice{.node = node.view(), .edges = &edges, .start = start};
  EXPECT_NEAR(marginals(lattice, {.node = probabilities.view()}, scratch), log_z, 1e-5);
  EXPECT_NEAR(probabilities[0][1], 1, 1e-6);
  EXPECT_EQ(scratch.redone, 1);
}

TEST(Chain, KeepsAStateThatUnderflowsAndThenWins) {
  test::on_every_target([] {
    check_vanishing_state<float>({{80, 0}, {160, 1}}, -800 + std::log(0.5));
    check_vanishing_state<double>({{80, 0}, {160, 1}}, -800 + std::log(0.5));
    check_vanishing_state<double>({{80, 0}, {400, 1}, {80, 0}}, -1600 + std::log(0.5));
  });
}

TEST(Chain, StaysExactOverAMillionPositions) {
  // With equal nodes and +1 for equal neighbours, Z = 3 * (e + 2)^(T-1) * exp(node)^T.
  constexpr std::size_t length = 1'000'000;
  const Matrix<float> node(length, 3, 7.5F);
  const auto scores = matrix_of<float>({{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, 3);
  const Edges<float> edges(scores.view());
  const Lattice<float> lattice{.node = node.view(), .edges = &edges};
  Matrix<float> probabilities(length, 3);
  std::vector<double> totals(9);
  Workspace<float> scratch;
  const double e = std::exp(1.0);
  const double log_z = std::log(3) + (length - 1) * std::log(e + 2) + 7.5 * length;
  test::on_every_target([&] {
    EXPECT_NEAR(marginals(lattice, {probabilities.view(), totals}, scratch), log_z, 1e-7 * log_z);
    EXPECT_NEAR(probabilities[0][2], 1. / 3, 1e-5);
    EXPECT_NEAR(totals[0] / (length - 1), e / (e + 2) / 3, 1e-5);
    Path path(length);
    EXPECT_EQ(viterbi(lattice, std::span(path), scratch), 8.5 * length - 1);
  });
  EXPECT_EQ(scratch.redone, 0);
}

TEST(Chain, ValidationNamesTheBadScore) {
  const auto node = matrix_of<double>({{0, 1}, {std::nan(""), 0}}, 2);
  const Edges<double> edges(2, {}, 0);
  EXPECT_THAT([&] { validate<double>({.node = node.view(), .edges = &edges}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("label 0 at position 1")));
  EXPECT_THROW(Edges<float>(max_labels + 1, {}, 0), Error);
}

}  // namespace
}  // namespace markova::chain
