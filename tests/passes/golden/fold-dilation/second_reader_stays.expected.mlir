module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x7x7x2>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<3x3x2x2>} : () -> (tensor<*xf32>)
    %block, %block.ctl = Const name("block") {dtype = i32, value = dense<2> : tensor<2xi32>} : () -> (tensor<*xi32>)
    %paddings, %paddings.ctl = Const name("paddings") {dtype = i32, value = dense<[[2, 3], [2, 3]]> : tensor<2x2xi32>} : () -> (tensor<*xi32>)
    %crops, %crops.ctl = Const name("crops") {dtype = i32, value = dense<[[0, 1], [0, 1]]> : tensor<2x2xi32>} : () -> (tensor<*xi32>)
    %spread, %spread.ctl = SpaceToBatchND(%x, %block, %paddings) name("spread") {T = f32} : (tensor<*xf32>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xf32>)
    %conv, %conv.ctl = Conv2D(%spread, %w) name("conv") {T = f32, padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = BatchToSpaceND(%conv, %block, %crops) name("y") {T = f32} : (tensor<*xf32>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xf32>)
  }
}
