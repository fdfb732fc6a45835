#include <nanobind/stl/tuple.h>

#include "base/threads.hpp"
#include "bindings.hpp"
#include "markova/catalog/open.hpp"
#include "markova/segment/segmenter.hpp"

namespace markova::python {
namespace {

using namespace segment;

/// It changes under the GIL, and is copied first if a call without the GIL is reading it.
struct SharedDictionary {
  std::shared_ptr<Dictionary> current = std::make_shared<Dictionary>();

  Dictionary& own() {
    if (current.use_count() > 1) current = std::make_shared<Dictionary>(*current);
    return *current;
  }
};

/// The characters of a `str`, which never change and so can be read without the GIL.
class Text {
 public:
  explicit Text(nb::handle text) {
    PyObject* given = text.ptr();
    if (!PyUnicode_Check(given) && !PyBytes_Check(given))
      throw nb::type_error(
          (std::string("text must be a str, not ") + Py_TYPE(given)->tp_name).c_str());
    held_ = PyUnicode_Check(given) ? nb::borrow(text) : text.attr("decode")();
    size_ = PyUnicode_GET_LENGTH(held_.ptr());
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  /// Up to `count` from `begin` on, held by `codes`.
  std::u32string_view copy(std::size_t begin, std::size_t count, std::u32string& codes) const {
    count = std::min(count, size_ - begin);
    if (codes.size() < count) codes.resize(count);
    const auto from = [&](const auto* data) {
      std::copy_n(data + begin, count, codes.data());
      return std::u32string_view(codes.data(), count);
    };
    switch (PyUnicode_KIND(held_.ptr())) {
      case PyUnicode_1BYTE_KIND:
        return from(PyUnicode_1BYTE_DATA(held_.ptr()));
      case PyUnicode_2BYTE_KIND:
        return from(PyUnicode_2BYTE_DATA(held_.ptr()));
      default:
        return from(PyUnicode_4BYTE_DATA(held_.ptr()));
    }
  }

  /// Fills `words` with new references. The commonest words are short, and are shared rather than
  /// made again; the passes before the last only fetch what it needs.
  void make_words(std::span<const Token> tokens, PyObject** words) const {
    struct Kept {
      std::uint64_t characters;
      PyObject* word;
    };
    static std::array<Kept, 1 << 14> recent;
    const auto kept_for = [](std::uint64_t characters) {
      return &recent[characters * 0x9e3779b97f4a7c15 >> 50];
    };
    PyObject* const text = held_.ptr();
    if (PyUnicode_KIND(text) != PyUnicode_2BYTE_KIND) {
      for (const Token& token : tokens) *words++ = piece(token);
      return;
    }
    const Py_UCS2* const codes = PyUnicode_2BYTE_DATA(text);
    for (std::array<std::uint64_t, 64> keys; !tokens.empty();) {
      const std::size_t count = std::min(keys.size(), tokens.size());
      for (std::size_t k = 0; k < count; ++k) {
        const std::size_t length = tokens[k].end - tokens[k].begin;
        const Py_UCS2* first = codes + tokens[k].begin;
        keys[k] = first[0] | std::uint64_t{first[length / 2]} << 16 |
                  std::uint64_t{first[length - 1]} << 32 | std::min<std::size_t>(length, 4) << 48;
        __builtin_prefetch(kept_for(keys[k]));
      }
      for (std::size_t k = 0; k < count; ++k) __builtin_prefetch(kept_for(keys[k])->word, 1);
      for (std::size_t k = 0; k < count; ++k) {
        Kept& kept = *kept_for(keys[k]);
        PyObject* const word = *words++ =
            kept.characters == keys[k] ? Py_NewRef(kept.word) : piece(tokens[k]);
        if (kept.characters != keys[k] && keys[k] >> 48 < 4)
          Py_XDECREF(std::exchange(kept, {keys[k], Py_NewRef(word)}).word);
      }
      tokens = tokens.subspan(count);
    }
  }

 private:
  [[nodiscard]] PyObject* piece(const Token& token) const {
    PyObject* made = PyUnicode_Substring(held_.ptr(), static_cast<Py_ssize_t>(token.begin),
                                         static_cast<Py_ssize_t>(token.end));
    if (made == nullptr) throw nb::python_error();
    return made;
  }

  nb::object held_;
  std::size_t size_;
};

/// Bits of what a call asks for.
enum Wanted : unsigned {
  search = 1,
  all = 2,
  known_only = 4,
  pos = 8,
  entities = 16,
  confidence = 32,
  places = 64,
};

Request request_of(unsigned wanted, const Dictionary* dictionary) {
  const auto has = [&](Wanted bit) { return (wanted & bit) != 0; };
  return {dictionary,       has(all) ? Mode::all : has(search) ? Mode::search : Mode::words,
          !has(known_only), has(pos),
          has(entities),    has(confidence)};
}

/// Python's Pair and Span, which are named tuples.
struct Records {
  nb::handle pair, span;
} records;

/// A tuple of this type, which holds no container and so need not burden the garbage collector.
template <class... Items>
nb::object record_of(nb::handle type, Items&&... items) {
  auto* kind = reinterpret_cast<PyTypeObject*>(type.ptr());
  nb::object made = nb::steal(kind->tp_alloc(kind, sizeof...(items)));
  if (!made.is_valid()) throw nb::python_error();
  PyObject_GC_UnTrack(made.ptr());
  PyObject** place = PySequence_Fast_ITEMS(made.ptr());
  ((*place++ = nb::cast(std::forward<Items>(items)).release().ptr()), ...);
  return made;
}

/// Tags are few, and each is made once.
nb::handle tag_of(std::string_view tag) {
  static auto& known = *new std::map<std::string, nb::object, std::less<>>{{"", nb::none()}};
  const auto found = known.find(tag);
  return (found != known.end() ? found : known.emplace(tag, str_of(tag)).first)->second;
}

/// Strings, or tuples of the text, its place, and as much more as is wanted.
nb::object list_of(const Text& text, const Tokens& tokens, unsigned wanted) {
  const std::vector<Token>& items = (wanted & entities) != 0 ? tokens.entities : tokens.words;
  nb::object made = nb::steal(PyList_New(std::ssize(items)));
  if (!made.is_valid()) throw nb::python_error();
  PyObject** place = PySequence_Fast_ITEMS(made.ptr());
  text.make_words(items, place);
  if ((wanted & (confidence | places | pos)) == 0) return made;
  const nb::handle plain(reinterpret_cast<PyObject*>(&PyTuple_Type));
  for (const Token& token : items) {
    const nb::handle word = *place;
    nb::object item = (wanted & confidence) != 0
                          ? record_of(records.span, word, token.begin, token.end, tag_of(token.tag),
                                      token.confidence)
                      : (wanted & places) != 0 ? record_of(plain, word, token.begin, token.end)
                                               : record_of(records.pair, word, tag_of(token.tag));
    Py_DECREF(std::exchange(*place++, item.release().ptr()));
  }
  return made;
}

/// The base of Python's Segmenter, which so has `lcut` without a frame of the interpreter: that
/// would be a sixth of the time of a short query.
class SharedSegmenter {
 public:
  SharedSegmenter(Models used, const nb::object& dictionary) : models(std::move(used)) {
    set_dictionary(dictionary);
  }
  SharedSegmenter(const SharedSegmenter&) = delete;

