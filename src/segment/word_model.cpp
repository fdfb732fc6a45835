#include "segment/word_model.hpp"

#include "markova/tagger/tagger.hpp"
#include "tagger/state.hpp"
#include "text/characters.hpp"

namespace markova::segment {
namespace {

class PlainScorer : public WordModel::Scorer {
 public:
  explicit PlainScorer(const tagger::Model& model) : tagger_(model) {}

  chain::Lattice<float> score(std::u32string_view text, std::span<const std::uint32_t> breaks,
                              Rows<float> node) override {
    batch_.clear();
    batch_.columns = 1;
    for (std::size_t t = 0, next = 0; t < text.size(); ++t) {
      if (next < breaks.size() && breaks[next] == t && ++next > 0) batch_.end_sequence();
      batch_.add_cell(text::encoded(text.substr(t, 1)));
      batch_.end_token();
    }
    batch_.end_sequence();
    chain::Lattice<float> lattice = tagger_.lattice(batch_);
    std::ranges::copy(lattice.node.flat(), node.data());
    lattice.node = node;
    return lattice;
  }

 private:
  tagger::Tagger tagger_;

  corpus::Batch batch_;
};

class PlainModel : public WordModel {
 public:
  explicit PlainModel(tagger::Model model) : model_(std::move(model)) {
    const auto& lists = model_.state().templates.lists().texts;
    if (const auto list = lists.find(std::string(tagger::segment_list)); list != lists.end())
      words_.emplace(list->second,
                     [](auto word) { return text::each_changed(word, text::masked); });
  }

  [[nodiscard]] std::unique_ptr<Scorer> scorer() const override {
    return std::make_unique<PlainScorer>(model_);
  }
  [[nodiscard]] const chain::Rules& rules() const override { return model_.state().scoring->rules; }
  [[nodiscard]] bool has_list() const override { return words_.has_value(); }
  [[nodiscard]] bool knows(std::u32string_view word) const override {
    return words_ && words_->contains(text::each_changed(text::encoded(word), text::masked));
  }

 private:
  tagger::Model model_;
  std::optional<features::WordList> words_;
};

}  // namespace

void check_marks_words(const tagger::Model& model) {
  const std::vector<std::string_view> names(model.labels().begin(), model.labels().end());
  if (labels::kind_of(names) != labels::Kind::words || model.columns() == 0 ||
      model.state().templates.columns() > 1 ||
      fits(labels::Scheme::ioe2, model.state().scoring->rules.tags())) {
    throw InputError({.file = model.state().file.origin(),
                      .cause = "the model does not mark words in plain characters",
                      .remedy = "train one with --task segment"});
  }
}

std::unique_ptr<WordModel> plain_word_model(const tagger::Model& model) {
  return std::make_unique<PlainModel>(model);
}

}  // namespace markova::segment
