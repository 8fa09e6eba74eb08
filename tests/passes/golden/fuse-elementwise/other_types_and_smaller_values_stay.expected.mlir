module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x4>} : () -> (tensor<*xf32>)
    %row, %row.ctl = Placeholder name("row") {dtype = f32, shape = #tf_type.shape<4>} : () -> (tensor<*xf32>)
    %n, %n.ctl = Placeholder name("n") {dtype = i32, shape = #tf_type.shape<?x4>} : () -> (tensor<*xi32>)
    %small, %small.ctl = Exp(%row) name("small") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = Mul(%x, %small) name("y") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %twice, %twice.ctl = AddV2(%n, %n) name("twice") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %z, %z.ctl = Mul(%twice, %n) name("z") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
  }
}
