module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x4>} : () -> (tensor<*xf32>)
    %y, %y.ctl = Identity(%positive.fused#1) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %positive, %positive.ctl = Identity(%positive.fused#0) name("positive") {T = i1} : (tensor<*xi1>) -> (tensor<*xi1>)
    %positive.fused:2, %positive.fused.ctl = _FloeElementwise(%x) name("positive/fused") {Tin = [f32], Tout = [i1, f32], immediates = [0.0 : f32, 0.0 : f32, 1.0 : f32, 0.0 : f32], nodes = ["s", "swish", "y", "positive"], operands = [0, -1, -1, 0, 1, -1, 2, -1, -1, 2, 1, -1], operations = ["sigmoid", "multiply", "add", "greater"], outputs = [4, 3]} : (tensor<*xf32>) -> (tensor<*xi1>, tensor<*xf32>)
  }
}
