// Lists what HDF5's two kinds of B-tree hold. Nothing is searched, so keys need not be in order.

#include "formats/hdf5/file.h"

// A tree this deep has more records than any file has bytes.
#define MAX_DEPTH 64
// The signature, version, type and checksum of a version 2 node.
#define NODE_OVERHEAD 10

static floe_status walk_v1(floe_hdf5_file *file, uint64_t address, size_t key_size, int depth,
                           floe_hdf5_records *records) {
  floe_hdf5_cursor node = floe_hdf5_at(file, address);
  if (!floe_hdf5_signature(&node, "TREE") || depth > MAX_DEPTH) {
    return floe_hdf5_damaged("a B-tree");
  }
  floe_hdf5_take(&node, 1); // The type.
  bool is_leaf = floe_hdf5_number(&node, 1) == 0;
  uint64_t count = floe_hdf5_number(&node, 2);
  floe_hdf5_take(&node, 2 * file->offset_size); // The siblings.
  for (uint64_t i = 0; i < count; i++) {
    floe_bytes entry = floe_hdf5_take(&node, key_size + file->offset_size);
    FLOE_TRY(floe_hdf5_finish(&node, "a B-tree"));
    FLOE_TRY(floe_hdf5_spend(file, entry.size));
    if (is_leaf) {
      FLOE_TRY(FLOE_PUSH(file->arena, records, entry));
    } else {
      floe_hdf5_cursor child = {file, floe_bytes_skip(entry, key_size)};
      FLOE_TRY(walk_v1(file, floe_hdf5_address(&child), key_size, depth + 1, records));
    }
  }
  return floe_hdf5_finish(&node, "a B-tree");
}

floe_status floe_hdf5_btree_v1(floe_hdf5_file *file, uint64_t address, size_t key_size,
                               floe_hdf5_records *records) {
  return walk_v1(file, address, key_size, 0, records);
}

// A pointer to a child is its address, its number of records, and the number in its whole subtree.
// The widths of those numbers follow from how many records could fit.
typedef struct {
  floe_hdf5_file *file;
  size_t record_size;
  size_t count_width;
  size_t total_widths[MAX_DEPTH + 1]; // By the depth of the child. A leaf has no total.
} tree_v2;

static floe_status walk_v2(const tree_v2 *tree, uint64_t address, size_t depth, uint64_t count,
                           floe_hdf5_records *records) {
  floe_hdf5_file *file = tree->file;
  floe_hdf5_cursor node = floe_hdf5_at(file, address);
  if (!floe_hdf5_signature(&node, depth ? "BTIN" : "BTLF")) {
    return floe_hdf5_damaged("a B-tree");
  }
  FLOE_TRY(floe_hdf5_spend(file, NODE_OVERHEAD));
  floe_hdf5_take(&node, 2); // The version and the type.
  for (uint64_t i = 0; i < count; i++) {
    floe_bytes record = floe_hdf5_take(&node, tree->record_size);
    FLOE_TRY(floe_hdf5_finish(&node, "a B-tree"));
    FLOE_TRY(floe_hdf5_spend(file, record.size));
    FLOE_TRY(FLOE_PUSH(file->arena, records, record));
  }
  for (uint64_t i = 0; depth && i <= count; i++) {
    uint64_t child = floe_hdf5_address(&node);
    uint64_t child_count = floe_hdf5_number(&node, tree->count_width);
    floe_hdf5_take(&node, tree->total_widths[depth - 1]);
    FLOE_TRY(floe_hdf5_finish(&node, "a B-tree"));
    FLOE_TRY(walk_v2(tree, child, depth - 1, child_count, records));
  }
  return FLOE_OK;
}

floe_status floe_hdf5_btree_v2(floe_hdf5_file *file, uint64_t address, floe_hdf5_records *records) {
  floe_hdf5_cursor header = floe_hdf5_at(file, address);
  bool is_tree = floe_hdf5_signature(&header, "BTHD");
  floe_hdf5_take(&header, 2); // The version and the type.
  uint64_t node_size = floe_hdf5_number(&header, 4);
  tree_v2 tree = {file, floe_hdf5_number(&header, 2)};
  size_t depth = floe_hdf5_number(&header, 2);
  floe_hdf5_take(&header, 2); // When nodes split and merge.
  uint64_t root = floe_hdf5_address(&header);
  uint64_t root_count = floe_hdf5_number(&header, 2);
  if (!is_tree || header.is_overrun || depth > MAX_DEPTH || !tree.record_size ||
      node_size <= NODE_OVERHEAD) {
    return floe_hdf5_damaged("a B-tree");
  }
  uint64_t room = node_size - NODE_OVERHEAD;
  uint64_t most_in_subtree = room / tree.record_size;
  tree.count_width = floe_hdf5_width(most_in_subtree);
  for (size_t level = 1; level <= depth; level++) {
    size_t pointer_size = file->offset_size + tree.count_width + tree.total_widths[level - 1];
    uint64_t most_in_node = (room - pointer_size) / (tree.record_size + pointer_size);
    most_in_subtree = (most_in_node + 1) * most_in_subtree + most_in_node;
    tree.total_widths[level] = floe_hdf5_width(most_in_subtree);
  }
  return root == FLOE_HDF5_NOWHERE ? FLOE_OK : walk_v2(&tree, root, depth, root_count, records);
}
