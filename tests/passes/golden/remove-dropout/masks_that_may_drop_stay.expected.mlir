module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %shape, %shape.ctl = Shape(%x) name("shape") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
    %zero, %zero.ctl = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %one, %one.ctl = Const name("one") {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %noise, %noise.ctl = RandomUniform(%shape) name("noise") {T = i32, dtype = f32} : (tensor<*xi32>) -> (tensor<*xf32>)
    %positive, %positive.ctl = Greater(%noise, %zero) name("positive") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xi1>)
    %nearly_one, %nearly_one.ctl = Const name("nearly_one") {dtype = f32, value = dense<0.99999994> : tensor<f32>} : () -> (tensor<*xf32>)
    %sum, %sum.ctl = Add(%nearly_one, %noise) name("sum") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %nearly_all, %nearly_all.ctl = Floor(%sum) name("nearly_all") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %two, %two.ctl = Add(%one, %one) name("two") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %shifted, %shifted.ctl = Add(%two, %noise) name("shifted") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %three, %three.ctl = Add(%two, %one) name("three") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %rounded_up, %rounded_up.ctl = Less(%shifted, %three) name("rounded_up") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xi1>)
    %half_noise, %half_noise.ctl = Cast(%noise) name("half_noise") {DstT = f16, SrcT = f32} : (tensor<*xf32>) -> (tensor<*xf16>)
    %half_one, %half_one.ctl = Cast(%one) name("half_one") {DstT = f16, SrcT = f32} : (tensor<*xf32>) -> (tensor<*xf16>)
    %narrowed, %narrowed.ctl = Less(%half_noise, %half_one) name("narrowed") {T = f16} : (tensor<*xf16>, tensor<*xf16>) -> (tensor<*xi1>)
  }
}
