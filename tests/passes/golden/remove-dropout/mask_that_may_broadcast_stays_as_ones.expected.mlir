module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %shape, %shape.ctl = Shape(%x) name("shape") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
    %zero, %zero.ctl = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %other, %other.ctl = Placeholder name("other") {dtype = f32} : () -> (tensor<*xf32>)
    %keeps, %keeps.ctl = Fill(%shape, %keeps.one) name("keeps") {T = i1, index_type = i32} : (tensor<*xi32>, tensor<*xi1>) -> (tensor<*xi1>)
    %y, %y.ctl = SelectV2(%keeps, %other, %zero) name("y") {T = f32} : (tensor<*xi1>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %keeps.one, %keeps.one.ctl = Const name("keeps/one") {dtype = i1, value = dense<true> : tensor<i1>} : () -> (tensor<*xi1>)
  }
}
