// Lends one force field to structure after structure, whatever each calls its types.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/forces/force_field.hpp>
#include <potentia/forces/retype.hpp>

namespace potentia::detail::batch {

/// It serves one system on one process, whose atoms keep their types.
template <class Exec>
class RetypedField final : public ForceField<Exec> {
 public:
  /// new_type[type] is the lent field's type for each of the borrower's.
  RetypedField(const Exec& exec, ForceField<Exec>& lent, const std::vector<int>& new_type) : lent_(lent) {
    new_type_.assign(exec, new_type);
  }

  FieldNeeds needs() const override { return lent_.needs(); }
  std::string fingerprint() const override { return lent_.fingerprint(); }

  void begin(const Exec& exec, PositionsRef<Exec> positions, ViewRef<Exec, const int*> types,
             const Neighbors<Exec>& list, const ForceOutputs<Exec>& outputs, const Index* ids) override {
    if (const Index atoms = length(*types); types_.size() != atoms)
      for_each("potentia::batch::retype", exec, atoms, Retype{{*types, *new_type_}, types_.resize(exec, atoms)});
    lent_.begin(exec, positions, *types_, list, outputs, ids);
  }
  void copy(const Exec& exec, AtomRange range) override { lent_.copy(exec, range); }
  void first_pass(const Exec& exec, AtomRange range) override { lent_.first_pass(exec, range); }
  void second_pass(const Exec& exec, AtomRange range) override { lent_.second_pass(exec, range); }
  ForceTotals finish(const Exec& exec) override { return lent_.finish(exec); }
  ForceStatus check(const Exec& exec) override { return lent_.check(exec); }

 private:
  ForceField<Exec>& lent_;
  Buffer<Exec, int> new_type_{"potentia::batch::new_types"}, types_{"potentia::batch::types"};
};

}  // namespace potentia::detail::batch
