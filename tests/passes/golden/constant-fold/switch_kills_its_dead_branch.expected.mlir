module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = i32} : () -> (tensor<*xi32>)
    %p, %p.ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
    %data, %data.ctl = Identity(%x) name("data") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    %live, %live.ctl = Neg(%data) name("live") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    %merge, %merge.ctl = Identity(%live) name("merge") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    %y, %y.ctl = AddV2(%merge, %merge.index) name("y") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %merge.index, %merge.index.ctl = Const [%merge.ctl] name("merge/index") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
  }
}
