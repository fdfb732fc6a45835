#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace markova::segment {

inline constexpr std::size_t max_entry_length = 1000;  ///< In code points.

/// A user's word. No entry matches inside a Latin word, a number, a URL or a grapheme cluster.
struct Entry {
  std::string word;  ///< UTF-8, on one line.
  /// A soft entry needs 1 / (1000 + frequency) as the model's probability of a cut at each end.
  /// With 0, the word is never given whole.
  std::optional<double> frequency;
  std::string tag;      ///< Empty leaves it to the model.
  bool forced = false;  ///< Whether it is cut out whatever the model says.
};

/// A user's words. Segmenters on several threads may share one while nothing is added.
class Dictionary {
 public:
  Dictionary();
  Dictionary(const Dictionary& other);
  Dictionary& operator=(Dictionary other);
  ~Dictionary();

  /// Replaces any entry for the same word, but keeps its tag unless there is a new one.
  void add(const Entry& entry);
  /// Adds the lines `word [frequency] [tag]` of a file, or on an InputError none of them.
  void load(const std::string& path, const std::string& encoding = "UTF-8", bool forced = false);
  /// The same for UTF-8 text, which messages call `origin`.
  void load_text(std::string_view lines, const std::string& origin, bool forced = false);

  [[nodiscard]] std::size_t size() const;
  /// With their characters in their usual widths, as they are matched.
  [[nodiscard]] std::vector<Entry> entries() const;

  struct Index;
  [[nodiscard]] const Index& index() const { return *index_; }

 private:
  std::unique_ptr<Index> index_;
};

}  // namespace markova::segment
