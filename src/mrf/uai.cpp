#include "markova/mrf/uai.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <strings.h>

#include <charconv>
#include <numbers>

#include "corpus/table.hpp"
#include "markova/base/error.hpp"
#include "mrf/tables.hpp"
#include "text/unicode.hpp"

namespace markova::mrf {
namespace {

constexpr std::string_view spaces = " \t\v\f\n";
constexpr std::string_view approximate_mark = "c approximate";

std::optional<double> number_of(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  double number = 0;
  const auto read = fast_float::from_chars(word.data(), word.data() + word.size(), number);
  if (read.ptr != word.data() + word.size() || read.ec == std::errc::invalid_argument) return {};
  return number;
}

/// The logarithm of a number, even of one such as 1e-400 that `double` cannot hold.
std::optional<double> log_of(std::string_view word) {
  const std::optional<double> number = number_of(word);
  if (!number || *number < 0) return {};
  if (std::isnormal(*number)) return std::log(*number);
  const std::size_t e = std::min(word.find_first_of("eE"), word.size());
  const std::string_view digits = word.substr(0, e);
  const double mantissa = number_of(digits).value_or(-1);
  const double exponent = e < word.size() ? number_of(word.substr(e + 1)).value_or(0) : 0;
  if (mantissa == 0 && digits.find_first_of("123456789") == std::string_view::npos)
    return -infinity;
  if (!(mantissa > 0 && mantissa < infinity && std::abs(exponent) < 1e99)) return {};
  return std::log(mantissa) + exponent * std::numbers::ln10;
}

/// exp(score), in the fewest digits that give the same score again.
std::string potential_text(double score) {
  if (std::abs(score) > 700 && score != -infinity) {
    const double exponent = std::floor(score / std::numbers::ln10);
    const double rest = std::clamp(score - exponent * std::numbers::ln10, 0.0, 3.0);
    return fmt::format("{}e{:.0f}", std::exp(rest), exponent);
  }
  std::string brief = fmt::format("{:.12g}", std::exp(score));
  return log_of(brief) == score ? brief : fmt::to_string(std::exp(score));
}

/// The words of a file without its comments, which start a line with "c" or anywhere with "#".
class Words {
 public:
  explicit Words(const std::string& path) : file_(path == "-" ? "standard input" : path) {
    corpus::for_each_text_line(path, "UTF-8", [&](std::size_t, std::string_view line) {
      line.remove_prefix(std::min(line.find_first_not_of(spaces), line.size()));
      marked_approximate |= line.starts_with(approximate_mark);
      if (!line.starts_with('c')) text_ += line.substr(0, line.find('#'));
      text_ += '\n';
    });
    for (const std::string_view space : {text::no_break_space, text::ideographic_space}) {
      for (std::size_t at = 0; (at = text_.find(space, at)) != std::string::npos;)
        text_.replace(at, space.size(), space.size(), ' ');
    }
  }

  /// The next word, or an empty one at the end.
  std::string_view next() {
    const auto is_space = [&](std::size_t i) {
      return text_[i] == ' ' || (text_[i] >= '\t' && text_[i] <= '\r');
    };
    std::size_t first = place.end;
    std::size_t line = place.line;
    for (; first < text_.size() && is_space(first); ++first) line += text_[first] == '\n' ? 1 : 0;
    if (first == text_.size()) return {};
    place = {first, line};
    while (!is_space(place.end)) ++place.end;  // The text ends with a newline.
    return std::string_view(text_).substr(first, place.end - first);
  }

  /// The next word as `parse` reads it; `what` says what it should be.
  template <class Parse>
  auto take(std::string_view what, const Parse& parse) {
    const std::string_view word = next();
    if (word.empty())
      fail(fmt::format("the file ends before {}", what), "check that it is complete");
    const auto value = parse(word);
    if (!value) {
      fail(fmt::format("expected {}, found '{:.40}'", what, word),
           word.find_first_of(",;") != std::string_view::npos
               ? "separate numbers with spaces, and write a point for decimals"
               : "check it, and the counts before it");
    }
    return *value;
  }