  [[nodiscard]] nb::object dictionary() const { return dictionary_; }
  void set_dictionary(const nb::object& dictionary) {
    own_words_ = &words_of(dictionary);
    dictionary_ = dictionary;
  }

  /// The tokens of a stretch from `begin` on, and where it ends.
  std::pair<nb::object, std::size_t> some(const Text& text, std::size_t begin, unsigned wanted,
                                          nb::handle given) {
    const SharedDictionary& dictionary = given.is_none() ? *own_words_ : words_of(given);
    constexpr std::size_t worth_releasing = 256;
    const Dictionary* words = dictionary.current.get();
    const bool is_short = text.size() < worth_releasing;
    const std::shared_ptr<const Dictionary> held = is_short ? nullptr : dictionary.current;
    Loan worker(*this);
    const auto work = [&] {
      return worker->cut_some(text, std::min(begin, text.size()), request_of(wanted, words));
    };
    const std::size_t end = is_short ? work() : without_gil(work);
    return {list_of(text, worker->tokens, wanted), end};
  }

  nb::object whole(nb::handle given, unsigned wanted, nb::handle dictionary) {
    const Text text(given);
    auto [list, at] = some(text, 0, wanted, dictionary);
    for (; at < text.size(); stop_on_ctrl_c()) {
      const auto [more, end] = some(text, at, wanted, dictionary);
      nb::borrow<nb::list>(list).extend(more);
      at = end;
    }
    return std::move(list);
  }

