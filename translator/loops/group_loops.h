// The loops of each kind of group. The members' buffers come whole; those that are inner shrink here.
#pragma once

#include "hdfg/passes/group_finder.h"
#include "translator/loops/members.h"

namespace hdfg::loops {

/// One loop over the rows, in which each member computes its part of a row, or of a block of rows.
void lower_group(Builder& builder, const RowGroup& group, std::vector<Member> members);

/// One loop over the elements, with the results that later members read in variables.
void lower_group(Builder& builder, const SiblingGroup& group, std::vector<Member> members);

/// One loop over the tiles of the last member, in which each other member computes what that tile needs.
void lower_group(Builder& builder, const StencilGroup& group, std::vector<Member> members);

}  // namespace hdfg::loops
