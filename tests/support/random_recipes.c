#include "support/random_recipes.h"

#define WINDOW(padding) " {strides = [1, 1, 1, 1], padding = \"" padding "\"}"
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
    {'I',
     "@c = Conv2D($I, `?:3x3x2x2xf32`)" WINDOW("SAME") ";" NORM("@c", "false") ";"
                                                                               "@ = Tanh(@n#0)"},
    {'I',
     "@c = Conv2D($I, `?:1x1x2x2xf32`)" WINDOW("VALID") ";" NORM("@c", "true") ";"
                                                                               "@ = Relu6(@n#0)"},
    {'I', "@p = Pad($I, " RIM ");@c = Conv2D(@p, `?:3x3x2x2xf32`)" WINDOW(
              "VALID") ";"
                       "@b = BiasAdd(@c, `?:2xf32`);@a = AddV2(@b, $I);@ = Relu6(@a)"},
    {'I', "@p = Pad($I, `[[0,0],[2,0],[0,2],[0,0]]:4x2xi32`);"
          "@c = DepthwiseConv2dNative(@p, `?:3x3x2x1xf32`)" WINDOW("VALID") ";" NORM(
              "@c", "false") ";@ = Relu6(@n#0)"},
    {'I', "@r = Relu($I);@p = Pad(@r, " RIM ");"
          "@ = MaxPool(@p) {ksize = [1, 3, 3, 1], strides = [1, 1, 1, 1], padding = \"VALID\"}"},
    {'I', "@p = Pad($I, " RIM ");"
          "@ = MaxPool(@p) {ksize = [1, 3, 3, 1], strides = [1, 1, 1, 1], padding = \"VALID\"}"},
    {'I', "@s = SpaceToBatchND($I, `2:2xi32`, `2:2x2xi32`);"
          "@c = Conv2D(@s, `?:3x3x2x2xf32`)" WINDOW(
              "VALID") ";"
                       "@b = BatchToSpaceND(@c, `2:2xi32`, `0:2x2xi32`);@ = Tanh(@b)"},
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
          "@c = Conv2D(@m, `?:1x1x2x2xf32`)" WINDOW(
              "SAME") ";@s = Sigmoid(@c);@g = Mul($0, @s);"
                      "@d = Conv2D(@g, `?:1x1x2x2xf32`)" WINDOW(
                          "SAME") ";@a = AddV2(@d, @m);@ = Tanh(@a)"},
    {'I', "@g = Mul($I, `?:2xf32`);@a = AddV2(@g, `?:2xf32`);"
          "@c = Conv2D(@a, `?:3x3x2x2xf32`)" WINDOW("SAME") ";@l = LeakyRelu(@c);" NORM(
              "@l", "false") ";@ = Tanh(@n#0)"},
    {'I',
     "@c = Conv2D($I, `?:3x3x1x2xf32`)" WINDOW(
         "SAME") ";@t = AddV2(@c, `3.0:f32`);"
                 "@r = Relu6(@t);@p = Mul(@c, @r);@h = Mul(@p, `0.16666667:f32`);@ = Tanh(@h)"},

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

const char random_library[] =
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
