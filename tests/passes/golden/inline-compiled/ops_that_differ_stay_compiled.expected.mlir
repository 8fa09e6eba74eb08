module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %i, %i.ctl = Placeholder name("i") {dtype = i32} : () -> (tensor<*xi32>)
    %rows, %rows.ctl = PartitionedCall(%x, %i) name("rows") {Tin = [f32, i32], Tout = [f32], _XlaMustCompile = true, f = #tf_type.func<@pick_3, {}>} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %noise, %noise.ctl = PartitionedCall name("noise") {Tin = [], Tout = [f32], _XlaMustCompile = true, f = #tf_type.func<@draw_4, {}>} : () -> (tensor<*xf32>)
    %whole, %whole.ctl = PartitionedCall(%x) name("whole") {Tin = [f32], Tout = [i32], _XlaMustCompile = true, f = #tf_type.func<@truncate_5, {}>} : (tensor<*xf32>) -> (tensor<*xi32>)
  }
  tfg.func @pick(
        %a: tensor<*xf32> {tfg.name = "a"},
        %indices: tensor<*xi32> {tfg.name = "indices"})
      -> (tensor<*xf32> {tfg.name = "output_0"}) {
    %picked, %picked.ctl = GatherNd(%a, %indices) name("picked") {Tindices = i32, Tparams = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    return(%picked) : tensor<*xf32>
  }
  tfg.func @draw()
      -> (tensor<*xf32> {tfg.name = "output_0"}) {
    %pair, %pair.ctl = Const name("pair") {dtype = i32, value = dense<[1, 2]> : tensor<2xi32>} : () -> (tensor<*xi32>)
    %drawn, %drawn.ctl = StatelessRandomUniform(%pair, %pair) name("drawn") {Tseed = i32, dtype = f32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xf32>)
    return(%drawn) : tensor<*xf32>
  }
  tfg.func @truncate(%a: tensor<*xf32> {tfg.name = "a"})
      -> (tensor<*xi32> {tfg.name = "output_0"}) {
    %cast, %cast.ctl = Cast(%a) name("cast") {DstT = i32, SrcT = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
    return(%cast) : tensor<*xi32>
  }
  tfg.func @pick_3(
        %a: tensor<*xf32> {tfg.name = "a"},
        %indices: tensor<*xi32> {tfg.name = "indices"})
      -> (tensor<*xf32> {tfg.name = "output_0"}) {
    %picked, %picked.ctl = GatherNd(%a, %indices) name("picked") {Tindices = i32, Tparams = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    return(%picked) : tensor<*xf32>
  }
  tfg.func @draw_4()
      -> (tensor<*xf32> {tfg.name = "output_0"}) {
    %pair, %pair.ctl = Const name("pair") {dtype = i32, value = dense<[1, 2]> : tensor<2xi32>} : () -> (tensor<*xi32>)
    %drawn, %drawn.ctl = StatelessRandomUniform(%pair, %pair) name("drawn") {Tseed = i32, dtype = f32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xf32>)
    return(%drawn) : tensor<*xf32>
  }
  tfg.func @truncate_5(%a: tensor<*xf32> {tfg.name = "a"})
      -> (tensor<*xi32> {tfg.name = "output_0"}) {
    %cast, %cast.ctl = Cast(%a) name("cast") {DstT = i32, SrcT = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
    return(%cast) : tensor<*xi32>
  }
}
