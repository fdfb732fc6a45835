#include "tagger/counting.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "base/memory.hpp"
#include "tagger/word_model.hpp"

namespace markova::tagger {
namespace {

using namespace loglinear;

constexpr std::string_view of_any_token = "U#any\n";
constexpr std::string_view of_ends = "U#first:%first\nU#last:%last\n";
constexpr std::size_t hmm_lines = 3;
constexpr float impossible = -std::numeric_limits<float>::infinity();

class Counter {
 public:
  Counter(Features counts, const text::StringIndex& attributes, double smoothing)
      : counts_(std::move(counts)),
        lists_(counts_.node),
        attributes_(attributes),
        smoothing_(smoothing),
        of_labels_(row_of("U#any")),
        tokens_(std::accumulate(of_labels_.begin(), of_labels_.end(), 0.0)),
        offsets_(lists_.attributes(), 0) {}

  void estimate_priors() {
    for (std::size_t j = 0; j < counts_.labels; ++j)
      set("U#any", j, std::log(of_labels_[j] / tokens_));
  }

  // Each row of transitions, with the end as one more label, is smoothed towards their frequencies.
  void estimate_chain() {
    const std::size_t labels = counts_.labels;
    require_memory(64.0 * labels * labels, "a probability for every move", "use fewer labels");
    const std::vector<double> first = row_of("U#first:true");
    const std::vector<double> last = row_of("U#last:true");
    const double sequences = std::accumulate(first.begin(), first.end(), 0.0);
    const auto smoothed = [&](double count, double total, double usual) {
      return std::log((count + smoothing_ * usual) / (total + smoothing_));
    };
    std::size_t k = 0;
    for (Label i = 0; i < labels; ++i) {
      set("U#first:true", i, smoothed(first[i], sequences, of_labels_[i] / tokens_));
      set("U#last:true", i, smoothed(last[i], of_labels_[i], sequences / (tokens_ + sequences)));

      for (Label j = 0; j < labels; ++j) {
        const bool counted = k < counts_.moves.size() && counts_.moves[k] == Move{i, j};
        const double count = counted ? counts_.move_weights[k++] : 0;
        result_.features.moves.push_back({i, j});
        result_.features.move_weights.push_back(static_cast<float>(
            smoothed(count, of_labels_[i], of_labels_[j] / (tokens_ + sequences))));
        if (counted) result_.loss -= count * result_.features.move_weights.back();
      }
    }
    for (const auto* name : {"U#any", "U#first:false", "U#last:false"}) rows_[id_of(name)];
  }

  // P(attribute | label) is its share of the label's attributes, mixed with its share of all.
  void estimate_attributes() {
    const double mix = smoothing_ / 10;
    if (mix == 0)
      throw Error("with many attributes, smoothing 0 would rule out nearly every label; raise it");
    std::vector<double> totals(counts_.labels);
    for_each_other([&](Id, std::size_t k) { totals[lists_.targets[k]] += lists_.weights[k]; });
    const double all = std::accumulate(totals.begin(), totals.end(), 0.0);
    for_each_other(
        [&](Id a, std::size_t k) { offsets_[a] += static_cast<float>(lists_.weights[k] / all); });
    for_each_other([&](Id a, std::size_t k) {
      float& weight = lists_.weights[k];
      if (weight > 0)
        weight = std::log1p(
            static_cast<float>(weight / (totals[lists_.targets[k]] * mix * offsets_[a])));
    });
    for (float& share : offsets_)
      share = share > 0 ? std::log(static_cast<float>(share * mix / (1 + mix))) : 0;
  }

  void estimate_words(std::span<const Sample> samples) {
    WordModel words(samples, hmm_lines, of_labels_, smoothing_, lists_, offsets_);
    for (std::size_t j = 0; j < counts_.labels; ++j) set("U#any", j, words.bias[j]);
    offsets_[id_of("U#any")] = static_cast<float>(words.offset);
    if (smoothing_ == 0) closed_ = std::move(words.is_word);
  }

