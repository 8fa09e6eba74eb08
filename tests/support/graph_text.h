// Nodes in protobuf's text form, as string literals.
//
//   NODE("y", "Neg", IN("x") TYPE("T", FLOAT))

#pragma once

#define NODE(name, op, rest) "node { name: '" name "' op: '" op "' " rest "}\n"
#define IN(name) "input: '" name "' "
#define ATTR(key, value) "attr { key: '" key "' value { " value " } } "
#define TYPE(key, type) ATTR(key, "type: DT_" #type)
#define DIM(size) "dim { size: " #size " } "

// The last of `values`, such as "int_val: [1, 2]", repeats to fill the shape.
#define CONST(name, type, dims, values)                                                            \
  NODE(name, "Const",                                                                              \
       TYPE("dtype", type)                                                                         \
           ATTR("value", "tensor { dtype: DT_" #type " tensor_shape { " dims "} " values " }"))
#define INPUT(name, type) NODE(name, "Placeholder", TYPE("dtype", type))

// A list that ends with NULL, as floe_options takes it.
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
