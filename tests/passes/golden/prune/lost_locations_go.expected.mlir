module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %average, %average.ctl = VariableV2 name("average") {_class = ["loc:@average"], dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*x!tf_type.f32ref>)
    %read, %read.ctl = Identity(%average) name("read") {T = f32} : (tensor<*x!tf_type.f32ref>) -> (tensor<*xf32>)
    %y, %y.ctl = Neg(%read) name("y") {T = f32, _class = ["loc:@read"]} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
