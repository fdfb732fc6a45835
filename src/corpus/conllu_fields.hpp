#pragma once

#include "corpus/choice.hpp"

namespace markova::corpus {

inline constexpr std::size_t conllu_fields = 10;

inline std::size_t conllu_field_named(const std::string& name) {
  return index_of_choice(
      "--fields name", name,
      {"id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"});
}

}  // namespace markova::corpus
