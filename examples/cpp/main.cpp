// Trains a part-of-speech tagger on three sentences, saves it, loads it and tags a fourth.
#include <initializer_list>
#include <iostream>
#include <markova/tagger/tagger.hpp>
#include <markova/tagger/trainer.hpp>
#include <string_view>

namespace {

struct Token {
  std::string_view word, label;
};

void add_sentence(markova::corpus::Batch& batch, std::initializer_list<Token> tokens) {
  batch.columns = 1;
  for (const auto& [word, label] : tokens) {
    batch.add_cell(word);
    if (!label.empty()) batch.add_label(label);
    batch.end_token();
  }
  batch.end_sequence();
}

}  // namespace

int main() try {
  using namespace markova;

  corpus::Batch labelled;
  add_sentence(labelled, {{"the", "DET"}, {"dog", "NOUN"}, {"barks", "VERB"}});
  add_sentence(labelled, {{"a", "DET"}, {"cat", "NOUN"}, {"sleeps", "VERB"}});
  add_sentence(labelled, {{"birds", "NOUN"}, {"sing", "VERB"}});

  tagger::Trainer trainer({.templates = "Uword:%x[0,0]\nUbefore:%x[-1,0]\nB"});
  trainer.add(labelled);
  trainer.train({.c2 = 0.1}).model.save("example.model");

  const auto model = tagger::Model::load("example.model");
  corpus::Batch text;
  add_sentence(text, {{"the"}, {"owl"}, {"hoots"}});
  tagger::Tagging tagging;
  tagger::Tagger(model).tag(text, tagging, /*with_marginals=*/true);
  for (std::size_t t = 0; t < text.tokens(); ++t) {
    const auto label = tagging.labels[t];
    std::cout << text.column(t, 0) << '\t' << model.labels()[label] << '\t'
              << tagging.marginals[t][label] << '\n';
  }
} catch (const markova::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
