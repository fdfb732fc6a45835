// One run of a trainer: from its data to features, weights and a model.
#include <fmt/core.h>

#include <cmath>

#include "loglinear/likelihood.hpp"
#include "loglinear/trainers.hpp"
#include "optim/vectors.hpp"
#include "tagger/development.hpp"
#include "tagger/training_data.hpp"

namespace markova::tagger {
namespace {

using namespace loglinear;
using store::Json;

Json json_of(const Options& options) {
  Json json = {{"algorithm", name_of(options.algorithm)}};
  for (const Option& option : option_table()) {
    if (!option.belongs_to(options.algorithm) || option.name == "threads") continue;
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (!std::is_same_v<T, std::monostate>) json[std::string(option.name)] = value;
        },
        option.get(options));
  }
  if (!options.class_weight.empty()) json["class_weight"] = options.class_weight;
  return json;
}

Json json_of(const Progress& progress, const optim::Outcome& outcome) {
  Json json = {
      {"algorithm", name_of(progress.algorithm)},
      {"objective", outcome.objective},
      {"iterations", outcome.iterations},
      {"converged", outcome.stop == optim::Stop::converged},
      {"stop", describe(outcome.stop)},
      {"features", progress.features},
      {"labels", progress.labels},
      {"sequences", progress.sequences},
      {"tokens", progress.tokens},
  };
  if (progress.development) json["development"] = progress.development->headline();
  return json;
}

class Training {
 public:
  Training(const Trainer::State& data, const Options& options, std::optional<int> holdout)
      : data_(data), options_(options), threads_(options.threads) {
    choose_samples(holdout);
    arrange_features();
    problem_.emplace(samples_, *arrangement_, data.examples.attribute_counts(),
                     least_tokens(arrangement_->layout, options.algorithm), threads_);
    weigh_classes();
    options_ = options.resolved(choose_algorithm(*problem_, options, data.earlier.has_value()));
    progress_.algorithm = options_.algorithm;
    if (holdout) development_.emplace(data.examples, *holdout, *arrangement_, labels_, threads_);
  }

  Trained run(const std::function<bool(const Progress&)>& observe) {
    Buffer<float>& weights = arrangement_->weights;
    Options options = options_;
    const bool wanted = !observe || observe(progress_);
    if (!wanted) options.max_iterations = 0;
    const auto watch = [&](const optim::Iteration& iteration, Weights now) {
      progress_.iteration = iteration;
      if (development_) score(now);
      return (!observe || observe(progress_)) && !out_of_patience();
    };
    optim::Outcome outcome = train({*problem_, options, threads_, weights, watch});
    if (!wanted) outcome.stop = optim::Stop::callback;
    if (out_of_patience()) outcome.stop = optim::Stop::development_score;

    if (!best_.weights.empty()) {
      weights = std::move(best_.weights);
      outcome.objective = best_.iteration.objective;
      if (options_.algorithm == Algorithm::sdca || options_.algorithm == Algorithm::l2sgd) {
        outcome.objective = Likelihood(*problem_, threads_).objective({weights.data()}, options_);
      }
    }
    problem_.reset();
    add_kept(weights);
    if (development_) progress_.development = development_->score(weights.data());
    return {finish(outcome), progress_, outcome};
  }

 private:
  /// The model's labels are those of the earlier model and of the data that is trained on.
  void choose_samples(std::optional<int> holdout) {
    const text::StringIndex names = data_.examples.labels.index();
    std::vector<char> present(names.size());
    if (data_.earlier) std::fill_n(present.begin(), data_.earlier->labels, 1);
    for (const Part& part : data_.examples.parts()) {
      if (part.group == holdout) continue;
      samples_.push_back({&part, part.labels});
      for (const Label label : part.labels) present[label] = 1;
      progress_.sequences += part.sequences();
      progress_.tokens += part.tokens();
    }
    if (samples_.empty()) {
      throw Error("there are no sequences to train on; give some with tokens and a weight above 0");
    }
    std::vector<Label> numbers(names.size());
    for (Id id = 0; id < names.size(); ++id) {
      numbers[id] = labels_.size();
      if (present[id]) labels_.emplace_back(names[id]);
    }
    for (Sample& sample : samples_) {
      for (Label& label : sample.labels) label = numbers[label];
    }
    progress_.labels = labels_.size();
  }

