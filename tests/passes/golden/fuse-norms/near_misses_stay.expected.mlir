module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x?x2>} : () -> (tensor<*xf32>)
    %axis, %axis.ctl = Const name("axis") {dtype = i32, value = dense<2> : tensor<1xi32>} : () -> (tensor<*xi32>)
    %epsilon, %epsilon.ctl = Const name("epsilon") {dtype = f32, value = dense<0.001> : tensor<f32>} : () -> (tensor<*xf32>)
    %middle, %middle.ctl = Const name("middle") {dtype = i32, value = dense<1> : tensor<1xi32>} : () -> (tensor<*xi32>)
    %squares, %squares.ctl = Square(%x) name("squares") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %columns, %columns.ctl = Mean(%squares, %middle) name("columns") {T = f32, keep_dims = true} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %column_root, %column_root.ctl = Sqrt(%columns) name("column_root") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %by_column, %by_column.ctl = RealDiv(%x, %column_root) name("by_column") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %u, %u.ctl = Neg(%x) name("u") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %u_squares, %u_squares.ctl = Square(%u) name("u_squares") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %u_power, %u_power.ctl = Mean(%u_squares, %axis) name("u_power") {T = f32, keep_dims = true} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %seen_root, %seen_root.ctl = Sqrt(%u_power) name("seen_root") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %seen, %seen.ctl = RealDiv(%u, %seen_root) name("seen") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %v, %v.ctl = Abs(%x) name("v") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %v_squares, %v_squares.ctl = Square(%v) name("v_squares") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %v_power, %v_power.ctl = Mean(%v_squares, %axis) name("v_power") {T = f32, keep_dims = true} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %floor, %floor.ctl = Maximum(%v_power, %epsilon) name("floor") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %v_root, %v_root.ctl = Sqrt(%floor) name("v_root") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %floored, %floored.ctl = RealDiv(%v, %v_root) name("floored") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
