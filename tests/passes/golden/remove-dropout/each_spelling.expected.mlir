module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %scaled, %scaled.ctl = Identity(%x) name("scaled") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %floored, %floored.ctl = Identity(%scaled) name("floored") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %cast, %cast.ctl = Identity(%x) name("cast") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %selected, %selected.ctl = Identity(%scaled) name("selected") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
