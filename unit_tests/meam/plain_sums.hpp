// MEAM's energies straight from the papers' sums over pairs of neighbours, with none of the kernels' moments or sieves.
#pragma once

#include <potentia/forces/cubics.hpp>
#include <potentia/meam/tables.hpp>
#include <support/host_list.hpp>

#include <numeric>

#include "testing.hpp"

namespace potentia::test {

/// The structure's types must be the potential's elements, in order.
class PlainMeam {
 public:
  explicit PlainMeam(const MeamPotential& potential) : n_(potential.elements.size()) {
    std::vector<int> all(n_);
    std::iota(all.begin(), all.end(), 0);
    tables_ = detail::meam::tabulate(potential, all);
    for (const Values& function : tables_.pair_functions) cubics_.push_back(detail::hermite_cubics(function));
  }

  Values energies(const Structure& structure) const {
    const HostList list = make_host_list(structure, 1.3 * tables_.cutoff);
    Values result;
    for (std::size_t i = 0; i < structure.positions.size(); ++i) {
      std::vector<Neighbor> around;
      for (auto entry = list.offsets[i]; entry < list.offsets[i + 1]; ++entry) {
        const int j = list.indices[entry];
        around.push_back({detail::combine({1, -1, 0}, {list.positions[j], list.positions[i], {}}), list.types[j]});
      }
      result.push_back(energy(list.types[i], around));
    }
    return result;
  }

 private:
  struct Neighbor {
    Vec3 d;
    int type;
    double density[4] = {};
  };

  static double fade(double x) { return std::pow(1 - std::pow(1 - std::clamp(x, 0.0, 1.0), 4), 2); }

  double screening(int type, const Neighbor& j, const std::vector<Neighbor>& around) const {
    double s = fade((tables_.cutoff - detail::norm(j.d)) / tables_.cutoff_width);
    for (const Neighbor& k : around) {
      const Vec3 jk = detail::combine({1, -1, 0}, {k.d, j.d, {}});
      const double r2 = detail::dot(j.d, j.d), x_ik = detail::dot(k.d, k.d) / r2, x_jk = detail::dot(jk, jk) / r2;
      const double a = 1 - (x_ik - x_jk) * (x_ik - x_jk);
      if (&k == &j || a <= 0 || s == 0) continue;
      const auto [c_min, c_max] = tables_.screening[(type * n_ + j.type) * n_ + k.type];
      const double c = (2 * (x_ik + x_jk) + a - 2) / a;
      s *= fade((c - c_min) / (c_max - c_min));
    }
    return s;
  }

  double energy(int type, std::vector<Neighbor>& around) const {
    using namespace detail::meam;
    const Weighting weighting = tables_.rules.weighting;
    double pairs = 0, rho0 = 0, t_sum[3] = {}, t2_sum[3] = {};
    for (Neighbor& j : around) {
      const double r = detail::norm(j.d);
      if (r >= tables_.cutoff) continue;
      const double s = screening(type, j, around), *t = tables_.embeddings[j.type].t;
      const AtomicDensity& source = tables_.densities[j.type];
      for (int l = 0; l < 4; ++l)
        j.density[l] = s * source.scale * std::exp(-source.beta[l] * (r / source.re - 1)) *
                       (l > 0 && weighting == Weighting::dynamo ? t[l - 1] : 1);
      rho0 += j.density[0];
      for (int l = 0; l < 3; ++l) t_sum[l] += t[l] * j.density[0], t2_sum[l] += t[l] * t[l] * j.density[0];
      double interval, slope;
      const double place = std::modf(r / tables_.step, &interval);
      pairs += s / 2 * detail::evaluate_cubic(cubics_[type * n_ + j.type][std::size_t(interval)], place, slope);
    }
    if (rho0 == 0) return 0;

    const EmbeddingTerms& own = tables_.embeddings[type];
    double gamma = 0, reference_gamma = 0;
    const auto is_screened = [](const Neighbor& j) { return j.density[0] == 0; };
    around.erase(std::remove_if(around.begin(), around.end(), is_screened), around.end());
    for (int l = 0; l < 3; ++l) {
      const double t =
          weighting == Weighting::own ? own.t[l] : t_sum[l] / (weighting == Weighting::mean ? rho0 : t2_sum[l]);
      for (const Neighbor& j : around)
        for (const Neighbor& k : around) {
          const double c = detail::dot(j.d, k.d) / detail::norm(j.d) / detail::norm(k.d);
          const double legendre[3] = {c, c * c - 1. / 3, c * c * c - 0.6 * c};
          gamma += t * j.density[l + 1] * k.density[l + 1] * legendre[l] / (rho0 * rho0);
        }
      reference_gamma += t * own.shape[l];
    }
    const auto g = [&](double of) { return angular_factor(of, own.ibar, tables_.rules.smoothing).value; };
    const double rho = rho0 * g(gamma) / (own.background * (own.mixes_background ? g(reference_gamma) : 1));
    return pairs + embedding_energy(rho, own.strength, tables_.rules.is_linear_below_zero).value;
  }

  std::size_t n_;
  detail::meam::Tables tables_;
  std::vector<std::vector<detail::Cubic>> cubics_;
};

}  // namespace potentia::test
