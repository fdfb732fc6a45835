#include "loglinear/likelihood.hpp"

#include <gtest/gtest.h>

#include "loglinear/trainers.hpp"
#include "markova/base/random.hpp"
#include "support/simd.hpp"

namespace markova::loglinear {
namespace {

struct Shape {
  std::size_t labels;
  const char* templates;
  bool valued = false, stepwise = false, partial = false;
  int sequences = 40;
};

/// A random problem in which the label often follows from the word.
struct Sandbox {
  Sandbox(const Shape& shape, std::size_t thread_count) : threads(thread_count) {
    const auto below = [&](std::size_t n) {
      return static_cast<std::size_t>(random.uniform() * n);
    };
    corpus::Batch batch{.columns = 1, .partial = corpus::PartialLabels{}};
    for (int s = 0; s < shape.sequences; ++s) {
      for (std::size_t t = below(6) + 1; t > 0; --t) {
        const std::size_t word = below(below(4 * shape.labels) + 1);
        batch.add_cell(std::to_string(word));
        if (shape.valued)
          batch.add_cell(below(2) == 0 ? "x" : std::to_string(word), random.uniform() * 4 - 2);
        const std::string label =
            std::to_string(below(2) == 0 ? word % shape.labels : below(shape.labels));
        batch.add_label(!shape.partial || below(2) == 0 ? label
                        : below(2) == 0                 ? "?"
                                                        : label + "|0");
        batch.end_token();
      }
      batch.end_sequence(s % 7 == 0 ? 2.5 : 1);
    }
    const features::Templates templates(shape.templates, "");
    features::Extractor extractor(templates);
    features::Keys keys;
    extractor.extract(batch, 0, batch.sequences(), keys);
    examples.add(batch, keys, extractor, 0);
    for (const Part& part : examples.parts())
      samples.push_back({&part, part.labels, &examples.label_sets});
    arrangement.emplace(
        collect_features(samples, {examples.labels.size(), examples.attribute_counts()}, threads));
    problem.emplace(samples, *arrangement, examples.attribute_counts(), 6, threads);
    problem->stepwise = shape.stepwise;
  }

  Random random{7};
  Threads threads;
  features::Examples examples;
  std::vector<Sample> samples;
  std::optional<Arrangement> arrangement;
  std::optional<Problem> problem;
};

constexpr const char* plain = "U0:%x[0,0]\nU1:%x[-1,0]\nB";
constexpr const char* with_edges = "U0:%x[0,0]\nB\nB1:%x[0,0]";

void expect_gradient_matches_differences(const Shape& shape) {
  Sandbox box(shape, 2);
  for (std::size_t j = 0; shape.valued && j < box.problem->layout.labels; ++j)
    box.problem->handicaps.push_back(j % 3);
  const auto places = box.problem->places_of_features();
  Buffer<float>& weights = box.arrangement->weights;
  for (const auto place : places) weights[place] = static_cast<float>(box.random.uniform() * 2 - 1);
  Likelihood likelihood(*box.problem, box.threads);
  std::vector<float> gradient(places.size());
  const double loss = likelihood.loss_and_gradient({weights.data()}, places, gradient.data());
  const auto loss_with = [&](std::size_t place, float change) {
    const float kept = std::exchange(weights[place], weights[place] + change);
    const double value = likelihood.objective({weights.data()}, {.c2 = 0});
    weights[place] = kept;
    return value;
  };
  EXPECT_NEAR(loss_with(0, 0), loss, 1e-6 * loss);
  constexpr float step = 0.02F;
  for (std::size_t i = 0; i < places.size(); i += places.size() / 40 + 1) {
    EXPECT_NEAR((loss_with(places[i], step) - loss_with(places[i], -step)) / (2 * step),
                gradient[i], 3e-3)
        << i;
  }
}

TEST(Likelihood, GradientMatchesFiniteDifferences) {
  test::on_every_target([] {
    for (const std::size_t labels : {3, 7, 19, 70}) {
      for (const Shape& shape :
           {Shape{labels, plain}, Shape{labels, with_edges, true},
            Shape{labels, with_edges, true, true}, Shape{labels, plain, false, false, true},
            Shape{labels, with_edges, true, false, true}}) {
        SCOPED_TRACE(testing::Message()
                     << labels << " labels, " << shape.valued << shape.stepwise << shape.partial);
        expect_gradient_matches_differences(shape);
      }
    }
  });
}

double minimum(const Shape& shape, Options options, std::size_t threads) {
  Sandbox box(shape, threads);
  options = options.resolved(options.algorithm);
  Buffer<float>& weights = box.arrangement->weights;
  Checkpoint none;
  const auto outcome = train(
      {*box.problem, options, box.threads, weights, [](const auto&, auto) { return true; }, none});
  EXPECT_EQ(outcome.stop, optim::Stop::converged);
  const double objective =
      Likelihood(*box.problem, box.threads).objective({weights.data()}, options);
  EXPECT_NEAR(outcome.objective, objective, 1e-6 * objective);
  return objective;
}

TEST(Sdca, StopsWithinItsToleranceOfTheMinimum) {
  test::on_every_target([] {
    for (Shape shape :
         {Shape{3, plain}, Shape{7, with_edges, true}, Shape{19, with_edges, true, true}}) {
      shape.sequences = 300;
      for (const auto& [c1, c2] : {std::pair(0.0, 1.0), {0.0, 0.03}, {0.2, 0.1}}) {
        const double best =
            minimum(shape, {.algorithm = Algorithm::lbfgs, .c1 = c1, .c2 = c2, .delta = 1e-8}, 1);
        EXPECT_LT(minimum(shape, {.algorithm = Algorithm::sdca, .c1 = c1, .c2 = c2}, 1),
                  best * (1 + Options{}.tolerance));
      }
    }
  });
}

TEST(Sdca, ReachesTheSameMinimumOnSeveralThreads) {
  const Shape shape{.labels = 9, .templates = with_edges, .valued = true, .sequences = 10'000};
  const double alone = minimum(shape, {.algorithm = Algorithm::sdca}, 1);
  for (const std::size_t threads : {2, 4}) {
    EXPECT_NEAR(minimum(shape, {.algorithm = Algorithm::sdca}, threads), alone,
                Options{}.tolerance * alone);
  }
}

}  // namespace
}  // namespace markova::loglinear
