#include "markova/mrf/inference.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "markova/base/error.hpp"
#include "markova/base/random.hpp"
#include "mrf/exact.hpp"
#include "support/simd.hpp"

namespace markova::mrf {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

struct Recipe {
  std::size_t variables, most_states, tables;
  double range, zeros;
};

Field random_field(const Recipe& recipe, Random& random) {
  std::vector<std::size_t> states(recipe.variables);
  for (std::size_t& count : states)
    count = recipe.most_states == 2 ? 2 : 1 + random.below(recipe.most_states);
  Field field(states);
  Variables all(recipe.variables);
  std::iota(all.begin(), all.end(), 0);
  for (std::size_t k = 0; k < recipe.tables; ++k) {
    random.shuffle(std::span(all));
    const std::span scope = std::span(all).first(random.below(4));
    std::vector<double> scores(field.shape().entries_over(scope));
    for (double& score : scores)
      score = random.uniform() < recipe.zeros ? -infinity : recipe.range * random.normal();
    field.add_scores(scope, scores);
  }
  return field;
}

/// Sums over every assignment.
struct Truth {
  explicit Truth(const Field& field) : tables(field.shape().entries()) {
    const Shape& shape = field.shape();
    for (const std::size_t count : shape.states()) variables.emplace_back(count);
    const auto for_each_assignment = [&](const auto& visit) {
      Assignment x(shape.variables());
      for (std::size_t v = 0; v < x.size();) {
        visit(x, field.score(x));
        for (v = 0; v < x.size() && ++x[v] == shape.states()[v]; ++v) x[v] = 0;
      }
    };
    for_each_assignment([&](const Assignment&, double score) { best = std::max(best, score); });
    if (best == -infinity) return;
    for_each_assignment([&](const Assignment& x, double score) {
      const double weight = std::exp(score - best);
      total += weight;
      for (std::size_t v = 0; v < x.size(); ++v) variables[v][x[v]] += weight;
      for (std::size_t k = 0; k < shape.tables(); ++k)
        tables[shape.first_entry(k) + shape.entry(k, x)] += weight;
    });
  }

  double best = -infinity, total = 0;
  std::vector<std::vector<double>> variables;
  std::vector<double> tables;
};

void expect_truth(const Field& field, const Truth& truth) {
  const double log_z = *infer(field, {}, Task::partition).log_z;
  if (truth.total == 0) {
    EXPECT_EQ(log_z, -infinity);
    EXPECT_THROW(std::ignore = infer(field, {}, Task::marginals), Error);
    EXPECT_THROW(std::ignore = infer(field, {}, Task::best), Error);
    return;
  }
  EXPECT_NEAR(log_z, truth.best + std::log(truth.total), 1e-9);
  EXPECT_NEAR(*infer(field, {}, Task::best).score, truth.best, 1e-9);
  const Answer answer = infer(field, {}, Task::marginals);
  EXPECT_NEAR(*answer.log_z, log_z, 1e-9);
  for (std::size_t v = 0; v < truth.variables.size(); ++v) {
    for (std::size_t x = 0; x < truth.variables[v].size(); ++x)
      ASSERT_NEAR(answer.marginals[v][x], truth.variables[v][x] / truth.total, 1e-10);
  }
  Pulse pulse;
  const Threads threads(2);
  std::vector<double> tables(truth.tables.size());
  Exact(threads, {}).marginals(JunctionTree(field.shape(), 1, pulse), field.scores(), {}, tables);
  for (std::size_t e = 0; e < tables.size(); ++e)
    ASSERT_NEAR(tables[e], truth.tables[e] / truth.total, 1e-10);
}

TEST(Exact, MatchesEnumeration) {
  // The wide ranges leave what scaled probabilities can hold, within a table or in a product.
  for (const Recipe recipe :
       {Recipe{7, 4, 12, 1, 0}, Recipe{7, 4, 9, 1, 0.15}, Recipe{5, 9, 9, 100, 0.02},
        Recipe{6, 3, 20, 1000, 0.02}, Recipe{12, 2, 150, 1, 0}, Recipe{8, 5, 70, 30, 0.001}}) {
    for (std::uint64_t seed = 0; seed < (recipe.tables > 50 ? 4 : 30); ++seed) {
      SCOPED_TRACE(testing::Message() << recipe.tables << " tables, seed " << seed);
      Random random(seed);
      const Field field = random_field(recipe, random);
      const Truth truth(field);
      test::on_every_target([&] { expect_truth(field, truth); });
    }
  }
}

TEST(Exact, ThreadsShareLargeCliquesAndChangeNothing) {
  for (const double range : {1.0, 60.0}) {
    Random random(1);
    Field field(std::vector<std::size_t>(17, 2));
    for (Variable a = 0; a < 17; ++a) {
      for (Variable b = 0; b < a; ++b) {
        field.add_feature(
            Variables{a, b}, [&](std::span<const State>) { return random.normal(); }, range);
      }
    }
    ASSERT_GE(cost(field, {}, Task::marginals).largest, JunctionTree::large_clique);
    expect_truth(field, Truth(field));
    EXPECT_EQ(infer(field, {}, Task::marginals, {.threads = 1}).marginals,
              infer(field, {}, Task::marginals, {.threads = 5}).marginals);
  }
}

TEST(Exact, AStateThatUnderflowsCanStillWin) {
  for (const Method method : {Method::exact, Method::loopy}) {
    Field field(std::vector<std::size_t>(400, 2));
    for (Variable v = 0; v < 400; ++v) {
      const bool at_an_end = v < 80 || v >= 320;
      field.add_scores(Variables{v}, at_an_end ? std::vector{0.0, -10.0} : std::vector{-10.0, 0.0});
      if (v > 0) field.add_potential(Variables{v - 1, v}, std::vector{1.0, 0.0, 0.0, 1.0});
    }
    const Answer answer = infer(field, {}, Task::marginals, {.method = method, .damping = 0});
    EXPECT_NEAR(*answer.log_z, -1600, 1e-8);
    EXPECT_NEAR(answer.marginals[0][1], 1, 1e-12);
  }
}

Field grid(Variable side) {
  Field field(std::vector<std::size_t>(std::size_t{side} * side, 2));
  const std::vector agree{2.0, 1.0, 1.0, 2.0};
  for (Variable v = 0; v < side * side; ++v) {
    if (v % side > 0) field.add_potential(Variables{v - 1, v}, agree);
    if (v >= side) field.add_potential(Variables{v - side, v}, agree);
  }
  return field;
}

TEST(Order, FindsTheWidthOfAGrid) {
  EXPECT_EQ(cost(grid(20), {}, Task::marginals).width, 20);
  EXPECT_LT(cost(grid(20), {}, Task::partition).bytes,
            cost(grid(20), {}, Task::marginals).bytes / 4);
}

TEST(Inference, StopsWhenThePollThrows) {
  for (const Method method : {Method::exact, Method::loopy, Method::gibbs}) {
    const InferOptions options{.method = method,
                               .max_iterations = 1'000'000,
                               .tolerance = 0,
                               .damping = 0.9999,
                               .sweeps = 1'000'000'000,
                               .poll = [] { throw std::runtime_error("stop"); }};
    Field field = grid(20);
    field.add_potential(Variables{0}, std::vector{1.0, 2.0});
    EXPECT_THROW(std::ignore = infer(field, {}, Task::marginals, options), std::runtime_error);
  }
}

}  // namespace
}  // namespace markova::mrf