  std::uint32_t count(std::string_view what) {
    return take(what, [](std::string_view word) -> std::optional<std::uint32_t> {
      std::uint32_t value = 0;
      const auto read = std::from_chars(word.data(), word.data() + word.size(), value);
      if (read.ec != std::errc{} || read.ptr != word.data() + word.size()) return {};
      return value;
    });
  }

  /// The place of the next word among `names`, in any case.
  std::size_t choice(std::string_view what, const std::vector<std::string>& names) {
    return take(what, [&](std::string_view word) -> std::optional<std::size_t> {
      for (std::size_t i = 0; i < names.size(); ++i) {
        if (word.size() == names[i].size() &&
            strncasecmp(word.data(), names[i].data(), word.size()) == 0)
          return i;
      }
      return {};
    });
  }

  void finish() {
    if (const std::string_view word = next(); !word.empty())
      fail(fmt::format("'{:.40}' comes after the end", word), "check the counts before it");
  }

  /// Returns `work()`, or its Error placed at the last word.
  template <class Work>
  auto placed(const Work& work) const {
    try {
      return work();
    } catch (const Error& error) {
      fail(error.what(), "");
    }
  }

  [[noreturn]] void fail(const std::string& cause, const std::string& remedy) const {
    throw InputError({file_, place.line, cause, remedy});
  }

  struct Place {
    std::size_t end = 0, line = 1;
  };
  Place place;  ///< Of the last word.
  bool marked_approximate = false;

