module attributes {floe.version = 1,
    floe.tags = ["serve"],
    floe.signatures = [
      {key = "serving_default", method = "tensorflow/serving/predict", inputs = [
        {key = "x", tensor = "x:0", dtype = !tf_type.string, shape = #tf_type.shape<?>}
      ], outputs = [
        {key = "y", tensor = "y:0", dtype = f32, shape = #tf_type.shape<?x2>}
      ]}
    ],
    floe.initializers = ["SessionInitializerFunction"],
    floe.meta_graph_fields = "0x0A072205736572766522350A1373617665645F6D6F64656C5F6D61696E5F6F70121E0A1C0A1A53657373696F6E496E697469616C697A657246756E6374696F6E"} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 12> {
    %x, %x.ctl = Placeholder name("x") {dtype = !tf_type.string, shape = #tf_type.shape<?>} : () -> (tensor<*x!tf_type.string>)
    %hash_table, %hash_table.ctl = HashTableV2 name("hash_table") {key_dtype = !tf_type.string, shared_name = "1645", use_node_name_sharing = true, value_dtype = i64} : () -> (tensor<*x!tf_type.resource>)
    %Const_2, %Const_2.ctl = Const name("Const_2") {dtype = i64, value = dense<-1> : tensor<i64>} : () -> (tensor<*xi64>)
    %Variable, %Variable.ctl = Const name("Variable") {dtype = f32, value = dense<[[-1.1510775, -0.6022933], [0.15635638, -0.7287143], [-1.398441, 0.60925514], [0.21851611, 1.3542626], [1.0850672, -0.9262561]]> : tensor<5x2xf32>} : () -> (tensor<*xf32>)
    %None_Lookup.hash_bucket, %None_Lookup.hash_bucket.ctl = StringToHashBucketFast(%x) name("None_Lookup/hash_bucket") {num_buckets = 3} : (tensor<*x!tf_type.string>) -> (tensor<*xi64>)
    %None_Lookup.None_Lookup.LookupTableFindV2, %None_Lookup.None_Lookup.LookupTableFindV2.ctl = LookupTableFindV2(%hash_table, %x, %Const_2) name("None_Lookup/None_Lookup/LookupTableFindV2") {Tin = !tf_type.string, Tout = i64} : (tensor<*x!tf_type.resource>, tensor<*x!tf_type.string>, tensor<*xi64>) -> (tensor<*xi64>)
    %None_Lookup.None_Size.LookupTableSizeV2, %None_Lookup.None_Size.LookupTableSizeV2.ctl = LookupTableSizeV2(%hash_table) name("None_Lookup/None_Size/LookupTableSizeV2") : (tensor<*x!tf_type.resource>) -> (tensor<*xi64>)
    %None_Lookup.Add, %None_Lookup.Add.ctl = AddV2(%None_Lookup.hash_bucket, %None_Lookup.None_Size.LookupTableSizeV2) name("None_Lookup/Add") {T = i64} : (tensor<*xi64>, tensor<*xi64>) -> (tensor<*xi64>)
    %None_Lookup.NotEqual, %None_Lookup.NotEqual.ctl = NotEqual(%None_Lookup.None_Lookup.LookupTableFindV2, %Const_2) name("None_Lookup/NotEqual") {T = i64} : (tensor<*xi64>, tensor<*xi64>) -> (tensor<*xi1>)
    %None_Lookup.SelectV2, %None_Lookup.SelectV2.ctl = SelectV2(%None_Lookup.NotEqual, %None_Lookup.None_Lookup.LookupTableFindV2, %None_Lookup.Add) name("None_Lookup/SelectV2") {T = i64} : (tensor<*xi1>, tensor<*xi64>, tensor<*xi64>) -> (tensor<*xi64>)
    %Gather.axis, %Gather.axis.ctl = Const name("Gather/axis") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %y, %y.ctl = GatherV2(%Variable, %None_Lookup.SelectV2, %Gather.axis) name("y") {Taxis = i32, Tindices = i64, Tparams = f32} : (tensor<*xf32>, tensor<*xi64>, tensor<*xi32>) -> (tensor<*xf32>)
    %hash_table_1, %hash_table_1.ctl = HashTableV2 name("hash_table_1") {key_dtype = !tf_type.string, shared_name = "1645", use_node_name_sharing = true, value_dtype = i64} : () -> (tensor<*x!tf_type.resource>)
    %hash_table_1.keys, %hash_table_1.keys.ctl = Const name("hash_table_1/keys") {dtype = !tf_type.string, value = dense<["fir", "oak"]> : tensor<2x!tf_type.string>} : () -> (tensor<*x!tf_type.string>)
    %hash_table_1.values, %hash_table_1.values.ctl = Const name("hash_table_1/values") {dtype = i64, value = dense<[0, 1]> : tensor<2xi64>} : () -> (tensor<*xi64>)
    %hash_table_1.import.ctl = LookupTableImportV2(%hash_table_1, %hash_table_1.keys, %hash_table_1.values) name("hash_table_1/import") {Tin = !tf_type.string, Tout = i64} : tensor<*x!tf_type.resource>, tensor<*x!tf_type.string>, tensor<*xi64>
    %SessionInitializerFunction.ctl = NoOp [%hash_table_1.import.ctl] name("SessionInitializerFunction")
  }
}
