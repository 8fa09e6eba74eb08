#include "support/random_recipes.h"

#define SAME " {strides = [1, 1, 1, 1], padding = \"SAME\"}"
#define VALID " {strides = [1, 1, 1, 1], padding = \"VALID\"}"
#define NORM(input, training)                                                                      \
  "@n:6 = FusedBatchNormV3(" input ", `?:2xf32`, `?:2xf32`, `?:2xf32`, `+:2xf32`) "                \
  "{is_training = " training ", epsilon = 0.1}"
#define RIM "`[[0,0],[1,1],[1,1],[0,0]]:4x2xi32`"
#define BATCH(input)                                                                               \
  "@s = Shape(" input ");"                                                                         \
  "@b = StridedSlice(@s, `0:1xi32`, `1:1xi32`, `1:1xi32`) {shrink_axis_mask = 1};"
// @q is an image as [batch,4,8], and back.
#define AS_ROWS "@q = Reshape($I, `[-1,4,8]:3xi32`);"
#define AS_IMAGE(rows) "@ = Reshape(" rows ", `[-1,4,4,2]:4xi32`)"
#define ROW_MEAN(input) "Mean(" input ", `-1:1xi32`) {keep_dims = true};"
// A recurrent layer of the library, over the rows of an image.
#define RECURRENT(cell, first, width)                                                              \
  "@r:2 = tfg." cell "_layer($I, " first ", `?:8x" width "xf32`, `?:4x" width "xf32`, `?:" width   \
  "xf32`);"
#define WRITE(op, handle) "@t = Tanh($V);!@a = " op "(" handle ", @t)"