 private:
  std::string file_, text_;
};

/// Reads the rest as one record or, in the older form, as a count of records and those. Words can
/// fit both, as can a faulty record, so several records count only if each has a line of its own.
template <class Read>
auto read_records(Words& words, const Read& read) {
  const Words::Place start = words.place;
  std::vector<decltype(read())> older;
  std::exception_ptr older_fault;
  bool by_lines = true;
  try {
    const std::size_t count = words.count("the number of samples");
    while (older.size() < count) {
      const Words::Place before = words.place;
      words.next();
      const std::size_t line = std::exchange(words.place, before).line;
      by_lines &= line > before.line;
      older.push_back(read());
      by_lines &= words.place.line == line;
    }
    words.finish();
    if (by_lines && count > 0) return older;
  } catch (const InputError&) {
    older_fault = std::current_exception();
  }
  const std::size_t older_reach = std::exchange(words.place, start).end;
  try {
    decltype(older) plain{read()};
    words.finish();
    return plain;
  } catch (const InputError&) {
    if (!older_fault && older.size() == 1) return older;
    if (older_fault && by_lines && older_reach > words.place.end)
      std::rethrow_exception(older_fault);
    throw;
  }
}

Solution read_solution(Words& words, Task task) {
  Solution solution{.task = task, .approximate = words.marked_approximate};
  const auto number_within = [](double least, double most) {
    return [=](std::string_view word) {
      const std::optional<double> number = number_of(word);
      return number && *number >= least && *number <= most ? number : std::nullopt;
    };
  };
  if (task == Task::partition) {
    solution.log_z = words.take("log10 Z", number_within(-infinity, 1e300)) * std::numbers::ln10;
    return solution;
  }
  for (std::size_t left = words.count("the number of variables"); left > 0; --left) {
    if (task == Task::best) {
      solution.assignment.push_back(words.count("a state"));
      continue;
    }
    std::vector<double>& marginal = solution.marginals.emplace_back();
    const std::size_t states = words.count("a number of states");
    if (states == 0) words.fail("a variable has no states", "check the counts before it");
    while (marginal.size() < states)
      marginal.push_back(words.take("a probability", number_within(0, 1.001)));
  }
  return solution;
}

}  // namespace

Field read_network(const std::string& path) {
  Words words(path);
  words.choice("MARKOV or BAYES", {"MARKOV", "BAYES"});
  // No count is trusted with memory before its items have been read.
  std::vector<std::size_t> states;
  for (std::size_t left = words.count("the number of variables"); left > 0; --left)
    states.push_back(words.count("a variable's number of states"));
  Shape shape = words.placed([&] { return Shape(std::move(states)); });
  Variables scope;
  for (std::size_t left = words.count("the number of tables"); left > 0; --left) {
    scope.clear();
    for (std::size_t size = words.count("the size of a scope"); size > 0; --size)
      scope.push_back(words.count("a variable's number"));
    words.placed([&] { shape.add(scope); });
  }
  std::vector<double> scores;
  for (std::size_t k = 0; k < shape.tables(); ++k) {
    const std::size_t size = words.count("the size of a table");
    if (size != shape.entries(k)) {
      words.fail(fmt::format("table {} has {} entries, and its scope ({}) calls for {}", k, size,
                             fmt::join(shape.scope(k), " "), shape.entries(k)),
                 "check it, and the table before it");
    }
    for (std::size_t e = 0; e < size; ++e)
      scores.push_back(words.take("a potential (a number of 0 or more, not a logarithm)", log_of));
  }
  words.finish();
  return words.placed([&] { return Field(std::move(shape), std::move(scores)); });
}

std::vector<Evidence> read_evidence(const std::string& path, const Shape& shape) {
  Words words(path);
  return read_records(words, [&] {
    Evidence evidence;
    for (std::size_t left = words.count("the number of observed variables"); left > 0; --left) {
      const Variable variable = words.count("an observed variable");
      const State state = words.count("an observed state");
      words.placed([&] { shape.check(variable, state); });
      if (evidence.emplace(variable, state).first->second != state)
        words.fail(fmt::format("variable {} is observed in two states", variable), "keep one");
    }
    return evidence;
  });
}

std::vector<Solution> read_result(const std::string& path) {
  Words words(path);
  const std::size_t named = words.choice("PR, MAR, MAP or MPE", {"PR", "MAR", "MAP", "MPE"});
  const auto task = static_cast<Task>(std::min<std::size_t>(named, 2));
  Words::Place last = words.place;
  for (std::string_view word; !(word = words.next()).empty();) {
    if (word == "-BEGIN-") last = words.place;  // A solver's later answer replaces the earlier.
  }
  words.place = last;
  return read_records(words, [&] { return read_solution(words, task); });
}

std::string network_text(const Field& field) {
  const Shape& shape = field.shape();
  std::string text = fmt::format("MARKOV\n{}\n{}\n{}\n", shape.variables(),
                                 fmt::join(shape.states(), " "), shape.tables());
  for (std::size_t k = 0; k < shape.tables(); ++k)
    text += fmt::format("{} {}\n", shape.scope(k).size(), fmt::join(shape.scope(k), " "));
  for (std::size_t k = 0; k < shape.tables(); ++k) {
    text += fmt::format("\n{}\n", shape.entries(k));
    const std::size_t row = shape.scope(k).empty() ? 1 : shape.states()[shape.scope(k).back()];
    for (std::size_t e = 0; e < shape.entries(k); ++e)
      text += potential_text(field.scores(k)[e]) + ((e + 1) % row == 0 ? '\n' : ' ');
  }
  return text;
}

std::string evidence_text(const Evidence& evidence) {
  std::string text = std::to_string(evidence.size());
  for (const auto& [variable, state] : evidence) text += fmt::format(" {} {}", variable, state);
  return text + '\n';
}

std::string result_text(std::span<const Answer> answers) {
  if (answers.empty()) throw Error("there is no answer to write");
  const Task task = answers[0].task;
  std::string text = task == Task::partition ? "PR\n" : task == Task::marginals ? "MAR\n" : "MAP\n";
  if (answers.size() > 1) text += fmt::format("{}\n", answers.size());
  for (const Answer& answer : answers) {
    if (answer.task != task) throw Error("one result file holds answers to one task");
    if (task == Task::partition) {
      text += fmt::format("{:.12g}", answer.log_z.value() / std::numbers::ln10);
    } else if (task == Task::best) {
      text += fmt::format("{} {}", answer.assignment.size(), fmt::join(answer.assignment, " "));
    } else {
      text += std::to_string(answer.marginals.size());
      for (const std::vector<double>& marginal : answer.marginals)
        text += fmt::format(" {} {:.12g}", marginal.size(), fmt::join(marginal, " "));
    }
    text += '\n';
  }
  for (const Answer& answer : answers) {
    if (answer.approximate) text += fmt::format("c {}\n", answer.caveat());
  }
  return text;
}

}  // namespace markova::mrf
