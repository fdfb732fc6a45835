#pragma once

#include <span>
#include <string>
#include <vector>

#include "markova/eval/report.hpp"
#include "markova/eval/review.hpp"
#include "markova/hmm/model.hpp"
#include "markova/tagger/compare.hpp"
#include "markova/tagger/explain.hpp"

// Pictures of models and their results (docs/pictures.md). However large its subject, a page stays
// small, and says what it leaves out.

namespace markova::report {

/// HTML with inline SVG. It has no scripts and refers to nothing outside itself.
struct Page {
  std::string title;  ///< Plain text.
  std::string body;

  /// To put into another page, such as a notebook, whose styles it leaves alone.
  [[nodiscard]] std::string fragment() const;
  [[nodiscard]] std::string document() const;
};

/// Whether `start`, the beginning of a file, is that of an HTML document or an SVG picture.
[[nodiscard]] bool is_picture(std::string_view start);

/// How many reasons for a label are listed, and how many against it; the rest are summed.
inline constexpr std::size_t usual_reasons = 5;

/// For a terminal.
[[nodiscard]] std::string explanation_text(const tagger::Explanation& explanation,
                                           std::size_t reasons = usual_reasons);
/// The lattice with its marginals and best paths, as an SVG file.
[[nodiscard]] std::string lattice_picture(const tagger::Explanation& explanation);
/// `left_out` is how many more sequences the data has.
[[nodiscard]] Page explanation_page(std::span<const tagger::Explanation> explanations,
                                    std::size_t reasons = usual_reasons, std::size_t left_out = 0);

/// The learning curve, the transitions, and up to `features` for and against each label.
[[nodiscard]] Page model_page(const tagger::Model& model, std::size_t features = usual_reasons);
/// The page of the tagger or hidden Markov model in a file.
[[nodiscard]] Page model_page(const std::string& path, std::size_t features = usual_reasons);

[[nodiscard]] Page evaluation_page(const eval::Report& report, const eval::Review& review);
[[nodiscard]] Page comparison_page(std::span<const tagger::Rung> rungs);

/// What is known of a hidden Markov model beside its parameters. Each part may be empty.
struct HmmDetails {
  std::vector<std::string> columns, symbols, states;  ///< Names.
  std::vector<double> history;                        ///< The log-likelihood at each iteration.
  hmm::Data data;
  std::span<const std::int64_t> path;  ///< The state of each frame of `data`.
  std::span<const double> chances;     ///< [frames, states]
};

/// The state diagram and, with data, the decoded states over the signal.
[[nodiscard]] Page hmm_page(const hmm::Model& model, const HmmDetails& details = {});
[[nodiscard]] Page chain_page(const hmm::MarkovChain& chain, std::vector<std::string> names = {});

}  // namespace markova::report
