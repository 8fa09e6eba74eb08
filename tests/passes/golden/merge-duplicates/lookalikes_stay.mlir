// passes: merge-duplicates  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %zero = Const {value = dense<0.0> : tensor<f32>}
  %minus_zero = Const {value = dense<-0.0> : tensor<f32>}
  %vector = Const {value = dense<0.0> : tensor<1xf32>}
  %waiting = Const [%x] {value = dense<0.0> : tensor<f32>}
  %size = Const {value = dense<2> : tensor<1xi32>}
  %a = Sub(%x, %zero)
  %b = Sub(%zero, %x)
  %r = RandomUniform(%size) {dtype = f32}
  %s = RandomUniform(%size) {dtype = f32}
  %low = LeakyRelu(%x) {alpha = 0.1}
  %high = LeakyRelu(%x)
  %y = AddN(%a, %b, %r, %s, %low, %high, %minus_zero, %vector, %waiting)
}