const random_recipe random_recipes[] = {
    {'S', "@ = Identity(`?:f32`)"},
    {'S', "@ = AddV2($S, $S)"},
    {'S', "@ = Mean($M, `[0,1]:2xi32`)"},
    {'S', "@ = Mean($I, `[0,1,2,3]:4xi32`)"},
    {'S', "@ = Mean($L, `0:i32`)"},
    {'S', "@ = Cast($C) {DstT = f32}"},
    {'S', "@ = Cast($F) {DstT = f32}"},
    {'S', "@u:4 = Unpack($V) {num = 4};@ = Sub(@u#3, @u#1)"},
    {'S', "@ = PlaceholderWithDefault($S) {shape = #tf_type.shape<>}"},
    {'S', "@p:2 = IdentityN($V, $S);@ = Neg(@p#1)"},

    {'V', "@ = Neg(`?:4xf32`)"},
    {'V', "@ = Fill(`4:1xi32`, $S)"},
    {'V', "@ = Sub($V, $V)"},
    {'V', "@ = Identity($V)"},
    {'V', "@ = StopGradient($V)"},
    {'V', "@ = Max($M, `0:i32`)"},
    {'V', "@ = Pack($S, $S, $S, $0)"},
    {'V', "@h:2 = Split(`0:i32`, $V) {num_split = 2};@ = ConcatV2(@h#1, @h#0, `0:i32`)"},
    {'V', "@k:2 = TopKV2($V, `4:i32`);@ = Identity(@k#0)"},
    {'V', "@ = Select($F, $V, $V)"},
    {'V', "@ = CheckNumerics($V) {message = \"finite\"}"},
    {'V', "@ = ReadVariableOp($R) {dtype = f32}"},
    {'V', "@ = ResourceGather($R, `[3,1,1,0]:4xi32`) {dtype = f32}"},
    {'V', "@ = Identity($r)"},
    {'V', "@ = AddV2($r, $V)"},
    {'V', "@ = tfg.total($V, $V, $V) {N = 3, T = f32}"},
    {'V', "@ = PartitionedCall($V) {f = #tf_type.func<@@twice, {T = f32}>, Tout = [f32]}"},

    {'M', "@ = AddV2($M, $V)"},
    {'M', "@p = Mul($M, $M);@ = Tanh(@p)"},
    {'M', "@a = AddV2($M, $V);@b = AddV2($1, $0);@ = Maximum(@a, @b)"},
    {'M', "@ = Mul(`1.0:4xf32`, $M)"},
    {'M', "@ = Sub($M, `0.0:f32`)"},
    {'M', "@o = OnesLike($M);@ = Mul(@o, $V)"},
    {'M', "@t = Tanh($M);@z = ZerosLike(@t);@ = AddV2($S, @z)"},
    {'M', "@a = Neg($M);@ = Neg(@a)"},
    {'M', "@a = Neg($M);@p = Mul(@a, `?:f32`);@ = AddV2($M, @p)"},
    {'M', "@ = Relu($M)"},
    {'M', "@ = Softmax($M)"},
    {'M', "@ = SelectV2($F, $M, $M)"},
    {'M', "@d = Cast($M) {DstT = f64};@ = Cast(@d) {DstT = f32}"},
    {'M', "@t = Transpose($M, `[1,0]:2xi32`);@ = Transpose(@t, `[1,0]:2xi32`)"},
    {'M', "@t = Transpose($M, `[1,0]:2xi32`);@p = MatMul(@t, `?:4x4xf32`) {transpose_a = true};"
          "@ = Tanh(@p)"},
    {'M', "@p = MatMul($M, `?:4x4xf32`);@b = BiasAdd(@p, $V);@g = Mul(@b, $V);@ = Tanh(@g)"},
    {'M', "@p = MatMul($M, `?:4x4xf32`) {transpose_b = true};@g = Mul(@p, `?:4xf32`);"
          "@b = Sub(@g, `?:4xf32`);@ = Sigmoid(@b)"},
    {'M', "@p = MatMul($M, `?:4x4xf32`);@g = Mul(@p, `?:4xf32`);@b = AddV2(@g, @p);@ = Tanh(@b)"},
    {'M', "@e = ExpandDims($M, `1:i32`);@ = Squeeze(@e) {squeeze_dims = [1]}"},
    {'M', "@a = Reshape($M, `[-1,2,2]:3xi32`);@s = Shape($M);@ = Reshape(@a, @s)"},
    {'M', BATCH("$M") "@p = Pack(@b, `-1:i32`);@ = Reshape($M, @p)"},
    {'M', BATCH("$I") "@p = Pack(@b, `4:i32`);@ = BroadcastTo($V, @p)"},
    {'M', "@m = Mean($M, `1:i32`);@e = ExpandDims(@m, `1:i32`);@ = Sub($0, @e)"},
    {'M', "@ = Mean($I, `[1,3]:2xi32`)"},
    {'M', "@ = EnsureShape($M) {shape = #tf_type.shape<?x4>}"},
    {'M', "@ = Slice($M, `0:2xi32`, `[-1,4]:2xi32`)"},
    {'M', "@ = tfg.twice($M) {T = f32}"},

    {'I', "@e = Reshape($M, `[-1,4,1,1]:4xi32`);@ = AddV2($I, @e)"},
    {'I', "@c = Conv2D($I, `?:3x3x2x2xf32`)" SAME ";" NORM("@c", "false") ";"
                                                                          "@ = Tanh(@n#0)"},
    {'I', "@c = Conv2D($I, `?:1x1x2x2xf32`)" VALID ";" NORM("@c", "true") ";"
                                                                          "@ = Relu6(@n#0)"},
    {'I', "@p = Pad($I, " RIM ");@c = Conv2D(@p, `?:3x3x2x2xf32`)" VALID
          ";@b = BiasAdd(@c, `?:2xf32`);@a = AddV2(@b, $I);@ = Relu6(@a)"},
    {'I', "@p = Pad($I, `[[0,0],[2,0],[0,2],[0,0]]:4x2xi32`);"
          "@c = DepthwiseConv2dNative(@p, `?:3x3x2x1xf32`)" VALID
          ";" NORM("@c", "false") ";@ = Relu6(@n#0)"},
    {'I', "@r = Relu($I);@p = Pad(@r, " RIM ");"
          "@ = MaxPool(@p) {ksize = [1, 3, 3, 1], strides = [1, 1, 1, 1], padding = \"VALID\"}"},
    {'I', "@p = Pad($I, " RIM ");"
          "@ = MaxPool(@p) {ksize = [1, 3, 3, 1], strides = [1, 1, 1, 1], padding = \"VALID\"}"},
    {'I', "@s = SpaceToBatchND($I, `2:2xi32`, `2:2x2xi32`);"
          "@c = Conv2D(@s, `?:3x3x2x2xf32`)" VALID
          ";@b = BatchToSpaceND(@c, `2:2xi32`, `0:2x2xi32`);@ = Tanh(@b)"},
    {'I', "@t = Transpose($I, `[0,3,1,2]:4xi32`);@ = Transpose(@t, `[0,3,2,1]:4xi32`)"},

    {'M', "@m = " ROW_MEAN("$M") "@d = SquaredDifference($0, @m);@v = " ROW_MEAN(
              "@d") "@e = AddV2(@v, `+:f32`);@r = Rsqrt(@e);@c = Sub($0, @m);@n = Mul(@c, @r);"
                    "@g = Mul(@n, `?:4xf32`);@ = AddV2(@g, $V)"},
    {'I',
     AS_ROWS "@m = " ROW_MEAN("@q") "@c = Sub(@q, @m);@d = Square(@c);@v = " ROW_MEAN(
         "@d") "@e = AddV2(@v, `+:f32`);@r = Rsqrt(@e);@g = Mul(@r, `?:8xf32`);@a = Mul(@q, @g);"
               "@b = Mul(@m, @g);@t = Sub(`?:8xf32`, @b);@n = AddV2(@a, @t);" AS_IMAGE("@n")},
    {'M', "@d = Square($M);@v = " ROW_MEAN(
              "@d") "@e = AddV2(@v, `+:f32`);@r = Sqrt(@e);"
                    "@n = RealDiv($M, @r);@g = Mul(@n, `?:4xf32`);@ = Tanh(@g)"},
    {'I', AS_ROWS "@k = Tanh(@q);@s = BatchMatMulV2(@k, @q) {adj_y = true};@g = Mul(@s, `?:f32`);"
                  "@m = AddV2(@g, $V);@w = Softmax(@m);@a = BatchMatMulV2(@w, @k);" AS_IMAGE("@a")},
    {'I', "@q = Transpose($I, `[0,2,1,3]:4xi32`);@h = Tanh($I);"
          "@k = Transpose(@h, `[0,2,3,1]:4xi32`);@s = BatchMatMulV2(@q, @k);"
          "@g = RealDiv(@s, `+:f32`);@w = Softmax(@g);@a = BatchMatMulV2(@w, @q);"
          "@ = Transpose(@a, `[0,2,1,3]:4xi32`)"},
    {'I', AS_ROWS "@p = BatchMatMulV2(@q, `?:8x8xf32`);@b = AddV2(@p, `?:8xf32`);"
                  "@s = Sigmoid(@b);@w = Mul(@b, @s);@t = Tanh(@w);" AS_IMAGE("@t")},
    {'M', "@p = MatMul($M, `?:4x4xf32`);@a = AddV2(@p, $M);@r = Relu(@a);@ = Minimum(@r, `+:f32`)"},
    {'M', "@p = MatMul($M, `?:4x4xf32`);@h = Mul(@p, `0.5:f32`);@d = Mul(@p, `0.70710678:f32`);"
          "@e = Erf(@d);@a = AddV2(@e, `1.0:f32`);@g = Mul(@h, @a);@ = Tanh(@g)"},

    {'I', "@m = Mean($I, `[1,2]:2xi32`) {keep_dims = true};"
          "@c = Conv2D(@m, `?:1x1x2x2xf32`)" SAME
          ";@s = Sigmoid(@c);@g = Mul($0, @s);@d = Conv2D(@g, `?:1x1x2x2xf32`)" SAME
          ";@a = AddV2(@d, @m);@ = Tanh(@a)"},
    {'I', "@g = Mul($I, `?:2xf32`);@a = AddV2(@g, `?:2xf32`);"
          "@c = Conv2D(@a, `?:3x3x2x2xf32`)" SAME
          ";@l = LeakyRelu(@c);" NORM("@l", "false") ";@ = Tanh(@n#0)"},
    {'I', "@c = Conv2D($I, `?:3x3x1x2xf32`)" SAME
          ";@t = AddV2(@c, `3.0:f32`);@r = Relu6(@t);@p = Mul(@c, @r);@h = Mul(@p, "
          "`0.16666667:f32`);@ = Tanh(@h)"},

    {'I',
     "@e = Conv2D($I, `?:1x1x2x6xf32`)" SAME
     ";@r = Relu6(@e);@d = DepthwiseConv2dNative(@r, `?:3x3x6x1xf32`)" SAME
     ";@t = Tanh(@d);@c = Conv2D(@t, `?:1x1x6x2xf32`)" SAME ";@a = AddV2(@c, $I);@ = Tanh(@a)"},
    {'I',
     "@d = DepthwiseConv2dNative($I, `?:3x3x2x1xf32`)" SAME
     ";@t = Tanh(@d);@m = Mean(@t, `[1,2]:2xi32`) {keep_dims = true};"
     "@a = Conv2D(@m, `?:1x1x2x1xf32`)" SAME ";@r = Relu(@a);@b = Conv2D(@r, `?:1x1x1x2xf32`)" SAME
     ";@s = Sigmoid(@b);@g = Mul(@t, @s);@ = Conv2D(@g, `?:1x1x2x2xf32`)" SAME},
    {'M', "@c = Conv2D($I, `?:3x3x2x2xf32`)" SAME
          ";@a = AddV2(@c, $I);@t = Tanh(@a);@s = Conv2D(@t, `?:1x1x2x1xf32`) {strides = [1, 2, 2, "
          "1], padding = \"VALID\"};"
          "@ = Reshape(@s, `[-1,4]:2xi32`)"},

    // With a fixed batch, a first state of zeros is a constant.
    {'M', "@ = ZerosLike($M)"},
    {'M', "@z = ZerosLike($M);" RECURRENT("simple", "@z", "4") "@ = Identity(@r#0)"},
    {'M', "@z = ZerosLike($M);" RECURRENT("gated", "@z", "8") "@ = Mean(@r#1, `0:i32`)"},
    {'M', RECURRENT("simple", "$M", "4") "@ = Mean(@r#1, `0:i32`)"},
    {'M', RECURRENT("gated", "$M", "8") "@ = Tanh(@r#0)"},

    {'L', "@ = Identity($V)"},
    {'L', "@ = ConcatV2($L, $V, `0:i32`)"},
    {'L', "@ = Reshape($M, `-1:1xi32`)"},

    {'C', "@ = Identity(`?:i32`)"},
    {'C', "@a = AddV2($C, $C);@ = FloorMod(@a, `5:i32`)"},
    {'C', "@s = Size($L);@ = FloorMod(@s, `3:i32`)"},
    {'C', "@ = Rank($M)"},
    {'C', BATCH("$M") "@ = Identity(@b)"},
    {'C', "@s = VariableShape($R);@ = Sum(@s, `0:i32`)"},
    {'C', "@ = LookupTableFindV2($T, $C, `0:i32`)"},
    {'C', "@ = tfg.twice($C) {T = i32}"},

    {'F', "@ = Identity(`?:i1`)"},
    {'F', "@ = LogicalNot($F)"},
    {'F', "@ = LogicalAnd($F, $F)"},
    {'F', "@ = Less($C, $C)"},
    {'F', "@ = VarIsInitializedOp($R)"},
    {'R', "@ = Identity($R)"},
    {'W', "@ = Identity($W)"},

    {0, "!@a = NoOp()"},
    {0, "!@a = Assert($K, $S)"},
    {0, "!@a = Assert(`true:i1`, $V)"},
    {'V', "!@ = Identity($V)"},
    {'V', "!@ = ReadVariableOp($W) {dtype = f32}"},
    {'V', "!@a = ReadVariableOp($W) {dtype = f32};!@ = Sub(@a, $V)"},
    {'V', "!@ = ResourceGather($W, `[2,0,1,3]:4xi32`) {dtype = f32}"},
    {'V', "!@ = Neg($w)"},
    {0, WRITE("AssignVariableOp", "$W")},
    {0, WRITE("AssignAddVariableOp", "$W")},
    {0, WRITE("Assign", "$w")},
    {'V', WRITE("AssignSub", "$w") ";!@ = Neg(@a)"},
};

