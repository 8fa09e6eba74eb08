// passes: simplify-algebra,remove-identities  outputs: y,z
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x3>}
  %i = Placeholder {dtype = i32, shape = #tf_type.shape<*>}
  %ones = Const {value = dense<1.0> : tensor<3xf32>}
  %zero = Const {value = dense<0.0> : tensor<f32>}
  %minus_zero = Const {value = dense<-0.0> : tensor<f32>}
  %int_zero = Const {value = dense<0> : tensor<i32>}
  %yes = Const {value = dense<true> : tensor<i1>}
  %a = Mul(%ones, %x)
  %b = RealDiv(%a, %ones)
  %c = Sub(%b, %zero)
  %d = AddV2(%c, %minus_zero)
  %e = Neg(%d)
  %f = Neg(%e)
  %g = Cast(%f) {DstT = f64}
  %h = Cast(%g) {DstT = f32}
  %y = SelectV2(%yes, %h, %zero)
  %z = AddV2(%int_zero, %i)
}
