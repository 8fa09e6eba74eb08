module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %p, %p.ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0, 13.0, 14.0, 15.0, 16.0, 17.0, 18.0, 19.0, 20.0, 21.0, 22.0, 23.0, 24.0, 25.0, 26.0, 27.0, 28.0, 29.0, 30.0, 31.0, 32.0, 33.0, 34.0, 35.0, 36.0, 37.0, 38.0, 39.0, 40.0, 41.0, 42.0, 43.0, 44.0, 45.0, 46.0, 47.0, 48.0, 49.0, 50.0, 51.0, 52.0, 53.0, 54.0, 55.0, 56.0, 57.0, 58.0, 59.0, 60.0, 61.0, 62.0, 63.0, 64.0]> : tensor<65xf32>} : () -> (tensor<*xf32>)
    %r, %r.ctl = If(%p, %x, %w) name("r") {Tcond = i1, Tin = [f32, f32], Tout = [f32], else_branch = #tf_type.func<@right_3, {}>, then_branch = #tf_type.func<@left_2, {}>} : (tensor<*xi1>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = AddN(%r, %x, %r) name("y") {N = 3, T = f32} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @left(
        %a: tensor<*xf32> {tfg.name = "a"},
        %w: tensor<*xf32> {tfg.name = "w"})
      -> (
        tensor<*xf32> {tfg.name = "output_0"},
        tensor<*xf32> {tfg.name = "output_1"},
        tensor<*xf32> {tfg.name = "output_2"}) {
    %p, %p.ctl = Mul(%a, %w) name("p") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    return(%p, %a, %p) : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
  }
  tfg.func @right(
        %a: tensor<*xf32> {tfg.name = "a"},
        %w: tensor<*xf32> {tfg.name = "w"})
      -> (
        tensor<*xf32> {tfg.name = "output_0"},
        tensor<*xf32> {tfg.name = "output_1"},
        tensor<*xf32> {tfg.name = "output_2"}) {
    %q, %q.ctl = Sub(%a, %w) name("q") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    return(%q, %a, %q) : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
  }
  tfg.func @left_2(
        %a: tensor<*xf32> {tfg.name = "a"},
        %w: tensor<*xf32> {tfg.name = "w"})
      -> (tensor<*xf32> {tfg.name = "output_0"}) {
    %p, %p.ctl = Mul(%a, %w) name("p") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    return(%p) : tensor<*xf32>
  }
  tfg.func @right_3(
        %a: tensor<*xf32> {tfg.name = "a"},
        %w: tensor<*xf32> {tfg.name = "w"})
      -> (tensor<*xf32> {tfg.name = "output_0"}) {
    %q, %q.ctl = Sub(%a, %w) name("q") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    return(%q) : tensor<*xf32>
  }
}
