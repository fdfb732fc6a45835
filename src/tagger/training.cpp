// One run of a trainer: from its data to features, weights and a model.
#include <fmt/core.h>
#include <hwy/targets.h>

#include <cmath>

#include "base/os.hpp"
#include "loglinear/likelihood.hpp"
#include "loglinear/trainers.hpp"
#include "optim/vectors.hpp"
#include "tagger/budget.hpp"
#include "tagger/counting.hpp"
#include "tagger/development.hpp"
#include "tagger/selection.hpp"

namespace markova::tagger {
namespace {

using namespace loglinear;
using store::Json;

Json json_of(const Options& options, Kind kind) {
  if (is_generative(kind)) return {{"smoothing", options.smoothing}};
  Json json = {{"algorithm", name_of(options.algorithm)}};
  for (const Option& option : option_table()) {
    if (!option.belongs_to(options.algorithm) || option.name == "threads" ||
        option.name == "smoothing")
      continue;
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
      {"algorithm", progress.algorithm},  {"objective", outcome.objective},
      {"iterations", outcome.iterations}, {"converged", outcome.stop == optim::Stop::converged},
      {"stop", describe(outcome.stop)},   {"features", progress.features},
      {"labels", progress.labels},        {"sequences", progress.sequences},
      {"tokens", progress.tokens},
  };
  if (progress.development) json["development"] = progress.development->headline();
  return json;
}

void round_to_steps(std::span<float> weights) {
  for (float& weight : weights) {
    if (std::isinf(weight)) continue;
    weight =
        std::clamp(std::round(weight / segment_weight_step), -127.0F, 127.0F) * segment_weight_step;
  }
}

/// All that the order of floating-point operations depends on, beside the data.
Digest digest_of(const Options& options, std::size_t threads, const Resources& resources) {
  const auto targets = hwy::SupportedTargets();
  Digest digest;
  digest(options.algorithm, json_of(options, Kind::crf).dump(), threads, resources.memory);
  return digest(targets & -targets);  // The best is the one that runs.
}

/// What the two ways of training share.
class Run {
 protected:
  Run(Trainer::State& data, const Options& options, std::optional<int> holdout)
      : data_(data),
        options_(options),
        threads_(options.threads),
        selection_(data, holdout),
        constraints_(data.constraints),
        progress_{selection_.sequences, selection_.tokens, selection_.labels.size()} {
    if (data.task != Task::none && !constraints_.scheme) constraints_.scheme = selection_.scheme();
    const chain::Rules checked(selection_.labels, constraints_);
  }

  [[nodiscard]] eval::Report score(const Development& development, const Layout& layout,
                                   const float* weights) const {
    return development.score(
        std::make_shared<Scoring>(data_.kind, layout, weights, selection_.labels, constraints_));
  }

  /// `order` has the data's number for each attribute of the arrangement.
  [[nodiscard]] Trained finish(const Arrangement& arrangement, const NodeAndEdge<Buffer<Id>>& order,
                               const optim::Outcome& outcome, std::span<const float> offsets = {}) {
    const auto node = data_.examples.attributes.node.select(order.node);
    const auto edge = data_.examples.attributes.edge.select(order.edge);
    if (!data_.ranks.alone()) {  // Or the whole model would come on top of each rank's share.
      data_.examples = {};
      data_.spent = true;
    }
    const bool closed = data_.kind == Kind::hmm && options_.smoothing == 0;
    std::vector<CurvePoint> curve;
    for (const std::size_t k : curve_samples(curve_.size())) curve.push_back(curve_[k]);
    return {make_model({data_.kind,
                        selection_.labels,
                        constraints_,
                        *data_.templates,
                        *data_.input,
                        json_of(options_, data_.kind),
                        json_of(progress_, outcome),
                        arrangement.layout,
                        arrangement.weights,
                        {node.index(), edge.index()},
                        offsets,
                        closed,
                        data_.task,
                        curve}),
            progress_, outcome};
  }

  Trainer::State& data_;
  Options options_;
  Threads threads_;
  Selection selection_;
  chain::Constraints constraints_;
  Progress progress_;
  std::vector<CurvePoint> curve_;
};

class Counting : Run {
 public:
  Counting(Trainer::State& data, const Options& options, std::optional<int> holdout)
      : Run(data, options, holdout), holdout_(holdout) {}