  Counted finish() {
    result_.features.labels = counts_.labels;
    FeatureLists& out = result_.features.node;
    out.targets.reserve(lists_.targets.size() + 3 * counts_.labels);
    out.weights.reserve(out.targets.capacity());
    std::vector<float> row;
    for (Id a = 0; a < lists_.attributes(); ++a) {
      const bool closed = !closed_.empty() && closed_[a];
      const bool whole = closed || is_structural(a);
      if (whole) row = closed ? std::vector<float>(counts_.labels, impossible) : rows_[a];
      for (std::size_t k = lists_.first[a]; k < lists_.first[a + 1]; ++k) {
        if (closed) row[lists_.targets[k]] = lists_.weights[k];
        const float weight = !whole ? lists_.weights[k] : row.empty() ? 0 : row[lists_.targets[k]];
        result_.loss -= double{counts_.node.weights[k]} * (weight + offsets_[a]);
        if (whole || weight == 0) continue;
        out.targets.push_back(lists_.targets[k]);
        out.weights.push_back(weight);
      }
      for (std::size_t j = 0; whole && j < row.size(); ++j) {
        out.targets.push_back(j);
        out.weights.push_back(row[j]);
      }
      out.first.push_back(out.targets.size());
    }
    out.occurrences = std::move(lists_.occurrences);
    result_.offsets = std::move(offsets_);
    return std::move(result_);
  }

 private:
  [[nodiscard]] Id id_of(std::string_view name) const {
    return attributes_.find(text::fingerprint(name));
  }

  [[nodiscard]] std::vector<double> row_of(std::string_view name) const {
    std::vector<double> row(counts_.labels);
    const Id a = id_of(name);
    for (std::size_t k = lists_.first[a]; k < lists_.first[a + 1]; ++k)
      row[lists_.targets[k]] = lists_.weights[k];
    return row;
  }

  void set(std::string_view name, std::size_t label, double weight) {
    std::vector<float>& row = rows_[id_of(name)];
    row.resize(counts_.labels);
    row[label] = static_cast<float>(weight);
  }

  /// Those are of the first lines of the templates, and so nearly always have the lowest ids.
  [[nodiscard]] bool is_structural(Id a) const {
    return a <= rows_.rbegin()->first && rows_.contains(a);
  }

  /// Calls `visit(attribute, feature)` for the attributes that are evidence.
  template <class Visit>
  void for_each_other(const Visit& visit) const {
    for (Id a = 0; a < lists_.attributes(); ++a) {
      if (is_structural(a)) continue;
      for (std::size_t k = lists_.first[a]; k < lists_.first[a + 1]; ++k) visit(a, k);
    }
  }

  Features counts_;
  FeatureLists lists_;  ///< Counts that become weights.
  const text::StringIndex& attributes_;
  double smoothing_;
  std::vector<double> of_labels_;
  double tokens_;
  Buffer<float> offsets_;
  std::map<Id, std::vector<float>> rows_;  ///< The weights of what is not evidence; empty for none.
  std::vector<bool>
      closed_;  ///< Per attribute, or empty: whether it rules out the labels not seen.
  Counted result_;
};

}  // namespace

std::string generative_templates(Kind kind, bool has_columns, std::string_view evidence) {
  std::string text(of_any_token);
  if (kind == Kind::hmm) text += of_ends;
  if (kind == Kind::hmm && has_columns) return text.append(WordModel::templates) + "B\n";
  return text.append(evidence.empty() ? "B\n" : evidence);
}

Counted estimate_by_counting(Kind kind, bool has_columns, std::span<const Sample> samples,
                             std::size_t labels, const text::StringIndex& attributes,
                             double smoothing, const Threads& threads) {
  for (const Sample& sample : samples) {
    if (std::ranges::any_of(sample.labels, features::LabelSets::is_set)) {
      throw Error(
          "counting needs one label for each token; choose maxent or crf for partial labels");
    }
    const auto& ids = sample.part->ids.node;
    const auto negative = std::ranges::find_if(ids.values, [](float value) { return value < 0; });
    if (negative == ids.values.end()) continue;
    throw Error("attribute '" + std::string(attributes[ids.items[negative - ids.values.begin()]]) +
                "' has a negative value, which cannot be counted; choose maxent, memm or crf");
  }
  const FeatureChoice choice{.labels = labels,
                             .attributes = {attributes.size(), 0},
                             .transitions = kind == Kind::hmm,
                             .counting = true};
  Counter counter(collect_features(samples, choice, threads), attributes, smoothing);
  kind == Kind::hmm ? counter.estimate_chain() : counter.estimate_priors();
  if (kind == Kind::hmm && has_columns) {
    counter.estimate_words(samples);
  } else {
    counter.estimate_attributes();
  }
  return counter.finish();
}

}  // namespace markova::tagger
