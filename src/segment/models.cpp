#include "markova/segment/models.hpp"

#include <cstdlib>
#include <filesystem>
#include <mutex>

#include "base/os.hpp"
#include "segment/tables.hpp"
#include "tagger/state.hpp"

namespace markova::segment {

namespace fs = std::filesystem;

std::string standard_folder() {
  if (const char* named = std::getenv("MARKOVA_MODELS")) return named;
  std::error_code unknown;
  const fs::path home = os::program_path().parent_path();
  // A build tree, `make install`, pip's --target, and an environment on Windows.
  std::vector<fs::path> places = {home / "models", home / "../share/markova",
                                  home / "../markova/models",
                                  home / "../Lib/site-packages/markova/models"};
  for (const auto& entry : fs::directory_iterator(home / "../lib", unknown)) {
    if (!entry.path().filename().string().starts_with("python")) continue;
    for (const char* packages : {"site-packages", "dist-packages"})
      places.push_back(entry.path() / packages / "markova/models");
  }
  for (const fs::path& place : places) {
    if (fs::exists(place / words_file, unknown)) return os::name_of(place);
  }
  throw Error("the Chinese models are not beside the program; set MARKOVA_MODELS to their folder");
}

struct Models::State {
  const tagger::Model& tagger(const std::optional<tagger::Model>& own,
                              std::optional<tagger::Model>& other, std::string_view name,
                              std::size_t most_columns) {
    const std::lock_guard lock(mutex);
    if (!own && !other)
      other = tagger::Model::load(
          os::in_folder(given.others.empty() ? standard_folder() : given.others, name));
    const tagger::Model& model = own ? *own : *other;
    if (model.columns() == 0 || model.columns() > most_columns) {
      throw InputError({.file = model.state().file.origin(),
                        .cause = "the model reads other columns than segmentation gives",
                        .remedy = "train it on words or, for entities, on words and their tags"});
    }
    return model;
  }

  store::Bytes bytes;
  std::optional<store::Bytes> fast;
  std::unique_ptr<WordModel> words;
  Taggers given, others;
  std::mutex mutex;
};

Models::Models(store::Bytes words, const std::string& origin, Taggers taggers)
    : state_(std::make_shared<State>()) {
  state_->bytes = words;
  state_->given = std::move(taggers);
  if (const store::Container file(words, origin); file.kind() == fast_kind) {
    state_->fast = std::move(words);
    state_->words = fast_word_model(file);
    return;
  }
  const tagger::Model trained(std::move(words), origin);
  check_marks_words(trained);
  state_->fast = compile(trained);
  state_->words =
      state_->fast ? fast_word_model({*state_->fast, origin}) : plain_word_model(trained);
}

Models Models::load(const std::string& path, const std::string& others) {
  if (!fs::is_directory(os::path_of(path)))
    return {store::read_file(path), path, {.others = others}};
  const auto tagger_in = [&](std::string_view name) {
    const std::string file = os::in_folder(path, name);
    return fs::exists(os::path_of(file)) ? std::optional(tagger::Model::load(file)) : std::nullopt;
  };
  const std::string words = os::in_folder(path, words_file);
  return {store::read_file(words), words, {tagger_in(pos_file), tagger_in(entities_file), others}};
}

Models Models::standard(const std::string& folder) {
  return load(os::in_folder(folder, words_file), folder);
}

const WordModel& Models::words() const { return *state_->words; }
const tagger::Model& Models::pos() const {
  return state_->tagger(state_->given.pos, state_->others.pos, pos_file, 1);
}
const tagger::Model& Models::entities() const {
  return state_->tagger(state_->given.entities, state_->others.entities, entities_file, 2);
}
std::string_view Models::bytes() const { return state_->bytes.view; }
const Models::Taggers& Models::given() const { return state_->given; }

std::string_view Models::fast_bytes() const {
  if (state_->fast) return state_->fast->view;
  throw Error("the model has no fast form; only a CRF trained with --task segment has");
}

}  // namespace markova::segment