  Trained run(const std::function<bool(const Progress&)>& observe) {
    const Counted counted = estimate_by_counting(
        data_.kind, data_.input->columns > 0, selection_.samples, selection_.labels.size(),
        data_.examples.attributes.node.index(), options_.smoothing, threads_);
    progress_.algorithm = "counting";
    progress_.features = counted.features.size();
    if (observe) observe(progress_);
    const Arrangement arrangement(counted.features);
    if (holdout_) {
      progress_.development = score({data_.examples, *holdout_, arrangement, threads_},
                                    arrangement.layout, arrangement.weights.data());
    }
    Buffer<float> offsets;
    offsets.reserve(arrangement.order.node.size());
    for (const Id id : arrangement.order.node) offsets.push_back(counted.offsets[id]);
    return finish(arrangement, arrangement.order, {.objective = counted.loss}, offsets);
  }

 private:
  std::optional<int> holdout_;
};

class Optimising : Run {
 public:
  Optimising(Trainer::State& data, const Options& options, std::optional<int> holdout)
      : Run(data, options, holdout) {
    arrange_features();
    const std::size_t mapped = data.spill ? data.spill->size() : 0;
    problem_.emplace(selection_.samples, *arrangement_, data.examples.attribute_counts(),
                     least_tokens(arrangement_->layout, options.algorithm), threads_, data.ranks,
                     data.spill.get());
    if (data.kind == Kind::memm && problem_->partial) {
      throw Error(
          "an MEMM needs the one true label before each token; choose crf for partial labels");
    }
    problem_->stepwise = data.kind != Kind::crf && !problem_->partial;
    weigh_classes();
    keep_ruled_out();
    const Algorithm usual = choose_algorithm(*problem_, options, data.earlier.has_value());
    options_ = options.resolved(usual);
    if (data.spill) {
      const std::size_t spare = (holdout ? 2 : 0) + (data.earlier ? 6 : 0);
      const Budget::Plan plan = Budget(data.resources.memory, data.examples)
                                    .plan({*problem_, progress_.features, threads_.count(), spare,
                                           data.spill->size() - mapped},
                                          options, usual);
      options_ = plan.options;
      problem_->windows = plan.windows;
    }
    progress_.algorithm = name_of(options_.algorithm);
    if (holdout) development_.emplace(data.examples, *holdout, *arrangement_, threads_);
  }

  Trained run(const std::function<bool(const Progress&)>& observe) {
    Buffer<float>& weights = arrangement_->weights;
    Options options = options_;
    Checkpoint checkpoint(data_.resources, [&] { return identity(); });
    optim::Iteration last;
    const auto kept = checkpoint.keep([&](Archive& archive) {
      archive(last, curve_, best_.score, best_.iteration, best_.weights);
    });
    progress_.resumed = last.number;
    const auto goes_on = [&] { return !data_.ranks.any(observe && !observe(progress_)); };
    const bool wanted = goes_on();
    if (!wanted) options.max_iterations = 0;
    progress_.iteration = last;
    const auto watch = [&](const optim::Iteration& iteration, Weights now) {
      progress_.iteration = last = iteration;
      if (development_) track(now);
      curve_.push_back({static_cast<double>(iteration.number), iteration.objective,
                        development_ ? progress_.development->headline() : -1});
      return goes_on() && !out_of_patience();
    };
    Checkpoint none;
    optim::Outcome outcome =
        train({*problem_, options, threads_, weights, watch, wanted ? checkpoint : none});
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
    os::trim_heap();  // The model's large blocks cannot reuse the problem's small ones.
    add_kept(weights);
    if (data_.task == Task::segment) round_to_steps(weights);
    if (development_)
      progress_.development = score(*development_, arrangement_->layout, weights.data());

    const Arrangement saved(features_of(arrangement_->layout, weights));  // Without the zeros.
    NodeAndEdge<Buffer<Id>> order = saved.order;
    for (Id& id : order.node) id = arrangement_->order.node[id];
    for (Id& id : order.edge) id = arrangement_->order.edge[id];
    development_.reset();
    arrangement_.reset();
    return finish(saved, order, outcome);
  }

 private:
  [[nodiscard]] Digest identity() const {
    Digest digest = digest_of(options_, threads_.count(), data_.resources);
    digest(data_.kind, arrangement_->weights, arrangement_->masks, development_.has_value());
    for (const std::string& label : selection_.labels) digest(label);
    for (const chain::LabelSet& set : selection_.sets.sets) digest(set);
    for (const Part& part : data_.examples.parts()) {
      digest(part.group, part.labels, part.first_token, part.weights);
      for (const auto* ids : {&part.ids.node, &part.ids.edge})
        digest(ids->items, ids->values, ids->first);
    }
    return digest(progress_.features);
  }

