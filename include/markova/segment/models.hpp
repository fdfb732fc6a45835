#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "markova/tagger/model.hpp"

namespace markova::segment {

/// The files in a folder of models.
inline constexpr std::string_view words_file = "words.model";
inline constexpr std::string_view pos_file = "pos.model";
inline constexpr std::string_view entities_file = "entities.model";

/// Where the models that come with markova are: in $MARKOVA_MODELS, or installed with the program.
[[nodiscard]] std::string standard_folder();

class WordModel;

/// A model of words, with taggers of their parts of speech and of names. Threads may share it, and
/// a copy is cheap.
class Models {
 public:
  struct Taggers {
    std::optional<tagger::Model> pos;       ///< Reads words.
    std::optional<tagger::Model> entities;  ///< Reads words, and their parts of speech if it likes.
    /// The folder from which one that is unset is read at its first use; empty for the standard
    /// one.
    std::string others;
  };

  /// `words` is a tagger of characters, or its fast form.
  Models(store::Bytes words, const std::string& origin, Taggers taggers);
  /// A model of words, or a folder with that and maybe the taggers.
  [[nodiscard]] static Models load(const std::string& path, const std::string& others = "");
  [[nodiscard]] static Models standard(const std::string& folder = standard_folder());

  [[nodiscard]] const WordModel& words() const;
  [[nodiscard]] const tagger::Model& pos() const;
  [[nodiscard]] const tagger::Model& entities() const;

  /// As they were given.
  [[nodiscard]] std::string_view bytes() const;
  [[nodiscard]] const Taggers& given() const;
  /// The model of words in a form that is smaller and opens at once, but only segments. A CRF
  /// trained for the `segment` task has one; for others it is an Error.
  [[nodiscard]] std::string_view fast_bytes() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace markova::segment
