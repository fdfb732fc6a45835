#include "markova/chain/chain.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "markova/base/random.hpp"
#include "support/simd.hpp"

// tests/python/test_chain.py holds `Chain` to the enumeration of all paths.

namespace markova::chain {
namespace {

TEST(FeatureCrf, ScoresHandWrittenFunctions) {
  using Words = std::vector<std::string>;
  const FeatureCrf<Words> crf{
      .labels = {"A", "B"},
      .states = {{[](const Words& x, std::size_t t, const std::string& y) { return x[t] == y; },
                  2}},
      .transitions = {
          {[](const Words&, std::size_t, const auto& a, const auto& b) { return a == b; }, 0.5}}};
  Chain chain = crf.chain({"A", "B", "B"});
  const Path best = chain.decode();
  EXPECT_THAT(best.labels, testing::ElementsAre(0, 1, 1));
  EXPECT_DOUBLE_EQ(best.score, 6.5);
}

// The wider spreads take `float` through its second try in `double`, and then through log space.
TEST(Distribution, InFloatAgreesWithDouble) {
  const std::vector<std::string> names = {"O", "B-X", "I-X", "B-Y", "I-Y"};
  const Constraints constraints{.scheme = labels::Scheme::iob2};
  const Rules rules(names, constraints);
  Random random(3);
  const auto draw = [&](std::size_t rows, double spread) {
    Matrix<float> scores(rows, names.size());
    for (float& score : scores.view().flat())
      score = static_cast<float>(std::round(random.uniform() * spread * 1024) / 1024);
    return scores;
  };
  test::on_every_target([&] {
    for (const double spread : {4, 60, 600}) {
      Matrix<float> node = draw(30, spread);
      rules.restrict_ends(node.view());
      const Edges<float> edges = rules.restricted(Edges<float>(draw(names.size(), spread).view()));
      Distribution<float> single;
      single.reset({node.view(), &edges}, rules);
      Chain wide(single.lattice(), Rules(names, constraints));
      EXPECT_NEAR(single.log_partition(), wide.log_partition(), 1e-4);
      EXPECT_NEAR(single.entropy(), wide.entropy(), 1e-4 * spread);
      const std::vector<Path> paths = wide.n_best(20);
      for (std::size_t rank = 0; const Path& path : single.n_best(20))
        EXPECT_EQ(path.score, paths[rank++].score);
      for (const labels::Span& span : rules.spans_of(paths[19].labels)) {
        EXPECT_NEAR(single.span_probability(span.begin, span.end, span.type),
                    wide.span_probability(span.begin, span.end, span.type), 1e-5);
      }
    }
  });
}

}  // namespace
}  // namespace markova::chain