  void arrange_features() {
    // Beside a token whose label is unknown, any move may be the true one.
    const bool partial = data_.ranks.any(!selection_.sets.sets.empty());
    const FeatureChoice choice{
        .labels = selection_.labels.size(),
        .attributes = data_.examples.attribute_counts(),
        .transitions = has_transitions(data_.kind) && data_.templates->transitions(),
        .edges = has_transitions(data_.kind),
        .min_count = options_.min_count,
        .all_states_from =
            static_cast<std::size_t>(options_.all_possible_states ? 1 : options_.all_states_from),
        .dense_from = static_cast<std::size_t>(options_.dense_from),
        .all_transitions = options_.all_possible_transitions || partial,
        .earlier = data_.earlier ? &*data_.earlier : nullptr,
        .ranks = data_.ranks,
        .spill = data_.spill.get(),
    };
    Features features = collect_features(selection_.samples, choice, threads_);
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
    for (std::size_t i = 0; i < kept_.size(); ++i) {
      if (std::isinf(kept_[i])) arrangement_->weights[i] = 0;
    }
    optim::blend(kept_.size(), kept_.data(), 1, -1, arrangement_->weights.data());
  }

  /// What the earlier model has ruled out stays so.
  void keep_ruled_out() {
    if (std::ranges::none_of(kept_, [](float weight) { return std::isinf(weight); })) return;
    for (const float weight : kept_) ruled_out_.push_back(std::isinf(weight) ? weight : 0);
    problem_->ruled_out = ruled_out_.data();
    if (!std::isfinite(
            Likelihood(*problem_, threads_).objective({arrangement_->weights.data()}, options_))) {
      throw Error(
          "the model to go on from rules out some of the true labels; count it with smoothing "
          "above 0");
    }
  }

  void add_kept(Buffer<float>& weights) const {
    optim::blend(kept_.size(), weights.data(), 1, 1, kept_.data());
  }

  void weigh_classes() {
    const std::vector<std::string>& labels = selection_.labels;
    for (const auto& [name, weight] : options_.class_weight) {
      const auto label = std::ranges::find(labels, name);
      if (label == labels.end()) {
        throw Error(fmt::format(
            "there is a class weight for '{}', which is no label of the training data", name));
      }
      problem_->handicaps.resize(labels.size());
      problem_->handicaps[label - labels.begin()] = static_cast<float>(std::log(weight));
    }
  }

  void track(Weights now) {
    scored_.resize(arrangement_->weights.size());
    now.copy_to(scored_);
    add_kept(scored_);
    progress_.development = score(*development_, arrangement_->layout, scored_.data());
    if (options_.patience == 0) return;
    const double merit = data_.ranks.total(progress_.development->headline());
    if (merit <= best_.score) return;
    best_.score = merit;
    best_.iteration = progress_.iteration;
    best_.weights.resize(scored_.size());
    now.copy_to(best_.weights);
  }

  [[nodiscard]] bool out_of_patience() const {
    return options_.patience > 0 &&
           std::cmp_greater_equal(progress_.iteration.number - best_.iteration.number,
                                  options_.patience);
  }

  std::optional<Arrangement> arrangement_;
  Buffer<float> kept_;  ///< Earlier weights that stay out of training; empty for none.
  Buffer<float> ruled_out_;
  std::optional<Problem> problem_;
  std::optional<Development> development_;
  Buffer<float> scored_;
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
  state_->check_unspent();
  Options agreed = options;
  if (const Ranks& ranks = state_->ranks; !ranks.alone()) {
    // Each rank repeats the optimiser's arithmetic, and all must round alike to decide alike.
    const auto own = static_cast<double>(Threads(agreed.threads).count());
    agreed.threads = static_cast<std::int64_t>(-ranks.largest(-own));
    ranks.agree(digest_of(agreed, agreed.threads, state_->resources)(holdout.has_value()),
                "their options, development data or processors' vector instructions");
  }
  state_->settle(holdout, Threads(agreed.threads));
  if (agreed.patience > 0 && !holdout) throw Error("patience needs development data to score");
  if (is_generative(state_->kind)) return Counting(*state_, agreed, holdout).run(observe);
  return Optimising(*state_, agreed, holdout).run(observe);
}

}  // namespace markova::tagger
