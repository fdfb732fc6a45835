#include <fmt/core.h>
#include <sndfile.h>

#include <bit>
#include <mutex>
#include <numbers>
#include <unsupported/Eigen/FFT>

#include "base/os.hpp"
#include "markova/base/error.hpp"
#include "markova/speech/speech.hpp"

namespace markova::speech {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
constexpr Index bands = 24;
constexpr Index cepstra = feature_count / 3;
constexpr double pi = std::numbers::pi;

// Loading libsndfile and its codecs would add nearly a millisecond to every start of the program.
// So where it is a shared library, named by MARKOVA_SNDFILE, that waits for the first recording.
#ifdef MARKOVA_SNDFILE
void* sndfile_symbol(const char* name) {
  return os::symbol_in(MARKOVA_SNDFILE, os::Scope::local, name, "install libsndfile");
}
#define SF(name) reinterpret_cast<decltype(&(name))>(sndfile_symbol(#name))
#else
#define SF(name) name
#endif

SNDFILE* open_sound(const std::string& path, SF_INFO& info) {
#ifdef _WIN32
  return SF(sf_wchar_open)(os::path_of(path).c_str(), SFM_READ, &info);
#else
  return SF(sf_open)(path.c_str(), SFM_READ, &info);
#endif
}

/// Triangles at even steps of the mel scale, up to half the rate or 8 kHz.
MatrixXd mel_filters(Index bins, double rate) {
  const auto mel = [](double hertz) { return std::log1p(hertz / 700); };
  const double low = mel(60);
  const double step = (mel(std::min(rate / 2, 8000.0)) - low) / (bands + 1);
  return MatrixXd::NullaryExpr(bands, bins, [=](Index band, Index bin) {
    return std::max(0.0,
                    1 - std::abs((mel(rate / 2 * bin / (bins - 1)) - low) / step - (band + 1)));
  });
}

/// The slope over five frames.
MatrixXd deltas_of(const MatrixXd& values) {
  return MatrixXd::NullaryExpr(values.rows(), values.cols(), [&](Index row, Index t) {
    const auto at = [&](Index offset) {
      return values(row, std::clamp<Index>(t + offset, 0, values.cols() - 1));
    };
    return (at(1) - at(-1) + 2 * (at(2) - at(-2))) / 10;
  });
}

}  // namespace

Audio Audio::read(const std::string& path) {
  static std::mutex opening;  // libsndfile keeps the reason for a failed open in a global.
  std::unique_lock lock(opening);
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file(open_sound(path, info), SF(sf_close));
  if (!file)
    throw InputError(
        {.file = path, .cause = SF(sf_strerror)(nullptr), .remedy = "give a WAV file"});
  lock.unlock();
  Audio audio{.rate = info.samplerate, .name = path};
  MatrixXd block(info.channels, 4096);
  while (const sf_count_t got = SF(sf_readf_double)(file.get(), block.data(), block.cols())) {
    for (Index t = 0; t < got; ++t) audio.samples.push_back(block.col(t).mean());
  }
  if (SF(sf_error)(file.get()) != 0)
    throw InputError(
        {.file = path, .cause = SF(sf_strerror)(file.get()), .remedy = "copy it again"});
  return audio;
}

std::vector<double> features_of(const Audio& audio) {
  const auto refuse = [&](std::string cause, std::string remedy) {
    throw InputError({audio.name, 0, std::move(cause), std::move(remedy)});
  };
  if (audio.rate < 4000 || audio.rate > 400'000)
    refuse(fmt::format("the rate is {} Hz", audio.rate), "resample it to 4 to 400 kHz");
  const Eigen::Map<const Eigen::ArrayXd> samples(audio.samples.data(), std::ssize(audio.samples));
  const Index width = audio.rate / 40;
  if (samples.size() <= width || !samples.allFinite())
    refuse("it is shorter than 25 ms, or not finite", "give a recording");
  const auto size = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(width)));
  const Index frames = (samples.size() - width - 1) * 100 / audio.rate + 1;
  const Eigen::ArrayXd window = 0.54 - 0.46 * Eigen::ArrayXd::LinSpaced(width, 0, 2 * pi).cos();
  const MatrixXd filters = mel_filters(size / 2 + 1, audio.rate);

  Eigen::FFT<double> fft;
  fft.SetFlag(Eigen::FFT<double>::HalfSpectrum);
  Eigen::VectorXd frame = Eigen::VectorXd::Zero(size);
  Eigen::VectorXcd spectrum;
  MatrixXd energies(bands, frames);
  for (Index t = 0; t < frames; ++t) {
    const Index first = t * audio.rate / 100;
    frame.head(width) =
        window * (samples.segment(first + 1, width) - 0.97 * samples.segment(first, width));
    fft.fwd(spectrum, frame);
    energies.col(t) = filters * spectrum.cwiseAbs2();
  }
  // Relative to the loudest band, so that the recording's level has no effect.
  energies = (energies.array() / std::max(energies.maxCoeff(), 1e-300) + 1e-7).log();
  const MatrixXd cosines = MatrixXd::NullaryExpr(
      cepstra, bands, [](Index c, Index band) { return std::cos(pi * c * (band + 0.5) / bands); });
  const MatrixXd plain = cosines * energies;
  const MatrixXd deltas = deltas_of(plain);
  MatrixXd all(feature_count, frames);
  all << plain, deltas, deltas_of(deltas);
  return {all.data(), all.data() + all.size()};
}

}  // namespace markova::speech
