#pragma once

#include <cstddef>
#include <span>

// The arithmetic of one clique: a variable and its separator. The clique's table is never stored.
// It is made a block at a time, in cache, from the tables and messages that meet there. A block is
// all states of the separator's last variables; its other variables are the outer ones.

namespace markova::mrf {

enum class Algebra {
  scaled,   ///< Sums of products of probabilities.
  log_sum,  ///< The same, on their logarithms.
  log_max,
};

/// A table or message as a clique reads it.
struct Operand {
  const double* values = nullptr;
  double* sums = nullptr;                ///< If wanted: the clique's marginal, laid out likewise.
  const std::size_t* strides = nullptr;  ///< For the clique's variable and then the outer ones.
  /// A block is cut into runs that each start at an offset, and read on from it or `stay` there.
  const std::size_t* offsets = nullptr;
  std::size_t run = 1;
  bool stay = false;
};

struct Clique {
  Algebra algebra = Algebra::scaled;
  std::size_t states = 0;
  std::span<const std::size_t> outer;  ///< The outer variables' numbers of states.
  std::size_t block = 1;
  std::span<const Operand> operands;
};

/// Blocks [first, last) of the separator, and room for one of them.
struct Blocks {
  std::size_t first, last;
  double* scratch;
};

/// message[s] = sum over x of the product of the operands at (x, s). Returns its largest entry.
double collect(const Clique& clique, const Blocks& blocks, double* message);

/// For one state x, P(x, s) = the product of the operands at (x, s), times down[s]. Adds that to
/// the operands' sums, and returns its total.
double distribute(const Clique& clique, std::size_t state, const Blocks& blocks,
                  const double* down);

/// up[s] = sums[s] / (up[s] * scale), or 0 where sums[s] is. `sums` are probabilities in any
/// algebra, and are left at 0.
void turn_down(Algebra algebra, std::span<double> up, double scale, double* sums);

void exponentiate(std::span<double> values);

}  // namespace markova::mrf