const size_t random_recipe_count = sizeof random_recipes / sizeof *random_recipes;

#define OF_T "!tf_type.tensor {tfg.type_attr = \"T\""

#define LIST_TYPE "!tf_type.variant"
#define STEP_ARGUMENTS                                                                             \
  "(%i: i32, %h: f32, %hs: " LIST_TYPE ", %xs: " LIST_TYPE ", %w: f32, %u: f32, %b: f32)"

// Gives the last state and all states, as Keras writes it. `step` makes %next from %xw, %hu and %b.
#define RECURRENT_LAYER(cell, step)                                                                \
  "tfg.func @" cell                                                                                \
  "_layer(%image: f32, %first: f32, %w: f32, %u: f32, %b: f32) -> (f32, f32) {\n"                  \
  "  %zero = Const {value = dense<0> : tensor<i32>}\n"                                             \
  "  %steps = Const {value = dense<4> : tensor<i32>}\n"                                            \
  "  %dims = Const {value = dense<[-1, 4, 8]> : tensor<3xi32>}\n"                                  \
  "  %order = Const {value = dense<[1, 0, 2]> : tensor<3xi32>}\n"                                  \
  "  %of_x = Const {value = dense<[-1, 8]> : tensor<2xi32>}\n"                                     \
  "  %of_h = Const {value = dense<[-1, 4]> : tensor<2xi32>}\n"                                     \
  "  %rows = Reshape(%image, %dims)\n"                                                             \
  "  %by_time = Transpose(%rows, %order)\n"                                                        \
  "  %xs = TensorListFromTensor(%by_time, %of_x)\n"                                                \
  "  %hs = TensorListReserve(%of_h, %steps) {element_dtype = f32}\n"                               \
  "  %loop:7 = StatelessWhile(%zero, %first, %hs, %xs, %w, %u, %b)"                                \
  " {cond = @has_steps, body = @" cell "_step}\n"                                                  \
  "  %all = TensorListStack(%loop#2, %of_h) {element_dtype = f32}\n"                               \
  "  return(%loop#1, %all)\n"                                                                      \
  "}\n"                                                                                            \
  "tfg.func @" cell "_step" STEP_ARGUMENTS " -> (i32, f32, " LIST_TYPE ", " LIST_TYPE              \
  ", f32, f32, f32) {\n"                                                                           \
  "  %one = Const {value = dense<1> : tensor<i32>}\n"                                              \
  "  %of_x = Const {value = dense<[-1, 8]> : tensor<2xi32>}\n"                                     \
  "  %x = TensorListGetItem(%xs, %i, %of_x) {element_dtype = f32}\n"                               \
  "  %xw = MatMul(%x, %w)\n"                                                                       \
  "  %hu = MatMul(%h, %u)\n" step "  %written = TensorListSetItem(%hs, %i, %next)\n"               \
  "  %later = AddV2(%i, %one)\n"                                                                   \
  "  return(%later, %next, %written, %xs, %w, %u, %b)\n"                                           \
  "}\n"

