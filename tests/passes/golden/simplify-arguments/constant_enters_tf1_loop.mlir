// passes: simplify-arguments  outputs: y  target: runtime
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %w = Const {value = dense<2.0> : tensor<f32>}
  %a = Enter(%x) {frame_name = "loop"}
  %always = Enter(%w) {frame_name = "loop", is_constant = true}
  %once = Enter(%w) {frame_name = "loop"}
  %sum = AddN(%a, %always, %once)
  %y = Exit(%sum)
}
