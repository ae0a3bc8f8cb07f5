#include <potentia/mpi/md/directions.hpp>

namespace potentia::detail::mpi::domains {
namespace {

using LinkKey = std::array<int, 4>;

LinkKey key_of(const Link& link) { return {link.rank, link.image[0], link.image[1], link.image[2]}; }

/// A link as one of its ends sees it.
struct LinkEnd {
  int rank;
  LinkKey key;
  Index atoms;
  bool sends;

  LinkKey key_at_other_end() const { return {rank, -key[1], -key[2], -key[3]}; }
};

/// The ghosts that each rank gets beyond those that it would get if all links ran the other way.
struct Excess {
  std::vector<double> of_rank;

  void add(const LinkEnd& link) {
    const auto atoms = static_cast<double>(link.sends ? link.atoms : -link.atoms);
    of_rank[link.rank] -= atoms, of_rank[link.key[0]] += atoms;
  }
  double square() const { return std::inner_product(of_rank.begin(), of_rank.end(), of_rank.begin(), 0.0); }
};

/// The sending end of each link that has atoms at both ends, with the fewer of those. The heaviest come first.
std::vector<LinkEnd> busy_links(const std::vector<LinkEnd>& ends) {
  std::map<std::pair<int, LinkKey>, Index> atoms;
  for (const LinkEnd& end : ends) atoms[{end.rank, end.key}] = end.atoms;
  std::vector<LinkEnd> links;
  for (LinkEnd end : ends) {
    end.atoms = lesser(end.atoms, atoms[{end.key[0], end.key_at_other_end()}]);
    if (end.sends && end.atoms > 0) links.push_back(end);
  }
  std::stable_sort(links.begin(), links.end(), [](const LinkEnd& a, const LinkEnd& b) { return a.atoms > b.atoms; });
  return links;
}

}  // namespace

void Directions::even_out(Communicator& comm, const std::vector<Link>& links, const std::vector<Index>& atoms) {
  std::vector<LinkEnd> own;
  for (std::size_t k = 0; k < links.size(); ++k)
    if (atoms[k] > 0) own.push_back({comm.rank(), key_of(links[k]), atoms[k], links[k].is_below});
  std::vector<LinkEnd> busy = busy_links(comm.from_all_ranks(own));

  Excess downwards{std::vector<double>(comm.size())}, greedy = downwards;
  for (LinkEnd& link : busy) {
    downwards.add(link);
    link.sends = greedy.of_rank[link.key[0]] <= greedy.of_rank[link.rank];
    greedy.add(link);
  }
  sends_.clear();
  if (2 * greedy.square() >= downwards.square()) return;
  for (const LinkEnd& link : busy) {
    if (link.rank == comm.rank()) sends_[link.key] = link.sends;
    if (link.key[0] == comm.rank()) sends_[link.key_at_other_end()] = !link.sends;
  }
}

bool Directions::sends(const Link& link) const {
  const auto found = sends_.find(key_of(link));
  return found != sends_.end() ? found->second : link.is_below;
}

}  // namespace potentia::detail::mpi::domains