#define SIMPLE_STEP                                                                                \
  "  %biased = BiasAdd(%xw, %b)\n"                                                                 \
  "  %sum = AddV2(%biased, %hu)\n"                                                                 \
  "  %next = Tanh(%sum)\n"

#define GATED_STEP                                                                                 \
  "  %sum = AddV2(%xw, %hu)\n"                                                                     \
  "  %biased = BiasAdd(%sum, %b)\n"                                                                \
  "  %halves:2 = Split(%one, %biased) {num_split = 2}\n"                                           \
  "  %gate = Sigmoid(%halves#0)\n"                                                                 \
  "  %candidate = Tanh(%halves#1)\n"                                                               \
  "  %change = Sub(%candidate, %h)\n"                                                              \
  "  %taken = Mul(%gate, %change)\n"                                                               \
  "  %next = AddV2(%h, %taken)\n"

#define RECURRENT_LAYERS RECURRENT_LAYER("simple", SIMPLE_STEP) RECURRENT_LAYER("gated", GATED_STEP)

const char random_library[] = RECURRENT_LAYERS
    "tfg.func @has_steps" STEP_ARGUMENTS " -> (i1) {\n"
    "  %steps = Const {value = dense<4> : tensor<i32>}\n"
    "  %more = Less(%i, %steps)\n"
    "  return(%more)\n"
    "}\n"
    "tfg.func generic @total(%xs: " OF_T ", tfg.number_attr = \"N\"}) -> (" OF_T "})\n"
    "    attributes {tfg.func_attrs = {N = {function_type = \"int\"}, "
    "T = {function_type = \"type\"}}} {\n"
    "  %sum = AddN(%xs) {N = #tf_type.placeholder<\"N\">, T = #tf_type.placeholder<\"T\">}\n"
    "  %y = get_result(%sum) \"sum\" : 0\n"
    "  return(%y)\n"
    "}\n"
    "tfg.func generic @twice(%x: " OF_T "}) -> (" OF_T "})\n"
    "    attributes {tfg.func_attrs = {T = {function_type = \"type\"}}} {\n"
    "  %sum = tfg.total(%x, %x) {N = 2, T = #tf_type.placeholder<\"T\">}\n"
    "  %y = get_result(%sum) \"output_0\" : 0\n"
    "  return(%y)\n"
    "}\n";