  nb::list batch(const nb::list& given, unsigned wanted, std::size_t thread_count) {
    std::vector<Text> texts;
    texts.reserve(given.size());
    for (const nb::handle text : given) texts.emplace_back(text);
    const std::shared_ptr<const Dictionary> held = own_words_->current;
    const Request request = request_of(wanted, held.get());
    const Threads threads(thread_count);
    struct Item {
      Segmenter segmenter;
      std::size_t first = 0;
      std::vector<Tokens> tokens;
    };
    std::vector<Item> items(threads.slots(), {Segmenter(models)});
    nb::list lists;
    std::size_t next = 0;
    without_gil([&] {
      threads.pipeline(
          [&](std::size_t slot) {
            items[slot].first = next;
            for (std::size_t size = 0; size < stretch / 4 && next < texts.size(); ++next)
              size += texts[next].size() + 8;
            items[slot].tokens.resize(next - items[slot].first);
            return next > items[slot].first;
          },
          [&](std::size_t slot) {
            std::u32string codes;
            for (std::size_t k = items[slot].first; Tokens & tokens : items[slot].tokens) {
              items[slot].segmenter.cut(texts[k].copy(0, texts[k].size(), codes), request, tokens);
              ++k;
            }
          },
          [&](std::size_t slot) {
            const nb::gil_scoped_acquire acquire;
            for (std::size_t k = items[slot].first; const Tokens& tokens : items[slot].tokens)
              lists.append(list_of(texts[k++], tokens, wanted));
            stop_on_ctrl_c();
          });
    });
    return lists;
  }

  Models models;

 private:
  static constexpr std::size_t stretch = 1 << 16;

  static const SharedDictionary& words_of(nb::handle dictionary) {
    const SharedDictionary* words = nullptr;
    if (!nb::try_cast(nb::getattr(dictionary, "_core", nb::none()), words) || words == nullptr)
      throw nb::type_error("the dictionary must be a markova.segment.Dictionary");
    return *words;
  }

  struct Worker {
    Segmenter segmenter;
    std::u32string codes;
    Tokens tokens;

    std::size_t cut_some(const Text& text, std::size_t begin, const Request& request) {
      tokens.words.clear();
      tokens.entities.clear();
      std::size_t at = 0;
      for (std::size_t size = stretch; at < stretch / 2 && begin + at < text.size(); size *= 2) {
        const std::u32string_view seen = text.copy(begin, size, codes);
        const bool is_end = begin + seen.size() == text.size();
        for (std::size_t covered = 1; covered > 0 && at < seen.size(); at += covered)
          covered = segmenter.cut_piece(seen.substr(at), is_end, begin + at, request, tokens);
      }
      return begin + at;
    }
  };

  /// A worker from the pool, taken and given back under the GIL.
  class Loan {
   public:
    explicit Loan(SharedSegmenter& owner) : idle_(owner.idle_) {
      if (idle_.empty()) idle_.push_back(std::make_unique<Worker>(Worker{Segmenter(owner.models)}));
      worker_ = std::move(idle_.back());
      idle_.pop_back();
    }
    ~Loan() { idle_.push_back(std::move(worker_)); }
    Worker* operator->() const { return worker_.get(); }

   private:
    std::vector<std::unique_ptr<Worker>>& idle_;
    std::unique_ptr<Worker> worker_;
  };