  void arrange_features() {
    const FeatureChoice choice{
        .labels = labels_.size(),
        .attributes = data_.examples.attribute_counts(),
        .transitions = data_.templates->transitions(),
        .min_count = options_.min_count,
        .all_states = options_.all_possible_states,
        .all_transitions = options_.all_possible_transitions,
        .earlier = data_.earlier ? &*data_.earlier : nullptr,
    };
    Features features = collect_features(samples_, choice, threads_);
    progress_.features = features.size();
    if (features.size() == 0) {
      throw Error("the data gives no features; add attributes or templates, or lower min_count");
    }
    if (data_.earlier) {
      // The data says nothing of the attributes that it lacks, and a penalty would wear them away.
      kept_ = Arrangement(features).weights;
      for (FeatureLists* lists : {&features.node, &features.edge}) {
        for (std::size_t a = 0; a < lists->attributes(); ++a) {
          if (lists->occurrences[a] > 0) continue;
          std::fill(lists->weights.data() + lists->first[a],
                    lists->weights.data() + lists->first[a + 1], 0);
        }
      }
    }
    arrangement_.emplace(features);
    optim::blend(kept_.size(), kept_.data(), 1, -1, arrangement_->weights.data());
  }

  void add_kept(Buffer<float>& weights) const {
    optim::blend(kept_.size(), weights.data(), 1, 1, kept_.data());
  }

  void weigh_classes() {
    for (const auto& [name, weight] : options_.class_weight) {
      const auto label = std::ranges::find(labels_, name);
      if (label == labels_.end()) {
        throw Error(fmt::format(
            "there is a class weight for '{}', which is no label of the training data", name));
      }
      problem_->margins.resize(labels_.size());
      problem_->margins[label - labels_.begin()] = static_cast<float>(std::log(weight));
    }
  }

  void score(Weights now) {
    scored_.resize(arrangement_->weights.size());
    now.copy_to(scored_);
    add_kept(scored_);
    progress_.development = development_->score(scored_.data());
    if (options_.patience == 0 || progress_.development->headline() <= best_.score) return;
    best_.score = progress_.development->headline();
    best_.iteration = progress_.iteration;
    best_.weights.resize(scored_.size());
    now.copy_to(best_.weights);
  }

  [[nodiscard]] bool out_of_patience() const {
    return options_.patience > 0 &&
           std::cmp_greater_equal(progress_.iteration.number - best_.iteration.number,
                                  options_.patience);
  }

  /// Lays the weights out afresh, without those that are zero.
  Model finish(const optim::Outcome& outcome) {
    const Arrangement saved(features_of(arrangement_->layout, arrangement_->weights));
    const auto names = [](const text::StringTable& all, const Buffer<Id>& trained, Buffer<Id> ids) {
      for (Id& id : ids) id = trained[id];
      return all.select(ids);
    };
    const auto& all = data_.examples.attributes;
    const auto node = names(all.node, arrangement_->order.node, saved.order.node);
    const auto edge = names(all.edge, arrangement_->order.edge, saved.order.edge);
    return make_model({labels_,
                       *data_.templates,
                       *data_.input,
                       json_of(options_),
                       json_of(progress_, outcome),
                       saved,
                       {node.index(), edge.index()}});
  }

  const Trainer::State& data_;
  Options options_;
  Threads threads_;
  std::vector<Sample> samples_;
  std::vector<std::string> labels_;
  std::optional<Arrangement> arrangement_;
  Buffer<float> kept_;  ///< Earlier weights that stay out of training; empty for none.
  std::optional<Problem> problem_;
  std::optional<Development> development_;
  Buffer<float> scored_;
  Progress progress_;
  struct {
    double score = -1;
    optim::Iteration iteration;
    Buffer<float> weights;
  } best_;
};

}  // namespace

std::string Trained::json() const { return json_of(progress, outcome).dump(); }

Trained Trainer::train(const Options& options, std::optional<int> holdout,
                       const std::function<bool(const Progress&)>& observe) const {
  options.check();
  if (options.patience > 0 && !holdout) throw Error("patience needs development data to score");
  return Training(*state_, options, holdout).run(observe);
}

}  // namespace markova::tagger
