// What the entry points of NBODY6 and NBODY6++GPU share.
#pragma once

#include <dropin/dropin.hpp>
#include <runtime/prepared_sources.hpp>

namespace potentia::dropin {

/// Sources in NBODY6's units, with G = 1.
struct SentSources : runtime::PreparedSources {
  SentSources() : PreparedSources({1, 0, GravityPrecision::fast}) {}
};

/// Those of gpunb_send_, and the counts that gpunb_profile_ reports.
struct RegularSources : SentSources {
  struct Profile {
    long long sends = 0, calls = 0, targets = 0;
    double pairs = 0, send_seconds = 0, force_seconds = 0;
  };
  bool is_open = false, were_sent = false;
  Profile profile;
};

}  // namespace potentia::dropin