  std::vector<std::unique_ptr<Worker>> idle_;
  nb::object dictionary_;
  const SharedDictionary* own_words_ = nullptr;  ///< Which `dictionary_` holds.
};

using SavedEntry = std::tuple<std::string, std::optional<double>, std::string, bool>;

void bind_dictionary(nb::module_& module) {
  nb::class_<SharedDictionary>(module, "Dictionary")
      .def(nb::init<>())
      .def(
          "add",
          [](SharedDictionary& self, std::string word, std::optional<double> frequency,
             std::string tag, bool forced) {
            self.own().add({std::move(word), frequency, std::move(tag), forced});
          },
          "word"_a, "frequency"_a.none(), "tag"_a, "forced"_a)
      .def("load", [](SharedDictionary& self, const std::string& path, const std::string& encoding,
                      bool forced) { self.own().load(path, encoding, forced); })
      .def("load_text",
           [](SharedDictionary& self, const nb::bytes& lines, const std::string& origin,
              bool forced) {
             self.own().load_text({lines.c_str(), lines.size()}, origin, forced);
           })
      .def("__len__", [](const SharedDictionary& self) { return self.current->size(); })
      .def("entries", [](const SharedDictionary& self) {
        std::vector<SavedEntry> saved;
        for (const Entry& entry : self.current->entries())
          saved.emplace_back(entry.word, entry.frequency, entry.tag, entry.forced);
        return saved;
      });
}

}  // namespace

void bind_segment(nb::module_& module) {
  bind_dictionary(module);
  module.def("use_records", [](nb::type_object pair, nb::type_object span) {
    records = {pair.release(), span.release()};
  });
  using Tagger = std::optional<tagger::Model>;
  nb::class_<Models>(module, "WordModels")
      .def_static("load",
                  [](const std::string& path, const std::string& others) {
                    return without_gil([&] { return catalog::open_segmenter({path}, others); });
                  })
      .def_static(
          "from_bytes",
          [](const nb::bytes& words, Tagger of_pos, Tagger of_entities, std::string others) {
            return Models(bytes_of(words), "the model's bytes",
                          {std::move(of_pos), std::move(of_entities), std::move(others)});
          },
          "words"_a, "pos"_a.none(), "entities"_a.none(), "others"_a)
      .def("parts",
           [](const Models& self) {
             return nb::make_tuple(bytes_of(self.bytes()), self.given().pos, self.given().entities);
           })
      .def("fast_bytes", [](const Models& self) { return bytes_of(self.fast_bytes()); });
  nb::class_<SharedSegmenter>(module, "Segmenter")
      .def(nb::init<Models, const nb::object&>())
      .def_ro("_models", &SharedSegmenter::models)
      .def_prop_rw("dictionary", &SharedSegmenter::dictionary, &SharedSegmenter::set_dictionary)
      .def(
          "lcut",
          [](SharedSegmenter& self, nb::handle sentence, nb::handle cut_all, nb::handle new_words,
             nb::handle /*use_paddle*/, nb::handle dictionary) {
            const unsigned wanted = nb::bool_(cut_all)     ? all
                                    : nb::bool_(new_words) ? 0U
                                                           : known_only;
            return self.whole(sentence, wanted, dictionary);
          },
          "sentence"_a.none(), "cut_all"_a.none() = false, "HMM"_a.none() = true,
          "use_paddle"_a.none() = false, "dictionary"_a = nb::none(),
          "The words, which join to the text.\n\n"
          "`cut_all` adds every known word in it, and without `HMM` only known words are given.")
      .def(
          "_some",
          [](SharedSegmenter& self, nb::handle text, std::size_t begin, unsigned wanted,
             nb::handle dictionary) { return self.some(Text(text), begin, wanted, dictionary); },
          "text"_a, "begin"_a, "wanted"_a, "dictionary"_a.none())
      .def("_whole", &SharedSegmenter::whole, "text"_a.none(), "wanted"_a, "dictionary"_a.none())
      .def("_batch", &SharedSegmenter::batch);
}

}  // namespace markova::python
