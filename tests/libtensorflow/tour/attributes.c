// Attributes of every kind, which any op may have if their names start with an underscore.

#include "tour.h"

#define SHAPE_OF_SEVEN "\x12\x02\x08\x07"

static TF_Operation *add_with_attributes(TF_Graph *graph) {
  TF_OperationDescription *op = TF_NewOperationLocked(graph, "NoOp", "holder");
  TF_Tensor *tensors[] = {new_pair(1, 2), new_text("text")};
  TF_SetAttrString(op, "_string", "a\0b", 3);
  TF_SetAttrStringList(op, "_strings", (const void *[]){"ab", "cde"}, (size_t[]){2, 3}, 2);
  TF_SetAttrInt(op, "_int", -5);
  TF_SetAttrIntList(op, "_ints", DIMS(1, 2, 3), 3);
  TF_SetAttrIntList(op, "_empty", NULL, 0);
  TF_SetAttrFloat(op, "_float", 1.5F);
  TF_SetAttrFloatList(op, "_floats", (float[]){0.5F, 2}, 2);
  TF_SetAttrBool(op, "_bool", true);
  TF_SetAttrBoolList(op, "_bools", (unsigned char[]){0, 1}, 2);
  TF_SetAttrType(op, "_type", TF_HALF);
  TF_SetAttrTypeList(op, "_types", (TF_DataType[]){TF_BOOL, TF_INT64}, 2);
  TF_SetAttrShape(op, "_shape", DIMS(-1, 3), 2);
  TF_SetAttrShape(op, "_any_shape", NULL, -1);
  TF_SetAttrShapeList(op, "_shapes", (const int64_t *[]){DIMS(4), DIMS(5, 6)}, (int[]){1, 2}, 2);
  TF_SetAttrTensorShapeProto(op, "_shape_proto", SHAPE_OF_SEVEN, 4, status);
  TF_SetAttrTensorShapeProtoList(op, "_shape_protos", (const void *[]){SHAPE_OF_SEVEN},
                                 (size_t[]){4}, 1, status);
  TF_SetAttrValueProto(op, "_proto", "\x18\x2a", 2, status);
  TF_SetAttrPlaceholder(op, "_placeholder", "T");
  TF_SetAttrFuncName(op, "_function", "twice", 5);
  TF_SetAttrTensor(op, "_tensor", tensors[0], status);
  TF_SetAttrTensorList(op, "_tensors", tensors, 2, status);
  TF_DeleteTensor(tensors[0]);
  TF_DeleteTensor(tensors[1]);
  TF_Operation *holder = TF_FinishOperationLocked(op, status);
  CHECK();
  return holder;
}

static void describe_attributes(TF_Operation *op) {
  static const char *const names[] = {
      "_string", "_strings",     "_int",          "_ints",  "_float",       "_floats",
      "_bool",   "_bools",       "_type",         "_types", "_shape",       "_any_shape",
      "_shapes", "_shape_proto", "_shape_protos", "_proto", "_placeholder", "_function"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    TF_AttrMetadata about = TF_OperationGetAttrMetadata(op, names[i], status);
    bool has_size = about.type == TF_ATTR_STRING || about.type == TF_ATTR_SHAPE;
    printf("kind %d, list %d of %" PRId64 ", size %" PRId64 ", ", (int)about.type, about.is_list,
           about.list_size, has_size ? about.total_size : 0);
    TF_Buffer *value = TF_NewBuffer();
    TF_OperationGetAttrValueProto(op, names[i], value, status);
    show_buffer(names[i], value);
  }
  SHOW_NUMBER(TF_OperationGetAttrMetadata(op, "_empty", status).list_size);
  TF_OperationGetAttrMetadata(op, "none", status);
  show_code("no attribute");
  SHOW_NUMBER(TF_OperationGetNumAttrs(op));
}

static void read_numbers(TF_Operation *op) {
  int64_t ints[4];
  float floats[3];
  unsigned char bools[3];
  TF_DataType types[3];
  TF_OperationGetAttrInt(op, "_int", ints, status);
  TF_OperationGetAttrIntList(op, "_ints", ints + 1, 3, status);
  TF_OperationGetAttrFloat(op, "_float", floats, status);
  TF_OperationGetAttrFloatList(op, "_floats", floats + 1, 2, status);
  TF_OperationGetAttrBool(op, "_bool", bools, status);
  TF_OperationGetAttrBoolList(op, "_bools", bools + 1, 2, status);
  TF_OperationGetAttrType(op, "_type", types, status);
  TF_OperationGetAttrTypeList(op, "_types", types + 1, 2, status);
  for (int i = 0; i < 3; i++) {
    printf("%" PRId64 " %g %d %d\n", ints[i], floats[i], bools[i], (int)types[i]);
  }
  TF_OperationGetAttrInt(op, "_float", ints, status);
  show_code("another kind");
}

static void read_strings(TF_Operation *op) {
  char text[8] = {0};
  void *items[2];
  size_t lengths[2];
  TF_OperationGetAttrString(op, "_string", text, 3, status);
  SHOW_TEXT(text + 2);
  TF_OperationGetAttrStringList(op, "_strings", items, lengths, 2, text, 5, status);
  printf("%.*s\n", (int)lengths[1], (const char *)items[1]);
  TF_OperationGetAttrStringList(op, "_strings", items, lengths, 2, text, 4, status);
  show_code("too little room");
}

static void read_shapes_and_tensors(TF_Operation *op) {
  int64_t dims[3];
  int64_t *shapes[2];
  int ranks[2];
  TF_OperationGetAttrShape(op, "_shape", dims, 2, status);
  printf("%" PRId64 " %" PRId64 "\n", dims[0], dims[1]);
  TF_OperationGetAttrShapeList(op, "_shapes", shapes, ranks, 2, dims, 3, status);
  printf("%d %" PRId64 "\n", ranks[1], shapes[1][1]);
  TF_Buffer *proto = TF_NewBuffer();
  TF_OperationGetAttrTensorShapeProto(op, "_shape", proto, status);
  show_buffer("shape", proto);
  TF_OperationGetAttrTensorShapeProtoList(op, "_shapes", &proto, 1, status);
  show_buffer("first shape", proto);
  TF_Tensor *tensors[3];
  TF_OperationGetAttrTensor(op, "_tensor", tensors, status);
  TF_OperationGetAttrTensorList(op, "_tensors", tensors + 1, 2, status);
  for (int i = 0; i < 3; i++) {
    show_tensor("attribute", tensors[i]);
  }
}

static void change_attributes(TF_Graph *graph) {
  TF_Operation *op = finish(TF_NewOperation(graph, "NoOp", "plain"));
  TF_Buffer *value = TF_NewBufferFromString("\x18\x2a", 2);
  TF_Buffer *node_def = TF_NewBuffer();
  char name[8] = {0};
  TF_SetAttr(graph, op, "_added", value, status);
  TF_DeleteBuffer(value);
  SHOW_NUMBER(TF_OperationGetAttrNameLength(op, 0));
  TF_OperationGetAttrName(op, 0, name, status);
  SHOW_TEXT(name);
  TF_OperationToNodeDef(op, node_def, status);
  show_buffer("node", node_def);
  TF_ClearAttr(graph, op, "_added", status);
  SHOW_NUMBER(TF_OperationGetNumAttrs(op));
  TF_SetFullType(graph, op, &(TF_Buffer){"", 0});
}

void tour_attributes(void) {
  TF_Graph *graph = TF_NewGraph();
  TF_Operation *op = add_with_attributes(graph);
  describe_attributes(op);
  read_numbers(op);
  read_strings(op);
  read_shapes_and_tensors(op);
  change_attributes(graph);
  TF_DeleteGraph(graph);
}
